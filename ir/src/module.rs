//! A module: its symbols, and the bodies of the functions among them.

use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{
    Attributes, Call, Callee, CarriedSymbol, Constant, Function, Metadata, Scope, ScopeData, TextPosition, Type, Types,
};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub context: Context,
    /// A function symbol with no body here is a declaration.
    pub functions: Vec<Function>,
}

impl Module {
    /// The function symbols that have a body.
    pub fn defined(&self) -> EntitySet<Symbol> {
        let mut defined = EntitySet::new();
        defined.extend(self.functions.iter().map(|function| function.symbol));
        defined
    }
}

/// Everything in a module but the function bodies.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The file that the module was compiled or read from.
    pub file_name: String,
    pub types: Types,
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    pub scopes: PrimaryMap<Scope, ScopeData>,
    /// The callee and the caller of each call that was inlined. This is not printed.
    pub inlined: Vec<(Symbol, Symbol)>,
    /// The front end takes the tag only of objects that have one, so no test for an array is needed. This is not printed.
    pub tags_only_records: bool,
    /// The barriers mark cards, so a minor collection may skip the roots whose cards are clear. This is not printed.
    pub marks_cards: bool,
    /// Lines that are printed again: the source's name, the data layout, the triple, comdats and module assembly.
    pub preamble: Vec<(TextPosition, String)>,
    pub metadata: Metadata,
    /// The text of each `Constant::Opaque` that [`Module::bind_names`] replaces, and its address.
    pub(crate) unbound_names: FxHashMap<Arc<str>, Constant>,
    by_name: FxHashMap<String, Symbol>,
}

/// A function or a global.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

#[derive(Clone, Debug)]
pub struct SymbolData {
    pub name: String,
    pub linkage: Linkage,
    pub kind: SymbolKind,
    pub position: TextPosition,
    pub carried: CarriedSymbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    /// Only this module refers to it, so it may go once it is unused.
    Internal,
    /// Another of LLVM's words, such as `weak`. A linker may prefer a different definition.
    Other(&'static str),
}

impl Linkage {
    /// An external definition that a dynamic linker may replace.
    pub(crate) const INTERPOSABLE: Linkage = Linkage::Other("external");
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    Function(Signature),
    Global(Global),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
    pub variadic: bool,
    pub attributes: Attributes,
    /// The name after `gc`.
    pub strategy: Option<String>,
}

impl Signature {
    /// The strategy of the functions that Sidle makes.
    pub const STRATEGY: &str = "statepoint-example";

    /// A function with no strategy and no attributes.
    pub fn new(parameters: &[Type], result: Type) -> Signature {
        let attributes = Attributes::default();
        Signature { parameters: parameters.to_vec(), result, variadic: false, attributes, strategy: None }
    }

    /// A function that gets statepoints.
    pub fn collected(parameters: &[Type], result: Type) -> Signature {
        Signature { strategy: Some(Self::STRATEGY.to_owned()), ..Signature::new(parameters, result) }
    }

    pub fn uses_statepoints(&self) -> bool {
        matches!(self.strategy.as_deref(), Some(Self::STRATEGY | "coreclr"))
    }
}

/// A global in the heap's address space is a static object: it gets a header, and never moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub ty: Type,
    /// `None` for a declaration.
    pub initializer: Option<Constant>,
    pub space: u16,
    pub constant: bool,
    /// What `sidle_tag` gives for a static object that is not an array.
    pub tag: u16,
}

impl Context {
    /// Adds a symbol.
    ///
    /// # Panics
    /// If the name is taken.
    pub fn declare(&mut self, name: &str, linkage: Linkage, kind: SymbolKind) -> Symbol {
        let (position, carried) = Default::default();
        let data = SymbolData { name: name.to_owned(), linkage, kind, position, carried };
        let symbol = self.symbols.push(data);
        assert!(self.by_name.insert(name.to_owned(), symbol).is_none(), "@{name} is declared twice");
        symbol
    }

    pub fn lookup(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied()
    }

    pub fn signature(&self, symbol: Symbol) -> Option<&Signature> {
        match &self.symbols[symbol].kind {
            SymbolKind::Function(signature) => Some(signature),
            SymbolKind::Global(_) => None,
        }
    }

    pub fn global(&self, symbol: Symbol) -> Option<&Global> {
        match &self.symbols[symbol].kind {
            SymbolKind::Function(_) => None,
            SymbolKind::Global(global) => Some(global),
        }
    }

    /// The type of the symbol's address.
    pub fn address_type(&self, symbol: Symbol) -> Type {
        Type::Scalar(crate::Scalar::Pointer { space: self.global(symbol).map_or(0, |global| global.space) })
    }

    /// Whether the call, or the function that it names, has an attribute.
    pub fn call_has(&self, call: &Call, attribute: impl Fn(&Attributes) -> bool) -> bool {
        attribute(&call.attributes)
            || matches!(call.callee, Callee::Direct(symbol)
                if self.signature(symbol).is_some_and(|signature| attribute(&signature.attributes)))
    }
}
