//! Holds expressions to their expected types, explains mismatches, and settles a body's types at its end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inference::Failure;
use super::{Checked, Checker};
use crate::hir::{Bounds, Expr, ExprKind};
use crate::report::{Reported, error};
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Head, Ty, TypeList};

impl<'s> Checker<'s, '_> {
    pub(super) fn fresh(&mut self, span: Span) -> Ty {
        self.inference.fresh(&mut self.program.types, span, false)
    }

    /// A variable for a part of another type, where a view cannot be what `role` says.
    pub(super) fn fresh_part(&mut self, span: Span, role: &'static str) -> Ty {
        let ty = self.fresh(span);
        self.not_views.push((ty, span, role));
        ty
    }

    pub(super) fn fresh_arguments(&mut self, count: usize, span: Span) -> TypeList {
        (0..count).map(|_| self.fresh_part(span, "a type argument")).collect()
    }

    /// The type of an expression that never gives a value.
    pub(super) fn never(&mut self, span: Span) -> Ty {
        self.diverges = true;
        self.inference.fresh(&mut self.program.types, span, true)
    }

    pub(super) fn written(&mut self, ty: &ast::Type<'s>) -> Ty {
        let mut infer = |types: &mut _, span| {
            let variable = self.inference.fresh(types, span, false);
            if span != ty.span {
                self.not_views.push((variable, span, "part of another type"));
            }
            variable
        };
        self.program.resolve(ty, &self.scope, &mut Some(&mut infer))
    }

    pub(super) fn shallow(&mut self, ty: Ty) -> Ty {
        self.inference.shallow(&self.program.types, ty)
    }

    pub(super) fn head(&mut self, ty: Ty) -> Head {
        let ty = self.shallow(ty);
        self.program.types.head(ty)
    }

    /// The first argument of a type that is known to have one.
    pub(super) fn inner(&mut self, ty: Ty) -> Ty {
        let ty = self.shallow(ty);
        self.program.types.arguments(ty)[0]
    }

    pub(super) fn show(&mut self, ty: Ty) -> String {
        let ty = self.inference.resolve(&mut self.program.types, ty, &mut FxHashMap::default(), 0);
        self.program.show(ty, &self.scope.generics)
    }

    /// The type of `expr`, whose outermost part must be known by now for the sake of `purpose`.
    pub(super) fn known(&mut self, expr: &Expr, purpose: &str) -> Checked<Ty> {
        match self.head(expr.ty) {
            Head::Error => Err(Reported),
            Head::Variable(_) if self.tainted => Err(Reported),
            Head::Variable(_) => {
                let help = "write the type where the value is introduced: `let x: T = ..` or `|x: T| ..`";
                self.refuse(expr.span, format!("the type of this must be known here, for {purpose}"), help)
            }
            _ => Ok(self.shallow(expr.ty)),
        }
    }

    pub(super) fn unifies(&mut self, left: Ty, right: Ty) -> bool {
        self.inference.unify(&self.program.types, left, right).is_ok()
    }

    /// Lets what is expected shape a type early. A mismatch is reported later, when more is known.
    pub(super) fn hint(&mut self, ty: Ty, expected: Option<Ty>) {
        let Some(mut expected) = expected else { return };
        if self.slice_parameters.last() == Some(&expected) {
            if self.head(ty) != Head::Array {
                return;
            }
            let element = self.inner(expected);
            expected = self.program.types.make(Head::Array, &[element]);
        }
        self.unifies(ty, expected);
    }

    pub(super) fn coerce(&mut self, mut expr: Expr, expected: Ty) -> Expr {
        if self.slice_parameters.last() == Some(&expected) && self.head(expr.ty) == Head::Array {
            let element = self.inner(expr.ty);
            let (ty, span) = (self.program.types.make(Head::Slice, &[element]), expr.span);
            expr = Expr { kind: ExprKind::Slice(Box::new(expr), Bounds::default()), ty, span };
        }
        if self.require(expr.ty, expected, expr.span).is_err() {
            expr.ty = Ty::ERROR;
        }
        expr
    }

    pub(super) fn require(&mut self, found: Ty, expected: Ty, span: Span) -> Checked<()> {
        self.tainted |= expected == Ty::ERROR;
        let Err(failure) = self.inference.unify(&self.program.types, found, expected) else { return Ok(()) };
        self.tainted = true;
        match failure {
            Failure::TooLarge if std::mem::replace(&mut self.has_oversized_type, true) => Err(Reported),
            Failure::TooLarge => Err(self.program.type_too_large(span)),
            Failure::Infinite => {
                self.refuse(span, "this type would have to contain itself", "wrap it in a struct or an enum")
            }
            Failure::Mismatch => {
                let (wanted, given) = (self.show(expected), self.show(found));
                let mut mismatch = error(span, format!("expected `{wanted}`, found `{given}`"));
                mismatch.help = self.conversion(found, expected).map(String::from);
                Err(self.program.errors.add(mismatch.with_label(format!("this has type `{given}`"))))
            }
        }
    }

    /// How to turn a `found` into an `expected`.
    fn conversion(&mut self, found: Ty, expected: Ty) -> Option<&'static str> {
        let [option, result, vec] = ["Option", "Result", "Vec"].map(|name| self.program.prelude_head(name));
        Some(match (self.head(found), self.head(expected)) {
            (Head::Enum(one), Head::Enum(other)) | (Head::Struct(one), Head::Struct(other)) if one != other => {
                let [one, other] = [one, other].map(|adt| self.program.adts[adt].syntax.name.text);
                return (one == other).then_some("your type shadows the prelude's type of that name; rename it");
            }
            (one, other) if one == other => return None,
            (Head::Int, Head::Float) => "there are no implicit conversions: write `x as float`, or `1.0` for `1`",
            (Head::Float | Head::Bool, Head::Int) => "there are no implicit conversions: write `x as int`",
            (Head::Int, Head::Bool) => "compare it: `x != 0`",
            (Head::View, Head::Slice) => "take a slice of the array: `&object.field[..]`",
            (Head::View, _) => "read the view with `*`, or leave out the `&`",
            (Head::Array, Head::Slice) => "take a slice of it: `&array[..]`",
            (Head::Slice, Head::Array) => "a slice is not an array; let the receiver take `&[T]`",
            (_, Head::View) => {
                "write `&object.field` or `&array[i]`. A struct, string or `Vec` needs no `&` in its type"
            }
            (Head::Array, other) if other == vec => "write `Vec::from(array)`",
            (one, Head::Array | Head::Slice) if one == vec => "write `.to_array()`",
            (Head::Function, _) => "to call it, add `(..)`",
            _ if self.shallow(expected) == Ty::UNIT => "add a `;` to drop the value, or `-> T` to return it",
            (one, _) if one == option || one == result => "take the value out with `match`, `?` or `.unwrap()`",
            (_, other) if other == option => "wrap it: `Some(x)`",
            (_, other) if other == result => "wrap it: `Ok(x)`",
            (Head::Int, Head::String) => {
                "interpolate it for its digits: `\"{x}\"`. A character such as `'a'` is an `int`: write `\"a\"` or `chr(x)`"
            }
            (Head::String, Head::Int) => {
                "write `.parse_int()` for a number, or `'a'` for a character: `s[i]` is an `int`"
            }
            (_, Head::String) => "interpolate it: `\"{x}\"`",
            _ => return None,
        })
    }

    /// The value of each variable. Reports those left open, and views where they may not be.
    pub(super) fn solve(&mut self) -> Vec<Ty> {
        let (inference, program) = (&mut self.inference, &mut *self.program);
        inference.default_diverging(&mut program.types);
        let mut resolved = FxHashMap::default();
        let mut solutions = Vec::new();
        for index in 0..inference.variables.len() {
            let variable = program.types.make(Head::Variable(index as u32), &[]);
            let solution = inference.resolve(&mut program.types, variable, &mut resolved, 0);
            let span = inference.variables[index].span;
            self.tainted = self.tainted || program.limited(solution, span) == Ty::ERROR;
            if !self.tainted && matches!(program.types.head(solution), Head::Variable(_)) {
                let help = "write the type on a variable or a parameter: `let v: Vec<int> = Vec::new();`";
                program.errors.help(span, "a type here cannot be inferred", help);
                self.tainted = true;
            }
            solutions.push(solution);
        }
        // A view is reported once for each role, since one that gets into a `Vec` is a type argument of every call on it.
        let mut seen = FxHashSet::default();
        for &(ty, span, role) in &self.not_views {
            let ty = inference.shallow(&program.types, ty);
            if program.types.head(ty).is_view() && seen.insert((ty, role)) {
                program.unless_view(ty, span, role);
            }
        }
        for argument in self.mentions.functions.iter_mut().flat_map(|(_, arguments, _)| arguments) {
            *argument = inference.resolve(&mut program.types, *argument, &mut resolved, 0);
        }
        solutions
    }
}
