//! Parses the operands that operators join: names, literals, aggregates, closures and jumps.

use super::ast::{Closure, Expr, ExprKind, Literal, Name, Operator, Parameter, Path};
use super::lexer::{BAR, Kind};
use super::parser::{Parsed, Parser};
use crate::habits;

const EMPTY_BARS: Kind = Kind::Binary(Operator::Or);

impl<'s> Parser<'s, '_> {
    pub fn primary(&mut self) -> Parsed<Expr<'s>> {
        if self.at_block_like() {
            return self.block_like();
        }
        let start = self.span();
        let kind = match self.peek() {
            Kind::Name => self.named()?,
            Kind::Number => ExprKind::Literal(self.number(false)?),
            Kind::Character => ExprKind::Literal(self.character()?),
            Kind::True | Kind::False => ExprKind::Literal(Literal::Bool(self.advance().text == "true")),
            Kind::String => self.string()?,
            BAR | EMPTY_BARS => self.closure()?,
            Kind::Let => return self.refuse("`let` is not an expression", "nest one `if let` inside another"),
            Kind::Underscore => return self.refuse("`_` is only a pattern", "to drop a value, write `let _ = value;`"),
            _ if self.eat(Kind::OpenParen) => {
                let mut elements = self.short_list(Kind::CloseParen, Self::expression)?;
                let is_tuple = !self.was_parenthesised(elements.len());
                if is_tuple { ExprKind::Tuple(elements) } else { elements.remove(0).kind }
            }
            _ if self.eat(Kind::OpenBracket) => self.with_struct_literals(true, Self::array)?,
            _ if self.eat(Kind::Return) => ExprKind::Return(self.optional_operand()?),
            _ if self.eat(Kind::Break) => ExprKind::Break(self.optional_label(), self.optional_operand()?),
            _ if self.eat(Kind::Continue) => ExprKind::Continue(self.optional_label()),
            _ => return Err(self.expected("an expression")),
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    pub fn optional_label(&mut self) -> Option<Name<'s>> {
        self.at(Kind::Label).then(|| self.advance())
    }

    fn optional_operand(&mut self) -> Parsed<Option<Box<Expr<'s>>>> {
        self.at_operand().then(|| self.expression().map(Box::new)).transpose()
    }

    pub fn path(&mut self) -> Parsed<Path<'s>> {
        let mut path = Path { owner: None, name: self.advance() };
        while self.at(Kind::PathSeparator) {
            self.refuse_turbofish()?;
            if path.owner.is_some() {
                return Err(self.errors.help(path.span(), "Sidle has no modules", "write `name` or `Type::name`"));
            }
            self.advance();
            path = Path { owner: Some(path.name), name: self.name("a name after `::`")? };
        }
        Ok(path)
    }

    fn named(&mut self) -> Parsed<ExprKind<'s>> {
        match (self.text(), self.peek_ahead(1)) {
            ("move", BAR | EMPTY_BARS) => {
                return self.refuse("closures need no `move`", "remove it: a closure shares what it captures");
            }
            ("unsafe", Kind::OpenBrace) => {
                return self.refuse("Sidle has no `unsafe`", "remove it: a `static mut` is used like any variable");
            }
            ("r" | "b" | "f", Kind::String | Kind::Character | Kind::Hash) => {
                return self
                    .refuse("literals have no prefixes", "write a plain literal: a string is bytes, and interpolates");
            }
            (name, Kind::Bang)
                if matches!(self.peek_ahead(2), Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace) =>
            {
                return self.refuse(&format!("Sidle has no macros, so no `{name}!`"), &habits::for_macro(name));
            }
            _ => {}
        }
        let path = self.path()?;
        if !self.at(Kind::OpenBrace) {
            return Ok(ExprKind::Path(path));
        }
        if !self.allows_struct_literal {
            if self.peek_ahead(1) == Kind::Name && matches!(self.peek_ahead(2), Kind::Colon | Kind::Comma) {
                let message = "a struct literal here would be taken for the body";
                return Err(self.errors.help(path.span(), message, "put the literal in parentheses"));
            }
            return Ok(ExprKind::Path(path));
        }
        if path.owner.is_some() {
            return self.refuse("a variant's fields have no names", &format!("write `{}(a, b)`", path.name.text));
        }
        self.advance();
        Ok(ExprKind::Struct(path.name, self.list(Kind::CloseBrace, Self::field_value)?))
    }

    fn field_value(&mut self) -> Parsed<(Name<'s>, Expr<'s>)> {
        if self.at(Kind::DotDot) {
            return self.refuse("Sidle has no `..base` in a struct literal", "write every field: `x: base.x`");
        }
        let name = self.name("a field's name")?;
        if self.eat(Kind::Colon) {
            return Ok((name, self.expression()?));
        }
        Ok((name, Expr { kind: ExprKind::Path(Path { owner: None, name }), span: name.span }))
    }

    fn array(&mut self) -> Parsed<ExprKind<'s>> {
        if self.eat(Kind::CloseBracket) {
            return Ok(ExprKind::Array(Vec::new()));
        }
        let first = self.expression()?;
        if self.eat(Kind::Semicolon) {
            let length = Box::new(self.expression()?);
            self.expect(Kind::CloseBracket, "`]`")?;
            return Ok(ExprKind::Repeat { value: Box::new(first), length });
        }
        if !self.at(Kind::CloseBracket) {
            self.expect(Kind::Comma, "`,`, `;` or `]`")?;
        }
        let mut elements = self.list(Kind::CloseBracket, Self::expression)?;
        elements.insert(0, first);
        Ok(ExprKind::Array(elements))
    }

    fn closure(&mut self) -> Parsed<ExprKind<'s>> {
        let parameter = |parser: &mut Self| {
            let pattern = parser.single_pattern()?;
            Ok(Parameter { pattern, ty: parser.eat(Kind::Colon).then(|| parser.ty()).transpose()? })
        };
        let parameters = if self.advance().text == "|" { self.short_list(BAR, parameter)? } else { Vec::new() };
        let result = self.eat(Kind::Arrow).then(|| self.ty()).transpose()?;
        let body = if result.is_some() { self.block()? } else { self.expression()? };
        Ok(ExprKind::Closure(Box::new(Closure { parameters, result, body })))
    }
}
