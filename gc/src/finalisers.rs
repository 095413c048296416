//! Finalisers: numbers that are queued when their targets have been collected. No object comes back to life, and no code
//! runs in a collection, so tracing knows nothing of them.

use std::collections::VecDeque;

use crate::address::{Address, Span};
use crate::roots::Scope;

struct Finaliser {
    target: Address,
    key: u64,
}

pub(crate) struct Finalisers {
    young_span: Span,
    /// Those whose targets are young, which are all that a minor collection visits.
    young: Vec<Finaliser>,
    old: Vec<Finaliser>,
    queue: VecDeque<u64>,
}

impl Finalisers {
    pub fn new(young_span: Span) -> Finalisers {
        Finalisers { young_span, young: Vec::new(), old: Vec::new(), queue: VecDeque::new() }
    }

    /// `target` is an object of the heap.
    pub fn add(&mut self, target: Address, key: u64) {
        let list = if self.young_span.holds(target) { &mut self.young } else { &mut self.old };
        list.push(Finaliser { target, key });
    }

    pub fn next_finalized(&mut self) -> Option<u64> {
        self.queue.pop_front()
    }

    pub fn targets(&self, scope: Scope) -> impl Iterator<Item = Address> {
        let old = if scope == Scope::All { &self.old[..] } else { &[] };
        self.young.iter().chain(old).map(|finaliser| finaliser.target)
    }

    /// `fate` gives a target's address from now on, or `None` if it is dead.
    pub fn update(&mut self, scope: Scope, fate: impl Fn(Address) -> Option<Address>) {
        let mut lasts = |finaliser: &mut Finaliser| {
            let target = fate(finaliser.target);
            match target {
                Some(target) => finaliser.target = target,
                None => self.queue.push_back(finaliser.key),
            }
            target.is_some()
        };
        if scope == Scope::All {
            self.old.retain_mut(&mut lasts);
        }
        self.young.retain_mut(lasts);
        self.old.extend(self.young.extract_if(.., |finaliser| !self.young_span.holds(finaliser.target)));
    }
}
