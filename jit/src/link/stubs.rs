//! The code that every module shares: the ways into compiled code and out of it.
//!
//! Compiled code runs on a stack of its own, and the runtime on the thread's native one. So compiled frames need no
//! alignment, and their stack only a little room below its limit.

mod layouts;

use dynasmrt::DynasmApi;
use rustc_hash::FxHashMap;
use sidle_abi::artifact::{self, Helper, HostFunction, Import};
use sidle_abi::convention::{FRAME_POINTER, RBX, STACK};
use sidle_abi::crossing::C_ENTRY_BYTES;
use sidle_abi::unwinding::Step;
use sidle_abi::{Artifact, Shape, WORD, builtins};
use sidle_ir::system_v::Prototype;
use sidle_ir::{Context, Symbol};

use super::crossings::Crossings;
use crate::emit::Emitted;
use crate::emit::assembler::{Assembler, Memory, Transfers, align, asm, context};
use crate::layout::Layout;
use crate::options::Host;
use crate::registers::{CONTEXT, Class, Register, RegisterSet};
use crate::target::{Stub, Target};

/// What a profile calls the watermark stubs.
pub const WATERMARK_STUBS: &str = "Detours";

/// What C expects a call to keep, in the order that a way in pushes them. The earlier `host_stack` follows them.
const PRESERVED: [Register; 6] = [FRAME_POINTER, RBX, Register(12), Register(13), Register(14), Register(15)];
const PRESERVED_BYTES: i32 = ((PRESERVED.len() + 1) * WORD) as i32;

pub struct Stubs {
    pub(super) ops: Assembler,
    frame_pointers: bool,
    /// Of each part of the code.
    pub offsets: FxHashMap<Target, u32>,
    /// Where a 32-bit distance to the target ends.
    pub relocations: Vec<(u32, Target)>,
    /// The host's and the runtime's functions whose addresses an earlier artifact has, by distance from the origin.
    pub earlier_entries: FxHashMap<Symbol, u32>,
    /// It has only the code before the watermark stubs.
    pub artifact: Artifact,
}

pub fn assemble(
    context: &Context,
    emitted: &[Emitted],
    layout: &Layout,
    host: &Host,
    crossings: &Crossings,
    frame_pointers: bool,
) -> Stubs {
    let (offsets, relocations, earlier_entries, artifact) = Default::default();
    let mut stubs = Stubs { ops: Assembler::new(0), frame_pointers, offsets, relocations, earlier_entries, artifact };
    if host.earlier.is_empty() {
        stubs.shared();
    }
    stubs.for_layouts(emitted, &host.earlier);
    let is_in_runtime =
        |&it: &Symbol| context.signature(it).is_some() && !layout.is_defined(it) && !layout.is_from_c(it);
    for symbol in context.symbols.keys().filter(is_in_runtime) {
        if crossings.entries[symbol].is_some() {
            stubs.share_address(context, symbol, host);
            // The linker fills in a C entry.
            stubs.ops.extend(&[0; C_ENTRY_BYTES]);
        }
        stubs.declared_function(context, symbol, host);
    }
    (0..).zip(&crossings.prototypes).for_each(|(index, it)| stubs.entry_from_c(Target::FromC(index), it));
    (0..).zip(&crossings.adapters).for_each(|(index, it)| stubs.adapter(Target::Adapter(index), it));
    crossings.imports.iter().for_each(|&symbol| stubs.import_word(symbol, &context.symbols[symbol].name));
    for &(_, target) in emitted.iter().flat_map(|code| &code.relocations) {
        if let Target::Helper(helper) = target
            && !stubs.offsets.contains_key(&target)
        {
            stubs.label(target, format!("{helper:?}"));
            stubs.thunk(Import::Helper(helper));
        }
    }
    let Stubs { ops, artifact, .. } = &mut stubs;
    artifact.code = std::mem::replace(ops, Assembler::new(0)).finalize().expect("every label is defined");
    let start = artifact.code.len() as u32;
    artifact.code.push(0);
    artifact.watermark_stubs = start + 1;
    artifact.stubs.push(artifact::Stub { name: WATERMARK_STUBS.into(), start, is_declared: false });
    stubs
}

impl Stubs {
    /// An addition uses those of the first artifact.
    fn shared(&mut self) {
        self.enter();
        self.host_call();
        self.slow_paths();
        self.slow_crossing();
        self.call_back();
        [self.artifact.enter, self.artifact.unwind] =
            [Stub::Enter, Stub::Unwind].map(|it| self.offsets[&Target::Stub(it)]);
    }

    fn slow_paths(&mut self) {
        self.start(Stub::HostFunction);
        self.slow_path(Helper::CallHost, 0);
        self.remember();
        self.start(Stub::Poll);
        self.slow_path(Helper::Poll, 0);
        self.start(Stub::StackOverflow);
        self.slow_path(Helper::StackOverflow, 0);
        self.start(Stub::Reserve);
        self.slow_path(Helper::Reserve, 0);
        for shape in [Shape::References, Shape::Words, Shape::Bytes] {
            self.start(Stub::array_of(shape));
            self.slow_path(Helper::AllocateArray, shape as i32);
        }
    }

    /// Each artifact has its own thunk for a function, but the first C entry for a name and a type is the address for all.
    fn share_address(&mut self, context: &Context, symbol: Symbol, host: &Host) {
        let Some(signature) = context.signature(symbol).filter(|_| context.additions.is_open) else { return };
        let prototype = Prototype::of_function(&context.types, signature);
        let name = format!("{} as {prototype:?}", context.symbols[symbol].name);
        match host.earlier.stub_named(&name) {
            Some(position) => _ = self.earlier_entries.insert(symbol, position),
            None => {
                self.artifact.stubs.push(artifact::Stub { name, start: self.ops.offset().0 as u32, is_declared: false })
            }
        }
    }

    /// A host function may have any type, so its arguments and results pass through the context's saved registers.
    fn declared_function(&mut self, context: &Context, symbol: Symbol, host: &Host) {
        let name = context.symbols[symbol].name.clone();
        self.label(Target::Symbol(symbol), name.clone());
        if host.supplies(&name) {
            asm!(self.ops; mov ecx, (host.earlier.host_functions + self.artifact.host_functions.len()) as i32);
            self.jump_to(Target::Stub(Stub::HostFunction));
            self.artifact.host_functions.push(HostFunction { name, signature: super::signature(context, symbol) });
        } else if name == builtins::THROW {
            self.throw();
        } else {
            self.thunk(Import::Builtin(name));
        }
    }

    /// Leaves the value for `@sidle_caught`, and goes on at the landing pad that the runtime finds.
    fn throw(&mut self) {
        asm!(self.ops; mov [r15 + context!(thrown)], rdi);
        self.open_frame();
        self.load_import(Import::Helper(Helper::FindLanding));
        self.call_on_native_stack();
        asm!(self.ops; mov rsp, rdx; jmp rax);
    }

    /// Adds code that lets a function of the runtime be called like a compiled one.
    pub(super) fn thunk(&mut self, import: Import) {
        self.load_import(import);
        self.jump_to(Target::Stub(Stub::CallHost));
    }

    /// Names the code that is added next.
    pub(super) fn label(&mut self, target: Target, name: String) {
        let start = self.ops.offset().0 as u32;
        self.offsets.insert(target, start);
        let is_declared = matches!(target, Target::Symbol(_) | Target::Import(_));
        self.artifact.stubs.push(artifact::Stub { name, start, is_declared });
    }

    pub(super) fn call(&mut self, target: Target) {
        asm!(self.ops; call 0);
        self.relocations.push((self.ops.offset().0 as u32, target));
    }

    pub(super) fn jump_to(&mut self, target: Target) {
        asm!(self.ops; jmp DWORD 0);
        self.relocations.push((self.ops.offset().0 as u32, target));
    }

    pub(super) fn start(&mut self, stub: Stub) {
        align(&mut self.ops, 16);
        self.label(Target::Stub(stub), format!("{stub:?}"));
    }

    /// Puts its address in `rax`, from an immediate that the loader fills in.
    pub(super) fn load_import(&mut self, import: Import) {
        asm!(self.ops; mov rax, QWORD 0);
        self.artifact.imports.push(((self.ops.offset().0 - WORD) as u32, import));
    }

    /// For what is added next.
    pub(super) fn note(&mut self, step: Step) {
        self.artifact.unwinding.push((self.ops.offset().0 as u32, step));
    }

    /// Notes that this many bytes lie below the return address.
    pub(super) fn note_depth(&mut self, bytes: i32) {
        self.note(Step::Above(STACK, bytes));
    }

    /// Notes that a way in has its native stack pointer at this offset from the register.
    pub(super) fn note_native_stack(&mut self, register: Register, offset: i32) {
        self.note(Step::AboveStored { register, offset, bytes: PRESERVED_BYTES });
    }

    /// Moves to the stack of compiled code, and leaves the native one's place in `host_stack`. [`Stub::Unwind`] undoes it.
    ///
    /// A call back in changes `host_stack`, so a debugger gets a copy on the new stack.
    pub(super) fn leave_native_stack(&mut self) {
        self.note(Step::FromC);
        for (depth, register) in (8..).step_by(WORD).zip(PRESERVED) {
            asm!(self.ops; push Rq(register));
            self.note_depth(depth);
            self.note(Step::Saved(register, depth));
            if register == FRAME_POINTER {
                asm!(self.ops; mov rbp, rsp);
            }
        }
        asm!(self.ops; mov r15, rdi; push QWORD [r15 + context!(host_stack)]);
        self.note_depth(PRESERVED_BYTES);
        asm!(self.ops
            ; mov [r15 + context!(host_stack)], rsp
            ; mov r14, [r15 + context!(cursor)]
            ; mov [BYTE rdx - 8], rsp
            ; lea rsp, [BYTE rdx - 8]
        );
        self.note_native_stack(STACK, 0);
    }

    fn enter(&mut self) {
        self.start(Stub::Enter);
        self.leave_native_stack();
        asm!(self.ops; mov rcx, rsi);
        self.each_saved_register(|ops, register, home| ops.load(register, 8, home));
        asm!(self.ops; call rcx);
        self.note(Step::Switch);
        asm!(self.ops; mov [r15 + context!(cursor)], r14);
        self.each_saved_register(|ops, register, home| ops.store(home, 8, register));
        self.unwind();
    }

    fn unwind(&mut self) {
        self.start(Stub::Unwind);
        let preserved = Vec::from_iter((8..).step_by(WORD).zip(PRESERVED));
        preserved.iter().for_each(|&(depth, register)| self.note(Step::Saved(register, depth)));
        self.note_native_stack(CONTEXT, context!(host_stack));
        asm!(self.ops; mov rsp, [r15 + context!(host_stack)]);
        self.note_depth(PRESERVED_BYTES);
        asm!(self.ops; pop QWORD [r15 + context!(host_stack)]);
        for (depth, register) in preserved.into_iter().rev() {
            self.note_depth(depth);
            asm!(self.ops; pop Rq(register));
        }
        self.note_depth(0);
        asm!(self.ops; ret);
    }

    /// Shifts the integer arguments along to make room for the context, and calls `rax`.
    fn host_call(&mut self) {
        self.start(Stub::CallHost);
        self.open_frame();
        asm!(self.ops; mov rcx, rdx; mov rdx, rsi; mov rsi, rdi);
        self.call_on_native_stack();
        self.close_frame();
        asm!(self.ops; ret);
    }

    fn slow_path(&mut self, helper: Helper, second_argument: i32) {
        self.open_frame();
        self.each_saved_register(|ops, register, home| ops.store(home, 8, register));
        asm!(self.ops; mov rsi, rcx; mov edx, second_argument);
        self.load_import(Import::Helper(helper));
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
        asm!(self.ops; mov [r15 + context!(cursor)], r14; mov rbx, rsp);
        self.note(Step::Above(RBX, self.frame_bytes()));
        asm!(self.ops; mov rsp, [r15 + context!(host_stack)]; mov rdi, r15; call rax);
        self.note(Step::Switch);
        asm!(self.ops; mov rsp, rbx);
        self.note_depth(self.frame_bytes());
        asm!(self.ops
            ; mov r14, [r15 + context!(cursor)]
            ; cmp QWORD [r15 + context!(unwinding)], 0
            ; jne DWORD 0
        );
        self.relocations.push((self.ops.offset().0 as u32, Target::Stub(Stub::Unwind)));
    }

    /// Appends the slot in `rcx` to the thread's remembered set.
    fn remember(&mut self) {
        self.start(Stub::Remember);
        self.open_frame();
        asm!(self.ops; push rax);
        self.note_depth(self.frame_bytes() + 8);
        asm!(self.ops
            ; mov rax, [r15 + context!(remembered_cursor)]
            ; mov [rax], rcx
            ; add rax, BYTE 8
            ; mov [r15 + context!(remembered_cursor)], rax
            ; cmp rax, [r15 + context!(remembered_end)]
            ; pop rax
        );
        self.note_depth(self.frame_bytes());
        self.close_frame();
        asm!(self.ops; je >full; ret; full:);
        self.slow_path(Helper::FlushRemembered, 0);
    }

    fn frame_bytes(&self) -> i32 {
        if self.frame_pointers { WORD as i32 } else { 0 }
    }

    fn open_frame(&mut self) {
        if self.frame_pointers {
            asm!(self.ops; push rbp);
            self.note_depth(self.frame_bytes());
            asm!(self.ops; mov rbp, rsp);
        }
    }

    /// Keeps the flags.
    fn close_frame(&mut self) {
        if self.frame_pointers {
            asm!(self.ops; pop rbp);
            self.note_depth(0);
        }
    }

    fn each_saved_register(&mut self, transfer: impl Fn(&mut Assembler, Register, Memory)) {
        for (class, area) in [(Class::Int, context!(saved_registers)), (Class::Float, context!(saved_floats))] {
            for register in RegisterSet::allocatable(class, self.frame_pointers).iter() {
                let home = Memory::at(CONTEXT, area + i32::from(register.number()) * WORD as i32);
                transfer(&mut self.ops, register, home);
            }
        }
    }
}
