//! Puts a module's stubs, functions and data in memory, and fills in the distances between them.

pub(crate) mod data;
pub(crate) mod memory;
mod stubs;

use std::io;

use rustc_hash::FxHashMap;
use sidle_abi::WORD;
use sidle_ir::Module;

pub use stubs::Stub;

use crate::Linkable;
use crate::cards::Cards;
use crate::code::{Code, FunctionCode};
use crate::detours::Detours;
use crate::emit::{Emitted, Target};
use crate::map_table::MapTable;
use crate::positions::Positions;
use data::{Extent, Segment};
use memory::OpenMemory;
use stubs::Stubs;

const FUNCTION_ALIGNMENT: usize = 32;

/// `emitted` has the code of each of the module's functions.
pub fn link(module: &Module, emitted: Vec<Emitted>, linkable: &Linkable<'_>, frame_pointers: bool) -> io::Result<Code> {
    let context = &module.context;
    let (stub_code, mut offsets) = stubs_and_thunks(module, &emitted, linkable, frame_pointers);
    offsets.insert(Target::Stub(Stub::Detours), stub_code.len());
    let mut code_bytes = stub_code.len() + Detours::bytes_for(emitted.iter().map(|code| code.safepoints.len()).sum());
    let mut alignment = FUNCTION_ALIGNMENT;
    for (function, code) in module.functions.iter().zip(&emitted) {
        let stated = context.symbols[function.symbol].carried.stated_alignment() as usize;
        alignment = alignment.max(stated);
        let start = code_bytes.next_multiple_of(stated.max(FUNCTION_ALIGNMENT));
        offsets.insert(Target::Symbol(function.symbol), start);
        code_bytes = start + code.bytes.len();
    }
    let (layout, shared) = (&linkable.layout, linkable.layout.extent(Segment::Shared));
    if i32::try_from(shared.bytes + alignment + code_bytes).is_err() {
        return Err(io::Error::other("code and globals take more than 2 GiB"));
    }
    let mut memory = OpenMemory::new(shared, Extent { bytes: code_bytes, alignment })?;
    let (data, code) = memory.data_and_code();
    let (data_start, code_start) = (data.as_ptr() as usize, code.as_ptr() as usize);
    let mut addresses: FxHashMap<Target, usize> =
        offsets.into_iter().map(|(target, at)| (target, code_start + at)).collect();
    let globals = context
        .symbols
        .keys()
        .filter(|&symbol| context.global(symbol).is_some() && layout.segment(symbol) == Segment::Shared);
    addresses.extend(globals.map(|symbol| (Target::Symbol(symbol), data_start + layout.offsets[symbol])));

    let roots = layout.initialise(context, Segment::Shared, data, |symbol| addresses[&Target::Symbol(symbol)]);
    code[..stub_code.len()].copy_from_slice(&stub_code);
    let mut maps = MapTable::new(code_start, code_bytes);
    let (mut functions, mut return_addresses) = (Vec::new(), Vec::new());
    for (function, emitted) in module.functions.iter().zip(emitted) {
        let start = addresses[&Target::Symbol(function.symbol)];
        place(&emitted, &mut code[start - code_start..], &addresses);
        functions.push(FunctionCode {
            symbol: function.symbol,
            code: start..start + emitted.code_length as usize,
            frame_bytes: emitted.frame_bytes,
            positions: Positions::new(function, &emitted.origins),
            trace: emitted.trace,
        });
        for safepoint in emitted.safepoints {
            let return_address = start + safepoint.return_offset as usize;
            maps.insert(return_address, safepoint.map);
            return_addresses.push(return_address);
        }
    }
    let detours = Detours::place(return_addresses, &mut code[stub_code.len()..]);
    Ok(Code {
        context: context.clone(),
        functions,
        addresses,
        maps: maps.finish(),
        detours,
        layout: layout.clone(),
        global_roots: roots,
        globals: data_start..data_start + shared.bytes,
        cards: Cards::new(),
        memory: memory.seal()?,
    })
}

fn stubs_and_thunks(
    module: &Module,
    emitted: &[Emitted],
    linkable: &Linkable<'_>,
    frame_pointers: bool,
) -> (Vec<u8>, FxHashMap<Target, usize>) {
    let slow_paths = &linkable.host.slow_paths;
    let mut stubs = Stubs::new(slow_paths, frame_pointers);
    let mut offsets: FxHashMap<Target, usize> =
        stubs.offsets.iter().map(|&(stub, at)| (Target::Stub(stub), at)).collect();
    for (symbol, data) in &module.context.symbols {
        if module.context.signature(symbol).is_some() && !linkable.is_defined(symbol) {
            let found = sidle_abi::builtins::find(&data.name).map(|(row, _)| linkable.host.builtins[row]);
            let offset = match linkable.host.import(&data.name) {
                Some(imports) => stubs.import(imports.call as usize, symbol.as_u32()),
                None => stubs.thunk(found.unwrap_or(slow_paths.undefined_function as usize)),
            };
            offsets.insert(Target::Symbol(symbol), offset);
        }
    }
    for &(_, target) in emitted.iter().flat_map(|code| &code.relocations) {
        if let Target::Helper(helper) = target {
            offsets.entry(target).or_insert_with(|| stubs.thunk(helper.address(slow_paths)));
        }
    }
    (stubs.finish(), offsets)
}

fn place(emitted: &Emitted, memory: &mut [u8], addresses: &FxHashMap<Target, usize>) {
    let start = memory.as_ptr() as usize;
    memory[..emitted.bytes.len()].copy_from_slice(&emitted.bytes);
    for (end, target) in &emitted.relocations {
        let distance = addresses[target].wrapping_sub(start + *end as usize) as i32;
        memory[*end as usize - 4..][..4].copy_from_slice(&distance.to_le_bytes());
    }
    for &offset in &emitted.own_addresses {
        let word = memory[offset as usize..].first_chunk_mut::<WORD>().expect("the word is in the function");
        *word = (start + usize::from_le_bytes(*word)).to_le_bytes();
    }
}
