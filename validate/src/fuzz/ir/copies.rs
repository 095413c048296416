//! Moves references other than by a load and a store: copies, and atomic exchanges.

use sidle_ir::{Access, BinaryOp, IntPredicate, Intrinsic, Op, Ordering, Type, Value, ValueData};

use super::Body;
use super::kinds::{Element, Kind, Target, node};
use crate::fuzz::choices::Chooser;

impl Body<'_> {
    /// For `memset`, `from` is the byte.
    pub(super) fn copy(&mut self, intrinsic: Intrinsic, to: Value, from: Value, bytes: Value) {
        let volatile = self.builder.int(Type::I1, 0);
        self.builder.intrinsic(intrinsic, Type::Void, &[to, from, bytes, volatile]);
    }

    /// The destination comes first, so it often lives across the allocation of what is copied.
    pub(super) fn copy_links(&mut self) {
        let (to, from, bytes) = match self.below(4) {
            0 => (self.value(&Kind::Node, 0), self.node_with_young_link(), self.word(node::PARENT)),
            1 => return self.copy_between_arrays(),
            _ => {
                let (to, _) = self.place(Target::Slot);
                let from = if self.one_in(2) { self.node_with_young_link() } else { self.place(Target::Slot).0 };
                (to, from, self.word(8))
            }
        };
        let (intrinsic, source) = if self.one_in(8) {
            (Intrinsic::Memset, self.builder.int(Type::I8, 0))
        } else {
            (Intrinsic::Memmove, from)
        };
        self.copy(intrinsic, to, source, bytes);
    }

    fn node_with_young_link(&mut self) -> Value {
        let (node, link, access) = (self.value(&Kind::Node, 0), self.new_node(), self.access_to(Target::Slot));
        self.builder.store(link, node, access);
        node
    }

    /// As many elements as fit, so often within one array and overlapping.
    fn copy_between_arrays(&mut self) {
        let [(to, room), (from, available)] = [(); 2].map(|()| {
            let array = self.value(&Kind::Array(Element::Link), 0);
            let (length, skipped) = (self.length(array), self.within(0..=2));
            (self.builder.offset(array, skipped * 8), self.with_constant(BinaryOp::Sub, length, skipped))
        });
        let (link, access) = (self.value(&Kind::Link, 1), self.access_to(Target::Slot));
        self.builder.store(link, from, access);
        let fits = self.builder.compare(IntPredicate::Ule, available, room);
        let count = self.builder.select(fits, available, room);
        let bytes = self.with_constant(BinaryOp::Mul, count, 8);
        self.copy(Intrinsic::Memmove, to, from, bytes);
    }

    /// A node's links wait in an alloca of bytes while other statements run.
    pub(super) fn links_in_bytes(&mut self, size: usize) {
        let pair = self.context.types.array(Type::REF, 2);
        let (memory, from, bytes) = (self.in_bytes(pair), self.node_with_young_link(), self.word(node::PARENT));
        self.copy(Intrinsic::Memcpy, memory, from, bytes);
        self.statements(size - 1);
        self.safepoint();
        let to = self.value(&Kind::Node, 0);
        self.copy(Intrinsic::Memcpy, to, memory, bytes);
        for offset in [0, 8] {
            let (either, access) = (self.pick(&[memory, to]), Access::default());
            let slot = self.builder.offset(either, offset);
            let link = self.builder.load(Type::REF, slot, access);
            self.observe(link, &Kind::Link);
        }
    }

    /// A link is read under another type, as LLVM does for a short copy, and is written after other statements.
    pub(super) fn link_as_word(&mut self, size: usize) {
        let (from, ty) = (self.place(Target::Slot).0, self.pick(&[Type::I64, Type::I64, Type::F64, Type::PTR]));
        let word = self.builder.load(ty, from, Access::default());
        self.statements(size - 1);
        self.safepoint();
        let (to, access) = self.place(Target::Slot);
        self.builder.store(word, to, Access::default());
        self.safepoint();
        let link = self.builder.load(Type::REF, to, access);
        self.observe(link, &Kind::Link);
    }

    /// Room for a `ty` at some offset of an alloca whose type says nothing.
    pub(super) fn in_bytes(&mut self, ty: Type) -> Value {
        let (before, after) = (self.pick(&[0, 0, 1, 3]) * self.context.types.align(ty).max(8), self.pick(&[0, 5, 16]));
        let bytes = self.context.types.array(Type::I8, before + self.context.types.size(ty) + after);
        let operands = [self.alloca(bytes), self.word(before as i64)];
        self.insert_at_entry(1, ValueData::new(Op::Gep { element: Type::I8 }, Type::PTR, &operands))
    }

    pub(super) fn exchange_link(&mut self) {
        let (slot, access) = self.place(Target::Slot);
        let access = Access { ordering: Some(Ordering::SeqCst), align_log2: Some(3), ..access };
        let new = if self.one_in(2) { self.new_node() } else { self.value(&Kind::Link, 1) };
        let old = if self.one_in(2) {
            self.push(Op::AtomicUpdate { operation: "xchg", access }, Type::REF, &[slot, new])
        } else {
            let expected =
                if self.one_in(2) { self.builder.load(Type::REF, slot, access) } else { self.value(&Kind::Link, 0) };
            let pair = self.context.types.structure(&[Type::REF, Type::I1]);
            let exchange = Op::CompareExchange { access, on_failure: Ordering::Monotonic, weak: false };
            let outcome = self.push(exchange, pair, &[slot, expected, new]);
            self.part(Body::safepoint);
            let has_won = self.member(outcome, 1);
            self.mix(has_won);
            self.member(outcome, 0)
        };
        self.keep(old, &Kind::Link);
    }
}
