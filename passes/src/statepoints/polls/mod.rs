//! Places polls. A poll is one compare that both lets the collector stop the thread and checks the stack (Feeley,
//! "Polling Efficiently on Stock Hardware", 1993).
//!
//! `cycles` puts one on each cycle that passes no other limit check, `tail_calls` does the same for cycles of
//! functions, and `stack` puts one above each other call that may recurse. An allocation is a limit check too, but does not check the stack.

mod cycles;
mod duration;
mod foreign;
mod stack;
mod tail_calls;
mod trip_count;

use cranelift_entity::EntitySet;
use sidle_ir::analysis::{Cfg, Dominators, Loops, reachable};
use sidle_ir::edit::hoist_caught;
use sidle_ir::{Block, Context, Function, Intrinsic, Module, Op, Symbol, Type, Value, ValueData};

pub use foreign::reopen_where_needed;

use super::callees::{Callees, is_collected};
use tail_calls::{TailCycles, poll_unchecked_tail_calls};

pub fn place_polls(module: &mut Module) {
    let callees = Callees::new(module);
    let summaries = Summaries::new(module, &callees);
    module.map_functions(|context, function| {
        if gets_polls(context, &callees, function) {
            hoist_caught(function);
            let graph = Graph::new(function, &callees, &summaries);
            cycles::poll_unchecked_cycles(function, &graph);
            stack::poll_above_calls(function, &graph);
            let caller = function.symbol;
            poll_unchecked_tail_calls(function, |call| summaries.tail_cycles.needs_check(&callees, caller, call));
        }
    });
}

fn gets_polls(context: &Context, callees: &Callees, function: &Function) -> bool {
    is_collected(context, function) && !callees.must_be_leaf(function.symbol) && !function.has_statepoints()
}

/// What a caller needs to know of each function.
struct Summaries {
    /// Those that pass a limit check on every path to a return.
    always_checking: EntitySet<Symbol>,
    /// Those of them that also pass one before anything can throw. Only an invoke asks.
    checking_before_throws: EntitySet<Symbol>,
    /// Those that return after a few instructions.
    quick: EntitySet<Symbol>,
    tail_cycles: TailCycles,
}

impl Summaries {
    fn new(module: &Module, callees: &Callees) -> Summaries {
        let (mut always_checking, mut checking_before_throws) = (EntitySet::new(), EntitySet::new());
        let has_invokes = module.functions.iter().any(|function| function.personality.is_some());
        let tail_cycles = TailCycles::new(module, callees);
        for function in &module.functions {
            let will_poll = gets_polls(&module.context, callees, function);
            let checks = |data: &ValueData| {
                is_limit_check(data) || will_poll && tail_cycles.needs_check(callees, function.symbol, data)
            };
            if !reaches_before(function, |value| matches!(function[value].op, Op::Return | Op::Resume), checks) {
                always_checking.insert(function.symbol);
                let may_throw = |value| !checks(&function[value]) && module.context.may_unwind(function, value);
                if has_invokes && !reaches_before(function, may_throw, checks) {
                    checking_before_throws.insert(function.symbol);
                }
            }
        }
        Summaries { always_checking, checking_before_throws, quick: duration::quick_functions(module), tail_cycles }
    }
}

/// What both placements need to know about a function and its callees.
struct Graph<'a> {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    callees: &'a Callees,
    summaries: &'a Summaries,
}

impl<'a> Graph<'a> {
    fn new(function: &Function, callees: &'a Callees, summaries: &'a Summaries) -> Graph<'a> {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Graph { cfg, dominators, loops, callees, summaries }
    }

    /// The first instruction of a block that needs a poll above it.
    fn first_call(&self, function: &Function, block: Block) -> Option<Value> {
        let takes_stack = |data: &ValueData| self.callees.may_recurse(data) && !data.is_tail_call();
        function[block].instructions.iter().copied().find(|&value| takes_stack(&function[value]))
    }
}

fn is_limit_check(data: &ValueData) -> bool {
    data.intrinsic().is_some_and(Intrinsic::is_safepoint)
}

/// Whether some path from the entry reaches a goal before any check.
fn reaches_before(function: &Function, is_goal: impl Fn(Value) -> bool, is_check: impl Fn(&ValueData) -> bool) -> bool {
    let mut is_reached = false;
    reachable([function.entry()], |block| {
        let mut instructions = function[block].instructions.iter().copied();
        let first = instructions.find(|&value| is_reached || is_check(&function[value]) || is_goal(value));
        is_reached |= first.is_some_and(&is_goal);
        if first.is_some() { &[] } else { function.successors(block) }
    });
    is_reached
}

/// Polls after a block's work, but keeps a comparison next to the branch that it decides.
fn poll_at_end(function: &mut Function, block: Block) {
    let anchor = match function[block].instructions[..] {
        [.., test, branch]
            if matches!(function[test].op, Op::IntCompare(_) | Op::FloatCompare(_))
                && function[branch].operands.first() == Some(&test) =>
        {
            test
        }
        _ => function.terminator(block),
    };
    poll_before(function, anchor);
}

fn poll_before(function: &mut Function, anchor: Value) {
    let block = function[anchor].block.expect("an anchor is in a block");
    let instructions = &function[block].instructions;
    let index = instructions.iter().position(|&value| value == anchor).expect("a block lists its instructions");
    let mut poll = ValueData::new(Op::intrinsic(Intrinsic::Poll, 0), Type::Void, &[]).with_origin(&function[anchor]);
    // A stack overflow is reported here, so any nearby line is better than none.
    let mut nearby = instructions[index..].iter().chain(instructions[..index].iter().rev());
    if poll.position.line == 0 {
        poll.location =
            nearby.find_map(|&value| function[value].location.expand()).or(function.locations.keys().next()).into();
    }
    let poll = function.create(block, poll);
    function[block].instructions.insert(index, poll);
}
