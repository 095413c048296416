//! The moves that turn the state at a jump into the state that its target expects.

use super::{Allocator, Move, Moves, Place};

impl Allocator<'_> {
    pub(super) fn edge_moves(&self, from: usize) -> Moves {
        let to = self.body.blocks[from].successors[0];
        let (exit, entry) = (&self.exits[from], &self.entries[to]);
        let mut moves = Moves::new();
        for (&phi, &input) in self.body.blocks[to].parameters.iter().zip(&self.body.blocks[from].terminator().uses) {
            moves.push(Move { from: exit.place_of(self.body, input), to: entry.place_of(self.body, phi) });
        }
        for (register, value) in entry.contents().filter(|&(_, value)| self.liveness.is_live_in(value, to)) {
            moves.push(Move { from: exit.place_of(self.body, value), to: Place::Register(register) });
        }
        for (register, value) in exit.contents().filter(|&(register, _)| exit.dirty.contains(register)) {
            let may_stay_dirty = entry.register_of(value).is_some_and(|kept| entry.dirty.contains(kept));
            if !may_stay_dirty && self.liveness.is_live_in(value, to) {
                moves.push(Move { from: Place::Register(register), to: Place::Slot(value) });
            }
        }
        moves.retain(|each| each.from != each.to);
        moves
    }
}
