//! Scalar replacement, by partial escape analysis (Stadler, Würthinger and Mössenböck, "Partial Escape Analysis and
//! Scalar Replacement for Java", 2014).
//!
//! A small object is *virtual* from its allocation until it reaches a block where it escapes: its fields are SSA
//! variables, and it takes no memory. It is *materialised*, that is allocated and filled in, on the way into such a
//! block, and is *real* from there on. A phi of virtual objects is a virtual object too, if each input is never used
//! again, so that no object has two names. An `alloca` is an object that cannot be materialised.

mod addresses;
mod copies;
mod indexed;
mod objects;
mod plan;
mod rewrite;
mod webs;
mod wide_joins;

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{hoist_caught, remove_blocks_outside};
use sidle_ir::{Context, Function};

/// An object stored in another escapes until that other is gone, so each round unpacks one level.
const MAX_ROUNDS: usize = 4;

/// Returns whether anything changed.
pub fn replace_objects(context: &Context, function: &mut Function) -> bool {
    (0..MAX_ROUNDS).take_while(|_| run_round(context, function)).count() > 0
}

fn run_round(context: &Context, function: &mut Function) -> bool {
    if !function.instructions().any(|value| webs::capacity(context, function, value).is_some()) {
        return false;
    }
    hoist_caught(function);
    indexed::make_indices_constant(context, function);
    let cfg = Cfg::new(function);
    remove_blocks_outside(function, &cfg);
    let mut objects = objects::Objects::find(context, function, &cfg);
    if copies::split_copies(context, function, &mut objects) {
        objects = objects::Objects::find(context, function, &cfg);
    }
    wide_joins::keep_within_bound(function, &cfg, &mut objects);
    plan::decide(context, function, &cfg, &mut objects);
    if objects.all.values().all(|object| object.is_real) || has_call_that_returns_twice(context, function) {
        return false;
    }
    rewrite::rewrite(context, function, &cfg, &objects);
    true
}

/// Such a function keeps its objects in memory. After the second return memory holds what was stored last, but an SSA
/// variable would hold what it did at the first.
fn has_call_that_returns_twice(context: &Context, function: &Function) -> bool {
    let mut calls = function.instructions().filter_map(|value| function[value].call());
    calls.any(|call| context.call_has(call, |has| has.returns_twice))
}
