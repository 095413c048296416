//! What the generator knows about a value beyond its type: enough to use it without undefined behaviour.

use std::rc::Rc;

use sidle_ir::{Constant, Context, Global, Linkage, Symbol, SymbolKind, Type};

/// The bytes that can be read and written at a [`Target::Bytes`].
pub const WINDOW: i64 = 16;
/// The fewest bytes in an array.
pub const LEAST_ARRAY_BYTES: i64 = 24;
/// A constant that is a reference to nothing, as a variant without a payload may be.
pub const SMALL_CONSTANT: Constant = Constant::Address { symbol: None, offset: 8 };

/// The layout of a [`Kind::Node`], in bytes. It starts with two slots that each hold a [`Kind::Link`].
pub mod node {
    /// A link that is set when the node is made.
    pub const PARENT: i64 = 16;
    /// An `i64` that is set when the node is made.
    pub const KEY: i64 = 24;
    pub const COUNT: i64 = 32;
    /// From here on, bytes that are accessed as any type.
    pub const RAW: i64 = 40;
    pub const END: i64 = 64;
    pub const SLOTS: i64 = 3;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An integer, a float or a vector of them. Never poison.
    Number(Type),
    /// The base of an object with the layout of [`node`].
    Node,
    /// A node, null, [`SMALL_CONSTANT`] or an immediate with a tag.
    Link,
    Array(Element),
    /// The base of an object of any shape, perhaps an empty one.
    Object,
    /// A derived pointer, `bias` bytes past its target and so perhaps far outside its object.
    Derived {
        target: Target,
        bias: i64,
    },
    /// A `ptr` to an alloca or a global.
    Address(Target),
    /// A vector of references.
    Vector(Rc<Kind>, u16),
    Struct(Rc<[Kind]>),
    /// An array type, as opposed to an array on the heap.
    Repeated(Rc<Kind>, u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Link,
    Word,
    Byte,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A mutable slot that holds a link.
    Slot,
    /// [`WINDOW`] untraced bytes.
    Bytes,
    /// Whatever a link points at, so the base may be null. Only for a derived pointer.
    Link,
}

impl Element {
    pub const ALL: [Element; 3] = [Element::Link, Element::Word, Element::Byte];

    pub fn kind(self) -> Kind {
        match self {
            Element::Link => Kind::Link,
            Element::Word => Kind::WORD,
            Element::Byte => Kind::Number(Type::I8),
        }
    }

    pub fn bytes(self) -> i64 {
        if self == Element::Byte { 1 } else { 8 }
    }
}

impl Kind {
    pub const WORD: Kind = Kind::Number(Type::I64);

    /// The fields, elements or lanes, other than those of a vector of numbers.
    pub fn members(&self) -> Vec<Kind> {
        match self {
            Kind::Struct(fields) => fields.to_vec(),
            Kind::Vector(member, count) | Kind::Repeated(member, count) => vec![Kind::clone(member); (*count).into()],
            _ => Vec::new(),
        }
    }

    fn holds(&self, wanted: fn(&Kind) -> bool) -> bool {
        match self {
            Kind::Struct(fields) => fields.iter().any(|field| field.holds(wanted)),
            Kind::Vector(member, _) | Kind::Repeated(member, _) => member.holds(wanted),
            _ => wanted(self),
        }
    }

    pub fn can_be_passed(&self) -> bool {
        !self.holds(|kind| matches!(kind, Kind::Derived { .. }))
    }

    /// Whether it may be returned or put in a global.
    pub fn can_outlive_frame(&self) -> bool {
        !self.holds(|kind| matches!(kind, Kind::Derived { .. } | Kind::Address(_)))
    }

    /// Whether these are references whose equality, of type `result`, does not depend on where objects lie.
    pub fn is_comparable_as(&self, result: Type) -> bool {
        match self {
            Kind::Node | Kind::Link | Kind::Array(_) | Kind::Object | Kind::Derived { .. } => result == Type::I1,
            Kind::Vector(_, lanes) => result == vector(Type::I1, *lanes),
            _ => false,
        }
    }

    pub fn ty(&self, context: &mut Context) -> Type {
        match self {
            Kind::Number(ty) => *ty,
            Kind::Node | Kind::Link | Kind::Array(_) | Kind::Object | Kind::Derived { .. } => Type::REF,
            Kind::Address(_) => Type::PTR,
            Kind::Vector(_, lanes) => vector(Type::REF, *lanes),
            Kind::Struct(fields) => {
                let fields: Vec<Type> = fields.iter().map(|field| field.ty(context)).collect();
                context.types.structure(&fields)
            }
            Kind::Repeated(member, count) => {
                let member = member.ty(context);
                context.types.array(member, (*count).into())
            }
        }
    }

    /// A value that needs no instruction. Where it takes an object, that is a static one.
    pub fn constant(&self, context: &mut Context) -> Constant {
        let mut address = |name, space, ty, offset| Constant::Address {
            symbol: Some(global(context, name, space, ty, Constant::zero(ty))),
            offset,
        };
        match *self {
            Kind::Number(ty) => Constant::zero(ty),
            Kind::Link => Constant::NULL,
            Kind::Address(Target::Bytes) => address("bytes", 0, vector(Type::I64, 2), 0),
            Kind::Address(_) => address("slot", 0, Type::REF, 0),
            Kind::Node | Kind::Object => static_node(context, 0),
            Kind::Derived { target: Target::Bytes, bias } => static_node(context, node::RAW + bias),
            Kind::Derived { bias, .. } => static_node(context, bias),
            Kind::Array(element) => {
                let member = element.kind().ty(context);
                let ty = context.types.array(member, (LEAST_ARRAY_BYTES / element.bytes()) as u64);
                Constant::address_of(global(context, &format!("Static{element:?}s"), 1, ty, Constant::Zero))
            }
            Kind::Vector(..) | Kind::Struct(_) | Kind::Repeated(..) => {
                Constant::Members(self.members().iter().map(|member| member.constant(context)).collect())
            }
        }
    }
}

pub fn vector(lane: Type, lanes: u16) -> Type {
    Type::Vector { element: lane.lane().expect("a lane is a scalar"), lanes, scalable: false }
}

fn static_node(context: &mut Context, offset: i64) -> Constant {
    let symbol = context.lookup("StaticNode").unwrap_or_else(|| {
        let words = (0..node::END / 8).map(|word| if word < node::SLOTS { Type::REF } else { Type::I64 });
        let ty = context.types.structure(&words.collect::<Vec<_>>());
        global(context, "StaticNode", 1, ty, Constant::Zero)
    });
    Constant::Address { symbol: Some(symbol), offset }
}

/// The mutable global of this name, which is declared when it is first asked for.
pub fn global(context: &mut Context, name: &str, space: u16, ty: Type, initializer: Constant) -> Symbol {
    context.lookup(name).unwrap_or_else(|| {
        let global = Global { ty, initializer: Some(initializer), space, constant: false, tag: 0 };
        context.declare(name, Linkage::Internal, SymbolKind::Global(global))
    })
}
