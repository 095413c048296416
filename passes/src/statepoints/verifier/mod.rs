//! The safepoint verifier: finds each use of a reference that a safepoint may have moved since it was defined.
//!
//! It uses none of the analyses that place relocates, so that one mistake cannot hide in both. Its rules are LLVM's.

mod availability;
mod taint;

use sidle_ir::{Context, Function, Op, Value, ValueData};

pub(super) use availability::Availability;
use taint::{Origin, Taint, only_derives};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IllegalUse {
    /// The stale operand.
    pub definition: Value,
    /// A safepoint after which it, or a reference that it was made from, was not relocated.
    pub safepoint: Value,
    pub user: Value,
}

/// The illegal uses in a function in statepoint form, in the order of its blocks.
pub fn verify(context: &Context, function: &Function) -> Vec<IllegalUse> {
    illegal_uses(context, function, &Availability::new(function, ValueData::is_statepoint))
}

pub(super) fn illegal_uses(context: &Context, function: &Function, availability: &Availability) -> Vec<IllegalUse> {
    let is_reference = |value: Value| context.types.holds_references(function[value].ty);
    let users = || function.instructions().filter(|&user| availability.can_run(user));
    let reads_across_safepoint = |user: Value| {
        let mut operands = function[user].operands.iter().enumerate();
        operands.any(|(position, &operand)| is_reference(operand) && availability.crossed(user, position).is_some())
    };
    if !users().any(reads_across_safepoint) {
        return Vec::new();
    }
    let taint = Taint::new(function, availability, users().filter(|&value| is_reference(value)).collect());
    let mut found = Vec::new();
    for user in users().filter(|&user| !only_derives(&function[user])) {
        let operands = &function[user].operands;
        let start = found.len();
        for (position, &definition) in operands.iter().enumerate().filter(|&(_, &operand)| is_reference(operand)) {
            if let Some(safepoint) = taint.staled_by(user, position)
                && !is_harmless_comparison(function, &taint, user)
                && !found[start..].contains(&IllegalUse { definition, safepoint, user })
            {
                found.push(IllegalUse { definition, safepoint, user });
            }
        }
    }
    found
}

/// Whether a comparison with a stale operand would have given the same answer before the safepoint.
fn is_harmless_comparison(function: &Function, taint: &Taint, user: Value) -> bool {
    let Op::IntCompare(_) = function[user].op else { return false };
    let operands = &function[user].operands;
    [(0, 1), (1, 0)].into_iter().all(|(this, other)| {
        // A constant other than null may be an address that the collector moves something to.
        taint.is_from_before_safepoint(user, this)
            && taint.origin(operands[this]) != Origin::Constant
            && (!taint.is_mixed(operands[this]) || taint.origin(operands[other]) == Origin::Null)
    })
}
