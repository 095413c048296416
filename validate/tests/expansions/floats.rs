//! Floats, from bits that are often near a tie, a limit or zero.

use crate::{Oracle, check, integer, mask, widened};

/// What stands for every NaN, whose bits are open.
const NOT_A_NUMBER: u128 = 1 << 100;

/// The tests of one type. `F` stands for it in their text, `S` for its suffix, and `%u` and `%v` are `%a` and `%b` as floats.
macro_rules! tests_of {
    ($module:ident, $float:ident, $bits:ident, $name:literal) => {
        mod $module {
            use super::*;

            const BITS: u32 = $bits::BITS;

            fn float(bits: u128) -> $float {
                $float::from_bits(bits as $bits)
            }

            fn bits_of(value: $float) -> u128 {
                if value.is_nan() { NOT_A_NUMBER } else { value.to_bits().into() }
            }

            fn operand(random: &mut fastrand::Rng, _: u32) -> u128 {
                let (half, power) = (random.i32(-9..=9) as $float / 2.0, (2.0 as $float).powi(random.i32(0..=128)));
                let near = [half, half, power, -power, power * random.f32() as $float, $float::INFINITY, -0.0];
                let near = u128::from(near[random.usize(..near.len())].to_bits());
                if random.bool() {
                    integer(random, BITS)
                } else {
                    near.wrapping_add_signed(random.i128(-1..=1)) & mask(BITS)
                }
            }

            fn spelt(text: &str) -> String {
                text.replace('F', $name).replace('S', stringify!($float)).replace('T', &format!("i{BITS}"))
            }

            /// Makes `%r` of the float `%y`.
            const AS_RESULT: &str = "%x = bitcast F %y to T\n%number = zext T %x to i128\n%is_nan = fcmp uno F %y, %y
                %r = select i1 %is_nan, i128 u0x10000000000000000000000000, i128 %number";

            #[track_caller]
            fn holds(body: &str, oracle: Oracle) {
                check(
                    BITS,
                    operand,
                    &spelt(&format!("%u = bitcast T %a to F\n%v = bitcast T %b to F\n{body}")),
                    oracle,
                );
            }

            #[track_caller]
            fn gives(body: &str, oracle: impl Fn($float, $float, u128) -> $float) {
                holds(&format!("{body}\n{AS_RESULT}"), &|[a, b, c]| Some(bits_of(oracle(float(a), float(b), c))));
            }

            #[test]
            fn rounding() {
                let functions: [(&str, fn($float) -> $float); 7] = [
                    ("floor", $float::floor),
                    ("ceil", $float::ceil),
                    ("trunc", $float::trunc),
                    ("round", $float::round),
                    ("rint", $float::round_ties_even),
                    ("canonicalize", |value| value),
                    ("tanh", $float::tanh),
                ];
                for (name, function) in functions {
                    gives(&format!("%y = call F @llvm.{name}.S(F %u)"), |u, _, _| function(u));
                }
                let whole = |a| Some(float(a).round()).filter(|it| it.abs() < 9e18).map(|it| it as i64 as u64 as u128);
                holds(&format!("%x = call i64 @llvm.lround.i64.S(F %u)\n{}", widened(64)), &|[a, ..]| whole(a));
                let fraction = |u: $float| if u.is_infinite() { 0.0 } else { u.fract() }.copysign(u);
                gives("%p = call { F, F } @llvm.modf.S(F %u)\n%y = extractvalue { F, F } %p, 0", |u, _, _| fraction(u));
            }

            #[test]
            fn extremes_and_classes() {
                let or_nan =
                    |best: $float, u: $float, v: $float| if u.is_nan() || v.is_nan() { $float::NAN } else { best };
                gives("%y = call F @llvm.minimum.S(F %u, F %v)", |u, v, _| {
                    or_nan(std::cmp::min_by(u, v, $float::total_cmp), u, v)
                });
                gives("%y = call F @llvm.maximum.S(F %u, F %v)", |u, v, _| {
                    or_nan(std::cmp::max_by(u, v, $float::total_cmp), u, v)
                });
                gives("%y = call F @llvm.fma.S(F %u, F %v, F %u)", |u, v, _| u.mul_add(v, u));
                let class = |bits: u128| {
                    use std::num::FpCategory::*;
                    let distance = match float(bits).classify() {
                        Nan => return bits as u64 >> ($float::MANTISSA_DIGITS - 2) & 1,
                        Zero => 0,
                        Subnormal => 1,
                        Normal => 2,
                        Infinite => 3,
                    };
                    if float(bits).is_sign_negative() { 5 - distance } else { 6 + distance }
                };
                for classes in (0..10).map(|class| 1 << class).chain([3, 516, 264, 144, 96, 0x155]) {
                    let body = format!("%x = call i1 @llvm.is.fpclass.S(F %u, i32 {classes})\n{}", widened(1));
                    holds(&body, &|[a, ..]| Some(classes >> class(a) & 1));
                }
            }

            /// Doubles or halves until the magnitude is from a half up to one, which loses nothing.
            fn fraction_and_exponent(mut value: $float) -> ($float, i32) {
                let mut exponent = 0;
                while value.is_finite() && value != 0.0 && !(0.5..1.0).contains(&value.abs()) {
                    (value, exponent) =
                        if value.abs() < 1.0 { (value * 2.0, exponent - 1) } else { (value / 2.0, exponent + 1) };
                }
                (value, exponent)
            }

            #[test]
            fn exponents() {
                let pair = "%p = call { F, i32 } @llvm.frexp.S.i32(F %u)";
                gives(&format!("{pair}\n%y = extractvalue {{ F, i32 }} %p, 0"), |u, _, _| fraction_and_exponent(u).0);
                let exponent = format!("{pair}\n%x = extractvalue {{ F, i32 }} %p, 1\n{}", widened(32));
                holds(&exponent, &|[a, ..]| Some(fraction_and_exponent(float(a)).1 as u32 as u128));
                // One product rounds once, so this is the oracle for each power of two that is a float.
                let span = 2 * $float::MAX_EXP as u128 - 3;
                let within = format!("%k = urem T %c, {span}\n%e = sub T %k, {}", span / 2);
                gives(&format!("{within}\n%y = call F @llvm.ldexp.S.T(F %u, T %e)"), |u, _, c| {
                    u * float(((c % span) + 1) << ($float::MANTISSA_DIGITS - 1))
                });
                gives("%y = call F @llvm.ldexp.S.i32(F %u, i32 2147483647)", |u, _, _| {
                    u * $float::MAX * $float::MAX * $float::MAX
                });
                gives("%y = call F @llvm.ldexp.S.i32(F %u, i32 -2147483648)", |u, _, _| {
                    u / $float::MAX / $float::MAX / $float::MAX
                });
                let small = "%k = trunc T %c to i5\n%e = sext i5 %k to i32";
                gives(&format!("{small}\n%y = call F @llvm.powi.S.i32(F %u, i32 %e)"), |u, _, c| {
                    u.powi((c as i32) << 27 >> 27)
                });
            }

            #[test]
            fn conversions() {
                for bits in [16, 64, 100, 128] {
                    let (greatest, result) = ((mask(bits) >> 1) as i128, widened(bits));
                    let (unsigned, signed) = (
                        |a| (float(a) as u128).min(mask(bits)),
                        |a| (float(a) as i128).clamp(!greatest, greatest) as u128 & mask(bits),
                    );
                    for (sign, oracle) in [('u', &unsigned as &dyn Fn(u128) -> u128), ('s', &signed)] {
                        holds(
                            &format!("%x = call i{bits} @llvm.fpto{sign}i.sat.i{bits}.S(F %u)\n{result}"),
                            &|[a, ..]| Some(oracle(a)),
                        );
                        let limit = 2f64.powi(bits as i32 - i32::from(sign == 's'));
                        let fits = |a| (if sign == 's' { -limit } else { 0.0 }..limit).contains(&f64::from(float(a)));
                        holds(&format!("%x = fpto{sign}i F %u to i{bits}\n{result}"), &|[a, ..]| {
                            fits(a).then(|| oracle(a))
                        });
                        let extended = |a: u128| ((a as i128) << (128 - bits) >> (128 - bits)) as $float;
                        let body = spelt(&format!("%y = {sign}itofp i{bits} %a to F\n{AS_RESULT}"));
                        check(bits, integer, &body, &|[a, ..]| {
                            Some(bits_of(if sign == 's' { extended(a) } else { a as $float }))
                        });
                    }
                }
            }
        }
    };
}

tests_of!(single, f32, u32, "float");
tests_of!(double, f64, u64, "double");
