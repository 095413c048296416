//! Orders parallel moves, which must seem to happen at once: first each whose destination nothing still reads, then the
//! cycles. See Rideau, Serpette and Leroy, "Tilting at Windmills with Coq", 2008.

use rustc_hash::FxHashMap;

use super::Emitter;
use super::assembler::{Memory, Transfers, asm};
use crate::allocate::{Move, Place};
use crate::lir::Virtual;
use crate::registers::{Class, FLOAT_SCRATCH, Register, SCRATCH, STACK};

/// A [`Place`] once slots are shared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(Register),
    Frame(i32),
    Constant(Virtual),
}

impl Emitter<'_> {
    pub(super) fn parallel_moves(&mut self, moves: &[Move]) {
        let mut pending: smallvec::SmallVec<[(Cell, Cell); 8]> = moves
            .iter()
            .map(|each| (self.cell(each.to), self.cell(each.from)))
            .filter(|(to, from)| to != from)
            .collect();
        // Usually no move overwrites what a later one reads.
        let is_safe = |at: usize| pending[at + 1..].iter().all(|&(_, from)| from != pending[at].0);
        if pending.len() <= pending.inline_size() && (0..pending.len()).all(is_safe) {
            return pending.drain(..).for_each(|(to, from)| self.transfer(to, from));
        }
        let mut sources: FxHashMap<Cell, Cell> = pending.iter().copied().collect();
        let mut readers: FxHashMap<Cell, usize> = FxHashMap::default();
        pending.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
        for &(mut to, _) in &pending {
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = sources.remove(&to)
            {
                self.transfer(to, from);
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
        for &(start, _) in &pending {
            self.rotate_cycle(start, &mut sources);
        }
    }

    /// What is left are cycles. One value of each waits in a scratch register.
    fn rotate_cycle(&mut self, start: Cell, sources: &mut FxHashMap<Cell, Cell>) {
        if !sources.contains_key(&start) {
            return;
        }
        let cycle = std::iter::successors(Some(start), |to| Some(sources[to]).filter(|&from| from != start));
        let only_ints =
            { cycle }.all(|cell| matches!(cell, Cell::Register(register) if register.class() == Class::Int));
        let waiting = Cell::Register(if only_ints { SCRATCH } else { FLOAT_SCRATCH });
        self.transfer(waiting, start);
        let mut to = start;
        while let Some(from) = sources.remove(&to) {
            self.transfer(to, if from == start { waiting } else { from });
            to = from;
        }
    }

    fn cell(&self, place: Place) -> Cell {
        match place {
            Place::Register(register) => Cell::Register(register),
            Place::Slot(value) => Cell::Frame(super::slot_offset(self.body, self.allocation, value) as i32),
            Place::Constant(value) => Cell::Constant(value),
        }
    }

    fn transfer(&mut self, to: Cell, from: Cell) {
        match (to, from) {
            (Cell::Register(to), Cell::Register(from)) => self.ops.copy(to, from),
            (Cell::Register(to), Cell::Frame(offset)) => self.ops.load(to, 8, Memory::at(STACK, offset)),
            (Cell::Register(to), Cell::Constant(value)) => self.set_constant(to, value),
            (Cell::Frame(offset), Cell::Register(from)) => self.ops.store(Memory::at(STACK, offset), 8, from),
            _ => {
                self.transfer(Cell::Register(SCRATCH), from);
                self.transfer(to, Cell::Register(SCRATCH));
            }
        }
    }

    /// Leaves the scratch registers alone, unless `to` is one.
    fn set_constant(&mut self, to: Register, value: Virtual) {
        let constant = self.body.virtuals[value].constant.expect("only a constant is in no place");
        match (constant.symbol, to.class()) {
            (None, Class::Int) => self.ops.set_int(to, constant.bits),
            (None, Class::Float) => self.set_float(to, constant.bits),
            (Some(symbol), _) => {
                self.symbol_address(to, symbol);
                if constant.bits != 0 {
                    let offset = *self.literals.entry(constant.bits).or_insert_with(|| self.ops.new_dynamic_label());
                    asm!(self.ops; add Rq(to), QWORD [=>offset]);
                }
            }
        }
    }
}
