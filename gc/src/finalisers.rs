//! Finalisers: numbers that are queued when their targets have been collected. No object comes back to life, and no code
//! runs in a collection, so tracing knows nothing of them.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::address::{Address, Span};
use crate::by_address::{ByAddress, Key, Part};
use crate::roots::Scope;

#[derive(Clone, Copy)]
struct Finaliser {
    /// Those that die together are queued in this order, which owes nothing to addresses.
    serial: u64,
    key: u64,
}

#[derive(Default)]
pub(crate) struct Finalisers {
    young_span: Span,
    by_target: ByAddress<SmallVec<[Finaliser; 1]>>,
    added: u64,
    queue: VecDeque<u64>,
}

impl Finalisers {
    pub fn new(young_span: Span) -> Finalisers {
        Finalisers { young_span, ..Finalisers::default() }
    }

    /// `target` is an object of the heap.
    pub fn add(&mut self, target: Address, key: u64) {
        self.added += 1;
        let place = Key { object: target, is_young: self.young_span.holds(target) };
        self.by_target.entry(place).push(Finaliser { serial: self.added, key });
    }

    pub fn next_finalized(&mut self) -> Option<u64> {
        self.queue.pop_front()
    }

    pub fn targets(&self, scope: Scope) -> impl Iterator<Item = Address> {
        self.by_target.objects(scope)
    }

    pub fn next_granule(&self, from: Address) -> Option<Span> {
        self.by_target.next_granule(from)
    }

    /// `fate` gives a target's address from now on, or `None` if it is dead. Returns how many targets there were.
    pub fn update(&mut self, part: Part, fate: impl Fn(Address) -> Option<Address>) -> usize {
        let mut due = Vec::new();
        let count = self.by_target.update(part, |target, finalisers| {
            let Some(object) = fate(target) else {
                due.extend_from_slice(finalisers);
                return None;
            };
            Some(Key { object, is_young: self.young_span.holds(object) })
        });
        due.sort_unstable_by_key(|finaliser| finaliser.serial);
        self.queue.extend(due.iter().map(|finaliser| finaliser.key));
        count
    }
}
