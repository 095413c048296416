//! Keeps a reference right that crosses a safepoint [under another type](crate::untyped_words), on its way to an object.
//!
//! Only the object that it is read from can tell it from a number. So the runtime is asked about each word that looks like
//! an address, and the answer travels beside the word as its *shadow*: the reference, or else null.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_abi::HEAP_ADDRESSES;
use sidle_abi::builtins::{self, IS_TRACED};
use sidle_ir::analysis::reachable;
use sidle_ir::{
    BinaryOp, Callee, CastOp, Constant, Context, Function, IntPredicate, Intrinsic, Linkage, MemoryUse, Module, Op,
    Scalar, Signature, Symbol, SymbolKind, Type, Value, ValueData,
};

use super::addresses::takes_address;
use super::callees::{Callees, is_collected};
use super::insertions::Insertions;
use super::normalise::Shapes;
use super::verifier::Availability;
use crate::expand::{Sequence, expand_each};
use crate::untyped_words::{carried, carriers, is_read_from_object, written};
use crate::word::WORD;

/// The functions must have all their safepoints.
pub fn follow_words(module: &mut Module) {
    let callees = Callees::new(module);
    let copies = module.map_functions(|context, function| {
        Copies::across(context, function, |data| callees.is_bare_safepoint(data))
            .filter(|_| is_collected(context, function) && !function.has_statepoints())
    });
    for (function, copies) in module.functions.iter_mut().zip(copies) {
        if let Some(copies) = copies {
            copies.add_shadows(function, declare_is_traced(&mut module.context));
        }
    }
}

/// Words that may be references, and the instructions that put them where references go.
pub struct Copies {
    pub words: EntitySet<Value>,
    /// Each with the position of its word.
    sinks: FxHashMap<Value, usize>,
}

impl Copies {
    pub fn find(context: &Context, function: &Function) -> Option<Copies> {
        let sink = |user: Value| match function[user].op {
            Op::Cast(CastOp::IntToPtr) if function[user].ty == Type::REF => Some(function[user].operands[0]),
            _ => written(function, user).filter(|&(_, to)| function[to].ty == Type::REF).map(|(word, _)| word),
        };
        let sinks = Vec::from_iter(function.instructions().filter_map(|user| Some((user, sink(user)?))));
        if sinks.is_empty() {
            return None;
        }
        let shapes = Shapes::new(context, function);
        // A vector may start outside the slots and still reach one.
        let may_be_slot = |pointer, word: Value, user| {
            function[word].ty.is_vector() || shapes.is_traced(pointer, user) != Some(false)
        };
        let is_read = |it| is_read_from_object(function, it) && may_be_slot(function[it].operands[0], it, it);
        let is_loaded =
            |it: Value| takes_address(function, it) && matches!(function[function[it].operands[0]].op, Op::Load(_));
        let read = carriers(function, |it| is_read(it) || is_loaded(it));
        let words = carriers(function, |it| is_read(it) || takes_address(function, it));
        let is_needy = |&(user, word): &(Value, Value)| match written(function, user) {
            Some((_, to)) => words.contains(word) && may_be_slot(to, word, user),
            // Any other address may be a derived pointer's, which the rewrite follows to an `inttoptr`.
            None => read.contains(word),
        };
        let position = |(user, word): (Value, Value)| {
            (user, function[user].operands.iter().rposition(|&it| it == word).expect("it is an operand"))
        };
        Copies { sinks: sinks.into_iter().filter(is_needy).map(position).collect(), words }.leading_to_sinks(function)
    }

    fn leading_to_sinks(self, function: &Function) -> Option<Copies> {
        let last = self.sinks.iter().map(|(&user, &position)| function[user].operands[position]);
        let words = reachable(last, |word| carried(function, word).iter().filter(|&&it| self.words.contains(it)));
        (!self.sinks.is_empty()).then_some(Copies { words, ..self })
    }

    /// Those that a safepoint may interrupt.
    pub fn across(context: &Context, function: &Function, is_safepoint: impl Fn(&ValueData) -> bool) -> Option<Copies> {
        let (mut copies, availability) = (Copies::find(context, function)?, Availability::new(function, is_safepoint));
        let is_late = |user: Value, position: usize| {
            copies.words.contains(function[user].operands[position])
                && availability.can_run(user)
                && availability.crossed(user, position).is_some()
        };
        let carries_late = |word: Value| (0..function[word].operands.len()).any(|position| is_late(word, position));
        let stale = carriers(function, |word| copies.words.contains(word) && carries_late(word));
        copies.sinks.retain(|&user, &mut at| is_late(user, at) || stale.contains(function[user].operands[at]));
        copies.leading_to_sinks(function)
    }

    fn add_shadows(self, function: &mut Function, is_traced: Symbol) {
        let (mut shadows, mut previous) = (FxHashMap::default(), None);
        // A read never ends its block, so its shadow goes before the next instruction.
        expand_each(function, |sequence| {
            let word = previous.replace(sequence.current).filter(|&word| self.words.contains(word))?;
            if is_read_from_object(sequence.function, word) {
                shadows.insert(word, sequence.shadow_of_read(word, is_traced));
            } else if takes_address(sequence.function, word) {
                shadows.insert(word, sequence.function[word].operands[0]);
            }
            None
        });
        let mut insertions = Insertions::default();
        let merges = Vec::from_iter(self.words.iter().filter(|word| !shadows.contains_key(word)));
        for &word in &merges {
            let data = &function[word];
            let op = if matches!(data.op, Op::Cast(_)) { Op::Freeze } else { data.op.clone() };
            let data = ValueData::new(op, data.ty.with_lane(Scalar::REF), &data.operands).with_blocks(&data.blocks);
            shadows.insert(word, insertions.add_beside(function, word, data, "shadow"));
        }
        insertions.apply(function);
        for shadow in merges.iter().map(|word| shadows[word]) {
            for position in function[shadow].input_positions() {
                let input = function[shadow].operands[position];
                let ty = function[input].ty.with_lane(Scalar::REF);
                let none = function.constant(ty, Constant::zero(ty));
                function[shadow].operands[position] = shadows.get(&input).copied().unwrap_or(none);
            }
        }
        expand_each(function, |sequence| {
            let (sink, &position) = (sequence.current, self.sinks.get(&sequence.current)?);
            let word = sequence.function[sink].operands[position];
            sequence.function[sink].operands[position] = sequence.current_word(word, shadows[&word]);
            None
        });
    }
}

fn declare_is_traced(context: &mut Context) -> Symbol {
    context.lookup(IS_TRACED).unwrap_or_else(|| {
        let mut signature = Signature::from(builtins::find(IS_TRACED).expect("it is a built-in").1);
        let attributes = &mut signature.attributes;
        (attributes.memory, attributes.will_return, attributes.no_unwind) = (MemoryUse::None, true, true);
        context.declare(IS_TRACED, Linkage::External, SymbolKind::Function(signature))
    })
}

impl Sequence<'_> {
    fn shadow_of_read(&mut self, read: Value, is_traced: Symbol) -> Value {
        let (pointer, bits) = (self.function[read].operands[0], self.bits(read));
        let lanes = self.lanes(bits).into_iter().zip((0..).step_by(WORD as usize));
        let shadows = Vec::from_iter(lanes.map(|(word, offset)| {
            let (looks_like_address, none) =
                (self.may_be_in_heap(word), self.function.constant(Type::REF, Constant::NULL));
            let ask = |this: &mut Self| {
                let object = this.intrinsic(Intrinsic::PointerBase, Type::REF, &[pointer]);
                let first = this.intrinsic(Intrinsic::PointerOffset, Type::I64, &[pointer]);
                let offset = this.with_constant(BinaryOp::Add, first, offset);
                let answer = this.push(Op::call(Callee::Direct(is_traced), 2), Type::I64, &[object, offset]);
                let is_reference = this.compare_with_zero(IntPredicate::Ne, answer);
                let reference = this.cast(CastOp::IntToPtr, word, Type::REF);
                [this.select(is_reference, reference, none)]
            };
            self.either(looks_like_address, ask, |_| [none])[0]
        }));
        self.vector(self.type_of(read).with_lane(Scalar::REF), &shadows).unwrap_or(shadows[0])
    }

    /// One comparison, since the rotation makes a word that is not aligned very large.
    fn may_be_in_heap(&mut self, word: Value) -> Value {
        let distance = self.with_constant(BinaryOp::Sub, word, HEAP_ADDRESSES.start as i64);
        let shift = self.int_like(word, WORD.ilog2().into());
        let index = self.intrinsic(Intrinsic::FunnelRight, Type::I64, &[distance, distance, shift]);
        let count = self.int_like(word, HEAP_ADDRESSES.len() as i64 / WORD);
        self.compare(IntPredicate::Ult, index, count)
    }

    fn current_word(&mut self, word: Value, shadow: Value) -> Value {
        let ty = self.type_of(word);
        let lanes = Vec::from_iter(self.lanes(word).into_iter().zip(self.lanes(shadow)).map(|(word, shadow)| {
            let none = self.function.constant(Type::REF, Constant::NULL);
            let (is_number, address) = (self.compare(IntPredicate::Eq, shadow, none), self.bits(shadow));
            let address = self.with_bits(self.type_of(word), address);
            self.select(is_number, word, address)
        }));
        self.vector(ty, &lanes).unwrap_or(lanes[0])
    }
}
