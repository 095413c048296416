//! Names that stay the same from pass to pass. The printer's own numbers shift whenever an instruction goes.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, trivial_phis};
use sidle_ir::{Function, Op, Type, Value};

#[derive(Default)]
pub struct Names {
    /// The value that each copy stands for, once the function has statepoints.
    pub originals: FxHashMap<Value, Value>,
    given: SecondaryMap<Value, Option<Box<str>>>,
    taken: FxHashMap<Box<str>, Value>,
    /// Counts as LLVM does, so that the `%7` of the input is `%v7` or `%b7`.
    unnamed: usize,
    copy_counts: SecondaryMap<Value, usize>,
}

impl Names {
    /// Names what is new, and gives everything else the name that it had.
    pub fn apply(&mut self, function: &mut Function) {
        let is_first = self.taken.is_empty();
        if function.has_statepoints() {
            self.find_originals(function);
        }
        // A copy in the input keeps the name that it has there.
        let copies: FxHashSet<Value> = self.originals.keys().copied().filter(|_| !is_first).collect();
        function.parameters.iter().for_each(|&parameter| self.name(function, parameter));
        for block in function.layout.clone() {
            function[block].name.get_or_insert_with(|| self.number("b").into());
            let values = function[block].instructions.iter().filter(|value| !copies.contains(value));
            values.for_each(|&value| self.name(function, value));
        }
        for copy in function.instructions().filter(|value| copies.contains(value)) {
            self.name_copy(function, copy);
        }
        function.names = self.given.clone();
    }

    pub fn original(&self, value: Value) -> Value {
        self.originals.get(&value).copied().unwrap_or(value)
    }

    fn find_originals(&mut self, function: &Function) {
        let cfg = Cfg::new(function);
        let mut copies = Substitution::default();
        for value in function.instructions().filter(|&value| cfg.is_reachable(function[value].block.unwrap())) {
            if let Some(original) = function.relocated(&cfg, value).or_else(|| self.recomputed(function, value)) {
                copies.replace(value, original);
            }
        }
        trivial_phis(function, &cfg, &mut copies);
        // A wrapped call lives on as its result, even where nothing uses that.
        for (result, data) in function.values.iter().filter(|(_, data)| data.op == Op::StatepointResult) {
            copies.replace(data.operands[0], result);
        }
        let originals = function.instructions().map(|value| (value, copies.resolve(value)));
        let is_copy = |&(value, original): &_| value != original && function.as_constant(original).is_none();
        self.originals = originals.filter(is_copy).collect();
    }

    /// The rewrite names a recomputed pointer after the one that it replaces.
    fn recomputed(&self, function: &Function, value: Value) -> Option<Value> {
        let known = self.originals.get(&value).filter(|_| matches!(function[value].op, Op::Gep { .. }));
        known.or_else(|| self.taken.get(function.names[value].as_ref()?.strip_suffix(".remat")?)).copied()
    }

    fn name(&mut self, function: &Function, value: Value) {
        let mut hint = function.names[value].as_deref().map(str::to_owned);
        if function[value].ty == Type::Void {
            // It shows only if it becomes a statepoint.
            hint = Some(format!("s{}", value.index()));
        }
        self.give(value, |names| hint.take().unwrap_or_else(|| names.number("v")));
    }

    fn name_copy(&mut self, function: &Function, copy: Value) {
        let original = self.originals[&copy];
        self.name(function, original);
        let stem = self.given[original].clone().expect("it has just been named");
        let mut token = function[copy].is_statepoint().then(|| format!("{stem}.token"));
        self.give(copy, |names| {
            token.take().unwrap_or_else(|| {
                names.copy_counts[original] += 1;
                format!("{stem}.{}", names.copy_counts[original])
            })
        });
    }

    /// Gives a value with no name the first candidate that is free.
    fn give(&mut self, value: Value, mut candidate: impl FnMut(&mut Names) -> String) {
        while self.given[value].is_none() {
            let name: Box<str> = candidate(self).into();
            if *self.taken.entry(name.clone()).or_insert(value) == value {
                self.given[value] = Some(name);
            }
        }
    }

    fn number(&mut self, prefix: &str) -> String {
        self.unnamed += 1;
        format!("{prefix}{}", self.unnamed - 1)
    }
}
