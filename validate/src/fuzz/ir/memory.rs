//! Loads, stores and memory intrinsics, with the alias classes and immutability that the plan promises.

use sidle_ir::{Access, AliasClass, BinaryOp, Constant, Intrinsic, Type, Value};

use super::Body;
use super::kinds::{Kind, Target, WINDOW, node, vector};
use super::numbers::lane;
use crate::fuzz::choices::Chooser;

impl Body<'_> {
    /// An access may always leave its class out.
    fn classed(&mut self, offset: i64) -> Access {
        let class = (self.plan.alias_classes && !self.one_in(6)).then_some(AliasClass(offset as u32));
        Access { class, ..Access::default() }
    }

    pub(super) fn access_to(&mut self, target: Target) -> Access {
        match target {
            Target::Bytes => Access { align_log2: Some(0), ..self.classed(node::RAW) },
            Target::Slot | Target::Link => self.classed(0),
        }
    }

    /// One of the fields of a node that no derived pointer reaches: its parent, its key or its count.
    fn field(&mut self, node: Value, offset: i64) -> (Value, Access) {
        let immutable = offset != node::COUNT && self.plan.immutable_fields;
        (self.builder.offset(node, offset), Access { immutable, ..self.classed(offset) })
    }

    pub(super) fn load_field(&mut self, node: Value, field: i64) -> Value {
        let (address, access) = self.field(node, field);
        self.builder.load(if field == node::PARENT { Type::REF } else { Type::I64 }, address, access)
    }

    pub(super) fn store_field(&mut self, node: Value, field: i64, value: Value) {
        let (address, access) = self.field(node, field);
        self.builder.store(value, address, access);
    }

    /// An alloca that is ready to be read, or a global.
    pub(super) fn frame_address(&mut self, target: Target) -> Value {
        if self.one_in(4) {
            return self.constant(&Kind::Address(target));
        }
        let ty = if target == Target::Slot { Type::REF } else { vector(Type::I64, 2) };
        let (alloca, zero) = (self.room_for(ty), self.builder.constant(ty, Constant::zero(ty)));
        self.builder.store(zero, alloca, Access::default());
        alloca
    }

    /// The address of a slot or of bytes, through a pointer that a variable holds if there is one.
    pub(super) fn place(&mut self, target: Target) -> (Value, Access) {
        let reaches = |kind: &Kind| matches!(*kind, Kind::Derived { target: other, .. } | Kind::Address(other) if other == target);
        let address = match self.local_where(reaches).filter(|_| !self.one_in(4)) {
            Some(local) => {
                let pointer = self.read(&local);
                self.without_bias(pointer, &local.kind)
            }
            None => self.interior(target, 0),
        };
        (address, self.access_to(target))
    }

    pub(super) fn without_bias(&mut self, pointer: Value, kind: &Kind) -> Value {
        if let Kind::Derived { bias, .. } = kind { self.builder.offset(pointer, -bias) } else { pointer }
    }

    /// Room for a `ty`, if its bytes are all of its value and fit in a window.
    fn place_for(&mut self, ty: Type) -> Option<(Value, Access)> {
        let spare = WINDOW - self.context.types.size(ty) as i64;
        if spare < 0 || !matches!(lane(ty).bits(), 8 | 16 | 32 | 64) {
            return None;
        }
        let ((start, access), anywhere) = (self.place(Target::Bytes), self.within(0..=spare));
        let offset = self.pick(&[0, 0, spare, anywhere]);
        Some((self.builder.offset(start, offset), access))
    }

    pub(super) fn loaded_number(&mut self, ty: Type) -> Value {
        if ty == Type::I64 && self.one_in(2) {
            let (node, field) = (self.value(&Kind::Node, 0), self.pick(&[node::KEY, node::COUNT]));
            return self.load_field(node, field);
        }
        match self.place_for(ty) {
            Some((address, access)) => self.builder.load(ty, address, access),
            None => self.number(ty, 0),
        }
    }

    pub(super) fn store_number(&mut self) {
        let kind = self.local_where(|kind| matches!(kind, Kind::Number(_))).map_or(Kind::WORD, |local| local.kind);
        let number = self.value(&kind, 1);
        let number = self.without_nan(number);
        match self.place_for(self.type_of(number)) {
            Some((address, access)) => self.builder.store(number, address, access),
            None => self.observe(number, &kind),
        }
    }

    pub(super) fn update_count(&mut self) {
        let (node, amount) = (self.value(&Kind::Node, 0), self.value(&Kind::WORD, 1));
        let count = self.load_field(node, node::COUNT);
        let sum = self.builder.binary(BinaryOp::Add, count, amount);
        self.store_field(node, node::COUNT, sum);
    }

    /// The address comes first, so it often lives across the allocation of what is stored.
    pub(super) fn store_link(&mut self) {
        let (slot, access) = self.place(Target::Slot);
        let link = if self.one_in(2) { self.new_node() } else { self.value(&Kind::Link, 1) };
        self.builder.store(link, slot, access);
    }

    /// Stores what was loaded from the same place, which is redundant unless the statement between wrote there.
    pub(super) fn store_back(&mut self) {
        let (target, ty) =
            self.pick(&[(Target::Slot, Type::REF), (Target::Bytes, Type::I64), (Target::Bytes, Type::I8)]);
        let (address, access) = self.place(target);
        let loaded = self.builder.load(ty, address, access);
        self.simple_statement();
        self.builder.store(loaded, address, access);
    }

    /// Writes both slots of a node at once, as a vector or an aggregate.
    pub(super) fn store_pair(&mut self) {
        let pair = self.pick(&[Kind::Vector(Kind::Link.into(), 2), Kind::Repeated(Kind::Link.into(), 2)]);
        let access = Access { align_log2: Some(3), ..self.access_to(Target::Slot) };
        let (from, to) = (self.value(&Kind::Node, 0), self.value(&Kind::Node, 1));
        let links =
            if self.one_in(2) { self.builder.load(pair.ty(self.context), from, access) } else { self.value(&pair, 1) };
        self.builder.store(links, to, access);
    }

    pub(super) fn memset(&mut self, to: Value, length: Value) {
        let byte = self.value(&Kind::Number(Type::I8), 0);
        self.copy(Intrinsic::Memset, to, byte, length);
    }

    pub(super) fn memory_intrinsic(&mut self) {
        let length = if self.one_in(2) {
            let length = self.within(0..=WINDOW);
            self.word(length)
        } else {
            let any = self.value(&Kind::WORD, 0);
            self.with_constant(BinaryOp::And, any, WINDOW - 1)
        };
        let (from, _) = self.place(Target::Bytes);
        match self.below(3) {
            0 => self.memset(from, length),
            1 => {
                let (to, _) = self.place(Target::Bytes);
                self.copy(Intrinsic::Memmove, to, from, length);
            }
            _ => {
                // Only a new object is sure not to overlap the source.
                let leaf = self.role() == super::plan::Role::Leaf;
                let (node, copy) = (self.new_node(), if leaf { Intrinsic::Memmove } else { Intrinsic::Memcpy });
                let to = self.builder.offset(node, node::RAW);
                self.copy(copy, to, from, length);
                self.observe(to, &Kind::Derived { target: Target::Bytes, bias: 0 });
            }
        }
    }
}
