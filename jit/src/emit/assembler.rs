//! dynasm, for registers, addressing modes and conditions that are only known at run time.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, VecAssembler};
use sidle_ir::IntPredicate;

use crate::registers::Register;

pub type Assembler = VecAssembler<X64Relocation>;

macro_rules! asm {
    ($ops:expr; $($code:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi, DynasmLabelApi};
        dynasmrt::dynasm!($ops; .arch x64; $($code)*);
    }};
}

/// Assembles `before`, a memory operand and `after`. dynasm needs each encoding spelt out, short displacements too.
macro_rules! asm_at {
    ($ops:expr, $memory:expr; [$($before:tt)*] [$($after:tt)*]) => {{
        let $crate::emit::assembler::Memory { base, index, displacement: long } = $memory;
        match (index, i8::try_from(long)) {
            (None, Ok(short)) => asm!($ops; $($before)* [BYTE Rq(base) + short] $($after)*),
            (None, Err(_)) => asm!($ops; $($before)* [Rq(base) + long] $($after)*),
            (Some((index, 1)), Ok(short)) => asm!($ops; $($before)* [BYTE Rq(base) + Rq(index) * 1 + short] $($after)*),
            (Some((index, 8)), Ok(short)) => asm!($ops; $($before)* [BYTE Rq(base) + Rq(index) * 8 + short] $($after)*),
            (Some((index, 1)), _) => asm!($ops; $($before)* [Rq(base) + Rq(index) * 1 + long] $($after)*),
            (Some((index, 2)), _) => asm!($ops; $($before)* [Rq(base) + Rq(index) * 2 + long] $($after)*),
            (Some((index, 4)), _) => asm!($ops; $($before)* [Rq(base) + Rq(index) * 4 + long] $($after)*),
            (Some((index, _)), _) => asm!($ops; $($before)* [Rq(base) + Rq(index) * 8 + long] $($after)*),
        }
    }};
}

/// The offset of a field of the thread context, which is at `r15`.
macro_rules! context {
    ($field:ident) => {
        std::mem::offset_of!(sidle_abi::ThreadContext, $field) as i32
    };
}

pub(crate) use {asm, context};

#[derive(Clone, Copy)]
pub struct Memory {
    pub base: Register,
    /// With its scale.
    pub index: Option<(Register, u8)>,
    pub displacement: i32,
}

impl Memory {
    pub fn at(base: Register, displacement: i32) -> Memory {
        Memory { base, index: None, displacement }
    }
}

/// Moves and widths. A float's register has no defined bits above the float.
pub trait Transfers {
    fn copy(&mut self, to: Register, from: Register);
    fn load(&mut self, to: Register, bytes: u8, from: Memory);
    fn store(&mut self, to: Memory, bytes: u8, from: Register);
    fn store_immediate(&mut self, to: Memory, bytes: u8, value: i32);
    fn address_of(&mut self, to: Register, memory: Memory);
    fn prefetch(&mut self, memory: Memory);
    /// May change the flags.
    fn set_int(&mut self, to: Register, value: i64);
}

impl Transfers for Assembler {
    fn copy(&mut self, to: Register, from: Register) {
        use crate::registers::Class::{Float, Int};
        match (to.class(), from.class()) {
            _ if to == from => {}
            (Int, Int) => asm!(self; mov Rq(to), Rq(from)),
            (Float, Float) => asm!(self; movaps Rx(to), Rx(from)),
            (Int, Float) => asm!(self; movq Rq(to), Rx(from)),
            (Float, Int) => asm!(self; movq Rx(to), Rq(from)),
        }
    }

    fn load(&mut self, to: Register, bytes: u8, from: Memory) {
        use crate::registers::Class::{Float, Int};
        match (to.class(), bytes) {
            (Int, 1) => asm_at!(self, from; [movzx Rd(to), BYTE] []),
            (Int, 2) => asm_at!(self, from; [movzx Rd(to), WORD] []),
            (Int, 4) => asm_at!(self, from; [mov Rd(to), DWORD] []),
            (Int, _) => asm_at!(self, from; [mov Rq(to), QWORD] []),
            (Float, 4) => asm_at!(self, from; [movss Rx(to), DWORD] []),
            (Float, _) => asm_at!(self, from; [movsd Rx(to), QWORD] []),
        }
    }

    fn store(&mut self, to: Memory, bytes: u8, from: Register) {
        use crate::registers::Class::{Float, Int};
        match (from.class(), bytes) {
            (Int, 1) => asm_at!(self, to; [mov BYTE] [, Rb(from)]),
            (Int, 2) => asm_at!(self, to; [mov WORD] [, Rw(from)]),
            (Int, 4) => asm_at!(self, to; [mov DWORD] [, Rd(from)]),
            (Int, _) => asm_at!(self, to; [mov QWORD] [, Rq(from)]),
            (Float, 4) => asm_at!(self, to; [movss DWORD] [, Rx(from)]),
            (Float, _) => asm_at!(self, to; [movsd QWORD] [, Rx(from)]),
        }
    }

    fn store_immediate(&mut self, to: Memory, bytes: u8, value: i32) {
        match bytes {
            1 => asm_at!(self, to; [mov BYTE] [, value as i8]),
            2 => asm_at!(self, to; [mov WORD] [, value as i16]),
            4 => asm_at!(self, to; [mov DWORD] [, value]),
            _ => asm_at!(self, to; [mov QWORD] [, value]),
        }
    }

    fn address_of(&mut self, to: Register, memory: Memory) {
        asm_at!(self, memory; [lea Rq(to),] []);
    }

    fn prefetch(&mut self, memory: Memory) {
        asm_at!(self, memory; [prefetcht0] []);
    }

    fn set_int(&mut self, to: Register, value: i64) {
        match (u32::try_from(value), i32::try_from(value)) {
            (Ok(0), _) => asm!(self; xor Rd(to), Rd(to)),
            (Ok(unsigned), _) => asm!(self; mov Rd(to), unsigned as i32),
            (_, Ok(signed)) => asm!(self; mov Rq(to), DWORD signed),
            _ => asm!(self; mov Rq(to), QWORD value),
        }
    }
}

/// What the flags say after a comparison.
#[derive(Clone, Copy)]
pub enum Flags {
    Compared(IntPredicate),
    /// Whether the parity flag is set, which after a float comparison means unordered.
    Parity(bool),
    Overflow(bool),
}

macro_rules! conditional_instructions {
    ($($flags:pat => $jump:ident $set:ident $move:ident,)*) => {
        impl Flags {
            pub fn jump(self, ops: &mut Assembler, target: DynamicLabel) {
                match self { $($flags => asm!(ops; $jump =>target),)* }
            }

            /// Sets `cl`.
            pub fn set_scratch(self, ops: &mut Assembler) {
                match self { $($flags => asm!(ops; $set cl),)* }
            }

            pub fn copy(self, ops: &mut Assembler, to: Register, from: Register) {
                match self { $($flags => asm!(ops; $move Rq(to), Rq(from)),)* }
            }
        }
    };
}

conditional_instructions! {
    Flags::Compared(IntPredicate::Eq) => je sete cmove,
    Flags::Compared(IntPredicate::Ne) => jne setne cmovne,
    Flags::Compared(IntPredicate::Slt) => jl setl cmovl,
    Flags::Compared(IntPredicate::Sle) => jle setle cmovle,
    Flags::Compared(IntPredicate::Sgt) => jg setg cmovg,
    Flags::Compared(IntPredicate::Sge) => jge setge cmovge,
    Flags::Compared(IntPredicate::Ult) => jb setb cmovb,
    Flags::Compared(IntPredicate::Ule) => jbe setbe cmovbe,
    Flags::Compared(IntPredicate::Ugt) => ja seta cmova,
    Flags::Compared(IntPredicate::Uge) => jae setae cmovae,
    Flags::Parity(true) => jp setp cmovp,
    Flags::Parity(false) => jnp setnp cmovnp,
    Flags::Overflow(true) => jo seto cmovo,
    Flags::Overflow(false) => jno setno cmovno,
}

impl Flags {
    pub fn negated(self) -> Flags {
        match self {
            Flags::Compared(predicate) => Flags::Compared(predicate.negated()),
            Flags::Parity(set) => Flags::Parity(!set),
            Flags::Overflow(set) => Flags::Overflow(!set),
        }
    }
}

/// Pads to a multiple of `alignment` with no-ops that are cheap to run through.
pub fn align(ops: &mut Assembler, alignment: usize) {
    use dynasmrt::DynasmApi;
    const NO_OPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while let missing @ 1.. = ops.offset().0.next_multiple_of(alignment) - ops.offset().0 {
        ops.extend(NO_OPS[missing.min(NO_OPS.len()) - 1]);
    }
}
