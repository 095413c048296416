//! The locked instructions. Each is a full fence, and so serves every ordering.

use super::Emitter;
use super::assembler::{Memory, Transfers, asm, context};
use crate::registers::{CONTEXT, RAX, RBX, RDX, RSI, Register, SCRATCH};

/// A narrow instruction leaves the upper bits of its register alone, and those are zero.
macro_rules! by_width {
    ($ops:expr, $bytes:expr; $($instruction:ident)+ [$address:expr], $register:expr) => {
        match $bytes {
            1 => asm!($ops; $($instruction)+ [Rq($address)], Rb($register)),
            2 => asm!($ops; $($instruction)+ [Rq($address)], Rw($register)),
            4 => asm!($ops; $($instruction)+ [Rq($address)], Rd($register)),
            _ => asm!($ops; $($instruction)+ [Rq($address)], Rq($register)),
        }
    };
}

impl Emitter<'_> {
    pub(super) fn exchange(&mut self, to: Register, address: Register, value: Register, bytes: u8, adds: bool) {
        self.ops.copy(SCRATCH, value);
        match adds {
            true => by_width!(self.ops, bytes; lock xadd [address], SCRATCH),
            false => by_width!(self.ops, bytes; xchg [address], SCRATCH),
        }
        self.ops.copy(to, SCRATCH);
    }

    pub(super) fn compare_exchange(&mut self, to: Register, uses: &[Register], bytes: u8) {
        let (address, expected, new) = (uses[0], uses[1], uses[2]);
        // The expected value must be in `rax`, so another operand that is there moves aside.
        let [address, new] = [address, new].map(|register| if register == RAX { SCRATCH } else { register });
        self.ops.copy(SCRATCH, RAX);
        self.ops.copy(RAX, expected);
        by_width!(self.ops, bytes; lock cmpxchg [address], new);
        self.ops.copy(to, RAX);
    }

    pub(super) fn compare_exchange_pair(&mut self, address: Register) {
        let word = |index: i32| Memory::at(CONTEXT, context!(extra_words) + 8 * index);
        self.ops.copy(RSI, address);
        (0..).zip([RAX, RDX, RBX, SCRATCH]).for_each(|(index, register)| self.ops.load(register, 8, word(index)));
        asm!(self.ops; lock cmpxchg16b [rsi]);
        (0..).zip([RAX, RDX]).for_each(|(index, register)| self.ops.store(word(index), 8, register));
    }

    /// Cheaper than `mfence`, which also orders kinds of access that compiled code never makes.
    pub(super) fn fence(&mut self) {
        asm!(self.ops; lock or DWORD [rsp], 0);
    }
}
