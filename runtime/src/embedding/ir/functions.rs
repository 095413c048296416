//! What can be said of a function.

use std::sync::Arc;

use sidle_ir::{
    Attributes, CarriedAttribute, CarriedAttributes, Constant, Context, Global, Linkage, Symbol, SymbolKind,
};

use super::Type;

/// A function of one [`Module`](super::Module).
///
/// ```
/// let mut module = sidle::ir::Module::new("a.mine");
/// let endless: sidle::ir::Function = module.declare("endless", &[], None);
/// module.define(endless, |body| {
///     body.call(endless, &[]);
///     body.ret(None);
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(pub(super) Symbol);

/// Says more of a function than its types do. A number is the position of a parameter, counted from 0.
///
/// ```
/// use sidle::ir::{Attribute, Module, Type};
///
/// let mut module = Module::new("a.mine");
/// module.declare_with("strlen", &[Type::Pointer], Some(Type::Int), &[Attribute::Leaf]);
/// assert!(module.to_string().contains("gc-leaf-function"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attribute {
    /// Only this module names it, so it goes once it is unused.
    Internal,
    /// It takes nothing, and runs when its module is loaded.
    Constructor,
    /// It may [tail call](super::Body::tail_call) any function with this attribute, whatever their parameters.
    TailCalls,
    /// It reaches no safepoint, and collections wait for it. If it is C's, it must not call back.
    Leaf,
    /// It takes any arguments after so many, as `printf` does after one.
    Variadic(usize),
    /// The argument is the address of this type, of which the callee gets a copy. C passes a large struct so.
    ByValue(usize, Type),
    /// The first argument is the address of this type, which the callee fills in. C returns a large struct so.
    StructReturn(Type),
    /// The argument is narrower than C's `int`, and signed.
    SignExtend(usize),
    /// The argument is narrower than C's `int`, and unsigned.
    ZeroExtend(usize),
    /// It is seldom called, so the paths to it are kept out of the way.
    Cold,
    /// It never returns, though it may throw.
    NoReturn,
    /// It is never inlined.
    NoInline,
    /// It is inlined whatever its size.
    AlwaysInline,
}

impl Attribute {
    pub(super) fn full(attributes: &[Attribute]) -> Attributes {
        let (mut full, mut carried) = (Attributes::default(), CarriedAttributes::default());
        let passed = |position, name, ty| (position, CarriedAttribute { name, ty, number: None });
        for &attribute in attributes {
            match attribute {
                // These belong to the symbol.
                Attribute::Internal | Attribute::Constructor => {}
                Attribute::TailCalls => carried.convention = Some("tailcc".into()),
                Attribute::Leaf => full.gc_leaf = true,
                Attribute::Variadic(fixed) => carried.fixed_arguments = Some(fixed),
                Attribute::ByValue(position, ty) => carried.parameters.push(passed(position, "byval", Some(ty.full()))),
                Attribute::StructReturn(ty) => carried.parameters.push(passed(0, "sret", Some(ty.full()))),
                Attribute::SignExtend(position) => carried.parameters.push(passed(position, "signext", None)),
                Attribute::ZeroExtend(position) => carried.parameters.push(passed(position, "zeroext", None)),
                Attribute::Cold => full.cold = true,
                Attribute::NoReturn => full.no_return = true,
                Attribute::NoInline => full.no_inline = true,
                Attribute::AlwaysInline => full.always_inline = true,
            }
        }
        carried.parameters.sort_by_key(|&(position, _)| position);
        Attributes { carried: (carried != CarriedAttributes::default()).then(|| Arc::new(carried)), ..full }
    }
}

/// Appends a function to `llvm.global_ctors`, with the default priority.
pub(super) fn add_constructor(context: &mut Context, function: Function) {
    const NAME: &str = "llvm.global_ctors";
    let known = context.lookup(NAME);
    let mut entries = match known.and_then(|list| context.global(list)?.initializer.as_ref()) {
        Some(Constant::Members(entries)) => entries.to_vec(),
        _ => Vec::new(),
    };
    entries.push(Constant::Members([Constant::Int(65535), Constant::address_of(function.0), Constant::NULL].into()));
    let entry = context.types.structure(&[Type::Bits(32), Type::Code, Type::Pointer].map(Type::full));
    let ty = context.types.array(entry, entries.len() as u64);
    let initializer = Some(Constant::Members(entries.into()));
    let list = SymbolKind::Global(Global { ty, initializer, space: 0, constant: false, tag: 0 });
    match known {
        Some(known) => context.symbols[known].kind = list,
        None => _ = context.declare(NAME, Linkage::Other("appending"), list),
    }
}
