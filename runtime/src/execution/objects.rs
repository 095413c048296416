//! What a word that IR hands the runtime refers to. Nothing here faults, whatever the word is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use sidle_gc::abi::{Header, Shape, WORD};
use sidle_ir::Scalar;
use sidle_jit::Code;

use super::signals::{self, Access};
use super::thread::Thread;
use crate::builtins::Word;
use crate::stop::Stop;

#[derive(Clone, Copy)]
pub struct Object {
    pub address: usize,
    /// How much of it may be read.
    pub bytes: usize,
    pub is_byte_array: bool,
    /// Whether it starts with an untraced word that may be written.
    pub can_hold_weakly: bool,
}

/// A module's static objects, by address.
pub struct StaticObjects(FxHashMap<usize, Object>);

impl StaticObjects {
    pub fn new(code: &Code) -> StaticObjects {
        let context = code.context();
        let describe = |symbol| {
            let global = context.global(symbol).filter(|global| global.space == Scalar::HEAP_SPACE)?;
            let (address, bytes) =
                (code.address_of(symbol).filter(|&address| address != 0)?, context.types.size(global.ty) as usize);
            // SAFETY: a static object has a header.
            let is_byte_array = unsafe { *((address - WORD) as *const Header) }.shape() == Shape::Bytes;
            let starts_untraced =
                context.types.reference_offsets(global.ty).next().is_none_or(|first| first >= WORD as u64);
            let can_hold_weakly = !global.constant && bytes >= WORD && address.is_multiple_of(WORD) && starts_untraced;
            Some((address, Object { address, bytes, is_byte_array, can_hold_weakly }))
        };
        StaticObjects(context.symbols.keys().filter_map(describe).collect())
    }
}

impl Thread<'_, '_> {
    /// `None` for an immediate.
    #[inline]
    pub(super) fn object(&self, reference: Word) -> Result<Option<Object>, Stop> {
        let (address, heap) = (reference as usize, &self.runtime.heap);
        if !heap.holds(address) {
            return Ok(self.runtime.static_objects.0.get(&address).copied());
        }
        if self.runtime.under_stress && heap.is_vacated(address) {
            return Err(self.stale_pointer(address));
        }
        self.check_access(address - WORD, WORD, Access::Read)?;
        // SAFETY: the word is readable. Another thread may be adding an identity hash to it.
        let header = Header(unsafe { AtomicU64::from_ptr((address - WORD) as *mut u64) }.load(Relaxed));
        let is_byte_array = header.shape() == Shape::Bytes;
        let bytes = if is_byte_array { header.length() } else { header.payload_words() * WORD };
        self.check_access(address, bytes, Access::Read)?;
        Ok(Some(Object { address, bytes, is_byte_array, can_hold_weakly: header.references() == 0 && bytes > 0 }))
    }

    /// Fails as compiled code would if it touched these bytes.
    #[inline]
    pub(super) fn check_access(&self, start: usize, bytes: usize, access: Access) -> Result<(), Stop> {
        let (heap, Some(last)) = (&self.runtime.heap, bytes.checked_sub(1)) else { return Ok(()) };
        let Some(last) =
            start.checked_add(last).filter(|&last| last < usize::MAX && heap.contains(start) == heap.contains(last))
        else {
            return Err(self.invalid_access(start.wrapping_add(last)));
        };
        // Only stress takes pages of the heap away.
        if heap.contains(start) && !self.runtime.under_stress {
            return Ok(());
        }
        signals::first_inaccessible(start..last + 1, access).map_or(Ok(()), |address| Err(self.invalid_access(address)))
    }
}
