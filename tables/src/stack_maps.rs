//! `.llvm_stackmaps`, as LLVM's "Stack maps and patch points" and "Garbage Collection Safepoints" describe it.

use gimli::{LittleEndian, Reader as _};
use sidle_abi::WORD;
use sidle_abi::convention::Register;

use crate::{Error, Reader};

pub const SECTION: &str = ".llvm_stackmaps";
const VERSION: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub id: u64,
    /// For a statepoint, where its call returns to.
    pub address: u64,
    /// The function's frame without its return address, and without arguments that a call pushes. `None` if it varies.
    pub frame_bytes: Option<u64>,
    pub locations: Vec<Location>,
}

/// Registers have DWARF's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register {
        register: u16,
        bytes: u16,
    },
    /// The value is this address: that of an alloca.
    Direct {
        register: u16,
        offset: i32,
    },
    /// The value is at this address.
    Indirect {
        register: u16,
        offset: i32,
        bytes: u16,
    },
    Constant(i64),
}

/// A word that the collector may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Register(Register),
    /// At an offset from the address in a register.
    Memory(Register, i32),
}

/// What a statepoint's record means to a collector.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Statepoint<'a> {
    pub deopt: &'a [Location],
    /// Those of its `"gc-live"`, each of which holds a base.
    pub allocas: &'a [Location],
    /// Each once, in order.
    pub bases: Vec<Place>,
    /// Each derived pointer once, with its base. None is among the bases.
    pub derived: Vec<(Place, Place)>,
}

/// The records of a linked section, by ascending address. It has a table from each object, and a linker may put zeroes between them.
pub fn read(section: &[u8]) -> Result<Vec<Record>, Error> {
    let (mut input, mut functions) = (Reader::new(section, LittleEndian), Vec::new());
    while let Some(start) = input.iter().position(|&byte| byte != 0) {
        input.skip(start)?;
        read_table(&mut input, &mut functions)?;
    }
    // A linker keeps one copy of a function that several objects define, and the records of all of them. Zero is no address.
    functions.sort_by_key(|&(start, _)| start);
    functions.dedup_by(|later, earlier| later.0 != 0 && later == earlier);
    if let Some(pair) = functions.windows(2).find(|pair| pair[0].0 != 0 && pair[0].0 == pair[1].0) {
        return Err(Error::Unusable { address: pair[0].0, reason: "two objects define it, with different stack maps" });
    }
    let mut records = Vec::from_iter(functions.into_iter().flat_map(|(_, records)| records));
    records.sort_by_key(|record| record.address);
    Ok(records)
}

/// Adds the address and the records of each function.
fn read_table(input: &mut Reader, found: &mut Vec<(u64, Vec<Record>)>) -> Result<(), Error> {
    let table = *input;
    let align = |input: &mut Reader| input.skip(input.offset_from(table).wrapping_neg() % WORD);
    match input.read_u8()? {
        VERSION => input.skip(3)?,
        other => return Err(Error::Version(other)),
    }
    let (functions, constants, _records) = (input.read_u32()?, input.read_u32()?, input.read_u32()?);
    let mut functions = input.split(functions as usize * 3 * WORD)?;
    let constants = input.split(constants as usize * WORD)?;
    while !functions.is_empty() {
        let (start, frame_bytes, count) = (functions.read_u64()?, functions.read_u64()?, functions.read_u64()?);
        let mut records = Vec::new();
        for _ in 0..count {
            let (id, address) = (input.read_u64()?, start.wrapping_add(input.read_u32()?.into()));
            let (_flags, count) = (input.read_u16()?, input.read_u16()?);
            let locations = (0..count).map(|_| read_location(input, constants, address)).collect::<Result<_, _>>()?;
            align(input)?;
            // Only a patch point has live-out registers.
            let (_padding, live_outs) = (input.read_u16()?, input.read_u16()?);
            input.skip(4 * usize::from(live_outs))?;
            align(input)?;
            records.push(Record {
                id,
                address,
                frame_bytes: Some(frame_bytes).filter(|&it| it != u64::MAX),
                locations,
            });
        }
        found.push((start, records));
    }
    Ok(())
}

fn read_location(input: &mut Reader, mut constants: Reader, address: u64) -> Result<Location, Error> {
    let (kind, _, bytes) = (input.read_u8()?, input.read_u8()?, input.read_u16()?);
    let (register, _, offset) = (input.read_u16()?, input.read_u16()?, input.read_i32()?);
    Ok(match kind {
        1 => Location::Register { register, bytes },
        2 => Location::Direct { register, offset },
        3 => Location::Indirect { register, offset, bytes },
        4 => Location::Constant(offset.into()),
        5 => Location::Constant(constants.skip(offset as u32 as usize * WORD).and_then(|()| constants.read_i64())?),
        _ => return Err(Error::Unusable { address, reason: "its stack map has a location of no known kind" }),
    })
}

impl Record {
    /// `None` for the record of a plain stack map or of a patch point.
    ///
    /// A statepoint's starts with its calling convention, its flags and the count of its deopt values. After those values
    /// come pairs of a base and a derived pointer, and then allocas.
    pub fn statepoint(&self) -> Result<Option<Statepoint<'_>>, Error> {
        use Location::Constant;
        let [Constant(_), Constant(_), Constant(count), rest @ ..] = &self.locations[..] else { return Ok(None) };
        let Some((deopt, live)) = rest.split_at_checked(*count as usize) else { return Ok(None) };
        // Nothing counts the pairs. One may have the address of an alloca too, which never moves.
        let paired =
            live.iter().rposition(|it| !matches!(it, Location::Direct { .. })).map_or(0, |last| (last | 1) + 1);
        let unpaired = || self.unusable("a base in its stack map has no pair");
        let (pairs, allocas) = live.split_at_checked(paired).ok_or_else(unpaired)?;
        let mut statepoint = Statepoint { deopt, allocas, ..Statepoint::default() };
        for &[base, derived] in pairs.as_chunks().0 {
            let bases = self.words(base)?;
            // What derives from a constant never moves. A vector may derive from one base.
            statepoint.derived.extend(self.words(derived)?.into_iter().zip(bases.iter().copied().cycle()));
            statepoint.bases.extend(bases);
        }
        let Statepoint { bases, derived, .. } = &mut statepoint;
        bases.sort_unstable();
        bases.dedup();
        derived.retain(|(pointer, _)| bases.binary_search(pointer).is_err());
        derived.sort_unstable();
        derived.dedup_by_key(|&mut (pointer, _)| pointer);
        Ok(Some(statepoint))
    }

    /// Where a location has its pointers. It has several if it is a vector, and none if it is a constant or an address.
    fn words(&self, location: Location) -> Result<Vec<Place>, Error> {
        let named = |dwarf| crate::register(dwarf).ok_or(self.unusable("a reference is in a vector register"));
        match location {
            Location::Constant(_) | Location::Direct { .. } => Ok(Vec::new()),
            Location::Register { bytes, .. } | Location::Indirect { bytes, .. } if bytes % WORD as u16 != 0 => {
                Err(self.unusable("a reference is no whole word"))
            }
            Location::Register { register, .. } => Ok(vec![Place::Register(named(register)?)]),
            Location::Indirect { register, offset, bytes } => {
                let (register, lanes) = (named(register)?, (0..i32::from(bytes)).step_by(WORD));
                Ok(lanes.map(|lane| Place::Memory(register, offset.wrapping_add(lane))).collect())
            }
        }
    }

    /// The first word of an alloca.
    pub fn alloca(&self, location: Location) -> Result<Place, Error> {
        let place = match location {
            Location::Direct { register, offset } => crate::register(register).map(|it| Place::Memory(it, offset)),
            _ => None,
        };
        place.ok_or(self.unusable("an alloca of its stack map has no place in the frame"))
    }

    pub fn unusable(&self, reason: &'static str) -> Error {
        Error::Unusable { address: self.address, reason }
    }
}
