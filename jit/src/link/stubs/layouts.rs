//! The stubs that only code with layouts calls.

use std::mem::offset_of;

use sidle_abi::LayoutTable;
use sidle_abi::artifact::Helper;

use super::Stubs;
use crate::earlier::Earlier;
use crate::emit::Emitted;
use crate::emit::assembler::{asm, context};
use crate::target::{Stub, Target};

impl Stubs {
    pub(super) fn for_layouts(&mut self, emitted: &[Emitted], earlier: &Earlier) {
        for &(_, target) in emitted.iter().flat_map(|code| &code.relocations) {
            let Target::Stub(stub @ (Stub::AllocateLaidOut | Stub::RememberIfTraced | Stub::FindKey)) = target else {
                continue;
            };
            if !self.offsets.contains_key(&target) && earlier.stub(stub).is_none() {
                self.start(stub);
                match stub {
                    Stub::AllocateLaidOut => self.slow_path(Helper::AllocateLaidOut, 0),
                    Stub::RememberIfTraced => self.slow_path(Helper::RememberIfTraced, 0),
                    _ => self.find_key(),
                }
            }
        }
    }

    /// Replaces the name in `rcx` with its key in [`LayoutTable::index`], or with 0.
    fn find_key(&mut self) {
        self.open_frame();
        let frame = self.frame_bytes();
        asm!(self.ops; push rax);
        self.note_depth(frame + 8);
        asm!(self.ops; push rdx);
        self.note_depth(frame + 16);
        asm!(self.ops
            ; mov rdx, [r15 + context!(layouts)]
            ; mov rdx, [BYTE rdx + offset_of!(LayoutTable, index) as i8]
            ; mov rax, QWORD LayoutTable::MULTIPLIER as i64
            ; imul rax, rcx
            ; shr rax, 32
            ; again:
            ; and rax, [rdx]
            ; add rax, BYTE 16
            // A free pair's key may be set at any moment, so its name is looked at first.
            ; cmp QWORD [rdx + rax], BYTE 0
            ; je BYTE >missing
            ; cmp rcx, [rdx + rax]
            ; jne BYTE <again
            ; mov rcx, [BYTE rdx + rax + 8]
            ; done:
            ; pop rdx
        );
        self.note_depth(frame + 8);
        asm!(self.ops; pop rax);
        self.note_depth(frame);
        self.close_frame();
        asm!(self.ops; ret);
        self.note_depth(frame + 16);
        asm!(self.ops; missing:; xor ecx, ecx; jmp BYTE <done);
    }
}
