//! Checks blocks, `if` and `match`.

use super::{Checked, Checker};
use crate::hir::{Arm, Condition, Expr, ExprKind, Pattern, Statement};
use crate::source::Span;
use crate::syntax::ast;
use crate::types::Ty;

impl<'s> Checker<'s, '_> {
    pub(super) fn block(
        &mut self,
        statements: &[ast::Statement<'s>],
        tail: Option<&ast::Expr<'s>>,
        expected: Option<Ty>,
        span: Span,
    ) -> Checked {
        let outer_diverges = std::mem::take(&mut self.diverges);
        let (checked, tail) = self.scoped(|checker| {
            let checked: Vec<_> = statements.iter().map(|statement| checker.statement(statement)).collect();
            (checked, tail.map(|tail| Box::new(checker.expression(tail, expected))))
        });
        let diverges = self.diverges;
        self.diverges |= outer_diverges;
        let ty = match (&tail, expected) {
            (Some(tail), _) => tail.ty,
            (None, _) if diverges => self.never(span),
            (None, Some(expected)) if !self.unifies(expected, Ty::UNIT) => {
                return self.missing_value(checked.last(), expected, span);
            }
            (None, _) => Ty::UNIT,
        };
        Ok((ExprKind::Block(checked, tail), ty))
    }

    fn missing_value(&mut self, last: Option<&Statement>, expected: Ty, block: Span) -> Checked {
        let message = format!("expected `{}`, but this block ends without a value", self.show(expected));
        match last {
            Some(Statement { pattern: Pattern::Wildcard, value }) if self.unifies(value.ty, expected) => {
                self.refuse(value.span, message, "remove the `;` after this")
            }
            _ => self.refuse(block, message, "end it with an expression, without a `;`"),
        }
    }

    fn statement(&mut self, statement: &ast::Statement<'s>) -> Statement {
        match statement {
            ast::Statement::Expr { expr, semicolon } => {
                let value = if *semicolon { self.infer(expr) } else { self.check(expr, Ty::UNIT) };
                Statement { pattern: Pattern::Wildcard, value }
            }
            ast::Statement::Let(pattern, written, value) => {
                let written = written.as_ref().map(|written| self.written(written));
                let value = self.expression(value, written);
                Statement { pattern: self.irrefutable(pattern, written.unwrap_or(value.ty), "a `let`"), value }
            }
        }
    }

    /// The operand of a `return` or a `break`.
    pub(super) fn value_or_unit(
        &mut self,
        value: Option<&ast::Expr<'s>>,
        expected: Ty,
        span: Span,
    ) -> Option<Box<Expr>> {
        if value.is_none() && !self.unifies(expected, Ty::UNIT) {
            let message = format!("this needs a value of type `{}`", self.show(expected));
            self.program.errors.help(span, message, "write the value after it");
        }
        value.map(|value| Box::new(self.check(value, expected)))
    }

    /// Brings what the condition binds into scope.
    pub(super) fn condition(&mut self, condition: &ast::Condition<'s>) -> Condition {
        let Some(pattern) = &condition.pattern else {
            return Condition { pattern: None, value: self.check(&condition.value, Ty::BOOL) };
        };
        let value = self.infer(&condition.value);
        Condition { pattern: Some(self.refutable(pattern, value.ty).unwrap_or(Pattern::Wildcard)), value }
    }

    /// Checks one of several branches. Clears `all_diverge` if control can get through it.
    fn branch(&mut self, body: &ast::Expr<'s>, ty: Ty, all_diverge: &mut bool) -> Expr {
        let outer_diverges = self.diverges;
        let body = self.check(body, ty);
        *all_diverge &= std::mem::replace(&mut self.diverges, outer_diverges);
        body
    }

    pub(super) fn if_chain(
        &mut self,
        branches: &[(ast::Condition<'s>, ast::Expr<'s>)],
        otherwise: Option<&ast::Expr<'s>>,
        expected: Option<Ty>,
        span: Span,
    ) -> Checked {
        let ty = expected.unwrap_or_else(|| self.fresh(span));
        let mut all_diverge = true;
        let mut checked = Vec::new();
        for (condition, body) in branches {
            let branch = |this: &mut Self| (this.condition(condition), this.branch(body, ty, &mut all_diverge));
            checked.push(self.scoped(branch));
        }
        let otherwise = otherwise.map(|body| Box::new(self.branch(body, ty, &mut all_diverge)));
        self.diverges = all_diverge && (self.diverges || otherwise.is_some());
        if otherwise.is_none() && !self.unifies(ty, Ty::UNIT) {
            let message = format!("an `if` without `else` has no value, but `{}` is expected", self.show(ty));
            return self.refuse(span, message, "add an `else`, or end each branch with `;`");
        }
        Ok((ExprKind::If(checked, otherwise), ty))
    }

    pub(super) fn match_expression(
        &mut self,
        subject: &ast::Expr<'s>,
        arms: &[ast::Arm<'s>],
        expected: Option<Ty>,
        span: Span,
    ) -> Checked {
        let subject = self.infer(subject);
        let ty = if arms.is_empty() { self.never(span) } else { expected.unwrap_or_else(|| self.fresh(span)) };
        let (mut all_diverge, mut all_sound) = (true, subject.ty != Ty::ERROR);
        let outer_diverges = self.diverges;
        let mut checked = Vec::new();
        for arm in arms {
            checked.push(self.scoped(|checker| {
                let pattern = checker.refutable(&arm.pattern, subject.ty);
                all_sound &= pattern.is_ok();
                let guard = arm.guard.as_ref().map(|guard| checker.check(guard, Ty::BOOL));
                checker.diverges = outer_diverges;
                let body = checker.branch(&arm.body, ty, &mut all_diverge);
                Arm { pattern: pattern.unwrap_or(Pattern::Wildcard), guard, body }
            }));
        }
        self.diverges = all_diverge;
        if all_sound {
            self.require_exhaustive(&subject, &checked, Span { end: subject.span.end, ..span });
        }
        Ok((ExprKind::Match(Box::new(subject), checked), ty))
    }
}
