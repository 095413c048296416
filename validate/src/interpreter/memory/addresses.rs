//! The addresses that a program sees as numbers. A pointer's own bits only name its object, and never change.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::{Memory, ObjectKind};
use crate::interpreter::{ObjectId, Word};

/// How far outside its object a plain pointer may be, and still lead back to it from a number.
const REACH: u64 = 1 << 20;

#[derive(Default)]
pub struct Addresses {
    /// Those of globals and functions, which constants hold too.
    fixed: OnceCell<BTreeMap<u64, ObjectId>>,
    /// Any other object gets one when the program first asks, and one that moves again in each epoch.
    given: BTreeMap<u64, (ObjectId, u32)>,
    count: u64,
}

impl Memory {
    /// Where the object starts in this epoch.
    pub fn address_of(&mut self, id: ObjectId, epoch: u32) -> u64 {
        let (object, choices) = (self.object(id), self.choices);
        if self.is_fixed(id) {
            return choices.address(id);
        }
        let (old, size) = (object.address, object.size);
        if self.addresses.given.get(&old).is_some_and(|&entry| self.is_current(old, entry, epoch)) {
            return old;
        }
        // An alloca may ask for any alignment, so it gets the most that there is room for.
        let mut alignment = if object.kind == ObjectKind::Heap { 8 } else { 1 << 32 };
        let least_alignment = if object.is_pinned || object.kind == ObjectKind::Block { 16 } else { 8 };
        self.addresses.given.remove(&old);
        let address = loop {
            self.addresses.count += 1;
            let address =
                choices.place(u64::from(ObjectId::LIMIT) + self.addresses.count, alignment) & !(least_alignment - 1);
            alignment = (alignment / 2).max(8);
            let last_before = |(start, id): (u64, ObjectId)| start + self.object(id).size < address;
            let given = self.addresses.given.range(..=address + size).next_back().map(|(&at, &(id, _))| (at, id));
            let fixed = self.fixed().range(..=address + size).next_back().map(|(&at, &id)| (at, id));
            if given.into_iter().chain(fixed).all(last_before) {
                break address;
            }
        };
        self.addresses.given.insert(address, (id, epoch));
        self.objects[id.0 as usize].address = address;
        address
    }

    /// The pointer with this address, if that is within an object or just past its end.
    pub fn pointer_at(&self, address: u64, epoch: u32) -> Option<Word> {
        self.pointer_within(0, address, epoch)
    }

    pub fn pointer_near(&self, address: u64, epoch: u32) -> Option<Word> {
        self.pointer_at(address, epoch).or_else(|| self.pointer_within(REACH, address, epoch))
    }

    fn pointer_within(&self, reach: u64, address: u64, epoch: u32) -> Option<Word> {
        let starts = ..=address.saturating_add(reach);
        let given = self.addresses.given.range(starts).next_back();
        let given = given.filter(|&(&at, &entry)| self.is_current(at, entry, epoch)).map(|(&at, &(id, _))| (at, id));
        let fixed = self.fixed().range(starts).next_back().map(|(&at, &id)| (at, id));
        let (start, id) =
            given.into_iter().chain(fixed).find(|&(at, id)| address <= at + self.object(id).size + reach)?;
        (self.object(id).kind != ObjectKind::Free)
            .then(|| self.pointer_to(id).offset_by(address.wrapping_sub(start) as i64))
    }

    /// Must follow each collection, since an object's number may then go to another.
    pub(super) fn forget_addresses_of_the_dead(&mut self) {
        self.addresses.given.retain(|&at, (id, _)| self.objects[id.0 as usize].address == at);
    }

    fn is_current(&self, address: u64, (id, given_in): (ObjectId, u32), epoch: u32) -> bool {
        let object = self.object(id);
        object.address == address && (given_in == epoch || object.kind != ObjectKind::Heap || object.is_pinned)
    }

    fn is_fixed(&self, id: ObjectId) -> bool {
        self.is_permanent(id) && self.object(id).kind != ObjectKind::Heap
    }

    fn fixed(&self) -> &BTreeMap<u64, ObjectId> {
        self.addresses.fixed.get_or_init(|| {
            let objects = (1..self.permanent as u32).map(ObjectId).filter(|&id| self.is_fixed(id));
            objects.map(|id| (self.choices.address(id), id)).collect()
        })
    }
}
