//! Weak references.
//!
//! A *holder* is an object whose first word is untraced and refers to its *target*. Tracing knows nothing of them: a
//! collection afterwards goes through the list of holders, and updates or clears each.

use std::sync::atomic::AtomicUsize;

use crate::memory::{Span, load, store};
use crate::stats::Kind;

/// A holder's first word, which one thread may set while another reads it.
///
/// # Safety
/// `holder` has a first word, and does not move while the result is in use.
pub(crate) unsafe fn word_of<'a>(holder: usize) -> &'a AtomicUsize {
    // SAFETY: the caller's promise.
    unsafe { AtomicUsize::from_ptr(holder as *mut usize) }
}

#[derive(Default)]
pub(crate) struct WeakReferences {
    /// The holders that may be young or have a young target.
    young: Holders,
    old: Holders,
}

/// A holder that is set again is listed again, so the list is rid of repeats whenever it has doubled.
#[derive(Default)]
struct Holders {
    list: Vec<usize>,
    distinct: usize,
}

impl Holders {
    fn push(&mut self, holder: usize) {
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
    pub fn add(&mut self, holder: usize) {
        self.young.push(holder);
    }

    /// The holders that a collection of this kind concerns.
    pub fn holders(&self, kind: Kind) -> impl Iterator<Item = usize> {
        let old = if kind == Kind::Full { &self.old.list[..] } else { &[] };
        self.young.list.iter().chain(old).copied()
    }

    /// `fate` says what a reference has become, or `None` if its object is dead. Holders that are dead or cleared are
    /// forgotten.
    ///
    /// # Safety
    /// The world is stopped, and `fate` is right.
    pub unsafe fn update(&mut self, kind: Kind, young: Span, fate: impl Fn(usize) -> Option<usize>) {
        let mut holders = std::mem::take(&mut self.young);
        if kind == Kind::Full {
            holders.list.append(&mut std::mem::take(&mut self.old).list);
        }
        // A second visit would take the target's new address for its old one.
        holders.drop_repeats();
        for holder in holders.list.into_iter().filter_map(&fate) {
            // SAFETY: the caller's promise, and a holder has a first word.
            let target = unsafe {
                let target = fate(load(holder)).unwrap_or(0);
                store(holder, target);
                target
            };
            match target {
                0 => {}
                _ if young.holds(holder) || young.holds(target) => self.young.push(holder),
                _ => self.old.push(holder),
            }
        }
    }
}
