//! Turns a statepoint's relocates into the roots of its instruction.
//!
//! Normally a relocate is folded back into the value that it relocates, and the collector updates that value where it
//! lives. That is wrong only if the old value is read again, which LLVM allows in one way: comparing two unrelocated
//! pointers. Our rewrite never does so. In a foreign function that might, the collector gets copies instead.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, trivial_phis};
use sidle_ir::{BundleTag, Function, Op, Value};

use super::Selector;
use crate::lir::{self, Pointer, Virtual, Virtuals};
use crate::registers::Class;

pub struct Relocates {
    /// For each statepoint, the base and the derived pointer of each of its relocates.
    pairs: SecondaryMap<Value, Vec<(Value, Value)>>,
    folded: bool,
    /// If relocates are not folded: the statepoint and the derived pointer of each.
    unfolded: FxHashMap<Value, (Value, Value)>,
    /// If relocates are not folded: the copy of each pointer that each statepoint updates.
    copies: FxHashMap<(Value, Virtual), Virtual>,
}

impl Relocates {
    pub fn new(function: &Function, cfg: &Cfg, foreign: bool) -> (Relocates, Substitution) {
        let folded = !foreign || !function.instructions().any(|value| compares_references(function, value));
        let mut pairs: SecondaryMap<Value, Vec<_>> = SecondaryMap::new();
        let (mut aliases, mut unfolded) = (Substitution::default(), FxHashMap::default());
        for relocate in function.instructions() {
            if let Some((base, derived)) = function.relocated_pair_in(cfg, relocate) {
                let statepoint = function.statepoint_of(cfg, function[relocate].operands[0]);
                pairs[statepoint].push((base, derived));
                if folded {
                    aliases.replace(relocate, derived);
                } else {
                    unfolded.insert(relocate, (statepoint, derived));
                }
            }
        }
        trivial_phis(function, cfg, &mut aliases);
        (Relocates { pairs, folded, unfolded, copies: FxHashMap::default() }, aliases)
    }
}

fn compares_references(function: &Function, value: Value) -> bool {
    let is_variable_reference =
        |&side: &Value| function[side].ty.is_relocatable() && function.as_constant(side).is_none();
    matches!(function[value].op, Op::IntCompare(_)) && function[value].operands.iter().all(is_variable_reference)
}

impl Selector<'_> {
    /// The roots of the current call. Must come before the call's own instruction, as it may add copies.
    pub(super) fn gather_roots(&mut self) -> Vec<Pointer> {
        let mut roots = Vec::new();
        for (origin, derived) in std::mem::take(&mut self.relocates.pairs[self.current]) {
            let bases = self.leaves(origin);
            for (lane, value) in self.leaves(derived).into_iter().enumerate() {
                let base = bases[lane.min(bases.len() - 1)];
                // What derives from null or a static object never moves.
                if !self.body.is_constant(base) && !self.body.is_constant(value) {
                    let (value, base) = (self.updated_copy(value), self.updated_copy(base));
                    roots.push(Pointer { value, base });
                    if self.options.traced {
                        let named = self.body.root_values.entry(self.current).or_default();
                        named.extend([(value, derived), (base, origin)]);
                    }
                }
            }
        }
        // A pointer that serves as a base is one, whatever else is said of it.
        let bases: Vec<Pointer> = roots.iter().map(|root| Pointer { value: root.base, base: root.base }).collect();
        roots.extend(bases);
        roots.sort_unstable_by_key(|root| (root.value, root.value != root.base));
        roots.dedup_by_key(|root| root.value);
        roots
    }

    /// Gives the roots to the instruction at `position`. The collector needs the base of each derived pointer, and
    /// keeps what is in a deopt bundle, even if nothing else reads them later.
    pub(super) fn attach_roots(&mut self, position: usize, roots: Vec<Pointer>) {
        let mut needed: Virtuals = roots.iter().filter(|root| root.value != root.base).map(|root| root.base).collect();
        for &kept in self.function[self.current].bundle(&BundleTag::Deopt) {
            if self.function[kept].ty.is_relocatable() {
                let leaves = self.leaves(kept);
                needed.extend(leaves.into_iter().map(|leaf| self.copy_made_for(self.current, leaf)));
            }
        }
        if !needed.is_empty() {
            self.effect(lir::Op::KeepAlive, &needed);
        }
        self.code[position].roots = roots;
    }

    /// The value of a relocate that was not folded.
    pub(super) fn relocated_copy(&mut self, relocate: Value) -> Virtuals {
        let (statepoint, derived) = self.relocates.unfolded[&relocate];
        self.leaves(derived).into_iter().map(|leaf| self.copy_made_for(statepoint, leaf)).collect()
    }

    fn updated_copy(&mut self, pointer: Virtual) -> Virtual {
        let key = (self.current, pointer);
        if !self.relocates.folded && !self.relocates.copies.contains_key(&key) {
            let copy = self.compute(lir::Op::Copy, Class::Int, &[pointer]);
            self.body.references.insert(copy);
            self.relocates.copies.insert(key, copy);
        }
        self.copy_made_for(self.current, pointer)
    }

    fn copy_made_for(&self, statepoint: Value, pointer: Virtual) -> Virtual {
        self.relocates.copies.get(&(statepoint, pointer)).copied().unwrap_or(pointer)
    }
}
