//! Shares spill slots by linear scan (Poletto and Sarkar, "Linear Scan Register Allocation", 1999). A value holds its
//! slot from its first store to the last position where it is live.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use super::liveness::Liveness;
use super::{Place, Step};
use crate::lir::{Body, Virtual};

/// Each stored value's slot, and how many slots there are.
pub fn assign(body: &Body, liveness: &Liveness, blocks: &[Vec<Step>]) -> (SecondaryMap<Virtual, u32>, u32) {
    let mut ends: SecondaryMap<Virtual, Option<u32>> = SecondaryMap::new();
    let mut first_stores = Vec::new();
    let mut position = 0;
    for step in blocks.iter().flatten() {
        match step {
            Step::Run { .. } => position += 1,
            Step::Moves(moves) => {
                for each in moves {
                    if let Place::Slot(value) = each.to
                        && ends[value].replace(position).is_none()
                    {
                        first_stores.push((position, value));
                    }
                }
            }
        }
    }
    for block in 0..blocks.len() {
        for value in liveness.live_out(body, block) {
            ends[value] = ends[value].map(|end| end.max(liveness.block_positions(block).end - 1));
        }
    }

    let mut slots = SecondaryMap::new();
    let mut taken: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
    for (start, value) in first_stores {
        let end = ends[value].max(liveness.uses(value).last().map(|used| used.position)).unwrap_or(start);
        slots[value] = match taken.peek() {
            Some(&Reverse((until, slot))) if until < start => {
                taken.pop();
                slot
            }
            _ => taken.len() as u32,
        };
        taken.push(Reverse((end, slots[value])));
    }
    (slots, taken.len() as u32)
}
