//! Loads an artifact: maps it, relocates it, binds its imports, and seals its code.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, slice};

use sidle_abi::Artifact;
use sidle_abi::artifact::{Extent, Import, MAX_ADDED_ALIGNMENT, PAGE, Segment};

use crate::c::{self, Libraries};
use crate::code::{Code, Sources, Unit};
use crate::layouts::{Binding, LayoutError};
use crate::mapping::{self, Image};
use crate::{entry_points, helpers};

/// The address space that is set aside for additions: this much for their code, and as much for their data.
const ROOM_BYTES: usize = 1 << 30;
/// Where address space is limited, each room takes at most this share of it.
const ADDRESS_SPACE_SHARE: usize = 32;
/// Each thread has this share of a room for their `thread_local` globals.
const THREAD_LOCAL_SHARE: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot map memory for the program's code: {0}")]
    Memory(#[from] io::Error),
    #[error("the program calls @{0}, which this runtime does not have")]
    UnknownBuiltin(String),
    #[error("cannot load libm.so.6, the maths library of C")]
    NoMathematics,
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error("the system has not aligned the program to {0} bytes, as one of its globals or functions needs")]
    Misaligned(usize),
    #[error("the code was not linked to follow what this runtime has")]
    OutOfOrder,
    #[error("the code lacks the write barrier that this collector needs")]
    Barrier,
    #[error("the runtime has no room for more {0}; the limit is {1} bytes")]
    Full(&'static str, usize),
}

/// Each load has globals of its own. An artifact is trusted as an executable is: nothing checks what its code does.
pub fn load(artifact: Artifact) -> Result<Code, LoadError> {
    load_linked(artifact, Arc::default())
}

/// Like [`load`], with more than C's standard libraries.
pub fn load_linked(artifact: Artifact, libraries: Arc<Libraries>) -> Result<Code, LoadError> {
    load_first(artifact, libraries, 0, 0)
}

/// Like [`load_linked`], with room for [additions](crate::Runtime::add).
pub fn load_with_room(artifact: Artifact, libraries: Arc<Libraries>) -> Result<Code, LoadError> {
    let room = ROOM_BYTES.min(sidle_gc::address_space_limit() / ADDRESS_SPACE_SHARE);
    load_first(artifact, libraries, room, MAX_ADDED_ALIGNMENT)
}

/// Loads an artifact whose code is not in it but at `text`, where a linker has put it.
///
/// # Safety
/// `text` is whole pages, and the artifact's data has its zeroed, writable room just below them. Nothing else uses either.
pub unsafe fn load_in_place(
    artifact: Artifact,
    text: Range<usize>,
    libraries: Arc<Libraries>,
) -> Result<Code, LoadError> {
    if !text.start.is_multiple_of(artifact.data.alignment) {
        return Err(LoadError::Misaligned(artifact.data.alignment));
    }
    // SAFETY: the caller vouches for both.
    let image = unsafe { Image::in_place(text.start - artifact.origin as usize..text.start, text.clone()) };
    let code = Code::new(image, (artifact.thread_locals.bytes, artifact.thread_locals.alignment), libraries, &artifact);
    add_from(&code, artifact, Text::InPlace(text))?;
    Ok(code)
}

/// Where a linker has put the parts of a program whose code LLVM made.
pub struct Placement {
    pub data: usize,
    /// The room for the artifact's `code`, which is only the words that the real code reads its imports and keys from.
    pub table: usize,
    /// The real code, from which all other offsets count.
    pub text: Range<usize>,
    pub sources: Sources,
}

/// # Safety
/// The data and the table have their zeroed, writable room, which nothing else uses. The text is the artifact's.
pub unsafe fn load_placed(
    mut artifact: Artifact,
    placement: Placement,
    libraries: Arc<Libraries>,
) -> Result<Code, LoadError> {
    let Placement { data, table, text, sources } = placement;
    (artifact.origin, artifact.code_start) = (artifact.data.bytes as u32, artifact.data.bytes as u32);
    // SAFETY: the caller vouches for both.
    let image = unsafe { Image::in_place(data..data + artifact.data.bytes, text) };
    let mut code =
        Code::new(image, (artifact.thread_locals.bytes, artifact.thread_locals.alignment), libraries, &artifact);
    code.sources = Some(sources);
    add_from(&code, artifact, Text::Table(table))?;
    Ok(code)
}

/// Where the words are that the loader fills in.
enum Text {
    /// In the artifact's code, which is yet to be copied to the image.
    Own,
    /// In its code, which is here in the image.
    InPlace(Range<usize>),
    /// In a [`Placement::table`].
    Table(usize),
}

fn load_first(artifact: Artifact, libraries: Arc<Libraries>, room: usize, alignment: usize) -> Result<Code, LoadError> {
    let Extent { data, code, thread_locals } = artifact.extent();
    let image = Image::reserve(data as usize + room, code as usize + room, artifact.data.alignment.max(alignment))?;
    let thread_locals =
        (thread_locals as usize + room / THREAD_LOCAL_SHARE, artifact.thread_locals.alignment.max(alignment));
    let code = Code::new(image, thread_locals, libraries, &artifact);
    add(&code, artifact)?;
    Ok(code)
}

/// If it fails, the code is as it was.
pub(crate) fn add(code: &Code, artifact: Artifact) -> Result<&Unit, LoadError> {
    add_from(code, artifact, Text::Own)
}

fn add_from(code: &Code, mut artifact: Artifact, place: Text) -> Result<&Unit, LoadError> {
    let (image, extent, mut loaded) = (&code.image, artifact.extent(), code.extent.lock());
    if artifact.follows != *loaded {
        return Err(LoadError::OutOfOrder);
    }
    let needs = [
        ("globals", extent.data, image.data.len()),
        ("code", if let Text::Table(_) = place { 0 } else { extent.code }, image.code.len()),
        ("`thread_local` globals", extent.thread_locals, code.thread_local_bytes),
    ];
    if let Some(&(what, _, room)) = needs.iter().find(|&&(_, needed, room)| needed as usize > room) {
        return Err(LoadError::Full(what, room));
    }
    let bind = |(offset, import): &(u32, Import)| Ok((*offset, address_of(import, &code.libraries)?));
    let mut words = artifact.imports.iter().map(bind).collect::<Result<Vec<_>, LoadError>>()?;
    bind_data(&mut artifact.data, &code.libraries);
    bind_data(&mut artifact.thread_locals, &code.libraries);
    let image_start = image.data.end - artifact.origin as usize;
    words.extend(artifact.code_relocations.iter().map(|&offset| (offset, image_start)));
    let text = match &place {
        // SAFETY: the image can be read, and is not written while this is used.
        Text::InPlace(text) => unsafe { slice::from_raw_parts(text.start as _, text.len()) },
        Text::Own | Text::Table(_) => &artifact.code[..],
    };
    let (layouts, code_bytes) = (Binding::new(&artifact, text, image_start, &code.layouts)?, text.len());
    let write_code = |to: &mut [u8]| {
        // A page of padding is zero already, and takes no memory unless it is written.
        let pages = to.chunks_mut(PAGE).zip(artifact.code.chunks(PAGE));
        pages.filter(|(_, page)| page.iter().any(|&byte| byte != 0)).for_each(|(to, page)| to.copy_from_slice(page));
        words.iter().for_each(|&(offset, address)| mapping::add_to_word(&mut to[offset as usize..], address));
        layouts.write_keys(to);
    };
    image.extend_data(image_start)?;
    // SAFETY: the artifact lies within the image and beyond all that is loaded, and `loaded` keeps other threads out.
    unsafe {
        match place {
            Text::Table(table) => write_code(slice::from_raw_parts_mut(table as _, code_bytes)),
            _ => image.extend_code(image_start + artifact.code_start as usize, code_bytes, write_code)?,
        }
        mapping::fill(image_start, &artifact.data, image_start);
        layouts.finish();
    }
    *loaded = extent;
    for name in artifact.c_imports() {
        code.uses_c.store(true, Relaxed);
        code.may_have_visitors.fetch_or(code.libraries.find(name).is_some_and(|it| it.may_bring_visitors), Relaxed);
    }
    // The image has the only copy that is needed from here on.
    (artifact.code, artifact.data.contents, artifact.data.relocations) = Default::default();
    Ok(code.publish(artifact, image_start))
}

/// Adds the address of each import to the segment's contents.
fn bind_data(segment: &mut Segment, libraries: &Libraries) {
    for (offset, name) in &segment.imports {
        let run = segment.contents.partition_point(|(start, _)| start <= offset) - 1;
        let (start, bytes) = &mut segment.contents[run];
        mapping::add_to_word(&mut bytes[(offset - *start) as usize..], c_address(name, libraries));
    }
}

/// The compiler refuses any use of a missing name, but for taking a function's address.
fn c_address(name: &str, libraries: &Libraries) -> usize {
    libraries.find(name).map_or(c::undefined_function as *const () as usize, |found| found.address)
}

fn address_of(import: &Import, libraries: &Libraries) -> Result<usize, LoadError> {
    match import {
        Import::C(name) => Ok(c_address(name, libraries)),
        Import::Helper(helper) => helpers::address_of(*helper).ok_or(LoadError::NoMathematics),
        Import::Builtin(name) => entry_points::builtin(name).ok_or_else(|| LoadError::UnknownBuiltin(name.clone())),
    }
}
