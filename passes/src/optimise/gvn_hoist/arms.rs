//! The instructions that are sure to run once a branch has gone one way.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::edit::Substitution;
use sidle_ir::{Block, Blocks, Function, Op, Value};

use crate::optimise::effects::is_inert;

/// How far an arm is followed, in instructions and in blocks, and how many arms a branch may have. Together they keep
/// the cost of a branch constant.
const MAX_INSTRUCTIONS: usize = 64;
const MAX_BLOCKS: usize = 8;
const MAX_ARMS: usize = 8;

#[derive(Default)]
pub struct Arm {
    /// In the order that they run. Only the last may fail to go on to the next.
    pub instructions: Vec<Value>,
    /// How many come before the arm first splits or joins another.
    straight: usize,
}

pub struct Arms {
    /// A later block that control is sure to come to from the start of each, without going round a cycle.
    sure_next: SecondaryMap<Block, PackedOption<Block>>,
    arms: [Arm; MAX_ARMS],
}

/// Whether control surely goes on past the instruction, and other instructions may pass it.
fn is_passable(function: &Function, value: Value) -> bool {
    match &function[value].op {
        Op::Jump | Op::Branch | Op::Switch => true,
        Op::Load(access) | Op::Store(access) => access.is_plain(),
        _ => is_inert(function, value),
    }
}

impl Arms {
    pub fn new(function: &Function, memory: &MemorySsa) -> Arms {
        let cfg = memory.cfg();
        let mut arms = Arms { sure_next: SecondaryMap::new(), arms: Default::default() };
        for &block in cfg.reverse_postorder().iter().rev() {
            let successors = function.successors(block);
            if successors.iter().all(|&to| !cfg.is_retreating(block, to))
                && function[block].instructions.iter().rev().all(|&value| is_passable(function, value))
                && let Some((&first, others)) = successors.split_first()
            {
                let meet = |met, &other| arms.chain(met).find(|&next| arms.chain(other).any(|same| same == next));
                arms.sure_next[block] = others.iter().try_fold(first, meet).into();
            }
        }
        arms
    }

    fn chain(&self, first: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(first), |&block| self.sure_next[block].expand()).take(MAX_BLOCKS)
    }

    /// The arms of the branch that `fork` ends in, shortest first; none if it ends otherwise.
    pub fn of(&mut self, function: &Function, memory: &MemorySsa, removed: &Substitution, fork: Block) -> &[Arm] {
        let exit = &function[function.terminator(fork)];
        if !matches!(exit.op, Op::Branch | Op::Switch) {
            return &[];
        }
        let mut targets = Blocks::from_slice(&exit.blocks);
        targets.sort_unstable();
        targets.dedup();
        if !(2..=MAX_ARMS).contains(&targets.len()) {
            return &[];
        }
        for (position, &target) in targets.iter().enumerate() {
            let mut arm = std::mem::take(&mut self.arms[position]);
            arm.fill(function, memory, removed, fork, self.chain(target));
            self.arms[position] = arm;
        }
        let arms = &mut self.arms[..targets.len()];
        arms.sort_by_key(|arm| arm.instructions.len());
        arms
    }
}

impl Arm {
    /// Whether all that runs between the branch and `value` is among the arm's instructions.
    pub fn is_straight_until(&self, value: Value) -> bool {
        self.instructions[..self.straight].contains(&value)
    }

    /// Takes the instructions of `blocks`, up to the first that may not be passed.
    fn fill(
        &mut self,
        function: &Function,
        memory: &MemorySsa,
        removed: &Substitution,
        fork: Block,
        blocks: impl Iterator<Item = Block>,
    ) {
        let cfg = memory.cfg();
        let is_inside =
            |&block: &Block| memory.dominators().dominates(fork, block) && block != fork && !cfg.heads_cycle(block);
        self.instructions.clear();
        self.straight = 0;
        let mut straight_from = Some(fork);
        for block in blocks.take_while(is_inside) {
            straight_from = straight_from.filter(|&from| cfg.predecessors(block) == [from]).map(|_| block);
            for &value in &function[block].instructions {
                let data = &function[value];
                if data.block != block.into() || removed.is_replaced(value) || data.is_phi() || data.is_terminator() {
                    continue;
                }
                self.instructions.push(value);
                self.straight += usize::from(straight_from.is_some());
                if self.instructions.len() == MAX_INSTRUCTIONS || !is_passable(function, value) {
                    return;
                }
            }
        }
    }
}
