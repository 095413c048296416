//! Which line each piece of machine code came from.

use std::fmt;
use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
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

/// Where each symbol starts in the IR's text, in order. It is made when first asked for.
#[derive(Default)]
pub(crate) struct Outline(OnceLock<Vec<(TextPosition, Symbol)>>);

impl Outline {
    fn symbol_at(&self, context: &Context, position: TextPosition) -> Option<Symbol> {
        let starts = self.0.get_or_init(|| {
            let starts = context.symbols.iter().map(|(symbol, data)| (data.position, symbol));
            let mut starts: Vec<_> = starts.filter(|(start, _)| start.line > 0).collect();
            starts.sort_unstable();
            starts
        });
        starts[..starts.partition_point(|&(start, _)| start <= position)].last().map(|&(_, symbol)| symbol)
    }
}

pub(crate) struct Positions {
    /// By ascending offset into the function's code.
    starts: Vec<(u32, Option<Location>, TextPosition)>,
    locations: PrimaryMap<Location, LocationData>,
}

impl Positions {
    pub fn new(function: &Function, origins: &[(u32, Value)]) -> Positions {
        let starts =
            origins.iter().map(|&(at, value)| (at, function[value].location.expand(), function[value].position));
        let mut starts: Vec<_> =
            starts.filter(|&(_, location, position)| location.is_some() || position.line > 0).collect();
        starts.dedup_by_key(|&mut (_, location, position)| (location, position));
        Positions { starts, locations: function.locations.clone() }
    }

    /// Innermost first, inlined calls included. Code with no source location is placed in the IR's text.
    pub fn frames_at(&self, offset: u32, context: &Context, outline: &Outline, function: Symbol) -> Vec<SourceFrame> {
        let found = self.starts.get(self.starts.partition_point(|&(start, ..)| start <= offset).saturating_sub(1));
        let symbol = &context.symbols[function];
        match found.map_or((None, symbol.position), |&(_, location, position)| (location, position)) {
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
            (None, position @ TextPosition { line, column }) => {
                // Inlined code keeps its place in the text, and so is named after the function that was written there.
                let function = context.symbols[outline.symbol_at(context, position).unwrap_or(function)].name.clone();
                vec![SourceFrame { function, file: context.file_name.clone(), line, column }]
            }
        }
    }
}
