//! A call back that fails leaves the rest of the program able to go on.

use sidle::{Builder, ErrorKind::Trap, Runtime};

use crate::{expect_error, modes};

const SOURCE: &str = r#"
    extern fn attempt(name: string) -> string;
    extern fn pass_on(name: string);
    static mut LOCK: Mutex = Mutex::new();
    static mut OUTER: Mutex = Mutex::new();

    fn stuck() { let never: Channel<int> = Channel::new(1); LOCK.with(|| never.recv()); }
    fn trapped() { LOCK.with(|| [0][1]); }
    fn shut_out() { OUTER.with(|| ()) }

    // The worker is asleep through each deadlock.
    fn goes_on(name: string) -> string {
        let (jobs, results) = (Channel::new(1), Channel::new(1));
        spawn(|| loop { let job: int = jobs.recv().unwrap(); results.send(LOCK.with(|| 2 * job)); });
        let mut all = "";
        for job in 1..3 {
            all += OUTER.with(|| attempt(name));
            jobs.send(job);
            all += " {results.recv().unwrap()} ";
        }
        all
    }
    fn on_a_thread(name: string) -> string { spawn(|| goes_on(name)).join() }
    fn for_a_lock() -> string { OUTER.with(|| spawn(|| attempt("shut_out")).join()) }
    fn gives_up() { spawn(|| pass_on("stuck")).join() }
    fn stuck_later() { attempt("stuck"); stuck() }
"#;

fn runtime(mode: Builder) -> Runtime {
    mode.function("attempt", |caller, name: String| {
        Ok(caller.call::<()>(&name, ()).unwrap_err().to_string()[..5].to_owned())
    })
    .function("pass_on", |caller, name: String| Ok(caller.call::<()>(&name, ())?))
    .compile("a.sid", SOURCE)
    .unwrap()
}

#[test]
fn later_waits_and_locks_work_once_a_host_function_has_handled_the_error() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        for entry in ["goes_on", "on_a_thread"] {
            assert_eq!(runtime.call::<String>(entry, "stuck").unwrap(), "deadl 2 deadl 4 ");
            assert_eq!(runtime.call::<String>(entry, "trapped").unwrap(), "index 2 index 4 ");
        }
        assert_eq!(runtime.call::<String>("for_a_lock", ()).unwrap(), "deadl");
    }
}

#[test]
fn a_deadlock_that_is_not_handled_ends_the_call() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        let error = expect_error(runtime.call::<()>("gives_up", ()), Trap, "deadlock");
        assert!(error.backtrace().contains("at stuck") && error.backtrace().contains("at Thread::join"), "{error:?}");
        expect_error(runtime.call::<()>("stuck_later", ()), Trap, "every thread is blocked");
    }
}
