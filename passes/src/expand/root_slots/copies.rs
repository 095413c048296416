//! The copies that may move references: memory intrinsics, and what LLVM has made a load and a store of
//! [another type](crate::untyped_words).

use std::iter;

use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::analysis::reachable;
use sidle_ir::{Context, Function, Module, Op, Type, Value};

use super::evidence::Trust;
use super::place::{Origin, Place};
use crate::expand::expand_each;
use crate::untyped_words::{carried, carriers, is_read_from_object, read_through, written};
use crate::word::WORD;

/// How many merges and reads to look at, back from a store.
const MAX_STEPS: usize = 16;

#[derive(Clone, Copy)]
pub struct Copy {
    pub to: Value,
    pub from: Value,
    pub bytes: i64,
}

pub fn copies(module: &Module, trust: Trust) -> impl Iterator<Item = (&Function, Copy)> {
    let context = &module.context;
    let has_references = |function: &Function| function.values.values().any(|data| data.ty == Type::REF);
    let with_words = trust == Trust::Guesses && module.functions.iter().any(has_references);
    module.functions.iter().flat_map(move |function| {
        let of_bytes = function.instructions().filter_map(move |value| {
            let [to, from, length] = context.copied(&function[value])?;
            let bytes = function.as_unsigned(length).and_then(|bytes| bytes.try_into().ok());
            Some(Copy { to, from, bytes: bytes.unwrap_or(i64::MAX) })
        });
        let writes = function.instructions().take_while(move |_| with_words);
        let of_words = writes.filter_map(|value| word_copied(function, value)).flat_map(move |(word, to)| {
            let sources = near_sources(function, word).filter_map(|read| read_through(function, read));
            sources.filter(|&from| !is_variable(function, from)).map(move |from| Copy { to, from, bytes: WORD })
        });
        of_bytes.chain(of_words).map(move |copy| (function, copy))
    })
}

fn word_copied(function: &Function, write: Value) -> Option<(Value, Value)> {
    written(function, write).filter(|&(word, to)| !function[word].ty.is_vector() && !is_variable(function, to))
}

/// LLVM would have removed such a local, so what goes through it is what the front end wrote as a number.
fn is_variable(function: &Function, pointer: Value) -> bool {
    matches!(function[pointer].op, Op::Alloca { element: element @ Type::Scalar(_) } if element != Type::REF)
}

fn near_sources(function: &Function, word: Value) -> impl Iterator<Item = Value> {
    let (mut found, mut next) = (vec![word], 0);
    iter::from_fn(move || {
        let word = *found.get(next).filter(|_| next < MAX_STEPS)?;
        next += 1;
        for input in carried(function, word).iter().take(MAX_STEPS) {
            if !found.contains(input) {
                found.push(*input);
            }
        }
        Some(word)
    })
}

/// Reads and writes as references the words that are copied from or to a root. Later passes know no root by its place.
pub fn retype_words(context: &Context, function: &mut Function, references: &FxHashMap<Origin, Vec<Place>>) {
    if references.is_empty() {
        return;
    }
    let is_root = |pointer: Value| {
        let place = Place::of(context, function, pointer);
        function[pointer].ty == Type::PTR
            && references.get(&place.origin).into_iter().flatten().any(|slot| slot.meets(place))
    };
    let writes = Vec::from_iter(function.instructions().filter_map(|it| Some((it, word_copied(function, it)?))));
    let to_slots = writes.iter().filter(|&&(_, (_, to))| function[to].ty == Type::REF || is_root(to));
    let copied = reachable(to_slots.map(|&(_, (word, _))| word), |word| carried(function, word));
    let is_scalar_load = |it: Value| matches!(function[it].op, Op::Load(_)) && !function[it].ty.is_vector();
    let is_from_root = |&it: &Value| is_scalar_load(it) && read_through(function, it).is_some_and(is_root);
    let mut retyped = FxHashSet::from_iter(copied.iter().filter(is_from_root));
    let may_refer = carriers(function, |it| retyped.contains(&it) || is_read_from_object(function, it));
    for &(write, (word, to)) in &writes {
        if matches!(function[write].op, Op::Store(_)) && may_refer.contains(word) && is_root(to) {
            retyped.insert(write);
        }
    }
    let mut references = FxHashMap::default();
    expand_each(function, |sequence| {
        let read = Some(sequence.current).filter(|it| retyped.contains(it))?;
        let (op @ Op::Load(_), pointer) = (sequence.function[read].op.clone(), sequence.function[read].operands[0])
        else {
            return None;
        };
        let reference = sequence.push(op, Type::REF, &[pointer]);
        let bits = sequence.bits(reference);
        references.insert(bits, reference);
        Some(sequence.with_bits(sequence.type_of(read), bits))
    });
    // No relocate follows such a reference across a statepoint that is there already.
    if function.has_statepoints() {
        references.clear();
    }
    expand_each(function, |sequence| {
        let (write, function) = (Some(sequence.current).filter(|it| retyped.contains(it))?, &*sequence.function);
        let word = function[write].operands[0];
        // A cast back after a safepoint would look like the front end's own, which the rules may refuse.
        let only_input = |&word: &Value| if let &[input] = carried(function, word) { Some(input) } else { None };
        let read = iter::successors(Some(word), only_input).take(MAX_STEPS).find_map(|it| references.get(&it).copied());
        sequence.function[write].operands[0] = read.unwrap_or_else(|| {
            let bits = sequence.bits(word);
            sequence.with_bits(Type::REF, bits)
        });
        None
    });
}
