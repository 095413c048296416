//! `.eh_frame`. A stack map has one size for a function's frame, which leaves out pushed arguments and dynamic allocas,
//! and holds only at statepoints. These rules hold at every instruction.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, FrameDescriptionEntry, LittleEndian, Pointer, RegisterRule,
    UnwindContext, UnwindSection, X86_64,
};
use sidle_abi::WORD;
use sidle_abi::convention::Register;
use sidle_abi::unwinding::Step;

use crate::{Error, Reader, Section};

pub const SECTION: &str = ".eh_frame";

pub struct Frames<'a> {
    section: EhFrame<Reader<'a>>,
    bases: BaseAddresses,
    /// By ascending address.
    entries: Vec<FrameDescriptionEntry<Reader<'a>>>,
}

pub struct Function {
    pub code: Range<u64>,
    /// The address of its part of `.gcc_except_table`.
    pub pads: Option<u64>,
    personality: Option<Pointer>,
    /// Each with the address from which it holds, in ascending order.
    pub rules: Vec<(u64, Rule)>,
}

/// A frame's *end* is the address just above its return address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// At an offset from a register. `None` if that or a saved register takes a computation to find, as in the frame of
    /// a signal.
    pub end: Option<(Register, i64)>,
    /// The caller's registers, each at an offset from the end.
    pub saved: Vec<(Register, i64)>,
    /// A landing pad expects the stack pointer to be this much higher than its call had it.
    pub pushed_bytes: u64,
    /// The frame is its thread's first.
    pub is_outermost: bool,
}

impl<'a> Frames<'a> {
    pub fn new(Section { address, bytes }: Section<'a>) -> Result<Frames<'a>, Error> {
        let (section, bases) = (EhFrame::new(bytes, LittleEndian), BaseAddresses::default().set_eh_frame(address));
        let (mut all, mut entries) = (section.entries(&bases), Vec::new());
        while let Some(entry) = all.next()? {
            if let CieOrFde::Fde(partial) = entry {
                entries.push(partial.parse(EhFrame::cie_from_offset)?);
            }
        }
        entries.sort_unstable_by_key(FrameDescriptionEntry::initial_address);
        Ok(Frames { section, bases, entries })
    }

    fn entry_at(&self, address: u64) -> Option<&FrameDescriptionEntry<Reader<'a>>> {
        let before = &self.entries[..self.entries.partition_point(|entry| entry.initial_address() <= address)];
        before.last().filter(|entry| entry.contains(address))
    }

    pub fn covers(&self, address: u64) -> bool {
        self.entry_at(address).is_some()
    }

    pub fn function_at(&self, address: u64) -> Result<Option<Function>, Error> {
        let Some(entry) = self.entry_at(address) else { return Ok(None) };
        let (mut context, mut rules) = (UnwindContext::new(), Vec::new());
        let mut rows = entry.rows(&self.section, &self.bases, &mut context)?;
        while let Some(row) = rows.next_row()? {
            let end = match *row.cfa() {
                CfaRule::RegisterAndOffset { register, offset } => crate::register(register.0).zip(Some(offset)),
                CfaRule::Expression(_) => None,
            };
            let mut rule = Rule { end, saved: Vec::new(), pushed_bytes: row.saved_args_size(), is_outermost: false };
            for (register, how) in row.registers() {
                match (crate::register(register.0), how) {
                    (_, RegisterRule::Undefined) => rule.is_outermost |= *register == X86_64::RA,
                    (Some(register), &RegisterRule::Offset(offset)) => rule.saved.push((register, offset)),
                    (None, _) | (_, RegisterRule::SameValue) => {}
                    (Some(_), _) => rule.end = None,
                }
            }
            rules.push((row.start_address(), rule));
        }
        let pads = if let Some(Pointer::Direct(address)) = entry.lsda() { Some(address) } else { None };
        Ok(Some(Function {
            code: entry.initial_address()..entry.end_address(),
            pads,
            personality: entry.personality(),
            rules,
        }))
    }
}

impl Function {
    /// `read` gives the word at an address.
    pub fn personality(&self, read: impl FnOnce(u64) -> u64) -> Option<u64> {
        self.personality.map(|pointer| match pointer {
            Pointer::Direct(address) => address,
            Pointer::Indirect(word) => read(word),
        })
    }

    /// The rules as an artifact has them, whose code is at `start`.
    pub fn steps(&self, start: u64) -> Vec<(u32, Step)> {
        let (mut steps, mut before) = (Vec::new(), &self.rules[0].1);
        for (address, rule) in &self.rules {
            let above = rule.end.map(|(register, bytes)| Step::Above(register, bytes as i32 - WORD as i32));
            let saved = rule.saved.iter().filter(|saved| !before.saved.contains(saved));
            let saved = saved.map(|&(register, bytes)| Step::Saved(register, -(bytes as i32) - WORD as i32));
            let all = above.into_iter().chain(saved).chain(rule.is_outermost.then_some(Step::FromC));
            steps.extend(all.map(|step| ((address - start) as u32, step)));
            before = rule;
        }
        steps
    }

    /// The rule of the instruction that holds this address of the function's.
    pub fn rule_at(&self, address: u64) -> &Rule {
        &self.rules[self.rules.partition_point(|&(start, _)| start <= address) - 1].1
    }
}
