//! The well-formedness checker: the rules that every pass may assume and must keep. It is no stricter than LLVM's
//! verifier about what is valid text, and says nothing about stale references or about what can run.

mod calls;
mod constants;
mod control;
mod dominance;
mod operations;
mod tail_calls;

use rustc_hash::FxHashSet;

use crate::print::{FunctionText, type_name};
use crate::vocabulary::keywords::opcode;
use crate::{Context, Function, Global, Module, Signature, Symbol, SymbolKind, TextPosition, Type, Value};

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in @{function}{}: {message}", value_name.as_ref().map_or(String::new(), |name| format!(", at {name}")))]
pub struct Malformed {
    /// The name of the function, or of the global.
    pub function: String,
    pub value: Option<Value>,
    /// The value's name, or its opcode if it has no result.
    pub value_name: Option<String>,
    pub position: TextPosition,
    pub message: String,
}

/// Every broken rule of the module.
pub fn check(module: &Module) -> Vec<Malformed> {
    let context = &module.context;
    let mut found: Vec<_> = check_symbols(context).collect();
    let mut defined = FxHashSet::default();
    for function in &module.functions {
        if !defined.insert(function.symbol) {
            found.push(at_symbol(context, function.symbol, "the function has two bodies".into()));
        }
        found.extend(check_function(context, function));
    }
    found
}

pub(crate) fn check_symbols(context: &Context) -> impl Iterator<Item = Malformed> {
    context.symbols.iter().filter_map(|(symbol, data)| {
        let verdict = match &data.kind {
            SymbolKind::Global(global) => check_global(context, global),
            SymbolKind::Function(signature) => check_signature(&data.name, signature),
        };
        verdict.err().map(|message| at_symbol(context, symbol, message))
    })
}

/// The broken rules of one function. Each stage relies on those before it, so only the first that fails reports.
pub fn check_function(context: &Context, function: &Function) -> Vec<Malformed> {
    let Some(signature) = context.signature(function.symbol) else {
        return vec![at_symbol(context, function.symbol, "a global cannot have a body".into())];
    };
    let mut checker = Checker { context, function, signature, text: None, found: Vec::new() };
    for stage in [Checker::check_blocks, Checker::check_instructions, Checker::check_dominance] {
        if checker.found.is_empty() {
            stage(&mut checker);
        }
    }
    checker.found
}

/// `Err` says which rule is broken.
type Verdict = Result<(), String>;

/// Returns the message as an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
use require;

fn require_type(context: &Context, what: &str, found: Type, wanted: Type) -> Verdict {
    let name = |ty| type_name(context, ty);
    require!(found == wanted, "{what} must have type `{}`, not `{}`", name(wanted), name(found));
    Ok(())
}

/// Whether values of the type can be stored, merged and selected.
fn is_data(ty: Type) -> bool {
    !matches!(ty, Type::Void | Type::Token | Type::METADATA)
}

fn check_global(context: &Context, global: &Global) -> Verdict {
    require!(is_data(global.ty), "a global cannot have type `{}`", type_name(context, global.ty));
    global.initializer.as_ref().map_or(Ok(()), |initializer| constants::check(context, global.ty, initializer))
}

fn check_signature(name: &str, signature: &Signature) -> Verdict {
    require!(!signature.parameters.contains(&Type::Void), "a parameter cannot be `void`");
    let mut types = signature.parameters.iter().chain([&signature.result]);
    let plain = types.all(|&ty| is_data(ty) || ty == Type::Void);
    require!(plain || name.starts_with("llvm."), "only an intrinsic takes or returns a token or metadata");
    Ok(())
}

fn at_symbol(context: &Context, symbol: Symbol, message: String) -> Malformed {
    let data = &context.symbols[symbol];
    Malformed { function: data.name.clone(), value: None, value_name: None, position: data.position, message }
}

struct Checker<'a> {
    context: &'a Context,
    function: &'a Function,
    signature: &'a Signature,
    /// Made when the first message needs a name.
    text: Option<FunctionText<'a>>,
    found: Vec<Malformed>,
}

impl<'a> Checker<'a> {
    fn text(&mut self) -> &FunctionText<'a> {
        self.text.get_or_insert_with(|| FunctionText::new(self.context, self.function))
    }

    fn report(&mut self, value: Value, message: String) {
        let data = &self.function[value];
        let name = if data.ty == Type::Void { format!("`{}`", opcode(&data.op)) } else { self.text().value(value) };
        let at_function = at_symbol(self.context, self.function.symbol, message);
        let position = if data.position == TextPosition::default() { at_function.position } else { data.position };
        self.found.push(Malformed { value: Some(value), value_name: Some(name), position, ..at_function });
    }

    fn report_on_function(&mut self, message: String) {
        self.found.push(at_symbol(self.context, self.function.symbol, message));
    }
}
