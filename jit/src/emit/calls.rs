//! Calls, and the two crossings of a call to C, which `sidle_abi::crossing` describes.

use dynasmrt::DynamicLabel;
use sidle_abi::WORD;
use sidle_abi::crossing::{C_ENTRY_BYTES, C_ENTRY_MARK, LEAF_TAG};
use sidle_abi::stack_map::StackMap;

use super::Emitter;
use super::assembler::{Assembler, Transfers, asm, context};
use crate::registers::{C_FOURTH_ARGUMENT, CALLEE, RAX, RBX, Register, SCRATCH};
use crate::target::{Callee, InlineCall, Target};

/// Notes where compiled code is left, given that its return address is `below` bytes under the stack pointer. Returns
/// what takes `rbx` back to that stack pointer.
pub fn note_exit(ops: &mut Assembler, is_leaf: bool, below: usize) -> i8 {
    let back = below as i8 - if is_leaf { LEAF_TAG as i8 } else { 0 };
    asm!(ops
        ; lea rbx, [BYTE rsp + -back]
        ; mov [BYTE r15 + context!(exit_stack) as i8], rbx
        ; mov [BYTE r15 + context!(cursor) as i8], r14
    );
    back
}

/// Says which side the thread is on. Unless the flags then say "equal", the runtime has to see to the crossing.
pub fn cross(ops: &mut Assembler, is_outside: bool) {
    asm!(ops
        ; mov BYTE [r15 + context!(is_outside)], is_outside.into()
        ; cmp BYTE [r15 + context!(crosses_slowly)], 0
    );
}

impl Emitter<'_> {
    pub(super) fn emit_call(&mut self, callee: Callee, arguments: &[Register], map: StackMap) {
        match callee {
            Callee::Direct(target) => self.call(target),
            Callee::Indirect => asm!(self.ops; call Rq(CALLEE)),
            Callee::Any { adapter } => {
                self.find_entry(adapter);
                asm!(self.ops; call rcx);
            }
            Callee::Adapted { adapter } => self.call(Target::Adapter(adapter)),
            Callee::C(call) => return self.call_c(call, arguments, map),
        }
        self.record_map(map);
    }

    pub(super) fn emit_tail_call(&mut self, callee: Callee) {
        let target = match callee {
            Callee::Direct(target) => target,
            Callee::Adapted { adapter } => Target::Adapter(adapter),
            Callee::Indirect => {
                self.close_frame();
                return asm!(self.ops; jmp Rq(CALLEE));
            }
            // Reading the mark may fault, which needs the frame.
            Callee::Any { adapter } => {
                self.find_entry(adapter);
                self.close_frame();
                return asm!(self.ops; jmp rcx);
            }
            Callee::C(_) => unreachable!("a tail call of C has an adapter"),
        };
        self.close_frame();
        asm!(self.ops; jmp DWORD 0);
        self.out.relocations.push((self.offset(), target));
    }

    /// Puts in the scratch register what to call: a function that follows its C entry, or else the adapter.
    fn find_entry(&mut self, adapter: u32) {
        let (slow, resume) = self.defer_adapter(adapter);
        asm!(self.ops
            ; lea rcx, [BYTE Rq(CALLEE) + C_ENTRY_BYTES as i8]
            ; cmp DWORD [BYTE Rq(CALLEE) + 0], i32::from_le_bytes(C_ENTRY_MARK)
            ; jne =>slow
            ; =>resume
        );
    }

    /// The return address is also put where an ordinary call would, for the stack walk.
    fn call_c(&mut self, call: InlineCall, arguments: &[Register], map: StackMap) {
        let returned: DynamicLabel = self.ops.new_dynamic_label();
        asm!(self.ops; lea rcx, [=>returned]; mov [BYTE rsp - 8], rcx);
        let back = note_exit(&mut self.ops, call.is_leaf, WORD);
        self.note_return_address((RBX, i32::from(back) + self.out.frame_bytes as i32));
        asm!(self.ops; mov rsp, [BYTE r15 + context!(host_stack) as i8]);
        self.move_stack_pointer(-(call.stack_bytes as i32));
        if arguments.contains(&C_FOURTH_ARGUMENT) {
            self.ops.copy(SCRATCH, C_FOURTH_ARGUMENT);
        }
        self.ops.set_int(RAX, call.floats.into());
        if !call.is_leaf {
            self.cross(true);
        }
        asm!(self.ops; call QWORD [rip + 0]; =>returned);
        self.out.relocations.push((self.offset(), Target::Import(call.symbol)));
        self.note_switch();
        self.record_map(map);
        if !call.is_leaf {
            self.cross(false);
            asm!(self.ops; mov r14, [BYTE r15 + context!(cursor) as i8]);
        }
        asm!(self.ops; lea rsp, [BYTE rbx + back]);
    }

    fn cross(&mut self, is_outside: bool) {
        let (slow, resume) = self.defer_crossing();
        cross(&mut self.ops, is_outside);
        asm!(self.ops; jne =>slow; =>resume);
    }
}
