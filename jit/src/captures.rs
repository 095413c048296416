//! Which arguments a callee may *capture*: keep in memory after it returns, or hand back.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::analysis::reachable;
use sidle_ir::{Callee, Function, Module, Op, Symbol, Type, Value, ValueData};

/// A callee, or `None` for any whose address is taken, and the position of an argument.
type Parameter = (Option<Symbol>, usize);

#[derive(Default)]
pub struct Captures {
    /// Their code is elsewhere, so they may do anything.
    unknown: FxHashSet<Option<Symbol>>,
    kept: FxHashSet<Parameter>,
    /// These may return a pointer that they are given.
    returning: FxHashSet<Option<Symbol>>,
}

fn target(call: &ValueData) -> Option<Option<Symbol>> {
    match call.callee()? {
        Callee::Direct(symbol) => Some(Some(symbol)),
        Callee::Indirect => Some(None),
        Callee::Intrinsic(_) => None,
    }
}

impl Captures {
    pub fn new(module: &Module, unknown: impl Iterator<Item = Symbol>) -> Captures {
        let taken = module.address_taken();
        let names_of = |symbol| [Some(symbol)].into_iter().chain(taken.contains(symbol).then_some(None));
        let mut captures = Captures { unknown: unknown.flat_map(names_of).collect(), ..Captures::default() };
        let locals = Vec::from_iter(module.functions.iter().map(locals_of));
        let (mut pending, mut passed) = (Vec::new(), FxHashMap::<Parameter, Vec<_>>::default());
        for (index, function) in module.functions.iter().enumerate() {
            let mut results = Vec::new();
            for data in function.instructions().map(|value| &function[value]) {
                results.extend(data.operands.iter().filter(|_| data.op == Op::Return));
                let stored = data.stored_and_pointer().filter(|(_, pointer)| !locals[index].contains_key(pointer));
                pending.extend(stored.map(|(stored, _)| (index, stored)));
                pending.extend(captures.kept_arguments(data).map(|argument| (index, argument)));
                for (position, &argument) in data.arguments().iter().enumerate() {
                    target(data)
                        .into_iter()
                        .for_each(|to| passed.entry((to, position)).or_default().push((index, argument)));
                }
            }
            let returned = reachable(results, |value| inputs(function, &locals[index], value, |_| true));
            if function.parameters.iter().any(|&parameter| returned.contains(parameter)) {
                captures.returning.extend(names_of(function.symbol));
            }
        }
        let mut seen = vec![EntitySet::new(); module.functions.len()];
        while let Some((index, value)) = pending.pop() {
            let function = &module.functions[index];
            if !seen[index].insert(value) {
                continue;
            }
            pending.extend(captures.inputs(function, &locals[index], value).iter().map(|&input| (index, input)));
            if let Op::Parameter(position) = function[value].op {
                for parameter in names_of(function.symbol).map(|name| (name, position as usize)) {
                    captures.kept.insert(parameter);
                    pending.extend(passed.remove(&parameter).unwrap_or_default());
                }
            }
        }
        captures
    }

    /// None, if the instruction is no call.
    pub fn kept_arguments(&self, call: &ValueData) -> impl Iterator<Item = Value> {
        let is_kept =
            |position| target(call).is_some_and(|it| self.unknown.contains(&it) || self.kept.contains(&(it, position)));
        call.arguments()
            .iter()
            .enumerate()
            .filter(move |&(position, _)| is_kept(position))
            .map(|(_, &argument)| argument)
    }

    /// The values whose addresses this one may be computed from.
    pub fn inputs<'a>(&self, function: &'a Function, locals: &'a Locals, value: Value) -> &'a [Value] {
        inputs(function, locals, value, |callee| self.returning.contains(&callee))
    }
}

/// The allocas that are only loaded and stored, as a simple front end keeps its parameters, and what is stored in each.
pub type Locals = FxHashMap<Value, Vec<Value>>;

fn locals_of(function: &Function) -> Locals {
    let allocas = function.instructions().filter(|&value| matches!(function[value].op, Op::Alloca { .. }));
    let mut locals: Locals = allocas.map(|alloca| (alloca, Vec::new())).collect();
    for data in function.instructions().map(|value| &function[value]) {
        match (&data.op, &data.operands[..]) {
            (Op::Load(_), _) => {}
            (Op::Store(_), &[stored, pointer]) => {
                locals.remove(&stored);
                locals.entry(pointer).and_modify(|values| values.push(stored));
            }
            (_, operands) => operands.iter().for_each(|operand| _ = locals.remove(operand)),
        }
    }
    locals
}

fn inputs<'a>(
    function: &'a Function,
    locals: &'a Locals,
    value: Value,
    returns: impl Fn(Option<Symbol>) -> bool,
) -> &'a [Value] {
    let data = &function[value];
    match data.op {
        // All that is stored in a local is asked for once, through the alloca.
        Op::Load(_) if locals.contains_key(&data.operands[0]) => &data.operands,
        Op::Alloca { .. } => locals.get(&value).map_or(&[], Vec::as_slice),
        Op::Call(_) if data.result_type() == Type::PTR && target(data).is_some_and(returns) => data.arguments(),
        Op::Load(_) | Op::Call(_) | Op::IntCompare(_) => &[],
        _ => &data.operands,
    }
}
