//! Finds which of many literals a value is, without trying each in turn.

use std::collections::BTreeMap;

use sidle_ir::{Block, FloatPredicate, IntPredicate, Type, Value};

use crate::hir::Constructor;
use crate::lower::emitter::{Emitter, STRING_BYTES};
use crate::types::Ty;

/// Up to this many cases are tried in order.
const MAX_LINEAR_CASES: usize = 3;

/// A literal and where it leads. The cases of one test are disjoint, so they may be tried in any order.
type Case<'c> = (&'c Constructor, Block);

impl Emitter<'_, '_, '_> {
    pub(super) fn choose_literal(&mut self, value: Value, cases: &[Case], default: Block) {
        match cases[0].0 {
            Constructor::Range(..) => self.choose_int(value, cases, default),
            Constructor::String(_) if cases.len() > MAX_LINEAR_CASES => {
                let length = self.length(value);
                for group in self.switch_on(length, cases, default, |text| text.len() as i64) {
                    self.choose_by_words(value, group, 0, default);
                }
            }
            _ => self.try_each(value, cases, default),
        }
    }

    /// One `switch` for the single ints, and then a search among the ranges.
    fn choose_int(&mut self, value: Value, cases: &[Case], default: Block) {
        let (singles, mut ranges): (Vec<Case>, Vec<Case>) = cases.iter().partition(|case| ends(case).0 == ends(case).1);
        let singles: Vec<_> = singles.iter().map(|case| (ends(case).0, case.1)).collect();
        if ranges.is_empty() {
            return self.switch_int(value, &singles, default);
        }
        let others = self.ir.add_block();
        self.switch_int(value, &singles, others);
        self.ir.switch_to(others);
        if ranges.len() > MAX_LINEAR_CASES {
            ranges.sort_unstable_by_key(ends);
        }
        self.bisect(value, &ranges, default);
    }

    fn bisect(&mut self, value: Value, ranges: &[Case], default: Block) {
        if ranges.len() <= MAX_LINEAR_CASES {
            return self.try_each(value, ranges, default);
        }
        let (lower, upper) = ranges.split_at(ranges.len() / 2);
        let (is_lower, in_upper) =
            (self.compare_with(IntPredicate::Slt, value, ends(&upper[0]).0), self.ir.add_block());
        self.proceed_if(is_lower, in_upper);
        self.bisect(value, lower, default);
        self.ir.switch_to(in_upper);
        self.bisect(value, upper, default);
    }

    /// Narrows strings as long as `value` down to one, by the first word from `from` on in which they differ.
    fn choose_by_words(&mut self, value: Value, (block, cases): (Block, Vec<Case>), from: usize, default: Block) {
        self.ir.switch_to(block);
        let first = text(&cases[0]);
        let differs = |&index: &usize| cases.iter().any(|case| word(text(case), index) != word(first, index));
        let Some(index) = (from..first.len().div_ceil(8)).find(differs) else {
            return self.try_each(value, &cases, default);
        };
        let position = self.int(index as i64);
        let address = self.ir.element_address(Type::I64, value, position);
        let loaded = self.ir.load(Type::I64, address, STRING_BYTES);
        for group in self.switch_on(loaded, &cases, default, |text| word(text, index)) {
            self.choose_by_words(value, group, index + 1, default);
        }
    }

    /// Groups strings by a key, and goes to a new block for the group whose key is `found`.
    fn switch_on<'c>(
        &mut self,
        found: Value,
        cases: &[Case<'c>],
        default: Block,
        key: impl Fn(&[u8]) -> i64,
    ) -> Vec<(Block, Vec<Case<'c>>)> {
        let mut groups = BTreeMap::new();
        for case in cases {
            groups.entry(key(text(case))).or_insert_with(|| (self.ir.add_block(), Vec::new())).1.push(*case);
        }
        let targets: Vec<_> = groups.iter().map(|(&key, group)| (key, group.0)).collect();
        self.switch_int(found, &targets, default);
        groups.into_values().collect()
    }

    fn try_each(&mut self, value: Value, cases: &[Case], default: Block) {
        for (index, &(literal, block)) in cases.iter().enumerate() {
            let next = (index + 1 < cases.len()).then(|| self.ir.add_block());
            let matches = self.is_literal(value, literal);
            self.ir.branch(matches, block, next.unwrap_or(default));
            next.into_iter().for_each(|next| self.ir.switch_to(next));
        }
    }

    fn is_literal(&mut self, value: Value, literal: &Constructor) -> Value {
        match *literal {
            Constructor::Range(low, high) => {
                let above_low = self.add_constant(value, low.wrapping_neg());
                self.compare_with(IntPredicate::Ule, above_low, high.wrapping_sub(low))
            }
            Constructor::String(ref text) => {
                let text = self.string(text);
                self.equal(Ty::STRING, &[value], &[text], true)
            }
            Constructor::Float(bits) => {
                let constant = self.ir.float(f64::from_bits(bits));
                self.ir.compare_floats(FloatPredicate::Oeq, value, constant)
            }
            _ => unreachable!("not a literal"),
        }
    }
}

fn ends(case: &Case) -> (i64, i64) {
    let &Constructor::Range(low, high) = case.0 else { unreachable!("an int is matched by ranges") };
    (low, high)
}

fn text<'c>(case: &Case<'c>) -> &'c [u8] {
    let Constructor::String(text) = case.0 else { unreachable!("a string is matched by strings") };
    text.as_bytes()
}

/// As in memory, where a string is padded with zeroes to a whole word.
fn word(text: &[u8], index: usize) -> i64 {
    i64::from_le_bytes(std::array::from_fn(|byte| text.get(8 * index + byte).copied().unwrap_or(0)))
}
