//! Parses types.

use super::ast::{Operator, Type, TypeKind};
use super::lexer::{AMPERSAND, GREATER, Kind, LESS};
use super::parser::{Parsed, Parser};

const FUNCTION_HELP: &str = "write `fn(A) -> R` for a function or a closure; otherwise use an enum or a type parameter";

impl<'s> Parser<'s, '_> {
    pub fn ty(&mut self) -> Parsed<Type<'s>> {
        let start = self.span();
        let kind = self.nested(Self::type_kind)?;
        Ok(Type { kind, span: self.since(start) })
    }

    fn type_kind(&mut self) -> Parsed<TypeKind<'s>> {
        match self.peek() {
            Kind::Impl => self.refuse("Sidle has no `impl Trait`", FUNCTION_HELP),
            Kind::Name if self.at_word("dyn") => self.refuse("Sidle has no `dyn Trait`", FUNCTION_HELP),
            Kind::Name => self.named_type(),
            Kind::Bang => self.refuse("Sidle has no `!` type", "write `fn name<T>() -> T`, which fits any type"),
            Kind::Label => self.refuse("Sidle has no lifetimes", "remove it: the collector keeps values alive"),
            Kind::Binary(Operator::And) => self.refuse("there is no view of a view", "write one `&`"),
            Kind::OpenBracket => Ok(TypeKind::Array(self.element_type()?)),
            _ if self.eat(Kind::Underscore) => Ok(TypeKind::Inferred),
            _ if self.eat(AMPERSAND) => self.view_type(),
            _ if self.eat(Kind::OpenParen) => {
                let mut elements = self.short_list(Kind::CloseParen, Self::ty)?;
                let is_tuple = !self.was_parenthesised(elements.len());
                Ok(if is_tuple { TypeKind::Tuple(elements) } else { elements.remove(0).kind })
            }
            _ if self.eat(Kind::Fn) => {
                self.expect(Kind::OpenParen, "`(`")?;
                let parameters = self.short_list(Kind::CloseParen, Self::ty)?;
                let result = self.eat(Kind::Arrow).then(|| self.ty().map(Box::new)).transpose()?;
                Ok(TypeKind::Function(parameters, result))
            }
            _ => Err(self.expected("a type")),
        }
    }

    fn named_type(&mut self) -> Parsed<TypeKind<'s>> {
        let name = self.advance();
        if self.at(Kind::PathSeparator) {
            return self.refuse("Sidle has no modules", "write just the type's name");
        }
        if self.at(Kind::OpenParen) && matches!(name.text, "Fn" | "FnMut" | "FnOnce") {
            return Err(self.errors.help(name.span, format!("Sidle has no `{}`", name.text), FUNCTION_HELP));
        }
        let arguments = if self.eat(LESS) { self.list(GREATER, Self::ty)? } else { Vec::new() };
        Ok(TypeKind::Named(name, arguments))
    }

    /// The `T` of `[T]`.
    fn element_type(&mut self) -> Parsed<Box<Type<'s>>> {
        self.advance();
        let element = self.ty()?;
        if self.at(Kind::Semicolon) {
            self.drop_token("the length is no part of an array's type", "write `[T]`");
            self.expression()?;
        }
        self.expect(Kind::CloseBracket, "`]`")?;
        Ok(Box::new(element))
    }

    fn view_type(&mut self) -> Parsed<TypeKind<'s>> {
        let errors = self.errors.count();
        if self.at(Kind::Label) {
            self.drop_token("Sidle has no lifetimes", "remove it: a view keeps its object alive");
        }
        self.skip_mut_of_view();
        let kind = match self.peek() {
            Kind::OpenBracket => TypeKind::Slice(self.element_type()?),
            _ => TypeKind::View(Box::new(self.ty()?)),
        };
        Ok(if self.errors.count() == errors { kind } else { TypeKind::Error })
    }

    pub fn skip_mut_of_view(&mut self) {
        if self.at(Kind::Mut) {
            let help =
                "pass a struct, array or `Vec` as it is; for a field or an element write `&`, which can write too";
            self.drop_token("Sidle has no `&mut`", help);
        }
    }
}
