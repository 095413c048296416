//! Compiles a program on one thread, and runs it on another, so that an interrupt gets its figures even while it is stuck
//! in a write.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;

use sidle_ir::Module;
use sidle_jit::Host;
use sidle_launch::run::TIME_TO_UNWIND;
use sidle_validate::linked;
use sidle_vm::builtins::System;
use sidle_vm::{Code, Outcome, Runtime, Settings, Stop};

use super::process::interrupts;
use super::{Failure, allocator};

/// Enough for any thread that does not compile.
pub const ORDINARY_STACK_BYTES: usize = 8 << 20;
const WAITING_STACK_BYTES: usize = 256 << 10;

#[allow(clippy::large_enum_variant, reason = "a process has only one")]
pub enum Executable {
    Code(Code),
    Ir(Module, Host),
}

#[expect(clippy::large_enum_variant, reason = "a process has only one")]
pub enum Program {
    Compiled(Runtime),
    Interpreted(Module, Host, System, Settings),
}

enum Event {
    Ended(Box<thread::Result<Result<Outcome, Failure>>>),
    Interrupted,
}

/// The front ends recurse. Only the most deeply nested input needs all of their stack, which a tight limit cannot spare.
pub fn compiler_stack_bytes() -> usize {
    sidle_lang::STACK_BYTES.min(sidle_gc::address_space_limit() / 4)
}

/// Runs the compiler on a thread of its own, and gives back the memory that it has freed.
pub fn compile<T: Send>(work: impl FnOnce() -> Result<T, Failure> + Send) -> Result<T, Failure> {
    // The compiler leaves its arenas full of holes, over which C's `malloc` would scatter a program's data. A new thread
    // takes the arena of the one that ended last, so that is one which has only waited.
    let compiled = on_thread(WAITING_STACK_BYTES, || on_thread(compiler_stack_bytes(), work));
    allocator::give_back_freed_memory();
    compiled
}

fn on_thread<T: Send>(stack_bytes: usize, work: impl FnOnce() -> Result<T, Failure> + Send) -> Result<T, Failure> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, work);
        worker.map_err(Failure::cannot_start)?.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

impl Program {
    pub fn new(executable: Executable, system: System, settings: Settings) -> Result<Arc<Program>, Failure> {
        Ok(Arc::new(match executable {
            Executable::Code(code) => Program::Compiled(Runtime::new(code, system, settings).map_err(Failure::usage)?),
            Executable::Ir(module, host) => Program::Interpreted(module, host, system, settings),
        }))
    }

    pub fn system(&self) -> &System {
        match self {
            Program::Compiled(runtime) => runtime.system(),
            Program::Interpreted(_, _, system, _) => system,
        }
    }

    /// After an interrupt, the result is [`Stop::Ended`].
    pub fn run(self: &Arc<Program>) -> Result<Outcome, Failure> {
        // C may have threads of its own, and pointers to the program's functions and globals, until the process ends.
        let kept: Option<&'static Program> = self.uses_c().then(|| &**Box::leak(Box::new(Arc::clone(self))));
        let outcome = self.run_on_a_thread()?;
        if let Some(Program::Compiled(runtime)) = kept {
            runtime.end_with_process(&outcome.result);
        }
        Ok(outcome)
    }

    fn run_on_a_thread(self: &Arc<Program>) -> Result<Outcome, Failure> {
        let (sender, events) = mpsc::channel();
        let (program, waker) = (Arc::clone(self), sender.clone());
        interrupts::listen(move || _ = waker.send(Event::Interrupted));
        let stack_bytes = match &**self {
            _ if self.uses_c() => {
                // C seldom looks at what `printf` returns, so a closed pipe has to end it.
                // SAFETY: the default action needs no handler.
                unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
                sidle_vm::native_bytes_for_c().max(ORDINARY_STACK_BYTES)
            }
            Program::Compiled(_) => ORDINARY_STACK_BYTES,
            Program::Interpreted(..) => compiler_stack_bytes(),
        };
        let work = move || {
            let uses_c = program.uses_c();
            _ = sender.send(Event::Ended(panic::catch_unwind(AssertUnwindSafe(move || program.run_here())).into()));
            // To C this is the main thread, whose destructors of thread-specific data never run.
            if uses_c {
                loop {
                    thread::park();
                }
            }
        };
        thread::Builder::new().stack_size(stack_bytes).spawn(work).map_err(Failure::cannot_start)?;
        let mut event = events.recv().ok();
        if let Some(Event::Interrupted) = event {
            self.interrupt();
        }
        loop {
            match event {
                Some(Event::Ended(ended)) => return ended.unwrap_or_else(|panic| panic::resume_unwind(panic)),
                None if !self.system().is_writing_a_file() => return self.leave_behind(),
                _ => event = events.recv_timeout(TIME_TO_UNWIND).ok(),
            }
        }
    }

    fn uses_c(&self) -> bool {
        matches!(self, Program::Compiled(runtime) if runtime.code().uses_c())
    }

    fn run_here(&self) -> Result<Outcome, Failure> {
        match self {
            Program::Compiled(runtime) => runtime.run_main().map_err(Failure::usage),
            Program::Interpreted(module, host, system, settings) => {
                linked::run_main(module, host, system, settings, &interrupts::NOTICED).map_err(Failure::usage)
            }
        }
    }

    fn interrupt(self: &Arc<Program>) {
        self.system().monitors.end();
        if let Program::Compiled(runtime) = &**self {
            runtime.interrupt();
        }
        // In case it does not get to do so itself.
        let program = Arc::clone(self);
        _ = thread::Builder::new().spawn(move || program.system().flush_pending().is_ok());
    }

    fn leave_behind(&self) -> Result<Outcome, Failure> {
        match self {
            Program::Compiled(runtime) => Ok(Outcome { result: Err(Stop::Ended.into()), stats: runtime.stats() }),
            Program::Interpreted(..) => Err(Failure::interrupted()),
        }
    }
}
