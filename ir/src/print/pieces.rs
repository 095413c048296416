//! Puts words, numbers and names into the output without allocating.

use super::Writer;
use crate::Symbol;
use crate::vocabulary::keywords::{STRAY_BYTES, is_name_byte};

/// Appends each [`Piece`] in turn.
macro_rules! put {
    ($writer:expr, $($piece:expr),+) => {{
        $($crate::print::pieces::Piece::put($piece, $writer);)+
    }};
}
pub(super) use put;

pub trait Piece {
    fn put(self, writer: &mut Writer);
}

impl Piece for &str {
    #[inline]
    fn put(self, writer: &mut Writer) {
        writer.out.push_str(self);
    }
}

macro_rules! integer_pieces {
    ($($integer:ty),+) => {$(
        impl Piece for $integer {
            fn put(self, writer: &mut Writer) {
                writer.out.push_str(itoa::Buffer::new().format(self));
            }
        }
    )+};
}
integer_pieces!(u16, u32, u64, usize, i64);

/// Bytes between quotes, with LLVM's `\XX` escapes.
pub struct Quoted<'a>(pub &'a [u8]);

impl Piece for Quoted<'_> {
    fn put(self, writer: &mut Writer) {
        put!(writer, "\"");
        for &byte in self.0 {
            if matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\' {
                writer.out.push(byte.into());
            } else {
                let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
                writer.out.extend(['\\', digit(byte >> 4), digit(byte & 15)]);
            }
        }
        put!(writer, "\"");
    }
}

pub fn needs_quotes(name: &str) -> bool {
    name.as_bytes().first().is_none_or(u8::is_ascii_digit) || !name.bytes().all(is_name_byte)
}

/// What follows a sigil, quoted if it must be.
pub struct Identifier<'a>(pub &'a str);

impl Piece for Identifier<'_> {
    fn put(self, writer: &mut Writer) {
        if !needs_quotes(self.0) {
            return put!(writer, self.0);
        }
        let mut bytes = Vec::with_capacity(self.0.len());
        for character in self.0.chars() {
            match u8::try_from(u32::from(character).wrapping_sub(STRAY_BYTES)) {
                Ok(stray @ 0x80..) => bytes.push(stray),
                _ => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        put!(writer, Quoted(&bytes));
    }
}

impl Piece for Symbol {
    fn put(self, writer: &mut Writer) {
        writer.used_symbols.insert(self);
        put!(writer, "@", Identifier(&writer.context.symbols[self].name));
    }
}
