//! The layouts that a heap's objects have, by number. Only adding one takes a lock.
//!
//! Nothing is ever removed. A part of the [`LayoutTable`] that is full is replaced by a copy of twice the size, and stays
//! in memory for the threads that are still reading it.

#![expect(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use sidle_abi::{Header, Layout, LayoutEntry, LayoutTable, MAX_LAYOUTS, WORD};

use crate::address::Address;
use crate::error::corrupt;

const FIRST_CAPACITY: usize = 16;
const PAIR_BYTES: usize = 2 * WORD;

pub struct Layouts {
    table: LayoutTable,
    /// How many of the table's entries are filled in.
    count: AtomicUsize,
    storage: Mutex<Storage>,
}

/// The last of each list is what the table points to.
#[derive(Default)]
struct Storage {
    entries: Vec<Vec<LayoutEntry>>,
    indices: Vec<Vec<AtomicUsize>>,
    names: usize,
    /// Layouts at different addresses often say the same.
    distinct: FxHashSet<Arc<Layout>>,
}

impl Default for Layouts {
    fn default() -> Layouts {
        let layouts = Layouts { table: LayoutTable::default(), count: 0.into(), storage: Mutex::default() };
        let mut storage = layouts.storage.lock();
        layouts.push(&mut storage, LayoutEntry { fixed_bytes: u32::MAX, ..LayoutEntry::new(0, Arc::default()) });
        layouts.grow_index(&mut storage);
        drop(storage);
        layouts
    }
}

impl Layouts {
    /// The number of the layout at `address`, if it has one yet.
    #[inline]
    pub fn find(&self, address: usize) -> Option<u32> {
        let start = self.table.index.load(Acquire);
        // SAFETY: an index lives as long as `self`, and its first word gives its size.
        let index = unsafe { std::slice::from_raw_parts(start, (*start).load(Relaxed) / WORD + 4) };
        let (pair, is_found) = probe(index, address);
        is_found.then(|| Header(pair[1].load(Relaxed) as u64).layout_number())
    }

    /// Numbers the layout at `address`, unless another thread has come first. `None` if there are too many.
    pub fn add(&self, address: usize, layout: Layout) -> Option<u32> {
        let storage = &mut *self.storage.lock();
        if let Some(number) = self.find(address) {
            return Some(number);
        }
        self.number(storage, address, layout).inspect(|&number| self.name(storage, address, number))
    }

    /// Numbers a layout that is yet to be put at `address`. Nothing finds it there until it is [published](Self::publish).
    pub fn reserve(&self, address: usize, layout: Layout) -> Option<u32> {
        self.number(&mut self.storage.lock(), address, layout)
    }

    pub fn publish(&self, number: u32) {
        self.name(&mut self.storage.lock(), self.get(number).expect("the number was reserved").address, number);
    }

    /// Lets compiled code tell a static object with this layout from an immediate.
    pub fn add_static_object(&self, reference: Address, number: u32) {
        self.name(&mut self.storage.lock(), !reference.0, number);
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<&LayoutEntry> {
        let is_known = (number as usize).wrapping_sub(1) < self.count.load(Acquire) - 1;
        // SAFETY: the entries that were counted are in this copy of the table, which lives as long as `self`.
        is_known.then(|| unsafe { &*self.table.entries.load(Acquire).add(number as usize) })
    }

    /// The entry for an object that is laid out.
    #[inline(always)]
    pub(crate) fn of(&self, header: Header) -> &LayoutEntry {
        self.get(header.layout_number()).unwrap_or_else(|| corrupt())
    }

    /// The size of any object, header included.
    #[inline(always)]
    pub fn object_bytes(&self, header: Header) -> usize {
        match header.is_laid_out() {
            true => (1 + self.of(header).payload_words(header.length())) * WORD,
            false => header.allocation_bytes(),
        }
    }

    /// How many traced slots any object has.
    pub(crate) fn slot_count(&self, header: Header) -> usize {
        match header.is_laid_out() {
            true => self.of(header).layout.slot_count(header.length() as u32) as usize,
            false => header.references(),
        }
    }

    /// Whether an object can have this header, if it is not forwarded.
    #[inline]
    pub(crate) fn is_sound(&self, header: Header) -> bool {
        match header.is_laid_out() {
            true => self.get(header.layout_number()).is_some(),
            false => header.references() <= header.payload_words(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count.load(Acquire) == 1
    }

    pub(crate) fn table(&self) -> &LayoutTable {
        &self.table
    }

    fn number(&self, storage: &mut Storage, address: usize, layout: Layout) -> Option<u32> {
        let number = Some(self.count.load(Relaxed)).filter(|&count| count <= MAX_LAYOUTS)?;
        let layout = storage.distinct.get(&layout).cloned().unwrap_or_else(|| Arc::new(layout));
        storage.distinct.insert(layout.clone());
        self.push(storage, LayoutEntry::new(address, layout));
        Some(number as u32)
    }

    fn push(&self, storage: &mut Storage, entry: LayoutEntry) {
        let current = storage.entries.last();
        if current.is_none_or(|entries| entries.len() == entries.capacity()) {
            let mut larger = Vec::with_capacity(current.map_or(FIRST_CAPACITY, |entries| 2 * entries.len()));
            larger.extend(current.into_iter().flatten().cloned());
            storage.entries.push(larger);
        }
        let entries = storage.entries.last_mut().expect("there is room");
        entries.push(entry);
        self.table.entries.store(entries.as_mut_ptr(), Release);
        self.count.store(entries.len(), Release);
    }

    /// The index is kept at most half full.
    fn name(&self, storage: &mut Storage, name: usize, number: u32) {
        storage.names += 1;
        if storage.indices.last().is_some_and(|index| 4 * storage.names > index.len()) {
            self.grow_index(storage);
        }
        insert(storage.indices.last().expect("there is an index"), name, Header::laid_out(number, 0).key() as usize);
    }

    fn grow_index(&self, storage: &mut Storage) {
        let old = storage.indices.last().map_or(&[][..], |index| &index[2..]);
        let pairs = old.len().max(FIRST_CAPACITY);
        let index: Vec<AtomicUsize> = std::iter::repeat_with(AtomicUsize::default).take(2 + 2 * pairs).collect();
        index[0].store((pairs - 1) * PAIR_BYTES, Relaxed);
        for pair in old.chunks(2).filter(|pair| pair[0].load(Relaxed) != 0) {
            insert(&index, pair[0].load(Relaxed), pair[1].load(Relaxed));
        }
        self.table.index.store(index.as_ptr().cast_mut(), Release);
        storage.indices.push(index);
    }
}

/// The pair that has this name, or else the free one that it would get.
#[inline]
fn probe(index: &[AtomicUsize], name: usize) -> (&[AtomicUsize], bool) {
    let (mask, mut offset) = (index[0].load(Relaxed), name.wrapping_mul(LayoutTable::MULTIPLIER as usize) >> 32);
    loop {
        let pair = &index[2 + (offset & mask) / WORD..][..2];
        match pair[0].load(Acquire) {
            0 => return (pair, false),
            found if found == name => return (pair, true),
            _ => offset += PAIR_BYTES,
        }
    }
}

/// Whoever sees the name sees its key.
fn insert(index: &[AtomicUsize], name: usize, key: usize) {
    let (pair, _) = probe(index, name);
    pair[1].store(key, Relaxed);
    pair[0].store(name, Release);
}
