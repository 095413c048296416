//! A reference that a function is sure to store in an argument, where its caller shows that there is no traced slot.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Dominators;
use sidle_ir::{Callee, Function, Op, Symbol, TextPosition, Type, Value};

use super::slots::Place;
use super::{Body, Checker, Violation};
use crate::statepoints::offsets::Chain;

/// Gathered from each function in turn, and matched at the end.
#[derive(Default)]
pub struct StoresInCallees {
    /// By function and parameter.
    stores: FxHashMap<(Symbol, usize), Vec<Store>>,
    arguments: Vec<NewObject>,
    /// The functions that return only new objects, and so never null or an immediate.
    constructors: EntitySet<Symbol>,
}

struct Store {
    offset: i64,
    /// Which parameter is stored, if it is one.
    parameter: Option<usize>,
    maker: Option<Callee>,
    line: u32,
}

/// An argument whose shape the caller shows.
struct NewObject {
    callee: Symbol,
    parameter: usize,
    place: Place,
    /// For each argument of the call.
    makers: Vec<Option<Callee>>,
    position: TextPosition,
}

impl Checker<'_> {
    pub(super) fn note_stores_in_parameters(&mut self, body: &Body) {
        let function = body.function;
        let parameter = |value: Value| match function[value].block.expand() {
            Some(_) => None,
            None => function.parameters.iter().position(|&parameter| parameter == value),
        };
        let mut exits = None;
        for store in body.instructions().filter(|&value| matches!(function[value].op, Op::Store(_))) {
            let (stored, pointer) = (function[store].operands[0], function[store].operands[1]);
            if function[stored].ty != Type::REF || !(parameter(stored).is_some() || maker(function, stored).is_some()) {
                continue;
            }
            let chain = body.provenance.chains.get(pointer).unwrap_or(Chain { root: pointer, offset: 0 });
            let Some(object) = parameter(chain.root) else { continue };
            let (dominators, returns) = exits.get_or_insert_with(|| {
                let returns = body.instructions().filter(|&value| function[value].op == Op::Return);
                (Dominators::new(body.cfg), Vec::from_iter(returns.map(|value| function[value].block.unwrap())))
            });
            let block = function[store].block.unwrap();
            if !returns.is_empty() && returns.iter().all(|&exit| dominators.dominates(block, exit)) {
                let (offset, line) = (chain.offset, function[store].position.line);
                let store = Store { offset, parameter: parameter(stored), maker: maker(function, stored), line };
                self.in_callees.stores.entry((function.symbol, object)).or_default().push(store);
            }
        }
    }

    pub(super) fn note_new_objects(&mut self, body: &Body) {
        let function = body.function;
        let returns = || body.instructions().filter(|&value| function[value].op == Op::Return);
        if returns().all(|exit| function[exit].operands.first().is_some_and(|&result| function[result].is_allocation()))
        {
            self.in_callees.constructors.insert(function.symbol);
        }
        for data in body.instructions().map(|value| &function[value]) {
            let Some(callee) = data.direct_callee() else { continue };
            let arguments = data.arguments();
            for (parameter, &argument) in arguments.iter().enumerate() {
                if function[argument].is_allocation()
                    && let Some(place) = self.start(body, argument)
                {
                    let makers = arguments.iter().map(|&argument| maker(function, argument)).collect();
                    let position = data.position;
                    self.in_callees.arguments.push(NewObject { callee, parameter, place, makers, position });
                }
            }
        }
    }

    pub(super) fn check_stores_in_callees(&mut self) {
        for given in &self.in_callees.arguments {
            let mut stores = self.in_callees.stores.get(&(given.callee, given.parameter)).into_iter().flatten();
            let hides = |store: &&Store| {
                let is_object = match store.parameter.map_or(store.maker, |index| *given.makers.get(index)?) {
                    Some(Callee::Intrinsic(intrinsic)) => intrinsic.allocates(),
                    Some(Callee::Direct(symbol)) => self.in_callees.constructors.contains(symbol),
                    _ => false,
                };
                is_object && given.place.is_untraced(store.offset as u64)
            };
            if let Some(Store { line, .. }) = stores.find(hides) {
                let name = &self.context.symbols[given.callee].name;
                let message =
                    format!("on line {line}, `@{name}` stores a reference where the collector does not trace it");
                self.found.push(Violation { position: given.position, message, help: given.place.help().to_owned() });
            }
        }
    }
}

/// What made the value, if it is a call's result.
fn maker(function: &Function, value: Value) -> Option<Callee> {
    function[value].callee().filter(|_| function[value].ty == Type::REF)
}
