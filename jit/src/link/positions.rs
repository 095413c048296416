//! Builds the source map from the IR instruction that each piece of code came from.

use cranelift_entity::{EntityRef, SecondaryMap};
use sidle_abi::source_map::{Location, Scope, SourceMap};
use sidle_ir::{Context, Function, LocationData, ScopeData, TextPosition, Value};

/// A map with no code in it yet. Its scopes start with the module's, under the same indices.
pub fn empty_map(context: &Context) -> SourceMap {
    let scopes = context.scopes.values().cloned().map(|ScopeData { function, file, folder, .. }| Scope {
        function,
        file,
        folder,
    });
    SourceMap { scopes: scopes.collect(), ..SourceMap::default() }
}

/// Adds the function whose code is at `start`, with just the locations that the code has and the calls that they were
/// inlined into. Code with no source location is placed in the IR's text, or else stays with the code before it.
pub fn add_function(map: &mut SourceMap, context: &Context, function: &Function, start: u32, origins: &[(u32, Value)]) {
    let symbol = &context.symbols[function.symbol];
    let places = origins.iter().map(|&(at, value)| (at, function[value].location.expand(), function[value].position));
    let mut places: Vec<_> = places.filter(|&(_, location, text)| location.is_some() || text.line > 0).collect();
    places.dedup_by_key(|&mut (_, location, text)| (location, text));
    match places.first_mut() {
        Some((offset, ..)) => *offset = 0,
        None => places.push((0, None, symbol.position)),
    }
    let mut text_scope = None;
    let mut added: SecondaryMap<sidle_ir::Location, Option<u32>> = SecondaryMap::new();
    for (offset, location, TextPosition { line, column, .. }) in places {
        let chain = std::iter::successors(location, |&inner| function.locations[inner].inlined_at);
        for new in Vec::from_iter(chain.take_while(|&each| added[each].is_none())).into_iter().rev() {
            let LocationData { scope, line, column, inlined_at, .. } = function.locations[new];
            let (scope, inlined_at) = (scope.index() as u32, inlined_at.and_then(|outer| added[outer]));
            added[new] = Some(push(&mut map.locations, Location { scope, line, column, inlined_at }));
        }
        let in_text = (location.is_none() && line > 0).then(|| {
            let scope = *text_scope.get_or_insert_with(|| {
                let file = context.file_of(symbol.position).to_owned();
                push(&mut map.scopes, Scope { function: symbol.name.clone(), file, folder: String::new() })
            });
            push(&mut map.locations, Location { scope, line, column, inlined_at: None })
        });
        map.positions.push((start + offset, location.map_or(in_text, |location| added[location])));
    }
}

/// Returns the item's index.
fn push<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}
