//! Makes records, reads and writes their fields, and matches patterns.

use sidle::ir::{Access, Block, Operator, Type, Value};

use super::compiler::{Definition, Emitter, Local, Meaning};
use super::expressions::Destination;
use super::syntax::{Arm, Checked, Expr, Field, Kind, is_record};
use super::values::UNIT;

fn parts(record: &Definition) -> (&str, &[Field]) {
    let Meaning::Record { name, fields } = &record.meaning else { unreachable!("it has a capital or a dot") };
    (name, fields)
}

fn access(field: &Field) -> Access {
    if field.is_mutable { Access::Plain } else { Access::Immutable }
}

impl Emitter<'_, '_> {
    pub fn record(&mut self, record: &Definition, contents: &[Value]) -> Value {
        if contents.is_empty() {
            return self.only_instance(record);
        }
        let layout = self.layout(record);
        self.allocate(layout, contents.iter().copied().zip(parts(record).1.iter().map(access)))
    }

    /// Reads a field, or writes `content` to it. Its name stands for the latest record that has it.
    pub fn field(&mut self, subject: &Expr, field: &str, content: Option<&Expr>) -> Checked<Value> {
        let record = self.compiler.find(&format!(".{field}"), self.at)?;
        let (name, fields) = parts(&record);
        let slot = fields.iter().position(|other| other.name == field).expect("the record was found by it");
        if content.is_some() && !fields[slot].is_mutable {
            return self.at.mistake(format!("`{field}` is not a `mutable` field of `{name}`"));
        }
        let (values, layout) = (self.values([subject].into_iter().chain(content))?, self.layout(&record));
        let is_right = self.has_layout(values[0], layout);
        self.require(is_right, &format!("expected a `{name}`, but got"), values[0]);
        let address = self.slot(values[0], slot);
        let Some(&content) = values.get(1) else {
            return Ok(self.body.read(Type::Ref, address, access(&fields[slot])));
        };
        self.body.write(address, content, Access::Plain);
        Ok(self.immediate(UNIT))
    }

    /// Tries each arm in turn, and goes on if none matches. Sidle merges the tests that they repeat.
    pub fn arms(&mut self, subject: Value, arms: &[Arm], to: Destination) -> Checked<()> {
        for Arm { pattern, guard, result } in arms {
            let (scope, next) = (self.compiler.locals.len(), self.body.block());
            self.bind(pattern, subject, next)?;
            guard.as_ref().map_or(Ok(()), |guard| self.test(guard, next))?;
            self.send(result, to)?;
            self.compiler.locals.truncate(scope);
            self.body.switch_to(next);
        }
        Ok(())
    }

    /// Brings the pattern's names into scope if the value matches it.
    fn bind(&mut self, pattern: &Expr, value: Value, otherwise: Block) -> Checked<()> {
        self.locate(pattern.at);
        match &*pattern.kind {
            Kind::Name(name) if is_record(name) => _ = self.open(name, 0, value, otherwise)?,
            Kind::Name(name) if name == "_" => {}
            Kind::Name(name) => self.compiler.locals.push(Local { name: name.clone(), value, code: None }),
            Kind::Immediate(bits) => {
                let constant = self.immediate(*bits);
                let is_same = self.body.binary(Operator::Equal, value, constant);
                self.or_else(is_same, otherwise);
            }
            Kind::Call(callee, patterns)
                if let Kind::Name(name) = &*callee.kind
                    && is_record(name) =>
            {
                for (pattern, content) in patterns.iter().zip(self.open(name, patterns.len(), value, otherwise)?) {
                    self.bind(pattern, content, otherwise)?;
                }
            }
            _ => return pattern.at.mistake("a pattern is a name, a record, a list, an integer, a boolean or `()`"),
        }
        Ok(())
    }

    /// The value's fields, if it is that record.
    fn open(&mut self, name: &str, count: usize, value: Value, otherwise: Block) -> Checked<Vec<Value>> {
        let record = self.compiler.find(name, self.at)?;
        let fields = parts(&record).1;
        self.check_arity(name, fields.len(), count)?;
        let is_right = if fields.is_empty() {
            let only = self.only_instance(&record);
            self.body.binary(Operator::Equal, value, only)
        } else {
            let layout = self.layout(&record);
            self.has_layout(value, layout)
        };
        self.or_else(is_right, otherwise);
        let read = |(slot, field)| {
            let address = self.slot(value, slot);
            self.body.read(Type::Ref, address, access(field))
        };
        Ok(fields.iter().enumerate().map(read).collect())
    }
}
