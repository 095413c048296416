//! Where a value is live, found by walking back from its uses to its definition: the path exploration of Brandner and
//! others, "Computing Liveness Sets for SSA-Form Programs", 2011.
//!
//! Values are traced one at a time, so the cost is the size of their ranges, never values times blocks.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::Cfg;
use crate::{Block, Function, Value};

/// The gap before the instruction at `index` of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub block: Block,
    pub index: u32,
}

impl Point {
    /// The index of the gap after a terminator, where a successor's phis read their inputs.
    pub const END: u32 = u32::MAX;
}

/// A value is live at the points `first..=last` of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub block: Block,
    pub first: u32,
    pub last: u32,
}

/// The points at which one value is live: at most one segment in each block.
#[derive(Default)]
pub struct LiveRange {
    segments: Vec<Segment>,
    /// A sparse set: an entry counts only if the segment that it names is in that block.
    positions: SecondaryMap<Block, u32>,
}

impl LiveRange {
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    pub fn is_live_in(&self, block: Block) -> bool {
        self.position(block).is_some_and(|position| self.segments[position].first == 0)
    }

    fn position(&self, block: Block) -> Option<usize> {
        let position = self.positions[block] as usize;
        self.segments.get(position).is_some_and(|segment| segment.block == block).then_some(position)
    }

    fn reach(&mut self, point: Point, definition: Point) {
        if let Some(position) = self.position(point.block) {
            self.segments[position].last = self.segments[position].last.max(point.index);
            return;
        }
        let first = if point.block == definition.block { definition.index } else { 0 };
        self.positions[point.block] = self.segments.len() as u32;
        self.segments.push(Segment { block: point.block, first, last: point.index });
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Use(u32);
entity_impl!(Use);

/// The uses, in reachable blocks, of a chosen set of values.
pub struct Liveness<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    /// The index of the first point after an instruction; 0 for a parameter.
    defined_at: SecondaryMap<Value, u32>,
    latest_use: SecondaryMap<Value, PackedOption<Use>>,
    /// Each links to the use of the same value that was added before it.
    uses: PrimaryMap<Use, (Point, PackedOption<Use>)>,
    range: LiveRange,
}

impl<'a> Liveness<'a> {
    /// `tracked` must reject constants.
    pub fn new(function: &'a Function, cfg: &'a Cfg, tracked: impl Fn(Value) -> bool) -> Liveness<'a> {
        let (defined_at, latest_use, uses, range) = Default::default();
        let mut liveness = Liveness { function, cfg, defined_at, latest_use, uses, range };
        for &block in cfg.reverse_postorder() {
            for (index, &user) in (0..).zip(&function[block].instructions) {
                if tracked(user) {
                    liveness.defined_at[user] = index + 1;
                }
                let data = &function[user];
                for (position, &operand) in data.operands.iter().enumerate().filter(|&(_, &value)| tracked(value)) {
                    if !data.is_phi() {
                        liveness.add_use(operand, Point { block, index });
                    } else if cfg.is_reachable(data.blocks[position]) {
                        liveness.add_use(operand, Point { block: data.blocks[position], index: Point::END });
                    }
                }
            }
        }
        liveness
    }

    /// Keeps a tracked value live up to a point that its definition dominates.
    pub fn add_use(&mut self, value: Value, point: Point) {
        self.latest_use[value] = self.uses.push((point, self.latest_use[value])).into();
    }

    /// The tracked values that have a use.
    pub fn used_values(&self) -> Vec<Value> {
        self.latest_use.iter().filter(|(_, latest)| latest.is_some()).map(|(value, _)| value).collect()
    }

    pub fn trace(&mut self, value: Value) -> &LiveRange {
        let block = self.function[value].block.expand().unwrap_or(self.function.entry());
        let definition = Point { block, index: self.defined_at[value] };
        self.range.segments.clear();
        let mut link = self.latest_use[value];
        while let Some(id) = link.expand() {
            self.range.reach(self.uses[id].0, definition);
            link = self.uses[id].1;
        }
        let mut next = 0;
        while let Some(&segment) = self.range.segments.get(next) {
            next += 1;
            if segment.block != definition.block {
                for &block in self.cfg.predecessors(segment.block) {
                    self.range.reach(Point { block, index: Point::END }, definition);
                }
            }
        }
        &self.range
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;
    use crate::{BinaryOp, Builder, Symbol, Type};

    #[test]
    fn a_value_used_in_a_loop_is_live_all_round_it_but_not_after() {
        let mut builder = Builder::new(Symbol::new(0), &[Type::I1]);
        let (entry, head, exit) = (builder.current_block(), builder.add_block(), builder.add_block());
        let flag = builder.function.parameters[0];
        let outer = builder.binary(BinaryOp::Xor, flag, flag);
        builder.jump(head);
        builder.switch_to(head);
        let inner = builder.binary(BinaryOp::And, outer, outer);
        builder.branch(inner, head, exit);
        let function = builder.finish();
        let cfg = Cfg::new(&function);
        let mut liveness = Liveness::new(&function, &cfg, |_| true);

        assert_eq!(liveness.trace(flag).segments(), [Segment { block: entry, first: 0, last: 0 }]);
        assert_eq!(liveness.trace(inner).segments(), [Segment { block: head, first: 1, last: 1 }]);
        let range = liveness.trace(outer);
        let whole_loop = Segment { block: head, first: 0, last: Point::END };
        assert_eq!(range.segments(), [whole_loop, Segment { block: entry, first: 1, last: Point::END }]);
        assert!(range.is_live_in(head) && !range.is_live_in(entry) && !range.is_live_in(exit));
    }
}
