//! What every barrier is made of.

use sidle_ir::{Block, CastOp, IntPredicate, Intrinsic, Op, Type, Value};

use crate::expand::Sequence;

impl Sequence<'_> {
    pub(super) fn address(&mut self, pointer: Value) -> Value {
        self.cast(CastOp::PtrToInt, pointer, Type::I64)
    }

    /// A word of the thread context.
    pub(super) fn context_word(&mut self, offset: usize) -> Value {
        let offset = self.function.int(Type::I64, offset as i64);
        self.intrinsic(Intrinsic::ContextWord, Type::I64, &[offset])
    }

    /// Goes on in a new block if `pointer` stands in this relation to a word of the thread context, and else at `exit`.
    /// Gives the call that read the word.
    pub(super) fn require_bound(
        &mut self,
        pointer: Value,
        relation: IntPredicate,
        offset: usize,
        exit: Block,
    ) -> Value {
        let (address, bound) = (self.address(pointer), self.context_word(offset));
        let holds = self.compare(relation, address, bound);
        self.require(holds, exit);
        bound
    }

    pub(super) fn require(&mut self, condition: Value, exit: Block) {
        let next = self.function.add_block();
        self.push_with_blocks(Op::Branch, Type::Void, &[condition], &[next, exit]);
        self.block = next;
    }

    pub(super) fn join(&mut self, exit: Block) {
        self.push_with_blocks(Op::Jump, Type::Void, &[], &[exit]);
        self.block = exit;
        // The text then reads in the order in which it runs.
        let made_at = self.function.layout.iter().rposition(|&block| block == exit).expect("the block was added");
        self.function.layout[made_at..].rotate_left(1);
    }
}
