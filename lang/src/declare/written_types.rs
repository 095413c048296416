//! Resolves a type as written, and keeps views out of the places where they may not be.

use crate::program::{Program, TypeScope};
use crate::report::{Reported, counted};
use crate::source::Span;
use crate::syntax::ast::{Name, Type, TypeKind};
use crate::types::{Head, Ty, TypeList, Types};
use crate::{habits, limits};

const PRIMITIVES: [(&str, Ty); 4] =
    [("int", Ty::INT), ("float", Ty::FLOAT), ("bool", Ty::BOOL), ("string", Ty::STRING)];

/// Makes the type of a `_`. Only bodies have one.
type Infer<'a> = Option<&'a mut dyn FnMut(&mut Types, Span) -> Ty>;

impl<'s> Program<'s> {
    pub fn resolve(&mut self, written: &Type<'s>, scope: &TypeScope<'s>, infer: &mut Infer) -> Ty {
        let mut part = |program: &mut Self, part: &Type<'s>, role| {
            let ty = program.resolve(part, scope, infer);
            program.unless_view(ty, part.span, role)
        };
        let (head, arguments): (Head, TypeList) = match &written.kind {
            TypeKind::Error => return Ty::ERROR,
            TypeKind::Inferred => return self.placeholder(written.span, infer),
            TypeKind::Array(element) => (Head::Array, [part(self, element, "stored in an array")][..].into()),
            TypeKind::Slice(element) => (Head::Slice, [part(self, element, "stored in an array")][..].into()),
            TypeKind::View(target) => (Head::View, [part(self, target, "the target of a view")][..].into()),
            TypeKind::Tuple(elements) => {
                (Head::Tuple, elements.iter().map(|element| part(self, element, "put in a tuple")).collect())
            }
            TypeKind::Function(parameters, result) => {
                let result = result.as_ref().map_or(Ty::UNIT, |result| part(self, result, "returned"));
                (Head::Function, parameters.iter().map(|ty| self.resolve(ty, scope, infer)).chain([result]).collect())
            }
            TypeKind::Named(name, arguments) => {
                let arguments: TypeList = arguments.iter().map(|ty| part(self, ty, "a type argument")).collect();
                return self.apply(*name, &arguments, scope).map_or(Ty::ERROR, |ty| self.limited(ty, written.span));
            }
        };
        if arguments.contains(&Ty::ERROR) {
            return Ty::ERROR;
        }
        let ty = self.types.make(head, &arguments);
        self.limited(ty, written.span)
    }

    /// A type in a signature, whose values are kept in a way that `role` names.
    pub fn resolve_stored(&mut self, written: &Type<'s>, scope: &TypeScope<'s>, role: &str) -> Ty {
        let ty = self.resolve(written, scope, &mut None);
        self.unless_view(ty, written.span, role)
    }

    fn placeholder(&mut self, span: Span, infer: &mut Infer) -> Ty {
        if let Some(infer) = infer {
            return infer(&mut self.types, span);
        }
        self.errors.help(span, "a signature's types are not inferred", "write the type out");
        Ty::ERROR
    }

    /// `ty`, unless it is a view, which is reported: it cannot be what `role` says.
    pub fn unless_view(&mut self, ty: Ty, span: Span, role: &str) -> Ty {
        if !self.types.head(ty).is_view() {
            return ty;
        }
        let help = "a view is only a local or a parameter. Use its value, `*view`, or the struct or array itself";
        self.errors.help(span, format!("a view cannot be {role}"), help);
        Ty::ERROR
    }

    /// `ty`, unless it is too large, which is reported.
    pub fn limited(&mut self, ty: Ty, span: Span) -> Ty {
        if self.types.size(ty) <= limits::TYPE_SIZE {
            return ty;
        }
        self.type_too_large(span);
        Ty::ERROR
    }

    pub fn type_too_large(&mut self, span: Span) -> Reported {
        let message = format!("this needs a type of more than {} parts, which is the limit", limits::TYPE_SIZE);
        self.errors.help(span, message, "give the inner parts a name, as a struct or an enum")
    }

    fn apply(&mut self, name: Name<'s>, arguments: &[Ty], scope: &TypeScope<'s>) -> Result<Ty, Reported> {
        let head = self.find_head(name, scope)?;
        let self_type = scope.self_type.filter(|_| name.text == "Self");
        let generics = match head {
            Head::Struct(adt) | Head::Enum(adt) if self_type.is_none() => &self.adts[adt].syntax.generics[..],
            _ => &[],
        };
        if generics.len() != arguments.len() {
            let names: Vec<_> = generics.iter().map(|generic| generic.text).collect();
            let help = format!("write `{}<{}>`", name.text, names.join(", ")).replace("<>", "");
            let takes = counted(generics.len(), "type argument");
            let message = format!("`{}` takes {takes}, but is given {}", name.text, arguments.len());
            return Err(self.errors.help(name.span, message, help));
        }
        if arguments.contains(&Ty::ERROR) {
            return Err(Reported);
        }
        Ok(self_type.unwrap_or_else(|| self.types.make(head, arguments)))
    }

    /// What the name of a type refers to.
    pub fn find_head(&mut self, name: Name<'s>, scope: &TypeScope<'s>) -> Result<Head, Reported> {
        if let Some(index) = scope.generics.iter().position(|generic| generic.text == name.text) {
            return Ok(Head::Parameter(index as u32));
        }
        if let Some(self_type) = scope.self_type.filter(|_| name.text == "Self") {
            return if self_type == Ty::ERROR { Err(Reported) } else { Ok(self.types.head(self_type)) };
        }
        if let Some(adt) = self.find_adt(scope.origin, name.text) {
            return Ok(self.head_of(adt));
        }
        if let Some(&(_, primitive)) = PRIMITIVES.iter().find(|(text, _)| *text == name.text) {
            return Ok(self.types.head(primitive));
        }
        let help = match habits::for_type(name.text) {
            Some(help) => Some(help.into()),
            None if name.text.len() == 1 => Some(format!("declare it: `fn name<{0}>` or `impl<{0}>`", name.text)),
            None => {
                let items = self.public_names(|namespace| namespace.types.keys().copied());
                let generics = scope.generics.iter().map(|generic| generic.text);
                self.errors.did_you_mean(name.text, items.chain(PRIMITIVES.map(|(text, _)| text)).chain(generics))
            }
        };
        Err(self.unknown_name(name, "type", help))
    }

    pub fn unknown_name(&mut self, name: Name, kind: &str, help: Option<String>) -> Reported {
        self.errors.maybe_help(name.span, format!("there is no {kind} named `{}`", name.text), help)
    }
}
