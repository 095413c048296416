//! What built-ins may do to the heap, on a thread of compiled code.

use sidle_abi::{Shape, WORD};
use sidle_gc::Address;

use super::Root;
use super::thread::{Thread, array_length};
use crate::builtins::{CallBack, Holder, Machine, PIECE_BYTES, System, Word};
use crate::stop::Stop;

impl Machine for Thread<'_, '_> {
    fn system(&self) -> &System {
        &self.runtime.system
    }

    fn bytes(&self, string: Word) -> Result<&[u8], Stop> {
        self.byte_array(string)
    }

    fn new_string(&mut self, bytes: &[u8]) -> Result<Word, Stop> {
        let string = self.allocate_array(Shape::Bytes, bytes.len())?;
        // SAFETY: the object is new and of this length.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), string as *mut u8, bytes.len()) };
        Ok(string as Word)
    }

    fn string_from(&mut self, mut bytes: Vec<u8>) -> Result<Word, Stop> {
        if bytes.len() <= PIECE_BYTES {
            return self.new_string(&bytes);
        }
        let mut string = self.allocate_array(Shape::Bytes, bytes.len())? as Word;
        // From the end, so that the bytes are given back as the string fills.
        while !bytes.is_empty() {
            let from = bytes.len().saturating_sub(16 * PIECE_BYTES);
            let piece = &bytes[from..];
            // SAFETY: the object is this thread's alone, and as long as `bytes` was.
            unsafe { std::ptr::copy_nonoverlapping(piece.as_ptr(), (string as *mut u8).add(from), piece.len()) };
            string = self.blocking_with(string, &mut |_| {
                bytes.truncate(from);
                bytes.shrink_to_fit();
            });
        }
        Ok(string)
    }

    fn identity_hash(&mut self, reference: Word) -> Result<u64, Stop> {
        self.object(reference)?;
        // SAFETY: it is an immediate, or an object that lies within its memory.
        Ok(unsafe { self.mutator.identity_hash(Address(reference as usize)) })
    }

    fn collect(&mut self) -> Result<(), Stop> {
        Ok(self.mutator.collect()?)
    }

    fn collections(&self) -> u64 {
        self.runtime.heap.stats().collections
    }

    fn live_bytes(&self) -> u64 {
        self.runtime.heap.stats().live_bytes
    }

    fn heap_limit(&self) -> usize {
        self.runtime.heap.limit()
    }

    fn set_weak(&mut self, holder: Word, target: Word) -> Result<bool, Stop> {
        self.object(target)?;
        let holder = self.object(holder)?.filter(|holder| holder.can_hold_weakly).map(|holder| Address(holder.address));
        // SAFETY: the holder has the right shape, and only bases are passed to functions.
        Ok(holder.map(|holder| unsafe { self.mutator.set_weak(holder, Address(target as usize)) }).is_some())
    }

    fn get_weak(&mut self, holder: Word) -> Result<Word, Stop> {
        let holder = self.object(holder)?.filter(|holder| holder.can_hold_weakly).map(|holder| Address(holder.address));
        // SAFETY: `can_hold_weakly` says that the object has an aligned first word.
        Ok(holder.map_or(0, |holder| unsafe { self.mutator.get_weak(holder) }.0 as Word))
    }

    fn new_handle(&mut self, holder: Holder, reference: Word) -> Result<Word, Stop> {
        self.object(reference)?;
        Ok(self.runtime.handles().of(holder).insert(self, reference))
    }

    fn handle(&mut self, holder: Holder, handle: Word) -> Option<Word> {
        self.runtime.handles().of(holder).get(handle)
    }

    fn free_handle(&mut self, holder: Holder, handle: Word) -> Option<Word> {
        self.runtime.handles().of(holder).remove(handle)
    }

    fn new_pinned(&mut self, length: Word) -> Result<Word, Stop> {
        Ok(self.mutator.allocate_pinned(array_length(length as usize)?)?.0 as Word)
    }

    fn pinned_address(&mut self, reference: Word) -> Result<Option<Word>, Stop> {
        let (heap, address) = (&self.runtime.heap, Address(reference as usize));
        Ok(self.object(reference)?.filter(|_| heap.is_pinned(address) || !heap.holds(address)).map(|_| reference))
    }

    fn finalize(&mut self, target: Word, key: Word) -> Result<(), Stop> {
        self.object(target)?;
        // SAFETY: only bases are passed to functions.
        unsafe { self.mutator.finalize(Address(target as usize), key) };
        Ok(())
    }

    fn next_finalized(&mut self) -> Option<Word> {
        self.mutator.next_finalized()
    }

    fn is_traced(&mut self, object: Word, offset: Word) -> Result<bool, Stop> {
        Ok(self.object(object)?.is_some_and(|object| self.has_slot(object, offset as usize)))
    }

    fn spawn(&mut self, closure: Word) -> Result<(), Stop> {
        let closure_with_code = self.object(closure)?.filter(|closure| closure.bytes >= WORD);
        // SAFETY: `object` has found the payload readable, and it has at least one word.
        let entry =
            closure_with_code.map_or(0, |closure| unsafe { (closure.address as *const usize).read_unaligned() });
        self.start_thread(entry, closure)
    }

    fn vacate(&mut self, start: Word, bytes: Word) -> Result<(), Stop> {
        // SAFETY: the compiler calls this built-in only just before the program writes the range.
        unsafe { Thread::vacate(self, start as usize, bytes as usize) }
    }

    fn call_back(&self) -> CallBack {
        self.call_back
    }

    fn give_way(&mut self, references: &mut [Word]) -> Result<(), Stop> {
        if self.mutator.is_wanted() && self.is_at_statepoint() {
            let roots: Vec<Root> = references.iter().map(|&reference| Root::new(self, reference)).collect();
            self.mutator.poll()?;
            references.iter_mut().zip(roots).for_each(|(reference, root)| *reference = root.get(self));
        }
        Ok(())
    }

    fn blocking_with(&mut self, reference: Word, work: &mut dyn FnMut(&System)) -> Word {
        let root = Root::new(self, reference);
        self.blocking(work);
        root.get(self)
    }

    fn blocking(&mut self, work: &mut dyn FnMut(&System)) {
        // IR may declare any built-in a leaf, and then has no map for a collection to use.
        if self.is_at_statepoint() {
            self.mutator.blocking(|| work(&self.runtime.system));
        } else {
            work(&self.runtime.system);
        }
    }
}
