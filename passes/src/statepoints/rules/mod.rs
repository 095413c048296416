//! The rules about references that runnable IR must keep, before or after the rewrite.
//!
//! LLVM checks none of them, and a program that breaks one corrupts the heap at some later collection.

mod derived;
mod kind_tests;
mod layouts;
mod rewritable;
mod round_trips;
mod seen_slots;
mod slots;
mod stored_addresses;
mod stores_in_callees;

use sidle_ir::analysis::Cfg;
use sidle_ir::{Callee, CastOp, Context, Function, Module, Op, TextPosition, Type, Value, ValueData};

pub use rewritable::check_rewritable;

use super::addresses::{Addresses, takes_addresses};
use super::callees::Callees;
use super::foreign::{BaseFault, base_faults, reopen};
use super::normalise::{hides_references, normalise, promote_all};
use super::provenance::Provenance;
use super::verifier::{Availability, illegal_uses};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub position: TextPosition,
    pub message: String,
    pub help: String,
}

/// Every broken rule, in the order of the text.
pub fn check_rules(module: &Module) -> Vec<Violation> {
    let context = &module.context;
    let slots_are_aligned = slots::static_objects_are_aligned(context);
    let (layouts, in_callees, found) = Default::default();
    let mut checker = Checker { context, callees: Callees::new(module), slots_are_aligned, layouts, in_callees, found };
    for function in &module.functions {
        for value in function.instructions() {
            checker.check_forgery(function, &function[value]);
            checker.check_leaf_promise(function, &function[value]);
        }
        if function.has_statepoints() {
            checker.check_bare_safepoints(function);
            checker.check_late_relocates(function);
        }
        checker.check_layouts(function);
        checker.check_references(function);
    }
    checker.check_stores_in_callees();
    checker.check_initializers();
    checker.check_static_layouts();
    in_order(checker.found)
}

fn in_order(mut found: Vec<Violation>) -> Vec<Violation> {
    found.sort_by_key(|violation| violation.position);
    found.dedup();
    found
}

struct Checker<'a> {
    context: &'a Context,
    callees: Callees,
    /// Whether no object, not even a static one, has a traced slot that starts within a word.
    slots_are_aligned: bool,
    layouts: layouts::Verdicts,
    in_callees: stores_in_callees::StoresInCallees,
    found: Vec<Violation>,
}

/// A function with its references in the open.
struct Body<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    provenance: &'a Provenance,
    /// Present if it casts between references and integers.
    addresses: Option<&'a Addresses>,
}

impl Body<'_> {
    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.cfg.instructions(self.function)
    }
}

/// The value's name with a space before it, if it has one.
fn spaced_name(function: &Function, value: Value) -> String {
    function.names[value].as_ref().map_or(String::new(), |name| format!(" `%{name}`"))
}

impl Checker<'_> {
    fn report(&mut self, at: &ValueData, message: impl Into<String>, help: &str) {
        self.found.push(Violation { position: at.position, message: message.into(), help: help.to_owned() });
    }

    /// A reference may not be made from, or turned into, a pointer that the collector does not see.
    fn check_forgery(&mut self, function: &Function, data: &ValueData) {
        let Some(&operand) = data.operands.first() else { return };
        let forges = data.ty.is_relocatable() && function.as_constant(operand).is_none();
        match data.op {
            Op::Cast(CastOp::AddrSpaceCast) if function[operand].ty.is_relocatable() => self.report(
                data,
                "an `addrspacecast` of a reference hides it from the collector",
                "keep it as a `ptr addrspace(1)`; loads, stores and memory intrinsics take those",
            ),
            Op::Cast(CastOp::AddrSpaceCast) if forges => self.report(
                data,
                "an `addrspacecast` to a reference makes one that points at no object",
                "allocate the object with `@sidle_alloc`, or declare a global in `addrspace(1)`",
            ),
            Op::Alloca { .. } if data.ty == Type::REF => self.report(
                data,
                "an `alloca` in address space 1 would look like a heap object",
                "leave out `addrspace(1)`, or allocate the object with `@sidle_alloc`",
            ),
            _ => {}
        }
    }

    fn check_leaf_promise(&mut self, function: &Function, data: &ValueData) {
        let is_safepoint = data.is_statepoint() || self.callees.is_bare_safepoint(data);
        if is_safepoint && self.context.function_has(function.symbol, |has| has.gc_leaf) {
            let (leaf, callee) = (&self.context.symbols[function.symbol].name, self.describe(data));
            let help = "remove \"gc-leaf-function\" from it and its calls, or call only leaves from it";
            self.report(data, format!("`@{leaf}` is marked as a leaf, but reaches a safepoint: {callee}"), help);
        }
    }

    fn check_references(&mut self, function: &Function) {
        let (context, types) = (self.context, &self.context.types);
        let makes_reference =
            |value: Value| function[value].op == Op::Cast(CastOp::IntToPtr) && function[value].ty.is_relocatable();
        let has_casts = takes_addresses(function) || function.instructions().any(makes_reference);
        let mut opened = None;
        let (cfg, function) = match has_casts || function.has_statepoints() || hides_references(context, function) {
            true => (self.open(opened.insert(function.clone())), opened.as_ref().unwrap()),
            false => (Cfg::new(function), function),
        };
        let addresses =
            (has_casts || opened.is_some() && takes_addresses(function)).then(|| Addresses::new(types, function, &cfg));
        let is_immediate =
            |value| addresses.as_ref().is_some_and(|all| round_trips::is_immediate(function, all, value));
        let provenance = Provenance::with_immediates(types, function, &cfg, &is_immediate);
        let body = Body { function, cfg: &cfg, provenance: &provenance, addresses: addresses.as_ref() };
        self.check_derived_pointers(&body);
        self.check_slots(&body);
        self.note_stores_in_parameters(&body);
        self.note_new_objects(&body);
        self.check_round_trips(&body);
    }

    /// Normalises a copy of a function for the checks. That drops its relocates, so their bases are checked here first.
    fn open(&mut self, function: &mut Function) -> Cfg {
        if function.has_statepoints() {
            let cfg = normalise(self.context, function);
            self.check_bases(function, &cfg);
            reopen(function);
        }
        let cfg = normalise(self.context, function);
        // This shows the shape of an object that a simple front end keeps in a local.
        if function.instructions().any(|value| function[value].is_allocation()) {
            promote_all(self.context, function, &cfg);
        }
        cfg
    }

    fn check_bases(&mut self, function: &Function, cfg: &Cfg) {
        let is_immediate = |value: Value| function[value].op == Op::Cast(CastOp::IntToPtr);
        let provenance = Provenance::with_immediates(&self.context.types, function, cfg, &is_immediate);
        for (relocate, base, fault) in base_faults(function, cfg, &provenance) {
            let base = spaced_name(function, base);
            let message = match fault {
                BaseFault::Unproven => continue,
                BaseFault::OtherObject => {
                    format!("a pointer is relocated with the object{base}, which is not its base")
                }
                BaseFault::Derived => format!("the derived pointer{base} serves as the base of a relocate"),
            };
            let help = "list the start of the pointer's object in \"gc-live\", and give its position as the relocate's first index";
            self.report(&function[relocate], message, help);
        }
    }

    /// In statepoint form, nothing relocates a reference across a plain call.
    fn check_bare_safepoints(&mut self, function: &Function) {
        let help = "this function is in statepoint form: make the call a statepoint, or mark it as a leaf";
        let availability = Availability::new(function, |data| self.callees.is_bare_safepoint(data));
        for illegal in illegal_uses(self.context, function, &availability) {
            let safepoint = &function[illegal.safepoint];
            let message = format!("a reference is live across {}, and nothing relocates it", self.describe(safepoint));
            self.report(safepoint, message, help);
        }
    }

    /// A relocate or result that waits behind a second safepoint is in no stack map there.
    fn check_late_relocates(&mut self, function: &Function) {
        let availability =
            Availability::new(function, |data| data.is_statepoint() || self.callees.is_bare_safepoint(data));
        for value in function.instructions().filter(|&value| availability.can_run(value)) {
            let data = &function[value];
            if matches!(data.op, Op::Relocate { .. } | Op::StatepointResult)
                && self.context.types.holds_references(data.ty)
                && availability.crossed(value, 0).is_some()
            {
                let message = "another safepoint lies between this reference and the statepoint that it comes from";
                self.report(data, message, "move it directly after its statepoint, and list it as live at the next");
            }
        }
    }

    fn describe(&self, call: &ValueData) -> String {
        match call.callee() {
            Some(Callee::Direct(symbol)) => format!("the call of `@{}`", self.context.symbols[symbol].name),
            Some(Callee::Intrinsic(intrinsic)) => format!("the call of `@{}`", intrinsic.name()),
            _ => "an indirect call".to_owned(),
        }
    }
}
