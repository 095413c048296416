//! One stop: a minor collection, with whatever the cycle needs the world stopped for.

#![expect(unsafe_code)]

use std::sync::Arc;
use std::time::Instant;

use super::super::Generational;
use super::super::scavenge::{Scavenger, Tally};
use super::evacuation::Evacuated;
use super::goal::{Budget, Goal};
use super::marking::Marking;
use super::{Concurrent, Step};
use crate::address::{Address, Span};
use crate::by_address::Part;
use crate::memory::time_on_core;
use crate::object::ObjectReference;
use crate::plan::{Cycles, Outcome, Pause, Plan, Request};
use crate::roots::Scope;
use crate::sharing::Workers;
use crate::stats::{Cause, Kind};
use crate::weak::WeakReferences;

/// An entry of a weak table takes as long as this many units of marking.
const UNITS_PER_WEAK_ENTRY: usize = 8;

impl Concurrent {
    pub(super) fn stop(&mut self, mut pause: Pause<'_>, request: Request) -> Outcome {
        let (began, allocated) = (Instant::now(), self.base.young.nursery.used().bytes());
        let was_full = allocated > self.base.young.nursery.capacity() / 2;
        let starts_cycle = matches!(self.step, Step::Idle) && self.is_cycle_due();
        let units = Goal::stress_units(self.base.old.used_bytes(), self.pacer.recent_promotion() + self.born_old);
        self.base.old.regions.log = Some(Vec::new());
        let evacuated = self.evacuate(pause.world, self.goal.share(began, 0.15, units));

        // A smaller nursery would not make up for time that the thread spends without a core.
        let copying = self.goal.may_overrun(allocated, self.pacer.recent_promotion()).then(time_on_core);
        let old_bytes = self.base.old.used_bytes();
        // A young object that only dead ones refer to would be marked if it were promoted later.
        let (tally, roots) = self.scavenge(&pause, self.base.policy.ages() && !starts_cycle, &evacuated);
        let mut copies = self.base.old.regions.log.take().expect("the log was started");
        copies.retain(|span| span.bytes() > 0);
        self.mark_new(copies.iter().copied());
        let took = copying.map(|began| time_on_core() - began);
        let (budget, was_marking) = (self.goal.share(began, 0.55, units), matches!(self.step, Step::Marking { .. }));
        if was_marking {
            self.go_on_marking(&pause, roots, copies, budget);
        } else if self.is_watching() {
            self.update_copies(pause.world, copies.into_iter().chain([self.base.young.spare.used()]), &evacuated);
        }
        // Stress lets the program read weak references before any is cleared.
        self.update_weak(&mut pause, &evacuated, Some(budget).filter(|_| !(was_marking && self.goal.is_stress)));
        let mut outcome = self.base.flip(request, old_bytes, &tally);
        self.free_vacated(&evacuated);
        outcome.copied += evacuated.bytes;
        outcome.objects_moved += evacuated.objects;

        self.pacer.note_allocation(allocated, outcome.promoted);
        self.pacer.note_promotion(outcome.promoted);
        if starts_cycle {
            self.start_cycle(&pause);
        } else if matches!(self.step, Step::Evacuating { region } if self.candidates.first_from(region).is_none()) {
            self.end_cycle();
            (outcome.kind, outcome.survived) = (Kind::Full, self.pacer.live());
        }
        if let Some(took) = took.filter(|_| request.cause == Cause::Allocation && was_full) {
            self.base.policy.cap_nursery(self.goal.fitting_nursery(allocated, took));
        }
        (self.active_threads, self.born_old) = (request.active_threads, 0);
        self.stress_units = self.goal.is_stress.then_some(units);
        Outcome { nursery: self.open_nursery(), ..outcome }
    }

    /// Copies the young objects that are alive. Also returns the old ones that the roots refer to, if the cycle is marking.
    fn scavenge(&mut self, pause: &Pause<'_>, ages: bool, evacuated: &Evacuated) -> (Tally, Vec<Address>) {
        let (is_watching, is_marking) = (self.is_watching(), matches!(self.step, Step::Marking { .. }));
        let (heap, mut tally, mut shaded) = (pause.world.objects(self.reservation()), Tally::default(), Vec::new());
        let (Generational { young, old, remembered, .. }, candidates) = (&mut self.base, &self.candidates);
        let (condemned, aging_bytes) = (young.condemned(), if ages { young.aging_bytes() } else { 0 });
        let mut scavenger = Scavenger::new(pause.world, young, &mut old.regions, &mut old.large);
        scavenger.remembered(remembered, usize::MAX, Workers::SERIAL);
        if is_watching {
            scavenger.age_up_to(aging_bytes);
            let scope = if candidates.sees_all_roots && evacuated.objects > 0 { Scope::All } else { Scope::Young };
            tally.roots = pause.roots.trace(scope, heap, |object| {
                if condemned.contains(object.address()) {
                    return scavenger.copy(object);
                }
                shaded.extend(is_marking.then_some(object.address()));
                let Some(region) = candidates.region_of(object.address()) else { return object };
                evacuated.copy_of(object, region).unwrap_or_else(|| {
                    if !candidates.sees_all_roots && !pause.review.show_again(self.goal.repeated_groups()) {
                        candidates.pin(region);
                    }
                    object
                })
            });
        } else {
            scavenger.roots(pause.roots, aging_bytes, Workers::SERIAL);
        }
        scavenger.drain(&mut tally);
        (tally, shaded)
    }

    /// Marking ends if nothing is left to mark now. Every root has then been shown since it last changed, every store to an old
    /// object is logged, and every young object has been scanned. So no reachable object refers to one that is not marked.
    fn go_on_marking(&mut self, pause: &Pause<'_>, mut roots: Vec<Address>, promoted: Vec<Span>, budget: Budget) {
        let (Step::Marking { marking, is_reviewed }, old) = (&mut self.step, &self.base.old) else { return };
        *is_reviewed = *is_reviewed
            || pause.review.go_on(old.span(), self.goal.reviewed_groups(), &mut |group| {
                for root in group.bases.iter().map(|slot| slot.load()) {
                    let region = self.candidates.region_of(root).filter(|_| !self.candidates.sees_all_roots);
                    region.into_iter().for_each(|region| self.candidates.pin(region));
                    roots.push(root);
                }
            });
        let is_plain_pointer = |root: Address| old.large.area().contains(root) && old.large.is_plain_pointer(root);
        marking.shade(roots.into_iter().filter(|&root| !is_plain_pointer(root)));
        let has_ended = if *is_reviewed && marking.was_drained() {
            marking.scan_now([promoted, vec![self.base.young.spare.used()]].concat());
            marking.work(budget)
        } else {
            marking.scan_later(promoted);
            false
        };
        let marking = marking.clone();
        marking.after_stop();
        if has_ended {
            self.pacer.end_marking(marking.traced(), self.taken_bytes());
            self.step = Step::Clearing { from: Address::NULL };
        } else if self.helper.has_started() && self.has_idle_core() {
            self.helper.mark(&marking);
        }
    }

    /// Updates the weak references that young or evacuated objects are part of, and clears some of the others.
    fn update_weak(&mut self, pause: &mut Pause<'_>, evacuated: &Evacuated, budget: Option<Budget>) {
        let (heap, condemned) = (pause.world.objects(self.reservation()), self.base.young.condemned());
        let fate = |object| {
            let reference = ObjectReference::address(object);
            match self.candidates.region_of(reference) {
                _ if condemned.contains(reference) => object.forwarding().copy(),
                _ if self.is_dead(reference) => None,
                region => region.and_then(|region| evacuated.copy_of(object, region)).or(Some(object)),
            }
        };
        let update = |weak: &mut WeakReferences, part| {
            let mut words = Vec::new();
            let count = weak.update_part(part, heap, fate, |word| words.push((word.address(), word.load())));
            self.candidates.remember(words.into_iter());
            count
        };
        update(pause.weak, Part::Young);
        let regions = &self.base.old.regions;
        for &(region, _) in &evacuated.regions {
            update(pause.weak, Part::Old(Span::at(regions.start(region), regions.region_bytes())));
        }
        let (&Step::Clearing { mut from }, Some(mut budget)) = (&self.step, budget) else { return };
        while let Some(granule) = pause.weak.next_granule(from) {
            from = granule.end;
            if !budget.spend(update(pause.weak, Part::Old(granule)) * UNITS_PER_WEAK_ENTRY) {
                break;
            }
        }
        self.step =
            if pause.weak.next_granule(from).is_some() { Step::Clearing { from } } else { Step::Purging { region: 0 } };
    }

    /// No object is young.
    fn start_cycle(&mut self, pause: &Pause<'_>) {
        self.started += 1;
        let is_shrinking = self.pacer.start_marking(self.taken_bytes());
        self.candidates = Arc::new(self.choose_candidates(is_shrinking));
        // SAFETY: only later steps move or free old objects, and a full collection cancels marking first.
        let marking =
            unsafe { Marking::new(&mut self.base.old, pause.world.shared_layouts(), self.candidates.clone()) };
        self.step = Step::Marking { marking: Arc::new(marking), is_reviewed: false };
        pause.review.restart();
    }

    fn end_cycle(&mut self) {
        (self.step, self.candidates, self.completed) = (Step::Idle, Arc::default(), self.started);
        self.pacer.consider_shrinking(self.freed_by_evacuating(self.sparse_regions()), self.taken_bytes());
    }

    /// Returns its size, which is zero if only a full collection can help.
    fn open_nursery(&mut self) -> usize {
        let Generational { young, old, policy, .. } = &mut self.base;
        policy.after_minor();
        let bytes = policy.nursery_beside(old.committed_bytes(), young.survivors.used().bytes());
        young.nursery.set_capacity(if self.pacer.is_starved() { 0 } else { bytes });
        young.nursery.free().bytes()
    }
}
