//! Reads types. A typed pointer is just a pointer, and a named struct is just its shape.

use super::lexer::{Lexer, Spelling, Token};
use super::tokens::fail;
use super::{MAX_LANES, MAX_NESTING, Parsed, Reader};
use crate::print::type_name;
use crate::vocabulary::Kind;
use crate::vocabulary::keywords::Keyword;
use crate::{AggregateData, FloatKind, Scalar, Signature, Type};

#[derive(Clone, Copy)]
pub enum NamedType<'a> {
    Unread(Lexer<'a>),
    BeingRead,
    Read(Type),
}

/// A type as written, which may be one that no value has.
pub enum Written {
    Value(Type),
    Function(Box<Signature>),
    /// `void (i32)*`. An old statepoint has no other way to state what it calls.
    FunctionPointer(Type, Box<Signature>),
}

impl<'a> Reader<'a> {
    /// The type of a value, or `void`.
    pub fn result_type(&mut self) -> Parsed<Type> {
        let start = self.lexer.start;
        match self.written_type()? {
            Written::Value(ty) | Written::FunctionPointer(ty, _) => Ok(ty),
            Written::Function(_) => fail(self.span_from(start), "no value has a function type; use `ptr`"),
        }
    }

    pub fn value_type(&mut self) -> Parsed<Type> {
        let start = self.lexer.start;
        match self.result_type()? {
            Type::Void => fail(self.span_from(start), "only a function's result may be `void`"),
            ty => Ok(ty),
        }
    }

    pub fn written_type(&mut self) -> Parsed<Written> {
        let skipped = self.in_type_definition && self.skip_pointee()?;
        let mut written = Written::Value(if skipped { Type::I8 } else { self.base_type()? });
        loop {
            written = match (self.token(), written) {
                (Token::Sign(b'*') | Token::Word("addrspace"), pointee) => {
                    let pointer = Type::Scalar(Scalar::Pointer { space: self.address_space()? });
                    self.expect(b'*')?;
                    match pointee {
                        Written::Function(signature) => Written::FunctionPointer(pointer, signature),
                        _ => Written::Value(pointer),
                    }
                }
                (Token::Sign(b'('), Written::Value(result) | Written::FunctionPointer(result, _)) => {
                    Written::Function(Box::new(self.nested(|reader| reader.function_type(result))?))
                }
                (_, written) => return Ok(written),
            };
        }
    }

    /// Skips what a typed pointer points to, unread, which is what lets a struct point to itself.
    fn skip_pointee(&mut self) -> Parsed<bool> {
        let (start, is_opaque_pointer) = (self.lexer, self.word() == "ptr");
        self.skip_tree()?;
        while self.at(b'(') {
            self.skip_tree()?;
        }
        let is_pointee = !is_opaque_pointer && (self.at(b'*') || self.word() == "addrspace");
        if !is_pointee {
            self.lexer = start;
        }
        Ok(is_pointee)
    }

    /// An optional `addrspace(N)`.
    pub fn address_space(&mut self) -> Parsed<u16> {
        if !self.accept_word("addrspace") {
            return Ok(0);
        }
        self.parenthesized(|reader| {
            let span = reader.lexer.span();
            if let Token::String(name) = reader.token() {
                let named = reader.advance_then(|reader| Ok(reader.context.types.layout().space_named(name)))?;
                return named.map_or_else(|| fail(span, "the data layout names no such address space"), Ok);
            }
            match u16::try_from(reader.number::<u64>()?) {
                Ok(space) if Type::Scalar(Scalar::Pointer { space }) != Type::METADATA => Ok(space),
                _ => fail(span, format!("an address space must be below {}", u16::MAX)),
            }
        })
    }

    /// Refuses an `addrspace(N)` that would put code outside address space 0.
    pub fn code_address_space(&mut self) -> Parsed {
        let span = self.lexer.span();
        if self.address_space()? == 0 { Ok(()) } else { fail(span, "code outside address space 0 is not supported") }
    }

    fn function_type(&mut self, result: Type) -> Parsed<Signature> {
        let mut signature = Signature::new(&[], result);
        self.parameter_list(&mut signature, |_, _| Ok(()))?;
        Ok(signature)
    }

    /// `(types, ...)`, calling `after_type` with the position of each.
    pub fn parameter_list(
        &mut self,
        signature: &mut Signature,
        mut after_type: impl FnMut(&mut Self, usize) -> Parsed,
    ) -> Parsed {
        self.expect(b'(')?;
        self.list(b')', |reader| {
            if signature.variadic {
                return reader.fail("nothing may follow `...`");
            }
            signature.variadic = reader.accept_word("...");
            if !signature.variadic {
                signature.parameters.push(reader.value_type()?);
                after_type(reader, signature.parameters.len() - 1)?;
            }
            Ok(())
        })
    }

    fn base_type(&mut self) -> Parsed<Type> {
        let ty = match self.token() {
            Token::Word("ptr") => {
                self.advance();
                return Ok(Type::Scalar(Scalar::Pointer { space: self.address_space()? }));
            }
            Token::Word(word) => self.simple_type(word)?,
            Token::Local(name) => self.named_type(name)?,
            Token::Sign(b'[' | b'{' | b'<') => return self.nested(Self::compound_type),
            _ => return self.expected("a type"),
        };
        self.advance();
        Ok(ty)
    }

    fn simple_type(&self, word: &str) -> Parsed<Type> {
        if let [b'i', b'0'..=b'9', ..] = word.as_bytes() {
            return match word[1..].parse() {
                Ok(bits @ 1..) => Ok(Type::int(bits)),
                _ => self.fail(format!("an integer type has 1 to {} bits", u16::MAX)),
            };
        }
        match (word, FloatKind::from_word(word)) {
            (_, Some(kind)) => Ok(Type::Scalar(Scalar::Float(kind))),
            ("void", _) => Ok(Type::Void),
            ("token", _) => Ok(Type::Token),
            ("metadata", _) => Ok(Type::METADATA),
            ("x86_mmx", _) => Ok(Type::Vector { element: Scalar::Int { bits: 64 }, lanes: 1, scalable: false }),
            _ => self.treatment(Kind::Type).and_then(|_| self.expected("a type")),
        }
    }

    fn named_type(&mut self, name: Spelling<'a>) -> Parsed<Type> {
        let name = name.name();
        let place = match self.named_types.get(&name) {
            Some(&NamedType::Read(ty)) => return Ok(ty),
            Some(&NamedType::Unread(place)) => place,
            Some(NamedType::BeingRead) => return self.fail(format!("the type %{name} contains itself")),
            None => return self.fail(format!("expected a type, and there is none named %{name}")),
        };
        self.named_types.insert(name.clone(), NamedType::BeingRead);
        let was_in_definition = std::mem::replace(&mut self.in_type_definition, true);
        let parsed = self.elsewhere(place, |reader| {
            let ty = match reader.token() {
                Token::Word("opaque") => reader.skip_tree().map(|()| reader.context.types.structure(&[]))?,
                Token::Local(_) => reader.nested(Self::value_type)?,
                _ => reader.value_type()?,
            };
            reader.end_definition().map(|()| ty)
        });
        self.in_type_definition = was_in_definition;
        self.named_types.insert(name, parsed.as_ref().map_or(NamedType::Unread(place), |&ty| NamedType::Read(ty)));
        parsed
    }

    fn compound_type(&mut self) -> Parsed<Type> {
        if self.accept(b'[') {
            let length = self.number()?;
            self.expect_word("x")?;
            let element = self.member_type()?;
            self.expect(b']')?;
            return self.aggregate(AggregateData::Array { element, length });
        }
        let angled = self.accept(b'<');
        let ty = if self.accept(b'{') {
            let mut fields = Vec::new();
            self.list(b'}', |reader| reader.member_type().map(|field| fields.push(field)))?;
            self.aggregate(AggregateData::Struct { fields, packed: angled })?
        } else {
            self.vector_type()?
        };
        if angled {
            self.expect(b'>')?;
        }
        Ok(ty)
    }

    fn member_type(&mut self) -> Parsed<Type> {
        let start = self.lexer.start;
        match self.value_type()? {
            Type::Token | Type::METADATA => fail(self.span_from(start), "a token or metadata cannot be a member"),
            ty => Ok(ty),
        }
    }

    fn vector_type(&mut self) -> Parsed<Type> {
        let scalable = self.accept_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let start = self.lexer.start;
        let Ok(lanes @ 1..=MAX_LANES) = u16::try_from(self.number::<u64>()?) else {
            return fail(self.span_from(start), format!("a vector has 1 to {MAX_LANES} lanes"));
        };
        self.expect_word("x")?;
        match self.member_type()? {
            Type::Scalar(element) => Ok(Type::Vector { element, lanes, scalable }),
            _ => fail(self.span_from(start), "a vector holds integers, floating-point numbers or pointers"),
        }
    }

    /// Interns a type, and counts its depth, which names could otherwise grow without the reader recursing.
    fn aggregate(&mut self, data: AggregateData) -> Parsed<Type> {
        let depth_of = |member: &Type| if let Type::Aggregate(inner) = *member { self.type_depths[inner] } else { 0 };
        let depth = 1 + data.member_types().iter().map(depth_of).max().unwrap_or(0);
        if depth > MAX_NESTING {
            return self.too_deep();
        }
        let ty = self.context.types.intern(data);
        if let Type::Aggregate(aggregate) = ty {
            self.type_depths[aggregate] = depth;
        }
        Ok(ty)
    }

    /// Refuses what was read since `start` unless it has the wanted type.
    #[inline]
    pub fn require_type(&self, start: usize, found: Type, wanted: Type) -> Parsed {
        if found == wanted {
            return Ok(());
        }
        let (found, wanted) = (type_name(&self.context, found), type_name(&self.context, wanted));
        fail(self.span_from(start), format!("this has type `{found}`, but is used as `{wanted}`"))
    }
}
