//! `.gcc_except_table`, of which only the table of call sites matters, since every landing pad catches everything.

use std::ops::Range;

use gimli::{DW_EH_PE_omit, DW_EH_PE_udata4, DW_EH_PE_uleb128, DwEhPe, LittleEndian, Reader as _};

use crate::frames::Function;
use crate::{Error, Reader, Section};

pub const SECTION: &str = ".gcc_except_table";

/// One function's ranges of code that have a landing pad, in ascending order, each with that pad.
#[derive(Default)]
pub struct Pads(Vec<(Range<u64>, u64)>);

impl Pads {
    pub fn of(function: &Function, section: Section) -> Result<Pads, Error> {
        let Some(table) = function.pads else { return Ok(Pads::default()) };
        let (mut input, start) = (Reader::new(section.bytes, LittleEndian), function.code.start);
        let unusable = Error::Unusable { address: start, reason: "its landing pads are listed in an unknown way" };
        input.skip(table.wrapping_sub(section.address) as usize)?;
        if DwEhPe(input.read_u8()?) != DW_EH_PE_omit {
            return Err(unusable);
        }
        if DwEhPe(input.read_u8()?) != DW_EH_PE_omit {
            let _types = input.read_uleb128()?;
        }
        let number: fn(&mut Reader) -> gimli::Result<u64> = match DwEhPe(input.read_u8()?) {
            encoding if encoding == DW_EH_PE_uleb128 => |sites| sites.read_uleb128(),
            encoding if encoding == DW_EH_PE_udata4 => |sites| sites.read_u32().map(u64::from),
            _ => return Err(unusable),
        };
        let bytes = input.read_uleb128()?;
        let (sites, mut pads) = (&mut input.split(bytes as usize)?, Vec::new());
        while !sites.is_empty() {
            let (from, bytes, pad, _action) = (number(sites)?, number(sites)?, number(sites)?, sites.read_uleb128()?);
            pads.extend((pad != 0).then_some((start + from..start + from + bytes, start + pad)));
        }
        Ok(Pads(pads))
    }

    /// That of the call which returns to this address.
    pub fn after(&self, return_address: u64) -> Option<u64> {
        let (calls, pad) = self.0.get(self.0.partition_point(|(calls, _)| calls.end < return_address))?;
        (calls.start < return_address).then_some(*pad)
    }
}
