//! A hash of an address has no rate, so one that is compared after a safepoint is computed again from the address.

use sidle_ir::{Function, Op, Value, ValueData};

use super::{Addresses, Sink};
use crate::statepoints::insertions::Insertions;
use crate::statepoints::verifier::Availability;

/// The most instructions that are copied for one hash.
const MAX_STEPS: usize = 32;

/// Returns whether it changed the function.
pub fn recompute(function: &mut Function, addresses: &Addresses, is_safepoint: impl Fn(&ValueData) -> bool) -> bool {
    let mut compared = Vec::new();
    for &(user, _) in addresses.sinks.iter().filter(|&&(_, sink)| sink == Sink::Difference) {
        for (position, hash) in addresses.operands(function, user) {
            let steps = steps(function, addresses, hash).filter(|steps| !steps.is_empty());
            compared.extend(steps.map(|steps| (user, position, steps)));
        }
    }
    if compared.is_empty() {
        return false;
    }
    let availability = Availability::new(function, is_safepoint);
    compared.retain(|(user, _, steps)| steps.iter().any(|&step| availability.separates(step, *user)));
    let mut insertions = Insertions::default();
    for (user, position, steps) in &compared {
        let mut copies = Vec::new();
        for &step in steps {
            let mut data = function[step].clone();
            for operand in &mut data.operands {
                *operand = steps.iter().position(|it| it == operand).map_or(*operand, |index| copies[index]);
            }
            copies.push(insertions.add(function, *user, step, data));
        }
        function[*user].operands[*position] = copies[copies.len() - 1];
    }
    insertions.apply(function);
    !compared.is_empty()
}

/// The arithmetic that makes `hash` of addresses with rates, operands first.
fn steps(function: &Function, addresses: &Addresses, hash: Value) -> Option<Vec<Value>> {
    let is_hash = |&value: &Value| addresses.get(value).is_some_and(|address| address.rate.is_none());
    let (mut steps, mut path) = (Vec::new(), Vec::from_iter(Some(hash).filter(is_hash)));
    while let Some(&step) = path.last() {
        let data = &function[step];
        if !matches!(data.op, Op::Binary(_) | Op::Cast(_)) || steps.len() + path.len() > MAX_STEPS {
            return None;
        }
        match data.operands.iter().copied().filter(is_hash).find(|operand| !steps.contains(operand)) {
            Some(operand) => path.push(operand),
            None => steps.extend(path.pop()),
        }
    }
    Some(steps)
}
