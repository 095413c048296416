//! Interned types. Each is a head applied to arguments, so one walk serves them all.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ids::AdtId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(u32);
entity_impl!(Ty);

pub type TypeList = SmallVec<[Ty; 4]>;

impl Ty {
    pub const INT: Ty = Ty(0);
    pub const FLOAT: Ty = Ty(1);
    pub const BOOL: Ty = Ty(2);
    pub const STRING: Ty = Ty(3);
    pub const UNIT: Ty = Ty(4);
    /// Stands in after an error, and fits everywhere so that no second error follows.
    pub const ERROR: Ty = Ty(5);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Int,
    Float,
    Bool,
    String,
    Tuple,
    Error,
    Struct(AdtId),
    Enum(AdtId),
    Array,
    /// The parameters, then the result.
    Function,
    View,
    Slice,
    /// A type parameter of the enclosing item, by position.
    Parameter(u32),
    /// An unknown of the body being checked.
    Variable(u32),
}

impl Head {
    pub fn is_view(self) -> bool {
        matches!(self, Head::View | Head::Slice)
    }
}

struct TypeData {
    head: Head,
    arguments: TypeList,
    size: u32,
    has_parameters: bool,
    has_variables: bool,
}

pub struct Types {
    data: PrimaryMap<Ty, TypeData>,
    interned: FxHashMap<(Head, TypeList), Ty>,
    largest: u32,
}

impl Types {
    pub fn new() -> Types {
        let mut types = Types { data: PrimaryMap::new(), interned: FxHashMap::default(), largest: 0 };
        for head in [Head::Int, Head::Float, Head::Bool, Head::String, Head::Tuple, Head::Error] {
            types.make(head, &[]);
        }
        types
    }

    pub fn make(&mut self, head: Head, arguments: &[Ty]) -> Ty {
        *self.interned.entry((head, arguments.into())).or_insert_with(|| {
            let parts = || arguments.iter().map(|&argument| &self.data[argument]);
            let size = parts().fold(1_u32, |size, part| size.saturating_add(part.size));
            let has_parameters = matches!(head, Head::Parameter(_)) || parts().any(|part| part.has_parameters);
            let has_variables = matches!(head, Head::Variable(_)) || parts().any(|part| part.has_variables);
            self.largest = self.largest.max(size);
            self.data.push(TypeData { head, arguments: arguments.into(), size, has_parameters, has_variables })
        })
    }

    pub fn function(&mut self, parameters: &[Ty], result: Ty) -> Ty {
        self.make(Head::Function, &[parameters, &[result]].concat())
    }

    pub fn head(&self, ty: Ty) -> Head {
        self.data[ty].head
    }

    pub fn arguments(&self, ty: Ty) -> &[Ty] {
        &self.data[ty].arguments
    }

    /// The arguments, for a caller that goes on to make types.
    pub fn copy_arguments(&self, ty: Ty) -> TypeList {
        self.arguments(ty).into()
    }

    /// The parameters and the result of a function type.
    pub fn signature(&self, function: Ty) -> (TypeList, Ty) {
        let (result, parameters) = self.arguments(function).split_last().expect("a function type has a result");
        (parameters.into(), *result)
    }

    /// The nodes of the type as a tree, which may be exponentially more than it takes to store.
    pub fn size(&self, ty: Ty) -> u32 {
        self.data[ty].size
    }

    pub fn largest_size(&self) -> u32 {
        self.largest
    }

    pub fn count(&self) -> usize {
        self.data.len()
    }

    pub fn has_parameters(&self, ty: Ty) -> bool {
        self.data[ty].has_parameters
    }

    pub fn has_variables(&self, ty: Ty) -> bool {
        self.data[ty].has_variables
    }

    /// `ty` with each argument replaced.
    pub fn map_arguments(&mut self, ty: Ty, mut replace: impl FnMut(&mut Types, Ty) -> Ty) -> Ty {
        let arguments: TypeList = self.copy_arguments(ty).iter().map(|&argument| replace(self, argument)).collect();
        self.make(self.head(ty), &arguments)
    }

    /// `ty` with `arguments` in place of its type parameters.
    pub fn substitute(&mut self, ty: Ty, arguments: &[Ty]) -> Ty {
        match self.head(ty) {
            _ if !self.has_parameters(ty) => ty,
            Head::Parameter(index) => arguments[index as usize],
            _ => self.map_arguments(ty, |types, part| types.substitute(part, arguments)),
        }
    }

    /// Visits `ty`, and the arguments of each part for which `visit` says so.
    pub fn walk(&self, ty: Ty, visit: &mut impl FnMut(Ty) -> bool) {
        if visit(ty) {
            self.arguments(ty).iter().for_each(|&argument| self.walk(argument, visit));
        }
    }
}
