//! Allocates objects, and derives pointers from them.

use sidle_ir::{BinaryOp, Constant, IntPredicate, Intrinsic, Op, Type, Value};

use super::Body;
use super::kinds::{Element, Kind, LEAST_ARRAY_BYTES, SMALL_CONSTANT, Target, WINDOW, node, vector};
use super::plan::Role;
use crate::fuzz::choices::Chooser;

/// Around this many bytes, allocation stops being inline and objects become large.
const LARGE_BYTES: i64 = 4096;

impl Body<'_> {
    pub(super) fn node(&mut self, depth: usize) -> Value {
        match self.below(12) {
            0 => self.constant(&Kind::Node),
            1..4 if depth > 0 => {
                let link = self.value(&Kind::Link, depth);
                self.node_or_other(link)
            }
            _ => self.new_node(),
        }
    }

    /// What a link points at, or some other node if that is nothing.
    pub(super) fn node_or_other(&mut self, link: Value) -> Value {
        let (is_node, other) = (self.is_node(link), self.existing_node());
        self.builder.select(is_node, link, other)
    }

    pub(super) fn is_node(&mut self, link: Value) -> Value {
        let small = self.builder.constant(Type::REF, SMALL_CONSTANT);
        let is_large = self.builder.compare(IntPredicate::Ugt, link, small);
        if !self.plan.immediates {
            return is_large;
        }
        let (_, is_untagged) = self.bits_and_tag_test(link);
        self.builder.binary(BinaryOp::And, is_large, is_untagged)
    }

    fn existing_node(&mut self) -> Value {
        match self.local_where(|kind| *kind == Kind::Node) {
            Some(local) => self.read(&local),
            None => self.constant(&Kind::Node),
        }
    }

    pub(super) fn new_node(&mut self) -> Value {
        if self.role() == Role::Leaf {
            return self.existing_node();
        }
        let (slots, bytes) = (self.word(node::SLOTS), node::END - node::KEY);
        let node = if self.plan.layouts && !self.one_in(4) {
            self.laid_out_node()
        } else if self.plan.tags {
            let (tag, spare) = (self.pick(&[0, 1, 255, 256, 65535]), self.pick(&[0, 0, 0, 3, 8, 200]));
            let arguments = [self.word(tag), slots, self.word(bytes + spare)];
            self.builder.intrinsic(Intrinsic::AllocTagged, Type::REF, &arguments)
        } else {
            let bytes = self.size_from(bytes, 1);
            self.builder.intrinsic(Intrinsic::Alloc, Type::REF, &[slots, bytes])
        };
        if self.plan.immutable_fields {
            let (parent, key) = (self.existing_node(), self.value(&Kind::WORD, 0));
            self.store_field(node, node::PARENT, parent);
            self.store_field(node, node::KEY, key);
        } else if self.one_in(2) {
            let key = self.interesting_integer();
            let key = self.word(key);
            self.store_field(node, node::KEY, key);
        }
        node
    }

    /// A count of at least `least` units of `unit` bytes: constant or not, and now and then large.
    pub(super) fn size_from(&mut self, least: i64, unit: i64) -> Value {
        let large =
            self.pick(&[LARGE_BYTES / 2, LARGE_BYTES, LARGE_BYTES, 3 * LARGE_BYTES]) / unit - self.within(0..=40);
        let small = least + self.pick(&[0, 0, 0, 1, 2, 5, 8, 17]);
        let size = if self.one_in(40) && self.keeps() { large } else { small };
        if !self.one_in(5) {
            return self.word(size);
        }
        let any = self.value(&Kind::WORD, 0);
        let extra = self.with_constant(BinaryOp::And, any, 7);
        self.with_constant(BinaryOp::Add, extra, size)
    }

    pub(super) fn new_array(&mut self, element: Element) -> Value {
        match self.role() == Role::Leaf || self.one_in(16) {
            true => self.constant(&Kind::Array(element)),
            false => self.allocate_array(element, LEAST_ARRAY_BYTES / element.bytes()),
        }
    }

    fn allocate_array(&mut self, element: Element, least: i64) -> Value {
        let length = self.size_from(least, element.bytes());
        if self.plan.layouts && self.one_in(2) {
            return self.laid_out_array(element, length);
        }
        let intrinsic = match element {
            Element::Byte if self.one_in(6) => return self.call_builtin("sidle_alloc_pinned", &[length]),
            Element::Link => Intrinsic::AllocRefs,
            Element::Word => Intrinsic::AllocWords,
            Element::Byte => self.pick(&[Intrinsic::AllocBytes, Intrinsic::AllocBytesUnzeroed]),
        };
        let array = self.builder.intrinsic(intrinsic, Type::REF, &[length]);
        if intrinsic == Intrinsic::AllocBytesUnzeroed {
            self.memset(array, length);
        }
        array
    }

    pub(super) fn object(&mut self) -> Value {
        match self.below(3) {
            _ if self.role() == Role::Leaf => self.existing_node(),
            0 => {
                let sizes = [self.size_from(0, 8), self.size_from(0, 1)];
                self.builder.intrinsic(Intrinsic::Alloc, Type::REF, &sizes)
            }
            _ => {
                let element = self.pick(&Element::ALL);
                self.allocate_array(element, 0)
            }
        }
    }

    pub(super) fn link(&mut self, depth: usize) -> Value {
        match self.below(8) {
            0 | 6 if self.plan.immediates && !self.one_in(4) => self.immediate(),
            0 => {
                let nothing = self.pick(&[Constant::NULL, Constant::NULL, SMALL_CONSTANT]);
                self.builder.constant(Type::REF, nothing)
            }
            1 if depth > 0 => {
                let node = self.value(&Kind::Node, depth - 1);
                self.load_field(node, node::PARENT)
            }
            2..6 if depth > 0 => {
                let (slot, access) = self.place(Target::Slot);
                self.builder.load(Type::REF, slot, access)
            }
            _ => self.value(&Kind::Node, depth.saturating_sub(1)),
        }
    }

    pub(super) fn derived(&mut self, target: Target, bias: i64, depth: usize) -> Value {
        let same_target = |kind: &Kind| matches!(*kind, Kind::Derived { target: other, .. } if other == target);
        match self.local_where(same_target).filter(|_| depth > 0 && self.one_in(4)) {
            Some(local) => {
                let Kind::Derived { bias: other, .. } = local.kind else { unreachable!("it has the same target") };
                let mut pointer = self.read(&local);
                if target != Target::Link && self.role() != Role::Leaf && self.one_in(2) {
                    let base = self.builder.intrinsic(Intrinsic::PointerBase, Type::REF, &[pointer]);
                    let offset = self.builder.intrinsic(Intrinsic::PointerOffset, Type::I64, &[pointer]);
                    pointer = self.builder.element_address(Type::I8, base, offset);
                }
                self.builder.offset(pointer, bias - other)
            }
            None => {
                let interior = self.interior(target, depth.saturating_sub(1));
                self.builder.offset(interior, bias)
            }
        }
    }

    /// A pointer to a target in a node or an array.
    pub(super) fn interior(&mut self, target: Target, depth: usize) -> Value {
        let holds_target = |kind: &Kind| matches!(*kind, Kind::Array(element) if (element == Element::Link) == (target == Target::Slot));
        let (offsets, stride) = match (target, self.local_where(holds_target).filter(|_| !self.one_in(3))) {
            (Target::Link, _) => return self.value(&Kind::Link, depth),
            (_, Some(local)) => {
                let Kind::Array(element) = local.kind else { unreachable!("it holds the target") };
                let array = self.read(&local);
                let count = if target == Target::Slot { 1 } else { WINDOW / element.bytes() };
                return self.any_element(array, element, count);
            }
            (Target::Slot, None) => (0..=0, Type::REF),
            (Target::Bytes, None) => (node::RAW..=node::END - WINDOW - 1, Type::I8),
        };
        let (node, offset) = (self.value(&Kind::Node, depth), self.within(offsets));
        let first = self.builder.offset(node, offset);
        let index = if self.one_in(3) { self.zero_or_one() } else { self.one_in(2).then(|| self.word(1)) };
        index.map_or(first, |index| self.builder.element_address(stride, first, index))
    }

    /// An index of any integer type, which a `getelementptr` extends by its sign.
    fn zero_or_one(&mut self) -> Option<Value> {
        self.part(|body| {
            let ty = body.pick(&[Type::I64, Type::I64, Type::I32, Type::I8]);
            let any = body.value(&Kind::Number(ty), 0);
            body.with_constant(BinaryOp::And, any, 1)
        })
    }

    /// The address of an element that has `count` elements from it to the array's end, or more.
    pub(super) fn any_element(&mut self, array: Value, element: Element, count: i64) -> Value {
        let index = if self.one_in(2) {
            let index = self.within(0..=LEAST_ARRAY_BYTES / element.bytes() - count);
            self.word(index)
        } else {
            let length = self.length(array);
            let choices = self.with_constant(BinaryOp::Sub, length, count - 1);
            self.index_below(choices)
        };
        self.builder.element_address(element.kind().ty(self.context), array, index)
    }

    pub(super) fn length(&mut self, array: Value) -> Value {
        self.builder.intrinsic(Intrinsic::Length, Type::I64, &[array])
    }

    /// One `getelementptr` of a node, or of a vector of them, with a vector of offsets.
    pub(super) fn derived_lanes(&mut self, target: Target, bias: i64, lanes: u16) -> Value {
        let bases = self.pick(&[Kind::Node, Kind::Vector(Kind::Node.into(), lanes)]);
        let bases = self.value(&bases, 0);
        let offsets = self.constant_lanes(vector(Type::I64, lanes), |body| match target {
            Target::Slot => Constant::Int(bias + body.pick(&[0, 8])),
            Target::Bytes => Constant::Int(bias + body.within(node::RAW..=node::END - WINDOW)),
            Target::Link => Constant::Int(bias),
        });
        self.push(Op::Gep { element: Type::I8 }, vector(Type::REF, lanes), &[bases, offsets])
    }
}
