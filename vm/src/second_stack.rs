//! The memory of dynamic allocas: a stack beside that of the frames, as large as it, and mapped when it is first needed.
//!
//! The context says how much is in use, and compiled code lowers that by itself.

use crate::stack::Stack;
use crate::stop::Stop;
use crate::thread::Thread;

#[derive(Default)]
pub struct SecondStack {
    memory: Option<Stack>,
    /// For each frame that has a part of it, outermost first. Those that start beyond what is in use have returned.
    owners: Vec<Owner>,
}

struct Owner {
    /// Where the frame's callee has its return address.
    link: usize,
    /// The bytes that were in use before its first alloca.
    start: usize,
}

impl Thread<'_, '_> {
    pub(super) fn allocate_dynamic(&mut self, count: usize, stride: usize, alignment: usize) -> Result<usize, Stop> {
        let (link, start) = (self.context().exit_stack.get(), self.context().dynamic_bytes.get());
        let SecondStack { memory, owners } = &mut self.second_stack;
        if memory.is_none() {
            *memory = Stack::for_further_thread(self.runtime.stack_bytes).map(|(stack, _)| stack).ok();
        }
        let addresses = memory.as_ref().ok_or_else(|| Stop::Trap("out of memory for an `alloca`".into()))?.addresses();
        let address =
            addresses.end.checked_sub(start).and_then(|top| top.checked_sub(count.checked_mul(stride)?.max(1)));
        let address = address.map(|address| address & alignment.wrapping_neg()).filter(|it| addresses.contains(it));
        let address = address.ok_or_else(|| Stop::Trap("stack overflow".into()))?;
        while owners.pop_if(|owner| owner.start >= start).is_some() {}
        if owners.last().is_none_or(|owner| owner.link != link) {
            owners.push(Owner { link, start });
        }
        self.context().dynamic_bytes.set(addresses.end - address);
        Ok(address)
    }

    /// Gives back what the frames below this one hold, which a throw is leaving. `link` is as an owner's.
    pub(super) fn release_dynamic_below(&mut self, link: usize) {
        let mut in_use = self.context().dynamic_bytes.get();
        while let Some(owner) = self.second_stack.owners.pop_if(|owner| owner.start >= in_use || owner.link < link) {
            in_use = in_use.min(owner.start);
        }
        self.context().dynamic_bytes.set(in_use);
    }
}
