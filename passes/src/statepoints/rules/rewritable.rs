//! What LLVM's statepoint form cannot say, so that a rewrite which is to be printed for LLVM must refuse it.

use sidle_ir::analysis::Cfg;
use sidle_ir::{Context, Function, Module, Op, Type, Value, ValueData};

use super::{Violation, in_order};
use crate::statepoints::callees::{Callees, CollectingIntrinsic, is_collected};
use crate::statepoints::provenance::Provenance;
use crate::statepoints::rewrite::{lost_pads, rewrite};

/// Everything whose meaning the pass `rs4gc` would lose, in the order of the text.
pub fn check_rewritable(module: &Module) -> Vec<Violation> {
    let (context, callees) = (&module.context, Callees::new(module));
    let mut found = Vec::new();
    let mut report = |at: &ValueData, message: &str, help: &str| {
        found.push(Violation { position: at.position, message: message.to_owned(), help: help.to_owned() });
    };
    for function in module.functions.iter().filter(|function| is_collected(context, function)) {
        if !may_lose_anything(context, &callees, function) {
            continue;
        }
        // Only the rewrite knows what is live, and what can run.
        let mut trial = function.clone();
        rewrite(context, &callees, &mut trial);
        for pad in lost_pads(&trial) {
            let message = "this landing pad's value is used, but it must become a token to relocate references";
            report(&trial[pad], message, "make it a `landingpad token`, and get the exception from your runtime");
        }
        let provenance = Provenance::new(&context.types, &trial, &Cfg::new(&trial));
        let has_statepoints = trial.has_statepoints();
        for data in trial.instructions().map(|value| &trial[value]) {
            if has_statepoints && may_return(context, &trial, data).any(|given| provenance.is_derived(given)) {
                let help = "give it bases, and add the offsets to its result";
                report(data, "this intrinsic may return a derived pointer, and its base would not be known", help);
            }
            if data.is_statepoint() && is_variadic_with_result(context, data) {
                let help = "mark it \"gc-leaf-function\", or make the call from a function with no `gc`";
                report(data, "LLVM has no statepoint for a call with variable arguments and a result", help);
            }
        }
    }
    in_order(found)
}

fn may_lose_anything(context: &Context, callees: &Callees, function: &Function) -> bool {
    function.instructions().map(|value| &function[value]).any(|data| match data.op {
        Op::LandingPad { .. } => data.ty != Type::Token,
        _ if may_return(context, function, data).next().is_some() => true,
        _ => callees.needs_statepoint(data) && is_variadic_with_result(context, data),
    })
}

/// The arguments of an `llvm.*` call that its result may be made from. A load's address is not one.
fn may_return<'a>(
    context: &Context,
    function: &'a Function,
    data: &'a ValueData,
) -> impl Iterator<Item = Value> + use<'a> {
    let name = context.callee_name(data).strip_prefix("llvm.").filter(|name| !name.starts_with("experimental.deopt"));
    let is_load = |name: &str| name.contains("load") || name.contains("gather") || name.contains(".ld");
    let skipped = name.filter(|_| context.types.holds_references(data.ty)).map(|name| usize::from(is_load(name)));
    let given = data.arguments().iter().copied().skip(skipped.unwrap_or(usize::MAX));
    given.filter(|&argument| function[argument].ty.is_relocatable())
}

fn is_variadic_with_result(context: &Context, data: &ValueData) -> bool {
    // A collecting intrinsic becomes a call of another type.
    data.call().is_some_and(|call| context.is_variadic(call))
        && CollectingIntrinsic::named(context.callee_name(data)).is_none()
        && data.result_type() != Type::Void
}
