//! Puts each tail call directly before its `ret`, so that no pass has to work out what tail position is.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::edit::remove_unreachable_blocks;
use crate::{Block, CastOp, Context, Effect, Function, Op, TailCall, Type, Value, ValueData};

/// A `tail call` that turns out not to be in tail position becomes a plain call.
pub fn return_directly(context: &Context, function: &mut Function) {
    let mut has_cut_edges = false;
    for block in function.layout.clone() {
        for position in 0..function[block].instructions.len() {
            let call = function[block].instructions[position];
            if !function[call].is_tail_call() {
                continue;
            }
            // A `musttail` call must stand before its `ret` as it is written.
            let is_allowed = |&exit: &Value| {
                function[exit].op == Op::Return
                    || function[call].call().is_some_and(|it| it.tail == Some(TailCall::Convention))
            };
            if let Some(exit) = return_after(context, function, block, position).filter(is_allowed) {
                has_cut_edges |= end_with_return(context, function, block, position, exit);
                break;
            }
            if let Op::Call(call) = &mut function[call].op {
                call.tail.take_if(|tail| *tail == TailCall::Convention);
            }
        }
    }
    if has_cut_edges {
        remove_unreachable_blocks(function);
    }
}

/// What follows the call with nothing of effect between: a `ret` of its result or of nothing, or as in LLVM an `unreachable`.
fn return_after(context: &Context, function: &Function, mut block: Block, position: usize) -> Option<Value> {
    let call = function[block].instructions[position];
    let (mut result, mut from, mut start) = (vec![call], block, position + 1);
    let is_hint =
        |data| ["llvm.lifetime.end", "llvm.assume"].iter().any(|it| context.callee_name(data).starts_with(it));
    let (ty, returned) = (function[call].ty, result_of(context, function));
    // For each aggregate that is being put together again from the result's members, which of them it has.
    let mut rebuilt: FxHashMap<Value, BTreeSet<u32>> = FxHashMap::default();
    // A path through more blocks than the function has is a cycle, and reaches no `ret`.
    for _ in 0..function.layout.len() {
        for &value in &function[block].instructions[start..] {
            let data = &function[value];
            match data.op {
                Op::Phi => result.extend(data.incoming_from(from).filter(|it| result.contains(it)).map(|_| value)),
                Op::Cast(CastOp::Bitcast) if result.contains(&data.operands[0]) && data.ty == function[call].ty => {
                    result.push(value);
                }
                Op::InsertValue { ref path } if let ([index], &[whole, member]) = (&path[..], &data.operands[..]) => {
                    let mut members = rebuilt.remove(&whole).unwrap_or_default();
                    let is_same = matches!(&function[member].op, Op::ExtractValue { path: from } if from == path)
                        && result.contains(&function[member].operands[0]);
                    _ = if is_same { members.insert(*index) } else { members.remove(index) };
                    result.extend(
                        (data.ty == ty && members.len() as u64 == context.types.member_count(ty)).then_some(value),
                    );
                    rebuilt.insert(value, members);
                }
                Op::Call(_) if is_hint(data) && data.blocks.is_empty() => {}
                Op::Binary(_)
                | Op::Cast(_)
                | Op::IntCompare(_)
                | Op::Select
                | Op::Gep { .. }
                | Op::ExtractValue { .. }
                    if data.effect() <= Effect::Removable => {}
                Op::Unreachable => return [Type::Void, ty].contains(&returned).then_some(value),
                Op::Jump => (from, block, start) = (block, data.blocks[0], 0),
                Op::Return => {
                    let is_undefined =
                        |returned| function.is_undefined(returned) && function[returned].ty == function[call].ty;
                    return data.operands.iter().all(|it| result.contains(it) || is_undefined(*it)).then_some(value);
                }
                _ => return None,
            }
        }
    }
    None
}

/// Replaces what follows the call with a `ret` in the place of `exit`. Returns whether the block had a successor.
fn end_with_return(context: &Context, function: &mut Function, block: Block, position: usize, exit: Value) -> bool {
    let successor = function.successors(block).first().copied();
    for phi in successor.map_or(Vec::new(), |successor| function.phis(successor).to_vec()) {
        (function[phi].blocks, function[phi].operands) =
            function[phi].incoming().filter(|&(from, _)| from != block).unzip();
    }
    let result = [function[block].instructions[position]];
    let exit =
        ValueData::new(Op::Return, Type::Void, &result[..usize::from(result_of(context, function) != Type::Void)])
            .with_origin(&function[exit]);
    for dropped in function[block].instructions.split_off(position + 1) {
        function[dropped].block = None.into();
    }
    function.append(block, exit);
    successor.is_some()
}

fn result_of(context: &Context, function: &Function) -> Type {
    context.signature(function.symbol).map_or(Type::Void, |signature| signature.result)
}
