//! Checks the literals of tuples, arrays and structs, and interpolated strings.

use super::{Checked, Checker};
use crate::hir::ExprKind;
use crate::report::listed;
use crate::source::Span;
use crate::syntax::ast::{self, Format, Name};
use crate::types::{Head, Ty, TypeList};

impl<'s> Checker<'s, '_> {
    pub(super) fn tuple(&mut self, elements: &[ast::Expr<'s>], expected: Option<Ty>) -> Checked {
        let parts: TypeList = elements.iter().map(|element| self.fresh_part(element.span, "put in a tuple")).collect();
        let ty = self.program.types.make(Head::Tuple, &parts);
        self.hint(ty, expected);
        Ok((ExprKind::Tuple(elements.iter().zip(parts).map(|(element, part)| self.check(element, part)).collect()), ty))
    }

    /// An array type and its element type.
    fn array_type(&mut self, expected: Option<Ty>, span: Span) -> (Ty, Ty) {
        let element = self.fresh_part(span, "stored in an array");
        let ty = self.program.types.make(Head::Array, &[element]);
        self.hint(ty, expected);
        (ty, element)
    }

    pub(super) fn array(&mut self, elements: &[ast::Expr<'s>], expected: Option<Ty>, span: Span) -> Checked {
        let (ty, element) = self.array_type(expected, span);
        Ok((ExprKind::Array(elements.iter().map(|value| self.check(value, element)).collect()), ty))
    }

    pub(super) fn repeat(
        &mut self,
        value: &ast::Expr<'s>,
        length: &ast::Expr<'s>,
        expected: Option<Ty>,
        span: Span,
    ) -> Checked {
        let (ty, element) = self.array_type(expected, span);
        let (value, length) = (Box::new(self.check(value, element)), Box::new(self.check(length, Ty::INT)));
        Ok((ExprKind::Repeat { value, length }, ty))
    }

    pub(super) fn struct_literal(
        &mut self,
        name: Name<'s>,
        fields: &[(Name<'s>, ast::Expr<'s>)],
        expected: Option<Ty>,
    ) -> Checked {
        let adt = match self.program.find_head(name, &self.scope)? {
            Head::Struct(adt) if self.program.adts[adt].origin == self.scope.origin => adt,
            Head::Struct(_) => {
                let help = format!("write `{}::new()`", name.text);
                return self.refuse(name.span, "the fields of the prelude's types are private", help);
            }
            _ => return self.refuse(name.span, format!("`{}` is not a struct", name.text), "only a struct has fields"),
        };
        let ty = self.instantiate_adt(adt, name);
        self.hint(ty, expected);
        let mut given: Vec<Option<Span>> = vec![None; self.program.adts[adt].members.len()];
        let (mut order, mut values) = (Vec::new(), Vec::new());
        for (field, value) in fields {
            let Ok(index) = self.field_index(ty, *field) else {
                self.check(value, Ty::ERROR);
                continue;
            };
            if let Some(first) = given[index].replace(field.span) {
                self.program.errors.duplicate(field.text, field.span, first);
            }
            let field_type = self.program.member_types(ty, index)[0];
            order.push(index);
            values.push(self.check(value, field_type));
        }
        // A misspelt field is missing too, but one error is enough.
        if order.len() == fields.len() && given.contains(&None) {
            let missing = self.program.adts[adt].members.iter().zip(&given).filter(|(_, given)| given.is_none());
            let message = format!("this `{}` lacks {}", name.text, listed(missing.map(|(field, _)| field.name)));
            self.program.errors.help(name.span, message, "give every field a value");
        }
        Ok((ExprKind::Struct(order, values), ty))
    }

    pub(super) fn interpolation(&mut self, parts: &[(ast::Expr<'s>, Format)]) -> Checked {
        let mut checked = Vec::new();
        for (part, format) in parts {
            let value = self.infer(part);
            if format.hex.is_some() && !self.unifies(value.ty, Ty::INT) {
                let message = format!("only an `int` prints in hex, and this is `{}`", self.show(value.ty));
                self.program.errors.help(part.span, message, "remove the `x`, or convert with `as int`");
            }
            self.not_views.push((value.ty, part.span, "printed"));
            checked.push((value, *format));
        }
        Ok((ExprKind::Concatenate(checked), Ty::STRING))
    }
}
