//! Where an instruction may go: what [`Effect`] states for its opcode, refined by its operands and attributes.

use sidle_ir::analysis::memory::memory_use;
use sidle_ir::{
    Allocation, Attributes, BinaryOp, Callee, CastOp, Context, Effect, Function, MemoryUse, Op, Type, Value, ValueData,
};

use super::immediates::is_offset_from_null;
use crate::word::WORD;

/// Whether the result depends on the operands alone, wherever it is computed. The address of an object does not: it
/// changes at any safepoint. Nor is an immediate made anywhere else, where its bits might look like an object's address.
pub fn is_pure(function: &Function, value: Value) -> bool {
    let data = &function[value];
    match &data.op {
        Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::AddrSpaceCast) => {
            !data.ty.is_relocatable() && !function[data.operands[0]].ty.is_relocatable()
        }
        Op::Gep { .. } => !is_offset_from_null(function, value),
        Op::Call(call) if !call.bundles.is_empty() || is_pinned_call(data) => false,
        _ => data.effect() <= Effect::MayTrap,
    }
}

/// Whether the call also ends its block or its frame, or relocates.
fn is_pinned_call(data: &ValueData) -> bool {
    data.is_terminator() || data.is_statepoint() || data.is_tail_call()
}

/// Whether it is pure and cannot fault, so that it may run where it did not.
pub fn is_speculatable(function: &Function, value: Value) -> bool {
    let data = &function[value];
    match data.op {
        Op::Binary(op) if op.is_division() => function
            .as_int(data.operands[1])
            .is_some_and(|divisor| divisor != 0 && (divisor != -1 || matches!(op, BinaryOp::UDiv | BinaryOp::URem))),
        _ => data.effect() == Effect::Speculatable && is_pure(function, value),
    }
}

/// Whether it may go if nothing uses its result. A call that only reads stays, because it may never return.
pub fn is_removable(function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::Call(_) if function[value].is_caught() => !is_pinned_call(&function[value]),
        Op::Call(_) => is_pure(function, value) || small_object_bytes(function, value).is_some(),
        _ => function[value].effect() <= Effect::Reads,
    }
}

/// Whether it is removable and reads no memory, so that a store may pass it.
pub fn is_inert(function: &Function, value: Value) -> bool {
    is_removable(function, value) && function[value].effect() != Effect::Reads
}

/// The payload size of an allocation that is constant and too small to be the reason for running out of memory.
pub fn small_object_bytes(function: &Function, value: Value) -> Option<u64> {
    const MAX_COUNT: i64 = 256;
    let data = &function[value];
    let count = |argument| function.as_int(argument).filter(|count| (0..=MAX_COUNT).contains(count));
    let bytes = match data.allocation().filter(|_| !is_pinned_call(data) && data.arguments() == &data.operands[..])? {
        Allocation::Record { references, bytes } => count(references)? * WORD + count(bytes)?,
        Allocation::Array { element, length } => count(length)? * i64::from(element.lane()?.bits() / 8),
        Allocation::LaidOut { .. } => return None,
    };
    Some(bytes as u64)
}

/// The same for an object with a constant layout, which only the module shows.
pub fn small_laid_out_bytes(context: &Context, function: &Function, value: Value) -> Option<u64> {
    let (data, (layout, length)) = (&function[value], context.allocated_layout(function, value)?);
    let is_plain = !is_pinned_call(data) && data.arguments() == &data.operands[..];
    Some(layout.bytes(length?)).filter(|&bytes| is_plain && bytes <= sidle_abi::MAX_INLINE_BYTES as u64)
}

/// A call to a function, as opposed to an intrinsic.
pub fn is_real_call(data: &ValueData) -> bool {
    data.call().is_some_and(|call| !matches!(call.callee, Callee::Intrinsic(_)))
}

/// A call of `llvm.lifetime.start` or `.end`, which only says when an alloca's contents do not matter.
pub fn is_lifetime_marker(context: &Context, data: &ValueData) -> bool {
    context.callee_name(data).starts_with("llvm.lifetime.") && !data.is_terminator()
}

/// Whether it may change memory of any class, or let this thread see that another has.
pub fn writes_anywhere(context: &Context, function: &Function, value: Value) -> bool {
    let data = &function[value];
    match &data.op {
        Op::Store(access) => !access.is_plain(),
        Op::Call(call) if call.bundles.is_empty() && data.is_allocation() => false,
        _ => memory_use(context, function, value) == MemoryUse::ReadWrite,
    }
}

/// Whether a second copy may be made in the same function, and a phi merge the two results.
pub fn can_duplicate(context: &Context, data: &ValueData) -> bool {
    match &data.op {
        Op::Call(_) if data.is_terminator() && !is_real_call(data) => false,
        Op::Call(call) => data.ty != Type::Token && !context.call_has(call, must_stay_single),
        _ => data.may_duplicate(),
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
    context.function_has(function.symbol, asks) || function.has_statepoints()
}
