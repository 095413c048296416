//! Reads calling conventions and attributes, each as the vocabulary says.

use std::sync::Arc;

use super::lexer::{Spelling, Token, unescape_text};
use super::types::Written;
use super::{Parsed, Reader};
use crate::vocabulary::keywords::flag_named;
use crate::vocabulary::{Kind, Treatment};
use crate::{Attributes, CarriedAttribute, CarriedAttributes, MemoryReach, MemoryUse, Signature, Type};

/// The conventions that are told apart by their words, so that `cc 18` must become one.
const NUMBERED_CONVENTIONS: [(u32, &str); 6] =
    [(0, "ccc"), (8, "fastcc"), (9, "coldcc"), (10, "ghccc"), (18, "tailcc"), (20, "swifttailcc")];

/// The attributes of one function or call, while they are being read.
#[derive(Default)]
pub struct AttributeList {
    pub understood: Attributes,
    pub carried: CarriedAttributes,
    /// From a statepoint's `elementtype`.
    pub wrapped_type: Option<Box<Signature>>,
    /// From `align=16` in a group.
    pub align_log2: Option<u8>,
}

impl AttributeList {
    pub fn finish(self) -> Attributes {
        let carried = (self.carried != CarriedAttributes::default()).then(|| Arc::new(self.carried));
        Attributes { carried, ..self.understood }
    }
}

impl<'a> Reader<'a> {
    /// The calling convention and the result's attributes.
    pub fn leading_attributes(&mut self) -> Parsed<AttributeList> {
        let mut list = AttributeList::default();
        list.carried.convention = self.convention()?.filter(|convention| convention != "ccc");
        self.value_attributes(&mut list, None)?;
        Ok(list)
    }

    fn convention(&mut self) -> Parsed<Option<String>> {
        let (start, word) = (self.lexer.start, self.word());
        let number: u32 = match word.strip_prefix("cc").map(str::parse) {
            Some(Ok(number)) => self.advance_then(|_| Ok(number))?,
            _ if word == "cc" => self.advance_then(Self::number)?,
            _ if self.treatment(Kind::Convention)?.is_none() => return Ok(None),
            _ => return self.skip_applied().map(|()| Some(self.text_from(start).to_owned())),
        };
        let named = NUMBERED_CONVENTIONS.iter().find(|&&(other, _)| other == number);
        Ok(Some(named.map_or_else(|| format!("cc {number}"), |&(_, word)| word.to_owned())))
    }

    /// The attributes of the parameter at `position`, or of the result.
    pub fn value_attributes(&mut self, list: &mut AttributeList, position: Option<usize>) -> Parsed {
        loop {
            match self.token() {
                Token::String(_) => {
                    let start = self.lexer.start;
                    self.string_attribute()?;
                    list.carried.strings.push((position, self.text_from(start).to_owned()));
                }
                Token::Word("noalias") => {
                    self.advance();
                    match position {
                        Some(position @ ..64) => list.understood.no_alias_parameters |= 1 << position,
                        Some(_) => {}
                        None => list.understood.no_alias_result = true,
                    }
                }
                Token::Word(_) if self.treatment(Kind::ValueAttribute)? == Some(Treatment::Dropped) => {
                    self.skip_applied()?
                }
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
        let (name, ty, number) = match self.accept_term(Kind::ValueAttribute)? {
            Some(name @ ("align" | "alignstack")) => {
                let log2 = if self.at(b'(') { self.parenthesized(Self::alignment)? } else { self.alignment()? };
                (name, None, Some(1 << log2))
            }
            Some(name) => (name, None, None),
            None => {
                let Some(name) = self.accept_term(Kind::TypeAttribute)? else { return Ok(None) };
                match self.parenthesized(Self::written_type)? {
                    Written::Value(ty) | Written::FunctionPointer(ty, _) => (name, Some(ty), None),
                    Written::Function(signature) => {
                        list.wrapped_type = Some(signature);
                        (name, Some(Type::I8), None)
                    }
                }
            }
        };
        Ok(Some(CarriedAttribute { name, ty, number }))
    }

    /// The attributes after a parameter list, and those of the groups that it names.
    pub fn function_attributes(&mut self, list: &mut AttributeList) -> Parsed {
        loop {
            if let Token::Hash(Spelling::Number(number)) = self.token() {
                // As in LLVM, a group that is never defined is empty.
                for index in 0..self.attribute_groups.get(&number).map_or(0, Vec::len) {
                    self.elsewhere(self.attribute_groups[&number][index], |reader| reader.attribute_group(list))?;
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
                list.align_log2 = Some(self.expect(b'=').and_then(|()| self.alignment())?);
            } else if !self.function_attribute(list)? {
                return self.expected("a function attribute");
            }
        }
        Ok(())
    }

    /// Returns whether there was one.
    fn function_attribute(&mut self, list: &mut AttributeList) -> Parsed<bool> {
        let (start, attributes) = (self.lexer.start, &mut list.understood);
        let word = match self.token() {
            Token::String(_) => return self.function_string_attribute(list).map(|()| true),
            Token::Word(word) => word,
            _ => return Ok(false),
        };
        match (word, self.treatment(Kind::FunctionAttribute)?) {
            (_, None) => return Ok(false),
            ("memory", _) => (attributes.memory, attributes.reach) = self.memory_effects()?,
            ("alignstack", _) if self.lexer.peek_byte() == Some(b'=') => {
                self.advance();
                let log2 = self.advance_then(Self::alignment)?;
                list.carried.function.push(format!("alignstack({})", 1u64 << log2));
            }
            (_, Some(Treatment::Understood)) => {
                understand(attributes, word);
                self.advance();
            }
            (_, Some(Treatment::Dropped)) => self.advance(),
            (_, Some(_)) => {
                self.skip_applied()?;
                list.carried.function.push(self.text_from(start).to_owned());
            }
        }
        Ok(true)
    }

    fn function_string_attribute(&mut self, list: &mut AttributeList) -> Parsed {
        let (start, attributes) = (self.lexer.start, &mut list.understood);
        let (key, value) = self.string_attribute()?;
        match (&*unescape_text(key), value) {
            ("gc-leaf-function", _) => attributes.gc_leaf = true,
            ("statepoint-id", id) => attributes.statepoint_id = id.parse().ok(),
            ("statepoint-num-patch-bytes", bytes) => attributes.statepoint_patch_bytes = bytes.parse().ok(),
            ("deopt-lowering", "live-in") => attributes.deopt_live_in = true,
            _ => list.carried.function.push(self.text_from(start).to_owned()),
        }
        Ok(())
    }

    /// `"key"` or `"key"="value"`.
    fn string_attribute(&mut self) -> Parsed<(&'a str, &'a str)> {
        Ok((self.string()?, if self.accept(b'=') { self.string()? } else { "" }))
    }

    /// `memory(..)`, rounded up to one use of one set of places.
    fn memory_effects(&mut self) -> Parsed<(MemoryUse, MemoryReach)> {
        self.advance();
        self.expect(b'(')?;
        let [mut arguments, mut inaccessible, mut rest] = [MemoryUse::None; 3];
        self.list(b')', |reader| {
            let place = match reader.token() {
                Token::Label(Spelling::Plain(place)) if Kind::MemoryPlace.row(place).is_some() => Some(place),
                _ => None,
            };
            place.inspect(|_| reader.advance());
            let used = match reader.accept_any(&["none", "read", "write", "readwrite"]) {
                Some("none") => MemoryUse::None,
                Some("read") => MemoryUse::Read,
                Some(_) => MemoryUse::ReadWrite,
                None => return reader.expected("`none`, `read`, `write` or `readwrite`"),
            };
            match place {
                None => [arguments, inaccessible, rest] = [used; 3],
                Some("argmem") => arguments = used,
                Some("inaccessiblemem") => inaccessible = used,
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

/// Applies an understood attribute that is one word.
pub fn understand(attributes: &mut Attributes, word: &str) {
    match word {
        "readnone" => attributes.memory = MemoryUse::None,
        "readonly" => attributes.memory = attributes.memory.min(MemoryUse::Read),
        "argmemonly" => attributes.reach = MemoryReach::Arguments,
        "inaccessiblememonly" => attributes.reach = MemoryReach::Inaccessible,
        "inaccessiblemem_or_argmemonly" => attributes.reach = MemoryReach::ArgumentsOrInaccessible,
        _ => *flag_named(attributes, word).expect("each other understood attribute is a flag") = true,
    }
}
