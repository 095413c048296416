//! What built-ins may do to the heap, on a thread of compiled code.

use sidle_gc::abi::{Header, Shape, WORD};

use super::Root;
use super::thread::{FIRST_OBJECT_ADDRESS, Thread};
use crate::builtins::{Machine, PIECE_BYTES, System, Word};
use crate::stop::Stop;

impl Thread<'_, '_> {
    /// Refuses what would fault in a built-in, where no lock may be left held.
    fn object(&self, reference: Word) -> Result<usize, Stop> {
        match reference as usize {
            address if self.runtime.under_stress && self.runtime.heap.is_vacated(address) => {
                Err(self.stale_pointer(address))
            }
            address => Ok(address),
        }
    }

    /// An object's address and header; `None` for a constant.
    fn with_header(&self, reference: Word) -> Result<Option<(usize, Header)>, Stop> {
        let address = self.object(reference)?;
        // SAFETY: any reference but a constant has a header.
        Ok((address >= FIRST_OBJECT_ADDRESS).then(|| (address, unsafe { *((address - WORD) as *const Header) })))
    }

    /// The address of an object that can hold a weak reference.
    fn weak_holder(&self, reference: Word) -> Result<Option<usize>, Stop> {
        let can_hold = |&(address, header): &(usize, Header)| {
            self.runtime.heap.contains(address) && header.references() == 0 && header.payload_words() > 0
        };
        Ok(self.with_header(reference)?.filter(can_hold).map(|(address, _)| address))
    }
}

impl Machine for Thread<'_, '_> {
    fn system(&self) -> &System {
        &self.runtime.system
    }

    fn bytes(&self, string: Word) -> Result<&[u8], Stop> {
        match self.with_header(string)?.filter(|(_, header)| header.shape() == Shape::Bytes) {
            // SAFETY: the header gives the length, and the object does not move while `self` is borrowed.
            Some((address, header)) => Ok(unsafe { std::slice::from_raw_parts(address as *const u8, header.length()) }),
            None => Err(Stop::Trap("a built-in was given something other than a byte array".into())),
        }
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
        let object = self.object(reference)?;
        // SAFETY: only bases are passed to functions.
        Ok(unsafe { self.mutator.identity_hash(object) })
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
        let (holder, target) = (self.weak_holder(holder)?, self.object(target)?);
        // SAFETY: the holder has the right shape, and only bases are passed to functions.
        Ok(holder.map(|holder| unsafe { self.mutator.set_weak(holder, target) }).is_some())
    }

    fn get_weak(&mut self, holder: Word) -> Result<Word, Stop> {
        // SAFETY: a holder has a first word.
        Ok(self.weak_holder(holder)?.map_or(0, |holder| unsafe { *(holder as *const Word) }))
    }

    fn spawn(&mut self, closure: Word) -> Result<(), Stop> {
        // SAFETY: a closure starts with the address of its code. A static one's header does not give its size.
        let entry = self.with_header(closure)?.map_or(0, |(address, _)| unsafe { *(address as *const usize) });
        self.crew.spawn(self, entry, closure)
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
