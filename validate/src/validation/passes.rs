//! Runs each function that some passes change, before and after them, and compares results, memory and calls.

use sidle_driver::input;
use sidle_ir::text::FunctionText;
use sidle_ir::{Function, Module};
use sidle_passes::Pass;

use super::trial::{Depth, Trials};
use super::{Entry, Mode, Report, Version, whole};
use crate::interpreter::{Heap, Program, Stage};

/// A function gets trials until this many have run to their end,
const WHOLE_TRIALS: usize = 64;
/// or it has had this many.
const MAX_TRIALS: u64 = 192;

pub fn validate_passes(written: &Module, passes: &[&Pass], entry: &Entry) -> Report {
    let mut modules = [written.clone(), written.clone()];
    sidle_passes::run_passes(&mut modules[1], passes);
    let mut report = Report::default();
    let composites = passes.iter().filter(|pass| !pass.parts().is_empty());
    report.coverage.extend(composites.map(|pass| format!("`{}` runs {}", pass.name, pass.parts().join(", "))));
    // Trials know a symbol by its number in both modules, so they do without the preparations that add symbols.
    let mut expanded = modules.clone();
    expanded.iter_mut().for_each(sidle_passes::expand_library_calls);
    if in_modes(&expanded, |modes| try_changed_functions(modes, entry, &mut report)) > 0 && !report.has_faults() {
        modules.iter_mut().for_each(|module| _ = input::prepare(module, &entry.host));
        in_modes(&modules, |modes| whole::compare(entry, modes, &mut report, |_, _| {}));
    }
    report
}

fn in_modes<T>([module, changed]: &[Module; 2], work: impl FnOnce(&[Mode; 2]) -> T) -> T {
    let after =
        Version { name: "after the passes", program: Program::new(changed, Stage::BeforeRewrite), is_optimised: true };
    let heap = if changed.functions.iter().any(Function::has_statepoints) { Heap::Moves } else { Heap::Stays };
    work(&[Mode { version: &Version::given(module), heap: Heap::Stays }, Mode { version: &after, heap }])
}

/// Returns how many there are.
fn try_changed_functions(modes: &[Mode; 2], entry: &Entry, report: &mut Report) -> usize {
    let (module, after, trials) = (modes[0].version.program.module, modes[1].version, Trials::new(modes));
    let depths = module.functions.iter().filter(|function| is_changed(function, module, &after.program));
    let depths: Vec<Depth> = depths.map(|function| try_function(&trials, module, function, entry, report)).collect();
    let count = |depth: Depth| depths.iter().filter(|&other| *other == depth).count();
    let (whole, partly) = (count(Depth::Whole), count(Depth::Calls));
    report.coverage.push(format!(
        "the passes change {} of {} functions; ran {whole} of those to their end, and {partly} more up to a call",
        depths.len(),
        module.functions.len(),
    ));
    depths.len()
}

/// A function that the passes removed is no longer there to compare.
fn is_changed(function: &Function, module: &Module, after: &Program) -> bool {
    let text = |module: &Module, function| FunctionText::new(&module.context, function).definition();
    after.function(function.symbol).is_some_and(|changed| text(module, function) != text(after.module, changed))
}

fn try_function(trials: &Trials, module: &Module, function: &Function, entry: &Entry, report: &mut Report) -> Depth {
    let name = &module.context.symbols[function.symbol].name;
    let (mut best, mut whole) = (Depth::Nothing(String::new()), 0);
    for seed in 0..MAX_TRIALS {
        let depth = trials.run(function, seed, report, &mut |_, _| {});
        whole += usize::from(depth == Depth::Whole);
        best = best.max(depth);
        if whole == WHOLE_TRIALS || report.has_fault_in(name) || (entry.is_interrupted)() {
            break;
        }
    }
    match &best {
        Depth::Nothing(reason) => report.gaps.push(format!("@{name} could not run: {reason}")),
        Depth::Calls => report.gaps.push(format!("@{name} ran only up to a call")),
        Depth::Whole => {}
    }
    best
}
