//! Objects with layouts.

use sidle_abi::Layout;
use sidle_ir::Scalar;

use super::Machine;
use crate::interpreter::code::{Operand, Place};
use crate::interpreter::memory::Object;
use crate::interpreter::{Cell, Host, Misuse, ObjectKind, Stop, Word};

impl Machine<'_> {
    pub(super) fn allocate_laid_out(
        &mut self,
        address: Operand,
        length: Operand,
        host: &mut dyn Host,
    ) -> Result<Word, Stop> {
        let (pointer, layout) = (self.defined(address)?, self.read_layout(address, host)?);
        if *self.memory.layouts.entry(pointer.bits).or_insert_with(|| layout.clone()) != layout {
            return Err(self.fault(Misuse::ChangedLayout, Some(address)));
        }
        let length = u32::try_from(self.defined(length)?.bits).map_err(|_| Stop::OutOfMemory)?;
        let size = layout.bytes(length).next_multiple_of(8);
        self.make_room(size)?;
        self.spend_on_bytes(size)?;
        let mut object = Object::new(ObjectKind::Heap, size, Cell::default()).ok_or(Stop::OutOfMemory)?;
        (object.header, object.is_array, object.layout) = (length, true, pointer);
        object.trace(layout.slots(0..size));
        self.add_to_heap(object)
    }

    fn read_layout(&mut self, address: Operand, host: &mut dyn Host) -> Result<Layout, Stop> {
        let layout = Layout::read(self.get(address).bits, |distance| {
            let place = Place { address, offset: distance.try_into().ok()?, scalar: Scalar::Int { bits: 32 } };
            let (object, offset) = self.locate(place, 4, host).ok()?;
            Some(self.memory.read(object, offset, 4)).filter(|word| word.is_defined()).map(|word| word.bits as u32)
        });
        layout.map_err(|fault| self.fault(Misuse::MalformedLayout(fault), Some(address)))
    }

    pub(super) fn layout_of(&self, reference: Operand) -> Result<Word, Stop> {
        let word = self.usable(reference)?;
        match word.target() {
            Some((object, 0)) => Ok(self.memory.object(object).layout),
            _ if word.is_derived() => Err(self.fault(Misuse::DerivedEscapes, Some(reference))),
            _ => Ok(if word.is_defined() { Word::ZERO } else { word }),
        }
    }
}
