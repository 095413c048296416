//! What can be seen of a function from outside, in terms that do not depend on where its objects happen to lie.

use std::collections::BTreeMap;

use sidle_ir::{Context, Symbol};

/// An object, by a name that two runs agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    MadeUp(u32),
    Symbol(Symbol),
    /// The function's own objects are numbered as they escape.
    Escaped(u32),
}

/// A scalar, or a word of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seen {
    /// For a pointer, its offset.
    pub bits: u64,
    pub object: Option<Name>,
    /// The bits that are poison or were never written.
    pub undefined: u64,
}

/// A word of an object, between two of the calls that overwrite that object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub object: Name,
    /// The number of the last such call.
    pub generation: u32,
    pub cell: u32,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Snapshot {
    /// The words that differ from what was made up for them or, if nothing was, from zero.
    pub changed: BTreeMap<Place, Seen>,
    /// Allocas that have ended, and so may hold anything.
    pub ended: Vec<Name>,
}

/// A call that may write memory, or a return.
#[derive(Clone, Debug)]
pub struct Event {
    pub kind: EventKind,
    /// The arguments or the result.
    pub scalars: Vec<Seen>,
    pub memory: Snapshot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// `None` is a call through a made-up pointer.
    Call(Option<Symbol>),
    Return,
}

impl Seen {
    /// Whether `after` is one of the things that this may be.
    fn allows(self, after: Seen) -> bool {
        let same_bits = (self.bits ^ after.bits) & !self.undefined == 0 && after.undefined & !self.undefined == 0;
        self.undefined == !0 || (same_bits && self.object == after.object)
    }

    pub fn show(self, context: &Context) -> String {
        let (Seen { bits, object, undefined }, offset) = (self, self.bits as i64);
        match object {
            _ if undefined == !0 => "poison".to_owned(),
            None if undefined != 0 => format!("{bits:#x} with the bits {undefined:#x} undefined"),
            None if u16::try_from(offset.unsigned_abs()).is_ok() => offset.to_string(),
            None => format!("{bits:#x}"),
            Some(Name::MadeUp(index)) => format!("object{index}{offset:+}"),
            Some(Name::Symbol(symbol)) => format!("@{}{offset:+}", context.symbols[symbol].name),
            Some(Name::Escaped(index)) => format!("new{index}{offset:+}"),
        }
    }
}

/// The first way in which the events `after` a change are not what those `before` it allow. `initial` gives what a
/// place held to begin with.
pub fn difference(
    context: &Context,
    before: &[Event],
    after: &[Event],
    initial: impl Fn(Place) -> Seen,
) -> Option<String> {
    let action = |event: Option<&Event>| match event.map(|event| event.kind) {
        Some(EventKind::Call(Some(callee))) => format!("calls @{}", context.symbols[callee].name),
        Some(EventKind::Call(None)) => "calls through a pointer".to_owned(),
        Some(EventKind::Return) => "returns".to_owned(),
        None => "stops".to_owned(),
    };
    let show = |seen: Seen| seen.show(context);
    (0..before.len().max(after.len())).find_map(|index| {
        let (old, new) = (before.get(index), after.get(index));
        let when = if index == 0 { String::new() } else { format!(" after call {index}") };
        let Some((old, new)) = old.zip(new).filter(|(old, new)| old.kind == new.kind) else {
            return Some(format!("{}{when}, where it first {}", action(new), action(old)));
        };
        let action = action(Some(old));
        if let Some((&was, &is)) = old.scalars.iter().zip(&new.scalars).find(|(was, is)| !was.allows(**is)) {
            return Some(format!("{action}{when} with {} instead of {}", show(is), show(was)));
        }
        let places = old.memory.changed.keys().chain(new.memory.changed.keys());
        places.filter(|place| !old.memory.ended.contains(&place.object)).find_map(|&place| {
            let [was, is] =
                [old, new].map(|event| event.memory.changed.get(&place).copied().unwrap_or_else(|| initial(place)));
            let address = show(Seen { bits: u64::from(place.cell) * 8, object: Some(place.object), undefined: 0 });
            (!was.allows(is))
                .then(|| format!("{action}{when} leaving {} instead of {} at {address}", show(is), show(was)))
        })
    })
}
