//! Lowers one function or closure of a checked body: its parameters, its locals, and the closures that it makes.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sidle_ir::edit::Variable;
use sidle_ir::{Block, Symbol, Value};
use smallvec::{SmallVec, smallvec};

use super::emitter::{Emitter, Join, Values};
use super::layout::{ANY_REFERENCE, FieldKind, Record, RecordKind};
use super::{Task, Unit};
use crate::hir::{Body, Code};
use crate::ids::{ClosureId, FunctionId, LocalId};
use crate::source::Origin;
use crate::types::{Head, Ty, TypeList, Types};

/// A body with its type arguments.
pub struct Instance {
    pub body: Rc<Body>,
    /// `None` for the initialiser of a static.
    pub function: Option<FunctionId>,
    pub arguments: TypeList,
    pub name: String,
    pub origin: Origin,
}

type Variables = SmallVec<[Variable; 2]>;

/// Where a local is kept. For a shared one, that is where the reference to its cell is.
enum Home {
    /// It is never assigned.
    Fixed(Values),
    Variables(Variables),
    /// This field of the running closure.
    Captured(usize),
}

/// Where the value of an expression goes.
pub enum Sink<'j> {
    /// The expression is in tail position.
    Return,
    Join(&'j mut Join),
}

/// Where `continue` and `break` go.
pub struct LoopTargets {
    pub next_iteration: Block,
    pub exits: Join,
}

pub struct Walker<'b, 'u, 'p, 's> {
    pub out: Emitter<'u, 'p, 's>,
    pub instance: &'b Rc<Instance>,
    pub result: Ty,
    pub loops: Vec<LoopTargets>,
    concrete_types: FxHashMap<Ty, Ty>,
    homes: FxHashMap<LocalId, Home>,
    closure: Option<(Value, Rc<Record>)>,
    /// Where a tail call of this function jumps, and the variables that take its arguments.
    restart: Option<(Block, Vec<Variables>)>,
}

/// Defines `symbol` as the instance's function, or as one of its closures.
pub fn define(unit: &mut Unit, symbol: Symbol, instance: &Rc<Instance>, closure: Option<(ClosureId, Rc<Record>)>) {
    let (code, name) = match closure {
        Some((closure, _)) => (&instance.body.closures[closure], format!("closure in {}", instance.name)),
        None => (&instance.body.code, instance.name.clone()),
    };
    let file = unit.program.sources.file(code.value.span).name;
    let mut out = Emitter::new(unit, symbol, name, file);
    out.locate(code.value.span);
    let mut parameters = out.ir.function.parameters.clone().into_iter();
    let closure = closure.and_then(|(_, record)| Some((parameters.next()?, record)));
    let homes = code.captures.iter().enumerate().map(|(field, &local)| (local, Home::Captured(field))).collect();
    let (loops, concrete_types, restart) = Default::default();
    let mut walker = Walker { out, instance, result: Ty::UNIT, loops, concrete_types, homes, closure, restart };
    walker.code(code, parameters);
    walker.out.finish();
}

fn concrete(types: &mut Types, known: &mut FxHashMap<Ty, Ty>, instance: &Instance, ty: Ty) -> Ty {
    match types.head(ty) {
        _ if !types.has_parameters(ty) && !types.has_variables(ty) => ty,
        Head::Parameter(index) => instance.arguments[index as usize],
        Head::Variable(index) => concrete(types, known, instance, instance.body.solutions[index as usize]),
        _ if known.contains_key(&ty) => known[&ty],
        _ => {
            let result = types.map_arguments(ty, |types, part| concrete(types, known, instance, part));
            known.insert(ty, result);
            result
        }
    }
}

impl<'b> Walker<'b, '_, '_, '_> {
    /// What a type of the body is in this instance.
    pub fn concrete(&mut self, ty: Ty) -> Ty {
        concrete(&mut self.out.unit.program.types, &mut self.concrete_types, self.instance, ty)
    }

    fn code(&mut self, code: &'b Code, mut parameters: impl Iterator<Item = Value>) {
        let ty = self.concrete(code.ty);
        let types;
        (types, self.result) = self.out.unit.program.types.signature(ty);
        let mut arguments: Vec<Values> = types.iter().map(|&ty| self.out.receive(ty, &mut parameters)).collect();
        let is_own = |(callee, ..): &(FunctionId, _, _)| Some(*callee) == self.instance.function;
        if self.closure.is_none() && self.instance.body.mentions.functions.iter().any(is_own) {
            let variables: Vec<_> = arguments.iter().map(|values| self.new_variables(values)).collect();
            let start = self.out.enter_loop();
            arguments =
                variables.iter().map(|own| own.iter().map(|&variable| self.out.ir.read(variable)).collect()).collect();
            self.restart = Some((start, variables));
        }
        for ((pattern, ty), values) in code.parameters.iter().zip(types).zip(arguments) {
            self.destructure(pattern, ty, values);
        }
        self.deliver(&code.value, &mut Sink::Return);
    }

    /// Whether calling `function` is calling the code that is being lowered.
    pub fn is_own_call(&mut self, function: FunctionId, types: &[Ty]) -> bool {
        let instance = self.instance;
        self.restart.is_some()
            && instance.function == Some(function)
            && types.iter().zip(&instance.arguments).all(|(&ty, &own)| self.concrete(ty) == own)
    }

    /// Starts the function again with new arguments.
    pub fn restart(&mut self, scalars: &[Value]) {
        let (start, variables) = self.restart.as_ref().expect("only a function that names itself restarts");
        variables.iter().flatten().zip(scalars).for_each(|(&variable, &value)| self.out.ir.write(variable, value));
        self.out.ir.jump(*start);
    }

    fn new_variables(&mut self, values: &[Value]) -> Variables {
        let ir = &mut self.out.ir;
        let variables: Variables = values.iter().map(|&value| ir.declare_variable(ir.function[value].ty)).collect();
        variables.iter().zip(values).for_each(|(&variable, &value)| ir.write(variable, value));
        variables
    }

    pub fn local_type(&mut self, local: LocalId) -> Ty {
        self.concrete(self.instance.body.locals[local].ty)
    }

    /// Declares `local` with its first value. Each time that this code runs, a shared local gets a new cell.
    pub fn bind(&mut self, local: LocalId, values: Values) {
        let facts = &self.instance.body.locals[local];
        let home = if facts.is_shared() {
            self.out.locate(facts.span);
            let ty = self.local_type(local);
            let (cell, record) = (self.out.make_cell(ty, values), self.out.unit.record(RecordKind::Shared, ty));
            Home::Fixed(smallvec![self.out.allocate(&record, &[cell])])
        } else if facts.assigned {
            Home::Variables(self.new_variables(&values))
        } else {
            Home::Fixed(values)
        };
        self.homes.insert(local, home);
    }

    /// The local's value or, if it is shared, the reference to its cell.
    pub fn held(&mut self, local: LocalId) -> Values {
        match &self.homes[&local] {
            Home::Fixed(values) => values.clone(),
            Home::Variables(variables) => variables.iter().map(|&variable| self.out.ir.read(variable)).collect(),
            Home::Captured(field) => {
                let (closure, record) = self.closure.as_ref().expect("only a closure has captures");
                self.out.load_slots(*closure, &record.fields[*field])
            }
        }
    }

    /// Assigns a local that is not shared.
    pub fn assign_local(&mut self, local: LocalId, values: &[Value]) {
        let Home::Variables(variables) = &self.homes[&local] else { unreachable!("it is assigned and not captured") };
        variables.iter().zip(values).for_each(|(&variable, &value)| self.out.ir.write(variable, value));
    }

    /// A flat closure: a copy of each capture, after one slot for the address of its code.
    pub fn closure(&mut self, closure: ClosureId) -> Value {
        let instance = self.instance;
        let code = &instance.body.closures[closure];
        let is_shared = |local| instance.body.locals[local].is_shared();
        let held_type = |&local: &LocalId| if is_shared(local) { ANY_REFERENCE } else { self.local_type(local) };
        let fields: TypeList = code.captures.iter().map(held_type).collect();
        let record = Rc::new(self.out.unit.lay_out(1, fields.iter().map(|&ty| (ty, FieldKind::Immutable))));
        let ty = self.concrete(code.ty);
        let (mut parameters, result) = self.out.unit.program.types.signature(ty);
        parameters.insert(0, ANY_REFERENCE);
        let task = Task::Closure(instance.clone(), closure, record.clone());
        let symbol = self.out.unit.schedule(format!("closure.{}", instance.name), &parameters, result, task);
        let captures: Vec<_> = code.captures.iter().map(|&local| self.held(local)).collect();
        self.out.closure(symbol, &record, &captures)
    }
}
