//! What LLVM's statepoint form cannot say, so that a rewrite which is to be printed for LLVM must refuse it.

use sidle_ir::{Callee, Context, Function, Module, Op, Type, ValueData};

use super::{Violation, in_order};
use crate::statepoints::callees::{Callees, CollectingIntrinsic, is_collected};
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
        for data in trial.instructions().map(|value| &trial[value]) {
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
        _ => callees.needs_statepoint(data) && is_variadic_with_result(context, data),
    })
}

fn is_variadic_with_result(context: &Context, data: &ValueData) -> bool {
    let Some(call) = data.call() else { return false };
    let is_variadic = match call.callee {
        // This becomes a call of another type.
        Callee::Direct(symbol) if CollectingIntrinsic::named(&context.symbols[symbol].name).is_some() => false,
        Callee::Direct(symbol) => context.signature(symbol).is_some_and(|signature| signature.variadic),
        _ => call.attributes.carried.as_ref().is_some_and(|carried| carried.fixed_arguments.is_some()),
    };
    is_variadic && call.statepoint.map_or(data.ty, |statepoint| statepoint.result) != Type::Void
}
