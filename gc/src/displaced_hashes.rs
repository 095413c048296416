//! The identity hashes of objects that are laid out, whose headers have no room for one.
//!
//! They are kept by the object's address, in a weak table that a collection brings up to date. Young objects have a table
//! of their own, so that a minor collection pays only for those.

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::address::{Address, Span};
use crate::roots::Scope;

pub(crate) struct DisplacedHashes {
    young_span: Span,
    /// The serial numbers of the old objects, and those of the young.
    tables: RwLock<[FxHashMap<Address, u64>; 2]>,
}

impl DisplacedHashes {
    pub fn new(young_span: Span) -> DisplacedHashes {
        DisplacedHashes { young_span, tables: RwLock::default() }
    }

    /// The object's serial number, which comes from `issue` if it has none yet.
    pub fn serial_of(&self, object: Address, issue: impl FnOnce() -> u64) -> u64 {
        let known = self.tables.read()[self.table_of(object)].get(&object).copied();
        known.unwrap_or_else(|| *self.tables.write()[self.table_of(object)].entry(object).or_insert_with(issue))
    }

    /// `fate` says where each object is now, or `None` if it is dead.
    pub fn update(&self, scope: Scope, fate: impl Fn(Address) -> Option<Address>) {
        let (mut tables, mut moved) = (self.tables.write(), Vec::new());
        for table in &mut tables[usize::from(scope == Scope::Young)..] {
            // Its size is what a later collection pays for.
            table.shrink_to(2 * table.len());
            table.retain(|&object, &mut serial| {
                let now = fate(object);
                moved.extend(now.filter(|&now| now != object).map(|now| (now, serial)));
                now == Some(object)
            });
        }
        for (object, serial) in moved {
            tables[self.table_of(object)].insert(object, serial);
        }
    }

    fn table_of(&self, object: Address) -> usize {
        self.young_span.holds(object).into()
    }
}
