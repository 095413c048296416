//! Estimates that guide the allocator: how soon a value is used, and what each loop needs. None affects correctness.

use cranelift_entity::SecondaryMap;

use super::liveness::Liveness;
use crate::lir::{Body, Op, Virtual};
use crate::registers::Class;

/// What leaving a loop adds to a distance, so that anything used in the loop is nearer.
pub const LOOP_EXIT: u64 = 1 << 32;
pub const NEVER: u64 = u64::MAX;

/// What a block or a loop asks of the registers. Cold blocks are left out.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// The most values live at once, by class.
    pub pressure: [usize; 2],
    pub has_call: bool,
    /// The position of the first call that runs on every iteration of the loop, or in the block.
    pub first_certain_call: Option<u32>,
}

pub struct NextUses {
    pub blocks: Vec<Demand>,
    pub loops: Vec<Demand>,
}

impl NextUses {
    pub fn new(body: &Body, liveness: &Liveness) -> NextUses {
        let mut live_at = SecondaryMap::with_default(usize::MAX);
        let blocks: Vec<Demand> =
            (0..body.blocks.len()).map(|block| demand(body, liveness, block, &mut live_at)).collect();
        let mut loops = vec![Demand::default(); body.loops.len()];
        for (block, needs) in body.blocks.iter().zip(&blocks).filter(|(block, _)| !block.cold) {
            if let Some(around) = block.innermost_loop {
                loops[around].include(needs);
                let certain = needs.first_certain_call.filter(|_| block.on_every_iteration);
                loops[around].first_certain_call = loops[around].first_certain_call.or(certain);
            }
        }
        for (inner, data) in body.loops.iter().enumerate().rev() {
            if let Some(outer) = data.parent {
                let needs = loops[inner];
                loops[outer].include(&needs);
            }
        }
        NextUses { blocks, loops }
    }
}

impl Demand {
    fn include(&mut self, part: &Demand) {
        self.pressure = [0, 1].map(|class| self.pressure[class].max(part.pressure[class]));
        self.has_call |= part.has_call;
    }
}

fn demand(body: &Body, liveness: &Liveness, block: usize, live_at: &mut SecondaryMap<Virtual, usize>) -> Demand {
    let mut demand = Demand::default();
    if body.blocks[block].cold {
        return demand;
    }
    let mut live = [0; 2];
    let mut set_live = |value: Virtual, now: bool| {
        let count = &mut live[body.class(value) as usize];
        let was = std::mem::replace(&mut live_at[value], if now { block } else { usize::MAX }) == block;
        *count = *count + usize::from(now) - usize::from(was);
        let peak = &mut demand.pressure[body.class(value) as usize];
        *peak = (*peak).max(*count);
    };
    if body.blocks[block].innermost_loop.is_some() {
        liveness.live_out(body, block).for_each(|value| set_live(value, true));
        for instruction in body.blocks[block].instructions.iter().rev() {
            instruction.defs.iter().for_each(|&value| set_live(value, false));
            instruction.uses.iter().for_each(|&value| set_live(value, true));
            instruction.uses.iter().filter(|&&value| body.is_constant(value)).for_each(|&value| set_live(value, false));
        }
    }
    let mut numbered = liveness.block_positions(block).zip(&body.blocks[block].instructions);
    demand.first_certain_call =
        numbered.find(|(_, each)| matches!(each.op, Op::Call { .. })).map(|(position, _)| position);
    demand.has_call = demand.first_certain_call.is_some();
    demand
}

/// Roughly how many instructions run from `position`, in `block`, until `value` is next read on a hot path.
pub fn distance(body: &Body, liveness: &Liveness, value: Virtual, block: usize, position: u32) -> u64 {
    /// Bounds the search past uses in cold blocks.
    const LOOKAHEAD: usize = 8;
    /// Uses that are more loops away than this count as equally far.
    const LOOPS_OUTWARD: usize = 8;
    let uses = liveness.uses(value);
    let is_hot = |other: usize| other == block || !body.blocks[other].cold;
    let first_from = |start: u32| {
        let mut later = uses[uses.partition_point(|used| used.position < start)..].iter().take(LOOKAHEAD);
        later.find(|used| is_hot(used.block as usize)).map(|used| used.position)
    };
    let next = first_from(position);
    let mut penalty = 0;
    for around in body.enclosing_loops(block).take(LOOPS_OUTWARD) {
        let blocks = &body.loops[around].blocks;
        let span = liveness.positions(blocks.clone());
        if next.is_some_and(|next| next < span.end) {
            break;
        }
        if liveness.defining_block(value) < blocks.start
            && let Some(next_iteration) = first_from(span.start).filter(|&first| first < span.end)
        {
            return penalty + u64::from(span.end - position + next_iteration - span.start);
        }
        penalty += LOOP_EXIT;
    }
    next.map_or(NEVER, |next| penalty + u64::from(next - position))
}

pub const CLASSES: [Class; 2] = [Class::Int, Class::Float];
