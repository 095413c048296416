//! Weak references whose fate is certain: the target is held, or is dead at a full collection.

use sidle_ir::{Access, Constant, IntPredicate, Intrinsic, Type, Value};

use super::Body;
use super::kinds::Kind;
use super::plan::Role;
use crate::fuzz::choices::Chooser;

impl Body<'_> {
    /// A holder is set up to three times, with other statements between.
    pub(super) fn weak_holder(&mut self, size: usize) {
        if self.role() == Role::Leaf {
            return self.statements(size - 1);
        }
        let bytes = self.pick(&[8, 8, 24]);
        let sizes = [self.word(0), self.word(bytes)];
        let holder = self.builder.intrinsic(Intrinsic::Alloc, Type::REF, &sizes);
        let times = self.within(1..=3) as usize;
        for _ in 0..times {
            self.part(|body| match body.below(8) {
                0 => body.weak_to_dead_object(holder),
                1 => {
                    let (zero, null) = (body.word(0), body.builder.constant(Type::REF, Constant::NULL));
                    body.builder.store(zero, holder, Access::default());
                    body.safepoint();
                    body.expect_target(holder, null);
                }
                _ => {
                    let target = if body.one_in(2) { body.new_node() } else { body.value(&Kind::Link, 1) };
                    body.call_builtin("sidle_weak_set", &[holder, target]);
                    body.statements((size - 1) / times);
                    body.safepoint();
                    body.expect_target(holder, target);
                }
            });
        }
    }

    fn weak_to_dead_object(&mut self, holder: Value) {
        let (length, null) = (self.word(2), self.builder.constant(Type::REF, Constant::NULL));
        let target = self.builder.intrinsic(Intrinsic::AllocWords, Type::REF, &[length]);
        self.call_builtin("sidle_weak_set", &[holder, target]);
        self.call_builtin("sidle_gc", &[]);
        self.expect_target(holder, null);
    }

    fn expect_target(&mut self, holder: Value, target: Value) {
        let held = self.call_builtin("sidle_weak_get", &[holder]);
        let is_same = self.builder.compare(IntPredicate::Eq, held, target);
        self.mix(is_same);
        self.builder.intrinsic(Intrinsic::KeepAlive, Type::Void, &[target]);
    }
}
