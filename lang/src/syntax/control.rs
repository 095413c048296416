//! Parses blocks, statements, `if`, `match` and loops.

use super::ast::{Arm, Condition, Expr, ExprKind, Loop, LoopHeader, Operator, Statement};
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::habits;
use crate::report::Reported;

impl<'s> Parser<'s, '_> {
    pub fn at_block_like(&self) -> bool {
        use Kind::*;
        matches!(self.peek(), OpenBrace | If | Match | Loop | While | For | Label)
    }

    pub fn block_like(&mut self) -> Parsed<Expr<'s>> {
        let start = self.span();
        let kind = match self.peek() {
            Kind::OpenBrace => return self.block(),
            Kind::If => self.if_chain()?,
            Kind::Match => self.match_expression()?,
            _ => self.loop_expression()?,
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    pub fn block(&mut self) -> Parsed<Expr<'s>> {
        let start = self.span();
        self.expect(Kind::OpenBrace, "`{`")?;
        let mut statements = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            if self.past_block() {
                return Err(self.errors.help(start, "this `{` is never closed", "add the missing `}`"));
            }
            let first = self.position;
            match self.with_struct_literals(true, Self::statement) {
                Ok(statement) => statements.extend(statement),
                Err(reported) if self.past_block() || self.errors.is_full() => return Err(reported),
                Err(Reported) => self.recover(first, Self::at_next_statement),
            }
        }
        let is_tail = |last: &mut Statement| matches!(last, Statement::Expr { semicolon: false, .. });
        let tail = match statements.pop_if(is_tail) {
            Some(Statement::Expr { expr, .. }) => Some(Box::new(expr)),
            _ => None,
        };
        Ok(Expr { kind: ExprKind::Block(statements, tail), span: self.since(start) })
    }

    fn at_next_statement(&self) -> bool {
        let previous = self.tokens[self.position - 1].kind;
        let starts =
            matches!(self.peek(), Kind::Name | Kind::Let | Kind::Return) || self.at_block_like() || self.at_item();
        let ended = matches!(previous, Kind::Semicolon | Kind::CloseBrace);
        self.at(Kind::CloseBrace) || (ended && starts && self.on_new_line())
    }

    fn statement(&mut self) -> Parsed<Option<Statement<'s>>> {
        if self.at(Kind::Hash) {
            self.skip_decorations();
            return Ok(None);
        }
        if self.at_item() {
            return self.refuse("Sidle has no local items", "move it to the top level, or use `let` and a closure");
        }
        if self.at_two_words() {
            if habits::for_item(self.text()).is_some() {
                return self.foreign_item().map(|()| None);
            }
            if self.peek_ahead(2) == Kind::Equals {
                return self.refuse("a variable is declared with `let`", "write `let name = value;` or `let mut ..`");
            }
        }
        if self.eat(Kind::Semicolon) {
            return Ok(None);
        }
        if self.eat(Kind::Let) {
            return self.let_statement().map(Some);
        }
        let (expr, complete) = self.statement_expression()?;
        let semicolon = self.eat(Kind::Semicolon);
        if !(semicolon || complete || self.at(Kind::CloseBrace) || self.past_block()) {
            self.terminator(Kind::Semicolon, "`;`")?;
        }
        Ok(Some(Statement::Expr { expr, semicolon }))
    }

    /// Whether two names come next on one line, as they do after a keyword of another language.
    fn at_two_words(&self) -> bool {
        self.at(Kind::Name)
            && self.peek_ahead(1) == Kind::Name
            && !self.file.text(self.span().to(self.tokens[self.position + 1].span)).contains('\n')
    }

    fn let_statement(&mut self) -> Parsed<Statement<'s>> {
        let pattern = self.pattern()?;
        let ty = self.eat(Kind::Colon).then(|| self.ty().map(Box::new)).transpose()?;
        if self.at(Kind::Semicolon) {
            return self.refuse("a `let` needs a value", "write `let name = value;`; `if` and `match` are values too");
        }
        self.expect(Kind::Equals, "`=`")?;
        let value = self.expression()?;
        if self.at(Kind::Else) {
            return self
                .refuse("Sidle has no `let .. else`", "write `let x = match value { Some(x) => x, _ => return };`");
        }
        self.terminator(Kind::Semicolon, "`;`")?;
        Ok(Statement::Let(pattern, ty, value))
    }

    /// As in Rust, an expression that starts a statement or an arm ends with its block. Says whether it did.
    fn statement_expression(&mut self) -> Parsed<(Expr<'s>, bool)> {
        if !self.at_block_like() {
            return Ok((self.expression()?, false));
        }
        self.nested(|parser| {
            let block = parser.block_like()?;
            if !matches!(parser.peek(), Kind::Dot | Kind::Question) {
                return Ok((block, true));
            }
            let operand = parser.postfixes(block).and_then(|operand| parser.casts(operand))?;
            Ok((parser.rest(operand)?, false))
        })
    }

    fn header(&mut self) -> Parsed<Expr<'s>> {
        self.with_struct_literals(false, Self::expression)
    }

    fn condition(&mut self) -> Parsed<Condition<'s>> {
        let pattern = self.eat(Kind::Let).then(|| self.pattern()).transpose()?;
        if pattern.is_some() {
            self.expect(Kind::Equals, "`=`")?;
        }
        let value = self.header()?;
        if pattern.is_none() && matches!(value.kind, ExprKind::Assign { operator: None, .. }) {
            self.errors.help(value.span, "this condition is an assignment", "compare with `==`, or write `let` first");
        }
        // A chain in parentheses starts before its first operand, and is a plain value.
        if let (Some(_), ExprKind::Chain(first, links)) = (&pattern, &value.kind)
            && first.span.start == value.span.start
            && let Some(and) = links.iter().find(|link| link.operator == Operator::And)
        {
            let help = "nest an `if` inside, or write a `match` with a guard";
            return Err(self.errors.help(and.span, "Sidle has no `let` chains", help));
        }
        Ok(Condition { pattern, value })
    }

    fn if_chain(&mut self) -> Parsed<ExprKind<'s>> {
        let mut branches = Vec::new();
        while self.eat(Kind::If) {
            branches.push((self.condition()?, self.block()?));
            if !self.eat(Kind::Else) {
                return Ok(ExprKind::If(branches, None));
            }
        }
        Ok(ExprKind::If(branches, Some(Box::new(self.block()?))))
    }

    fn match_expression(&mut self) -> Parsed<ExprKind<'s>> {
        self.advance();
        let subject = self.header()?;
        self.expect(Kind::OpenBrace, "`{`")?;
        let mut arms = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            arms.push(self.with_struct_literals(true, Self::arm)?);
        }
        Ok(ExprKind::Match(Box::new(subject), arms))
    }

    fn arm(&mut self) -> Parsed<Arm<'s>> {
        let pattern = self.pattern()?;
        let guard = self.eat(Kind::If).then(|| self.expression()).transpose()?;
        self.expect(Kind::FatArrow, "`=>`")?;
        let (body, complete) = self.statement_expression()?;
        if !(self.eat(Kind::Comma) || complete || self.at(Kind::CloseBrace)) {
            self.terminator(Kind::Comma, "`,`")?;
        }
        Ok(Arm { pattern, guard, body })
    }

    fn loop_expression(&mut self) -> Parsed<ExprKind<'s>> {
        let label = self.optional_label();
        if let Some(label) = label
            && !self.eat(Kind::Colon)
        {
            let help = "a label is written `'name: loop`, and a character `'a'`";
            return Err(self.errors.help(label.span, "expected a loop after this label", help));
        }
        let header = if self.eat(Kind::Loop) {
            LoopHeader::Forever
        } else if self.eat(Kind::While) {
            LoopHeader::While(self.condition()?)
        } else if self.eat(Kind::For) {
            let pattern = self.pattern()?;
            self.expect(Kind::In, "`in`")?;
            LoopHeader::For(pattern, self.header()?)
        } else {
            return self.refuse("only a loop can have a label", "write `'name: loop { .. break; }`");
        };
        Ok(ExprKind::Loop(Box::new(Loop { label, header, body: self.block()? })))
    }
}
