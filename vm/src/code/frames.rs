//! The stack walk: each return address gives a stack map, and each map the size of its frame and so the next address.
//!
//! A *stack watermark* says that a frame has not run since it was set, as in Cheng, Harper and Lee, "Generational Stack
//! Collection and Profile-Driven Pretenuring", 1998. It is set by swapping the frame's return address for that of a stub
//! which only jumps to the real one. The frame's next call overwrites it, so it needs no record, and nothing clears it.

use sidle_abi::artifact::WATERMARK_STUB_BYTES;
use sidle_abi::stack_map::{Root, RootTable, StackMap};
use sidle_abi::{Artifact, ThreadContext, WORD};

use super::Code;

/// This many bytes of code hold the end of at most one call: a direct one has five bytes, and an indirect one loads its
/// target first.
const STEP: usize = 4;

/// Finds a stack map from a return address with no search. An entry is 1 + the map's index, or 0 for none.
pub(super) struct MapIndex(Vec<u32>);

impl MapIndex {
    pub fn new(artifact: &Artifact) -> MapIndex {
        let mut entries = vec![0; artifact.safepoints.last().map_or(0, |last| last.return_offset as usize / STEP + 1)];
        for safepoint in &artifact.safepoints {
            entries[safepoint.return_offset as usize / STEP] = 1 + safepoint.map;
        }
        MapIndex(entries)
    }
}

/// A frame of compiled code, stopped in a call.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub return_address: usize,
    pub stack_pointer: usize,
    pub map: &'a StackMap,
    pub has_watermark: bool,
}

impl Frame<'_> {
    /// Where the root is kept while `thread`, which this frame belongs to, is stopped.
    #[inline]
    pub fn address_of(&self, root: Root, thread: &ThreadContext) -> *mut usize {
        match root {
            Root::Register(number) => thread.saved_registers[usize::from(number & 15)].as_ptr(),
            Root::Slot(offset) => (self.stack_pointer + offset as usize) as *mut usize,
        }
    }

    /// What the table's offsets count from.
    pub fn start_of(&self, table: &RootTable) -> usize {
        (self.stack_pointer + table.start as usize).next_multiple_of(table.alignment as usize)
    }
}

impl Code {
    /// The frames from the one whose callee has its return address at `link`, out to the entry trampoline.
    ///
    /// # Safety
    /// `link` must be such a place, on a stack that stays stopped while the frames are used.
    #[inline]
    pub(crate) unsafe fn frames(&self, mut link: usize) -> impl Iterator<Item = Frame<'_>> {
        std::iter::from_fn(move || {
            // SAFETY: the first link holds a return address, and a map's frame size leads from each to the next.
            let stored = unsafe { *(link as *const usize) };
            let (return_address, map, has_watermark) = match self.map_at(stored) {
                Some(map) => (stored, map, false),
                None => self.behind_watermark(stored).and_then(|real| Some((real, self.map_at(real)?, true)))?,
            };
            let stack_pointer = link + WORD;
            link = stack_pointer + map.frame_bytes as usize;
            Some(Frame { return_address, stack_pointer, map, has_watermark })
        })
    }

    /// Makes [`Frame::has_watermark`] hold until the frame runs again.
    ///
    /// # Safety
    /// The frame comes from [`Self::frames`], and its stack is still stopped.
    pub(crate) unsafe fn set_watermark(&self, frame: &Frame<'_>) {
        let safepoint = self.offset_of(frame.return_address).and_then(|offset| self.artifact.safepoint_at(offset));
        let stub = safepoint.expect("a frame is at a safepoint") * WATERMARK_STUB_BYTES;
        let link = (frame.stack_pointer - WORD) as *mut usize;
        // SAFETY: the frame's callee has its return address at `link`, and the stub jumps to that return address.
        unsafe { *link = self.address_of(self.artifact.watermark_stubs) + stub };
    }

    #[inline]
    fn map_at(&self, return_address: usize) -> Option<&StackMap> {
        let entry = *self.map_index.0.get(return_address.wrapping_sub(self.start) / STEP)?;
        self.artifact.stack_maps.get((entry as usize).wrapping_sub(1))
    }

    /// The return address that a watermark stub jumps to; `None` if `address` is no such stub's.
    #[inline]
    fn behind_watermark(&self, address: usize) -> Option<usize> {
        let stub = address.wrapping_sub(self.address_of(self.artifact.watermark_stubs)) / WATERMARK_STUB_BYTES;
        Some(self.address_of(self.artifact.safepoints.get(stub)?.return_offset))
    }
}
