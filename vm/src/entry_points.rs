//! The functions that compiled code calls: the slow paths of its inline sequences, and the built-ins.

use sidle_abi::builtins::{self, Kind};
use sidle_abi::{Header, Shape, ThreadContext};

use super::thread::Thread;
use crate::builtins::{Machine, functions, kinds};
use crate::c::KeptErrno;
use crate::exceptions::Landing;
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

/// The address of the built-in of this name.
pub fn builtin(name: &str) -> Option<usize> {
    builtins::find(name).map(|(row, _)| sidle_abi::with_builtins!(entry_points)[row])
}

/// Runs `work` on the calling thread. If it fails, compiled code unwinds and never sees the result.
pub(crate) fn on_thread<T: Default>(
    context: &ThreadContext,
    work: impl FnOnce(&mut Thread<'_, '_>) -> Result<T, Stop>,
) -> T {
    // SAFETY: only compiled code calls the functions of this module.
    let thread = unsafe { Thread::of(context) };
    let _errno = thread.runtime.code().uses_c().then(KeptErrno::new);
    work(thread).map_err(|stop| thread.stop(stop)).unwrap_or_default()
}

pub extern "C" fn reserve(context: &ThreadContext, bytes: usize) {
    // SAFETY: compiled code writes the headers as soon as this returns.
    on_thread(context, |thread| Ok(unsafe { thread.mutator.reserve(bytes) }?));
}

pub extern "C" fn allocate_array(context: &ThreadContext, length: usize, shape: usize) -> usize {
    let shape = [Shape::Record, Shape::References, Shape::Words, Shape::Bytes][shape];
    on_thread(context, |thread| thread.allocate_array(shape, length))
}

pub extern "C" fn allocate_object(context: &ThreadContext, refs: u64, bytes: u64) -> usize {
    let too_large = || {
        Stop::Trap(format!("out of memory: no object can hold {} references and {} bytes", refs as i64, bytes as i64))
    };
    on_thread(context, |thread| Ok(thread.mutator.allocate(Header::object(refs, bytes).ok_or_else(too_large)?)?.0))
}

pub extern "C" fn allocate_dynamic(context: &ThreadContext, count: usize, stride: usize, alignment: usize) -> usize {
    on_thread(context, |thread| thread.allocate_dynamic(count, stride, alignment))
}

pub extern "C" fn poll(context: &ThreadContext) {
    if context.exit_stack.get() < context.stack_limit.get() {
        return stack_overflow(context);
    }
    on_thread(context, |thread| Ok(thread.mutator.poll()?));
}

pub extern "C" fn stack_overflow(context: &ThreadContext) {
    on_thread(context, |_| Err(Stop::Trap("stack overflow".into())))
}

pub extern "C" fn flush_remembered(context: &ThreadContext) {
    on_thread(context, |thread| {
        thread.mutator.flush_remembered();
        Ok(())
    });
}

pub extern "C" fn move_words(context: &ThreadContext, to: usize, from: usize, bytes: usize, object: usize) {
    // SAFETY: IR may give `llvm.memmove` only ranges that it may use, and compiled code passes the destination's object.
    on_thread(context, |thread| unsafe { thread.move_words(to, from, bytes, object) });
}

pub extern "C" fn find_landing(context: &ThreadContext) -> Landing {
    on_thread(context, |thread| thread.find_landing())
}

pub extern "C" fn cross(context: &ThreadContext) {
    on_thread(context, |thread| thread.finish_crossing())
}

pub extern "C" fn result_not_of_c(context: &ThreadContext) {
    on_thread(context, |_| Err(Stop::Trap("an indirect call of C expects a result that C cannot give".into())))
}

pub extern "C" fn call_host(context: &ThreadContext, function: usize) {
    on_thread(context, |thread| thread.call_host(function))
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
