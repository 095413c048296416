//! Finds the functions in statepoint form that cannot run as they stand, and reopens them: their statepoints become
//! plain calls again. The others are flagged, so that the rewrite leaves them.
//!
//! LLVM's rewrite places no polls, and knows nothing of an object that goes through an integer.

use rustc_hash::FxHashMap;
use sidle_ir::{Callee, Context, Function, Module, Symbol, Value, ValueData};

use super::{Graph, Summaries, cycles, is_limit_check, reaches_before};
use crate::statepoints::addresses::{Addresses, takes_addresses};
use crate::statepoints::callees::{Callees, is_collected};
use crate::statepoints::components::components;
use crate::statepoints::follow_words::Copies;
use crate::statepoints::foreign::{base_faults, reopen};
use crate::statepoints::provenance::Provenance;
use crate::statepoints::verifier::verify;

pub fn reopen_where_needed(module: &mut Module) {
    if !module.functions.iter().any(Function::has_statepoints) {
        return;
    }
    let callees = Callees::new(module);
    let (summaries, groups) = (Summaries::new(module, &callees), recursion_groups(module));
    module.map_functions(|context, function| {
        if !function.has_statepoints() || !is_collected(context, function) {
            return;
        }
        let graph = Graph::new(function, &callees, &summaries);
        let recurses = |value: Value| {
            let data = &function[value];
            let is_in_cycle = data.call().is_some_and(|call| match call.callee {
                Callee::Direct(symbol) => groups.get(&symbol) == groups.get(&function.symbol),
                callee => callee == Callee::Indirect,
            });
            is_in_cycle && (data.is_statepoint() || callees.is_bare_safepoint(data))
        };
        let is_needed = reaches_before(function, recurses, is_limit_check)
            || cycles::has_unchecked_cycle(function, &graph)
            || may_hide_references(context, function, &graph);
        // Reopening one that uses a stale pointer would hide that from the verifier.
        if is_needed && verify(context, function).is_empty() {
            reopen(function);
        } else {
            function.keeps_statepoints = true;
        }
    });
}

fn may_hide_references(context: &Context, function: &Function, graph: &Graph) -> bool {
    let (types, is_safepoint) =
        (&context.types, |data: &ValueData| data.is_statepoint() || graph.callees.is_bare_safepoint(data));
    !base_faults(function, &graph.cfg, &Provenance::new(types, function, &graph.cfg)).is_empty()
        || takes_addresses(function) && !Addresses::new(types, function, &graph.cfg).sinks.is_empty()
        || Copies::across(context, function, is_safepoint).is_some()
}

/// A number for each function, which is the same for two if each calls the other, however indirectly.
fn recursion_groups(module: &Module) -> FxHashMap<Symbol, usize> {
    let bodies: FxHashMap<Symbol, &Function> =
        module.functions.iter().map(|function| (function.symbol, function)).collect();
    let called = |caller: Symbol| {
        let function = bodies[&caller];
        function.instructions().filter_map(|value| function[value].direct_callee()).filter(|it| bodies.contains_key(it))
    };
    let groups = components(module.functions.iter().map(|function| function.symbol), called).into_iter().enumerate();
    groups.flat_map(|(number, group)| group.into_iter().map(move |symbol| (symbol, number))).collect()
}
