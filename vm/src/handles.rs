//! The references that an embedder holds. They are roots, so the collector keeps their objects and updates them.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use sidle_gc::{Address, RootVisitor};

use super::Thread;
use crate::builtins::Word;

#[derive(Default)]
pub struct HandleTable(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    /// Null where free.
    references: Vec<Address>,
    free: BTreeSet<usize>,
    /// The slots that may refer to young objects, which are all that a minor collection visits.
    young: BTreeSet<usize>,
}

/// One slot of a table. Making or reading one takes a [`Thread`], so no collection is under way. Any thread may drop
/// one, at any time, since a root that goes between two passes of a collection does no harm.
pub struct Root {
    table: Arc<HandleTable>,
    slot: usize,
}

impl HandleTable {
    pub(super) fn visit(&self, visitor: &mut RootVisitor<'_>) {
        let Slots { references, young, .. } = &mut *self.0.lock();
        let young_only = visitor.young_only();
        let mut stays_young = |reference: &mut Address| {
            visitor.variable(reference);
            visitor.is_young(*reference)
        };
        match young_only {
            true => young.retain(|&slot| stays_young(&mut references[slot])),
            false => references.iter_mut().for_each(|reference| _ = stays_young(reference)),
        }
    }
}

impl Root {
    pub fn new(thread: &Thread<'_, '_>, reference: Word) -> Root {
        let table = thread.runtime.handles();
        let Slots { references, free, young } = &mut *table.0.lock();
        let slot = free.pop_first().unwrap_or_else(|| {
            references.push(Address::NULL);
            references.len() - 1
        });
        references[slot] = Address(reference as usize);
        if thread.mutator.is_young(references[slot]) {
            young.insert(slot);
        }
        Root { table: table.clone(), slot }
    }

    /// The reference, which holds until the thread's next safepoint.
    pub fn get(&self, _: &Thread<'_, '_>) -> Word {
        self.table.0.lock().references[self.slot].0 as Word
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        let Slots { references, free, young } = &mut *self.table.0.lock();
        references[self.slot] = Address::NULL;
        young.remove(&self.slot);
        free.insert(self.slot);
        // Every full collection scans the table, so it does not stay as large as it once was.
        while free.last().is_some_and(|last| last + 1 == references.len()) {
            free.pop_last();
            references.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use sidle_abi::{Artifact, BarrierSpec};
    use sidle_gc::Config;

    use super::*;
    use crate::builtins::{Machine, Reader, System};
    use crate::{MainThread, Runtime, Settings};

    #[test]
    fn minor_collections_visit_only_the_handles_of_young_objects() {
        let code = crate::load(Artifact { barrier: BarrierSpec::Generational, ..Artifact::default() }).unwrap();
        let system = System::new(Vec::new(), Reader::empty(), Box::new(std::io::sink()), Box::new(std::io::sink()));
        let heap = Config { nursery: Some(16 << 10), verify: true, ..Config::default() };
        let settings = Settings { heap, stack_bytes: None, ..Settings::default() };
        let runtime = Runtime::new(code, system, settings).unwrap();
        let result = runtime.enter(&mut MainThread::new(&runtime).unwrap(), &mut |thread| {
            let mut roots = Vec::new();
            for number in 0..10_000_u32 {
                let string = thread.new_string(&number.to_le_bytes())?;
                roots.push(Root::new(thread, string));
            }
            // The nursery and the survivor space hold no more.
            assert!(runtime.handles().0.lock().young.len() <= 1536);
            for (number, root) in (0_u32..).zip(&roots) {
                assert_eq!(thread.bytes(root.get(thread))?, number.to_le_bytes());
            }
            Ok(Vec::new())
        });
        assert!(result.is_ok());
    }
}
