//! Lists what is live at each statepoint, relocates it, and merges the copies with as few phis as SSA allows.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use sidle_ir::analysis::{Cfg, Dominators, LiveRange};
use sidle_ir::{Block, Blocks, Function, Op, Value, ValueData};

use super::base_phis::find_bases;
use super::calls::set_live;
use super::rename::{Originals, rename};
use super::sites::{Site, Sites};
use crate::statepoints::insertions::{Insertions, name_after};
use crate::statepoints::provenance::Provenance;

pub fn relocate(function: &mut Function, cfg: &Cfg, provenance: &Provenance) {
    let is_derived = |value| provenance.is_derived(value) && provenance.is_movable(function, value);
    let derived: Vec<Value> = Sites::new(function, cfg).crossing(function, cfg, is_derived).iter().collect();
    let mut bases = SecondaryMap::new();
    for (&value, base) in derived.iter().zip(find_bases(function, cfg, provenance, &derived)) {
        bases[value] = base.into();
    }

    let dominators = Dominators::new(cfg);
    let mut plan = Plan { bases, frontiers: dominators.frontiers(cfg), ..Plan::default() };
    plan.cover(function, cfg, provenance, &derived);
    if !plan.relocates.is_empty() {
        let originals = plan.carry_out(function, cfg);
        rename(function, cfg, &dominators, &originals);
    }
}

#[derive(Default)]
struct Plan {
    /// For each derived pointer that crosses a statepoint.
    bases: SecondaryMap<Value, PackedOption<Value>>,
    frontiers: SecondaryMap<Block, Blocks>,
    relocates: Vec<(Site, Value)>,
    phis: Vec<(Block, Value)>,
    /// The last value that got a phi in each block.
    latest_phi: SecondaryMap<Block, PackedOption<Value>>,
}

impl Plan {
    /// Derived pointers go first: each statepoint that one crosses is a use of its base.
    fn cover(&mut self, function: &Function, cfg: &Cfg, provenance: &Provenance, derived: &[Value]) {
        let sites = Sites::new(function, cfg);
        let mut liveness = sites.liveness(function, cfg, |value| provenance.is_movable(function, value));
        for &value in derived {
            self.cover_value(value, liveness.trace(value), &sites);
        }
        for &(site, value) in &self.relocates {
            if provenance.is_movable(function, self.base_of(value)) {
                liveness.add_use(self.base_of(value), site.before);
            }
        }
        for value in liveness.used_values().into_iter().filter(|&value| !provenance.is_derived(value)) {
            self.cover_value(value, liveness.trace(value), &sites);
        }
    }

    /// A relocate is a new definition, so phis go on the iterated dominance frontier, wherever the value is live.
    fn cover_value(&mut self, value: Value, range: &LiveRange, sites: &Sites) {
        let first_relocate = self.relocates.len();
        self.relocates.extend(sites.within(range).filter(|site| site.token != value).map(|&site| (site, value)));
        let mut defining: Vec<Block> =
            self.relocates[first_relocate..].iter().map(|(site, _)| site.after.block).collect();
        defining.dedup();
        while let Some(block) = defining.pop() {
            for &join in self.frontiers[block].iter().filter(|&&join| range.is_live_in(join)) {
                if std::mem::replace(&mut self.latest_phi[join], value.into()) != value.into() {
                    self.phis.push((join, value));
                    defining.push(join);
                }
            }
        }
    }

    fn base_of(&self, value: Value) -> Value {
        self.bases[value].expand().unwrap_or(value)
    }

    /// Adds the bundles, relocates and phis. They all still name the original values.
    fn carry_out(mut self, function: &mut Function, cfg: &Cfg) -> Originals {
        let (mut insertions, mut originals) = (Insertions::default(), Originals::new());
        self.relocates.sort_unstable_by_key(|&(site, value)| (site.statepoint, value, site.token));
        for relocates in self.relocates.chunk_by(|(left, _), (right, _)| left.statepoint == right.statepoint) {
            let mut live: Vec<Value> = relocates.iter().flat_map(|&(_, value)| [self.base_of(value), value]).collect();
            live.sort_unstable();
            live.dedup();
            set_live(&mut function[relocates[0].0.statepoint], &live);
            let index_of = |value: Value| live.partition_point(|&other| other < value) as u32;
            for &(site, value) in relocates {
                let op = Op::Relocate { base: index_of(self.base_of(value)), derived: index_of(value) };
                let data = ValueData::new(op, function[value].ty, &[site.token]);
                let anchor = function[site.after.block].instructions[site.after.index as usize];
                let relocate = insertions.add(function, anchor, site.statepoint, data);
                name_after(function, relocate, value, "relocated");
                originals[relocate] = value.into();
            }
        }
        for (block, value) in self.phis {
            let mut data = ValueData::new(Op::Phi, function[value].ty, &[]).with_blocks(cfg.predecessors(block));
            data.operands.resize(data.blocks.len(), value);
            let phi = insertions.add(function, function.terminator(block), value, data);
            name_after(function, phi, value, "merged");
            originals[phi] = value.into();
        }
        insertions.apply(function);
        originals
    }
}
