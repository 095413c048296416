//! The table of statements, and those that need no control flow.

use sidle_ir::{Intrinsic, Op, Type, Value};

use super::Body;
use super::kinds::Kind;
use super::numbers::lane;
use super::plan::{Role, Statement, scalar_type};
use crate::fuzz::choices::Chooser;

/// Each statement, with its usual weight. No plan drops the first.
pub const STATEMENTS: [(usize, Statement); 40] = {
    use Statement::*;
    [
        (10, Simple(|body| body.assign())),
        (5, Simple(|body| body.compute())),
        (2, Simple(|body| body.swap())),
        (1, Simple(|body| body.index_vector())),
        (3, Simple(|body| body.store_number())),
        (2, Simple(|body| body.update_count())),
        (5, Simple(|body| body.store_link())),
        (1, Simple(|body| body.store_back())),
        (1, Simple(|body| body.store_pair())),
        (2, Simple(|body| body.memory_intrinsic())),
        (3, Simple(|body| body.copy_links())),
        (1, Simple(|body| body.exchange_link())),
        (6, Simple(|body| body.call())),
        (1, Simple(|body| body.variable_arguments())),
        (10, Simple(|body| body.safepoint())),
        (1, Simple(|body| body.return_early())),
        (2, Simple(|body| body.throw_sometimes())),
        (5, Branching(|body, size| body.attempt(size))),
        (3, Branching(|body, size| body.echo(size))),
        (4, Branching(|body, size| body.diamond(size))),
        (2, Branching(|body, size| body.switch(size))),
        (1, Branching(|body, size| body.computed_goto(size))),
        (1, Branching(|body, size| body.wide_arithmetic(size))),
        (1, Branching(|body, size| body.dynamic_alloca(size))),
        (1, Simple(|body| body.masked_lanes())),
        (1, Branching(|body, size| body.follow_link(size))),
        (1, Branching(|body, size| body.links_in_bytes(size))),
        (1, Branching(|body, size| body.link_as_word(size))),
        (2, Branching(|body, size| body.mixed_record(size))),
        (1, Branching(|body, size| body.integer_arithmetic(size))),
        (1, Branching(|body, size| body.weak_holder(size))),
        (1, Branching(|body, size| body.handle(size))),
        (1, Branching(|body, size| body.pinned_array(size))),
        (1, Simple(|body| body.finaliser())),
        (3, Simple(|body| body.call_c())),
        (1, Branching(|body, size| body.immediate_like_an_address(size))),
        (5, Looping(|body, size| body.counted_loop(size))),
        (2, Looping(|body, size| body.cursor_loop(size))),
        (2, Looping(|body, size| body.indexed_loop(size))),
        (2, Looping(|body, size| body.tangle(size))),
    ]
};

const MAX_LOOP_DEPTH: usize = 2;

impl Body<'_> {
    pub(super) fn statements(&mut self, mut size: usize) {
        while size > 0 {
            let statement = self.weighted(&self.plan.statements);
            let inner = if let Statement::Simple(_) = statement { 0 } else { self.below(size.min(8)) };
            size -= inner + 1;
            self.part(|body| match statement {
                Statement::Simple(make) => make(body),
                Statement::Branching(make) => make(body, inner + 1),
                Statement::Looping(_) if body.loop_depth == MAX_LOOP_DEPTH => body.statements(inner),
                Statement::Looping(make) => {
                    body.loop_depth += 1;
                    make(body, inner + 1);
                    body.loop_depth -= 1;
                }
            });
        }
    }

    /// The same statement before and after some others, for the optimiser to find redundant or not.
    fn echo(&mut self, size: usize) {
        let seed = self.bits();
        let repeat = |body: &mut Self| {
            body.seeded(seed, |body| if size < 3 { body.simple_statement() } else { body.statements(size / 3) })
        };
        repeat(self);
        self.statements(size - 1);
        repeat(self);
    }

    /// One statement that holds no other.
    pub(super) fn simple_statement(&mut self) {
        match self.weighted(&self.plan.statements) {
            Statement::Simple(make) => _ = self.part(make),
            _ => _ = self.part(Body::assign),
        }
    }

    fn assign(&mut self) {
        if let Some(local) = self.local_where(|_| true) {
            let depth = self.pick(&[1, 1, 2]);
            let value = self.computed(&local.kind, depth);
            self.write(local.home, value);
        }
    }

    /// Puts a value in a variable of its kind, or else in the digest.
    pub(super) fn keep(&mut self, value: Value, kind: &Kind) {
        match self.local_where(|other| other == kind) {
            Some(local) => self.write(local.home, value),
            None => self.observe(value, kind),
        }
    }

    fn compute(&mut self) {
        let (number, planned) = (Kind::Number(scalar_type(self)), self.pick(&self.plan.kinds));
        let kind = self.pick(&[number, planned]);
        let value = self.computed(&kind, 2);
        self.observe(value, &kind);
    }

    /// In a loop this makes phis that feed each other.
    fn swap(&mut self) {
        let Some(first) = self.local_where(|_| true) else { return };
        let second = self.local_where(|kind| *kind == first.kind).expect("the first will do");
        let values = [self.read(&first), self.read(&second)];
        self.write(first.home, values[1]);
        self.write(second.home, values[0]);
    }

    fn index_vector(&mut self) {
        let is_vector = |kind: &Kind| matches!(kind, Kind::Vector(..) | Kind::Number(Type::Vector { .. }));
        let Some(local) = self.local_where(is_vector) else { return self.assign() };
        let whole = self.read(&local);
        let number = || Kind::Number(Type::Scalar(lane(self.type_of(whole))));
        let kind = local.kind.members().pop().unwrap_or_else(number);
        let (lane_type, from) = (kind.ty(self.context), self.lane_index(whole));
        let taken = self.push(Op::ExtractElement, lane_type, &[whole, from]);
        let (given, to) = (self.value(&kind, 0), self.lane_index(whole));
        let changed = self.push(Op::InsertElement, self.type_of(whole), &[whole, given, to]);
        self.write(local.home, changed);
        self.keep(taken, &kind);
    }

    pub(super) fn safepoint(&mut self) {
        match self.below(12) {
            _ if self.role() == Role::Leaf => {}
            0 => _ = self.call_builtin("sidle_gc", &[]),
            1..4 => {
                let digest = self.builder.read(self.digest);
                self.call_builtin("sidle_print_i64", &[digest]);
            }
            4..7 => _ = self.builder.intrinsic(Intrinsic::Poll, Type::Void, &[]),
            _ => {
                let node = self.new_node();
                self.keep(node, &Kind::Node);
            }
        }
    }
}
