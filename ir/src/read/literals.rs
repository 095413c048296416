//! Turns the text of a number into a constant.

use crate::{Constant, FloatKind, Scalar, Type};

/// `None` if the text is not a literal of that type.
pub fn number(ty: Type, text: &str) -> Option<Constant> {
    match ty {
        Type::Scalar(Scalar::Int { bits }) => integer(bits, text),
        Type::Scalar(Scalar::Float(kind)) => float(kind, text),
        _ => None,
    }
}

/// As in LLVM, a number too large for its type wraps.
fn integer(bits: u16, text: &str) -> Option<Constant> {
    let (digits, radix) = match text.as_bytes() {
        [b'u' | b's', b'0', b'x', ..] => (&text[3..], 16),
        _ => (text.strip_prefix('-').unwrap_or(text), 10),
    };
    if digits.is_empty() {
        return None;
    }
    let (mut low_bits, mut overflowed) = (0u64, false);
    for digit in digits.chars() {
        let next = u128::from(low_bits) * u128::from(radix) + u128::from(digit.to_digit(radix)?);
        (low_bits, overflowed) = (next as u64, overflowed || next > u64::MAX.into());
    }
    let value = match text.as_bytes()[0] {
        b'-' => -i128::from(low_bits),
        // The highest bit that is set is the sign.
        b's' if low_bits != 0 && !overflowed => i128::from(low_bits) - (2 << low_bits.ilog2()),
        _ => i128::from(low_bits),
    };
    if bits > 64 && (overflowed || i64::try_from(value).is_err()) {
        return Some(Constant::Opaque(text.into()));
    }
    Some(Constant::int(Type::int(bits), value as i64))
}

fn float(kind: FloatKind, text: &str) -> Option<Constant> {
    let own_prefix = match kind {
        FloatKind::Float | FloatKind::Double => return double_bits(text).map(Constant::Float),
        FloatKind::Half => "0xH",
        FloatKind::BFloat => "0xR",
        FloatKind::X86Fp80 => "0xK",
        FloatKind::Fp128 => "0xL",
        FloatKind::PpcFp128 => "0xM",
    };
    let is_hexadecimal = |digits: &str| !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let is_literal = text.strip_prefix(own_prefix).map_or_else(|| double_bits(text).is_some(), is_hexadecimal);
    is_literal.then(|| Constant::Opaque(text.into()))
}

fn double_bits(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().filter(|_| text.contains('.')).map(f64::to_bits),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap_to_their_type_and_wide_ones_are_carried() {
        assert_eq!(number(Type::I8, "255"), Some(Constant::Int(-1)));
        assert_eq!(number(Type::I64, "18446744073709551615"), Some(Constant::Int(-1)));
        assert_eq!(number(Type::I64, "-9223372036854775808"), Some(Constant::Int(i64::MIN)));
        assert_eq!(number(Type::I32, "u0xFF"), Some(Constant::Int(255)));
        assert_eq!(number(Type::I32, "s0xFE"), Some(Constant::Int(-2)));
        assert_eq!(number(Type::int(128), "-5"), Some(Constant::Int(-5)));
        let wide = "18446744073709551615";
        assert_eq!(number(Type::int(128), wide), Some(Constant::Opaque(wide.into())));
        assert_eq!(number(Type::I32, "1.0"), None);
        assert_eq!(number(Type::I32, "u0x"), None);
    }

    #[test]
    fn floats_are_decimal_or_bits() {
        assert_eq!(number(Type::F64, "-2.5e+00"), Some(Constant::Float((-2.5f64).to_bits())));
        assert_eq!(number(Type::F32, "0x7FF0000000000000"), Some(Constant::Float(f64::INFINITY.to_bits())));
        assert_eq!(number(Type::F64, "1"), None);
        assert_eq!(number(Type::F64, "0xH3C00"), None);
    }
}
