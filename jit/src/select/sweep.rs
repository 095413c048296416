//! Removes what selection left unused: folded addresses, fused comparisons and the lanes that nothing reads.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::lir::{Body, Op, Virtual};

/// Where a value that may be removed is defined.
#[derive(Clone, Copy)]
enum Definition {
    Pure { block: u32, position: u32 },
    Parameter { block: u32, position: u32 },
}

pub fn remove_dead_code(body: &mut Body) {
    let used = used_values(body);
    for index in 0..body.blocks.len() {
        let block = &mut body.blocks[index];
        block.instructions.retain(|instruction| !instruction.op.is_pure() || used.contains(instruction.defs[0]));
        if matches!(block.terminator().op, Op::Jump) {
            let target = block.successors[0];
            let kept: Vec<bool> = body.blocks[target].parameters.iter().map(|&phi| used.contains(phi)).collect();
            let (jump, mut kept) = (body.blocks[index].instructions.last_mut(), kept.into_iter());
            jump.expect("the jump is still there").uses.retain(|_| kept.next() == Some(true));
        }
    }
    for block in &mut body.blocks {
        block.parameters.retain(|&phi| used.contains(phi));
    }
}

fn used_values(body: &Body) -> EntitySet<Virtual> {
    let mut definitions = SecondaryMap::with_capacity(body.virtuals.len());
    let mut pending: Vec<Virtual> = Vec::new();
    for (block, data) in (0..).zip(&body.blocks) {
        for (position, &phi) in (0..).zip(&data.parameters) {
            definitions[phi] = Some(Definition::Parameter { block, position });
        }
        for (position, instruction) in (0..).zip(&data.instructions) {
            match &instruction.op {
                op if op.is_pure() => definitions[instruction.defs[0]] = Some(Definition::Pure { block, position }),
                Op::Jump => {}
                _ => pending.extend(&instruction.uses),
            }
        }
    }
    let mut used = EntitySet::with_capacity(body.virtuals.len());
    while let Some(value) = pending.pop() {
        match definitions[value] {
            _ if !used.insert(value) => {}
            None => {}
            Some(Definition::Pure { block, position }) => {
                pending.extend(&body.blocks[block as usize].instructions[position as usize].uses);
            }
            Some(Definition::Parameter { block, position }) => {
                let jumps = body.blocks[block as usize].predecessors.iter().map(|&from| body.blocks[from].terminator());
                pending.extend(jumps.map(|jump| jump.uses[position as usize]));
            }
        }
    }
    used
}
