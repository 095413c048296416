//! Functions that arrive in statepoint form: whether their relocates name the right bases, and how to undo their rewrite.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashSet;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::Substitution;
use sidle_ir::{CastOp, Function, Op, Statepoint, Value};

use super::provenance::Provenance;
use super::rewrite::forget_relocates;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BaseFault {
    /// The two come from memory or from calls, which may or may not give the same object.
    Unproven,
    OtherObject,
    Derived,
}

/// Each relocate whose base is not plainly the start of its pointer's object, with that base.
pub fn base_faults(function: &Function, cfg: &Cfg, provenance: &Provenance) -> Vec<(Value, Value, BaseFault)> {
    let mut prover = Prover::new(function, cfg, provenance);
    let mut faults = Vec::new();
    for relocate in cfg.instructions(function) {
        let Some((base, pointer)) = function.relocated_pair_in(cfg, relocate) else { continue };
        let fault = match provenance.is_derived(base) && provenance.is_movable(function, base) {
            true => Some(BaseFault::Derived),
            false => prover.compare(pointer, base),
        };
        faults.extend(fault.map(|fault| (relocate, base, fault)));
    }
    faults
}

struct Prover<'a> {
    function: &'a Function,
    provenance: &'a Provenance,
    /// What a value is an offset or a copy of, in the end.
    origins: SecondaryMap<Value, PackedOption<Value>>,
    /// Parameters and constants are 0, and instructions count from 1 in reverse postorder.
    ranks: SecondaryMap<Value, u32>,
    /// The pairs that have been looked at. In a loop, one is assumed to hold while it is being shown.
    seen: FxHashSet<(Value, Value)>,
}

impl<'a> Prover<'a> {
    fn new(function: &'a Function, cfg: &Cfg, provenance: &'a Provenance) -> Prover<'a> {
        let (origins, ranks, seen) = Default::default();
        let mut prover = Prover { function, provenance, origins, ranks, seen };
        for (rank, value) in (1..).zip(cfg.instructions(function)) {
            let from = match function[value].op {
                Op::Gep { .. } | Op::Cast(CastOp::Bitcast) | Op::Freeze => Some(function[value].operands[0]),
                _ => function.relocated(cfg, value),
            };
            (prover.ranks[value], prover.origins[value]) = (rank, from.map(|from| prover.origin(from)).into());
        }
        prover
    }

    fn origin(&self, value: Value) -> Value {
        self.origins[value].expand().unwrap_or(value)
    }

    /// Follows both back along every path, in step where they merge or pick lanes alike.
    fn compare(&mut self, pointer: Value, base: Value) -> Option<BaseFault> {
        let (function, mut worst, mut pending) = (self.function, None, vec![(pointer, base)]);
        while let Some((pointer, base)) = pending.pop() {
            let (pointer, base) = (self.origin(pointer), self.origin(base));
            if pointer == base || !self.provenance.is_movable(function, pointer) || !self.seen.insert((pointer, base)) {
                continue;
            }
            let later = std::cmp::max_by_key(pointer, base, |&value| self.ranks[value]);
            let (ours, theirs) = (&function[pointer], &function[base]);
            if ours.is_phi() && theirs.is_phi() && ours.block == theirs.block {
                pending.extend(ours.incoming().filter_map(|(from, input)| Some((input, theirs.incoming_from(from)?))));
            } else if self.pick_alike(pointer, base) {
                pending.extend(ours.inputs().iter().copied().zip(theirs.inputs().iter().copied()));
            } else if matches!(function[later].op, Op::Phi | Op::Select) {
                let pair = |&input: &Value| if later == pointer { (input, base) } else { (pointer, input) };
                pending.extend(function[later].inputs().iter().map(pair));
            } else {
                let is_shown = self.is_plain_origin(pointer) && self.is_plain_origin(base)
                    || self.is_new(later)
                    || !self.provenance.is_movable(function, base);
                worst = worst.max(Some(if is_shown { BaseFault::OtherObject } else { BaseFault::Unproven }));
            }
        }
        worst
    }

    /// Whether the two are the same select or vector operation, but for the references that they pick from.
    fn pick_alike(&self, first: Value, second: Value) -> bool {
        let (first, second) = (&self.function[first], &self.function[second]);
        let picked = first.input_positions();
        let is_alike =
            |position: usize| picked.contains(&position) || first.operands[position] == second.operands[position];
        !first.is_phi() && !picked.is_empty() && first.op == second.op && (0..first.operands.len()).all(is_alike)
    }

    fn is_plain_origin(&self, value: Value) -> bool {
        self.function[value].block.is_none() && !self.function[value].ty.is_vector() || self.is_new(value)
    }

    fn is_new(&self, value: Value) -> bool {
        let data = &self.function[value];
        let call = if data.op == Op::StatepointResult { &self.function[data.operands[0]] } else { data };
        call.is_allocation()
    }
}

/// Makes each statepoint a plain call again, so that the function gets polls and relocates as any other does.
pub fn reopen(function: &mut Function) {
    forget_relocates(function);
    let mut results = Substitution::default();
    for value in function.instructions().collect::<Vec<_>>() {
        let data = &function[value];
        if data.op == Op::StatepointResult && function[data.operands[0]].call().is_some() {
            let call = data.operands[0];
            results.replace(value, call);
            function.names[call] = function.names[value].take();
        }
        let data = &mut function[value];
        if let Op::Call(call) = &mut data.op
            && let Some(statepoint) = call.statepoint.take()
        {
            call.attributes.statepoint_id = Some(statepoint.id).filter(|&id| id != Statepoint::DEFAULT_ID);
            call.attributes.statepoint_patch_bytes = Some(statepoint.patch_bytes).filter(|&bytes| bytes != 0);
            data.ty = statepoint.result;
        }
    }
    results.apply(function);
}
