//! Checks fields, elements and views, and what may be assigned or viewed.

use super::{Checked, Checker};
use crate::hir::{Bounds, Expr, ExprKind};
use crate::ids::AdtId;
use crate::report::{Reported, counted, error, listed};
use crate::source::Span;
use crate::syntax::ast::{self, Name, Operator};
use crate::types::{Head, Ty};

impl<'s> Checker<'s, '_> {
    /// The left side of a `.` or `[]`, which see through a view. Its type is known.
    pub(super) fn receiver(&mut self, syntax: &ast::Expr<'s>, purpose: &str) -> Checked<Expr> {
        let mut receiver = self.infer(syntax);
        if self.head(receiver.ty) == Head::View {
            let (ty, span) = (self.inner(receiver.ty), receiver.span);
            receiver = Expr { kind: ExprKind::Dereference(Box::new(receiver)), ty, span };
        }
        receiver.ty = self.known(&receiver, purpose)?;
        Ok(receiver)
    }

    pub(super) fn find_field(&self, adt: AdtId, name: &str) -> Option<usize> {
        let adt = &self.program.adts[adt];
        adt.member_by_name.get(name).copied().filter(|_| adt.origin == self.scope.origin)
    }

    pub(super) fn field(&mut self, base: &ast::Expr<'s>, name: Name<'s>) -> Checked {
        let base = Box::new(self.receiver(base, "a field")?);
        let ty = base.ty;
        let index = self.field_index(ty, name)?;
        Ok(match self.head(ty) {
            Head::Tuple => (ExprKind::TupleElement(base, index), self.program.types.arguments(ty)[index]),
            _ => (ExprKind::Field(base, index), self.program.member_types(ty, index)[0]),
        })
    }

    pub(super) fn field_index(&mut self, ty: Ty, name: Name<'s>) -> Checked<usize> {
        let (head, length) = (self.program.types.head(ty), self.program.types.arguments(ty).len());
        let found = match head {
            Head::Tuple => name.text.parse().ok().filter(|&index| index < length),
            Head::Struct(adt) => self.find_field(adt, name.text),
            _ => None,
        };
        if let Some(index) = found {
            return Ok(index);
        }
        let help = match head {
            _ if self.program.find_method(self.scope.origin, head, name.text).is_some() => {
                Some(format!("it is a method: write `.{}(..)`", name.text))
            }
            Head::Tuple => Some(format!("it has {}, counted from `.0`", counted(length, "element"))),
            Head::Enum(_) => Some("take an enum apart with `match` or `if let`".into()),
            Head::Struct(adt) if self.program.adts[adt].origin == self.scope.origin => {
                let names = || self.program.adts[adt].members.iter().map(|field| field.name);
                let close = self.program.errors.did_you_mean(name.text, names());
                close.or_else(|| names().next().map(|_| format!("it has {}", listed(names()))))
            }
            _ => None,
        };
        let message = format!("`{}` has no field `{}`", self.show(ty), name.text);
        Err(self.program.errors.maybe_help(name.span, message, help))
    }

    pub(super) fn index(&mut self, base: &ast::Expr<'s>, index: &ast::Expr<'s>) -> Checked {
        let base = self.receiver(base, "indexing")?;
        if matches!(index.kind, ast::ExprKind::Range(_)) {
            self.sliced_element(&base)?;
            return self.refuse(base.span.to(index.span), "a slice is a view", "write `&array[i..j]`");
        }
        let element = self.program.element_type(base.ty).or((base.ty == Ty::STRING).then_some(Ty::INT));
        let Some(element) = element else {
            let help = match self.head(base.ty) {
                Head::Tuple => "write `tuple.0`",
                head if head == self.program.prelude_head("Map") => "write `.get(key)` or `.insert(key, value)`",
                _ => "only an array, a slice, a `Vec` or a string can",
            };
            let message = format!("a value of type `{}` cannot be indexed", self.show(base.ty));
            return self.refuse(base.span, message, help);
        };
        Ok((ExprKind::Index(Box::new(base), Box::new(self.check(index, Ty::INT))), element))
    }

    pub(super) fn dereference(&mut self, view: &ast::Expr<'s>) -> Checked {
        let view = self.infer(view);
        let ty = self.known(&view, "`*`")?;
        if self.head(ty) != Head::View {
            let message = format!("`*` reads a view `&T`, and this is `{}`", self.show(ty));
            return self.refuse(view.span, message, "remove the `*`");
        }
        Ok((ExprKind::Dereference(Box::new(view)), self.inner(ty)))
    }

    pub(super) fn view(&mut self, place: &ast::Expr<'s>) -> Checked {
        if let ast::ExprKind::Index(base, index) = &place.kind
            && let ast::ExprKind::Range(range) = &index.kind
        {
            return self.slice(base, range);
        }
        let place = self.infer(place);
        let (what, help) = match &place.kind {
            _ if self.head(place.ty) == Head::Error => return Err(Reported),
            ExprKind::Index(base, _) if base.ty == Ty::STRING => ("a string's byte", "remove the `&`"),
            ExprKind::Index(base, _) if matches!(self.head(base.ty), Head::Struct(_)) => {
                ("a `Vec`'s element, which moves when the `Vec` grows", "pass the `Vec` and the index, or use an array")
            }
            ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Dereference(_) => {
                self.note_write(&place);
                let ty = self.program.types.make(Head::View, &[place.ty]);
                return Ok((ExprKind::View(Box::new(place)), ty));
            }
            ExprKind::TupleElement(..) => ("a tuple's element", "remove the `&`, or use a struct"),
            ExprKind::Local(_) | ExprKind::Static(_) => {
                ("a variable", "remove the `&`: structs, arrays and `Vec`s are references. View a field or an element")
            }
            _ => ("a temporary value", "remove the `&`: values are shared, not borrowed"),
        };
        self.refuse(place.span, format!("there is no view of {what}"), help)
    }

    fn slice(&mut self, base: &ast::Expr<'s>, range: &ast::Range<'s>) -> Checked {
        let base = self.receiver(base, "slicing")?;
        let element = self.sliced_element(&base)?;
        let mut bound = |bound: &Option<Box<ast::Expr<'s>>>| bound.as_ref().map(|at| Box::new(self.check(at, Ty::INT)));
        let bounds = Bounds { start: bound(&range.start), end: bound(&range.end), inclusive: range.inclusive };
        Ok((ExprKind::Slice(Box::new(base), bounds), self.program.types.make(Head::Slice, &[element])))
    }

    fn sliced_element(&mut self, base: &Expr) -> Checked<Ty> {
        let help = match self.head(base.ty) {
            Head::Array | Head::Slice => return Ok(self.inner(base.ty)),
            Head::String => "write `text.slice(i, j)`",
            _ => "only an array or a slice can; `.to_array()` copies a `Vec` into one",
        };
        let message = format!("a value of type `{}` cannot be sliced", self.show(base.ty));
        self.refuse(base.span, message, help)
    }

    pub(super) fn misplaced_range(&mut self, span: Span) -> Checked {
        let help = "use it in `for i in a..b`, `for i in (a..b).rev()` or `&array[a..b]`; otherwise write a `while`";
        self.refuse(span, "a range is not a value", help)
    }

    pub(super) fn assign(
        &mut self,
        place: &ast::Expr<'s>,
        operator: Option<Operator>,
        value: &ast::Expr<'s>,
    ) -> Checked {
        let place = self.infer(place);
        let allowed = self.require_assignable(&place).and_then(|()| match operator {
            Some(operator) => self.require_operator(operator, &place, place.span),
            None => Ok(()),
        });
        let value = Box::new(self.check(value, if allowed.is_ok() { place.ty } else { Ty::ERROR }));
        self.note_write(&place);
        Ok((ExprKind::Assign { place: Box::new(place), operator, value }, Ty::UNIT))
    }

    fn require_assignable(&mut self, place: &Expr) -> Checked<()> {
        let (message, help) = match &place.kind {
            ExprKind::Local(local) if !self.locals[*local].mutable => {
                let declared = self.locals[*local].span;
                let name = self.program.sources.text(declared);
                let help = match self.head(place.ty) {
                    Head::View => format!("write `*{name}` to assign the place, or declare it `mut {name}`"),
                    _ => format!("declare it `mut {name}`"),
                };
                let immutable = error(place.span, format!("`{name}` is not `mut`, so it cannot be assigned"));
                let immutable = immutable.with_related(declared.range(), "declared here").with_help(help);
                return Err(self.program.errors.add(immutable));
            }
            ExprKind::Index(base, _) if base.ty == Ty::STRING => {
                ("strings are immutable", "build a new one, with `.slice(i, j)` and `+`, or `string_from_bytes`")
            }
            ExprKind::Local(_) | ExprKind::Static(_) | ExprKind::Field(..) | ExprKind::Index(..) => return Ok(()),
            ExprKind::Dereference(_) => return Ok(()),
            ExprKind::Error => return Err(Reported),
            ExprKind::TupleElement(..) => ("tuples are immutable", "assign a whole new tuple, or use a struct"),
            ExprKind::Tuple(_) => {
                ("a tuple of places cannot be assigned", "write `let (a, b) = ..;`, then assign each")
            }
            ExprKind::Constant(_) => ("a constant cannot be assigned", "declare it `static mut`"),
            _ => ("this cannot be assigned", "assign to a variable, a field, an element or `*view`"),
        };
        self.refuse(place.span, message, help)
    }

    fn note_write(&mut self, place: &Expr) {
        match &place.kind {
            ExprKind::Local(local) => self.locals[*local].assigned = true,
            ExprKind::Field(base, index) => {
                if let Head::Struct(adt) = self.head(base.ty) {
                    self.program.adts[adt].members[*index].is_mutable = true;
                }
            }
            _ => {}
        }
    }
}
