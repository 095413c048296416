//! The machine's registers, the calling convention, and what compiled code needs of its stack.
//!
//! No register survives a call, unless it is of C. `r15` holds the thread context and `r14` the allocation cursor. `rcx` and `xmm15` are
//! scratch within one instruction, which also spares the allocator the fixed operand of shifts.

use std::fmt;

/// The largest frame that a function may open without checking the stack.
pub const MAX_UNCHECKED_FRAME: u32 = 8 << 10;

/// How much of a stack must lie below its limit, for the frames that are entered without a check.
pub const STACK_RESERVE: usize = 8 * MAX_UNCHECKED_FRAME as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Int,
    Float,
}

/// Hardware numbers 0 to 15 are the integer registers, and 16 to 31 are `xmm0` to `xmm15`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Register(pub u8);

pub const REGISTER_COUNT: usize = 32;

pub const RAX: Register = Register(0);
pub const SCRATCH: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const STACK: Register = Register(4);
pub const FRAME_POINTER: Register = Register(5);
pub const RSI: Register = Register(6);
const RDI: Register = Register(7);
pub const CURSOR: Register = Register(14);
pub const CONTEXT: Register = Register(15);
pub const FLOAT_SCRATCH: Register = Register(31);
/// Holds the target of an indirect call.
pub const CALLEE: Register = Register(13);

/// Not `rbp`, so that the convention is the same with frame pointers.
const INT_ARGUMENTS: [Register; 10] =
    [RDI, RSI, RDX, Register(8), Register(9), Register(10), Register(11), RBX, Register(12), RAX];
const INT_RESULTS: [Register; 6] = [RAX, RDI, RSI, RDX, Register(8), Register(9)];
const FLOATS_PASSED: u8 = 12;

/// The System V ABI's. Its float arguments are in `xmm0` to `xmm7`.
pub const C_INT_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, SCRATCH, Register(8), Register(9)];
pub const C_INT_RESULTS: [Register; 2] = [RAX, RDX];
pub const C_FLOAT_RESULTS: [Register; 2] = [Register::float(0), Register::float(1)];
/// Where C's fourth argument waits, since nothing is allocated to the scratch register.
pub const C_FOURTH_ARGUMENT: Register = Register(10);
/// What keeps a value through a call of C. `rbx` holds the stack pointer meanwhile.
pub const C_PRESERVED: [Register; 3] = [FRAME_POINTER, Register(12), Register(13)];

impl Register {
    pub const fn float(number: u8) -> Register {
        Register(16 + number)
    }

    pub fn class(self) -> Class {
        if self.0 < 16 { Class::Int } else { Class::Float }
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The number within its class, as instructions encode it.
    pub fn number(self) -> u8 {
        self.0 & 15
    }
}

impl From<Register> for u8 {
    fn from(register: Register) -> u8 {
        register.number()
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0..8 => out.write_str(["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"][self.index()]),
            8..16 => write!(out, "r{}", self.0),
            _ => write!(out, "xmm{}", self.number()),
        }
    }
}

/// Where one word of a call's arguments or results goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    InRegister(Register),
    /// An index into the thread context's `extra_words`, so frames have no argument area for maps to describe.
    InContext(usize),
}

/// Hands out the places of a call's words, in order.
pub struct Convention {
    ints: &'static [Register],
    floats_used: u8,
    words_used: usize,
}

impl Convention {
    pub fn arguments() -> Convention {
        Convention { ints: &INT_ARGUMENTS, floats_used: 0, words_used: 0 }
    }

    pub fn results() -> Convention {
        Convention { ints: &INT_RESULTS, floats_used: 0, words_used: 0 }
    }

    #[inline]
    pub fn pass(&mut self, class: Class) -> Passed {
        match (class, self.ints) {
            (Class::Int, [first, rest @ ..]) => {
                self.ints = rest;
                Passed::InRegister(*first)
            }
            (Class::Float, _) if self.floats_used < FLOATS_PASSED => {
                self.floats_used += 1;
                Passed::InRegister(Register(15 + self.floats_used))
            }
            _ => {
                self.words_used += 1;
                Passed::InContext(self.words_used - 1)
            }
        }
    }
}
