//! Weak references.
//!
//! A *holder* is an object whose first word is untraced and refers to its *target*. Tracing knows nothing of them: a
//! collection afterwards goes through the list of holders, and updates or clears each.

#![expect(unsafe_code)]

use std::sync::Arc;

use crate::address::{Address, Span};
use crate::displaced_hashes::DisplacedHashes;
use crate::finalisers::Finalisers;
use crate::object::{ObjectReference, Objects, Slot, StoppedWorld};
use crate::roots::Scope;

/// Each listed holder has a first word, and is where the list says: `add` asks for that, and `update` keeps it so.
pub struct WeakReferences {
    young_span: Span,
    /// The holders that may be young or have a young target.
    young: Holders,
    old: Holders,
    /// Their targets are weak references too.
    pub(crate) finalisers: Finalisers,
    pub(crate) hashes: Arc<DisplacedHashes>,
}

/// A holder that is set again is listed again, so the list is rid of repeats whenever it has doubled.
#[derive(Default)]
struct Holders {
    list: Vec<Address>,
    distinct: usize,
}

impl Holders {
    fn push(&mut self, holder: Address) {
        if self.list.len() > 2 * self.distinct {
            self.drop_repeats();
        }
        self.list.push(holder);
    }

    fn drop_repeats(&mut self) {
        // The list is mostly ascending runs, which this sort merges in linear time.
        self.list.sort();
        self.list.dedup();
        self.distinct = self.list.len();
    }
}

impl WeakReferences {
    pub(crate) fn new(young_span: Span) -> WeakReferences {
        let ((young, old), hashes) = (Default::default(), Arc::new(DisplacedHashes::new(young_span)));
        WeakReferences { young_span, young, old, finalisers: Finalisers::new(young_span), hashes }
    }

    /// # Safety
    /// `holder` is an object with a writable first word. If it is static, it outlives the heap's last collection.
    pub(crate) unsafe fn add(&mut self, holder: Address) {
        self.young.push(holder);
    }

    /// The first word of each holder in this scope.
    pub(crate) fn holders<'w>(&self, _: &'w StoppedWorld, scope: Scope) -> impl Iterator<Item = Slot<'w>> {
        let old = if scope == Scope::All { &self.old.list[..] } else { &[] };
        // SAFETY: a listed holder has a first word, and no mutator is running.
        self.young.list.iter().chain(old).map(|&holder| unsafe { Slot::new(holder) })
    }

    /// `fate` says what has become of each of `objects`, or `None` if it is dead. Holders that are dead or cleared are
    /// forgotten, and the finalisers of dead targets are queued.
    pub fn update<'w, R: Into<Address>>(
        &mut self,
        scope: Scope,
        objects: Objects<'w>,
        fate: impl Fn(ObjectReference<'w>) -> Option<R>,
    ) {
        let fate = |value| objects.of(value).map_or(Some(value), |object| fate(object).map(R::into));
        self.finalisers.update(scope, fate);
        self.hashes.update(scope, fate);
        let mut holders = std::mem::take(&mut self.young);
        if scope == Scope::All {
            holders.list.append(&mut std::mem::take(&mut self.old).list);
        }
        // A second visit would take the target's new address for its old one.
        holders.drop_repeats();
        for holder in holders.list.into_iter().filter_map(&fate) {
            // SAFETY: a holder has a first word, and the plan, which alone is lent this list, has said where it is now.
            let word = unsafe { Slot::new(holder) };
            let target = fate(word.load()).unwrap_or(Address::NULL);
            word.store(target);
            match target {
                Address::NULL => {}
                _ if self.young_span.holds(holder) || self.young_span.holds(target) => self.young.push(holder),
                _ => self.old.push(holder),
            }
        }
    }
}
