//! The one table of passes, which `-O2` and `sidle opt` both draw from.

use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::{Context, Function, Module};

use crate::{expand, optimise, statepoints};

pub struct Pass {
    pub name: &'static str,
    /// LLVM's spellings.
    pub aliases: &'static [&'static str],
    pub run: Run,
}

#[derive(Clone, Copy)]
pub enum Run {
    /// Changes one function at a time. It never sees one in statepoint form, where moving code would be unsound,
    /// nor one that is `optnone`.
    Function(fn(&Context, &mut Function)),
    /// The same, and keeps MemorySSA current, so that a run of these passes builds it once.
    Memory(fn(&Context, &mut Function, &mut MemorySsa)),
    /// Sees every function, those in statepoint form too.
    Module(fn(&mut Module)),
}

pub static PASSES: &[Pass] = &[
    // The optimiser.
    Pass {
        name: "unreachable-blocks",
        aliases: &["unreachableblockelim"],
        run: Run::Function(|_, function| _ = sidle_ir::edit::remove_unreachable_blocks(function)),
    },
    Pass { name: "flag-huge", aliases: &[], run: Run::Module(optimise::flag_huge) },
    Pass { name: "inline", aliases: &[], run: Run::Module(optimise::inline) },
    Pass { name: "tail-recursion", aliases: &["tailcallelim"], run: Run::Function(optimise::loop_tail_calls) },
    Pass { name: "simplify", aliases: &["instcombine", "instsimplify"], run: Run::Function(optimise::simplify) },
    Pass { name: "simplify-cfg", aliases: &["simplifycfg"], run: Run::Function(optimise::simplify_cfg) },
    Pass { name: "form-selects", aliases: &[], run: Run::Function(optimise::form_selects) },
    Pass {
        name: "scalar-replace",
        aliases: &["sroa", "mem2reg"],
        run: Run::Function(|context, function| _ = optimise::replace_objects(context, function)),
    },
    Pass { name: "prune-checks", aliases: &[], run: Run::Function(optimise::prune_checks) },
    Pass { name: "loop-rotate", aliases: &[], run: Run::Function(optimise::rotate_loops) },
    Pass { name: "licm", aliases: &[], run: Run::Function(optimise::hoist_invariants) },
    Pass { name: "loop-peel", aliases: &[], run: Run::Function(optimise::peel_loops) },
    Pass { name: "loop-cursors", aliases: &["loop-reduce"], run: Run::Function(optimise::introduce_cursors) },
    Pass { name: "loop-unroll", aliases: &[], run: Run::Function(optimise::unroll_loops) },
    Pass { name: "dce", aliases: &[], run: Run::Function(optimise::remove_dead_code) },
    Pass { name: "early-cse", aliases: &["early-cse<memssa>"], run: Run::Memory(optimise::early_cse) },
    Pass { name: "gvn-hoist", aliases: &[], run: Run::Memory(optimise::gvn_hoist) },
    Pass { name: "newgvn", aliases: &[], run: Run::Memory(optimise::newgvn) },
    Pass { name: "dse", aliases: &[], run: Run::Memory(optimise::remove_dead_stores) },
    // Statepoints.
    Pass { name: "split-copies", aliases: &[], run: Run::Module(expand::split_long_copies) },
    Pass { name: "shelve", aliases: &[], run: Run::Module(statepoints::shelve_crowds) },
    Pass { name: "place-safepoints", aliases: &[], run: Run::Module(statepoints::place_polls) },
    Pass { name: "rs4gc", aliases: &["rewrite-statepoints-for-gc"], run: Run::Module(statepoints::rewrite_all) },
];

/// The pass with this name or alias.
pub fn find_pass(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name || pass.aliases.contains(&name))
}

/// The passes of one of this crate's own schedules.
pub(crate) fn schedule(names: &[&str]) -> Vec<&'static Pass> {
    names.iter().map(|name| find_pass(name).expect("a schedule names only passes of the table")).collect()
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
