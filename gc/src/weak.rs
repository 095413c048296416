//! Weak references.
//!
//! A *holder* is an object whose first word is untraced and refers to its *target*. Tracing knows nothing of them: a
//! collection afterwards goes through the list of holders, and updates or clears each.

use crate::memory::{Span, load, store};
use crate::stats::Kind;

#[derive(Default)]
pub(crate) struct WeakReferences {
    /// The holders that may be young or have a young target.
    young: Vec<usize>,
    old: Vec<usize>,
}

impl WeakReferences {
    pub fn add(&mut self, holder: usize) {
        self.young.push(holder);
    }

    /// The holders that a collection of this kind concerns.
    pub fn holders(&self, kind: Kind) -> impl Iterator<Item = usize> {
        let old = if kind == Kind::Full { &self.old[..] } else { &[] };
        self.young.iter().chain(old).copied()
    }

    /// `fate` says where an object now is, or `None` if it is dead. Holders that are dead or cleared are forgotten.
    ///
    /// # Safety
    /// The world is stopped, and `fate` is right.
    pub unsafe fn update(&mut self, kind: Kind, young: Span, fate: impl Fn(usize) -> Option<usize>) {
        let old = if kind == Kind::Full { std::mem::take(&mut self.old) } else { Vec::new() };
        for holder in std::mem::take(&mut self.young).into_iter().chain(old).filter_map(&fate) {
            // SAFETY: the caller's promise, and a holder has a first word.
            let target = unsafe {
                let target = fate(load(holder));
                store(holder, target.unwrap_or(0));
                target
            };
            match target {
                Some(target) if young.contains(holder) || young.contains(target) => self.young.push(holder),
                Some(_) => self.old.push(holder),
                None => {}
            }
        }
    }
}
