//! Marking while the program runs. The work is in *packets*, which any thread may take for one turn (Ossia and others, "A
//! Parallel, Incremental and Concurrent GC for Servers", 2002).
//!
//! A thread holds no lock during its turn, so one that loses its core delays only the end of marking. All work is in a packet, and
//! each packet is in the pool or counted as taken. A turn's marks and remembered slots are in place before it is counted no more.

#![expect(unsafe_code)]

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::super::mark::{Edges, Marker, Work};
use super::super::old::Old;
use super::candidates::Candidates;
use super::goal::{Budget, QUANTUM};
use crate::address::{Address, Span};
use crate::error::corrupt;
use crate::layouts::Layouts;
use crate::memory::{Bits, LentBitmap, SharedBits};
use crate::object::{ObjectReference, Objects, Slot};
use crate::sharing::wait_for;
use crate::sync::{Mutex, spin};
use crate::traced::take_first_object;

/// With more packets than this, a thread whose stores add one takes a turn.
const MOST_PACKETS: usize = 64;

/// Its lifetimes are a claim that holds from `new` until the pool is found drained in a stop, or is cancelled. No packet is made
/// after that, and without one nothing is touched.
pub(super) struct Marking {
    old: Objects<'static>,
    large: Span,
    layouts: Arc<Layouts>,
    marks: LentBitmap,
    candidates: Arc<Candidates>,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    packets: VecDeque<Packet>,
    taken: usize,
    /// The units of work so far, without those for promoted objects.
    traced: usize,
    /// Whether a thread has found all packets taken.
    is_wanted: bool,
    was_drained: bool,
    is_cancelled: bool,
    is_corrupt: bool,
}

#[derive(Default)]
struct Packet {
    /// Runs of objects that are marked, and not yet scanned.
    promoted: Vec<Span>,
    work: Work<'static>,
}

#[derive(PartialEq)]
pub(super) enum Turn {
    Worked(usize),
    AllTaken,
    Drained,
}

/// Follows slots that the program may be writing, for so many units.
struct Watchful<'a> {
    old: Objects<'static>,
    candidates: &'a Candidates,
    /// Slots that refer into candidates, with their values.
    referrers: Vec<(Address, Address)>,
    fuel: isize,
}

impl Edges<'static> for Watchful<'_> {
    #[inline(always)]
    fn follow(&mut self, slot: Slot<'static>) -> Option<ObjectReference<'static>> {
        self.fuel -= 1;
        let object = self.old.of(slot.load_contested())?;
        if self.candidates.needs(slot.address(), object.address()) {
            self.referrers.push((slot.address(), object.address()));
        }
        Some(object)
    }

    #[inline(always)]
    fn may_go_on(&mut self) -> bool {
        self.fuel -= 1;
        self.fuel >= 0
    }
}

impl Marking {
    /// # Safety
    /// Until marking has ended or is cancelled, no old object is moved or freed, and the marks are only lent.
    pub unsafe fn new(old: &mut Old, layouts: Arc<Layouts>, candidates: Arc<Candidates>) -> Marking {
        // SAFETY: the objects stay put, and only their headers and slots are read, atomically.
        let objects = unsafe { Objects::new(old.span()) };
        let pool = Mutex::new(Pool { was_drained: true, ..Pool::default() });
        Marking { old: objects, large: old.large.area(), layouts, marks: old.marks.lend(), candidates, pool }
    }

    fn marks(&self) -> SharedBits<'_> {
        // SAFETY: the marks are only lent meanwhile.
        unsafe { self.marks.share() }
    }

    /// Has these old objects marked.
    pub fn shade(&self, references: impl Iterator<Item = Address>) {
        let (mut packet, marks) = (Packet::default(), self.marks());
        let objects = references.filter_map(|reference| self.old.of(reference));
        packet.work.objects.extend(objects.filter(|object| !marks.get(object.start())));
        self.add(packet);
    }

    /// Has what these old objects refer to marked. They are marked themselves.
    pub fn scan_later(&self, promoted: Vec<Span>) {
        self.add(Packet { promoted, ..Packet::default() });
    }

    /// Scans them at once, so they may be young.
    pub fn scan_now(&self, promoted: Vec<Span>) {
        let (mut packet, mut edges) = (Packet { promoted, ..Packet::default() }, self.edges(isize::MAX));
        self.scan_promoted(&mut packet, &mut edges);
        self.candidates.remember(edges.referrers.into_iter());
        self.add(packet);
    }

    fn add(&self, packet: Packet) {
        if !packet.is_empty() {
            self.pool.lock().packets.push_front(packet);
        }
    }

    /// Keeps a program that only stores from filling memory with packets.
    pub fn work_off_backlog(&self) {
        if self.pool.lock().packets.len() > MOST_PACKETS {
            self.take_turn(4 * QUANTUM);
        }
    }

    /// Takes turns until the budget is spent. Returns whether the pool was drained first.
    pub fn work(&self, mut budget: Budget) -> bool {
        loop {
            let units = match self.take_turn(budget.quantum()) {
                Turn::Drained => return true,
                Turn::Worked(units) => units,
                Turn::AllTaken => spin(),
            };
            if !budget.spend(units) {
                return self.is_drained();
            }
        }
    }

    pub fn take_turn(&self, units: usize) -> Turn {
        let mut pool = self.pool.lock();
        let Some(mut packet) = pool.packets.pop_front() else {
            (pool.is_wanted, pool.was_drained) = (pool.taken > 0, pool.was_drained || pool.taken == 0);
            return if pool.taken > 0 { Turn::AllTaken } else { Turn::Drained };
        };
        pool.taken += 1;
        drop(pool);
        let done = catch_unwind(AssertUnwindSafe(|| self.work_on(&mut packet, units as isize)));
        let mut pool = self.pool.lock();
        pool.taken -= 1;
        pool.is_corrupt |= done.is_err();
        let (units, traced) = done.unwrap_or_default();
        pool.traced += traced;
        if !packet.is_empty() && !pool.is_cancelled && !pool.is_corrupt {
            if std::mem::take(&mut pool.is_wanted) {
                pool.packets.extend(packet.work.split().map(|work| Packet { work, ..Packet::default() }));
            }
            pool.packets.push_back(packet);
        }
        Turn::Worked(units)
    }

    fn edges(&self, fuel: isize) -> Watchful<'_> {
        Watchful { old: self.old, candidates: &self.candidates, referrers: Vec::new(), fuel }
    }

    fn layouts(&self) -> &'static Layouts {
        // SAFETY: only packets keep what comes from this, and they are dropped with `self`.
        unsafe { &*Arc::as_ptr(&self.layouts) }
    }

    /// Returns the units that it has done, in all and in tracing.
    fn work_on(&self, packet: &mut Packet, fuel: isize) -> (usize, usize) {
        let mut edges = self.edges(fuel);
        self.scan_promoted(packet, &mut edges);
        let for_tracing = edges.fuel;
        let mut marker =
            Marker { layouts: self.layouts(), large: self.large, edges, work: std::mem::take(&mut packet.work) };
        marker.run(&mut self.marks(), |_| ());
        packet.work = marker.work;
        self.candidates.remember(marker.edges.referrers.into_iter());
        ((fuel - marker.edges.fuel) as usize, (for_tracing - marker.edges.fuel) as usize)
    }

    fn scan_promoted(&self, Packet { promoted, work }: &mut Packet, edges: &mut Watchful<'_>) {
        let marks = self.marks();
        while let Some(mut span) = promoted.pop() {
            while span.start < span.end {
                if !edges.may_go_on() {
                    return promoted.push(span);
                }
                // SAFETY: the span is a run of objects, which stay put: old ones until marking ends, and young ones in a stop.
                unsafe { take_first_object(&mut span, self.layouts()) }.for_each(|slot| {
                    work.objects.extend(edges.follow(slot).filter(|object| !marks.get(object.start())));
                });
            }
        }
    }

    pub fn traced(&self) -> usize {
        self.pool.lock().traced
    }

    pub fn is_drained(&self) -> bool {
        let mut pool = self.pool.lock();
        let is_drained = pool.packets.is_empty() && pool.taken == 0;
        pool.was_drained |= is_drained;
        is_drained
    }

    /// Whether the pool has been found drained since the last stop, so that the next may end marking.
    pub fn was_drained(&self) -> bool {
        self.pool.lock().was_drained
    }

    /// For the end of a stop, which gives up if a turn has met a broken header.
    pub fn after_stop(&self) {
        let mut pool = self.pool.lock();
        pool.was_drained = false;
        if pool.is_corrupt {
            corrupt();
        }
    }

    /// Returns once no thread is marking, and none will.
    pub fn cancel(&self) {
        let mut pool = self.pool.lock();
        pool.is_cancelled = true;
        pool.packets.clear();
        drop(pool);
        wait_for(|| self.is_drained().then_some(()));
    }
}

impl Packet {
    fn is_empty(&self) -> bool {
        self.promoted.is_empty() && self.work.is_empty()
    }
}

#[cfg(test)]
mod tests;
