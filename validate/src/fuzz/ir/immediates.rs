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
