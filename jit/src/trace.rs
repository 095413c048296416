//! What ties a function's machine code and roots back to IR values. It is kept only for listings.

use rustc_hash::FxHashMap;
use sidle_abi::stack_map::Root;
use sidle_ir::Value;

use crate::allocate::{Allocation, Step};
use crate::emit::{Emitted, root_at};
use crate::lir::Body;

pub struct Trace {
    /// Where the code of each IR instruction starts, in ascending order.
    origins: Vec<(u32, Value)>,
    /// By return offset.
    holders: FxHashMap<u32, Vec<(Value, Root)>>,
}

impl Trace {
    pub fn new(body: &Body, allocation: &Allocation, emitted: &Emitted) -> Trace {
        let return_offsets: FxHashMap<(usize, usize), u32> =
            emitted.safepoints.iter().filter_map(|each| Some((each.instruction?, each.return_offset))).collect();
        let mut holders = FxHashMap::default();
        for (block, steps) in allocation.blocks.iter().enumerate() {
            for step in steps {
                if let Step::Run { index, roots, .. } = step
                    && let Some(&return_offset) = return_offsets.get(&(block, *index))
                    && let Some(values) = body.root_values.get(&body.blocks[block].instructions[*index].origin)
                {
                    let mut places: FxHashMap<_, Vec<Root>> = FxHashMap::default();
                    for &(pointer, place) in roots {
                        places.entry(pointer.value).or_default().push(root_at(body, allocation, place));
                    }
                    let held = values.iter().filter_map(|&(root, value)| Some((value, places.get(&root)?)));
                    let mut held: Vec<_> =
                        held.flat_map(|(value, places)| places.iter().map(move |&place| (value, place))).collect();
                    held.sort_unstable();
                    held.dedup();
                    holders.insert(return_offset, held);
                }
            }
        }
        Trace { origins: emitted.origins.clone(), holders }
    }

    pub fn origin_at(&self, offset: u32) -> Value {
        self.origins[self.origins.partition_point(|&(start, _)| start <= offset) - 1].1
    }

    pub fn holders_at(&self, return_offset: u32) -> &[(Value, Root)] {
        self.holders.get(&return_offset).map_or(&[], Vec::as_slice)
    }
}
