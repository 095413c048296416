//! Refuses a `@sidle_caught` that control can reach from the entry, or from a safepoint, without passing a landing pad.
//!
//! The safepoints of a cleanup do not count, since LLVM's inliner makes its `resume` a branch into the caller's handler.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::{Block, Function, Intrinsic, Module, Op, Type, Value, ValueData};

use crate::statepoints::{Callees, Violation};

const HELP: &str = "call it directly after the `landingpad`, and keep its result";

/// Why there is no thrown value to read.
#[derive(Clone, Copy)]
enum Gap {
    NoPad,
    Safepoint(Value),
}

pub fn check(callees: &Callees, function: &Function) -> Vec<Violation> {
    let safepoints = safepoints_outside_cleanups(callees, function);
    let first_safepoint = |block: Block| function[block].instructions.iter().find(|&&it| safepoints.contains(it));
    let leaving = function.layout.iter().filter_map(|&block| Some((block, Gap::Safepoint(*first_safepoint(block)?))));
    let mut pending: Vec<(Block, Gap)> = leaving.chain([(function.entry(), Gap::NoPad)]).collect();
    let mut on_entry: SecondaryMap<Block, Option<Gap>> = SecondaryMap::new();
    on_entry[function.entry()] = Some(Gap::NoPad);
    while let Some((block, gap)) = pending.pop() {
        for &next in function.successors(block) {
            if on_entry[next].is_none() && function.landing_pad(next).is_none() {
                on_entry[next] = Some(gap);
                pending.push((next, gap));
            }
        }
    }
    let mut refused = Vec::new();
    for &block in &function.layout {
        let mut gap = on_entry[block];
        for &value in &function[block].instructions {
            refused.extend(gap.filter(|_| function[value].is_caught()).map(|gap| describe(function, value, gap)));
            gap = gap.or(safepoints.contains(value).then_some(Gap::Safepoint(value)));
        }
    }
    refused
}

/// A cleanup starts at a pad that says so and has a value to resume with, and lasts until the thrown value is read.
fn safepoints_outside_cleanups(callees: &Callees, function: &Function) -> EntitySet<Value> {
    // LLVM's rewrite makes a statepoint of any call that has no mark, this intrinsic's too.
    let is_safepoint = |data: &ValueData| match data.intrinsic() {
        Some(intrinsic) => intrinsic.is_safepoint(),
        None => data.is_statepoint() || callees.is_bare_safepoint(data),
    };
    let is_cleanup =
        |pad: Value| function[pad].op == Op::LandingPad { cleanup: true } && function[pad].ty != Type::Token;
    let starts = |block: Block| function.landing_pad(block).map_or(block == function.entry(), |pad| !is_cleanup(pad));
    let mut pending = Vec::new();
    for &block in &function.layout {
        let read = || function[block].instructions.iter().position(|&it| function[it].is_caught());
        pending.extend(starts(block).then_some(0).or_else(read).map(|position| (block, position)));
    }
    let (mut entered, mut safepoints) = (EntitySet::new(), EntitySet::new());
    while let Some((block, position)) = pending.pop() {
        safepoints
            .extend(function[block].instructions[position..].iter().copied().filter(|&it| is_safepoint(&function[it])));
        let onward = function.successors(block).iter().filter(|&&next| function.landing_pad(next).is_none());
        pending.extend(onward.filter(|&&next| entered.insert(next)).map(|&next| (next, 0)));
    }
    safepoints
}

pub fn check_address(module: &Module) -> Option<Violation> {
    let symbol = module.context.lookup(Intrinsic::Caught.name()).filter(|&it| module.address_taken().contains(it))?;
    let position = module.context.symbols[symbol].position;
    Some(Violation { position, message: "`@sidle_caught` has no address".into(), help: HELP.into() })
}

fn describe(function: &Function, caught: Value, gap: Gap) -> Violation {
    let message = match gap {
        Gap::NoPad => "`@sidle_caught` can be reached without a landing pad".to_owned(),
        Gap::Safepoint(call) => {
            format!("`@sidle_caught` comes after the safepoint on line {}", function[call].position.line)
        }
    };
    Violation { position: function[caught].position, message, help: HELP.into() }
}
