//! Base inference: which object each reference points into. On derived pointers and ambiguous bases, see Diwan, Moss and
//! Hudson, "Compiler Support for Garbage Collection in a Statically Typed Language", 1992.
//!
//! The solution is the optimistic fixed point, reached one cycle of values at a time with inputs first. Sweeping the
//! whole function instead would let a phi see an input's old and new state at once, and report a conflict that is none.

use cranelift_entity::SecondaryMap;
use sidle_ir::analysis::reachable;
use sidle_ir::{Function, Op, Value};

use super::components::{Component, components};
use super::provenance::Provenance;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Unknown,
    /// A parameter, a load, a call's result or a constant.
    Base,
    /// Picks among bases, so it is one.
    MergesBases,
    /// Points into the same object as another value, whose state is `Base`, `MergesBases` or `Conflict`.
    DerivedFrom(Value),
    /// Its base depends on the path or the lane, and so needs an instruction of its own.
    Conflict,
}

pub struct Bases(SecondaryMap<Value, State>);

impl Bases {
    /// Finds the states of the wanted references and of all that they are made from.
    pub fn infer(function: &Function, provenance: &Provenance, wanted: &[Value]) -> Bases {
        let mut bases = Bases(SecondaryMap::new());
        bases.classify(function, provenance, wanted);
        let mut pending = Vec::new();
        bases.schedule(function, wanted, &mut pending);
        while let Some(cycle) = pending.pop() {
            if !bases.settle(function, &cycle) {
                bases.schedule(function, &cycle, &mut pending);
            }
        }
        bases
    }

    pub fn state(&self, value: Value) -> State {
        self.0[value]
    }

    /// The base or conflict that a reference is derived from, or else itself.
    pub fn anchor(&self, value: Value) -> Value {
        match self.0[value] {
            State::DerivedFrom(anchor) => anchor,
            _ => value,
        }
    }

    /// Gives a state to each value whose state does not depend on its inputs' bases.
    fn classify(&mut self, function: &Function, provenance: &Provenance, wanted: &[Value]) {
        reachable(wanted.iter().copied(), |value| {
            let inputs = function[value].inputs();
            self.0[value] = match (inputs.is_empty(), provenance.is_derived(value)) {
                (true, _) => State::Base,
                (false, false) => State::MergesBases,
                (false, true) => State::Unknown,
            };
            if self.0[value] == State::Unknown { inputs } else { &[] }
        });
    }

    /// Stacks the cycles of unknown values that `values` depend on, so that inputs come off first.
    fn schedule(&self, function: &Function, values: &[Value], pending: &mut Vec<Component<Value>>) {
        let is_unknown = |&value: &Value| self.0[value] == State::Unknown;
        let unknown_inputs = |value: Value| function[value].inputs().iter().copied().filter(is_unknown);
        pending.extend(components(values.iter().copied().filter(is_unknown), unknown_inputs).into_iter().rev());
    }

    /// Returns false if it found only the conflicts at which different bases enter, and the rest are still unknown.
    fn settle(&mut self, function: &Function, cycle: &[Value]) -> bool {
        let mut conflicts: Component<Value> =
            cycle.iter().copied().filter(|&value| moves_lanes(function, value)).collect();
        if conflicts.is_empty() {
            let entering = |value: Value| {
                let known = function[value].inputs().iter().filter(|&&input| self.0[input] != State::Unknown);
                known.map(|&input| self.anchor(input))
            };
            let mut anchors = cycle.iter().flat_map(|&value| entering(value));
            let first = anchors.next().expect("a reachable cycle has a way in");
            if anchors.all(|anchor| anchor == first) {
                cycle.iter().for_each(|&value| self.0[value] = State::DerivedFrom(first));
                return true;
            }
            conflicts.extend(cycle.iter().copied().filter(|&value| entering(value).next().is_some()));
        }
        conflicts.iter().for_each(|&value| self.0[value] = State::Conflict);
        conflicts.len() == cycle.len()
    }
}

/// A vector's base is a vector with each lane's base in that lane, so it must be rearranged in the same way.
fn moves_lanes(function: &Function, value: Value) -> bool {
    let data = &function[value];
    matches!(data.op, Op::InsertElement | Op::Shuffle { .. }) || function[data.inputs()[0]].ty != data.ty
}
