//! Which pointers a relocate names.

use super::Cfg;
use crate::{BundleTag, Function, Op, Value};

impl Function {
    /// The base and the derived pointer that a relocate names; `None` for another instruction, or in a landing pad.
    pub fn relocated_pair(&self, relocate: Value) -> Option<(Value, Value)> {
        self.named_by(relocate, Some)
    }

    /// Like [`Self::relocated_pair`], and in a landing pad too, whose statepoint ends the block before it.
    pub fn relocated_pair_in(&self, cfg: &Cfg, relocate: Value) -> Option<(Value, Value)> {
        self.named_by(relocate, |token| match self[token].op {
            Op::LandingPad { .. } => Some(self.terminator(*cfg.predecessors(self[token].block.expand()?).first()?)),
            _ => Some(token),
        })
    }

    /// The pointer that a relocate is the new copy of; `None` for another instruction.
    pub fn relocated(&self, cfg: &Cfg, relocate: Value) -> Option<Value> {
        Some(self.relocated_pair_in(cfg, relocate)?.1)
    }

    fn named_by(&self, relocate: Value, statepoint_of: impl Fn(Value) -> Option<Value>) -> Option<(Value, Value)> {
        let Op::Relocate { base, derived } = self[relocate].op else { return None };
        let live = self[statepoint_of(self[relocate].operands[0])?].bundle(&BundleTag::GcLive);
        Some((*live.get(base as usize)?, *live.get(derived as usize)?))
    }
}
