//! What the language cannot say for itself: calls of C, and the primitives that the prelude is written with.

use sidle::ir::{Operator, Type, Value};

use super::compiler::{Emitter, Meaning};
use super::syntax::{Checked, Position};
use super::values::{Class, UNIT};

impl Emitter<'_, '_> {
    /// Defines a function that checks its arguments and calls C's function of that name.
    pub fn define_extern(&mut self, name: &str, types: &[Type], result: Option<Type>, at: Position) -> Checked<()> {
        self.locate(at);
        if name.starts_with("sidle_") || !self.compiler.externs.insert(name.into()) {
            return at.mistake(format!("`{name}` is declared already"));
        } else if result == Some(Type::Pointer) {
            return at.mistake("C can return an `int` or a `long`, but not a `string`");
        }
        let foreign = self.body.module().declare(name, types, result);
        let definition = self.compiler.define(name, Meaning::Function { arity: types.len() }, at)?;
        let wrapper = self.function(&definition, types.len());
        self.nested(wrapper, name, &|inner| {
            let mut pinned = Vec::new();
            let pass = |(index, &ty)| inner.pass_to_c(inner.body.parameter(index), ty, &mut pinned);
            let arguments = Vec::from_iter(types.iter().enumerate().map(pass));
            let returned = inner.body.call(foreign, &arguments);
            // An address keeps nothing alive, and another thread may collect while C runs.
            pinned.into_iter().for_each(|array| _ = inner.body.intrinsic("sidle_keep_alive", &[array], None));
            let value = match returned {
                Some(returned) => {
                    let (integer, culprit) = (inner.body.convert(returned, Type::Int), inner.body.string(name));
                    inner.tag_checked(integer, culprit)
                }
                None => inner.immediate(UNIT),
            };
            inner.body.ret(Some(value));
            Ok(())
        })?;
        Ok(())
    }

    fn pass_to_c(&mut self, value: Value, ty: Type, pinned: &mut Vec<Value>) -> Value {
        if ty == Type::Pointer {
            // C may block, so it gets a copy that never moves, with a zero after it.
            self.require_string(value);
            let length = self.runtime("sidle_length", &[value], Type::Int);
            let size = self.with_int(Operator::Add, length, 1);
            let array = self.runtime("sidle_alloc_pinned", &[size], Type::Ref);
            self.body.copy(array, value, length);
            pinned.push(array);
            return self.runtime("sidle_pinned_address", &[array], Type::Pointer);
        }
        let integer = self.untag(value);
        let passed = self.body.convert(integer, ty);
        let widened = self.body.convert(passed, Type::Int);
        let fits = self.body.binary(Operator::Equal, widened, integer);
        self.require(fits, "C's `int` cannot hold", value);
        passed
    }

    /// `@name(..)`. Each checks its arguments, so any program may use them.
    pub fn primitive(&mut self, name: &str, arguments: &[Value]) -> Checked<Value> {
        const NO_RECORD: &str = "expected a record, but got";
        let truth = match (name, arguments) {
            ("is_integer", &[value]) => self.is_integer(value),
            ("is_string", &[value]) => self.is_string(value),
            ("has_class", &[value]) => self.has_class(value),
            ("same", &[left, right]) => self.body.binary(Operator::Equal, left, right),
            ("same_text", &[left, right]) => {
                arguments.iter().for_each(|&text| self.require_string(text));
                let order = self.runtime("sidle_compare_bytes", &[left, right], Type::Int);
                self.with_int(Operator::Equal, order, 0)
            }
            ("name", &[record]) => return Ok(self.class_word(record, Class::Name, NO_RECORD)),
            ("size", &[record]) => {
                let size = self.class_word(record, Class::Size, NO_RECORD);
                return Ok(self.tag(size));
            }
            ("field", &[record, index]) => {
                let size = self.class_word(record, Class::Size, NO_RECORD);
                let slot = self.index_below(size, index, "there is no field");
                return Ok(self.body.load(Type::Ref, record, slot));
            }
            ("argument", &[index]) => {
                let count = self.runtime("sidle_arg_count", &[], Type::Int);
                let index = self.index_below(count, index, "there is no argument");
                return Ok(self.runtime("sidle_arg", &[index], Type::Ref));
            }
            ("print" | "println" | "eprint" | "eprintln", &[text]) => {
                self.require_string(text);
                self.body.intrinsic(&format!("sidle_{name}"), &[text], None);
                return Ok(self.immediate(UNIT));
            }
            _ => return self.at.mistake(format!("there is no primitive `@{name}` of arity {}", arguments.len())),
        };
        Ok(self.boolean(truth))
    }

    fn index_below(&mut self, limit: Value, value: Value, complaint: &str) -> Value {
        let index = self.untag(value);
        let is_inside = self.body.binary(Operator::LessUnsigned, index, limit);
        self.require(is_inside, complaint, value);
        index
    }

    fn require_string(&mut self, value: Value) {
        let is_string = self.is_string(value);
        self.require(is_string, "expected a string, but got", value);
    }

    fn runtime(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        self.body.intrinsic(name, arguments, Some(result)).expect("it has a result")
    }
}
