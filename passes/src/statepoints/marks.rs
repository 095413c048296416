//! Makes the marks of a module that is to run say what its functions do.
//!
//! Every function can be stopped, whether or not it names a collector. A leaf mark is a promise that the collector relies
//! on, so one that may not hold is dropped, and with it those of the leaves that counted on it.

use rustc_hash::{FxHashMap, FxHashSet};
use sidle_abi::builtins;
use sidle_ir::analysis::Cfg;
use sidle_ir::{Callee, Function, Module, Signature, Symbol, Value};

use super::callees::Callees;
use super::foreign::reopen;
use super::verifier::verify;

/// What a call may enter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Function(Symbol),
    /// Any function whose address is taken, since a call's type need not be that of the function that it reaches.
    Any,
}

pub fn correct_marks(module: &mut Module) {
    for function in &module.functions {
        if let Some(signature) = module.context.signature_mut(function.symbol).filter(|it| !it.uses_statepoints()) {
            signature.strategy = Some(Signature::STRATEGY.into());
        }
    }
    let callees = Callees::new(module);
    let broken = broken_promises(module, &callees);
    if broken.is_empty() {
        return;
    }
    for function in &mut module.functions {
        let is_broken = |&call: &Value| leaf_target(&callees, function, call).is_some_and(|it| broken.contains(&it));
        let calls: Vec<Value> = function.instructions().filter(is_broken).collect();
        for &call in &calls {
            function[call].call_mut().expect("only a call has a target").attributes.gc_leaf = false;
        }
        // One that uses a stale pointer stays as it is, to be refused.
        if !calls.is_empty() && function.has_statepoints() && verify(&module.context, function).is_empty() {
            reopen(function);
        }
    }
    for target in broken {
        if let Target::Function(symbol) = target
            && let Some(signature) = module.context.signature_mut(symbol)
        {
            signature.attributes.gc_leaf = false;
        }
    }
}

/// The targets of leaf calls that may reach a safepoint.
fn broken_promises(module: &Module, callees: &Callees) -> FxHashSet<Target> {
    let may_collect = |name| builtins::find(name).is_some_and(|(_, it)| it.effect == builtins::Effect::Safepoint);
    let context = &module.context;
    let mut relying: FxHashMap<Target, Vec<Target>> = FxHashMap::default();
    for function in &module.functions {
        for target in function.instructions().filter_map(|call| leaf_target(callees, function, call)) {
            relying.entry(target).or_default().push(Target::Function(function.symbol));
        }
    }
    let defined = module.defined();
    let is_marked = |symbol| context.function_has(symbol, |has| has.gc_leaf);
    let declared =
        context.symbols.iter().filter(|&(symbol, data)| !defined.contains(symbol) && may_collect(&data.name));
    let mut pending: Vec<Target> = declared.map(|(symbol, _)| Target::Function(symbol)).collect();
    let called = module.functions.iter().filter(|function| relying.contains_key(&Target::Function(function.symbol)));
    let stopping = called.filter(|function| !is_marked(function.symbol) && will_stop(callees, function));
    pending.extend(stopping.map(|function| Target::Function(function.symbol)));
    pending.extend(context.additions.earlier.iter().filter(|&symbol| !is_marked(symbol)).map(Target::Function));
    pending.extend(context.additions.is_open.then_some(Target::Any));
    if relying.contains_key(&Target::Any) {
        for symbol in module.address_taken().iter() {
            // Later passes know nothing of this call, and may give an unmarked function a safepoint.
            pending.extend((defined.contains(symbol) && !is_marked(symbol)).then_some(Target::Any));
            relying.entry(Target::Function(symbol)).or_default().push(Target::Any);
        }
    }
    let mut broken = FxHashSet::default();
    while let Some(target) = pending.pop() {
        if let Some(others) = relying.remove(&target) {
            pending.extend(others);
        }
        broken.insert(target);
    }
    broken
}

/// What a call enters, if it is taken to be no safepoint.
fn leaf_target(callees: &Callees, function: &Function, value: Value) -> Option<Target> {
    let data = &function[value];
    let call = data.call().filter(|call| call.statepoint.is_none() && !callees.is_bare_safepoint(data))?;
    let is_open = call.callee == Callee::Indirect && function.assembly(value).is_none() && !call.attributes.goes_to_c();
    function.named_callee(value).map(Target::Function).or(is_open.then_some(Target::Any))
}

/// Whether the function has a safepoint, or a loop that may need a poll.
fn will_stop(callees: &Callees, function: &Function) -> bool {
    let is_safepoint = |value: Value| function[value].is_statepoint() || callees.is_bare_safepoint(&function[value]);
    Cfg::new(function).has_cycle() || function.instructions().any(is_safepoint)
}
