//! Bounds the time to the next limit check, by polling on each cycle that has none and is not provably short.
//!
//! The first block of any cycle, in reverse postorder, is entered from within by a retreating edge. So it is enough to
//! look at each such edge and the later blocks that lead to it, whether or not they form a natural loop.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::Loop;
use sidle_ir::{Block, Blocks, Function, Value, ValueData};

use super::duration::takes_long;
use super::trip_count::trip_count;
use super::{Graph, Summaries, is_limit_check, poll_at_end, poll_before};

/// The most iterations that a nest of loops may take without a limit check.
const MAX_UNCHECKED_ITERATIONS: u32 = 256;

pub fn poll_unchecked_cycles(function: &mut Function, graph: &Graph) {
    let mut cycles = Cycles::new(function, graph);
    for &head in graph.cfg.reverse_postorder().iter().rev() {
        let latches = cycles.unchecked_latches(function, head);
        if latches.is_empty() || cycles.is_short(function, head) {
            continue;
        }
        if let Some(call) = cycles.call_on_every_iteration(function, head, &latches) {
            cycles.checked.insert(function[call].block.unwrap());
            poll_before(function, call);
            continue;
        }
        for latch in latches {
            cycles.checked.insert(latch);
            poll_at_end(function, latch);
        }
    }
}

pub fn has_unchecked_cycle(function: &Function, graph: &Graph) -> bool {
    let mut cycles = Cycles::new(function, graph);
    let is_unchecked =
        |&head: &Block| !cycles.unchecked_latches(function, head).is_empty() && !cycles.is_short(function, head);
    graph.cfg.reverse_postorder().iter().rev().any(is_unchecked)
}

fn passes_check(graph: &Graph, data: &ValueData) -> bool {
    let Summaries { always_checking, checking_before_throws, .. } = graph.summaries;
    let checking = if data.is_terminator() { checking_before_throws } else { always_checking };
    is_limit_check(data) || data.direct_callee().is_some_and(|it| checking.contains(it))
}

struct Cycles<'a> {
    graph: &'a Graph<'a>,
    checked: EntitySet<Block>,
    /// The most unchecked iterations that the loops inside a loop take, for one iteration of its own.
    inner_iterations: SecondaryMap<Loop, u32>,
    /// The loops that hold something that may take long, however few their iterations.
    slow: EntitySet<Loop>,
    /// The marks of the two searches, each holding the head that it was last set for.
    leads_to_latch: SecondaryMap<Block, PackedOption<Block>>,
    reached_from: SecondaryMap<Block, PackedOption<Block>>,
}

impl<'a> Cycles<'a> {
    fn new(function: &Function, graph: &'a Graph) -> Cycles<'a> {
        let (mut checked, mut slow) = (EntitySet::new(), EntitySet::new());
        for &block in graph.cfg.reverse_postorder() {
            if function[block].instructions.iter().any(|&value| passes_check(graph, &function[value])) {
                checked.insert(block);
            } else if graph.loops.depth(block) > 0 && takes_long(function, block, &graph.summaries.quick) {
                // The loops around one that is known to be slow are known too.
                _ = graph.loops.enclosing(block).all(|id| slow.insert(id));
            }
        }
        let (inner_iterations, leads_to_latch, reached_from) =
            (SecondaryMap::with_default(1), SecondaryMap::new(), SecondaryMap::new());
        Cycles { graph, checked, inner_iterations, slow, leads_to_latch, reached_from }
    }

    /// The sources of the retreating edges into `head` that it reaches without passing a check.
    fn unchecked_latches(&mut self, function: &Function, head: Block) -> Blocks {
        let (cfg, mark) = (&self.graph.cfg, PackedOption::from(head));
        let latches = cfg.predecessors(head).iter().copied().filter(|&latch| cfg.is_retreating(latch, head));
        let mut pending: Blocks = latches.clone().collect();
        while let Some(block) = pending.pop() {
            let is_open = cfg.rank(block) >= cfg.rank(head) && !self.checked.contains(block);
            if is_open && std::mem::replace(&mut self.leads_to_latch[block], mark) != mark {
                pending.extend_from_slice(cfg.predecessors(block));
            }
        }
        pending.push(head);
        while let Some(block) = pending.pop() {
            if self.leads_to_latch[block] == mark && std::mem::replace(&mut self.reached_from[block], mark) != mark {
                pending.extend_from_slice(function.successors(block));
            }
        }
        latches.filter(|&latch| self.reached_from[latch] == mark).collect()
    }

    /// If the loop is short, its iterations also count against the loops around it.
    fn is_short(&mut self, function: &Function, head: Block) -> bool {
        let loops = &self.graph.loops;
        let Some(id) = loops.headed_by(head).filter(|&id| !self.slow.contains(id)) else { return false };
        let Some(trips) = trip_count(function, self.graph, id, MAX_UNCHECKED_ITERATIONS / self.inner_iterations[id])
        else {
            return false;
        };
        if let Some(parent) = loops.parent(id) {
            self.inner_iterations[parent] = self.inner_iterations[parent].max(trips * self.inner_iterations[id]);
        }
        true
    }

    /// The loop's first call that runs on every unchecked iteration. A poll just before it checks the stack for it too.
    fn call_on_every_iteration(&self, function: &Function, head: Block, latches: &[Block]) -> Option<Value> {
        let Graph { dominators, loops, .. } = self.graph;
        let id = loops.headed_by(head)?;
        let lowest = latches.iter().copied().reduce(|left, right| dominators.common(left, right))?;
        let on_every_iteration = dominators.ancestors(lowest).take_while(|&block| dominators.dominates(head, block));
        let in_this_loop = on_every_iteration.filter(|&block| loops.innermost(block) == Some(id));
        in_this_loop.filter_map(|block| self.graph.first_call(function, block)).last()
    }
}
