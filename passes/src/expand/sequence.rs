//! Writes the instructions that stand in for one, or go before it.

use sidle_ir::edit::{Substitution, hand_over_successors};
use sidle_ir::{BinaryOp, Block, CastOp, Function, IntPredicate, Intrinsic, Op, Scalar, Type, Value, ValueData};

/// Appends to a block that so far holds only what comes before the current instruction.
pub struct Sequence<'a> {
    pub function: &'a mut Function,
    pub current: Value,
    /// Where the current instruction and those after it will go.
    pub block: Block,
}

/// Shows `expand` each instruction. If it gives a value, that replaces the instruction.
pub fn expand_each(function: &mut Function, mut expand: impl FnMut(&mut Sequence) -> Option<Value>) {
    let mut results = Substitution::default();
    for first in function.layout.clone() {
        let mut last = first;
        for current in std::mem::take(&mut function[first].instructions) {
            let mut sequence = Sequence { function, current, block: last };
            expand(&mut sequence).into_iter().for_each(|result| results.replace(current, result));
            last = sequence.block;
            function[current].block = last.into();
            function[last].instructions.push(current);
        }
        hand_over_successors(function, first, last);
    }
    results.apply(function);
}

impl Sequence<'_> {
    pub fn push(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.push_with_blocks(op, ty, operands, &[])
    }

    pub fn push_with_blocks(&mut self, op: Op, ty: Type, operands: &[Value], blocks: &[Block]) -> Value {
        let data = ValueData::new(op, ty, operands).with_blocks(blocks).with_origin(&self.function[self.current]);
        self.function.append(self.block, data)
    }

    /// Jumps to a new block, and gives a phi there that starts as `initial`. [`Self::close_loop`] finishes it.
    pub fn open_loop(&mut self, initial: Value) -> Value {
        let (before, body) = (self.block, self.function.add_block());
        self.push_with_blocks(Op::Jump, Type::Void, &[], &[body]);
        self.block = body;
        self.push_with_blocks(Op::Phi, self.type_of(initial), &[initial], &[before])
    }

    /// Goes on in `exit` if `is_done`, and otherwise round again with `next` in the phi.
    pub fn close_loop(&mut self, phi: Value, next: Value, is_done: Value, exit: Block) {
        self.push_with_blocks(Op::Branch, Type::Void, &[is_done], &[exit, self.block]);
        self.function[phi].operands.push(next);
        self.function[phi].blocks.push(self.block);
        self.block = exit;
    }

    /// Runs `body` on the values, and again on those that it gives, until it also says that it is done.
    pub fn repeat<const COUNT: usize>(
        &mut self,
        initial: [Value; COUNT],
        body: impl FnOnce(&mut Self, [Value; COUNT]) -> ([Value; COUNT], Value),
    ) -> [Value; COUNT] {
        let (before, header) = (self.block, self.function.add_block());
        self.push_with_blocks(Op::Jump, Type::Void, &[], &[header]);
        self.block = header;
        let phis = initial.map(|value| self.push_with_blocks(Op::Phi, self.type_of(value), &[value], &[before]));
        let ((next, is_done), exit) = (body(self, phis), self.function.add_block());
        self.push_with_blocks(Op::Branch, Type::Void, &[is_done], &[exit, header]);
        for (phi, next) in phis.into_iter().zip(next) {
            self.function[phi].operands.push(next);
            self.function[phi].blocks.push(self.block);
        }
        self.block = exit;
        next
    }

    /// Runs one of two branches, and gives the values of the one that ran.
    pub fn either<const COUNT: usize>(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> [Value; COUNT],
        if_false: impl FnOnce(&mut Self) -> [Value; COUNT],
    ) -> [Value; COUNT] {
        let [first, second, merge] = [(); 3].map(|()| self.function.add_block());
        self.push_with_blocks(Op::Branch, Type::Void, &[condition], &[first, second]);
        self.block = first;
        let (firsts, first) = (if_true(self), self.block);
        self.push_with_blocks(Op::Jump, Type::Void, &[], &[merge]);
        self.block = second;
        let (seconds, second) = (if_false(self), self.block);
        self.push_with_blocks(Op::Jump, Type::Void, &[], &[merge]);
        self.block = merge;
        std::array::from_fn(|at| match [firsts[at], seconds[at]] {
            [same, other] if same == other => same,
            inputs => self.push_with_blocks(Op::Phi, self.type_of(inputs[0]), &inputs, &[first, second]),
        })
    }

    /// What replaces an instruction that has no result, and leaves nothing in its place.
    pub fn nothing(&mut self) -> Value {
        self.function.constant(Type::I1, sidle_ir::Constant::Poison)
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        self.push(Op::Gep { element: Type::I8 }, self.type_of(pointer), &[pointer, bytes])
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

    /// A word of any type, or a vector of them, as integers.
    pub fn bits(&mut self, word: Value) -> Value {
        let ty = self.type_of(word);
        let op = if ty.lane() == Type::F64.lane() { CastOp::Bitcast } else { CastOp::PtrToInt };
        self.cast(op, word, ty.with_lane(Scalar::Int { bits: 64 }))
    }

    /// The word of this type that has these bits.
    pub fn with_bits(&mut self, ty: Type, bits: Value) -> Value {
        self.cast(if ty == Type::F64 { CastOp::Bitcast } else { CastOp::IntToPtr }, bits, ty)
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, arguments: &[Value]) -> Value {
        self.push(Op::intrinsic(intrinsic, arguments.len()), result, arguments)
    }
}
