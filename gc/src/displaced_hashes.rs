//! The identity hashes of objects that are laid out, whose headers have no room for one.

use parking_lot::RwLock;

use crate::address::{Address, Span};
use crate::by_address::{ByAddress, Key, Part};

pub(crate) struct DisplacedHashes {
    young_span: Span,
    serials: RwLock<ByAddress<Option<u64>>>,
}

impl DisplacedHashes {
    pub fn new(young_span: Span) -> DisplacedHashes {
        DisplacedHashes { young_span, serials: RwLock::default() }
    }

    /// The object's serial number, which comes from `issue` if it has none yet.
    pub fn serial_of(&self, object: Address, issue: impl FnOnce() -> u64) -> u64 {
        let known = self.serials.read().get(self.key(object)).copied().flatten();
        known.unwrap_or_else(|| *self.serials.write().entry(self.key(object)).get_or_insert_with(issue))
    }

    pub fn next_granule(&self, from: Address) -> Option<Span> {
        self.serials.read().next_granule(from)
    }

    /// `fate` says where each object is now, or `None` if it is dead. Returns how many there were.
    pub fn update(&self, part: Part, fate: impl Fn(Address) -> Option<Address>) -> usize {
        self.serials.write().update(part, |object, _| fate(object).map(|now| self.key(now)))
    }

    fn key(&self, object: Address) -> Key {
        Key { object, is_young: self.young_span.holds(object) }
    }
}
