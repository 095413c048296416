//! The one table of passes, and the schedules that draw from it.

use sidle_ir::edit::remove_unreachable_blocks;
use sidle_ir::{Context, Function, Module};

use crate::runner::Run::{self, Expansion, Memory};
use crate::runner::{Observer, Pass, run, run_on};
use crate::{barriers, expand, optimise, statepoints};

const fn row(name: &'static str, aliases: &'static [&'static str], run: Run) -> Pass {
    Pass { name, aliases, run }
}

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    // Preparing another front end's IR.
    row("bind-names", &[], Expansion(|module| accept(module, Module::bind_names))),
    row("number-blocks", &["indirectbr-expand"], Expansion(|module| accept(module, expand::number_blocks))),
    row("expand-relative-loads", &[], Expansion(|module| accept(module, expand::load_addresses))),
    row("expand-constants", &[], Expansion(|module| accept(module, expand::fold_expressions))),
    row("expand-masked", &["scalarize-masked-mem-intrin"], Expansion(|module| accept(module, expand::unmask_accesses))),
    row("expand-byval", &[], Expansion(|module| accept(module, expand::copy_in_callees))),
    row("cast-words", &[], Expansion(|module| accept(module, statepoints::cast_all_words_early))),
    row("pass-arguments", &[], Expansion(|module| accept(module, expand::pass_arguments))),
    row("call-constructors", &[], Expansion(expand::call_constructors)),
    row("declare-roots", &[], Expansion(expand::declare_roots)),
    row("expand-exceptions", &[], Expansion(expand::expand_exceptions)),
    row("correct-marks", &[], Expansion(|module| accept(module, statepoints::correct_marks))),
    row("expand-library-calls", &[], Expansion(|module| accept(module, expand::expand_library_calls))),
    row("split-integers", &[], Expansion(|module| accept(module, expand::split_integers))),
    // The optimiser.
    row("unreachable-blocks", &["unreachableblockelim"], Run::Function(|_, it| _ = remove_unreachable_blocks(it))),
    row("flag-huge", &[], Run::Module(optimise::flag_huge)),
    row("inline", &[], Run::Composite { steps: steps_of_inline, run: inline }),
    row("inline-calls", &[], Run::Module(optimise::inline_calls)),
    row("inline-recursion", &[], Run::Module(optimise::inline_recursion)),
    row("remove-unused", &["globaldce"], Run::Module(optimise::remove_unused_functions)),
    row("tail-recursion", &["tailcallelim"], Run::Function(optimise::loop_tail_calls)),
    row("catch-throws", &[], Run::Function(optimise::catch_throws)),
    row("simplify", &["instcombine", "instsimplify"], Run::Function(optimise::simplify)),
    row("simplify-cfg", &["simplifycfg"], Run::Function(optimise::simplify_cfg)),
    row("form-selects", &[], Run::Function(optimise::form_selects)),
    row("scalar-replace", &["sroa", "mem2reg"], Run::Function(|context, it| _ = optimise::replace_objects(context, it))),
    row("prune-tags", &[], Run::Function(optimise::prune_tags)),
    row("prune-checks", &[], Run::Function(optimise::prune_checks)),
    row("loop-rotate", &[], Run::Function(optimise::rotate_loops)),
    row("licm", &[], Run::Function(optimise::hoist_invariants)),
    row("loop-peel", &[], Run::Function(optimise::peel_loops)),
    row("loop-cursors", &["loop-reduce"], Run::Function(optimise::introduce_cursors)),
    row("loop-unroll", &[], Run::Function(optimise::unroll_loops)),
    row("dce", &[], Run::Function(optimise::remove_dead_code)),
    row("early-cse", &["early-cse<memssa>"], Memory(optimise::early_cse)),
    row("gvn-hoist", &[], Memory(optimise::gvn_hoist)),
    row("newgvn", &[], Memory(optimise::newgvn)),
    row("dse", &[], Memory(optimise::remove_dead_stores)),
    // Lowering to statepoints.
    row("split-copies", &[], Run::Module(expand::split_long_copies)),
    row("shelve", &["demote"], Run::Module(statepoints::demote_long_lived_values)),
    row("reopen-statepoints", &[], Run::Module(statepoints::reopen_where_needed)),
    row("place-safepoints", &[], Run::Module(statepoints::place_polls)),
    row("follow-words", &[], Run::Module(statepoints::follow_words)),
    row("rs4gc", &["rewrite-statepoints-for-gc"], Run::Module(statepoints::rewrite_module)),
    row("barriers", &[], Run::Module(|module| barriers::expand_barriers(module, sidle_abi::BarrierSpec::Generational))),
];

/// `-O2`. Throws that are caught in place go first, since the inliner takes the way to a throw for cold. Checks are
/// pruned before rotation, while a loop's test still dominates its body.
#[rustfmt::skip]
pub(crate) const OPTIMISER: &[&str] = &[
    "flag-huge", "catch-throws", "inline",
    "early-cse", "gvn-hoist", "newgvn", "dse",
    "prune-tags", "prune-checks", "simplify", "simplify-cfg", "form-selects", "dce",
    "loop-rotate", "licm", "loop-peel", "loop-cursors", "loop-unroll",
    "simplify", "dce", "simplify-cfg",
];
/// What follows the optimiser, at every level.
pub(crate) const LOWERING: &[&str] =
    &["split-copies", "shelve", "reopen-statepoints", "place-safepoints", "follow-words", "rs4gc"];

/// What `inline` runs on a function after each round of inlining into it. Then comes `scalar-replace`.
const CLEAN_UP: &[&str] = &["tail-recursion", "simplify", "catch-throws", "early-cse", "dce", "simplify-cfg"];
/// What it runs after that, if an object was replaced.
const AFTER_REPLACEMENT: &[&str] = &["simplify", "dce", "simplify-cfg"];

/// The pass with this name or alias.
pub fn find_pass(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name || pass.aliases.contains(&name))
}

fn named(name: &str) -> &'static Pass {
    find_pass(name).expect("a schedule names only passes of the table")
}

pub(crate) fn schedule(names: &[&str]) -> Vec<&'static Pass> {
    names.iter().map(|name| named(name)).collect()
}

/// Runs an expansion that refuses nothing.
fn accept<T>(module: &mut Module, expand: fn(&mut Module)) -> Vec<T> {
    expand(module);
    Vec::new()
}

/// Cleans up each function as soon as its callees are in it, so that it is measured and copied at its smallest.
fn inline(module: &mut Module, observer: &mut Observer) -> Result<(), String> {
    let (clean_up, after_replacement) = (schedule(CLEAN_UP), schedule(AFTER_REPLACEMENT));
    let [calls, recursion, replace] = ["inline-calls", "inline-recursion", "scalar-replace"].map(named);
    optimise::inline_bottom_up(module, true, &mut |round, context: &Context, function: &mut Function| {
        observer(if round == optimise::Round::Calls { calls } else { recursion }, context, function, None)?;
        run_on(context, function, &clean_up, observer)?;
        let has_replaced = optimise::replace_objects(context, function);
        observer(replace, context, function, None)?;
        if has_replaced { run_on(context, function, &after_replacement, observer) } else { Ok(()) }
    })?;
    run(module, &[named("remove-unused")], Some(observer)).map(drop)
}

fn steps_of_inline() -> Vec<&'static Pass> {
    let round = |first| [&[first], CLEAN_UP, &["scalar-replace"], AFTER_REPLACEMENT].concat();
    let calls = round("inline-calls").repeat(optimise::MAX_INLINING_ROUNDS.into());
    schedule(&[calls, round("inline-recursion"), vec!["remove-unused"]].concat())
}

#[cfg(test)]
mod tests {
    use super::{PASSES, find_pass};

    #[test]
    fn every_spelling_finds_its_own_row() {
        for pass in PASSES {
            for spelling in pass.aliases.iter().chain([&pass.name]) {
                assert!(std::ptr::eq(find_pass(spelling).unwrap(), pass), "{spelling} names two passes");
            }
        }
    }
}
