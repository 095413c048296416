//! Runs passes over a module, on several threads where that pays.

use std::convert::Infallible;

use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::{Context, Function, Module, well_formed};

use crate::optimise::is_left_alone;
use crate::{Pass, Run};

/// Runs the passes in order. A function goes through a whole run of function passes while it is in the cache.
pub fn run_passes(module: &mut Module, passes: &[&Pass]) {
    for group in groups(passes) {
        match group[0].run {
            Run::Module(run) => run(module),
            Run::Function(_) | Run::Memory(_) => for_each_function(module, |context, function| {
                let mut memory = None;
                for pass in applicable(group, context, function) {
                    run_pass(pass, context, function, &mut memory);
                }
            }),
        }
    }
}

/// Like [`run_passes`], but checks the IR after each pass, and the MemorySSA that it has kept.
pub fn run_passes_checked(module: &mut Module, passes: &[&Pass]) -> Result<(), String> {
    run_and_inspect(module, passes, |pass, context, function, memory| check(pass, context, function, memory))
}

/// Like [`run_passes`], but shows each function after each pass that ran on it. `observe` may change only names.
pub fn run_passes_observed(
    module: &mut Module,
    passes: &[&Pass],
    mut observe: impl FnMut(&Pass, &Context, &mut Function),
) {
    let Ok(()) = run_and_inspect::<Infallible>(module, passes, |pass, context, function, _| {
        observe(pass, context, function);
        Ok(())
    });
}

fn run_and_inspect<E>(
    module: &mut Module,
    passes: &[&Pass],
    mut inspect: impl FnMut(&Pass, &Context, &mut Function, Option<&MemorySsa>) -> Result<(), E>,
) -> Result<(), E> {
    for group in groups(passes) {
        if let Run::Module(run) = group[0].run {
            run(module);
            module.functions.iter_mut().try_for_each(|function| inspect(group[0], &module.context, function, None))?;
            continue;
        }
        for function in &mut module.functions {
            let mut memory = None;
            for pass in applicable(group, &module.context, function) {
                run_pass(pass, &module.context, function, &mut memory);
                inspect(pass, &module.context, function, memory.as_ref())?;
            }
        }
    }
    Ok(())
}

/// Each module pass, and each run of the others.
fn groups<'a>(passes: &'a [&'a Pass]) -> impl Iterator<Item = &'a [&'a Pass]> {
    passes.chunk_by(|first, next| !matches!(first.run, Run::Module(_)) && !matches!(next.run, Run::Module(_)))
}

fn applicable<'a>(
    group: &'a [&'a Pass],
    context: &Context,
    function: &Function,
) -> impl Iterator<Item = &'a Pass> + use<'a> {
    let (group, is_huge) = (if is_left_alone(context, function) { &[] } else { group }, function.is_huge);
    group.iter().copied().filter(move |pass| !is_huge || matches!(pass.run, Run::Memory(_)))
}

fn run_pass(pass: &Pass, context: &Context, function: &mut Function, memory: &mut Option<MemorySsa>) {
    match pass.run {
        Run::Function(run) => {
            *memory = None;
            run(context, function);
        }
        Run::Memory(run) => {
            let memory = memory.get_or_insert_with(|| MemorySsa::new(context, function));
            run(context, function, memory);
        }
        Run::Module(_) => unreachable!("a module pass is a group of its own"),
    }
}

fn check(pass: &Pass, context: &Context, function: &Function, memory: Option<&MemorySsa>) -> Result<(), String> {
    let problem = match well_formed::check_function(context, function).into_iter().next() {
        Some(malformed) => Some(malformed.message),
        None => memory.and_then(|memory| memory.check(context, function).err()).map(|fault| fault.to_string()),
    };
    let name = &context.symbols[function.symbol].name;
    problem.map_or(Ok(()), |problem| Err(format!("after the pass `{}`, in @{name}: {problem}", pass.name)))
}

/// Changes every function, in no particular order.
pub fn for_each_function(module: &mut Module, change: impl Fn(&Context, &mut Function) + Sync) {
    module.map_functions(change);
}
