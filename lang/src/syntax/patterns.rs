//! Parses patterns.

use super::ast::{Literal, Pattern, PatternKind};
use super::lexer::{AMPERSAND, BAR, Kind, MINUS};
use super::parser::{Parsed, Parser};

impl<'s> Parser<'s, '_> {
    pub fn pattern(&mut self) -> Parsed<Pattern<'s>> {
        self.eat(BAR);
        let first = self.single_pattern()?;
        if !self.at(BAR) {
            return Ok(first);
        }
        let start = first.span;
        let mut alternatives = vec![first];
        while self.eat(BAR) {
            alternatives.push(self.single_pattern()?);
        }
        Ok(Pattern { kind: PatternKind::Or(alternatives), span: self.since(start) })
    }

    /// A pattern without a `|` at its top.
    pub fn single_pattern(&mut self) -> Parsed<Pattern<'s>> {
        let first = self.simple_pattern()?;
        match self.peek() {
            Kind::DotDot => self.refuse("a range pattern includes both its ends", "write `low..=high`"),
            Kind::At => self.refuse("Sidle has no `@` patterns", "bind a name and test it in a guard: `n if n < 10`"),
            _ if self.eat(Kind::DotDotEquals) => {
                let last = self.simple_pattern()?;
                Ok(Pattern { span: first.span.to(last.span), kind: PatternKind::Range(Box::new([first, last])) })
            }
            _ => Ok(first),
        }
    }

    fn simple_pattern(&mut self) -> Parsed<Pattern<'s>> {
        let start = self.span();
        let kind = self.nested(Self::pattern_kind)?;
        Ok(Pattern { kind, span: self.since(start) })
    }

    fn pattern_kind(&mut self) -> Parsed<PatternKind<'s>> {
        match self.peek() {
            Kind::Name if self.at_word("ref") && matches!(self.peek_ahead(1), Kind::Name | Kind::Mut) => {
                self.refuse("Sidle has no `ref` patterns", "remove it: binding a name never moves a value")
            }
            Kind::Name => self.named_pattern(),
            Kind::Number => Ok(PatternKind::Literal(self.number(false)?)),
            Kind::Character => Ok(PatternKind::Literal(self.character()?)),
            Kind::True | Kind::False => Ok(PatternKind::Literal(Literal::Bool(self.advance().text == "true"))),
            Kind::String => Ok(PatternKind::Literal(self.plain_string()?)),
            Kind::DotDot => {
                self.refuse("`..` stands only for fields of a tuple or a variant", "write `_` or `low..=high`")
            }
            Kind::OpenBracket => self.refuse("Sidle has no array patterns", "test `.len()` and index the array"),
            AMPERSAND => self.refuse("Sidle has no `&` patterns", "remove the `&`; read a view with `*view`"),
            MINUS if self.peek_ahead(1) == Kind::Number => {
                self.advance();
                Ok(PatternKind::Literal(self.number(true)?))
            }
            _ if self.eat(Kind::Underscore) => Ok(PatternKind::Wildcard),
            _ if self.eat(Kind::Mut) => Ok(PatternKind::Mutable(self.name("a name after `mut`")?)),
            _ if self.eat(Kind::OpenParen) => {
                let mut elements = self.field_patterns()?;
                let is_tuple = !self.was_parenthesised(elements.len()) || matches!(elements[0].kind, PatternKind::Rest);
                Ok(if is_tuple { PatternKind::Tuple(elements) } else { elements.remove(0).kind })
            }
            _ => Err(self.expected("a pattern")),
        }
    }

    /// What follows the `(` of a tuple or a variant.
    fn field_patterns(&mut self) -> Parsed<Vec<Pattern<'s>>> {
        let mut has_rest = false;
        self.short_list(Kind::CloseParen, |parser| {
            if !parser.at(Kind::DotDot) {
                return parser.pattern();
            }
            if std::mem::replace(&mut has_rest, true) {
                return parser.refuse("this is a second `..` among the same fields", "write a `_` for each field");
            }
            Ok(Pattern { kind: PatternKind::Rest, span: parser.advance().span })
        })
    }

    fn named_pattern(&mut self) -> Parsed<PatternKind<'s>> {
        let path = self.path()?;
        if self.at(Kind::OpenBrace) && path.name.text.starts_with(char::is_uppercase) {
            return self.refuse("Sidle has no struct patterns", "bind the struct to a name, and read its fields");
        }
        if self.eat(Kind::OpenParen) {
            return Ok(PatternKind::Variant(path, self.field_patterns()?));
        }
        Ok(PatternKind::Path(path))
    }
}
