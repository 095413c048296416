//! Puts a poll above each call that may recurse, as the check for stack overflow.
//!
//! One poll serves all that it dominates, since the frame does not grow. It goes as late as it can: a path that makes no
//! call, such as the base case of a recursion, should pay for none.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::edit::split_edge;
use sidle_ir::{Block, Function, Intrinsic, Op, Value};

use super::{Graph, poll_at_end, poll_before};

/// Which a block has first: a poll, or a call that may recurse.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Opening {
    #[default]
    Neither,
    Poll,
    Call(Value),
}

pub fn poll_above_calls(function: &mut Function, graph: &Graph) {
    let demand = Demand::new(function, graph);
    let (mut covered, mut initialising) = (EntitySet::new(), EntitySet::new());
    for &block in graph.dominators.preorder() {
        let inherits = |set: &EntitySet<Block>| graph.dominators.parent(block).is_some_and(|above| set.contains(above));
        if inherits(&covered) {
            covered.insert(block);
            continue;
        }
        if ends_after_allocation(function, graph, block).unwrap_or(inherits(&initialising)) {
            initialising.insert(block);
        }
        match demand.openings[block] {
            _ if demand.loops_with_calls.contains(block) => poll_before_loop(function, graph, block),
            Opening::Poll => {}
            Opening::Call(call) => poll_before(function, call),
            Opening::Neither if demand.is_worth_sharing(graph, block) && !initialising.contains(block) => {
                poll_at_end(function, block);
            }
            Opening::Neither => continue,
        }
        covered.insert(block);
    }
}

/// Where the calls are that no poll dominates yet.
#[derive(Default)]
struct Demand {
    openings: SecondaryMap<Block, Opening>,
    /// The headers of the outermost loops that hold such a call.
    loops_with_calls: EntitySet<Block>,
    /// The blocks that dominate such a call.
    above_calls: EntitySet<Block>,
    /// The blocks outside loops from which every path leads to such a call, or else to a trap.
    sure_to_call: EntitySet<Block>,
}

impl Demand {
    fn new(function: &Function, graph: &Graph) -> Demand {
        let mut demand = Demand::default();
        demand.find_calls(function, graph);
        for &block in graph.cfg.reverse_postorder().iter().rev() {
            let is_start =
                demand.loops_with_calls.contains(block) || matches!(demand.openings[block], Opening::Call(_));
            if is_start || graph.dominators.children(block).iter().any(|&child| demand.above_calls.contains(child)) {
                demand.above_calls.insert(block);
            }
            let traps = |block: Block| function[function.terminator(block)].op == Op::Unreachable;
            let mut onward = function.successors(block).iter().filter(|&&next| !traps(next)).peekable();
            let all_call = onward.peek().is_some() && onward.all(|&next| demand.sure_to_call.contains(next));
            if is_start || (all_call && graph.loops.depth(block) == 0) {
                demand.sure_to_call.insert(block);
            }
        }
        demand
    }

    fn find_calls(&mut self, function: &Function, graph: &Graph) {
        let mut below_poll = EntitySet::new();
        for &block in graph.dominators.preorder() {
            if graph.dominators.parent(block).is_some_and(|above| below_poll.contains(above)) {
                below_poll.insert(block);
                continue;
            }
            let is_poll = |value: &Value| function[*value].intrinsic() == Some(Intrinsic::Poll);
            let call = graph.first_call(function, block);
            let mut before_call = function[block].instructions.iter().take_while(|&&value| Some(value) != call);
            if before_call.any(is_poll) {
                self.openings[block] = Opening::Poll;
                below_poll.insert(block);
            } else if let Some(call) = call {
                self.openings[block] = Opening::Call(call);
                self.loops_with_calls.extend(graph.loops.enclosing(block).last().map(|id| graph.loops.header(id)));
            }
        }
    }

    /// Whether one poll here does the work of several, without running on a path that would have needed none.
    fn is_worth_sharing(&self, graph: &Graph, block: Block) -> bool {
        let served = graph.dominators.children(block).iter().filter(|&&child| self.above_calls.contains(child));
        self.sure_to_call.contains(block) && served.count() > 1
    }
}

/// Whether the block's last safepoint is an allocation, whose stores may yet follow; `None` if it has no safepoint.
fn ends_after_allocation(function: &Function, graph: &Graph, block: Block) -> Option<bool> {
    let mut instructions = function[block].instructions.iter().map(|&value| &function[value]);
    let last = instructions.rfind(|data| graph.callees.is_bare_safepoint(data))?;
    Some(last.is_allocation())
}

/// Polls on the edge into a loop if it has just one, and otherwise in the nearest dominator outside any loop.
fn poll_before_loop(function: &mut Function, graph: &Graph, header: Block) {
    let Graph { cfg, dominators, loops, .. } = graph;
    let mut above = dominators.ancestors(header).skip(1);
    let mut entries = cfg.predecessors(header).iter().filter(|&&from| !dominators.dominates(header, from));
    let block = match (entries.next(), entries.next()) {
        (Some(&only), None) if matches!(function[function.terminator(only)].op, Op::Branch | Op::Switch) => {
            split_edge(function, only, header)
        }
        _ => above.find(|&block| loops.depth(block) == 0).expect("the entry is in no loop"),
    };
    poll_at_end(function, block);
}
