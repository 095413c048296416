//! A program as a host sees it: the functions that each side may call, and the types that cross between them.

use std::ops::Range;

use cranelift_entity::EntityRef;
use sidle_ir::{Linkage, Module, Symbol, Type};

use super::Unit;
use crate::ids::FunctionId;
use crate::report::error;
use crate::source::Origin;
use crate::types::{Head, Ty};

/// A module with no entry, for a host to call into.
pub struct Library {
    pub module: Module,
    /// The symbol of a function that must return before any other is called.
    pub initialiser: Option<String>,
    pub exports: Vec<Prototype>,
    /// The host functions that the module calls.
    pub imports: Vec<Prototype>,
}

pub struct Prototype {
    pub name: String,
    pub symbol: String,
    pub span: Range<usize>,
    /// Both lists leave out `()`.
    pub parameters: Vec<PassedType>,
    pub results: Vec<PassedType>,
}

/// The type of an argument or a result. Within one library, equal types are the same type.
#[derive(Clone, PartialEq, Eq)]
pub struct PassedType {
    /// Tells apart the types that share a name.
    pub number: usize,
    pub name: String,
    pub kind: PassedKind,
    pub scalars: Vec<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PassedKind {
    Int,
    Float,
    Bool,
    String,
    Opaque,
}

impl Unit<'_, '_> {
    /// Keeps each of the user's functions that is not generic.
    pub(super) fn export_plain_functions(&mut self) -> Vec<(FunctionId, Symbol)> {
        let mut exports = Vec::new();
        for function in self.program.functions.keys() {
            let declared = &self.program.functions[function];
            if declared.scope.origin == Origin::User && declared.scope.generics.is_empty() && !declared.syntax.is_host()
            {
                let symbol = self.function_symbol(function, &[]);
                self.module.context.symbols[symbol].linkage = Linkage::External;
                exports.push((function, symbol));
            }
        }
        exports
    }

    /// Declares a host function.
    pub(super) fn import(&mut self, function: FunctionId) -> Symbol {
        let name = self.program.function_name(function);
        let symbol_name = format!("host.{name}");
        if let Some(symbol) = self.module.context.lookup(&symbol_name) {
            return symbol;
        }
        if !self.has_host {
            let help = "give it a body, or run the program from a Rust program that embeds Sidle and supplies it";
            let message = format!("`{name}` is a host function, and this program has no host");
            self.program.errors.add(error(self.site, message).with_help(help));
        }
        let (parameters, result) = self.signature(function, &[]);
        let kind = self.function_kind(&parameters, result);
        let symbol = self.module.context.declare(&symbol_name, Linkage::External, kind);
        self.imports.push((function, symbol));
        symbol
    }

    pub(super) fn prototypes(&mut self, functions: &[(FunctionId, Symbol)]) -> Vec<Prototype> {
        let prototype = |&(function, symbol): &(FunctionId, Symbol)| {
            let (parameters, result) = self.signature(function, &[]);
            Prototype {
                name: self.program.function_name(function),
                symbol: self.module.context.symbols[symbol].name.clone(),
                span: self.program.functions[function].syntax.name.span.range(),
                parameters: self.passed_types(&parameters),
                results: self.passed_types(&[result]),
            }
        };
        functions.iter().map(prototype).collect()
    }

    fn passed_types(&mut self, types: &[Ty]) -> Vec<PassedType> {
        let passed = |&ty: &Ty| {
            let kind = match self.head(ty) {
                Head::Int => PassedKind::Int,
                Head::Float => PassedKind::Float,
                Head::Bool => PassedKind::Bool,
                Head::String => PassedKind::String,
                _ => PassedKind::Opaque,
            };
            let scalars = self.passed_scalars(ty).to_vec();
            PassedType { number: ty.index(), name: self.program.show(ty, &[]), kind, scalars }
        };
        types.iter().filter(|&&ty| ty != Ty::UNIT).map(passed).collect()
    }
}
