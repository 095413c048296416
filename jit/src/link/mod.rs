//! Joins a module's stubs, functions and data into an artifact, and fills in the distances between them.

mod c_stubs;
mod crossings;
pub mod data;
mod positions;
pub mod stubs;

use rustc_hash::FxHashMap;
use sidle_abi::artifact::{self, PAGE, Safepoint, Segment, Signature, WATERMARK_CODE, WATERMARK_STUB_BYTES};
use sidle_abi::builtins::Kind;
use sidle_abi::crossing::C_ENTRY_BYTES;
use sidle_abi::stack_map::StackMap;
use sidle_abi::{Artifact, MAX_EXTRA_WORDS, WORD};
use sidle_ir::{Context, Module, Scalar, Symbol, Type};

use crate::earlier::Earlier;
use crate::emit::Emitted;
use crate::layout::{Layout, Storage};
use crate::options::{Error, Host, Options};
use crate::target::Target;
use crossings::Crossings;
use stubs::Stubs;

const FUNCTION_ALIGNMENT: usize = 32;

/// `emitted` has the code of each of the module's functions.
pub fn link(
    module: &Module,
    mut emitted: Vec<Emitted>,
    layout: &Layout,
    host: &Host,
    options: &Options,
) -> Result<Artifact, Error> {
    let context = &module.context;
    let crossings = Crossings::new(module, &mut emitted, layout);
    let Stubs { mut artifact, mut offsets, relocations: of_stubs, earlier_entries, .. } =
        stubs::assemble(context, &emitted, layout, host, &crossings, options.frame_pointers);
    let safepoints: usize = emitted.iter().map(|code| code.safepoints.len()).sum();
    let mut code_bytes = artifact.code.len() + safepoints * WATERMARK_STUB_BYTES;
    let (earlier, mut alignment) = (&host.earlier, FUNCTION_ALIGNMENT);
    for (function, code) in module.functions.iter().zip(&emitted) {
        let stated = context.symbols[function.symbol].carried.stated_alignment() as usize;
        alignment = alignment.max(stated);
        let entry_bytes = crossings.entries[function.symbol].map_or(0, |_| C_ENTRY_BYTES);
        // What is stated is the alignment of the function's address.
        let start = match stated > entry_bytes && entry_bytes > 0 {
            true => code_bytes.next_multiple_of(stated) + entry_bytes,
            false => (code_bytes + entry_bytes).next_multiple_of(stated.max(FUNCTION_ALIGNMENT)),
        };
        offsets.insert(Target::Symbol(function.symbol), start as u32);
        code_bytes = start + code.bytes.len();
    }
    let (origin, code_start) = place_parts(earlier, layout.segment(Storage::Shared), alignment, code_bytes)?;
    let in_image = |target: Target| match target {
        Target::Symbol(it) | Target::Address(it) if let Some(position) = layout.earlier[it] => {
            // Every function that later code can name has a C entry.
            let has_entry = target == Target::Address(it) && context.signature(it).is_some();
            origin.wrapping_add_signed(position.0) - if has_entry { C_ENTRY_BYTES as u32 } else { 0 }
        }
        Target::Address(it) if let Some(position) = earlier_entries.get(&it) => origin + position,
        Target::Stub(stub) if let Some(position) = earlier.stub(stub) => origin + position,
        Target::Symbol(it) | Target::Address(it) if context.global(it).is_some() => layout.offsets[it] as u32,
        Target::Address(function) => {
            let entry_bytes = crossings.entries[function].map_or(0, |_| C_ENTRY_BYTES as u32);
            code_start + offsets[&Target::Symbol(function)] - entry_bytes
        }
        code => code_start + offsets[&code],
    };

    let Artifact { code, imports, host_functions, stubs, enter, unwind, watermark_stubs, unwinding, .. } = artifact;
    artifact = Artifact {
        follows: earlier.extent,
        origin,
        code_start,
        code,
        imports,
        host_functions,
        stubs,
        enter,
        unwind,
        watermark_stubs,
        unwinding,
        source_map: positions::empty_map(context),
        ..data::data_artifact(context, layout, |symbol| in_image(Target::Address(symbol)))
    };
    artifact.data.alignment = artifact.data.alignment.max(alignment).max(PAGE);
    // A new vector of zeroes takes no memory for the padding before a function with a large alignment.
    let stubs = std::mem::replace(&mut artifact.code, vec![0; code_bytes]);
    artifact.code[..stubs.len()].copy_from_slice(&stubs);
    of_stubs.into_iter().for_each(|(end, target)| set_distance(&mut artifact, end, in_image(target)));
    let c_entry = c_stubs::c_entry();
    for (function, stub) in crossings.entries.iter().filter_map(|(function, stub)| Some((function, (*stub)?))) {
        let end = offsets[&Target::Symbol(function)];
        artifact.code[end as usize - C_ENTRY_BYTES..end as usize].copy_from_slice(&c_entry);
        set_distance(&mut artifact, end, in_image(stub));
    }
    let mut known_maps = FxHashMap::default();
    for (function, emitted) in module.functions.iter().zip(emitted) {
        let start = offsets[&Target::Symbol(function.symbol)];
        place_code(&mut artifact, start, &emitted, in_image);
        positions::add_function(&mut artifact.source_map, context, function, start, &emitted.origins);
        artifact.functions.push(artifact::Function {
            name: context.symbols[function.symbol].name.clone(),
            signature: signature(context, function.symbol),
            code: start..start + emitted.code_length,
            frame_bytes: emitted.frame_bytes,
        });
        for safepoint in emitted.safepoints {
            add_safepoint(&mut artifact, start + safepoint.return_offset, safepoint.map, &mut known_maps);
        }
    }
    write_watermark_stubs(&mut artifact);
    Ok(artifact)
}

/// The origin and the start of the code, in the image. `alignment` is the code's.
fn place_parts(earlier: &Earlier, data: &Segment, alignment: usize, code_bytes: usize) -> Result<(u32, u32), Error> {
    let (data_alignment, code_offset) = match earlier.is_empty() {
        true => (alignment.max(PAGE), 0),
        // The earlier code may end in a call, whose return address is then no part of this.
        false => (WORD, (earlier.extent.code as usize + 1).next_multiple_of(alignment)),
    };
    let origin = data.bytes.saturating_add(earlier.extent.data as usize);
    let origin = origin.checked_next_multiple_of(data.alignment.max(data_alignment));
    let origin = origin.filter(|origin| i32::try_from(origin.saturating_add(code_offset + code_bytes)).is_ok());
    origin.map(|origin| (origin as u32, (origin + code_offset) as u32)).ok_or(Error::TooLarge)
}

fn place_code(artifact: &mut Artifact, start: u32, emitted: &Emitted, in_image: impl Fn(Target) -> u32) {
    artifact.code[start as usize..][..emitted.bytes.len()].copy_from_slice(&emitted.bytes);
    artifact.unwinding.extend(emitted.unwinding.iter().map(|&(offset, step)| (start + offset, step)));
    for &(end, target) in &emitted.relocations {
        set_distance(artifact, start + end, in_image(target));
    }
    for &(offset, layout) in &emitted.layout_keys {
        let address = in_image(Target::Symbol(layout.symbol)) + layout.offset;
        artifact.code[(start + offset) as usize..][..4].copy_from_slice(&address.to_le_bytes());
        artifact.layout_keys.push(start + offset);
    }
    for offset in emitted.own_addresses.iter().map(|offset| start + offset) {
        let word = artifact.code[offset as usize..].first_chunk_mut::<WORD>().expect("the word is in the function");
        *word = (u64::from(artifact.code_start + start) + u64::from_le_bytes(*word)).to_le_bytes();
        artifact.code_relocations.push(offset);
    }
}

/// The code has room for them, and the artifact all its safepoints.
pub fn write_watermark_stubs(artifact: &mut Artifact) {
    for index in 0..artifact.safepoints.len() {
        let stub = artifact.watermark_stubs as usize + index * WATERMARK_STUB_BYTES;
        artifact.code[stub..][..WATERMARK_CODE.len()].copy_from_slice(&WATERMARK_CODE);
        set_distance(
            artifact,
            (stub + WATERMARK_CODE.len()) as u32,
            artifact.code_start + artifact.safepoints[index].return_offset,
        );
    }
}

fn add_safepoint(artifact: &mut Artifact, return_offset: u32, map: StackMap, known: &mut FxHashMap<StackMap, u32>) {
    let map = *known.entry(map).or_insert_with_key(|map| {
        artifact.stack_maps.push(map.clone());
        artifact.stack_maps.len() as u32 - 1
    });
    artifact.safepoints.push(Safepoint { return_offset, map });
}

/// Points the 32-bit distance that ends at `end`, in the code, to `target`, in the image.
fn set_distance(artifact: &mut Artifact, end: u32, target: u32) {
    let distance = target.wrapping_sub(artifact.code_start + end);
    artifact.code[end as usize - 4..][..4].copy_from_slice(&distance.to_le_bytes());
}

/// `check` allows a wider one only in a declaration that nothing calls.
pub fn can_be_passed(context: &Context, signature: &sidle_ir::Signature) -> bool {
    let words = |types: &[Type]| types.iter().fold(0, |sum: u64, &ty| sum.saturating_add(context.types.leaf_count(ty)));
    words(&signature.parameters).max(words(&[signature.result])) <= MAX_EXTRA_WORDS as u64
}

/// Leaves out a value that is too wide to pass, which `check` allows only in a declaration that nothing calls.
pub fn signature(context: &Context, function: Symbol) -> Signature {
    let kind = |scalar| match scalar {
        Scalar::REF => Kind::Ref,
        Scalar::Float(_) => Kind::Float,
        _ => Kind::Int,
    };
    let scalars = |types: &[Type]| {
        let passed = types.iter().filter(|&&ty| context.types.leaf_count(ty) <= MAX_EXTRA_WORDS as u64);
        passed.flat_map(|&ty| context.types.leaves(ty)).map(|leaf| kind(leaf.scalar)).collect()
    };
    let declared = context.signature(function).expect("the symbol is a function's");
    Signature { parameters: scalars(&declared.parameters), results: scalars(&[declared.result]) }
}
