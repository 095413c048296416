//! Address space, reserved once and backed by memory only where it is touched.

use std::io;

use memmap2::{Advice, MmapOptions, MmapRaw};

use super::{KIB, MIB, PAGE, Span};
use sidle_abi::HEAP_ADDRESSES;

const HUGE_PAGE: usize = 2 * MIB;

/// Each area starts with this much in small pages, so that a small program never pays for clearing a huge one.
const SMALL_PAGE_BYTES: usize = 512 * KIB;

pub(crate) struct Reservation {
    map: MmapRaw,
}

impl Reservation {
    /// Zeroed, readable and writable memory.
    pub fn new(bytes: usize) -> io::Result<Reservation> {
        Ok(Reservation { map: MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?.into() })
    }

    /// Linux maps from the top of the range, but an emulator may start below it. What it gives there is held on to
    /// until it has no more.
    fn for_heap(bytes: usize) -> io::Result<Reservation> {
        let mut too_low = Vec::new();
        loop {
            let reservation = Reservation::new(bytes)?;
            match reservation.span() {
                span if span.end > HEAP_ADDRESSES.end => return Err(io::ErrorKind::AddrNotAvailable.into()),
                span if span.start < HEAP_ADDRESSES.start => too_low.push(reservation),
                _ => return Ok(reservation),
            }
        }
    }

    /// One reservation for ascending areas of these sizes. At least a spare page follows each, so the reference of
    /// an empty object never reaches the next area.
    pub fn with_areas<const N: usize>(sizes: [usize; N], huge_pages: bool) -> io::Result<(Reservation, [Span; N])> {
        let stride = |bytes: usize| (bytes + 2 * PAGE).next_multiple_of(HUGE_PAGE);
        let reservation = Reservation::for_heap(sizes.into_iter().map(stride).sum::<usize>() + HUGE_PAGE)?;
        let base = reservation.span().start;
        let mut next = (base + SMALL_PAGE_BYTES).next_multiple_of(HUGE_PAGE) - SMALL_PAGE_BYTES;
        let areas = sizes.map(|bytes| {
            let area = Span::at(next, bytes.next_multiple_of(PAGE));
            next += stride(bytes);
            if huge_pages && bytes > SMALL_PAGE_BYTES {
                // Only speed depends on this advice, and a kernel without huge pages refuses it.
                let huge = area.start + SMALL_PAGE_BYTES;
                let _ = reservation.map.advise_range(Advice::HugePage, huge - base, area.end - huge);
            }
            area
        });
        Ok((reservation, areas))
    }

    #[inline]
    pub fn span(&self) -> Span {
        Span::at(self.map.as_ptr() as usize, self.map.len())
    }
}

/// Gives the whole pages within `span` back to the system. They read as zero afterwards.
///
/// # Safety
/// `span` lies in a reservation and holds nothing of value.
pub(crate) unsafe fn release(span: Span) {
    let (start, end) = (span.start.next_multiple_of(PAGE), span.end / PAGE * PAGE);
    // SAFETY: the caller's promise. The call fails on locked memory, which is then zeroed by hand.
    unsafe {
        if start < end && libc::madvise(start as *mut _, end - start, libc::MADV_DONTNEED) != 0 {
            super::fill(Span { start, end }, 0);
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    None,
    ReadWrite,
}

/// Sets the access to every page that `span` touches.
///
/// # Safety
/// `span` starts a page of a reservation, and no access that is taken away is still needed.
pub(crate) unsafe fn protect(span: Span, access: Access) -> io::Result<()> {
    let protection = match access {
        Access::None => libc::PROT_NONE,
        Access::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
    };
    // SAFETY: the caller's promise.
    match unsafe { libc::mprotect(span.start as *mut _, span.bytes(), protection) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
