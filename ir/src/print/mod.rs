//! The printer. Its output is valid input to LLVM 22 and to our reader.

mod attributes;
mod call;
mod constant;
mod debug;
mod instruction;
mod metadata;
mod names;
mod nodes;
mod pieces;
mod symbols;
mod types;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::names::Names;
use self::pieces::{Identifier, put};
use crate::vocabulary::keywords::BLOCK_ADDRESS;
use crate::{
    Block, Call, Constant, Context, Function, Linkage, Module, Node, Op, Symbol, SymbolKind, Type, Value, ValueData,
};

/// Numbers its members in the order of their first use.
type Numbered<T> = indexmap::IndexSet<T, FxBuildHasher>;

struct Writer<'a> {
    out: String,
    context: &'a Context,
    /// The function being printed.
    names: Option<&'a Names<'a>>,
    /// Its `!DISubprogram`.
    subprogram: Option<Node>,
    /// The `blockaddress` constants whose block still exists; `None` to print them all as they are.
    block_addresses: Option<FxHashSet<String>>,
    used_symbols: FxHashSet<Symbol>,
    /// The name of each intrinsic in use, and its declaration unless the module has one.
    intrinsics: IndexMap<String, Option<String>, FxBuildHasher>,
    nodes: nodes::Nodes,
    structs: types::Structs,
}

impl<'a> Writer<'a> {
    fn new(context: &'a Context, names: Option<&'a Names<'a>>) -> Writer<'a> {
        let (out, subprogram, block_addresses, used_symbols, intrinsics, nodes, structs) = Default::default();
        Writer { out, context, names, subprogram, block_addresses, used_symbols, intrinsics, nodes, structs }
    }

    /// Returns what `write` puts, instead of adding it to the output.
    fn capture(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let start = self.out.len();
        write(self);
        self.out.split_off(start)
    }

    /// Writes the items with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.out.push_str(", ");
            }
            write(self, item);
        }
    }
}

/// The text of a well-formed module.
pub fn print(module: &Module) -> String {
    let context = &module.context;
    let names: Vec<Names> = module.functions.iter().map(Names::new).collect();
    let writer = &mut Writer::new(context, None);
    writer.block_addresses = Some(block_addresses(module));

    for (symbol, data) in &context.symbols {
        if let SymbolKind::Global(global) = &data.kind
            && (global.initializer.is_some() || !data.carried.is_alias)
        {
            writer.global(symbol, global);
        }
    }
    for names in &names {
        end_paragraph(&mut writer.out);
        writer.definition(names);
    }
    end_paragraph(&mut writer.out);
    declarations(writer, module);
    end_paragraph(&mut writer.out);
    writer.node_definitions();

    let mut head: String = context.preamble.iter().flat_map(|(_, line)| [line, "\n"]).collect();
    head += &writer.capture(Writer::type_definitions);
    end_paragraph(&mut head);
    let mut text = std::mem::take(&mut writer.out);
    text.insert_str(0, &head);
    if text.ends_with("\n\n") {
        text.pop();
    }
    text
}

fn end_paragraph(text: &mut String) {
    if !text.is_empty() && !text.ends_with("\n\n") {
        text.push('\n');
    }
}

/// Declares the functions without a body, but for the internal ones that a pass removed.
fn declarations(writer: &mut Writer, module: &Module) {
    let defined = module.defined();
    for (symbol, data) in &module.context.symbols {
        if let SymbolKind::Function(signature) = &data.kind
            && !defined.contains(symbol)
            && (data.linkage != Linkage::Internal || writer.used_symbols.contains(&symbol))
        {
            writer.declaration(symbol, signature);
        }
    }
    writer.out.extend(writer.intrinsics.values().flatten().map(String::as_str));
}

/// The address of each block that an `indirectbr` may go to. No other block's address can be used.
fn block_addresses(module: &Module) -> FxHashSet<String> {
    let mut addresses = FxHashSet::default();
    for function in &module.functions {
        let lasts = function.layout.iter().filter_map(|&block| function[block].instructions.last());
        let branches = lasts.map(|&last| &function[last]).filter(|last| matches!(last.op, Op::IndirectBranch));
        let labels = branches.flat_map(|branch| &branch.blocks).filter_map(|&target| function[target].name.as_deref());
        addresses.extend(labels.map(|label| block_address(&module.context, function.symbol, label)));
    }
    addresses
}

/// The text of the constant that is a block's address.
pub(super) fn block_address(context: &Context, function: Symbol, label: &str) -> String {
    fragment(context, None, |writer| put!(writer, BLOCK_ADDRESS, "(", function, ", %", Identifier(label), ")"))
}

/// A constant after its type.
pub(super) fn constant_text(context: &Context, ty: Type, constant: &Constant) -> String {
    fragment(context, None, |writer| writer.typed_constant(ty, constant))
}

pub(super) fn symbol_text(context: &Context, symbol: Symbol) -> String {
    fragment(context, None, |writer| put!(writer, symbol))
}

pub(super) fn mangled_name(context: &Context, stem: &str, overloads: &[Type]) -> String {
    fragment(context, None, |writer| writer.mangled_name(stem, overloads))
}

pub fn type_name(context: &Context, ty: Type) -> String {
    fragment(context, None, |writer| put!(writer, ty))
}

fn fragment<'a>(context: &'a Context, names: Option<&'a Names<'a>>, write: impl FnOnce(&mut Writer<'a>)) -> String {
    Writer::new(context, names).capture(write)
}

/// Pieces of one function, spelled as [`print()`] spells them, for messages and listings. Making one takes time in
/// proportion to the function.
pub struct FunctionText<'a> {
    context: &'a Context,
    names: Names<'a>,
}

impl<'a> FunctionText<'a> {
    pub fn new(context: &'a Context, function: &'a Function) -> FunctionText<'a> {
        FunctionText { context, names: Names::new(function) }
    }

    /// A value as an operand: `%next` or `null`.
    pub fn value(&self, value: Value) -> String {
        fragment(self.context, Some(&self.names), |writer| put!(writer, value))
    }

    /// A block as an operand: `%loop`.
    pub fn block(&self, block: Block) -> String {
        fragment(self.context, Some(&self.names), |writer| put!(writer, block))
    }

    /// What a call calls, in a statepoint or not: `@print` or `%closure`.
    pub fn callee(&self, data: &ValueData, call: &Call) -> String {
        fragment(self.context, Some(&self.names), |writer| writer.callee(data, call))
    }

    /// A whole instruction, without metadata; a parameter or a constant after its type.
    pub fn instruction(&self, value: Value) -> String {
        fragment(self.context, Some(&self.names), |writer| match self.names.function[value].op {
            Op::Parameter(_) | Op::Constant(_) => writer.typed_list(&[value]),
            _ => writer.instruction(value),
        })
    }

    /// The whole `define`, without the declarations and metadata nodes that it refers to.
    pub fn definition(&self) -> String {
        fragment(self.context, None, |writer| writer.definition(&self.names))
    }
}
