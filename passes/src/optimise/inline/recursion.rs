//! Halves the calls of a small recursive function by inlining it into itself once. One that branches out also tests
//! for its base case before each call, since most calls of a tree walk reach a leaf.

use sidle_ir::analysis::{Cfg, cold_blocks};
use sidle_ir::edit::drop_dead_edges;
use sidle_ir::{Call, Callee, Context, Function, Op, Type, Value, ValueData};

use super::cost::{Size, frame_bytes};
use super::legality::{allows_inlining, can_be_copied};
use super::locations::TextScopes;
use super::splice::inline_calls;
use crate::optimise::effects::is_removable;

/// How much all the copies may add.
const MAX_GROWTH: u32 = 130;
/// The most instructions on the way through a base case.
const MAX_BASE_CASE: usize = 10;

/// Returns whether it changed the function.
pub fn inline_into_itself(context: &Context, scopes: &TextScopes, function: &mut Function) -> bool {
    let calls = own_calls(context, function);
    // Each copy would bring its allocas, of which a frame then uses only one set at a time.
    if calls.is_empty() || !can_be_copied(context, function) || frame_bytes(context, function) > 0 {
        return false;
    }
    let size = Size::of(function, &cold_blocks(context, function, &Cfg::new(function)));
    let is_small = size.is_within(MAX_GROWTH / calls.len() as u32);
    let base_case = if calls.len() > 1 { base_case(function, calls[0]) } else { None };
    if is_small {
        inline_at_own_calls(context, scopes, function, &function.clone());
    }
    if let Some(base_case) = &base_case {
        inline_at_own_calls(context, scopes, function, base_case);
    }
    is_small || base_case.is_some()
}

fn own_calls(context: &Context, function: &Function) -> Vec<Value> {
    let takes_invokes = context.has_plain_pads(function);
    let is_own = |&call: &Value| {
        let data = &function[call];
        data.direct_callee() == Some(function.symbol)
            && (takes_invokes || !data.is_terminator())
            && !data.is_tail_call()
    };
    function
        .instructions()
        .filter(is_own)
        .filter(|&call| allows_inlining(context, function, call, function.symbol))
        .collect()
}

fn inline_at_own_calls(context: &Context, scopes: &TextScopes, function: &mut Function, body: &Function) {
    let calls = own_calls(context, function);
    inline_calls(context, scopes, function, calls.into_iter().map(|call| (call, body)).collect());
}

/// A function that does the same as this one: its first test and its quick way out, or else a call like `model`.
fn base_case(function: &Function, model: Value) -> Option<Function> {
    let test = function.terminator(function.entry());
    if !matches!(function[test].op, Op::Branch) {
        return None;
    }
    let slow_side = 1 - (0..2).find(|&side| returns_quickly(function, side))?;
    let mut quick = function.clone();
    let slow = quick.add_block();
    quick[test].blocks[slow_side] = slow;
    // The call has no location of its own, so that it takes that of the call it replaces and adds no frame.
    let (result, mut details) =
        (function[model].ty, Call::new(Callee::Direct(function.symbol), function.parameters.len()));
    details.attributes.carried.clone_from(&function[model].call()?.attributes.carried);
    let call = quick.append(slow, ValueData::new(Op::Call(Box::new(details)), result, &function.parameters));
    quick.append(slow, ValueData::new(Op::Return, Type::Void, (result != Type::Void).then_some(call).as_slice()));
    drop_dead_edges(&mut quick);
    Some(quick)
}

/// Whether one side of the first test leads straight to a return, with no effect on the way.
fn returns_quickly(function: &Function, side: usize) -> bool {
    let path = std::iter::successors(Some(function.successors(function.entry())[side]), |&block| {
        function.successors(block).first().copied()
    });
    let instructions = std::iter::once(function.entry()).chain(path).flat_map(|block| &function[block].instructions);
    let first_test = function.terminator(function.entry());
    let is_quiet =
        |value: Value| value == first_test || matches!(function[value].op, Op::Jump) || is_removable(function, value);
    let end = instructions.take(MAX_BASE_CASE).find(|&&value| !is_quiet(value));
    end.is_some_and(|&end| matches!(function[end].op, Op::Return))
}
