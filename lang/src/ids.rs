//! Typed indices of a program's items, and of a body's parts. An ADT, an algebraic data type, is a struct or an enum.

macro_rules! ids {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name);
    )+};
}

ids!(AdtId, FunctionId, ConstantId, StaticId, LocalId, ClosureId);
