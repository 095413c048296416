//! The function behind each [`Helper`] that an artifact may import.

use std::arch::naked_asm;
use std::ops::Rem;

use sidle_abi::ThreadContext;
use sidle_abi::artifact::{Helper, Mathematics};

use crate::{c, entry_points, layouts};

/// Rust's methods call the C library's functions of these names.
macro_rules! mathematics {
    ($float:ty, $function:expr) => {
        mathematics!($float, $function;
            Sin: sin(), Cos: cos(), Tan: tan(), Asin: asin(), Acos: acos(), Atan: atan(), Atan2: atan2(y), Sinh: sinh(),
            Cosh: cosh(), Tanh: tanh(), Exp: exp(), Exp2: exp2(), Log: ln(), Log2: log2(), Log10: log10(), Pow: powf(y),
            Fmod: rem(y), Fma: mul_add(y, z))
    };
    ($float:ty, $function:expr; $($name:ident: $method:ident($($argument:ident),*)),*) => {
        match $function {
            $(Mathematics::$name => {
                extern "C" fn helper(_: &ThreadContext, x: $float, $($argument: $float),*) -> $float {
                    x.$method($($argument),*)
                }
                helper as *const ()
            })*
        }
    };
}

pub fn address_of(helper: Helper) -> usize {
    let function = match helper {
        Helper::Reserve => entry_points::reserve as *const (),
        Helper::AllocateArray => entry_points::allocate_array as *const (),
        Helper::AllocateObject => entry_points::allocate_object as *const (),
        Helper::AllocateLaidOut => layouts::allocate_laid_out as *const (),
        Helper::RememberIfTraced => layouts::remember_if_traced as *const (),
        Helper::Poll => entry_points::poll as *const (),
        Helper::StackOverflow => entry_points::stack_overflow as *const (),
        Helper::FlushRemembered => entry_points::flush_remembered as *const (),
        Helper::FindLanding => entry_points::find_landing as *const (),
        Helper::CallHost => entry_points::call_host as *const (),
        Helper::Cross => entry_points::cross as *const (),
        Helper::CallBack => c::call_back as *const (),
        Helper::ResultNotOfC => entry_points::result_not_of_c as *const (),
        Helper::MoveWords => entry_points::move_words as *const (),
        Helper::AllocateDynamic => entry_points::allocate_dynamic as *const (),
        Helper::MoveBytes => move_bytes as *const (),
        Helper::FillBytes => fill_bytes as *const (),
        Helper::Single(function) => mathematics!(f32, function),
        Helper::Double(function) => mathematics!(f64, function),
    };
    function as usize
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
