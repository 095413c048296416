//! The parser's state, its small steps, and how it recovers from an error.

use super::ast::{Name, Operator};
use super::lexer::{BAR, GREATER, Kind, Token, tokenize};
use crate::limits;
use crate::report::{Errors, Reported, error};
use crate::source::{File, Span};

pub type Parsed<T> = Result<T, Reported>;

pub struct Parser<'s, 'a> {
    pub file: &'a File<'s>,
    pub errors: &'a mut Errors,
    pub tokens: Vec<Token>,
    pub position: usize,
    /// False in the header of an `if`, `match` or loop, where a `{` starts the body.
    pub allows_struct_literal: bool,
    /// Set when an item may have been lost, so that resolving names would only add false errors.
    pub lost_items: bool,
    /// Whether the file has more `{` than `}`.
    pub lacks_closing_brace: bool,
    pub depth: usize,
    /// The depth of the deepest leaf of the operand being parsed. A postfix operator pushes it further down.
    pub deepest: usize,
}

impl<'s, 'a> Parser<'s, 'a> {
    pub fn new(file: &'a File<'s>, part: Span, errors: &'a mut Errors) -> Self {
        let tokens = tokenize(file, part);
        let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
        Parser {
            file,
            errors,
            lacks_closing_brace: count(Kind::OpenBrace) > count(Kind::CloseBrace),
            tokens,
            position: 0,
            allows_struct_literal: true,
            lost_items: false,
            depth: 0,
            deepest: 0,
        }
    }

    pub fn peek(&self) -> Kind {
        self.tokens[self.position].kind
    }

    pub fn peek_ahead(&self, distance: usize) -> Kind {
        self.tokens.get(self.position + distance).map_or(Kind::End, |token| token.kind)
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.peek() == kind
    }

    /// Whether the next token is this word, which is a keyword in Rust but not here.
    pub fn at_word(&self, word: &str) -> bool {
        self.at(Kind::Name) && self.text() == word
    }

    pub fn span(&self) -> Span {
        self.tokens[self.position].span
    }

    pub fn text(&self) -> &'s str {
        self.file.text(self.span())
    }

    pub fn previous_span(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].span
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.previous_span())
    }

    pub fn advance(&mut self) -> Name<'s> {
        let taken = Name { text: self.text(), span: self.span() };
        self.position += usize::from(!self.at(Kind::End));
        taken
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        self.position += usize::from(found);
        found
    }

    /// Takes `kind`, even where it is the first half of a token such as `>>`.
    fn eat_closing(&mut self, kind: Kind) -> bool {
        let rest = match (kind, self.peek()) {
            (GREATER, Kind::Binary(Operator::ShiftRight)) => GREATER,
            (GREATER, Kind::Binary(Operator::GreaterOrEqual)) => Kind::Equals,
            (GREATER, Kind::Compound(Operator::ShiftRight)) => Kind::Binary(Operator::GreaterOrEqual),
            (BAR, Kind::Binary(Operator::Or)) => BAR,
            _ => return self.eat(kind),
        };
        let span = self.span();
        self.tokens[self.position - 1].span.end = span.start + 1;
        self.tokens[self.position] = Token { kind: rest, span: Span { start: span.start + 1, ..span } };
        true
    }

    pub fn expect(&mut self, kind: Kind, what: &str) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(what)) }
    }

    pub fn name(&mut self, what: &str) -> Parsed<Name<'s>> {
        if self.at(Kind::Name) { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub fn expected(&mut self, what: &str) -> Reported {
        let found = match self.peek() {
            Kind::End => "nothing more".into(),
            Kind::String => "a string".into(),
            Kind::Unknown => {
                let stray = self.text().chars().find(|c| *c != '_' && !c.is_alphanumeric()).unwrap_or('?');
                let message = format!("unexpected character `{stray}` (U+{:04X})", u32::from(stray));
                return self.errors.add(error(self.span(), message));
            }
            _ => format!("`{}`", self.text().chars().take(40).collect::<String>()),
        };
        self.errors.add(error(self.span(), format!("expected {what}, found {found}")))
    }

    /// Fails at the next token, which starts something that the language lacks.
    pub fn refuse<T>(&mut self, message: &str, help: &str) -> Parsed<T> {
        Err(self.errors.help(self.span(), message, help))
    }

    /// Reports the next token, which should not be there, and goes on without it.
    pub fn drop_token(&mut self, message: &str, help: &str) {
        let span = self.advance().span;
        self.errors.help(span, message, help);
    }

    pub fn on_new_line(&self) -> bool {
        let start = self.previous_span().end.min(self.span().start);
        self.file.text(Span { start, end: self.span().start }).contains('\n')
    }

    /// Takes a `;` or `,`. One that is missing at the end of a line is reported there, and parsing goes on.
    pub fn terminator(&mut self, kind: Kind, what: &str) -> Parsed<()> {
        if !self.at(kind) && (self.on_new_line() || self.at(Kind::CloseBrace)) {
            self.errors.help(self.previous_span(), format!("expected {what} after this"), format!("add a {what}"));
            return Ok(());
        }
        self.expect(kind, what)
    }

    /// Elements with commas between them, up to and including `close`.
    pub fn list<T>(&mut self, close: Kind, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut elements = Vec::new();
        while !self.eat_closing(close) {
            elements.push(self.with_struct_literals(true, &mut element)?);
            if self.eat_closing(close) {
                break;
            }
            let what = match close {
                Kind::CloseParen => "`,` or `)`",
                Kind::CloseBracket => "`,` or `]`",
                Kind::CloseBrace => "`,` or `}`",
                GREATER => "`,` or `>`",
                _ => "`,` or `|`",
            };
            self.expect(Kind::Comma, what)?;
        }
        Ok(elements)
    }

    /// A list whose elements may all have to be passed to one call.
    pub fn short_list<T>(&mut self, close: Kind, element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let start = self.previous_span();
        let elements = self.list(close, element)?;
        if elements.len() > limits::ARITY {
            let message = format!("this list has {} entries, and the limit is {}", elements.len(), limits::ARITY);
            return Err(self.errors.help(start, message, "put them in a struct or an array"));
        }
        Ok(elements)
    }

    /// Whether the list just parsed, of `length` elements, was `(x)`, which is not a tuple.
    pub fn was_parenthesised(&self, length: usize) -> bool {
        length == 1 && self.tokens[self.position - 2].kind != Kind::Comma
    }

    pub fn with_struct_literals<T>(&mut self, allowed: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.allows_struct_literal, allowed);
        let result = parse(self);
        self.allows_struct_literal = outer;
        result
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        let result = self.reach_depth(self.depth).and_then(|()| parse(self));
        self.depth -= 1;
        result
    }

    pub fn reach_depth(&mut self, depth: usize) -> Parsed<()> {
        self.deepest = self.deepest.max(depth);
        if depth <= limits::NESTING {
            return Ok(());
        }
        let message = format!("this is nested more than {} deep, which is the limit", limits::NESTING);
        let reported = self.errors.help(self.span(), message, "name the inner parts with `let`, or with functions");
        self.position = self.tokens.len() - 1;
        self.lost_items = true;
        Err(reported)
    }

    pub fn at_item(&self) -> bool {
        let after_name = self.peek_ahead(1) == Kind::Name;
        matches!(self.peek(), Kind::Struct | Kind::Enum | Kind::Impl | Kind::Const | Kind::Static)
            || (self.at(Kind::Fn) && after_name)
    }

    /// Whether a block must have ended by now, though its `}` has not come.
    pub fn past_block(&self) -> bool {
        self.at(Kind::End)
            || (self.lacks_closing_brace && self.at_item() && self.file.line_and_column(self.span().start).1 == 1)
    }

    /// Skips one token, or all of a `{ ... }`.
    pub fn skip_tree(&mut self) {
        let mut open = 0_usize;
        loop {
            match self.peek() {
                Kind::OpenBrace => open += 1,
                Kind::CloseBrace => open = open.saturating_sub(1),
                _ => {}
            }
            self.position += usize::from(!self.at(Kind::End));
            if open == 0 || self.past_block() {
                return;
            }
        }
    }

    /// After an error in what began at token `start`, skips to where `resumes` holds outside any braces opened since.
    pub fn recover(&mut self, start: usize, resumes: fn(&Self) -> bool) {
        let mut open = self.tokens[start..self.position].iter().fold(0_usize, |open, token| match token.kind {
            Kind::OpenBrace => open + 1,
            Kind::CloseBrace => open.saturating_sub(1),
            _ => open,
        });
        while !(self.at(Kind::End) || self.position > start && (self.past_block() || open == 0 && resumes(self))) {
            open = open.saturating_sub(usize::from(self.at(Kind::CloseBrace)));
            self.skip_tree();
        }
    }
}
