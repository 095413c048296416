//! Removes the checks that dominating conditions and the ranges of counters decide: of bounds, divisors and null.
//!
//! A walk over the dominator tree gathers facts. At a loop it guesses that no phi falls below its first value, nor
//! rises above it or the loop's bound, and tests each guess on the back edge. If all hold they are true by induction;
//! otherwise the walk is made again without those that failed. The method is close to that of Würthinger, Wimmer and
//! Mössenböck, "Array Bounds Check Elimination for the Java HotSpot Client Compiler", 2007.

mod definitions;
mod facts;
mod interval;

use rustc_hash::FxHashMap;
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::edit::Substitution;
use sidle_ir::{BinaryOp, Block, Context, Function, IntPredicate, Op, Value};

use definitions::{Edit, improvement, learn};
use facts::{Facts, Mark};
use interval::Interval;

/// After this many walks with a failed guess, the last guesses nothing.
const MAX_GUESSING_WALKS: usize = 4;
/// Nothing is learnt from the edges of a wider switch or join, each of which takes a search.
const MAX_EDGES: usize = 64;

pub fn prune_checks(_: &Context, function: &mut Function) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut limits = FxHashMap::default();
    for attempt in 0.. {
        let (entering, guesses, edits) = Default::default();
        let (cfg, dominators, facts, limits) = (&cfg, &dominators, Facts::new(function), &mut limits);
        let may_guess = attempt < MAX_GUESSING_WALKS;
        let walk =
            Walk { function, cfg, dominators, facts, entering, may_guess, limits, guesses, has_failed: false, edits };
        if let Some(edits) = walk.run() {
            return apply(function, edits);
        }
    }
}

fn apply(function: &mut Function, edits: Vec<(Value, Edit)>) {
    let mut substitution = Substitution::default();
    for (value, edit) in edits {
        match edit {
            Edit::Constant(constant) => substitution.replace(value, function.int(function[value].ty, constant)),
            Edit::Same(same) => substitution.replace(value, same),
            Edit::Operation(op) => function[value].op = Op::Binary(op),
            Edit::Condition(constant) => {
                function[value].operands[0] = function.int(function[function[value].operands[0]].ty, constant);
            }
        }
    }
    substitution.apply(function);
}

/// The bounds of a loop's phi.
#[derive(Clone, Copy)]
struct Guess {
    floor: i128,
    ceiling: Option<(IntPredicate, Value)>,
}

/// What earlier walks have shown that a guess may not exceed.
#[derive(Clone, Copy, Default)]
struct Limits {
    floor: Option<i128>,
    rises: bool,
}

struct Walk<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    facts: Facts<'a>,
    /// What each phi takes over its forward edges.
    entering: FxHashMap<Value, Interval>,
    may_guess: bool,
    limits: &'a mut FxHashMap<Value, Limits>,
    guesses: FxHashMap<Value, Guess>,
    has_failed: bool,
    edits: Vec<(Value, Edit)>,
}

impl Walk<'_> {
    /// `None` if a guess failed. The tree's preorder reaches a block after all its forward predecessors.
    fn run(mut self) -> Option<Vec<(Value, Edit)>> {
        let mut path: Vec<(Block, Mark)> = Vec::new();
        for &block in self.dominators.preorder() {
            while let Some((_, mark)) = path.pop_if(|(above, _)| !self.dominators.dominates(*above, block)) {
                self.facts.rewind(mark);
            }
            path.push((block, self.facts.mark()));
            self.enter(block);
            for &value in &self.function[block].instructions[self.function.phis(block).len()..] {
                learn(&mut self.facts, self.function, value);
                self.edits.extend(improvement(&self.facts, self.function, value).map(|edit| (value, edit)));
            }
            self.function.successors(block).iter().for_each(|&next| self.leave(block, next));
        }
        (!self.has_failed).then_some(self.edits)
    }

    fn enter(&mut self, block: Block) {
        let predecessors = self.cfg.predecessors(block);
        let (forward, back) =
            predecessors.split_at(predecessors.partition_point(|&from| !self.cfg.is_retreating(from, block)));
        if predecessors.len() > MAX_EDGES || !back.iter().all(|&latch| self.dominators.dominates(block, latch)) {
            return;
        }
        let only_entry = forward.first().copied().filter(|_| forward.len() == 1);
        only_entry.into_iter().for_each(|from| self.assume_edge(from, block));
        for &phi in self.function.phis(block) {
            match self.entering.get(&phi) {
                Some(&entering) if back.is_empty() => self.facts.narrow(phi, entering),
                Some(&entering) if self.may_guess => self.guess(phi, entering, only_entry),
                _ => {}
            }
        }
    }

    fn guess(&mut self, phi: Value, entering: Interval, only_entry: Option<Block>) {
        let (data, limits) = (&self.function[phi], self.limits.get(&phi).copied().unwrap_or_default());
        let floor = limits.floor.map_or(entering.low, |floor| floor.min(entering.low));
        let start = only_entry.and_then(|entry| data.incoming_from(entry)).filter(|_| !limits.rises);
        let ceiling = start.and_then(|start| self.ceiling(phi, start));
        self.facts.narrow(phi, Interval { low: floor, high: i128::MAX });
        ceiling.into_iter().for_each(|(order, bound)| self.facts.assume(phi, order, bound));
        self.guesses.insert(phi, Guess { floor, ceiling });
    }

    /// A bound that holds on entry. For a counter that goes up, it is what the test at the loop's bottom compares it to.
    fn ceiling(&self, phi: Value, start: Value) -> Option<(IntPredicate, Value)> {
        let function = self.function;
        let counts_up = |&(_, input): &(Block, Value)| {
            function.with_constant(input, BinaryOp::Add).is_some_and(|(from, step)| from == phi && step > 0)
        };
        let Some((latch, next)) = function[phi].incoming().find(counts_up) else {
            return Some((IntPredicate::Sle, start));
        };
        let above_latch = self.cfg.predecessors(latch).iter().copied().take(1);
        let test = [latch]
            .into_iter()
            .chain(above_latch)
            .find_map(|block| function[function.terminator(block)].operands.first())?;
        let (&Op::IntCompare(_), &[tested, bound]) = (&function[*test].op, &function[*test].operands[..]) else {
            return None;
        };
        let header = function[phi].block.unwrap();
        let is_fixed =
            function[bound].block.expand().is_none_or(|home| home != header && self.dominators.dominates(home, header));
        let is_strict = tested == next && function[*test].op == Op::IntCompare(IntPredicate::Slt);
        let order = if is_strict { IntPredicate::Slt } else { IntPredicate::Sle };
        (is_fixed && [phi, next].contains(&tested) && self.facts.proves(start, order, bound)).then_some((order, bound))
    }

    fn assume_edge(&mut self, from: Block, to: Block) {
        let test = &self.function[self.function.terminator(from)];
        if test.blocks.len() > MAX_EDGES {
            return;
        }
        let mut positions = (0..test.blocks.len()).filter(|&position| test.blocks[position] == to);
        match (&test.op, positions.next(), positions.next()) {
            (Op::Branch, Some(side), None) => self.facts.assume_condition(test.operands[0], side == 0),
            (Op::Switch, Some(case @ 1..), None) => {
                self.facts.assume(test.operands[0], IntPredicate::Eq, test.operands[case])
            }
            _ => {}
        }
    }

    /// Hands the phis of `to` their inputs, with what the edge itself shows.
    fn leave(&mut self, from: Block, to: Block) {
        let phis = self.function.phis(to);
        if phis.is_empty() || self.cfg.predecessors(to).len() > MAX_EDGES {
            return;
        }
        let mark = self.facts.mark();
        self.assume_edge(from, to);
        for &phi in phis {
            let input = self.function[phi].incoming_from(from).expect("a phi has an input for each predecessor");
            let Some(interval) = self.facts.interval(input) else { continue };
            if self.cfg.is_retreating(from, to) {
                self.test_guess(phi, input, interval);
            } else {
                self.entering.entry(phi).and_modify(|known| *known = known.union(interval)).or_insert(interval);
            }
        }
        self.facts.rewind(mark);
    }

    fn test_guess(&mut self, phi: Value, input: Value, interval: Interval) {
        let Some(&guess) = self.guesses.get(&phi) else { return };
        let falls = interval.low < guess.floor;
        let rises = guess.ceiling.is_some_and(|(order, bound)| !self.facts.proves(input, order, bound));
        if falls || rises {
            self.has_failed = true;
            let limits = self.limits.entry(phi).or_default();
            limits.rises |= rises;
            if falls {
                let floor = if interval.low >= 0 { 0 } else { i128::MIN };
                limits.floor = Some(limits.floor.map_or(floor, |earlier| earlier.min(floor)));
            }
        }
    }
}
