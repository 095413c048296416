//! Tagged integers in the place of references.

use sidle_ir::{Access, BinaryOp, CastOp, Constant, IntPredicate, Intrinsic, Type, Value};

use super::Body;
use super::kinds::Kind;
use super::plan::Role;
use crate::fuzz::choices::Chooser;

impl Body<'_> {
    pub(super) fn immediate(&mut self) -> Value {
        let bits = self.value(&Kind::WORD, 0);
        self.tagged(bits).1
    }

    /// The bits with a tag, as a number and as a reference.
    fn tagged(&mut self, bits: Value) -> (Value, Value) {
        let tag = self.pick(&[1, 1, 2, 4, 7]);
        let bits = self.with_constant(BinaryOp::Or, bits, tag);
        let null = self.builder.constant(Type::REF, Constant::NULL);
        match self.one_in(3) {
            true => (bits, self.builder.element_address(Type::I8, null, bits)),
            false => (bits, self.builder.cast(CastOp::IntToPtr, bits, Type::REF)),
        }
    }

    /// A link's bits, which mean nothing if it is an object, and whether it has no tag.
    pub(super) fn bits_and_tag_test(&mut self, link: Value) -> (Value, Value) {
        let (bits, zero) = (self.builder.cast(CastOp::PtrToInt, link, Type::I64), self.word(0));
        let tag = self.with_constant(BinaryOp::And, bits, 7);
        (bits, self.builder.compare(IntPredicate::Eq, tag, zero))
    }

    /// As a dynamic language does: tests two links' tags, and if both are integers computes with their bits.
    pub(super) fn integer_arithmetic(&mut self, size: usize) {
        if !self.plan.immediates {
            return self.statements(size - 1);
        }
        let (links, mask) = ([(); 2].map(|()| self.value(&Kind::Link, 1)), self.pick(&[1, 1, 3, 7]));
        let (on, done) = (self.builder.add_block(), self.builder.add_block());
        let [left, right] = links.map(|link| self.has_tag_of_one(link, mask));
        let are_integers = self.builder.binary(BinaryOp::And, left, right);
        self.builder.branch(are_integers, on, done);
        self.builder.switch_to(on);
        self.statements(size - 1);
        let [left, right] = links.map(|link| self.builder.cast(CastOp::PtrToInt, link, Type::I64));
        let right = match self.below(3) {
            0 => self.with_constant(BinaryOp::Sub, right, 1),
            1 => self.with_constant(BinaryOp::And, right, -2),
            _ => {
                let number = self.with_constant(BinaryOp::AShr, right, 1);
                self.with_constant(BinaryOp::Shl, number, 1)
            }
        };
        let op = self.pick(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor]);
        let bits = self.builder.binary(op, left, right);
        let result = self.builder.cast(CastOp::IntToPtr, bits, Type::REF);
        let (asked, mask) = (self.pick(&[result, links[0]]), self.pick(&[1, 3, 7]));
        let again = self.has_tag_of_one(asked, mask);
        self.mix(again);
        self.keep(result, &Kind::Link);
        self.builder.jump(done);
        self.builder.switch_to(done);
    }

    fn has_tag_of_one(&mut self, link: Value, mask: i64) -> Value {
        let (bits, one) = (self.builder.cast(CastOp::PtrToInt, link, Type::I64), self.word(1));
        if mask == 1 && self.one_in(2) {
            return self.builder.cast(CastOp::Trunc, bits, Type::I1);
        }
        let tag = self.with_constant(BinaryOp::And, bits, mask);
        self.builder.compare(IntPredicate::Eq, tag, one)
    }

    /// An immediate that lies among the heap's addresses keeps its bits, in a variable and in a slot. They differ from
    /// run to run, so nothing else gets to see it.
    pub(super) fn immediate_like_an_address(&mut self, size: usize) {
        if self.role() == Role::Leaf {
            return self.statements(size - 1);
        }
        let sizes = [self.word(1), self.word(0)];
        let (holder, node) = (self.builder.intrinsic(Intrinsic::Alloc, Type::REF, &sizes), self.value(&Kind::Node, 0));
        let (address, memory) = (self.builder.cast(CastOp::PtrToInt, node, Type::I64), self.alloca(Type::I64));
        let volatile = Access { volatile: true, ..Access::default() };
        self.builder.store(address, memory, volatile);
        let address = self.builder.load(Type::I64, memory, volatile);
        let (bits, immediate) = self.tagged(address);
        self.builder.store(immediate, holder, volatile);
        self.statements(size - 1);
        self.safepoint();
        for kept in [immediate, self.builder.load(Type::REF, holder, volatile)] {
            let now = self.builder.cast(CastOp::PtrToInt, kept, Type::I64);
            let change = self.builder.binary(BinaryOp::Xor, now, bits);
            self.mix(change);
        }
    }
}
