//! The stubs between the two calling conventions, one for each type of call.
//!
//! Each goes through memory that is laid out as the ABI's register save area, so a lane or a narrow integer needs no case
//! of its own. A simple, direct call of C needs none of them.

use dynasmrt::DynasmApi;
use sidle_abi::WORD;
use sidle_abi::artifact::{Helper, Import};
use sidle_abi::crossing::{C_ENTRY_BYTES, C_ENTRY_MARK};
use sidle_abi::unwinding::Step;
use sidle_ir::system_v::{self, FIRST_FLOAT, LIST_BYTES, Manner, Passing, Piece, Place, Prototype, SAVE_AREA_BYTES};
use sidle_ir::{Scalar, Symbol};

use super::stubs::Stubs;
use crate::emit::assembler::{Assembler, Memory, Transfers, align, asm, context};
use crate::emit::calls::{cross, note_exit};
use crate::registers::{
    C_FLOAT_RESULTS, C_INT_ARGUMENTS, C_INT_RESULTS, CALLEE, CONTEXT, Class, Convention, Passed, RAX, RBX, Register,
    SCRATCH, STACK,
};
use crate::target::{Adapter, Stub, Target};

/// A callback's frame on the native stack: the save area, then a `va_list`. It leaves the stack aligned.
const CALLBACK_BYTES: i32 = (SAVE_AREA_BYTES + LIST_BYTES) as i32;

/// A longer `byval` argument is copied by a string instruction.
const MAX_UNROLLED_BYTES: u32 = 256;

/// A function's C entry. It ends with the distance to the stub for its type, which is left zero.
pub fn c_entry() -> [u8; C_ENTRY_BYTES] {
    let mut ops = Assembler::new(0);
    ops.extend(C_ENTRY_MARK);
    asm!(ops; lea r11, [>code]; jmp DWORD 0; code:);
    ops.finalize().expect("the label is defined").try_into().expect("it has that length")
}

/// Where a call's pieces lie, from one register.
#[derive(Clone, Copy)]
struct Area {
    base: Register,
    registers: i32,
    stack: i32,
}

impl Area {
    fn at(self, place: Place) -> Memory {
        match place {
            Place::Register(offset) => Memory::at(self.base, self.registers + offset as i32),
            Place::Stack(offset) => Memory::at(self.base, self.stack + offset as i32),
        }
    }
}

/// Each piece with the place that compiled code has it in.
fn assigned(passing: &Passing, mut convention: Convention) -> Vec<(Piece, Passed)> {
    let class = |piece: Piece| if matches!(piece.scalar, Scalar::Float(_)) { Class::Float } else { Class::Int };
    passing.pieces.iter().map(|&piece| (piece, convention.pass(class(piece)))).collect()
}

fn extra_word(index: usize) -> Memory {
    Memory::at(CONTEXT, context!(extra_words) + (index * WORD) as i32)
}

fn bytes_of(piece: Piece) -> u8 {
    piece.scalar.bits().div_ceil(8).next_power_of_two() as u8
}

impl Stubs {
    /// The word that the loader puts the address of one of C's functions or globals in.
    pub(super) fn import_word(&mut self, symbol: Symbol, name: &str) {
        align(&mut self.ops, WORD);
        self.label(Target::Import(symbol), name.into());
        self.artifact.imports.push((self.ops.offset().0 as u32, Import::C(name.into())));
        self.ops.push_u64(0);
    }

    /// The slow path of a crossing. It runs on the native stack, and keeps C's arguments and results.
    pub(super) fn slow_crossing(&mut self) {
        self.start(Stub::Cross);
        asm!(self.ops; push rax);
        self.note_depth(8);
        asm!(self.ops; sub rsp, SAVE_AREA_BYTES as i32);
        self.note_depth(8 + SAVE_AREA_BYTES as i32);
        self.save_c_arguments();
        self.load_import(Import::Helper(Helper::Cross));
        asm!(self.ops; mov rdi, r15; call rax; cmp QWORD [r15 + context!(unwinding)], 0; je >go_on);
        self.jump_to(Target::Stub(Stub::Unwind));
        asm!(self.ops; go_on:);
        self.load_c_arguments(0, C_INT_ARGUMENTS.len() as u32, 8);
        asm!(self.ops; add rsp, SAVE_AREA_BYTES as i32);
        self.note_depth(8);
        asm!(self.ops; pop rax);
        self.note_depth(0);
        asm!(self.ops; ret);
    }

    /// Where every call from C leads, with the function in `r11` and the way into it in `r10`.
    pub(super) fn call_back(&mut self) {
        self.start(Stub::CallBack);
        asm!(self.ops; sub rsp, CALLBACK_BYTES);
        self.note_depth(CALLBACK_BYTES);
        self.save_c_arguments();
        self.load_import(Import::Helper(Helper::CallBack));
        asm!(self.ops; mov rdi, rsp; mov rsi, r11; mov rdx, r10; call rax);
        for (index, (int, float)) in (0..).zip(C_INT_RESULTS.into_iter().zip(C_FLOAT_RESULTS)) {
            asm!(self.ops; mov Rq(int), [rsp + 8 * index]; movups Rx(float), [rsp + (FIRST_FLOAT as i32 + 16 * index)]);
        }
        asm!(self.ops; add rsp, CALLBACK_BYTES);
        self.note_depth(0);
        asm!(self.ops; ret);
    }

    /// What the C entries of one type jump to, and then the way in that [`Helper::CallBack`] takes.
    ///
    /// The result overwrites the first arguments. So a function with none gives back its first, as `sret` asks.
    pub(super) fn entry_from_c(&mut self, target: Target, prototype: &Prototype) {
        align(&mut self.ops, 16);
        self.label(target, "FromC".into());
        let Some(result) = &prototype.result else {
            asm!(self.ops; xor r10d, r10d);
            return self.jump_to(Target::Stub(Stub::CallBack));
        };
        asm!(self.ops; lea r10, [>way_in]);
        self.jump_to(Target::Stub(Stub::CallBack));
        asm!(self.ops; way_in:);
        self.leave_native_stack();
        asm!(self.ops; mov Rq(CALLEE), rsi; push rcx);
        self.note_native_stack(STACK, 8);
        let area = Area { base: SCRATCH, registers: 0, stack: CALLBACK_BYTES + WORD as i32 };
        if prototype.has_list {
            self.make_list(&prototype.arguments, area);
        }
        self.receive(&prototype.arguments, Convention::arguments(), area);
        asm!(self.ops; call Rq(CALLEE));
        self.note(Step::Switch);
        asm!(self.ops; pop rcx);
        self.note_native_stack(STACK, 0);
        asm!(self.ops; mov [r15 + context!(cursor)], r14);
        self.send(result, Convention::results(), area);
        self.jump_to(Target::Stub(Stub::Unwind));
    }

    /// The variable arguments are what the fixed ones leave.
    fn make_list(&mut self, fixed: &Passing, area: Area) {
        let field = |offset: u32| area.at(Place::Register(SAVE_AREA_BYTES + offset));
        self.ops.store_immediate(field(system_v::LIST_NEXT_INT), 4, 8 * fixed.ints as i32);
        self.ops.store_immediate(field(system_v::LIST_NEXT_FLOAT), 4, (FIRST_FLOAT + 16 * fixed.floats) as i32);
        self.ops.store(field(system_v::LIST_SAVE_AREA), 8, area.base);
        self.ops.address_of(RAX, area.at(Place::Stack(fixed.stack_bytes)));
        self.ops.store(field(system_v::LIST_STACK), 8, RAX);
        self.ops.address_of(RAX, field(0));
        asm!(self.ops; mov [r15 + context!(variable_arguments)], rax);
    }

    /// Is called like a compiled function, and calls the C function in the callee's register.
    pub(super) fn adapter(&mut self, target: Target, Adapter { prototype, is_leaf }: &Adapter) {
        align(&mut self.ops, 16);
        self.label(target, "ToC".into());
        let (arguments, Some(result)) = (&prototype.arguments, &prototype.result) else {
            return self.thunk(Import::Helper(Helper::ResultNotOfC));
        };
        let registers = arguments.stack_bytes.next_multiple_of(16) as i32;
        asm!(self.ops
            ; mov rcx, [r15 + context!(host_stack)]
            ; sub rcx, registers + SAVE_AREA_BYTES as i32
            ; and rcx, (arguments.stack_alignment.max(16) as i32).wrapping_neg()
        );
        self.send(arguments, Convention::arguments(), Area { base: SCRATCH, registers, stack: 0 });
        let area = Area { base: STACK, registers, stack: 0 };
        // Until the crossing it is a leaf, so a bad pointer to what is copied is C's fault.
        let mut back = note_exit(&mut self.ops, true, 0);
        self.note(Step::Above(RBX, back.into()));
        asm!(self.ops; mov rsp, rcx);
        for piece in &arguments.pieces {
            if let Manner::Copied(bytes) = piece.manner {
                self.copy_argument(area.at(piece.place), bytes);
            }
        }
        self.load_c_arguments(registers, arguments.ints, arguments.floats);
        self.ops.set_int(RAX, arguments.floats.into());
        if !is_leaf {
            asm!(self.ops; lea rbx, [BYTE rbx + std::mem::take(&mut back)]);
            self.note(Step::Above(RBX, 0));
            asm!(self.ops; mov [r15 + context!(exit_stack)], rbx);
            self.cross(true);
        }
        asm!(self.ops; call Rq(CALLEE));
        self.note(Step::Switch);
        if !is_leaf {
            self.cross(false);
            asm!(self.ops; mov r14, [r15 + context!(cursor)]);
        }
        for (index, (int, float)) in (0..).zip(C_INT_RESULTS.into_iter().zip(C_FLOAT_RESULTS)) {
            let (int_at, float_at) = (registers + 8 * index, registers + FIRST_FLOAT as i32 + 16 * index);
            if index < result.ints as i32 {
                asm!(self.ops; mov [rsp + int_at], Rq(int));
            }
            if index < result.floats as i32 {
                asm!(self.ops; movups [rsp + float_at], Rx(float));
            }
        }
        self.receive(result, Convention::results(), area);
        asm!(self.ops; lea rsp, [BYTE rbx + back]; ret);
    }

    fn cross(&mut self, is_outside: bool) {
        cross(&mut self.ops, is_outside);
        asm!(self.ops; je BYTE >crossed);
        self.call(Target::Stub(Stub::Cross));
        self.note(Step::Switch);
        asm!(self.ops; crossed:);
    }

    /// Replaces the pointer at `place` with the bytes that it points to.
    fn copy_argument(&mut self, place: Memory, bytes: u32) {
        self.ops.address_of(C_INT_ARGUMENTS[0], place);
        asm!(self.ops; mov rsi, [rdi]);
        if bytes > MAX_UNROLLED_BYTES {
            return asm!(self.ops; mov ecx, bytes as i32; rep movsb);
        }
        let mut done = 0;
        while done < bytes {
            let width = 1 << (bytes - done).min(WORD as u32).ilog2();
            self.ops.load(RAX, width, Memory::at(C_INT_ARGUMENTS[1], done as i32));
            self.ops.store(Memory::at(C_INT_ARGUMENTS[0], done as i32), width, RAX);
            done += u32::from(width);
        }
    }

    /// Stores compiled code's words as C wants them. Those in registers go first, which frees `rax` for the others.
    fn send(&mut self, passing: &Passing, convention: Convention, area: Area) {
        let mut words = assigned(passing, convention);
        words.sort_by_key(|(_, passed)| matches!(passed, Passed::InContext(_)));
        for (piece, passed) in words {
            let register = match passed {
                Passed::InRegister(register) => register,
                Passed::InContext(index) => {
                    self.ops.load(RAX, 8, extra_word(index));
                    RAX
                }
            };
            let spare = 64 - piece.scalar.bits() as i8;
            match piece.manner {
                Manner::Copied(0) => continue,
                Manner::Signed => asm!(self.ops; shl Rq(register), spare; sar Rq(register), spare),
                Manner::Whole | Manner::Lane(_) | Manner::Copied(_) => {}
            }
            let bytes = if matches!(piece.manner, Manner::Lane(_)) { bytes_of(piece) } else { WORD as u8 };
            self.ops.store(area.at(piece.place), bytes, register);
        }
    }

    /// Loads C's words as compiled code wants them. Those for the context go first, while `rax` is free.
    fn receive(&mut self, passing: &Passing, convention: Convention, area: Area) {
        let mut words = assigned(passing, convention);
        words.sort_by_key(|(_, passed)| matches!(passed, Passed::InRegister(_)));
        for (piece, passed) in words {
            let register = if let Passed::InRegister(register) = passed { register } else { RAX };
            match piece.manner {
                Manner::Copied(_) => self.ops.address_of(register, area.at(piece.place)),
                _ => self.ops.load(register, bytes_of(piece), area.at(piece.place)),
            }
            if piece.scalar.bits() != 8 * u32::from(bytes_of(piece)) {
                let spare = 64 - piece.scalar.bits() as i8;
                asm!(self.ops; shl Rq(register), spare; shr Rq(register), spare);
            }
            if let Passed::InContext(index) = passed {
                self.ops.store(extra_word(index), 8, RAX);
            }
        }
    }

    /// Into a save area at the stack pointer.
    fn save_c_arguments(&mut self) {
        for (index, register) in (0..).zip(C_INT_ARGUMENTS) {
            self.ops.store(Memory::at(STACK, 8 * index), 8, register);
        }
        for index in 0..8 {
            asm!(self.ops; movups [rsp + (FIRST_FLOAT as i32 + 16 * i32::from(index))], Rx(Register::float(index)));
        }
    }

    /// From a save area that is `start` bytes above the stack pointer.
    fn load_c_arguments(&mut self, start: i32, ints: u32, floats: u32) {
        for (index, register) in (0..ints as i32).zip(C_INT_ARGUMENTS) {
            self.ops.load(register, 8, Memory::at(STACK, start + 8 * index));
        }
        for index in 0..floats as u8 {
            let at = start + FIRST_FLOAT as i32 + 16 * i32::from(index);
            asm!(self.ops; movups Rx(Register::float(index)), [rsp + at]);
        }
    }
}
