//! Takes a thread out of C once its program has ended, as the end of a process would.
//!
//! A signal does it, and the thread unwinds as after a fault. C may be holding a lock, so the least harmful places are
//! tried first: a system call that waits, then any code but the C library's, and at last that too. Never the runtime's.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;
use std::{ptr, slice};

use libc::{c_int, c_void, siginfo_t};

use super::{Registers, chain};

/// Its default action is to do nothing.
pub(super) const SIGNAL: c_int = libc::SIGURG;

/// How long a thread that is not waiting may go on in other libraries, and in the C library.
const PATIENCE: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(2)];

/// A signal carries the address of one of these, which also tells it from others of its number. The index is how many
/// of the times above have passed.
static URGENCIES: [u8; PATIENCE.len() + 1] = [0; _];

/// The code that holds the runtime, and that of the C library and the dynamic linker.
static SPARED: OnceLock<[Range<usize>; 3]> = OnceLock::new();

/// # Safety
/// The thread is alive.
pub unsafe fn send(thread: libc::pthread_t, waited: Duration) {
    // SAFETY: this only reads the process's auxiliary vector.
    let linker = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
    SPARED.get_or_init(|| [send as *const () as usize, libc::getpid as *const () as usize, linker].map(object_around));
    chain::hook(SIGNAL, super::handle);
    let urgency = &URGENCIES[PATIENCE.iter().filter(|&&patience| waited > patience).count()];
    // SAFETY: the thread is alive, and the value is only compared.
    unsafe {
        libc::pthread_sigqueue(thread, SIGNAL, libc::sigval { sival_ptr: ptr::from_ref(urgency).cast_mut().cast() })
    };
}

/// `None` unless the signal is from [`send`]. Otherwise, whether a thread that is in C may be left where it is.
pub(super) fn is_due(info: &siginfo_t, registers: &Registers) -> Option<bool> {
    // SAFETY: a queued signal has a value.
    let value = (info.si_signo == SIGNAL && info.si_code == libc::SI_QUEUE).then(|| unsafe { info.si_value() })?;
    let urgency = URGENCIES.iter().position(|urgency| ptr::addr_eq(urgency, value.sival_ptr))?;
    let [own, library, linker] =
        SPARED.get()?.each_ref().map(|it| it.contains(&(registers[libc::REG_RIP as usize] as usize)));
    let was_waiting =
        super::is_at_system_call(registers) && registers[libc::REG_RAX as usize] == -i64::from(libc::EINTR);
    Some(!own && (was_waiting || urgency > usize::from(library || linker)))
}

/// The addresses of the executable or the library that holds this one.
fn object_around(address: usize) -> Range<usize> {
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the dynamic linker passes a valid description, and what it was given below.
        let (object, found) = unsafe { (&*object, &mut *found.cast::<Range<usize>>()) };
        // SAFETY: the description has that many headers.
        let headers = unsafe { slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        let loaded = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        let (start, end) =
            loaded.fold((u64::MAX, 0), |(start, end), it| (start.min(it.p_vaddr), end.max(it.p_vaddr + it.p_memsz)));
        let whole = object.dlpi_addr.wrapping_add(start) as usize..(object.dlpi_addr + end) as usize;
        let is_it = whole.contains(&found.start);
        if is_it {
            *found = whole;
        }
        is_it.into()
    }
    let mut found = address..address;
    // SAFETY: `visit` takes its last argument for what this is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}
