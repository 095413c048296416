//! Makes a value of any kind, and takes vectors and aggregates apart.

use sidle_ir::{Constant, Op, Type, Value};

use super::Body;
use super::kinds::{Kind, vector};
use crate::fuzz::choices::Chooser;

impl Body<'_> {
    /// A variable, or an expression at most `depth` deep. It stays within the current block.
    pub(super) fn value(&mut self, kind: &Kind, depth: usize) -> Value {
        let made = self.part(|body| match body.local_where(|other| other == kind) {
            Some(local) if depth == 0 || body.one_in(2) => body.read(&local),
            _ => body.computed(kind, depth),
        });
        made.unwrap_or_else(|| self.constant(kind))
    }

    pub(super) fn constant(&mut self, kind: &Kind) -> Value {
        let (ty, constant) = (kind.ty(self.context), kind.constant(self.context));
        self.builder.constant(ty, constant)
    }

    /// At depth 0 this asks only for simpler kinds, so it ends.
    pub(super) fn computed(&mut self, kind: &Kind, depth: usize) -> Value {
        if let Some(lower) = depth.checked_sub(1) {
            if self.one_in(8) {
                return self.selected(kind, lower);
            }
            if let Some(whole) = self.local_where(|whole| whole.members().contains(kind)).filter(|_| self.one_in(3)) {
                let positions = (0..).zip(whole.kind.members()).filter(|(_, member)| member == kind);
                let position = self.pick(&positions.map(|(position, _)| position).collect::<Vec<_>>());
                let whole = self.read(&whole);
                return self.member(whole, position);
            }
        }
        match *kind {
            Kind::Number(ty) => self.number(ty, depth),
            Kind::Node => self.node(depth),
            Kind::Link => self.link(depth),
            Kind::Array(element) => self.new_array(element),
            Kind::Object => self.object(),
            Kind::Derived { target, bias } => self.derived(target, bias, depth),
            Kind::Address(target) => self.frame_address(target),
            Kind::Vector(ref lane, lanes) if depth > 0 && self.one_in(2) => match **lane {
                Kind::Derived { target, bias } if self.one_in(2) => self.derived_lanes(target, bias, lanes),
                _ => self.shuffled(kind, lanes),
            },
            Kind::Vector(..) | Kind::Struct(_) | Kind::Repeated(..) => self.assembled(kind, &kind.members(), depth),
        }
    }

    fn selected(&mut self, kind: &Kind, depth: usize) -> Value {
        let condition = match kind.ty(self.context) {
            Type::Vector { lanes, .. } if self.one_in(2) => self.value(&Kind::Number(vector(Type::I1, lanes)), 1),
            _ => self.condition(),
        };
        let (if_true, if_false) = (self.value(kind, depth), self.value(kind, depth));
        self.builder.select(condition, if_true, if_false)
    }

    pub(super) fn condition(&mut self) -> Value {
        self.part(|body| body.comparison(Type::I1, 0)).unwrap_or_else(|| self.builder.int(Type::I1, 1))
    }

    /// Sets every member of poison, or one member of an existing value.
    pub(super) fn assembled(&mut self, kind: &Kind, members: &[Kind], depth: usize) -> Value {
        if depth > 0 && self.one_in(2) {
            let (whole, position) = (self.value(kind, 0), self.below(members.len()));
            let member = self.value(&members[position], depth - 1);
            return self.with_member(whole, position as u32, member);
        }
        let empty = self.builder.constant(kind.ty(self.context), Constant::Poison);
        (0..).zip(members).fold(empty, |whole, (position, member)| {
            let member = self.value(member, 0);
            self.with_member(whole, position, member)
        })
    }

    pub(super) fn shuffled(&mut self, kind: &Kind, lanes: u16) -> Value {
        let sides = [self.value(kind, 0), self.value(kind, 0)];
        let mask = (0..lanes).map(|_| Some(self.below(2 * usize::from(lanes)) as u32)).collect();
        self.push(Op::Shuffle { mask }, self.type_of(sides[0]), &sides)
    }

    pub(super) fn member(&mut self, whole: Value, position: u32) -> Value {
        let ty = self.context.types.member(self.type_of(whole), position.into()).expect("it has this member");
        if self.type_of(whole).is_vector() {
            let index = self.builder.int(Type::I32, position.into());
            self.push(Op::ExtractElement, ty, &[whole, index])
        } else {
            self.builder.extract(whole, position, ty)
        }
    }

    /// The index of any lane, which is computed.
    pub(super) fn lane_index(&mut self, whole: Value) -> Value {
        let lanes = self.word(self.context.types.member_count(self.type_of(whole)) as i64);
        self.index_below(lanes)
    }

    fn with_member(&mut self, whole: Value, position: u32, member: Value) -> Value {
        let ty = self.type_of(whole);
        if ty.is_vector() {
            let index = self.builder.int(Type::I32, position.into());
            self.push(Op::InsertElement, ty, &[whole, member, index])
        } else {
            self.push(Op::InsertValue { path: [position].into() }, ty, &[whole, member])
        }
    }
}
