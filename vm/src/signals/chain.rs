//! Shares the signals of hardware faults with the host. Handlers belong to the process, so this state is global.
//!
//! The host's action for each signal is kept here and carried out as the kernel would. Whatever that does to the
//! process's action, it does to the kept one instead, so the runtime's handler stays in place.

use std::sync::Mutex;
use std::{mem, ptr};

use libc::{SIG_DFL, SIG_IGN, c_int, c_void, sigaction, siginfo_t, sigset_t};

pub type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

pub const CAUGHT: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];

/// By the signal's number. `None` until the runtime's handler has been installed.
static HOST_ACTIONS: Mutex<[Option<sigaction>; 32]> = Mutex::new([None; _]);

/// A handler may take the lock, because no signal reaches a thread that holds it.
fn with_host_action<T>(number: c_int, work: impl FnOnce(&mut Option<sigaction>) -> T) -> T {
    // SAFETY: all zeroes is a valid set.
    let mut all: sigset_t = unsafe { mem::zeroed() };
    // SAFETY: the set is an initialised local, which the call only fills.
    unsafe { libc::sigfillset(&mut all) };
    let mask = replace_mask(&all);
    let result = work(&mut HOST_ACTIONS.lock().expect("nothing panics under the lock")[number as usize]);
    replace_mask(&mask);
    result
}

fn replace_mask(mask: &sigset_t) -> sigset_t {
    let mut before = *mask;
    // SAFETY: both pointers come from references to initialised sets.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, mask, &mut before) };
    before
}

fn default_action() -> sigaction {
    // SAFETY: all zeroes is `SIG_DFL`, with no flags and an empty mask.
    unsafe { mem::zeroed() }
}

fn process_action(number: c_int) -> sigaction {
    let mut action = default_action();
    // SAFETY: this only reads the action.
    unsafe { libc::sigaction(number, ptr::null(), &mut action) };
    action
}

fn set_process_action(number: c_int, action: &sigaction) {
    // SAFETY: each action here is the default, the runtime's or one that the process has had.
    unsafe { libc::sigaction(number, action, ptr::null_mut()) };
}

/// Installs `handler` the first time, and whenever the signal has none. A later handler of the host's is left in place,
/// since it may pass signals on to this one, and the two would then go round in circles.
pub fn hook(number: c_int, handler: Handler) {
    with_host_action(number, |kept| {
        let current = process_action(number);
        if kept.is_none() || matches!(current.sa_sigaction, SIG_DFL | SIG_IGN) {
            let restart =
                if current.sa_sigaction == SIG_IGN { libc::SA_RESTART } else { current.sa_flags & libc::SA_RESTART };
            let sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | restart;
            set_process_action(number, &sigaction { sa_sigaction: handler as usize, sa_flags, ..default_action() });
            *kept = Some(current);
        }
    });
}

/// Carries out the host's action.
///
/// # Safety
/// The first three arguments are what the kernel gave `handler`.
pub unsafe fn pass_on(number: c_int, info: *mut siginfo_t, interrupted: *mut c_void, handler: Handler) {
    let (action, before) = with_host_action(number, |kept| {
        let action = kept.unwrap_or_else(default_action);
        if action.sa_flags & libc::SA_RESETHAND != 0 && action.sa_sigaction != SIG_IGN {
            *kept = Some(default_action());
        }
        (action, process_action(number))
    });
    // SAFETY: `info` and `interrupted` are the kernel's, and valid until the handler returns. The first three arms take
    // the actions that have no handler to call.
    unsafe {
        match action.sa_sigaction {
            SIG_IGN if (*info).si_code <= 0 => {}
            SIG_IGN | SIG_DFL if !CAUGHT.contains(&number) => {}
            // A fault cannot be ignored.
            SIG_IGN | SIG_DFL => {
                set_process_action(number, &default_action());
                libc::raise(number);
                return;
            }
            _ => call(&action, number, info, interrupted),
        }
    }
    // A handler may set its own action again, or the default one, as that of Rust's standard library does.
    with_host_action(number, |kept| {
        let after = process_action(number);
        if after.sa_sigaction != before.sa_sigaction && after.sa_sigaction != handler as usize {
            set_process_action(number, &before);
            *kept = Some(after);
        }
    });
    hook(number, handler);
}

/// Calls a handler with the signals blocked that its action asks for.
///
/// # Safety
/// As for [`pass_on`], and the action has a handler.
unsafe fn call(action: &sigaction, number: c_int, info: *mut siginfo_t, interrupted: *mut c_void) {
    // SAFETY: the kernel's `interrupted` is a `ucontext_t`, and the flags say which signature the handler has.
    unsafe {
        let mut mask = action.sa_mask;
        let was_blocked = &raw const (*interrupted.cast::<libc::ucontext_t>()).uc_sigmask;
        for blocked in (1..=libc::SIGRTMAX()).filter(|&other| libc::sigismember(was_blocked, other) == 1) {
            libc::sigaddset(&mut mask, blocked);
        }
        if action.sa_flags & libc::SA_NODEFER == 0 {
            libc::sigaddset(&mut mask, number);
        }
        let own_mask = replace_mask(&mask);
        match action.sa_flags & libc::SA_SIGINFO {
            0 => mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction)(number),
            _ => mem::transmute::<usize, Handler>(action.sa_sigaction)(number, info, interrupted),
        }
        replace_mask(&own_mask);
    }
}
