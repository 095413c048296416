//! Parses a file: functions, types, `impl`s, constants and statics.

use super::ast::*;
use super::lexer::{AMPERSAND, GREATER, Kind, LESS};
use super::parser::{Parsed, Parser};
use crate::habits;
use crate::report::{Errors, Reported};
use crate::source::{File, Origin, Span};

/// Fails if an error may have hidden an item. After a lesser error, the function that holds it has a broken body.
pub fn parse_file<'s>(file: &File<'s>, errors: &mut Errors) -> Result<Vec<Item<'s>>, Reported> {
    let mut parser = Parser::new(file, file.code(), errors);
    parser.check_all_closed()?;
    let mut items = Vec::new();
    while !parser.at(Kind::End) && !parser.errors.is_full() {
        let start = parser.position;
        match parser.item() {
            Ok(item) => items.extend(item),
            Err(Reported) => {
                parser.lost_items = true;
                parser.recover(start, Parser::at_next_item);
            }
        }
    }
    if parser.lost_items || parser.errors.is_full() { Err(Reported) } else { Ok(items) }
}

pub fn parse_deferred_body<'s>(file: &File<'s>, body: Span, errors: &mut Errors) -> Result<Expr<'s>, Reported> {
    Parser::new(file, body, errors).block()
}

impl<'s> Parser<'s, '_> {
    /// After a missing `"`, code is read as strings and strings as code, so no other error is reported.
    fn check_all_closed(&mut self) -> Parsed<()> {
        let [.., last, _] = self.tokens[..] else { return Ok(()) };
        let opening = |span: Span| Span { end: span.start + 1, ..span };
        match last.kind {
            Kind::UnclosedComment => {
                Err(self.errors.help(opening(last.span), "this comment is never closed", "add `*/`; comments nest"))
            }
            Kind::UnclosedString => {
                let mut strings = self.tokens.iter().filter(|token| token.kind == Kind::String);
                let culprit = strings.find(|token| self.file.text(token.span).contains('\n')).unwrap_or(&last);
                Err(self.errors.help(opening(culprit.span), "this string is never closed", "add the closing `\"`"))
            }
            _ => Ok(()),
        }
    }

    /// Where to go on after an error in an item.
    fn at_next_item(&self) -> bool {
        let previous = self.tokens[self.position - 1].kind;
        let is_foreign = self.at(Kind::Hash) || self.at_word("pub") || habits::for_item(self.text()).is_some();
        (self.at_item() || is_foreign) && (self.on_new_line() || matches!(previous, Kind::CloseBrace | Kind::Semicolon))
    }

    fn item(&mut self) -> Parsed<Option<Item<'s>>> {
        self.skip_decorations();
        Ok(Some(match self.peek() {
            Kind::Fn => Item::Function(self.function(false, Self::function_body)?),
            Kind::Name if self.at_word("extern") && self.peek_ahead(1) == Kind::Fn => {
                Item::Function(self.host_function()?)
            }
            Kind::Struct | Kind::Enum => Item::Type(self.type_definition()?),
            Kind::Impl => Item::Impl(self.implementation()?),
            Kind::Const => Item::Constant(self.global()?),
            Kind::Static => Item::Static(self.global()?),
            Kind::Let => {
                return self
                    .refuse("`let` belongs in a function", "write `const NAME: T = ..` or `static mut NAME: T = ..`");
            }
            Kind::Semicolon => {
                self.drop_token("no `;` is needed here", "remove it");
                return Ok(None);
            }
            _ => return self.foreign_item().map(|()| None),
        }))
    }

    pub fn foreign_item(&mut self) -> Parsed<()> {
        let word = self.text();
        let Some(help) = habits::for_item(word) else {
            return Err(self.expected("`fn`, `struct`, `enum`, `impl`, `const` or `static`"));
        };
        let reported = self.errors.help(self.span(), format!("Sidle has no `{word}`"), help);
        if word != "use" {
            return Err(reported);
        }
        while !self.eat(Kind::Semicolon) && !self.at(Kind::End) && !self.at_item() {
            self.advance();
        }
        Ok(())
    }

    /// Reports attributes and `pub`, and goes on without them.
    pub fn skip_decorations(&mut self) {
        loop {
            let start = self.span();
            if self.at(Kind::Hash) && matches!(self.peek_ahead(1), Kind::OpenBracket | Kind::Bang) {
                while !self.eat(Kind::CloseBracket) && !self.at(Kind::End) && !self.at_item() {
                    self.advance();
                }
                let help = "remove it: `==`, `hash` and printing work on every type without `derive`";
                self.errors.help(self.since(start), "Sidle has no attributes", help);
            } else if self.at_word("pub") && !matches!(self.peek_ahead(1), Kind::Colon | Kind::Comma) {
                self.drop_token("Sidle has no `pub`", "remove it: everything in the file is visible");
                if self.at(Kind::OpenParen) && self.peek_ahead(2) == Kind::CloseParen {
                    self.position += 3;
                }
            } else {
                return;
            }
        }
    }

    fn generics(&mut self) -> Parsed<Vec<Name<'s>>> {
        if !self.eat(LESS) {
            return Ok(Vec::new());
        }
        self.short_list(GREATER, |parser| {
            if parser.at(Kind::Label) {
                return parser.refuse("Sidle has no lifetimes", "remove it: the collector keeps values alive");
            }
            let name = parser.name("the name of a type parameter")?;
            if parser.at(Kind::Colon) {
                return parser.refuse_bounds();
            }
            Ok(name)
        })
    }

    fn refuse_bounds<T>(&mut self) -> Parsed<T> {
        let help = "remove the bound: `==`, `hash` and printing work on any `T`. Pass other operations as `fn` values";
        self.refuse("type parameters have no bounds", help)
    }

    fn host_function(&mut self) -> Parsed<Function<'s>> {
        self.advance();
        let function = self.function(false, |parser| parser.terminator(Kind::Semicolon, "`;`").map(|()| Body::Host))?;
        if let Some(parameter) = function.generics.first() {
            self.errors.help(parameter.span, "a host function cannot be generic", "declare one for each type");
        }
        Ok(function)
    }

    fn function(&mut self, in_impl: bool, body: fn(&mut Self) -> Parsed<Body<'s>>) -> Parsed<Function<'s>> {
        self.expect(Kind::Fn, "`fn`")?;
        let name = self.name("the function's name")?;
        let generics = self.generics()?;
        self.expect(Kind::OpenParen, "`(`")?;
        let first = self.position;
        let mut is_method = false;
        let parameters = self.short_list(Kind::CloseParen, |parser| {
            let may_be_self = in_impl && parser.position == first;
            let (parameter, is_self) = parser.parameter(may_be_self)?;
            is_method |= is_self;
            Ok(parameter)
        })?;
        if self.at(Kind::Colon) {
            return self.refuse("expected `->` or `{`, found `:`", "write the result type as `-> T`");
        }
        let result = self.eat(Kind::Arrow).then(|| self.ty()).transpose()?;
        if self.at_word("where") {
            return self.refuse_bounds();
        }
        let is_cold = self.file.origin != Origin::User && self.at_word("cold");
        if is_cold {
            self.advance();
        }
        Ok(Function { name, generics, parameters, is_method, is_cold, result, body: body(self)? })
    }

    /// Also says whether the parameter is `self`.
    fn parameter(&mut self, may_be_self: bool) -> Parsed<(Parameter<'s>, bool)> {
        if may_be_self && self.at(AMPERSAND) {
            let help = "write plain `self`: a struct is a reference, with mutable fields";
            self.drop_token("`self` is not borrowed", help);
        }
        let pattern = self.single_pattern()?;
        let name = match pattern.kind {
            PatternKind::Mutable(name) | PatternKind::Path(Path { owner: None, name }) => name.text,
            _ => "",
        };
        if name == "self" && !may_be_self {
            let help = "make it the first parameter of a function in an `impl`";
            return Err(self.errors.help(pattern.span, "`self` is not allowed here", help));
        }
        let ty = if name == "self" && !self.at(Kind::Colon) {
            Type { kind: TypeKind::Named(Name { text: "Self", span: pattern.span }, Vec::new()), span: pattern.span }
        } else {
            self.expect(Kind::Colon, "`:` and the parameter's type")?;
            self.ty()?
        };
        Ok((Parameter { pattern, ty: Some(ty) }, name == "self"))
    }

    fn function_body(&mut self) -> Parsed<Body<'s>> {
        if self.file.origin == Origin::User {
            return self.body(Self::block);
        }
        let start = self.span();
        if !self.eat(Kind::Equals) {
            self.skip_tree();
            return Ok(Body::Deferred(self.since(start)));
        }
        let body = match (self.advance().text, self.advance().text.trim_matches('"')) {
            ("builtin", name) => Some(Body::Builtin(name)),
            ("runtime", symbol) => sidle_abi::builtins::find(symbol).map(|(_, builtin)| Body::Runtime(builtin)),
            _ => None,
        };
        self.expect(Kind::Semicolon, "`;`")?;
        body.ok_or_else(|| self.expected("a built-in before this"))
    }

    fn body(&mut self, parse: fn(&mut Self) -> Parsed<Expr<'s>>) -> Parsed<Body<'s>> {
        let errors = self.errors.count();
        let body = parse(self)?;
        Ok(if self.errors.count() == errors { Body::Parsed(body) } else { Body::Broken })
    }

    fn type_definition(&mut self) -> Parsed<TypeDefinition<'s>> {
        let is_struct = self.at(Kind::Struct);
        self.advance();
        let name = self.name("the type's name")?;
        let generics = self.generics()?;
        if is_struct && matches!(self.peek(), Kind::OpenParen | Kind::Semicolon) {
            let help = format!("write `struct {0} {{ field: T }}`, or `struct {0} {{}}`", name.text);
            return self.refuse("a struct has named fields in braces", &help);
        }
        self.expect(Kind::OpenBrace, "`{`")?;
        let members = self.list(Kind::CloseBrace, |parser| {
            parser.skip_decorations();
            if is_struct { parser.field() } else { parser.variant() }
        })?;
        Ok(TypeDefinition { name, generics, is_struct, members })
    }

    fn field(&mut self) -> Parsed<(Name<'s>, Vec<Type<'s>>)> {
        if self.at(Kind::Mut) {
            self.drop_token("a field needs no `mut`", "remove it: every field is mutable");
        }
        let name = self.name("a field's name")?;
        self.expect(Kind::Colon, "`:` and the field's type")?;
        Ok((name, vec![self.ty()?]))
    }

    fn variant(&mut self) -> Parsed<(Name<'s>, Vec<Type<'s>>)> {
        let name = self.name("a variant's name")?;
        match self.peek() {
            Kind::OpenBrace => self.refuse("a variant's fields have no names", &format!("write `{}(A, B)`", name.text)),
            Kind::Equals => self.refuse("a variant has no number", "write a method with a `match`, or use constants"),
            _ if self.eat(Kind::OpenParen) => Ok((name, self.short_list(Kind::CloseParen, Self::ty)?)),
            _ => Ok((name, Vec::new())),
        }
    }

    fn implementation(&mut self) -> Parsed<Impl<'s>> {
        let keyword = self.advance().span;
        let generics = self.generics()?;
        let mut header = self.tokens[self.position..].iter().map(|token| token.kind);
        if header.find(|kind| matches!(kind, Kind::For | Kind::OpenBrace | Kind::Impl)) == Some(Kind::For) {
            let help = "write `impl Type { .. }`; `==`, `hash` and printing work on every type already";
            return Err(self.errors.help(keyword, "Sidle has no traits to implement", help));
        }
        let target = self.ty()?;
        self.expect(Kind::OpenBrace, "`{`")?;
        let mut functions = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            self.skip_decorations();
            if self.past_block() {
                return Err(self.errors.help(keyword, "this `impl` is never closed", "add the missing `}`"));
            }
            if self.at(Kind::Const) {
                return self.refuse("an `impl` holds only functions", "move the constant to the top level");
            }
            let start = self.position;
            match self.function(true, Self::function_body) {
                Ok(function) => functions.push(function),
                Err(reported) if self.past_block() => return Err(reported),
                Err(Reported) => {
                    self.lost_items = true;
                    self.recover(start, |parser| parser.at_next_item() || parser.at(Kind::CloseBrace));
                }
            }
        }
        Ok(Impl { generics, target, functions })
    }

    fn global(&mut self) -> Parsed<Global<'s>> {
        let keyword = self.advance();
        if keyword.text == "static" && !self.eat(Kind::Mut) {
            self.errors.help(keyword.span, "a static is always `mut`", "write `static mut`, or `const`");
        }
        let name = self.name("a name")?;
        self.expect(Kind::Colon, "`:` and a type")?;
        let ty = self.ty()?;
        self.expect(Kind::Equals, "`=` and a value")?;
        let value = self.body(Self::expression)?;
        self.terminator(Kind::Semicolon, "`;`")?;
        Ok(Global { name, ty, value })
    }
}
