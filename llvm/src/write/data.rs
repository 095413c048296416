//! The globals, and what makes the IR a whole program.
//!
//! All globals lie in one zeroed array, where the JIT would put them, and the loader fills it in. So both code generators
//! have the same roots, static objects and `thread_local`s.

use std::cell::RefCell;
use std::fmt::Write;

use sidle_abi::WORD;
use sidle_abi::artifact::TLS_INDEX_SUFFIX;
use sidle_ir::{Constant, Linkage, Symbol};
use sidle_jit::shared::{Storage, data_artifact, for_each_scalar};
use sidle_tables::Patch;

use super::stubs::Stub;
use super::text::Quoted;
use super::{ADDRESSES_SECTION, DATA_SECTION, Numbered, TABLE_SECTION, Unit, displaced};

pub const DATA: &str = "@sidle.data";
pub const TABLE: &str = "@sidle.table";

/// The function of `libsidle.a` that runs the program.
const ENTRY_POINT: &str = "@sidle_run_emitted";

impl Unit<'_> {
    /// Gives the address that each patch lacks.
    pub(super) fn describe_data(&mut self) -> Vec<String> {
        let (context, layout) = (self.context, self.layout);
        let is_code = |symbol: Symbol| context.signature(symbol).is_some() && !layout.is_from_c(symbol);
        let in_image = |symbol| if is_code(symbol) { 0 } else { layout.offsets[symbol] as u32 };
        self.description.artifact = data_artifact(context, layout, in_image);
        let mut addresses = Vec::new();
        for (symbol, global) in context.globals() {
            let Some(value) = global.initializer.as_ref().filter(|it| !matches!(it, Constant::Bytes(_))) else {
                continue;
            };
            // The symbols that the next scalar adds or subtracts.
            let terms = RefCell::new(Vec::new());
            let distance = |from, to| {
                terms.borrow_mut().extend([(from, true), (to, false)]);
                Some(0)
            };
            for_each_scalar(&context.types, global.ty, value, true, &distance, |scalar, bit, value| {
                let terms = terms.take().into_iter().chain(value.symbol.map(|added| (added, false)));
                for (function, is_subtracted) in terms.filter(|&(term, _)| is_code(term)) {
                    addresses.push(self.address_of(function, 0));
                    self.description.patches.push(Patch {
                        is_thread_local: layout.storage(symbol) == Storage::ThreadLocal,
                        offset: (layout.offsets[symbol] as u64 + bit / 8) as u32,
                        bytes: scalar.bits().div_ceil(8) as u8,
                        is_subtracted,
                    });
                }
            });
        }
        addresses
    }

    /// The data, the table, and the list of [`sidle_tables::Addresses`].
    pub(super) fn globals(&mut self, patched: &[String]) -> String {
        let first = [DATA.into(), TABLE.into(), self.stub(Stub::Enter), self.stub(Stub::Unwind)];
        let addresses = pointers(first.iter().chain(&self.functions).chain(patched));
        let artifact = &self.description.artifact;
        let zeroes = |name, bytes: usize, section, alignment: usize| {
            let alignment = alignment.max(WORD);
            format!(
                "{name} = internal global [{bytes} x i8] zeroinitializer, section \"{section}\", align {alignment}\n"
            )
        };
        zeroes(DATA, artifact.data.bytes.max(WORD), DATA_SECTION, artifact.data.alignment)
            + &zeroes(TABLE, artifact.code.len(), TABLE_SECTION, WORD)
            + &format!("@sidle.addresses = internal constant {addresses}, section \"{ADDRESSES_SECTION}\"\n\n")
    }

    /// The linker finds what the program uses of C's, and `main` hands that to the runtime with the description.
    pub(super) fn main(&mut self, collector: &str) -> String {
        let (mut text, mut stores, mut of_c) = (String::new(), String::new(), Vec::new());
        for (index, import) in Numbered::from_iter(self.description.artifact.c_imports()).into_iter().enumerate() {
            let (name, is_local) = import.strip_suffix(TLS_INDEX_SUFFIX).map_or((import, false), |name| (name, true));
            let (operand, symbol) = (format!("@{}", Quoted(name.as_bytes())), self.context.lookup(name));
            let is_weak = symbol.is_some_and(|it| self.context.symbols[it].linkage == Linkage::Other("extern_weak"));
            let (linkage, storage) =
                (if is_weak { "extern_weak" } else { "external" }, if is_local { "thread_local " } else { "" });
            _ = writeln!(text, "{operand} = {linkage} {storage}global i8");
            // A thread's own variable has no constant address.
            if is_local {
                _ = writeln!(stores, "  store ptr {operand}, ptr {}", displaced("@sidle.c", (index * WORD) as i64));
            }
            of_c.push(if is_local { "null".into() } else { operand });
            self.description.c_names.push(name.into());
        }
        self.description.collector = collector.to_owned();
        let (bytes, of_c) = (self.description.encode(), pointers(of_c.iter()));
        let (length, bytes) = (bytes.len(), Quoted(&bytes));
        self.declarations.insert(format!("i32 {ENTRY_POINT}(i32, ptr, ptr, i64, ptr, ptr, ptr)"));
        // The section's only name is local, and without a use of it a linker may drop the section.
        let maps = if self.statepoints > 0 { "@__LLVM_StackMaps" } else { "null" };
        text + &format!(
            "@__LLVM_StackMaps = external dso_local global i8
@sidle.c = internal global {of_c}
@sidle.description = internal constant [{length} x i8] c{bytes}

define i32 @main(i32 %argc, ptr %argv) section \".text.startup\" {{
{stores}  %status = call i32 {ENTRY_POINT}(i32 %argc, ptr %argv, ptr @sidle.description, i64 {length}, ptr @sidle.addresses, ptr @sidle.c, ptr {maps})
  ret i32 %status
}}

"
        )
    }
}

/// An array of constants, after its type.
fn pointers<'a>(constants: impl Iterator<Item = &'a String>) -> String {
    let typed = Vec::from_iter(constants.map(|constant| format!("ptr {constant}")));
    format!("[{} x ptr] [{}]", typed.len(), typed.join(", "))
}
