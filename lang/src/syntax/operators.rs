//! Parses assignments, ranges, binary operators, casts, prefixes and postfixes. Binary operators are parsed by
//! precedence climbing (Clarke, "The top-down parsing of expressions", 1986).

use super::ast::{Expr, ExprKind, Link, Operator, Range, Type, TypeKind};
use super::lexer::{AMPERSAND, Kind, LESS, MINUS};
use super::parser::{Parsed, Parser};

impl<'s> Parser<'s, '_> {
    pub fn expression(&mut self) -> Parsed<Expr<'s>> {
        self.nested(|parser| {
            let starts_range = matches!(parser.peek(), Kind::DotDot | Kind::DotDotEquals);
            if starts_range { parser.range(None) } else { parser.operand().and_then(|first| parser.rest(first)) }
        })
    }

    /// The expression whose first operand is `first`.
    pub fn rest(&mut self, first: Expr<'s>) -> Parsed<Expr<'s>> {
        let left = self.chain(first, 0)?;
        let operator = match self.peek() {
            Kind::DotDot | Kind::DotDotEquals => return self.range(Some(left)),
            Kind::Equals => None,
            Kind::Compound(operator) => Some(operator),
            _ => return Ok(left),
        };
        self.advance();
        let value = Box::new(self.expression()?);
        Ok(Expr { span: self.since(left.span), kind: ExprKind::Assign { place: Box::new(left), operator, value } })
    }

    fn range(&mut self, start: Option<Expr<'s>>) -> Parsed<Expr<'s>> {
        let inclusive = self.at(Kind::DotDotEquals);
        let dots = self.advance().span;
        let has_end = inclusive || self.at_operand();
        let end = has_end.then(|| self.operators_above(0).map(Box::new)).transpose()?;
        let span = self.since(start.as_ref().map_or(dots, |start| start.span));
        Ok(Expr { kind: ExprKind::Range(Range { start: start.map(Box::new), end, inclusive }), span })
    }

    /// Whether an optional operand, as of `return` or `..`, is there.
    pub fn at_operand(&self) -> bool {
        use Kind::*;
        match self.peek() {
            CloseParen | CloseBracket | CloseBrace | Comma | Semicolon | FatArrow | End => false,
            OpenBrace => self.allows_struct_literal,
            _ => true,
        }
    }

    fn operators_above(&mut self, floor: u8) -> Parsed<Expr<'s>> {
        let first = self.operand()?;
        self.chain(first, floor)
    }

    fn chain(&mut self, first: Expr<'s>, floor: u8) -> Parsed<Expr<'s>> {
        let mut links: Vec<Link> = Vec::new();
        while let Kind::Binary(operator) = self.peek()
            && operator.precedence() > floor
        {
            if operator.is_comparison() && links.last().is_some_and(|last| last.operator.is_comparison()) {
                let help = "write `a < b && b < c`. Type arguments are never written in an expression";
                return self.refuse("comparisons cannot be chained", help);
            }
            let span = self.advance().span;
            if operator == Operator::Add && self.at(Kind::Binary(Operator::Add)) {
                return self.refuse("Sidle has no `++`", "write `x += 1`");
            }
            links.push(Link { operator, span, operand: self.operators_above(operator.precedence())? });
        }
        if links.is_empty() {
            return Ok(first);
        }
        Ok(Expr { span: self.since(first.span), kind: ExprKind::Chain(Box::new(first), links) })
    }

    /// What a binary operator applies to.
    fn operand(&mut self) -> Parsed<Expr<'s>> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let operand = self.prefixed().and_then(|operand| self.casts(operand));
        self.deepest = self.deepest.max(outer);
        operand
    }

    pub fn casts(&mut self, mut operand: Expr<'s>) -> Parsed<Expr<'s>> {
        while self.eat(Kind::As) {
            self.reach_depth(self.deepest + 1)?;
            // Not a whole type, so that `x as int < y` compares.
            let name = self.name("`int` or `float`")?;
            let ty = Box::new(Type { kind: TypeKind::Named(name, Vec::new()), span: name.span });
            operand = Expr { span: self.since(operand.span), kind: ExprKind::Cast(Box::new(operand), ty) };
        }
        Ok(operand)
    }

    fn prefixed(&mut self) -> Parsed<Expr<'s>> {
        let start = self.span();
        let build = match self.peek() {
            // The sign belongs to the literal, or the least `int` could not be written.
            MINUS if self.peek_ahead(1) == Kind::Number && self.peek_ahead(2) != Kind::Dot => {
                self.advance();
                return Ok(Expr { kind: ExprKind::Literal(self.number(true)?), span: self.since(start) });
            }
            MINUS => ExprKind::Negate,
            Kind::Bang => ExprKind::Not,
            Kind::Binary(Operator::Multiply) => ExprKind::Dereference,
            AMPERSAND => ExprKind::View,
            _ => return self.primary().and_then(|primary| self.postfixes(primary)),
        };
        if self.advance().text == "&" {
            self.skip_mut_of_view();
        }
        let operand = self.nested(Self::prefixed)?;
        Ok(Expr { kind: build(Box::new(operand)), span: self.since(start) })
    }

    pub fn postfixes(&mut self, mut operand: Expr<'s>) -> Parsed<Expr<'s>> {
        while let kind @ (Kind::Dot | Kind::Question | Kind::OpenParen | Kind::OpenBracket) = self.peek() {
            self.reach_depth(self.deepest + 1)?;
            self.advance();
            let (start, inner) = (operand.span, Box::new(operand));
            let kind = match kind {
                Kind::Dot => self.member(inner)?,
                Kind::Question => ExprKind::Try(inner),
                Kind::OpenParen => ExprKind::Call(inner, self.short_list(Kind::CloseParen, Self::expression)?),
                _ => {
                    let index = self.with_struct_literals(true, Self::expression)?;
                    self.expect(Kind::CloseBracket, "`]`")?;
                    ExprKind::Index(inner, Box::new(index))
                }
            };
            operand = Expr { kind, span: self.since(start) };
        }
        Ok(operand)
    }

    fn member(&mut self, receiver: Box<Expr<'s>>) -> Parsed<ExprKind<'s>> {
        let name = if self.at(Kind::Number) { self.advance() } else { self.name("a field or a method")? };
        self.refuse_turbofish()?;
        if !name.text.starts_with(|c: char| c.is_ascii_digit()) && self.eat(Kind::OpenParen) {
            return Ok(ExprKind::MethodCall(receiver, name, self.list(Kind::CloseParen, Self::expression)?));
        }
        Ok(ExprKind::Field(receiver, name))
    }

    pub fn refuse_turbofish(&mut self) -> Parsed<()> {
        if self.at(Kind::PathSeparator) && self.peek_ahead(1) == LESS {
            let help = "give the type on a variable instead: `let v: Vec<int> = Vec::new();`";
            return self.refuse("Sidle has no turbofish, `::<..>`", help);
        }
        Ok(())
    }
}
