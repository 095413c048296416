//! Expressions: where their values go, control flow and exceptions.

use sidle::ir::{Block, Operator, Type, Value, Variable};

use super::compiler::Emitter;
use super::syntax::{Arm, Checked, Expr, Kind, is_record};
use super::values::{FALSE, TRUE};

/// Where an expression's value goes.
#[derive(Clone, Copy)]
pub enum Destination {
    /// To the caller, so a call here is a tail call.
    Return,
    /// Into the variable, and on to the block.
    Join(Variable, Block),
}

impl Emitter<'_, '_> {
    pub fn value(&mut self, expr: &Expr) -> Checked<Value> {
        self.locate(expr.at);
        Ok(match &*expr.kind {
            Kind::Immediate(bits) => self.immediate(*bits),
            Kind::Text(text) => self.body.string(text),
            Kind::Name(name) => self.name(name)?,
            Kind::Lambda(lambda) => self.closure(lambda)?.value,
            Kind::Get(record, field) => self.field(record, field, None)?,
            Kind::Set(record, field, content) => self.field(record, field, Some(content))?,
            Kind::Primitive(name, arguments) => self.values(arguments).and_then(|it| self.primitive(name, &it))?,
            Kind::Binary(operator, left, right) => {
                let operands = self.values([left, right])?;
                let is_unique = matches!(&*right.kind, Kind::Name(name) if is_record(name));
                self.operator(operator, operands[0], operands[1], is_unique)
            }
            Kind::Call(..) | Kind::If(..) | Kind::Match(..) | Kind::Local(..) => self.joined(expr)?,
            Kind::Sequence(..) | Kind::Raise(_) | Kind::Try(..) => self.joined(expr)?,
        })
    }

    /// Evaluates from left to right, and comes back to the position of the expression that they are part of.
    pub fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Checked<Vec<Value>> {
        let at = self.at;
        let values = exprs.into_iter().map(|expr| self.value(expr)).collect();
        self.locate(at);
        values
    }

    /// The value of an expression whose paths may part.
    fn joined(&mut self, expr: &Expr) -> Checked<Value> {
        let (result, end) = (self.body.variable(Type::Ref), self.body.block());
        self.send(expr, Destination::Join(result, end))?;
        self.body.switch_to(end);
        Ok(self.body.get(result))
    }

    /// Ends each path through the expression at the destination.
    pub fn send(&mut self, expr: &Expr, to: Destination) -> Checked<()> {
        self.locate(expr.at);
        match &*expr.kind {
            Kind::Call(callee, arguments) => self.call(callee, arguments, to)?,
            Kind::If(condition, yes, no) => {
                let otherwise = self.body.block();
                self.test(condition, otherwise)?;
                self.send(yes, to)?;
                self.body.switch_to(otherwise);
                self.send(no, to)?;
            }
            Kind::Match(subject, arms) => {
                let subject = self.value(subject)?;
                self.arms(subject, arms, to)?;
                self.locate(expr.at);
                self.fail("no pattern matches", subject);
            }
            Kind::Local(lambda, scope) => {
                let local = self.closure(lambda)?;
                self.compiler.locals.push(local);
                self.send(scope, to)?;
                self.compiler.locals.pop();
            }
            Kind::Sequence(steps, last) => self.values(steps).and_then(|_| self.send(last, to))?,
            Kind::Raise(exception) => {
                let exception = self.value(exception)?;
                self.body.throw(exception);
            }
            Kind::Try(attempt, arms) => self.attempt(attempt, arms, to)?,
            _ => {
                let value = self.value(expr)?;
                self.deliver(value, to);
            }
        }
        Ok(())
    }

    pub fn deliver(&mut self, value: Value, to: Destination) {
        let Destination::Join(result, end) = to else { return self.body.ret(Some(value)) };
        self.body.set(result, value);
        self.body.jump(end);
    }

    /// The attempt makes no tail call, since its handler needs this frame.
    fn attempt(&mut self, attempt: &Expr, arms: &[Arm], to: Destination) -> Checked<()> {
        let handler = self.body.block();
        let outer = self.body.unwind_to(Some(handler));
        let value = self.value(attempt)?;
        self.body.unwind_to(outer);
        self.deliver(value, to);

        let exception = self.body.catch(handler);
        self.arms(exception, arms, to)?;
        self.body.throw(exception);
        Ok(())
    }

    /// Goes on if the expression is true. Sidle turns a comparison and this test of its value into one branch.
    pub fn test(&mut self, condition: &Expr, otherwise: Block) -> Checked<()> {
        let (value, yes, no) = (self.value(condition)?, self.immediate(TRUE), self.immediate(FALSE));
        let is_not_false = self.body.binary(Operator::NotEqual, value, no);
        self.or_else(is_not_false, otherwise);
        let is_true = self.body.binary(Operator::Equal, value, yes);
        self.locate(condition.at);
        self.require(is_true, "expected true or false, but got", value);
        Ok(())
    }

    /// Goes on if the condition holds.
    pub fn or_else(&mut self, condition: Value, otherwise: Block) {
        let next = self.body.block();
        self.body.branch(condition, next, otherwise);
        self.body.switch_to(next);
    }
}
