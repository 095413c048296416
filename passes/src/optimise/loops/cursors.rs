//! Strength reduction: an address that takes a multiplication in each iteration becomes a derived pointer that steps, a
//! *cursor* (Allen, Cocke and Kennedy, "Reduction of Operator Strength", 1981).
//!
//! The machine scales an index by 1, 2, 4 or 8 for nothing, so those addresses stay; so does one whose index has another
//! use, such as a bounds check, since its multiplication would stay too.

use cranelift_entity::SecondaryMap;
use sidle_ir::analysis::Loop;
use sidle_ir::edit::Substitution;
use sidle_ir::{BinaryOp, Block, Context, Function, Op, Type, Value, ValueData};

use super::Nest;
use crate::optimise::immediates::is_offset_from_null;

/// Each takes a register, and its base must stay live beside it.
const MAX_CURSORS: usize = 3;
const MAX_STEPS: usize = 4;

pub fn introduce_cursors(context: &Context, function: &mut Function) {
    let multiplies = |value| {
        let offset = context.types.offset_of(function, value);
        offset.is_some_and(|offset| offset.scaled.iter().any(|&(index, scale)| may_multiply(function, index, scale)))
    };
    if !function.instructions().any(multiplies) {
        return;
    }
    let Some(nest) = Nest::of(context, function) else { return };
    let mut uses = SecondaryMap::<Value, u32>::new();
    function.instructions().flat_map(|value| &function[value].operands).for_each(|&operand| uses[operand] += 1);
    let mut substitution = Substitution::default();
    for id in nest.workable(function) {
        let Some(latch) = nest.only_latch(id) else { continue };
        let finder = Finder { context, function, nest: &nest, uses: &uses, id, latch };
        let every_iteration = nest.own_blocks[id].iter().filter(|&&block| nest.dominators.dominates(block, latch));
        let addresses = every_iteration.flat_map(|&block| &function[block].instructions);
        let linear: Vec<LinearAddress> =
            addresses.filter_map(|&address| finder.linear_address(address)).take(MAX_CURSORS).collect();
        if !linear.is_empty() {
            let preheader = nest.preheader(function, id);
            linear.iter().for_each(|it| substitution.replace(it.address, it.cursor(function, preheader, latch)));
        }
    }
    substitution.apply(function);
}

fn is_free(scale: i64) -> bool {
    matches!(scale, 1 | 2 | 4 | 8)
}

/// A quick test, to spare most functions the analyses.
fn may_multiply(function: &Function, index: Value, scale: i64) -> bool {
    !is_free(scale) || matches!(function[index].op, Op::Binary(_))
}

/// An address that is a linear function of a counter.
struct LinearAddress {
    address: Value,
    counter: Value,
    increment: Value,
    /// What is done to the counter to make a count of bytes, last first, each with its invariant operand.
    steps: Vec<(BinaryOp, Value)>,
    scale: i64,
    displacement: i64,
}

struct Finder<'a> {
    context: &'a Context,
    function: &'a Function,
    nest: &'a Nest,
    uses: &'a SecondaryMap<Value, u32>,
    id: Loop,
    latch: Block,
}

impl Finder<'_> {
    fn varies(&self, value: Value) -> bool {
        self.nest.is_defined_in(self.function, self.id, value)
    }

    /// The operation, the operand that varies and the one that does not.
    fn linear_step(&self, value: Value) -> Option<(BinaryOp, Value, Value)> {
        use BinaryOp::*;
        let data = &self.function[value];
        let (&Op::Binary(op), &[left, right]) = (&data.op, &data.operands[..]) else { return None };
        match (op, self.varies(left), self.varies(right)) {
            (Add | Sub | Mul | Shl, true, false) => Some((op, left, right)),
            (Add | Mul, false, true) => Some((op, right, left)),
            _ => None,
        }
    }

    fn linear_address(&self, address: Value) -> Option<LinearAddress> {
        let function = self.function;
        let offset = self.context.types.offset_of(function, address)?;
        let [(mut index, scale)] = offset.scaled[..] else { return None };
        if function[index].ty != Type::I64
            || function[address].ty.is_vector()
            || self.varies(function[address].operands[0])
            || is_offset_from_null(function, address)
        {
            return None;
        }
        let mut steps = Vec::new();
        while !function[index].is_phi() {
            let (op, inner, fixed) =
                self.linear_step(index).filter(|_| self.uses[index] == 1 && steps.len() < MAX_STEPS)?;
            steps.push((op, fixed));
            index = inner;
        }
        let is_counter = function[index].block == self.nest.loops.header(self.id).into();
        let next = function[index].incoming_from(self.latch).filter(|_| is_counter)?;
        let (_, _, increment) = self.linear_step(next).filter(|&(op, from, _)| (op, from) == (BinaryOp::Add, index))?;
        let pays = !is_free(scale) || steps.iter().any(|(op, _)| matches!(op, BinaryOp::Mul | BinaryOp::Shl));
        pays.then_some(LinearAddress {
            address,
            counter: index,
            increment,
            steps,
            scale,
            displacement: offset.constant,
        })
    }
}

impl LinearAddress {
    /// Makes the phi that has the address's value in each iteration.
    fn cursor(&self, function: &mut Function, preheader: Block, latch: Block) -> Value {
        let (ty, base) = (function[self.address].ty, function[self.address].operands[0]);
        let scaling = [(BinaryOp::Mul, self.scale), (BinaryOp::Add, self.displacement)]
            .map(|(op, constant)| (op, function.int(Type::I64, constant)));
        let mut start = function[self.counter].incoming_from(preheader).expect("the preheader leads to the header");
        let mut stride = self.increment;
        for &(op, fixed) in self.steps.iter().rev().chain(&scaling) {
            let mut apply = |to| {
                function.insert_before_terminator(preheader, ValueData::new(Op::Binary(op), Type::I64, &[to, fixed]))
            };
            start = apply(start);
            stride = if matches!(op, BinaryOp::Mul | BinaryOp::Shl) { apply(stride) } else { stride };
        }
        let advance = |pointer, bytes| ValueData::new(Op::Gep { element: Type::I8 }, ty, &[pointer, bytes]);
        let first = function.insert_before_terminator(preheader, advance(base, start));
        let header = function[self.counter].block.unwrap();
        let cursor = function.create(header, ValueData::new(Op::Phi, ty, &[first]).with_blocks(&[preheader, latch]));
        function[header].instructions.insert(0, cursor);
        let next = function.insert_before_terminator(latch, advance(cursor, stride));
        function[cursor].operands.push(next);
        cursor
    }
}
