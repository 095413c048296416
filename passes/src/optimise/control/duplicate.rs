//! Gives some of the edges into a region a copy of it, and restores SSA form once all copies are made.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, Variable, Variables, jump_to, redirect, remove_unreachable_blocks};
use sidle_ir::{Block, Blocks, Function, Type, Value};

/// Until [`Self::finish`], a use of a copied value outside its region means whichever version ran last.
pub struct Duplicator<'a> {
    cfg: &'a Cfg,
    changed_predecessors: FxHashMap<Block, Blocks>,
    /// The head of the region that each copied block is in.
    heads: SecondaryMap<Block, Option<Block>>,
    /// Each copied value's variable, and the head of its region.
    versions: SecondaryMap<Value, Option<(Variable, Block)>>,
    variables: Variables,
    reused: Substitution,
}

/// The copy of each block and instruction of a region.
#[derive(Default)]
pub struct Copies {
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl Copies {
    /// The copy of a value of the region; any other value itself.
    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }
}

impl<'a> Duplicator<'a> {
    pub fn new(cfg: &'a Cfg) -> Duplicator<'a> {
        let (changed_predecessors, heads, versions, variables, reused) = Default::default();
        Duplicator { cfg, changed_predecessors, heads, versions, variables, reused }
    }

    /// The block's predecessors as they are now.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.changed_predecessors.get(&block).map_or(self.cfg.predecessors(block), Blocks::as_slice)
    }

    fn predecessors_mut(&mut self, block: Block) -> &mut Blocks {
        self.changed_predecessors.entry(block).or_insert_with(|| self.cfg.predecessors(block).into())
    }

    /// Copies `region`, which is entered only at its first block, and sends `entries` to the copy. The copy's edges
    /// back to that block go to the original. Given `exit`, the copy of that block jumps there.
    pub fn duplicate(
        &mut self,
        function: &mut Function,
        region: &[Block],
        entries: &[Block],
        exit: Option<Block>,
    ) -> Copies {
        let head = region[0];
        let mut copies = Copies::default();
        for &block in region {
            self.copy_block(function, block, head, &mut copies);
        }
        self.move_entries(function, head, entries, &copies);
        if let Some(exit) = exit {
            jump_to(function, copies.block(head), exit);
        }
        for &block in region {
            self.connect(function, block, head, &copies);
        }
        copies
    }

    fn copy_block(&mut self, function: &mut Function, block: Block, head: Block, copies: &mut Copies) {
        let new_block = function.add_block();
        copies.blocks.insert(block, new_block);
        self.heads[block] = Some(head);
        for position in 0..function[block].instructions.len() {
            let value = function[block].instructions[position];
            let copy = function.append(new_block, function[value].clone());
            if function[value].ty != Type::Void {
                copies.values.insert(value, copy);
                let declare = || (self.variables.declare(function[value].ty), head);
                let variable = self.versions[value].get_or_insert_with(declare).0;
                self.variables.write(variable, block, value);
                self.variables.write(variable, new_block, copy);
            }
        }
    }

    fn move_entries(&mut self, function: &mut Function, head: Block, entries: &[Block], copies: &Copies) {
        let new_head = copies.block(head);
        entries.iter().for_each(|&entry| redirect(function, entry, head, new_head));
        for phi in function.phis(head).to_vec() {
            for (version, is_entered) in [(copies.value(phi), true), (phi, false)] {
                let incoming = function[version].incoming().filter(|(from, _)| entries.contains(from) == is_entered);
                (function[version].blocks, function[version].operands) = incoming.unzip();
            }
        }
        self.predecessors_mut(head).retain(|from| !entries.contains(from));
        self.changed_predecessors.insert(new_head, entries.into());
    }

    /// Points the copy of `block` at the other copies, and tells the blocks outside that it leads to.
    fn connect(&mut self, function: &mut Function, block: Block, head: Block, copies: &Copies) {
        let new_block = copies.block(block);
        let first = if block == head { function.phis(block).len() } else { 0 };
        for position in first..function[new_block].instructions.len() {
            let copy = function[new_block].instructions[position];
            let data = &mut function[copy];
            let is_phi = data.is_phi();
            data.operands.iter_mut().for_each(|operand| *operand = copies.value(*operand));
            data.blocks
                .iter_mut()
                .filter(|named| is_phi || **named != head)
                .for_each(|named| *named = copies.block(*named));
        }
        for target in function[function.terminator(new_block)].blocks.clone() {
            let is_copy = target >= copies.block(head);
            if is_copy || self.predecessors(target).last() == Some(&new_block) {
                continue;
            }
            self.predecessors_mut(target).push(new_block);
            for phi in function.phis(target).to_vec() {
                // If `block` is itself an entry, its input has moved to the copy of the head's phi.
                let input = [phi, copies.value(phi)].into_iter().find_map(|phi| function[phi].incoming_from(block));
                let input = input.expect("a phi has an input for each predecessor");
                function[phi].operands.push(copies.value(input));
                function[phi].blocks.push(new_block);
            }
        }
    }

    /// Removes `original` in favour of its copy, which must dominate it.
    pub fn reuse(&mut self, original: Value, copy: Value) {
        self.versions[original] = None;
        self.reused.replace(original, copy);
    }

    /// Places the phis that merge each value with its copies. Returns whether anything was copied.
    pub fn finish(mut self, function: &mut Function) -> bool {
        if self.changed_predecessors.is_empty() {
            return false;
        }
        self.reused.apply(function);
        remove_unreachable_blocks(function);
        for user in function.instructions().collect::<Vec<_>>() {
            for position in 0..function[user].operands.len() {
                let data = &function[user];
                let Some((variable, head)) = self.versions[data.operands[position]] else { continue };
                let place = if data.is_phi() { data.blocks[position] } else { data.block.unwrap() };
                if self.heads[place] != Some(head) {
                    function[user].operands[position] = self.variables.read(function, variable, place);
                }
            }
        }
        self.variables.place_phis(function);
        true
    }
}
