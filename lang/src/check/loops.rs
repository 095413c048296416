//! Checks loops, `break` and `continue`.

use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind, LoopHeader};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{self, Name};
use crate::types::{Head, Ty};

pub struct LoopFrame<'s> {
    label: Option<&'s str>,
    /// The type that a `break` gives; only `loop` has one.
    value: Option<Ty>,
    has_break: bool,
}

/// The range of `a..b` or `(a..b).rev()`, and whether it is reversed.
fn as_range<'a, 's>(expr: &'a ast::Expr<'s>) -> Option<(&'a ast::Range<'s>, bool)> {
    match &expr.kind {
        ast::ExprKind::Range(range) => Some((range, false)),
        ast::ExprKind::MethodCall(inner, name, arguments) if name.text == "rev" && arguments.is_empty() => {
            as_range(inner).map(|(range, reversed)| (range, !reversed))
        }
        _ => None,
    }
}

impl<'s> Checker<'s, '_> {
    pub(super) fn loop_expression(&mut self, syntax: &ast::Loop<'s>, expected: Option<Ty>, span: Span) -> Checked {
        if self.frame().loops.len() == limits::LOOP_NESTING {
            let message = format!("loops are nested more than {} deep, which is the limit", limits::LOOP_NESTING);
            self.diverges = true;
            return self.refuse(Span { end: span.start + 1, ..span }, message, "move the inner loops to a function");
        }
        self.scoped(|checker| {
            let is_forever = matches!(syntax.header, ast::LoopHeader::Forever);
            let value = is_forever.then(|| expected.unwrap_or_else(|| checker.fresh(span)));
            let frame = LoopFrame { label: syntax.label.map(|label| label.text), value, has_break: false };
            // What a `for` goes over is evaluated outside the loop, but a `while` condition is inside it.
            let mut header = Ok(LoopHeader::Forever);
            if let ast::LoopHeader::For(pattern, sequence) = &syntax.header {
                header = checker.for_header(pattern, sequence);
            }
            let outer_diverges = checker.diverges;
            checker.frame().loops.push(frame);
            if let ast::LoopHeader::While(condition) = &syntax.header {
                header = Ok(LoopHeader::While(checker.condition(condition)));
            }
            let body = Box::new(checker.check(&syntax.body, Ty::UNIT));
            checker.diverges = outer_diverges;
            let has_break = checker.frame().loops.pop().is_some_and(|frame| frame.has_break);
            if let Some(value) = value.filter(|_| !has_break) {
                let never = checker.never(span);
                checker.unifies(value, never);
            }
            Ok((ExprKind::Loop(Box::new(header?), body), value.unwrap_or(Ty::UNIT)))
        })
    }

    fn for_header(&mut self, pattern: &ast::Pattern<'s>, sequence: &ast::Expr<'s>) -> Checked<LoopHeader> {
        let Some((range, reversed)) = as_range(sequence) else {
            let sequence = self.infer(sequence);
            let element = self.iterated_element(&sequence);
            let pattern = self.irrefutable(pattern, element.unwrap_or(Ty::ERROR), "a `for`");
            return element.map(|_| LoopHeader::Each(pattern, sequence));
        };
        let bounds = [&range.start, &range.end].map(|bound| bound.as_ref().map(|bound| self.check(bound, Ty::INT)));
        let pattern = self.irrefutable(pattern, Ty::INT, "a `for`");
        match bounds {
            [Some(start), Some(end)] => {
                Ok(LoopHeader::Range { pattern, start, end, inclusive: range.inclusive, reversed })
            }
            _ => self.refuse(sequence.span, "a `for` needs both ends of its range", "write `a..b`, or use `loop`"),
        }
    }

    fn iterated_element(&mut self, sequence: &Expr) -> Checked<Ty> {
        let ty = self.known(sequence, "a `for`")?;
        if let Some(element) = self.program.element_type(ty) {
            return Ok(element);
        }
        let help = match self.head(ty) {
            Head::View => "leave out the `&`, or read the view with `*`",
            Head::String => "write `for i in 0..text.len()`, and `text[i]`",
            Head::Int => "write `for i in 0..n`",
            head if head == self.program.prelude_head("Map") => "write `for (key, value) in map.entries()`",
            head if head == self.program.prelude_head("Channel") => "write `while let Some(item) = channel.recv()`",
            _ => "it goes over a range, an array, a slice or a `Vec`",
        };
        let message = format!("a `for` cannot go over `{}`", self.show(ty));
        self.refuse(sequence.span, message, help)
    }

    fn find_loop(&mut self, label: Option<Name>, span: Span) -> Checked<usize> {
        let wanted = |frame: &LoopFrame| label.is_none_or(|label| frame.label == Some(label.text));
        if let Some(depth) = self.frame().loops.iter().rposition(wanted) {
            return Ok(depth);
        }
        if self.frames.iter().any(|frame| frame.loops.iter().any(wanted)) {
            return self.refuse(span, "a closure cannot jump to a loop outside it", "`return` leaves the closure");
        }
        match label {
            Some(Name { text, span }) => {
                self.refuse(span, format!("no loop around this is labelled `{text}`"), format!("write `{text}: loop`"))
            }
            None => self.refuse(span, "this is not inside a loop", "`return` leaves the function"),
        }
    }

    pub(super) fn break_expression(
        &mut self,
        label: Option<Name>,
        value: Option<&ast::Expr<'s>>,
        span: Span,
    ) -> Checked {
        let depth = self.find_loop(label, span).inspect_err(|_| self.diverges = true)?;
        let target = &mut self.frame().loops[depth];
        target.has_break = true;
        let value = match target.value {
            Some(ty) => self.value_or_unit(value, ty, span),
            None if value.is_none() => None,
            None => return self.refuse(span, "only `loop` can break with a value", "assign the value to a variable"),
        };
        Ok((ExprKind::Break(depth, value), self.never(span)))
    }

    pub(super) fn continue_expression(&mut self, label: Option<Name>, span: Span) -> Checked {
        let ty = self.never(span);
        Ok((ExprKind::Continue(self.find_loop(label, span)?), ty))
    }
}
