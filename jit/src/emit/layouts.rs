//! The inline sequences for objects with layouts, and their cold halves.

use dynasmrt::DynamicLabel;
use sidle_abi::stack_map::StackMap;
use sidle_abi::{Header, MAX_INLINE_BYTES, WORD};
use sidle_ir::IntPredicate;

use super::Emitter;
use super::assembler::{Flags, Memory, Transfers, asm, context};
use super::slow_paths::Work;
use crate::allocate::Place;
use crate::lir::{LayoutKey, Pointer};
use crate::registers::{CONTEXT, Register, SCRATCH};
use crate::target::{Stub, Target};

/// Where a header's length is, from the object's start.
const LENGTH: i8 = (WORD as i32 + Header::LENGTH_OFFSET) as i8;
const TAG_BITS: i8 = WORD.ilog2() as i8;
/// Holds the place of a key, and keeps the assembler from choosing a shorter immediate.
const SOME_KEY: i32 = i32::MAX;

pub(super) enum LayoutWork {
    Allocate { to: Register, length: Register, layout: Result<LayoutKey, Register>, map: StackMap },
    KeyOutsideHeap { to: Register, reference: Register },
}

impl Emitter<'_> {
    /// The instruction just emitted ends with the key.
    fn note_key(&mut self, layout: LayoutKey) {
        self.out.layout_keys.push((self.offset() - 4, layout));
    }

    pub(super) fn compare_key(&mut self, predicate: IntPredicate, key: Register, layout: LayoutKey) -> Flags {
        asm!(self.ops; cmp Rd(key), DWORD SOME_KEY);
        self.note_key(layout);
        Flags::Compared(predicate)
    }

    pub(super) fn write_laid_out_header(&mut self, layout: LayoutKey, length: u32) {
        asm!(self.ops; mov QWORD [r14], SOME_KEY);
        self.note_key(layout);
        if length != 0 {
            asm!(self.ops; mov DWORD [BYTE r14 + LENGTH], length as i32);
        }
    }

    pub(super) fn allocate_laid_out(
        &mut self,
        to: Register,
        uses: &[Register],
        layout: Option<LayoutKey>,
        most_length: u16,
        written: u16,
        roots: &[(Pointer, Place)],
    ) {
        let (length, bytes, map) = (uses[0], uses[1], self.stack_map(roots));
        let work = LayoutWork::Allocate { to, length, layout: layout.ok_or_else(|| uses[3]), map };
        let (slow, resume) = self.defer(Work::Layout(work));
        asm!(self.ops; cmp Rq(length), most_length.into(); ja =>slow);
        if layout.is_none() {
            asm!(self.ops; cmp Rq(bytes), MAX_INLINE_BYTES as i32; ja =>slow);
        }
        // Pairs of words are zeroed from the end. The last may take in one word too many, so the header comes after.
        let skipped = i32::from(written) * WORD as i32;
        asm!(self.ops
            ; lea rcx, [r14 + Rq(bytes)]
            ; cmp rcx, [BYTE r15 + context!(alloc_limit) as i8]
            ; ja =>slow
            ; xorps xmm15, xmm15
            ; mov rcx, Rq(bytes)
            ; sub rcx, skipped + 16
            ; jb BYTE >zeroed
            ; again:
            ; movups [r14 + rcx + skipped], xmm15
            ; sub rcx, BYTE 16
            ; jae BYTE <again
            ; zeroed:
        );
        match layout {
            Some(layout) => {
                asm!(self.ops; mov DWORD [r14], SOME_KEY);
                self.note_key(layout);
            }
            None => asm!(self.ops; mov [r14], Rd(uses[2])),
        }
        asm!(self.ops
            ; mov [BYTE r14 + LENGTH], Rd(length)
            ; lea rcx, [r14 + 8]
            ; add r14, Rq(bytes)
            ; mov Rq(to), rcx
            ; =>resume
        );
    }

    pub(super) fn key_of_layout(&mut self, to: Register, address: Register) {
        self.ops.copy(SCRATCH, address);
        self.call(Target::Stub(Stub::FindKey));
        self.ops.copy(to, SCRATCH);
    }

    /// Low bits rotate to the top, so one comparison finds every reference into the heap.
    pub(super) fn key_of_reference(&mut self, to: Register, reference: Register) {
        let (slow, resume) = self.defer(Work::Layout(LayoutWork::KeyOutsideHeap { to, reference }));
        asm!(self.ops
            ; mov rcx, Rq(reference)
            ; sub rcx, [r15 + context!(heap_start)]
            ; ror rcx, TAG_BITS
            ; cmp rcx, [r15 + context!(heap_words)]
            ; jae =>slow
        );
        self.ops.load(to, 4, Memory::at(reference, Header::KEY_OFFSET));
        asm!(self.ops; =>resume);
    }

    pub(super) fn emit_layout_work(&mut self, work: LayoutWork, resume: DynamicLabel) {
        match work {
            LayoutWork::Allocate { to, length, layout, map } => {
                let address = layout.map_or_else(
                    |register| register,
                    |LayoutKey { symbol, offset }| {
                        self.symbol_address(SCRATCH, symbol);
                        if offset != 0 {
                            self.add_immediate(SCRATCH, offset as i32);
                        }
                        SCRATCH
                    },
                );
                self.ops.store(Memory::at(CONTEXT, context!(extra_words)), 8, address);
                self.ops.copy(SCRATCH, length);
                self.call_stub(Stub::AllocateLaidOut, map);
                self.ops.copy(to, SCRATCH);
            }
            // Null and a value with a tag need no search among the static objects.
            LayoutWork::KeyOutsideHeap { to, reference } => {
                self.ops.copy(SCRATCH, reference);
                asm!(self.ops
                    ; xor Rd(to), Rd(to)
                    ; test cl, (1 << TAG_BITS) - 1
                    ; jnz =>resume
                    ; test rcx, rcx
                    ; jz =>resume
                    ; not rcx
                );
                self.call(Target::Stub(Stub::FindKey));
                self.ops.copy(to, SCRATCH);
            }
        }
    }
}
