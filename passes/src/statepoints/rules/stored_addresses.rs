//! An address in memory is just a number, which the rewrite cannot bring up to date as it does one in a private local.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::{BinaryOp, CastOp, Constant, Function, Op, Type, Value};

use super::round_trips::HELP;
use super::seen_slots::split_offset;
use super::{Body, Checker};
use crate::statepoints::addresses::{Addresses, Evidence, is_accessed};
use crate::statepoints::normalise::Shapes;
use crate::statepoints::verifier::Availability;

impl Checker<'_> {
    /// Follows an address from a store to the loads that it is sure to reach. `written` has the input's safepoints, and
    /// `possible` also those that may be added.
    pub(super) fn check_stored_addresses(
        &mut self,
        body: &Body,
        addresses: &Addresses,
        written: &Availability,
        possible: &Availability,
    ) {
        let function = body.function;
        let (mut last_stores, mut reloads) = (FxHashMap::default(), Vec::new());
        let block = |value: Value| function[value].block.unwrap();
        for access in body.instructions() {
            let place = |position| split_offset(&self.context.types, function, function[access].operands[position]);
            match function[access].op {
                Op::Store(_) => _ = last_stores.insert(place(1), access),
                Op::Load(_) => reloads.extend(last_stores.get(&place(0)).map(|&store| (store, access, place(0).0))),
                _ => {}
            }
        }
        let stored_by = |store: Value| addresses.get(function[store].operands[0]);
        reloads.retain(|&(store, load, _)| {
            stored_by(store).is_some_and(|it| it.rate.is_some())
                && addresses.uses.dominators.dominates(block(store), block(load))
                && possible.separates(store, load)
        });
        if reloads.is_empty() {
            return;
        }
        let mut users: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        body.instructions()
            .for_each(|user| function[user].operands.iter().for_each(|&operand| users[operand].push(user)));
        let (mut seen, shapes) = (EntitySet::new(), Shapes::new(self.context, function));
        for (store, load, home) in reloads {
            let stored = stored_by(store).expect("only such are left");
            let is_traced =
                shapes.is_traced(function[store].operands[1], store).or_else(|| self.is_root(function, home));
            if is_traced == Some(true) && stored.is_pointer() {
                continue;
            }
            let is_object = stored.evidence >= Evidence::Accessed && stored.is_pointer() && is_traced == Some(false);
            let is_same_object = |(_, other)| {
                stored.object.is_some() && addresses.get(other).is_some_and(|it| it.object == stored.object)
            };
            let mut pending = users[load].clone();
            while let Some(user) = pending.pop() {
                let is_stale = match function[user].op {
                    _ if !seen.insert(user) => false,
                    Op::Cast(CastOp::IntToPtr) if function[user].ty == Type::PTR => {
                        let reads = |&it: &Value| {
                            function[it]
                                .operands
                                .iter()
                                .position(|&pointer| pointer == user)
                                .is_some_and(|position| is_accessed(&function[it], position))
                        };
                        is_object && users[user].iter().any(reads)
                    }
                    Op::Cast(CastOp::IntToPtr) => {
                        (is_object && function[user].operands[0] == load)
                            || addresses.uses.is_surely_accessed(function, user, block(user))
                    }
                    // Across a safepoint of its own, a program may be asking whether the object moved.
                    Op::Binary(BinaryOp::Sub) | Op::IntCompare(_)
                        if addresses.operands(function, user).any(is_same_object) =>
                    {
                        !stored.is_tagged() && !written.separates(store, load)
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

    /// Whether an alloca or a global holds references; `None` for other memory.
    fn is_root(&self, function: &Function, memory: Value) -> Option<bool> {
        let ty = match function[memory].op {
            Op::Alloca { element } => element,
            Op::Constant(Constant::Address { symbol, .. }) => self.context.global(symbol?)?.ty,
            _ => return None,
        };
        Some(self.context.types.holds_references(ty))
    }
}
