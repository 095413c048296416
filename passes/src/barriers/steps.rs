//! What every barrier is made of.

use sidle_ir::{IntPredicate, Intrinsic, Op, Type, Value};

use crate::expand::Sequence;

/// Whether an address stands in a relation to the word at an offset in the thread context.
type Test = (Value, IntPredicate, usize);

impl Sequence<'_> {
    /// A word of the thread context.
    pub(super) fn context_word(&mut self, offset: usize) -> Value {
        let offset = self.function.int(Type::I64, offset as i64);
        self.intrinsic(Intrinsic::ContextWord, Type::I64, &[offset])
    }

    pub(super) fn compare_with_context(&mut self, (pointer, relation, offset): Test) -> Value {
        let (address, bound) = (self.bits(pointer), self.context_word(offset));
        self.compare(relation, address, bound)
    }

    /// Writes instructions that run only if all the tests hold.
    pub(super) fn only_if(&mut self, tests: &[Test], write: impl FnOnce(&mut Self)) {
        let blocks = Vec::from_iter(tests.iter().map(|_| self.function.add_block()));
        let exit = self.function.add_block();
        for (&test, next) in tests.iter().zip(blocks) {
            let holds = self.compare_with_context(test);
            self.push_with_blocks(Op::Branch, Type::Void, &[holds], &[next, exit]);
            self.block = next;
        }
        write(self);
        self.push_with_blocks(Op::Jump, Type::Void, &[], &[exit]);
        self.block = exit;
    }
}
