//! Small shapes of code that several passes look for.

use sidle_ir::{BinaryOp, Constant, Context, Function, Op, Signature, Value};

/// `x` and `c`, if `value` is `op x, c` for an integer constant `c`.
pub fn with_constant(function: &Function, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
    match (&function[value].op, &function[value].operands[..]) {
        (&Op::Binary(made), &[left, right]) if made == op => Some((left, function.as_int(right)?)),
        _ => None,
    }
}

/// `pointer` and `bytes`, if `value` is a constant number of bytes from a pointer.
pub fn constant_offset(context: &Context, function: &Function, value: Value) -> Option<(Value, i64)> {
    let offset = context.types.offset_of(function, value)?;
    (offset.scaled.is_empty() && !function[value].ty.is_vector())
        .then(|| (function[value].operands[0], offset.constant))
}

/// `pointer`, and then each pointer that it is an offset from, as far as keeps the cost constant.
pub fn origins(function: &Function, pointer: Value) -> impl Iterator<Item = Value> {
    const MAX_CHAIN: usize = 16;
    let outer = |&gep: &Value| matches!(function[gep].op, Op::Gep { .. }).then(|| function[gep].operands[0]);
    std::iter::successors(Some(pointer), outer).take(MAX_CHAIN)
}

/// `k`, if `value` is 2 to the `k`.
pub fn exact_log2(value: i64) -> Option<i64> {
    (value > 0 && value.count_ones() == 1).then(|| value.ilog2().into())
}

/// Whether a call passes and expects just what a function with this signature takes and gives.
pub fn fits(function: &Function, call: Value, signature: &Signature) -> bool {
    let passed = function[call].arguments().iter().map(|&argument| &function[argument].ty);
    !signature.variadic && function[call].ty == signature.result && passed.eq(&signature.parameters)
}

/// The number of a reference that is null or a small constant, where no object lies. A front end may use these for the
/// variants that have no fields.
pub fn as_small_constant(function: &Function, value: Value) -> Option<i64> {
    let &Constant::Address { symbol: None, offset } = function.as_constant(value)? else { return None };
    (0..sidle_abi::FIRST_OBJECT_ADDRESS as i64).contains(&offset).then_some(offset)
}

/// The size of an `alloca`, if its count is a constant. That count is unsigned.
pub fn alloca_bytes(context: &Context, function: &Function, alloca: Value) -> Option<u64> {
    let (&Op::Alloca { element }, &[count]) = (&function[alloca].op, &function[alloca].operands[..]) else {
        return None;
    };
    Some(context.types.fixed_size(element)?.saturating_mul(function.as_unsigned(count)?))
}
