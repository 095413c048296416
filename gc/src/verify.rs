//! The heap verifier. It trusts no word that it reads, and shares no tracing with the collectors.
//!
//! It first walks the occupied spans to learn where objects start. It then traces from the roots and the remembered
//! set, and checks each reference before following it.

use std::io;

use sidle_abi::WORD;

use crate::address::{Address, Span};
use crate::error::{Fault, Problem};
use crate::host::HostRoots;
use crate::memory::{Bitmap, Bits};
use crate::object::{FORWARDED, Slot, StoppedWorld};
use crate::plan::{Barrier, Cycles, Plan};
use crate::roots::{Roots, Scope};
use crate::stats::Kind;
use crate::weak::WeakReferences;

/// Both bitmaps go by the address of an object's header, and are clear between checks.
pub(crate) struct Verifier {
    starts: Bitmap,
    reached: Bitmap,
    pending: Vec<Address>,
    /// Where pinned arrays lie, once there has been one. A root may hold any address there as a plain pointer.
    pub pinned: Span,
}

/// What one check covers.
struct Check<'a> {
    world: &'a StoppedWorld,
    plan: &'a dyn Plan,
    cycles: Option<&'a dyn Cycles>,
    /// The objects here are traced. Others need only lie in an occupied span.
    traced: Span,
    young: Span,
    remembered: Vec<Address>,
}

impl Verifier {
    pub fn new(heap: Span) -> io::Result<Verifier> {
        let (starts, reached) = (Bitmap::new(heap)?, Bitmap::new(heap)?);
        Ok(Verifier { starts, reached, pending: Vec::new(), pinned: Span::default() })
    }

    /// Checks all that a collection of this kind would trace. Every buffer has been given back.
    pub fn check(
        &mut self,
        plan: &mut dyn Plan,
        roots: &HostRoots<'_>,
        weak: &WeakReferences,
        kind: Kind,
    ) -> Result<(), Fault> {
        let (world, young) = (roots.world, roots.young);
        let (scope, traced) =
            if kind == Kind::Minor { (Scope::Young, young) } else { (Scope::All, self.starts.covered()) };
        let remembered = match plan.barrier() {
            Barrier::None => Vec::new(),
            Barrier::Generational(remembered) => remembered.sorted(),
        };
        let (plan, cycles): (&dyn Plan, _) = match plan.cycles() {
            Some(cycles) => (cycles, Some(&*cycles)),
            None => (plan, None),
        };
        let (check, occupied) = (Check { world, plan, cycles, traced, young, remembered }, plan.occupied(kind));
        occupied.iter().try_for_each(|&span| self.find_objects(world, span))?;
        self.check_roots(&check, roots)?;
        for &slot in &check.remembered {
            self.check_slot(&check, world.slot_at(slot), || format!("the remembered slot at {slot}"))?;
        }
        while let Some(reference) = self.pending.pop() {
            self.check_fields(&check, reference)?;
        }
        for holder in weak.holders(world, scope) {
            self.check_value(&check, holder.address(), || "the list of weak references".into())?;
            self.check_value(&check, holder.load(), || format!("the weak reference at {}", holder.address()))?;
        }
        for target in weak.finalisers.targets(scope) {
            self.check_value(&check, target, || "the list of finalisers".into())?;
        }
        for span in occupied {
            self.starts.clear(span);
            self.reached.clear(span);
        }
        Ok(())
    }

    fn find_objects(&mut self, world: &StoppedWorld, span: Span) -> Result<(), Fault> {
        let mut address = span.start;
        while address < span.end {
            let header = world.header_at(address);
            let bytes = if header.0 as usize & FORWARDED != 0 {
                header.0 as usize - FORWARDED
            } else if world.layouts().is_sound(header) {
                self.starts.set(address);
                world.layouts().object_bytes(header)
            } else {
                0
            };
            let fits = bytes.is_multiple_of(WORD) && (WORD..=span.end - address).contains(&bytes);
            if !fits {
                let place = format!("the header at {address}");
                return Err(fault(place, Address(header.0 as usize), Problem::BrokenHeader));
            }
            address += bytes;
        }
        Ok(())
    }

    fn check_roots(&mut self, check: &Check<'_>, roots: &HostRoots<'_>) -> Result<(), Fault> {
        let mut first_bad = None;
        roots.scan(Scope::All, self.starts.covered(), &mut |group| {
            if first_bad.is_none() {
                let bad = |&slot: &Slot<'_>| {
                    let fault = self.check_slot(check, slot, String::new).err()?;
                    (!self.pinned.contains(slot.load())).then_some((slot.address(), fault))
                };
                first_bad = group.bases.iter().find_map(bad);
            }
        });
        let Some((slot, fault)) = first_bad else { return Ok(()) };
        let place = roots.host.describe_root(slot).unwrap_or_else(|| format!("the root at {slot}"));
        Err(Fault { place, ..fault })
    }

    fn check_fields(&mut self, check: &Check<'_>, reference: Address) -> Result<(), Fault> {
        let header = check.world.header_at(reference - WORD);
        if !header.is_laid_out() {
            return self.check_slots(
                check,
                reference,
                check.world.slots(Span::at(reference, header.references() * WORD)),
            );
        }
        let layout = &check.world.layouts().of(header).layout;
        let offsets = layout.slots(0..layout.bytes(header.length() as u32));
        self.check_slots(check, reference, offsets.map(|offset| check.world.slot_at(reference + offset as usize)))
    }

    fn check_slots<'w>(
        &mut self,
        check: &Check<'_>,
        reference: Address,
        slots: impl Iterator<Item = Slot<'w>>,
    ) -> Result<(), Fault> {
        for slot in slots {
            let place = || format!("slot {} of the object at {reference}", (slot.address() - reference) / WORD);
            let value = self.check_slot(check, slot, place)?;
            let old_to_young = check.young.holds(value) && !check.young.contains(slot.address());
            if old_to_young && check.remembered.binary_search(&slot.address()).is_err() {
                return Err(fault(place(), value, Problem::MissingBarrier));
            }
        }
        Ok(())
    }

    /// Checks and returns the value in `slot`, and queues its object if that is new.
    #[inline]
    fn check_slot(&mut self, check: &Check<'_>, slot: Slot<'_>, place: impl Fn() -> String) -> Result<Address, Fault> {
        let value = slot.load();
        if self.check_value(check, value, &place)? && !self.reached.get(value - WORD) {
            if check.cycles.is_some_and(|cycles| cycles.is_dead(value)) {
                return Err(fault(place(), value, Problem::Unmarked));
            }
            self.reached.set(value - WORD);
            self.pending.push(value);
        }
        Ok(value)
    }

    /// Returns whether the value is the reference of an object that is to be traced.
    #[inline]
    fn check_value(&self, check: &Check<'_>, value: Address, place: impl Fn() -> String) -> Result<bool, Fault> {
        if !self.starts.covered().holds(value) {
            return Ok(false);
        }
        let start = value - WORD;
        let traced = check.traced.contains(start);
        let plausible = if traced { self.starts.get(start) } else { check.plan.occupies(start) };
        if !plausible {
            let problem = if check.plan.occupies(start) { Problem::NoObject } else { Problem::Vacated };
            return Err(fault(place(), value, problem));
        }
        Ok(traced)
    }
}

/// The heap fills in when it was found.
fn fault(place: String, value: Address, problem: Problem) -> Fault {
    Fault { collection: 0, after: false, place, value: value.0, problem }
}
