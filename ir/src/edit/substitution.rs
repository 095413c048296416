//! Replacing and removing values in bulk, which is what lets the IR do without use lists.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::analysis::{Cfg, only_value, reachable};
use crate::{Function, Value};

/// Values that other values stand for. A replacement may itself be replaced.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    replacements: SecondaryMap<Value, PackedOption<Value>>,
    count: usize,
}

impl Substitution {
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_ne!(old, new, "a value cannot stand for itself");
        self.replacements[old] = new.into();
        self.count += 1;
    }

    pub fn is_replaced(&self, value: Value) -> bool {
        self.replacements[value].is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// What `value` finally stands for. Shortens the chain that it follows.
    pub fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Some(next) = self.replacements[last].expand() {
            last = next;
        }
        let mut link = value;
        while link != last {
            link = std::mem::replace(&mut self.replacements[link], last.into()).unwrap();
        }
        last
    }

    /// Rewrites every operand, and removes the instructions that were replaced.
    pub fn apply(mut self, function: &mut Function) {
        if self.is_empty() {
            return;
        }
        function.retain_instructions(|value, _| !self.is_replaced(value));
        for &block in &function.layout {
            for &value in &function.blocks[block].instructions {
                for operand in &mut function.values[value].operands {
                    *operand = self.resolve(*operand);
                }
            }
        }
    }
}

/// Applies `substitution`, and replaces each phi that is trivial under it.
pub fn remove_trivial_phis(function: &mut Function, cfg: &Cfg, mut substitution: Substitution) {
    trivial_phis(function, cfg, &mut substitution);
    substitution.apply(function);
}

/// Keeps the instructions that `is_root` picks and all that they depend on, so that unused cycles of phis go too.
pub fn remove_unneeded(function: &mut Function, is_root: impl Fn(&Function, Value) -> bool) {
    let needed = reachable(function.instructions().filter(|&it| is_root(function, it)), |it| &function[it].operands);
    function.retain_instructions(|value, _| needed.contains(value));
}

/// Adds to `substitution` each phi that, under it, merges only one value and itself.
pub fn trivial_phis(function: &Function, cfg: &Cfg, substitution: &mut Substitution) {
    let mut phis: Vec<Value> =
        cfg.reverse_postorder().iter().flat_map(|&block| function.phis(block)).copied().collect();
    phis.retain(|&phi| !substitution.is_replaced(phi));
    loop {
        let before = phis.len();
        phis.retain(|&phi| {
            let only =
                only_value(function[phi].operands.iter().map(|&it| substitution.resolve(it)).filter(|&it| it != phi));
            only.inspect(|&only| substitution.replace(phi, only)).is_none()
        });
        if phis.len() == before {
            return;
        }
        // A loop's phi waits for those of the loops inside it, so every other sweep runs from the inside out.
        phis.reverse();
    }
}
