//! Work that is not worth inline code, and that compiled code calls as it does a host function.

use sidle_gc::abi::ThreadContext;

use crate::host::SlowPaths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Helper {
    AllocateObject,
    MoveBytes,
    MoveWords,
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
            Helper::MoveWords => slow_paths.move_words as usize,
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
