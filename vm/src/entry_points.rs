//! The functions that compiled code calls: the slow paths of its inline sequences, and the built-ins.

use sidle_abi::builtins::Kind;
use sidle_abi::{Header, Shape, ThreadContext};
use sidle_ir::Symbol;
use sidle_jit::{Host, Imports, SlowPaths};

use super::thread::Thread;
use crate::builtins::{Machine, functions, kinds};
use crate::stop::Stop;

/// The address of a C function for each built-in.
macro_rules! entry_points {
    ($($effect:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident, $meaning:literal;)*) => {
        [$({
            extern "C" fn $name(context: &ThreadContext, $($parameter: kinds::$kind),*) -> kinds::$result {
                call_builtin(context, Kind::$result, |machine| functions::$name(machine, $($parameter),*))
            }
            $name as *const () as usize
        }),*]
    };
}

/// What a module is linked against to run in a [`super::Runtime`].
pub fn host() -> Host {
    let slow_paths = SlowPaths {
        reserve,
        allocate_array,
        allocate_object,
        poll,
        stack_overflow,
        flush_remembered,
        move_words,
        undefined_function,
    };
    Host { slow_paths, builtins: sidle_abi::with_builtins!(entry_points).into(), imports: None }
}

/// The same, with an embedder's functions.
pub fn host_with(names: impl Iterator<Item = String>) -> Host {
    Host { imports: Some(Imports { names: names.collect(), call: call_import }), ..host() }
}

/// Runs `work` on the calling thread. If it fails, compiled code unwinds and never sees the result.
fn on_thread<T: Default>(context: &ThreadContext, work: impl FnOnce(&mut Thread<'_, '_>) -> Result<T, Stop>) -> T {
    // SAFETY: only compiled code calls the functions of this module.
    let thread = unsafe { Thread::of(context) };
    work(thread).map_err(|stop| thread.stop(stop)).unwrap_or_default()
}

extern "C" fn reserve(context: &ThreadContext, bytes: usize) {
    on_thread(context, |thread| Ok(thread.mutator.reserve(bytes)?));
}

extern "C" fn allocate_array(context: &ThreadContext, length: usize, shape: usize) -> usize {
    let shape = [Shape::Record, Shape::References, Shape::Words, Shape::Bytes][shape];
    on_thread(context, |thread| thread.allocate_array(shape, length))
}

extern "C" fn allocate_object(context: &ThreadContext, refs: u64, bytes: u64) -> usize {
    let too_large = || {
        Stop::Trap(format!("out of memory: no object can hold {} references and {} bytes", refs as i64, bytes as i64))
    };
    on_thread(context, |thread| Ok(thread.mutator.allocate(Header::object(refs, bytes).ok_or_else(too_large)?)?))
}

extern "C" fn poll(context: &ThreadContext) {
    if context.exit_stack.get() < context.stack_limit.get() {
        return stack_overflow(context);
    }
    on_thread(context, |thread| Ok(thread.mutator.poll()?));
}

extern "C" fn stack_overflow(context: &ThreadContext) {
    on_thread(context, |_| Err(Stop::Trap("stack overflow".into())))
}

extern "C" fn flush_remembered(context: &ThreadContext) {
    on_thread(context, |thread| {
        thread.mutator.flush_remembered();
        Ok(())
    });
}

extern "C" fn move_words(context: &ThreadContext, to: usize, from: usize, bytes: usize, object: usize) {
    // SAFETY: `llvm.memmove` asks the same of its caller, and compiled code passes the destination's own object.
    on_thread(context, |thread| unsafe { thread.move_words(to, from, bytes, object) });
}

extern "C" fn undefined_function(context: &ThreadContext) {
    on_thread(context, |_| Err(Stop::Trap("called a function that is declared but never defined".into())))
}

extern "C" fn call_import(context: &ThreadContext, _: usize, symbol: u32) {
    on_thread(context, |thread| thread.call_host(Symbol::from_u32(symbol)))
}

#[inline(always)]
fn call_builtin<T: Default>(
    context: &ThreadContext,
    result: Kind,
    builtin: impl FnOnce(&mut dyn Machine) -> Result<T, Stop>,
) -> T {
    on_thread(context, |thread| {
        let value = builtin(thread)?;
        // No map holds the arguments or the result, so this comes last, and only where the result is no reference.
        if result != Kind::Ref && thread.mutator.is_wanted() && thread.is_at_statepoint() {
            thread.mutator.poll()?;
        }
        Ok(value)
    })
}
