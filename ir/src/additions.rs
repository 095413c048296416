//! A module in a runtime that has other code: what it takes from the modules before it, and leaves for those after.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::{Aggregate, AggregateData, Constant, Context, Global, Linkage, Symbol, SymbolKind, Type, Types, text};

/// The value of a larger constant is not kept for later modules.
const MAX_KEPT_BYTES: u64 = 64 << 10;

/// The opaque text that stands for each address in the value of an earlier constant.
pub(crate) const UNKNOWN_ADDRESS: &str = "@<earlier>";

/// None of this is printed. The default is for a module that is the whole program.
#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// There may be other code, so a pointer may lead to a function or a global that the module does not know.
    pub is_open: bool,
    /// The declarations of what earlier modules define. A constant among them may show its value, but has no memory here.
    pub earlier: EntitySet<Symbol>,
    /// Whether the module must mark cards, if other code has settled that.
    pub marks_cards: Option<bool>,
    /// Where a function keeps references in the memory that it is handed.
    pub parameter_slots: FxHashMap<Symbol, Vec<ParameterSlot>>,
    /// The offsets at which this module keeps references in an earlier global, whose own type has none there.
    pub late_roots: Vec<(Symbol, u64)>,
}

/// `offset`, plus any multiple of `stride`, from the parameter at `position`.
#[derive(Clone, Copy, Debug)]
pub struct ParameterSlot {
    pub position: usize,
    pub offset: i64,
    pub stride: i64,
}

/// Holds the types of the definitions of all of a runtime's modules.
#[derive(Default)]
pub struct Catalogue(Context);

/// A function or a global, as later modules see it. Its types are a [`Catalogue`]'s.
pub struct Definition {
    written: Written,
    is_leaf: bool,
    parameter_slots: Vec<ParameterSlot>,
    /// With the type that names its roots.
    global: Option<Global>,
}

/// What a declaration must repeat.
#[derive(PartialEq)]
pub enum Written {
    /// Each parameter comes with the type that it passes `byval`.
    Function {
        parameters: Vec<(Type, Option<Type>)>,
        result: Type,
        variadic: bool,
    },
    Global {
        ty: Type,
        space: u16,
        is_thread_local: bool,
    },
}

impl Catalogue {
    /// Makes a symbol of a module that has just been read stand for an earlier definition, or says what does not match.
    pub fn bind(&mut self, context: &mut Context, symbol: Symbol, earlier: &Definition) -> Result<(), String> {
        let written = self.written(context, symbol);
        let suits = match (&written, &earlier.written) {
            // That is how C declares an array of unknown length.
            (&Written::Global { ty, space, is_thread_local }, Written::Global { ty: whole, .. })
                if self.0.types.size(ty) == 0 =>
            {
                Written::Global { ty: *whole, space, is_thread_local } == earlier.written
            }
            _ => written == earlier.written,
        };
        let data = &mut context.symbols[symbol];
        if !suits {
            let [here, there] = [&written, &earlier.written].map(|it| self.show(it));
            return Err(format!("`@{}` is `{here}` here, but was defined as `{there}`", data.name));
        }
        match (&mut data.kind, &earlier.global) {
            (SymbolKind::Global(own), Some(global)) if own.constant && !global.constant => {
                return Err(format!(
                    "`@{}` is `constant` here, but was defined as a `global` that may change",
                    data.name
                ));
            }
            (SymbolKind::Global(own), Some(global)) => {
                *own = Global { ty: copy_type(&self.0.types, &mut context.types, global.ty), ..global.clone() };
            }
            (SymbolKind::Function(signature), _) => signature.attributes.gc_leaf = earlier.is_leaf,
            (SymbolKind::Global(_), None) => unreachable!("a global does not suit a function"),
        }
        (data.linkage, data.carried.placement, data.carried.metadata) = (Linkage::External, Vec::new(), Vec::new());
        context.additions.earlier.insert(symbol);
        context.additions.parameter_slots.insert(symbol, earlier.parameter_slots.clone());
        Ok(())
    }

    /// The module has just been read.
    pub fn written(&mut self, context: &Context, symbol: Symbol) -> Written {
        let mut kept = |ty| copy_type(&context.types, &mut self.0.types, ty);
        let data = &context.symbols[symbol];
        match &data.kind {
            SymbolKind::Function(signature) => {
                let parameter = |(position, &ty)| (kept(ty), signature.attributes.by_value(position).map(&mut kept));
                let parameters = signature.parameters.iter().enumerate().map(parameter).collect();
                Written::Function { parameters, result: kept(signature.result), variadic: signature.variadic }
            }
            SymbolKind::Global(Global { ty, space, .. }) => {
                Written::Global { ty: kept(*ty), space: *space, is_thread_local: data.carried.is_thread_local() }
            }
        }
    }

    /// The module has been prepared to run, so its marks are right and its types name its roots.
    pub fn definition(&mut self, context: &Context, symbol: Symbol, written: Written) -> Definition {
        let global = context.global(symbol).map(|global| {
            let is_kept = global.constant
                && global.space == 0
                && context.types.size(global.ty) <= MAX_KEPT_BYTES
                && !context.symbols[symbol].carried.is_externally_initialized();
            let initializer = global.initializer.as_ref().filter(|_| is_kept).map(without_addresses);
            Global { ty: copy_type(&context.types, &mut self.0.types, global.ty), initializer, ..*global }
        });
        let parameter_slots = context.additions.parameter_slots.get(&symbol).cloned().unwrap_or_default();
        Definition { written, is_leaf: context.function_has(symbol, |has| has.gc_leaf), parameter_slots, global }
    }

    fn show(&self, written: &Written) -> String {
        let name = |ty| text::type_name(&self.0, ty);
        match *written {
            Written::Function { ref parameters, result, variadic } => {
                let parameter = |&(ty, copied): &(Type, Option<Type>)| match copied {
                    Some(copied) => format!("{} byval({})", name(ty), name(copied)),
                    None => name(ty),
                };
                let parameters = Vec::from_iter(parameters.iter().map(parameter).chain(variadic.then(|| "...".into())));
                format!("{} ({})", name(result), parameters.join(", "))
            }
            Written::Global { ty, space, is_thread_local } => {
                let space = if space == 0 { String::new() } else { format!("addrspace({space}) ") };
                format!("{}{space}global {}", if is_thread_local { "thread_local " } else { "" }, name(ty))
            }
        }
    }
}

/// A symbol means nothing in another module, and nor does an expression's type.
fn without_addresses(constant: &Constant) -> Constant {
    match constant {
        Constant::Members(members) => Constant::Members(members.iter().map(without_addresses).collect()),
        Constant::Address { symbol: Some(_), .. } | Constant::Expression(_) => Constant::Opaque(UNKNOWN_ADDRESS.into()),
        _ => constant.clone(),
    }
}

fn copy_type(from: &Types, to: &mut Types, ty: Type) -> Type {
    fn copy(from: &Types, to: &mut Types, ty: Type, done: &mut FxHashMap<Aggregate, Type>) -> Type {
        let Type::Aggregate(aggregate) = ty else { return ty };
        if let Some(&copied) = done.get(&aggregate) {
            return copied;
        }
        let mut data = from.aggregate(aggregate).clone();
        match &mut data {
            AggregateData::Struct { fields, .. } => fields.iter_mut().for_each(|it| *it = copy(from, to, *it, done)),
            AggregateData::Array { element, .. } => *element = copy(from, to, *element, done),
        }
        *done.entry(aggregate).or_insert(to.intern(data))
    }
    copy(from, to, ty, &mut FxHashMap::default())
}
