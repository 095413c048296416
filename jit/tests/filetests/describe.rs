//! An artifact as the text that a file expects. Offsets in the code count from a function, so stubs may change size.

use sidle_abi::artifact::{Import, Segment, WATERMARK_STUB_BYTES};
use sidle_abi::crossing::{C_ENTRY_BYTES, C_ENTRY_MARK};
use sidle_abi::{Artifact, WORD};

/// The listing, without source lines.
pub fn assembly(artifact: &Artifact) -> String {
    let mut listing = String::new();
    sidle_jit::write_assembly(artifact, &mut listing).unwrap();
    listing
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("  ;"))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// What a loader is given beside the instructions.
pub fn tables(artifact: &Artifact) -> String {
    let mut lines = segment(artifact, "data", &artifact.data);
    lines.extend(segment(artifact, "thread-locals", &artifact.thread_locals));
    lines.extend(artifact.globals.iter().map(|(name, offset)| format!("@{name} at {offset}")));
    lines.extend(artifact.static_objects.iter().map(|object| format!("{object:?}")));
    lines.push(format!("code at {}", artifact.code_start));
    for &offset in &artifact.code_relocations {
        let target = place(artifact, word(&artifact.code, offset));
        lines.push(format!("  relocation at {} to {target}", in_code(artifact, offset)));
    }
    for (offset, import) in &artifact.imports {
        assert_eq!(word(&artifact.code, *offset), 0, "the loader fills in an import");
        if matches!(import, Import::Builtin(_) | Import::C(_)) {
            let stub = artifact.stubs.iter().rfind(|stub| stub.start <= *offset).unwrap();
            lines.push(format!("  the stub of @{} imports {import:?}", stub.name));
        }
    }
    lines.extend(artifact.host_functions.iter().map(|it| format!("  host function @{}: {:?}", it.name, it.signature)));
    for (index, safepoint) in artifact.safepoints.iter().enumerate() {
        let stub = artifact.watermark_stubs as usize + index * WATERMARK_STUB_BYTES + 5;
        let [0xe9, distance @ ..] = *artifact.code[stub..].first_chunk::<5>().unwrap() else { panic!("no `jmp`") };
        let [at, target] =
            [safepoint.return_offset, stub as u32 + 5 + u32::from_le_bytes(distance)].map(|it| in_code(artifact, it));
        lines.push(format!("  safepoint at {at} has map {}; its watermark stub jumps to {target}", safepoint.map));
    }
    lines.extend(artifact.stack_maps.iter().enumerate().map(|(index, map)| format!("  map {index}: {map}")));
    lines.join("\n")
}

fn segment(artifact: &Artifact, name: &str, segment: &Segment) -> Vec<String> {
    if segment.bytes == 0 {
        return Vec::new();
    }
    let mut lines = vec![format!("{name} of {} bytes, aligned to {}", segment.bytes, segment.alignment)];
    for (start, bytes) in &segment.contents {
        for (offset, piece) in (*start..).step_by(WORD).zip(bytes.chunks(WORD)) {
            match segment.relocations.contains(&offset) {
                true => lines.push(format!("  {offset}: relocation to {}", place(artifact, word(piece, 0)))),
                false if piece == [0; WORD] => {}
                false => lines.push(format!("  {offset}: {piece:?}")),
            }
        }
    }
    lines.push(format!("  {} bytes stored", segment.contents.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()));
    lines.extend(segment.imports.iter().map(|(offset, name)| format!("  import of @{name} at {offset}")));
    lines.extend(segment.roots.iter().map(|offset| format!("  root at {offset}")));
    lines
}

fn word(bytes: &[u8], offset: u32) -> u32 {
    u64::from_le_bytes(*bytes[offset as usize..].first_chunk().unwrap()).try_into().unwrap()
}

/// An offset into the image.
fn place(artifact: &Artifact, offset: u32) -> String {
    offset.checked_sub(artifact.code_start).map_or(format!("data+{offset}"), |offset| in_code(artifact, offset))
}

fn in_code(artifact: &Artifact, offset: u32) -> String {
    if let Some(next) = artifact.functions.iter().find(|function| function.code.start == offset + C_ENTRY_BYTES as u32)
        && artifact.code[offset as usize..].starts_with(&C_ENTRY_MARK)
    {
        return format!("the C entry of @{}", next.name);
    }
    let function = artifact.functions.iter().rfind(|function| function.code.start <= offset).unwrap();
    format!("@{}+{:#x}", function.name, offset - function.code.start)
}
