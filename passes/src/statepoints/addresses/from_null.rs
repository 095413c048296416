//! An address may come back as a `getelementptr` from null, which otherwise makes an immediate.

use sidle_ir::analysis::Cfg;
use sidle_ir::{CastOp, Constant, Function, Op, Type, Types, Value, ValueData};

use super::{Addresses, Evidence, takes_addresses};

/// Makes an `inttoptr` of each one whose offset is an address, so that it is checked and kept current as those are.
pub fn cast_offsets_from_null(types: &Types, function: &mut Function, cfg: &Cfg) {
    let offset_from_null = |gep: Value| {
        let data = &function[gep];
        (matches!(data.op, Op::Gep { .. }) && matches!(data.ty, Type::PTR | Type::REF)).then_some(())?;
        function.as_constant(data.operands[0]).filter(|&start| *start == Constant::NULL)?;
        let offset = types.offset_of(function, gep)?;
        let (&[(bits, 1)], 0) = (&offset.scaled[..], offset.constant) else { return None };
        (function[bits].ty == Type::I64).then(|| (gep, bits, data.clone()))
    };
    let found: Vec<(Value, Value, ValueData)> = cfg.instructions(function).filter_map(offset_from_null).collect();
    if found.is_empty() || !takes_addresses(function) || function.has_statepoints() {
        return;
    }
    // One may lead to the next, so all are taken for casts until the analysis has run.
    for &(gep, bits, _) in &found {
        (function[gep].op, function[gep].operands) = (Op::Cast(CastOp::IntToPtr), [bits][..].into());
    }
    let addresses = Addresses::new(types, function, cfg);
    for (gep, bits, original) in found {
        let (uses, evidence) = (&addresses.uses, addresses.get(bits).map_or(Evidence::Number, |it| it.evidence));
        // A further offset from a cast could count as derived, where it only makes another immediate.
        let suits_cast = !uses.offset_from.contains(gep)
            || uses.is_surely_accessed(function, gep, original.block.unwrap())
            || (uses.dereferenced.contains(gep) && evidence >= Evidence::Accessed);
        if evidence == Evidence::Number || !suits_cast {
            function[gep] = original;
        }
    }
}
