//! Makes a jump of a throw that its own function catches, and a plain call of an invoke that cannot throw.
//!
//! The thrown object is then an input of a phi, so it need not escape.

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{caught_at, drop_dead_edges, drop_unwind_edge, hoist_caught, redirect};
use sidle_ir::{Block, Blocks, Context, Function, Op, Type, Value, ValueData};

pub fn catch_throws(context: &Context, function: &mut Function) {
    if !context.has_plain_pads(function) {
        return;
    }
    hoist_caught(function);
    for block in function.layout.clone() {
        let last = function.terminator(block);
        if function[last].unwind_target().is_some() && !context.may_unwind(function, last) {
            drop_unwind_edge(function, block);
        }
    }
    let cfg = drop_dead_edges(function);
    for &block in cfg.reverse_postorder() {
        if function.landing_pad(block).is_some() {
            jump_into_handler(context, function, &cfg, block);
        }
    }
    drop_dead_edges(function);
}

/// The block becomes a plain handler. The invokes of other functions get a new pad, which jumps to it as the throws do.
fn jump_into_handler(context: &Context, function: &mut Function, cfg: &Cfg, handler: Block) {
    let is_throw = |&from: &Block| {
        let invoke = &function[function.terminator(from)];
        context.is_throw(invoke) && matches!(invoke.operands[..], [thrown] if function[thrown].ty == Type::REF)
    };
    let (throws, others): (Blocks, Blocks) = cfg.predecessors(handler).iter().copied().partition(is_throw);
    if throws.is_empty() {
        return;
    }
    let mut thrown: Vec<(Block, Value)> = Vec::new();
    for from in throws {
        let invoke = function.terminator(from);
        thrown.push((from, function[invoke].operands[0]));
        function[invoke] = ValueData { block: from.into(), ..ValueData::jump(handler).with_origin(&function[invoke]) };
    }
    let caught = caught_at(function, handler);
    let phis = function.phis(handler).to_vec();
    let landing_pad = function[handler].instructions.remove(phis.len());
    function[landing_pad].block = None.into();
    if !others.is_empty() {
        let pad = function.add_block();
        others.iter().for_each(|&from| redirect(function, from, handler, pad));
        for phi in phis {
            let by_throw = |&(from, _): &(Block, Value)| function[function.terminator(from)].op == Op::Jump;
            let (mut kept, moved): (Vec<_>, Vec<_>) = function[phi].incoming().partition(by_throw);
            let (blocks, operands) = moved.into_iter().unzip();
            kept.push((pad, function.append(pad, ValueData { blocks, operands, ..function[phi].clone() })));
            (function[phi].blocks, function[phi].operands) = kept.into_iter().unzip();
        }
        function.append(pad, function[landing_pad].clone());
        thrown.push((pad, function.append(pad, function[caught].clone())));
        function.append(pad, ValueData::jump(handler).with_origin(&function[landing_pad]));
    }
    function[caught].op = Op::Phi;
    (function[caught].blocks, function[caught].operands) = thrown.into_iter().unzip();
}
