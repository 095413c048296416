//! The stack maps of a whole module, by return address.

use rustc_hash::FxHashMap;

use crate::stack_map::StackMap;

const STEP: usize = 4;

/// Finds a map from a return address with no search. A direct call has five bytes, and an indirect one loads its
/// target first, so each [`STEP`] bytes of code hold the end of at most one.
pub(crate) struct StackMaps {
    code_start: usize,
    indices: Vec<u32>,
    /// The first is a placeholder, so that an index of 0 means none.
    maps: Vec<StackMap>,
}

/// Builds [`StackMaps`], keeping one of each distinct map.
pub(crate) struct MapTable {
    built: StackMaps,
    known: FxHashMap<StackMap, u32>,
}

impl MapTable {
    pub fn new(code_start: usize, code_bytes: usize) -> MapTable {
        let built = StackMaps { code_start, indices: vec![0; code_bytes / STEP + 1], maps: vec![StackMap::default()] };
        MapTable { built, known: FxHashMap::default() }
    }

    pub fn insert(&mut self, return_address: usize, map: StackMap) {
        let StackMaps { code_start, indices, maps } = &mut self.built;
        indices[(return_address - *code_start) / STEP] = *self.known.entry(map).or_insert_with_key(|map| {
            maps.push(map.clone());
            maps.len() as u32 - 1
        });
    }

    pub fn finish(self) -> StackMaps {
        self.built
    }
}

impl StackMaps {
    #[inline]
    pub fn at(&self, return_address: usize) -> Option<&StackMap> {
        match *self.indices.get(return_address.wrapping_sub(self.code_start) / STEP)? {
            0 => None,
            index => self.maps.get(index as usize),
        }
    }

    #[cfg(feature = "planted-faults")]
    pub fn distinct_mut(&mut self) -> &mut [StackMap] {
        &mut self.maps[1..]
    }
}
