//! The function behind each [`Helper`] that an artifact may import.

use std::arch::naked_asm;
use std::ffi::CString;
use std::ops::Rem;

use sidle_abi::ThreadContext;
use sidle_abi::artifact::{Helper, Mathematics};

use crate::{c, entry_points, layouts};

/// `None` if the system lacks C's maths library.
pub fn address_of(helper: Helper) -> Option<usize> {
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
        Helper::Single(Mathematics::Fmod) => remainder::<f32> as *const (),
        Helper::Double(Mathematics::Fmod) => remainder::<f64> as *const (),
        Helper::Single(function) => return mathematics(function, "f"),
        Helper::Double(function) => return mathematics(function, ""),
    };
    Some(function as usize)
}

/// C's own function serves, as it looks only at the registers for floats. It is found by name, so that a program which
/// needs none does not load the library.
fn mathematics(function: Mathematics, suffix: &str) -> Option<usize> {
    c::standard_address(&CString::new(format!("{function:?}{suffix}").to_lowercase()).ok()?)
}

/// C's `fmod` may set `errno`, which an instruction must not.
extern "C" fn remainder<Float: Rem<Output = Float>>(_: &ThreadContext, x: Float, y: Float) -> Float {
    x % y
}

// These two leave no frame of Rust's around C's function, so a fault in that can unwind as one in compiled code does.

#[unsafe(naked)]
unsafe extern "C" fn move_bytes(_: &ThreadContext, _to: *mut u8, _from: *const u8, _count: usize) {
    naked_asm!("mov rdi, rsi", "mov rsi, rdx", "mov rdx, rcx", "jmp {}", sym libc::memmove)
}

/// A concurrent marker must not find the lower half of a reference overwritten. So C's `memset` starts at a word, and gets nothing
/// so long that it would use `rep stosb`.
#[unsafe(naked)]
unsafe extern "C" fn fill_bytes(_: &ThreadContext, _to: *mut u8, _byte: u8, _count: usize) {
    naked_asm!(
        "mov rdi, rsi",
        "movzx esi, dl",
        "cmp rcx, 8",
        "jb 4f",
        "2: test dil, 7",
        "jz 3f",
        "mov [rdi], sil",
        "inc rdi",
        "dec rcx",
        "jmp 2b",
        "3: cmp rcx, 2048",
        "jb 4f",
        "mov rax, 0x0101010101010101",
        "imul rax, rsi",
        "mov [rdi + rcx - 8], rax",
        "shr rcx, 3",
        "rep stosq",
        "ret",
        "4: mov rdx, rcx",
        "jmp {}",
        sym libc::memset,
    )
}
