//! Keeps MemorySSA current as instructions and edges change. Each method is called after its change to the function.
//!
//! An update has two steps. First the changed state flows forward, and any join that it reaches gets a phi. Only then
//! do the phis that merge a single state go. Removing one may remove others, so if that happened while a join's inputs
//! were being collected, the list could end up holding a phi that no longer exists.

use std::collections::VecDeque;

use super::ssa::Accesses;
use super::{AccessKind, MemoryAccess, MemorySsa};
use crate::analysis::{Cfg, Dominators, only_value};
use crate::{Block, Context, Function, Value};

/// The work left in an update.
#[derive(Default)]
struct Flow {
    /// Accesses after which the state has changed.
    changed: Vec<MemoryAccess>,
    /// Phis whose inputs have changed.
    phis: Vec<MemoryAccess>,
}

impl MemorySsa {
    /// Takes in an instruction that is new, or that has moved to another place.
    pub fn place(&mut self, context: &Context, function: &Function, instruction: Value) {
        let old = self.of_instruction[instruction].take();
        let block = function[instruction].block.expand().filter(|&block| self.cfg.is_reachable(block));
        // The new access comes first: where it is near the old one, the change then flows no further than that.
        if let (Some(block), Some(kind)) = (block, AccessKind::of(context, function, instruction)) {
            let later = function[block].instructions.iter().rev().take_while(|&&other| other != instruction);
            let previous = match later.filter_map(|&other| self.access_of(other)).last() {
                Some(next) => self.accesses[next].previous.unwrap(),
                None => self.span(block).last,
            };
            let access = self.add_after(previous, kind);
            self.of_instruction[instruction] = access.into();
            if self.is_state(access) {
                self.finish(function, Flow { changed: vec![access], phis: Vec::new() });
            }
        }
        if let Some(old) = old {
            self.remove_access(old);
        }
    }

    /// Forgets an instruction, if it has an access.
    pub fn remove(&mut self, instruction: Value) {
        if let Some(access) = self.access_of(instruction) {
            self.of_instruction[instruction] = None.into();
            self.remove_access(access);
        }
    }

    /// Takes in edges that were added, removed or redirected, and the blocks that came and went with them. The graph
    /// and its dominators are recomputed, so one call should cover many changes.
    pub fn update_edges(&mut self, context: &Context, function: &Function) {
        let old = std::mem::replace(&mut self.cfg, Cfg::new(function));
        self.dominators = Dominators::new(&self.cfg);
        for &block in old.reverse_postorder() {
            if !self.cfg.is_reachable(block) {
                self.remove_block(block);
            }
        }
        let has_changed = |block: &Block| old.predecessors(*block) != self.cfg.predecessors(*block);
        let changed: Vec<Block> = self.cfg.reverse_postorder().iter().copied().filter(has_changed).collect();
        for &block in changed.iter().filter(|&&block| !old.is_reachable(block)) {
            self.add_head(block, AccessKind::Phi, &[]);
            self.add_instructions(context, function, block);
        }
        let mut flow = Flow::default();
        changed.into_iter().for_each(|block| self.collect_inputs(block, &mut flow));
        flow.changed.reverse();
        self.finish(function, flow);
    }

    fn remove_block(&mut self, block: Block) {
        for access in self.accesses_in(block).collect::<Accesses>() {
            if let AccessKind::Def(instruction) | AccessKind::Use(instruction) = self.kind(access) {
                self.of_instruction[instruction] = None.into();
            }
            // It keeps standing for itself in the inputs of reachable blocks until the flow replaces it there.
            self.discard(access);
        }
        self.spans[block] = None;
    }

    fn discard(&mut self, access: MemoryAccess) {
        self.accesses[access].kind = AccessKind::Removed;
        self.accesses[access].inputs.clear();
    }

    fn remove_access(&mut self, access: MemoryAccess) {
        let data = &self.accesses[access];
        let input = data.inputs[0];
        self.link(data.previous.unwrap(), data.next.expand());
        self.discard(access);
        let phis = self.replace_uses(access, input);
        self.remove_trivial_phis(phis);
    }

    fn finish(&mut self, function: &Function, mut flow: Flow) {
        while let Some(access) = flow.changed.pop() {
            let state = self.state_after(access);
            match self.accesses[access].next.expand() {
                Some(next) if self.inputs(next) == [state] => {}
                Some(next) => {
                    self.set_inputs(next, &[state]);
                    flow.changed.extend((!self.is_state(next)).then_some(next));
                }
                None => {
                    function.successors(self.block(access)).iter().for_each(|&to| self.collect_inputs(to, &mut flow))
                }
            }
        }
        flow.phis.sort_unstable_by_key(|&phi| self.cfg.rank(self.block(phi)));
        self.remove_trivial_phis(flow.phis);
    }

    /// Brings a block's head in line with the states that its predecessors end in.
    fn collect_inputs(&mut self, block: Block, flow: &mut Flow) {
        let (head, inputs) = (self.head(block), self.arriving_states(block));
        if self.kind(head) == AccessKind::Inherit {
            if inputs.iter().all(|&input| self.inputs(head) == [input]) {
                return;
            }
            flow.changed.push(head);
            if inputs.len() > 1 {
                self.accesses[head].kind = AccessKind::Phi;
            }
        }
        self.set_inputs(head, &inputs);
        flow.phis.push(head);
    }

    /// Returns the phis among the users, which may have become trivial.
    fn replace_uses(&mut self, old: MemoryAccess, new: MemoryAccess) -> Vec<MemoryAccess> {
        let mut phis = Vec::new();
        for user in std::mem::take(&mut self.accesses[old].users) {
            if self.inputs(user).contains(&old) {
                self.accesses[user].inputs.iter_mut().filter(|input| **input == old).for_each(|input| *input = new);
                self.accesses[new].users.push(user);
                phis.extend((self.kind(user) == AccessKind::Phi).then_some(user));
            }
        }
        phis
    }

    /// Removes each candidate that merges only one state and itself, and then the phis that this makes trivial.
    pub(super) fn remove_trivial_phis(&mut self, candidates: Vec<MemoryAccess>) {
        let mut candidates = VecDeque::from(candidates);
        while let Some(phi) = candidates.pop_front() {
            if let Some(only) = self.trivial_input(phi) {
                self.accesses[phi].kind = AccessKind::Inherit;
                self.set_inputs(phi, &[only]);
                self.replace_uses(phi, only).into_iter().for_each(|user| candidates.push_front(user));
            }
        }
    }

    /// The one state that `access` merges besides itself, if it is such a phi.
    pub(super) fn trivial_input(&self, access: MemoryAccess) -> Option<MemoryAccess> {
        let others = self.inputs(access).iter().copied().filter(|&input| input != access);
        only_value(others).filter(|_| self.kind(access) == AccessKind::Phi)
    }
}
