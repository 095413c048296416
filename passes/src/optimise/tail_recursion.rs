//! Turns a function's tail calls of itself into a loop.
//!
//! A tail call never uses its caller's allocas, so all iterations share one set.

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, hand_over_successors, remove_trivial_phis};
use sidle_ir::{Block, Callee, Context, Function, Op, Value, ValueData};

use super::frame::{ByValue, clear_roots};
use super::inline::{has_portable_body, is_plain_call};

pub fn loop_tail_calls(context: &Context, function: &mut Function) {
    let own_call = |&block: &Block| {
        let &[.., call, _] = &function[block].instructions[..] else { return None };
        let details = function[call].call().filter(|details| details.tail.is_some())?;
        (details.callee == Callee::Direct(function.symbol) && is_plain_call(context, function, call, function.symbol))
            .then_some(call)
    };
    let calls: Vec<Value> = function.layout.iter().filter_map(own_call).collect();
    if calls.is_empty() || !has_portable_body(context, function) {
        return;
    }
    let (entry, header) = (function.entry(), split_entry(function));
    let origin = function[calls[0]].clone();
    // An argument may lie in a parameter that another is about to overwrite, so each is copied to a spare alloca first.
    let copied: Vec<(ByValue, Value)> =
        ByValue::parameters_of(context, function).map(|it| (it, it.create_alloca(function, &origin))).collect();
    function[entry].instructions.splice(0..0, copied.iter().map(|&(_, spare)| spare));
    let phis = merge_parameters(function, header, |position| copied.iter().all(|(it, _)| it.position != position));
    let allocas = function[entry].instructions.clone();
    for call in calls {
        let (site, block) = (function[call].clone(), function[call].block.unwrap());
        let kept = function[block].instructions.len() - 2;
        for gone in function[block].instructions.split_off(kept) {
            function[gone].block = None.into();
        }
        let changed =
            copied.iter().map(|&(it, spare)| (it, site.operands[it.position], spare, function.parameters[it.position]));
        let changed: Vec<_> = changed.filter(|&(_, argument, _, parameter)| argument != parameter).collect();
        for &(it, argument, spare, _) in &changed {
            it.append_copy(function, block, [spare, argument], &site);
        }
        for &(it, _, spare, parameter) in &changed {
            it.append_copy(function, block, [parameter, spare], &site);
        }
        clear_roots(context, function, block, &allocas, &site);
        function.append(block, ValueData::jump(header).with_origin(&site));
        for &(position, phi) in &phis {
            function[phi].operands.push(site.operands[position]);
            function[phi].blocks.push(block);
        }
    }
    remove_trivial_phis(function, &Cfg::new(function), Substitution::default());
}

/// Moves all but the entry block's allocas to a new block, and returns that.
fn split_entry(function: &mut Function) -> Block {
    let (entry, header) = (function.entry(), function.add_block());
    function.layout[1..].rotate_right(1);
    let is_alloca = |&value: &Value| matches!(function[value].op, Op::Alloca { .. });
    let (allocas, rest): (Vec<Value>, Vec<Value>) =
        function[entry].instructions.iter().partition(|value| is_alloca(value));
    rest.iter().for_each(|&value| function[value].block = header.into());
    (function[entry].instructions, function[header].instructions) = (allocas, rest);
    hand_over_successors(function, entry, header);
    function.append(entry, ValueData::jump(header));
    header
}

/// Puts a phi in the place of each parameter that `varies`. Returns each phi with its parameter's position.
fn merge_parameters(function: &mut Function, header: Block, varies: impl Fn(usize) -> bool) -> Vec<(usize, Value)> {
    let (mut phis, mut renamed) = (Vec::new(), Substitution::default());
    for position in (0..function.parameters.len()).filter(|&position| varies(position)) {
        let parameter = function.parameters[position];
        let phi = ValueData::new(Op::Phi, function[parameter].ty, &[parameter]).with_blocks(&[function.entry()]);
        let phi = function.create(header, phi);
        renamed.replace(parameter, phi);
        phis.push((position, phi));
    }
    renamed.apply(function);
    function[header].instructions.splice(0..0, phis.iter().map(|&(_, phi)| phi));
    phis
}
