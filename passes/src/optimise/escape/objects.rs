//! The objects that might be virtual, and how each is used.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use sidle_ir::analysis::Cfg;
use sidle_ir::{Block, Context, Function, IntPredicate, IntrinsicKind, Op, Value};

use super::webs::{Web, find_webs, is_null};
use crate::optimise::effects::is_lifetime_marker;
use crate::optimise::fold::{Folded, fold};
use crate::optimise::patterns::{as_small_constant, constant_offset};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId(u32);
entity_impl!(ObjectId);

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// A load, a store, or a question that the object's shape answers.
    Inside,
    Escape,
    /// As an input of this phi, on leaving the block.
    Flow(ObjectId),
}

pub struct Object {
    /// An allocation or a phi.
    pub value: Value,
    pub web: usize,
    pub uses: Vec<(Block, Use)>,
    /// It is stored to outside its own block, so its fields may need phis.
    pub changes_later: bool,
    /// It stays as it is, everywhere.
    pub is_real: bool,
    /// Otherwise, the blocks where it is real, sorted, and the places where it becomes so.
    pub real_blocks: Vec<Block>,
    pub sites: Vec<Site>,
}

/// Where an object is materialised.
#[derive(Clone, Copy)]
pub enum Site {
    StartOf(Block),
    OnEdge(Block, Block),
}

pub struct Objects {
    pub all: PrimaryMap<ObjectId, Object>,
    pub webs: Vec<Web>,
    /// The values that are a constant offset into an object.
    pub addresses: SecondaryMap<Value, Option<(ObjectId, i64)>>,
}

impl Objects {
    pub fn find(context: &Context, function: &Function, cfg: &Cfg) -> Objects {
        let mut found =
            Objects { all: PrimaryMap::new(), webs: find_webs(context, function), addresses: SecondaryMap::new() };
        for (web, members) in found.webs.iter().map(|web| &web.members).enumerate() {
            for &value in members {
                let (uses, changes_later, is_real, real_blocks, sites) = Default::default();
                let id = found.all.push(Object { value, web, uses, changes_later, is_real, real_blocks, sites });
                found.addresses[value] = Some((id, 0));
            }
        }
        let mut phis = Vec::new();
        for value in cfg.instructions(function) {
            if function[value].is_phi() { phis.push(value) } else { found.note_uses(context, function, value) }
        }
        phis.into_iter().for_each(|phi| found.note_flows(function, phi));
        found
    }

    fn note_uses(&mut self, context: &Context, function: &Function, user: Value) {
        let data = &function[user];
        for (position, &operand) in data.operands.iter().enumerate() {
            let Some((id, offset)) = self.addresses[operand] else { continue };
            if let Some((_, further)) = constant_offset(context, function, user) {
                self.addresses[user] = Some((id, offset.wrapping_add(further)));
                continue;
            }
            let web = &mut self.webs[self.all[id].web];
            let is_inside = match (&data.op, position) {
                (Op::Load(access), _) => access.is_plain() && web.note_access(&context.types, offset, data.ty, None),
                (&Op::Store(access), 1) => {
                    // Allocating the object between its start and here would write the slot twice.
                    let home = &function[self.all[id].value];
                    self.all[id].is_real |= access.immutable && (home.is_phi() || home.block != data.block);
                    self.all[id].changes_later |= home.block != data.block;
                    access.is_plain()
                        && web.note_access(&context.types, offset, function[data.operands[0]].ty, Some(access))
                }
                (Op::IntCompare(IntPredicate::Eq | IntPredicate::Ne), 0) => {
                    offset == 0 && as_small_constant(function, data.operands[1]).is_some()
                }
                _ if is_lifetime_marker(context, data) => true,
                _ => offset == 0 && self.answer(context, function, id, user).is_some(),
            };
            self.all[id].uses.push((data.block.unwrap(), if is_inside { Use::Inside } else { Use::Escape }));
        }
    }

    /// The object's tag, length or layout, if that is what `question` asks.
    pub fn answer(&self, context: &Context, function: &Function, id: ObjectId, question: Value) -> Option<Folded> {
        let data = &function[question];
        let web = &self.webs[self.all[id].web];
        (data.intrinsic_kind() == Some(IntrinsicKind::ReadHeader))
            .then(|| fold(context, function, &data.op, data.ty, &[web.model]))?
    }

    fn note_flows(&mut self, function: &Function, phi: Value) {
        let merged = self.addresses[phi].map(|(id, _)| id);
        for (from, input) in function[phi].incoming() {
            if let Some((id, _)) = self.addresses[input] {
                self.all[id].uses.push((from, merged.map_or(Use::Escape, Use::Flow)));
            } else if let Some(merged) = merged {
                self.all[merged].is_real |= !is_null(function, input);
            }
        }
    }
}
