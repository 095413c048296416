//! An artifact that has been loaded: where its parts are, and where an address in it came from.

mod calls;
mod frames;
mod perf_map;

use std::io;

use sidle_abi::Artifact;
use sidle_abi::source_map::SourceFrame;

use crate::cards::Cards;
use crate::mapping::{Mapping, OpenMapping};
pub use frames::Frame;
use frames::MapIndex;

pub struct Code {
    artifact: Artifact,
    image: Mapping,
    /// The address of the code's first byte.
    start: usize,
    map_index: MapIndex,
    cards: Cards,
}

/// One thread's copies of the `thread_local` globals.
pub type ThreadLocals = Mapping;

impl Code {
    pub(crate) fn new(artifact: Artifact, image: Mapping) -> Code {
        let start = image.start + artifact.code_start as usize;
        Code { map_index: MapIndex::new(&artifact), artifact, image, start, cards: Cards::new() }
    }

    /// What was loaded, without the code and the shared data, which are in the image.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    /// The address of the shared globals, which start the image.
    pub fn data_start(&self) -> usize {
        self.image.start
    }

    pub(crate) fn cards(&self) -> Option<&Cards> {
        self.artifact.marks_cards.then_some(&self.cards)
    }

    /// New copies of the `thread_local` globals, if the module has any.
    pub(crate) fn thread_locals(&self) -> io::Result<Option<ThreadLocals>> {
        let segment = &self.artifact.thread_locals;
        if segment.bytes == 0 {
            return Ok(None);
        }
        let mut copies = OpenMapping::new(segment.bytes, segment.alignment)?;
        copies.fill(segment, self.image.start);
        Ok(Some(copies.finish()))
    }

    /// The index of the function that starts at this address.
    pub(crate) fn function_starting_at(&self, address: usize) -> Option<usize> {
        let offset = self.offset_of(address)?;
        self.artifact.function_at(offset).filter(|&index| self.artifact.functions[index].code.start == offset)
    }

    /// Where the return address is, for an instruction that faulted with this stack pointer. `None` outside the
    /// module's functions.
    pub(crate) fn link_at(&self, instruction: usize, stack_pointer: usize) -> Option<usize> {
        let function = self.artifact.function_at(self.offset_of(instruction)?)?;
        Some(stack_pointer + self.artifact.functions[function].frame_bytes as usize)
    }

    /// Where a signal handler may resume a thread, with its context in `r15`, to make [`Self::call`] return.
    pub(crate) fn unwind_address(&self) -> usize {
        self.address_of(self.artifact.unwind)
    }

    /// The source of the instruction that holds `address`: innermost first, inlined calls included.
    pub fn source_frames(&self, address: usize) -> Vec<SourceFrame> {
        self.offset_of(address).map_or_else(Vec::new, |offset| self.artifact.source_frames(offset))
    }

    fn address_of(&self, offset: u32) -> usize {
        self.start + offset as usize
    }

    fn offset_of(&self, address: usize) -> Option<u32> {
        address.wrapping_sub(self.start).try_into().ok()
    }
}
