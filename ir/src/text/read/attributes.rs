//! Reads attributes. A few are understood; those that say how to call or compile are carried; and those that only
//! promise something about a value are dropped, which is always sound.

use std::sync::Arc;

use super::lexer::{Spelling, Token};
use super::types::Written;
use super::{Parsed, Reader};
use crate::text::keywords::flag_named;
use crate::{Attributes, CarriedAttribute, CarriedAttributes, MemoryReach, MemoryUse, Signature};

#[rustfmt::skip]
const PASSING_FLAGS: &[&str] = &[
    "zeroext", "signext", "noext", "inreg", "immarg", "nest", "swiftself", "swiftasync", "swifterror", "allocalign",
    "allocptr",
];
const PASSING_TYPES: &[&str] = &["byval", "byref", "sret", "inalloca", "preallocated", "elementtype"];
#[rustfmt::skip]
const VALUE_PROMISES: &[&str] = &[
    "captures", "dead_on_return", "dead_on_unwind", "dereferenceable", "dereferenceable_or_null", "initializes",
    "nocapture", "nofpclass", "nofree", "nonnull", "noundef", "range", "readnone", "readonly", "returned", "writable",
    "writeonly",
];
/// A safepoint breaks these promises, so they are dropped.
const FUNCTION_PROMISES: &[&str] = &["nocallback", "nofree", "nosync", "writeonly"];
#[rustfmt::skip]
const CARRIED_FUNCTION_WORDS: &[&str] = &[
    "alignstack", "allockind", "allocsize", "builtin", "coro_elide_safe", "coro_only_destroy_when_complete",
    "disable_sanitizer_instrumentation", "fn_ret_thunk_extern", "hot", "hybrid_patchable", "inlinehint", "jumptable",
    "minsize", "mustprogress", "naked", "nobuiltin", "nocf_check", "nocreateundeforpoison", "nodivergencesource",
    "noduplicate", "noimplicitfloat", "nomerge", "nonlazybind", "noprofile", "norecurse", "noredzone",
    "nosanitize_bounds", "nosanitize_coverage", "null_pointer_is_valid", "optdebug", "optforfuzzing", "optnone",
    "optsize", "presplitcoroutine", "safestack", "shadowcallstack", "skipprofile", "speculative_load_hardening", "ssp",
    "sspreq", "sspstrong", "uwtable", "vscale_range",
];
/// The conventions whose word does not end in `cc`.
const CONVENTION_PREFIXES: &[&str] = &["aarch64_", "amdgpu_", "ptx_", "spir_", "riscv_"];

/// The attributes of one function or call, while they are being read.
#[derive(Default)]
pub struct AttributeList {
    pub understood: Attributes,
    pub carried: CarriedAttributes,
    /// From a statepoint's `elementtype`.
    pub wrapped_type: Option<Box<Signature>>,
}

impl AttributeList {
    pub fn finish(self) -> Attributes {
        let carried = (self.carried != CarriedAttributes::default()).then(|| Arc::new(self.carried));
        Attributes { carried, ..self.understood }
    }
}

impl Reader<'_> {
    /// The calling convention and the result's attributes.
    pub fn leading_attributes(&mut self) -> Parsed<AttributeList> {
        let mut list = AttributeList::default();
        let (start, word) = (self.lexer.start, self.word());
        if word.starts_with("cc") || word.ends_with("cc") || CONVENTION_PREFIXES.iter().any(|it| word.starts_with(it)) {
            self.skip_applied()?;
            if word == "cc" {
                self.number::<u32>()?;
            }
            list.carried.convention = (word != "ccc").then(|| self.text_from(start).to_owned());
        }
        self.value_attributes(&mut list, None)?;
        Ok(list)
    }

    /// The attributes of the parameter at `position`, or of the result.
    pub fn value_attributes(&mut self, list: &mut AttributeList, position: Option<usize>) -> Parsed {
        loop {
            match self.token() {
                Token::String(_) => drop(self.string_attribute()?),
                Token::Word("noalias") => {
                    self.advance();
                    match position {
                        Some(position @ ..64) => list.understood.no_alias_parameters |= 1 << position,
                        Some(_) => {}
                        None => list.understood.no_alias_result = true,
                    }
                }
                Token::Word(word) if VALUE_PROMISES.contains(&word) => self.skip_applied()?,
                Token::Word(_) => match (self.passing_attribute(list)?, position) {
                    (Some(attribute), Some(position)) => list.carried.parameters.push((position, attribute)),
                    (Some(attribute), None) => list.carried.result.push(attribute),
                    (None, _) => return Ok(()),
                },
                _ => return Ok(()),
            }
        }
    }

    fn passing_attribute(&mut self, list: &mut AttributeList) -> Parsed<Option<CarriedAttribute>> {
        let (name, ty, number) = if let Some(name) = self.accept_any(PASSING_FLAGS) {
            (name, None, None)
        } else if let Some(name) = self.accept_any(&["align", "alignstack"]) {
            let log2 = if self.at(b'(') { self.parenthesized(Self::alignment)? } else { self.alignment()? };
            (name, None, Some(1 << log2))
        } else if let Some(name) = self.accept_any(PASSING_TYPES) {
            match self.parenthesized(Self::written_type)? {
                Written::Value(ty) | Written::FunctionPointer(ty, _) => (name, Some(ty), None),
                Written::Function(signature) => {
                    list.wrapped_type = Some(signature);
                    (name, Some(crate::Type::I8), None)
                }
            }
        } else {
            return Ok(None);
        };
        Ok(Some(CarriedAttribute { name, ty, number }))
    }

    /// The attributes after a parameter list, and those of the groups that it names.
    pub fn function_attributes(&mut self, list: &mut AttributeList) -> Parsed {
        loop {
            if let Token::Hash(Spelling::Number(number)) = self.token() {
                // As in LLVM, a group that is never defined is empty.
                if let Some(&group) = self.attribute_groups.get(&number) {
                    self.elsewhere(group, |reader| reader.attribute_group(list))?;
                }
                self.advance();
            } else if !self.function_attribute(list)? {
                return Ok(());
            }
        }
    }

    fn attribute_group(&mut self, list: &mut AttributeList) -> Parsed {
        self.expect(b'{')?;
        while !self.accept(b'}') {
            if self.accept_word("align") {
                self.expect(b'=').and_then(|()| self.alignment())?;
            } else if !self.function_attribute(list)? {
                return self.expected("a function attribute");
            }
        }
        Ok(())
    }

    /// Returns whether there was one.
    fn function_attribute(&mut self, list: &mut AttributeList) -> Parsed<bool> {
        let (start, attributes) = (self.lexer.start, &mut list.understood);
        match self.token() {
            Token::String(_) => self.function_string_attribute(list)?,
            Token::Word("memory") => (attributes.memory, attributes.reach) = self.memory_effects()?,
            Token::Word("preallocated") => return self.unsupported("`preallocated`"),
            Token::Word("alignstack") if self.lexer.peek_byte() == Some(b'=') => {
                self.advance();
                let log2 = self.advance_then(Self::alignment)?;
                list.carried.function.push(format!("alignstack({})", 1u64 << log2));
            }
            Token::Word(word) if understand(attributes, word) => self.advance(),
            Token::Word(word) if CARRIED_FUNCTION_WORDS.contains(&word) || word.starts_with("sanitize_") => {
                self.skip_applied()?;
                list.carried.function.push(self.text_from(start).to_owned());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn function_string_attribute(&mut self, list: &mut AttributeList) -> Parsed {
        let (start, attributes) = (self.lexer.start, &mut list.understood);
        match self.string_attribute()? {
            ("gc-leaf-function", _) => attributes.gc_leaf = true,
            ("statepoint-id", id) => attributes.statepoint_id = id.parse().ok(),
            ("statepoint-num-patch-bytes", bytes) => attributes.statepoint_patch_bytes = bytes.parse().ok(),
            ("deopt-lowering", "live-in") => attributes.deopt_live_in = true,
            _ => list.carried.function.push(self.text_from(start).to_owned()),
        }
        Ok(())
    }

    /// `"key"` or `"key"="value"`.
    fn string_attribute(&mut self) -> Parsed<(&str, &str)> {
        Ok((self.string()?, if self.accept(b'=') { self.string()? } else { "" }))
    }

    /// `memory(..)`, rounded up to one use of one set of places.
    fn memory_effects(&mut self) -> Parsed<(MemoryUse, MemoryReach)> {
        self.advance();
        self.expect(b'(')?;
        let [mut arguments, mut inaccessible, mut rest] = [MemoryUse::None; 3];
        self.list(b')', |reader| {
            let place = if let Token::Label(place) = reader.token() { Some(place) } else { None };
            place.inspect(|_| reader.advance());
            let used = match reader.accept_any(&["none", "read", "write", "readwrite"]) {
                Some("none") => MemoryUse::None,
                Some("read") => MemoryUse::Read,
                Some(_) => MemoryUse::ReadWrite,
                None => return reader.expected("`none`, `read`, `write` or `readwrite`"),
            };
            match place {
                None => [arguments, inaccessible, rest] = [used; 3],
                Some(Spelling::Plain("argmem")) => arguments = used,
                Some(Spelling::Plain("inaccessiblemem")) => inaccessible = used,
                Some(_) => rest = rest.max(used),
            }
            Ok(())
        })?;
        let reach = match [arguments, inaccessible, rest].map(|used| used != MemoryUse::None) {
            [true, false, false] => MemoryReach::Arguments,
            [false, true, false] => MemoryReach::Inaccessible,
            [true, true, false] => MemoryReach::ArgumentsOrInaccessible,
            _ => MemoryReach::Anywhere,
        };
        Ok((arguments.max(inaccessible).max(rest), reach))
    }
}

/// Applies an attribute that is one word. Returns whether it is known.
pub fn understand(attributes: &mut Attributes, word: &str) -> bool {
    match word {
        "readnone" => attributes.memory = MemoryUse::None,
        "readonly" => attributes.memory = attributes.memory.min(MemoryUse::Read),
        "argmemonly" => attributes.reach = MemoryReach::Arguments,
        "inaccessiblememonly" => attributes.reach = MemoryReach::Inaccessible,
        "inaccessiblemem_or_argmemonly" => attributes.reach = MemoryReach::ArgumentsOrInaccessible,
        _ => match flag_named(attributes, word) {
            Some(flag) => *flag = true,
            None => return FUNCTION_PROMISES.contains(&word),
        },
    }
    true
}
