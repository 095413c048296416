//! What an instruction does besides giving its result, and so where it may go.

use sidle_ir::{Access, BinaryOp, Callee, CastOp, Context, Function, Intrinsic, MemoryUse, Op, Value, ValueData};

/// Neither volatile nor atomic.
pub fn is_plain(access: &Access) -> bool {
    !access.volatile && access.ordering.is_none()
}

/// Whether the result depends on the operands alone, wherever it is computed. The address of an object does not: it
/// changes at any safepoint.
pub fn is_pure(function: &Function, value: Value) -> bool {
    let data = &function[value];
    match &data.op {
        Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::AddrSpaceCast) => {
            !data.ty.is_relocatable() && !function[data.operands[0]].ty.is_relocatable()
        }
        Op::Binary(_) | Op::FloatNegate | Op::IntCompare(_) | Op::FloatCompare(_) | Op::Cast(_) | Op::Select => true,
        Op::Gep { .. } | Op::ExtractValue { .. } | Op::InsertValue { .. } | Op::Freeze => true,
        Op::ExtractElement | Op::InsertElement | Op::Shuffle { .. } => true,
        Op::Call(call) => {
            data.intrinsic().is_some_and(Intrinsic::is_pure)
                && call.bundles.is_empty()
                && call.statepoint.is_none()
                && !data.is_terminator()
        }
        _ => false,
    }
}

/// Whether it is pure and cannot fault, so that it may run where it did not.
pub fn is_speculatable(function: &Function, value: Value) -> bool {
    let data = &function[value];
    match data.op {
        Op::Binary(op) if op.is_division() => function
            .as_int(data.operands[1])
            .is_some_and(|divisor| divisor != 0 && (divisor != -1 || matches!(op, BinaryOp::UDiv | BinaryOp::URem))),
        _ => is_pure(function, value) && !matches!(data.intrinsic(), Some(Intrinsic::Length | Intrinsic::Tag)),
    }
}

/// Whether it may go if nothing uses its result. A call that only reads stays, because it may never return.
pub fn is_removable(function: &Function, value: Value) -> bool {
    match &function[value].op {
        Op::Phi | Op::Alloca { .. } | Op::Cast(_) => true,
        Op::Load(access) => is_plain(access),
        _ => is_pure(function, value) || small_object_bytes(function, value).is_some(),
    }
}

/// The payload size of an allocation that is constant and too small to be the reason for running out of memory.
pub fn small_object_bytes(function: &Function, value: Value) -> Option<u64> {
    const MAX_COUNT: i64 = 256;
    const WORD: u64 = 8;
    let data = &function[value];
    let count = |argument| function.as_int(argument).filter(|count| (0..=MAX_COUNT).contains(count)).map(|n| n as u64);
    if data.is_terminator() || data.is_statepoint() {
        return None;
    }
    match (data.intrinsic()?, &data.operands[..]) {
        (Intrinsic::Alloc, &[refs, bytes]) | (Intrinsic::AllocTagged, &[_, refs, bytes]) => {
            Some(count(refs)? * WORD + count(bytes)?)
        }
        (Intrinsic::AllocRefs | Intrinsic::AllocWords, &[length]) => Some(count(length)? * WORD),
        (Intrinsic::AllocBytes | Intrinsic::AllocBytesUnzeroed, &[length]) => count(length),
        _ => None,
    }
}

/// A call to a function, as opposed to an intrinsic.
pub fn is_real_call(data: &ValueData) -> bool {
    data.call().is_some_and(|call| !matches!(call.callee, Callee::Intrinsic(_)))
}

/// Whether it may change memory of any class, or let this thread see that another has.
pub fn writes_anywhere(context: &Context, data: &ValueData) -> bool {
    match &data.op {
        Op::Load(access) => !is_plain(access),
        Op::Store(access) => !is_plain(access),
        Op::Fence(_) | Op::AtomicUpdate { .. } | Op::CompareExchange { .. } => true,
        Op::Call(call) => match call.callee {
            Callee::Intrinsic(intrinsic) => {
                matches!(intrinsic, Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
            }
            _ => !context.call_has(call, |attributes| attributes.memory != MemoryUse::ReadWrite),
        },
        _ => false,
    }
}
