//! The runtime's functions, which compiled code is linked against.
//!
//! A host function is `extern "C"`. It takes the thread context, then at most five integers and eight doubles, and
//! returns at most one of either. It runs on the native stack, and traps by setting the context's `unwinding`.

use rustc_hash::FxHashSet;
use sidle_abi::{ThreadContext, builtins};

/// The slow paths of inline code. The reference in each result is a new object's.
#[derive(Clone, Copy)]
pub struct SlowPaths {
    /// Advances the context's cursor over this many young bytes.
    pub reserve: extern "C" fn(&ThreadContext, usize),
    /// Takes a length and a `Shape`'s number.
    pub allocate_array: extern "C" fn(&ThreadContext, usize, usize) -> usize,
    /// `sidle_alloc`, where its sizes are neither constant nor an array's.
    pub allocate_object: extern "C" fn(&ThreadContext, u64, u64) -> usize,
    pub poll: extern "C" fn(&ThreadContext),
    pub stack_overflow: extern "C" fn(&ThreadContext),
    pub flush_remembered: extern "C" fn(&ThreadContext),
    /// `memmove` of what may be references. The last argument is the destination's object if it needs a write barrier,
    /// or else zero.
    pub move_words: extern "C" fn(&ThreadContext, usize, usize, usize, usize),
    /// Stands for a declared function that has no definition and is called through its address.
    pub undefined_function: extern "C" fn(&ThreadContext),
}

/// Everything that a module is linked against.
pub struct Host {
    pub slow_paths: SlowPaths,
    /// The address for each row of [`BUILTINS`](builtins::BUILTINS).
    pub builtins: Vec<usize>,
    pub imports: Option<Imports>,
}

/// Further functions, of whatever type the module declares them with.
pub struct Imports {
    pub names: FxHashSet<String>,
    /// Stands for them all. Its last argument is the index of the callee's symbol, with which it uses
    /// [`Code::arguments`](crate::Code::arguments) and [`Code::set_results`](crate::Code::set_results).
    pub call: extern "C" fn(&ThreadContext, usize, u32),
}

impl Host {
    pub fn provides(&self, name: &str) -> bool {
        self.import(name).is_some() || builtins::find(name).is_some()
    }

    pub(crate) fn import(&self, name: &str) -> Option<&Imports> {
        self.imports.as_ref().filter(|imports| imports.names.contains(name))
    }
}
