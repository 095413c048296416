//! Handles: the references that an embedder, C or a finaliser holds. They are roots, so the collector keeps their objects
//! and updates them.

use std::sync::Arc;

use parking_lot::Mutex;
use sidle_gc::{Address, RootVisitor};
use slotmap::{DefaultKey, DenseSlotMap, Key, KeyData};

use super::Thread;
use crate::builtins::{Holder, Word};

/// Values by handle. A handle holds a slot's index and its version, so a freed one is told from the slot's next.
///
/// The same operations give the same handles in every run. Each is above every address, so none is null or is taken for a
/// reference, and following one faults.
#[derive(Default)]
pub struct HandleMap<T>(DenseSlotMap<DefaultKey, T>);

fn handle_of(key: DefaultKey) -> Word {
    !key.data().as_ffi().rotate_left(u32::BITS)
}

fn key_of(handle: Word) -> Option<DefaultKey> {
    Some(KeyData::from_ffi((!handle).rotate_right(u32::BITS)).into()).filter(|&key| handle_of(key) == handle)
}

impl<T> HandleMap<T> {
    pub fn insert(&mut self, value: T) -> Word {
        handle_of(self.0.insert(value))
    }

    pub fn get_mut(&mut self, handle: Word) -> Option<&mut T> {
        self.0.get_mut(key_of(handle)?)
    }

    pub fn remove(&mut self, handle: Word) -> Option<T> {
        self.0.remove(key_of(handle)?)
    }
}

#[derive(Default)]
pub struct HandleTable {
    embedder: Handles,
    program: Handles,
    finalisers: Handles,
}

impl HandleTable {
    pub(super) fn of(&self, holder: Holder) -> &Handles {
        match holder {
            Holder::Program => &self.program,
            Holder::Finaliser => &self.finalisers,
        }
    }

    pub(super) fn visit(&self, visitor: &mut RootVisitor<'_>) {
        self.all().into_iter().for_each(|handles| handles.visit(visitor));
    }

    /// Shows some of the first `count` handles of each holder, and returns how many are left. It goes backwards, since freeing a
    /// handle moves the last one to its place.
    pub(super) fn review(&self, count: usize, visitor: &mut RootVisitor<'_>) -> usize {
        let mut tables = self.all().map(|handles| handles.0.lock());
        let mut left = count.min(tables.iter().fold(0, |most, table| table.references.0.len().max(most)));
        while left > 0 && !visitor.has_enough() {
            left -= 1;
            let references =
                tables.iter_mut().filter_map(|table| table.references.0.values_as_mut_slice().get_mut(left));
            references.for_each(|reference| _ = visitor.variable(reference));
        }
        left
    }

    fn all(&self) -> [&Handles; 3] {
        [&self.embedder, &self.program, &self.finalisers]
    }
}

#[derive(Default)]
pub(super) struct Handles(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    references: HandleMap<Address>,
    /// The handles that a minor collection has to see, such as those of young objects. Some may be freed.
    young: Vec<Word>,
}

impl Handles {
    pub fn insert(&self, thread: &Thread<'_, '_>, reference: Word) -> Word {
        let (Slots { references, young }, reference) = (&mut *self.0.lock(), Address(reference as usize));
        let handle = references.insert(reference);
        if thread.mutator.is_watched(reference) {
            // A program may make and free handles for ever, and never collect.
            if young.len() > 2 * references.0.len() {
                young.retain(|&handle| references.get_mut(handle).is_some());
            }
            young.push(handle);
            thread.mutator.count_new_root();
        }
        handle
    }

    pub fn get(&self, handle: Word) -> Option<Word> {
        self.0.lock().references.get_mut(handle).map(|reference| reference.0 as Word)
    }

    pub fn remove(&self, handle: Word) -> Option<Word> {
        let Slots { references, young } = &mut *self.0.lock();
        young.pop_if(|&mut last| last == handle);
        references.remove(handle).map(|reference| reference.0 as Word)
    }

    fn visit(&self, visitor: &mut RootVisitor<'_>) {
        let Slots { references, young } = &mut *self.0.lock();
        let young_only = visitor.young_only();
        let mut stays_young = |reference: &mut Address| visitor.variable(reference);
        match young_only {
            true => young.retain(|&handle| references.get_mut(handle).is_some_and(&mut stays_young)),
            false => references.0.values_mut().for_each(|reference| _ = stays_young(reference)),
        }
    }
}

/// A handle of the embedder's or the runtime's own. Making or reading one takes a [`Thread`], so no collection is under
/// way. Any thread may drop one, at any time, since a root that goes between two passes of a collection does no harm.
pub struct Root {
    table: Arc<HandleTable>,
    handle: Word,
}

impl Root {
    pub fn new(thread: &Thread<'_, '_>, reference: Word) -> Root {
        let table = thread.runtime.handles();
        Root { table: table.clone(), handle: table.embedder.insert(thread, reference) }
    }

    /// The reference, which holds until the thread's next safepoint.
    pub fn get(&self, _: &Thread<'_, '_>) -> Word {
        self.table.embedder.get(self.handle).expect("only dropping a root frees its handle")
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.table.embedder.remove(self.handle);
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
            assert!(runtime.handles().embedder.0.lock().young.len() <= 1536);
            for (number, root) in (0_u32..).zip(&roots) {
                assert_eq!(thread.bytes(root.get(thread))?, number.to_le_bytes());
            }
            Ok(Vec::new())
        });
        assert!(result.is_ok());
    }
}
