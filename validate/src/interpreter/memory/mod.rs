//! The interpreter's memory: a table of objects, each apart from the others, with a mark-and-sweep collector.

mod access;
mod addresses;
mod cell;
mod globals;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

pub use cell::Cell;

use super::word::{FIXED, FOLLOWING};
use super::{Choices, ObjectId, Word};
use sidle_ir::{Context, Symbol};

/// How many objects a host can make up. They are the same objects, at the same addresses, in every module.
pub const MADE_UP_OBJECTS: u32 = 32;

const WORD: u64 = 8;

impl ObjectId {
    pub fn of(symbol: Symbol) -> ObjectId {
        ObjectId(1 + MADE_UP_OBJECTS + symbol.index() as u32)
    }

    /// The function or global that this is.
    pub fn symbol(self, context: &Context) -> Option<Symbol> {
        let index = self.0.checked_sub(1 + MADE_UP_OBJECTS)? as usize;
        (index < context.symbols.len()).then(|| Symbol::new(index))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ObjectKind {
    #[default]
    Free,
    Function,
    Global,
    Constant,
    /// A global that is too large, or whose initialiser has no known value.
    Unsupported,
    Alloca,
    /// Memory of C's.
    Block,
    /// An alloca whose function has returned, a block that was freed, or a pinned array that has been collected.
    Dangling,
    Heap,
}

#[derive(Default)]
pub struct Object {
    pub cells: Box<[Cell]>,
    /// The bytes that may be accessed.
    pub size: u64,
    /// An array's length, or a record's tag.
    pub header: u32,
    pub is_array: bool,
    pub is_pinned: bool,
    /// The address of its layout, or null.
    pub layout: Word,
    pub kind: ObjectKind,
    /// Its cells may be undecided, and each may hold a reference or not.
    pub is_made_up: bool,
    /// The offsets of the references that do not start on a word, in ascending order. They are kept as their bits.
    packed: Box<[u64]>,
    /// Where the program last saw it, or zero.
    address: u64,
    marked: bool,
}

impl Object {
    /// `None` if the system has no room for it.
    pub fn new(kind: ObjectKind, size: u64, fill: Cell) -> Option<Object> {
        let count = (size <= ObjectId::MAX_BYTES).then(|| size.div_ceil(WORD) as usize)?;
        let mut cells = Vec::new();
        cells.try_reserve_exact(count).ok()?;
        cells.resize(count, fill);
        Some(Object { cells: cells.into(), size, kind, ..Object::default() })
    }

    pub fn trace(&mut self, offsets: impl Iterator<Item = u64>) {
        let mut packed = Vec::new();
        for offset in offsets {
            match offset % WORD {
                0 => self.cells[(offset / WORD) as usize].traced = true,
                _ => packed.push(offset),
            }
        }
        packed.sort_unstable();
        self.packed = packed.into();
    }

    pub fn unwrite(&mut self) {
        self.cells.iter_mut().for_each(|cell| cell.copy_from(Cell::UNWRITTEN));
    }

    pub fn undecide(&mut self) {
        self.is_made_up = true;
        self.cells.iter_mut().for_each(Cell::undecide);
    }
}

/// What an object with this much payload takes of the real heap.
pub fn footprint(size: u64) -> u64 {
    size.div_ceil(WORD).saturating_add(1).saturating_mul(WORD)
}

#[derive(Default)]
pub struct Memory {
    choices: Choices,
    objects: Vec<Object>,
    /// The objects below this are never freed.
    permanent: usize,
    free: Vec<u32>,
    addresses: addresses::Addresses,
    /// The footprint of the heap objects, live or not.
    pub heap_bytes: u64,
    /// The footprint of all that was allocated since the last collection, allocas included.
    pub recent_bytes: u64,
    /// What each holder of a weak reference refers to.
    pub weak: FxHashMap<ObjectId, Word>,
    /// The target and the key of each finaliser, and the keys of those whose targets have been collected.
    pub finalisers: Vec<(ObjectId, u64)>,
    pub finalized: VecDeque<u64>,
    /// The layouts that have been used, by the bits of their addresses.
    pub layouts: FxHashMap<u64, sidle_abi::Layout>,
    /// The bytes of the last long array that the host read, while it is unchanged. A search reads one many times.
    pub flattened: RefCell<Option<(ObjectId, Arc<[u8]>)>>,
}

impl Memory {
    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        self.flattened.get_mut().take_if(|(flattened, _)| *flattened == id);
        &mut self.objects[id.0 as usize]
    }

    /// Whether the object's address is the same in every run.
    pub fn is_permanent(&self, id: ObjectId) -> bool {
        (id.0 as usize) < self.permanent
    }

    pub fn pointer_to(&self, id: ObjectId) -> Word {
        Word::pointer(id, if self.object(id).kind == ObjectKind::Heap { FOLLOWING } else { FIXED })
    }

    /// What a pointer into a pinned array is as a plain one, which neither moves nor keeps the array alive.
    pub fn as_plain(&self, pointer: Word) -> Word {
        let is_pinned = pointer.target().is_some_and(|(id, _)| self.object(id).is_pinned);
        if is_pinned { Word { stamp: FIXED, ..pointer } } else { pointer }
    }

    /// The pointer with these bits, for one that has lost its object by being split between cells.
    pub fn recover(&self, address: u64) -> Word {
        let id = ObjectId::nearest(address);
        match self.objects.get(id.0 as usize) {
            Some(object) if object.kind != ObjectKind::Free => Word { bits: address, ..self.pointer_to(id) },
            _ => Word::plain(address),
        }
    }

    /// `None` if there are too many objects.
    pub fn add(&mut self, object: Object) -> Option<ObjectId> {
        self.recent_bytes += footprint(object.size);
        self.heap_bytes += if object.kind == ObjectKind::Heap { footprint(object.size) } else { 0 };
        if let Some(id) = self.free.pop() {
            self.objects[id as usize] = object;
            return Some(ObjectId(id));
        }
        let id = self.objects.len() as u32;
        self.objects.push(object);
        (id < ObjectId::LIMIT).then_some(ObjectId(id))
    }

    /// Ends an alloca or a block, and gives its size. Its place in the table stays taken while something points to it.
    pub fn release(&mut self, id: ObjectId) -> u64 {
        std::mem::replace(self.object_mut(id), Object { kind: ObjectKind::Dangling, ..Object::default() }).size
    }

    /// Frees what neither `pending` nor a permanent object reaches.
    pub fn collect(&mut self, mut pending: Vec<Word>) {
        let mut addressed = Vec::new();
        pending.extend((1..self.permanent as u32).map(|id| self.pointer_to(ObjectId(id))));
        self.objects[0].marked = true;
        while let Some(pointer) = pending.pop() {
            let Some((id, _)) = pointer.target() else { continue };
            let object = self.object_mut(id);
            if object.is_pinned && !pointer.moves() {
                addressed.push(id);
            } else if !std::mem::replace(&mut object.marked, true) && object.kind != ObjectKind::Constant {
                pending.extend(object.cells.iter().filter_map(|cell| cell.content()).filter(|word| word.origin != 0));
                pending.extend(self.object(id).packed.iter().map(|&at| self.read(id, at, 8)));
            }
        }
        let objects = &mut self.objects;
        let dead = self.finalisers.extract_if(.., |(target, _)| !objects[target.0 as usize].marked);
        self.finalized.extend(dead.map(|(_, key)| key));
        self.weak.retain(|holder, word| {
            let is_alive = word.target().is_none_or(|(target, _)| objects[target.0 as usize].marked);
            let holder = &mut objects[holder.0 as usize];
            if !is_alive {
                holder.write(0, 8, Word::ZERO);
            }
            is_alive && holder.marked
        });
        for id in addressed {
            if !self.object(id).marked {
                *self.object_mut(id) = Object { kind: ObjectKind::Dangling, marked: true, ..Object::default() };
            }
        }
        self.free.clear();
        self.flattened.take();
        (self.heap_bytes, self.recent_bytes) = (0, 0);
        for (id, object) in self.objects.iter_mut().enumerate().rev() {
            if !std::mem::take(&mut object.marked) {
                *object = Object::default();
                self.free.push(id as u32);
            } else if object.kind == ObjectKind::Heap {
                self.heap_bytes += footprint(object.size);
            }
        }
        self.forget_addresses_of_the_dead();
    }
}
