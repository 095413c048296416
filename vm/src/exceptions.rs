//! The unwinder. A throw walks the stack as a collection does, to the first frame whose stack map names a landing pad.
//!
//! No register survives a call in the JIT's code, so there it restores nothing but the stack pointer. The walk ends at the
//! nearest entry trampoline, and so never passes a frame of C's or of a host function's.

use sidle_abi::stack_map::Root;

use crate::builtins::functions;
use crate::stop::Stop;
use crate::thread::Thread;

/// Where a throw goes on.
#[derive(Default)]
#[repr(C)]
pub struct Landing {
    pad: usize,
    stack_pointer: usize,
}

impl Thread<'_, '_> {
    pub(super) fn find_landing(&mut self) -> Result<Landing, Stop> {
        // SAFETY: compiled code has just called the runtime, so `exit_stack` is current.
        let landing = unsafe { self.runtime.code().frames(self.context().exit_stack.get()) }.find_map(|frame| {
            let Some(distance) = frame.map.landing_pad else {
                for &(register, offset) in &frame.map.saved_registers {
                    // SAFETY: a stack map gives places in its own frame.
                    let value = unsafe { *frame.address_of(Root::Slot(offset), self.context()) };
                    self.context().saved_registers[register.index()].set(value);
                }
                return None;
            };
            let pad = frame.return_address.wrapping_add_signed(distance as isize);
            Some(Landing { pad, stack_pointer: frame.stack_pointer })
        });
        let landing = landing.ok_or_else(functions::uncaught)?;
        self.release_dynamic_below(landing.stack_pointer - sidle_abi::WORD);
        // gdb's `next` watches the probe of this name, so that it can stop at the pad and not let the program run on.
        probe::probe!(libgcc, unwind, landing.stack_pointer, landing.pad);
        Ok(landing)
    }
}
