//! Card marking for large tables of roots outside the heap, so that a minor collection visits only the parts that changed.

use std::mem::offset_of;

use sidle_abi::{CARD_BYTES, CARDS, ThreadContext};
use sidle_ir::BinaryOp::{Add, And, LShr};
use sidle_ir::IntPredicate::{Uge, Ult};
use sidle_ir::{Access, CastOp, Context, Function, Module, Op, Scalar, Type, Value};

use crate::expand::Sequence;

/// A module marks cards if its globals with roots, or one such alloca, take more than this.
const MAX_UNCARDED_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy)]
pub struct CardMarking {
    /// A store through a reference may reach a root, because a static object has one.
    has_roots_in_objects: bool,
}

impl CardMarking {
    pub fn for_module(module: &Module) -> Option<CardMarking> {
        let (context, types) = (&module.context, &module.context.types);
        let globals = context.symbols.keys().filter_map(|symbol| context.global(symbol));
        let with_roots = Vec::from_iter(globals.filter(|global| !global.constant && types.holds_references(global.ty)));
        let bytes = with_roots.iter().fold(0, |bytes: u64, global| bytes.saturating_add(types.size(global.ty)));
        let is_large_table = |function: &Function, value: Value| match function[value].op {
            Op::Alloca { element } if types.holds_references(element) => {
                let count = function.as_unsigned(function[value].operands[0]).unwrap_or(0);
                types.size(element).saturating_mul(count) > MAX_UNCARDED_BYTES
            }
            _ => false,
        };
        let has_large_table = |function: &Function| function.instructions().any(|it| is_large_table(function, it));
        let is_worthwhile = || bytes > MAX_UNCARDED_BYTES || module.functions.iter().any(has_large_table);
        context.additions.marks_cards.unwrap_or_else(is_worthwhile).then(|| CardMarking {
            has_roots_in_objects: context.additions.is_open
                || with_roots.iter().any(|global| global.space == Scalar::HEAP_SPACE),
        })
    }

    /// Whether a write through `pointer` may reach a root. One that `is_remembered` may store a young reference in an object
    /// that is not new.
    pub fn covers(self, context: &Context, function: &Function, mut pointer: Value, is_remembered: bool) -> bool {
        if function[pointer].ty == Type::REF {
            return self.has_roots_in_objects && is_remembered;
        }
        // One step serves most locals, and cannot go round a cycle in unreachable code.
        if let Op::Gep { .. } = function[pointer].op {
            pointer = function[pointer].operands[0];
        }
        !matches!(function[pointer].op, Op::Alloca { element } if !context.types.holds_references(element))
    }
}

impl Sequence<'_> {
    /// A slot that may be in the heap gets a mark only if it is in a static object.
    pub(super) fn mark_card(&mut self, slot: Value) {
        let in_globals = [
            (slot, Uge, offset_of!(ThreadContext, globals_start)),
            (slot, Ult, offset_of!(ThreadContext, globals_end)),
        ];
        match self.type_of(slot) {
            Type::REF => self.only_if(&in_globals, |this| this.set_card(slot)),
            _ => self.set_card(slot),
        }
    }

    /// The current copy meets at most two cards if it is short. Returns whether it is.
    pub(super) fn mark_cards_of_short_copy(&mut self) -> bool {
        let (to, length) = (self.function[self.current].operands[0], self.function[self.current].operands[2]);
        let Some(bytes) = self.function.as_int(length).filter(|bytes| (1..=CARD_BYTES as i64).contains(bytes)) else {
            return false;
        };
        let to_last = self.function.int(Type::I64, bytes - 1);
        let last = self.offset(to, to_last);
        [to, last].into_iter().for_each(|slot| self.mark_card(slot));
        true
    }

    fn set_card(&mut self, slot: Value) {
        let (address, cards) = (self.bits(slot), self.context_word(offset_of!(ThreadContext, cards)));
        let line = self.with_constant(LShr, address, CARD_BYTES.ilog2().into());
        let index = self.with_constant(And, line, CARDS as i64 - 1);
        let card = self.binary(Add, index, cards);
        let (card, set) = (self.cast(CastOp::IntToPtr, card, Type::PTR), self.function.int(Type::I8, 1));
        self.push(Op::Store(Access::default()), Type::Void, &[set, card]);
    }
}
