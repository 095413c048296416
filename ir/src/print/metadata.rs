//! Prints an instruction's attachments: what the front end knows as `!sidle.*`, and what was read to be carried.

use super::Writer;
use super::pieces::{Quoted, put};
use crate::vocabulary::keywords::{CLASS_METADATA, IMMUTABLE_METADATA, LOCATION_METADATA};
use crate::{CarriedNote, Location, Op, Scope, Value};

impl<'a> Writer<'a> {
    pub fn note(&self, value: Value) -> Option<&'a CarriedNote> {
        let function = self.names().function;
        function.carried_notes.get(&value).filter(|note| note.operation == std::mem::discriminant(&function[value].op))
    }

    pub fn attachments(&mut self, value: Value) {
        let data = &self.names().function[value];
        self.debug_location(data);
        self.note(value).iter().flat_map(|note| &note.metadata).for_each(|attachment| put!(self, ", ", attachment));
        if let Op::Load(access)
        | Op::Store(access)
        | Op::AtomicUpdate { access, .. }
        | Op::CompareExchange { access, .. } = data.op
        {
            if let Some(class) = access.class {
                put!(self, ", !", CLASS_METADATA, " !{i32 ", class.0, "}");
            }
            if access.immutable {
                put!(self, ", !", IMMUTABLE_METADATA, " !{}");
            }
        }
        if let Some(location) = self.in_source(data.location.expand()) {
            self.number_call_sites(location);
            put!(self, ", !", LOCATION_METADATA, " ");
            self.location(location);
        }
    }

    /// The innermost frame of a location that `!sidle.at` states. The others follow from `!dbg`, or would name lines of the
    /// old text.
    fn in_source(&self, location: Option<Location>) -> Option<Location> {
        let locations = &self.names().function.locations;
        std::iter::successors(location, |&frame| locations[frame].inlined_at)
            .find(|&frame| !self.context.scopes[locations[frame].scope].is_implied)
    }

    /// Numbers the calls that `location` was inlined into, outermost first.
    fn number_call_sites(&mut self, location: Location) {
        let function = self.names().function;
        let caller = |&location: &Location| self.in_source(function.locations[location].inlined_at);
        let sites = std::iter::successors(caller(&location), caller);
        let new: Vec<_> =
            sites.take_while(|&site| !self.nodes.call_sites.contains_key(&(function.symbol, site))).collect();
        for site in new.into_iter().rev() {
            let text = self.capture(|writer| writer.location(site));
            let number = self.nodes.number(text);
            self.nodes.call_sites.insert((function.symbol, site), number);
        }
    }

    fn location(&mut self, location: Location) {
        let function = self.names().function;
        let data = function.locations[location];
        let scope = self.scope_number(data.scope);
        put!(self, "!{!", scope, ", i32 ", data.line, ", i32 ", data.column);
        if let Some(site) = self.in_source(data.inlined_at) {
            put!(self, ", !", self.nodes.call_sites[&(function.symbol, site)]);
        }
        put!(self, "}");
    }

    fn scope_number(&mut self, scope: Scope) -> usize {
        if let Some(&known) = self.nodes.scopes.get(&scope) {
            return known;
        }
        let data = &self.context.scopes[scope];
        let (function, file) = (Quoted(data.function.as_bytes()), Quoted(data.file.as_bytes()));
        let text = self.capture(|writer| put!(writer, "!{!", function, ", !", file, "}"));
        let number = self.nodes.number(text);
        self.nodes.scopes.insert(scope, number);
        number
    }
}
