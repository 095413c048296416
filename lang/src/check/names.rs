//! Resolves paths to locals and items.

use rustc_hash::FxHashMap;

use super::{Checked, Checker};
use crate::habits;
use crate::hir::{ExprKind, Local};
use crate::ids::{AdtId, LocalId};
use crate::program::Item;
use crate::report::{Reported, listed};
use crate::source::Span;
use crate::syntax::ast::{Name, Path};
use crate::types::{Head, Ty};

/// The locals in scope.
#[derive(Default)]
pub struct Scopes<'s> {
    visible: FxHashMap<&'s str, LocalId>,
    /// Each name that was brought into scope, and what it hid.
    hidden: Vec<(&'s str, Option<LocalId>)>,
}

impl<'s> Scopes<'s> {
    pub fn reveal(&mut self, name: &'s str, local: LocalId) {
        self.hidden.push((name, self.visible.insert(name, local)));
    }

    pub fn find(&self, path: Path) -> Option<LocalId> {
        self.visible.get(path.name.text).copied().filter(|_| path.owner.is_none())
    }
}

impl<'s> Checker<'s, '_> {
    /// Runs `check`, and then forgets the locals that it declared.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.names.hidden.len();
        let result = check(self);
        for (name, hidden) in self.names.hidden.drain(mark..).rev() {
            match hidden {
                Some(local) => self.names.visible.insert(name, local),
                None => self.names.visible.remove(name),
            };
        }
        result
    }

    /// A new local, not yet in scope.
    pub(super) fn declare(&mut self, span: Span, mutable: bool, ty: Ty) -> LocalId {
        self.locals.push(Local { span, ty, depth: self.frames.len() - 1, mutable, assigned: false, captured: false })
    }

    pub(super) fn path_value(&mut self, path: Path<'s>) -> Checked {
        if let Some(local) = self.names.find(path) {
            self.capture(local, path.span());
            return Ok((ExprKind::Local(local), self.locals[local].ty));
        }
        match self.find_item(path)? {
            Item::Constant(constant) => {
                self.mentions.constants.push(constant);
                Ok((ExprKind::Constant(constant), self.program.constants[constant].ty))
            }
            Item::Static(variable) => {
                self.mentions.statics.push(variable);
                Ok((ExprKind::Static(variable), self.program.statics[variable].ty))
            }
            Item::Variant(adt, index) if self.program.adts[adt].members[index].types.is_empty() => {
                Ok((ExprKind::Variant(index, Vec::new()), self.instantiate_adt(adt, path.owner.unwrap_or(path.name))))
            }
            item => {
                let callee = self.instantiate(item, path).expect("every other item can be called");
                Ok(self.callee_as_value(callee, path.span()))
            }
        }
    }

    /// The type that `name` stands for, with unknown arguments unless it is `Self`.
    pub(super) fn instantiate_adt(&mut self, adt: AdtId, name: Name) -> Ty {
        self.scope.self_type.filter(|_| name.text == "Self").unwrap_or_else(|| {
            let arguments = self.fresh_arguments(self.program.adts[adt].syntax.generics.len(), name.span);
            self.program.types.make(self.program.head_of(adt), &arguments)
        })
    }

    pub(super) fn find_item(&mut self, Path { owner, name }: Path<'s>) -> Checked<Item> {
        let Some(owner) = owner else {
            return self.program.find_value(self.scope.origin, name.text).ok_or_else(|| self.unknown_value(name));
        };
        let head = self.program.find_head(owner, &self.scope)?;
        let variants = if let Head::Enum(adt) = head { &self.program.adts[adt].members[..] } else { &[] };
        if let Head::Enum(adt) = head
            && let Some(&index) = self.program.adts[adt].member_by_name.get(name.text)
        {
            return Ok(Item::Variant(adt, index));
        }
        if let Some(function) = self.program.find_method(self.scope.origin, head, name.text) {
            return Ok(Item::Function(function));
        }
        let help = match (head, name.text) {
            (Head::Int, "MAX" | "MIN") => {
                Some("write `0x7fff_ffff_ffff_ffff` for the greatest, `1 << 63` for the least".into())
            }
            _ => self.member_help(head, name, variants.iter().map(|variant| variant.name).collect()),
        };
        let kind = if variants.is_empty() { "function" } else { "variant or function" };
        Err(self.unknown_member(name, format!("`{}` has no {kind} `{}`", owner.text, name.text), help))
    }

    /// Help for a `name` that is neither one of `names` nor a method of `owner`.
    pub(super) fn member_help(&self, owner: Head, name: Name, mut names: Vec<&'s str>) -> Option<String> {
        if self.program.errors.is_full() {
            return None;
        }
        let mut methods: Vec<_> = self
            .program
            .public_names(|namespace| namespace.methods.keys().filter(move |key| key.0 == owner).map(|key| key.1))
            .collect();
        methods.sort_unstable();
        names.extend(methods);
        habits::for_method(name.text)
            .map(String::from)
            .or_else(|| self.program.errors.did_you_mean(name.text, names.iter().copied()))
            .or_else(|| (!names.is_empty()).then(|| format!("it has {}", listed(names.into_iter()))))
    }

    /// Says nothing if the name is in an `impl` whose type had an error.
    pub(super) fn unknown_member(&mut self, name: Name<'s>, message: String, help: Option<String>) -> Reported {
        match self.program.find_method(self.scope.origin, Head::Error, name.text) {
            Some(_) => Reported,
            None => self.program.errors.maybe_help(name.span, message, help),
        }
    }

    fn unknown_value(&mut self, name: Name<'s>) -> Reported {
        let help = (!self.program.errors.is_full()).then(|| self.value_help(name.text)).flatten();
        self.program.unknown_name(name, "variable, function or constant", help)
    }

    fn value_help(&self, name: &'s str) -> Option<String> {
        let program = &*self.program;
        let own_head = self.scope.self_type.map(|ty| program.types.head(ty));
        let holders = program.adts.iter().filter(|(_, adt)| adt.member_by_name.contains_key(name));
        for (id, adt) in holders {
            if !adt.syntax.is_struct {
                return Some(format!("write `{}::{name}`", adt.syntax.name.text));
            } else if own_head == Some(Head::Struct(id)) {
                return Some(format!("write `self.{name}`"));
            }
        }
        if own_head.is_some_and(|head| program.find_method(self.scope.origin, head, name).is_some()) {
            return Some(format!("write `self.{name}(..)` or `Self::{name}(..)`"));
        }
        if let Some(adt) = program.find_adt(self.scope.origin, name) {
            let literal = if program.adts[adt].syntax.is_struct { " { field: value }" } else { "::Variant" };
            return Some(format!("`{name}` is a type; write `{name}{literal}`"));
        }
        let items = program.public_names(|namespace| namespace.values.keys().copied());
        match habits::for_value(name) {
            Some(help) => Some(help.replace(".name(", &format!(".{name}("))),
            None => program.errors.did_you_mean(name, items.chain(self.names.visible.keys().copied())),
        }
    }
}
