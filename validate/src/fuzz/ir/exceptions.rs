//! Throws, and the handlers and cleanups around statements. `main` catches whatever reaches it.

use sidle_abi::builtins::{PERSONALITY, THROW};
use sidle_ir::{BinaryOp, Block, Call, Callee, IntPredicate, Op, Signature, Type, Value, ValueData};

use super::Body;
use super::kinds::Kind;
use super::plan::Role;
use crate::fuzz::choices::Chooser;

/// The landing pad of the statements being made.
#[derive(Clone, Copy)]
pub struct Handler {
    /// Made by the first invoke.
    pad: Option<Block>,
}

impl Body<'_> {
    pub(super) fn attempt(&mut self, size: usize) {
        if !self.plan.exceptions || !self.keeps() {
            return self.statements(size - 1);
        }
        self.with_handler(size / 3, |body| {
            body.statements(size / 2);
            body.part(|body| if body.one_in(3) { body.throw_sometimes() } else { body.call() });
            body.statements(size / 4);
        });
    }

    /// Most callees are too small to draw these statements, and a throw must often pass through several.
    pub(super) fn finish_with_exceptions(&mut self) {
        if self.plan.exceptions && self.one_in(2) {
            self.attempt(3);
        }
        if self.one_in(2) {
            self.throw_sometimes();
        }
    }

    /// Whether a throw from here would leave `main`.
    pub(super) fn needs_handler(&self) -> bool {
        self.plan.exceptions && self.role() == Role::Main && self.handler.is_none()
    }

    /// All the invokes that `make` adds share one pad, whose phis merge the variables.
    pub(super) fn with_handler(&mut self, size: usize, make: impl FnOnce(&mut Self)) {
        let outer = self.handler.replace(Handler { pad: None });
        make(self);
        let Some(Handler { pad: Some(pad) }) = std::mem::replace(&mut self.handler, outer) else { return };
        let join = self.builder.add_block();
        self.builder.jump(join);
        self.builder.switch_to(pad);
        self.fill_pad(size);
        self.builder.jump(join);
        self.builder.switch_to(join);
    }

    fn fill_pad(&mut self, size: usize) {
        let personality = Signature { variadic: true, ..Signature::new(&[], Type::I32) };
        self.builder.function.personality = Some(self.external(PERSONALITY, personality));
        let is_typed = self.plan.functions[self.index].seed.is_multiple_of(3);
        let ty = if is_typed { self.context.types.structure(&[Type::PTR, Type::I32]) } else { Type::Token };
        let pad = self.push(Op::LandingPad { cleanup: true }, ty, &[]);
        self.part(|body| {
            if body.one_in(4) {
                let next = body.builder.add_block();
                body.builder.jump(next);
                body.builder.switch_to(next);
            }
        });
        let caught = self.builder.push(ValueData::caught());
        self.statements(size);
        self.part(|body| body.keep(caught, &Kind::Link));
        self.part(|body| match body.below(3) {
            0 if body.role() != Role::Main => body.sometimes(|body| body.resume(pad)),
            1 if !body.needs_handler() => body.sometimes(|body| body.throw(caught)),
            _ => {}
        });
    }

    /// A pair is taken apart and put together again, as clang does.
    fn resume(&mut self, pad: Value) {
        let mut whole = pad;
        if self.type_of(pad) != Type::Token {
            let part = self.member(pad, 0);
            whole = self.push(Op::InsertValue { path: [0][..].into() }, self.type_of(pad), &[pad, part]);
        }
        self.push(Op::Resume, Type::Void, &[whole]);
    }

    pub(super) fn throw_sometimes(&mut self) {
        if self.plan.exceptions && !self.needs_handler() {
            self.sometimes(|body| {
                let thrown = body.value(&Kind::Link, 1);
                body.throw(thrown);
            });
        }
    }

    /// `leave` must end its block.
    fn sometimes(&mut self, leave: impl FnOnce(&mut Self)) {
        let digest = self.builder.read(self.digest);
        let (mask, zero) = (self.pick(&[0, 2, 6]), self.word(0));
        let bits = self.with_constant(BinaryOp::And, digest, mask);
        let condition = self.builder.compare(IntPredicate::Eq, bits, zero);
        let (taken, other) = (self.builder.add_block(), self.builder.add_block());
        self.builder.branch(condition, taken, other);
        self.builder.switch_to(taken);
        leave(self);
        self.builder.switch_to(other);
    }

    fn throw(&mut self, thrown: Value) {
        let mut call = Call::new(Callee::Direct(self.external(THROW, Signature::new(&[Type::REF], Type::Void))), 1);
        call.attributes.gc_leaf = self.role() == Role::Leaf;
        self.call_or_invoke(ValueData::new(Op::Call(Box::new(call)), Type::Void, &[thrown]));
        self.push(Op::Unreachable, Type::Void, &[]);
    }

    pub(super) fn call_or_invoke(&mut self, call: ValueData) -> Value {
        let Some(handler) = &mut self.handler else { return self.builder.push(call) };
        let pad = *handler.pad.get_or_insert_with(|| self.builder.add_block());
        let normal = self.builder.add_block();
        let result = self.builder.push(call.with_blocks(&[normal, pad]));
        self.builder.switch_to(normal);
        result
    }
}
