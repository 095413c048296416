//! Emission: an allocated function to machine code, with its stack maps and what the linker must fill in.
//!
//! The frame is one subtraction from `rsp`: allocas at the bottom, then spill slots, then the return address. Cold
//! blocks, slow paths and float literals follow the hot code.

pub(crate) mod assembler;
mod atomics;
mod bits;
pub(crate) mod calls;
mod control;
mod floats;
mod integers;
mod layouts;
mod moves;
mod narrow;
mod slow_paths;

use std::collections::BTreeMap;

use dynasmrt::{DynamicLabel, DynasmApi};
use sidle_abi::convention::FRAME_POINTER;
use sidle_abi::stack_map::{Root, StackMap};
use sidle_abi::{WORD, unwinding};
use sidle_ir::{Symbol, Value};

use crate::allocate::{Allocation, Place, Step};
use crate::layout::{Layout, Storage};
use crate::lir::{Address, Base, Body, Instruction, LayoutKey, Op, Pointer, Virtual};
use crate::registers::{CONTEXT, FLOAT_SCRATCH, Register, SCRATCH, STACK};
use crate::target::{Adapter, Stub, Target};
use assembler::{Assembler, Memory, Transfers, asm, context};
use slow_paths::SlowPath;

/// Offsets are from the function's start.
#[derive(Default)]
pub struct Emitted {
    pub bytes: Vec<u8>,
    /// Where the instructions end, and the literals and jump tables begin.
    pub code_length: u32,
    pub frame_bytes: u32,
    /// Where a 32-bit distance to the target ends.
    pub relocations: Vec<(u32, Target)>,
    /// By the index in a `Target::Adapter`.
    pub adapters: Vec<Adapter>,
    /// Words that hold an offset into this function, and must become its address.
    pub own_addresses: Vec<u32>,
    /// Where each 32-bit key of a constant layout starts.
    pub layout_keys: Vec<(u32, LayoutKey)>,
    pub safepoints: Vec<Safepoint>,
    /// Where the code of each IR instruction starts.
    pub origins: Vec<(u32, Value)>,
    pub unwinding: Vec<(u32, unwinding::Step)>,
}

/// A call that the runtime may find on the stack.
pub struct Safepoint {
    pub return_offset: u32,
    /// The block and index of its instruction; none for the prologue's.
    pub instruction: Option<(usize, usize)>,
    pub map: StackMap,
}

/// The block and index of an instruction.
type Position = (usize, usize);

struct Emitter<'a> {
    body: &'a Body,
    allocation: &'a Allocation,
    layout: &'a Layout,
    ops: Assembler,
    labels: Vec<DynamicLabel>,
    block_offsets: Vec<u32>,
    /// For each block, where a jump to it may go instead.
    forwarded: Vec<usize>,
    /// The block that the current one falls into.
    next_block: Option<usize>,
    /// The block and index of the instruction being emitted.
    current: Option<(usize, usize)>,
    /// The return address lies this far above that register.
    return_address: (Register, i32),
    slow_paths: Vec<SlowPath>,
    literals: rustc_hash::FxHashMap<i64, DynamicLabel>,
    /// By their switch and their lowest case, so that copies of a switch share them.
    jump_tables: BTreeMap<(Option<Position>, u64), (DynamicLabel, Vec<usize>)>,
    out: Emitted,
}

pub fn emit(body: &Body, allocation: &Allocation, layout: &Layout) -> Emitted {
    let mut ops = Assembler::new(0);
    let frame_words = allocation.slot_count + u32::from(body.frame_pointers);
    let mut emitter = Emitter {
        body,
        allocation,
        layout,
        labels: body.blocks.iter().map(|_| ops.new_dynamic_label()).collect(),
        ops,
        block_offsets: vec![0; body.blocks.len()],
        forwarded: control::forward_empty_blocks(body, allocation),
        next_block: None,
        current: None,
        return_address: (STACK, 0),
        slow_paths: Vec::new(),
        literals: Default::default(),
        jump_tables: BTreeMap::new(),
        out: Emitted { frame_bytes: body.alloca_bytes + frame_words * WORD as u32, ..Default::default() },
    };
    emitter.out.adapters.clone_from(&body.adapters);
    emitter.prologue();
    emitter.emit_blocks();
    emitter.emit_slow_paths();
    emitter.name_landing_pads();
    emitter.out.code_length = emitter.offset();
    emitter.emit_literals();
    emitter.emit_jump_tables();
    Emitted { bytes: emitter.ops.finalize().expect("every label is defined"), ..emitter.out }
}

fn slot_offset(body: &Body, allocation: &Allocation, value: Virtual) -> u32 {
    body.alloca_bytes + allocation.slots[value] * WORD as u32
}

pub fn root_at(body: &Body, allocation: &Allocation, place: Place) -> Root {
    match place {
        Place::Register(register) => Root::Register(register.number()),
        Place::Slot(value) | Place::Constant(value) => Root::Slot(slot_offset(body, allocation, value)),
    }
}

impl Emitter<'_> {
    fn emit_steps(&mut self, block: usize) {
        let instructions = &self.body.blocks[block].instructions;
        let mut upcoming = 0;
        for step in &self.allocation.blocks[block] {
            // Moves belong to the instruction that they prepare.
            let instruction = &instructions[upcoming];
            self.note_origin(instruction.origin);
            self.note_return_address((STACK, self.out.frame_bytes as i32));
            match step {
                Step::Moves(moves) => self.parallel_moves(moves),
                Step::Run { index, result, uses, roots } => {
                    (self.current, upcoming) = (Some((block, *index)), index + 1);
                    match *result {
                        Some(result) => self.emit_value(instruction, result, uses, roots),
                        None => self.emit_effect(block, instruction, uses, roots),
                    }
                }
            }
        }
    }

    fn emit_value(&mut self, instruction: &Instruction, to: Register, uses: &[Register], roots: &[(Pointer, Place)]) {
        match instruction.op {
            Op::Copy => self.ops.copy(to, uses[0]),
            Op::Alu(op, None) => self.alu(op, to, uses[0], uses[1]),
            Op::Checked(op, immediate) => self.set_flags(op, to, uses, immediate),
            Op::WithCarry(op, immediate, test) => self.with_carry(op, to, uses, immediate, test),
            Op::DividePair => self.divide_pair(to, uses),
            Op::CountZeroes { leading, may_be_zero } => self.count_zeroes(to, uses[0], leading, may_be_zero),
            Op::SwapBytes(bytes) => self.swap_bytes(to, uses[0], bytes),
            Op::Rotate { bytes, count } => self.rotate(to, uses, bytes, count),
            Op::ShiftPair(count) => self.shift_pair(to, uses[0], uses[1], count),
            Op::Alu(op, Some(immediate)) => self.alu_immediate(op, to, uses[0], immediate),
            Op::Shift(op, count) => self.shift(op, to, uses, count),
            Op::Alu32(op, immediate) => self.alu32(op, to, uses, immediate),
            Op::Shift32(op, count) => self.shift32(op, to, uses, count),
            Op::Divide { signed, remainder } => self.divide(to, uses, signed, remainder),
            Op::MultiplyHigh { signed } => self.multiply_high(to, uses[0], uses[1], signed),
            Op::Extend { signed, bits } => self.extend(to, uses[0], signed, bits),
            Op::Float(op, precision) => self.float(op, precision, to, uses),
            Op::Convert(conversion, precision) => self.convert(conversion, precision, to, uses[0]),
            Op::SetIf(test) => self.set_if(test, to, uses),
            Op::Select(test) => self.select(test, to, uses),
            Op::AddressOf(address) => {
                let memory = self.memory(address, uses);
                self.ops.address_of(to, memory);
            }
            Op::Load { bytes, address, .. } => {
                let memory = self.memory(address, uses);
                self.ops.load(to, bytes, memory);
            }
            Op::Exchange { bytes, adds } => self.exchange(to, uses[0], uses[1], bytes, adds),
            Op::CompareExchange { bytes } => self.compare_exchange(to, uses, bytes),
            Op::Allocate { object, reserve, ref zeroed } => {
                self.reserve(reserve, roots);
                self.carve(to, object, zeroed, reserve);
            }
            Op::AllocateArray { shape, zeroed } => self.allocate_array(to, uses[0], shape, zeroed, roots),
            Op::AllocateLaidOut { layout, most_length, written } => {
                self.allocate_laid_out(to, uses, layout, most_length, written, roots);
            }
            Op::KeyOfLayout => self.key_of_layout(to, uses[0]),
            Op::KeyOfReference => self.key_of_reference(to, uses[0]),
            ref op => unreachable!("{op:?} has no result register"),
        }
    }

    fn emit_effect(&mut self, block: usize, instruction: &Instruction, uses: &[Register], roots: &[(Pointer, Place)]) {
        let successors = &self.body.blocks[block].successors;
        match instruction.op {
            Op::Enter(_) | Op::KeepAlive => {}
            Op::Store { bytes, address, immediate: Some(value) } => {
                let memory = self.memory(address, uses);
                self.ops.store_immediate(memory, bytes, value);
            }
            Op::Store { bytes, address, immediate: None } => {
                let memory = self.memory(address, &uses[1..]);
                self.ops.store(memory, bytes, uses[0]);
            }
            Op::Move16(to, from) => {
                let (of_target, of_source) = uses.split_at(to.register_count());
                let source = self.memory(from, of_source);
                self.ops.load(FLOAT_SCRATCH, 16, source);
                let target = self.memory(to, of_target);
                self.ops.store(target, 16, FLOAT_SCRATCH);
            }
            Op::Prefetch(address) => {
                let memory = self.memory(address, uses);
                self.ops.prefetch(memory);
            }
            Op::Remember(ref tests) => self.remember(Stub::Remember, uses[0], tests, &uses[1..]),
            Op::RememberIfTraced(ref tests) => self.remember(Stub::RememberIfTraced, uses[0], tests, &uses[1..]),
            Op::CompareExchangePair => self.compare_exchange_pair(uses[0]),
            Op::Fence => self.fence(),
            Op::Poll => self.poll(roots),
            Op::Call { callee, ref arguments, safepoint, .. } => {
                self.emit_call(callee, arguments, StackMap { leaf: !safepoint, ..self.stack_map(roots) });
            }
            Op::Land => self.reopen_frame(),
            Op::Jump | Op::Invoked => self.jump(successors[0]),
            Op::Branch(test) => self.branch(test, uses, successors[0], successors[1]),
            Op::Switch { ref cases, default } => self.switch(uses[0], cases, default),
            Op::Return(_) => {
                self.close_frame();
                asm!(self.ops; ret);
            }
            Op::TailCall(callee, _) => self.emit_tail_call(callee),
            Op::Unreachable => asm!(self.ops; ud2),
            ref op => unreachable!("{op:?} has a result register"),
        }
    }

    /// May use the scratch register.
    fn memory(&mut self, address: Address, registers: &[Register]) -> Memory {
        let base = match address.base {
            Base::Register => registers[0],
            Base::Frame => STACK,
            Base::Context => CONTEXT,
            Base::Symbol(symbol) => {
                self.symbol_address(SCRATCH, symbol);
                SCRATCH
            }
        };
        let index = address.scale.map(|scale| (registers[registers.len() - 1], scale));
        Memory { base, index, displacement: address.displacement }
    }

    fn stack_map(&self, roots: &[(Pointer, Place)]) -> StackMap {
        let root_at = |place: Place| root_at(self.body, self.allocation, place);
        let tables = self.body.root_tables.clone();
        let has_alloca_roots = !self.body.alloca_roots.is_empty() || !tables.is_empty();
        let mut map = StackMap { frame_bytes: self.out.frame_bytes, has_alloca_roots, tables, ..Default::default() };
        map.bases.extend(self.body.alloca_roots.iter().map(|&offset| Root::Slot(offset)));
        for &(pointer, place) in roots {
            if pointer.value == pointer.base {
                map.bases.push(root_at(place));
            } else {
                let base = roots[roots.partition_point(|(other, _)| other.value < pointer.base)];
                assert_eq!(base.0.value, pointer.base, "a base lives as long as what derives from it");
                map.derived.push((root_at(place), root_at(base.1)));
            }
        }
        map.bases.sort_unstable();
        map.derived.sort_unstable();
        map
    }

    /// For the call just emitted.
    fn record_map(&mut self, map: StackMap) {
        self.out.safepoints.push(Safepoint { return_offset: self.offset(), instruction: self.current, map });
    }

    fn name_landing_pads(&mut self) {
        for Safepoint { return_offset, instruction, map } in &mut self.out.safepoints {
            let pad = instruction.and_then(|(block, index)| self.body.blocks[block].landing_pad(index));
            map.landing_pad = pad.map(|pad| self.block_offsets[pad].wrapping_sub(*return_offset) as i32);
        }
    }

    fn note_origin(&mut self, origin: Value) {
        if self.out.origins.last().is_none_or(|&(_, last)| last != origin) {
            self.out.origins.push((self.offset(), origin));
        }
    }

    fn note_return_address(&mut self, place: (Register, i32)) {
        if std::mem::replace(&mut self.return_address, place) != place {
            self.out.unwinding.push((self.offset(), unwinding::Step::Above(place.0, place.1)));
        }
    }

    /// For the call just emitted.
    fn note_switch(&mut self) {
        self.out.unwinding.push((self.offset(), unwinding::Step::Switch));
    }

    fn call(&mut self, target: Target) {
        asm!(self.ops; call 0);
        self.out.relocations.push((self.offset(), target));
    }

    fn symbol_address(&mut self, to: Register, symbol: Symbol) {
        if self.layout.storage(symbol) == Storage::ThreadLocal {
            self.ops.load(to, 8, Memory::at(CONTEXT, context!(thread_locals)));
            return self.ops.address_of(to, Memory::at(to, self.layout.offsets[symbol] as i32));
        }
        if self.layout.is_from_c(symbol) {
            asm!(self.ops; mov Rq(to), [rip + 0]);
            return self.out.relocations.push((self.offset(), Target::Import(symbol)));
        }
        self.address_of_target(to, Target::Address(symbol));
    }

    fn address_of_target(&mut self, to: Register, target: Target) {
        asm!(self.ops; lea Rq(to), [rip + 0]);
        self.out.relocations.push((self.offset(), target));
    }

    fn open_frame(&mut self) {
        let mut bytes = self.out.frame_bytes as i32;
        if self.body.frame_pointers {
            asm!(self.ops; push rbp);
            self.note_return_address((STACK, WORD as i32));
            asm!(self.ops; mov rbp, rsp);
            self.out.unwinding.push((self.offset(), unwinding::Step::PrologueEnd));
            bytes -= WORD as i32;
        }
        self.move_stack_pointer(-bytes);
        self.note_return_address((STACK, self.out.frame_bytes as i32));
    }

    /// A throw restores only the stack pointer.
    fn reopen_frame(&mut self) {
        if self.body.frame_pointers {
            self.ops.address_of(FRAME_POINTER, Memory::at(STACK, self.out.frame_bytes as i32 - WORD as i32));
        }
    }

    fn close_frame(&mut self) {
        match self.body.frame_pointers {
            true => asm!(self.ops; leave),
            false => self.move_stack_pointer(self.out.frame_bytes as i32),
        }
        self.note_return_address((STACK, 0));
    }

    fn move_stack_pointer(&mut self, bytes: i32) {
        if bytes != 0 {
            self.add_immediate(STACK, bytes);
        }
    }

    fn offset(&self) -> u32 {
        self.ops.offset().0 as u32
    }
}
