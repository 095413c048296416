//! Which line each piece of machine code came from.

use std::fmt;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use sidle_ir::{Context, Function, Location, LocationData, Symbol, TextPosition, Value};

/// One line of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFrame {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for SourceFrame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({}:{}:{})", self.function, self.file, self.line, self.column)
    }
}

pub(crate) struct Positions {
    /// By ascending offset into the function's code.
    starts: Box<[(u32, PackedOption<Location>, TextPosition)]>,
    /// Just those that the code has, and the calls that they were inlined into.
    locations: PrimaryMap<Location, LocationData>,
}

impl Positions {
    pub fn new(function: &Function, origins: &[(u32, Value)]) -> Positions {
        let starts = origins.iter().map(|&(at, value)| (at, function[value].location, function[value].position));
        let mut starts: Vec<_> =
            starts.filter(|&(_, location, position)| location.is_some() || position.line > 0).collect();
        starts.dedup_by_key(|&mut (_, location, position)| (location, position));
        let mut kept: SecondaryMap<Location, PackedOption<Location>> = SecondaryMap::new();
        let mut locations: PrimaryMap<Location, LocationData> = PrimaryMap::new();
        for (_, location, _) in &mut starts {
            let chain = std::iter::successors(location.expand(), |&inner| function.locations[inner].inlined_at);
            for old in Vec::from_iter(chain.take_while(|&old| kept[old].is_none())).into_iter().rev() {
                let inlined_at = function.locations[old].inlined_at.and_then(|outer| kept[outer].expand());
                kept[old] = locations.push(LocationData { inlined_at, ..function.locations[old] }).into();
            }
            *location = location.expand().map_or(*location, |old| kept[old]);
        }
        Positions { starts: starts.into(), locations }
    }

    /// Innermost first, inlined calls included. Code with no source location is placed in the IR's text.
    pub fn frames_at(&self, offset: u32, context: &Context, function: Symbol) -> Vec<SourceFrame> {
        let found = self.starts.get(self.starts.partition_point(|&(start, ..)| start <= offset).saturating_sub(1));
        let symbol = &context.symbols[function];
        match found.map_or((None, symbol.position), |&(_, location, position)| (location.expand(), position)) {
            (Some(innermost), _) => {
                let chain = std::iter::successors(Some(innermost), |&location| self.locations[location].inlined_at);
                let describe = |location| {
                    let LocationData { scope, line, column, .. } = self.locations[location];
                    let scope = &context.scopes[scope];
                    SourceFrame { function: scope.function.clone(), file: scope.file.clone(), line, column }
                };
                chain.map(describe).collect()
            }
            (None, TextPosition { line: 0, .. }) => Vec::new(),
            (None, TextPosition { line, column }) => {
                vec![SourceFrame { function: symbol.name.clone(), file: context.file_name.clone(), line, column }]
            }
        }
    }
}
