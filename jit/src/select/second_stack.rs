//! Dynamic allocas. The runtime hands them out, and compiled code gives them back by resetting one word of the context.

use std::mem::offset_of;

use sidle_abi::artifact::Helper;
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::{Type, Value};

use super::Selector;
use super::memory::Place;
use crate::lir::{Base, Virtual};
use crate::registers::Class;

fn bytes_in_use() -> Place {
    Place::new(Base::Context, &[]).plus(offset_of!(ThreadContext, dynamic_bytes) as i32)
}

impl Selector<'_> {
    pub(super) fn dynamic_alloca(&mut self, element: Type, count: Value) -> Virtual {
        let types = &self.context.types;
        let alignment = self.function.stated_alignment(self.current).max(types.align(element));
        let [stride, alignment] = [types.size(element), alignment].map(|bytes| self.constant(Class::Int, bytes as i64));
        let count = self.scalar(count);
        self.call_helper(Helper::AllocateDynamic, &[count, stride, alignment], Class::Int)
    }

    pub(super) fn save_stack(&mut self) -> Virtual {
        self.load_word(&bytes_in_use(), WORD as u8, Class::Int, false)
    }

    pub(super) fn restore_stack(&mut self, saved: Virtual) {
        self.store_word(&bytes_in_use(), WORD as u8, saved);
    }

    /// Before a return or a tail call. After a throw, the unwinder does it.
    pub(super) fn release_dynamic_allocas(&mut self) {
        self.stack_on_entry.into_iter().for_each(|saved| self.restore_stack(saved));
    }
}
