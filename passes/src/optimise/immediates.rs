//! References that are no objects, and the pass that removes tests of tags that are already known.

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::Substitution;
use sidle_ir::{BinaryOp, CastOp, Constant, Context, Function, Op, Type, Value};

use super::patterns::origins;
use crate::tags::{KnownTags, made_from};
use crate::word::TAG_MASK;

/// Whether the value is an immediate that `getelementptr` has made from null or from another constant.
pub fn is_offset_from_null(function: &Function, value: Value) -> bool {
    let is_number =
        |origin| matches!(function.as_constant(origin), Some(Constant::Address { symbol: None, .. } | Constant::Zero));
    function[value].ty.is_relocatable() && origins(function, value).skip(1).any(is_number)
}

/// A dynamic language tests each operand of each operation, and its results have the tag that it tests for.
pub fn prune_tags(context: &Context, function: &mut Function) {
    let layout = context.types.pointer_layout(Type::REF);
    if !KnownTags::matter_in(function) || layout.bits != 64 || layout.index_bits != 64 {
        return;
    }
    let cfg = Cfg::new(function);
    let (tags, mut substitution) = (KnownTags::new(function, &cfg), Substitution::default());
    for value in cfg.instructions(function).collect::<Vec<_>>() {
        if let Some(simpler) = simpler(function, &tags, value) {
            substitution.replace(value, simpler);
        }
    }
    substitution.apply(function);
}

fn simpler(function: &mut Function, tags: &KnownTags, value: Value) -> Option<Value> {
    let (data, block) = (&function[value], function[value].block.unwrap());
    let (&first, ty) = (data.operands.first()?, data.ty);
    let constant = data.operands.get(1).and_then(|&second| function.as_int(second));
    let known =
        |of: Value, mask: i64| (0..=TAG_MASK).contains(&mask).then(|| tags.at(function, of, block).masked(mask))?;
    let bits = match (&data.op, constant) {
        (Op::Binary(BinaryOp::And), Some(mask @ ..0)) => return (known(first, !mask)? == 0).then_some(first),
        (Op::Binary(BinaryOp::And), Some(mask)) => known(first, mask)?,
        (Op::Binary(BinaryOp::Or), Some(bits)) => return (known(first, bits)? == bits).then_some(first),
        (Op::Cast(CastOp::Trunc | CastOp::PtrToInt), _) if let Some(bits @ ..=3) = ty.int_bits() => {
            known(first, !(-1 << bits))?
        }
        // Were it an object's address, the reference would follow the object and the integer would not.
        (Op::Cast(CastOp::PtrToInt), _) if ty == Type::I64 && function[first].ty == Type::REF => {
            return made_from(function, first).filter(|&bits| tags.at(function, bits, block).is_immediate());
        }
        _ => return None,
    };
    Some(function.constant(ty, Constant::int(ty, bits)))
}
