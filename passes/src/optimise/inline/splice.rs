//! Puts copies of callees in place of calls.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use sidle_ir::edit::{drop_dead_edges, hand_over_successors};
use sidle_ir::{Block, Call, Context, Function, Op, TailCall, Type, Value, ValueData};

use super::locations::{Frames, TextScopes};
use super::unwinding::Invoked;
use crate::optimise::frame::{ByValue, clear_roots};

/// The body to put in place of each call.
type Bodies<'a> = FxHashMap<Value, &'a Function>;

pub fn inline_calls(context: &Context, scopes: &TextScopes, function: &mut Function, callees: Bodies) {
    if callees.is_empty() {
        return;
    }
    let (values, blocks, allocas, edges_died) = Default::default();
    let mut splicer = Splicer { context, scopes, values, blocks, allocas, edges_died };
    let mut invoked = Vec::new();
    for block in function.layout.clone() {
        if !function[block].instructions.iter().any(|value| callees.contains_key(value)) {
            continue;
        }
        let mut current = block;
        for value in std::mem::take(&mut function[block].instructions) {
            let Some(callee) = callees.get(&value) else {
                function[value].block = current.into();
                function[current].instructions.push(value);
                continue;
            };
            let (exits, first_alloca) = (function[value].blocks.clone(), splicer.allocas.len());
            current = splicer.splice(function, current, value, callee);
            if let [normal, pad] = exits[..] {
                function.append(current, ValueData::jump(normal).with_origin(&function[value]));
                let blocks = callee.layout.iter().map(|&own| splicer.blocks[own].unwrap()).collect();
                invoked.push(Invoked { site: block, pad, blocks, allocas: splicer.allocas[first_alloca..].to_vec() });
                splicer.edges_died = true;
            }
        }
        hand_over_successors(function, block, current);
    }
    invoked.into_iter().for_each(|invoked| invoked.unwind_to_pad(context, function));
    let entry = function.entry();
    function[entry].instructions.splice(0..0, splicer.allocas);
    if splicer.edges_died {
        drop_dead_edges(function);
    }
}

/// The maps are from the current callee to the caller. Each entry is written before it is read, so none is cleared.
struct Splicer<'a> {
    context: &'a Context,
    scopes: &'a TextScopes,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    /// These go to the caller's entry, or a call in a loop would grow the frame.
    allocas: Vec<Value>,
    edges_died: bool,
}

impl Splicer<'_> {
    /// Ends `current` with a jump to a copy of the callee. Returns the block that it returns to, where the call has
    /// become the phi of the results.
    fn splice(&mut self, function: &mut Function, current: Block, call: Value, callee: &Function) -> Block {
        let site = &function[call].clone();
        let first_alloca = self.allocas.len();
        self.pass_arguments(function, current, site, callee);
        callee.layout.iter().for_each(|&block| self.blocks[block] = function.add_block().into());
        let after = function.add_block();
        function.append(current, ValueData::jump(self.blocks[callee.entry()].unwrap()).with_origin(site));

        let mut frames = Frames::new(self.scopes, function, site, callee);
        for &block in &callee.layout {
            let end = end_of_frame(self.context, callee, block).filter(|_| !site.is_tail_call());
            for &value in &callee[block].instructions {
                if end == Some(value) {
                    clear_roots(
                        self.context,
                        function,
                        self.blocks[block].unwrap(),
                        &self.allocas[first_alloca..],
                        site,
                    );
                }
                self.copy(function, callee, value, &mut frames);
            }
        }
        let mut result = ValueData::new(Op::Phi, site.ty, &[]).with_origin(site);
        let mut follows_tail_call = false;
        for value in callee.instructions().filter(|&value| !matches!(callee[value].op, Op::Alloca { .. })) {
            let copy = self.values[value].unwrap();
            self.translate_operands(function, callee, copy);
            match function[copy].op {
                Op::Return if follows_tail_call => self.return_from_caller(function, copy),
                Op::Return => {
                    let block = function[copy].block;
                    result.blocks.extend(block.expand());
                    result.operands.extend(function[copy].operands.first().copied());
                    function[copy] = ValueData { block, ..ValueData::jump(after).with_origin(site) };
                }
                Op::Call(ref mut inner) => inner.tail = tail_within(site, inner.tail),
                Op::LandingPad { .. } | Op::Resume => function.personality = callee.personality,
                _ => {}
            }
            follows_tail_call = function[copy].is_tail_call();
        }
        self.edges_died |= result.blocks.is_empty();
        if site.ty != Type::Void {
            result.block = after.into();
            function[after].instructions.push(call);
        }
        function[call] = result;
        after
    }

    fn pass_arguments(&mut self, function: &mut Function, current: Block, site: &ValueData, callee: &Function) {
        callee.parameters.iter().zip(site.arguments()).for_each(|(&from, &to)| self.values[from] = to.into());
        for parameter in ByValue::parameters_of(self.context, callee) {
            let own = parameter.create_alloca(function, site);
            parameter.append_copy(function, current, [own, site.operands[parameter.position]], site);
            self.allocas.push(own);
            self.values[callee.parameters[parameter.position]] = own.into();
        }
    }

    /// A function that returns nothing may end in a tail call that gives something.
    fn return_from_caller(&self, function: &mut Function, exit: Value) {
        if self.context.signature(function.symbol).is_some_and(|signature| signature.result == Type::Void) {
            function[exit].operands.clear();
        }
    }

    fn copy(&mut self, function: &mut Function, callee: &Function, value: Value, frames: &mut Frames) {
        let mut data = callee[value].clone();
        data.location = frames.locate(function, &data).into();
        data.blocks.iter_mut().for_each(|block| *block = self.blocks[*block].unwrap());
        let copy = if matches!(data.op, Op::Alloca { .. }) {
            let alloca = function.create(function.entry(), data);
            function.carried_allocas.extend(callee.carried_allocas.get(&value).map(|&carried| (alloca, carried)));
            // Its count is a constant, and is needed for clearing it.
            self.translate_operands(function, callee, alloca);
            self.allocas.push(alloca);
            alloca
        } else {
            function.append(self.blocks[data.block.unwrap()].unwrap(), data)
        };
        function.carried_notes.extend(callee.carried_notes.get(&value).map(|note| (copy, note.clone())));
        self.values[value] = copy.into();
    }

    fn translate_operands(&self, function: &mut Function, callee: &Function, copy: Value) {
        for position in 0..function[copy].operands.len() {
            let operand = function[copy].operands[position];
            function[copy].operands[position] = match callee.as_constant(operand) {
                Some(constant) => function.constant(callee[operand].ty, constant.clone()),
                None => self.values[operand].unwrap(),
            };
        }
    }
}

/// The instruction of the block from which on the function's allocas are not needed, if it returns.
fn end_of_frame(context: &Context, function: &Function, block: Block) -> Option<Value> {
    let takes_copy = |call: &Call| {
        (0..call.argument_count as usize).any(|at| context.call_has(call, |has| has.by_value(at).is_some()))
    };
    match function[block].instructions[..] {
        [.., last, _] if function[last].call().is_some_and(|call| call.tail.is_some() && !takes_copy(call)) => {
            Some(last)
        }
        [.., exit] if function[exit].op == Op::Return => Some(exit),
        _ => None,
    }
}

/// What a callee's tail call is once it is inlined at `site`. Only two `musttail`s show that the first caller's
/// prototype suits the last callee; otherwise all three have a convention that needs no such match.
fn tail_within(site: &ValueData, inner: Option<TailCall>) -> Option<TailCall> {
    match (site.call()?.tail?, inner?) {
        (TailCall::Must, TailCall::Must) => Some(TailCall::Must),
        _ => Some(TailCall::Convention),
    }
}
