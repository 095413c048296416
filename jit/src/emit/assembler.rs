//! dynasm, for registers, addressing modes and conditions that are only known at run time.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, VecAssembler};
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

/// The operand size of an instruction, as far as its prefixes say it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Size {
    /// The register is a byte's, of which only the first four need no REX prefix.
    Byte,
    Plain,
    Word64,
}

/// Encodes an instruction with a memory operand in its shortest form, which dynasm can do only for registers that it knows.
/// `register` is a register's number, or the rest of the opcode.
fn encode(ops: &mut Assembler, prefix: Option<u8>, size: Size, opcode: &[u8], register: u8, memory: Memory) {
    // In the fields for a base and an index, these two numbers mean "see the SIB byte" or "none".
    const RSP: u8 = 4;
    const RBP: u8 = 5;
    let base = memory.base.number();
    let (index, scale) = memory.index.map_or((RSP, 1), |(index, scale)| (index.number(), scale));
    let extension = u8::from(size == Size::Word64) << 3 | (register >> 3) << 2 | (index >> 3) << 1 | base >> 3;
    let rex = (extension != 0 || (size == Size::Byte && register >= 4)).then_some(0x40 | extension);
    ops.extend(prefix.into_iter().chain(rex).chain(opcode.iter().copied()));
    let (mode, displacement_bytes) = match i8::try_from(memory.displacement) {
        Ok(0) if base & 7 != RBP => (0, 0),
        Ok(_) => (1, 1),
        Err(_) => (2, 4),
    };
    let has_sib = memory.index.is_some() || base & 7 == RSP;
    ops.push(mode << 6 | (register & 7) << 3 | if has_sib { RSP } else { base & 7 });
    if has_sib {
        ops.push((scale.ilog2() as u8) << 6 | (index & 7) << 3 | base & 7);
    }
    ops.extend(&memory.displacement.to_le_bytes()[..displacement_bytes]);
}

/// Moves and widths. A float's register has no defined bits above the float.
pub trait Transfers {
    fn copy(&mut self, to: Register, from: Register);
    fn load(&mut self, to: Register, bytes: u8, from: Memory);
    fn store(&mut self, to: Memory, bytes: u8, from: Register);
    fn store_immediate(&mut self, to: Memory, bytes: u8, value: i32);
    fn address_of(&mut self, to: Register, memory: Memory);
    /// The low 32 bits of the address.
    fn sum32(&mut self, to: Register, memory: Memory);
    fn prefetch(&mut self, memory: Memory);
    /// May change the flags.
    fn set_int(&mut self, to: Register, value: i64);
}

const LEA: u8 = 0x8d;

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
        let (prefix, size, opcode): (_, _, &[u8]) = match (to.class(), bytes) {
            (Int, 1) => (None, Size::Plain, &[0x0f, 0xb6]), // movzx
            (Int, 2) => (None, Size::Plain, &[0x0f, 0xb7]),
            (Int, 4) => (None, Size::Plain, &[0x8b]), // mov
            (Int, _) => (None, Size::Word64, &[0x8b]),
            (Float, 16) => (None, Size::Plain, &[0x0f, 0x10]), // movups
            (Float, 4) => (Some(0xf3), Size::Plain, &[0x0f, 0x10]), // movss
            (Float, _) => (Some(0xf2), Size::Plain, &[0x0f, 0x10]), // movsd
        };
        encode(self, prefix, size, opcode, to.number(), from);
    }

    fn store(&mut self, to: Memory, bytes: u8, from: Register) {
        use crate::registers::Class::{Float, Int};
        let (prefix, size, opcode): (_, _, &[u8]) = match (from.class(), bytes) {
            (Int, 1) => (None, Size::Byte, &[0x88]), // mov
            (Int, 2) => (Some(0x66), Size::Plain, &[0x89]),
            (Int, 4) => (None, Size::Plain, &[0x89]),
            (Int, _) => (None, Size::Word64, &[0x89]),
            (Float, 16) => (None, Size::Plain, &[0x0f, 0x11]), // movups
            (Float, 4) => (Some(0xf3), Size::Plain, &[0x0f, 0x11]), // movss
            (Float, _) => (Some(0xf2), Size::Plain, &[0x0f, 0x11]), // movsd
        };
        encode(self, prefix, size, opcode, from.number(), to);
    }

    fn store_immediate(&mut self, to: Memory, bytes: u8, value: i32) {
        let size = if bytes == 8 { Size::Word64 } else { Size::Plain };
        encode(self, (bytes == 2).then_some(0x66), size, &[if bytes == 1 { 0xc6 } else { 0xc7 }], 0, to);
        self.extend(&value.to_le_bytes()[..bytes.min(4).into()]);
    }

    fn address_of(&mut self, to: Register, memory: Memory) {
        encode(self, None, Size::Word64, &[LEA], to.number(), memory);
    }

    fn sum32(&mut self, to: Register, memory: Memory) {
        encode(self, None, Size::Plain, &[LEA], to.number(), memory);
    }

    fn prefetch(&mut self, memory: Memory) {
        encode(self, None, Size::Plain, &[0x0f, 0x18], 1, memory); // prefetcht0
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

/// Compares 4 or 8 bytes with an immediate of one, a form that dynasm never chooses.
pub fn compare_short(ops: &mut Assembler, left: Register, bytes: u8, value: i8) {
    let extension = u8::from(bytes == 8) << 3 | left.number() >> 3;
    ops.extend((extension != 0).then_some(0x40 | extension).into_iter().chain([
        0x83,
        0xf8 | left.number() & 7,
        value as u8,
    ]));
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
