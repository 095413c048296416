//! Checked, saturating, fixed-point and bit-counting functions of integers of any width. Most of the sequences are in
//! Warren, "Hacker's Delight", 2002.

use sidle_ir::BinaryOp::{self, AShr, Add, And, LShr, Mul, Or, SDiv, Shl, Sub, UDiv, Xor};
use sidle_ir::IntPredicate::{Eq, Ne, Sgt, Slt, Ugt, Ult};
use sidle_ir::{CastOp, Intrinsic, Type, Value};
use smallvec::smallvec;

use super::Sequence;
use super::arithmetic::{Operation, Results};
use super::wide::MAX_PRODUCT_BITS;

impl Sequence<'_> {
    pub fn of_integers(&mut self, operation: &Operation) -> Option<Results> {
        let (&Operation { name, arguments, results, shape }, is_signed) = (operation, operation.name.starts_with('s'));
        let (stem, variant) = name.get(1..)?.split_once('.').unwrap_or_default();
        let op = [("add", Add), ("sub", Sub), ("mul", Mul), ("shl", Shl), ("div", SDiv)];
        let op = op.into_iter().find(|&(word, _)| word == stem && name.starts_with(['s', 'u'])).map(|(_, op)| op);
        Some(smallvec![match (op, if op.is_some() { variant } else { name }, shape, arguments) {
            (Some(op @ (Add | Sub | Mul)), "with.overflow", "II>Ii" | "II>II", &[left, right])
                if results[1] == Type::I1 =>
            {
                return Some(self.checked(op, is_signed, left, right)?.into());
            }
            (Some(op @ (Add | Sub | Shl)), "sat", "II>I", &[left, right]) => {
                self.saturating(op, is_signed, left, right)?
            }
            (Some(op @ (Mul | SDiv)), "fix" | "fix.sat", "IIi>I" | "III>I", &[left, right, scale]) => {
                let scale = self.function.as_int(scale).filter(|scale| (0..=self.width(left)).contains(scale))?;
                self.fixed_point(op, [is_signed, variant == "fix.sat"], [left, right], scale)?
            }
            (_, "scmp" | "ucmp", "II>I" | "II>i", &[left, right]) => {
                let [above, below] = if is_signed { [Sgt, Slt] } else { [Ugt, Ult] }.map(|order| {
                    let holds = self.compare(order, left, right);
                    self.resize(holds, results[0], false)
                });
                self.binary(Sub, above, below)
            }
            (_, "ctpop", "I>I", &[value]) => self.count_ones(value),
            (_, "bitreverse", "I>I", &[value]) => self.reverse(value, Self::reverse_bits),
            (_, "clmul", "II>I", &[left, right]) if self.width(left) <= 128 => self.carryless_product(left, right),
            _ => return None,
        }])
    }

    pub fn width(&self, value: Value) -> i64 {
        self.type_of(value).lane().map_or(0, |lane| lane.bits().into())
    }

    /// Truncates or extends.
    pub fn resize(&mut self, value: Value, to: Type, is_signed: bool) -> Value {
        let widens = to.lane().is_some_and(|lane| i64::from(lane.bits()) > self.width(value));
        self.cast(if widens { if is_signed { CastOp::SExt } else { CastOp::ZExt } } else { CastOp::Trunc }, value, to)
    }

    pub fn greatest_signed(&mut self, ty: Type) -> Value {
        let ones = self.function.int(ty, -1);
        match self.width(ones) {
            bits @ ..=64 => self.function.int(ty, i64::MAX >> (64 - bits)),
            _ => self.with_constant(LShr, ones, 1),
        }
    }

    /// All ones for a negative value, or else zero.
    pub fn sign(&mut self, value: Value) -> Value {
        self.with_constant(AShr, value, self.width(value) - 1)
    }

    /// `sign` is all ones to negate the value, or else zero.
    pub fn negate_if(&mut self, value: Value, sign: Value) -> Value {
        let flipped = self.binary(Xor, value, sign);
        self.binary(Sub, flipped, sign)
    }

    /// The wrapped result, and whether it differs from the true one.
    fn checked(&mut self, op: BinaryOp, is_signed: bool, left: Value, right: Value) -> Option<[Value; 2]> {
        let (bits, ty) = (self.width(left), self.type_of(left));
        if op == Mul && (bits > 64 || !is_signed) {
            let twice = Type::int(Some(2 * bits).filter(|_| bits <= MAX_PRODUCT_BITS)?.max(64) as u16);
            let [left, right] = [left, right].map(|factor| self.resize(factor, twice, is_signed));
            let product = self.binary(Mul, left, right);
            let wrapped = self.resize(product, ty, false);
            let kept = self.resize(wrapped, twice, is_signed);
            return Some([wrapped, self.compare(Ne, kept, product)]);
        }
        let wrapped = self.binary(op, left, right);
        let overflows = match (op, is_signed) {
            (Add, false) => self.compare(Ult, wrapped, left),
            (_, false) => self.compare(Ult, left, right),
            _ if bits <= 64 => self.overflows(op, left, right),
            _ => {
                let sign_changed = self.binary(Xor, left, wrapped);
                let may_not_change = self.binary(Xor, right, if op == Add { wrapped } else { left });
                let both = self.binary(And, sign_changed, may_not_change);
                self.compare_with_zero(Slt, both)
            }
        };
        Some([wrapped, overflows])
    }

    /// A narrow operation overflows when it would at the top of a word.
    fn overflows(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let unused = 64 - self.width(left);
        let mut at_top = |value| {
            let word = self.resize(value, Type::I64, false);
            if unused == 0 { word } else { self.with_constant(Shl, word, unused) }
        };
        let (left, right, intrinsic) = match op {
            Add => (at_top(left), at_top(right), Intrinsic::AddOverflows),
            Sub => (at_top(left), at_top(right), Intrinsic::SubOverflows),
            _ => (at_top(left), self.resize(right, Type::I64, true), Intrinsic::MulOverflows),
        };
        self.intrinsic(intrinsic, Type::I1, &[left, right])
    }

    fn saturating(&mut self, op: BinaryOp, is_signed: bool, left: Value, right: Value) -> Option<Value> {
        let [wrapped, overflows] = if op == Shl {
            let shifted = self.binary(Shl, left, right);
            let back = self.binary(if is_signed { AShr } else { LShr }, shifted, right);
            [shifted, self.compare(Ne, back, left)]
        } else {
            self.checked(op, is_signed, left, right)?
        };
        let bound = if is_signed {
            let (sign, greatest) = (self.sign(left), self.greatest_signed(self.type_of(left)));
            self.binary(Xor, sign, greatest)
        } else {
            self.int_like(left, if op == Sub { 0 } else { -1 })
        };
        Some(self.select(overflows, bound, wrapped))
    }

    /// LLVM leaves the direction of rounding open. This rounds down, as its own code does.
    fn fixed_point(&mut self, op: BinaryOp, flags: [bool; 2], operands: [Value; 2], scale: i64) -> Option<Value> {
        let ([is_signed, saturates], ty, bits) = (flags, self.type_of(operands[0]), self.width(operands[0]));
        let twice = Type::int(Some(2 * bits).filter(|_| bits <= MAX_PRODUCT_BITS)? as u16);
        let [left, right] = operands.map(|operand| self.resize(operand, twice, is_signed));
        let mut exact = if op == Mul {
            let product = self.binary(Mul, left, right);
            self.with_constant(if is_signed { AShr } else { LShr }, product, scale)
        } else {
            let scaled = self.with_constant(Shl, left, scale);
            if is_signed { self.quotient_rounded_down(scaled, right) } else { self.binary(UDiv, scaled, right) }
        };
        if saturates {
            let greatest = if is_signed { self.greatest_signed(ty) } else { self.function.int(ty, -1) };
            let greatest = self.resize(greatest, twice, false);
            exact =
                self.intrinsic(if is_signed { Intrinsic::SMin } else { Intrinsic::UMin }, twice, &[exact, greatest]);
            if is_signed {
                let least = self.with_constant(Xor, greatest, -1);
                exact = self.intrinsic(Intrinsic::SMax, twice, &[exact, least]);
            }
        }
        Some(self.resize(exact, ty, false))
    }

    fn quotient_rounded_down(&mut self, dividend: Value, divisor: Value) -> Value {
        let (quotient, signs) = (self.binary(SDiv, dividend, divisor), self.binary(Xor, dividend, divisor));
        let (multiple, step) = (self.binary(Mul, quotient, divisor), self.sign(signs));
        let (is_exact, lower) = (self.compare(Eq, multiple, dividend), self.binary(Add, quotient, step));
        self.select(is_exact, quotient, lower)
    }

    fn carryless_product(&mut self, left: Value, right: Value) -> Value {
        (0..self.width(left)).fold(self.int_like(left, 0), |sum, bit| {
            let (shifted, at_top) = (self.with_constant(Shl, left, bit), self.width(left) - 1 - bit);
            let at_top = self.with_constant(Shl, right, at_top);
            let mask = self.sign(at_top);
            let term = self.binary(And, shifted, mask);
            self.binary(Xor, sum, term)
        })
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes with one multiplication.
    fn count_ones(&mut self, value: Value) -> Value {
        let counts: Vec<Value> = (self.words_of(value).into_iter())
            .map(|word| {
                let odd = self.field(word, 1, 0x5555_5555_5555_5555);
                let pairs = self.binary(Sub, word, odd);
                let [even, odd] = [0, 2].map(|at| self.field(pairs, at, 0x3333_3333_3333_3333));
                let nibbles = self.binary(Add, even, odd);
                let upper = self.with_constant(LShr, nibbles, 4);
                let bytes = self.binary(Add, nibbles, upper);
                let bytes = self.field(bytes, 0, 0x0f0f_0f0f_0f0f_0f0f);
                let in_top_byte = self.with_constant(Mul, bytes, 0x0101_0101_0101_0101);
                self.with_constant(LShr, in_top_byte, 56)
            })
            .collect();
        let count = counts[1..].iter().fold(counts[0], |sum, &count| self.binary(Add, sum, count));
        self.resize(count, self.type_of(value), false)
    }

    /// `value >> at & mask`.
    pub fn field(&mut self, value: Value, at: i64, mask: i64) -> Value {
        let shifted = if at == 0 { value } else { self.with_constant(LShr, value, at) };
        self.with_constant(And, shifted, mask)
    }

    /// Reverses the order of the value's words, and `within` each.
    pub fn reverse(&mut self, value: Value, within: fn(&mut Self, Value) -> Value) -> Value {
        let words: Vec<Value> = self.words_of(value).into_iter().rev().map(|word| within(self, word)).collect();
        let (ty, unused) = (self.type_of(value), 64 * words.len() as i64 - self.width(value));
        let (zero, count) = (self.function.int(Type::I64, 0), self.function.int(Type::I64, unused));
        let lowered = |at: usize| {
            let above = words.get(at + 1).copied().unwrap_or(zero);
            self.intrinsic(Intrinsic::FunnelRight, Type::I64, &[above, words[at], count])
        };
        let words: Vec<Value> = (0..words.len()).map(lowered).collect();
        self.join_words(&words, ty)
    }

    pub fn reverse_bytes(&mut self, word: Value) -> Value {
        self.intrinsic(Intrinsic::SwapBytes, Type::I64, &[word])
    }

    fn reverse_bits(&mut self, word: Value) -> Value {
        let fields = [(4, 0x0f0f_0f0f_0f0f_0f0f), (2, 0x3333_3333_3333_3333), (1, 0x5555_5555_5555_5555)];
        fields.into_iter().fold(self.reverse_bytes(word), |word, (bits, mask)| {
            let [low, high] = [0, bits].map(|at| self.field(word, at, mask));
            let raised = self.with_constant(Shl, low, bits);
            self.binary(Or, raised, high)
        })
    }
}
