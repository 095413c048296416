//! The decoded form of a module: instructions on scalars, whose operands are slots of a frame.

use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;
use sidle_ir::{
    BinaryOp, CastOp, FloatPredicate, Function, IntPredicate, Intrinsic, Module, Scalar, Symbol, Type, Value,
};
use smallvec::SmallVec;

use super::{Choices, Word};

/// Whether the statepoint rewrite has been over a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// In a function that still awaits the rewrite, references follow their objects.
    BeforeRewrite,
    /// Only a relocate carries a reference across a safepoint.
    AfterRewrite,
}

/// A well-formed module, ready for any number of runs.
pub struct Program<'m> {
    pub module: &'m Module,
    pub(super) choices: Choices,
    pub(super) functions: Vec<Code<'m>>,
    pub(super) definitions: SecondaryMap<Symbol, Option<u32>>,
    pub(super) constants: Vec<Word>,
    /// `@sidle_throw`, if the module declares it.
    pub(super) throw: Option<Symbol>,
    /// How many [points](Self::points) all the functions have.
    pub point_count: usize,
}

impl<'m> Program<'m> {
    /// A function's entry and then its safepoints, each with its index in [`super::Counters::reached`].
    pub fn points(&self, function: Symbol) -> impl Iterator<Item = (usize, Option<Value>)> {
        let code = self.code(function).expect("the function is defined");
        let safepoints = code.calls.iter().filter_map(|site| Some((site.point?, Some(site.instruction))));
        [(code.entry_point, None)].into_iter().chain(safepoints)
    }

    pub fn function(&self, symbol: Symbol) -> Option<&'m Function> {
        Some(self.code(symbol)?.function)
    }

    pub(super) fn code(&self, symbol: Symbol) -> Option<&Code<'m>> {
        Some(&self.functions[self.definitions[symbol]? as usize])
    }
}

/// A slot of the current frame, or a constant of the program. The scalars of one value are consecutive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand(pub u32);

impl Operand {
    pub const FIRST_CONSTANT: u32 = 1 << 31;

    pub fn is_constant(self) -> bool {
        self.0 >= Self::FIRST_CONSTANT
    }

    pub fn plus(self, scalars: u32) -> Operand {
        Operand(self.0 + scalars)
    }
}

/// Where a value's scalars are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub first: Operand,
    pub count: u32,
}

impl Span {
    pub fn one(first: Operand) -> Span {
        Span { first, count: 1 }
    }

    pub fn operands(self) -> impl Iterator<Item = Operand> {
        (0..self.count).map(move |index| self.first.plus(index))
    }

    /// A vector's lane, or the scalar itself.
    pub fn lane(self, index: u32) -> Operand {
        self.first.plus(if self.count == 1 { 0 } else { index })
    }
}

pub struct Code<'m> {
    pub function: &'m Function,
    /// Whether references go stale here unless they are relocated.
    pub relocates: bool,
    pub frame_size: u32,
    pub entry_point: usize,
    pub entry_cost: u32,
    pub steps: Vec<Step>,
    /// The instruction that each step is part of.
    pub origins: Vec<Value>,
    pub spans: SecondaryMap<Value, Span>,
    pub calls: Vec<CallSite>,
    pub edges: Vec<Edge>,
    /// Each `switch`'s cases, sorted, with their edges.
    pub cases: Vec<Vec<(u64, u32)>>,
    /// The slots that hold pointers during each call. Few runs collect, so it is computed on demand.
    pub roots: OnceLock<SecondaryMap<Value, Vec<Operand>>>,
}

#[derive(Clone, Default)]
pub struct Edge {
    pub target: u32,
    /// How many instructions the target block has.
    pub cost: u32,
    /// The copies that its phis make, as destination and source.
    pub moves: SmallVec<[(Operand, Operand); 2]>,
}

#[derive(Clone, Copy)]
pub enum Target {
    Symbol(Symbol),
    Indirect(Operand),
    Intrinsic(Intrinsic),
    /// `llvm.lifetime.start` or `.end`.
    Lifetime,
    /// A statepoint around something that was decoded as other steps.
    Nothing,
}

pub struct CallSite {
    pub instruction: Value,
    pub target: Target,
    pub arguments: SmallVec<[Operand; 4]>,
    /// The references in its bundles.
    pub bundled: SmallVec<[Operand; 4]>,
    pub result: Span,
    /// Where the frame records the epochs before and after the call.
    pub marker: Option<Operand>,
    /// Its index among the program's points, if it is a safepoint.
    pub point: Option<usize>,
    /// The callee takes the place of the caller's frame.
    pub is_tail: bool,
    /// The edge that a throw takes, if it is an invoke.
    pub pad: Option<u32>,
}

/// The slots of a step that computes one scalar from two. With one operand, `right` repeats `left`.
#[derive(Clone, Copy)]
pub struct Lane {
    pub to: Operand,
    pub left: Operand,
    pub right: Operand,
}

/// A scalar in memory, `offset` bytes past the pointer in `address`.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Operand,
    pub offset: u32,
    pub scalar: Scalar,
}

/// The bits in a number.
pub type Width = u8;

#[derive(Clone, Copy)]
pub enum Step {
    Copy {
        to: Operand,
        from: Span,
    },
    Binary(BinaryOp, Width, Lane),
    CompareInts(IntPredicate, Width, Lane),
    CompareFloats(FloatPredicate, Width, Lane),
    ComparePointers(IntPredicate, Lane),
    /// With the widths of the operand and of the result.
    Cast(CastOp, [Width; 2], Lane),
    /// An arithmetic intrinsic, with the widths of the operands and of the result, and its third operand.
    Math(Intrinsic, [Width; 2], Lane, Operand),
    /// `inttoptr`.
    ToPointer(Scalar, Lane),
    /// `ptrtoint` of a pointer that no collector updates.
    FromPlainPointer(Width, Lane),
    Freeze(Width, Lane),
    /// Adds these bytes to a pointer.
    Offset(i64, Lane),
    /// Adds these bytes to the pointer `left`, as many times as the index `right` says.
    Index(i64, Width, Lane),
    Load(Operand, Place),
    Store(Operand, Place),
    /// A `bitcast` of numbers, which may change the number of lanes.
    Repack {
        to: Span,
        to_width: Width,
        from: Operand,
        scalar: Scalar,
    },
    Select {
        to: Operand,
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    ExtractLane {
        to: Operand,
        vector: Span,
        index: Operand,
    },
    InsertLane {
        vector: Span,
        element: Operand,
        index: Operand,
    },
    /// Gives how many allocas there are, for `Step::RestoreStack` to free those that come later.
    SaveStack(Operand),
    RestoreStack(Operand),
    Alloca {
        to: Operand,
        count: Operand,
        element: Type,
    },
    /// Points a `byval` parameter at a copy.
    CopyArgument {
        parameter: Operand,
        ty: Type,
    },
    Call(u32),
    /// With the marker of its statepoint. `left` is the base, and `right` the derived pointer.
    Relocate(Operand, Lane),
    Assume(Operand),
    Jump(u32),
    Branch {
        condition: Operand,
        if_true: u32,
        if_false: u32,
    },
    Switch {
        scrutinee: Operand,
        default: u32,
        cases: u32,
    },
    Return(Span),
    Unreachable,
    Unsupported(&'static str),
}
