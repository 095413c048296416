//! New instructions, gathered first and then put in their blocks in one sweep.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::{Block, Function, Value, ValueData};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Insertions {
    blocks: EntitySet<Block>,
    before: FxHashMap<Value, SmallVec<[Value; 4]>>,
}

impl Insertions {
    /// Makes an instruction that will stand before `anchor`, after those that were put there earlier. A phi goes to
    /// the end of the block's phis, so its anchor must be no phi. It takes its source location from `origin`.
    pub fn add(&mut self, function: &mut Function, anchor: Value, origin: Value, data: ValueData) -> Value {
        let block = function[anchor].block.expect("an anchor is in a block");
        let value = function.create(block, data.with_origin(&function[origin]));
        self.blocks.insert(block);
        self.before.entry(anchor).or_default().push(value);
        value
    }

    /// Adds an instruction that mirrors `model` beside it, and names it after that.
    pub fn add_beside(&mut self, function: &mut Function, model: Value, data: ValueData, suffix: &str) -> Value {
        let anchor = if data.is_phi() { function.terminator(function[model].block.unwrap()) } else { model };
        let value = self.add(function, anchor, model, data);
        name_after(function, value, model, suffix);
        value
    }

    pub fn apply(mut self, function: &mut Function) {
        for &block in function.layout.iter().filter(|&&block| self.blocks.contains(block)) {
            let (mut phis, mut rest) = (Vec::new(), Vec::new());
            for &anchor in &function.blocks[block].instructions {
                for value in self.before.remove(&anchor).into_iter().flatten().chain([anchor]) {
                    if function.values[value].is_phi() { &mut phis } else { &mut rest }.push(value);
                }
            }
            rest.splice(0..0, phis);
            function.blocks[block].instructions = rest;
        }
    }
}

/// Names a new value after the one that it was made from, for whoever reads the printed IR.
pub fn name_after(function: &mut Function, value: Value, original: Value, suffix: &str) {
    if let Some(name) = &function.names[original] {
        function.names[value] = Some([name, ".", suffix].concat().into());
    }
}
