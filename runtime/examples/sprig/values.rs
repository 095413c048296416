//! How values look to the machine, and the checks that keep a program from misusing them.
//!
//! Every value is a [`Type::Ref`]. Its low three bits say what it is:
//!
//! | Bits | Value |
//! |---|---|
//! | `..1` | An integer of 63 bits, shifted left |
//! | `.10` | `false`, `true` or `()` |
//! | `000` | An object: a record or a closure, whose layout lies in its class, or a string, which has no layout |

use std::ops::Range;

use sidle::ir::{Access, Constant, Function, Global, Operator, Storage, Type, Value};

use super::compiler::Emitter;

pub const INTEGERS: Range<i64> = -(1 << 62)..1 << 62;
pub const FALSE: i64 = 0b0010;
pub const TRUE: i64 = 0b0110;
pub const UNIT: i64 = 0b1010;

/// A class is these four words, and then a layout. So an object needs no word for its code or its type.
#[derive(Clone, Copy)]
pub enum Class {
    Code,
    /// How many arguments the code takes, or -1 in a record.
    Arity,
    Name,
    /// How many fields a record has.
    Size,
}

pub const LAYOUT_OFFSET: i64 = 4 * 8;

/// Immediates.
impl Emitter<'_, '_> {
    pub fn immediate(&mut self, bits: i64) -> Value {
        self.body.constant(Constant::Int(Type::Ref, bits))
    }

    pub fn with_int(&mut self, operator: Operator, left: Value, right: i64) -> Value {
        let right = self.body.int(right);
        self.body.binary(operator, left, right)
    }

    /// The value of a machine integer that is sure to fit.
    pub fn tag(&mut self, integer: Value) -> Value {
        let shifted = self.with_int(Operator::ShiftLeft, integer, 1);
        let bits = self.with_int(Operator::Or, shifted, 1);
        self.body.convert(bits, Type::Ref)
    }

    /// The machine integer of a value that must be an integer.
    pub fn untag(&mut self, value: Value) -> Value {
        let bits = self.integer_bits(value);
        self.with_int(Operator::ShiftRight, bits, 1)
    }

    /// The bits, tag included, of a value that must be an integer.
    pub fn integer_bits(&mut self, value: Value) -> Value {
        let is_integer = self.is_integer(value);
        self.require(is_integer, "expected an integer, but got", value);
        self.body.convert(value, Type::Int)
    }

    pub fn is_integer(&mut self, value: Value) -> Value {
        self.has_low_bits(value, 0b001, 0b001)
    }

    fn has_low_bits(&mut self, value: Value, mask: i64, expected: i64) -> Value {
        let bits = self.body.convert(value, Type::Int);
        let low = self.with_int(Operator::And, bits, mask);
        self.with_int(Operator::Equal, low, expected)
    }

    pub fn boolean(&mut self, condition: Value) -> Value {
        let (yes, no) = (self.immediate(TRUE), self.immediate(FALSE));
        self.body.select(condition, yes, no)
    }
}

/// Objects.
impl Emitter<'_, '_> {
    /// Defines the class of a record or a closure of so many slots, and gives the place of its layout.
    pub fn define_class(&mut self, symbol: &str, name: &str, slots: usize, code: Option<(Function, usize)>) -> Global {
        let (code, arity, size) = match code {
            Some((code, arity)) => (Constant::Function(code), arity as i64, 0),
            None => (Constant::Zero(Type::Code), -1, slots as i64),
        };
        let module = self.body.module();
        let name = module.define_global("", &[Constant::Bytes(name.as_bytes())], &[Storage::Object, Storage::Constant]);
        let references = &Vec::from_iter((0..slots as u32).map(|slot| 8 * slot));
        let layout = Constant::Layout { fixed_bytes: 8 * slots as u32, element_bytes: 0, references };
        let [arity, size] = [arity, size].map(|number| Constant::Int(Type::Int, number));
        let words = [code, arity, Constant::Address(name), size, layout];
        module.define_global(symbol, &words, &[Storage::Constant]).offset(LAYOUT_OFFSET)
    }

    pub fn address(&mut self, global: Global) -> Value {
        self.body.constant(Constant::Address(global))
    }

    /// The allocation may move the contents' own objects. Sidle keeps track of them.
    pub fn allocate(&mut self, layout: Global, contents: impl IntoIterator<Item = (Value, Access)>) -> Value {
        let (layout, no_elements) = (self.address(layout), self.body.int(0));
        let object = self.body.allocate_with_layout(layout, no_elements);
        for (slot, (content, access)) in contents.into_iter().enumerate() {
            let address = self.slot(object, slot);
            self.body.write(address, content, access);
        }
        object
    }

    pub fn slot(&mut self, object: Value, slot: usize) -> Value {
        let bytes = self.body.int(8 * slot as i64);
        self.body.offset(object, bytes)
    }

    pub fn has_layout(&mut self, value: Value, layout: Global) -> Value {
        let (found, expected) = (self.body.layout(value), self.address(layout));
        self.body.binary(Operator::Equal, found, expected)
    }

    pub fn has_class(&mut self, value: Value) -> Value {
        let (layout, none) = (self.body.layout(value), self.body.constant(Constant::Zero(Type::Pointer)));
        self.body.binary(Operator::NotEqual, layout, none)
    }

    pub fn is_string(&mut self, value: Value) -> Value {
        let (is_object, has_class) = (self.has_low_bits(value, 0b111, 0), self.has_class(value));
        // Only an object has a class.
        self.body.binary(Operator::Xor, is_object, has_class)
    }

    /// Reads a word of the value's class, and fails with `complaint` if it has none.
    pub fn class_word(&mut self, value: Value, word: Class, complaint: &str) -> Value {
        let has_class = self.has_class(value);
        self.require(has_class, complaint, value);
        let (layout, distance) = (self.body.layout(value), self.body.int(8 * word as i64 - LAYOUT_OFFSET));
        let address = self.body.offset(layout, distance);
        self.body.read([Type::Code, Type::Int, Type::Ref, Type::Int][word as usize], address, Access::Immutable)
    }
}

/// Checks.
impl Emitter<'_, '_> {
    /// Goes on if the condition holds, and else raises an `Error`.
    pub fn require(&mut self, condition: Value, complaint: &str, culprit: Value) {
        let (next, failed) = (self.body.block(), self.body.block());
        self.body.branch(condition, next, failed);
        self.body.switch_to(failed);
        self.fail(complaint, culprit);
        self.body.switch_to(next);
    }

    /// Ends the block by raising an `Error`. Sidle keeps a path that ends so out of the way of the others.
    pub fn fail(&mut self, complaint: &str, culprit: Value) {
        let message =
            self.body.string(&format!("{}:{}:{}: {complaint}", self.compiler.file, self.at.line, self.at.column));
        self.call_prelude("fail", &[message, culprit]);
        self.body.unreachable();
    }
}
