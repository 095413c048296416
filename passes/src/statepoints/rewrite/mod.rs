//! Rewrites safepoints as statepoints, after which every reference that lives across one is redefined by a relocate.
//!
//! Each step leaves ordinary SSA in which nothing has moved yet, and only the last adds relocates. So whatever an
//! earlier step made, a base phi or a recomputed offset, is relocated like any other use and cannot go stale.

mod base_phis;
mod base_queries;
mod calls;
mod landing_pads;
mod prune;
mod relocate;
mod rematerialise;
mod rename;
mod runtime_calls;
mod sites;
mod tidy;

use sidle_ir::{Context, Function, IntrinsicKind, Module, Type, Value, ValueData};

pub use calls::forget_relocates;
pub use landing_pads::lost_pads;

use super::addresses;
use super::callees::{Callees, is_collected};
use super::normalise::normalise;
use super::provenance::Provenance;
use crate::untyped_words::written;

/// Rewrites every function with a bare safepoint. One that has statepoints as well gets all its relocates anew,
/// unless `reopen-statepoints` has found that it runs as it stands.
pub fn rewrite_module(module: &mut Module) {
    runtime_calls::lower(module);
    let callees = Callees::new(module);
    module.map_functions(|context, function| {
        let has_work = |value| callees.needs_statepoint(&function[value]) || base_queries::is_query(&function[value]);
        if is_collected(context, function) && !function.keeps_statepoints && function.instructions().any(has_work) {
            rewrite(context, &callees, function);
            landing_pads::make_tokens_if_relocated(function);
        } else if may_lose_base_of_write(context, function) {
            normalise(context, function);
        }
    });
    for function in &module.functions {
        let collects =
            |data: &ValueData| data.is_statepoint() || (data.is_tail_call() && callees.is_bare_safepoint(data));
        if function.instructions().any(|value| collects(&function[value]))
            && let Some(signature) = module.context.signature_mut(function.symbol)
        {
            calls::allow_for_collection(&mut signature.attributes);
        }
    }
}

/// The barrier of an untyped write needs the object, even where no safepoint does, and an alloca may hold a derived pointer.
fn may_lose_base_of_write(context: &Context, function: &Function) -> bool {
    let is_untyped_write = |value: Value| {
        let copied_to =
            (function[value].intrinsic_kind() == Some(IntrinsicKind::Copy)).then(|| function[value].operands[0]);
        copied_to.or_else(|| Some(written(function, value)?.1)).is_some_and(|to| function[to].ty == Type::REF)
    };
    function.instructions().any(|value| context.is_root(&function[value]))
        && function.instructions().any(is_untyped_write)
        && !function.has_statepoints()
}

/// Only the steps that keep addresses right across safepoints, for an interpreter whose references
/// follow their objects by themselves.
pub fn keep_addresses_current(module: &mut Module) {
    super::follow_words(module);
    let callees = Callees::new(module);
    module.map_functions(|context, function| {
        if is_collected(context, function) && !function.has_statepoints() && addresses::takes_addresses(function) {
            prune::cut_paths_that_cannot_run(context, function);
            let cfg = normalise(context, function);
            addresses::keep_current(&context.types, function, &cfg, |data| callees.is_bare_safepoint(data));
        }
    });
}

/// Leaves the types of the landing pads as they are.
pub fn rewrite(context: &Context, callees: &Callees, function: &mut Function) {
    let types = &context.types;
    calls::forget_relocates(function);
    prune::cut_paths_that_cannot_run(context, function);
    let cfg = normalise(context, function);
    addresses::keep_current(types, function, &cfg, |data| data.is_statepoint() || callees.is_bare_safepoint(data));
    tidy::simplify_references(types, function, &cfg);
    base_queries::answer(types, function, &cfg);
    calls::wrap_safepoints(context, callees, function);
    let mut provenance = Provenance::new(types, function, &cfg);
    rematerialise::sink_constant_offsets(function, &cfg, &mut provenance);
    tidy::remove_unused(function);
    relocate::relocate(function, &cfg, &provenance);
}
