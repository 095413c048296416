//! An artifact as bytes, for an executable to carry. Only the Sidle that wrote them reads them.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Artifact;

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    artifact: Artifact,
    /// The contents of the shared globals, which may be large, and are copied fastest from here.
    #[serde(borrow)]
    contents: Vec<(u32, &'a [u8])>,
    /// The offsets of the root tables, once for all the maps that share them.
    offsets: Vec<Vec<u32>>,
    /// For each root table in order, an index into those.
    tables: Vec<usize>,
}

pub fn encode(mut artifact: Artifact) -> Vec<u8> {
    let (mut known, mut offsets, mut tables) = (HashMap::new(), Vec::new(), Vec::new());
    for table in artifact.stack_maps.iter().flat_map(|map| &map.tables) {
        tables.push(*known.entry(Arc::as_ptr(&table.offsets)).or_insert_with(|| {
            offsets.push(table.offsets.to_vec());
            offsets.len() - 1
        }));
    }
    let contents = mem::take(&mut artifact.data.contents);
    let contents = contents.iter().map(|(offset, bytes)| (*offset, &bytes[..])).collect();
    postcard::to_allocvec(&Saved { artifact, contents, offsets, tables }).expect("every list has a length")
}

/// # Panics
/// If the bytes are not those of [`encode`].
pub fn decode(bytes: &[u8]) -> Artifact {
    let Saved { mut artifact, contents, offsets, tables } = postcard::from_bytes(bytes).expect("this Sidle saved it");
    artifact.data.contents = contents.into_iter().map(|(offset, bytes)| (offset, bytes.to_vec())).collect();
    let offsets = Vec::from_iter(offsets.into_iter().map(Arc::new));
    for (table, index) in artifact.stack_maps.iter_mut().flat_map(|map| &mut map.tables).zip(tables) {
        table.offsets = offsets[index].clone();
    }
    artifact
}
