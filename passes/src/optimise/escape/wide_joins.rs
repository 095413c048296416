//! Bounds the phis that replacement makes. A thousand fields that change on the thousand ways into one join, such as a
//! shared landing pad, would need a million inputs.

use sidle_ir::Function;
use sidle_ir::analysis::Cfg;

use super::objects::{Object, Objects};

/// A join with no more predecessors than this costs a constant for each field.
const NARROW: usize = 16;
/// The inputs that phis at wider joins may have in any function, and the further ones for each of its instructions.
const FREE_INPUTS: usize = 50_000;
const INPUTS_PER_INSTRUCTION: usize = 8;

/// Leaves the costliest objects in memory, until the others are within the bound.
pub fn keep_within_bound(function: &Function, cfg: &Cfg, objects: &mut Objects) {
    let ways = cfg.reverse_postorder().iter().map(|&block| cfg.predecessors(block).len());
    if ways.clone().all(|ways| ways <= NARROW) {
        return;
    }
    let add_up = |sum: &mut usize, ways| {
        *sum += if ways > NARROW { ways } else { 0 };
        Some(*sum)
    };
    let ways_until: Vec<usize> = ways.scan(0, add_up).collect();
    // A field is taken to be live at the joins that lie, in reverse postorder, between its object's uses.
    let cost = |object: &Object| {
        let passed = object.uses.iter().map(|&(block, _)| ways_until[cfg.rank(block) as usize]);
        Some((passed.clone().max()? - passed.min()?) * objects.webs[object.web].fields.len())
    };
    let changing = objects.all.iter().filter(|(_, object)| object.changes_later && !object.is_real);
    let mut costs: Vec<_> = changing.filter_map(|(id, object)| Some((cost(object)?, id))).collect();
    costs.sort_by_key(|&(cost, _)| cost);
    let phis = function.layout.iter().flat_map(|&block| function.phis(block));
    let spent = phis.map(|&phi| function[phi].operands.len()).filter(|&inputs| inputs > NARROW).sum();
    let mut left = (FREE_INPUTS + INPUTS_PER_INSTRUCTION * function.instructions().count()).saturating_sub(spent);
    for (cost, id) in costs {
        objects.all[id].is_real = cost > left;
        left = left.saturating_sub(cost);
    }
}
