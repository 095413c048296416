//! What an instruction does. Its operands and blocks are kept apart, in [`crate::ValueData`], and its effects are stated
//! in `effects.rs`.
//!
//! Flags that only allow more undefined behaviour (`nsw`, `inbounds`, `fast`) are not kept: dropping them is sound.

use std::sync::Arc;

use crate::{Call, Callee, Constant, Intrinsic, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// In no block.
    Parameter(u32),
    /// In no block; equal constants of one function are one value.
    Constant(Constant),

    /// One operand for each distinct predecessor, which is at the same position in `blocks`.
    Phi,
    Binary(BinaryOp),
    FloatNegate,
    IntCompare(IntPredicate),
    FloatCompare(FloatPredicate),
    Cast(CastOp),
    /// Condition, value if true, value if false.
    Select,
    Freeze,
    /// `va_arg`. The address of a `va_list`.
    VariableArgument,
    /// Pointer, then indices.
    Gep {
        element: Type,
    },
    /// Aggregate.
    ExtractValue {
        path: Arc<[u32]>,
    },
    /// Aggregate, member.
    InsertValue {
        path: Arc<[u32]>,
    },
    /// Vector, index.
    ExtractElement,
    /// Vector, element, index.
    InsertElement,
    /// Two vectors. A lane of `None` is poison.
    Shuffle {
        mask: Arc<[Option<u32>]>,
    },

    /// Count.
    Alloca {
        element: Type,
    },
    /// Pointer.
    Load(Access),
    /// Value, pointer.
    Store(Access),
    Fence(Ordering),
    /// Pointer, value. `operation` is LLVM's word for it.
    AtomicUpdate {
        operation: &'static str,
        access: Access,
    },
    /// Pointer, expected value, new value.
    CompareExchange {
        access: Access,
        on_failure: Ordering,
        weak: bool,
    },

    /// See [`Call`]. With blocks (normal, unwind) it is an `invoke`.
    Call(Box<Call>),
    /// A statepoint's token, or the landing pad of an invoked one. The indices are into its `gc-live` bundle.
    Relocate {
        base: u32,
        derived: u32,
    },
    /// A statepoint's token.
    StatepointResult,
    /// One operand for each clause: `catch` for a pointer, `filter` for an array.
    LandingPad {
        cleanup: bool,
    },

    Jump,
    /// Condition; blocks if true and if false.
    Branch,
    /// Scrutinee, then the case constants; the default block, then the cases' blocks.
    Switch,
    /// Address; the possible blocks.
    IndirectBranch,
    /// The result, unless the function is `void`.
    Return,
    /// Exception.
    Resume,
    Unreachable,
}

impl Op {
    /// A call with no attributes and no bundles.
    pub fn call(callee: Callee, argument_count: usize) -> Op {
        Op::Call(Box::new(Call::new(callee, argument_count)))
    }

    pub fn intrinsic(intrinsic: Intrinsic, argument_count: usize) -> Op {
        Op::call(Callee::Intrinsic(intrinsic), argument_count)
    }

    pub(crate) fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Op::Load(access) | Op::Store(access) => Some(access),
            Op::AtomicUpdate { access, .. } | Op::CompareExchange { access, .. } => Some(access),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }

    pub fn is_float(self) -> bool {
        matches!(self, BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv | BinaryOp::FRem)
    }

    /// Whether it is one of the integer divisions, which are all that can trap.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn is_division(self) -> bool {
        use BinaryOp::*;
        match self {
            SDiv | UDiv | SRem | URem => true,
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | FAdd | FSub | FMul | FDiv | FRem => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl IntPredicate {
    /// The predicate that holds when this one does not.
    pub fn negated(self) -> IntPredicate {
        use IntPredicate::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
        }
    }

    /// The predicate that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        match self {
            Eq | Ne => self,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
        }
    }

    /// Compares two constants of one width. They are sign-extended, which keeps the unsigned order too.
    pub fn holds(self, left: i64, right: i64) -> bool {
        use IntPredicate::*;
        let order = if self.is_signed() { left.cmp(&right) } else { (left as u64).cmp(&(right as u64)) };
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Slt | Ult => order.is_lt(),
            Sle | Ule => order.is_le(),
            Sgt | Ugt => order.is_gt(),
            Sge | Uge => order.is_ge(),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, IntPredicate::Slt | IntPredicate::Sle | IntPredicate::Sgt | IntPredicate::Sge)
    }
}

/// The bits of each value are the outcomes it accepts: equal (1), greater (2), less (4) and unordered (8).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatPredicate {
    const ALL: [FloatPredicate; 16] = {
        use FloatPredicate::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
    };

    /// The predicate that accepts the other outcomes.
    pub fn negated(self) -> FloatPredicate {
        Self::ALL[self as usize ^ 0b1111]
    }

    /// The predicate for exchanged operands: its bits for greater and less are exchanged.
    pub fn swapped(self) -> FloatPredicate {
        let bits = self as usize;
        Self::ALL[bits & 0b1001 | (bits & 0b0010) << 1 | (bits & 0b0100) >> 1]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    Bitcast,
    AddrSpaceCast,
}

/// Two accesses with different classes never touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AliasClass(pub u32);

/// What is known about a load or a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// `None` may alias anything.
    pub class: Option<AliasClass>,
    /// The slot is written once, by an `immutable` store in the function that allocated its object, before the object
    /// is passed or stored anywhere. No call and no other store changes it.
    pub immutable: bool,
    pub volatile: bool,
    pub ordering: Option<Ordering>,
    /// The base-2 logarithm of a stated alignment.
    pub align_log2: Option<u8>,
}

impl Access {
    /// Neither volatile nor atomic.
    pub fn is_plain(&self) -> bool {
        !self.volatile && self.ordering.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}
