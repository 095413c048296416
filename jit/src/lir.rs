//! The low-level IR between selection and emission: SSA over one-word values, close to one x86 instruction each.
//!
//! Relocates are gone: a reference keeps one name across a safepoint, which lists it among its roots. Integers narrower
//! than a word are kept zero-extended. A test is part of its user, so flags outlive no instruction but [`Op::Checked`].

use std::ops::Range;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use sidle_abi::stack_map::RootTable;
use sidle_abi::{Header, Shape};
use sidle_ir::{FloatPredicate, IntPredicate, Symbol, Value};
use smallvec::SmallVec;

use crate::registers::{Class, RAX, RBX, RDX, RSI, Register, RegisterSet};
use crate::target::{Adapter, Callee};

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Virtual(u32);
entity_impl!(Virtual, "r");

pub type Virtuals = SmallVec<[Virtual; 4]>;
pub type Registers = SmallVec<[Register; 16]>;

pub struct VirtualData {
    pub class: Class,
    /// A constant has no definition and no live range: it is made again wherever it is used.
    pub constant: Option<Immediate>,
}

/// `bits`, plus a symbol's address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Immediate {
    pub symbol: Option<Symbol>,
    pub bits: i64,
}

#[derive(Default)]
pub struct Body {
    /// Each block comes after its dominators, and each loop's blocks stand together. No edge is critical.
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    pub virtuals: PrimaryMap<Virtual, VirtualData>,
    /// The values that the IR types as references, for the checker.
    pub references: EntitySet<Virtual>,
    /// Only in traced code: for each statepoint, the IR value that each of its roots is, or is a lane of.
    pub root_values: FxHashMap<Value, Vec<(Virtual, Value)>>,
    /// The allocas lie at the bottom of the frame.
    pub alloca_bytes: u32,
    /// The frame offsets of the references in allocas, which are roots at every safepoint.
    pub alloca_roots: Vec<u32>,
    /// Further such roots.
    pub root_tables: Vec<RootTable>,
    /// For the calls that may reach C.
    pub adapters: Vec<Adapter>,
    /// Some call has no poll before it to check the stack.
    pub needs_stack_check: bool,
    /// The top word of the frame saves `rbp`, which then points to it.
    pub frame_pointers: bool,
}

#[derive(Default)]
pub struct Block {
    /// Phis. Their inputs are the uses of each predecessor's [`Op::Jump`].
    pub parameters: Vec<Virtual>,
    pub instructions: Vec<Instruction>,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
    /// Leads only to a trap or a `cold` call.
    pub cold: bool,
    pub innermost_loop: Option<usize>,
    /// Runs on each iteration of its innermost loop.
    pub on_every_iteration: bool,
}

pub struct Loop {
    /// The header is the first.
    pub blocks: Range<usize>,
    pub parent: Option<usize>,
}

pub struct Instruction {
    pub op: Op,
    pub defs: Virtuals,
    pub uses: Virtuals,
    /// What a collection here must update, if it is live afterwards.
    pub roots: Vec<Pointer>,
    pub origin: Value,
}

/// A reference and the base of its object, which may be itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pointer {
    pub value: Virtual,
    pub base: Virtual,
}

/// An `Option<i32>` is an immediate that stands in for a use. The registers of an address or a test are the last uses.
#[derive(Clone, Debug)]
pub enum Op {
    /// Defines the arguments that come in these registers.
    Enter(Registers),
    /// The bits of a value under a new name, in either class.
    Copy,
    Alu(AluOp, Option<i32>),
    Shift(ShiftOp, Option<u8>),
    /// As those two, on 32 bits.
    Alu32(AluOp, Option<i32>),
    Shift32(ShiftOp, Option<u8>),
    Divide {
        signed: bool,
        remainder: bool,
    },
    /// High word, low word, divisor. All ones if the quotient does not fit.
    DividePair,
    /// The upper word of a product.
    MultiplyHigh {
        signed: bool,
    },
    /// An addition or subtraction that also takes in 1 if the test, an unsigned "less than", holds.
    WithCarry(AluOp, Option<i32>, Test),
    /// As `Alu`, and directly before the branch that asks [`Test::Overflowed`].
    Checked(AluOp, Option<i32>),
    /// Of a word. It gives 64 for zero only if that may come.
    CountZeroes {
        leading: bool,
        may_be_zero: bool,
    },
    /// Of the low 4 or all 8 bytes.
    SwapBytes(u8),
    /// The low `bytes` bytes, to the left.
    Rotate {
        bytes: u8,
        count: Option<u8>,
    },
    /// High word, low word. The high word after both are shifted left as one, by 1 to 63 bits.
    ShiftPair(u8),
    /// From the low `bits` bits to a word.
    Extend {
        signed: bool,
        bits: u32,
    },
    Float(FloatOp, Precision),
    Convert(Conversion, Precision),
    /// 1 or 0.
    SetIf(Test),
    /// Value if true, value if false.
    Select(Test),

    AddressOf(Address),
    /// Zero-extends.
    Load {
        bytes: u8,
        address: Address,
        volatile: bool,
    },
    Store {
        bytes: u8,
        address: Address,
        immediate: Option<i32>,
    },
    /// The destination and the source of 16 bytes.
    Move16(Address, Address),
    Prefetch(Address),
    /// Appends the first use to the thread's buffer of remembered slots, if each test holds. It changes no register.
    Remember(Vec<Test>),
    /// The same, if the slot is also traced. Its object is in the context's first extra word.
    RememberIfTraced(Vec<Test>),
    /// Address, value. Atomically stores the value, or adds it, and gives what was there.
    Exchange {
        bytes: u8,
        adds: bool,
    },
    /// Address, expected value, new value. Gives what was there.
    CompareExchange {
        bytes: u8,
    },
    /// Address. The first four `extra_words` of the context are the expected pair and the new one, and afterwards the
    /// first two are what was there.
    CompareExchangePair,
    /// No later load passes an earlier store.
    Fence,

    /// Tests for `reserve` free bytes and is a safepoint, unless an earlier allocation reserved for it and that is 0.
    /// Zeroes the payload words listed in `zeroed`.
    Allocate {
        object: FixedObject,
        reserve: u32,
        zeroed: Vec<u16>,
    },
    /// Length.
    AllocateArray {
        shape: Shape,
        zeroed: bool,
    },
    /// Length, size in bytes; then, without a constant layout, its key and its address. Leaves the first `written` words
    /// of the payload as they are. The runtime takes over above `most_length`, and for a size that is not inline.
    AllocateLaidOut {
        layout: Option<LayoutKey>,
        most_length: u16,
        written: u16,
    },
    /// The key of the layout at an address, or 0 if it has none yet.
    KeyOfLayout,
    /// The key of a reference's layout. Without one, it gives something that is no key.
    KeyOfReference,
    Poll,
    /// Its uses must exist here, in a register or a slot.
    KeepAlive,
    /// The uses and definitions are in these registers.
    Call {
        callee: Callee,
        arguments: Registers,
        results: Registers,
        safepoint: bool,
    },

    /// Starts a landing pad, where no register holds a value.
    Land,

    Jump,
    /// Follows the call of an invoke, and goes to the first successor. A throw goes from that call to the second.
    Invoked,
    /// To the first successor if the test holds.
    Branch(Test),
    /// Cases ascending as signed, each with its block, and the default block.
    Switch {
        cases: Vec<(u64, usize)>,
        default: usize,
    },
    Return(Registers),
    /// Gives up the frame, and jumps with the uses in these registers.
    TailCall(Callee, Registers),
    Unreachable,
}

/// An object whose size is a constant.
#[derive(Clone, Copy, Debug)]
pub enum FixedObject {
    Plain(Header),
    LaidOut { layout: LayoutKey, length: u32, words: u16 },
}

/// Stands for the key of a constant layout, which the loader fills in.
#[derive(Clone, Copy, Debug)]
pub struct LayoutKey {
    pub symbol: Symbol,
    pub offset: u32,
}

impl FixedObject {
    pub fn payload_words(self) -> usize {
        match self {
            FixedObject::Plain(header) => header.payload_words(),
            FixedObject::LaidOut { words, .. } => words.into(),
        }
    }

    /// Its size, header included.
    pub fn bytes(self) -> u32 {
        ((1 + self.payload_words()) * sidle_abi::WORD) as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AluOp {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShiftOp {
    Left,
    LogicalRight,
    ArithmeticRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    And,
    Or,
    Xor,
    SquareRoot,
}

/// The precision beside it is that of the float operand, or else of the float result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    FromInt,
    /// Truncates, saturates, and gives 0 for NaN.
    ToInt,
    ToOtherPrecision,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Int(IntPredicate, Option<i32>),
    Int32(IntPredicate, Option<i32>),
    /// Against the word at this offset in the thread context.
    Context(IntPredicate, i32),
    /// The bits under this mask, against zero.
    Bits(IntPredicate, i32),
    /// Against the key of a constant layout.
    Key(IntPredicate, LayoutKey),
    /// Never `False` or `True`.
    Float(FloatPredicate, Precision),
    /// Whether a signed sum, difference or product would not fit in a word.
    Overflows(AluOp, Option<i32>),
    /// Whether that of the instruction before did not.
    Overflowed,
}

/// `base + index * scale + displacement`; there is an index if there is a scale.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Base,
    pub scale: Option<u8>,
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Register,
    Frame,
    Context,
    Symbol(Symbol),
}

impl Op {
    /// Whether it is pure, and whether it has a stack map.
    fn effects(&self) -> (bool, bool) {
        use Op::*;
        match self {
            Load { volatile, .. } => (!volatile, false),
            Copy | Alu(..) | Shift(..) | Divide { .. } | MultiplyHigh { .. } | Extend { .. } => (true, false),
            DividePair | WithCarry(..) | CountZeroes { .. } | SwapBytes(_) | Rotate { .. } | ShiftPair(_) => {
                (true, false)
            }
            Alu32(..) | Shift32(..) => (true, false),
            Checked(..) | CompareExchangePair | Move16(..) => (false, false),
            Float(..) | Convert(..) | SetIf(_) | Select(_) | AddressOf(_) => (true, false),
            Store { .. } | Prefetch(_) | Remember(_) | Exchange { .. } | CompareExchange { .. } | Fence => {
                (false, false)
            }
            KeyOfLayout | KeyOfReference => (true, false),
            RememberIfTraced(_) => (false, false),
            AllocateLaidOut { .. } => (false, true),
            Allocate { reserve, .. } => (false, *reserve > 0),
            Call { .. } | Poll | AllocateArray { .. } => (false, true),
            Land | Invoked => (false, false),
            Enter(_) | KeepAlive | Jump | Branch(_) | Switch { .. } | Return(_) | TailCall(..) | Unreachable => {
                (false, false)
            }
        }
    }

    /// Whether it may go if its results are unused.
    pub fn is_pure(&self) -> bool {
        self.effects().0
    }

    /// Whether the runtime may find this instruction on the stack, and so needs its map.
    pub fn has_stack_map(&self) -> bool {
        self.effects().1
    }

    /// The registers that an instruction other than a call overwrites, once it has read its uses.
    pub fn clobbers(&self) -> RegisterSet {
        match self {
            Op::Divide { .. } | Op::DividePair | Op::MultiplyHigh { .. } => [RAX, RDX].into_iter().collect(),
            Op::CompareExchangePair => [RAX, RDX, RBX, RSI].into_iter().collect(),
            Op::CompareExchange { .. } => [RAX].into_iter().collect(),
            _ => RegisterSet::EMPTY,
        }
    }

    /// How many of the first uses would save a move by sharing the result's register.
    pub fn reusable_uses(&self) -> usize {
        match self {
            Op::Alu(AluOp::Subtract, _) | Op::Shift(..) | Op::Float(FloatOp::Subtract | FloatOp::Divide, _) => 1,
            Op::Alu32(AluOp::Subtract, _) | Op::Shift32(..) => 1,
            Op::WithCarry(..) | Op::Checked(AluOp::Subtract, _) | Op::Rotate { .. } => 1,
            _ => 2,
        }
    }
}

impl Address {
    pub fn register_count(self) -> usize {
        usize::from(self.base == Base::Register) + usize::from(self.scale.is_some())
    }
}

impl Test {
    pub fn operand_count(self) -> usize {
        match self {
            Test::Overflowed => 0,
            Test::Context(..) | Test::Bits(..) | Test::Key(..) => 1,
            Test::Float(..) => 2,
            Test::Int(_, immediate) | Test::Int32(_, immediate) | Test::Overflows(_, immediate) => {
                1 + usize::from(immediate.is_none())
            }
        }
    }
}

impl Body {
    pub fn class(&self, value: Virtual) -> Class {
        self.virtuals[value].class
    }

    pub fn is_constant(&self, value: Virtual) -> bool {
        self.virtuals[value].constant.is_some()
    }

    /// The loops that hold a block, innermost first.
    pub fn enclosing_loops(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.blocks[block].innermost_loop, |&inner| self.loops[inner].parent)
    }
}

impl Block {
    pub fn terminator(&self) -> &Instruction {
        self.instructions.last().expect("selection ends each block")
    }

    /// Where a throw from the instruction at `index` goes, if that is the call of an invoke.
    pub fn landing_pad(&self, index: usize) -> Option<usize> {
        let (call, end) = (&self.instructions[index], self.terminator());
        (matches!(end.op, Op::Invoked) && call.origin == end.origin && call.op.has_stack_map())
            .then(|| self.successors[1])
    }
}
