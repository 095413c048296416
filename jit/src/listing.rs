//! Machine code and stack maps as text.

use std::fmt::{self, Write};

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, SymbolResolver, SymbolResult};
use rustc_hash::FxHashMap;
use sidle_ir::{Symbol, Value};

use crate::code::{Code, FunctionCode};
use crate::emit::Target;
use crate::{Root, StackMap};

/// One function's machine code, tied to the IR that it came from.
pub struct Listing<'a> {
    pub symbol: Symbol,
    pub frame_bytes: u32,
    pub instructions: Vec<Listed<'a>>,
}

pub struct Listed<'a> {
    pub offset: u32,
    pub text: String,
    /// May be a jump that selection added, which the module as given does not have.
    pub origin: Value,
    pub map: Option<&'a StackMap>,
    /// The operand of the statepoint that each of the map's roots holds. The roots in allocas are left out.
    pub holders: &'a [(Value, Root)],
}

/// Names the targets of calls and the globals.
struct Names(FxHashMap<u64, String>);

impl SymbolResolver for Names {
    fn symbol(&mut self, _: &Instruction, _: u32, _: Option<u32>, address: u64, _: u32) -> Option<SymbolResult<'_>> {
        self.0.get(&address).map(|name| SymbolResult::with_str(address, name))
    }
}

impl Code {
    /// Each function's instructions, with their source lines and stack maps.
    pub fn write_assembly(&self, out: &mut impl Write) -> fmt::Result {
        let mut formatter = self.formatter();
        for function in &self.functions {
            writeln!(out, "{}:", self.context.symbols[function.symbol].name)?;
            let mut last_line = None;
            for instruction in self.decode(function) {
                let source = self.source_frames(instruction.ip() as usize).into_iter().next();
                let line = source.map(|frame| (frame.file, frame.line));
                if let Some((file, line)) = line.as_ref().filter(|_| line != last_line) {
                    writeln!(out, "  ; {file}:{line}")?;
                }
                last_line = line;
                let mut text = String::new();
                formatter.format(&instruction, &mut text);
                let offset = instruction.ip() as usize - function.code.start;
                match self.map_after(&instruction) {
                    Some(map) => writeln!(out, "  {offset:04x}  {text:<40} ; {map}")?,
                    None => writeln!(out, "  {offset:04x}  {text}")?,
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }

    /// Each call that the runtime may find on a stack, with its source position and its roots.
    pub fn write_stack_maps(&self, out: &mut impl Write) -> fmt::Result {
        let mut formatter = self.formatter();
        for function in &self.functions {
            writeln!(out, "{}: frame of {} bytes", self.context.symbols[function.symbol].name, function.frame_bytes)?;
            for instruction in self.decode(function) {
                let Some(map) = self.map_after(&instruction) else { continue };
                write!(out, "  {:04x}  ", instruction.next_ip() as usize - function.code.start)?;
                let mut call = String::new();
                formatter.format(&instruction, &mut call);
                match self.source_frames(instruction.ip() as usize).first() {
                    Some(source) => {
                        writeln!(out, "{call} at {}:{}:{}: {map}", source.file, source.line, source.column)?
                    }
                    None => writeln!(out, "{call}: {map}")?,
                }
            }
        }
        Ok(())
    }

    /// Empty unless the code was compiled with [`crate::Options::traced`].
    pub fn listings(&self) -> impl Iterator<Item = Listing<'_>> {
        let mut formatter = self.formatter();
        self.functions.iter().filter_map(move |function| {
            let trace = function.trace.as_deref()?;
            let list = |instruction: Instruction| {
                let (offset, mut text) = ((instruction.ip() as usize - function.code.start) as u32, String::new());
                formatter.format(&instruction, &mut text);
                let holders = trace.holders_at(offset + instruction.len() as u32);
                Listed { offset, text, origin: trace.origin_at(offset), map: self.map_after(&instruction), holders }
            };
            let instructions = self.decode(function).into_iter().map(list).collect();
            Some(Listing { symbol: function.symbol, frame_bytes: function.frame_bytes, instructions })
        })
    }

    fn map_after(&self, instruction: &Instruction) -> Option<&StackMap> {
        self.maps.at(instruction.next_ip() as usize).filter(|_| instruction.mnemonic() == iced_x86::Mnemonic::Call)
    }

    fn decode<'a>(&'a self, function: &FunctionCode) -> Decoder<'a> {
        // SAFETY: the function's code is in the mapping that `self` holds, readable and never written again.
        let bytes = unsafe { std::slice::from_raw_parts(function.code.start as *const u8, function.code.len()) };
        Decoder::with_ip(64, bytes, function.code.start as u64, DecoderOptions::NONE)
    }

    fn formatter(&self) -> IntelFormatter {
        let name = |target: &Target| match *target {
            Target::Symbol(symbol) => format!("@{}", self.context.symbols[symbol].name),
            Target::Helper(helper) => format!("<{helper:?}>"),
            Target::Stub(stub) => format!("<{stub:?}>"),
        };
        let mut names: FxHashMap<_, _> = self.addresses.iter().map(|(target, &at)| (at as u64, name(target))).collect();
        for function in &self.functions {
            for instruction in self.decode(function) {
                let jump =
                    (instruction.mnemonic() != iced_x86::Mnemonic::Call).then(|| instruction.near_branch_target());
                let literal = instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address());
                for address in jump.into_iter().chain(literal).filter(|&address| address > function.code.start as u64) {
                    names.entry(address).or_insert_with(|| format!(".{:04x}", address - function.code.start as u64));
                }
            }
        }
        let mut formatter = IntelFormatter::with_options(Some(Box::new(Names(names))), None);
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_space_after_operand_separator(true);
        options.set_show_branch_size(false);
        options.set_signed_immediate_operands(true);
        formatter
    }
}
