//! Settles which calls of C are leaves, in a module that is to run.
//!
//! A call of C is a safepoint, so that it may block or call back. It is a leaf if it is marked so, if its function is
//! known to do neither, or if it takes a pointer into the heap, whose object must not move meanwhile.

mod casts;
mod hidden;

use cranelift_entity::EntitySet;
use sidle_ir::{Callee, Function, Module, Value};

use super::callees::Callees;
use super::foreign::reopen;
use super::verifier::verify;
use super::{Violation, c_library};

/// What supplies a function that the module only declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Supplier {
    /// The runtime, or its embedder.
    Runtime,
    /// The C library or its maths library, whose functions are known by their names.
    Standard,
    /// Another shared library.
    Other,
}

pub fn mark_c_calls(module: &mut Module, supplier: &dyn Fn(&str) -> Option<Supplier>) -> Vec<Violation> {
    let (defined, context, mut of_c) = (module.defined(), &mut module.context, EntitySet::new());
    // LLVM would take a plain call of one of these for a leaf.
    let mut mistaken = EntitySet::new();
    // These read or write through their pointers, and never call back.
    let mut readers = EntitySet::new();
    for symbol in context.symbols.keys().filter(|&symbol| !defined.contains(symbol)) {
        let name = &context.symbols[symbol].name;
        let Some((signature, supplier)) = context.signature(symbol).zip(supplier(name)) else { continue };
        let never_waits = supplier == Supplier::Standard && c_library::never_waits(name);
        let is_known_to_llvm = c_library::declares(&context.types, name, signature);
        readers.extend((is_known_to_llvm && !c_library::calls_back(name)).then_some(symbol));
        let attributes = &mut context.signature_mut(symbol).expect("it is a function").attributes;
        attributes.gc_leaf |= never_waits;
        if is_known_to_llvm && !attributes.gc_leaf {
            attributes.set_no_builtin();
            mistaken.insert(symbol);
        }
        of_c.extend((supplier != Supplier::Runtime).then_some(symbol));
    }
    let mut with_casts = Vec::new();
    for (index, function) in module.functions.iter_mut().enumerate() {
        let takes_heap = |function: &Function, call: Value| {
            function.named_callee(call).is_some_and(|symbol| of_c.contains(symbol))
                && function[call].arguments().iter().any(|&it| context.types.holds_references(function[it].ty))
        };
        let has_casts = function.instructions().any(|value| casts::is_cast(function, value));
        let is_misjudged = |call: Value| match function[call].call() {
            Some(details) if details.statepoint.is_some() => takes_heap(function, call),
            Some(details) => {
                !details.attributes.gc_leaf && function.named_callee(call).is_some_and(|it| mistaken.contains(it))
            }
            None => false,
        };
        // One that uses a stale pointer stays as it is, to be refused.
        if (has_casts || function.instructions().any(is_misjudged))
            && function.has_statepoints()
            && verify(context, function).is_empty()
        {
            reopen(function);
        }
        let mut has_leaves = false;
        for call in Vec::from_iter(function.instructions()) {
            let takes_heap = takes_heap(function, call);
            has_leaves |= takes_heap;
            // The declaration's mark does not reach a call of another type.
            let is_marked = function[call].callee() == Some(Callee::Indirect)
                && function
                    .named_callee(call)
                    .is_some_and(|it| of_c.contains(it) && context.function_has(it, |has| has.gc_leaf));
            if (takes_heap || is_marked) && !function[call].is_statepoint() {
                function[call].call_mut().expect("it has a callee").attributes.gc_leaf = true;
            }
        }
        hidden::mark_addresses(context, &of_c, &readers, function);
        hidden::mark_derived(context, function);
        with_casts.extend(((has_casts || has_leaves) && !function.has_statepoints()).then_some(index));
    }
    if with_casts.is_empty() {
        return Vec::new();
    }
    let (callees, Module { context, functions }) = (Callees::new(module), module);
    with_casts
        .into_iter()
        .flat_map(|index| casts::keep_references(context, &callees, &of_c, &mut functions[index]))
        .collect()
}

/// Whether this is a call through a pointer, which may go to any function.
fn is_open_call(function: &Function, call: Value) -> bool {
    function[call].callee() == Some(Callee::Indirect)
        && function.named_callee(call).is_none()
        && function.assembly(call).is_none()
}
