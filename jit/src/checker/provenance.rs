//! Which object each pointer points into, worked out from the machine-level instructions.
//!
//! The IR is asked two things: whether two selects have the same condition, which selection may spell in several ways,
//! and whether a copy makes an immediate.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use sidle_ir::analysis::reachable;
use sidle_ir::{CastOp, Function, Value};
use smallvec::SmallVec;

use crate::lir::{Address, AluOp, Base, Body, Op, Virtual};

const FROM_INTEGER: sidle_ir::Op = sidle_ir::Op::Cast(CastOp::IntToPtr);

type Pair = (Virtual, Virtual);
type Pairs = SmallVec<[Pair; 2]>;

#[derive(Clone, Default)]
enum Source {
    /// A constant, an immediate, or an address computed from one: nothing that moves.
    #[default]
    Fixed,
    /// An argument, a load, a call or an allocation.
    Object,
    /// Points into the same object as another value; `moved` if perhaps not at the same place.
    Offset { from: Virtual, moved: bool },
    /// A phi or a select.
    Merge { choice: Choice, inputs: SmallVec<[Virtual; 2]> },
}

/// What picks a merge's input. Two merges with the same choice take their inputs in step.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    EdgeInto(usize),
    /// A condition, or the index of a lane.
    By(Value),
}

impl Choice {
    fn of_select(function: &Function, origin: Value) -> Choice {
        match (&function[origin].op, &function[origin].operands[..]) {
            (sidle_ir::Op::Select, &[condition, ..]) => Choice::By(condition),
            (sidle_ir::Op::ExtractElement | sidle_ir::Op::InsertElement, &[.., index]) => Choice::By(index),
            _ => Choice::By(origin),
        }
    }
}

pub struct Provenance<'a> {
    body: &'a Body,
    sources: SecondaryMap<Virtual, Source>,
    movable: EntitySet<Virtual>,
    derived: EntitySet<Virtual>,
    proven: FxHashSet<Pair>,
    refuted: FxHashSet<Pair>,
}

impl<'a> Provenance<'a> {
    pub fn new(function: &Function, body: &'a Body) -> Provenance<'a> {
        let sources = sources(function, body);
        let mut users: SecondaryMap<Virtual, Vec<Virtual>> = SecondaryMap::new();
        for (value, source) in sources.iter() {
            match source {
                Source::Offset { from, .. } => users[*from].push(value),
                Source::Merge { inputs, .. } => inputs.iter().for_each(|&input| users[input].push(value)),
                Source::Fixed | Source::Object => {}
            }
        }
        let spread = |is_seed: &dyn Fn(&Source) -> bool| {
            let seeds = sources.iter().filter(|(_, source)| is_seed(source)).map(|(value, _)| value);
            reachable(seeds, |value| &users[value])
        };
        let movable = spread(&|source| matches!(source, Source::Object));
        let derived =
            spread(&|source| matches!(source, Source::Offset { from, moved: true } if movable.contains(*from)));
        Provenance { body, sources, movable, derived, proven: FxHashSet::default(), refuted: FxHashSet::default() }
    }

    pub fn may_move(&self, value: Virtual) -> bool {
        self.body.references.contains(value) && self.movable.contains(value)
    }

    pub fn is_base(&self, value: Virtual) -> bool {
        !self.derived.contains(value)
    }

    /// Whether the two point into one object on every path. Loops make this a greatest fixed point: pairs are assumed
    /// to hold until one has no argument left, and then the search starts again without it.
    pub fn same_object(&mut self, pointer: Virtual, base: Virtual) -> bool {
        let goal = self.without_offsets((pointer, base));
        'search: while !self.refuted.contains(&goal) {
            let (mut assumed, mut pending) = (FxHashSet::default(), vec![goal]);
            while let Some(pair) = pending.pop() {
                if self.proven.contains(&pair) || !assumed.insert(pair) {
                    continue;
                }
                let mut arguments = self.arguments_for(pair).into_iter();
                let Some(needed) = arguments.find(|needed| needed.iter().all(|each| !self.refuted.contains(each)))
                else {
                    self.refuted.insert(pair);
                    continue 'search;
                };
                pending.extend(needed);
            }
            self.proven.extend(assumed);
            return true;
        }
        false
    }

    /// The lists of pairs of which any one, if all of it holds, shows that `pointer` points into `base`.
    fn arguments_for(&self, (pointer, base): Pair) -> SmallVec<[Pairs; 3]> {
        let mut arguments: SmallVec<[Pairs; 3]> = SmallVec::new();
        // A constant among the inputs of a merge may be poison, which has any base.
        if pointer == base || !self.movable.contains(pointer) {
            arguments.push(Pairs::new());
        }
        let merge = |value: Virtual| match &self.sources[value] {
            Source::Merge { choice, inputs } => Some((*choice, inputs.iter().copied())),
            _ => None,
        };
        if let Some(((_, pointers), (_, bases))) =
            merge(pointer).zip(merge(base)).filter(|(one, other)| one.0 == other.0)
        {
            arguments.push(pointers.zip(bases).collect());
        }
        arguments.extend(merge(pointer).map(|(_, pointers)| pointers.map(|input| (input, base)).collect()));
        arguments.extend(merge(base).map(|(_, bases)| bases.map(|input| (pointer, input)).collect()));
        arguments.iter_mut().flatten().for_each(|pair| *pair = self.without_offsets(*pair));
        arguments
    }

    fn without_offsets(&self, pair: Pair) -> Pair {
        let strip = |mut value: Virtual| {
            while let Source::Offset { from, .. } = self.sources[value] {
                value = from;
            }
            value
        };
        (strip(pair.0), strip(pair.1))
    }
}

fn sources(function: &Function, body: &Body) -> SecondaryMap<Virtual, Source> {
    let mut sources = SecondaryMap::new();
    for (index, block) in body.blocks.iter().enumerate() {
        for (position, &phi) in block.parameters.iter().enumerate() {
            let inputs = block.predecessors.iter().map(|&from| body.blocks[from].terminator().uses[position]);
            sources[phi] = Source::Merge { choice: Choice::EdgeInto(index), inputs: inputs.collect() };
        }
        for instruction in &block.instructions {
            for &value in &instruction.defs {
                let offset = |moved| Source::Offset { from: instruction.uses[0], moved };
                sources[value] = match instruction.op {
                    Op::AddressOf(Address { base: Base::Register, scale, displacement }) => {
                        offset(scale.is_some() || displacement != 0)
                    }
                    Op::AddressOf(_) => Source::Fixed,
                    Op::Alu(AluOp::Add, immediate) => offset(immediate != Some(0)),
                    Op::Select(_) => Source::Merge {
                        choice: Choice::of_select(function, instruction.origin),
                        inputs: instruction.uses[..2].into(),
                    },
                    _ if !body.references.contains(value) => Source::Fixed,
                    Op::Copy if function[instruction.origin].op == FROM_INTEGER => Source::Fixed,
                    Op::Copy => offset(false),
                    _ => Source::Object,
                };
            }
        }
    }
    sources
}
