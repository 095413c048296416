//! A table whose keys are objects, and which keeps none alive.
//!
//! It is in parts, so that a collection pays only for the objects that it collects, and no part is ever long to go through.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sidle_abi::WORD;

use crate::address::{Address, KIB, Span};
use crate::roots::Scope;

/// Old entries are kept together by the granule that their object starts in.
const GRANULE_BYTES: usize = 64 * KIB;

/// Some of a table's entries.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Young,
    /// At least the old ones whose objects start in this span.
    Old(Span),
    All,
}

impl From<Scope> for Part {
    fn from(scope: Scope) -> Part {
        if scope == Scope::Young { Part::Young } else { Part::All }
    }
}

/// Where an entry belongs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Key {
    pub object: Address,
    /// Whether the next minor collection has to visit it.
    pub is_young: bool,
}

#[derive(Default)]
pub(crate) struct ByAddress<V> {
    young: FxHashMap<Address, V>,
    old: BTreeMap<Address, FxHashMap<Address, V>>,
}

fn granule_of(object: Address) -> Address {
    (object - WORD).align_down(GRANULE_BYTES)
}

impl<V: Default> ByAddress<V> {
    pub fn get(&self, Key { object, is_young }: Key) -> Option<&V> {
        if is_young { &self.young } else { self.old.get(&granule_of(object))? }.get(&object)
    }

    /// Adds the entry if it is missing.
    pub fn entry(&mut self, Key { object, is_young }: Key) -> &mut V {
        if is_young { &mut self.young } else { self.old.entry(granule_of(object)).or_default() }
            .entry(object)
            .or_default()
    }

    /// Has the next minor collection visit the object's entry, which is added if it is missing.
    pub fn make_young(&mut self, object: Address) {
        let old = self.old.get_mut(&granule_of(object)).and_then(|entries| entries.remove(&object));
        self.young.entry(object).or_insert(old.unwrap_or_default());
    }

    pub fn objects(&self, scope: Scope) -> impl Iterator<Item = Address> {
        let old = self.old.values().take_while(move |_| scope == Scope::All);
        old.chain([&self.young]).flat_map(|entries| entries.keys().copied())
    }

    /// The first granule from this address on that has old entries.
    pub fn next_granule(&self, from: Address) -> Option<Span> {
        self.old.range(from..).next().map(|(&start, _)| Span::at(start, GRANULE_BYTES))
    }

    /// `fate` says where each entry belongs now, or `None` to drop it. Returns how many there were.
    pub fn update(&mut self, part: Part, mut fate: impl FnMut(Address, &mut V) -> Option<Key>) -> usize {
        let (mut moved, mut count) = (Vec::new(), 0);
        let mut update = |entries: &mut FxHashMap<Address, V>, is_young| {
            // Its size is what a later collection pays for.
            entries.shrink_to(2 * entries.len());
            count += entries.len();
            entries.retain(|&object, value| {
                let (before, now) = (Key { object, is_young }, fate(object, value));
                moved.extend(now.filter(|&now| now != before).map(|now| (now, std::mem::take(value))));
                now == Some(before)
            });
            entries.is_empty()
        };
        let granules = match part {
            Part::Young => Address::NULL..Address::NULL,
            Part::Old(span) => span.start.align_down(GRANULE_BYTES)..span.end,
            Part::All => Address::NULL..Address(usize::MAX),
        };
        self.old.extract_if(granules, |_, entries| update(entries, false)).for_each(drop);
        if !matches!(part, Part::Old(_)) {
            update(&mut self.young, true);
        }
        moved.into_iter().for_each(|(key, value)| *self.entry(key) = value);
        count
    }
}
