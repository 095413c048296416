//! Work on each function of a module, on several threads where that pays.

use std::sync::Mutex;
use std::thread;

use crate::{Context, Function, Module};

/// Starting a thread costs about as much as one pass over this many values.
const VALUES_PER_THREAD: usize = 4000;

impl Module {
    /// Calls `work` on every function, in no particular order, and returns the results in the functions' order.
    pub fn map_functions<T: Send>(&mut self, work: impl Fn(&Context, &mut Function) -> T + Sync) -> Vec<T> {
        let threads = useful_threads(&self.functions);
        let mut results: Vec<Option<T>> = self.functions.iter().map(|_| None).collect();
        let queue = Mutex::new(self.functions.iter_mut().zip(&mut results));
        let take = || queue.lock().expect("nothing panics while it holds the queue").next();
        let drain =
            || std::iter::from_fn(take).for_each(|(function, result)| *result = Some(work(&self.context, function)));
        thread::scope(|scope| {
            for _ in 1..threads {
                // If the system has no thread to give, this one does the work.
                _ = thread::Builder::new().spawn_scoped(scope, drain);
            }
            drain();
        });
        results.into_iter().flatten().collect()
    }
}

fn useful_threads(functions: &[Function]) -> usize {
    let values: usize = functions.iter().map(|function| function.values.len()).sum();
    match (values / VALUES_PER_THREAD).min(functions.len()) {
        0 | 1 => 1,
        wanted => wanted.min(thread::available_parallelism().map_or(1, usize::from)),
    }
}
