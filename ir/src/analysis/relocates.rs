//! Which pointers a relocate names.

use super::Cfg;
use crate::{BundleTag, Function, Op, Value};

impl Function {
    /// The base and the derived pointer that a relocate names; `None` for another instruction, or in a landing pad.
    pub fn relocated_pair(&self, relocate: Value) -> Option<(Value, Value)> {
        self.named_by(relocate, |token| token)
    }

    /// Like [`Self::relocated_pair`], and in a landing pad too, whose statepoint ends the block before it.
    pub fn relocated_pair_in(&self, cfg: &Cfg, relocate: Value) -> Option<(Value, Value)> {
        self.named_by(relocate, |token| self.statepoint_of(cfg, token))
    }

    /// The invoke that unwinds to `token`, if that is a landing pad that can be reached; otherwise `token`.
    pub fn statepoint_of(&self, cfg: &Cfg, token: Value) -> Value {
        let pad = self[token].block.expand().filter(|_| self[token].is_landing_pad());
        pad.and_then(|pad| cfg.predecessors(pad).first()).map_or(token, |&from| self.terminator(from))
    }

    /// The pointer that a relocate is the new copy of; `None` for another instruction.
    pub fn relocated(&self, cfg: &Cfg, relocate: Value) -> Option<Value> {
        Some(self.relocated_pair_in(cfg, relocate)?.1)
    }

    fn named_by(&self, relocate: Value, statepoint_of: impl Fn(Value) -> Value) -> Option<(Value, Value)> {
        let Op::Relocate { base, derived } = self[relocate].op else { return None };
        let live = self[statepoint_of(self[relocate].operands[0])].bundle(&BundleTag::GcLive);
        Some((*live.get(base as usize)?, *live.get(derived as usize)?))
    }
}
