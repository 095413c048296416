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

/// The bits of a literal that is carried as text, lowest word first. Those above its width are not cleared.
pub fn literal_words(scalar: Scalar, text: &str) -> Option<Vec<u64>> {
    let count = scalar.bits().div_ceil(64) as usize;
    match (scalar, text.as_bytes()) {
        (Scalar::Float(_), [b'0', b'x', b'H' | b'R' | b'K', ..]) | (Scalar::Int { .. }, [b'u', ..]) => {
            magnitude(text.get(3..)?, 16, count)
        }
        // These two have their low word first.
        (Scalar::Float(_), [b'0', b'x', b'L' | b'M', ..]) => {
            magnitude(&text[3..], 16, count).map(|words| words.into_iter().rev().collect())
        }
        (Scalar::Float(kind), _) => float_words(kind, double_bits(text)?),
        (Scalar::Int { .. }, [b's', ..]) => {
            let mut words = magnitude(text.get(3..)?, 16, count.max(text.len().div_ceil(16)))?;
            let top = words.iter().rposition(|&word| word != 0)?;
            words[top] |= u64::MAX << words[top].ilog2();
            words[top + 1..].fill(u64::MAX);
            words.truncate(count);
            Some(words)
        }
        (Scalar::Int { .. }, [b'-', ..]) => {
            let negate = |carry: &mut bool, word: u64| {
                let negated;
                (negated, *carry) = (!word).overflowing_add((*carry).into());
                Some(negated)
            };
            Some(magnitude(&text[1..], 10, count)?.into_iter().scan(true, negate).collect())
        }
        (Scalar::Int { .. }, _) => magnitude(text, 10, count),
        (Scalar::Pointer { .. }, _) => None,
    }
}

fn magnitude(digits: &str, radix: u32, count: usize) -> Option<Vec<u64>> {
    let mut words = vec![0u64; count];
    for digit in digits.chars() {
        let mut carry = digit.to_digit(radix)?.into();
        words.iter_mut().for_each(|word| (*word, carry) = word.carrying_mul(radix.into(), carry));
    }
    Some(words)
}

/// The bits of a `double`'s value in a type. Of the types that cannot run, only zero is known.
pub fn float_words(kind: FloatKind, double: u64) -> Option<Vec<u64>> {
    const FRACTION: u64 = (1 << 23) - 1;
    match kind {
        FloatKind::Double => Some(vec![double]),
        // A conversion would make a signalling NaN quiet.
        FloatKind::Float if f64::from_bits(double).is_nan() && double >> 29 & FRACTION != 0 => {
            Some(vec![double >> 63 << 31 | 0xff << 23 | double >> 29 & FRACTION])
        }
        FloatKind::Float => Some(vec![(f64::from_bits(double) as f32).to_bits().into()]),
        _ => (double == 0).then(|| vec![0; Scalar::Float(kind).bits().div_ceil(64) as usize]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carried_literals_have_their_bits() {
        let (wide, float) = (Scalar::Int { bits: 128 }, Scalar::Float);
        assert_eq!(literal_words(wide, "18446744073709551617"), Some(vec![1, 1]));
        assert_eq!(literal_words(wide, "-18446744073709551616"), Some(vec![0, u64::MAX]));
        assert_eq!(literal_words(wide, "u0x2000000000000000F"), Some(vec![15, 2]));
        assert_eq!(literal_words(wide, "s0x2000000000000000F"), Some(vec![15, u64::MAX - 1]));
        assert_eq!(literal_words(float(FloatKind::X86Fp80), "0xK3FFF8000000000000000"), Some(vec![1 << 63, 0x3fff]));
        let one = "0xL00000000000000003FFF000000000000";
        assert_eq!(literal_words(float(FloatKind::Fp128), one), Some(vec![0, 0x3fff << 48]));
        assert_eq!(literal_words(wide, "blockaddress(@f, %b)"), None);
    }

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
