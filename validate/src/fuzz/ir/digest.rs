//! Folds values into the digest, so that a wrong one changes what the program prints.

use sidle_ir::{Access, BinaryOp, CastOp, Constant, Intrinsic, Type, Value};

use super::kinds::{self, Element, Kind, Target, node};
use super::numbers::{as_integers, is_float};
use super::plan::Role;
use super::{Body, Local};
use crate::fuzz::choices::Chooser;

/// Odd, so that multiplying by it loses nothing.
const MULTIPLIER: i64 = 1_000_003;

impl Body<'_> {
    fn mixed(&mut self, digest: Value, word: Value) -> Value {
        let scaled = self.with_constant(BinaryOp::Mul, digest, MULTIPLIER);
        self.builder.binary(BinaryOp::Add, scaled, word)
    }

    pub(super) fn mix(&mut self, integer: Value) {
        let (word, digest) = (self.cast_to(integer, Type::I64), self.builder.read(self.digest));
        let digest = self.mixed(digest, word);
        self.builder.write(self.digest, digest);
    }

    pub(super) fn observe_local(&mut self, local: &Local) {
        let value = self.read(local);
        self.observe(value, &local.kind);
    }

    /// Of an object, this takes one part at random.
    pub(super) fn observe(&mut self, value: Value, kind: &Kind) {
        match *kind {
            Kind::Number(ty) if is_float(ty) => {
                let number = self.without_nan(value);
                let bits = self.builder.cast(CastOp::Bitcast, number, as_integers(ty));
                self.observe(bits, &Kind::Number(as_integers(ty)));
            }
            Kind::Number(Type::Vector { lanes, .. }) => (0..lanes).for_each(|position| {
                let lane = self.member(value, position.into());
                self.mix(lane);
            }),
            Kind::Number(_) => self.mix(value),
            Kind::Node | Kind::Link | Kind::Array(_) | Kind::Object if self.plan.layouts && self.one_in(4) => {
                self.observe_layout(value);
            }
            Kind::Node => self.observe_node(value),
            Kind::Link if self.plan.immediates && self.one_in(2) => {
                let ((bits, is_untagged), zero) = (self.bits_and_tag_test(value), self.word(0));
                let immediate = self.builder.select(is_untagged, zero, bits);
                self.mix(immediate);
            }
            Kind::Link => {
                let node = self.node_or_other(value);
                self.observe_node(node);
            }
            Kind::Object => _ = self.builder.intrinsic(Intrinsic::KeepAlive, Type::Void, &[value]),
            Kind::Array(_) if self.one_in(12) => {
                let tag = self.builder.intrinsic(Intrinsic::Tag, Type::I64, &[value]);
                self.mix(tag);
            }
            Kind::Array(_) if self.one_in(4) => {
                let length = self.length(value);
                self.mix(length);
            }
            Kind::Array(element) => {
                let address = self.any_element(value, element, 1);
                self.observe_element(address, element);
            }
            Kind::Derived { target, .. } | Kind::Address(target) => match (target, self.without_bias(value, kind)) {
                (Target::Link, link) => {
                    // It counts as derived still, so it may only be an address.
                    let node = self.node_or_other(link);
                    let key = self.load_field(node, node::KEY);
                    self.mix(key);
                }
                (Target::Slot, slot) => self.observe_element(slot, Element::Link),
                (Target::Bytes, bytes) => self.observe_element(bytes, Element::Word),
            },
            Kind::Vector(..) | Kind::Struct(_) | Kind::Repeated(..) => {
                for (position, member) in (0..).zip(kind.members()) {
                    self.part(|body| {
                        let value = body.member(value, position);
                        body.observe(value, &member);
                    });
                }
            }
        }
    }

    pub(super) fn observe_element(&mut self, address: Value, element: Element) {
        let access = self.access_to(if element == Element::Link { Target::Slot } else { Target::Bytes });
        let value = self.builder.load(element.kind().ty(self.context), address, access);
        self.observe(value, &element.kind());
    }

    fn observe_node(&mut self, node: Value) {
        let word = match self.below(7) {
            0 => return self.observe_element(node, Element::Link),
            1 | 2 => {
                let bytes = self.builder.offset(node, node::RAW + 4);
                return self.observe_element(bytes, Element::Word);
            }
            3 if self.plan.tags => self.builder.intrinsic(Intrinsic::Tag, Type::I64, &[node]),
            4 => self.load_field(node, node::COUNT),
            _ => self.load_field(node, node::KEY),
        };
        self.mix(word);
    }

    /// Hands on the digest and returns. `main` prints it; other functions add theirs to a global, or only to the result.
    pub(super) fn leave(&mut self) {
        let outline = &self.plan.functions[self.index];
        let result = outline.result.as_ref().map(|kind| self.value(kind, 0));
        let digest = self.builder.read(self.digest);
        match result {
            Some(word) if self.type_of(word) == Type::I64 => {
                let result = self.mixed(digest, word);
                return self.builder.ret(Some(result));
            }
            _ if outline.role == Role::Main || self.keeps() => {
                let shared = kinds::global(self.context, "digest", 0, Type::I64, Constant::Int(0));
                let shared = self.address_of(shared);
                let earlier = self.builder.load(Type::I64, shared, Access::default());
                match (self.mixed(earlier, digest), outline.role) {
                    (total, Role::Main) => _ = self.call_builtin("sidle_print_i64", &[total]),
                    (total, _) => self.builder.store(total, shared, Access::default()),
                }
            }
            _ => {}
        }
        if self.part(Body::leave_by_tail_call) != Some(true) {
            self.builder.ret(result);
        }
    }
}
