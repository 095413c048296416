//! What a host can do about the lives of objects: keep them, pin them, and learn of their end.

use sidle_ir::Intrinsic;

use super::Machine;
use crate::interpreter::{ObjectId, ObjectKind, Stop, Word};

impl Machine<'_> {
    /// The object that a base refers to, or `None` for an immediate.
    pub fn object_of(&self, base: Word) -> Result<Option<ObjectId>, Stop> {
        base.target().map(|(object, _)| self.base_object(base, None).map(|_| object)).transpose()
    }

    /// Keeps an object, until the host has let go of it as many times.
    pub fn keep(&mut self, object: ObjectId) {
        *self.kept.entry(object).or_default() += 1;
    }

    pub fn let_go(&mut self, object: ObjectId) {
        if let Some(count @ 2..) = self.kept.remove(&object) {
            self.kept.insert(object, count - 1);
        }
    }

    /// A new array of zeroed bytes, whose address stays the same. A reference to it must still be relocated, as compiled
    /// code cannot tell it from any other.
    pub fn new_pinned(&mut self, length: u64) -> Result<Word, Stop> {
        let array = self.allocate_array(Intrinsic::AllocBytes, length)?;
        self.memory.object_mut(ObjectId(array.origin)).is_pinned = true;
        self.move_heap();
        Ok(array)
    }

    /// A plain pointer to a pinned array or a static object.
    pub fn pinned_address(&self, base: Word) -> Result<Option<Word>, Stop> {
        let stays =
            |&id: &ObjectId| self.memory.object(id).is_pinned || self.memory.object(id).kind != ObjectKind::Heap;
        Ok(self.object_of(base)?.filter(stays).map(|_| self.memory.as_plain(base)))
    }

    /// Has `key` queued once `target` has been collected.
    pub fn finalize(&mut self, target: Word, key: u64) -> Result<(), Stop> {
        let target = self.object_of(target)?;
        self.memory.finalisers.extend(target.map(|target| (target, key)));
        Ok(())
    }

    pub fn next_finalized(&mut self) -> Option<u64> {
        self.memory.finalized.pop_front()
    }
}
