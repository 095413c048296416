//! The types of generated programs, and the declarations of those that have one.

use std::fmt;
use std::rc::Rc;

use super::Writer;
use crate::fuzz::choices::Chooser;

#[derive(Clone, PartialEq)]
pub enum Type {
    Int,
    Float,
    Bool,
    String,
    Tuple(Rc<[Type]>),
    /// The types of the fields `f0`, `f1` and so on.
    Struct(usize, Rc<[Type]>),
    /// The payloads of the variants `V0`, `V1` and so on.
    Enum(usize, Rc<[Vec<Type>]>),
    Array(Rc<Type>),
    Vec(Rc<Type>),
    Map(Rc<Type>, Rc<Type>),
    Option(Rc<Type>),
    Result(Rc<Type>, Rc<Type>),
    /// The generic struct and the generic recursive enum of the preamble.
    Cell(Rc<Type>),
    List(Rc<Type>),
    Function(Rc<[Type]>, Rc<Type>),
    View(Rc<Type>),
    Slice(Rc<Type>),
}

pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A variant's name, followed by its payload if it has one.
pub fn applied<T: fmt::Display>(name: &str, payload: &[T]) -> String {
    if payload.is_empty() { name.to_owned() } else { format!("{name}({})", listed(payload)) }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Int => out.write_str("int"),
            Type::Float => out.write_str("float"),
            Type::Bool => out.write_str("bool"),
            Type::String => out.write_str("string"),
            Type::Tuple(elements) => write!(out, "({})", listed(&**elements)),
            Type::Struct(number, _) => write!(out, "S{number}"),
            Type::Enum(number, _) => write!(out, "E{number}"),
            Type::Array(element) => write!(out, "[{element}]"),
            Type::Vec(element) => write!(out, "Vec<{element}>"),
            Type::Map(key, value) => write!(out, "Map<{key}, {value}>"),
            Type::Option(payload) => write!(out, "Option<{payload}>"),
            Type::Result(payload, error) => write!(out, "Result<{payload}, {error}>"),
            Type::Cell(content) => write!(out, "Cell<{content}>"),
            Type::List(element) => write!(out, "List<{element}>"),
            Type::Function(parameters, result) => write!(out, "fn({}) -> {result}", listed(&**parameters)),
            Type::View(target) => write!(out, "&({target})"),
            Type::Slice(element) => write!(out, "&[{element}]"),
        }
    }
}

impl Type {
    pub const SCALARS: [Type; 4] = [Type::Int, Type::Float, Type::Bool, Type::String];

    /// The name and payload of each variant; none if this is no enum.
    pub fn variants(&self) -> Vec<(String, Vec<Type>)> {
        let named = |name: &str, payload: &[&Type]| (name.to_owned(), payload.iter().copied().cloned().collect());
        match self {
            Type::Enum(_, payloads) => payloads
                .iter()
                .enumerate()
                .map(|(index, payload)| (format!("{self}::V{index}"), payload.clone()))
                .collect(),
            Type::Option(payload) => vec![named("None", &[]), named("Some", &[payload])],
            Type::Result(payload, error) => vec![named("Err", &[error]), named("Ok", &[payload])],
            Type::List(element) => vec![named("List::Nil", &[]), named("List::Cons", &[element, self])],
            _ => Vec::new(),
        }
    }

    /// Whether `==` is specified: it is not for a function, nor for a value that holds one.
    pub fn has_equality(&self) -> bool {
        match self {
            Type::Function(..) | Type::View(_) | Type::Slice(_) => false,
            Type::Tuple(elements) => elements.iter().all(Type::has_equality),
            _ => {
                self.variants().iter().flat_map(|(_, payload)| payload).all(|part| part == self || part.has_equality())
            }
        }
    }

    /// What `for` walks over.
    pub fn element(&self) -> Option<&Type> {
        if let Type::Array(element) | Type::Slice(element) | Type::Vec(element) = self { Some(element) } else { None }
    }

    pub fn is_view(&self) -> bool {
        matches!(self, Type::View(_) | Type::Slice(_))
    }

    pub fn declaration(&self) -> Option<String> {
        match self {
            Type::Struct(_, fields) => {
                let fields = fields.iter().enumerate().map(|(index, ty)| format!("f{index}: {ty}"));
                Some(format!("struct {self} {{ {} }}", listed(fields)))
            }
            Type::Enum(_, payloads) => {
                let variants =
                    payloads.iter().enumerate().map(|(index, payload)| applied(&format!("V{index}"), payload));
                Some(format!("enum {self} {{ {} }}", listed(variants)))
            }
            _ => None,
        }
    }
}

impl Writer<'_> {
    /// One of the program's types, or a scalar.
    pub(super) fn any_type(&mut self) -> Type {
        let (own, scalar) = (self.below(self.types.len() * 3 / 2 + 1), self.pick(&Type::SCALARS));
        self.types.get(own).cloned().unwrap_or_else(|| self.pick(&[Type::Int, scalar]))
    }

    /// A type that a local or a parameter may have.
    pub(super) fn local_type(&mut self) -> Type {
        match (self.below(10), self.any_type()) {
            (0..4, Type::Array(element)) => Type::Slice(element),
            (0..4, Type::Struct(_, fields)) => Type::View(self.pick(&fields).into()),
            (0, ty) => Type::View(ty.into()),
            (_, ty) => ty,
        }
    }

    /// A type made of those that the program has so far.
    pub(super) fn new_type(&mut self) -> Type {
        let (number, inner) = (self.types.len(), Rc::new(self.any_type()));
        match self.below(16) {
            0 | 1 => Type::Tuple(self.several(2..=4, Writer::any_type).into()),
            2..5 => Type::Struct(number, self.several(1..=4, Writer::any_type).into()),
            5..7 => Type::Enum(number, self.several(1..=5, |writer| writer.several(0..=2, Writer::any_type)).into()),
            7 | 8 => Type::Array(inner),
            9 => Type::Vec(inner),
            10 => {
                let key = Some(self.any_type()).filter(Type::has_equality);
                Type::Map(key.unwrap_or(Type::String).into(), inner)
            }
            11 => Type::Option(inner),
            12 => Type::Result(inner, self.any_type().into()),
            13 => self.pick(&[Type::Cell(inner.clone()), Type::List(inner)]),
            _ => Type::Function(self.several(0..=2, Writer::any_type).into(), inner),
        }
    }
}
