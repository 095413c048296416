//! The memory that artifacts, and each thread's `thread_local` globals, are loaded into.

use std::ops::Range;
use std::{io, mem, ptr, slice};

use libc::{PROT_EXEC, PROT_READ, PROT_WRITE, c_int};
use sidle_abi::WORD;
use sidle_abi::artifact::{PAGE, Segment};

/// Code is added by replacing up to this much of what is there, which then stays one mapping of the kernel's.
const CODE_CHUNK_BYTES: usize = 64 << 10;

/// Data that grows down from an origin, and code that grows up from it. All of it can be read, and what is unused is
/// zero. No page is ever both writable and executable.
pub struct Image {
    /// `None` if they are the executable's.
    pages: Option<Pages>,
    pub data: Range<usize>,
    pub code: Range<usize>,
}

/// One thread's copies of the `thread_local` globals.
pub struct ThreadLocals {
    _pages: Pages,
    pub start: usize,
}

/// Zeroed at first, and unmapped when dropped.
struct Pages(Range<usize>);

impl Image {
    /// `alignment` is the origin's.
    pub fn reserve(data_bytes: usize, code_bytes: usize, alignment: usize) -> io::Result<Image> {
        let [data_bytes, code_bytes] = [data_bytes, code_bytes].map(|bytes| bytes.next_multiple_of(PAGE));
        let alignment = alignment.max(PAGE);
        let pages = Pages::new(data_bytes + code_bytes + alignment, PROT_READ, 0)?;
        let origin = (pages.0.start + data_bytes).next_multiple_of(alignment);
        Ok(Image { pages: Some(pages), data: origin - data_bytes..origin, code: origin..origin + code_bytes })
    }

    /// # Safety
    /// Both stay mapped, the data writable, and belong to nothing else.
    pub unsafe fn in_place(data: Range<usize>, code: Range<usize>) -> Image {
        Image { pages: None, data, code }
    }

    /// Lets the data be written from `start` on.
    pub fn extend_data(&self, start: usize) -> io::Result<()> {
        assert!(self.data.start <= start && start <= self.data.end);
        if self.pages.is_none() {
            return Ok(());
        }
        // SAFETY: the pages are the image's, and lose no right.
        unsafe { protect(start / PAGE * PAGE..self.data.end, PROT_READ | PROT_WRITE) }
    }

    /// Adds code at `start`, which `write` fills in. Other threads may be running the code before it, in the same page
    /// too. So both go into new pages, which take the place of the old in one step.
    ///
    /// # Safety
    /// There is no code from `start` on, and no other thread is adding any.
    pub unsafe fn extend_code(&self, start: usize, bytes: usize, write: impl FnOnce(&mut [u8])) -> io::Result<()> {
        assert!(self.code.start <= start && start + bytes <= self.code.end);
        let kept = (start - self.code.start) % CODE_CHUNK_BYTES;
        let place = start - kept..(start + bytes).next_multiple_of(PAGE);
        let new = (kept > 0).then(|| Pages::new(place.len(), PROT_READ, 0)).transpose()?;
        let pages = new.as_ref().map_or(place.clone(), |new| new.0.clone());
        // SAFETY: nothing else uses `pages`, and all of `place` is the image's. The code that is kept reads the same before
        // and after, and the kernel has a thread that touches it meanwhile wait.
        unsafe {
            protect(pages.clone(), PROT_READ | PROT_WRITE)?;
            let (earlier, added) = slice::from_raw_parts_mut(pages.start as *mut u8, kept + bytes).split_at_mut(kept);
            earlier.copy_from_slice(slice::from_raw_parts(place.start as *const u8, kept));
            write(added);
            protect(pages, PROT_READ | PROT_EXEC)?;
            new.map_or(Ok(()), |new| new.move_to(place.start))
        }
    }
}

impl ThreadLocals {
    pub fn new(bytes: usize, alignment: usize) -> io::Result<ThreadLocals> {
        // With the flags of a stack, the kernel counts it and the thread's stack as one mapping.
        let flags = libc::MAP_STACK | libc::MAP_NORESERVE;
        let pages = Pages::new(alignment.saturating_sub(PAGE) + bytes, PROT_READ | PROT_WRITE, flags)?;
        Ok(ThreadLocals { start: pages.0.start.next_multiple_of(alignment.max(PAGE)), _pages: pages })
    }
}

/// Gives the segment at `start` its initial values, for the image that is at `image_start`.
///
/// # Safety
/// The segment's own globals are writable, zero, and not yet in use.
pub unsafe fn fill(start: usize, segment: &Segment, image_start: usize) {
    // SAFETY: each run and each relocation lies within one of those globals.
    let part = |offset: u32, bytes| unsafe { slice::from_raw_parts_mut((start + offset as usize) as *mut u8, bytes) };
    segment.contents.iter().for_each(|(offset, bytes)| part(*offset, bytes.len()).copy_from_slice(bytes));
    segment.relocations.iter().for_each(|&offset| add_to_word(part(offset, WORD), image_start));
}

/// Adds `address` to the first word of `bytes`.
pub fn add_to_word(bytes: &mut [u8], address: usize) {
    let word = bytes.first_chunk_mut::<WORD>().expect("a relocation lies within what it relocates");
    *word = usize::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
}

impl Pages {
    fn new(bytes: usize, rights: c_int, flags: c_int) -> io::Result<Pages> {
        // SAFETY: the kernel chooses the place, so nothing is replaced.
        match unsafe {
            libc::mmap(ptr::null_mut(), bytes, rights, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | flags, -1, 0)
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Pages(start as usize..start as usize + bytes)),
        }
    }

    /// # Safety
    /// The caller owns the pages at `to`, and they may be replaced.
    unsafe fn move_to(self, to: usize) -> io::Result<()> {
        let (bytes, flags) = (self.0.len(), libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: both ranges are the caller's, and the one that is left is not unmapped again.
        if unsafe { libc::mremap(self.0.start as _, bytes, bytes, flags, to) } == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        mem::forget(self);
        Ok(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are this value's own.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}

/// # Safety
/// The caller owns the pages, and nothing needs a right that they lose.
unsafe fn protect(pages: Range<usize>, rights: c_int) -> io::Result<()> {
    // SAFETY: the caller vouches for the pages.
    match unsafe { libc::mprotect(pages.start as _, pages.len(), rights) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
