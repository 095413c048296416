//! What every object has: the two parts of the image, their symbols, and the sections of DWARF.

use std::path::Path;

use gimli::LittleEndian;
use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, RelocationTarget, Sections};
use object::write::{self, Object, SectionId, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use rustc_hash::FxHashMap;
use sidle_abi::Artifact;
use sidle_abi::artifact::PAGE;
use sidle_abi::source_map::ENTRY_FRAME;

use crate::frames::{self, Reader};
use crate::lines;

pub const DATA: &str = ".sidle.bss";
pub const TEXT: &str = ".sidle.text";

pub struct Writer {
    pub object: Object<'static>,
    pub data: SectionId,
    pub text: SectionId,
    /// The address of the code, unless a linker is to choose it.
    address: Option<u64>,
}

/// A section as `gimli` writes it.
#[derive(Clone)]
pub struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

pub fn new_object() -> Object<'static> {
    Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little)
}

/// The address of an offset in the code.
pub fn in_code(offset: u32) -> Address {
    Address::Symbol { symbol: 0, addend: offset.into() }
}

/// A name in ELF or DWARF is not empty, and ends at a zero.
pub fn spelt(name: &str) -> Vec<u8> {
    if name.is_empty() { b"?".to_vec() } else { name.replace(char::is_control, "?").into_bytes() }
}

impl Writer {
    pub fn new(artifact: &Artifact, address: Option<u64>, folder: &Path) -> Writer {
        let mut object = new_object();
        object.add_file_symbol(spelt(&artifact.file_name));
        let data = object.add_section(Vec::new(), DATA.into(), SectionKind::UninitializedData);
        object.append_section_bss(
            data,
            (artifact.origin - artifact.follows.data).into(),
            artifact.data.alignment as u64,
        );
        let text = match address {
            // The loader changes the rights of whole pages, so nothing else may lie in them.
            None => {
                let text = object.add_section(Vec::new(), TEXT.into(), SectionKind::Text);
                let mut code = artifact.code.clone();
                code.resize(code.len().next_multiple_of(PAGE), 0);
                object.set_section_data(text, code, PAGE as u64);
                text
            }
            Some(_) => {
                let text = object.add_section(Vec::new(), TEXT.into(), SectionKind::UninitializedData);
                object.append_section_bss(text, code_bytes(artifact).into(), 1);
                let sh_flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
                *object.section_flags_mut(text) = SectionFlags::Elf { sh_type: elf::SHT_NOBITS, sh_flags };
                text
            }
        };
        let mut writer = Writer { object, data, text, address };
        writer.name_image(artifact);
        writer.describe(artifact, folder);
        writer
    }

    /// The symbols are local, so a program may use any name that the runtime or C does.
    fn name_image(&mut self, artifact: &Artifact) {
        for (code, name) in artifact.named_code().filter(|(code, _)| !code.is_empty()) {
            // `break main` is to stop only in the function that the source calls so, and `bt` is to end there.
            let in_source = artifact.source_frames(code.start).pop().map(|frame| frame.function);
            let name = &in_source.filter(|it| it == "main" || it == ENTRY_FRAME).unwrap_or(name);
            self.add_symbol(name, SymbolKind::Text, SymbolScope::Compilation, Some(self.text), code.start, code.len());
        }
        // `perf` ignores labels. It would take objects, which have no place in the file, for code that has.
        for (name, offset) in &artifact.globals {
            self.add_symbol(name, SymbolKind::Label, SymbolScope::Compilation, Some(self.data), *offset, 0);
        }
    }

    /// One in no section is another object's.
    pub fn add_symbol(
        &mut self,
        name: &str,
        kind: SymbolKind,
        scope: SymbolScope,
        section: Option<SectionId>,
        offset: u32,
        bytes: usize,
    ) -> SymbolId {
        let (name, value, size) = (spelt(name), offset.into(), bytes as u64);
        let section = section.map_or(SymbolSection::Undefined, SymbolSection::Section);
        self.object.add_symbol(Symbol {
            name,
            value,
            size,
            kind,
            scope,
            weak: false,
            section,
            flags: SymbolFlags::None,
        })
    }

    fn describe(&mut self, artifact: &Artifact, folder: &Path) {
        let mut sections = Sections::new(Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
        let mut written = lines::unit(artifact, folder).write(&mut sections);
        written = written.and(frames::table(artifact, Reader::Debugger).write_debug_frame(&mut sections.debug_frame));
        if self.address.is_none() {
            written = written.and(frames::table(artifact, Reader::Process).write_eh_frame(&mut sections.eh_frame));
        }
        written.expect("DWARF can say all that an artifact does");

        let mut filled = Vec::new();
        let Ok(()) = sections.for_each(|name, section| {
            filled.extend(Some((name, section)).filter(|_| !section.bytes.slice().is_empty()));
            Ok::<_, std::convert::Infallible>(())
        });
        let add = |&(name, _): &(gimli::SectionId, _)| {
            let kind = if name == gimli::SectionId::EhFrame { SectionKind::ReadOnlyData } else { SectionKind::Debug };
            (name, self.object.add_section(Vec::new(), name.name().into(), kind))
        };
        let ids = FxHashMap::from_iter(filled.iter().map(add));
        for (name, Section { bytes, relocations }) in filled {
            let alignment = if name == gimli::SectionId::EhFrame { 8 } else { 1 };
            self.object.set_section_data(ids[&name], bytes.slice().to_vec(), alignment);
            relocations.iter().for_each(|relocation| self.resolve(ids[&name], relocation, &ids));
        }
    }

    /// Fills in an address or an offset, or leaves that to the linker.
    fn resolve(&mut self, section: SectionId, relocation: &Relocation, ids: &FxHashMap<gimli::SectionId, SectionId>) {
        let &Relocation { offset, size, target, addend, eh_pe } = relocation;
        let (target, start) = match target {
            RelocationTarget::Symbol(_) => (self.text, self.address),
            RelocationTarget::Section(name) => (ids[&name], self.address.and(Some(0))),
        };
        if let Some(start) = start {
            let (bytes, size) = (start.wrapping_add_signed(addend).to_le_bytes(), usize::from(size));
            return self.object.section_mut(section).data_mut()[offset..][..size].copy_from_slice(&bytes[..size]);
        }
        let kind = match size {
            _ if eh_pe.is_some_and(|it| it.application() == gimli::DW_EH_PE_pcrel) => elf::R_X86_64_PC32,
            4 => elf::R_X86_64_32,
            _ => elf::R_X86_64_64,
        };
        let symbol = self.object.section_symbol(target);
        self.relocate(section, offset, kind, symbol, addend);
    }

    pub fn relocate(
        &mut self,
        section: SectionId,
        offset: usize,
        r_type: elf::RelocationType,
        symbol: SymbolId,
        addend: i64,
    ) {
        let relocation =
            write::Relocation { offset: offset as u64, symbol, addend, flags: RelocationFlags::Elf { r_type } };
        self.object.add_relocation(section, relocation).expect("it is one of x86-64's");
    }

    pub fn finish(self) -> Vec<u8> {
        self.object.write().expect("the sections and symbols are ordinary ones")
    }
}

/// As far as instructions go.
pub fn code_bytes(artifact: &Artifact) -> u32 {
    artifact.functions.last().map_or(artifact.watermark_stubs, |last| last.code.end)
}
