//! Points each use of a relocated value at the copy that reaches it, in one walk down the dominator tree.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::{Block, Function, Value};

/// The value that each relocate or new phi is a copy of.
pub type Originals = SecondaryMap<Value, PackedOption<Value>>;

pub fn rename(function: &mut Function, cfg: &Cfg, dominators: &Dominators, originals: &Originals) {
    let phi_inputs = phi_inputs_by_predecessor(function, cfg);
    let mut newest: SecondaryMap<Value, PackedOption<Value>> = SecondaryMap::new();
    // Each copy that is in scope, with its block and the copy that it hides.
    let mut hidden: Vec<(Block, Value, PackedOption<Value>)> = Vec::new();
    for &block in dominators.preorder() {
        while let Some((_, original, older)) = hidden.pop_if(|&mut (home, ..)| !dominators.dominates(home, block)) {
            newest[original] = older;
        }
        for &value in &function.blocks[block].instructions {
            let data = &mut function.values[value];
            if let Some(original) = originals[value].expand() {
                hidden.push((block, original, std::mem::replace(&mut newest[original], value.into())));
            } else if !data.is_phi() {
                data.operands.iter_mut().for_each(|operand| update(operand, &newest));
            }
        }
        for &(phi, position) in &phi_inputs[block] {
            update(&mut function[phi].operands[position], &newest);
        }
    }
}

fn update(operand: &mut Value, newest: &SecondaryMap<Value, PackedOption<Value>>) {
    *operand = newest[*operand].expand().unwrap_or(*operand);
}

/// For each block, the phis of references that read an operand at its end, and which operand.
pub fn phi_inputs_by_predecessor(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Vec<(Value, usize)>> {
    let mut inputs: SecondaryMap<Block, Vec<(Value, usize)>> = SecondaryMap::new();
    for &block in cfg.reverse_postorder() {
        for &phi in function.phis(block).iter().filter(|&&phi| function[phi].ty.is_relocatable()) {
            for (position, &predecessor) in function[phi].blocks.iter().enumerate() {
                inputs[predecessor].push((phi, position));
            }
        }
    }
    inputs
}
