//! The heap verifier. It trusts no word that it reads, and shares no tracing with the collectors.
//!
//! It first walks the occupied spans to learn where objects start. It then traces from the roots and the remembered
//! set, and checks each reference before following it.

use std::io;

use crate::error::Problem;
use crate::memory::{Bitmap, Span, load};
use crate::object;
use crate::roots::{Roots, Task};
use crate::spaces::Spaces;
use crate::stats::Kind;
use crate::weak::WeakReferences;
use sidle_abi::WORD;

pub(crate) struct Finding {
    pub place: String,
    pub value: usize,
    pub problem: Problem,
}

/// Both bitmaps go by the address of an object's header, and are clear between checks.
pub(crate) struct Verifier {
    starts: Bitmap,
    reached: Bitmap,
    pending: Vec<usize>,
}

/// What one check covers.
struct Scope<'a> {
    spaces: &'a dyn Spaces,
    /// The objects here are traced. Others need only lie in an occupied span.
    traced: Span,
    young: Span,
    remembered: Vec<usize>,
}

impl Verifier {
    pub fn new(heap: Span) -> io::Result<Verifier> {
        Ok(Verifier { starts: Bitmap::new(heap)?, reached: Bitmap::new(heap)?, pending: Vec::new() })
    }

    /// Checks all that a collection of this kind would trace. The world is stopped and its buffers are retired.
    pub fn check(
        &mut self,
        spaces: &dyn Spaces,
        roots: &Roots<'_>,
        weak: &WeakReferences,
        kind: Kind,
    ) -> Result<(), Finding> {
        let traced = if kind == Kind::Minor { roots.young } else { self.starts.covered() };
        let scope = Scope { spaces, traced, young: roots.young, remembered: spaces.remembered() };
        let occupied = spaces.occupied(kind);
        occupied.iter().try_for_each(|&span| self.find_objects(span))?;
        self.check_roots(&scope, roots)?;
        for &slot in &scope.remembered {
            self.check_slot(&scope, slot, || format!("the remembered slot at {slot:#x}"))?;
        }
        while let Some(reference) = self.pending.pop() {
            self.check_fields(&scope, reference)?;
        }
        for holder in weak.holders(kind) {
            self.check_value(&scope, holder, || "the list of weak references".into())?;
            // SAFETY: the holder is an object, and has a first word.
            self.check_value(&scope, unsafe { load(holder) }, || format!("the weak reference at {holder:#x}"))?;
        }
        for span in occupied {
            self.starts.clear(span);
            self.reached.clear(span);
        }
        Ok(())
    }

    fn find_objects(&mut self, span: Span) -> Result<(), Finding> {
        let mut address = span.start;
        while address < span.end {
            // SAFETY: an occupied span is readable.
            let header = unsafe { object::header(address + WORD) };
            let bytes = object::filler_bytes(header).unwrap_or_else(|| {
                self.starts.set(address);
                header.allocation_bytes()
            });
            let fits = bytes.is_multiple_of(WORD) && (WORD..=span.end - address).contains(&bytes);
            if !fits || self.starts.get(address) && header.references() > header.payload_words() {
                let place = format!("the header at {address:#x}");
                return Err(Finding { place, value: header.0 as usize, problem: Problem::BrokenHeader });
            }
            address += bytes;
        }
        Ok(())
    }

    fn check_roots(&mut self, scope: &Scope<'_>, roots: &Roots<'_>) -> Result<(), Finding> {
        let heap = self.starts.covered();
        let mut first_bad = None;
        let mut check = |slot| {
            if first_bad.is_none() {
                first_bad = self.check_slot(scope, slot, String::new).err().map(|finding| (slot, finding));
            }
        };
        roots.visit(heap, Task::Verify(&mut check));
        let Some((slot, finding)) = first_bad else { return Ok(()) };
        let place = roots.host.describe_root(slot as *const usize).unwrap_or_else(|| format!("the root at {slot:#x}"));
        Err(Finding { place, ..finding })
    }

    fn check_fields(&mut self, scope: &Scope<'_>, reference: usize) -> Result<(), Finding> {
        // SAFETY: `find_objects` saw that this object lies within an occupied span.
        let header = unsafe { object::header(reference) };
        for slot in object::slots(reference, header).words() {
            let place = || format!("slot {} of the object at {reference:#x}", (slot - reference) / WORD);
            let value = self.check_slot(scope, slot, place)?;
            let old_to_young = scope.young.holds(value) && !scope.young.contains(slot);
            if old_to_young && scope.remembered.binary_search(&slot).is_err() {
                return Err(Finding { place: place(), value, problem: Problem::MissingBarrier });
            }
        }
        Ok(())
    }

    /// Checks and returns the value in `slot`, and queues its object if that is new.
    #[inline]
    fn check_slot(&mut self, scope: &Scope<'_>, slot: usize, place: impl Fn() -> String) -> Result<usize, Finding> {
        // SAFETY: the slot is a root, or lies in the heap's accessible memory.
        let value = unsafe { load(slot) };
        if self.check_value(scope, value, place)? && !self.reached.get(value - WORD) {
            self.reached.set(value - WORD);
            self.pending.push(value);
        }
        Ok(value)
    }

    /// Returns whether the value is the reference of an object that is to be traced.
    #[inline]
    fn check_value(&self, scope: &Scope<'_>, value: usize, place: impl Fn() -> String) -> Result<bool, Finding> {
        if !self.starts.covered().holds(value) {
            return Ok(false);
        }
        let start = value - WORD;
        let traced = scope.traced.contains(start);
        let plausible = if traced { self.starts.get(start) } else { scope.spaces.occupies(start) };
        if !plausible {
            let problem = if scope.spaces.occupies(start) { Problem::NoObject } else { Problem::Vacated };
            return Err(Finding { place: place(), value, problem });
        }
        Ok(traced)
    }
}
