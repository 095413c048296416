//! Where copies go. Each copying thread takes a chunk at a time.

use crate::address::{KIB, Span};
use crate::error::corrupt;
use crate::spaces::{Bump, LargeObjects, MIN_OBJECTS_PER_REGION, Regions};

const CHUNK_BYTES: usize = 32 * KIB;
/// Threads offer work as they take a chunk, and each leaves one partly empty. So small collections need small ones.
const SMALL_CHUNK_BYTES: usize = 256;

/// A chunk is this many times the object that calls for it, which bounds the share that is lost at the ends of chunks.
const CHUNK_PER_OBJECT: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination {
    Survivors,
    Regions,
}

pub(super) struct Supply<'a> {
    pub survivors: &'a mut Bump,
    regions: &'a mut Regions,
    large: &'a mut LargeObjects,
    /// The bytes of all chunks so far.
    pub issued: usize,
    small_chunks: bool,
}

impl<'a> Supply<'a> {
    pub fn new(survivors: &'a mut Bump, regions: &'a mut Regions, large: &'a mut LargeObjects) -> Self {
        Supply { survivors, regions, large, issued: 0, small_chunks: false }
    }

    pub fn use_small_chunks(&mut self) {
        self.small_chunks = true;
    }

    /// Whether an object is too large to get a chunk.
    #[inline]
    pub fn is_large(&self, bytes: usize) -> bool {
        bytes > self.regions.region_bytes() / MIN_OBJECTS_PER_REGION
    }

    /// Room for one such object. Addresses were set aside for it when it was allocated.
    pub fn place_large(&mut self, destination: Destination, bytes: usize) -> Span {
        self.issued += bytes;
        let aged = (destination == Destination::Survivors).then(|| self.survivors.take(bytes, bytes)).flatten();
        aged.or_else(|| Some(self.large.allocate(bytes)?.span)).unwrap_or_else(|| corrupt())
    }

    pub fn committed_bytes(&self) -> usize {
        self.regions.committed_bytes() + self.large.committed_bytes()
    }

    /// Sees to it that `chunk` has room for `bytes`. Only the survivor space can fail to give it.
    #[inline]
    pub fn provide(&mut self, destination: Destination, chunk: &mut Span, bytes: usize) -> bool {
        let may_fit = || destination == Destination::Regions || chunk.bytes() + self.survivors.free().bytes() >= bytes;
        chunk.bytes() >= bytes || may_fit() && self.replace(destination, chunk, bytes)
    }

    fn replace(&mut self, destination: Destination, chunk: &mut Span, bytes: usize) -> bool {
        self.take_back(destination, std::mem::take(chunk));
        let wanted =
            if self.small_chunks { SMALL_CHUNK_BYTES.max(bytes) } else { CHUNK_BYTES.max(CHUNK_PER_OBJECT * bytes) };
        *chunk = match destination {
            Destination::Survivors => self.survivors.take(bytes, wanted).unwrap_or_default(),
            Destination::Regions => self.regions.take_chunk(bytes, wanted),
        };
        self.issued += chunk.bytes();
        chunk.bytes() > 0
    }

    /// A serial copier always has the last chunk, so it leaves no gaps.
    pub fn take_back(&mut self, destination: Destination, unused: Span) {
        match destination {
            Destination::Survivors => self.survivors.give_back(unused),
            Destination::Regions => self.regions.give_back(unused),
        }
    }
}
