//! Gives each invoke two successors of its own, which is where its result and its relocates go.

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, split_edge};
use sidle_ir::{Block, Constant, Function, Op, Type};

/// Returns whether it added blocks.
pub fn isolate_edges(function: &mut Function, cfg: &Cfg) -> bool {
    let block_count = function.layout.len();
    let mut substitution = Substitution::default();
    for &block in cfg.reverse_postorder() {
        let predecessors = cfg.predecessors(block);
        let is_invoke = |function: &Function, from: Block| function[function.terminator(from)].call().is_some();
        if predecessors.len() < 2 || !predecessors.iter().any(|&from| is_invoke(function, from)) {
            continue;
        }
        let first = function[block].instructions[function.phis(block).len()];
        let pad = matches!(function[first].op, Op::LandingPad { .. }).then(|| function[first].clone());
        let mut own_pads = Vec::new();
        for &from in predecessors {
            if is_invoke(function, from) {
                let middle = split_edge(function, from, block);
                if let Some(pad) = &pad {
                    let own_pad = function.create(middle, pad.clone());
                    function[middle].instructions.insert(0, own_pad);
                    own_pads.push((middle, own_pad));
                }
            }
        }
        match pad {
            // No phi may merge tokens.
            Some(pad) if pad.ty == Type::Token => {
                substitution.replace(first, function.constant(pad.ty, Constant::Zero))
            }
            Some(_) => {
                function[first].op = Op::Phi;
                (function[first].blocks, function[first].operands) = own_pads.into_iter().unzip();
            }
            None => {}
        }
    }
    substitution.apply(function);
    function.layout.len() > block_count
}
