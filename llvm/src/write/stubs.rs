//! The module's assembly: `stubs.s`, and a thunk for each function of the runtime that the module calls.

use std::fmt::Write;
use std::mem::offset_of;

use sidle_abi::artifact::{Helper, Import};
use sidle_abi::convention::STACK;
use sidle_abi::crossing::{C_ENTRY_MARK, LEAF_TAG};
use sidle_abi::{LayoutTable, ThreadContext, WORD, builtins};
use sidle_ir::Symbol;
use sidle_ir::system_v::Prototype;

use super::Unit;
use super::text::{Quoted, context};

/// Where in the context a slow path leaves its result, and where a call of C finds its stack pointer.
pub const SLOW_RESULT: usize = context!(saved_registers);
pub const C_STACK: usize = context!(saved_registers) + WORD * STACK.0 as usize;

/// What `each_register` takes on the stack.
pub const SPILLED_BYTES: u32 = 320;

/// A C entry after its mark: `lea r11, [rip + 5]`, and the start of a `jmp` whose distance follows.
const ENTRY_CODE: [u8; 8] = [0x4c, 0x8d, 0x1d, 5, 0, 0, 0, 0xe9];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stub {
    Enter,
    Unwind,
    CallC {
        is_leaf: bool,
    },
    /// It is called as a function of the module is.
    Builtin(Symbol),
    Helper(Helper),
    /// It is called as `preserve_allcc`.
    SlowPath(Helper),
    /// What the C entries of the prototype with this number jump to.
    FromC(usize),
}

impl Unit<'_> {
    /// As an operand.
    pub(super) fn stub(&mut self, stub: Stub) -> String {
        let name = self.label(stub);
        if self.stubs.insert(stub) {
            self.declarations.insert(format!("dso_local void @{name}()"));
        }
        format!("@{name}")
    }

    fn label(&self, stub: Stub) -> String {
        let of_helper = |helper| format!("{helper:?}").replace(['(', ')'], "");
        match stub {
            Stub::Enter => "sidle.enter".into(),
            Stub::Unwind => "sidle.unwind".into(),
            Stub::CallC { is_leaf } => format!("sidle.call_c{}", if is_leaf { "_leaf" } else { "" }),
            Stub::Builtin(symbol) => format!("sidle.builtin.{}", self.context.symbols[symbol].name),
            Stub::Helper(helper) => format!("sidle.helper.{}", of_helper(helper)),
            Stub::SlowPath(helper) => format!("sidle.slow.{}", of_helper(helper)),
            Stub::FromC(number) => format!("sidle.from_c_{number}"),
        }
    }

    /// The bytes of a function's C entry up to its last four, and the stub that those are the distance to.
    pub(super) fn c_entry(&mut self, symbol: Symbol) -> Option<(Vec<u8>, String)> {
        let signature = self.context.signature(symbol).filter(|_| self.with_entries.contains(symbol))?;
        let (number, _) = self.from_c.insert_full(Prototype::of_function(&self.context.types, signature));
        Some(([&C_ENTRY_MARK[..], &ENTRY_CODE].concat(), self.stub(Stub::FromC(number))))
    }

    pub(super) fn assembly(&mut self) -> String {
        let thunks: String = self.stubs.clone().into_iter().map(|stub| self.thunk(stub)).collect();
        let meets_c = self.stubs.iter().any(|stub| matches!(stub, Stub::CallC { .. } | Stub::FromC(_)));
        let [cross, call_back] = [Helper::Cross, Helper::CallBack].map(|it| self.import(Import::Helper(it)) as usize);
        let constants = [
            ("cursor", context!(cursor)),
            ("exit_stack", context!(exit_stack)),
            ("host_stack", context!(host_stack)),
            ("unwinding", context!(unwinding)),
            ("layouts", context!(layouts)),
            ("is_outside", context!(is_outside)),
            ("crosses_slowly", context!(crosses_slowly)),
            ("saved_registers", context!(saved_registers)),
            ("thrown", context!(thrown)),
            ("c_stack", C_STACK),
            ("index", offset_of!(LayoutTable, index)),
            ("multiplier", LayoutTable::MULTIPLIER as usize),
            ("leaf_tag", LEAF_TAG),
            ("spilled_bytes", SPILLED_BYTES as usize),
            ("meets_c", meets_c.into()),
            ("cross", cross),
            ("call_back", call_back),
        ];
        let constants: String = constants.map(|(name, value)| format!(".set .L{name}, {value:#x}\n")).concat();
        let lines = [&constants, include_str!("stubs.s"), &thunks, ".cfi_endproc"]
            .into_iter()
            .flat_map(str::lines)
            .map(str::trim);
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| format!("module asm {}\n", Quoted(line.as_bytes()))).collect()
    }

    /// Nothing for what `stubs.s` has.
    fn thunk(&mut self, stub: Stub) -> String {
        let (mut text, label) = (String::new(), self.label(stub));
        let (import, next) = match stub {
            Stub::Enter | Stub::Unwind | Stub::CallC { .. } => return text,
            Stub::FromC(number) if self.from_c[number].result.is_none() => {
                return format!("stub {label}\nxor %r10d, %r10d\njmp sidle.call_back\n");
            }
            Stub::FromC(number) => {
                let way_in = format!("1: lea sidle.answer_c_{number}(%rip), %rax\njmp sidle.way_in");
                return format!("stub {label}\nlea 1f(%rip), %r10\njmp sidle.call_back\n{way_in}\n");
            }
            Stub::Helper(helper) => (Import::Helper(helper), "call_runtime"),
            Stub::SlowPath(helper) => (Import::Helper(helper), "slow_path"),
            Stub::Builtin(symbol) => {
                if let Some((bytes, from_c)) = self.c_entry(symbol) {
                    let bytes = Vec::from_iter(bytes.iter().map(u8::to_string)).join(", ");
                    _ = writeln!(text, ".p2align 4\n.byte {bytes}\n.long {} - {label}", &from_c[1..]);
                }
                match &self.context.symbols[symbol].name[..] {
                    builtins::THROW => (Import::Helper(Helper::FindLanding), "throw"),
                    name => (Import::Builtin(name.to_owned()), "call_runtime"),
                }
            }
        };
        text + &format!("stub {label}\nmov sidle.table + {}(%rip), %r11\njmp sidle.{next}\n", self.import(import))
    }
}
