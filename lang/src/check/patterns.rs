//! Checks patterns, and declares the names that they bind.

use rustc_hash::FxHashMap;

use super::{Checked, Checker, literal_type};
use crate::hir::{Constructor, Pattern};
use crate::ids::{AdtId, LocalId};
use crate::limits;
use crate::program::Item;
use crate::report::{Reported, counted};
use crate::source::Span;
use crate::syntax::ast::{self, Literal, Name, Path, PatternKind};
use crate::types::{Head, Ty, TypeList};

#[derive(Default)]
struct Bindings<'s> {
    /// The alternatives of a `|` share their locals.
    locals: FxHashMap<&'s str, LocalId>,
    /// The names bound so far, counting one alternative of each `|`.
    bound: Vec<Name<'s>>,
    has_errors: bool,
    parts: usize,
}

/// What a tuple or variant pattern tests for, and the types of its fields.
type Shape = (Constructor, TypeList);

fn is_rest(field: &ast::Pattern) -> bool {
    matches!(field.kind, PatternKind::Rest)
}

/// How many fields these patterns cover, if a `..` takes what the others leave of `actual`.
fn covered(fields: &[ast::Pattern], actual: usize) -> usize {
    if fields.iter().any(is_rest) { actual.max(fields.len() - 1) } else { fields.len() }
}

impl<'s> Checker<'s, '_> {
    pub(super) fn refutable(&mut self, pattern: &ast::Pattern<'s>, ty: Ty) -> Checked<Pattern> {
        let mut bindings = Bindings::default();
        let pattern = self.pattern(pattern, ty, &mut bindings);
        self.reveal(&bindings);
        if bindings.has_errors { Err(Reported) } else { Ok(pattern) }
    }

    pub(super) fn irrefutable(&mut self, pattern: &ast::Pattern<'s>, ty: Ty, owner: &str) -> Pattern {
        self.irrefutable_patterns(&[(pattern, ty)], owner).remove(0)
    }

    /// Patterns that must match every value, and that bind no name twice between them.
    pub(super) fn irrefutable_patterns(&mut self, patterns: &[(&ast::Pattern<'s>, Ty)], owner: &str) -> Vec<Pattern> {
        let mut bindings = Bindings::default();
        let mut checked = Vec::new();
        for &(syntax, ty) in patterns {
            let pattern = self.pattern(syntax, ty, &mut bindings);
            if !bindings.has_errors {
                self.require_irrefutable(&pattern, syntax, owner);
            }
            checked.push(pattern);
        }
        self.reveal(&bindings);
        checked
    }

    fn reveal(&mut self, bindings: &Bindings<'s>) {
        if bindings.bound.len() > bindings.locals.len() {
            let mut seen = FxHashMap::default();
            for name in &bindings.bound {
                if let Some(first) = seen.insert(name.text, name.span) {
                    self.program.errors.duplicate(name.text, name.span, first);
                }
            }
        }
        bindings.locals.iter().for_each(|(name, &local)| self.names.reveal(name, local));
    }

    fn pattern(&mut self, pattern: &ast::Pattern<'s>, ty: Ty, bindings: &mut Bindings<'s>) -> Pattern {
        let span = pattern.span;
        bindings.parts += 1;
        let checked = match &pattern.kind {
            _ if bindings.parts == limits::PATTERN_SIZE + 1 => {
                let message = format!("this pattern has more than {} parts, which is the limit", limits::PATTERN_SIZE);
                self.refuse(span, message, "split it among several arms or matches")
            }
            PatternKind::Wildcard | PatternKind::Rest => return Pattern::Wildcard,
            PatternKind::Mutable(name) => self.bind(*name, true, ty, bindings),
            PatternKind::Path(path) => self.path_pattern(*path, ty, bindings),
            PatternKind::Literal(Literal::Float(_)) => {
                self.refuse(span, "a float literal is not a pattern", "compare in a guard: `x if x == 1.0`")
            }
            PatternKind::Literal(literal) => self.literal_pattern(literal, ty, span),
            PatternKind::Range(ends) => self.range_pattern(ends, ty, span),
            PatternKind::Or(alternatives) => self.alternatives(alternatives, ty, bindings),
            PatternKind::Tuple(elements) => {
                let shape = self.tuple_shape(elements, ty, span);
                self.compound(shape, elements, bindings)
            }
            PatternKind::Variant(path, fields) => {
                let shape = self.variant_shape(*path, fields, ty);
                self.compound(shape, fields, bindings)
            }
        };
        let is_test = matches!(checked, Ok(Pattern::Test(..)));
        bindings.has_errors |= checked.is_err() || (is_test && self.head(ty) == Head::Error);
        self.tainted |= bindings.has_errors;
        checked.unwrap_or(Pattern::Wildcard)
    }

    /// The fields bind their names even if the shape is wrong, so that uses of them give no more errors.
    fn compound(
        &mut self,
        shape: Checked<Shape>,
        fields: &[ast::Pattern<'s>],
        bindings: &mut Bindings<'s>,
    ) -> Checked<Pattern> {
        let types =
            shape.as_ref().map_or(&[][..], |(_, types)| types).iter().copied().chain(std::iter::repeat(Ty::ERROR));
        let skipped = shape.as_ref().map_or(0, |(_, types)| types.len() + 1 - fields.len());
        let fields =
            fields.iter().flat_map(|field| std::iter::repeat_n(field, if is_rest(field) { skipped } else { 1 }));
        let fields = fields.zip(types).map(|(field, ty)| self.pattern(field, ty, bindings)).collect();
        Ok(Pattern::Test(shape?.0, fields))
    }

    fn require_pattern_type(&mut self, pattern: Ty, value: Ty, span: Span) -> Checked<()> {
        if self.unifies(pattern, value) {
            return Ok(());
        }
        let help = if self.head(value) == Head::View { "match on `*view`" } else { "change the pattern or the value" };
        let message = format!("this pattern is for `{}`, but the value is `{}`", self.show(pattern), self.show(value));
        self.refuse(span, message, help)
    }

    fn tuple_shape(&mut self, fields: &[ast::Pattern], ty: Ty, span: Span) -> Checked<Shape> {
        let is_known = self.head(ty) == Head::Tuple;
        if !is_known && self.head(ty) != Head::Error && fields.iter().any(is_rest) {
            let message = format!("this `..` needs a value that is known to be a tuple, not `{}`", self.show(ty));
            return self.refuse(span, message, "write the value's type, or a `_` for each element");
        }
        let known = self.shallow(ty);
        let length = covered(fields, self.program.types.arguments(known).len());
        let mut element = |_| if is_known { self.fresh(span) } else { self.fresh_part(span, "put in a tuple") };
        let elements: TypeList = (0..length).map(&mut element).collect();
        let tuple = self.program.types.make(Head::Tuple, &elements);
        self.require_pattern_type(tuple, ty, span).map(|()| (Constructor::Tuple, elements))
    }

    fn variant_shape(&mut self, path: Path<'s>, written: &[ast::Pattern], ty: Ty) -> Checked<Shape> {
        let Item::Variant(adt, index) = self.find_item(path)? else {
            let message = format!("`{}` is not a variant", path.name.text);
            return self.refuse(path.span(), message, "a pattern cannot call anything; use a guard");
        };
        let own_type = self.instantiate_adt(adt, path.owner.unwrap_or(path.name));
        self.require_pattern_type(own_type, ty, path.span())?;
        let fields = self.program.member_types(own_type, index);
        let given = covered(written, fields.len());
        if fields.len() != given {
            let name = self.program.sources.text(path.span());
            let message = format!("`{name}` has {}, but this pattern has {given}", counted(fields.len(), "field"));
            let help = format!("write `{name}({})`", vec!["_"; fields.len()].join(", ")).replace("()", "");
            return self.refuse(path.span(), message, help);
        }
        Ok((Constructor::Variant(adt, index), fields))
    }

    fn path_pattern(&mut self, path: Path<'s>, ty: Ty, bindings: &mut Bindings<'s>) -> Checked<Pattern> {
        match self.program.find_value(self.scope.origin, path.name.text).filter(|_| path.owner.is_none()) {
            Some(Item::Constant(constant)) => {
                let value = self.program.constants[constant].value.clone().ok_or(Reported)?;
                self.literal_pattern(&value, ty, path.span())
            }
            Some(Item::Static(_)) => {
                let message = format!("`{}` is a static, which a pattern cannot name", path.name.text);
                self.refuse(path.span(), message, "choose another name, or compare in a guard")
            }
            Some(Item::Function(_)) | None if path.owner.is_none() => {
                if let Head::Enum(adt) = self.head(ty) {
                    self.refuse_bare_variant(adt, path.name)?;
                }
                self.bind(path.name, false, ty, bindings)
            }
            _ => Ok(Pattern::Test(self.variant_shape(path, &[], ty)?.0, Vec::new())),
        }
    }

    fn refuse_bare_variant(&mut self, adt: AdtId, name: Name) -> Checked<()> {
        let adt = &self.program.adts[adt];
        if !adt.member_by_name.get(name.text).is_some_and(|&index| adt.members[index].types.is_empty()) {
            return Ok(());
        }
        let help = format!("write `{}::{}`", adt.syntax.name.text, name.text);
        self.refuse(name.span, format!("`{}` here would be a new variable, not the variant", name.text), help)
    }

    fn bind(&mut self, name: Name<'s>, mutable: bool, ty: Ty, bindings: &mut Bindings<'s>) -> Checked<Pattern> {
        let local = *bindings.locals.entry(name.text).or_insert_with(|| self.declare(name.span, mutable, ty));
        bindings.bound.push(name);
        self.require(ty, self.locals[local].ty, name.span)?;
        if self.locals[local].mutable != mutable {
            let message = format!("`{}` is `mut` in only one alternative", name.text);
            return self.refuse(name.span, message, "write `mut` in all of them, or in none");
        }
        Ok(Pattern::Bind(local))
    }

    fn alternatives(&mut self, syntax: &[ast::Pattern<'s>], ty: Ty, bindings: &mut Bindings<'s>) -> Checked<Pattern> {
        let mark = bindings.bound.len();
        let mut first: Option<Vec<Name>> = None;
        let mut checked = Vec::new();
        let mut agree = Ok(());
        for alternative in syntax {
            checked.push(self.pattern(alternative, ty, bindings));
            let mut names = bindings.bound.split_off(mark);
            names.sort_by_key(|name| name.text);
            let Some(first) = &first else {
                first = Some(names);
                continue;
            };
            let text = |names: &[Name<'s>], at: usize| names.get(at).map(|name| name.text);
            let differing = (0..first.len().max(names.len())).find(|&at| text(first, at) != text(&names, at));
            if let Some(odd) = differing.and_then(|at| text(first, at).into_iter().chain(text(&names, at)).min())
                && agree.is_ok()
            {
                let message = format!("`{odd}` is not bound once in every alternative");
                agree = self.refuse(alternative.span, message, "bind the same names on both sides of `|`");
            }
        }
        bindings.bound.extend(first.unwrap_or_default());
        agree.map(|()| Pattern::Or(checked))
    }

    fn literal_pattern(&mut self, literal: &Literal, ty: Ty, span: Span) -> Checked<Pattern> {
        self.require_pattern_type(literal_type(literal), ty, span)?;
        let constructor = match literal {
            Literal::Int(value) => Constructor::Range(*value, *value),
            Literal::Bool(value) => Constructor::Bool(*value),
            Literal::String(text) => Constructor::String(text.clone()),
            // `-0.0 + 0.0` is `0.0`, so both zeros get the same bits.
            Literal::Float(value) => Constructor::Float((value + 0.0).to_bits()),
        };
        Ok(Pattern::Test(constructor, Vec::new()))
    }

    fn range_pattern(&mut self, [low, high]: &[ast::Pattern<'s>; 2], ty: Ty, span: Span) -> Checked<Pattern> {
        let (low, high) = (self.range_end(low)?, self.range_end(high)?);
        self.require_pattern_type(Ty::INT, ty, span)?;
        if low > high {
            return self.refuse(span, "this range is empty", "write the lower end first");
        }
        Ok(Pattern::Test(Constructor::Range(low, high), Vec::new()))
    }

    fn range_end(&mut self, end: &ast::Pattern<'s>) -> Checked<i64> {
        let value = match end.kind {
            PatternKind::Literal(ref literal) => Some(literal.clone()),
            PatternKind::Path(path) if self.names.find(path).is_none() => match self.find_item(path)? {
                Item::Constant(constant) => Some(self.program.constants[constant].value.clone().ok_or(Reported)?),
                _ => None,
            },
            _ => None,
        };
        match value {
            Some(Literal::Int(value)) => Ok(value),
            _ => self.refuse(end.span, "a range's ends are `int` literals or constants", "compare in a guard instead"),
        }
    }
}
