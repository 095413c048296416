//! The heap that threads share: its spaces, its accounts, and the frame around every collection.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use crate::config::{Collector, Config, Stress};
use crate::error::{Error, Fault};
use crate::generational::Generational;
use crate::hash::IdentityHashes;
use crate::memory::{Budget, MIB, Span};
use crate::object;
use crate::roots::{Host, Roots};
use crate::semispace::Semispace;
use crate::spaces::{Request, Room, Spaces};
use crate::stats::{Cause, Collection, Kind, Stats};
use crate::thread::Thread;
use crate::verify::Verifier;
use crate::weak::WeakReferences;
use crate::world::{Guard, Shared, World};
use sidle_abi::{MAX_INLINE_BYTES, WORD};

const MAX_BUFFER_BYTES: usize = MIB;

pub struct Heap {
    pub(crate) world: World<State>,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) hashes: IdentityHashes,
    pub(crate) stress: Option<Stress>,
    pub(crate) young: Option<Span>,
    verify: bool,
    limit: usize,
    reservation: Span,
}

/// What the world's lock guards.
pub(crate) struct State {
    pub spaces: Box<dyn Spaces>,
    pub stats: Stats,
    pub weak: WeakReferences,
    fault: Option<Fault>,
    is_corrupt: bool,
    interrupted: bool,
    /// Present under stress and under verification.
    verifier: Option<Verifier>,
    #[cfg(feature = "planted-faults")]
    pub planted: Option<crate::PlantedFault>,
}

impl Heap {
    pub fn new(config: Config, host: Arc<dyn Host>) -> Result<Arc<Heap>, Error> {
        let budget = Budget::new(config.heap_limit);
        let spaces: Box<dyn Spaces> = match config.collector {
            Collector::Generational => Box::new(Generational::new(&config, budget)?),
            Collector::Semispace => Box::new(Semispace::new(&config, budget)?),
        };
        let (reservation, young) = (spaces.reservation(), spaces.young());
        let verifier = (config.verify || config.stress.is_some()).then(|| Verifier::new(reservation)).transpose()?;
        Ok(Arc::new(Heap {
            world: World::new(State {
                spaces,
                stats: Stats::default(),
                weak: WeakReferences::default(),
                fault: None,
                is_corrupt: false,
                interrupted: false,
                verifier,
                #[cfg(feature = "planted-faults")]
                planted: None,
            }),
            host,
            hashes: IdentityHashes::default(),
            stress: config.stress,
            young,
            verify: config.verify,
            limit: budget.limit,
            reservation,
        }))
    }

    pub fn stats(&self) -> Stats {
        let stats = self.world.lock().state.stats.clone();
        Stats { peak_heap_bytes: stats.peak_heap_bytes.max(stats.heap_bytes), ..stats }
    }

    /// The heap limit in force, which the address space of the process may have lowered.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Whether `address` is in the heap's reservation. A signal handler may call this.
    #[inline]
    pub fn contains(&self, address: usize) -> bool {
        self.reservation.contains(address)
    }

    /// The addresses of the heap that can always be read and written. Under stress there are none.
    pub fn always_mapped(&self) -> Range<usize> {
        if self.stress.is_some() { 0..0 } else { self.reservation.start..self.reservation.end }
    }

    /// Whether `value` is a reference into the heap: neither an immediate nor that of a static object.
    #[inline]
    pub fn holds(&self, value: usize) -> bool {
        self.reservation.holds(value)
    }

    /// Whether `reference` points into the heap, but where no object is any more.
    pub fn is_vacated(&self, reference: usize) -> bool {
        self.holds(reference) && !self.world.lock().state.spaces.occupies(reference - WORD)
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

    pub fn resume(&self) {
        self.world.lock().state.interrupted = false;
    }

    /// Makes room for `bytes`, collecting if need be.
    pub(crate) fn make_room(
        &self,
        guard: &mut Guard<'_, State>,
        thread: &Thread,
        bytes: usize,
        events: &mut Vec<Collection>,
    ) -> Result<Room, Error> {
        let large = guard.state.spaces.is_large(bytes);
        let mut collected_fully_for = None;
        loop {
            let threads = guard.active();
            let room = match large {
                true => guard.state.allocate_large(thread, bytes),
                false => self.allocate_small(&mut guard.state, thread, threads, bytes).ok_or(Cause::Allocation),
            };
            let cause = match room {
                Ok(room) => return Ok(room),
                Err(cause) => cause,
            };
            if bytes > self.limit || collected_fully_for == Some(cause) {
                let live = guard.state.stats.live_bytes as usize;
                return Err(Error::OutOfMemory { requested: bytes, live, limit: self.limit });
            }
            let event = self.collect(guard, cause, bytes)?;
            collected_fully_for = (event.kind == Kind::Full).then_some(cause);
            events.push(event);
        }
    }

    fn allocate_small(&self, state: &mut State, thread: &Thread, threads: usize, bytes: usize) -> Option<Room> {
        let start = thread.bump(bytes, thread.buffer_end()).or_else(|| {
            state.retire_buffer(thread);
            // What the other threads have left in their buffers is lost when one finds the nursery full.
            let share = state.spaces.nursery().capacity() / (4 * threads * threads) / WORD * WORD;
            let most = if self.stress.is_some() { MAX_INLINE_BYTES } else { MAX_BUFFER_BYTES };
            let buffer = state.spaces.take_buffer(bytes, share.clamp(MAX_INLINE_BYTES, most))?;
            thread.replace_buffer(buffer);
            thread.bump(bytes, buffer.end)
        })?;
        Some(Room { start, unzeroed: bytes })
    }

    /// Stops the world and collects, on behalf of an allocation of `bytes`, if any.
    pub(crate) fn collect(
        &self,
        guard: &mut Guard<'_, State>,
        cause: Cause,
        bytes: usize,
    ) -> Result<Collection, Error> {
        let started = Instant::now();
        let event = self.world.stopped(guard, |shared| {
            let active_threads = shared.active();
            let Shared { threads, recent, state, .. } = shared;
            recent.iter().for_each(|thread| state.retire(thread));
            let roots = Roots {
                host: &*self.host,
                threads,
                recent,
                young: self.young.unwrap_or_default(),
                #[cfg(feature = "planted-faults")]
                planted: state.planted,
            };
            let request = Request { kind: state.spaces.next_kind(cause), cause, bytes, active_threads };
            let number = state.stats.collections + 1;
            state.check(&roots, if self.verify { Kind::Full } else { request.kind }, number, false)?;
            let bytes_before = state.spaces.used_bytes();
            // SAFETY: the world is stopped and its buffers are retired. The host answers for the roots.
            let collect = AssertUnwindSafe(|| unsafe { state.spaces.collect(&roots, &mut state.weak, request) });
            let outcome = catch_unwind(collect).map_err(|_| Error::Corrupt);
            state.is_corrupt = outcome.is_err();
            let outcome = outcome??;
            if self.verify {
                state.check(&roots, Kind::Full, number, true)?;
            }
            let bytes_after = state.spaces.used_bytes();
            let event = Collection {
                number,
                kind: outcome.kind,
                cause,
                bytes_before: bytes_before as u64,
                bytes_at_peak: (bytes_before + outcome.copied).max(bytes_after) as u64,
                bytes_after: bytes_after as u64,
                bytes_survived: outcome.survived as u64,
                bytes_promoted: outcome.promoted as u64,
                objects_moved: outcome.objects_moved,
                derived_relocated: outcome.derived_relocated,
                nursery_bytes: state.spaces.nursery().free().bytes() as u64,
                started,
                pause: started.elapsed(),
            };
            state.stats.add(&event);
            state.stats.frames_scanned += outcome.frames_scanned as u64;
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

    /// Takes in everything that a thread has buffered.
    pub fn retire(&mut self, thread: &Thread) {
        self.retire_buffer(thread);
        let recorded = thread.take_recorded();
        #[cfg(feature = "planted-faults")]
        let recorded = crate::planted::kept_slots(self.planted, recorded);
        self.spaces.remember(recorded);
        self.stats.heap_bytes = self.spaces.used_bytes() as u64;
    }

    fn retire_buffer(&mut self, thread: &Thread) {
        let (used, unused) = thread.replace_buffer(Span::default());
        self.stats.bytes_allocated += used.bytes() as u64;
        if !self.spaces.nursery().give_back(unused) {
            // SAFETY: the thread has given up this part of its buffer without using it.
            unsafe { object::write_filler(unused) };
        }
    }

    fn allocate_large(&mut self, thread: &Thread, bytes: usize) -> Result<Room, Cause> {
        let room = self.spaces.allocate_large(bytes)?;
        thread.count_allocated(bytes);
        self.stats.bytes_allocated += bytes as u64;
        Ok(room)
    }

    /// Verifies what a collection of this kind would trace, if the heap has a verifier.
    fn check(&mut self, roots: &Roots<'_>, kind: Kind, collection: u64, after: bool) -> Result<(), Fault> {
        let Some(verifier) = &mut self.verifier else { return Ok(()) };
        verifier.check(&*self.spaces, roots, &self.weak, kind).map_err(|finding| {
            let (place, value, problem) = (finding.place, finding.value, finding.problem);
            self.fault.insert(Fault { collection, after, place, value, problem }).clone()
        })
    }
}
