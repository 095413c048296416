//! One thread's allocation buffer and barrier buffer, beside the context that compiled code sees.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::address::{Address, Span};
use sidle_abi::{ThreadContext, WORD};

const BARRIER_BUFFER_SLOTS: usize = 1024;

pub(crate) struct Thread {
    pub context: ThreadContext,
    /// The allocation buffer, which is used up to the context's cursor.
    buffer: Cell<Span>,
    /// The bytes that it has allocated outside that buffer.
    allocated: Cell<usize>,
    /// An object that the thread is still zeroing, or null. It is a root.
    pub unfinished: Cell<Address>,
    /// Whether it is among the world's recent threads.
    pub is_recent: Cell<bool>,
    /// Whether a stop has found it outside, and so no longer counts it as running.
    pub was_found_outside: Cell<bool>,
    /// Whether a cycle has yet to [review](crate::Review) some of its roots, and from where.
    pub awaits_review: Cell<bool>,
    pub review_place: Cell<usize>,
    /// Whether a weak reference may be to an object that is known to be dead.
    pub checks_weak_targets: Cell<bool>,
    /// Its stack, if the world is to stop before that has grown much.
    pub stack: Cell<Span>,
    /// A stack pointer below this stops the world.
    deepest: Cell<usize>,
    least_growth: Cell<usize>,
    /// The handles and weak references that it has given the next stop.
    pub new_roots: Cell<usize>,
    recorded: [Cell<Address>; BARRIER_BUFFER_SLOTS],
}

// SAFETY: other threads touch only the atomic fields, except while this one is stopped, which the world's lock orders.
unsafe impl Sync for Thread {}

impl Thread {
    pub fn new(young: Option<Span>, stack_limit: usize) -> Arc<Thread> {
        // SAFETY: a thread is nothing but integers and flags, for which zero is a value.
        let thread: Arc<Thread> = unsafe { Arc::new_zeroed().assume_init() };
        let context = &thread.context;
        let young = young.unwrap_or(Span::at(Address(usize::MAX), 0));
        context.young_start.set(young.start.0);
        context.watched_start.set(young.start.0);
        context.young_end.set(young.end.0);
        let recorded = thread.recorded.as_ptr_range();
        context.remembered_cursor.set(recorded.start as usize);
        context.remembered_end.set(recorded.end as usize);
        context.stack_limit.set(stack_limit);
        thread
    }

    /// Sends the thread's next allocation, poll or crossing to the slow path.
    pub fn lower_limits(&self) {
        self.context.alloc_limit.store(0, Relaxed);
        self.context.poll_limit.store(usize::MAX, Relaxed);
        self.context.crosses_slowly.store(true, Relaxed);
    }

    /// Leaves at most `inline_bytes` to be allocated before the next slow path.
    pub fn restore_limits(&self, inline_bytes: usize) {
        let limit = self.context.cursor.get().saturating_add(inline_bytes).min(self.buffer_end().0);
        self.context.alloc_limit.store(limit, Relaxed);
        self.context.poll_limit.store(self.context.stack_limit.get().max(self.deepest.get()), Relaxed);
    }

    fn stack_pointer(&self) -> usize {
        let (stack, exit) = (self.stack.get(), self.context.exit_stack.get());
        if stack.contains(Address(exit)) { exit } else { stack.end.0 }
    }

    #[inline]
    pub fn is_too_deep(&self) -> bool {
        self.stack_pointer() < self.deepest.get()
    }

    /// After a stop that has visited this many frames.
    pub fn note_scan(&self, frames: usize) {
        self.deepest.set(0);
        self.new_roots.set(0);
        // Frames that no watermark covers are visited again each time, so such stops must grow rarer.
        self.least_growth.set(frames * WORD / 2);
    }

    /// Lets the stack grow by `bytes` from here, but no further than has been allowed since the last scan.
    pub fn allow_growth(&self, bytes: usize) {
        let deepest = self.stack_pointer().saturating_sub(bytes.max(self.least_growth.get()));
        self.deepest.set(self.deepest.get().max(deepest));
    }

    /// Takes `bytes` from the buffer, unless that would pass `limit`.
    #[inline]
    pub fn bump(&self, bytes: usize, limit: Address) -> Option<Span> {
        let taken = Span::at(Address(self.context.cursor.get()), bytes);
        (taken.end <= limit).then_some(taken).inspect(|taken| self.context.cursor.set(taken.end.0))
    }

    pub fn buffer_end(&self) -> Address {
        self.buffer.get().end
    }

    pub fn bytes_allocated(&self) -> usize {
        self.allocated.get() + (self.context.cursor.get() - self.buffer.get().start.0)
    }

    pub fn count_allocated(&self, bytes: usize) {
        self.allocated.set(self.allocated.get() + bytes);
    }

    /// Installs a new buffer. Returns the used and the unused part of the old one.
    pub fn replace_buffer(&self, buffer: Span) -> (Span, Span) {
        let Span { start, end } = self.buffer.replace(buffer);
        let cursor = Address(self.context.cursor.replace(buffer.start.0));
        self.count_allocated(cursor - start);
        (Span { start, end: cursor }, Span { start: cursor, end })
    }

    /// The barrier's buffer has room for one more. Returns whether that is still so.
    #[inline]
    pub fn record(&self, slot: Address) -> bool {
        let cursor = &self.context.remembered_cursor;
        self.recorded[(cursor.replace(cursor.get() + WORD) - self.recorded.as_ptr() as usize) / WORD].set(slot);
        cursor.get() != self.context.remembered_end.get()
    }

    /// Empties the barrier's buffer. The slots it held are to be read before the barrier runs again.
    pub fn take_recorded(&self) -> &[Cell<Address>] {
        let start = self.recorded.as_ptr() as usize;
        &self.recorded[..(self.context.remembered_cursor.replace(start) - start) / WORD]
    }
}
