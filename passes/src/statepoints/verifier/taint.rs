//! Follows staleness through the instructions that may take a stale reference without using it.

use std::collections::VecDeque;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::{CastOp, Constant, Function, Op, Value, ValueData};

use super::Availability;

/// Whether the instruction only passes its operands' staleness on to its result. As in LLVM, a `select` does not.
pub fn only_derives(data: &ValueData) -> bool {
    matches!(data.op, Op::Phi | Op::Gep { .. } | Op::Cast(CastOp::Bitcast))
}

/// What a reference is made from, at worst. Only one from the heap can go stale.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    #[default]
    Null,
    Constant,
    Heap,
}

pub struct Taint<'a> {
    function: &'a Function,
    availability: &'a Availability<'a>,
    origins: SecondaryMap<Value, Origin>,
    /// For a value made from a stale one, the safepoint to blame.
    derived_from_stale: SecondaryMap<Value, PackedOption<Value>>,
    /// Stale on some paths and relocated on others, so that only its being null means anything.
    mixed: EntitySet<Value>,
}

impl<'a> Taint<'a> {
    /// `references` are the runnable instructions whose results hold references.
    pub fn new(function: &'a Function, availability: &'a Availability, references: Vec<Value>) -> Taint<'a> {
        let (origins, derived_from_stale, mixed) = Default::default();
        let mut taint = Taint { function, availability, origins, derived_from_stale, mixed };
        let mut users: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for &user in &references {
            taint.sources(user).into_iter().flatten().for_each(|source| users.entry(source).or_default().push(user));
        }
        for update in [Taint::update_origin, Taint::update_staleness, Taint::update_mixed] {
            let mut pending: VecDeque<Value> = references.iter().copied().collect();
            let mut queued = EntitySet::new();
            queued.extend(references.iter().copied());
            while let Some(value) = pending.pop_front() {
                queued.remove(value);
                if update(&mut taint, value) {
                    pending.extend(users.get(&value).into_iter().flatten().filter(|&&user| queued.insert(user)));
                }
            }
        }
        taint
    }

    /// The references that one is computed from; `None` if it comes from elsewhere, and so may be in the heap. This
    /// list is the verifier's own, and not [`ValueData::inputs`], which the rewrite uses.
    fn sources(&self, value: Value) -> Option<Vec<Value>> {
        let data = &self.function[value];
        match data.op {
            Op::Phi => Some(data.operands.to_vec()),
            Op::Select => Some(data.operands[1..].to_vec()),
            Op::Gep { .. } | Op::Freeze | Op::Cast(CastOp::Bitcast) => Some(vec![data.operands[0]]),
            _ => self.function.relocated(&self.availability.cfg, value).map(|original| vec![original]),
        }
    }

    pub fn origin(&self, value: Value) -> Origin {
        let data = &self.function[value];
        match &data.op {
            Op::Constant(constant) if is_all_zero(constant) => Origin::Null,
            Op::Constant(_) => Origin::Constant,
            Op::Parameter(_) => Origin::Heap,
            _ => self.origins[value],
        }
    }

    fn update_origin(&mut self, value: Value) -> bool {
        let data = &self.function[value];
        let origin = match (self.sources(value), &data.op) {
            (Some(sources), _) => sources.into_iter().map(|source| self.origin(source)).max().unwrap_or_default(),
            (None, Op::Cast(_)) if self.function.as_constant(data.operands[0]).is_some() => {
                self.origin(data.operands[0])
            }
            // What an integer points at is not the collector's to move.
            (None, Op::Cast(CastOp::IntToPtr)) => Origin::Null,
            (None, _) => Origin::Heap,
        };
        std::mem::replace(&mut self.origins[value], origin) != origin
    }

    fn update_staleness(&mut self, value: Value) -> bool {
        if self.derived_from_stale[value].is_some() || !only_derives(&self.function[value]) {
            return false;
        }
        let safepoint = self.heap_inputs(value).find_map(|position| self.staled_by(value, position));
        self.derived_from_stale[value] = safepoint.into();
        safepoint.is_some()
    }

    fn update_mixed(&mut self, value: Value) -> bool {
        let is_not_plainly_stale = |position: usize| {
            self.staled_by(value, position).is_none() || self.is_mixed(self.function[value].operands[position])
        };
        self.derived_from_stale[value].is_some()
            && self.heap_inputs(value).any(is_not_plainly_stale)
            && self.mixed.insert(value)
    }

    /// The positions of the operands through which a phi, cast or address can take a reference that moves.
    fn heap_inputs(&self, value: Value) -> impl Iterator<Item = usize> {
        let data = &self.function[value];
        (0..if data.is_phi() { data.operands.len() } else { 1 }).filter(move |&position| {
            self.origin(data.operands[position]) == Origin::Heap && self.availability.can_read(value, position)
        })
    }

    /// The safepoint that has made an operand stale, if one has.
    pub fn staled_by(&self, user: Value, position: usize) -> Option<Value> {
        let operand = self.function[user].operands[position];
        let safepoint = self.derived_from_stale[operand].expand().or_else(|| self.availability.crossed(user, position));
        safepoint.filter(|_| self.origin(operand) == Origin::Heap)
    }

    /// Whether an operand is a constant or predates a safepoint.
    pub fn is_from_before_safepoint(&self, user: Value, position: usize) -> bool {
        let operand = self.function[user].operands[position];
        self.function.as_constant(operand).is_some()
            || self.derived_from_stale[operand].is_some()
            || self.availability.crossed(user, position).is_some()
    }

    pub fn is_mixed(&self, value: Value) -> bool {
        self.mixed.contains(value)
    }
}

fn is_all_zero(constant: &Constant) -> bool {
    match constant {
        Constant::Members(lanes) => lanes.iter().all(|lane| *lane == Constant::NULL),
        _ => [Constant::Zero, Constant::Int(0), Constant::NULL].contains(constant),
    }
}
