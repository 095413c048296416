//! What compiled code needs from Rust: the runtime's functions, and a few helpers of the JIT's own.
//!
//! A host function is `extern "C"`. It takes the thread context, then at most five integers and eight doubles, and
//! returns at most one of either. It runs on the native stack, and traps by setting the context's `unwinding`.

use rustc_hash::FxHashSet;
use sidle_gc::abi::ThreadContext;
use sidle_ir::Type;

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
    /// Stands for a declared function that has no definition and is called through its address.
    pub undefined_function: extern "C" fn(&ThreadContext),
}

/// A function that IR may declare and call.
#[derive(Clone, Copy)]
pub struct HostFunction {
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Type,
    pub address: usize,
}

/// Everything that a module is linked against.
pub struct Host {
    pub slow_paths: SlowPaths,
    pub functions: Vec<HostFunction>,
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
    pub(crate) fn import(&self, name: &str) -> Option<&Imports> {
        self.imports.as_ref().filter(|imports| imports.names.contains(name))
    }

    pub(crate) fn function(&self, name: &str) -> Option<&HostFunction> {
        self.functions.iter().find(|function| function.name == name)
    }
}

/// Work that is not worth inline code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Helper {
    AllocateObject,
    MoveBytes,
    FillBytes,
    Floor,
    Ceil,
    Sin,
    Cos,
    Exp,
    Log,
    Pow,
    Remainder,
    UnsignedToDouble,
    UnsignedToSingle,
    DoubleToUnsigned,
}

macro_rules! address_of {
    (|$($argument:ident: $ty:ty),*| -> $result:ty { $body:expr }) => {{
        extern "C" fn helper(_: &ThreadContext, $($argument: $ty),*) -> $result {
            $body
        }
        helper as *const () as usize
    }};
}

impl Helper {
    pub fn address(self, slow_paths: &SlowPaths) -> usize {
        match self {
            Helper::AllocateObject => slow_paths.allocate_object as usize,
            Helper::MoveBytes => move_bytes as *const () as usize,
            Helper::FillBytes => fill_bytes as *const () as usize,
            Helper::Floor => address_of!(|x: f64| -> f64 { x.floor() }),
            Helper::Ceil => address_of!(|x: f64| -> f64 { x.ceil() }),
            Helper::Sin => address_of!(|x: f64| -> f64 { x.sin() }),
            Helper::Cos => address_of!(|x: f64| -> f64 { x.cos() }),
            Helper::Exp => address_of!(|x: f64| -> f64 { x.exp() }),
            Helper::Log => address_of!(|x: f64| -> f64 { x.ln() }),
            Helper::Pow => address_of!(|x: f64, y: f64| -> f64 { x.powf(y) }),
            Helper::Remainder => address_of!(|x: f64, y: f64| -> f64 { x % y }),
            Helper::UnsignedToDouble => address_of!(|x: u64| -> f64 { x as f64 }),
            Helper::UnsignedToSingle => address_of!(|x: u64| -> f32 { x as f32 }),
            Helper::DoubleToUnsigned => address_of!(|x: f64| -> u64 { x as u64 }),
        }
    }
}

extern "C" fn move_bytes(_: &ThreadContext, to: *mut u8, from: *const u8, count: usize) {
    // SAFETY: `llvm.memmove` asks the same of its caller.
    unsafe { libc::memmove(to.cast(), from.cast(), count) };
}

extern "C" fn fill_bytes(_: &ThreadContext, to: *mut u8, byte: u8, count: usize) {
    // SAFETY: `llvm.memset` asks the same of its caller.
    unsafe { libc::memset(to.cast(), byte.into(), count) };
}
