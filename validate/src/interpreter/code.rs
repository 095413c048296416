//! The decoded form of a module: instructions on scalars, whose operands are slots of a frame.

use std::ops::Range;
use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;
use sidle_ir::{
    BinaryOp, CastOp, FloatPredicate, Function, IntPredicate, Intrinsic, Module, Scalar, Symbol, Type, Value,
};
use smallvec::SmallVec;

use super::{Word, decode};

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
    pub(super) choices: super::Choices,
    pub(super) functions: Vec<Code<'m>>,
    pub(super) definitions: SecondaryMap<Symbol, Option<u32>>,
    pub(super) constants: Vec<Word>,
    /// The points of interest: each function's entry, followed by its safepoints.
    pub(super) points: Vec<(Symbol, Option<Value>)>,
}

impl<'m> Program<'m> {
    /// What the interpreter cannot run stops a run only if it is reached.
    pub fn new(module: &'m Module, stage: Stage) -> Program<'m> {
        Program::choosing(module, stage, super::Choices::default())
    }

    pub fn choosing(module: &'m Module, stage: Stage, choices: super::Choices) -> Program<'m> {
        let (functions, definitions, constants, points) = Default::default();
        let mut program = Program { module, choices, functions, definitions, constants, points };
        for (index, function) in (0..).zip(&module.functions) {
            program.definitions[function.symbol] = Some(index);
        }
        for function in &module.functions {
            let code = decode::decode(&mut program, function, stage);
            program.functions.push(code);
        }
        program
    }

    /// Each function's entry, and each of its safepoints. [`super::Counters::reached`] has the same order.
    pub fn points(&self) -> &[(Symbol, Option<Value>)] {
        &self.points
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
    pub entry_point: u32,
    pub entry_cost: u32,
    pub steps: Vec<Step>,
    /// The instruction that each step is part of.
    pub origins: Vec<Value>,
    pub spans: SecondaryMap<Value, Span>,
    pub calls: Vec<CallSite>,
    pub edges: Vec<Edge>,
    /// The copies that phis make on edges, as destination and source.
    pub moves: Vec<(Operand, Operand)>,
    /// Each `switch`'s cases, sorted, with their edges.
    pub cases: Vec<(u64, u32)>,
    /// The slots that hold pointers during each call. Few runs collect, so it is computed on demand.
    pub roots: OnceLock<SecondaryMap<Value, Vec<Operand>>>,
}

#[derive(Clone, Default)]
pub struct Edge {
    pub target: u32,
    /// How many instructions the target block has.
    pub cost: u32,
    pub moves: Range<u32>,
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
    pub result_type: Type,
    /// Where the frame records the epochs before and after the call.
    pub marker: Option<Operand>,
    /// Its index among the program's points, if it is a safepoint.
    pub point: Option<u32>,
    /// The callee takes the place of the caller's frame.
    pub is_tail: bool,
}

#[derive(Clone, Copy)]
pub enum Step {
    Copy {
        to: Operand,
        from: Span,
    },
    Binary {
        op: BinaryOp,
        width: u8,
        to: Operand,
        left: Operand,
        right: Operand,
    },
    CompareInts {
        predicate: IntPredicate,
        width: u8,
        to: Operand,
        left: Operand,
        right: Operand,
    },
    CompareFloats {
        predicate: FloatPredicate,
        width: u8,
        to: Operand,
        left: Operand,
        right: Operand,
    },
    ComparePointers {
        predicate: IntPredicate,
        to: Operand,
        left: Operand,
        right: Operand,
    },
    Cast {
        op: CastOp,
        from_width: u8,
        to_width: u8,
        to: Operand,
        from: Operand,
    },
    /// A `bitcast` of numbers, which may change the number of lanes.
    Repack {
        to: Span,
        to_width: u8,
        from: Operand,
        scalar: Scalar,
    },
    /// `inttoptr`.
    ToPointer {
        to: Operand,
        from: Operand,
        scalar: Scalar,
    },
    Math {
        intrinsic: Intrinsic,
        from_width: u8,
        to_width: u8,
        to: Operand,
        first: Operand,
        second: Operand,
    },
    Select {
        to: Operand,
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    Freeze {
        width: u8,
        to: Operand,
        from: Operand,
    },
    Offset {
        to: Operand,
        pointer: Operand,
        bytes: i64,
    },
    Index {
        to: Operand,
        pointer: Operand,
        index: Operand,
        width: u8,
        scale: i64,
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
    Load {
        to: Operand,
        address: Operand,
        offset: u32,
        scalar: Scalar,
    },
    Store {
        value: Operand,
        address: Operand,
        offset: u32,
        scalar: Scalar,
    },
    Call(u32),
    Relocate {
        to: Operand,
        marker: Operand,
        base: Operand,
        derived: Operand,
    },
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
        first_case: u32,
        case_count: u32,
    },
    Return(Span),
    Unreachable,
    Unsupported(&'static str),
}
