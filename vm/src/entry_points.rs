//! The functions that compiled code calls: the slow paths of its inline sequences, and the built-ins.

use sidle_abi::{Header, Shape, ThreadContext};
use sidle_ir::{Symbol, Type};
use sidle_jit::{Host, HostFunction, Imports, SlowPaths};

use super::thread::Thread;
use crate::builtins::{BUILTINS, Word};
use crate::stop::Stop;

/// What a module is linked against to run in a [`super::Runtime`].
pub fn host() -> Host {
    macro_rules! addresses {
        ($($index:literal)*) => { [$(call_builtin::<$index> as *const () as usize),*] };
    }
    let addresses: [usize; BUILTINS.len()] =
        addresses!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    let functions = BUILTINS.iter().zip(addresses).map(|(builtin, address)| HostFunction {
        name: builtin.name,
        parameters: builtin.parameters,
        result: builtin.result,
        address,
    });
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
    let (name, address) = (sidle_passes::VACATE, vacate as *const () as usize);
    let vacate = HostFunction { name, parameters: &[Type::PTR, Type::I64], result: Type::Void, address };
    Host { slow_paths, functions: functions.chain([vacate]).collect(), imports: None }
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

extern "C" fn vacate(context: &ThreadContext, start: usize, bytes: usize) {
    // SAFETY: the program is about to write the range.
    on_thread(context, |thread| unsafe { thread.vacate(start, bytes) });
}

extern "C" fn undefined_function(context: &ThreadContext) {
    on_thread(context, |_| Err(Stop::Trap("called a function that is declared but never defined".into())))
}

extern "C" fn call_import(context: &ThreadContext, _: usize, symbol: u32) {
    on_thread(context, |thread| thread.call_host(Symbol::from_u32(symbol)))
}

/// C returns this in both result registers, so one signature serves every built-in.
#[repr(C)]
struct Either(Word, f64);

extern "C" fn call_builtin<const INDEX: usize>(
    context: &ThreadContext,
    first: Word,
    second: Word,
    third: Word,
    float: f64,
) -> Either {
    let builtin = &BUILTINS[INDEX];
    let (mut ints, mut words) = ([first, second, third].into_iter(), [0; 3]);
    for (word, &ty) in words.iter_mut().zip(builtin.parameters) {
        *word = if ty == Type::F64 { float.to_bits() } else { ints.next().unwrap_or(0) };
    }
    let result = on_thread(context, |thread| {
        let result = (builtin.run)(thread, &words)?;
        // No map holds the arguments or the result, so this comes last, and only where nothing was allocated.
        if builtin.result != Type::REF && thread.mutator.is_wanted() && thread.is_at_statepoint() {
            thread.mutator.poll()?;
        }
        Ok(result)
    });
    Either(result, f64::from_bits(result))
}
