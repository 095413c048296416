//! What Sidle knows of a program whose code LLVM makes, and the artifact that it gives together with LLVM's tables.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sidle_abi::artifact::{MIN_CALL_DISTANCE, Safepoint};
use sidle_abi::convention::STACK;
use sidle_abi::stack_map::{Root, RootTable, StackMap};
use sidle_abi::{Artifact, ThreadContext, WORD, saved};

use crate::frames::{self, Frames, Rule};
use crate::pads::{self, Pads};
use crate::stack_maps::{self, Place, Record};
use crate::{Error, Sections};

/// Emitted code has the context's offsets in it.
const VERSION: (&str, usize) = (env!("CARGO_PKG_VERSION"), size_of::<ThreadContext>());

#[derive(Default, Serialize, Deserialize)]
pub struct Description {
    /// It lacks all that depends on the code. Its `code` is only the *table*, which holds the imports and the layout
    /// keys. Its stack maps are what each statepoint's starts as, by the lower half of its id. Their slots count from the
    /// statepoint's one deopt value, which is an alloca.
    #[serde(skip)]
    pub artifact: Artifact,
    pub patches: Vec<Patch>,
    /// The name of the default collector.
    pub collector: String,
    /// What the program uses of C's, in the order in which its `main` lists their addresses.
    pub c_names: Vec<String>,
}

/// A number in the data that lacks the address of some code.
#[derive(Serialize, Deserialize)]
pub struct Patch {
    pub is_thread_local: bool,
    pub offset: u32,
    pub bytes: u8,
    pub is_subtracted: bool,
}

/// Where a linker has put things. The emitted IR lists these in this order.
pub struct Addresses<'a> {
    pub data: u64,
    pub table: u64,
    /// The first of the stubs, which come before the functions.
    pub enter: u64,
    pub unwind: u64,
    pub functions: &'a [u64],
    pub patches: &'a [u64],
}

impl Description {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(&(VERSION, self, saved::encode(self.artifact.clone()))).expect("it is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Result<Description, Error> {
        let rest = postcard::take_from_bytes::<(&str, usize)>(bytes).ok().filter(|&(version, _)| version == VERSION);
        let (description, artifact) =
            rest.and_then(|(_, rest)| postcard::from_bytes(rest).ok()).ok_or(Error::OtherVersion)?;
        Ok(Description { artifact: saved::decode(artifact), ..description })
    }

    /// How long the list of addresses is.
    pub fn address_count(&self) -> usize {
        4 + self.artifact.functions.len() + self.patches.len()
    }

    pub fn addresses<'a>(&self, list: &'a [u64]) -> Addresses<'a> {
        let (&[data, table, enter, unwind], rest) = list.split_first_chunk().expect("every list has these");
        let (functions, patches) = rest.split_at(self.artifact.functions.len());
        Addresses { data, table, enter, unwind, functions, patches }
    }

    /// Gives the artifact, but for its code, its source map and its watermark stubs. Its offsets count from `start`.
    pub fn complete(mut self, addresses: &Addresses, start: u64, sections: Sections) -> Result<Artifact, Error> {
        self.patch(addresses);
        let (mut artifact, offset) = (self.artifact, |address: u64| (address - start) as u32);
        (artifact.enter, artifact.unwind) = (offset(addresses.enter), offset(addresses.unwind));
        let maps = std::mem::take(&mut artifact.stack_maps);
        let (frames, mut known) = (Frames::new(sections(frames::SECTION))?, FxHashMap::default());
        let records = stack_maps::read(sections(stack_maps::SECTION).bytes)?;
        for (function, &address) in artifact.functions.iter_mut().zip(addresses.functions) {
            let found = frames.function_at(address)?;
            let found = found.ok_or(Error::Unusable { address, reason: "`.eh_frame` has no entry for it" })?;
            function.code = offset(found.code.start)..offset(found.code.end);
            let sizes = found.rules.iter().map(|(start, rule)| (offset(*start), frame_bytes(rule)));
            function.frame_bytes = sizes.clone().filter_map(|(_, bytes)| bytes).max().unwrap_or(0);
            artifact.frame_sizes.extend(sizes);
            artifact.unwinding.extend(found.steps(start));

            let pads = Pads::of(&found, sections(pads::SECTION))?;
            let [first, end] = [address, found.code.end].map(|at| records.partition_point(|it| it.address <= at));
            for record in &records[first..end] {
                let return_offset = offset(record.address);
                if artifact.safepoints.last().is_some_and(|last| last.return_offset + MIN_CALL_DISTANCE > return_offset)
                {
                    return Err(record.unusable("it is too close to the call before it"));
                }
                let mut map = stack_map(record, found.rule_at(record.address - 1), &maps)?;
                map.landing_pad = pads.after(record.address).map(|pad| pad.wrapping_sub(record.address) as i32);
                let map = *known.entry(map).or_insert_with_key(|map| {
                    artifact.stack_maps.push(map.clone());
                    artifact.stack_maps.len() as u32 - 1
                });
                artifact.safepoints.push(Safepoint { return_offset, map });
            }
        }
        Ok(artifact)
    }

    /// Adds offsets from the data, since the loader adds its address.
    fn patch(&mut self, addresses: &Addresses) {
        for (patch, address) in self.patches.iter().zip(addresses.patches) {
            let segment =
                if patch.is_thread_local { &mut self.artifact.thread_locals } else { &mut self.artifact.data };
            let run = segment.contents.partition_point(|&(start, _)| start <= patch.offset) - 1;
            let (start, bytes) = &mut segment.contents[run];
            let (number, mut word) = (&mut bytes[(patch.offset - *start) as usize..][..patch.bytes.into()], [0; WORD]);
            word[..number.len()].copy_from_slice(number);
            let term = address.wrapping_sub(addresses.data);
            let sum =
                u64::from_le_bytes(word).wrapping_add(if patch.is_subtracted { term.wrapping_neg() } else { term });
            number.copy_from_slice(&sum.to_le_bytes()[..number.len()]);
        }
    }
}

/// From the stack pointer to the return address.
fn frame_bytes(rule: &Rule) -> Option<u32> {
    let (_, end) = rule.end.filter(|&(register, _)| register == STACK)?;
    (end - WORD as i64).try_into().ok()
}

fn stack_map(record: &Record, rule: &Rule, maps: &[StackMap]) -> Result<StackMap, Error> {
    let foreign = || record.unusable("`llc` was given an option that changes frames; give it only -O2 and -filetype");
    let (statepoint, frame_bytes) = record.statepoint()?.zip(frame_bytes(rule)).ok_or_else(foreign)?;
    let slot = |place| match place {
        Place::Memory(STACK, offset @ 0..) => Ok(offset as u32),
        Place::Memory(..) | Place::Register(_) => Err(foreign()),
    };
    let mut map = maps.get(record.id as u32 as usize).ok_or_else(foreign)?.clone();
    if let &[alloca] = statepoint.deopt {
        let start = slot(record.alloca(alloca)?)?;
        for root in &mut map.bases {
            let Root::Slot(offset) = root else { return Err(foreign()) };
            *offset += start;
        }
        map.tables.iter_mut().for_each(|RootTable { start: offset, .. }| *offset += start);
    }
    for base in statepoint.bases {
        map.bases.push(Root::Slot(slot(base)?));
    }
    for (derived, base) in statepoint.derived {
        map.derived.push((Root::Slot(slot(derived)?), Root::Slot(slot(base)?)));
    }
    let from_stack_pointer = |from_end: i64| (i64::from(frame_bytes) + WORD as i64 + from_end) as u32;
    let saved_registers = rule.saved.iter().map(|&(register, at)| (register, from_stack_pointer(at))).collect();
    Ok(StackMap { frame_bytes, saved_registers, ..map })
}
