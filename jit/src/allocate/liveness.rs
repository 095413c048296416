//! Which values are live into each block, found by walking back from each use to the definition: the path
//! exploration of Brandner et al., "Computing Liveness Sets for SSA-Form Programs", 2011.
//!
//! A *position* numbers the instructions through all the blocks in order.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::lir::{Body, Virtual};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub position: u32,
    pub block: u32,
}

pub struct Liveness {
    /// Ascending, and without the block's own parameters.
    live_in: Vec<Vec<Virtual>>,
    /// The first position of each block, and the end of the last.
    starts: Vec<u32>,
    defining_blocks: SecondaryMap<Virtual, u32>,
    /// Grouped by value, then ascending.
    uses: Vec<Use>,
    use_starts: Vec<u32>,
}

impl Liveness {
    pub fn new(body: &Body) -> Liveness {
        let mut starts = vec![0];
        let mut defining_blocks = SecondaryMap::with_capacity(body.virtuals.len());
        for (index, block) in (0..).zip(&body.blocks) {
            starts.push(starts[index as usize] + block.instructions.len() as u32);
            for &value in block.parameters.iter().chain(block.instructions.iter().flat_map(|each| &each.defs)) {
                defining_blocks[value] = index;
            }
        }
        let (uses, use_starts) = uses_by_value(body);
        let mut liveness = Liveness { live_in: Vec::new(), starts, defining_blocks, uses, use_starts };
        liveness.live_in = liveness.find_live_in(body);
        liveness
    }

    fn find_live_in(&self, body: &Body) -> Vec<Vec<Virtual>> {
        let mut live_in = vec![Vec::new(); body.blocks.len()];
        let mut pending = Vec::new();
        for value in body.virtuals.keys() {
            pending.extend(self.uses(value).iter().map(|used| used.block as usize));
            while let Some(block) = pending.pop() {
                if block != self.defining_block(value) && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    pending.extend(&body.blocks[block].predecessors);
                }
            }
        }
        live_in
    }

    pub fn live_in(&self, block: usize) -> &[Virtual] {
        &self.live_in[block]
    }

    pub fn is_live_in(&self, value: Virtual, block: usize) -> bool {
        self.live_in[block].binary_search(&value).is_ok()
    }

    /// May repeat a value. The inputs of phis are uses of the block's jump instead.
    pub fn live_out<'a>(&'a self, body: &'a Body, block: usize) -> impl Iterator<Item = Virtual> + 'a {
        body.blocks[block].successors.iter().flat_map(|&successor| self.live_in(successor)).copied()
    }

    pub fn defining_block(&self, value: Virtual) -> usize {
        self.defining_blocks[value] as usize
    }

    pub fn uses(&self, value: Virtual) -> &[Use] {
        &self.uses[self.use_starts[value.index()] as usize..self.use_starts[value.index() + 1] as usize]
    }

    pub fn positions(&self, blocks: Range<usize>) -> Range<u32> {
        self.starts[blocks.start]..self.starts[blocks.end]
    }

    pub fn block_positions(&self, block: usize) -> Range<u32> {
        self.positions(block..block + 1)
    }
}

/// A counting sort of the uses of everything but constants.
fn uses_by_value(body: &Body) -> (Vec<Use>, Vec<u32>) {
    let in_order = || {
        let instructions =
            (0..).zip(&body.blocks).flat_map(|(block, data)| data.instructions.iter().map(move |each| (block, each)));
        let uses = (0..).zip(instructions).flat_map(|(position, (block, instruction))| {
            instruction.uses.iter().map(move |&value| (value, Use { position, block }))
        });
        uses.filter(|&(value, _)| !body.is_constant(value))
    };
    let mut starts = vec![0u32; body.virtuals.len() + 2];
    in_order().for_each(|(value, _)| starts[value.index() + 2] += 1);
    for index in 1..starts.len() {
        starts[index] += starts[index - 1];
    }
    let mut uses = vec![Use { position: 0, block: 0 }; starts[starts.len() - 1] as usize];
    in_order().for_each(|(value, used)| {
        let next = &mut starts[value.index() + 1];
        uses[*next as usize] = used;
        *next += 1;
    });
    (uses, starts)
}
