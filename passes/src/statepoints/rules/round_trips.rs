//! An object may not hide in an integer or a plain pointer while it moves. An immediate may.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::reachable;
use sidle_ir::{CastOp, Function, Intrinsic, Op, Type, Value, ValueData};

use super::derived::DERIVED_HELP;
use super::{Body, Checker};
use crate::statepoints::addresses::{
    Address, Addresses, Evidence, MAX_OFFSETS, Offset, Sink, always_leads_to, is_accessed,
};
use crate::statepoints::verifier::Availability;

pub const HELP: &str = "keep the reference itself, and do arithmetic on it with `getelementptr`";

/// Whether this is an `inttoptr` that nothing shows to give an object.
pub fn is_immediate(function: &Function, addresses: &Addresses, value: Value) -> bool {
    let is_object = |address: &Address| address.evidence >= Evidence::Accessed && !address.is_tagged();
    function[value].op == Op::Cast(CastOp::IntToPtr)
        && !addresses.uses.dereferenced.contains(value)
        && !addresses.get(function[value].operands[0]).is_some_and(is_object)
}

impl Checker<'_> {
    pub(super) fn check_round_trips(&mut self, body: &Body) {
        let Some(addresses) = body.addresses else { return };
        let function = body.function;
        // The rewrite carries an address across a poll, whoever placed it.
        let is_safepoint =
            |data: &ValueData| self.callees.is_bare_safepoint(data) && data.intrinsic() != Some(Intrinsic::Poll);
        let written = Availability::new(function, is_safepoint);
        let kept = after_stale_reads(body, addresses, &written, |_| true);
        let may_be_safepoint = |data: &ValueData| {
            let loops_back = |&to| data.is_terminator() && body.cfg.is_retreating(data.block.unwrap(), to);
            self.callees.is_bare_safepoint(data) || data.blocks.iter().any(loops_back)
        };
        let availability = Availability::new(function, may_be_safepoint);
        let lost = after_stale_reads(body, addresses, &availability, |address| address.rate.is_none());
        self.check_stored_addresses(body, addresses, &written, &availability);

        for user in body.instructions() {
            if function[user].op == Op::Cast(CastOp::IntToPtr) && function[user].ty.is_relocatable() {
                self.check_cast_back(function, addresses, user, kept.contains(user));
            }
            let is_stale = |(position, &pointer): (usize, &Value)| {
                function[pointer].ty == Type::PTR
                    && is_accessed(&function[user], position)
                    && (kept.contains(pointer) || written.crossed(user, position).is_some())
                    && shows_object(function, addresses, pointer, user)
            };
            if function[user].operands.iter().enumerate().any(is_stale) {
                let message = "this plain pointer has an object's address from before a safepoint, where it may move";
                self.report(&function[user], message, HELP);
            }
            if let Some((stored, pointer)) = function[user].stored_and_pointer()
                && function[pointer].ty == Type::PTR
                && addresses.get(pointer).is_some_and(|address| address.evidence >= Evidence::Accessed)
                && body.provenance.is_movable(function, stored)
            {
                let message = "a reference is stored in an object through a plain pointer, which has no write barrier";
                self.report(&function[user], message, HELP);
            }
        }
        for &(user, sink) in addresses.sinks.iter().filter(|&&(user, _)| lost.contains(user)) {
            let is_object = |(_, operand)| addresses.get(operand).is_some_and(|it| it.evidence >= Evidence::Accessed);
            let is_read = addresses.uses.is_surely_accessed(function, user, function[user].block.unwrap());
            let classes = || addresses.operands(function, user).filter_map(|(_, operand)| addresses.get(operand));
            let is_needed = match sink {
                Sink::Pair => false,
                // A hash of another object's address is just a number.
                Sink::Difference => classes().zip(classes().skip(1)).all(|(left, right)| left.object == right.object),
                _ => classes().any(|address| address.evidence > Evidence::Number),
            };
            if is_needed && (is_read || addresses.operands(function, user).any(is_object)) {
                let message = "this needs an address that was changed beyond repair before its object may have moved";
                let help = "use `ptrtoint` where the integer is needed, after the loop or the call";
                self.report(&function[user], message, help);
            }
        }
    }

    fn check_cast_back(&mut self, function: &Function, addresses: &Addresses, cast: Value, was_kept: bool) {
        let Some(address) = addresses.get(function[cast].operands[0]) else { return };
        let is_object = match address.evidence {
            Evidence::Number => false,
            _ if addresses.uses.is_surely_accessed(function, cast, function[cast].block.unwrap()) => true,
            _ if address.is_tagged() => false,
            Evidence::Accessed => address.offset != Offset::Unknown,
            evidence => evidence == Evidence::Allocated,
        };
        let is_interior = match address.offset {
            Offset::Known(offset) => offset != 0 && !address.is_tagged() && address.evidence >= Evidence::Accessed,
            offset => offset == Offset::Derived,
        };
        if was_kept && is_object {
            let message =
                "this `inttoptr` makes a reference of an address from before a safepoint, where its object may move";
            self.report(&function[cast], message, HELP);
        } else if is_interior && addresses.uses.escaping.contains(cast) {
            let message = "this `inttoptr` makes a derived pointer, which goes where only the base of an object may";
            self.report(&function[cast], message, DERIVED_HELP);
        }
    }
}

/// Whether a plain pointer is shown to be an object's, perhaps by this access, if no test comes between it and the `ptrtoint`.
fn shows_object(function: &Function, addresses: &Addresses, pointer: Value, access: Value) -> bool {
    let Some(address) = addresses.get(pointer) else { return false };
    let is_untested = |cast: Value| {
        always_leads_to(function, function[cast].block.unwrap(), cast, |block| function[access].block == block.into())
    };
    let mut origins = function.origins(pointer).take(MAX_OFFSETS).filter_map(|it| addresses.get(it));
    address.evidence >= Evidence::Accessed
        || (origins.any(Address::is_pointer) && address.cast.is_some_and(is_untested))
}

/// The instructions that read one of the chosen addresses after a safepoint, or an address that is made from one so read.
fn after_stale_reads(
    body: &Body,
    addresses: &Addresses,
    availability: &Availability,
    is_chosen: fn(&Address) -> bool,
) -> EntitySet<Value> {
    let (mut users, mut pending) = (SecondaryMap::<Value, Vec<Value>>::new(), Vec::new());
    for user in body.instructions().filter(|&user| availability.can_run(user)) {
        for (position, operand) in addresses.operands(body.function, user) {
            users[operand].push(user);
            let is_chosen = addresses.get(operand).or(addresses.get(user)).is_some_and(is_chosen);
            pending.extend(availability.crossed(user, position).filter(|_| is_chosen).map(|_| user));
        }
    }
    reachable(pending, |value| &users[value])
}
