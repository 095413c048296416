//! Branches and loops. Every loop counts its iterations, so every program ends.

use sidle_ir::{BinaryOp, Block, Constant, IntPredicate, Intrinsic, Type, Value};

use super::Body;
use super::kinds::{Element, Kind, LEAST_ARRAY_BYTES, Target};
use super::plan::integer_type;
use crate::fuzz::choices::Chooser;

impl Body<'_> {
    /// Runs `make` on one side of a branch, and nothing on the other.
    pub(super) fn when(&mut self, condition: Value, make: impl FnOnce(&mut Self)) {
        let (taken, join) = (self.builder.add_block(), self.builder.add_block());
        self.builder.branch(condition, taken, join);
        self.builder.switch_to(taken);
        make(self);
        self.builder.jump(join);
        self.builder.switch_to(join);
    }

    /// Statements that stay the same when the shrinker takes away what is around them.
    fn inside(&mut self, size: usize) -> Option<impl Fn(&mut Body) + use<>> {
        let seed = self.bits();
        let make = move |body: &mut Body| body.seeded(seed, |body| body.statements(size));
        if self.keeps() {
            return Some(make);
        }
        make(self);
        None
    }

    /// Shares `size` statements among the arms, which then meet, or now and then fall into the next.
    pub(super) fn fill_arms(&mut self, arms: &[Block], size: usize) {
        let (join, shared) = (self.builder.add_block(), self.one_in(3).then(|| self.bits()));
        for (position, &arm) in arms.iter().enumerate() {
            self.builder.switch_to(arm);
            // Arms that start alike have code to hoist.
            shared.iter().for_each(|&seed| self.seeded(seed, Body::simple_statement));
            let mark = self.word(position as i64);
            self.part(|body| body.observe(mark, &Kind::WORD));
            self.statements((size + position) / arms.len());
            let next = arms.get(position + 1).filter(|_| self.one_in(6));
            self.builder.jump(*next.unwrap_or(&join));
        }
        self.builder.switch_to(join);
    }

    pub(super) fn diamond(&mut self, size: usize) {
        let condition = self.value(&Kind::Number(Type::I1), 1);
        if self.one_in(2) {
            if let Some(inside) = self.inside(size) {
                self.when(condition, |body| inside(body));
            }
            return;
        }
        let arms = [self.builder.add_block(), self.builder.add_block()];
        self.builder.branch(condition, arms[0], arms[1]);
        self.fill_arms(&arms, size);
    }

    pub(super) fn switch(&mut self, size: usize) {
        let ty = integer_type(self);
        let (first, stride) = (self.interesting_integer(), self.pick(&[1, 1, 1, 2, 100, 1 << 33]));
        // The scrutinee is one of eight values, and the cases are most of those and a few beside them.
        let any = self.value(&Kind::Number(ty), 0);
        let scrutinee = [(BinaryOp::And, 7), (BinaryOp::Mul, stride), (BinaryOp::Add, first)]
            .into_iter()
            .fold(any, |value, (op, constant)| self.with_constant(op, value, constant));
        let arms = self.several(2..=4, |body| body.builder.add_block());
        let mut cases: Vec<(i64, Block)> = Vec::new();
        for step in self.within(-2..=2)..self.within(2..=12) {
            let case = first.wrapping_add(step * stride);
            let is_new = cases.iter().all(|&(other, _)| Constant::int(ty, other) != Constant::int(ty, case));
            if is_new && !self.one_in(5) {
                cases.extend(self.part(|body| (case, body.pick(&arms))));
            }
        }
        self.builder.switch(scrutinee, arms[0], &cases);
        self.fill_arms(&arms, size);
    }

    /// Uses a link as a node, where a branch has shown that it is one.
    pub(super) fn follow_link(&mut self, size: usize) {
        let link = self.value(&Kind::Link, 1);
        let is_node = self.is_node(link);
        self.when(is_node, |body| {
            body.keep(link, &Kind::Node);
            body.statements(size - 1);
            body.observe(link, &Kind::Node);
        });
    }

    pub(super) fn return_early(&mut self) {
        let digest = self.builder.read(self.digest);
        let (bits, wanted) = (self.with_constant(BinaryOp::And, digest, 7), self.word(5));
        let condition = self.builder.compare(IntPredicate::Eq, bits, wanted);
        self.when(condition, Body::leave);
    }

    /// Runs `iterate` on `start` and each value that `step` makes of it, while that stands in `relation` to `end`.
    fn repeat(
        &mut self,
        [start, end]: [Value; 2],
        relation: IntPredicate,
        step: impl FnOnce(&mut Self, Value) -> Value,
        iterate: impl FnOnce(&mut Self, Value),
    ) {
        let variable = self.builder.declare_variable(self.type_of(start));
        let [test, inside, exit] = [(); 3].map(|()| self.builder.add_block());
        self.builder.write(variable, start);
        // The first test always passes, so it may be skipped.
        let first = self.pick(&[test, inside]);
        self.builder.jump(first);
        self.builder.switch_to(test);
        let current = self.builder.read(variable);
        let goes_on = self.builder.compare(relation, current, end);
        self.builder.branch(goes_on, inside, exit);
        self.builder.switch_to(inside);
        let current = self.builder.read(variable);
        iterate(self, current);
        if self.one_in(5) {
            let (condition, rest) = (self.condition(), self.builder.add_block());
            self.builder.branch(condition, rest, exit);
            self.builder.switch_to(rest);
        }
        let next = step(self, current);
        self.builder.write(variable, next);
        self.builder.jump(test);
        self.builder.switch_to(exit);
    }

    pub(super) fn counted_loop(&mut self, size: usize) {
        let Some(inside) = self.inside(size) else { return };
        let ty = self.pick(&[Type::I64, Type::I64, Type::I32, Type::I8]);
        let (first, step, iterations) = (self.within(-3..=9), self.pick(&[1, 1, 1, 3, -1]), self.within(1..=6));
        let start = self.builder.int(ty, first);
        let end = if self.one_in(2) {
            self.builder.int(ty, first + step * iterations)
        } else {
            let any = self.value(&Kind::Number(ty), 0);
            // A small loop gets enough iterations to reach its unrolled copy.
            [(BinaryOp::And, if size <= 2 { 15 } else { 3 }), (BinaryOp::Mul, step), (BinaryOp::Add, first + step)]
                .into_iter()
                .fold(any, |value, (op, constant)| self.with_constant(op, value, constant))
        };
        let orders =
            if step > 0 { [IntPredicate::Slt, IntPredicate::Sle] } else { [IntPredicate::Sgt, IntPredicate::Sge] };
        let relation = self.pick(&[orders[0], orders[1], IntPredicate::Ne]);
        let iterate = |body: &mut Self, counter| {
            body.part(|body| body.keep(counter, &Kind::Number(ty)));
            inside(body);
        };
        self.repeat([start, end], relation, |body, counter| body.with_constant(BinaryOp::Add, counter, step), iterate);
    }

    fn any_array(&mut self) -> (Value, Element) {
        let element = match self.local_where(|kind| matches!(kind, Kind::Array(_))).map(|local| local.kind) {
            Some(Kind::Array(element)) => element,
            _ => self.pick(&Element::ALL),
        };
        (self.value(&Kind::Array(element), 0), element)
    }

    fn visit_element(&mut self, address: Value, element: Element) {
        if self.one_in(2) {
            return self.observe_element(address, element);
        }
        let value = self.value(&element.kind(), 1);
        let access = self.access_to(if element == Element::Link { Target::Slot } else { Target::Bytes });
        self.builder.store(value, address, access);
    }

    /// Walks a derived pointer to a limit that may be just outside the array.
    pub(super) fn cursor_loop(&mut self, size: usize) {
        let Some(inside) = self.inside(size) else { return };
        let ((array, element), count) = (self.any_array(), LEAST_ARRAY_BYTES / 8);
        let first = self.any_element(array, element, count);
        let (from, to, step, order) =
            self.pick(&[(0, count, 1, IntPredicate::Ult), (count - 1, -1, -1, IntPredicate::Ugt)]);
        let ends = [from, to].map(|index| self.builder.offset(first, index * element.bytes()));
        let relation = self.pick(&[order, IntPredicate::Ne]);
        let iterate = |body: &mut Self, cursor| {
            inside(body);
            body.visit_element(cursor, element);
        };
        self.repeat(ends, relation, |body, cursor| body.builder.offset(cursor, step * element.bytes()), iterate);
    }

    /// A loop as a front end makes it, with a bounds check that may or may not be needed.
    pub(super) fn indexed_loop(&mut self, size: usize) {
        let Some(inside) = self.inside(size - 1) else { return };
        let (array, element) = self.any_array();
        let (zero, most, length) = (self.word(0), self.word(4), self.length(array));
        let end =
            if self.one_in(2) { most } else { self.builder.intrinsic(Intrinsic::SMin, Type::I64, &[length, most]) };
        let iterate = |body: &mut Self, counter| {
            let shift = body.pick(&[0, 0, 1, -1]);
            let index = if shift == 0 { counter } else { body.with_constant(BinaryOp::Add, counter, shift) };
            let in_bounds = body.builder.compare(IntPredicate::Ult, index, length);
            body.when(in_bounds, |body| {
                let address = body.builder.element_address(element.kind().ty(body.context), array, index);
                inside(body);
                body.visit_element(address, element);
            });
        };
        self.repeat([zero, end], IntPredicate::Slt, |body, index| body.with_constant(BinaryOp::Add, index, 1), iterate);
    }

    /// Blocks that jump to one another at random and are entered at two places, so most are irreducible loops.
    pub(super) fn tangle(&mut self, size: usize) {
        let (blocks, exit) = (self.several(2..=4, |body| body.builder.add_block()), self.builder.add_block());
        let (fuel, iterations) = (self.builder.declare_variable(Type::I64), self.within(3..=8));
        let (iterations, zero, condition) = (self.word(iterations), self.word(0), self.condition());
        self.builder.write(fuel, iterations);
        self.builder.branch(condition, blocks[0], blocks[1]);
        for (position, &block) in blocks.iter().enumerate() {
            self.builder.switch_to(block);
            self.statements((size + position) / blocks.len());
            let before = self.builder.read(fuel);
            let left = self.with_constant(BinaryOp::Sub, before, 1);
            self.builder.write(fuel, left);
            let next = blocks[(position + 1) % blocks.len()];
            if self.one_in(2) {
                let goes_on = self.builder.compare(IntPredicate::Sgt, left, zero);
                self.builder.branch(goes_on, next, exit);
            } else {
                let cases = [(0, exit), (self.within(1..=3), self.pick(&blocks))];
                self.builder.switch(left, next, &cases);
            }
        }
        self.builder.switch_to(exit);
    }
}
