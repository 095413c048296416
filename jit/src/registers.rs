//! The registers of the calling convention, and sets of them.

pub use sidle_abi::convention::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);

    pub fn allocatable(class: Class, frame_pointers: bool) -> RegisterSet {
        match class {
            Class::Int if frame_pointers => Self::allocatable(class, false).without(RegisterSet(1 << FRAME_POINTER.0)),
            Class::Int => RegisterSet(0xffff).without([SCRATCH, STACK, CURSOR, CONTEXT].into_iter().collect()),
            Class::Float => RegisterSet(0x7fff_0000),
        }
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    pub fn without(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & !other.0)
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Highest first: the low registers are the ones that calls and division ask for by name.
    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let highest = Register(self.0.checked_ilog2()? as u8);
            self.remove(highest);
            Some(highest)
        })
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> RegisterSet {
        RegisterSet(registers.into_iter().fold(0, |bits, register| bits | 1 << register.0))
    }
}
