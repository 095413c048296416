//! What an instruction does besides giving its result, and so where it may go.

use sidle_ir::analysis::memory::memory_use;
use sidle_ir::{
    Access, Attributes, BinaryOp, Callee, CastOp, Context, Function, Intrinsic, MemoryUse, Op, Symbol, Type, Value,
    ValueData,
};

use super::immediates::is_offset_from_null;

/// Neither volatile nor atomic.
pub fn is_plain(access: &Access) -> bool {
    !access.volatile && access.ordering.is_none()
}

/// Whether the result depends on the operands alone, wherever it is computed. The address of an object does not: it
/// changes at any safepoint. Nor is an immediate made anywhere else, where its bits might look like an object's address.
pub fn is_pure(function: &Function, value: Value) -> bool {
    let data = &function[value];
    match &data.op {
        Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::AddrSpaceCast) => {
            !data.ty.is_relocatable() && !function[data.operands[0]].ty.is_relocatable()
        }
        Op::Binary(_) | Op::FloatNegate | Op::IntCompare(_) | Op::FloatCompare(_) | Op::Cast(_) | Op::Select => true,
        Op::Gep { .. } => !is_offset_from_null(function, value),
        Op::ExtractValue { .. } | Op::InsertValue { .. } | Op::Freeze => true,
        Op::ExtractElement | Op::InsertElement | Op::Shuffle { .. } => true,
        Op::Call(call) => {
            data.intrinsic().is_some_and(Intrinsic::is_pure)
                && call.bundles.is_empty()
                && call.statepoint.is_none()
                && call.tail.is_none()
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
        Op::Phi | Op::Alloca { .. } | Op::Cast(_) | Op::Gep { .. } => true,
        Op::Load(access) => is_plain(access),
        _ => is_pure(function, value) || small_object_bytes(function, value).is_some(),
    }
}

/// The payload size of an allocation that is constant and too small to be the reason for running out of memory.
pub fn small_object_bytes(function: &Function, value: Value) -> Option<u64> {
    const MAX_COUNT: i64 = 256;
    const WORD: u64 = sidle_abi::WORD as u64;
    let data = &function[value];
    let count = |argument| function.as_int(argument).filter(|count| (0..=MAX_COUNT).contains(count)).map(|n| n as u64);
    if data.is_terminator() || data.is_statepoint() || data.is_tail_call() {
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

/// A call of `llvm.lifetime.start` or `.end`, which only says when an alloca's contents do not matter.
pub fn is_lifetime_marker(context: &Context, data: &ValueData) -> bool {
    let is_marker = |symbol: Symbol| context.symbols[symbol].name.starts_with("llvm.lifetime.");
    matches!(data.call().map(|call| call.callee), Some(Callee::Direct(symbol)) if is_marker(symbol))
        && !data.is_terminator()
}

/// Whether it may change memory of any class, or let this thread see that another has.
pub fn writes_anywhere(context: &Context, function: &Function, value: Value) -> bool {
    let data = &function[value];
    match &data.op {
        Op::Store(access) => !is_plain(access),
        Op::Call(call) if call.bundles.is_empty() && data.intrinsic().is_some_and(Intrinsic::allocates) => false,
        _ => memory_use(context, function, value) == MemoryUse::ReadWrite,
    }
}

/// Whether a second copy may be made in the same function, and a phi merge the two results.
pub fn can_duplicate(context: &Context, data: &ValueData) -> bool {
    match &data.op {
        Op::Alloca { .. } | Op::LandingPad { .. } | Op::IndirectBranch => false,
        Op::Call(call) => !data.is_terminator() && data.ty != Type::Token && !context.call_has(call, must_stay_single),
        _ => true,
    }
}

/// Whether a call cares which branches lead to it, or how many copies of it there are.
pub fn must_stay_single(attributes: &Attributes) -> bool {
    attributes.convergent || attributes.returns_twice || attributes.has_word("noduplicate")
}

/// Whether the function asks to be left as it is, or is in a form that the passes do not understand: code that is all
/// assembly, or a coroutine, which may change threads at any suspension.
pub fn is_left_alone(context: &Context, function: &Function) -> bool {
    let asks =
        |attributes: &Attributes| ["optnone", "naked", "presplitcoroutine"].iter().any(|it| attributes.has_word(it));
    context.signature(function.symbol).is_some_and(|signature| asks(&signature.attributes))
        || function.has_statepoints()
}
