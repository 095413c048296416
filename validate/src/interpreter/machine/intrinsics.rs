//! The intrinsics that allocate, read headers or touch memory.

use std::mem::offset_of;

use sidle_abi::ThreadContext;
use sidle_ir::{Intrinsic, Scalar, Type};

use super::Machine;
use crate::interpreter::code::{CallSite, Operand, Place};
use crate::interpreter::{Host, Misuse, ObjectId, Stop, Word};

fn bytes_at(address: Operand) -> Place {
    Place { address, offset: 0, scalar: Scalar::Int { bits: 8 } }
}

impl Machine<'_> {
    pub(super) fn call_intrinsic(
        &mut self,
        site: &CallSite,
        intrinsic: Intrinsic,
        host: &mut dyn Host,
    ) -> Result<(), Stop> {
        use Intrinsic::*;
        let arguments = &site.arguments[..];
        let number = |position: usize| self.defined(arguments[position]).map(Word::bits);
        let result = match intrinsic {
            Alloc => self.allocate_record(0, number(0)?, number(1)?)?,
            AllocTagged => self.allocate_record(number(0)? as u16, number(1)?, number(2)?)?,
            AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed => self.allocate_array(intrinsic, number(0)?)?,
            AllocLayout => self.allocate_laid_out(arguments[0], arguments[1], host)?,
            Layout => self.layout_of(arguments[0])?,
            Length | Tag => self.header(arguments[0], intrinsic == Length)?,
            PointerBase | PointerOffset => {
                let pointer = self.usable(arguments[0])?;
                // A pointer to no object may be a constant, which is a base, or an offset from one.
                self.counters.unspecified_results += u64::from(pointer.origin == 0 && pointer.bits != 0);
                let offset = pointer.target().map_or(0, |(_, offset)| offset);
                match intrinsic {
                    PointerOffset if pointer.is_defined() => Word::plain(offset as u64),
                    _ => pointer.offset_by(offset.wrapping_neg()),
                }
            }
            Caught => self.caught()?,
            KeepAlive => self.usable(arguments[0])?,
            Memcpy | Memmove | Memset => {
                self.write_range(intrinsic, arguments, host)?;
                Word::ZERO
            }
            ContextWord if number(0)? == offset_of!(ThreadContext, cards) as u64 => self.cards()?,
            // No object is young here, so a barrier ends at its first test.
            ContextWord => Word::plain(u64::MAX),
            Poll | Remember => Word::ZERO,
            sidle_ir::float_intrinsic!() | sidle_ir::integer_intrinsic!() => {
                unreachable!("@{} is decoded as arithmetic", intrinsic.name())
            }
        };
        self.finish_at_once(site, Some(result));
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
            self.locate(Place { address: parameter, offset: offset as u32, scalar: Scalar::REF }, 8, host)?;
        }
        let (from, bytes) = (self.locate(bytes_at(parameter), types.size(ty), host)?, types.size(ty));
        self.memory
            .copy((ObjectId(copy.origin), 0), from, bytes)
            .map_err(|misuse| self.fault(misuse, Some(parameter)))?;
        self.set(parameter, copy);
        Ok(())
    }

    fn write_range(&mut self, intrinsic: Intrinsic, arguments: &[Operand], host: &mut dyn Host) -> Result<(), Stop> {
        let bytes = self.defined(arguments[2])?.bits;
        if bytes == 0 {
            return arguments.iter().try_for_each(|&argument| self.usable(argument).map(drop));
        }
        let to = self.locate(bytes_at(arguments[0]), bytes, host)?;
        self.spend_on_bytes(bytes)?;
        let written = if intrinsic == Intrinsic::Memset {
            let byte = self.get(arguments[1]);
            self.memory.object_mut(to.0).fill(to.1, bytes, byte)
        } else {
            let from = self.locate(bytes_at(arguments[1]), bytes, host)?;
            self.memory.copy(to, from, bytes)
        };
        written.map_err(|misuse| self.fault(misuse, Some(arguments[0])))
    }
}
