//! Integers of every kind of width: within a word, a word, and two limbs with and without a full top one.

use crate::{Oracle, check, integer, mask, widened};

const WIDE: [u32; 3] = [65, 100, 128];
const ALL: [u32; 7] = [5, 16, 32, 48, 64, 96, 128];

type Shift<'a> = &'a dyn Fn(u128, u32) -> u128;

fn signed(value: u128, bits: u32) -> i128 {
    (value as i128) << (128 - bits) >> (128 - bits)
}

/// `T` stands for the type, and `body` gives `%x` of that type.
#[track_caller]
fn holds(bits: u32, body: &str, oracle: Oracle) {
    let body = format!("{}\n{}", body.replace('T', &format!("i{bits}")), widened(bits));
    check(bits, integer, &body, &|operands| Some(oracle(operands)? & mask(bits)));
}

#[test]
#[should_panic(expected = "add i128")]
fn a_lost_carry_is_noticed() {
    let without_carry =
        |a: u128, b: u128| ((a >> 64) + (b >> 64)) << 64 | u128::from((a as u64).wrapping_add(b as u64));
    holds(128, "%x = add T %a, %b", &|[a, b, _]| Some(without_carry(a, b)));
}

#[test]
fn wide_instructions() {
    for bits in WIDE {
        let (signed, count) = (|value| signed(value, bits), |count: u128| (count % 256) as u32 % bits);
        let divides = |a, b| b != 0 && (signed(b) != -1 || a != 1 << (bits - 1));
        let binary: [(&str, Oracle); 8] = [
            ("add", &|[a, b, _]| Some(a.wrapping_add(b))),
            ("sub", &|[a, b, _]| Some(a.wrapping_sub(b))),
            ("mul", &|[a, b, _]| Some(a.wrapping_mul(b))),
            ("xor", &|[a, b, _]| Some(a ^ b)),
            ("udiv", &|[a, b, _]| a.checked_div(b)),
            ("urem", &|[a, b, _]| a.checked_rem(b)),
            ("sdiv", &|[a, b, _]| divides(a, b).then(|| (signed(a) / signed(b)) as u128)),
            ("srem", &|[a, b, _]| divides(a, b).then(|| (signed(a) % signed(b)) as u128)),
        ];
        binary.into_iter().for_each(|(op, oracle)| holds(bits, &format!("%x = {op} T %a, %b"), oracle));
        let shifts: [(&str, Shift); 3] =
            [("shl", &|a, by| a << by), ("lshr", &|a, by| a >> by), ("ashr", &|a, by| (signed(a) >> by) as u128)];
        for (op, shift) in shifts {
            let body = format!("%low = and T %b, 255\n%by = urem T %low, {bits}\n%x = {op} T %a, %by");
            holds(bits, &body, &|[a, b, _]| Some(shift(a, count(b))));
            for by in [1, 64, bits - 1] {
                holds(bits, &format!("%x = {op} T %a, {by}"), &|[a, ..]| Some(shift(a, by)));
            }
        }
        for (extension, is_signed) in [("zext", false), ("sext", true)] {
            let word = |value: u128| if is_signed { value as i64 as u128 } else { value as u64 as u128 };
            let factors =
                ["a", "b"].map(|it| format!("%{it}1 = trunc T %{it} to i64\n%{it}2 = {extension} i64 %{it}1 to T\n"));
            holds(bits, &(factors.concat() + "%x = mul T %a2, %b2"), &|[a, b, _]| Some(word(a).wrapping_mul(word(b))));
        }
    }
}

#[test]
fn wide_comparisons() {
    for bits in WIDE {
        for predicate in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
            let test = |a: u128, b: u128| {
                let order = if predicate.starts_with('s') { signed(a, bits).cmp(&signed(b, bits)) } else { a.cmp(&b) };
                let outcomes = [("eq le ge", order.is_eq()), ("ne lt le", order.is_lt()), ("ne gt ge", order.is_gt())];
                outcomes.iter().any(|&(names, is_so)| is_so && names.contains(&predicate[predicate.len() - 2..]))
            };
            let body = format!(
                "%p = icmp {predicate} T %a, %b\n%q = icmp {predicate} T %b, 0\n%s = icmp {predicate} T %c, -1
                %y = select i1 %p, T %a, T 1\n%z = select i1 %q, T %y, T %c\n%t = sext i1 %s to T\n%x = xor T %z, %t"
            );
            holds(bits, &body, &|[a, b, c]| {
                let chosen = if !test(b, 0) {
                    c
                } else if test(a, b) {
                    a
                } else {
                    1
                };
                Some(if test(c, mask(bits)) { !chosen } else { chosen })
            });
        }
    }
}

#[test]
fn more_than_two_limbs() {
    for bits in [256, 300] {
        let product = format!("%p = zext T %a to i{bits}\n%q = zext T %b to i{bits}\n%m = mul i{bits} %p, %q\n");
        let with_rest = format!("{product}%s = zext T %c to i{bits}\n%n = add i{bits} %m, %s\n");
        let ending = |last: &str| format!("%y = {last}\n%x = trunc i{bits} %y to T");
        let high = ending(&format!("lshr i{bits} %n, 128"));
        holds(128, &(with_rest.clone() + &high), &|[a, b, c]| Some(a.carrying_mul(b, c).1));
        holds(128, &(with_rest.clone() + &ending(&format!("udiv i{bits} %n, %q"))), &|[a, b, c]| (c < b).then_some(a));
        holds(128, &(with_rest.clone() + &ending(&format!("urem i{bits} %n, %q"))), &|[_, b, c]| (c < b).then_some(c));
        let there_and_back = format!(
            "%t = sext T %a to i{bits}\n%k = zext T %b to i{bits}\n%by = and i{bits} %k, 127
            %u = shl i{bits} %t, 128\n"
        );
        let shifted =
            there_and_back + &format!("%more = add i{bits} %by, 100\n") + &ending(&format!("ashr i{bits} %u, %more"));
        holds(128, &shifted, &|[a, b, _]| {
            let by = b as u32 % 128 + 100;
            Some(if by < 128 { a << (128 - by) } else { (a as i128 >> (by - 128)) as u128 })
        });
    }
}

#[test]
fn checked_and_saturating() {
    type Exact<T> = fn(T, T) -> Option<T>;
    let operations: [(&str, Exact<u128>, Exact<i128>); 3] = [
        ("add", u128::checked_add, i128::checked_add),
        ("sub", u128::checked_sub, i128::checked_sub),
        ("mul", u128::checked_mul, i128::checked_mul),
    ];
    for bits in ALL {
        let (signed, greatest) = (|value| signed(value, bits), mask(bits) >> 1);
        for (name, of_unsigned, of_signed) in operations {
            let unsigned = |a, b| of_unsigned(a, b).filter(|&exact| exact <= mask(bits));
            let signed_result =
                |a, b| of_signed(signed(a), signed(b)).filter(|&it| signed(it as u128) == it).map(|it| it as u128);
            for (sign, exact) in [('u', &unsigned as &dyn Fn(_, _) -> _), ('s', &signed_result)] {
                let body = format!(
                    "%pair = call {{ T, i1 }} @llvm.{sign}{name}.with.overflow.T(T %a, T %b)
                    %y = extractvalue {{ T, i1 }} %pair, 0\n%o = extractvalue {{ T, i1 }} %pair, 1
                    br i1 %o, label %over, label %fits\nover:\nbr label %join
                    fits:\n%z = xor T %y, 1\nbr label %join\njoin:\n%x = phi T [ %c, %over ], [ %z, %fits ]"
                );
                holds(bits, &body, &|[a, b, c]| Some(exact(a, b).map_or(c, |fitting| fitting ^ 1)));
                let bound = |a| match sign {
                    'u' => {
                        if name == "add" {
                            u128::MAX
                        } else {
                            0
                        }
                    }
                    _ => {
                        if signed(a) < 0 {
                            !greatest
                        } else {
                            greatest
                        }
                    }
                };
                if name != "mul" {
                    let body = format!("%x = call T @llvm.{sign}{name}.sat.T(T %a, T %b)");
                    holds(bits, &body, &|[a, b, _]| Some(exact(a, b).unwrap_or(bound(a))));
                }
            }
        }
        let shift = |sign| format!("%by = urem T %b, {bits}\n%x = call T @llvm.{sign}shl.sat.T(T %a, T %by)");
        let by = |count: u128| (count % u128::from(bits)) as u32;
        holds(bits, &shift('u'), &|[a, b, _]| {
            Some(if a.leading_zeros() >= 128 - bits + by(b) { a << by(b) } else { u128::MAX })
        });
        holds(bits, &shift('s'), &|[a, b, _]| {
            let (shifted, bound) = (a << by(b), if signed(a) < 0 { !greatest } else { greatest });
            Some(if signed(shifted) >> by(b) == signed(a) { shifted } else { bound })
        });
    }
}

#[test]
fn bits_and_orders() {
    for bits in ALL {
        let (signed, unused) = (|value| signed(value, bits), 128 - bits);
        let funnel = |high: u128, low: u128, up: u32| high.unbounded_shl(up) | low.unbounded_shr(bits - up);
        let by = |count: u128| (count % u128::from(bits)) as u32;
        let carryless = |a: u128, b: u128| (0..bits).filter(|at| b >> at & 1 == 1).fold(0, |sum, at| sum ^ a << at);
        let cases: [(&str, Oracle); 19] = [
            ("ctpop.T(T %a)", &|[a, ..]| Some(a.count_ones().into())),
            ("ctlz.T(T %a, i1 false)", &|[a, ..]| Some((a.leading_zeros() - unused).into())),
            ("ctlz.T(T %a, i1 true)", &|[a, ..]| (a != 0).then(|| (a.leading_zeros() - unused).into())),
            ("cttz.T(T %a, i1 false)", &|[a, ..]| Some(a.trailing_zeros().min(bits).into())),
            ("cttz.T(T %a, i1 true)", &|[a, ..]| (a != 0).then(|| a.trailing_zeros().into())),
            ("bitreverse.T(T %a)", &|[a, ..]| Some(a.reverse_bits() >> unused)),
            ("fshl.T(T %a, T %b, T %c)", &|[a, b, c]| Some(funnel(a, b, by(c)))),
            ("fshr.T(T %a, T %b, T %c)", &|[a, b, c]| Some(funnel(a, b, bits - by(c)))),
            ("fshl.T(T %a, T %a, T %c)", &|[a, _, c]| Some(funnel(a, a, by(c)))),
            ("fshr.T(T %a, T %a, T %c)", &|[a, _, c]| Some(funnel(a, a, bits - by(c)))),
            ("fshl.T(T %a, T %b, T 13)", &|[a, b, _]| Some(funnel(a, b, by(13)))),
            ("fshr.T(T %a, T %a, T 13)", &|[a, ..]| Some(funnel(a, a, bits - by(13)))),
            ("abs.T(T %a, i1 false)", &|[a, ..]| Some(signed(a).unsigned_abs())),
            ("smin.T(T %a, T %b)", &|[a, b, _]| Some(signed(a).min(signed(b)) as u128)),
            ("umax.T(T %a, T %b)", &|[a, b, _]| Some(a.max(b))),
            ("scmp.T.T(T %a, T %b)", &|[a, b, _]| Some(signed(a).cmp(&signed(b)) as i8 as u128)),
            ("ucmp.T.T(T %a, T %b)", &|[a, b, _]| Some(a.cmp(&b) as i8 as u128)),
            ("clmul.T(T %a, T %b)", &|[a, b, _]| Some(carryless(a, b))),
            ("bswap.T(T %a)", &|[a, ..]| Some(a.swap_bytes() >> unused)),
        ];
        for (call, oracle) in cases.into_iter().filter(|(call, _)| bits % 16 == 0 || !call.starts_with("bswap")) {
            holds(bits, &format!("%x = call T @llvm.{call}"), oracle);
        }
    }
}

#[test]
fn fixed_point() {
    for bits in [16, 48] {
        let (signed, greatest) = (|value| signed(value, bits), (mask(bits) >> 1) as i128);
        let saturated = |exact: i128| exact.clamp(!greatest, greatest) as u128;
        let floor = |a: i128, b: i128| if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) };
        let cases: [(&str, Oracle); 4] = [
            ("smul.fix.sat", &|[a, b, _]| Some(saturated((signed(a) * signed(b)) >> 9))),
            ("umul.fix", &|[a, b, _]| Some((a * b) >> 9).filter(|&exact| exact <= mask(bits))),
            ("sdiv.fix.sat", &|[a, b, _]| (b != 0).then(|| saturated(floor(signed(a) << 9, signed(b))))),
            ("udiv.fix.sat", &|[a, b, _]| Some((a << 9).checked_div(b)?.min(mask(bits)))),
        ];
        for (name, oracle) in cases {
            holds(bits, &format!("%x = call T @llvm.{name}.T(T %a, T %b, i32 9)"), oracle);
        }
    }
}

/// These have a reciprocal of each kind: exact with no shift, exact with one, and of 65 bits.
#[test]
fn unsigned_division_by_constants() {
    for bits in [8, 32, 47, 64] {
        for divisor in [3, 7, 10, 641, 1_000_000_007, mask(bits) / 2 + 2, mask(bits)].map(|it| it & mask(bits)) {
            holds(bits, &format!("%x = udiv T %a, {divisor}"), &|[a, _, _]| Some(a / divisor));
            holds(bits, &format!("%x = urem T %a, {divisor}"), &|[a, _, _]| Some(a % divisor));
        }
    }
}
