//! Built-ins on strings and the text of floats.

use super::{Machine, Word};
use crate::stop::Stop;

/// A negative precision gives the shortest text that reads back exactly.
pub fn format_float(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let value = f64::from_bits(words[0]);
    let text = match u16::try_from(words[1]) {
        Ok(precision) => format!("{value:.*}", precision.into()),
        Err(_) if (words[1] as i64) < 0 => format!("{value:?}"),
        Err(_) => return Err(Stop::Trap(format!("a precision of {} is above the limit of {}", words[1], u16::MAX))),
    };
    machine.new_string(text.as_bytes())
}

pub fn parse_float(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The first place of a needle at or after an index, or -1.
pub fn find_bytes(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let (haystack, needle, from) = (machine.bytes(words[0])?, machine.bytes(words[1])?, words[2] as usize);
    let found = haystack.get(from..).and_then(|rest| memchr::memmem::find(rest, needle));
    Ok(found.map_or(Word::MAX, |offset| (from + offset) as Word))
}
