//! Builds a function instruction by instruction, with mutable variables that become SSA values.

use std::sync::Arc;

use crate::edit::{Variable, Variables, remove_unreachable_blocks};
use crate::{
    Access, BinaryOp, Block, Callee, CastOp, Constant, FloatPredicate, Function, IntPredicate, Intrinsic, Location,
    LocationData, Op, Scalar, Scope, Symbol, Type, Value, ValueData,
};

/// Appends to its current block. After a terminator it continues in a block that nothing reaches, so a front end need
/// not track dead code: [`Builder::finish`] drops it.
pub struct Builder {
    pub function: Function,
    current: Option<Block>,
    location: Option<Location>,
    variables: Variables,
}

impl Builder {
    pub fn new(symbol: Symbol, parameter_types: &[Type]) -> Builder {
        let function = Function::new(symbol, parameter_types);
        Builder { current: Some(function.entry()), function, location: None, variables: Variables::default() }
    }

    /// Ends each block that is still open with `unreachable`, drops dead blocks, and places the phis of variables.
    pub fn finish(mut self) -> Function {
        for block in self.function.layout.clone() {
            if !self.function[block].instructions.last().is_some_and(|&last| self.function[last].is_terminator()) {
                self.function.append(block, ValueData::new(Op::Unreachable, Type::Void, &[]));
            }
        }
        remove_unreachable_blocks(&mut self.function);
        self.variables.place_phis(&mut self.function);
        self.function
    }

    pub fn add_block(&mut self) -> Block {
        self.function.add_block()
    }

    pub fn switch_to(&mut self, block: Block) {
        self.current = Some(block);
    }

    pub fn current_block(&mut self) -> Block {
        *self.current.get_or_insert_with(|| self.function.add_block())
    }

    /// Gives the instructions that follow this place in the source.
    pub fn set_location(&mut self, scope: Scope, line: u32, column: u32) {
        let data = LocationData::new(scope, line, column);
        if self.location.is_none_or(|location| self.function.locations[location] != data) {
            self.location = Some(self.function.locations.push(data));
        }
    }

    /// The instructions that follow come from no place in the source, and backtraces leave them out.
    pub fn clear_location(&mut self) {
        self.location = None;
    }

    pub fn declare_variable(&mut self, ty: Type) -> Variable {
        self.variables.declare(ty)
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        let block = self.current_block();
        self.variables.write(variable, block, value);
    }

    /// The variable's newest value; poison on a path that never wrote it.
    pub fn read(&mut self, variable: Variable) -> Value {
        let block = self.current_block();
        self.variables.read(&mut self.function, variable, block)
    }

    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.function.constant(ty, constant)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.int(ty, value)
    }

    pub fn float(&mut self, value: f64) -> Value {
        self.constant(Type::F64, Constant::Float(value.to_bits()))
    }

    /// Appends any instruction.
    pub fn push(&mut self, data: ValueData) -> Value {
        let block = self.current_block();
        if data.is_terminator() {
            self.current = None;
        }
        self.function.append(block, ValueData { location: self.location.into(), ..data })
    }

    fn instruction(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.push(ValueData::new(op, ty, operands))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.instruction(Op::Binary(op), self.function[left].ty, &[left, right])
    }

    pub fn negate_float(&mut self, value: Value) -> Value {
        self.instruction(Op::FloatNegate, self.function[value].ty, &[value])
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.comparison(Op::IntCompare(predicate), left, right)
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.comparison(Op::FloatCompare(predicate), left, right)
    }

    fn comparison(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.instruction(op, self.function[left].ty.with_lane(Scalar::Int { bits: 1 }), &[left, right])
    }

    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.instruction(Op::Cast(op), to, &[value])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.instruction(Op::Select, self.function[if_true].ty, &[condition, if_true, if_false])
    }

    /// The address of `pointer[index]`, for elements of type `element`.
    pub fn element_address(&mut self, element: Type, pointer: Value, index: Value) -> Value {
        self.instruction(Op::Gep { element }, self.function[pointer].ty, &[pointer, index])
    }

    /// `pointer` plus a number of bytes.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(Type::I64, bytes);
        self.element_address(Type::I8, pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.instruction(Op::Load(access), ty, &[pointer])
    }

    pub fn store(&mut self, value: Value, pointer: Value, access: Access) {
        self.instruction(Op::Store(access), Type::Void, &[value, pointer]);
    }

    /// A struct of type `ty` with these fields.
    pub fn pack(&mut self, ty: Type, fields: &[Value]) -> Value {
        let empty = self.constant(ty, Constant::Poison);
        (0..).zip(fields).fold(empty, |partial, (index, &field)| {
            self.instruction(Op::InsertValue { path: Arc::new([index]) }, ty, &[partial, field])
        })
    }

    pub fn extract(&mut self, aggregate: Value, index: u32, ty: Type) -> Value {
        self.instruction(Op::ExtractValue { path: Arc::new([index]) }, ty, &[aggregate])
    }

    pub fn call(&mut self, callee: Symbol, result: Type, arguments: &[Value]) -> Value {
        self.instruction(Op::call(Callee::Direct(callee), arguments.len()), result, arguments)
    }

    pub fn call_indirect(&mut self, address: Value, result: Type, arguments: &[Value]) -> Value {
        self.instruction(Op::call(Callee::Indirect, arguments.len()), result, &[arguments, &[address]].concat())
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, arguments: &[Value]) -> Value {
        self.instruction(Op::intrinsic(intrinsic, arguments.len()), result, arguments)
    }

    pub fn jump(&mut self, target: Block) {
        self.push(ValueData::jump(target));
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.push(ValueData::new(Op::Branch, Type::Void, &[condition]).with_blocks(&[if_true, if_false]));
    }

    pub fn switch(&mut self, scrutinee: Value, default: Block, cases: &[(i64, Block)]) {
        let mut data = ValueData::new(Op::Switch, Type::Void, &[scrutinee]).with_blocks(&[default]);
        for &(case, target) in cases {
            data.operands.push(self.int(self.function[scrutinee].ty, case));
            data.blocks.push(target);
        }
        self.push(data);
    }

    pub fn ret(&mut self, result: Option<Value>) {
        self.instruction(Op::Return, Type::Void, result.as_slice());
    }

    pub fn unreachable(&mut self) {
        self.instruction(Op::Unreachable, Type::Void, &[]);
    }
}
