//! The places where relocates go, and which references are live there.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::{Cfg, LiveRange, Liveness, Point};
use sidle_ir::{Block, BundleTag, Function, Value};

/// Just after a statepoint. An invoked one has two sites, one in each successor.
#[derive(Clone, Copy)]
pub struct Site {
    pub statepoint: Value,
    /// What a relocate here takes as its operand: the statepoint, or its landing pad.
    pub token: Value,
    /// Just before the statepoint, where it reads its operands.
    pub before: Point,
    pub after: Point,
}

pub struct Sites {
    all: Vec<Site>,
    by_block: SecondaryMap<Block, Range<usize>>,
}

impl Sites {
    pub fn new(function: &Function, cfg: &Cfg) -> Sites {
        let (mut all, mut by_block) = (Vec::new(), SecondaryMap::new());
        for &block in cfg.reverse_postorder() {
            let first = all.len();
            all.extend(site_after_invoke(function, cfg, block));
            for (index, &statepoint) in (0..).zip(&function[block].instructions) {
                if function[statepoint].is_statepoint() && !function[statepoint].is_terminator() {
                    let (before, after) = (Point { block, index }, Point { block, index: index + 1 });
                    all.push(Site { statepoint, token: statepoint, before, after });
                }
            }
            by_block[block] = first..all.len();
        }
        Sites { all, by_block }
    }

    /// Liveness in which a `deopt` operand outlives its statepoint: the runtime may read it after a collection.
    pub fn liveness<'a>(&self, function: &'a Function, cfg: &'a Cfg, tracked: impl Fn(Value) -> bool) -> Liveness<'a> {
        let mut liveness = Liveness::new(function, cfg, &tracked);
        for site in self.all.iter().filter(|site| site.token == site.statepoint) {
            for &kept in function[site.statepoint].bundle(&BundleTag::Deopt).iter().filter(|&&kept| tracked(kept)) {
                liveness.add_use(kept, site.after);
            }
        }
        liveness
    }

    /// The sites at which a value with this range is live.
    pub fn within<'a>(&'a self, range: &'a LiveRange) -> impl Iterator<Item = &'a Site> {
        range.segments().iter().flat_map(|segment| {
            let sites = &self.all[self.by_block[segment.block].clone()];
            let first = sites.partition_point(|site| site.after.index < segment.first);
            sites[first..].iter().take_while(|site| site.after.index <= segment.last)
        })
    }

    /// The tracked values that live across some statepoint.
    pub fn crossing(&self, function: &Function, cfg: &Cfg, tracked: impl Fn(Value) -> bool) -> EntitySet<Value> {
        let mut liveness = self.liveness(function, cfg, tracked);
        let mut crossing = EntitySet::new();
        let values = liveness.used_values();
        crossing.extend(values.into_iter().filter(|&value| self.within(liveness.trace(value)).next().is_some()));
        crossing
    }
}

fn site_after_invoke(function: &Function, cfg: &Cfg, block: Block) -> Option<Site> {
    let &[from] = cfg.predecessors(block) else { return None };
    let statepoint = Some(function.terminator(from)).filter(|&last| function[last].is_statepoint())?;
    let before = Point { block: from, index: function[from].instructions.len() as u32 - 1 };
    let unwinds = function[statepoint].blocks[0] != block;
    let token = if unwinds { function[block].instructions[0] } else { statepoint };
    Some(Site { statepoint, token, before, after: Point { block, index: unwinds.into() } })
}
