//! Proves a loop short by running its counter: a constant start, a constant step and a constant bound.

use sidle_ir::analysis::{Loop, only_value};
use sidle_ir::{BinaryOp, Block, Function, Value};

use super::Graph;

/// How often the loop's header runs at most, if that is no more than `limit`.
pub fn trip_count(function: &Function, graph: &Graph, id: Loop, limit: u32) -> Option<u32> {
    let Graph { cfg, dominators, loops, .. } = graph;
    let header = loops.header(id);
    let latch = only_value(loops.latches(cfg, id))?;
    [header, latch].into_iter().filter(|&block| dominators.dominates(header, block)).find_map(|exiting| {
        let (left, stays, right) = loops.staying_test(function, id, exiting)?;
        [(left, stays, right), (right, stays.swapped(), left)].into_iter().find_map(|(tested, stays, bound)| {
            let (counter, bound) = (Counter::recognise(function, tested, header, latch)?, function.as_int(bound)?);
            (0..limit).find(|&iteration| !stays.holds(counter.at(iteration), bound)).map(|last| last + 1)
        })
    })
}

/// A value that changes by the same amount in each iteration.
struct Counter {
    first: i64,
    step: i64,
    unused_bits: u32,
}

impl Counter {
    /// `tested` is a phi of the header, or that phi plus a constant.
    fn recognise(function: &Function, tested: Value, header: Block, latch: Block) -> Option<Counter> {
        let (phi, lead) = plus_constant(function, tested).unwrap_or((tested, 0));
        let data = &function[phi];
        if !data.is_phi() || data.block.expand() != Some(header) || data.operands.len() != 2 {
            return None;
        }
        let (_, step) = plus_constant(function, data.incoming_from(latch)?).filter(|&(stepped, _)| stepped == phi)?;
        let (_, start) = data.incoming().find(|&(from, _)| from != latch)?;
        let unused_bits = 64u32.checked_sub(data.ty.int_bits()?)?;
        Some(Counter { first: function.as_int(start)?.wrapping_add(lead), step, unused_bits })
    }

    /// Sign-extended, as constants are; that keeps the unsigned order too.
    fn at(&self, iteration: u32) -> i64 {
        self.first.wrapping_add(self.step.wrapping_mul(iteration.into())) << self.unused_bits >> self.unused_bits
    }
}

fn plus_constant(function: &Function, value: Value) -> Option<(Value, i64)> {
    let minus_constant =
        || function.with_constant(value, BinaryOp::Sub).map(|(from, taken)| (from, taken.wrapping_neg()));
    function.with_constant(value, BinaryOp::Add).or_else(minus_constant)
}
