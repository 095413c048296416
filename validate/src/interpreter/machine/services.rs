//! What a host can do to a machine: read its arguments, make objects, collect, and make up memory.

use std::sync::Arc;

use sidle_ir::Intrinsic;

use super::{Machine, undefined};
use crate::interpreter::code::Operand;
use crate::interpreter::memory::Object;
use crate::interpreter::{Cell, MADE_UP_OBJECTS, Misuse, ObjectId, ObjectKind, Stop, Word};

const LONG_ARRAY_BYTES: usize = 1024;

impl Machine<'_> {
    /// The bits of a word that must be defined.
    pub fn number(&self, word: Word) -> Result<u64, Stop> {
        if word.is_defined() { Ok(word.bits) } else { Err(self.fault(undefined(word), None)) }
    }

    /// The content of an array of bytes.
    pub fn bytes(&self, array: Word) -> Result<Arc<[u8]>, Stop> {
        self.number(array)?;
        let object = self.base_object(array, None)?;
        if !object.is_array
            || object.layout != Word::ZERO
            || object.is_made_up
            || u64::from(object.header) > object.size
        {
            return Err(self.fault(Misuse::WrongShape, None));
        }
        let (id, mut flattened) = (ObjectId(array.origin), self.memory.flattened.borrow_mut());
        if let Some((_, bytes)) = flattened.as_ref().filter(|(known, _)| *known == id) {
            return Ok(bytes.clone());
        }
        let bytes = (0..object.header).map(|offset| Ok(self.number(object.read(offset.into(), 1))? as u8));
        let bytes: Arc<[u8]> = bytes.collect::<Result<_, Stop>>()?;
        if bytes.len() >= LONG_ARRAY_BYTES {
            *flattened = Some((id, bytes.clone()));
        }
        Ok(bytes)
    }

    /// A new array of bytes. It lives at least until the host's call returns, and making it is a safepoint.
    pub fn new_bytes(&mut self, bytes: &[u8]) -> Result<Word, Stop> {
        let array = self.allocate_array(Intrinsic::AllocBytes, bytes.len() as u64)?;
        self.memory.object_mut(ObjectId(array.origin)).fill_with(bytes);
        self.held.push(ObjectId(array.origin));
        self.move_heap();
        Ok(array)
    }

    /// Whether an object has a traced slot at this offset.
    pub fn is_traced(&self, object: Word, offset: u64) -> bool {
        let slot = self.memory.locate(object.offset_by(offset as i64), 8);
        slot.is_ok_and(|(object, offset)| self.memory.object(object).is_traced(offset, 8))
    }

    /// Collects, during a call of the host.
    pub fn collect(&mut self) {
        self.collect_garbage();
        self.move_heap();
    }

    /// Gives `holder` a weak reference. Returns false unless its first word is untraced and writable.
    pub fn set_weak(&mut self, holder: Word, target: Word) -> Result<bool, Stop> {
        let (object, id) = (self.base_object(holder, None)?, ObjectId(holder.origin));
        let is_writable = matches!(object.kind, ObjectKind::Heap | ObjectKind::Global);
        if !is_writable || object.size < 8 || object.cells[0].traced {
            return Ok(false);
        }
        self.number(target)?;
        let address = self.address_as_number(target);
        self.memory.object_mut(id).write(0, 8, address);
        self.memory.weak.insert(id, target);
        Ok(true)
    }

    /// What `holder` refers to weakly, unless that has been collected or the program has zeroed the word.
    pub fn get_weak(&self, holder: Word) -> Result<Option<Word>, Stop> {
        let object = self.base_object(holder, None)?;
        let target = self.memory.weak.get(&ObjectId(holder.origin)).filter(|_| object.read(0, 8) != Word::ZERO);
        Ok(target.map(|word| word.target().map_or(*word, |(target, _)| self.memory.pointer_to(target))))
    }

    /// Makes one of the [`MADE_UP_OBJECTS`], whose cells [`crate::interpreter::Host::make_up`] decides. `header` is both
    /// its length and its tag.
    pub fn make_up_object(&mut self, index: u32, kind: ObjectKind, size: u16, header: u16) -> Word {
        assert!(index < MADE_UP_OBJECTS);
        let id = ObjectId(1 + index);
        let object = self.memory.object_mut(id);
        *object = Object::new(kind, size.into(), Cell::default()).expect("the object is small");
        object.header = header.into();
        object.undecide();
        self.memory.pointer_to(id)
    }

    /// Turns an object into made-up memory, as if unknown code had written all of it.
    pub fn forget(&mut self, object: ObjectId) {
        self.memory.object_mut(object).undecide();
    }

    pub fn inspect(&self, object: ObjectId) -> (ObjectKind, &[Cell]) {
        let object = self.memory.object(object);
        (object.kind, &object.cells)
    }

    pub(super) fn base_object(&self, reference: Word, operand: Option<Operand>) -> Result<&Object, Stop> {
        match reference.target() {
            Some((object, 0)) => Ok(self.memory.object(object)),
            Some(_) => Err(self.fault(Misuse::DerivedEscapes, operand)),
            None => Err(self.fault(Misuse::NoObject, operand)),
        }
    }
}
