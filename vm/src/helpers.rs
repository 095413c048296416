//! The function behind each [`Helper`] that an artifact may import.

use std::arch::naked_asm;

use sidle_abi::ThreadContext;
use sidle_abi::artifact::Helper;

use crate::{entry_points, layouts};

macro_rules! arithmetic {
    (|$($argument:ident: $ty:ty),*| -> $result:ty { $body:expr }) => {{
        extern "C" fn helper(_: &ThreadContext, $($argument: $ty),*) -> $result {
            $body
        }
        helper as *const ()
    }};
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
        Helper::UndefinedFunction => entry_points::undefined_function as *const (),
        Helper::MoveWords => entry_points::move_words as *const (),
        Helper::MoveBytes => move_bytes as *const (),
        Helper::FillBytes => fill_bytes as *const (),
        Helper::Floor => arithmetic!(|x: f64| -> f64 { x.floor() }),
        Helper::Ceil => arithmetic!(|x: f64| -> f64 { x.ceil() }),
        Helper::Sin => arithmetic!(|x: f64| -> f64 { x.sin() }),
        Helper::Cos => arithmetic!(|x: f64| -> f64 { x.cos() }),
        Helper::Exp => arithmetic!(|x: f64| -> f64 { x.exp() }),
        Helper::Log => arithmetic!(|x: f64| -> f64 { x.ln() }),
        Helper::Pow => arithmetic!(|x: f64, y: f64| -> f64 { x.powf(y) }),
        Helper::Remainder => arithmetic!(|x: f64, y: f64| -> f64 { x % y }),
        Helper::UnsignedToDouble => arithmetic!(|x: u64| -> f64 { x as f64 }),
        Helper::UnsignedToSingle => arithmetic!(|x: u64| -> f32 { x as f32 }),
        Helper::DoubleToUnsigned => arithmetic!(|x: f64| -> u64 { x as u64 }),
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
