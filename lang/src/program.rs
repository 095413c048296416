//! Everything known about a program's items, the prelude's included.

use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::hir::Body;
use crate::ids::{AdtId, ConstantId, FunctionId, StaticId};
use crate::report::Errors;
use crate::source::{Origin, Sources};
use crate::syntax::ast::{self, Literal, Name};
use crate::types::{Head, Ty, TypeList, Types};

pub struct Program<'s> {
    pub sources: &'s Sources<'s>,
    pub errors: Errors,
    pub types: Types,
    pub adts: PrimaryMap<AdtId, Adt<'s>>,
    pub functions: PrimaryMap<FunctionId, Function<'s>>,
    pub constants: PrimaryMap<ConstantId, Global<'s>>,
    pub statics: PrimaryMap<StaticId, Global<'s>>,
    /// Indexed by `Origin`.
    pub namespaces: [Namespace<'s>; 2],
}

#[derive(Default)]
pub struct Namespace<'s> {
    pub types: FxHashMap<&'s str, AdtId>,
    pub values: FxHashMap<&'s str, Item>,
    pub methods: FxHashMap<(Head, &'s str), FunctionId>,
}

/// What a path names, when it is not a local.
#[derive(Clone, Copy)]
pub enum Item {
    Function(FunctionId),
    Constant(ConstantId),
    Static(StaticId),
    Variant(AdtId, usize),
}

pub struct Adt<'s> {
    pub syntax: &'s ast::TypeDefinition<'s>,
    pub origin: Origin,
    pub members: Vec<Member<'s>>,
    pub member_by_name: FxHashMap<&'s str, usize>,
    /// Whether it is an enum that contains itself with no struct, array or function in between.
    pub is_recursive: bool,
}

/// A field, with one type, or a variant.
pub struct Member<'s> {
    pub name: &'s str,
    pub types: TypeList,
    /// Whether it is a field that is assigned, or viewed, anywhere.
    pub is_mutable: bool,
}

/// What a written type may refer to.
#[derive(Clone)]
pub struct TypeScope<'s> {
    pub origin: Origin,
    pub generics: Rc<[Name<'s>]>,
    pub self_type: Option<Ty>,
}

impl TypeScope<'_> {
    pub fn top_level(origin: Origin) -> Self {
        TypeScope { origin, generics: Rc::default(), self_type: None }
    }
}

pub struct Function<'s> {
    pub syntax: &'s ast::Function<'s>,
    /// The generics are the `impl`'s, then the function's own.
    pub scope: TypeScope<'s>,
    pub ty: Ty,
    pub body: Option<Rc<Body>>,
}

/// A constant or a static.
pub struct Global<'s> {
    pub syntax: &'s ast::Global<'s>,
    pub origin: Origin,
    pub ty: Ty,
    pub body: Option<Rc<Body>>,
    /// A constant's value.
    pub value: Option<Literal>,
}

impl<'s> Program<'s> {
    /// Where code from `origin` looks for `name`, in order. Prelude names that start with `_` are private.
    pub fn visible(&self, origin: Origin, name: &str) -> &[Namespace<'s>] {
        match origin {
            Origin::User if name.starts_with('_') => &self.namespaces[..1],
            _ => &self.namespaces[origin as usize..],
        }
    }

    pub fn find_adt(&self, origin: Origin, name: &str) -> Option<AdtId> {
        self.visible(origin, name).iter().find_map(|namespace| namespace.types.get(name).copied())
    }

    pub fn find_value(&self, origin: Origin, name: &str) -> Option<Item> {
        self.visible(origin, name).iter().find_map(|namespace| namespace.values.get(name).copied())
    }

    pub fn find_method(&self, origin: Origin, owner: Head, name: &'s str) -> Option<FunctionId> {
        self.visible(origin, name).iter().find_map(|namespace| namespace.methods.get(&(owner, name)).copied())
    }

    /// The names of one kind that a user could have meant.
    pub fn public_names<'a, I: Iterator<Item = &'s str>>(
        &'a self,
        names: impl FnMut(&'a Namespace<'s>) -> I,
    ) -> impl Iterator<Item = &'s str> {
        self.namespaces.iter().flat_map(names).filter(|name| !name.starts_with('_'))
    }

    pub fn head_of(&self, adt: AdtId) -> Head {
        if self.adts[adt].syntax.is_struct { Head::Struct(adt) } else { Head::Enum(adt) }
    }

    pub fn prelude_head(&self, name: &str) -> Head {
        self.head_of(self.find_adt(Origin::Prelude, name).expect("the prelude defines this type"))
    }

    pub fn prelude_function(&self, name: &str) -> FunctionId {
        match self.find_value(Origin::Prelude, name) {
            Some(Item::Function(function)) => function,
            _ => unreachable!("the prelude defines `{name}`"),
        }
    }

    /// The type of the elements, if `ty` is an array, a slice or a `Vec`.
    pub fn element_type(&self, ty: Ty) -> Option<Ty> {
        let head = self.types.head(ty);
        (matches!(head, Head::Array | Head::Slice) || head == self.prelude_head("Vec"))
            .then(|| self.types.arguments(ty)[0])
    }

    /// The definition of `ty`, which is a struct or an enum.
    pub fn adt_of(&self, ty: Ty) -> &Adt<'s> {
        let (Head::Struct(adt) | Head::Enum(adt)) = self.types.head(ty) else { unreachable!("not a struct or enum") };
        &self.adts[adt]
    }

    /// The types in a field or variant of `ty`, with the arguments of `ty` filled in.
    pub fn member_types(&mut self, ty: Ty, member: usize) -> TypeList {
        let (arguments, declared) = (self.types.copy_arguments(ty), self.adt_of(ty).members[member].types.clone());
        declared.iter().map(|&part| self.types.substitute(part, &arguments)).collect()
    }

    /// `name`, or `Type::name`.
    pub fn function_name(&self, function: FunctionId) -> String {
        let Function { syntax, scope, .. } = &self.functions[function];
        match scope.self_type.map(|owner| (owner, self.types.head(owner))) {
            None => syntax.name.text.into(),
            Some((owner, Head::Struct(_) | Head::Enum(_))) => {
                format!("{}::{}", self.adt_of(owner).syntax.name.text, syntax.name.text)
            }
            Some((owner, _)) => format!("{}::{}", self.show(owner, &scope.generics), syntax.name.text),
        }
    }

    /// The type as it is written, cut short if it is long.
    pub fn show(&self, ty: Ty, generics: &[Name]) -> String {
        let mut text = String::new();
        self.write_type(&mut text, ty, generics);
        text
    }

    fn write_type(&self, text: &mut String, ty: Ty, generics: &[Name]) {
        const LONGEST: usize = 160;
        let mut arguments = self.types.arguments(ty);
        let mut result = Ty::UNIT;
        let (name, open, close) = match self.types.head(ty) {
            Head::Int => ("int", "", ""),
            Head::Float => ("float", "", ""),
            Head::Bool => ("bool", "", ""),
            Head::String => ("string", "", ""),
            Head::Error | Head::Variable(_) => ("_", "", ""),
            Head::Parameter(index) => (generics[index as usize].text, "", ""),
            Head::Tuple => ("", "(", if arguments.len() == 1 { ",)" } else { ")" }),
            Head::Struct(adt) | Head::Enum(adt) if arguments.is_empty() => (self.adts[adt].syntax.name.text, "", ""),
            Head::Struct(adt) | Head::Enum(adt) => (self.adts[adt].syntax.name.text, "<", ">"),
            Head::Array => ("", "[", "]"),
            Head::View if self.types.head(arguments[0]) == Head::Array => ("&", "(", ")"),
            Head::View => ("&", "", ""),
            Head::Slice => ("&", "[", "]"),
            Head::Function => {
                (result, arguments) = (arguments[arguments.len() - 1], &arguments[..arguments.len() - 1]);
                ("fn", "(", ")")
            }
        };
        text.extend([name, open]);
        for (position, &argument) in arguments.iter().enumerate() {
            text.push_str(if position > 0 { ", " } else { "" });
            if text.len() > LONGEST {
                text.push_str("...");
                break;
            }
            self.write_type(text, argument, generics);
        }
        text.push_str(close);
        if result != Ty::UNIT && text.len() <= LONGEST {
            text.push_str(" -> ");
            self.write_type(text, result, generics);
        }
    }
}
