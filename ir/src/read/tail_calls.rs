//! Puts each tail call directly before its `ret`, so that no pass has to work out what tail position is.

use crate::edit::remove_unreachable_blocks;
use crate::{Block, CastOp, Context, Function, Op, TailCall, Type, Value, ValueData};

/// A `tail call` that turns out not to be in tail position becomes a plain call.
pub fn return_directly(context: &Context, function: &mut Function) {
    let mut has_cut_edges = false;
    for block in function.layout.clone() {
        for position in 0..function[block].instructions.len() {
            let call = function[block].instructions[position];
            if !function[call].is_tail_call() {
                continue;
            }
            if let Some(exit) = return_after(context, function, block, position) {
                has_cut_edges |= end_with_return(function, block, position, exit);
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

/// The `ret` that follows the call with nothing of effect between, and returns its result or nothing.
fn return_after(context: &Context, function: &Function, mut block: Block, position: usize) -> Option<Value> {
    let call = function[block].instructions[position];
    let (mut result, mut from, mut start) = (vec![call], block, position + 1);
    let ends_a_lifetime = |data| context.callee_name(data).starts_with("llvm.lifetime.end");
    // A path through more blocks than the function has is a cycle, and reaches no `ret`.
    for _ in 0..function.layout.len() {
        for &value in &function[block].instructions[start..] {
            let data = &function[value];
            match data.op {
                Op::Phi => result.extend(data.incoming_from(from).filter(|it| result.contains(it)).map(|_| value)),
                Op::Cast(CastOp::Bitcast) if result.contains(&data.operands[0]) && data.ty == function[call].ty => {
                    result.push(value);
                }
                Op::Call(_) if ends_a_lifetime(data) && data.blocks.is_empty() => {}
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

/// Replaces what follows the call with a `ret` like `exit`. Returns whether the block had a successor.
fn end_with_return(function: &mut Function, block: Block, position: usize, exit: Value) -> bool {
    let successor = function.successors(block).first().copied();
    for phi in successor.map_or(Vec::new(), |successor| function.phis(successor).to_vec()) {
        (function[phi].blocks, function[phi].operands) =
            function[phi].incoming().filter(|&(from, _)| from != block).unzip();
    }
    let result = [function[block].instructions[position]];
    let exit = ValueData::new(Op::Return, Type::Void, &result[..function[exit].operands.len().min(1)])
        .with_origin(&function[exit]);
    for dropped in function[block].instructions.split_off(position + 1) {
        function[dropped].block = None.into();
    }
    function.append(block, exit);
    successor.is_some()
}
