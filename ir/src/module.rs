//! A module: its symbols, and the bodies of the functions among them.

use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::additions::Additions;
use crate::{
    Attributes, Call, Callee, CarriedSymbol, Constant, Function, IntrinsicKind, Metadata, Op, Scope, ScopeData,
    TextPosition, Type, Types, Value, ValueData,
};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub context: Context,
    /// A function symbol with no body here is a declaration.
    pub functions: Vec<Function>,
}

impl Module {
    /// The function symbols that have a body, here or in an [earlier](Additions::earlier) module.
    pub fn defined(&self) -> EntitySet<Symbol> {
        let mut defined = EntitySet::new();
        defined.extend(self.functions.iter().map(|function| function.symbol));
        defined.extend(self.context.additions.earlier.iter().filter(|&it| self.context.signature(it).is_some()));
        defined
    }

    /// The symbols that some constant names.
    pub fn address_taken(&self) -> EntitySet<Symbol> {
        let initializers = self.context.globals().filter_map(|(_, global)| global.initializer.as_ref());
        let operands = self.functions.iter().flat_map(|it| it.values.keys().filter_map(|value| it.as_constant(value)));
        let mut taken = EntitySet::new();
        initializers
            .chain(operands)
            .for_each(|constant| _ = constant.each_symbol(&mut |symbol| _ = taken.insert(symbol)));
        taken
    }
}

/// Everything in a module but the function bodies.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The file that the module was compiled or read from.
    pub file_name: String,
    /// The files that were linked with that one.
    pub linked_files: Vec<String>,
    pub types: Types,
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    pub scopes: PrimaryMap<Scope, ScopeData>,
    /// The callee and the caller of each call that was inlined. This is not printed.
    pub inlined: Vec<(Symbol, Symbol)>,
    /// The front end takes the tag only of objects that have one, so no test for an array is needed. This is not printed.
    pub tags_only_records: bool,
    /// The front end calls no C, and gives it no function's address. This is not printed.
    pub calls_only_itself: bool,
    /// The write barrier that has been expanded. This is not printed.
    pub barrier: sidle_abi::BarrierSpec,
    /// The barriers mark cards, so a minor collection may skip the roots whose cards are clear. This is not printed.
    pub marks_cards: bool,
    pub additions: Additions,
    /// Lines that are printed again: the source's name, the data layout, the triple, comdats and module assembly.
    pub preamble: Vec<(TextPosition, String)>,
    pub metadata: Metadata,
    /// The text of each `Constant::Opaque` that [`Module::bind_names`] replaces, and its address.
    pub(crate) unbound_names: FxHashMap<Arc<str>, Constant>,
    by_name: FxHashMap<String, Symbol>,
}

/// A function or a global.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

    /// Whether a call passes and expects just what this function takes and gives.
    pub fn fits(&self, function: &Function, call: Value) -> bool {
        let passed = function[call].arguments().iter().map(|&argument| &function[argument].ty);
        !self.variadic && function[call].result_type() == self.result && passed.eq(&self.parameters)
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

impl Global {
    /// A variable that is no object.
    pub fn plain(ty: Type, initializer: Option<Constant>) -> Global {
        Global { ty, initializer, space: 0, constant: false, tag: 0 }
    }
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

    /// The symbol of this name, whatever it is, or else a new external one of this kind.
    pub fn declared(&mut self, name: &str, kind: SymbolKind) -> Symbol {
        self.lookup(name).unwrap_or_else(|| self.declare(name, Linkage::External, kind))
    }

    /// `stem`, or else the first free name that adds a number to it.
    pub fn fresh_name(&self, stem: &str) -> String {
        let numbered = (self.symbols.len()..).map(|number| format!("{stem}.{number}"));
        std::iter::once(stem.to_owned())
            .chain(numbered)
            .find(|name| self.lookup(name).is_none())
            .expect("it is endless")
    }

    pub fn swap_names(&mut self, first: Symbol, second: Symbol) {
        let names = [second, first].map(|symbol| self.symbols[symbol].name.clone());
        for (symbol, name) in [first, second].into_iter().zip(names) {
            self.symbols[symbol].name.clone_from(&name);
            self.by_name.insert(name, symbol);
        }
    }

    /// The name of the file that a position is in.
    pub fn file_of(&self, position: TextPosition) -> &str {
        position.file.checked_sub(1).map_or(&self.file_name, |index| &self.linked_files[usize::from(index)])
    }

    pub fn lookup(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied()
    }

    pub fn signature(&self, symbol: Symbol) -> Option<&Signature> {
        if let SymbolKind::Function(signature) = &self.symbols[symbol].kind { Some(signature) } else { None }
    }

    pub fn signature_mut(&mut self, symbol: Symbol) -> Option<&mut Signature> {
        if let SymbolKind::Function(signature) = &mut self.symbols[symbol].kind { Some(signature) } else { None }
    }

    /// Leaves out those of [earlier](Additions::earlier) modules.
    pub fn globals(&self) -> impl Iterator<Item = (Symbol, &Global)> {
        let own = self.symbols.keys().filter(|&symbol| !self.additions.earlier.contains(symbol));
        own.filter_map(|symbol| Some((symbol, self.global(symbol)?)))
    }

    pub fn global(&self, symbol: Symbol) -> Option<&Global> {
        if let SymbolKind::Global(global) = &self.symbols[symbol].kind { Some(global) } else { None }
    }

    /// The constant that a `blockaddress` of the block with this name is.
    pub fn block_address(&self, function: Symbol, label: &str) -> Constant {
        Constant::Opaque(crate::print::block_address(self, function, label).into())
    }

    /// The type of the symbol's address.
    pub fn address_type(&self, symbol: Symbol) -> Type {
        Type::Scalar(crate::Scalar::Pointer { space: self.global(symbol).map_or(0, |global| global.space) })
    }

    /// Whether the symbol is a function with an attribute.
    pub fn function_has(&self, symbol: Symbol, attribute: impl Fn(&Attributes) -> bool) -> bool {
        self.signature(symbol).is_some_and(|signature| attribute(&signature.attributes))
    }

    /// Whether the call, or the function that it names, has an attribute.
    pub fn call_has(&self, call: &Call, attribute: impl Fn(&Attributes) -> bool) -> bool {
        attribute(&call.attributes)
            || matches!(call.callee, Callee::Direct(symbol) if self.function_has(symbol, attribute))
    }

    /// How many arguments come before the `...`, if the callee is variadic.
    pub(crate) fn fixed_arguments(&self, call: &Call) -> Option<usize> {
        match call.callee {
            Callee::Direct(symbol) => self.signature(symbol).filter(|it| it.variadic).map(|it| it.parameters.len()),
            Callee::Indirect => call.attributes.carried.as_ref()?.fixed_arguments,
            Callee::Intrinsic(_) => None,
        }
    }

    pub fn is_variadic(&self, call: &Call) -> bool {
        self.fixed_arguments(call).is_some()
    }

    /// The name of the function that a direct call names; empty for any other instruction.
    pub fn callee_name(&self, instruction: &ValueData) -> &str {
        instruction.direct_callee().map_or("", |symbol| &self.symbols[symbol].name)
    }

    /// The destination, source and length of any form of `memcpy` or `memmove`, the inline and element-atomic ones too.
    pub fn copied(&self, instruction: &ValueData) -> Option<[Value; 3]> {
        let is_copy = instruction.intrinsic_kind() == Some(IntrinsicKind::Copy)
            || ["llvm.memcpy.", "llvm.memmove."].iter().any(|stem| self.callee_name(instruction).starts_with(stem));
        instruction.arguments().first_chunk().copied().filter(|_| is_copy)
    }

    /// Whether the instruction is an alloca that holds references, and so a root.
    pub fn is_root(&self, instruction: &ValueData) -> bool {
        matches!(instruction.op, Op::Alloca { element } if self.types.holds_references(element))
    }
}
