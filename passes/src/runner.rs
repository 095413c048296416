//! Runs passes over a module, on several threads where that pays.

use std::sync::Mutex;
use std::thread;

use sidle_ir::{Context, Function, Module};

use crate::{Pass, Run};

/// Starting a thread costs about as much as one pass over this many values.
const VALUES_PER_THREAD: usize = 4000;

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
    let threads = useful_threads(&module.functions);
    let queue = Mutex::new(module.functions.iter_mut());
    let take = || queue.lock().expect("nothing panics while it holds the queue").next();
    let work = || std::iter::from_fn(take).for_each(|function| change(&module.context, function));
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system has no thread to give, this one does the work.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

fn useful_threads(functions: &[Function]) -> usize {
    let values: usize = functions.iter().map(|function| function.values.len()).sum();
    match (values / VALUES_PER_THREAD).min(functions.len()) {
        0 | 1 => 1,
        wanted => wanted.min(thread::available_parallelism().map_or(1, usize::from)),
    }
}
