//! Puts a poll on each cycle of tail calls. They use no stack, so any other needs none.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::reachable;
use sidle_ir::{Function, Module, Symbol, Value, ValueData};

use super::{gets_polls, is_limit_check, poll_before};
use crate::statepoints::callees::Callees;
use crate::statepoints::components::components;

/// For each function that gets polls, a number that it shares with those that it is in a cycle of direct tail calls with.
pub struct TailCycles(SecondaryMap<Symbol, Option<usize>>);

impl TailCycles {
    pub fn new(module: &Module, callees: &Callees) -> TailCycles {
        let mut groups = SecondaryMap::new();
        if module.functions.iter().any(|function| tail_calls(function).next().is_some()) {
            let polled = module.functions.iter().filter(|function| gets_polls(&module.context, callees, function));
            let bodies: FxHashMap<Symbol, &Function> = polled.clone().map(|it| (it.symbol, it)).collect();
            let called = |caller: Symbol| {
                let function = bodies[&caller];
                let direct = tail_calls(function).filter_map(|call| function[call].direct_callee());
                direct.filter(|callee| bodies.contains_key(callee))
            };
            for (number, group) in components(polled.map(|it| it.symbol), called).into_iter().enumerate() {
                group.into_iter().for_each(|symbol| groups[symbol] = Some(number));
            }
        }
        TailCycles(groups)
    }

    /// Whether a limit check must come before the instruction. Of tail calls, that holds for those whose callee is unknown,
    /// or is in their cycle and comes no later in the module than their caller: each cycle has one.
    pub fn needs_check(&self, callees: &Callees, caller: Symbol, data: &ValueData) -> bool {
        let goes_back = |callee: Symbol| self.0[callee] == self.0[caller] && callee <= caller;
        let closes_cycle = || data.direct_callee().is_none_or(|callee| self.0[callee].is_none() || goes_back(callee));
        callees.may_recurse(data) && (!data.is_tail_call() || closes_cycle())
    }
}

fn tail_calls(function: &Function) -> impl Iterator<Item = Value> {
    let before_last = function.layout.iter().filter_map(|&block| function[block].instructions.iter().rev().nth(1));
    before_last.copied().filter(|&value| function[value].is_tail_call())
}

/// Polls before each call that `needs_check`, unless every path to it passes a limit check already.
pub fn poll_unchecked_tail_calls(function: &mut Function, needs_check: impl Fn(&ValueData) -> bool) {
    let mut calls: Vec<Value> = tail_calls(function).filter(|&call| needs_check(&function[call])).collect();
    if calls.is_empty() {
        return;
    }
    let has_check = |block| function.blocks[block].instructions.iter().any(|&value| is_limit_check(&function[value]));
    let unchecked =
        reachable([function.entry()], |block| if has_check(block) { &[] } else { function.successors(block) });
    calls.retain(|&call| function[call].block.expand().is_some_and(|it| unchecked.contains(it) && !has_check(it)));
    calls.into_iter().for_each(|call| poll_before(function, call));
}
