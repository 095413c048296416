//! The roots as a plan sees them: groups of slots, to which it applies a visitor of its own.

use rustc_hash::FxHashSet;

use crate::address::{Address, Span};
use crate::object::{ObjectReference, Objects, Slot};

/// Which objects a pass over the roots or the weak references is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Only young ones, so whatever is known to refer to none may be skipped.
    Young,
    All,
}

/// The roots of one frame, or some that belong to no thread.
#[derive(Clone, Copy)]
pub struct RootGroup<'a> {
    pub is_global: bool,
    pub bases: &'a [Slot<'a>],
    /// The slot of each derived pointer, with the one among `bases` that holds its base.
    pub derived: &'a [(Slot<'a>, Slot<'a>)],
}

/// All roots of a stopped world.
pub trait Roots {
    /// Yields each root that refers into `watched`, once. Returns how many frames it went through.
    fn scan(&self, scope: Scope, watched: Span, visit: &mut dyn FnMut(&RootGroup<'_>)) -> usize;
}

/// Shows a cycle every root, though no stop has time for all of them.
///
/// A pass of [`Scope::Young`] shows each root that has changed since the last. The others are *reviewed*, some in each stop.
pub trait Review {
    fn restart(&self);

    /// After this stop's own pass, yields about `groups` more of those, which must be left as they are. Returns whether all
    /// have been shown since the restart.
    fn go_on(&self, watched: Span, groups: usize, visit: &mut dyn FnMut(&RootGroup<'_>)) -> bool;

    /// During a pass of [`Scope::Young`], has the next one yield the current group too. Returns false instead if this pass
    /// has been through more than `groups`.
    fn show_again(&self, groups: usize) -> bool;
}

/// All bases but those in these slots. It is only for marking, and may leave out derived pointers.
pub(crate) struct RootsWithout<'r> {
    pub roots: &'r dyn Roots,
    pub slots: FxHashSet<Address>,
}

impl Roots for RootsWithout<'_> {
    fn scan(&self, scope: Scope, watched: Span, visit: &mut dyn FnMut(&RootGroup<'_>)) -> usize {
        if self.slots.is_empty() {
            return self.roots.scan(scope, watched, visit);
        }
        self.roots.scan(scope, watched, &mut |group| {
            for &slot in group.bases.iter().filter(|slot| !self.slots.contains(&slot.address())) {
                visit(&RootGroup { is_global: group.is_global, bases: &[slot], derived: &[] });
            }
        })
    }
}

/// What one pass over the roots met.
#[derive(Clone, Copy, Default)]
pub struct Visited {
    pub frames: usize,
    pub derived_relocated: u64,
}

impl dyn Roots + '_ {
    /// Replaces each root that refers to one of `objects` with what `visit` returns for it. A derived pointer moves as
    /// far as its base, so it may point anywhere (Diwan, Moss and Hudson, "Compiler Support for Garbage Collection in a
    /// Statically Typed Language", 1992).
    #[inline]
    pub fn trace<'w, R: Into<Address>>(
        &self,
        scope: Scope,
        objects: Objects<'w>,
        mut visit: impl FnMut(ObjectReference<'w>) -> R,
    ) -> Visited {
        let mut derived = DerivedPointers::default();
        let frames = self.scan(scope, objects.span(), &mut |group| {
            if !group.derived.is_empty() {
                derived.note_bases(group);
            }
            for &slot in group.bases {
                if let Some(object) = objects.referent(slot) {
                    slot.store(visit(object));
                }
            }
            if !group.derived.is_empty() {
                derived.follow_bases(group);
            }
        });
        Visited { frames, derived_relocated: derived.relocated }
    }
}

/// Few frames have any, so this is kept out of the loop over the roots.
#[derive(Default)]
struct DerivedPointers {
    old_bases: Vec<Address>,
    relocated: u64,
}

impl DerivedPointers {
    #[cold]
    fn note_bases(&mut self, group: &RootGroup<'_>) {
        self.old_bases.extend(group.derived.iter().map(|(_, base)| base.load()));
    }

    #[cold]
    fn follow_bases(&mut self, group: &RootGroup<'_>) {
        for (&(derived, base), old_base) in group.derived.iter().zip(self.old_bases.drain(..)) {
            let distance = base.load() - old_base;
            derived.store(derived.load() + distance);
            self.relocated += u64::from(distance != 0);
        }
    }
}
