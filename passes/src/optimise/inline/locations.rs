//! Gives inlined code the locations by which a backtrace shows the frames that are gone.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use sidle_ir::{Function, Location, LocationData, Module, Scope, ScopeData, Symbol, TextPosition, ValueData};

/// A scope for each function that was read from text, to place the instructions that have no source location.
pub struct TextScopes(SecondaryMap<Symbol, PackedOption<Scope>>);

impl TextScopes {
    pub fn declare(module: &mut Module) -> TextScopes {
        let (context, mut scopes) = (&mut module.context, SecondaryMap::<_, PackedOption<_>>::new());
        for function in &module.functions {
            let symbol = &context.symbols[function.symbol];
            if symbol.position != TextPosition::default() {
                let scope = ScopeData::implied(symbol.name.clone(), context.file_of(symbol.position).to_owned());
                scopes[function.symbol] = context.scopes.push(scope).into();
            }
        }
        TextScopes(scopes)
    }

    /// The place in the text of an instruction of `home`.
    fn place(&self, home: Symbol, data: &ValueData, inlined_at: Option<Location>) -> Option<LocationData> {
        let (scope, TextPosition { line, column, .. }) = (self.0[home].expand()?, data.position);
        (line > 0).then_some(LocationData { inlined_at, ..LocationData::new(scope, line, column) })
    }
}

/// The locations of one copy of a callee.
pub struct Frames<'a> {
    scopes: &'a TextScopes,
    callee: &'a Function,
    site: Option<Location>,
    copies: FxHashMap<Location, Location>,
}

impl<'a> Frames<'a> {
    pub fn new(scopes: &'a TextScopes, function: &mut Function, call: &ValueData, callee: &'a Function) -> Frames<'a> {
        let in_text = || Some(function.locations.push(scopes.place(function.symbol, call, None)?));
        Frames { scopes, callee, site: call.location.expand().or_else(in_text), copies: FxHashMap::default() }
    }

    /// The location of the callee's instruction, with the call's at the end of its chain.
    pub fn locate(&mut self, function: &mut Function, data: &ValueData) -> Option<Location> {
        let Some(own) = data.location.expand() else {
            let in_text = self.scopes.place(self.callee.symbol, data, self.site);
            return in_text.map(|place| function.locations.push(place)).or(self.site);
        };
        let chain = std::iter::successors(Some(own), |&frame| self.callee.locations[frame].inlined_at);
        let missing: smallvec::SmallVec<[Location; 4]> =
            chain.take_while(|frame| !self.copies.contains_key(frame)).collect();
        for frame in missing.into_iter().rev() {
            let data = self.callee.locations[frame];
            let inlined_at = data.inlined_at.map(|outer| self.copies[&outer]).or(self.site);
            self.copies.insert(frame, function.locations.push(LocationData { inlined_at, ..data }));
        }
        Some(self.copies[&own])
    }
}
