//! The inline sequences of `sidle_abi` (allocation, polls, the stack check) and their cold halves.
//!
//! A slow path calls a stub that saves and restores every register but the scratch ones, so the fast path spills
//! nothing for it.

use dynasmrt::DynamicLabel;
use sidle_abi::stack_map::StackMap;
use sidle_abi::{Header, MAX_INLINE_BYTES, Shape, WORD};
use sidle_ir::Value;

use super::Emitter;
use super::assembler::{Memory, Transfers, asm, context};
use super::layouts::LayoutWork;
use crate::allocate::{Assigned, Place};
use crate::lir::{FixedObject, Pointer, Precision, Test};
use crate::registers::{CURSOR, MAX_UNCHECKED_FRAME, Register, SCRATCH, STACK};
use crate::target::{Stub, Target};

/// How many of a barrier's tests stand in the hot code.
const INLINE_TESTS: usize = 2;

pub(super) struct SlowPath {
    start: DynamicLabel,
    resume: DynamicLabel,
    origin: Value,
    instruction: Option<(usize, usize)>,
    return_address: (Register, i32),
    work: Work,
}

pub(super) enum Work {
    Overflow,
    Cross,
    FindAdapter(u32),
    Poll(StackMap),
    Reserve { bytes: u32, map: StackMap },
    AllocateArray { to: Register, length: Register, shape: Shape, map: StackMap },
    Layout(LayoutWork),
    Remember { stub: Stub, slot: Register, tests: Vec<(Test, Assigned)> },
    Saturate { to: Register, from: Register, precision: Precision },
}

impl Emitter<'_> {
    /// Returns where the slow path starts, and where it resumes.
    pub(super) fn defer(&mut self, work: Work) -> (DynamicLabel, DynamicLabel) {
        let (start, resume) = (self.ops.new_dynamic_label(), self.ops.new_dynamic_label());
        let (_, origin) = self.out.origins[self.out.origins.len() - 1];
        let (instruction, return_address) = (self.current, self.return_address);
        self.slow_paths.push(SlowPath { start, resume, origin, instruction, return_address, work });
        (start, resume)
    }

    pub(super) fn defer_crossing(&mut self) -> (DynamicLabel, DynamicLabel) {
        self.defer(Work::Cross)
    }

    pub(super) fn defer_adapter(&mut self, adapter: u32) -> (DynamicLabel, DynamicLabel) {
        self.defer(Work::FindAdapter(adapter))
    }

    pub(super) fn prologue(&mut self) {
        self.note_origin(self.body.blocks[0].instructions[0].origin);
        self.open_frame();
        if self.body.needs_stack_check || self.out.frame_bytes > MAX_UNCHECKED_FRAME {
            let (slow, resume) = self.defer(Work::Overflow);
            asm!(self.ops; cmp rsp, [BYTE r15 + context!(stack_limit) as i8]; jl =>slow; =>resume);
        }
        for &offset in &self.body.alloca_roots {
            self.ops.store_immediate(Memory::at(STACK, offset as i32), 8, 0);
        }
        for table in &self.body.root_tables {
            // Whatever padding comes before the alloca, this reaches past its last reference.
            let words = (table.alignment + table.offsets[table.offsets.len() - 1]).div_ceil(WORD as u32);
            asm!(self.ops
                ; mov ecx, words as i32
                ; again:
                ; mov QWORD [rsp + rcx * 8 + (table.start as i32 - WORD as i32)], 0
                ; dec ecx
                ; jnz BYTE <again
            );
        }
    }

    pub(super) fn poll(&mut self, roots: &[(Pointer, Place)]) {
        let (slow, resume) = self.defer(Work::Poll(self.stack_map(roots)));
        asm!(self.ops; cmp rsp, [BYTE r15 + context!(poll_limit) as i8]; jb =>slow; =>resume);
    }

    /// Leaves the end of the reserved bytes in the scratch register.
    pub(super) fn reserve(&mut self, bytes: u32, roots: &[(Pointer, Place)]) {
        if bytes > 0 {
            let (slow, resume) = self.defer(Work::Reserve { bytes, map: self.stack_map(roots) });
            self.ops.address_of(SCRATCH, Memory::at(CURSOR, bytes as i32));
            asm!(self.ops; cmp rcx, [BYTE r15 + context!(alloc_limit) as i8]; ja =>slow; =>resume);
        }
    }

    /// Makes an object at the cursor, in bytes that are already reserved.
    pub(super) fn carve(&mut self, to: Register, object: FixedObject, zeroed: &[u16], just_reserved: u32) {
        match object {
            FixedObject::Plain(header) => match i32::try_from(header.0) {
                Ok(small) => self.ops.store_immediate(Memory::at(CURSOR, 0), 8, small),
                Err(_) => asm!(self.ops; mov Rq(to), QWORD header.0 as i64; mov [r14], Rq(to)),
            },
            FixedObject::LaidOut { layout, length, .. } => self.write_laid_out_header(layout, length),
        }
        asm!(self.ops; lea Rq(to), [r14 + 8]);
        match object.bytes() {
            bytes if bytes == just_reserved => self.ops.copy(CURSOR, SCRATCH),
            bytes => self.add_immediate(CURSOR, bytes as i32),
        }
        if zeroed.windows(2).any(|pair| pair[0] + 1 == pair[1]) {
            asm!(self.ops; xorps xmm15, xmm15);
        }
        for words in zeroed.chunk_by(|low, high| low + 1 == *high).flat_map(|run| run.chunks(2)) {
            let offset = i32::from(words[0]) * WORD as i32;
            match words {
                [_] => self.ops.store_immediate(Memory::at(to, offset), 8, 0),
                _ => asm!(self.ops; movups [Rq(to) + offset], xmm15),
            }
        }
    }

    pub(super) fn allocate_array(
        &mut self,
        to: Register,
        length: Register,
        shape: Shape,
        zeroed: bool,
        roots: &[(Pointer, Place)],
    ) {
        let (slow, resume) = self.defer(Work::AllocateArray { to, length, shape, map: self.stack_map(roots) });
        let element_bytes = if shape == Shape::Bytes { 1 } else { WORD };
        asm!(self.ops; cmp Rq(length), ((MAX_INLINE_BYTES - WORD) / element_bytes) as i32; ja =>slow);
        match shape {
            Shape::Bytes => asm!(self.ops; lea rcx, [r14 + Rq(length) + 15]; and rcx, -8),
            _ => asm!(self.ops; lea rcx, [r14 + Rq(length) * 8 + 8]),
        }
        // The last word is zeroed first, for its padding, and because it is the header if the array is empty.
        asm!(self.ops
            ; cmp rcx, [BYTE r15 + context!(alloc_limit) as i8]
            ; ja =>slow
            ; mov QWORD [rcx - 8], 0
            ; mov DWORD [r14], Header::array(shape, 0).0 as i32
            ; mov [BYTE r14 + (WORD as i32 + Header::LENGTH_OFFSET) as i8], Rd(length)
            ; lea Rq(to), [r14 + 8]
            ; mov r14, rcx
        );
        if zeroed {
            asm!(self.ops
                ; xorps xmm15, xmm15
                ; jmp BYTE >compare
                ; again:
                ; movups [rcx], xmm15
                ; compare:
                ; sub rcx, 16
                ; cmp rcx, Rq(to)
                ; jae BYTE <again
                // An odd word is left over; in an empty array it would belong to the next object.
                ; cmp r14, Rq(to)
                ; je =>resume
                ; mov QWORD [Rq(to)], 0
            );
        }
        asm!(self.ops; =>resume);
    }

    /// A plan puts first the tests that most stores fail, so only those are inline.
    pub(super) fn remember(&mut self, stub: Stub, slot: Register, tests: &[Test], mut tested: &[Register]) {
        let mut operands_of = |test: Test| tested.split_off(..test.operand_count()).expect("each test has its uses");
        let mut inline = Vec::from_iter(tests.iter().map(|&test| (test, Assigned::from_slice(operands_of(test)))));
        let rare = inline.split_off(inline.len().min(INLINE_TESTS));
        let (slow, resume) = self.defer(Work::Remember { stub, slot, tests: rare });
        let last = inline.pop();
        self.leave_unless(&inline, resume);
        match last {
            Some((test, uses)) => self.test(test, &uses).jump(&mut self.ops, slow),
            None => asm!(self.ops; jmp =>slow),
        }
        asm!(self.ops; =>resume);
    }

    fn leave_unless(&mut self, tests: &[(Test, Assigned)], exit: DynamicLabel) {
        for (test, uses) in tests {
            self.test(*test, uses).negated().jump(&mut self.ops, exit);
        }
    }

    /// Subtracting 1 overflows only from the least integer.
    pub(super) fn saturate_if_minimum(&mut self, to: Register, from: Register, precision: Precision) {
        let (slow, resume) = self.defer(Work::Saturate { to, from, precision });
        asm!(self.ops; cmp Rq(to), 1; jo =>slow; =>resume);
    }

    pub(super) fn emit_slow_paths(&mut self) {
        for SlowPath { start, resume, origin, instruction, return_address, work } in
            std::mem::take(&mut self.slow_paths)
        {
            self.current = instruction;
            self.note_origin(origin);
            self.note_return_address(return_address);
            asm!(self.ops; =>start);
            self.emit_slow_path(work, resume);
            asm!(self.ops; jmp =>resume);
        }
    }

    fn emit_slow_path(&mut self, work: Work, resume: DynamicLabel) {
        match work {
            // The frame may reach far below the stack, so it is given up before the call.
            Work::Overflow => {
                self.close_frame();
                self.call_stub(Stub::StackOverflow, StackMap::default());
            }
            Work::Cross => {
                self.call(Target::Stub(Stub::Cross));
                self.note_switch();
            }
            Work::FindAdapter(adapter) => self.address_of_target(SCRATCH, Target::Adapter(adapter)),
            Work::Poll(map) => self.call_stub(Stub::Poll, map),
            Work::Reserve { bytes, map } => {
                self.ops.set_int(SCRATCH, bytes.into());
                self.call_stub(Stub::Reserve, map);
                self.ops.copy(SCRATCH, CURSOR);
                self.add_immediate(CURSOR, -(bytes as i32));
            }
            Work::AllocateArray { to, length, shape, map } => {
                self.ops.copy(SCRATCH, length);
                self.call_stub(Stub::array_of(shape), map);
                self.ops.copy(to, SCRATCH);
            }
            Work::Layout(work) => self.emit_layout_work(work, resume),
            Work::Remember { stub, slot, tests } => {
                self.leave_unless(&tests, resume);
                self.ops.copy(SCRATCH, slot);
                self.call(Target::Stub(stub));
            }
            Work::Saturate { to, from, precision } => self.saturate(to, from, precision),
        }
    }

    pub(super) fn call_stub(&mut self, stub: Stub, map: StackMap) {
        self.call(Target::Stub(stub));
        self.record_map(map);
    }
}
