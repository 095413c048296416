//! An address in memory is just a number, which the rewrite cannot bring up to date as it does one in a private local.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::{BinaryOp, CastOp, Op, Value};

use super::round_trips::HELP;
use super::{Body, Checker};
use crate::statepoints::addresses::{Address, Addresses};
use crate::statepoints::verifier::Availability;

impl Checker<'_> {
    /// Follows an address from the only store to some place to the loads of it. `written` has the input's safepoints,
    /// and `possible` also those that may be added.
    pub(super) fn check_stored_addresses(
        &mut self,
        body: &Body,
        addresses: &Addresses,
        written: &Availability,
        possible: &Availability,
    ) {
        let function = body.function;
        let mut only_stores: FxHashMap<Value, Option<(Value, &Address)>> = FxHashMap::default();
        for store in body.instructions().filter(|&value| matches!(function[value].op, Op::Store(_))) {
            let address = addresses.get(function[store].operands[0]).filter(|it| it.rate.is_some() && !it.is_tagged());
            let entry = only_stores.entry(function[store].operands[1]);
            entry.and_modify(|only| *only = None).or_insert(address.map(|address| (store, address)));
        }
        if only_stores.values().all(Option::is_none) {
            return;
        }
        let mut users: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        body.instructions()
            .for_each(|user| function[user].operands.iter().for_each(|&operand| users[operand].push(user)));
        let mut seen = EntitySet::new();
        for load in body.instructions().filter(|&value| matches!(function[value].op, Op::Load(_))) {
            let Some(&Some((store, stored))) = only_stores.get(&function[load].operands[0]) else { continue };
            let block = |value: Value| function[value].block.unwrap();
            if !addresses.uses.dominators.dominates(block(store), block(load)) || !possible.separates(store, load) {
                continue;
            }
            let is_same_object = |(_, other)| {
                stored.object.is_some() && addresses.get(other).is_some_and(|it| it.object == stored.object)
            };
            let mut pending = users[load].clone();
            while let Some(user) = pending.pop() {
                let is_stale = match function[user].op {
                    _ if !seen.insert(user) => false,
                    Op::Cast(CastOp::IntToPtr) => addresses.uses.is_surely_accessed(function, user, block(user)),
                    // Across a safepoint of its own, a program may be asking whether the object moved.
                    Op::Binary(BinaryOp::Sub) | Op::IntCompare(_)
                        if addresses.operands(function, user).any(is_same_object) =>
                    {
                        !written.separates(store, load)
                    }
                    Op::Binary(_) | Op::Phi | Op::Select | Op::Freeze => {
                        pending.extend(&users[user]);
                        false
                    }
                    _ => false,
                };
                if is_stale {
                    let message = "this needs an address that waited in memory while its object may have moved";
                    self.report(&function[user], message, HELP);
                }
            }
        }
    }
}
