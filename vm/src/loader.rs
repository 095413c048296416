//! Loads an artifact: maps it, relocates it, binds its imports, and seals its code.

use std::io;

use sidle_abi::Artifact;
use sidle_abi::artifact::{Import, PAGE};

use crate::code::Code;
use crate::mapping::OpenMapping;
use crate::{entry_points, helpers};

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot map memory for the program's code: {0}")]
    Memory(#[from] io::Error),
    #[error("the program calls @{0}, which this runtime does not have")]
    UnknownBuiltin(String),
}

/// Each load has globals of its own. An artifact is trusted as an executable is: nothing checks what its code does.
pub fn load(mut artifact: Artifact) -> Result<Code, LoadError> {
    let code_start = artifact.code_start;
    let mut image = OpenMapping::new(code_start as usize + artifact.code.len(), artifact.data.alignment)?;
    let image_start = image.start();
    image.fill(&artifact.data, image_start);
    // A page of padding is zero already, and takes no memory unless it is written.
    for (offset, page) in (code_start..).step_by(PAGE).zip(artifact.code.chunks(PAGE)) {
        if page.iter().any(|&byte| byte != 0) {
            image.write(offset, page);
        }
    }
    for offset in &artifact.code_relocations {
        image.relocate(code_start + offset, image_start);
    }
    for (offset, import) in &artifact.imports {
        image.write(code_start + offset, &address_of(import)?.to_le_bytes());
    }
    // The image has the only copy that is needed from here on.
    (artifact.code, artifact.data.contents, artifact.data.relocations) = Default::default();
    Ok(Code::new(artifact, image.seal(code_start)?))
}

fn address_of(import: &Import) -> Result<usize, LoadError> {
    match import {
        Import::Helper(helper) => Ok(helpers::address_of(*helper)),
        Import::Builtin(name) => entry_points::builtin(name).ok_or_else(|| LoadError::UnknownBuiltin(name.clone())),
    }
}
