//! The rules about references that runnable IR must keep, before or after the rewrite.
//!
//! LLVM checks none of them, and a program that breaks one corrupts the heap at some later collection.

use sidle_ir::analysis::Cfg;
use sidle_ir::{
    Callee, CastOp, Constant, Context, Function, Global, Intrinsic, Module, Op, TextPosition, Type, Types, Value,
    ValueData,
};

use super::callees::{Callees, is_collected};
use super::normalise::{hides_references, normalise};
use super::provenance::{Provenance, is_interior};
use super::verifier::{Horizons, illegal_uses};
use crate::barriers::stored_and_pointer;

const DERIVED_HELP: &str = "hand over the base and an integer offset; \
                            `@llvm.experimental.gc.get.pointer.base` and `.offset` take a pointer apart";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub position: TextPosition,
    pub message: String,
    pub help: String,
}

/// Every broken rule, in the order of the text.
pub fn check_rules(module: &Module) -> Vec<Violation> {
    let mut checker = Checker { context: &module.context, callees: Callees::new(module), found: Vec::new() };
    for function in &module.functions {
        for value in function.instructions() {
            checker.check_forgery(function, &function[value]);
            checker.check_leaf_promise(function, &function[value]);
        }
        checker.check_derived_pointers(function);
        checker.check_bare_safepoints(function);
        checker.check_late_relocates(function);
    }
    checker.check_initializers();
    let mut found = checker.found;
    found.sort_by_key(|violation| (violation.position.line, violation.position.column));
    found.dedup();
    found
}

struct Checker<'a> {
    context: &'a Context,
    callees: Callees,
    found: Vec<Violation>,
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
            Op::Cast(CastOp::IntToPtr) if forges => self.report(
                data,
                "an `inttoptr` of a non-constant makes a reference whose object may have moved",
                "keep the reference itself, and do arithmetic on it with `getelementptr`",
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
        let Some(call) = data.call() else { return };
        let is_safepoint = data.is_statepoint() || self.callees.is_bare_safepoint(data);
        if is_safepoint && self.callees.must_be_leaf(function.symbol) {
            let (leaf, callee) = (&self.context.symbols[function.symbol].name, self.describe(data));
            self.report(
                data,
                format!("`@{leaf}` is marked or called as a leaf, but reaches a safepoint: {callee}"),
                "remove \"gc-leaf-function\" from it and its calls, or call only leaves from it",
            );
        }
        if !is_safepoint && self.context.lookup("sidle_gc").is_some_and(|symbol| call.callee == Callee::Direct(symbol))
        {
            let help = "remove \"gc-leaf-function\" from the call and the declaration";
            self.report(data, "`@sidle_gc` is marked as a leaf, but it is a safepoint", help);
        }
    }

    /// Only bases may go where the collector could not find their base.
    fn check_derived_pointers(&mut self, function: &Function) {
        let types = &self.context.types;
        let mut opened = None;
        let (cfg, function) = match hides_references(types, function) {
            true => (normalise(types, opened.insert(function.clone())), opened.as_ref().unwrap()),
            false => (Cfg::new(function), function),
        };
        let provenance = Provenance::new(types, function, &cfg);
        for &user in cfg.reverse_postorder().iter().flat_map(|&block| &function[block].instructions) {
            let stored = stored_and_pointer(function, user).map(|(stored, _)| [stored]);
            let (leaving, how) = match (&function[user].op, &stored) {
                (_, Some(stored)) => (&stored[..], "stored in memory"),
                (Op::Return, _) => (&function[user].operands[..], "returned"),
                (Op::Call(call), _) if !self.takes_derived(call.callee) => {
                    (function[user].arguments(), "passed to a call")
                }
                _ => continue,
            };
            let mut parts = leaving.iter().flat_map(|&value| inserted_parts(function, value));
            if let Some(derived) = parts.find(|&part| provenance.is_derived(part)) {
                let name = function.names[derived].as_ref().map_or(String::new(), |name| format!(" `%{name}`"));
                self.report(
                    &function[user],
                    format!("the derived pointer{name} is {how}, where only the base of an object may go"),
                    DERIVED_HELP,
                );
            }
        }
    }

    fn check_initializers(&mut self) {
        for (symbol, data) in &self.context.symbols {
            let Some(Global { ty, initializer: Some(value), .. }) = self.context.global(symbol) else { continue };
            if holds_derived(&self.context.types, *ty, value) {
                let message = format!("`@{}` starts out with a derived pointer, where only a base may go", data.name);
                self.found.push(Violation { position: data.position, message, help: DERIVED_HELP.to_owned() });
            }
        }
    }

    fn takes_derived(&self, callee: Callee) -> bool {
        match callee {
            Callee::Intrinsic(intrinsic) => !matches!(intrinsic, Intrinsic::Length | Intrinsic::Tag),
            Callee::Direct(symbol) => self.context.symbols[symbol].name.starts_with("llvm."),
            Callee::Indirect => false,
        }
    }

    /// In a function that the rewrite will not touch, nothing relocates a reference across a plain call.
    fn check_bare_safepoints(&mut self, function: &Function) {
        let help = match (is_collected(self.context, function), function.has_statepoints()) {
            (true, false) => return,
            (true, true) => "this function is in statepoint form: make the call a statepoint, or mark it as a leaf",
            (false, _) => "add `gc \"statepoint-example\"` to the function's definition",
        };
        let horizons = Horizons::new(function, |data| self.callees.is_bare_safepoint(data));
        for illegal in illegal_uses(self.context, function, &horizons) {
            let safepoint = &function[illegal.safepoint];
            let message = format!("a reference is live across {}, and nothing relocates it", self.describe(safepoint));
            self.report(safepoint, message, help);
        }
    }

    /// A relocate or result that waits behind a second safepoint is in no stack map there.
    fn check_late_relocates(&mut self, function: &Function) {
        if !function.has_statepoints() {
            return;
        }
        let horizons = Horizons::new(function, |data| data.is_statepoint() || self.callees.is_bare_safepoint(data));
        for value in function.instructions().filter(|&value| horizons.can_run(value)) {
            let data = &function[value];
            if matches!(data.op, Op::Relocate { .. } | Op::StatepointResult)
                && self.context.types.holds_references(data.ty)
                && horizons.crossed(value, 0).is_some()
            {
                let message = "another safepoint lies between this reference and the statepoint that it comes from";
                self.report(data, message, "move it directly after its statepoint, and list it as live at the next");
            }
        }
    }

    fn describe(&self, call: &ValueData) -> String {
        match call.call().map(|call| call.callee) {
            Some(Callee::Direct(symbol)) => format!("the call of `@{}`", self.context.symbols[symbol].name),
            Some(Callee::Intrinsic(intrinsic)) => format!("the call of `@{}`", intrinsic.name()),
            _ => "an indirect call".to_owned(),
        }
    }
}

fn holds_derived(types: &Types, ty: Type, constant: &Constant) -> bool {
    match constant {
        Constant::Members(members) => (0..).zip(members.iter()).any(|(index, member)| {
            let member_type = ty.lane().map(Type::Scalar).or_else(|| types.member(ty, index));
            member_type.is_some_and(|member_type| holds_derived(types, member_type, member))
        }),
        _ => ty.is_relocatable() && is_interior(constant),
    }
}

/// The value itself, or the members that an aggregate was just put together from.
fn inserted_parts(function: &Function, value: Value) -> impl Iterator<Item = Value> {
    let is_insertion = |value: Value| matches!(function[value].op, Op::InsertValue { .. });
    std::iter::successors(Some(value), move |&whole| is_insertion(whole).then(|| function[whole].operands[0]))
        .map(move |whole| if is_insertion(whole) { function[whole].operands[1] } else { whole })
}
