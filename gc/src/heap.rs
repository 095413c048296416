//! The heap that threads share: its plan, its accounts, and the frame around every collection.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use sidle_abi::{MAX_INLINE_BYTES, WORD};

use crate::address::{Address, MIB, Span};
use crate::config::{Config, Stress};
use crate::error::{Error, Fault};
use crate::hash::IdentityHashes;
use crate::host::{Host, HostRoots, Progress};
use crate::layouts::Layouts;
use crate::memory::Room;
use crate::object::{Slot, StoppedWorld};
use crate::plan::{Allocation, Barrier, Pause, Plan, Request};
use crate::spaces::PINNED_ALIGNMENT;
use crate::stats::{Cause, Collection, Kind, Phase, Stats};
use crate::sync::barrier;
use crate::thread::Thread;
use crate::verify::Verifier;
use crate::weak::WeakReferences;
use crate::world::{Guard, Shared, World};

const MAX_BUFFER_BYTES: usize = MIB;

/// This much may always be pinned between full collections, if the limit has room for four times as much.
const LEAST_PINNED_PER_COLLECTION: usize = 8 * MIB;

/// Whether an object may move.
#[derive(Clone, Copy)]
pub(crate) enum Placement {
    Anywhere,
    Pinned,
}

pub struct Heap {
    pub(crate) world: World<State>,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) hashes: IdentityHashes,
    pub(crate) layouts: Arc<Layouts>,
    pub(crate) stress: Option<Stress>,
    pub(crate) young: Option<Span>,
    /// Whether the plan has [`Cycles`](crate::Cycles).
    pub(crate) is_concurrent: bool,
    verify: bool,
    limit: usize,
    pub(crate) reservation: Span,
    pinned: Span,
}

/// What the world's lock guards.
pub(crate) struct State {
    pub plan: Box<dyn Plan>,
    pub stats: Stats,
    pub weak: WeakReferences,
    /// The bytes of the pinned arrays that were allocated since the last full collection.
    newly_pinned: usize,
    review: Cell<Option<usize>>,
    fault: Option<Fault>,
    is_corrupt: bool,
    interrupted: bool,
    /// Present under stress and under verification.
    verifier: Option<Verifier>,
}

impl Heap {
    pub fn new(config: Config, host: Arc<dyn Host>) -> Result<Arc<Heap>, Error> {
        let setup = config.setup();
        let mut plan = (config.collector.new_plan)(&setup)?;
        let (reservation, pinned, is_concurrent) = (plan.reservation(), plan.pinned_span(), plan.cycles().is_some());
        let young = match plan.barrier() {
            Barrier::None => None,
            Barrier::Generational(remembered) => Some(remembered.young()),
        };
        let verifier = (config.verify || config.stress.is_some()).then(|| Verifier::new(reservation)).transpose()?;
        let weak = WeakReferences::new(young.unwrap_or_default());
        Ok(Arc::new(Heap {
            hashes: IdentityHashes::new(weak.hashes.clone()),
            layouts: host.layouts(),
            world: World::new(State {
                plan,
                stats: Stats::default(),
                weak,
                newly_pinned: 0,
                review: Cell::new(None),
                fault: None,
                is_corrupt: false,
                interrupted: false,
                verifier,
            }),
            host,
            stress: config.stress,
            young,
            is_concurrent,
            verify: config.verify,
            limit: setup.limit,
            reservation,
            pinned,
        }))
    }

    pub fn stats(&self) -> Stats {
        let stats = self.world.lock().state.stats.clone();
        Stats { peak_heap_bytes: stats.peak_heap_bytes.max(stats.heap_bytes), ..stats }
    }

    pub fn layouts(&self) -> &Arc<Layouts> {
        &self.layouts
    }

    /// The heap limit in force, which the address space of the process may have lowered.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Whether `address` is in the heap's reservation. A signal handler may call this.
    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        self.reservation.contains(address)
    }

    /// The addresses of the heap that can always be read and written. Under stress there are none.
    pub fn always_mapped(&self) -> Range<usize> {
        if self.stress.is_some() { 0..0 } else { self.reservation.start.0..self.reservation.end.0 }
    }

    /// Whether `value` is a reference into the heap: neither an immediate nor that of a static object.
    #[inline]
    pub fn holds(&self, value: Address) -> bool {
        self.reservation.holds(value)
    }

    /// Whether this reference, or immediate, is that of an array from [`Mutator::allocate_pinned`](crate::Mutator::allocate_pinned).
    #[inline]
    pub fn is_pinned(&self, reference: Address) -> bool {
        self.pinned.contains(reference) && reference.0.is_multiple_of(PINNED_ALIGNMENT)
    }

    /// Whether `reference` points into the heap, but where no object is any more.
    pub fn is_vacated(&self, reference: Address) -> bool {
        self.holds(reference) && !self.world.lock().state.plan.occupies(reference - WORD)
    }

    /// Whether a collection has found the heap broken. No object may be touched then.
    pub fn is_broken(&self) -> bool {
        !matches!(self.world.lock().state.failure(), None | Some(Error::Interrupted))
    }

    /// Makes every thread's safepoints fail with [`Error::Interrupted`], until [`Heap::resume`].
    pub fn interrupt(&self) {
        let mut guard = self.world.lock();
        guard.state.interrupted = true;
        guard.lower_limits();
    }

    /// Lets threads [cross](crate::Mutator::cross) without the lock, if the kernel can help. Each stop of several threads
    /// then costs a system call.
    pub fn allow_quick_crossings(&self) {
        self.world.lock().may_cross_quickly |= barrier::is_available();
    }

    pub fn resume(&self) {
        self.world.lock().state.interrupted = false;
    }

    /// Makes room for `bytes`, collecting if need be.
    pub(crate) fn make_room(
        &self,
        guard: &mut Guard<'_, State>,
        thread: &Thread,
        bytes: usize,
        placement: Placement,
        events: &mut Vec<Collection>,
    ) -> Result<Room, Error> {
        let largest_buffer = if self.stress.is_some() { MAX_INLINE_BYTES } else { MAX_BUFFER_BYTES };
        let large = guard.state.plan.is_large(bytes);
        let (mut collected_fully_for, mut has_run_cycle) = (None, false);
        if self.is_concurrent && bytes <= self.limit {
            self.work_for(guard, bytes)?;
        }
        loop {
            let allocation = Allocation { bytes, active_threads: guard.active(), largest_buffer, has_run_cycle };
            let room = match placement {
                Placement::Pinned => guard.state.allocate_pinned(thread, bytes, self.limit),
                Placement::Anywhere if large => guard.state.allocate_large(thread, allocation),
                Placement::Anywhere => guard.state.allocate_small(thread, allocation),
            };
            let cause = match room {
                Ok(room) => return Ok(room),
                Err(cause) => cause,
            };
            if bytes > self.limit || collected_fully_for == Some(cause) {
                let live = guard.state.stats.live_bytes as usize;
                return Err(Error::OutOfMemory { requested: bytes, live, limit: self.limit });
            }
            let kind = guard.state.plan.next_kind(cause);
            if self.is_concurrent && if kind == Kind::Full { !has_run_cycle } else { cause == Cause::LargeObject } {
                self.run_whole_cycle(guard, cause, events)?;
                has_run_cycle = true;
                continue;
            }
            let event = self.collect(guard, kind, cause, bytes)?;
            collected_fully_for = (event.kind == Kind::Full && event.phase.is_none()).then_some(cause);
            events.push(event);
        }
    }

    /// Stops the world and collects, on behalf of an allocation of `bytes`, if any.
    pub(crate) fn collect(
        &self,
        guard: &mut Guard<'_, State>,
        kind: Kind,
        cause: Cause,
        bytes: usize,
    ) -> Result<Collection, Error> {
        let started = Instant::now();
        let event = self.world.stopped(guard, |shared| {
            let active_threads = shared.active();
            let Shared { threads, recent, state, .. } = shared;
            recent.iter().for_each(|thread| state.retire(thread));
            // SAFETY: `stopped` runs this while every other mutator waits, and the plan keeps its reservation mapped.
            let world = &unsafe { StoppedWorld::new(self.reservation, self.layouts.clone()) };
            let (review, young) = (&state.review.clone(), self.young.unwrap_or_default());
            let roots =
                HostRoots { world, host: &*self.host, threads, recent, young, review, progress: Progress::default() };
            let request = Request { kind, cause, bytes, active_threads };
            let was_marking = state.phase() == Some(Phase::Marking);
            let number = state.stats.collections + 1;
            state.check(&roots, if self.verify { Kind::Full } else { request.kind }, number, false)?;
            let bytes_before = state.plan.used_bytes();
            let pause = Pause { world, roots: &roots, review: &roots, weak: &mut state.weak };
            let collect = AssertUnwindSafe(|| state.plan.collect(pause, request));
            let outcome = catch_unwind(collect).map_err(|_| Error::Corrupt);
            state.is_corrupt = outcome.is_err();
            let outcome = outcome??;
            state.review.set(review.get());
            let phase = if (kind, outcome.kind) == (Kind::Minor, Kind::Full) && self.is_concurrent {
                Some(Phase::Ended)
            } else {
                state.phase()
            };
            // What a cycle misses shows when it has marked, and when it has moved objects.
            if self.verify || phase == Some(Phase::Ended) || was_marking && phase != Some(Phase::Marking) {
                state.check(&roots, Kind::Full, number, true)?;
            }
            if let Some(cycles) = state.plan.cycles() {
                for thread in recent.iter() {
                    thread.note_scan(outcome.roots.frames);
                    thread.allow_growth(cycles.stack_growth());
                }
                state.stats.fallback_collections += u64::from(kind == Kind::Full && cause != Cause::Requested);
            }
            let bytes_after = state.plan.used_bytes();
            let event = Collection {
                number,
                kind: outcome.kind,
                cause,
                phase,
                bytes_before: bytes_before as u64,
                bytes_at_peak: (bytes_before + outcome.copied).max(bytes_after) as u64,
                bytes_after: bytes_after as u64,
                bytes_survived: outcome.survived as u64,
                bytes_promoted: outcome.promoted as u64,
                objects_moved: outcome.objects_moved,
                derived_relocated: outcome.roots.derived_relocated,
                nursery_bytes: outcome.nursery as u64,
                started,
                pause: started.elapsed(),
            };
            state.stats.add(&event);
            if event.kind == Kind::Full {
                state.newly_pinned = 0;
            }
            state.stats.frames_scanned += outcome.roots.frames as u64;
            state.stats.parallel_collections += u64::from(outcome.workers > 1);
            Ok(event)
        });
        guard.recent.retain(|thread| thread.is_recent.get());
        event
    }
}

impl State {
    /// Why no safepoint can be passed, if that is so.
    pub fn failure(&self) -> Option<Error> {
        match &self.fault {
            Some(fault) => Some(fault.clone().into()),
            None if self.is_corrupt => Some(Error::Corrupt),
            None => self.interrupted.then_some(Error::Interrupted),
        }
    }

    pub fn phase(&mut self) -> Option<Phase> {
        self.plan.cycles()?.phase()
    }

    /// Takes in everything that a thread has buffered.
    pub fn retire(&mut self, thread: &Thread) {
        self.retire_buffer(thread);
        self.take_recorded(thread);
        self.stats.heap_bytes = self.plan.used_bytes() as u64;
    }

    /// Empties a thread's barrier buffer.
    pub fn take_recorded(&mut self, thread: &Thread) {
        let (slots, heap) = (thread.take_recorded().iter().map(Cell::get), self.plan.reservation());
        if let Some(cycles) = self.plan.cycles().filter(|cycles| cycles.is_watching()) {
            // SAFETY: the thread has stored to each slot since its last safepoint, and a slot in the heap is aligned.
            let with_value = |slot| (slot, unsafe { Slot::new(slot) }.load_contested());
            cycles.stored(&Vec::from_iter(slots.filter(|&slot| heap.holds(slot)).map(with_value)));
        } else if let Barrier::Generational(remembered) = self.plan.barrier() {
            remembered.insert(slots);
        }
    }

    fn retire_buffer(&mut self, thread: &Thread) {
        let (used, unused) = thread.replace_buffer(Span::default());
        self.stats.bytes_allocated += used.bytes() as u64;
        self.plan.give_back(unused);
    }

    fn allocate_small(&mut self, thread: &Thread, allocation: Allocation) -> Result<Room, Cause> {
        let bump = || thread.bump(allocation.bytes, thread.buffer_end()).map(Room::from).ok_or(Cause::Allocation);
        bump().or_else(|_| {
            self.retire_buffer(thread);
            thread.replace_buffer(self.plan.allocate(allocation)?.span);
            bump()
        })
    }

    fn allocate_large(&mut self, thread: &Thread, allocation: Allocation) -> Result<Room, Cause> {
        let room = self.plan.allocate(allocation)?;
        thread.count_allocated(allocation.bytes);
        self.stats.bytes_allocated += allocation.bytes as u64;
        Ok(room)
    }

    /// Full collections keep pace with the bytes of new arrays, and not with the pages that they take. A few survivors
    /// can hold on to every page, and the heap would then double with each collection. Cycles have a pace of their own.
    fn allocate_pinned(&mut self, thread: &Thread, bytes: usize, limit: usize) -> Result<Room, Cause> {
        let live = self.stats.live_bytes as usize;
        let allowed = live.max(LEAST_PINNED_PER_COLLECTION).min(limit.saturating_sub(live) / 4);
        if self.plan.cycles().is_none() && self.newly_pinned > 0 && self.newly_pinned + bytes > allowed {
            return Err(Cause::LargeObject);
        }
        let room = self.plan.allocate_pinned(bytes)?;
        thread.count_allocated(bytes);
        self.stats.bytes_allocated += bytes as u64;
        self.newly_pinned += bytes;
        self.verifier.iter_mut().for_each(|verifier| verifier.pinned = self.plan.pinned_span());
        Ok(room)
    }

    /// Verifies what a collection of this kind would trace, if the heap has a verifier.
    fn check(&mut self, roots: &HostRoots<'_>, kind: Kind, collection: u64, after: bool) -> Result<(), Fault> {
        let Some(verifier) = &mut self.verifier else { return Ok(()) };
        let checked = verifier.check(&mut *self.plan, roots, &self.weak, kind);
        checked.map_err(|fault| self.fault.insert(Fault { collection, after, ..fault }).clone())
    }
}
