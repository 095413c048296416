//! The stack walk: each return address gives a stack map, and each map the size of its frame and so the next address.
//!
//! A *stack watermark* says that a frame has not run since it was set, as in Cheng, Harper and Lee, "Generational Stack
//! Collection and Profile-Driven Pretenuring", 1998. It is set by swapping the frame's return address for that of a stub
//! which jumps to the real one. The frame's next call overwrites it, so it needs no record, and nothing clears it.

use sidle_abi::artifact::{MIN_CALL_DISTANCE, WATERMARK_CODE, WATERMARK_STUB_BYTES};
use sidle_abi::stack_map::{Root, RootTable, StackMap};
use sidle_abi::{Artifact, ThreadContext, WORD};

use super::Code;
use crate::append_only::AppendOnly;

/// This many bytes of code hold the end of at most one call.
const STEP: usize = MIN_CALL_DISTANCE as usize;

/// The entry of a watermark stub.
const WATERMARK: u32 = u32::MAX;

/// Finds a stack map from a return address with no search, however many units there are.
#[derive(Default)]
pub(super) struct MapIndex {
    /// One for each step from the origin: 1 + the index of a map, [`WATERMARK`], or 0 for neither.
    entries: AppendOnly<u32>,
    maps: AppendOnly<StackMap>,
}

impl MapIndex {
    /// Takes the maps of an artifact whose code is this far from the origin.
    pub fn add(&self, artifact: &mut Artifact, start: usize) {
        let (first_entry, first_map) = (self.entries.len(), self.maps.len() as u32);
        let entry_of = |offset: usize| (start + offset) / STEP - first_entry;
        let mut entries = vec![0; artifact.safepoints.last().map_or(0, |it| entry_of(it.return_offset as usize) + 1)];
        for (index, safepoint) in artifact.safepoints.iter().enumerate() {
            entries[entry_of(safepoint.return_offset as usize)] = 1 + first_map + safepoint.map;
            if artifact.watermark_stubs != 0 {
                entries[entry_of(artifact.watermark_stubs as usize + index * WATERMARK_STUB_BYTES)] = WATERMARK;
            }
        }
        self.maps.append(std::mem::take(&mut artifact.stack_maps));
        self.entries.append(entries);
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
        let (origin, entries, maps) = (self.image.code.start, &self.map_index.entries[..], &self.map_index.maps[..]);
        let entry_at = move |address: usize| entries.get(address.wrapping_sub(origin) / STEP).copied();
        let map_at = move |address| maps.get((entry_at(address)? as usize).wrapping_sub(1));
        std::iter::from_fn(move || {
            // SAFETY: the first link holds a return address, and a map's frame size leads from each to the next.
            let stored = unsafe { *(link as *const usize) };
            let (return_address, map, has_watermark) = match map_at(stored) {
                Some(map) => (stored, map, false),
                None if entry_at(stored)? == WATERMARK => {
                    // SAFETY: the entry says that a stub is there, and code can be read.
                    let real = unsafe { target_of_jump(stored) };
                    (real, map_at(real)?, true)
                }
                None => return None,
            };
            let stack_pointer = link + WORD;
            link = stack_pointer + map.frame_bytes as usize;
            Some(Frame { return_address, stack_pointer, map, has_watermark })
        })
    }

    /// Makes [`Frame::has_watermark`] hold until the frame runs again, if its code has the stubs.
    ///
    /// # Safety
    /// The frame comes from [`Self::frames`], and its stack is still stopped.
    pub(crate) unsafe fn set_watermark(&self, frame: &Frame<'_>) {
        let (unit, offset) = self.unit_at(frame.return_address).expect("a frame is in the code");
        if unit.artifact.watermark_stubs == 0 {
            return;
        }
        let stub = unit.artifact.safepoint_at(offset).expect("a frame is at a safepoint") * WATERMARK_STUB_BYTES;
        let link = (frame.stack_pointer - WORD) as *mut usize;
        // SAFETY: the frame's callee has its return address at `link`, and the stub jumps to that return address.
        unsafe { *link = unit.address_of(unit.artifact.watermark_stubs) + stub };
    }
}

/// # Safety
/// A watermark stub starts at this address.
unsafe fn target_of_jump(stub: usize) -> usize {
    let end = stub + WATERMARK_CODE.len();
    // SAFETY: the distance is the last four bytes of the stub's code.
    end.wrapping_add_signed(unsafe { (end as *const i32).sub(1).read_unaligned() } as isize)
}
