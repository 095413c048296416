//! Unwind tables: an artifact's [`Step`]s as DWARF's call frame information.

use std::ops::Range;

use gimli::write::{CallFrameInstruction, CommonInformationEntry, Expression, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Format, X86_64};
use sidle_abi::artifact::{Function, Safepoint, WATERMARK_STUB_BYTES};
use sidle_abi::convention::Register;
use sidle_abi::unwinding::Step;
use sidle_abi::{Artifact, WORD};

use crate::writer::in_code;

/// DWARF counts from just above the return address.
const RETURN_ADDRESS_BYTES: i32 = WORD as i32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// It reads `.debug_frame` before `.eh_frame`.
    Debugger,
    /// Its exceptions follow `.eh_frame`, and must find the stack's end at each way into compiled code.
    Process,
}

pub fn table(artifact: &Artifact, reader: Reader) -> FrameTable {
    let encoding = Encoding { address_size: WORD as u8, format: Format::Dwarf32, version: 1 };
    let mut common = CommonInformationEntry::new(encoding, 1, -(WORD as i8), X86_64::RA);
    common.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, RETURN_ADDRESS_BYTES));
    common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -RETURN_ADDRESS_BYTES));
    if reader == Reader::Process {
        common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    }
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    let mut add = |code: Range<u32>, steps: &[(u32, Step)]| {
        let mut entry = FrameDescriptionEntry::new(in_code(code.start), code.len() as u32);
        for &(offset, step) in steps {
            instruction(step, reader).into_iter().for_each(|it| entry.add_instruction(offset - code.start, it));
        }
        table.add_fde(common, entry);
    };
    for (code, _) in artifact.named_code() {
        if !code.is_empty() && !code.contains(&artifact.watermark_stubs) {
            add(code.clone(), steps_in(artifact, code));
        }
    }
    for function in &artifact.functions {
        let (stubs, _) = watermark_stubs(artifact, function);
        if !stubs.is_empty() {
            add(
                stubs.clone(),
                &[(stubs.start, Step::Above(sidle_abi::convention::STACK, function.frame_bytes as i32))],
            );
        }
    }
    table
}

pub fn steps_in(artifact: &Artifact, code: Range<u32>) -> &[(u32, Step)] {
    let [first, end] = [code.start, code.end].map(|bound| artifact.unwinding.partition_point(|it| it.0 < bound));
    &artifact.unwinding[first..end]
}

/// A function's safepoints, and where their watermark stubs lie.
///
/// A stub's address stands on the stack for its safepoint's, so it is described as that place in the function. What is
/// looked up is the byte before a return address, so each description starts a byte early.
pub fn watermark_stubs<'a>(artifact: &'a Artifact, function: &Function) -> (Range<u32>, &'a [Safepoint]) {
    let index = |bound| artifact.safepoints.partition_point(|it| it.return_offset <= bound);
    let (first, end) = (index(function.code.start), index(function.code.end));
    let start_of = |index| artifact.watermark_stubs - 1 + (index * WATERMARK_STUB_BYTES) as u32;
    (start_of(first)..start_of(end), &artifact.safepoints[first..end])
}

fn instruction(step: Step, reader: Reader) -> Option<CallFrameInstruction> {
    match step {
        Step::Above(register, bytes) => Some(CallFrameInstruction::Cfa(number(register), bytes + RETURN_ADDRESS_BYTES)),
        Step::AboveStored { register, offset, bytes } => {
            let mut place = Expression::new();
            place.op_breg(number(register), offset.into());
            place.op_deref();
            place.op_consts((bytes + RETURN_ADDRESS_BYTES).into());
            place.op(gimli::DW_OP_plus);
            Some(CallFrameInstruction::CfaExpression(place))
        }
        Step::Saved(register, bytes) => {
            Some(CallFrameInstruction::Offset(number(register), -bytes - RETURN_ADDRESS_BYTES))
        }
        Step::FromC => (reader == Reader::Process).then_some(CallFrameInstruction::Undefined(X86_64::RA)),
        Step::Switch | Step::PrologueEnd => None,
    }
}

/// The System V ABI numbers the first eight in another order than the hardware does.
fn number(register: Register) -> gimli::Register {
    const FIRST: [gimli::Register; 8] =
        [X86_64::RAX, X86_64::RCX, X86_64::RDX, X86_64::RBX, X86_64::RSP, X86_64::RBP, X86_64::RSI, X86_64::RDI];
    FIRST.get(register.index()).copied().unwrap_or(gimli::Register(register.0.into()))
}
