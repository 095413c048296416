//! The entry point of what `sidle emit --stage llvm` prints.

use std::ffi::{c_char, c_int};
use std::{mem, slice};

use sidle_gc::Collector;
use sidle_launch::{Failure, executable};
use sidle_tables::Description;
use sidle_vm::{Code, Libraries, Placement};

use crate::images::{self, Image};

/// The last argument only keeps a linker from dropping the stack maps.
///
/// # Safety
/// Only the `main` of such IR calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn sidle_run_emitted(
    argc: c_int,
    argv: *const *const c_char,
    description: *const u8,
    length: usize,
    addresses: *const u64,
    of_c: *const usize,
    _stack_maps: *const u8,
) -> c_int {
    // SAFETY: that `main` passes its own arguments, its description, and the two lists that the description counts.
    unsafe {
        let description = match Description::decode(slice::from_raw_parts(description, length)) {
            Ok(description) => description,
            Err(error) => return Failure::usage(error).report().into(),
        };
        let addresses = slice::from_raw_parts(addresses, description.address_count());
        let of_c = slice::from_raw_parts(of_c, description.c_names.len());
        let collector = Collector::named(&description.collector).expect("this version of Sidle named it");
        executable::main(argc, argv, collector, || load(description, addresses, of_c))
    }
}

/// # Safety
/// The lists are the description's, and the program is not loaded yet.
unsafe fn load(mut description: Description, addresses: &[u64], of_c: &[usize]) -> Result<Code, Failure> {
    crate::claim_process()?;
    let addresses = description.addresses(addresses);
    let (start, names) = (addresses.enter as usize, mem::take(&mut description.c_names));
    let tables = Image::at(start).expect("the code is loaded").tables().map_err(Failure::usage)?;
    let artifact =
        description.complete(&addresses, start as u64, &|name| tables.section(name)).map_err(Failure::usage)?;
    let end = start + artifact.functions.last().expect("a program has a main").code.end as usize;
    let (data, table) = (addresses.data as usize, addresses.table as usize);
    // Only the functions that Sidle has added, such as the one that gives `main` its arguments, are on no line of their file.
    let sources = |address| {
        Vec::from_iter(images::source_frames(address).into_iter().filter(|it| it.line != 0 || it.file.is_empty()))
    };
    let placement = Placement { data, table, text: start..end, sources };
    let libraries = Libraries::bound(names.into_iter().zip(of_c.iter().copied()));
    // SAFETY: the IR has that room for its data and its table, and the artifact was read from this code's own tables.
    unsafe { sidle_vm::load_placed(artifact, placement, libraries.into()) }.map_err(Failure::usage)
}
