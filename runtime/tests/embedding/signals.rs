//! The host's own actions for the signals that the runtime handles. Each test has a process of its own.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, mem, ptr, thread};

use libc::{SA_NODEFER, SA_RESETHAND, SIG_DFL, SIG_IGN, SIGFPE, SIGILL, SIGSEGV, SIGUSR1, SIGUSR2, c_int};
use sidle::{ErrorKind::Trap, Runtime};

use crate::expect_error;

const REACHED: &str = "reached the end";

/// Runs the calling test again in a new process, and `body` only there. That then raises `fatal`, and must die of it.
fn alone(fatal: Option<c_int>, body: impl FnOnce()) {
    const MARKER: &str = "SIDLE_TEST_ALONE";
    if env::var_os(MARKER).is_some() {
        body();
        println!("{REACHED}");
        return fatal.into_iter().for_each(raise);
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -c 0; exec \"$0\" --nocapture --exact \"$1\""]).env(MARKER, "1");
    let output = shell.arg(env::current_exe().unwrap()).arg(thread::current().name().unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(REACHED), "{output:?}");
    assert_eq!(output.status.signal(), fatal);
}

fn raise(number: c_int) {
    // SAFETY: the tests' handlers touch only atomics.
    unsafe { libc::raise(number) };
}

fn set_action(number: c_int, handler: usize, sa_flags: c_int, blocked: &[c_int]) {
    // SAFETY: all zeroes is a valid action, and the handlers take one argument.
    unsafe {
        let mut action = libc::sigaction { sa_sigaction: handler, sa_flags, ..mem::zeroed() };
        blocked.iter().for_each(|&other| _ = libc::sigaddset(&mut action.sa_mask, other));
        libc::sigaction(number, &action, ptr::null_mut());
    }
}

static CALLS: AtomicUsize = AtomicUsize::new(0);
/// A bit for each signal that was blocked during the last call.
static BLOCKED: AtomicUsize = AtomicUsize::new(0);

extern "C" fn count(_: c_int) {
    CALLS.fetch_add(1, Relaxed);
    // SAFETY: this only reads the mask.
    unsafe {
        let mut mask = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
        BLOCKED.store((1..32).map(|number| (libc::sigismember(&mask, number) as usize) << number).sum(), Relaxed);
    }
}

const COUNT: extern "C" fn(c_int) = count;

fn runtime() -> Runtime {
    let text = "
        define i64 @read(i64 %address) {
          %pointer = inttoptr i64 %address to ptr
          %value = load volatile i64, ptr %pointer
          ret i64 %value
        }";
    // SAFETY: it only reads, at an address that faults.
    let mut runtime = unsafe { Runtime::builder().compile_ir("a.ll", text) }.unwrap();
    expect_faults_caught(&mut runtime);
    runtime
}

#[track_caller]
fn expect_faults_caught(runtime: &mut Runtime) {
    expect_error(runtime.call::<i64>("read", 8), Trap, "invalid memory access at 0x8");
}

#[test]
fn a_handler_for_one_signal_gets_one_and_the_runtimes_stays() {
    alone(Some(SIGSEGV), || {
        set_action(SIGSEGV, COUNT as usize, SA_RESETHAND, &[]);
        let mut runtime = runtime();
        raise(SIGSEGV);
        expect_faults_caught(&mut runtime);
        assert_eq!(CALLS.load(Relaxed), 1);
    });
}

#[test]
fn a_handler_that_sets_its_own_action_unhooks_nothing() {
    extern "C" fn twice(number: c_int) {
        let next = if CALLS.fetch_add(1, Relaxed) == 0 { twice as *const () as usize } else { SIG_DFL };
        set_action(number, next, 0, &[]);
    }
    alone(Some(SIGSEGV), || {
        set_action(SIGSEGV, twice as *const () as usize, SA_RESETHAND, &[]);
        let mut runtime = runtime();
        for calls in 1..=2 {
            raise(SIGSEGV);
            expect_faults_caught(&mut runtime);
            assert_eq!(CALLS.load(Relaxed), calls);
        }
    });
}

#[test]
fn the_next_runtime_takes_over_from_a_later_handler_that_is_spent() {
    alone(Some(SIGSEGV), || {
        drop(runtime());
        set_action(SIGSEGV, COUNT as usize, SA_RESETHAND, &[]);
        raise(SIGSEGV);
        drop(runtime());
    });
}

#[test]
fn a_handler_runs_with_the_signals_blocked_that_it_asked_for() {
    alone(None, || {
        set_action(SIGILL, COUNT as usize, 0, &[SIGUSR1]);
        set_action(SIGFPE, COUNT as usize, SA_NODEFER, &[SIGUSR2]);
        let _runtime = runtime();
        for (number, blocked) in [(SIGILL, 1 << SIGILL | 1 << SIGUSR1), (SIGFPE, 1 << SIGUSR2)] {
            raise(number);
            assert_eq!(BLOCKED.load(Relaxed), blocked);
        }
    });
}

#[test]
fn an_ignored_signal_stays_ignored_and_the_default_stays_fatal() {
    alone(Some(SIGILL), || {
        set_action(SIGSEGV, SIG_IGN, 0, &[]);
        let mut runtime = runtime();
        (0..2).for_each(|_| raise(SIGSEGV));
        expect_faults_caught(&mut runtime);
    });
}
