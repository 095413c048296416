//! Loads and stores, with the checks that tell a misuse of memory.

use sidle_ir::{AliasClass, Op, Scalar};

use super::{Machine, undefined};
use crate::interpreter::code::{Operand, Place};
use crate::interpreter::{Host, Misuse, ObjectId, ObjectKind, Stop, Word, arithmetic};

/// What the accesses to one cell have claimed, and done. Made-up memory has no types to keep them in step.
#[derive(Default)]
pub(super) struct Promise {
    class: Option<AliasClass>,
    immutable: bool,
    written: bool,
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn load(&mut self, to: Operand, place: Place, host: &mut dyn Host) -> Result<(), Stop> {
        let (scalar, bytes) = (place.scalar, place.scalar.bits().div_ceil(8));
        let (object, at) = self.locate(place, bytes.into(), host)?;
        let mut word = self.memory.read(object, at, bytes);
        if let Scalar::Pointer { .. } = scalar {
            word = self.number_as_pointer(word, scalar);
            if word.origin == 0 && scalar != Scalar::REF {
                word = self.memory.as_plain(self.memory.recover(word.bits)).restamped(self.fresh);
            }
        } else {
            if word.origin != 0 {
                word = self.address_as_number(word);
            } else if bytes < 8 || !at.is_multiple_of(8) {
                word = self.part_of_addresses(object, at, bytes, word);
            }
            word.bits = arithmetic::truncate(word.bits, scalar.bits());
        }
        self.set(to, word);
        Ok(())
    }

    /// The bytes `read`, with those of a pointer as its address has them.
    #[inline(always)]
    pub(super) fn part_of_addresses(&mut self, object: ObjectId, at: u64, bytes: u32, mut read: Word) -> Word {
        for cell in at / 8..(at + u64::from(bytes)).div_ceil(8) {
            if let Some(pointer) = self.memory.object(object).cells[cell as usize].content()
                && pointer.origin != 0
            {
                let change = pointer.bits ^ self.address_as_number(pointer).bits;
                read.bits ^= if cell == at / 8 { change >> (at % 8 * 8) } else { change << (64 - at % 8 * 8) };
            }
        }
        read
    }

    #[inline(always)]
    pub(super) fn store(&mut self, value: Operand, place: Place, host: &mut dyn Host) -> Result<(), Stop> {
        let (bytes, word) = (place.scalar.bits().div_ceil(8), self.usable(value)?);
        let (id, at) = self.locate(place, bytes.into(), host)?;
        let object = self.memory.object(id);
        // The rewrite turns a private alloca that holds a derived pointer into values, if there is a safepoint.
        let is_rewritten = || self.frame.code.relocates && self.frame.code.function.has_statepoints();
        if word.is_derived() && (object.kind != ObjectKind::Alloca || is_rewritten()) {
            return Err(self.fault(Misuse::DerivedEscapes, Some(value)));
        }
        let is_pointer = matches!(place.scalar, Scalar::Pointer { .. });
        let reference = if !is_pointer && object.is_traced(at, bytes) { self.number_as_reference(word) } else { None };
        let word = reference.unwrap_or(word);
        let checked = object.check_write(at, bytes, word, is_pointer || reference.is_some());
        checked.map_err(|misuse| self.fault(misuse, Some(value)))?;
        if bytes < 8 {
            self.spell_out_address(id, at / 8);
        }
        self.memory.object_mut(id).write(at, bytes, word);
        Ok(())
    }

    /// Turns a plain pointer into the bytes of its address, before some of them are replaced. C swaps memory that way.
    #[inline(always)]
    fn spell_out_address(&mut self, id: ObjectId, cell: u64) {
        let object = self.memory.object(id);
        let content = object.cells[cell as usize].content().filter(|_| !object.is_made_up);
        if let Some(pointer) = content.filter(|word| word.origin != 0 && !word.moves()) {
            let address = self.address_as_number(pointer);
            self.memory.object_mut(id).write(cell * 8, 8, address);
        }
    }

    /// Checks an access of `bytes` bytes, and makes sure that all of them are decided.
    #[inline(always)]
    pub(super) fn locate(&mut self, place: Place, bytes: u64, host: &mut dyn Host) -> Result<(ObjectId, u64), Stop> {
        let Place { address, offset, scalar } = place;
        let pointer = self.usable(address)?;
        let pointer =
            if pointer.origin == 0 { self.number_as_address(pointer) } else { pointer }.offset_by(offset.into());
        let (object, at) = self.memory.locate(pointer, bytes).map_err(|misuse| self.bad_address(misuse, address))?;
        if self.memory.object(object).is_made_up {
            (at / 8..(at + bytes).div_ceil(8)).try_for_each(|cell| self.decide(object, cell, scalar, host))?;
        }
        Ok((object, at))
    }

    #[cold]
    fn bad_address(&self, misuse: Misuse, address: Operand) -> Stop {
        let pointer: Word = self.get(address);
        match pointer.target() {
            Some((object, _)) if self.memory.object(object).kind == ObjectKind::Unsupported => {
                Stop::Unsupported("an access to a global that is too large or has no known value".into())
            }
            _ => self.fault(if pointer.is_defined() { misuse } else { undefined(pointer) }, Some(address)),
        }
    }

    #[cold]
    fn decide(&mut self, id: ObjectId, cell: u64, scalar: Scalar, host: &mut dyn Host) -> Result<(), Stop> {
        let object = self.memory.object_mut(id);
        if object.cells[cell as usize].content().is_none() {
            object.write(cell * 8, 8, host.make_up(id, cell as usize, scalar)?);
        }
        let (access, writes) = match self.frame.code.function[self.current_instruction()].op {
            Op::Load(access) => (access, false),
            Op::Store(access) => (access, true),
            _ => return Ok(()),
        };
        let promise = self.promises.entry((id, cell)).or_default();
        promise.class = promise.class.or(access.class);
        promise.immutable |= access.immutable;
        promise.written |= writes;
        if (promise.immutable && promise.written) || access.class.is_some_and(|class| promise.class != Some(class)) {
            return Err(self.fault(Misuse::BrokenPromise, None));
        }
        Ok(())
    }
}
