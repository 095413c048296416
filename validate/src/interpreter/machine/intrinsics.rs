//! The intrinsics that allocate, read headers or touch memory.

use sidle_ir::{Intrinsic, Scalar, Type};

use super::Machine;
use crate::interpreter::code::{CallSite, Operand};
use crate::interpreter::{Host, Misuse, ObjectId, Stop, Word};

const BYTE: Scalar = Scalar::Int { bits: 8 };

impl Machine<'_> {
    pub(super) fn call_intrinsic(
        &mut self,
        site: &CallSite,
        intrinsic: Intrinsic,
        host: &mut dyn Host,
    ) -> Result<(), Stop> {
        let arguments = &site.arguments[..];
        let number = |position: usize| self.defined(arguments[position]).map(Word::bits);
        let result = match intrinsic {
            Intrinsic::Alloc => self.allocate_record(0, number(0)?, number(1)?)?,
            Intrinsic::AllocTagged => self.allocate_record(number(0)? as u16, number(1)?, number(2)?)?,
            _ if intrinsic.allocates() => self.allocate_array(intrinsic, number(0)?)?,
            Intrinsic::Length | Intrinsic::Tag => self.header(arguments[0], intrinsic == Intrinsic::Length)?,
            Intrinsic::PointerBase | Intrinsic::PointerOffset => {
                let pointer = self.usable(arguments[0])?;
                // A pointer to no object may be a constant, which is a base, or an offset from one.
                self.counters.unspecified_results += u64::from(pointer.origin == 0 && pointer.bits != 0);
                let offset = pointer.target().map_or(0, |(_, offset)| offset);
                match intrinsic {
                    Intrinsic::PointerOffset if pointer.is_defined() => Word::plain(offset as u64),
                    _ => pointer.offset_by(offset.wrapping_neg()),
                }
            }
            Intrinsic::KeepAlive => self.usable(arguments[0])?,
            Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset => {
                self.write_range(intrinsic, arguments, number(2)?, host)?;
                Word::ZERO
            }
            // No object is young here, so a barrier ends at its first test.
            Intrinsic::ContextWord => Word::plain(u64::MAX),
            Intrinsic::Poll | Intrinsic::Remember => Word::ZERO,
            _ => unreachable!("@{} is decoded as arithmetic", intrinsic.name()),
        };
        self.pass_site(site);
        self.scratch.clear();
        self.scratch.push(result);
        self.complete(site);
        Ok(())
    }

    fn header(&self, reference: Operand, of_array: bool) -> Result<Word, Stop> {
        self.defined(reference)?;
        let object = self.base_object(self.usable(reference)?, Some(reference))?;
        match object.is_made_up || object.is_array == of_array {
            true => Ok(Word::plain(object.header.into())),
            false if !of_array => Ok(Word::ZERO),
            false => Err(self.fault(Misuse::WrongShape, Some(reference))),
        }
    }

    pub(super) fn copy_argument(&mut self, parameter: Operand, ty: Type, host: &mut dyn Host) -> Result<(), Stop> {
        let (types, copy) = (&self.program.module.context.types, self.alloca(1, ty)?);
        // Made-up memory takes its types from the first access.
        for offset in types.reference_offsets(ty) {
            self.locate(parameter, offset as u32, 8, Scalar::REF, host)?;
        }
        let (from, bytes) = (self.locate(parameter, 0, types.size(ty), BYTE, host)?, types.size(ty));
        self.memory
            .copy((ObjectId(copy.origin), 0), from, bytes)
            .map_err(|misuse| self.fault(misuse, Some(parameter)))?;
        self.set(parameter, copy);
        Ok(())
    }

    fn write_range(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Operand],
        bytes: u64,
        host: &mut dyn Host,
    ) -> Result<(), Stop> {
        if bytes == 0 {
            return arguments.iter().try_for_each(|&argument| self.usable(argument).map(drop));
        }
        let to = self.locate(arguments[0], 0, bytes, BYTE, host)?;
        self.spend_on_bytes(bytes)?;
        let written = if intrinsic == Intrinsic::Memset {
            let byte = self.get(arguments[1]);
            self.memory.object_mut(to.0).fill(to.1, bytes, byte)
        } else {
            let from = self.locate(arguments[1], 0, bytes, BYTE, host)?;
            self.memory.copy(to, from, bytes)
        };
        written.map_err(|misuse| self.fault(misuse, Some(arguments[0])))
    }
}
