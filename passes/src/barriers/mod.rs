//! Expands a plan's [`BarrierSpec`] to IR, so that no back end knows any collector's barrier.
//!
//! This is the last pass, and runs on verified statepoint form. It adds no safepoint, so each address that it takes stays
//! right until it is used.

mod bases;
mod cards;
mod elision;
mod generational;
mod steps;
mod verifier;

use sidle_abi::BarrierSpec;
use sidle_ir::{Access, Bundle, BundleTag, Constant, Context, Function, IntrinsicKind, Module, Op, Type, Value};

use crate::expand::{Sequence, expand_each};
use crate::untyped_words::is_word;
use cards::CardMarking;
pub use elision::stores_needing_barriers;
pub use verifier::unguarded_write;

pub fn expand_barriers(module: &mut Module, spec: BarrierSpec) {
    module.context.barrier = spec;
    match spec {
        BarrierSpec::None => {}
        BarrierSpec::Generational => {
            let cards = CardMarking::for_module(module);
            module.context.marks_cards = cards.is_some();
            module.map_functions(|context, function| expand_generational(context, function, cards));
        }
    }
}

fn expand_generational(context: &Context, function: &mut Function, cards: Option<CardMarking>) {
    let remembered = stores_needing_barriers(context, function);
    if remembered.is_empty() && cards.is_none() {
        return;
    }
    let objects = bases::of_untyped_writes(&context.types, function, &remembered);
    let mut previous = None;
    // A write never ends its block, so its barrier goes before the next instruction.
    expand_each(function, |sequence| {
        let write = previous.replace(sequence.current)?;
        let (is_remembered, object) = (remembered.contains(write), objects.get(&write).copied());
        let card_of = |function: &Function, to| cards.filter(|it| it.covers(context, function, to, is_remembered));
        sequence.current = write;
        if sequence.function[write].intrinsic_kind() == Some(IntrinsicKind::Copy)
            && (is_remembered
                || (card_of(sequence.function, sequence.function[write].operands[0]).is_some()
                    && !sequence.mark_cards_of_short_copy()))
        {
            sequence.leave_to_runtime(object);
        }
        let (stored, pointer) = sequence.function[write].stored_and_pointer()?;
        let marks_card = card_of(sequence.function, pointer).is_some();
        if (is_remembered || marks_card) && sequence.function.as_constant(stored).is_none() {
            let parts = context.types.stored_parts(sequence.type_of(stored));
            let may_refer = |ty| matches!(ty, Type::REF | Type::I64) || object.is_some() && is_word(ty);
            for (offset, ty) in parts.into_iter().filter(|&(_, ty)| may_refer(ty)) {
                let (word, slot) = sequence.part(stored, pointer, offset, ty);
                if is_remembered && (ty == Type::REF || object.is_some()) {
                    sequence.remember_if_old_to_young(word, slot, object);
                }
                if marks_card {
                    sequence.mark_card(slot);
                }
            }
        }
        None
    });
}

impl Sequence<'_> {
    /// Has the runtime make the current copy, and run the barrier over all that it wrote.
    fn leave_to_runtime(&mut self, object: Option<Value>) {
        let object = object.unwrap_or_else(|| self.function.constant(Type::REF, Constant::NULL));
        let copy = &mut self.function[self.current];
        if let Op::Call(call) = &mut copy.op {
            call.bundles.push(Bundle { tag: BundleTag::Barrier, operand_count: 1 });
            copy.operands.push(object);
        }
    }

    /// One word of a stored value, and its address. A member is read back: if another thread has written it since, that
    /// thread runs a barrier of its own.
    fn part(&mut self, stored: Value, pointer: Value, offset: u64, ty: Type) -> (Value, Value) {
        if self.type_of(stored) == ty {
            return (stored, pointer);
        }
        let offset = self.function.int(Type::I64, offset as i64);
        let slot = self.offset(pointer, offset);
        (self.push(Op::Load(Access::default()), ty, &[slot]), slot)
    }
}
