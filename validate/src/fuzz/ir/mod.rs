//! Generates IR that ends, has no undefined behaviour, and prints a digest of all that it computes.
//!
//! A function is random statements over a set of mutable variables, which the builder turns into phis. Each variable
//! has a [`Kind`] that says how it may be used, and all of them go into the digest when the function returns.

mod c_calls;
mod calls;
mod control;
mod copies;
mod digest;
mod exceptions;
mod expanded;
mod immediates;
mod kinds;
mod layouts;
mod lifetimes;
mod memory;
mod numbers;
mod plan;
mod references;
mod statements;
mod values;
mod variadics;
mod weak;

use sidle_ir::edit::Variable;
use sidle_ir::{Access, Builder, Constant, Context, Function, Module, Op, Symbol, Type, Value, ValueData};

use super::choices::{Choices, Chooser};
use kinds::Kind;
use plan::{Plan, Role};

pub fn generate(choices: &mut Choices) -> Module {
    generate_from(Plan::new(choices, &statements::STATEMENTS), choices)
}

/// A module that computes the same while others run in the same process.
pub fn generate_for_thread(choices: &mut Choices) -> Module {
    generate_from(Plan { is_alone: false, ..Plan::new(choices, &statements::STATEMENTS) }, choices)
}

fn generate_from(plan: Plan, choices: &mut Choices) -> Module {
    let mut module = Module::default();
    calls::declare(&mut module.context, &plan, 0);
    // A function is declared by its first call, so one that nothing calls is never made.
    for (index, outline) in plan.functions.iter().enumerate() {
        if module.context.lookup(&calls::name(index)).is_some() {
            let make = |choices: &mut Choices| Body::new(choices, &mut module.context, &plan, index).fill();
            module.functions.push(choices.seeded(outline.seed, make));
        }
    }
    module.functions.extend(c_calls::helpers(&mut module.context));
    module.functions.extend(variadics::define(&mut module.context));
    module
}

/// A function being generated.
struct Body<'a> {
    choices: &'a mut Choices,
    context: &'a mut Context,
    plan: &'a Plan,
    /// Its place among the plan's functions.
    index: usize,
    builder: Builder,
    locals: Vec<Local>,
    digest: Variable,
    /// How many loops the current statement is in.
    loop_depth: usize,
    handler: Option<exceptions::Handler>,
}

#[derive(Clone)]
struct Local {
    kind: Kind,
    home: Home,
}

#[derive(Clone, Copy)]
enum Home {
    Variable(Variable),
    /// An alloca or a global.
    Memory(Value),
}

impl Chooser for Body<'_> {
    fn choices(&mut self) -> &mut Choices {
        self.choices
    }
}

impl<'a> Body<'a> {
    fn new(choices: &'a mut Choices, context: &'a mut Context, plan: &'a Plan, index: usize) -> Body<'a> {
        let symbol = calls::declare(context, plan, index);
        let mut builder = Builder::new(symbol, &context.signature(symbol).expect("it is a function").parameters);
        let (digest, zero) = (builder.declare_variable(Type::I64), builder.int(Type::I64, 0));
        builder.write(digest, zero);
        Body { choices, context, plan, index, builder, locals: Vec::new(), digest, loop_depth: 0, handler: None }
    }

    fn role(&self) -> Role {
        self.plan.functions[self.index].role
    }

    fn fill(mut self) -> Function {
        let outline = &self.plan.functions[self.index];
        let parameters = self.builder.function.parameters.clone();
        for (kind, &value) in outline.parameters.iter().zip(&parameters[parameters.len() - outline.parameters.len()..])
        {
            self.add_local(kind.clone(), value);
        }
        self.add_locals();
        self.statements(outline.size);
        if outline.role == Role::Recursive {
            self.part(|body| body.recurse(parameters[0]));
        }
        self.part(Body::finish_with_exceptions);
        for local in self.locals.clone() {
            self.part(|body| body.observe_local(&local));
        }
        self.leave();
        self.builder.finish()
    }

    fn add_locals(&mut self) {
        let plan = self.plan;
        let mut kinds = self.several(0..=2, |body| body.pick(&plan.kinds));
        if self.role() == Role::Main {
            kinds.splice(0..0, plan.kinds.iter().cloned());
        }
        if self.one_in(20) {
            // Register pressure: more values of one class than it has registers.
            let any = self.pick(&plan.kinds);
            let repeated = self.pick(&[Kind::WORD, Kind::Number(Type::F64), Kind::Node, any]);
            kinds.extend(vec![repeated; self.within(10..=18) as usize]);
        }
        for kind in kinds {
            let value = self.part(|body| body.computed(&kind, 1)).unwrap_or_else(|| self.constant(&kind));
            self.add_local(kind, value);
        }
    }

    fn add_local(&mut self, kind: Kind, value: Value) {
        let ty = self.builder.function[value].ty;
        let home = match self.below(16) {
            // The rewrite accepts a derived pointer in an alloca that holds nothing else.
            0 | 1 if kind.can_be_passed() || ty == Type::REF => self.part(|body| body.room_for(ty)),
            2 if kind.can_outlive_frame() => self.part(|body| body.global_of(&kind)),
            _ => None,
        };
        let home = home.map_or_else(|| Home::Variable(self.builder.declare_variable(ty)), Home::Memory);
        // A global may start with what its initializer or another function left in it.
        if !matches!(home, Home::Memory(address) if self.builder.function.as_constant(address).is_some())
            || self.one_in(2)
        {
            self.write(home, value);
        }
        self.locals.push(Local { kind, home });
    }

    /// Functions share the global of a kind.
    fn global_of(&mut self, kind: &Kind) -> Value {
        let name = self.plan.kinds.iter().position(|other| other == kind).map_or("double".into(), |at| at.to_string());
        let initial = if let Kind::Number(ty) = *kind { self.literal(ty) } else { self.constant(kind) };
        let (ty, initializer) =
            (self.type_of(initial), self.builder.function.as_constant(initial).expect("it is one").clone());
        let symbol = kinds::global(self.context, &format!("global.{name}"), 0, ty, initializer);
        self.address_of(symbol)
    }

    fn address_of(&mut self, symbol: Symbol) -> Value {
        self.builder.constant(Type::PTR, Constant::address_of(symbol))
    }

    fn room_for(&mut self, ty: Type) -> Value {
        if self.one_in(3) && self.keeps() { self.in_bytes(ty) } else { self.alloca(ty) }
    }

    fn alloca(&mut self, element: Type) -> Value {
        let count = self.builder.int(Type::I32, 1);
        self.insert_at_entry(0, ValueData::new(Op::Alloca { element }, Type::PTR, &[count]))
    }

    fn insert_at_entry(&mut self, position: usize, data: ValueData) -> Value {
        let (entry, function) = (self.builder.function.entry(), &mut self.builder.function);
        let value = function.create(entry, data);
        function[entry].instructions.insert(position, value);
        value
    }

    fn read(&mut self, local: &Local) -> Value {
        match local.home {
            Home::Variable(variable) => self.builder.read(variable),
            Home::Memory(address) => self.builder.load(local.kind.ty(self.context), address, Access::default()),
        }
    }

    fn write(&mut self, home: Home, value: Value) {
        match home {
            Home::Variable(variable) => self.builder.write(variable, value),
            Home::Memory(address) => self.builder.store(value, address, Access::default()),
        }
    }

    fn local_where(&mut self, fits: impl Fn(&Kind) -> bool) -> Option<Local> {
        let count = self.locals.iter().filter(|local| fits(&local.kind)).count();
        let chosen = self.below(count.max(1));
        self.locals.iter().filter(|local| fits(&local.kind)).nth(chosen).cloned()
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.function[value].ty
    }

    fn word(&mut self, value: i64) -> Value {
        self.builder.int(Type::I64, value)
    }

    fn push(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.builder.push(ValueData::new(op, ty, operands))
    }
}
