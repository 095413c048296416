//! The formats of `printf`. This only finds each conversion's arguments, and the real function converts them.

use sidle_ir::system_v::{FIRST_FLOAT, LIST_NEXT_FLOAT, LIST_NEXT_INT, LIST_SAVE_AREA, LIST_STACK, SAVE_AREA_BYTES};
use sidle_ir::{Scalar, Type};

use super::native::{Conversion, Converted};
use super::{Call, Outcome};
use crate::interpreter::{self, Misuse, Word};

const INT: Scalar = Scalar::Int { bits: 32 };
const LONG: Scalar = Scalar::Int { bits: 64 };

/// Where the next variable argument is.
pub enum Arguments {
    /// At this position among the call's.
    From(usize),
    /// In the `va_list` at this address.
    List(Word),
}

impl Arguments {
    fn next(&mut self, call: &mut Call, ty: Type) -> Outcome {
        match self {
            Arguments::From(position) => {
                *position += 1;
                call.arguments.get(*position - 1).copied().ok_or_else(|| call.machine.misuse(Misuse::WrongCallee))
            }
            &mut Arguments::List(list) => {
                let (field, machine) = (|offset: u32| list.offset_by(offset.into()), &mut *call.machine);
                let (next, step, end) = if ty == Type::F64 {
                    (LIST_NEXT_FLOAT, 16, SAVE_AREA_BYTES)
                } else {
                    (LIST_NEXT_INT, 8, FIRST_FLOAT)
                };
                let offset = machine.read(field(next), INT)?.bits();
                let place = if offset < end.into() {
                    machine.write(field(next), 4, Word::plain(offset + step))?;
                    machine.read(field(LIST_SAVE_AREA), LONG)?.offset_by(offset as i64)
                } else {
                    let place = machine.read(field(LIST_STACK), LONG)?;
                    machine.write(field(LIST_STACK), 8, place.offset_by(8)).map(|()| place)?
                };
                machine.read(place, if ty == Type::I32 { INT } else { LONG })
            }
        }
    }

    fn number(&mut self, call: &mut Call, ty: Type) -> Outcome<u64> {
        self.next(call, ty).and_then(|word| call.machine.raw(word))
    }
}

/// Takes the longest start of `text` whose bytes are all among `allowed`.
fn take<'t>(text: &mut &'t [u8], allowed: &[u8]) -> &'t [u8] {
    text.split_off(..text.iter().take_while(|byte| allowed.contains(byte)).count()).expect("it is no longer")
}

/// A width or a precision: digits, or a star for the next argument. Nothing is 0.
fn amount(call: &mut Call, text: &mut &[u8], arguments: &mut Arguments) -> Outcome<i32> {
    if let Some(rest) = text.strip_prefix(b"*") {
        *text = rest;
        return Ok(arguments.number(call, Type::I32)? as i32);
    }
    let digits = take(text, b"0123456789").iter();
    Ok(digits.fold(0, |sum: i32, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into())))
}

pub fn formatted(call: &mut Call, mut format: &[u8], mut arguments: Arguments) -> Outcome<Vec<u8>> {
    let mut text = Vec::new();
    while let Some(start) = memchr::memchr(b'%', format) {
        text.extend(&format[..start]);
        let (written, mut rest) = (&format[start..], &format[start + 1..]);
        let (flags, width) = (take(&mut rest, b"-+ #0'"), amount(call, &mut rest, &mut arguments)?);
        // A negative precision is as none.
        let precision = if take(&mut rest, b".").is_empty() { -1 } else { amount(call, &mut rest, &mut arguments)? };
        let (size, letter) = (take(&mut rest, b"hljzt"), rest.split_off_first().copied().unwrap_or(0));
        let value = match (size, letter) {
            (b"", b'%') => None,
            (b"", b'c') | (b"" | b"h" | b"hh", b'd' | b'i' | b'o' | b'u' | b'x' | b'X') => {
                Some(Converted::Integer(arguments.number(call, Type::I32)?))
            }
            (b"", b'p') | (b"l" | b"ll" | b"j" | b"z" | b"t", b'd' | b'i' | b'o' | b'u' | b'x' | b'X') => {
                Some(Converted::Integer(arguments.number(call, Type::I64)?))
            }
            (b"" | b"l", b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G') => {
                Some(Converted::Float(f64::from_bits(arguments.number(call, Type::F64)?)))
            }
            (b"", b's') => Some(Converted::String(match arguments.next(call, Type::PTR)? {
                Word::ZERO => None,
                string => Some(call.string_at(string, precision.try_into().unwrap_or(u64::MAX))?),
            })),
            _ => {
                let written = String::from_utf8_lossy(&written[..written.len() - rest.len()]);
                return Err(call.unsupported(&format!("with the conversion `{written}`")));
            }
        };
        if text.len() + width.unsigned_abs() as usize + precision.max(0) as usize * usize::from(letter != b's')
            > call.host.heap_limit
        {
            return Err(interpreter::Stop::OutOfMemory);
        }
        text.extend(
            value.map_or(vec![b'%'], |value| Conversion { flags, width, precision, size, letter }.apply(value)),
        );
        format = rest;
    }
    Ok([&text, format].concat())
}
