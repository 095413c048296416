//! The code that every module shares: the ways into compiled code and out of it.
//!
//! Compiled code runs on a stack of its own, and the runtime on the thread's native one. So compiled frames need no
//! alignment, and their stack only a little room below its limit.

use dynasmrt::{DynamicLabel, DynasmApi};
use sidle_abi::{Shape, WORD};

use crate::emit::assembler::{Assembler, Memory, Transfers, align, asm, context};
use crate::host::SlowPaths;
use crate::registers::{CONTEXT, Class, RegisterSet};

/// Each from `Poll` to `Remember` is called from a slow path, with its argument and result in the scratch register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stub {
    /// `extern "C" fn(context, function, stack_top)`. Arguments and results are in the context's saved registers.
    Enter,
    /// Returns from `Enter`, from any depth.
    Unwind,
    /// Where every thunk leads.
    CallHost,
    Poll,
    StackOverflow,
    Reserve,
    AllocateReferences,
    AllocateWords,
    AllocateBytes,
    Remember,
    /// No stub, but where the [`Detours`](crate::detours::Detours) start.
    Detours,
}

impl Stub {
    pub fn array_of(shape: Shape) -> Stub {
        match shape {
            Shape::References => Stub::AllocateReferences,
            Shape::Bytes => Stub::AllocateBytes,
            Shape::Words | Shape::Record => Stub::AllocateWords,
        }
    }
}

pub struct Stubs {
    ops: Assembler,
    call_host: DynamicLabel,
    unwind: DynamicLabel,
    frame_pointers: bool,
    pub offsets: Vec<(Stub, usize)>,
}

impl Stubs {
    pub fn new(slow_paths: &SlowPaths, frame_pointers: bool) -> Stubs {
        let mut ops = Assembler::new(0);
        let (call_host, unwind) = (ops.new_dynamic_label(), ops.new_dynamic_label());
        let mut stubs = Stubs { ops, call_host, unwind, frame_pointers, offsets: Vec::new() };
        stubs.enter();
        stubs.host_call();
        stubs.remember(slow_paths.flush_remembered as usize);
        let plain = [
            (Stub::Poll, slow_paths.poll as usize),
            (Stub::StackOverflow, slow_paths.stack_overflow as usize),
            (Stub::Reserve, slow_paths.reserve as usize),
        ];
        for (stub, function) in plain {
            stubs.start(stub);
            stubs.slow_path(function, 0);
        }
        for shape in [Shape::References, Shape::Words, Shape::Bytes] {
            stubs.start(Stub::array_of(shape));
            stubs.slow_path(slow_paths.allocate_array as usize, shape as i32);
        }
        stubs
    }

    /// Adds code that lets a host function be called like a compiled one, and returns its offset.
    pub fn thunk(&mut self, function: usize) -> usize {
        let offset = self.ops.offset().0;
        asm!(self.ops; mov rax, QWORD function as i64; jmp =>self.call_host);
        offset
    }

    /// The same for a function of any type: its arguments and results pass through the context's saved registers.
    pub fn import(&mut self, function: usize, symbol: u32) -> usize {
        let offset = self.ops.offset().0;
        self.slow_path(function, symbol as i32);
        offset
    }

    pub fn finish(self) -> Vec<u8> {
        self.ops.finalize().expect("every label is defined")
    }

    fn start(&mut self, stub: Stub) {
        align(&mut self.ops, 16);
        self.offsets.push((stub, self.ops.offset().0));
    }

    /// Moves to the stack of compiled code, and leaves the native one's place in `host_stack`.
    fn enter(&mut self) {
        self.start(Stub::Enter);
        asm!(self.ops
            ; push rbp; mov rbp, rsp
            ; push rbx; push r12; push r13; push r14; push r15
            ; mov r15, rdi
            ; push QWORD [r15 + context!(host_stack)]
            ; mov [r15 + context!(host_stack)], rsp
            ; mov r14, [r15 + context!(cursor)]
            ; mov rcx, rsi
            ; mov rsp, rdx
        );
        self.each_saved_register(|ops, register, home| ops.load(register, 8, home));
        asm!(self.ops; call rcx; mov [r15 + context!(cursor)], r14);
        self.each_saved_register(|ops, register, home| ops.store(home, 8, register));
        self.start(Stub::Unwind);
        asm!(self.ops
            ; =>self.unwind
            ; mov rsp, [r15 + context!(host_stack)]
            ; pop QWORD [r15 + context!(host_stack)]
            ; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp
            ; ret
        );
    }

    /// Shifts the integer arguments along to make room for the context, and calls `rax`.
    fn host_call(&mut self) {
        self.start(Stub::CallHost);
        asm!(self.ops; =>self.call_host);
        self.open_frame();
        asm!(self.ops; mov rcx, rdx; mov rdx, rsi; mov rsi, rdi);
        self.call_on_native_stack();
        self.close_frame();
        asm!(self.ops; ret);
    }

    fn slow_path(&mut self, function: usize, second_argument: i32) {
        self.open_frame();
        self.each_saved_register(|ops, register, home| ops.store(home, 8, register));
        asm!(self.ops; mov rsi, rcx; mov edx, second_argument; mov rax, QWORD function as i64);
        self.call_on_native_stack();
        asm!(self.ops; mov rcx, rax);
        self.each_saved_register(|ops, register, home| ops.load(register, 8, home));
        self.close_frame();
        asm!(self.ops; ret);
    }

    /// The stack pointer comes back from `rbx`, which the callee preserves.
    fn call_on_native_stack(&mut self) {
        match self.frame_pointers {
            true => asm!(self.ops; lea rbx, [rsp + 8]; mov [r15 + context!(exit_stack)], rbx),
            false => asm!(self.ops; mov [r15 + context!(exit_stack)], rsp),
        }
        asm!(self.ops
            ; mov [r15 + context!(cursor)], r14
            ; mov rbx, rsp
            ; mov rsp, [r15 + context!(host_stack)]
            ; mov rdi, r15
            ; call rax
            ; mov rsp, rbx
            ; mov r14, [r15 + context!(cursor)]
            ; cmp QWORD [r15 + context!(unwinding)], 0
            ; jne =>self.unwind
        );
    }

    /// Appends the slot in `rcx` to the thread's remembered set.
    fn remember(&mut self, flush: usize) {
        let full = self.ops.new_dynamic_label();
        self.start(Stub::Remember);
        self.open_frame();
        asm!(self.ops
            ; push rax
            ; mov rax, [r15 + context!(remembered_cursor)]
            ; mov [rax], rcx
            ; add rax, BYTE 8
            ; mov [r15 + context!(remembered_cursor)], rax
            ; cmp rax, [r15 + context!(remembered_end)]
            ; pop rax
        );
        self.close_frame();
        asm!(self.ops; je =>full; ret; =>full);
        self.slow_path(flush, 0);
    }

    fn open_frame(&mut self) {
        if self.frame_pointers {
            asm!(self.ops; push rbp; mov rbp, rsp);
        }
    }

    /// Keeps the flags.
    fn close_frame(&mut self) {
        if self.frame_pointers {
            asm!(self.ops; pop rbp);
        }
    }

    fn each_saved_register(&mut self, transfer: impl Fn(&mut Assembler, crate::registers::Register, Memory)) {
        for (class, area) in [(Class::Int, context!(saved_registers)), (Class::Float, context!(saved_floats))] {
            for register in RegisterSet::allocatable(class, self.frame_pointers).iter() {
                transfer(
                    &mut self.ops,
                    register,
                    Memory::at(CONTEXT, area + i32::from(register.number()) * WORD as i32),
                );
            }
        }
    }
}
