//! What moving the heap means for the references in a frame.
//!
//! A reference carries the epoch in which it is right. Copying, merging and offsetting keep that stamp, and so are
//! legal on a stale one; whatever looks at its address checks the stamp first.

use sidle_ir::analysis::Cfg;
use sidle_ir::{IntPredicate, Scalar};

use super::Machine;
use crate::interpreter::choices::HEAP_RANGE;
use crate::interpreter::code::{Lane, Operand};
use crate::interpreter::word::{FOLLOWING, special};
use crate::interpreter::{Heap, Misuse, Relocation, Stop, Word, arithmetic};

impl Machine<'_> {
    pub(super) fn move_heap(&mut self) {
        if self.options.heap == Heap::Moves {
            self.epoch = self.epoch.checked_add(1).unwrap_or(FOLLOWING + 1);
            self.refresh();
        }
    }

    /// Must follow each change of the epoch or of the running frame.
    #[inline(always)]
    pub(super) fn refresh(&mut self) {
        self.fresh = if self.frame.code.relocates { self.epoch } else { FOLLOWING };
    }

    #[inline(always)]
    fn is_stale(&self, word: Word) -> bool {
        word.moves() && word.stamp != self.fresh
    }

    /// An operand that must not be stale.
    #[inline(always)]
    pub(super) fn usable(&self, operand: Operand) -> Result<Word, Stop> {
        let word = self.get(operand);
        if self.is_stale(word) { Err(self.blame(Relocation::Stale, operand)) } else { Ok(word) }
    }

    /// An operand that leaves the frame, and so must be neither stale nor derived.
    #[inline(always)]
    pub(super) fn escaping(&self, operand: Operand) -> Result<Word, Stop> {
        let word = self.usable(operand)?;
        if word.is_derived() { Err(self.fault(Misuse::DerivedEscapes, Some(operand))) } else { Ok(word) }
    }

    /// Names the earliest call on record during which the heap moved under a stale operand.
    #[cold]
    fn blame(&self, kind: Relocation, operand: Operand) -> Stop {
        let stamp = u64::from(self.get(operand).stamp);
        let markers = self.frame.code.calls.iter().filter_map(|site| Some((self.get(site.marker?), site.instruction)));
        // What an earlier frame left in these slots is older than any reference of this one.
        let crossed = markers.filter(|(marker, _)| {
            marker.origin == special::MARKER && marker.bits >= stamp && marker.bits != u64::from(marker.stamp)
        });
        let safepoint = crossed.min_by_key(|(marker, _)| marker.bits).map(|(_, call)| call);
        self.fault_at(kind.into(), Some(operand), safepoint)
    }

    #[inline(always)]
    pub(super) fn relocate(&mut self, marker: Operand, lane: Lane) -> Result<(), Stop> {
        let Lane { to, left: base, right: derived } = lane;
        let (object, pointer) = (self.get(base), self.get(derived));
        let is_wrong = pointer.is_defined() && (pointer.moves() || object.moves()) && pointer.origin != object.origin;
        if (is_wrong || object.is_derived()) && self.options.heap == Heap::Moves {
            let (kind, culprit) =
                if is_wrong { (Relocation::WrongBase, derived) } else { (Relocation::DerivedAsBase, base) };
            let function = self.frame.code.function;
            let statepoint =
                function.statepoint_of(&Cfg::new(function), function[self.current_instruction()].operands[0]);
            return Err(self.fault_at(kind.into(), Some(culprit), Some(statepoint)));
        }
        self.set(to, pointer.restamped(self.get(marker).stamp));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn compare_pointers(&mut self, predicate: IntPredicate, lane: Lane) -> Result<(), Stop> {
        let Lane { to, left, right } = lane;
        let (mut first, mut second) = (self.get(left), self.get(right));
        if self.is_stale(first) || self.is_stale(second) {
            self.check_stale_comparison(left, right)?;
            self.check_stale_comparison(right, left)?;
        }
        if first.origin != second.origin {
            [first, second] =
                [first, second].map(|side| if side.origin == 0 { self.number_as_address(side) } else { side });
        }
        if !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) && first.origin != second.origin {
            (first, second) = (self.address_as_number(first), self.address_as_number(second));
        }
        let holds = Word::plain(arithmetic::compare_ints(predicate, 64, first.bits, second.bits).into());
        self.set(to, [first, second].into_iter().find(|side| !side.is_defined()).unwrap_or(holds));
        Ok(())
    }

    /// A stale reference may be compared with null or with another stale one, unless that is the same object at
    /// another address.
    #[cold]
    fn check_stale_comparison(&self, this: Operand, other: Operand) -> Result<(), Stop> {
        let (word, against) = (self.get(this), self.get(other));
        let is_illegal = match against.moves() {
            true if self.is_stale(against) => against.origin == word.origin && against.stamp > word.stamp,
            true => true,
            false => other.is_constant() && against.bits != 0,
        };
        if self.is_stale(word) && is_illegal { Err(self.blame(Relocation::StaleComparison, this)) } else { Ok(()) }
    }

    /// A pointer's address. On a heap that moves, it differs in each epoch, and leads back to the object only in that one.
    pub(super) fn address_as_number(&mut self, pointer: Word) -> Word {
        self.address_in(self.epoch, pointer)
    }

    /// The address when the pointer was last right. Taking it is harmless, and using a stale one is a fault.
    pub(super) fn last_address(&mut self, pointer: Word) -> Word {
        self.address_in(if self.is_stale(pointer) { pointer.stamp } else { self.epoch }, pointer)
    }

    fn address_in(&mut self, epoch: u32, pointer: Word) -> Word {
        let Some((object, offset)) = pointer.target() else { return pointer };
        self.counters.unspecified_results += u64::from(pointer.moves() || !self.memory.is_permanent(object));
        Word::plain(self.memory.address_of(object, epoch).wrapping_add(offset as u64))
    }

    #[inline(always)]
    pub(super) fn number_as_pointer(&self, number: Word, scalar: Scalar) -> Word {
        match number {
            Word { origin: 0, bits: 1.., .. } if scalar == Scalar::REF => match number.bits % 8 {
                0 => self.number_as_address(number),
                _ => number,
            },
            Word { origin: 0, bits: 1.., .. } => {
                self.memory.as_plain(self.memory.pointer_near(number.bits, self.epoch).unwrap_or(number))
            }
            _ => number,
        }
        .restamped(self.fresh)
    }

    /// What a number is in a traced slot, where LLVM copies and swaps references as integers. `None` if the collector
    /// would follow it to no object.
    pub(super) fn number_as_reference(&self, number: Word) -> Option<Word> {
        let pointer = if number.origin == 0 { self.number_as_address(number) } else { number };
        match pointer.target() {
            Some((_, offset)) => (offset == 0).then_some(pointer),
            None => (!HEAP_RANGE.contains(&number.bits)).then_some(number),
        }
    }

    /// The pointer with this address, if that is in an object whose address the program has taken as a number. An
    /// unaligned one is an immediate until it is used as an address.
    pub(super) fn number_as_address(&self, number: Word) -> Word {
        let pointer = HEAP_RANGE.contains(&number.bits).then(|| self.memory.pointer_at(number.bits, self.epoch));
        pointer.flatten().unwrap_or(number)
    }
}
