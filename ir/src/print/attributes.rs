//! Prints the attributes of functions, calls, parameters and results.

use super::Writer;
use super::pieces::put;
use crate::vocabulary::keywords::flag_words;
use crate::{Attributes, CarriedAttribute, MemoryReach, MemoryUse, Type};

impl Writer<'_> {
    pub fn convention(&mut self, attributes: &Attributes) {
        if let Some(convention) = attributes.carried.as_ref().and_then(|carried| carried.convention.as_deref()) {
            put!(self, convention, " ");
        }
    }

    pub fn result_attributes(&mut self, attributes: &Attributes, ty: Type) {
        if attributes.no_alias_result && ty.is_pointer() {
            put!(self, "noalias ");
        }
        for attribute in attributes.carried.iter().flat_map(|carried| &carried.result).filter(|it| it.suits(ty)) {
            self.carried_attribute(attribute);
            put!(self, " ");
        }
        strings(attributes, None).for_each(|text| put!(self, text, " "));
    }

    /// A parameter's type, then its attributes.
    pub fn parameter_type(&mut self, ty: Type, attributes: &Attributes, position: usize) {
        put!(self, ty);
        if attributes.is_no_alias_parameter(position) && ty.is_pointer() {
            put!(self, " noalias");
        }
        let Some(carried) = &attributes.carried else { return };
        let from_here = &carried.parameters[carried.parameters.partition_point(|&(other, _)| other < position)..];
        for (_, attribute) in from_here.iter().take_while(|&&(other, _)| other == position) {
            if attribute.suits(ty) {
                put!(self, " ");
                self.carried_attribute(attribute);
            }
        }
        strings(attributes, Some(position)).for_each(|text| put!(self, " ", text));
    }

    fn carried_attribute(&mut self, attribute: &CarriedAttribute) {
        put!(self, attribute.name);
        match (attribute.ty, attribute.number) {
            (Some(ty), _) => put!(self, "(", ty, ")"),
            (_, Some(number)) if attribute.name == "align" => put!(self, " ", number),
            (_, Some(number)) => put!(self, "(", number, ")"),
            (None, None) => {}
        }
    }

    /// A statepoint may run the collector and has other operands than the call inside it, so LLVM refuses on it what
    /// limits effects or names arguments.
    pub fn function_attributes(&mut self, attributes: &Attributes, on_statepoint: bool) {
        let carried = attributes.carried.iter().flat_map(|carried| &carried.function).map(String::as_str);
        for word in flag_words(attributes).chain(carried) {
            if !(on_statepoint && (word == "speculatable" || word.starts_with("alloc"))) {
                put!(self, " ", word);
            }
        }
        if !on_statepoint {
            self.memory(attributes);
        }
        if attributes.gc_leaf {
            put!(self, " \"gc-leaf-function\"");
        }
        if let Some(id) = attributes.statepoint_id {
            put!(self, " \"statepoint-id\"=\"", id, "\"");
        }
        if let Some(bytes) = attributes.statepoint_patch_bytes {
            put!(self, " \"statepoint-num-patch-bytes\"=\"", bytes, "\"");
        }
        if attributes.deopt_live_in {
            put!(self, " \"deopt-lowering\"=\"live-in\"");
        }
    }

    fn memory(&mut self, attributes: &Attributes) {
        let access = match attributes.memory {
            MemoryUse::None => return put!(self, " memory(none)"),
            MemoryUse::Read => "read",
            MemoryUse::ReadWrite if attributes.reach == MemoryReach::Anywhere => return,
            MemoryUse::ReadWrite => "readwrite",
        };
        let places: &[&str] = match attributes.reach {
            MemoryReach::Anywhere => &[""],
            MemoryReach::Arguments => &["argmem: "],
            MemoryReach::Inaccessible => &["inaccessiblemem: "],
            MemoryReach::ArgumentsOrInaccessible => &["argmem: ", "inaccessiblemem: "],
        };
        put!(self, " memory(");
        self.list(places, |writer, &place| put!(writer, place, access));
        put!(self, ")");
    }
}

/// The string attributes of the parameter at `position`, or of the result.
fn strings(attributes: &Attributes, position: Option<usize>) -> impl Iterator<Item = &str> {
    let all = attributes.carried.as_ref().map_or(&[][..], |carried| &carried.strings);
    let from_here = &all[all.partition_point(|(other, _)| *other < position)..];
    from_here.iter().take_while(move |(other, _)| *other == position).map(|(_, text)| &text[..])
}
