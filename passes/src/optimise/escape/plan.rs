//! Decides where each object is virtual. Every phi is assumed to be, until one of its inputs shows otherwise.

use std::cell::OnceCell;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;
use sidle_ir::analysis::{Cfg, cold_blocks};
use sidle_ir::{Block, Context, Function, Op};

use super::addresses::blocks_entered_with_address;
use super::objects::{ObjectId, Objects, Site, Use};
use crate::optimise::control::can_redirect;

/// An object that escapes and is live in more blocks than this stays where it is, which keeps the pass linear.
const MAX_LIVE_BLOCKS: usize = 128;
/// Each materialisation is a copy of the allocation and its stores.
const MAX_SITES: usize = 3;
const MAX_FLOWS: usize = 16;

pub fn decide(context: &Context, function: &Function, cfg: &Cfg, objects: &mut Objects) {
    let (real, pending): (Vec<_>, _) = objects.all.keys().partition(|&id| objects.all[id].is_real);
    let cold = cold_blocks(context, function, cfg);
    let mut planner = Planner { function, cfg, cold, with_address: OnceCell::new(), objects, pending, real };
    loop {
        if let Some(id) = planner.real.pop() {
            planner.propagate_real(id);
        } else if let Some(id) = planner.pending.pop() {
            if !planner.objects.all[id].is_real && planner.plan(id).is_none() {
                planner.make_real(id);
            }
        } else {
            return;
        }
    }
}

struct Planner<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    cold: EntitySet<Block>,
    /// Found when the first object is to be materialised.
    with_address: OnceCell<EntitySet<Block>>,
    objects: &'a mut Objects,
    /// The objects to plan, or to plan again.
    pending: Vec<ObjectId>,
    /// The real objects whose phis and inputs are still to be updated.
    real: Vec<ObjectId>,
}

type BlockSet = FxHashSet<Block>;

impl Planner<'_> {
    fn make_real(&mut self, id: ObjectId) {
        if !std::mem::replace(&mut self.objects.all[id].is_real, true) {
            self.real.push(id);
        }
    }

    /// A real object makes the phis that it flows to real. A real phi is an escape for its inputs.
    fn propagate_real(&mut self, id: ObjectId) {
        self.flows(id).into_iter().for_each(|(_, phi)| self.make_real(phi));
        let data = &self.function[self.objects.all[id].value];
        if data.is_phi() {
            self.pending.extend(data.operands.iter().filter_map(|&input| Some(self.objects.addresses[input]?.0)));
        }
    }

    /// The virtual phis that the object flows to, each with the block that it leaves.
    fn flows(&self, id: ObjectId) -> Vec<(Block, ObjectId)> {
        let flow = |&(block, usage): &(Block, Use)| match usage {
            Use::Flow(phi) if !self.objects.all[phi].is_real => Some((block, phi)),
            _ => None,
        };
        self.objects.all[id].uses.iter().filter_map(flow).collect()
    }

    fn escapes(&self, id: ObjectId) -> Vec<Block> {
        let escapes = |&&(_, usage): &&(Block, Use)| match usage {
            Use::Flow(phi) => self.objects.all[phi].is_real,
            _ => usage == Use::Escape,
        };
        self.objects.all[id].uses.iter().filter(escapes).map(|&(block, _)| block).collect()
    }

    fn home(&self, id: ObjectId) -> Block {
        self.function[self.objects.all[id].value].block.unwrap()
    }

    /// `None` if the object cannot be virtual, or gains nothing by it.
    fn plan(&mut self, id: ObjectId) -> Option<()> {
        let (escapes, flows) = (self.escapes(id), self.flows(id));
        if escapes.is_empty() && flows.is_empty() {
            return Some(());
        }
        if flows.len() > MAX_FLOWS
            || escapes.contains(&self.home(id))
            || !escapes.is_empty() && !self.can_be_materialised(id)
        {
            return None;
        }
        let live = self.live_in(id)?;
        let real = self.reached_from(escapes, &live);
        let mut real_blocks: Vec<Block> = real.iter().copied().collect();
        real_blocks.sort_unstable();
        let sites = self.sites(&real_blocks, &real);
        if sites.len() > MAX_SITES || !sites.is_empty() && !self.may_stay_virtual(id, &live, &real) {
            return None;
        }
        if !sites.iter().all(|&site| self.has_room_for(site)) {
            return None;
        }
        for &(from, phi) in &flows {
            let join = self.home(phi);
            let names = flows.iter().filter(|&&(other, into)| other == from && self.home(into) == join).count();
            if real.contains(&from) || live.contains(&join) || names > 1 {
                self.make_real(phi);
            }
        }
        (self.objects.all[id].real_blocks, self.objects.all[id].sites) = (real_blocks, sites);
        Some(())
    }

    fn can_be_materialised(&self, id: ObjectId) -> bool {
        let object = &self.objects.all[id];
        match self.function[object.value].op {
            Op::Alloca { .. } => false,
            Op::Phi => !self.objects.webs[object.web].is_nullable,
            _ => true,
        }
    }

    /// The blocks on entry to which the object is still to be used.
    fn live_in(&self, id: ObjectId) -> Option<BlockSet> {
        let (home, mut live) = (self.home(id), BlockSet::default());
        let mut pending: Vec<Block> = self.objects.all[id].uses.iter().map(|&(block, _)| block).collect();
        while let Some(block) = pending.pop() {
            if block != home && live.insert(block) {
                (live.len() <= MAX_LIVE_BLOCKS).then_some(())?;
                pending.extend(self.cfg.predecessors(block));
            }
        }
        Some(live)
    }

    fn reached_from(&self, mut pending: Vec<Block>, live: &BlockSet) -> BlockSet {
        let mut reached = BlockSet::default();
        while let Some(block) = pending.pop() {
            if live.contains(&block) && reached.insert(block) {
                pending.extend(self.function.successors(block));
            }
        }
        reached
    }

    fn sites(&self, real_blocks: &[Block], real: &BlockSet) -> Vec<Site> {
        let mut sites = Vec::new();
        for &block in real_blocks {
            let predecessors = self.cfg.predecessors(block).iter();
            if predecessors.clone().any(|from| real.contains(from)) {
                sites.extend(predecessors.filter(|from| !real.contains(from)).map(|&from| Site::OnEdge(from, block)));
            } else {
                sites.push(Site::StartOf(block));
            }
        }
        sites
    }

    fn has_room_for(&self, site: Site) -> bool {
        let (Site::StartOf(block) | Site::OnEdge(_, block)) = site;
        let with_address = self.with_address.get_or_init(|| blocks_entered_with_address(self.function, self.cfg));
        !with_address.contains(block)
            && !matches!(site, Site::OnEdge(from, to) if !can_redirect(self.function, from, to))
    }

    /// Whether some path that is not cold would never allocate the object.
    fn may_stay_virtual(&self, id: ObjectId, live: &BlockSet, real: &BlockSet) -> bool {
        live.difference(real).copied().chain([self.home(id)]).any(|block| match self.function.successors(block) {
            [] => !self.cold.contains(block),
            successors => successors.iter().any(|&next| !live.contains(&next) && !self.cold.contains(next)),
        })
    }
}
