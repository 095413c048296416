//! Operations on the bits of numbers. A result of `None` is poison.

use std::cmp::Ordering;

use sidle_ir::{BinaryOp, CastOp, FloatKind, FloatPredicate, IntPredicate, Intrinsic, Scalar};

use super::Misuse;

pub fn truncate(value: u64, width: u32) -> u64 {
    value & (u64::MAX >> (64 - width))
}

pub fn signed(value: u64, width: u32) -> i64 {
    (value as i64) << (64 - width) >> (64 - width)
}

/// Whether arithmetic on this type is implemented.
pub fn is_computable(scalar: Scalar) -> bool {
    match scalar {
        Scalar::Float(kind) => matches!(kind, FloatKind::Float | FloatKind::Double),
        Scalar::Int { .. } | Scalar::Pointer { .. } => scalar.bits() <= 64,
    }
}

pub fn read_float(bits: u64, width: u32) -> f64 {
    if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub fn write_float(value: f64, width: u32) -> u64 {
    if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

#[inline(always)]
pub fn binary(op: BinaryOp, width: u32, left: u64, right: u64) -> Result<Option<u64>, Misuse> {
    // A double holds enough digits that rounding its result again gives the correctly rounded float.
    let float =
        |apply: fn(f64, f64) -> f64| write_float(apply(read_float(left, width), read_float(right, width)), width);
    let overflows = || signed(right, width) == -1 && left == 1 << (width - 1);
    let result = match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::UDiv => left.checked_div(right).ok_or(Misuse::Division)?,
        BinaryOp::URem => left.checked_rem(right).ok_or(Misuse::Division)?,
        BinaryOp::SDiv | BinaryOp::SRem if right == 0 || overflows() => return Err(Misuse::Division),
        BinaryOp::SDiv => (signed(left, width) / signed(right, width)) as u64,
        BinaryOp::SRem => (signed(left, width) % signed(right, width)) as u64,
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr if right >= width.into() => return Ok(None),
        BinaryOp::Shl => left << right,
        BinaryOp::LShr => left >> right,
        BinaryOp::AShr => (signed(left, width) >> right) as u64,
        BinaryOp::FAdd => float(|x, y| x + y),
        BinaryOp::FSub => float(|x, y| x - y),
        BinaryOp::FMul => float(|x, y| x * y),
        BinaryOp::FDiv => float(|x, y| x / y),
        BinaryOp::FRem => float(|x, y| x % y),
    };
    Ok(Some(truncate(result, width)))
}

#[inline(always)]
pub fn compare_ints(predicate: IntPredicate, width: u32, left: u64, right: u64) -> bool {
    match predicate {
        IntPredicate::Eq => left == right,
        IntPredicate::Ne => left != right,
        IntPredicate::Ult => left < right,
        IntPredicate::Ule => left <= right,
        IntPredicate::Ugt => left > right,
        IntPredicate::Uge => left >= right,
        IntPredicate::Slt => signed(left, width) < signed(right, width),
        IntPredicate::Sle => signed(left, width) <= signed(right, width),
        IntPredicate::Sgt => signed(left, width) > signed(right, width),
        IntPredicate::Sge => signed(left, width) >= signed(right, width),
    }
}

pub fn compare_floats(predicate: FloatPredicate, width: u32, left: u64, right: u64) -> bool {
    use FloatPredicate::*;
    match read_float(left, width).partial_cmp(&read_float(right, width)) {
        Some(Ordering::Less) => matches!(predicate, Olt | Ole | One | Ord | Ult | Ule | Une | True),
        Some(Ordering::Equal) => matches!(predicate, Oeq | Ole | Oge | Ord | Ueq | Ule | Uge | True),
        Some(Ordering::Greater) => matches!(predicate, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
        None => matches!(predicate, Uno | Ueq | Ugt | Uge | Ult | Ule | Une | True),
    }
}

/// A cast between widths. Those that keep the bits, and those of pointers, only truncate.
pub fn cast(op: CastOp, from: u32, into: u32, value: u64) -> Option<u64> {
    let whole = |range: std::ops::Range<i128>| {
        let float = read_float(value, from);
        (!float.is_nan() && range.contains(&(float as i128))).then_some(float as i128 as u64)
    };
    // Rounding to a double first would round twice.
    let nearest = |int: i128| if into == 32 { (int as f32).to_bits().into() } else { (int as f64).to_bits() };
    let result = match op {
        CastOp::SExt => signed(value, from) as u64,
        CastOp::FpTrunc | CastOp::FpExt => write_float(read_float(value, from), into),
        CastOp::FpToUi => whole(0..1 << into)?,
        CastOp::FpToSi => whole(-1 << (into - 1)..1 << (into - 1))?,
        CastOp::UiToFp => nearest(value.into()),
        CastOp::SiToFp => nearest(signed(value, from).into()),
        CastOp::Trunc
        | CastOp::ZExt
        | CastOp::PtrToInt
        | CastOp::IntToPtr
        | CastOp::Bitcast
        | CastOp::AddrSpaceCast => value,
    };
    Some(truncate(result, into))
}

/// One lane of an arithmetic intrinsic. The last argument repeats to make up three.
pub fn intrinsic(intrinsic: Intrinsic, from: u32, into: u32, [first, second, third]: [u64; 3]) -> Option<u64> {
    use Intrinsic::*;
    let [x, y, z] = [first, second, third].map(|bits| read_float(bits, from));
    let float = |value: f64| write_float(value, into);
    // C's functions of floats do not always round as those of doubles would.
    macro_rules! library {
        ($method:ident($($argument:ident),*)) => {
            float(if from == 32 { (x as f32).$method($($argument as f32),*).into() } else { x.$method($($argument),*) })
        };
    }
    let (pair, distance) = (u128::from(first) << from | u128::from(second), third % u64::from(from));
    let (left, right) = (first as i64, second as i64);
    let result = match intrinsic {
        Sqrt => float(x.sqrt()),
        Fabs => first & !(1 << (from - 1)),
        Floor => float(x.floor()),
        Ceil => float(x.ceil()),
        Sin => library!(sin()),
        Cos => library!(cos()),
        Tan => library!(tan()),
        Asin => library!(asin()),
        Acos => library!(acos()),
        Atan => library!(atan()),
        Atan2 => library!(atan2(y)),
        Sinh => library!(sinh()),
        Cosh => library!(cosh()),
        Tanh => library!(tanh()),
        Exp => library!(exp()),
        Exp2 => library!(exp2()),
        Log => library!(ln()),
        Log2 => library!(log2()),
        Log10 => library!(log10()),
        Pow => library!(powf(y)),
        Fma => library!(mul_add(y, z)),
        MinNum if x == y => float(std::cmp::min_by(x, y, f64::total_cmp)),
        MaxNum if x == y => float(std::cmp::max_by(x, y, f64::total_cmp)),
        MinNum => float(x.min(y)),
        MaxNum => float(x.max(y)),
        FpToSiSat => (x as i128).clamp(-1 << (into - 1), (1 << (into - 1)) - 1) as u64,
        SMin => signed(first, from).min(signed(second, from)) as u64,
        SMax => signed(first, from).max(signed(second, from)) as u64,
        UMin => first.min(second),
        UMax => first.max(second),
        Abs if second != 0 && first == 1 << (from - 1) => return None,
        Abs => signed(first, from).unsigned_abs(),
        LeadingZeroes | TrailingZeroes if second != 0 && first == 0 => return None,
        LeadingZeroes => (first.leading_zeros() - (64 - from)).into(),
        TrailingZeroes => first.trailing_zeros().min(from).into(),
        SwapBytes => first.swap_bytes() >> (64 - from),
        FunnelLeft => (pair << distance >> from) as u64,
        FunnelRight => (pair >> distance) as u64,
        AddOverflows => left.checked_add(right).is_none().into(),
        SubOverflows => left.checked_sub(right).is_none().into(),
        MulOverflows => left.checked_mul(right).is_none().into(),
        SMulHigh => ((i128::from(left) * i128::from(right)) >> 64) as u64,
        UMulHigh => ((u128::from(first) * u128::from(second)) >> 64) as u64,
        UDivPair if first >= third => u64::MAX,
        UDivPair => (pair / u128::from(third)) as u64,
        Alloc | AllocTagged | AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed | Length | Tag | Poll
        | AllocLayout | Layout | KeepAlive | Caught | PointerBase | PointerOffset | Memcpy | Memmove | Memset
        | ContextWord | Remember => {
            unreachable!("@{} is decoded as a call", intrinsic.name())
        }
    };
    Some(truncate(result, into))
}
