//! What each opcode and each kind of intrinsic does besides giving its result. Analyses and passes ask here, and no match
//! here has a catch-all arm, so a new instruction does not compile until its effects are stated.

#![deny(clippy::wildcard_enum_match_arm)]

use std::ops::Range;

use crate::IntrinsicKind::{self, *};
use crate::{CastOp, Function, Intrinsic, Op, Type, Value, ValueData};

/// Each allows a pass less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The result depends on the operands alone, and it may run where the program would not have run it.
    Speculatable,
    /// The result depends on the operands alone, but it may fault, so it must stay behind the tests that guard it.
    MayTrap,
    /// The result depends on where it runs. It touches no memory, and may go if unused.
    Removable,
    /// It reads memory, and may go if unused.
    Reads,
    /// It touches no memory, but stays where it is, used or not.
    Pinned,
    /// It may read and write memory, or must keep its place among the writes. An allocation writes its new object.
    Writes,
}

/// What an instruction does with the pointers among its operands. Except under `Forward`, a pointer result is a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    /// It may keep them anywhere, so they must be bases.
    Escape,
    /// It only compares them.
    Compare,
    /// It takes their bits, or passes them to the runtime, and they may be derived.
    Inspect,
    /// The result points into the object of one of the operands `start..end`.
    Forward { start: usize, end: usize },
    /// It reads or writes through the operand at `address`, and may put the one at `stored` there. The others escape.
    Access { address: usize, stored: Option<usize> },
    /// It reads the header of its argument, which must be a base, and keeps nothing.
    Header,
    /// It reads or writes a range of bytes from each of its first two arguments that is a pointer, and keeps nothing.
    Ranges,
}

/// What an allocation asks for.
#[derive(Clone, Copy, Debug)]
pub enum Allocation {
    Record { references: Value, bytes: Value },
    Array { element: Type, length: Value },
    LaidOut { layout: Value, length: Value },
}

impl IntrinsicKind {
    /// The effect, the use of pointers, and whether it is a safepoint. Only a call can be one.
    #[inline(always)]
    fn row(self) -> (Effect, PointerUse, bool) {
        match self {
            NewRecord | NewArray { .. } => (Effect::Writes, PointerUse::Inspect, true),
            NewLaidOut => (Effect::Writes, PointerUse::Escape, true),
            Poll => (Effect::Pinned, PointerUse::Inspect, true),
            KeepAlive => (Effect::Pinned, PointerUse::Inspect, false),
            Caught => (Effect::Removable, PointerUse::Inspect, false),
            ThreadState => (Effect::Writes, PointerUse::Inspect, false),
            ReadHeader => (Effect::MayTrap, PointerUse::Header, false),
            Copy | Fill => (Effect::Writes, PointerUse::Ranges, false),
            BaseQuery | Arithmetic => (Effect::Speculatable, PointerUse::Inspect, false),
        }
    }
}

impl Intrinsic {
    pub fn allocates(self) -> bool {
        matches!(self.kind(), NewRecord | NewArray { .. } | NewLaidOut)
    }

    pub fn is_safepoint(self) -> bool {
        self.kind().row().2
    }

    /// Whether the result depends only on the arguments, and an unused call may go. It may still trap.
    pub fn is_pure(self) -> bool {
        self.kind().row().0 <= Effect::MayTrap
    }
}

impl ValueData {
    /// The effect, the use of pointers, and whether the instruction may be duplicated. This is what the opcode allows.
    /// An operand or an attribute may allow more, as a constant divisor does, or less, as a bundle does.
    #[inline(always)]
    fn row(&self) -> (Effect, PointerUse, bool) {
        use Effect::*;
        use PointerUse::*;
        let forward = |start, end| Forward { start, end };
        let access = |address, stored| Access { address, stored };
        match &self.op {
            Op::Parameter(_) | Op::Constant(_) => (Pinned, Escape, true),
            Op::Phi => (Removable, forward(0, self.operands.len()), true),
            Op::Binary(op) if op.is_division() => (MayTrap, Escape, true),
            Op::Binary(_) | Op::FloatNegate | Op::FloatCompare(_) => (Speculatable, Escape, true),
            Op::IntCompare(_) => (Speculatable, Compare, true),
            Op::Cast(CastOp::PtrToInt) => (Speculatable, Inspect, true),
            Op::Cast(CastOp::Bitcast) | Op::Gep { .. } | Op::Freeze => (Speculatable, forward(0, 1), true),
            Op::Cast(_) | Op::ExtractValue { .. } | Op::InsertValue { .. } => (Speculatable, Escape, true),
            Op::Select => (Speculatable, forward(1, 3), true),
            Op::ExtractElement => (Speculatable, forward(0, 1), true),
            Op::InsertElement | Op::Shuffle { .. } => (Speculatable, forward(0, 2), true),
            Op::Alloca { .. } => (Removable, Escape, false),
            Op::Load(how) => (if how.is_plain() { Reads } else { Writes }, access(0, None), true),
            Op::Store(_) => (Writes, access(1, Some(0)), true),
            Op::AtomicUpdate { .. } => (Writes, access(0, Some(1)), true),
            Op::CompareExchange { .. } => (Writes, access(0, Some(2)), true),
            Op::Fence(_) | Op::VariableArgument => (Writes, Escape, true),
            Op::Call(_) => {
                let (effect, pointers, _) = self.intrinsic_kind().map_or((Writes, Escape, true), IntrinsicKind::row);
                (effect, pointers, true)
            }
            Op::Relocate { .. } | Op::StatepointResult => (Pinned, Escape, true),
            Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Resume | Op::Unreachable => (Pinned, Escape, true),
            Op::LandingPad { .. } | Op::IndirectBranch => (Pinned, Escape, false),
        }
    }

    #[inline]
    pub fn effect(&self) -> Effect {
        self.row().0
    }

    #[inline]
    pub fn pointer_use(&self) -> PointerUse {
        self.row().1
    }

    pub fn may_duplicate(&self) -> bool {
        self.row().2
    }

    /// The positions of the operands that a pointer result is made from; none if it is a base.
    #[inline]
    pub fn input_positions(&self) -> Range<usize> {
        if let PointerUse::Forward { start, end } = self.pointer_use() { start..end } else { 0..0 }
    }

    pub fn inputs(&self) -> &[Value] {
        &self.operands[self.input_positions()]
    }

    /// What it writes to memory, and where.
    #[inline]
    pub fn stored_and_pointer(&self) -> Option<(Value, Value)> {
        let PointerUse::Access { address, stored } = self.pointer_use() else { return None };
        Some((self.operands[stored?], self.operands[address]))
    }

    #[inline]
    pub fn intrinsic_kind(&self) -> Option<IntrinsicKind> {
        self.intrinsic().map(Intrinsic::kind)
    }

    pub fn is_allocation(&self) -> bool {
        self.intrinsic().is_some_and(Intrinsic::allocates)
    }

    pub fn allocation(&self) -> Option<Allocation> {
        match self.intrinsic_kind()? {
            NewRecord => {
                self.arguments().last_chunk().map(|&[references, bytes]| Allocation::Record { references, bytes })
            }
            NewArray { element, .. } => Some(Allocation::Array { element, length: self.operands[0] }),
            NewLaidOut => {
                self.arguments().first_chunk().map(|&[layout, length]| Allocation::LaidOut { layout, length })
            }
            ReadHeader | Poll | KeepAlive | Caught | ThreadState | BaseQuery | Copy | Fill | Arithmetic => None,
        }
    }
}

impl Function {
    /// How many traced slots the object that `value` allocates starts with, if that is known. An array of references
    /// counts as `i64::MAX`, since all of it is traced.
    pub fn traced_slots(&self, value: Value) -> Option<i64> {
        match self[value].allocation()? {
            Allocation::Record { references, .. } => self.as_int(references),
            Allocation::Array { element, .. } => Some(if element == Type::REF { i64::MAX } else { 0 }),
            Allocation::LaidOut { .. } => None,
        }
    }
}
