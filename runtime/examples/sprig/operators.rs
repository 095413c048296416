//! Comparisons, and arithmetic on tagged integers.

use sidle::ir::Operator::{Equal, NotEqual};
use sidle::ir::{Operator, Type, Value};

use super::compiler::Emitter;

impl Emitter<'_, '_> {
    /// A right operand that `is_unique`, such as `[]`, equals nothing but itself.
    pub fn operator(&mut self, operator: &str, left: Value, right: Value, is_unique: bool) -> Value {
        if let "==" | "!=" = operator {
            let (same, equal) = if operator == "==" { (Equal, "equal") } else { (NotEqual, "unequal") };
            let is_same = self.body.binary(same, left, right);
            return if is_unique { self.boolean(is_same) } else { self.call_prelude(equal, &[left, right]) };
        }
        // Tagging keeps the order.
        let (left, right) = (self.integer_bits(left), self.integer_bits(right));
        let holds = match operator {
            "<" => self.body.binary(Operator::Less, left, right),
            ">" => self.body.binary(Operator::Less, right, left),
            "<=" => self.body.binary(Operator::LessOrEqual, left, right),
            ">=" => self.body.binary(Operator::LessOrEqual, right, left),
            _ => return self.arithmetic(operator, left, right),
        };
        self.boolean(holds)
    }

    /// The operands are the bits `2a + 1` and `2b + 1`. Sidle drops whatever an operator does not use.
    fn arithmetic(&mut self, operator: &str, left: Value, right: Value) -> Value {
        let [a, b] = [left, right].map(|bits| self.with_int(Operator::ShiftRight, bits, 1));
        let [twice_a, twice_b] = [left, right].map(|bits| self.with_int(Operator::Subtract, bits, 1));
        let culprit = self.body.string(operator);
        let bits = match operator {
            "+" => self.exact(Operator::Add, left, twice_b, culprit),
            "-" => self.exact(Operator::Subtract, left, twice_b, culprit),
            "*" => {
                let twice = self.exact(Operator::Multiply, twice_a, b, culprit);
                self.with_int(Operator::Or, twice, 1)
            }
            _ => {
                let is_nonzero = self.with_int(NotEqual, b, 0);
                self.require(is_nonzero, "division by zero in", culprit);
                if operator == "/" {
                    let quotient = self.body.binary(Operator::Divide, a, b);
                    return self.tag_checked(quotient, culprit);
                }
                let remainder = self.body.binary(Operator::Remainder, a, b);
                return self.tag(remainder);
            }
        };
        self.body.convert(bits, Type::Ref)
    }

    /// The value of a machine integer that may not fit.
    pub fn tag_checked(&mut self, integer: Value, culprit: Value) -> Value {
        let twice = self.exact(Operator::Add, integer, integer, culprit);
        let bits = self.with_int(Operator::Or, twice, 1);
        self.body.convert(bits, Type::Ref)
    }

    fn exact(&mut self, operator: Operator, left: Value, right: Value, culprit: Value) -> Value {
        let ((result, overflowed), no) = (self.body.checked(operator, left, right), self.body.bool(false));
        let fits = self.body.binary(Equal, overflowed, no);
        self.require(fits, "integer overflow in", culprit);
        result
    }
}
