//! Reads functions and globals: first each header, then what may refer to other symbols.

use std::rc::Rc;

use super::attributes::AttributeList;
use super::intrinsics::{Known, add_implied_attributes, known};
use super::lexer::{Lexer, Name, Spelling, Token, unescape_text};
use super::tokens::fail;
use super::{Parsed, Reader};
use crate::vocabulary::Kind;
use crate::{Attributes, CarriedSymbol, Constant, Function, Global, Linkage, Signature, Symbol, SymbolKind, Type};

const UNNAMED: &str = "__unnamed_";

/// What a name after `@` stands for.
#[derive(Clone)]
pub enum GlobalName<'a> {
    Symbol(Symbol),
    /// Gets a symbol only if its address is taken.
    Known(Known, Rc<Signature>),
    /// An alias, and where its target stands.
    UnreadAlias(Symbol, Lexer<'a>),
    Alias(Type, Constant),
}

/// A symbol whose header has been read, and where the rest of it starts.
pub struct Header<'a> {
    start: Lexer<'a>,
    rest: Lexer<'a>,
    lines: u32,
    kind: Rest<'a>,
}

/// What is left to read after a header.
enum Rest<'a> {
    Nothing,
    /// Its metadata stands after `declare`.
    Declaration(Symbol),
    DeclaredGlobal(Symbol),
    DefinedGlobal(Symbol),
    Alias(Symbol),
    /// With the places where the names of its parameters would stand.
    Body(Symbol, Vec<Lexer<'a>>),
}

impl Header<'_> {
    /// The symbol, unless it is only declared.
    pub fn definition(&self) -> Option<Symbol> {
        match self.kind {
            Rest::DefinedGlobal(symbol) | Rest::Alias(symbol) | Rest::Body(symbol, _) => Some(symbol),
            _ => None,
        }
    }
}

impl<'a> Reader<'a> {
    pub fn symbol_header(&mut self, (start, lines): (Lexer<'a>, u32)) -> Parsed<Header<'a>> {
        self.lexer = start;
        self.advance();
        let kind = match start.token {
            Token::Global(_) => self.global_header(start)?,
            keyword => self.function_header(start, keyword == Token::Word("define"))?,
        };
        Ok(Header { start, rest: self.lexer, lines, kind })
    }

    pub fn symbol_rest(&mut self, header: Header<'a>) -> Parsed<Option<Function>> {
        self.lexer = header.rest;
        let mut function = None;
        match header.kind {
            Rest::Nothing => {}
            Rest::Declaration(symbol) => {
                self.elsewhere(header.start, |it| it.advance_then(|it| it.function_attachments(symbol)))?;
            }
            Rest::DeclaredGlobal(symbol) => self.global_clauses(symbol)?,
            Rest::DefinedGlobal(symbol) => {
                let ty = self.global_mut(symbol).ty;
                self.global_mut(symbol).initializer = Some(self.constant(ty)?);
                self.global_clauses(symbol)?;
            }
            Rest::Alias(symbol) => {
                let (ty, target) = self.alias_target()?;
                let global = self.global_mut(symbol);
                (global.ty, global.initializer) = (ty, Some(target));
                self.global_clauses(symbol)?;
            }
            Rest::Body(symbol, parameters) => function = Some(self.function_rest(symbol, &parameters, header.lines)?),
        }
        self.end_definition().map(|()| function)
    }

    /// The linkage, and whether its word makes a global a declaration.
    fn linkage(&mut self, carried: &mut CarriedSymbol) -> Parsed<(Linkage, bool)> {
        let word = self.accept_term(Kind::Linkage)?;
        carried.is_private = word == Some("private");
        Ok(match word {
            Some("private" | "internal") => (Linkage::Internal, false),
            Some("external") | None => (Linkage::External, word.is_some()),
            Some(word) => (Linkage::Other(word), word == "extern_weak"),
        })
    }

    fn function_linkage(&mut self, carried: &mut CarriedSymbol, has_body: bool) -> Parsed<Linkage> {
        let (span, word) = (self.lexer.span(), self.word());
        let (linkage, _) = self.linkage(carried)?;
        let is_allowed = match linkage {
            Linkage::External => true,
            Linkage::Other("extern_weak") => !has_body,
            Linkage::Other("appending" | "common") => false,
            Linkage::Internal | Linkage::Other(_) => has_body,
        };
        let what = if has_body { "a function's definition" } else { "a function's declaration" };
        if is_allowed { Ok(linkage) } else { fail(span, format!("{what} cannot be `{word}`")) }
    }

    fn qualifiers(&mut self, carried: &mut CarriedSymbol) -> Parsed {
        let mut start = self.lexer.start;
        while let Some(word) = self.accept_term(Kind::Qualifier)? {
            if word == "thread_local" && self.at(b'(') {
                self.parenthesized(|reader| match reader.accept_term(Kind::ThreadModel)? {
                    Some(_) => Ok(()),
                    None => reader.expected("a model such as `localexec`"),
                })?;
            }
            carried.qualifiers.push(self.text_from(start).to_owned());
            start = self.lexer.start;
        }
        Ok(())
    }

    /// A clause such as `section ".text"`, if there is one.
    fn placement(&mut self) -> Parsed<Option<String>> {
        let start = self.lexer.start;
        match self.accept_term(Kind::Clause)? {
            Some("section" | "partition" | "code_model") => drop(self.string()?),
            Some("align") => drop(self.alignment()?),
            Some("comdat") if self.at(b'(') => self.skip_tree()?,
            Some(_) => {}
            None => return Ok(None),
        }
        Ok(Some(self.text_from(start).to_owned()))
    }

    /// The name at `place`, which no symbol may have yet, and that of its symbol.
    fn fresh_name(&self, place: Lexer<'a>) -> Parsed<(Name<'a>, String)> {
        let Token::Global(spelling) = place.token else { return fail(place.span(), "expected a name such as `@f`") };
        let name = spelling.name();
        let text = symbol_name(&name);
        let is_own = |symbol: Symbol| self.context.symbols[symbol].position.file == place.position.file;
        let is_taken_by_number = text.starts_with(UNNAMED) && self.context.lookup(&text).is_some_and(is_own);
        if self.globals.contains_key(&name) || is_taken_by_number {
            return fail(place.span(), format!("@{name} is defined twice"));
        }
        Ok((name, text))
    }

    /// If an earlier file has the name, the symbol gets another until the names are bound.
    fn declare(&mut self, start: Lexer, name: &str, linkage: Linkage, kind: SymbolKind, rest: CarriedSymbol) -> Symbol {
        let symbol = self.context.declare(&self.context.fresh_name(name), linkage, kind);
        let data = &mut self.context.symbols[symbol];
        (data.position, data.carried) = (start.position, rest);
        symbol
    }

    fn global_header(&mut self, start: Lexer<'a>) -> Parsed<Rest<'a>> {
        let (name, text) = self.fresh_name(start)?;
        self.expect(b'=')?;
        let mut carried = CarriedSymbol::default();
        let (linkage, is_declaration) = self.linkage(&mut carried)?;
        self.qualifiers(&mut carried)?;
        let space = self.address_space()?;
        self.qualifiers(&mut carried)?;
        let (constant, is_alias) = match self.accept_any(&["global", "constant", "alias"]) {
            Some(word) => (word != "global", word == "alias"),
            None => return self.treatment(Kind::Entity).and_then(|_| self.expected("`global`, `constant` or `alias`")),
        };
        carried.alias_type = is_alias.then(|| self.alias_type()).transpose()?;
        let ty = if is_alias { Type::PTR } else { self.value_type()? };
        let kind = SymbolKind::Global(Global { ty, initializer: None, space, constant, tag: 0 });
        let symbol = self.declare(start, &text, linkage, kind, CarriedSymbol { is_alias, ..carried });
        let (meaning, rest) = match is_alias {
            true => (GlobalName::UnreadAlias(symbol, self.lexer), Rest::Alias(symbol)),
            false if is_declaration => (GlobalName::Symbol(symbol), Rest::DeclaredGlobal(symbol)),
            false => (GlobalName::Symbol(symbol), Rest::DefinedGlobal(symbol)),
        };
        self.globals.insert(name, meaning);
        Ok(rest)
    }

    pub fn global_mut(&mut self, symbol: Symbol) -> &mut Global {
        match &mut self.context.symbols[symbol].kind {
            SymbolKind::Global(global) => global,
            SymbolKind::Function(_) => unreachable!("the header was a global's"),
        }
    }

    fn global_clauses(&mut self, symbol: Symbol) -> Parsed {
        while self.accept(b',') {
            match self.placement()? {
                Some(clause) => self.context.symbols[symbol].carried.placement.push(clause),
                None => self.symbol_attachment(symbol)?,
            }
        }
        let mut list = AttributeList::default();
        self.function_attributes(&mut list)?;
        let attributes = Some(list.finish()).filter(|attributes| *attributes != Attributes::default());
        self.context.symbols[symbol].carried.attributes = attributes.map(Box::new);
        Ok(())
    }

    fn function_header(&mut self, start: Lexer<'a>, has_body: bool) -> Parsed<Rest<'a>> {
        let has_metadata = self.at_attachment();
        while !has_body && self.at_attachment() {
            self.advance_then(Self::skip_metadata)?;
        }
        let mut carried = CarriedSymbol::default();
        let linkage = self.function_linkage(&mut carried, has_body)?;
        self.qualifiers(&mut carried)?;
        let mut attributes = self.leading_attributes()?;
        let mut signature = Signature::new(&[], self.result_type()?);
        let (name, text) = self.fresh_name(self.lexer)?;
        self.advance();
        let mut parameters = Vec::new();
        self.parameter_list(&mut signature, |reader, position| {
            reader.value_attributes(&mut attributes, Some(position))?;
            parameters.push(reader.lexer);
            if matches!(reader.token(), Token::Local(_)) {
                reader.advance();
            }
            Ok(())
        })?;
        self.qualifiers(&mut carried)?;
        self.code_address_space()?;
        self.function_clauses(&mut attributes, &mut carried)?;
        if self.accept_word("gc") {
            signature.strategy = Some(unescape_text(self.string()?).into());
        }
        signature.attributes = attributes.finish();
        if let Some(known) = known(&text).filter(|_| !has_body) {
            // The printer declares an intrinsic itself, but cannot make up how it is linked or called.
            let is_plain = linkage == Linkage::External
                && carried.qualifiers.is_empty()
                && signature.attributes.convention().is_none();
            if let (Known::Intrinsic(intrinsic), false) = (known, is_plain || text.starts_with("llvm.")) {
                signature.attributes.gc_leaf = !intrinsic.is_safepoint();
                self.declare(start, &text, linkage, SymbolKind::Function(signature.clone()), carried);
            }
            self.globals.insert(name, GlobalName::Known(known, Rc::new(signature)));
            return Ok(Rest::Nothing);
        }
        if has_body && text.starts_with("llvm.") {
            return fail(start.span(), "an `llvm.*` function can only be declared");
        }
        add_implied_attributes(&text, &mut signature.attributes);
        let symbol = self.declare(start, &text, linkage, SymbolKind::Function(signature), carried);
        self.globals.insert(name, GlobalName::Symbol(symbol));
        Ok(match (has_body, has_metadata) {
            (true, _) => Rest::Body(symbol, parameters),
            (false, true) => Rest::Declaration(symbol),
            (false, false) => Rest::Nothing,
        })
    }

    /// `align` may stand among the attributes, but is printed last, where LLVM's order puts it.
    fn function_clauses(&mut self, attributes: &mut AttributeList, carried: &mut CarriedSymbol) -> Parsed {
        self.function_attributes(attributes)?;
        while let Some(clause) = self.placement()? {
            carried.placement.push(clause);
            self.function_attributes(attributes)?;
        }
        if let Some(log2) = attributes.align_log2 {
            carried.placement.retain(|clause| !clause.starts_with("align"));
            carried.placement.push(format!("align {}", 1u64 << log2));
        }
        carried.placement.sort_by_key(|clause| clause.starts_with("align"));
        Ok(())
    }

    fn function_rest(&mut self, symbol: Symbol, parameters: &[Lexer<'a>], lines: u32) -> Parsed<Function> {
        self.treatment(Kind::Clause)?;
        let mut personality = None;
        if self.accept_word("personality") {
            match self.typed_constant()? {
                (_, Constant::Address { symbol: symbol @ Some(_), offset: 0 }) => personality = symbol,
                other => self.context.symbols[symbol].carried.personality = Some(Box::new(other)),
            }
        }
        self.function_attachments(symbol)?;
        let mut function = self.function_body(symbol, parameters, lines)?;
        function.personality = personality;
        Ok(function)
    }

    fn function_attachments(&mut self, symbol: Symbol) -> Parsed {
        while self.at_attachment() {
            self.symbol_attachment(symbol)?;
        }
        Ok(())
    }

    /// The address that a name after `@` stands for.
    pub fn global_address(&mut self) -> Parsed<(Type, Constant)> {
        let Token::Global(spelling) = self.token() else { return self.expected("a name such as `@f`") };
        let symbol = match self.globals.get(&spelling.name()).cloned() {
            Some(GlobalName::Symbol(symbol)) => symbol,
            Some(GlobalName::Alias(ty, target)) => return self.advance_then(|_| Ok((ty, target))),
            Some(GlobalName::UnreadAlias(alias, place)) => {
                let (ty, address) = self.alias_address(alias, place)?;
                self.globals.insert(spelling.name(), GlobalName::Alias(ty, address.clone()));
                return self.advance_then(|_| Ok((ty, address)));
            }
            Some(GlobalName::Known(_, signature)) => self.addressable(spelling, &signature)?,
            None => return self.fail(format!("@{} is not declared", spelling.name())),
        };
        self.advance();
        Ok((self.context.address_type(symbol), Constant::address_of(symbol)))
    }

    fn addressable(&mut self, spelling: Spelling, signature: &Signature) -> Parsed<Symbol> {
        let name = symbol_name(&spelling.name());
        if name.starts_with("llvm.") {
            return self.fail("an `llvm.*` function can only be called");
        }
        Ok(self.implicit_declaration(self.lexer, &name, signature.clone()))
    }

    /// The symbol of a function that has none from a header.
    pub fn implicit_declaration(&mut self, place: Lexer, name: &str, mut signature: Signature) -> Symbol {
        self.context.lookup(name).unwrap_or_else(|| {
            add_implied_attributes(name, &mut signature.attributes);
            self.declare(place, name, Linkage::External, SymbolKind::Function(signature), CarriedSymbol::default())
        })
    }
}

/// A numbered symbol gets the name that LLVM's code generator would give it.
pub fn symbol_name(name: &Name) -> String {
    match name {
        Name::Text(text) => text.to_string(),
        Name::Number(number) => format!("{UNNAMED}{number}"),
    }
}
