//! Writes IR for stock `llc`: statepoints, and inline allocation, polls and barriers.
//!
//! `text`, `convention` and `c` write any function, and `function` and the modules after it write those of the module.

mod allocation;
mod arithmetic;
mod c;
mod calls;
mod convention;
mod data;
mod debug;
mod function;
mod intrinsics;
mod layouts;
mod memory;
mod safepoints;
mod stubs;
mod text;
mod values;

use std::fmt::Write;

use cranelift_entity::{EntityRef, EntitySet};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sidle_abi::WORD;
use sidle_abi::artifact::{self, Import, Signature};
use sidle_abi::crossing::C_ENTRY_BYTES;
use sidle_abi::stack_map::StackMap;
use sidle_ir::system_v::Prototype;
use sidle_ir::{Context, Module, Symbol};
use sidle_jit::shared::can_be_passed;
use sidle_jit::{Host, Layout, Options};
use sidle_tables::Description;

use c::Adapter;
use debug::Debug;
use stubs::Stub;

pub const DATA_SECTION: &str = ".bss.sidle.data";
pub const TABLE_SECTION: &str = ".bss.sidle.table";
pub const ADDRESSES_SECTION: &str = ".data.rel.ro.sidle";

/// A frame is then never realigned, has nothing below it, and cannot step over the guard page.
const ATTRIBUTES: &str = r#"uwtable noredzone "no-realign-stack" "probe-stack"="inline-asm" "target-cpu"="x86-64" "tune-cpu"="generic" "target-features"="+cx16""#;

/// Numbers its members in the order of their first use.
type Numbered<T> = IndexSet<T, FxBuildHasher>;

/// What the functions of a module share.
struct Unit<'a> {
    context: &'a Context,
    layout: &'a Layout,
    options: &'a Options,
    optimises: bool,
    /// The functions whose address is that of a C entry.
    with_entries: EntitySet<Symbol>,
    description: Description,
    /// Each function that has been written, as an operand.
    functions: Vec<String>,
    declarations: Numbered<String>,
    stubs: Numbered<Stub>,
    /// Offsets into the table, of imports and of the keys of the layouts at offsets into the data.
    imports: FxHashMap<Import, u32>,
    keys: FxHashMap<u32, u32>,
    maps: Numbered<StackMap>,
    statepoints: u64,
    to_c: Numbered<Adapter>,
    from_c: Numbered<Prototype>,
    debug: Debug,
}

/// With the name of a collector, the IR is a whole program: it has a `main`, and carries its description.
pub fn module(
    mut module: Module,
    options: &Options,
    optimises: bool,
    collector: Option<&str>,
) -> (String, Description) {
    sidle_jit::define_intrinsics(&mut module);
    let (layout, taken) = (Layout::new(&module, &Host::default()), module.address_taken());
    let Module { context, functions } = &mut module;
    let has_entry = |&symbol: &Symbol| {
        let is_compiled = !context.calls_only_itself && !layout.is_from_c(symbol);
        is_compiled && context.signature(symbol).is_some_and(|signature| can_be_passed(context, signature))
    };
    let mut with_entries = EntitySet::new();
    with_entries.extend(taken.iter().filter(has_entry));
    let (description, declarations, stubs, imports, keys, maps, to_c, from_c) = Default::default();
    let mut unit = Unit {
        context,
        layout: &layout,
        options,
        optimises,
        with_entries,
        description,
        functions: Vec::new(),
        declarations,
        stubs,
        imports,
        keys,
        maps,
        statepoints: 0,
        to_c,
        from_c,
        debug: Debug::new(context),
    };
    let patched = unit.describe_data();
    let mut definitions: String = functions.iter_mut().map(|it| function::definition(&mut unit, it)).collect();
    definitions += &unit.adapters();
    let assembly = unit.assembly();
    unit.description.artifact.stack_maps = std::mem::take(&mut unit.maps).into_iter().collect();

    let mut text = format!("target triple = \"x86_64-unknown-linux-gnu\"\n\n{assembly}\n{}", unit.globals(&patched));
    text += &definitions;
    text += &collector.map(|collector| unit.main(collector)).unwrap_or_default();
    unit.declarations.iter().for_each(|declaration| _ = writeln!(text, "declare {declaration}"));
    _ = write!(text, "\nattributes #0 = {{ {ATTRIBUTES} }}\n\n{}", unit.debug.finish());
    (text, unit.description)
}

impl Unit<'_> {
    /// The code of a function of the module's, or of a built-in, as an operand. Its number keeps it from any other name.
    fn code_of(&mut self, symbol: Symbol) -> String {
        if !self.layout.is_defined(symbol) {
            return self.stub(Stub::Builtin(symbol));
        }
        let name = self.context.symbols[symbol].name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic()) && !name.starts_with("llvm");
        format!("@{}{name}.{}", if is_plain { "" } else { "_" }, symbol.index())
    }

    /// What IR knows as the address of such a function, plus an offset.
    fn address_of(&mut self, symbol: Symbol, offset: i64) -> String {
        let entry_bytes = if self.with_entries.contains(symbol) { C_ENTRY_BYTES as i64 } else { 0 };
        displaced(&self.code_of(symbol), offset.wrapping_sub(entry_bytes))
    }

    /// Functions are added in the order of their text, which is that of their code.
    fn add_function(&mut self, operand: &str, name: &str, signature: Signature) {
        self.functions.push(operand.to_owned());
        let function = artifact::Function { name: name.to_owned(), signature, code: 0..0, frame_bytes: 0 };
        self.description.artifact.functions.push(function);
    }

    /// The offset of the table's word that the loader puts this import's address in.
    fn import(&mut self, import: Import) -> u32 {
        let artifact = &mut self.description.artifact;
        *self.imports.entry(import).or_insert_with_key(|import| {
            artifact.imports.push((artifact.code.len() as u32, import.clone()));
            artifact.code.extend([0; WORD]);
            (artifact.code.len() - WORD) as u32
        })
    }

    /// The same for the key of the layout at this offset in the data.
    fn key(&mut self, layout: u32) -> u32 {
        let artifact = &mut self.description.artifact;
        *self.keys.entry(layout).or_insert_with(|| {
            artifact.layout_keys.push(artifact.code.len() as u32);
            artifact.code.extend(u64::from(layout).to_le_bytes());
            (artifact.code.len() - WORD) as u32
        })
    }
}

/// A constant pointer plus a number of bytes.
fn displaced(pointer: &str, bytes: i64) -> String {
    if bytes == 0 { pointer.to_owned() } else { format!("getelementptr (i8, ptr {pointer}, i64 {bytes})") }
}
