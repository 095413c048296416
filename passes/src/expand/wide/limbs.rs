//! Arithmetic on limbs: words, lowest first, with zeroes above the integer's width.
//!
//! Most wide values are extended narrow ones, so each step on words folds what is constant. That leaves the product of two
//! words as two instructions, at `-O0` too.

use sidle_ir::BinaryOp::{self, AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
use sidle_ir::IntPredicate::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use sidle_ir::{Intrinsic, Type, Value};

use crate::expand::Sequence;

pub type Limbs = Vec<Value>;

/// How many bits of the top limb lie above the integer.
fn unused(bits: i64) -> i64 {
    bits.wrapping_neg() & 63
}

impl Sequence<'_> {
    pub(super) fn word(&mut self, constant: i64) -> Value {
        self.function.int(Type::I64, constant)
    }

    pub(super) fn fold(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let known = match (op, self.function.as_int(left), self.function.as_int(right)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul, _, Some(1)) | (And, _, Some(-1)) => {
                return left;
            }
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) | (And, Some(-1), _) => return right,
            (Mul | And, _, Some(0)) | (Mul | And | Shl | LShr | AShr, Some(0), _) => 0,
            (Sub | Xor, ..) if left == right => 0,
            (Add, Some(left), Some(right)) => left.wrapping_add(right),
            (Sub, Some(left), Some(right)) => left.wrapping_sub(right),
            (And, Some(left), Some(right)) => left & right,
            (Or, Some(left), Some(right)) => left | right,
            (Xor, Some(left), Some(right)) => left ^ right,
            (Shl, Some(left), Some(count @ 0..64)) => left << count,
            (LShr, Some(left), Some(count @ 0..64)) => (left as u64 >> count) as i64,
            (AShr, Some(left), Some(count @ 0..64)) => left >> count,
            _ => return self.binary(op, left, right),
        };
        self.int_like(left, known)
    }

    pub(super) fn fold_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.int_like(left, right);
        self.fold(op, left, right)
    }

    pub(super) fn fold_comparison(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let holds = match (self.function.as_int(left), self.function.as_int(right)) {
            (Some(left), Some(right)) => predicate.holds(left, right),
            _ if left == right => predicate.holds(0, 0),
            (_, Some(0)) if matches!(predicate, Ult | Uge) => predicate == Uge,
            (_, Some(-1)) if matches!(predicate, Ugt | Ule) => predicate == Ule,
            _ => return self.compare(predicate, left, right),
        };
        self.function.int(Type::I1, holds.into())
    }

    pub(super) fn fold_select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.function.as_int(condition) {
            Some(0) => if_false,
            None if if_true != if_false => self.select(condition, if_true, if_false),
            _ => if_true,
        }
    }

    /// Extends a narrow integer to a word, or truncates a word.
    pub(super) fn fold_resize(&mut self, value: Value, ty: Type, is_signed: bool) -> Value {
        match if is_signed {
            self.function.as_int(value)
        } else {
            self.function.as_unsigned(value).map(u64::cast_signed)
        } {
            Some(known) => self.function.int(ty, known),
            None => self.resize(value, ty, is_signed),
        }
    }

    /// The top limb may hold anything above the integer.
    pub(super) fn clear_unused(&mut self, mut limbs: Limbs, bits: i64) -> Limbs {
        limbs.truncate((bits as usize).div_ceil(64));
        let top = limbs.last_mut().expect("a number has a limb");
        *top = self.fold_with(And, *top, (u64::MAX >> unused(bits)) as i64);
        limbs
    }

    /// Fills the top limb with the sign, and gives a word of that sign too.
    pub(super) fn extend_sign(&mut self, limbs: &[Value], bits: i64) -> (Limbs, Value) {
        let (mut limbs, last) = (limbs.to_vec(), limbs.len() - 1);
        let at_top = self.fold_with(Shl, limbs[last], unused(bits));
        limbs[last] = self.fold_with(AShr, at_top, unused(bits));
        (limbs, self.fold_with(AShr, at_top, 63))
    }

    pub(super) fn binary_on_limbs(&mut self, op: BinaryOp, left: &[Value], right: &[Value], bits: i64) -> Limbs {
        let limbs = match op {
            And | Or | Xor => {
                return left.iter().zip(right).map(|(&left, &right)| self.fold(op, left, right)).collect();
            }
            LShr => {
                let zero = self.word(0);
                return self.shift_limbs(left.to_vec(), zero, right[0], false);
            }
            Shl => {
                let zero = self.word(0);
                self.shift_limbs(left.iter().rev().copied().collect(), zero, right[0], true).into_iter().rev().collect()
            }
            AShr => {
                let (limbs, sign) = self.extend_sign(left, bits);
                self.shift_limbs(limbs, sign, right[0], false)
            }
            Add | Sub => self.add_limbs(op, left, right),
            Mul => self.multiply_limbs(left, right),
            _ => unreachable!("{op:?} is compound, or no integer operation"),
        };
        self.clear_unused(limbs, bits)
    }

    /// A sum or a difference, and its carry as 0 or 1.
    fn with_carry(&mut self, op: BinaryOp, left: Value, right: Value) -> (Value, Value) {
        let result = self.fold(op, left, right);
        let carries = match op {
            Add if result == right => self.function.int(Type::I1, 0),
            Add => self.fold_comparison(Ult, result, left),
            _ => self.fold_comparison(Ult, left, right),
        };
        (result, self.fold_resize(carries, Type::I64, false))
    }

    fn add_limbs(&mut self, op: BinaryOp, left: &[Value], right: &[Value]) -> Limbs {
        let mut carry = self.word(0);
        let limb = |(&left, &right)| {
            let (partial, first) = self.with_carry(op, left, right);
            let (limb, second) = self.with_carry(op, partial, carry);
            carry = self.fold(Add, first, second);
            limb
        };
        left.iter().zip(right).map(limb).collect()
    }

    fn multiply_limbs(&mut self, left: &[Value], right: &[Value]) -> Limbs {
        if self.is_signed_word(left) && self.is_signed_word(right) {
            let high = self.intrinsic(Intrinsic::SMulHigh, Type::I64, &[left[0], right[0]]);
            return vec![self.fold(Mul, left[0], right[0]), high];
        }
        let zero = self.word(0);
        let mut product = vec![zero; left.len()];
        for (start, &factor) in left.iter().enumerate() {
            let mut carry = zero;
            for (sum, &other) in product[start..].iter_mut().zip(right) {
                let low = self.fold(Mul, factor, other);
                let is_small = [factor, other].iter().any(|&word| matches!(self.function.as_int(word), Some(0 | 1)));
                let high =
                    if is_small { zero } else { self.intrinsic(Intrinsic::UMulHigh, Type::I64, &[factor, other]) };
                let (partial, first) = self.with_carry(Add, low, *sum);
                let (limb, second) = self.with_carry(Add, partial, carry);
                let high = self.fold(Add, high, first);
                (*sum, carry) = (limb, self.fold(Add, high, second));
            }
        }
        product
    }

    /// Whether these are two limbs, of which the second is the sign of the first.
    fn is_signed_word(&self, limbs: &[Value]) -> bool {
        let &[low, high] = limbs else { return false };
        self.function.with_constant(high, AShr) == Some((low, 63))
            || self.function.as_int(low).is_some_and(|low| self.function.as_int(high) == Some(low >> 63))
    }

    /// Moves bits towards the first limb, and `fill` comes in. So for a shift to the left, the highest limb is first.
    fn shift_limbs(&mut self, mut limbs: Limbs, fill: Value, count: Value, is_left: bool) -> Limbs {
        for distance in (0..limbs.len().next_power_of_two().ilog2()).map(|power| 1 << power) {
            let (bit, zero) = (self.fold_with(And, count, 64 * distance as i64), self.word(0));
            let moves = self.fold_comparison(Ne, bit, zero);
            let moved =
                |at: usize| self.fold_select(moves, limbs.get(at + distance).copied().unwrap_or(fill), limbs[at]);
            limbs = (0..limbs.len()).map(moved).collect();
        }
        let (count, zero) = (self.fold_with(And, count, 63), self.word(0));
        let shifted = |at: usize| match (limbs[at], limbs.get(at + 1).copied().unwrap_or(fill)) {
            (limb, _) if count == zero => limb,
            (limb, next) if next == zero => self.fold(if is_left { Shl } else { LShr }, limb, count),
            (limb, next) if next == fill => self.fold(AShr, limb, count),
            (limb, next) if is_left => self.intrinsic(Intrinsic::FunnelLeft, Type::I64, &[limb, next, count]),
            (limb, next) => self.intrinsic(Intrinsic::FunnelRight, Type::I64, &[next, limb, count]),
        };
        (0..limbs.len()).map(shifted).collect()
    }

    pub(super) fn compare_limbs(
        &mut self,
        predicate: IntPredicate,
        left: &[Value],
        right: &[Value],
        bits: i64,
    ) -> Value {
        let (on_lowest, on_others, on_signs) = match predicate {
            Eq | Ne => {
                let (differences, zero) = (self.binary_on_limbs(Xor, left, right, bits), self.word(0));
                let any = differences.into_iter().fold(zero, |any, difference| self.fold(Or, any, difference));
                return self.fold_comparison(predicate, any, zero);
            }
            Ult | Slt => (Ult, Ult, Slt),
            Ule | Sle => (Ule, Ult, Slt),
            Ugt | Sgt => (Ugt, Ugt, Sgt),
            Uge | Sge => (Uge, Ugt, Sgt),
        };
        let lowest = self.fold_comparison(on_lowest, left[0], right[0]);
        (1..left.len()).fold(lowest, |below, at| {
            let has_sign = predicate.is_signed() && at == left.len() - 1;
            let [left, right] =
                [left[at], right[at]].map(|limb| self.fold_with(Shl, limb, if has_sign { unused(bits) } else { 0 }));
            let order = if has_sign { on_signs } else { on_others };
            match self.function.as_int(below) {
                Some(0) => self.fold_comparison(order, left, right),
                Some(_) => self.fold_comparison(order.swapped().negated(), left, right),
                None => {
                    let (is_tied, decides) =
                        (self.fold_comparison(Eq, left, right), self.fold_comparison(order, left, right));
                    self.fold_select(is_tied, below, decides)
                }
            }
        })
    }

    /// Cuts the bits of `pieces` anew, into `widths`. Each piece is a word with that many bits, and zeroes above.
    pub(super) fn regroup(&mut self, pieces: &[(Value, i64)], widths: &[i64]) -> Limbs {
        let (mut next, mut taken) = (0, 0);
        let cut = |&width: &i64| {
            let (mut word, mut filled) = (self.word(0), 0);
            while filled < width {
                let (piece, bits) = pieces[next];
                let (count, rest) = ((bits - taken).min(width - filled), self.fold_with(LShr, piece, taken));
                let placed = self.fold_with(Shl, rest, filled);
                (word, filled, taken) = (self.fold(Or, word, placed), filled + count, taken + count);
                (next, taken) = if taken == bits { (next + 1, 0) } else { (next, taken) };
            }
            if taken == 0 { word } else { self.clear_unused(vec![word], width)[0] }
        };
        widths.iter().map(cut).collect()
    }
}
