//! Writes the instructions that stand in for one call.

use sidle_ir::{BinaryOp, Call, Callee, CastOp, Function, IntPredicate, Intrinsic, Op, Type, Value, ValueData};

/// Appends to the call's block, which so far holds only what comes before the call.
pub struct Sequence<'a> {
    pub function: &'a mut Function,
    pub call: Value,
}

impl Sequence<'_> {
    pub fn push(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let call = &self.function[self.call];
        let (block, data) = (call.block.unwrap(), ValueData::new(op, ty, operands).with_origin(call));
        self.function.append(block, data)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// A constant of the same type as `value`.
    pub fn int_like(&mut self, value: Value, constant: i64) -> Value {
        self.function.int(self.type_of(value), constant)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.push(Op::Binary(op), self.type_of(left), &[left, right])
    }

    pub fn with_constant(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.int_like(left, right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.push(Op::IntCompare(predicate), Type::I1, &[left, right])
    }

    pub fn compare_with_zero(&mut self, predicate: IntPredicate, value: Value) -> Value {
        let zero = self.int_like(value, 0);
        self.compare(predicate, value, zero)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// Does nothing if the value has that type already.
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.type_of(value) == to { value } else { self.push(Op::Cast(op), to, &[value]) }
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, arguments: &[Value]) -> Value {
        self.push(Op::Call(Box::new(Call::new(Callee::Intrinsic(intrinsic), arguments.len()))), result, arguments)
    }
}
