//! Runs most iterations of a counted loop in a copy that has none of its tests.
//!
//! If every way out compares the counter with an invariant bound, then all of them stay in while the counter is below
//! the least bound. The copy takes several iterations at a time up to there. The loop itself takes the rest, so it still
//! leaves, or traps, in the same iteration.

use rustc_hash::FxHashMap;
use sidle_ir::analysis::Loop;
use sidle_ir::{BinaryOp, Block, Context, Function, IntPredicate, Op, Type, Value, ValueData};

use super::Nest;

const ITERATIONS: i64 = 4;
/// Keeps the arithmetic on the bound from wrapping.
const STEP_LIMIT: i64 = 1 << 32;
/// A loop with a constant bound below this is short enough to need no poll.
const MIN_CONSTANT_BOUND: i64 = 64;

/// A loop with one path from its header to its latch, whose counter goes up by an invariant step.
pub struct CountedLoop {
    id: Loop,
    latch: Block,
    counter: Value,
    step: Value,
    bounds: Vec<Value>,
}

impl CountedLoop {
    pub fn find(function: &Function, nest: &Nest, id: Loop) -> Option<CountedLoop> {
        let (latch, blocks) = (nest.only_latch(id)?, &nest.own_blocks[id]);
        if blocks[1..].iter().any(|&block| !function.phis(block).is_empty()) {
            return None;
        }
        let is_invariant = |value| !nest.is_defined_in(function, id, value);
        function.phis(blocks[0]).iter().find_map(|&counter| {
            let next = function[counter].incoming_from(latch)?;
            let step = match (&function[next].op, &function[next].operands[..]) {
                (Op::Binary(BinaryOp::Add), &[from, step] | &[step, from]) if from == counter => step,
                _ => return None,
            };
            let mut bounds = Vec::new();
            for &block in blocks.iter().filter(|&&block| function[function.terminator(block)].op != Op::Jump) {
                bounds.push(upper_bound(function, nest, id, block, [counter, next])?);
            }
            bounds.dedup();
            let suits = function[counter].ty == Type::I64
                && !bounds.is_empty()
                && bounds.iter().chain([&step]).all(|&value| is_invariant(value))
                && function.as_int(step).is_none_or(|step| (1..STEP_LIMIT).contains(&step))
                && bounds.iter().filter_map(|&bound| function.as_int(bound)).all(|bound| bound >= MIN_CONSTANT_BOUND);
            suits.then_some(CountedLoop { id, latch, counter, step, bounds })
        })
    }

    pub fn prepend_unchecked_copy(&self, context: &Context, function: &mut Function, nest: &Nest) {
        let (header, preheader) = (nest.loops.header(self.id), nest.preheader(function, self.id));
        let copy = function.add_block();
        let (may_enter, last_start) = self.guard(function, preheader);
        let jump = function.terminator(preheader);
        let branch = &mut function[jump];
        (branch.op, branch.operands, branch.blocks) = (Op::Branch, [may_enter][..].into(), [copy, header][..].into());

        let phis = function.phis(header).to_vec();
        let copy_phi = |&phi: &Value| {
            let first = function[phi].incoming_from(preheader).expect("the preheader leads to the header");
            function.append(copy, ValueData::new(Op::Phi, function[phi].ty, &[first]).with_blocks(&[preheader, copy]))
        };
        let copied_phis = Vec::from_iter(phis.iter().map(copy_phi));
        let before = FxHashMap::from_iter(phis.iter().copied().zip(copied_phis.clone()));
        let after = self.copy_iterations(context, function, nest, copy, before);
        for (phi, copied) in phis.into_iter().zip(copied_phis) {
            function[copied].operands.push(after[&phi]);
            function[phi].operands.push(after[&phi]);
            function[phi].blocks.push(copy);
        }
        let origin = function[function.terminator(self.latch)].clone();
        let test = ValueData::new(Op::IntCompare(IntPredicate::Slt), Type::I1, &[after[&self.counter], last_start]);
        let goes_on = function.append(copy, test.with_origin(&origin));
        let branch = ValueData::new(Op::Branch, Type::Void, &[goes_on]).with_blocks(&[copy, header]);
        function.append(copy, branch.with_origin(&origin));
    }

    /// Whether the copy may run at all, and what the counter must be below for it to run again.
    fn guard(&self, function: &mut Function, preheader: Block) -> (Value, Value) {
        let start = function[self.counter].incoming_from(preheader).expect("the preheader leads to the header");
        let [minus_one, zero, iterations, step_limit] =
            [-1, 0, ITERATIONS, STEP_LIMIT].map(|value| function.int(Type::I64, value));
        let mut emit =
            |op, ty, operands: &[Value]| function.insert_before_terminator(preheader, ValueData::new(op, ty, operands));
        let less = || Op::IntCompare(IntPredicate::Slt);
        let mut least = self.bounds[0];
        for &bound in &self.bounds[1..] {
            let is_less = emit(less(), Type::I1, &[bound, least]);
            least = emit(Op::Select, Type::I64, &[is_less, bound, least]);
        }
        let stride = emit(Op::Binary(BinaryOp::Mul), Type::I64, &[self.step, iterations]);
        let last_start = emit(Op::Binary(BinaryOp::Sub), Type::I64, &[least, stride]);
        // With nothing negative, signed and unsigned tests agree.
        let mut holds = emit(less(), Type::I1, &[start, last_start]);
        for ascending in [[minus_one, start], [zero, least], [zero, self.step], [self.step, step_limit]] {
            let also = emit(less(), Type::I1, &ascending);
            holds = emit(Op::Binary(BinaryOp::And), Type::I1, &[holds, also]);
        }
        (holds, last_start)
    }

    /// Takes the header's phis to their values before the iterations, and returns their values after.
    fn copy_iterations(
        &self,
        context: &Context,
        function: &mut Function,
        nest: &Nest,
        copy: Block,
        mut phis: FxHashMap<Value, Value>,
    ) -> FxHashMap<Value, Value> {
        let mut body =
            Vec::from_iter(nest.own_blocks[self.id].iter().flat_map(|&block| function[block].instructions.clone()));
        body.retain(|&value| !function[value].is_phi() && !function[value].is_terminator());
        let mut previous = FxHashMap::<Value, Value>::default();
        for _ in 0..ITERATIONS {
            let mut copies = phis.clone();
            for &value in &body {
                let mut data = function[value].clone();
                if let (Some(&earlier), Some(bytes)) =
                    (previous.get(&value), self.bytes_per_iteration(context, function, nest, value))
                {
                    // An addressing mode absorbs this, so all iterations share one index.
                    (data.op, data.operands) =
                        (Op::Gep { element: Type::I8 }, [earlier, function.int(Type::I64, bytes)][..].into());
                } else {
                    data.operands.iter_mut().for_each(|operand| *operand = *copies.get(operand).unwrap_or(operand));
                }
                copies.insert(value, function.append(copy, data));
            }
            for (&phi, value) in &mut phis {
                let input = function[phi].incoming_from(self.latch).expect("the latch leads to the header");
                *value = *copies.get(&input).unwrap_or(&input);
            }
            previous = copies;
        }
        phis
    }

    /// How far `address` moves in an iteration, if it is the counter's element of an invariant array and that is
    /// constant.
    fn bytes_per_iteration(&self, context: &Context, function: &Function, nest: &Nest, address: Value) -> Option<i64> {
        let [(index, scale)] = context.types.offset_of(function, address)?.scaled[..] else { return None };
        let is_element = index == self.counter && !nest.is_defined_in(function, self.id, function[address].operands[0]);
        function.as_int(self.step).filter(|_| is_element).map(|step| step.wrapping_mul(scale))
    }
}

/// A value such that `block` stays in the loop whenever both `counts` are below it and not negative.
fn upper_bound(function: &Function, nest: &Nest, id: Loop, block: Block, counts: [Value; 2]) -> Option<Value> {
    use IntPredicate::*;
    let (left, staying, right) = nest.loops.staying_test(function, id, block)?;
    let (staying, count, bound) =
        if counts.contains(&left) { (staying, left, right) } else { (staying.swapped(), right, left) };
    (counts.contains(&count) && matches!(staying, Slt | Sle | Ult | Ule | Ne)).then_some(bound)
}
