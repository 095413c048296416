//! The references that an embedder holds. They are roots, so the collector keeps their objects and updates them.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use sidle_gc::RootVisitor;

use super::Thread;
use crate::builtins::Word;

#[derive(Default)]
pub struct HandleTable(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    /// Null where free.
    references: Vec<usize>,
    free: BTreeSet<usize>,
}

/// One slot of a table. Making or reading one takes a [`Thread`], so no collection is under way. Any thread may drop
/// one, at any time, since a root that goes between two passes of a collection does no harm.
pub struct Root {
    table: Arc<HandleTable>,
    slot: usize,
}

impl HandleTable {
    pub(super) fn visit(&self, visitor: &mut RootVisitor<'_>) {
        for reference in &mut self.0.lock().references {
            // SAFETY: the slot is outside the heap, and the lock keeps it in place.
            unsafe { visitor.base(reference) };
        }
    }
}

impl Root {
    pub fn new(thread: &Thread<'_, '_>, reference: Word) -> Root {
        let table = thread.runtime.handles();
        let Slots { references, free } = &mut *table.0.lock();
        let slot = free.pop_first().unwrap_or_else(|| {
            references.push(0);
            references.len() - 1
        });
        references[slot] = reference as usize;
        Root { table: table.clone(), slot }
    }

    /// The reference, which holds until the thread's next safepoint.
    pub fn get(&self, _: &Thread<'_, '_>) -> Word {
        self.table.0.lock().references[self.slot] as Word
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        let Slots { references, free } = &mut *self.table.0.lock();
        references[self.slot] = 0;
        free.insert(self.slot);
        // Every collection scans the table, so it does not stay as large as it once was.
        while free.last().is_some_and(|last| last + 1 == references.len()) {
            free.pop_last();
            references.pop();
        }
    }
}
