//! Names, closures and calls.
//!
//! A closure holds the variables that its code uses, and is that code's first argument. A function of the top level
//! needs none.

use sidle::ir::{Access, Attribute, Callee, Function, Operator, Type, Value};

use super::compiler::{Emitter, Local, Meaning};
use super::expressions::Destination;
use super::syntax::{Checked, Expr, Kind, Lambda};
use super::values::Class;

type Write<'a> = dyn Fn(&mut Emitter) -> Checked<()> + 'a;

impl Emitter<'_, '_> {
    /// Writes another function in the middle of this one, and gives the locals that it captures.
    pub fn nested(&mut self, function: Function, name: &str, write: &Write<'_>) -> Checked<Vec<usize>> {
        let (at, first_local, compiler) = (self.at, self.compiler.locals.len(), &mut *self.compiler);
        self.body.module().define(function, |body| {
            body.name_source(name, &compiler.file);
            let mut inner = Emitter { body, compiler, at, first_local, captures: Vec::new() };
            inner.locate(at);
            write(&mut inner)?;
            inner.compiler.locals.truncate(first_local);
            Ok(inner.captures)
        })
    }

    pub fn lambda_body(&mut self, lambda: &Lambda, first_parameter: usize) -> Checked<()> {
        for (index, name) in (first_parameter..).zip(&lambda.parameters) {
            self.compiler.locals.push(Local { name: name.clone(), value: self.body.parameter(index), code: None });
        }
        self.send(&lambda.result, Destination::Return)
    }

    pub fn closure(&mut self, lambda: &Lambda) -> Checked<Local> {
        let (name, arity, symbol) = (&lambda.name, lambda.parameters.len(), self.compiler.new_symbol(&lambda.name));
        let (types, attributes) = (vec![Type::Ref; 1 + arity], [Attribute::TailCalls, Attribute::Internal]);
        let function = self.body.module().declare_with(&symbol, &types, Some(Type::Ref), &attributes);
        let code = Some((function, arity));
        let captures = self.nested(function, name, &|inner| {
            inner.compiler.locals.push(Local { name: name.clone(), value: inner.body.parameter(0), code });
            inner.lambda_body(lambda, 1)
        })?;

        let layout = self.define_class("", "<function>", captures.len(), code);
        let contents = Vec::from_iter(captures.into_iter().map(|index| (self.local(index), Access::Immutable)));
        Ok(Local { name: name.clone(), value: self.allocate(layout, contents), code })
    }

    fn find_local(&self, name: &str) -> Option<usize> {
        self.compiler.locals.iter().rposition(|local| local.name == name)
    }

    /// The first use of an enclosing function's local gives it a slot in this function's closure.
    fn local(&mut self, index: usize) -> Value {
        if index >= self.first_local {
            return self.compiler.locals[index].value;
        }
        let slot = self.captures.iter().position(|&captured| captured == index).unwrap_or_else(|| {
            self.captures.push(index);
            self.captures.len() - 1
        });
        let address = self.slot(self.body.parameter(0), slot);
        self.body.read(Type::Ref, address, Access::Immutable)
    }

    pub fn name(&mut self, name: &str) -> Checked<Value> {
        if let Some(index) = self.find_local(name) {
            return Ok(self.local(index));
        }
        let (at, definition) = (self.at, self.compiler.find(name, self.at)?);
        let arity = match &definition.meaning {
            Meaning::Variable => {
                let address = self.variable(&definition);
                return Ok(self.body.read(Type::Ref, address, Access::Plain));
            }
            Meaning::Record { fields, .. } if fields.is_empty() => return Ok(self.only_instance(&definition)),
            Meaning::Record { fields, .. } => fields.len(),
            Meaning::Function { arity } => *arity,
        };
        // As a value, `f` is `fn(a, b) -> f(a, b)`.
        let parameters = Vec::from_iter((0..arity).map(|index| index.to_string()));
        let arguments = parameters.iter().map(|parameter| Kind::Name(parameter.clone()).at(at)).collect();
        let result = Kind::Call(Kind::Name(name.into()).at(at), arguments).at(at);
        Ok(self.closure(&Lambda { at, name: "fn".into(), parameters, result })?.value)
    }

    pub fn call(&mut self, callee: &Expr, arguments: &[Expr], to: Destination) -> Checked<()> {
        let (mut code, count) = (None, arguments.len());
        if let Kind::Name(name) = &*callee.kind {
            self.locate(callee.at);
            if let Some(index) = self.find_local(name) {
                code = self.compiler.locals[index].code;
                code.map_or(Ok(()), |(_, arity)| self.check_arity(name, arity, count))?;
            } else if self.call_defined(name, arguments, to)? {
                return Ok(());
            }
        }
        let arguments = self.values([callee].into_iter().chain(arguments))?;
        let callee = match code {
            Some((function, _)) => Callee::Direct(function),
            None => {
                let (closure, complaint) = (arguments[0], format!("expected a function of arity {count}, but got"));
                let arity = self.class_word(closure, Class::Arity, &complaint);
                let fits = self.with_int(Operator::Equal, arity, count as i64);
                self.require(fits, &complaint, closure);
                let address = self.class_word(closure, Class::Code, &complaint);
                Callee::Indirect { address, result: Some(Type::Ref), attributes: &[Attribute::TailCalls] }
            }
        };
        self.send_call(callee, &arguments, to);
        Ok(())
    }

    /// Calls a function of the top level or makes a record, and says whether the name is one of those.
    fn call_defined(&mut self, name: &str, arguments: &[Expr], to: Destination) -> Checked<bool> {
        let definition = self.compiler.find(name, self.at)?;
        match &definition.meaning {
            Meaning::Variable => return Ok(false),
            Meaning::Function { arity } => {
                self.check_arity(name, *arity, arguments.len())?;
                let (function, arguments) = (self.function(&definition, *arity), self.values(arguments)?);
                self.send_call(Callee::Direct(function), &arguments, to);
            }
            Meaning::Record { fields, .. } => {
                self.check_arity(name, fields.len(), arguments.len())?;
                let contents = self.values(arguments)?;
                let record = self.record(&definition, &contents);
                self.deliver(record, to);
            }
        }
        Ok(true)
    }

    fn send_call(&mut self, callee: Callee<'_>, arguments: &[Value], to: Destination) {
        if let Destination::Return = to {
            return self.body.tail_call(callee, arguments);
        }
        let result = self.body.call_with(callee, arguments).expect("every function has a result");
        self.deliver(result, to);
    }

    pub fn call_prelude(&mut self, name: &str, arguments: &[Value]) -> Value {
        let definition = self.compiler.find(name, self.at).expect("the prelude defines it first");
        let function = self.function(&definition, arguments.len());
        self.body.call(function, arguments).expect("every function has a result")
    }

    pub fn check_arity(&self, name: &str, arity: usize, given: usize) -> Checked<()> {
        if arity == given { Ok(()) } else { self.at.mistake(format!("`{name}` takes {arity}, but is given {given}")) }
    }
}
