//! Only bases may go where the collector could not find their base.

use sidle_abi::builtins;
use sidle_ir::{Constant, Function, Global, Op, PointerUse, Type, Types, Value};

use super::{Body, Checker, Violation, spaced_name};
use crate::statepoints::provenance::is_interior;

pub const DERIVED_HELP: &str = "hand over the base and an integer offset; \
                            `@llvm.experimental.gc.get.pointer.base` and `.offset` take a pointer apart";

impl Checker<'_> {
    pub(super) fn check_derived_pointers(&mut self, body: &Body) {
        let function = body.function;
        for user in body.instructions() {
            let stored = function[user].stored_and_pointer().map(|(stored, _)| [stored]);
            let (leaving, how) = match (&function[user].op, &stored) {
                (_, Some(stored)) => (&stored[..], "stored in memory"),
                (Op::Return, _) => (&function[user].operands[..], "returned"),
                (Op::Call(_), _) if !self.takes_derived(function, user) && function.assembly(user).is_none() => {
                    (function[user].arguments(), "passed to a call")
                }
                _ => continue,
            };
            let mut parts = leaving.iter().flat_map(|&value| inserted_parts(function, value));
            if let Some(derived) = parts.find(|&part| body.provenance.is_derived(part)) {
                let name = spaced_name(function, derived);
                let message = format!("the derived pointer{name} is {how}, where only the base of an object may go");
                self.report(&function[user], message, DERIVED_HELP);
            }
        }
    }

    pub(super) fn check_initializers(&mut self) {
        for (symbol, data) in &self.context.symbols {
            let Some(Global { ty, initializer: Some(value), .. }) = self.context.global(symbol) else { continue };
            if holds_derived(&self.context.types, *ty, value) {
                let message = format!("`@{}` starts out with a derived pointer, where only a base may go", data.name);
                self.found.push(Violation { position: data.position, message, help: DERIVED_HELP.to_owned() });
            }
        }
    }

    /// C keeps no pointer past a leaf call.
    fn takes_derived(&self, function: &Function, value: Value) -> bool {
        let call = &function[value];
        let is_of_c =
            |symbol| self.callees.is_declared(symbol) && builtins::find(&self.context.symbols[symbol].name).is_none();
        let is_leaf = !call.is_statepoint() && !self.callees.is_bare_safepoint(call);
        matches!(call.pointer_use(), PointerUse::Inspect | PointerUse::Ranges)
            || self.context.callee_name(call).starts_with("llvm.")
            || (is_leaf && function.named_callee(value).is_some_and(is_of_c))
            || call.call().is_some_and(|call| is_leaf && call.attributes.goes_to_c())
    }
}

fn holds_derived(types: &Types, ty: Type, constant: &Constant) -> bool {
    match constant {
        Constant::Members(members) => types.typed(ty, members).any(|(_, ty, member)| holds_derived(types, ty, member)),
        _ => ty.is_relocatable() && is_interior(constant),
    }
}

/// The value itself, or the members that an aggregate was just put together from.
pub fn inserted_parts(function: &Function, value: Value) -> impl Iterator<Item = Value> {
    let is_insertion = |value: Value| matches!(function[value].op, Op::InsertValue { .. });
    std::iter::successors(Some(value), move |&whole| is_insertion(whole).then(|| function[whole].operands[0]))
        .map(move |whole| if is_insertion(whole) { function[whole].operands[1] } else { whole })
}
