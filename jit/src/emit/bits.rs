//! Instructions that count and rearrange bits, in baseline x86-64.

use super::Emitter;
use super::assembler::{Transfers, asm};
use crate::registers::{Register, SCRATCH};

impl Emitter<'_> {
    /// `bsr` gives the highest bit's position, so 127 stands for none.
    pub(super) fn count_zeroes(&mut self, to: Register, from: Register, leading: bool, may_be_zero: bool) {
        if may_be_zero {
            self.ops.set_int(SCRATCH, if leading { 127 } else { 64 });
        }
        if leading {
            asm!(self.ops; bsr Rq(to), Rq(from))
        } else {
            asm!(self.ops; bsf Rq(to), Rq(from))
        }
        if may_be_zero {
            asm!(self.ops; cmovz Rd(to), ecx);
        }
        if leading {
            asm!(self.ops; xor Rd(to), BYTE 63);
        }
    }

    pub(super) fn swap_bytes(&mut self, to: Register, from: Register, bytes: u8) {
        self.ops.copy(to, from);
        if bytes == 4 { asm!(self.ops; bswap Rd(to)) } else { asm!(self.ops; bswap Rq(to)) }
    }

    /// A narrow instruction leaves the upper bits of its register alone, and those are zero.
    pub(super) fn rotate(&mut self, to: Register, uses: &[Register], bytes: u8, count: Option<u8>) {
        if count.is_none() {
            self.ops.copy(SCRATCH, uses[1]);
        }
        self.ops.copy(to, uses[0]);
        match (bytes, count.map(u8::cast_signed)) {
            (1, None) => asm!(self.ops; rol Rb(to), cl),
            (2, None) => asm!(self.ops; rol Rw(to), cl),
            (4, None) => asm!(self.ops; rol Rd(to), cl),
            (_, None) => asm!(self.ops; rol Rq(to), cl),
            (1, Some(count)) => asm!(self.ops; rol Rb(to), count),
            (2, Some(count)) => asm!(self.ops; rol Rw(to), count),
            (4, Some(count)) => asm!(self.ops; rol Rd(to), count),
            (_, Some(count)) => asm!(self.ops; rol Rq(to), count),
        }
    }

    pub(super) fn shift_pair(&mut self, to: Register, high: Register, low: Register, count: u8) {
        if to == low {
            return asm!(self.ops; shrd Rq(to), Rq(high), 64 - count as i8);
        }
        self.ops.copy(to, high);
        asm!(self.ops; shld Rq(to), Rq(low), count as i8);
    }
}
