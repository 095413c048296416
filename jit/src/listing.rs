//! Machine code and stack maps as text.

use std::fmt::{self, Write};

use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind, SymbolResolver, SymbolResult,
};
use rustc_hash::FxHashMap;
use sidle_abi::Artifact;
use sidle_abi::artifact::{Function, Stub};
use sidle_abi::crossing::{C_ENTRY_BYTES, C_ENTRY_MARK};
use sidle_abi::stack_map::{Root, StackMap};
use sidle_ir::Value;

use crate::trace::Trace;

/// One function's machine code, tied to the IR that it came from.
pub struct Listing<'a> {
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

/// Each function's instructions, with their source lines and stack maps.
pub fn write_assembly(artifact: &Artifact, out: &mut impl Write) -> fmt::Result {
    let mut disassemble = disassembler(artifact);
    for function in &artifact.functions {
        writeln!(out, "{}:", function.name)?;
        let mut last_line = None;
        for instruction in decode(artifact, function) {
            let source = artifact.source_frames(instruction.ip32()).into_iter().next();
            let line = source.map(|frame| (frame.file, frame.line));
            if let Some((file, line)) = line.as_ref().filter(|_| line != last_line) {
                writeln!(out, "  ; {file}:{line}")?;
            }
            last_line = line;
            let (offset, text) = (instruction.ip32() - function.code.start, disassemble(&instruction));
            match map_after(artifact, &instruction) {
                Some(map) => {
                    writeln!(out, "  {offset:04x}  {text:<40} ; {map}{}", unwinding(function, &instruction, map))?
                }
                None => writeln!(out, "  {offset:04x}  {text}")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Each call that the runtime may find on a stack, with its source position and its roots.
pub fn write_stack_maps(artifact: &Artifact, out: &mut impl Write) -> fmt::Result {
    let mut disassemble = disassembler(artifact);
    for function in &artifact.functions {
        writeln!(out, "{}: frame of {} bytes", function.name, function.frame_bytes)?;
        for call in decode(artifact, function) {
            let Some(map) = map_after(artifact, &call) else { continue };
            write!(out, "  {:04x}  {}", call.next_ip32() - function.code.start, disassemble(&call))?;
            if let Some(source) = artifact.source_frames(call.ip32()).first() {
                write!(out, " at {}:{}:{}", source.file, source.line, source.column)?;
            }
            writeln!(out, ": {map}{}", unwinding(function, &call, map))?;
        }
    }
    Ok(())
}

pub fn listings<'a>(artifact: &'a Artifact, traces: &'a [Trace]) -> impl Iterator<Item = Listing<'a>> {
    let mut disassemble = disassembler(artifact);
    artifact.functions.iter().zip(traces).map(move |(function, trace)| {
        let list = |instruction: Instruction| {
            let (offset, text) = (instruction.ip32() - function.code.start, disassemble(&instruction));
            let holders = trace.holders_at(offset + instruction.len() as u32);
            Listed { offset, text, origin: trace.origin_at(offset), map: map_after(artifact, &instruction), holders }
        };
        Listing { frame_bytes: function.frame_bytes, instructions: decode(artifact, function).map(list).collect() }
    })
}

/// An instruction's address is its offset in the code, so the data lies below zero.
fn decode<'a>(artifact: &'a Artifact, function: &Function) -> impl Iterator<Item = Instruction> + use<'a> {
    let bytes = &artifact.code[function.code.start as usize..function.code.end as usize];
    Decoder::with_ip(64, bytes, function.code.start.into(), DecoderOptions::NONE).into_iter()
}

fn map_after<'a>(artifact: &'a Artifact, instruction: &Instruction) -> Option<&'a StackMap> {
    let safepoint =
        artifact.safepoint_at(instruction.next_ip32()).filter(|_| instruction.mnemonic() == Mnemonic::Call)?;
    Some(&artifact.stack_maps[artifact.safepoints[safepoint].map as usize])
}

/// What follows the map of an invoke.
fn unwinding(function: &Function, call: &Instruction, map: &StackMap) -> String {
    let pad = map.landing_pad.map(|distance| (call.next_ip32() - function.code.start).wrapping_add_signed(distance));
    pad.map_or_else(String::new, |pad| format!("; unwinds to .{pad:04x}"))
}

/// The address in the image that an operand names, if it is a branch's target or relative to `rip`.
fn named_address(instruction: &Instruction, operand: u32) -> Option<u64> {
    match instruction.op_kind(operand) {
        OpKind::NearBranch64 => Some(instruction.near_branch_target()),
        OpKind::Memory => instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address()),
        _ => None,
    }
}

/// The names of functions, stubs, globals, and the places in a function that it refers to.
struct Names(FxHashMap<u64, String>);

impl SymbolResolver for Names {
    fn symbol(&mut self, at: &Instruction, _: u32, operand: Option<u32>, _: u64, _: u32) -> Option<SymbolResult<'_>> {
        let address = named_address(at, operand?)?;
        self.0.get(&address).map(|name| SymbolResult::with_str(address, name))
    }
}

fn disassembler(artifact: &Artifact) -> impl FnMut(&Instruction) -> String {
    let mut names = FxHashMap::default();
    for (name, offset) in &artifact.globals {
        names.insert(u64::from(*offset).wrapping_sub(artifact.code_start.into()), format!("@{name}"));
    }
    let (declared, shared): (Vec<&Stub>, _) = artifact.stubs.iter().partition(|stub| stub.is_declared);
    names.extend(shared.iter().map(|stub| (stub.start.into(), format!("<{}>", stub.name))));
    let defined = artifact.functions.iter().map(|function| (&function.name, function.code.start));
    for (name, start) in declared.iter().map(|stub| (&stub.name, stub.start)).chain(defined) {
        names.insert(start.into(), format!("@{name}"));
        let entry = (start as usize).checked_sub(C_ENTRY_BYTES);
        let entry = entry.filter(|&entry| artifact.code[entry..].starts_with(&C_ENTRY_MARK));
        names.extend(entry.map(|entry| (entry as u64, format!("&{name}"))));
    }
    for function in &artifact.functions {
        let operands = |it: Instruction| (0..it.op_count()).filter_map(move |operand| named_address(&it, operand));
        for address in decode(artifact, function).flat_map(operands) {
            names.entry(address).or_insert_with(|| format!(".{:04x}", address - u64::from(function.code.start)));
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
    move |instruction| {
        let mut text = String::new();
        formatter.format(instruction, &mut text);
        match (layout_keyed_by(artifact, instruction), text.rsplit_once(' ')) {
            (Some(layout), Some((start, _))) => format!("{start} key({layout})"),
            _ => text,
        }
    }
}

/// The layout whose key the loader puts at the instruction's end.
fn layout_keyed_by(artifact: &Artifact, instruction: &Instruction) -> Option<String> {
    let start =
        artifact.layout_keys[artifact.layout_keys.binary_search(&instruction.next_ip32().checked_sub(4)?).ok()?];
    let address = u32::from_le_bytes(*artifact.code[start as usize..].first_chunk()?);
    let (name, offset) = artifact.globals[..artifact.globals.partition_point(|&(_, start)| start <= address)].last()?;
    Some(if address == *offset { format!("@{name}") } else { format!("@{name}+{}", address - offset) })
}
