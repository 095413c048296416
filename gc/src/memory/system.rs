//! Every call to the operating system. Address space is reserved once, and backed by memory only where it is touched.

#![expect(unsafe_code)]

use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use memmap2::{Advice, MmapOptions, MmapRaw};
use sidle_abi::{HEAP_ADDRESSES, WORD};

use crate::address::{Address, KIB, MIB, PAGE, Span};
use crate::object::FORWARDED;

const HUGE_PAGE: usize = 2 * MIB;

/// Each area starts with this much in small pages, so that a small program never pays for clearing a huge one.
const SMALL_PAGE_BYTES: usize = 512 * KIB;

/// One space's part of a heap's reservation, which it keeps mapped.
///
/// Each method panics if it is given a span outside the area. That no live object is in that span is an invariant of the
/// space that owns the area.
pub struct Area {
    span: Span,
    reservation: Arc<MmapRaw>,
}

/// What the pages of new areas are like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pages {
    Huge,
    Small,
    /// Only this crate can ask for these, as only it can open them.
    #[non_exhaustive]
    Inaccessible,
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    None = libc::PROT_NONE as isize,
    ReadWrite = (libc::PROT_READ | libc::PROT_WRITE) as isize,
}

/// Free memory that a space has handed out.
#[derive(Clone, Copy)]
pub struct Room {
    pub span: Span,
    /// Beyond this many bytes, it holds only zeroes.
    pub unzeroed: usize,
}

impl From<Span> for Room {
    fn from(span: Span) -> Room {
        Room { span, unzeroed: span.bytes() }
    }
}

impl Area {
    /// One zeroed reservation for ascending areas of these sizes. At least a spare page follows each, so the reference
    /// of an empty object never reaches the next area.
    pub fn reserve<const N: usize>(sizes: [usize; N], pages: Pages) -> io::Result<[Area; N]> {
        let stride = |bytes: usize| (bytes.min(HEAP_ADDRESSES.end) + 2 * PAGE).next_multiple_of(HUGE_PAGE);
        let reservation = Arc::new(map_heap(sizes.into_iter().map(stride).fold(HUGE_PAGE, usize::saturating_add))?);
        let whole = span_of(&reservation);
        if pages == Pages::Inaccessible {
            Area { span: whole, reservation: reservation.clone() }.protect(whole, Access::None)?;
        }
        let mut next = (whole.start + SMALL_PAGE_BYTES).align_up(HUGE_PAGE) - SMALL_PAGE_BYTES;
        Ok(sizes.map(|bytes| {
            let span = Span::at(next, bytes.next_multiple_of(PAGE));
            next += stride(bytes);
            if pages == Pages::Huge && bytes > SMALL_PAGE_BYTES {
                advise(&reservation, Span { start: span.start + SMALL_PAGE_BYTES, ..span }, Advice::HugePage);
            }
            Area { span, reservation: reservation.clone() }
        }))
    }

    #[inline]
    pub fn span(&self) -> Span {
        self.span
    }

    /// The addresses of all areas that were reserved together.
    pub fn reservation(&self) -> Span {
        span_of(&self.reservation)
    }

    pub fn fill(&mut self, span: Span, word: Address) {
        assert!(self.span.covers(span));
        // SAFETY: the words are aligned and in this area, which is mapped, and which nothing else owns.
        span.step_by(WORD).for_each(|address| unsafe { address.as_ptr::<Address>().write(word) });
    }

    /// Marks a gap between objects, so that the verifier can step over it.
    pub fn write_filler(&mut self, gap: Span) {
        if gap.bytes() > 0 {
            self.fill(Span::at(gap.start, WORD), Address(gap.bytes() | FORWARDED));
        }
    }

    /// Gives the whole pages within `span` back to the system. They read as zero afterwards.
    pub fn release(&mut self, span: Span) {
        assert!(self.span.covers(span));
        let pages = Span { start: span.start.align_up(PAGE), end: span.end.align_down(PAGE) };
        // SAFETY: the pages are in this area, which nothing else owns.
        let discard = || unsafe { libc::madvise(pages.start.as_ptr(), pages.bytes(), libc::MADV_DONTNEED) };
        // The call fails on locked memory.
        if pages.start < pages.end && discard() != 0 {
            self.fill(pages, Address::NULL);
        }
    }

    /// Sets the access to every page that `span` touches. It starts a page.
    pub(crate) fn protect(&mut self, span: Span, access: Access) -> io::Result<()> {
        assert!(self.span.covers(span));
        // SAFETY: the pages are in this area, which nothing else owns.
        match unsafe { libc::mprotect(span.start.as_ptr(), span.bytes(), access as i32) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// A function that backs a span with pages. That changes nothing that memory holds, so it may run at any time.
    pub(crate) fn populator(&self) -> impl Fn(Span) + Send + use<> {
        let reservation = self.reservation.clone();
        move |span| advise(&reservation, span, Advice::PopulateWrite)
    }
}

/// A zeroed side table.
pub(super) struct Table {
    area: Area,
    words: usize,
}

impl Table {
    pub fn new(words: usize) -> io::Result<Table> {
        let reservation = Arc::new(map((words * WORD).next_multiple_of(PAGE))?);
        Ok(Table { area: Area { span: span_of(&reservation), reservation }, words })
    }

    pub fn as_atomic(&mut self) -> &[AtomicU64] {
        // SAFETY: the atomics have the words' layout, and the exclusive borrow keeps plain accesses away from them.
        unsafe { std::slice::from_raw_parts(self.area.span.start.as_ptr(), self.words) }
    }

    /// Gives back the whole pages among these words, which are zero.
    pub fn release_words(&mut self, words: std::ops::Range<usize>) {
        self.area.release(Span::at(self.area.span.start + words.start * WORD, words.len() * WORD));
    }
}

impl Deref for Table {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        // SAFETY: the mapping is initialised, aligned and this table's alone.
        unsafe { std::slice::from_raw_parts(self.area.span.start.as_ptr(), self.words) }
    }
}

impl DerefMut for Table {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        // SAFETY: the mapping is this table's alone, and the table is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.area.span.start.as_ptr(), self.words) }
    }
}

fn map(bytes: usize) -> io::Result<MmapRaw> {
    Ok(MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?.into())
}

/// Linux maps from the top of the range, but an emulator may start below it. What it gives there is held on to until it
/// has no more.
fn map_heap(bytes: usize) -> io::Result<MmapRaw> {
    let mut too_low = Vec::new();
    loop {
        let mapping = map(bytes)?;
        match span_of(&mapping) {
            span if span.end.0 > HEAP_ADDRESSES.end => return Err(io::ErrorKind::AddrNotAvailable.into()),
            span if span.start.0 < HEAP_ADDRESSES.start => too_low.push(mapping),
            _ => return Ok(mapping),
        }
    }
}

fn span_of(mapping: &MmapRaw) -> Span {
    Span::at(Address(mapping.as_ptr() as usize), mapping.len())
}

/// Only speed depends on advice, and some kernels refuse it.
fn advise(mapping: &MmapRaw, span: Span, advice: Advice) {
    _ = mapping.advise_range(advice, span.start - span_of(mapping).start, span.bytes());
}

pub(super) fn resource_limit(resource: impl Into<i64>) -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is a valid place for the result. The resource's type differs between C libraries.
    unsafe { libc::getrlimit(resource.into() as _, &mut limit) };
    limit.rlim_cur as usize
}

pub(super) fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    (unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize).saturating_mul(PAGE)
}

/// Keeps this thread from taking a core from another when it wakes. Only speed depends on that.
pub(crate) fn yield_to_running_threads() {
    // SAFETY: the call only reads its parameters, and zero is the calling thread.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &libc::sched_param { sched_priority: 0 }) };
}

/// How long this thread has had a core.
pub(crate) fn time_on_core() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
