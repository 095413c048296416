//! Emits the one test that chooses among a group's branches.

use sidle_ir::{Block, Value};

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
        let mut cases: Vec<_> = group.branches.keys().map(|&constructor| (constructor, out.ir.add_block())).collect();
        let blocks: Vec<Block> = cases.iter().map(|case| case.1).collect();
        let others = (!is_complete && !group.others.0.is_empty()).then(|| out.ir.add_block());
        // Where nothing else can happen, the last case needs no test.
        let default = others.or(otherwise).filter(|_| !is_complete).or_else(|| cases.pop().map(|last| last.1));
        match default {
            Some(default) => out.choose(ty, values, &cases, default),
            None => out.ir.unreachable(),
        }
        let branches = blocks.into_iter().zip(group.branches.into_values().map(|branch| branch.rows));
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
}
