//! Handles, pinned arrays and finalisers, in uses whose results are certain.

use sidle_ir::{Access, BinaryOp, Constant, IntPredicate, Intrinsic, Type, Value};

use super::Body;
use super::kinds::{Kind, node};
use super::plan::Role;
use crate::fuzz::choices::Chooser;

impl Body<'_> {
    /// A handle may be all that holds its object while other statements run.
    pub(super) fn handle(&mut self, size: usize) {
        if self.role() == Role::Leaf {
            return self.statements(size - 1);
        }
        let link = if self.one_in(2) { self.new_node() } else { self.value(&Kind::Link, 1) };
        let handle = self.call_builtin("sidle_handle_new", &[link]);
        self.statements(size - 1);
        self.safepoint();
        let held = self.call_builtin("sidle_handle_get", &[handle]);
        if !self.one_in(4) {
            self.call_builtin("sidle_handle_free", &[handle]);
        }
        self.keep(held, &Kind::Link);
    }

    /// Words are written and read both by reference and by address, with other statements between.
    pub(super) fn pinned_array(&mut self, size: usize) {
        if self.role() == Role::Leaf {
            return self.statements(size - 1);
        }
        let length = self.pick(&[16, 16, 17, 100, 5000, 20_000]);
        let bytes = self.word(length);
        let array = self.call_builtin("sidle_alloc_pinned", &[bytes]);
        let address = self.call_builtin("sidle_pinned_address", &[array]);
        let any_word = |body: &mut Self| {
            let (start, offset) = (body.pick(&[array, address]), body.pick(&[0, 0, 4, length - 8]));
            body.builder.offset(start, offset)
        };
        let times = self.within(1..=3) as usize;
        for _ in 0..times {
            self.part(|body| {
                let (word, written) = (body.value(&Kind::WORD, 0), any_word(body));
                body.builder.store(word, written, Access::default());
                // What follows may throw, so each use has its own.
                body.keep_alive(array);
                body.statements((size - 1) / times);
                let read = any_word(body);
                let word = body.builder.load(Type::I64, read, Access::default());
                body.keep_alive(array);
                body.mix(word);
            });
        }
    }

    /// Tokens stay out of the queue while their target lives, and are in it after the next full collection. No other
    /// statement comes between, and no other thread, since those would share the queue.
    pub(super) fn finaliser(&mut self) {
        if self.role() == Role::Leaf || !self.plan.is_alone {
            return self.safepoint();
        }
        let length = self.word(2);
        let target = match self.one_in(3) {
            true => self.call_builtin("sidle_alloc_pinned", &[length]),
            false => self.builder.intrinsic(Intrinsic::AllocWords, Type::REF, &[length]),
        };
        let tokens = self.several(1..=3, |body| {
            let token = body.value(&Kind::Node, 0);
            body.call_builtin("sidle_finalize", &[target, token]);
        });
        self.several(0..=2, Body::safepoint);
        self.expect_no_token();
        self.keep_alive(target);
        self.call_builtin("sidle_gc", &[]);
        // They come in any order.
        let zero = self.word(0);
        let sum = tokens.iter().fold(zero, |sum, ()| {
            let token = self.call_builtin("sidle_next_finalized", &[]);
            let key = self.load_field(token, node::KEY);
            self.builder.binary(BinaryOp::Add, sum, key)
        });
        self.mix(sum);
        self.expect_no_token();
    }

    fn expect_no_token(&mut self) {
        let (token, null) =
            (self.call_builtin("sidle_next_finalized", &[]), self.builder.constant(Type::REF, Constant::NULL));
        let is_empty = self.builder.compare(IntPredicate::Eq, token, null);
        self.mix(is_empty);
    }

    pub(super) fn keep_alive(&mut self, object: Value) {
        self.builder.intrinsic(Intrinsic::KeepAlive, Type::Void, &[object]);
    }
}
