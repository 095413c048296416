//! The object that an executable is linked from.
//!
//! ```text
//! | the runtime, and the description | ... | .sidle.gap | .sidle.bss | .sidle.text |
//! ```
//!
//! An image's parts reach each other by distances that are already filled in, so the linker is told where both go. The
//! runtime then loads the image where it lies, from the description.

use std::path::Path;

use object::write::SectionId;
use object::{SectionKind, SymbolKind, SymbolScope, elf};
use sidle_abi::Artifact;

use crate::writer::{DATA, TEXT, Writer};

/// The runtime's function `(argc, argv, description, its length, code)`.
const ENTRY: &str = "sidle_run_saved";

/// More than an unoptimised runtime takes.
const RUNTIME_BYTES: usize = 32 << 20;

/// `perf` finds a symbol by its place in the file, and takes the runtime's zeroed variables to be in what follows the other
/// ones there. This keeps the code away from that.
const GAP: &str = ".sidle.gap";
const GAP_BYTES: usize = 16 << 10;

pub struct Linkable {
    pub object: Vec<u8>,
    /// What the linker must be told.
    pub flags: Vec<String>,
}

/// `description` is for the runtime. Relative names of source files count from `folder`.
pub fn for_linker(artifact: &Artifact, description: &[u8], folder: &Path) -> Linkable {
    let mut writer = Writer::new(artifact, None, folder);
    // Were it read-only, lld would join it to the headers, and fill the file with the room between.
    let gap = writer.object.add_section(Vec::new(), GAP.into(), SectionKind::Data);
    writer.object.set_section_data(gap, vec![0; GAP_BYTES], 1);
    add_main(&mut writer, description, gap);
    // An object without this asks for an executable stack.
    writer.object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    let object = writer.finish();
    // All else that the object holds comes before the image.
    let data = (RUNTIME_BYTES + object.len()).next_multiple_of(artifact.data.alignment);
    let flags = vec![
        format!("--section-start={GAP}={:#x}", data - GAP_BYTES),
        format!("--section-start={DATA}={data:#x}"),
        format!("--section-start={TEXT}={:#x}", data + artifact.origin as usize),
        // To a debugger, `main` is then the program's, where backtraces end.
        "--wrap=main".into(),
    ];
    Linkable { object, flags }
}

/// C's `main`, which adds three arguments and goes on to the runtime.
fn add_main(writer: &mut Writer, description: &[u8], gap: SectionId) {
    let saved = writer.object.add_section(Vec::new(), b".rodata.sidle".into(), SectionKind::ReadOnlyData);
    writer.object.set_section_data(saved, description.to_vec(), 1);
    let [saved, gap, data, text] =
        [saved, gap, writer.data, writer.text].map(|section| writer.object.section_symbol(section));
    let entry = writer.add_symbol(ENTRY, SymbolKind::Text, SymbolScope::Dynamic, None, 0, 0);

    let section = writer.object.add_section(Vec::new(), b".text".into(), SectionKind::Text);
    let mov_rcx = [&[0x48, 0xb9][..], &(description.len() as u64).to_le_bytes()].concat();
    let (mut code, lea_rdx, lea_r8, jmp) = (mov_rcx, &[0x48, 0x8d, 0x15][..], &[0x4c, 0x8d, 0x05][..], &[0xe9][..]);
    for (opcode, kind, target) in
        [(lea_rdx, elf::R_X86_64_PC32, saved), (lea_r8, elf::R_X86_64_PC32, text), (jmp, elf::R_X86_64_PLT32, entry)]
    {
        code.extend(opcode);
        writer.relocate(section, code.len(), kind, target, -4);
        code.extend([0; 4]);
    }
    // The linker drops a section that nothing refers to.
    for kept in [gap, data] {
        writer.relocate(section, 0, elf::R_X86_64_NONE, kept, 0);
    }
    writer.add_symbol("__wrap_main", SymbolKind::Text, SymbolScope::Linkage, Some(section), 0, code.len());
    writer.object.set_section_data(section, code, 1);
}
