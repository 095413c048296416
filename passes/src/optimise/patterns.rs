//! Small shapes of code that several passes look for.

use sidle_ir::{Constant, Context, Function, Op, Value};

/// `pointer` and `bytes`, if `value` is a constant number of bytes from a pointer.
pub fn constant_offset(context: &Context, function: &Function, value: Value) -> Option<(Value, i64)> {
    let bytes = context.types.constant_offset(function, value).filter(|_| !function[value].ty.is_vector())?;
    Some((function[value].operands[0], bytes))
}

/// `pointer`, and then each pointer that it is an offset from, as far as keeps the cost constant.
pub fn origins(function: &Function, pointer: Value) -> impl Iterator<Item = Value> {
    const MAX_CHAIN: usize = 16;
    function.origins(pointer).take(MAX_CHAIN)
}

/// `k`, if `value` is 2 to the `k`.
pub fn exact_log2(value: i64) -> Option<i64> {
    (value > 0 && value.count_ones() == 1).then(|| value.ilog2().into())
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
