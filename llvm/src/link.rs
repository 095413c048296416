//! Links llc's object alone, which names nothing outside itself, to an artifact.
//!
//! ```text
//! image   | data | padding | table | watermark stubs | stubs | functions | constants |
//!         0                code_start
//! ```
//!
//! The sections that only describe the code get addresses beyond it, and are dropped once they have been read.

use std::borrow::Cow;

use object::read::elf::ElfFile64;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionIndex, SymbolKind,
};
use rustc_hash::FxHashMap;
use sidle_abi::artifact::{PAGE, Stub, WATERMARK_STUB_BYTES};
use sidle_abi::unwinding::Step;
use sidle_abi::{Artifact, WORD};
use sidle_jit::shared::{WATERMARK_STUBS, write_watermark_stubs};
use sidle_tables::frames::{self, Frames};
use sidle_tables::lines::Lines;
use sidle_tables::{Description, Section, stack_maps};

use crate::Error;
use crate::write::{ADDRESSES_SECTION, DATA_SECTION, TABLE_SECTION};

/// How `stubs.s` starts the name of a place that a call from one stack to the other returns to.
const SWITCH: &str = "sidle.switch.";

type Sections<'a> = FxHashMap<SectionIndex, Placed<'a>>;
type File<'a> = ElfFile64<'a, LittleEndian>;

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Error {
        Error::Object(error.to_string())
    }
}

struct Placed<'a> {
    name: &'a str,
    address: u64,
    bytes: Cow<'a, [u8]>,
}

fn is_kept(section: &str) -> bool {
    section == ".text" || section.starts_with(".rodata")
}

pub fn link(object: &[u8], mut description: Description) -> Result<Artifact, Error> {
    let file = File::parse(object)?;
    let records = file.section_by_name(stack_maps::SECTION).map_or(Ok(&[][..]), |section| section.data())?;
    let watermark_stubs = description.artifact.code.len() + WATERMARK_STUB_BYTES;
    let reserved = watermark_stubs + stack_maps::read(records)?.len() * WATERMARK_STUB_BYTES;

    let data = &mut description.artifact.data;
    let kept = file.sections().filter(|section| section.name().is_ok_and(is_kept));
    data.alignment = kept.map(|section| section.align() as usize).fold(data.alignment.max(PAGE), usize::max);
    let start = data.bytes.next_multiple_of(data.alignment) as u64;
    let mut sections = place(&file, start, start + reserved as u64)?;
    let code_relocations = relocate(&file, &mut sections, start)?;

    let section = |name: &str| {
        let found = sections.values().find(|section| section.name == name);
        found.map_or_else(Section::default, |it| Section { address: it.address, bytes: &it.bytes })
    };
    let list = Vec::from_iter(section(ADDRESSES_SECTION).bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes));
    let addresses = description.addresses(&list);
    let mut artifact = description.complete(&addresses, start, &section)?;
    let functions = artifact.functions.iter().map(|function| function.code.clone());
    artifact.source_map = Lines::new(&section)?.source_map(start, functions)?;
    for Placed { address, bytes, .. } in sections.values().filter(|section| is_kept(section.name)) {
        let offset = (address - start) as usize;
        artifact.code.resize(artifact.code.len().max(offset + bytes.len()), 0);
        artifact.code[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    (artifact.origin, artifact.code_start, artifact.code_relocations) = (start as u32, start as u32, code_relocations);
    artifact.watermark_stubs = watermark_stubs as u32;
    write_watermark_stubs(&mut artifact);

    describe_stubs(&mut artifact, &file, &sections, &Frames::new(section(frames::SECTION))?)?;
    Ok(artifact)
}

/// Gives tools their names, and the way through their frames.
fn describe_stubs(artifact: &mut Artifact, file: &File, sections: &Sections, frames: &Frames) -> Result<(), Error> {
    let (start, mut stubs) = (
        u64::from(artifact.code_start),
        vec![("Table", 0), (WATERMARK_STUBS, artifact.watermark_stubs - WATERMARK_STUB_BYTES as u32)],
    );
    for symbol in file.symbols() {
        let Some(home) = symbol.section_index() else { continue };
        let (name, address) = (symbol.name()?, sections[&home].address + symbol.address());
        let offset = address.wrapping_sub(start) as u32;
        if name.starts_with(SWITCH) {
            artifact.unwinding.push((offset, Step::Switch));
        } else if symbol.kind() == SymbolKind::Text && artifact.function_at(offset).is_none() {
            stubs.push((name, offset));
            artifact.unwinding.extend(frames.function_at(address)?.iter().flat_map(|stub| stub.steps(start)));
        }
    }
    artifact.stubs =
        stubs.into_iter().map(|(name, start)| Stub { name: name.into(), start, is_declared: false }).collect();
    artifact.stubs.sort_by_key(|stub| stub.start);
    artifact.unwinding.sort_by_key(|&(offset, _)| offset);
    Ok(())
}

/// Gives each section its offset in the image.
fn place<'a>(file: &File<'a>, table: u64, mut next: u64) -> Result<Sections<'a>, Error> {
    let (mut in_order, mut placed) = (Vec::from_iter(file.sections()), FxHashMap::default());
    in_order.sort_by_key(|section| !section.name().is_ok_and(is_kept));
    for section in in_order {
        let name = section.name()?;
        let address = match name {
            TABLE_SECTION => table,
            // DWARF's sections refer to each other by offsets.
            _ if name == DATA_SECTION || name.starts_with(".debug") => 0,
            _ => next.next_multiple_of(section.align().max(1)),
        };
        next = next.max(address + section.data()?.len() as u64 * u64::from(address > 0));
        placed.insert(section.index(), Placed { name, address, bytes: section.data()?.into() });
    }
    if i32::try_from(next).is_ok() { Ok(placed) } else { Err(Error::TooLarge) }
}

/// Gives the words of the code, which starts at `start`, that hold an offset into the image.
fn relocate(file: &File, sections: &mut Sections, start: u64) -> Result<Vec<u32>, Error> {
    let mut addresses = Vec::new();
    for section in file.sections() {
        for (offset, relocation) in section.relocations() {
            let unknown = || Error::Object(format!("it has the relocation {:?}", relocation.flags()));
            let RelocationTarget::Symbol(symbol) = relocation.target() else { return Err(unknown()) };
            let symbol = file.symbol_by_index(symbol)?;
            let Some(home) = symbol.section_index() else {
                return Err(Error::Object(format!("it calls `{}`, which the IR does not", symbol.name()?)));
            };
            let target = (sections[&home].address + symbol.address()).wrapping_add_signed(relocation.addend());
            let placed = sections.get_mut(&section.index()).expect("each section is placed");
            let (place, bytes) = (placed.address + offset, usize::from(relocation.size() / 8));
            let value = match relocation.kind() {
                RelocationKind::Relative | RelocationKind::PltRelative => target.wrapping_sub(place),
                RelocationKind::Absolute if !is_kept(placed.name) => target,
                RelocationKind::Absolute if bytes == WORD => {
                    addresses.push((place - start) as u32);
                    target
                }
                _ => return Err(unknown()),
            };
            placed.bytes.to_mut()[offset as usize..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
        }
    }
    Ok(addresses)
}
