//! Weak references.
//!
//! A *holder* is an object whose first word is untraced and refers to its *target*. Tracing knows nothing of them: a
//! collection afterwards goes through the list of holders, and updates or clears each.

#![expect(unsafe_code)]

use std::sync::Arc;

use crate::address::{Address, Span};
use crate::by_address::{ByAddress, Key, Part};
use crate::displaced_hashes::DisplacedHashes;
use crate::finalisers::Finalisers;
use crate::object::{ObjectReference, Objects, Slot, StoppedWorld};
use crate::roots::Scope;

/// Each listed holder has a first word, and is where the list says: `add` asks for that, and `update` keeps it so.
pub struct WeakReferences {
    young_span: Span,
    /// A holder counts as young if it or its target may be.
    holders: ByAddress<()>,
    /// Their targets are weak references too.
    pub(crate) finalisers: Finalisers,
    pub(crate) hashes: Arc<DisplacedHashes>,
}

impl WeakReferences {
    pub(crate) fn new(young_span: Span) -> WeakReferences {
        let hashes = Arc::new(DisplacedHashes::new(young_span));
        WeakReferences { young_span, holders: ByAddress::default(), finalisers: Finalisers::new(young_span), hashes }
    }

    /// # Safety
    /// `holder` is an object with a writable first word. If it is static, it outlives the heap's last collection.
    pub(crate) unsafe fn add(&mut self, holder: Address) {
        self.holders.make_young(holder);
    }

    /// The first word of each holder in this scope.
    pub(crate) fn holders<'w>(&self, _: &'w StoppedWorld, scope: Scope) -> impl Iterator<Item = Slot<'w>> {
        // SAFETY: a listed holder has a first word, and no mutator is running.
        self.holders.objects(scope).map(|holder| unsafe { Slot::new(holder) })
    }

    /// The first span from this address on in which an old object has an entry of any kind.
    pub(crate) fn next_granule(&self, from: Address) -> Option<Span> {
        let each =
            [self.holders.next_granule(from), self.finalisers.next_granule(from), self.hashes.next_granule(from)];
        each.into_iter().flatten().min_by_key(|span| span.start)
    }

    /// `fate` says what has become of each of `objects`, or `None` if it is dead. Holders that are dead or cleared are
    /// forgotten, and the finalisers of dead targets are queued.
    pub fn update<'w, R: Into<Address>>(
        &mut self,
        scope: Scope,
        objects: Objects<'w>,
        fate: impl Fn(ObjectReference<'w>) -> Option<R>,
    ) {
        self.update_part(scope.into(), objects, fate, |_| ());
    }

    /// Also shows `settled` the word of each holder that minor collections will skip. Returns how many entries it visited.
    pub(crate) fn update_part<'w, R: Into<Address>>(
        &mut self,
        part: Part,
        objects: Objects<'w>,
        fate: impl Fn(ObjectReference<'w>) -> Option<R>,
        mut settled: impl FnMut(Slot<'w>),
    ) -> usize {
        let fate = |value| objects.of(value).map_or(Some(value), |object| fate(object).map(R::into));
        let holders = self.holders.update(part, |holder, ()| {
            let holder = fate(holder)?;
            // SAFETY: a holder has a first word, and the plan, which alone is lent this list, has said where it is now.
            let word = unsafe { Slot::new(holder) };
            let target = fate(word.load()).unwrap_or(Address::NULL);
            word.store(target);
            let is_young = self.young_span.holds(holder) || self.young_span.holds(target);
            if !is_young {
                settled(word);
            }
            (target != Address::NULL).then_some(Key { object: holder, is_young })
        });
        holders + self.finalisers.update(part, fate) + self.hashes.update(part, fate)
    }
}
