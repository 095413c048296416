//! Checks the code of a function or a closure: its parameters, what it captures, and the ways out of it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::loops::LoopFrame;
use super::{Checked, Checker};
use crate::hir::{Code, ExprKind};
use crate::ids::LocalId;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Ty, TypeList};

/// A function or a closure that is being checked.
pub struct Frame<'s> {
    result: Ty,
    pub loops: Vec<LoopFrame<'s>>,
    captures: IndexSet<LocalId, FxBuildHasher>,
}

impl<'s> Checker<'s, '_> {
    pub(super) fn code(&mut self, parameters: &[ast::Parameter<'s>], ty: Ty, value: &ast::Expr<'s>) -> Code {
        let (parameter_types, result) = self.program.types.signature(ty);
        self.frames.push(Frame { result, loops: Vec::new(), captures: IndexSet::default() });
        let outer_diverges = std::mem::take(&mut self.diverges);
        let (parameters, value) = self.scoped(|checker| {
            let patterns = Vec::from_iter(parameters.iter().map(|parameter| &parameter.pattern).zip(parameter_types));
            (checker.irrefutable_patterns(&patterns, "a parameter"), checker.check(value, result))
        });
        self.diverges = outer_diverges;
        let captures = self.frames.pop().expect("the frame was pushed above").captures.into_iter().collect();
        Code { captures, parameters, ty, value }
    }

    pub(super) fn closure(&mut self, closure: &ast::Closure<'s>, expected: Option<Ty>, span: Span) -> Checked {
        let mut written_or_fresh = |written: &Option<ast::Type<'s>>, span| match written {
            Some(written) => self.written(written),
            None => self.fresh(span),
        };
        let parameters: TypeList = closure.parameters.iter().map(|p| written_or_fresh(&p.ty, p.pattern.span)).collect();
        let result = written_or_fresh(&closure.result, span);
        self.not_views.push((result, span, "returned"));
        let ty = self.program.types.function(&parameters, result);
        let fits = expected.map_or(Ok(()), |expected| self.require(ty, expected, span));
        let code = self.code(&closure.parameters, ty, &closure.body);
        fits.map(|()| (ExprKind::Closure(self.closures.push(code)), ty))
    }

    /// Notes a use of `local` in each closure between here and its declaration.
    pub(super) fn capture(&mut self, local: LocalId, span: Span) {
        let inner = &mut self.frames[self.locals[local].depth + 1..];
        if !inner.is_empty() && !std::mem::replace(&mut self.locals[local].captured, true) {
            self.not_views.push((self.locals[local].ty, span, "captured by a closure"));
        }
        for frame in inner.iter_mut().rev() {
            if !frame.captures.insert(local) {
                break;
            }
        }
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'s> {
        self.frames.last_mut().expect("an expression is inside a frame")
    }

    pub(super) fn return_expression(&mut self, value: Option<&ast::Expr<'s>>, span: Span) -> Checked {
        let result = self.frame().result;
        let value = self.value_or_unit(value, result, span);
        Ok((ExprKind::Return(value), self.never(span)))
    }

    pub(super) fn try_expression(&mut self, operand: &ast::Expr<'s>, span: Span) -> Checked {
        let operand = self.infer(operand);
        let ty = self.known(&operand, "`?`")?;
        let head = self.program.types.head(ty);
        if !["Option", "Result"].map(|name| self.program.prelude_head(name)).contains(&head) {
            let message = format!("`?` needs the prelude's `Option` or `Result`, not `{}`", self.show(ty));
            return self.refuse(span, message, "remove the `?`");
        }
        let mut arguments = self.program.types.copy_arguments(ty);
        let value = std::mem::replace(&mut arguments[0], self.fresh_part(span, "a type argument"));
        let (failure, result) = (self.program.types.make(head, &arguments), self.frame().result);
        if !self.unifies(failure, result) {
            let help = match self.head(result) == head {
                true => "`?` does not convert the error; `match` on it and return another",
                false => "change the result type, or use `match` or `.unwrap()`",
            };
            let (failure, result) = (self.show(failure), self.show(result));
            let message = format!("`?` would return `{failure}` from a function that returns `{result}`");
            return self.refuse(span, message, help);
        }
        Ok((ExprKind::Try(Box::new(operand)), value))
    }
}
