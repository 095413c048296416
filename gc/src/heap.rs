//! The heap that threads share: its spaces, its accounts, and the frame around every collection.

use std::sync::Arc;
use std::time::Instant;

use crate::abi::{MAX_INLINE_BYTES, WORD};
use crate::config::{Collector, Config, Stress};
use crate::error::{Error, Fault};
use crate::generational::Generational;
use crate::hash::IdentityHashes;
use crate::memory::{Budget, MIB, Span};
use crate::object;
use crate::roots::{Host, Roots};
use crate::semispace::Semispace;
use crate::spaces::{Request, Spaces};
use crate::stats::{Cause, Collection, Kind, Stats};
use crate::thread::Thread;
use crate::verify::Verifier;
use crate::weak::WeakReferences;
use crate::world::{Guard, Shared, World};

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
    pub fault: Option<Fault>,
    pub interrupted: bool,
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
        self.world.lock().state.stats.clone()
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

    /// Whether `value` is a reference into the heap: neither an immediate nor that of a static object.
    #[inline]
    pub fn holds(&self, value: usize) -> bool {
        self.reservation.holds(value)
    }

    /// Whether `reference` points into the heap, but where no object is any more.
    pub fn is_vacated(&self, reference: usize) -> bool {
        self.holds(reference) && !self.world.lock().state.spaces.occupies(reference - WORD)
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

    /// Makes room for `bytes`, collecting if need be, and returns their address. Room for a large object is zeroed.
    pub(crate) fn make_room(
        &self,
        guard: &mut Guard<'_, State>,
        thread: &Thread,
        bytes: usize,
        events: &mut Vec<Collection>,
    ) -> Result<Room, Error> {
        let large = guard.state.spaces.is_large(bytes);
        let mut may_collect = bytes <= self.limit;
        loop {
            let threads = guard.active();
            let room = match large {
                true => guard.state.allocate_large(thread, bytes).map(Room::Zeroed),
                false => self.allocate_small(&mut guard.state, thread, threads, bytes).map(Room::Unzeroed),
            };
            if let Some(room) = room {
                return Ok(room);
            }
            if !may_collect {
                let live = guard.state.stats.live_bytes as usize;
                return Err(Error::OutOfMemory { requested: bytes, live, limit: self.limit });
            }
            let event = self.collect(guard, if large { Cause::LargeObject } else { Cause::Allocation }, bytes)?;
            may_collect = event.kind == Kind::Minor;
            events.push(event);
        }
    }

    fn allocate_small(&self, state: &mut State, thread: &Thread, threads: usize, bytes: usize) -> Option<usize> {
        thread.bump(bytes, thread.buffer_end()).or_else(|| {
            state.retire_buffer(thread);
            // What the other threads have left in their buffers is lost when one finds the nursery full.
            let share = state.spaces.nursery().capacity() / (4 * threads * threads) / WORD * WORD;
            let most = if self.stress.is_some() { MAX_INLINE_BYTES } else { MAX_BUFFER_BYTES };
            let buffer = state.spaces.take_buffer(bytes, share.clamp(MAX_INLINE_BYTES, most))?;
            thread.replace_buffer(buffer);
            thread.bump(bytes, buffer.end)
        })
    }

    /// Stops the world and collects, on behalf of an allocation of `bytes`, if any.
    pub(crate) fn collect(
        &self,
        guard: &mut Guard<'_, State>,
        cause: Cause,
        bytes: usize,
    ) -> Result<Collection, Error> {
        let started = Instant::now();
        self.world.stopped(guard, |shared| {
            let active_threads = shared.active();
            let Shared { threads, state, .. } = shared;
            threads.iter().for_each(|thread| state.retire(thread));
            let roots = Roots {
                host: &*self.host,
                threads,
                young: self.young.unwrap_or_default(),
                #[cfg(feature = "planted-faults")]
                planted: state.planted,
            };
            let request = Request { kind: state.spaces.next_kind(cause), cause, bytes, active_threads };
            let number = state.stats.collections + 1;
            state.check(&roots, if self.verify { Kind::Full } else { request.kind }, number, false)?;
            let bytes_before = state.spaces.used_bytes();
            // SAFETY: the world is stopped and its buffers are retired. The host answers for the roots.
            let outcome = unsafe { state.spaces.collect(&roots, &mut state.weak, request) }?;
            if self.verify {
                state.check(&roots, Kind::Full, number, true)?;
            }
            let event = Collection {
                number,
                kind: outcome.kind,
                cause,
                bytes_before: bytes_before as u64,
                bytes_after: state.spaces.used_bytes() as u64,
                bytes_survived: outcome.survived as u64,
                bytes_promoted: outcome.promoted as u64,
                objects_moved: outcome.objects_moved,
                derived_relocated: outcome.derived_relocated,
                nursery_bytes: state.spaces.nursery().free().bytes() as u64,
                pause: started.elapsed(),
            };
            state.note_size(bytes_before + outcome.copied);
            state.stats.add(&event);
            state.stats.frames_scanned += outcome.frames_scanned as u64;
            state.stats.parallel_collections += u64::from(outcome.workers > 1);
            Ok(event)
        })
    }
}

/// The address of memory for an object.
pub(crate) enum Room {
    Zeroed(usize),
    Unzeroed(usize),
}

impl State {
    /// Takes in everything that a thread has buffered.
    pub fn retire(&mut self, thread: &Thread) {
        self.retire_buffer(thread);
        let recorded = thread.take_recorded();
        #[cfg(feature = "planted-faults")]
        let recorded = crate::planted::kept_slots(self.planted, recorded);
        self.spaces.remember(recorded);
        self.note_size(self.spaces.used_bytes());
    }

    fn retire_buffer(&mut self, thread: &Thread) {
        let (used, unused) = thread.replace_buffer(Span::default());
        self.stats.bytes_allocated += used.bytes() as u64;
        if !self.spaces.nursery().give_back(unused) {
            // SAFETY: the thread has given up this part of its buffer without using it.
            unsafe { object::write_filler(unused) };
        }
    }

    fn allocate_large(&mut self, thread: &Thread, bytes: usize) -> Option<usize> {
        let address = self.spaces.allocate_large(bytes)?;
        thread.count_allocated(bytes);
        self.stats.bytes_allocated += bytes as u64;
        Some(address)
    }

    fn note_size(&mut self, bytes: usize) {
        self.stats.peak_heap_bytes = self.stats.peak_heap_bytes.max(bytes as u64);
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
