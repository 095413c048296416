//! Emits the one test that chooses among a group's branches.

use sidle_ir::{Block, FloatPredicate, IntPredicate, Value};

use super::Matcher;
use super::rows::{Group, variant_of};
use crate::hir::Constructor;
use crate::lower::emitter::Emitter;
use crate::types::Ty;

impl<'b> Matcher<'_, 'b, '_, '_, '_> {
    pub fn branch(&mut self, part: usize, values: &[Value], group: Group<'b>, otherwise: Option<Block>) {
        let (out, ty) = (&mut self.walker.out, self.parts[part].ty);
        let kinds = if ty == Ty::BOOL { 2 } else { out.unit.layout(ty).variants.len() };
        let is_complete = kinds > 0 && group.branches.len() == kinds;
        let mut cases: Vec<_> = group.branches.iter().map(|branch| (branch.constructor, out.ir.add_block())).collect();
        let blocks: Vec<Block> = cases.iter().map(|case| case.1).collect();
        let others = (!is_complete && !group.others.0.is_empty()).then(|| out.ir.add_block());
        // Where nothing else can happen, the last case needs no test.
        let default = others.or(otherwise).filter(|_| !is_complete).or_else(|| cases.pop().map(|last| last.1));
        match default {
            Some(default) => out.choose(ty, values, &cases, default),
            None => out.ir.unreachable(),
        }
        let branches = blocks.into_iter().zip(group.branches.into_iter().map(|branch| branch.rows));
        for (block, rows) in branches.chain(others.map(|block| (block, group.others))) {
            self.walker.out.ir.switch_to(block);
            self.decide(rows.0, otherwise);
        }
    }
}

impl Emitter<'_, '_, '_> {
    fn choose(&mut self, ty: Ty, values: &[Value], cases: &[(&Constructor, Block)], default: Block) {
        match cases {
            [] => self.ir.jump(default),
            [(Constructor::Bool(true), block)] => self.ir.branch(values[0], *block, default),
            [(Constructor::Bool(false), block)] => self.ir.branch(values[0], default, *block),
            [(Constructor::Variant(..), _), ..] => {
                let cases: Vec<_> =
                    cases.iter().filter_map(|&(case, block)| Some((variant_of(case)?, block))).collect();
                let layout = self.unit.layout(ty);
                self.switch_variant(&layout, values, &cases, default);
            }
            _ => self.choose_literal(values[0], cases, default),
        }
    }

    /// One `switch` for the single ints, and then a comparison for each other case.
    fn choose_literal(&mut self, value: Value, cases: &[(&Constructor, Block)], default: Block) {
        let single = |&(case, block): &(&Constructor, Block)| match *case {
            Constructor::Range(low, high) if low == high => Some((low, block)),
            _ => None,
        };
        let singles: Vec<_> = cases.iter().filter_map(single).collect();
        let mut compared = cases.iter().filter(|case| single(case).is_none()).peekable();
        let mut next = if compared.peek().is_some() { self.ir.add_block() } else { default };
        self.switch_int(value, &singles, next);
        while let Some(&(case, block)) = compared.next() {
            self.ir.switch_to(next);
            next = if compared.peek().is_some() { self.ir.add_block() } else { default };
            let matches = self.is_literal(value, case);
            self.ir.branch(matches, block, next);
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
