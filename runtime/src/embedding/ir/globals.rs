//! Globals, and the constants that fill them.

use sidle_ir::{Context, LayoutAddress, Linkage, Scalar, Symbol, SymbolKind};

use super::{Function, Module, Type};

/// A place in a global of one [`Module`].
///
#[doc = example!(
    r#"let seed: Global = body.module().define_global("seed", &[Constant::Int(Type::Int, 4)], &[]);"#
    "let address = body.constant(Constant::Address(seed));"
    "let result = body.read(Type::Int, address, Access::Plain);" => Int 4
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global {
    pub(super) symbol: Symbol,
    offset: i64,
}

/// A value that is known before the program runs, for a [function](super::Body::constant) or a
/// [global](Module::define_global).
///
#[doc = example!(
    "let half = body.constant(Constant::Float(Type::Single, 0.5));"
    "let result = body.convert(half, Type::Float);" => Float 0.5
)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant<'a> {
    /// An integer of any width, an address, or as a [`Type::Ref`] an immediate.
    Int(Type, i64),
    /// A float of either width.
    Float(Type, f64),
    /// Zero, false or null, or a composite of those.
    Zero(Type),
    /// An array of bytes.
    Bytes(&'a [u8]),
    /// A function's address.
    Function(Function),
    /// An address in a global. That of a [static object](Storage::Object) is a reference.
    Address(Global),
    /// The shape of objects, for a global. It may lie beside the front end's own data, such as a table of methods,
    /// which an object then reaches through [its layout's address](super::Body::layout).
    Layout {
        /// The size of the part that each object has once.
        fixed_bytes: u32,
        /// The size of each of the elements that follow.
        element_bytes: u32,
        /// Where the references are, in ascending multiples of 8. Those in the first element repeat in the others.
        references: &'a [u32],
    },
}

/// What kind of global one is. With none of these it is a variable that later modules can name.
///
#[doc = example!(
    r#"let depth = body.module().define_global("depth", &[Constant::Int(Type::Int, 1)], &[Storage::ThreadLocal]);"#
    "let address = body.constant(Constant::Address(depth));"
    "let result = body.read(Type::Int, address, Access::Plain);" => Int 1
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// Only this module names it, so it goes once it is unused.
    Internal,
    /// Nothing writes it.
    Constant,
    /// Each thread has its own.
    ThreadLocal,
    /// A static object, which has a header and never moves. One that is just [`Constant::Bytes`] is a string.
    Object,
    /// A static object with this tag.
    Tagged(u16),
    /// A static object with the layout at this place.
    WithLayout(Global),
}

impl Global {
    /// The place so many bytes further on.
    ///
    #[doc = example!(
        "let fields = [Constant::Int(Type::Bits(8), 1), Constant::Int(Type::Int, 2)];"
        r#"let second = body.module().define_global("", &fields, &[Storage::Constant]).offset(8);"#
        "let address = body.constant(Constant::Address(second));"
        "let result = body.read(Type::Int, address, Access::Plain);" => Int 2
    )]
    #[must_use]
    pub fn offset(self, bytes: i64) -> Global {
        Global { offset: self.offset + bytes, ..self }
    }
}

impl Constant<'_> {
    pub(super) fn full(self, context: &mut Context) -> (sidle_ir::Type, sidle_ir::Constant) {
        use sidle_ir::Constant as Full;
        match self {
            Constant::Int(ty, offset) if ty.full().is_pointer() => (ty.full(), Full::Address { symbol: None, offset }),
            Constant::Int(ty, int) => (ty.full(), Full::int(ty.full(), int)),
            Constant::Float(Type::Single, float) => {
                (Type::Single.full(), Full::Float(f64::from(float as f32).to_bits()))
            }
            Constant::Float(ty, float) => (ty.full(), Full::Float(float.to_bits())),
            Constant::Zero(ty) => (ty.full(), Full::zero(ty.full())),
            Constant::Bytes(bytes) => {
                (context.types.array(sidle_ir::Type::I8, bytes.len() as u64), Full::Bytes(bytes.into()))
            }
            Constant::Function(Function(symbol)) => (Type::Code.full(), Full::address_of(symbol)),
            Constant::Address(Global { symbol, offset }) => {
                (context.address_type(symbol), Full::Address { symbol: Some(symbol), offset })
            }
            Constant::Layout { fixed_bytes, element_bytes, references } => {
                let numbers = [&[fixed_bytes, element_bytes, references.len() as u32], references].concat();
                let members = numbers.iter().map(|&number| Full::int(sidle_ir::Type::I32, number.into()));
                (context.types.array(sidle_ir::Type::I32, numbers.len() as u64), Full::Members(members.collect()))
            }
        }
    }
}

/// Globals.
impl Module {
    /// Names a global that an earlier module of the same runtime defined, or else the C library, or that this module
    /// is yet to [define](Self::define_global). If it has the name already, this gives that global.
    ///
    /// # Panics
    /// If a function has the name.
    ///
    #[doc = example!(
        r#"let optind = body.module().declare_global("optind", Type::Bits(32), &[]);"#
        "let address = body.constant(Constant::Address(optind));"
        "let index = body.read(Type::Bits(32), address, Access::Plain);" "let result = body.convert(index, Type::Int);" => Int 1
    )]
    pub fn declare_global(&mut self, name: &str, ty: Type, storage: &[Storage]) -> Global {
        let context = self.context();
        let symbol = context.lookup(name).unwrap_or_else(|| place(context, name, ty.full(), None, storage));
        assert!(context.global(symbol).is_some(), "`{name}` is a function");
        Global { symbol, offset: 0 }
    }

    /// A global that starts with these fields, laid out as in a struct of C's. An empty name makes a new internal one.
    ///
    /// # Panics
    /// If the name is defined already.
    ///
    #[doc = example!(
        "// A class: a number of the front end's, and then a layout."
        "let shape = Constant::Layout { fixed_bytes: 8, element_bytes: 0, references: &[0] };"
        r#"let class = body.module().define_global("class", &[Constant::Int(Type::Int, 42), shape], &[Storage::Constant]);"#
        "let storage = [Storage::WithLayout(class.offset(8))];"
        r#"let instance = body.module().define_global("instance", &[Constant::Zero(Type::Ref)], &storage);"#
        "let (instance, back) = (body.constant(Constant::Address(instance)), body.int(-8));"
        "let layout = body.layout(instance);" "let number = body.offset(layout, back);"
        "let result = body.read(Type::Int, number, Access::Plain);" => Int 42
    )]
    pub fn define_global(&mut self, name: &str, fields: &[Constant<'_>], storage: &[Storage]) -> Global {
        let context = self.context();
        let (types, mut members): (Vec<_>, Vec<_>) = fields.iter().map(|field| field.full(context)).unzip();
        let (ty, contents) = match types[..] {
            [only] => (only, members.remove(0)),
            _ => (context.types.structure(&types), sidle_ir::Constant::Members(members.into())),
        };
        let (name, storage) = match name {
            "" => {
                (&format!("sidle.global.{}", context.symbols.len())[..], &[storage, &[Storage::Internal]].concat()[..])
            }
            _ => (name, storage),
        };
        Global { symbol: place(context, name, ty, Some(contents), storage), offset: 0 }
    }
}

/// Adds a global, or replaces its declaration.
fn place(
    context: &mut Context,
    name: &str,
    ty: sidle_ir::Type,
    initializer: Option<sidle_ir::Constant>,
    storage: &[Storage],
) -> Symbol {
    let is_defined = initializer.is_some();
    let mut global = sidle_ir::Global { ty, initializer, space: 0, constant: false, tag: 0 };
    let (mut linkage, mut qualifiers, mut layout) = (Linkage::External, Vec::new(), None);
    for &kind in storage {
        match kind {
            Storage::Internal => linkage = Linkage::Internal,
            Storage::Constant => global.constant = true,
            Storage::ThreadLocal => qualifiers.push("thread_local".into()),
            Storage::Object => global.space = Scalar::HEAP_SPACE,
            Storage::Tagged(tag) => (global.space, global.tag) = (Scalar::HEAP_SPACE, tag),
            Storage::WithLayout(Global { symbol, offset }) => {
                (global.space, layout) = (Scalar::HEAP_SPACE, Some(LayoutAddress { symbol, offset }));
            }
        }
    }
    let symbol = context.lookup(name);
    let is_open = |known| context.global(known).is_some_and(|known| known.initializer.is_none());
    assert!(symbol.is_none_or(is_open), "`{name}` is defined twice");
    let symbol = symbol.unwrap_or_else(|| context.declare(name, linkage, SymbolKind::Global(global.clone())));
    let data = &mut context.symbols[symbol];
    (data.linkage, data.kind, data.carried.qualifiers) = (linkage, SymbolKind::Global(global), qualifiers);
    layout.filter(|_| is_defined).into_iter().for_each(|layout| context.name_layout(symbol, layout));
    symbol
}
