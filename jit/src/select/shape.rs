//! Gives a function's control flow the shape that selection and allocation expect, and orders its blocks.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::{Cfg, Dominators, Loop, Loops, cold_blocks};
use sidle_ir::edit::{drop_dead_edges, drop_unwind_edge, rename_predecessor};
use sidle_ir::{Block, Blocks, Context, Function, Op, ValueData};

use crate::lir;

/// Leaves only the invokes that become a real call, and only the blocks that can run.
pub fn drop_needless_edges(context: &Context, function: &mut Function) {
    for block in function.layout.clone() {
        let last = function.terminator(block);
        if function[last].unwind_target().is_some() && !context.may_unwind(function, last) {
            drop_unwind_edge(function, block);
        }
    }
    drop_dead_edges(function);
}

/// Leaves plain jumps as the only edges into a merge, so that there is a place for each edge's moves.
pub fn split_critical_edges(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut middles: SecondaryMap<Block, Option<(Block, Block)>> = SecondaryMap::new();
    for &from in cfg.reverse_postorder() {
        let terminator = function.terminator(from);
        if function[terminator].op == Op::Jump {
            continue;
        }
        for position in 0..function[terminator].blocks.len() {
            let to = function[terminator].blocks[position];
            if cfg.predecessors(to).len() == 1 {
                continue;
            }
            let known = middles[to].filter(|&(source, _)| source == from);
            let (_, middle) = known.unwrap_or_else(|| {
                let middle = function.add_block();
                function.append(middle, ValueData::jump(to).with_origin(&function[terminator]));
                rename_predecessor(function, to, from, middle);
                (from, middle)
            });
            middles[to] = Some((from, middle));
            function[terminator].blocks[position] = middle;
        }
    }
}

/// The landing pads, and the blocks that only they lead to, up to any loop.
fn handlers(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let mut handlers = EntitySet::new();
    for &block in &cfg.reverse_postorder()[1..] {
        if function.landing_pad(block).is_some() || cfg.predecessors(block).iter().all(|&it| handlers.contains(it)) {
            handlers.insert(block);
        }
    }
    handlers
}

/// The blocks in the order of [`lir::Body::blocks`].
#[derive(Default)]
pub struct Order {
    pub blocks: Vec<Block>,
    pub indices: SecondaryMap<Block, usize>,
    /// Its blocks and loops, with no instructions yet.
    pub body: lir::Body,
}

impl Order {
    pub fn new(context: &Context, function: &Function, cfg: &Cfg, dominators: &Dominators) -> Order {
        let mut order = Order::default();
        order.place_blocks(function, cfg, &Loops::new(cfg, dominators));
        let mut cold = cold_blocks(context, function, cfg);
        if function.personality.is_some() {
            cold.extend(handlers(function, cfg).iter());
        }
        for (index, &block) in order.blocks.iter().enumerate() {
            let empty = &mut order.body.blocks[index];
            empty.cold = index > 0 && cold.contains(block);
            empty.successors = function.successors(block).iter().map(|&to| order.indices[to]).collect();
            empty.predecessors = cfg.predecessors(block).iter().map(|&from| order.indices[from]).collect();
            let latch = empty.innermost_loop.map(|around| order.blocks[order.body.loops[around].blocks.end - 1]);
            empty.on_every_iteration = latch.is_some_and(|latch| dominators.dominates(block, latch));
        }
        order
    }

    /// Reverse postorder, but with all of a loop straight after its header.
    fn place_blocks(&mut self, function: &Function, cfg: &Cfg, loops: &Loops) {
        let mut outside = Blocks::new();
        let mut members: SecondaryMap<Loop, Blocks> = SecondaryMap::new();
        for &block in cfg.reverse_postorder().iter().rev() {
            match loops.headed_by(block).map_or(loops.innermost(block), |own| loops.parent(own)) {
                Some(around) => members[around].push(block),
                None => outside.push(block),
            }
        }
        // A tail call is most often a loop's back edge, so the way to it falls through, and plain returns come last.
        let ends_in_tail_call =
            |block: Block| function[block].instructions.iter().rev().take(2).any(|&it| function[it].is_tail_call());
        if outside.iter().any(|&block| ends_in_tail_call(block)) {
            outside.sort_by_key(|&block| !function.successors(block).is_empty() || ends_in_tail_call(block));
        }
        let mut open: Vec<(Option<usize>, Blocks)> = vec![(None, outside)];
        while let Some((around, remaining)) = open.last_mut() {
            let mut innermost_loop = *around;
            let Some(block) = remaining.pop() else {
                innermost_loop.inspect(|&finished| self.body.loops[finished].blocks.end = self.blocks.len());
                open.pop();
                continue;
            };
            let index = self.blocks.len();
            if let Some(own) = loops.headed_by(block) {
                self.body.loops.push(lir::Loop { blocks: index..index, parent: innermost_loop });
                innermost_loop = Some(self.body.loops.len() - 1);
                open.push((innermost_loop, std::mem::take(&mut members[own])));
            }
            self.indices[block] = index;
            self.blocks.push(block);
            self.body.blocks.push(lir::Block { innermost_loop, ..Default::default() });
        }
    }
}
