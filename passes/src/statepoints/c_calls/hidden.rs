//! The calls that take a pointer into the heap, though their types and their callees do not show it.

use cranelift_entity::EntitySet;
use sidle_ir::{CastOp, Context, Function, Op, Symbol, Type, Value};

use super::is_open_call;
use crate::statepoints::addresses::{Addresses, Evidence, takes_addresses};
use crate::statepoints::normalise::normalise;
use crate::statepoints::provenance::Provenance;
use crate::word::WORD;

/// Makes a leaf of each call of C that is given an object's address, which the rewrite then keeps current. It may be a
/// number only if the function shows the object. Otherwise it must be a plain pointer that goes to one of `readers`, or a
/// pointer's bits that go to `syscall`.
pub fn mark_addresses(
    context: &Context,
    of_c: &EntitySet<Symbol>,
    readers: &EntitySet<Symbol>,
    function: &mut Function,
) {
    let is_undecided = |&call: &Value| {
        function[call].call().is_some_and(|it| it.statepoint.is_none() && !context.call_has(it, |has| has.gc_leaf))
            && function.named_callee(call).is_some_and(|symbol| of_c.contains(symbol))
    };
    let mut calls: Vec<Value> = function.instructions().filter(is_undecided).collect();
    if calls.is_empty() || !takes_addresses(function) {
        return;
    }
    let mut opened = function.clone();
    let cfg = normalise(context, &mut opened);
    let addresses = Addresses::new(&context.types, &opened, &cfg);
    calls.retain(|&call| {
        let reads = function.named_callee(call).is_some_and(|symbol| readers.contains(symbol));
        let takes_words = context.callee_name(&function[call]) == "syscall";
        opened[call].arguments().iter().any(|&argument| {
            let Some(address) = addresses.get(argument).filter(|it| it.rate == Some(WORD)) else { return false };
            let is_plain = opened[argument].ty == Type::PTR;
            match address.evidence >= Evidence::Accessed {
                true => is_plain || !address.is_tagged(),
                false if takes_words => address.is_pointer(),
                false => {
                    is_plain
                        && reads
                        && opened.origins(argument).map_while(|it| addresses.get(it)).any(|it| it.is_pointer())
                }
            }
        })
    });
    calls.into_iter().for_each(|call| function[call].call_mut().expect("it has a callee").attributes.gc_leaf = true);
}

/// Only C takes a derived pointer, so that is where an indirect leaf call with one goes.
pub fn mark_derived(context: &Context, function: &mut Function) {
    let may_take_one = |&call: &Value| {
        function[call].call().is_some_and(|it| it.attributes.gc_leaf && it.statepoint.is_none())
            && is_open_call(function, call)
            && function[call].arguments().iter().any(|&it| function[it].ty == Type::REF)
    };
    let calls: Vec<Value> = function.instructions().filter(may_take_one).collect();
    if calls.is_empty() {
        return;
    }
    let mut opened = function.clone();
    let cfg = normalise(context, &mut opened);
    let is_immediate = |value: Value| opened[value].op == Op::Cast(CastOp::IntToPtr);
    let provenance = Provenance::with_immediates(&context.types, &opened, &cfg, &is_immediate);
    for call in calls.into_iter().filter(|&call| opened[call].arguments().iter().any(|&it| provenance.is_derived(it))) {
        function[call].call_mut().expect("it has a callee").attributes.set_goes_to_c();
    }
}
