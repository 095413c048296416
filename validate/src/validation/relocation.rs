//! Looks for relocation faults: runs a module before and after the rewrite, on a heap that stays and one that moves.

use cranelift_entity::SecondaryMap;
use sidle_abi::builtins::PERSONALITY;
use sidle_driver::input;
use sidle_driver::pipeline::{self, Level};
use sidle_ir::{Function, Module, Symbol, Value};
use sidle_passes::statepoints::{self, Violation};

use super::trial::{Depth, Trials};
use super::whole::{self, Expected};
use super::{Entry, Mode, Report, Version, machine_code};
use crate::interpreter::{Counters, Heap, Program, Stage};
use crate::linked::describe_values;

/// The trials of a function go on until all its safepoints are reached, or this many in a row reach no new one.
const PATIENCE: u32 = 24;
/// A wrong base hides in a trial whose pointers alias, so a function that `main` did not run gets at least this many.
const LEAST_TRIALS: u64 = 12;

/// Also gives what `main` did, if it ran to its end.
pub fn validate_relocation(written: &Module, entry: &Entry) -> (Report, Option<Expected>) {
    let mut module = written.clone();
    let mut broken = input::prepare(&mut module, &entry.host);
    // Handlers that were written for another runtime cannot run here, but that is no fault of theirs.
    let is_foreign = written.context.lookup(PERSONALITY).is_none()
        && written.functions.iter().any(|function| function.personality.is_some());
    let unrunnable = if is_foreign { sidle_passes::expand_exceptions(&mut written.clone()) } else { Vec::new() };
    broken.retain(|rule| !unrunnable.contains(rule));
    let [plain, optimised] = [Level::O0, Level::O2].map(|level| {
        let mut lowered = module.clone();
        pipeline::optimise(&mut lowered, level);
        sidle_passes::lower_to_statepoints(&mut lowered);
        lowered
    });
    let (mut report, expected) = validate_versions([&module, &plain, &optimised], &broken, entry);
    let gap = |it: &Violation| format!("the handler on line {}, since {}", it.position.line, it.message);
    report.gaps.extend(unrunnable.iter().map(gap));
    (report, expected)
}

/// `plain` and `optimised` are what the rewrite made of `module`, at `-O0` and at `-O2`.
pub(super) fn validate_versions(
    [module, plain, optimised]: [&Module; 3],
    broken: &[Violation],
    entry: &Entry,
) -> (Report, Option<Expected>) {
    let rewritten =
        |name, module, is_optimised| Version { name, program: Program::new(module, Stage::AfterRewrite), is_optimised };
    let versions = [
        Version::given(module),
        rewritten("after the rewrite at -O0", plain, false),
        rewritten("after the rewrite at -O2", optimised, true),
    ];
    let modes = versions.iter().flat_map(|version| [Heap::Stays, Heap::Moves].map(|heap| Mode { version, heap }));
    let mut modes: Vec<Mode> = modes.collect();
    let mut refreshed = module.clone();
    statepoints::keep_addresses_current(&mut refreshed);
    let refreshed = Version::given(&refreshed);
    modes[1].version = &refreshed;
    let mut report = Report::default();
    let mut coverage = Coverage { version: &versions[1], reached: vec![false; versions[1].program.point_count] };
    if whole::has_runnable_main(&versions[0].program) == Some(false) {
        report.add_unfinished("it must take nothing and return an `i32`");
    }
    let expected = whole::compare(entry, &modes, &mut report, |mode, counters| coverage.add(mode, counters));
    let trials = Trials::new(&modes);
    let mut reasons = SecondaryMap::new();
    let is_run = |function: &Function| expected.is_some() && coverage.is_entered(function.symbol);
    let run_by_main: Vec<bool> = module.functions.iter().map(is_run).collect();
    for (function, is_run) in module.functions.iter().zip(run_by_main) {
        reasons[function.symbol] = try_function(&trials, function, is_run, entry, &mut coverage, &mut report);
    }
    if (entry.is_interrupted)() {
        return (report, expected);
    }
    versions.iter().for_each(|version| verify(version, &mut report));
    if !report.has_faults() {
        machine_code::check(module, &entry.host, broken, &mut report);
    }
    coverage.summarise(&reasons, &mut report);
    (report, expected)
}

/// Runs trials of a function, unless `main` has run all of it. Gives the reason if none of them could be compared.
fn try_function(
    trials: &Trials,
    function: &Function,
    is_run: bool,
    entry: &Entry,
    coverage: &mut Coverage,
    report: &mut Report,
) -> Option<String> {
    let name = &coverage.version.program.module.context.symbols[function.symbol].name;
    let (mut best, mut idle) = (is_run.then_some(Depth::Whole), 0);
    for seed in 0.. {
        let missing = coverage.missing(function.symbol).count();
        let is_covered = missing == 0 && best == Some(Depth::Whole) && (is_run || seed >= LEAST_TRIALS);
        if is_covered || idle == PATIENCE || report.has_fault_in(name) || (entry.is_interrupted)() {
            break;
        }
        best = best.max(Some(trials.run(function, seed, report, &mut |mode, counters| coverage.add(mode, counters))));
        idle = if coverage.missing(function.symbol).count() < missing { 0 } else { idle + 1 };
    }
    match best {
        Some(Depth::Nothing(reason)) if !report.has_fault_in(name) => Some(reason),
        _ => None,
    }
}

/// The safepoint verifier sees the paths that no run took.
fn verify(version: &Version, report: &mut Report) {
    let Module { context, functions } = version.program.module;
    for function in functions {
        if let Some(found) = statepoints::verify(context, function).first() {
            report.add_fault(&context.symbols[function.symbol].name, || {
                let values =
                    describe_values(context, function, [found.definition, found.safepoint, found.user].map(Some));
                format!(
                    "a reference may be stale where it is used{values}\n  found by the safepoint verifier {}",
                    version.name
                )
            });
        }
    }
}

/// Which points of one version some run has reached on a heap that moves.
struct Coverage<'a> {
    version: &'a Version<'a>,
    reached: Vec<bool>,
}

impl Coverage<'_> {
    fn add(&mut self, mode: Mode, counters: &Counters) {
        if std::ptr::eq(mode.version, self.version) && mode.heap == Heap::Moves {
            self.reached.iter_mut().zip(&counters.reached).for_each(|(reached, now)| *reached |= now);
        }
    }

    fn is_entered(&self, function: Symbol) -> bool {
        self.missing(function).all(|point| point.is_some())
    }

    /// The function's safepoints that are not reached, after `None` if its entry is not.
    fn missing(&self, function: Symbol) -> impl Iterator<Item = Option<Value>> {
        self.version.program.points(function).filter(|&(index, _)| !self.reached[index]).map(|(_, point)| point)
    }

    fn summarise(&self, reasons: &SecondaryMap<Symbol, Option<String>>, report: &mut Report) {
        let module = self.version.program.module;
        let functions = module.functions.len();
        let (mut functions_run, mut safepoints, mut safepoints_missed) = (0, self.reached.len() - functions, 0);
        for function in &module.functions {
            let name = &module.context.symbols[function.symbol].name;
            // One with no line is in code that the compiler has added, such as what makes `argv`.
            let (missed, added): (Vec<_>, Vec<_>) =
                self.missing(function.symbol).flatten().partition(|&point| function.line_of(point) > 0);
            safepoints -= added.len();
            match (&reasons[function.symbol], missed.first()) {
                (Some(reason), _) => report.gaps.push(format!("@{name} could not run: {reason}")),
                (None, Some(&first)) if !report.has_faults() => {
                    let (count, line) = (missed.len(), function.line_of(first));
                    report
                        .gaps
                        .push(format!("no run reached {count} of the safepoints in @{name}, the first on line {line}"));
                }
                _ => {}
            }
            functions_run += usize::from(reasons[function.symbol].is_none());
            safepoints_missed += missed.len();
        }
        if functions == 0 {
            report.gaps.push("the file defines no function".into());
        }
        let reached = safepoints - safepoints_missed;
        report.coverage.insert(
            0,
            format!("ran {functions_run} of {functions} functions, and reached {reached} of {safepoints} safepoints"),
        );
    }
}
