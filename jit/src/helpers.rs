//! Work that is not worth inline code, and that compiled code calls as it does a host function.

use std::arch::naked_asm;

use sidle_abi::ThreadContext;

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

// These two leave no frame of Rust's around C's function, so a fault in that can unwind as one in compiled code does.

#[unsafe(naked)]
unsafe extern "C" fn move_bytes(_: &ThreadContext, _to: *mut u8, _from: *const u8, _count: usize) {
    naked_asm!("mov rdi, rsi", "mov rsi, rdx", "mov rdx, rcx", "jmp {}", sym libc::memmove)
}

#[unsafe(naked)]
unsafe extern "C" fn fill_bytes(_: &ThreadContext, _to: *mut u8, _byte: u8, _count: usize) {
    naked_asm!("mov rdi, rsi", "movzx esi, dl", "mov rdx, rcx", "jmp {}", sym libc::memset)
}
