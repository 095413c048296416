//! Runs passes over a module, on several threads where that pays.

use sidle_ir::{Context, Function, Module};

use crate::{Pass, Run};

/// Runs the passes in order. A function goes through a whole run of function passes while it is in the cache.
pub fn run_passes(module: &mut Module, passes: &[&Pass]) {
    for group in passes.chunk_by(|first, next| matches!((first.run, next.run), (Run::Function(_), Run::Function(_)))) {
        match group[0].run {
            Run::Module(run) => run(module),
            Run::Function(_) => for_each_function(module, |context, function| run_group(context, function, group)),
        }
    }
}

fn run_group(context: &Context, function: &mut Function, group: &[&Pass]) {
    if function.has_statepoints() {
        return;
    }
    for pass in group {
        if let Run::Function(run) = pass.run {
            run(context, function);
        }
    }
}

/// Changes every function, in no particular order.
pub fn for_each_function(module: &mut Module, change: impl Fn(&Context, &mut Function) + Sync) {
    module.map_functions(change);
}
