//! A thread's handle on the heap: allocation, safepoints and the write barrier.
//!
//! A reference is only an [`Address`] here, since compiled code keeps it beyond any borrow. So each method that follows
//! one needs its caller to know that it is *current*: made, or updated as a root, since this thread's last safepoint.

#![expect(unsafe_code)]

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use sidle_abi::{Header, MAX_INLINE_BYTES, Shape, ThreadContext, WORD};

use crate::address::{Address, KIB, Span};
use crate::error::Error;
use crate::hash::without_hash;
use crate::heap::{Heap, Placement, State};
use crate::memory::Room;
use crate::object::{FORWARDED, ObjectReference};
use crate::plan::Barrier;
use crate::sampler::{Sample, Sampler};
use crate::stats::{Cause, Collection, Kind, Phase};
use crate::sync::barrier;
use crate::thread::Thread;
use crate::world::Guard;

/// A new handle or weak reference costs a stop as much as this many bytes of stack.
const ROOT_BYTES: usize = 32;
const ROOTS_BETWEEN_POLLS: usize = 512;

/// Zeroing this much takes some tens of microseconds, which is as long as a collection should wait.
const ZEROED_AT_ONCE: usize = 256 * KIB;

/// From this size, a copied range is remembered whole, which takes the heap's lock, and not slot by slot.
const MIN_REMEMBERED_SPAN_BYTES: usize = 32 * WORD;

/// One thread's access to a heap. Dropping it detaches the thread.
///
/// A collection waits for every attached mutator, so each must reach a safepoint soon or be inside
/// [`blocking`](Mutator::blocking), or [outside](Mutator::cross). At a safepoint any object may move, and only the roots are updated.
pub struct Mutator {
    heap: Arc<Heap>,
    thread: Arc<Thread>,
    sampler: Option<RefCell<Sampler>>,
}

impl Mutator {
    /// Attaches a thread whose stack overflows below `stack_limit`.
    pub fn attach(heap: &Arc<Heap>, stack_limit: usize) -> Mutator {
        Mutator::join(heap, stack_limit, |guard| heap.world.enter(guard))
    }

    /// Attaches another thread without being a safepoint, so references can be handed to it as they are. It counts as
    /// running at once, and collections wait for it to start.
    pub fn fork(&self, stack_limit: usize) -> Mutator {
        Mutator::join(&self.heap, stack_limit, |guard| guard.admit())
    }

    fn join(heap: &Arc<Heap>, stack_limit: usize, start_running: impl FnOnce(&mut Guard<'_, State>)) -> Mutator {
        let sampler = heap.host.wants_samples().then(|| RefCell::new(Sampler::new()));
        let mutator = Mutator { heap: Arc::clone(heap), thread: Thread::new(heap.young, stack_limit), sampler };
        let context = &mutator.thread.context;
        context.heap_start.set(heap.reservation.start.0);
        context.heap_words.set(heap.reservation.bytes() / WORD);
        context.layouts.set(std::ptr::from_ref(heap.layouts.table()) as usize);
        let mut guard = heap.world.lock();
        start_running(&mut guard);
        guard.threads.push(Arc::clone(&mutator.thread));
        mutator.reset_limits(&mut guard);
        mutator
    }

    /// Says where the thread's frames are, so that a concurrent collector can scan them as they come. Its polls then also
    /// compare `exit_stack` with these addresses.
    pub fn set_stack(&mut self, stack: Range<usize>) {
        if self.heap.is_concurrent {
            self.thread.stack.set(Span { start: Address(stack.start), end: Address(stack.end) });
            self.reset_limits(&mut self.heap.world.lock());
        }
    }

    pub fn heap(&self) -> &Arc<Heap> {
        &self.heap
    }

    /// The context's address never changes.
    ///
    /// # Safety
    /// The fields that serve allocation, polls and the barrier are changed only by the sequences of [`sidle_abi`], and
    /// what those allocate holds objects by the next safepoint.
    #[inline]
    pub unsafe fn context(&self) -> &ThreadContext {
        &self.thread.context
    }

    /// The slow path of inline allocation, and a safepoint. It advances the context's cursor by `bytes`, at most
    /// [`MAX_INLINE_BYTES`]. Those bytes are young and unzeroed.
    ///
    /// # Safety
    /// The caller fills them with objects before the next safepoint.
    pub unsafe fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        assert!(bytes <= MAX_INLINE_BYTES && bytes.is_multiple_of(WORD), "not the size of an inline allocation");
        self.make_room(bytes, Placement::Anywhere).map(drop)
    }

    /// Returns the reference of a new, zeroed object. A safepoint. One of at most [`MAX_INLINE_BYTES`] is young.
    ///
    /// # Panics
    /// If no object can have this header.
    #[inline]
    pub fn allocate(&mut self, header: Header) -> Result<Address, Error> {
        let is_sound = header.0 as usize & FORWARDED == 0 && self.heap.layouts.is_sound(header);
        assert!(is_sound, "not the header of an object");
        let bytes = self.heap.layouts.object_bytes(header);
        let limit = if bytes <= MAX_INLINE_BYTES { self.thread.context.alloc_limit.load(Relaxed) } else { 0 };
        let room = match self.thread.bump(bytes, Address(limit)) {
            Some(span) => span.into(),
            None => self.make_room(bytes, Placement::Anywhere)?,
        };
        // SAFETY: the room was just taken for this header.
        unsafe { self.format(room, header) }
    }

    /// Returns the reference of a new array of zeroed bytes, which never moves and is aligned to 16. A safepoint.
    pub fn allocate_pinned(&mut self, length: u32) -> Result<Address, Error> {
        let header = Header::array(Shape::Bytes, length);
        let room = self.make_room(header.allocation_bytes(), Placement::Pinned)?;
        // SAFETY: the room was just taken for this header.
        unsafe { self.format(room, header) }
    }

    /// Makes a zeroed object of `room`, and returns its reference. A safepoint, if there is much to zero.
    ///
    /// # Safety
    /// The room is this thread's alone, and of the header's size.
    #[inline(always)]
    unsafe fn format(&self, room: Room, header: Header) -> Result<Address, Error> {
        let (mut reference, mut unzeroed) = (room.span.start + WORD, room.unzeroed.saturating_sub(WORD));
        if unzeroed > ZEROED_AT_ONCE
            && let Ok(words) = (room.span.bytes() / WORD - 1).try_into()
        {
            // SAFETY: the room is this thread's alone, and of the header's size.
            (reference, unzeroed) = (unsafe { self.zero_in_steps(reference, words, unzeroed) }?, 0);
        }
        // SAFETY: the room is this thread's alone wherever it is now, and `unzeroed` is within its payload.
        unsafe {
            (reference - WORD).as_ptr::<Header>().write(without_hash(header));
            reference.as_ptr::<u8>().write_bytes(0, unzeroed);
        }
        Ok(reference)
    }

    /// Zeroes the first bytes of a payload, and lets other threads collect meanwhile. To them the object is an array of
    /// untraced words. Returns its reference afterwards.
    ///
    /// # Safety
    /// This thread has room for an object of this many words at `reference`, and `bytes` is no more than those.
    #[cold]
    unsafe fn zero_in_steps(&self, reference: Address, words: u32, bytes: usize) -> Result<Address, Error> {
        let unfinished = &self.thread.unfinished;
        unfinished.set(reference);
        // SAFETY: the room begins with a word for the header.
        unsafe { (reference - WORD).as_ptr::<Header>().write(Header::array(Shape::Words, words)) };
        let zeroed = (0..bytes).step_by(ZEROED_AT_ONCE).try_for_each(|offset| {
            // SAFETY: the bytes are within the payload, and `unfinished` is a root, so it follows the object.
            unsafe { (unfinished.get() + offset).as_ptr::<u8>().write_bytes(0, ZEROED_AT_ONCE.min(bytes - offset)) };
            if self.is_wanted() { self.give_way() } else { Ok(()) }
        });
        let reference = unfinished.take();
        zeroed.map(|()| reference)
    }

    /// Whether the next poll takes its slow path.
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.thread.context.poll_limit.load(Relaxed) > isize::MAX as usize
    }

    /// A safepoint that stress does not count.
    fn give_way(&self) -> Result<(), Error> {
        let mut guard = self.heap.world.safepoint();
        self.reset_limits(&mut guard);
        guard.state.failure().map_or(Ok(()), Err)
    }

    /// A safepoint: the slow path of a poll, or the start of a runtime call.
    #[inline]
    pub fn poll(&mut self) -> Result<(), Error> {
        if self.is_wanted() || self.thread.is_too_deep() { self.safepoint(|_, _| Ok(())) } else { Ok(()) }
    }

    /// Runs a full collection, or a whole cycle.
    pub fn collect(&mut self) -> Result<(), Error> {
        self.safepoint(|guard, events| match guard.state.plan.next_kind(Cause::Requested) {
            Kind::Minor => self.heap.run_whole_cycle(guard, Cause::Requested, events),
            Kind::Full => self.heap.collect(guard, Kind::Full, Cause::Requested, 0).map(|event| events.push(event)),
        })
    }

    /// Stores a reference and runs the write barrier, as compiled code does. Never a safepoint.
    ///
    /// # Safety
    /// `slot` is a traced slot of a current object, and `value` is a current reference or an immediate.
    #[inline]
    pub unsafe fn store(&mut self, slot: Address, value: Address) {
        // SAFETY: a traced slot is an aligned word, which stays in place until this thread's next safepoint.
        unsafe { word(slot) }.store(value.0, Relaxed);
        self.barrier(slot, value);
    }

    /// The write barrier for a range of `object` that has just been copied to. Never a safepoint.
    ///
    /// # Safety
    /// `object` is the current reference of an object in the heap.
    pub unsafe fn copied_to(&mut self, object: Address, range: Span) {
        let Some(young) = self.heap.young.filter(|young| object - WORD < young.start) else { return };
        // SAFETY: this reads only the object's header and traced slots, which are aligned words.
        let read = |address| Address(unsafe { word(address) }.load(Relaxed));
        let header = Header(read(object - WORD).0 as u64);
        let words =
            if header.is_laid_out() { self.heap.layouts.object_bytes(header) / WORD - 1 } else { header.references() };
        let end = range.end.min(object + words * WORD).align_down(WORD);
        let span = Span { start: range.start.max(object).min(end).align_up(WORD), end };
        if header.is_laid_out() {
            let offsets = (span.start - object) as u64..(end.max(object) - object) as u64;
            let slots = self.heap.layouts.of(header).layout.slots(offsets).map(|offset| object + offset as usize);
            return slots.for_each(|slot| self.barrier(slot, read(slot)));
        }
        let to_young = || span.step_by(WORD).filter(|&slot| young.contains(read(slot)));
        if span.bytes() < MIN_REMEMBERED_SPAN_BYTES || self.heap.is_concurrent {
            span.step_by(WORD).for_each(|slot| self.barrier(slot, read(slot)));
        } else if let Some(first) = to_young().next() {
            let last = to_young().next_back().map_or(first, |last| last.max(first));
            match self.heap.world.lock().state.plan.barrier() {
                Barrier::None => {}
                Barrier::Generational(remembered) => remembered.insert_span(Span { start: first, end: last + WORD }),
            }
        }
    }

    #[inline]
    fn barrier(&self, slot: Address, value: Address) {
        if self.is_watched(value) && slot.0 < self.thread.context.young_start.get() && !self.thread.record(slot) {
            self.flush_remembered();
        }
    }

    /// Whether the next minor collection has to see a root that gets `value`.
    #[inline]
    pub fn is_watched(&self, value: Address) -> bool {
        (self.thread.context.watched_start.get()..self.thread.context.young_end.get()).contains(&value.0)
    }

    /// Says that the next minor collection has one more root or weak reference to visit. Never a safepoint.
    #[inline]
    pub fn count_new_root(&self) {
        self.thread.new_roots.update(|count| count + 1);
        if self.heap.is_concurrent && self.thread.new_roots.get().is_multiple_of(ROOTS_BETWEEN_POLLS) {
            self.thread.lower_limits();
        }
    }

    /// The slow path of the write barrier. Never a safepoint.
    pub fn flush_remembered(&self) {
        let state = &mut self.heap.world.lock().state;
        state.take_recorded(&self.thread);
        if state.plan.cycles().is_some_and(|cycles| cycles.is_overdue()) {
            self.thread.lower_limits();
        }
    }

    /// Runs `work`, during which this thread counts as stopped: objects may move, and `work` must not touch any.
    pub fn blocking<T>(&mut self, work: impl FnOnce() -> T) -> T {
        /// Runs again when dropped, so after a panic too.
        struct Blocked<'a>(&'a Mutator);

        impl Drop for Blocked<'_> {
            fn drop(&mut self) {
                let mut guard = self.0.heap.world.lock();
                self.0.heap.world.enter(&mut guard);
                self.0.reset_limits(&mut guard);
            }
        }

        self.heap.world.leave(&mut self.heap.world.lock());
        let _blocked = Blocked(self);
        work()
    }

    /// Goes outside, where this thread counts as stopped and must touch no object, or comes back. It is the sequence of
    /// [`sidle_abi::crossing`], and a safepoint. If it fails, the thread is inside.
    #[inline]
    pub fn cross(&mut self, is_leaving: bool) -> Result<(), Error> {
        if self.begin_crossing(is_leaving) { Ok(()) } else { self.finish_crossing() }
    }

    /// The fast path of that sequence. Returns whether it was enough.
    #[inline]
    pub fn begin_crossing(&mut self, is_leaving: bool) -> bool {
        barrier::store_unfenced(&self.thread.context.is_outside, is_leaving);
        !self.thread.context.crosses_slowly.load(Relaxed)
    }

    /// The slow path of that sequence. Stress counts only the way out.
    pub fn finish_crossing(&mut self) -> Result<(), Error> {
        let (world, is_outside) = (&self.heap.world, &self.thread.context.is_outside);
        let mut guard = world.lock();
        let is_leaving = barrier::take_own(is_outside);
        if self.thread.was_found_outside.take() {
            world.enter(&mut guard);
        }
        if is_leaving && self.heap.stress.is_some() {
            self.reset_limits(&mut guard);
            drop(guard);
            self.safepoint(|_, _| Ok(()))?;
            guard = world.lock();
        }
        world.sit_out(&mut guard);
        self.reset_limits(&mut guard);
        guard.state.failure().map_or(Ok(()), Err).inspect(|()| is_outside.store(is_leaving, Relaxed))
    }

    /// A hash that stays the same when the object moves. Never a safepoint.
    ///
    /// # Safety
    /// `reference` is current, or an immediate.
    #[inline]
    pub unsafe fn identity_hash(&mut self, reference: Address) -> u64 {
        if !self.heap.holds(reference) {
            return self.heap.hashes.of_unmanaged(reference);
        }
        // SAFETY: a current reference stays so until the next safepoint, and hashing uses only atomic cells.
        self.heap.hashes.of_object(unsafe { ObjectReference::new(reference) })
    }

    /// Makes the first word of `holder` refer to `target` for as long as something else does, and zero afterwards. A
    /// static object or an immediate stays for good. Never a safepoint.
    ///
    /// # Safety
    /// `holder` is a current object, or a static one that outlives the heap, and its first word is aligned and untraced.
    /// From now on nothing else writes that word, except to zero it. `target` is current, or an immediate.
    pub unsafe fn set_weak(&mut self, holder: Address, target: Address) {
        // SAFETY: the holder has an aligned first word.
        unsafe { word(holder) }.store(target.0, Release);
        if self.heap.holds(target) {
            // SAFETY: the holder has a writable first word, and lasts as long as the heap if it is static.
            unsafe { self.heap.world.lock().state.weak.add(holder) };
            self.count_new_root();
        }
    }

    /// What `holder` refers to weakly. Never a safepoint.
    ///
    /// # Safety
    /// `holder` is a current or a static object, and has an aligned first word.
    pub unsafe fn get_weak(&self, holder: Address) -> Address {
        // SAFETY: that word stays in place until this thread's next safepoint.
        let target = Address(unsafe { word(holder) }.load(Acquire));
        let is_dead = || self.heap.world.lock().state.plan.cycles().is_some_and(|cycles| cycles.is_dead(target));
        if self.thread.checks_weak_targets.get() && is_dead() { Address::NULL } else { target }
    }

    /// Has `key` queued for [`Self::next_finalized`] once `target` has been collected, which a static object or an
    /// immediate never is. Never a safepoint.
    ///
    /// # Safety
    /// `target` is current, or an immediate.
    pub unsafe fn finalize(&mut self, target: Address, key: u64) {
        if self.heap.holds(target) {
            self.heap.world.lock().state.weak.finalisers.add(target, key);
            self.count_new_root();
        }
    }

    /// Takes the key that has been queued longest. Never a safepoint.
    pub fn next_finalized(&mut self) -> Option<u64> {
        self.heap.world.lock().state.weak.finalisers.next_finalized()
    }

    fn make_room(&self, bytes: usize, placement: Placement) -> Result<Room, Error> {
        let (room, sample) = self.safepoint(|guard, events| {
            let room = self.heap.make_room(guard, &self.thread, bytes, placement, events)?;
            Ok((room, self.sample(bytes)))
        })?;
        sample.into_iter().for_each(|sample| self.heap.host.sampled(&self.thread.context, sample));
        Ok(room)
    }

    fn sample(&self, bytes: usize) -> Option<Sample> {
        self.sampler.as_ref()?.borrow_mut().sample(bytes, self.thread.bytes_allocated())
    }

    /// Lets other threads collect, collects if stress says so, and runs `work` under the lock.
    fn safepoint<T>(
        &self,
        work: impl FnOnce(&mut Guard<'_, State>, &mut Vec<Collection>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut events = Vec::new();
        let mut guard = self.heap.world.safepoint();
        let result = self.pass_safepoint(&mut guard, &mut events).and_then(|()| work(&mut guard, &mut events));
        self.reset_limits(&mut guard);
        drop(guard);
        events.iter().for_each(|event| self.heap.host.collected(event));
        result
    }

    fn pass_safepoint(&self, guard: &mut Guard<'_, State>, events: &mut Vec<Collection>) -> Result<(), Error> {
        if let Some(failure) = guard.state.failure() {
            return Err(failure);
        }
        if let Some(stress) = self.heap.stress {
            guard.state.stats.safepoints += 1;
            if stress.collects_at(guard.state.stats.safepoints) {
                let kind = guard.state.plan.next_kind(Cause::Stress);
                events.push(self.heap.collect(guard, kind, Cause::Stress, 0)?);
                self.heap.work(guard, false)?;
            }
        }
        let has_many_roots = |growth| self.thread.is_too_deep() || self.thread.new_roots.get() * ROOT_BYTES > growth;
        if guard.state.plan.cycles().is_some_and(|cycles| cycles.is_overdue() || has_many_roots(cycles.stack_growth()))
        {
            events.push(self.heap.collect(guard, Kind::Minor, Cause::Roots, 0)?);
        }
        Ok(())
    }

    /// Holding the lock keeps this from undoing a request to stop.
    fn reset_limits(&self, guard: &mut Guard<'_, State>) {
        guard.note_recent(&self.thread);
        if let Some(cycles) = guard.state.plan.cycles() {
            let context = &self.thread.context;
            context
                .watched_start
                .set(if cycles.is_watching() { &context.heap_start } else { &context.young_start }.get());
            self.thread.checks_weak_targets.set(cycles.phase() == Some(Phase::Clearing));
            self.thread.allow_growth(cycles.stack_growth());
        }
        if self.heap.stress.is_some() || guard.is_stopping() || guard.state.failure().is_some() {
            self.thread.lower_limits();
        } else {
            let until_sample =
                |sampler: &RefCell<Sampler>| sampler.borrow().bytes_until_next(self.thread.bytes_allocated());
            self.thread.restore_limits(self.sampler.as_ref().map_or(usize::MAX, until_sample));
            self.thread.context.crosses_slowly.store(!guard.may_cross_quickly, Relaxed);
        }
    }
}

impl Drop for Mutator {
    fn drop(&mut self) {
        let mut guard = self.heap.world.lock();
        guard.state.retire(&self.thread);
        guard.threads.retain(|thread| !Arc::ptr_eq(thread, &self.thread));
        guard.recent.retain(|thread| !Arc::ptr_eq(thread, &self.thread));
        if !self.thread.was_found_outside.get() {
            self.heap.world.leave(&mut guard);
        }
    }
}

/// A word that other mutators may be using.
///
/// # Safety
/// `address` is that of an aligned word, which stays in place while the result is in use.
#[inline(always)]
unsafe fn word<'a>(address: Address) -> &'a AtomicUsize {
    // SAFETY: the word is aligned and stays valid, and compiled code reads and writes such words whole.
    unsafe { AtomicUsize::from_ptr(address.as_ptr()) }
}
