//! Two facts about each reference: whether it is derived on any path, and whether it has an object that can move.
//!
//! Both start out false and spread forward from the instructions that make them true. So a loop of phis that merge
//! only bases is never taken for derived, however it is nested.

use std::collections::VecDeque;

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::Cfg;
use sidle_ir::{CastOp, Constant, Function, Op, Type, Types, Value, ValueData};

use super::offsets::{Chains, constant_step};

/// Whether a constant points into a static object but not at its start. An integer constant counts as a base.
pub fn is_interior(constant: &Constant) -> bool {
    matches!(constant, Constant::Address { symbol: Some(_), offset } if *offset != 0)
}

fn is_immediate(constant: &Constant) -> bool {
    match constant {
        Constant::Members(lanes) => lanes.iter().all(is_immediate),
        Constant::Address { symbol, .. } => symbol.is_none(),
        Constant::Expression(expression) => expression.op == Op::Cast(CastOp::IntToPtr),
        _ => true,
    }
}

/// A bit for each lane of a vector, of which the last stands for all further ones. A scalar is lane 0.
type Lanes = u64;
const LAST_LANE: u64 = Lanes::BITS as u64 - 1;

fn lane(index: u64) -> Lanes {
    1 << index.min(LAST_LANE)
}

fn lane_count(ty: Type) -> u64 {
    match ty {
        Type::Vector { scalable: true, .. } => u64::MAX,
        Type::Vector { lanes, .. } => lanes.into(),
        _ => 1,
    }
}

fn all_lanes(ty: Type) -> Lanes {
    let highest = lane(lane_count(ty).saturating_sub(1));
    highest | (highest - 1)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Facts {
    derived: Lanes,
    movable: bool,
    /// May point into an object, static or not. An offset from anything else is an immediate, and so a base.
    object: bool,
}

impl Facts {
    const OBJECT: Facts = Facts { derived: 0, movable: true, object: true };
}

pub struct Provenance {
    pub chains: Chains,
    derived: EntitySet<Value>,
    immovable: EntitySet<Value>,
}

impl Provenance {
    /// Aggregates are opaque here: what is taken out of one counts as a base.
    pub fn new(types: &Types, function: &Function, cfg: &Cfg) -> Provenance {
        Provenance::with_immediates(types, function, cfg, &|_| false)
    }

    /// Takes some results of `inttoptr` for immediates. Any other may be an object.
    pub fn with_immediates(types: &Types, function: &Function, cfg: &Cfg, chosen: &dyn Fn(Value) -> bool) -> Self {
        Self::solve(types, function, cfg, &|it| function.as_constant(it).map_or_else(|| chosen(it), is_immediate))
    }

    /// As LLVM sees it, for whom an offset from null is derived from null.
    pub fn without_immediates(types: &Types, function: &Function, cfg: &Cfg) -> Provenance {
        Provenance::solve(types, function, cfg, &|_| false)
    }

    fn solve(types: &Types, function: &Function, cfg: &Cfg, is_immediate: &dyn Fn(Value) -> bool) -> Provenance {
        let chains = Chains::new(types, function, cfg);
        let references: Vec<Value> =
            function.values.keys().filter(|&value| function[value].ty.is_relocatable()).collect();
        let facts = Solver { types, function, cfg, chains: &chains, is_immediate, facts: SecondaryMap::new() }
            .solve(&references);
        let (mut derived, mut immovable) = (EntitySet::new(), EntitySet::new());
        derived.extend(references.iter().copied().filter(|&value| facts[value].derived != 0));
        immovable.extend(references.iter().copied().filter(|&value| !facts[value].movable));
        Provenance { chains, derived, immovable }
    }

    /// Whether, on some path, the value or one of its lanes is not the start of an object.
    pub fn is_derived(&self, value: Value) -> bool {
        self.derived.contains(value)
    }

    /// Tells of a derived pointer that was made since this analysis.
    pub fn add_derived(&mut self, value: Value) {
        self.derived.insert(value);
    }

    /// Whether the value is a reference that a safepoint may change. Holds for one made since this analysis, too.
    pub fn is_movable(&self, function: &Function, value: Value) -> bool {
        function[value].ty.is_relocatable() && !self.immovable.contains(value) && function.as_constant(value).is_none()
    }
}

struct Solver<'a> {
    types: &'a Types,
    function: &'a Function,
    cfg: &'a Cfg,
    chains: &'a Chains,
    is_immediate: &'a dyn Fn(Value) -> bool,
    facts: SecondaryMap<Value, Facts>,
}

impl Solver<'_> {
    fn solve(mut self, references: &[Value]) -> SecondaryMap<Value, Facts> {
        let function = self.function;
        // First in, first out: a phi waits for all of its inputs that have changed.
        let mut pending = VecDeque::new();
        for &value in references {
            match function[value].block.expand() {
                None => self.facts[value] = self.outside_any_block(value),
                Some(block) => pending.extend(self.cfg.is_reachable(block).then_some(value)),
            }
        }
        pending.make_contiguous().sort_by_key(|&value| function[value].block.map(|block| self.cfg.rank(block)));
        let mut users = Vec::new();
        for &user in &pending {
            users.extend(self.sources(user).map(|source| (source, user)));
        }
        users.sort_unstable();
        let mut queued = EntitySet::new();
        queued.extend(pending.iter().copied());
        while let Some(value) = pending.pop_front() {
            queued.remove(value);
            let facts = self.evaluate(value);
            if std::mem::replace(&mut self.facts[value], facts) != facts {
                let first = users.partition_point(|&(source, _)| source < value);
                let affected = users[first..].iter().take_while(|&&(source, _)| source == value);
                pending.extend(affected.map(|&(_, user)| user).filter(|&user| queued.insert(user)));
            }
        }
        self.facts
    }

    fn outside_any_block(&self, value: Value) -> Facts {
        let Some(constant) = self.function.as_constant(value) else { return Facts::OBJECT };
        let derived = match constant {
            Constant::Members(lanes) => {
                (0..).zip(lanes.iter()).filter(|(_, member)| is_interior(member)).fold(0, |all, (at, _)| all | lane(at))
            }
            _ => is_interior(constant).into(),
        };
        Facts { derived, movable: false, object: !(self.is_immediate)(value) }
    }

    /// The values whose facts decide those of `value`.
    fn sources(&self, value: Value) -> impl Iterator<Item = Value> {
        let only = self.chains.get(value).map(|chain| chain.root).or_else(|| self.function.relocated(self.cfg, value));
        let others = if only.is_some() { &[] } else { self.function[value].inputs() };
        only.into_iter().chain(others.iter().copied())
    }

    fn evaluate(&self, value: Value) -> Facts {
        let data = &self.function[value];
        let merged = self.sources(value).map(|source| self.facts[source]).reduce(|left, right| Facts {
            derived: left.derived | right.derived,
            movable: left.movable || right.movable,
            object: left.object || right.object,
        });
        let Some(merged) = merged else {
            return if (self.is_immediate)(value) { Facts::default() } else { Facts::OBJECT };
        };
        let everywhere_if = |derived: bool| if derived && merged.object { all_lanes(data.ty) } else { 0 };
        match data.op {
            Op::Phi | Op::Select | Op::Freeze | Op::Relocate { .. } => merged,
            // A safepoint verifier, ours or LLVM's, does not follow constants through lanes.
            Op::ExtractElement | Op::InsertElement | Op::Shuffle { .. } => {
                Facts { derived: self.moved_lanes(data), movable: true, ..merged }
            }
            _ if let Some(chain) = self.chains.get(value) => {
                Facts { derived: merged.derived | everywhere_if(chain.offset != 0), ..merged }
            }
            // Anything else is taken to add an offset, unless that is known to be zero.
            _ => {
                let adds = constant_step(self.types, self.function, value) != Some(0);
                Facts { derived: everywhere_if(merged.derived != 0 || adds), ..merged }
            }
        }
    }

    /// The derived lanes of a vector operation's result.
    fn moved_lanes(&self, data: &ValueData) -> Lanes {
        let derived = |position: usize| self.facts[data.operands[position]].derived;
        let known_index = |position: usize| self.function.as_int(data.operands[position]).map(|index| index as u64);
        let width = lane_count(self.function[data.operands[0]].ty);
        let named_lane =
            |position: usize| known_index(position).filter(|&index| index < width.min(LAST_LANE)).map(lane);
        match &data.op {
            Op::ExtractElement => (derived(0) & named_lane(1).unwrap_or(Lanes::MAX) != 0).into(),
            Op::InsertElement if derived(1) != 0 => derived(0) | named_lane(2).unwrap_or(all_lanes(data.ty)),
            Op::InsertElement => derived(0) & !named_lane(2).unwrap_or(0),
            Op::Shuffle { .. } if width == u64::MAX => Lanes::MAX * Lanes::from(derived(0) != 0),
            Op::Shuffle { mask } => (0..).zip(mask.iter()).fold(0, |lanes, (at, from)| {
                let from = u64::from(from.unwrap_or(0));
                let is_derived = derived(usize::from(from >= width)) & lane(from % width) != 0;
                lanes | if is_derived { lane(at) } else { 0 }
            }),
            _ => unreachable!("only vector operations move lanes"),
        }
    }
}
