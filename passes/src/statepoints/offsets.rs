//! References that lie a constant number of bytes from another.

use cranelift_entity::SecondaryMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::{CastOp, Function, Op, Types, Value};

/// A whole chain of casts and constant `getelementptr`s.
#[derive(Clone, Copy)]
pub struct Chain {
    /// Not itself the end of a chain. It has the same type as the end.
    pub root: Value,
    pub offset: i64,
}

pub struct Chains(SecondaryMap<Value, Option<Chain>>);

impl Chains {
    pub fn new(types: &Types, function: &Function, cfg: &Cfg) -> Chains {
        let mut chains = Chains(SecondaryMap::new());
        for value in cfg.instructions(function) {
            let data = &function[value];
            if data.ty.is_relocatable()
                && let Some(step) = constant_step(types, function, value)
                && function[data.operands[0]].ty == data.ty
            {
                let before = chains.get(data.operands[0]).unwrap_or(Chain { root: data.operands[0], offset: 0 });
                chains.0[value] = Some(Chain { offset: before.offset.wrapping_add(step), ..before });
            }
        }
        chains
    }

    pub fn get(&self, value: Value) -> Option<Chain> {
        self.0[value]
    }
}

/// What one cast or `getelementptr` adds to its pointer, if that is a constant.
pub fn constant_step(types: &Types, function: &Function, value: Value) -> Option<i64> {
    match function[value].op {
        Op::Cast(CastOp::Bitcast) => Some(0),
        _ => types.constant_offset(function, value),
    }
}
