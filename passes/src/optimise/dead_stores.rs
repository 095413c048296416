//! Removes a store that every path overwrites before anything can read it.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::memory::{Aliases, MemorySsa, Place};
use sidle_ir::{Block, Context, Function, Intrinsic, Op, Value};

use super::effects::is_inert;

/// How many overwritten places are remembered, which keeps the cost of an instruction constant.
const MAX_PLACES: usize = 16;

pub fn remove_dead_stores(context: &Context, function: &mut Function, memory: &mut MemorySsa) {
    let aliases = Aliases::new(context, function, memory.cfg());
    let mut at_start = SecondaryMap::<Block, Vec<Place>>::new();
    let mut dead = Vec::new();
    let mut scan = Scan { context, function, aliases, overwritten: Vec::new() };
    // A back edge finds its target's list still empty, so no place is compared with one of another iteration.
    for &block in memory.cfg().reverse_postorder().iter().rev() {
        scan.overwritten.clear();
        if let Some((&first, others)) = function.successors(block).split_first() {
            let is_everywhere = |place: &&Place| others.iter().all(|&other| covers(&at_start[other], place));
            scan.overwritten.extend(at_start[first].iter().filter(is_everywhere));
        }
        dead.extend(function[block].instructions.iter().rev().filter(|&&value| scan.step_back(value)));
        at_start[block].clone_from(&scan.overwritten);
    }
    if dead.is_empty() {
        return;
    }
    // Earliest first, so that the users of a state move only once.
    dead.iter().rev().for_each(|&store| memory.remove(store));
    let mut is_dead = EntitySet::new();
    is_dead.extend(dead);
    function.retain_instructions(|value, _| !is_dead.contains(value));
}

fn covers(places: &[Place], place: &Place) -> bool {
    places.iter().any(|later| later.covers(place))
}

struct Scan<'a> {
    context: &'a Context,
    function: &'a Function,
    aliases: Aliases,
    /// The places that are written, after the current instruction, before they can be read.
    overwritten: Vec<Place>,
}

impl Scan<'_> {
    /// Returns whether the instruction is a dead store.
    fn step_back(&mut self, value: Value) -> bool {
        let data = &self.function[value];
        let place = || Place::of(self.context, self.function, value);
        match &data.op {
            Op::Store(access) if access.is_plain() => {
                let Some(place) = place() else { return false };
                if !access.immutable && covers(&self.overwritten, &place) {
                    return true;
                }
                // This may show a new object to another thread, which must not find a field still unwritten.
                if self.context.types.holds_references(self.function[data.operands[0]].ty) {
                    self.overwritten.clear();
                }
                if self.overwritten.len() == MAX_PLACES {
                    self.overwritten.remove(0);
                }
                self.overwritten.push(place);
            }
            _ if self.overwritten.is_empty() => {}
            Op::Load(access) if access.is_plain() => {
                let read = place();
                self.overwritten.retain(|place| read.is_some_and(|read| !self.aliases.may_overlap(&read, place)));
            }
            Op::Jump | Op::Branch | Op::Switch => {}
            _ if is_inert(self.function, value) || data.intrinsic() == Some(Intrinsic::Poll) => {}
            // A large allocation counts too: clearing a reference may be what makes room for it.
            _ => self.overwritten.clear(),
        }
        false
    }
}
