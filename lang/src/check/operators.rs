//! Checks prefix and binary operators, and casts.

use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind, Link};
use crate::report::Reported;
use crate::source::Span;
use crate::syntax::ast::{self, Format, Operator};
use crate::types::{Head, Ty};

/// The types that an arithmetic or ordering operator applies to.
fn operand_types(operator: Operator) -> &'static [Ty] {
    use Operator::*;
    match operator {
        Subtract | Multiply | Divide | Remainder => &[Ty::INT, Ty::FLOAT],
        BitAnd | BitOr | BitXor => &[Ty::INT, Ty::BOOL],
        ShiftLeft | ShiftRight => &[Ty::INT],
        Add | Less | LessOrEqual | Greater | GreaterOrEqual => &[Ty::INT, Ty::FLOAT, Ty::STRING],
        Equal | NotEqual | And | Or => unreachable!("these have rules of their own"),
    }
}

/// The parts of a string that is being joined to another.
fn parts_of(string: Expr) -> Vec<(Expr, Format)> {
    match string.kind {
        ExprKind::Concatenate(parts) => parts,
        _ => vec![(string, Format::default())],
    }
}

impl<'s> Checker<'s, '_> {
    pub(super) fn prefix(
        &mut self,
        symbol: &str,
        operand: &ast::Expr<'s>,
        allowed: [Ty; 2],
        build: fn(Box<Expr>) -> ExprKind,
    ) -> Checked {
        let operand = self.infer(operand);
        self.require_one_of(&allowed, symbol, &operand, operand.span)?;
        let ty = operand.ty;
        Ok((build(Box::new(operand)), ty))
    }

    pub(super) fn require_operator(&mut self, operator: Operator, left: &Expr, span: Span) -> Checked<()> {
        self.require_one_of(operand_types(operator), operator.symbol(), left, span)
    }

    fn require_one_of(&mut self, allowed: &[Ty], symbol: &str, operand: &Expr, span: Span) -> Checked<()> {
        let ty = self.known(operand, "an operator")?;
        if allowed.contains(&ty) {
            return Ok(());
        }
        let help = match self.head(ty) {
            Head::Parameter(_) => {
                "a type parameter has only `==`, `hash` and printing; pass the operation as a `fn`".into()
            }
            Head::View => "read the view with `*`".into(),
            _ => {
                format!("it applies to `{}`", allowed.iter().map(|&ty| self.show(ty)).collect::<Vec<_>>().join("`, `"))
            }
        };
        let message = format!("`{symbol}` does not apply to `{}`", self.show(ty));
        self.refuse(span, message, help)
    }

    pub(super) fn chain(&mut self, first: &ast::Expr<'s>, links: &[ast::Link<'s>]) -> Checked {
        let mut left = self.infer(first);
        for link in links {
            let span = first.span.to(link.operand.span);
            let (kind, ty) = match link.operator {
                Operator::And | Operator::Or => (self.logical(left, link), Ty::BOOL),
                _ => self.strict(left, link),
            };
            left = Expr { kind, ty, span };
        }
        Ok((left.kind, left.ty))
    }

    fn logical(&mut self, left: Expr, link: &ast::Link<'s>) -> ExprKind {
        let left = self.coerce(left, Ty::BOOL);
        let mut operands = match left.kind {
            ExprKind::Logical(operator, operands) if operator == link.operator => operands,
            _ => vec![left],
        };
        let diverges = self.diverges;
        operands.push(self.check(&link.operand, Ty::BOOL));
        self.diverges = diverges;
        ExprKind::Logical(link.operator, operands)
    }

    /// An operator that evaluates both its operands.
    fn strict(&mut self, left: Expr, link: &ast::Link<'s>) -> (ExprKind, Ty) {
        let ast::Link { operator, span, ref operand } = *link;
        let mut ty = self.shallow(left.ty);
        if matches!(operator, Operator::Equal | Operator::NotEqual) {
            self.not_views.push((ty, span, "compared"));
        } else if self.require_operator(operator, &left, span).is_err() {
            ty = Ty::ERROR;
        }
        let operand = self.check(operand, ty);
        if operand.ty == Ty::ERROR {
            ty = Ty::ERROR;
        }
        if operator == Operator::Add && ty == Ty::STRING {
            let mut parts = parts_of(left);
            parts.extend(parts_of(operand));
            return (ExprKind::Concatenate(parts), ty);
        }
        let (first, mut links) = match left.kind {
            ExprKind::Chain(first, links) => (first, links),
            _ => (Box::new(left), Vec::new()),
        };
        links.push(Link { operator, span, operand });
        (ExprKind::Chain(first, links), if operator.is_comparison() { Ty::BOOL } else { ty })
    }

    pub(super) fn cast(&mut self, operand: &ast::Expr<'s>, target: &ast::Type<'s>) -> Checked {
        let operand = self.infer(operand);
        let (to, from) = (self.written(target), self.known(&operand, "a cast")?);
        let help = match (from, to) {
            (_, Ty::ERROR) => return Err(Reported),
            (Ty::INT | Ty::FLOAT, Ty::INT | Ty::FLOAT) | (Ty::BOOL, Ty::INT | Ty::BOOL) => {
                return Ok((ExprKind::Cast(Box::new(operand)), to));
            }
            (Ty::BOOL, Ty::FLOAT) => "write `b as int as float`",
            (Ty::INT, Ty::BOOL) => "write `x != 0`",
            (Ty::STRING, _) => "write `.parse_int()` or `.parse_float()`",
            (_, Ty::STRING) => "interpolate it: `\"{x}\"`",
            _ => "the casts are `int as float`, `float as int` and `bool as int`; for an enum, write a `match`",
        };
        let message = format!("`{}` cannot be cast to `{}`", self.show(from), self.show(to));
        self.refuse(operand.span.to(target.span), message, help)
    }
}
