//! Where an instruction came from.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use crate::Node;

/// A function of the source program, as a backtrace names it. It indexes [`crate::Context::scopes`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope(u32);
entity_impl!(Scope, "scope");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScopeData {
    pub function: String,
    pub file: String,
    /// Where a relative `file` is, if `!dbg` says so.
    pub folder: String,
    /// Its lines are those of the IR's own text, or those that `!dbg` gives. So no `!sidle.at` is printed for it.
    pub is_implied: bool,
}

impl ScopeData {
    pub fn new(function: String, file: String) -> ScopeData {
        ScopeData { function, file, folder: String::new(), is_implied: false }
    }

    pub fn implied(function: String, file: String) -> ScopeData {
        ScopeData { is_implied: true, ..ScopeData::new(function, file) }
    }
}

/// A place in the source program. It indexes [`crate::Function::locations`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location(u32);
entity_impl!(Location, "location");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocationData {
    pub scope: Scope,
    pub line: u32,
    pub column: u32,
    /// The call that this code was inlined into.
    pub inlined_at: Option<Location>,
    /// The `!dbg` of the instruction that was read with this location.
    pub debug: PackedOption<Node>,
}

impl LocationData {
    pub fn new(scope: Scope, line: u32, column: u32) -> LocationData {
        LocationData { scope, line, column, inlined_at: None, debug: None.into() }
    }
}

/// A place in the IR text that a module was read from, counted from 1. The default means "not from text".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextPosition {
    /// For [`crate::Context::file_of`].
    pub file: u16,
    pub line: u32,
    pub column: u32,
}
