//! Reads functions, globals and aliases: first each header, then what may refer to other symbols.

use std::rc::Rc;

use super::attributes::AttributeList;
use super::intrinsics::{Known, add_implied_attributes, known};
use super::lexer::{Lexer, Name, Spelling, Token, unescape_text};
use super::tokens::fail;
use super::{Parsed, Reader};
use crate::text::keywords::TAG_METADATA;
use crate::{CarriedSymbol, Constant, Function, Global, Linkage, Signature, Symbol, SymbolKind, Type};

const OTHER_LINKAGES: &[&str] =
    &["weak", "weak_odr", "linkonce", "linkonce_odr", "available_externally", "appending", "common", "extern_weak"];
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport", "thread_local",
    "unnamed_addr", "local_unnamed_addr", "externally_initialized",
];
const SANITIZER_CLAUSES: &[&str] =
    &["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit", "sanitize_memtag"];

/// What a name after `@` stands for.
#[derive(Clone)]
pub enum GlobalName<'a> {
    Symbol(Symbol),
    /// Gets a symbol only if its address is taken.
    Known(Known, Rc<Signature>),
    UnreadAlias(Lexer<'a>),
    Alias(Type, Constant),
}

/// A symbol whose header has been read, and where the rest of it starts.
pub struct Header<'a> {
    start: Lexer<'a>,
    rest: Lexer<'a>,
    lines: u32,
    kind: Rest<'a>,
}

enum Rest<'a> {
    Nothing,
    Global { symbol: Symbol, has_initializer: bool },
    Alias(Symbol),
    Body { symbol: Symbol, parameters: Vec<Lexer<'a>> },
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
            Rest::Global { symbol, has_initializer } => self.global_rest(symbol, has_initializer)?,
            Rest::Alias(symbol) => {
                self.elsewhere(header.start, Self::global_address)?;
                let (ty, target) = self.alias_target()?;
                let global = self.global_mut(symbol);
                (global.ty, global.initializer) = (ty, Some(target));
                self.global_rest(symbol, false)?;
            }
            Rest::Body { symbol, parameters } => {
                function = Some(self.function_rest(symbol, &parameters, header.lines)?)
            }
        }
        self.end_definition().map(|()| function)
    }

    /// The linkage, and whether its word makes a global a declaration.
    fn linkage(&mut self) -> (Linkage, bool) {
        match self.accept_any(&["private", "internal", "external"]).or_else(|| self.accept_any(OTHER_LINKAGES)) {
            Some("private" | "internal") => (Linkage::Internal, false),
            word @ (Some("external") | None) => (Linkage::External, word.is_some()),
            Some(word) => (Linkage::Other(word), word == "extern_weak"),
        }
    }

    fn qualifiers(&mut self, carried: &mut CarriedSymbol) -> Parsed {
        while QUALIFIERS.contains(&self.word()) {
            let start = self.lexer.start;
            self.skip_applied()?;
            carried.qualifiers.push(self.text_from(start).to_owned());
        }
        Ok(())
    }

    /// A clause such as `section ".text"`, if there is one.
    fn placement(&mut self) -> Parsed<Option<String>> {
        let start = self.lexer.start;
        match self.word() {
            "section" | "partition" | "code_model" => drop(self.advance_then(Self::string)?),
            "align" => drop(self.advance_then(Self::alignment)?),
            word if word == "comdat" || SANITIZER_CLAUSES.contains(&word) => self.skip_applied()?,
            _ => return Ok(None),
        }
        Ok(Some(self.text_from(start).to_owned()))
    }

    /// The name at `place`, which no symbol may have yet, and that of its symbol.
    fn fresh_name(&self, place: Lexer<'a>) -> Parsed<(Name<'a>, String)> {
        let Token::Global(spelling) = place.token else { return fail(place.span(), "expected a name such as `@f`") };
        let name = spelling.name();
        let text = symbol_name(&name);
        if self.globals.contains_key(&name) || self.context.lookup(&text).is_some() {
            return fail(place.span(), format!("@{name} is defined twice"));
        }
        Ok((name, text))
    }

    fn declare(&mut self, start: Lexer, name: &str, linkage: Linkage, kind: SymbolKind, rest: CarriedSymbol) -> Symbol {
        let symbol = self.context.declare(name, linkage, kind);
        let data = &mut self.context.symbols[symbol];
        (data.position, data.carried) = (start.position, rest);
        symbol
    }

    fn global_header(&mut self, start: Lexer<'a>) -> Parsed<Rest<'a>> {
        let (name, text) = self.fresh_name(start)?;
        self.expect(b'=')?;
        let (linkage, is_declaration) = self.linkage();
        let mut carried = CarriedSymbol::default();
        self.qualifiers(&mut carried)?;
        let space = self.address_space()?;
        self.qualifiers(&mut carried)?;
        let (constant, is_alias) = match self.accept_any(&["global", "constant", "alias"]) {
            Some(word) => (word != "global", word == "alias"),
            None if self.word() == "ifunc" => return self.unsupported("`ifunc`"),
            None => return self.expected("`global`, `constant` or `alias`"),
        };
        let ty = match is_alias {
            true => self.written_type().and_then(|_| self.expect(b',')).map(|()| Type::PTR)?,
            false => self.value_type()?,
        };
        let kind = SymbolKind::Global(Global { ty, initializer: None, space, constant, tag: 0 });
        let symbol = self.declare(start, &text, linkage, kind, CarriedSymbol { is_alias, ..carried });
        let (meaning, rest) = match is_alias {
            true => (GlobalName::UnreadAlias(self.lexer), Rest::Alias(symbol)),
            false => (GlobalName::Symbol(symbol), Rest::Global { symbol, has_initializer: !is_declaration }),
        };
        self.globals.insert(name, meaning);
        Ok(rest)
    }

    fn global_mut(&mut self, symbol: Symbol) -> &mut Global {
        match &mut self.context.symbols[symbol].kind {
            SymbolKind::Global(global) => global,
            SymbolKind::Function(_) => unreachable!("the header was a global's"),
        }
    }

    fn global_rest(&mut self, symbol: Symbol, has_initializer: bool) -> Parsed {
        if has_initializer {
            let ty = self.global_mut(symbol).ty;
            self.global_mut(symbol).initializer = Some(self.constant(ty)?);
        }
        while self.accept(b',') {
            match self.placement()? {
                Some(clause) => self.context.symbols[symbol].carried.placement.push(clause),
                None if self.attachment_kind()? == TAG_METADATA => self.global_mut(symbol).tag = self.number_node()?,
                None => self.skip_metadata()?,
            }
        }
        self.function_attributes(&mut AttributeList::default())
    }

    fn alias_target(&mut self) -> Parsed<(Type, Constant)> {
        let start = self.lexer.start;
        let is_untyped = matches!(self.word(), "bitcast" | "getelementptr" | "addrspacecast" | "inttoptr");
        match if is_untyped { self.self_typed_constant()? } else { self.typed_constant()? } {
            target @ (_, Constant::Address { symbol: Some(_), .. }) => Ok(target),
            _ => fail(self.span_from(start), "an alias of anything but a symbol plus an offset is not supported"),
        }
    }

    fn function_header(&mut self, start: Lexer<'a>, has_body: bool) -> Parsed<Rest<'a>> {
        self.skip_attachments()?;
        let (linkage, _) = self.linkage();
        let mut carried = CarriedSymbol::default();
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
            self.globals.insert(name, GlobalName::Known(known, Rc::new(signature)));
            return Ok(Rest::Nothing);
        }
        if has_body && text.starts_with("llvm.") {
            return fail(start.span(), "an `llvm.*` function can only be declared");
        }
        add_implied_attributes(&text, &mut signature.attributes);
        let symbol = self.declare(start, &text, linkage, SymbolKind::Function(signature), carried);
        self.globals.insert(name, GlobalName::Symbol(symbol));
        Ok(if has_body { Rest::Body { symbol, parameters } } else { Rest::Nothing })
    }

    /// `align` may stand among the attributes, but is printed last, where LLVM's order puts it.
    fn function_clauses(&mut self, attributes: &mut AttributeList, carried: &mut CarriedSymbol) -> Parsed {
        self.function_attributes(attributes)?;
        while let Some(clause) = self.placement()? {
            carried.placement.push(clause);
            self.function_attributes(attributes)?;
        }
        carried.placement.sort_by_key(|clause| clause.starts_with("align"));
        Ok(())
    }

    fn function_rest(&mut self, symbol: Symbol, parameters: &[Lexer<'a>], lines: u32) -> Parsed<Function> {
        if let word @ ("prefix" | "prologue") = self.word() {
            return self.unsupported(&format!("`{word}` data"));
        }
        let mut personality = None;
        if self.accept_word("personality")
            && let (_, Constant::Address { symbol, .. }) = self.typed_constant()?
        {
            personality = symbol;
        }
        self.skip_attachments()?;
        let mut function = self.function_body(symbol, parameters, lines)?;
        function.personality = personality;
        Ok(function)
    }

    /// The address that a name after `@` stands for.
    pub fn global_address(&mut self) -> Parsed<(Type, Constant)> {
        let Token::Global(spelling) = self.token() else { return self.expected("a name such as `@f`") };
        let symbol = match self.globals.get(&spelling.name()).cloned() {
            Some(GlobalName::Symbol(symbol)) => symbol,
            Some(GlobalName::Alias(ty, target)) => return self.advance_then(|_| Ok((ty, target))),
            Some(GlobalName::UnreadAlias(place)) => {
                let (ty, target) = self.elsewhere(place, Self::alias_target)?;
                self.globals.insert(spelling.name(), GlobalName::Alias(ty, target.clone()));
                return self.advance_then(|_| Ok((ty, target)));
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
fn symbol_name(name: &Name) -> String {
    match name {
        Name::Text(text) => text.to_string(),
        Name::Number(number) => format!("__unnamed_{number}"),
    }
}
