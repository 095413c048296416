//! The invariants of MemorySSA. Each is local, and together they say that every input is the state that reaches it.

use rustc_hash::FxHashSet;

use super::{AccessKind, MemoryAccess, MemorySsa};
use crate::analysis::Cfg;
use crate::{Block, Context, Function};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("MemorySSA is wrong in {block}: {problem}")]
pub struct MemoryFault {
    pub block: Block,
    pub problem: &'static str,
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}

impl MemorySsa {
    /// Checks that this still describes `function`.
    pub fn check(&self, context: &Context, function: &Function) -> Result<(), MemoryFault> {
        let cfg = Cfg::new(function);
        let is_stale = |&block: &Block| {
            cfg.predecessors(block) != self.cfg.predecessors(block)
                || cfg.is_reachable(block) != self.spans[block].is_some()
        };
        if let Some(block) = function.blocks.keys().find(is_stale) {
            return Err(MemoryFault { block, problem: "its edges have changed" });
        }
        let users = self.accesses.iter().flat_map(|(used, data)| data.users.iter().map(move |&user| (used, user)));
        let uses = users.collect();
        cfg.reverse_postorder().iter().try_for_each(|&block| {
            self.check_inputs(block, &uses)
                .and_then(|()| self.check_head(block))
                .and_then(|()| self.check_instructions(context, function, block))
                .map_err(|problem| MemoryFault { block, problem })
        })
    }

    fn check_inputs(&self, block: Block, uses: &FxHashSet<(MemoryAccess, MemoryAccess)>) -> Result<(), &'static str> {
        for access in self.accesses_in(block) {
            require(self.block(access) == block, "an access names another block")?;
            for &input in self.inputs(access) {
                require(self.is_state(input), "an input has been removed")?;
                require(uses.contains(&(input, access)), "an input does not know its user")?;
            }
        }
        Ok(())
    }

    fn check_head(&self, block: Block) -> Result<(), &'static str> {
        let (head, arriving) = (self.head(block), self.arriving_states(block));
        let inputs = self.inputs(head);
        let agrees = match self.kind(head) {
            AccessKind::Entry => arriving.is_empty(),
            AccessKind::Phi => *inputs == arriving[..],
            AccessKind::Inherit => !arriving.is_empty() && arriving.iter().all(|&state| inputs == [state]),
            _ => false,
        };
        require(agrees, "it does not start in the states that its predecessors end in")?;
        require(self.trivial_input(head).is_none(), "its phi merges only one state")
    }

    fn check_instructions(&self, context: &Context, function: &Function, block: Block) -> Result<(), &'static str> {
        let mut last = self.head(block);
        for &instruction in &function[block].instructions {
            let access = self.access_of(instruction);
            let kind = AccessKind::of(context, function, instruction);
            require(access.map(|access| self.kind(access)) == kind, "an instruction has the wrong access")?;
            let Some(access) = access else { continue };
            let is_linked = self.accesses[last].next == access.into() && self.accesses[access].previous == last.into();
            require(is_linked, "the accesses are not in the order of the instructions")?;
            require(self.inputs(access) == [self.state_after(last)], "an input is not the latest state")?;
            last = access;
        }
        require(self.span(block).last == last && self.accesses[last].next.is_none(), "an access has no instruction")
    }
}
