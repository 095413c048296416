//! Recomputes a constant offset from a reference where it is used, instead of relocating it (Briggs, Cooper and
//! Torczon, "Rematerialization", 1992).
//!
//! This runs before any relocate exists, and the new `getelementptr` is an ordinary use of the chain's root. So the
//! root is live up to it, and renaming hands it the newest copy, however many statepoints lie between.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::{Block, Function, Op, Type, Value, ValueData};

use super::rename::phi_inputs_by_predecessor;
use super::sites::Sites;
use crate::statepoints::insertions::{Insertions, name_after};
use crate::statepoints::provenance::Provenance;

pub fn sink_constant_offsets(function: &mut Function, cfg: &Cfg, provenance: &mut Provenance) {
    let escaping = used_other_than_as_address(function);
    let is_worthwhile = |value: Value| {
        // A base is in the stack map anyway. A derived root would take the place of `value` there, which pays only if
        // the offset then folds into addressing modes.
        provenance.chains.get(value).is_some_and(|chain| {
            provenance.is_movable(function, value) && !(provenance.is_derived(chain.root) && escaping.contains(value))
        })
    };
    let chosen = Sites::new(function, cfg).crossing(function, cfg, is_worthwhile);
    if chosen.is_empty() {
        return;
    }
    let phi_inputs = phi_inputs_by_predecessor(function, cfg);
    let (insertions, fresh) = Default::default();
    let mut sinker = Sinker { function, provenance, chosen, insertions, fresh };
    for &block in cfg.reverse_postorder() {
        sinker.sink_into(block, &phi_inputs[block]);
    }
    sinker.insertions.apply(function);
}

fn used_other_than_as_address(function: &Function) -> EntitySet<Value> {
    let mut used = EntitySet::with_capacity(function.values.len());
    for data in function.instructions().map(|value| &function[value]) {
        used.extend(data.operands.iter().copied().take(match data.op {
            Op::Load(_) | Op::Gep { .. } => 0,
            Op::Store(_) => 1,
            _ => usize::MAX,
        }));
    }
    used
}

struct Sinker<'a> {
    function: &'a mut Function,
    provenance: &'a mut Provenance,
    chosen: EntitySet<Value>,
    insertions: Insertions,
    /// The copy of each chosen value that was computed in this block since its last statepoint.
    fresh: FxHashMap<Value, Value>,
}

impl Sinker<'_> {
    fn sink_into(&mut self, block: Block, phi_inputs: &[(Value, usize)]) {
        for index in self.function.phis(block).len()..self.function[block].instructions.len() {
            let user = self.function[block].instructions[index];
            for position in 0..self.function[user].operands.len() {
                self.refresh(user, position, user);
            }
            if self.chosen.contains(user) {
                self.fresh.insert(user, user);
            } else if self.function[user].is_statepoint() {
                self.fresh = FxHashMap::default();
            }
        }
        for &(phi, position) in phi_inputs {
            self.refresh(phi, position, self.function.terminator(block));
        }
        self.fresh = FxHashMap::default();
    }

    fn refresh(&mut self, user: Value, position: usize, anchor: Value) {
        let operand = self.function[user].operands[position];
        let Some(chain) = self.provenance.chains.get(operand).filter(|_| self.chosen.contains(operand)) else { return };
        self.function[user].operands[position] = *self.fresh.entry(operand).or_insert_with(|| {
            let operands = [chain.root, self.function.int(Type::I64, chain.offset)];
            let address = ValueData::new(Op::Gep { element: Type::I8 }, self.function[operand].ty, &operands);
            let copy = self.insertions.add(self.function, anchor, anchor, address);
            name_after(self.function, copy, operand, "remat");
            self.provenance.add_derived(copy);
            copy
        });
    }
}
