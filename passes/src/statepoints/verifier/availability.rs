//! Which values are available at each instruction: those with no safepoint on any path from their definition.
//!
//! A use sees only definitions that dominate it, and those form a chain. If one of them has crossed a safepoint, so has
//! every earlier one. The set of available values is therefore one number, a cutoff: number the instructions in
//! reverse postorder, and exactly the definitions below the cutoff are stale.

use std::collections::BinaryHeap;

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::{Cfg, reachable};
use sidle_ir::{Block, Function, Op, Value, ValueData};

/// Ordered so that the greatest makes the most values stale.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cutoff {
    first_available: u32,
    safepoint: Value,
}

pub struct Availability<'a> {
    function: &'a Function,
    pub cfg: Cfg,
    runnable: EntitySet<Block>,
    /// Parameters are 0, and instructions count from 1.
    numbers: SecondaryMap<Value, u32>,
    /// What the last safepoint before an instruction in its own block makes stale.
    within_block: SecondaryMap<Value, Option<Cutoff>>,
    at_start: SecondaryMap<Block, Option<Cutoff>>,
    at_end: SecondaryMap<Block, Option<Cutoff>>,
}

impl<'a> Availability<'a> {
    pub fn new(function: &'a Function, is_safepoint: impl Fn(&ValueData) -> bool) -> Availability<'a> {
        let (numbers, within_block, at_start, at_end) = Default::default();
        let (cfg, runnable) =
            (Cfg::new(function), reachable([function.entry()], |it| runnable_successors(function, it)));
        let mut availability = Availability { function, cfg, runnable, numbers, within_block, at_start, at_end };
        availability.scan_blocks(is_safepoint);
        availability.spread();
        availability
    }

    fn scan_blocks(&mut self, is_safepoint: impl Fn(&ValueData) -> bool) {
        let mut number = 0;
        for &block in self.cfg.reverse_postorder().iter().filter(|&&block| self.runnable.contains(block)) {
            for &value in &self.function[block].instructions {
                number += 1;
                (self.numbers[value], self.within_block[value]) = (number, self.at_end[block]);
                if is_safepoint(&self.function[value]) {
                    self.at_end[block] = Some(Cutoff { first_available: number, safepoint: value });
                }
            }
        }
    }

    /// A cutoff can only fall along an edge, so taking the highest first settles each block at its first visit.
    fn spread(&mut self) {
        let mut pending: BinaryHeap<(Cutoff, Block)> =
            self.at_end.iter().filter_map(|(block, &cutoff)| Some((cutoff?, block))).collect();
        while let Some((cutoff, from)) = pending.pop() {
            for &to in runnable_successors(self.function, from) {
                // What `to` and the blocks after it define is defined anew on the way to any use.
                let start = self.numbers[self.function[to].instructions[0]];
                let entering = Cutoff { first_available: cutoff.first_available.min(start), ..cutoff };
                if self.at_start[to].is_none() {
                    self.at_start[to] = Some(entering);
                    if self.at_end[to].is_none() {
                        self.at_end[to] = Some(entering);
                        pending.push((entering, to));
                    }
                }
            }
        }
    }

    /// Whether the entry reaches the instruction without going against a constant condition.
    pub fn can_run(&self, instruction: Value) -> bool {
        self.numbers[instruction] > 0
    }

    /// Whether an operand can ever be read: a phi's is not if its edge is never taken.
    pub fn can_read(&self, user: Value, position: usize) -> bool {
        let data = &self.function[user];
        !data.is_phi() || {
            let from = data.blocks[position];
            let successors = runnable_successors(self.function, from);
            self.runnable.contains(from) && (successors.len() > 1 || successors == [data.block.unwrap()])
        }
    }

    /// Whether some path from an instruction to one that it dominates passes a safepoint.
    pub fn separates(&self, earlier: Value, later: Value) -> bool {
        let cutoff = self.within_block[later].or(self.at_start[self.function[later].block.unwrap()]);
        cutoff.is_some_and(|cutoff| self.numbers[earlier] < cutoff.first_available)
    }

    /// A safepoint on some path from an operand's definition to where it is read. A constant crosses none.
    pub fn crossed(&self, user: Value, position: usize) -> Option<Value> {
        let data = &self.function[user];
        let operand = data.operands[position];
        let cutoff = match data.is_phi() {
            true => self.at_end[data.blocks[position]]?,
            false => self.within_block[user].or(self.at_start[data.block.unwrap()])?,
        };
        let is_stale = self.numbers[operand] < cutoff.first_available && self.function.as_constant(operand).is_none();
        (is_stale && self.can_read(user, position)).then_some(cutoff.safepoint)
    }
}

fn runnable_successors(function: &Function, block: Block) -> &[Block] {
    let terminator = &function[function.terminator(block)];
    match (&terminator.op, terminator.operands.first().and_then(|&condition| function.as_int(condition))) {
        (Op::Branch, Some(0)) => &terminator.blocks[1..],
        (Op::Branch, Some(_)) => &terminator.blocks[..1],
        _ => &terminator.blocks,
    }
}
