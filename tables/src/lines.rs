//! The source of each instruction, from DWARF.

use std::ops::Range;

use gimli::{Dwarf, LittleEndian};
use rustc_hash::FxHashMap;
use sidle_abi::source_map::{Location, Scope, SourceFrame, SourceMap};

use crate::{Error, Reader, Sections};

pub struct Lines<'a>(addr2line::Context<Reader<'a>>);

impl<'a> Lines<'a> {
    pub fn new(sections: Sections<'a, '_>) -> Result<Lines<'a>, Error> {
        let dwarf = Dwarf::load(|id| Ok::<_, Error>(Reader::new(sections(id.name()).bytes, LittleEndian)))?;
        Ok(Lines(addr2line::Context::from_dwarf(dwarf)?))
    }

    /// Innermost first, inlined calls included. A call that is on no line is left out.
    pub fn frames_at(&self, address: u64) -> Result<Vec<SourceFrame>, Error> {
        let (mut found, mut frames) = (self.0.find_frames(address).skip_all_loads()?, Vec::new());
        while let Some(addr2line::Frame { function: Some(name), location: Some(place), .. }) = found.next()? {
            if place.line.is_some() || frames.is_empty() {
                let (function, file) = (name.raw_name()?.into_owned(), place.file.unwrap_or_default().to_owned());
                let [line, column] = [place.line, place.column].map(Option::unwrap_or_default);
                frames.push(SourceFrame { function, file, line, column });
            }
        }
        Ok(frames)
    }

    /// For the functions at these offsets from `start`. Code that is on no line stays with the code before it.
    pub fn source_map(&self, start: u64, functions: impl Iterator<Item = Range<u32>>) -> Result<SourceMap, Error> {
        let (mut map, mut scopes, mut locations) = (SourceMap::default(), FxHashMap::default(), FxHashMap::default());
        for code in functions {
            map.positions.push((code.start, None));
            let rows = self.0.find_location_range(start + u64::from(code.start), start + u64::from(code.end))?;
            for (address, ..) in rows.filter(|(.., place)| place.line.is_some()) {
                let mut inlined_at = None;
                for SourceFrame { function, file, line, column } in self.frames_at(address)?.into_iter().rev() {
                    let scope = *scopes.entry((function, file)).or_insert_with_key(|(function, file)| {
                        map.scopes.push(Scope {
                            function: function.clone(),
                            file: file.clone(),
                            folder: Default::default(),
                        });
                        map.scopes.len() as u32 - 1
                    });
                    inlined_at = Some(*locations.entry((scope, line, column, inlined_at)).or_insert_with(|| {
                        map.locations.push(Location { scope, line, column, inlined_at });
                        map.locations.len() as u32 - 1
                    }));
                }
                let offset = code.start.max((address - start) as u32);
                map.positions.pop_if(|&mut (last, _)| last == offset);
                map.positions.push((offset, inlined_at));
            }
        }
        Ok(map)
    }
}
