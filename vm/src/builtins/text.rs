//! Built-ins on strings and the text of floats. They go through a long string in steps, between which other threads can
//! collect.

use std::cmp::Ordering;

use super::{Machine, Word, blocking};
use crate::stop::Stop;

const STEP_BYTES: usize = 256 << 10;

pub fn format_float(machine: &mut dyn Machine, number: f64, precision: Word) -> Result<Word, Stop> {
    let text = match u16::try_from(precision) {
        Ok(precision) => format!("{number:.*}", precision.into()),
        Err(_) if (precision as i64) < 0 => format!("{number:?}"),
        Err(_) => return Err(Stop::Trap(format!("a precision of {precision} is above the limit of {}", u16::MAX))),
    };
    machine.new_string(text.as_bytes())
}

/// At most `count` bytes from `from` on.
fn part(text: &[u8], from: usize, count: usize) -> &[u8] {
    let rest = text.get(from..).unwrap_or_default();
    &rest[..count.min(rest.len())]
}

pub fn is_float(machine: &mut dyn Machine, string: Word) -> Result<Word, Stop> {
    Ok(float_in(machine, string)?.is_some().into())
}

pub fn parse_float(machine: &mut dyn Machine, string: Word) -> Result<f64, Stop> {
    Ok(float_in(machine, string)?.unwrap_or(f64::NAN))
}

fn float_in(machine: &mut dyn Machine, string: Word) -> Result<Option<f64>, Stop> {
    let parse = |text: &[u8]| str::from_utf8(text).ok()?.parse().ok();
    let text = machine.bytes(string)?;
    if text.len() <= STEP_BYTES {
        return Ok(parse(text));
    }
    let (mut strings, mut copy) = ([string], Vec::new());
    while let step @ [_, ..] = part(machine.bytes(strings[0])?, copy.len(), STEP_BYTES) {
        if !step.iter().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)) {
            return Ok(None);
        }
        copy.extend_from_slice(step);
        machine.give_way(&mut strings)?;
    }
    Ok(blocking(machine, |_| parse(&copy)))
}

pub fn compare_bytes(machine: &mut dyn Machine, first: Word, second: Word) -> Result<Word, Stop> {
    let (left, right) = (machine.bytes(first)?, machine.bytes(second)?);
    if left.len() <= STEP_BYTES { Ok(left.cmp(right) as Word) } else { compare_in_steps(machine, [first, second]) }
}

#[cold]
fn compare_in_steps(machine: &mut dyn Machine, mut strings: [Word; 2]) -> Result<Word, Stop> {
    let mut from = 0;
    loop {
        let (left, right) = (machine.bytes(strings[0])?, machine.bytes(strings[1])?);
        let (left, right) = (part(left, from, STEP_BYTES), part(right, from, STEP_BYTES));
        match left.cmp(right) {
            Ordering::Equal if left.len() == STEP_BYTES => from += STEP_BYTES,
            order => return Ok(order as Word),
        }
        machine.give_way(&mut strings)?;
    }
}

pub fn find_bytes(machine: &mut dyn Machine, mut searched: Word, mut sought: Word, from: Word) -> Result<Word, Stop> {
    let mut from = from as usize;
    loop {
        let (haystack, needle) = (machine.bytes(searched)?, machine.bytes(sought)?);
        if from.checked_add(needle.len()).is_none_or(|end| end > haystack.len()) {
            return Ok(Word::MAX);
        }
        // Steps overlap by a needle, so they are no shorter than one.
        let step = STEP_BYTES.max(needle.len());
        match memchr::memmem::find(part(haystack, from, step + needle.len()), needle) {
            Some(offset) => return Ok((from + offset) as Word),
            None if from + step + needle.len() >= haystack.len() => return Ok(Word::MAX),
            None => from += step,
        }
        let mut strings = [searched, sought];
        machine.give_way(&mut strings)?;
        [searched, sought] = strings;
    }
}
