//! Demotes the long-lived values of a huge function to memory, to bound register pressure. The pass is named `shelve`.
//!
//! A thousand references that live across a thousand calls need a million relocates, and liveness costs as much for
//! numbers. So where very many values have a distant use, each is stored when it is made and loaded at such a use:
//! a number in the frame, a reference in one array, which keeps its object alive until the function's last such use, and
//! a derived pointer as its base and its offset.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::{Access, Function, Intrinsic, Module, Op, Type, Types, Value, ValueData};

use super::addresses::{keep_current, takes_addresses};
use super::callees::{Callees, is_collected};
use super::follow_words::Copies;
use super::insertions::Insertions;
use super::normalise::{hides_references, normalise};
use super::provenance::Provenance;

/// A use is distant if at least this many instructions that dominate it lie between it and the definition.
const MIN_USE_DISTANCE: u32 = 400;
/// A function is changed only if at least this many of its values have a distant use.
const MIN_LONG_LIVED_VALUES: usize = 400;
const WORD: u64 = sidle_abi::WORD as u64;

struct DistantUse {
    user: Value,
    operand: usize,
    /// The user, or for a phi the end of the predecessor.
    at: Value,
    /// The operand is this value plus `offset` bytes.
    source: Value,
    offset: i64,
    is_derived: bool,
}

pub fn demote_long_lived_values(module: &mut Module) {
    let is_large = |function: &Function| function.values.len() > MIN_LONG_LIVED_VALUES + MIN_USE_DISTANCE as usize;
    if !module.functions.iter().any(is_large) {
        return;
    }
    let callees = Callees::new(module);
    module.map_functions(|context, function| {
        let may_allocate = is_collected(context, function) && !callees.must_be_leaf(function.symbol);
        if !is_large(function) || !may_allocate || function.has_statepoints() {
            return;
        }
        // The parts of an aggregate can be stored one by one, and an invoke's result needs a block of its own.
        let has_invokes = function.layout.iter().any(|&block| function[function.terminator(block)].call().is_some());
        let cfg = if has_invokes || hides_references(context, function) || takes_addresses(function) {
            normalise(context, function)
        } else {
            Cfg::new(function)
        };
        let mut uses = distant_uses(&context.types, function, &cfg);
        if sources(&uses).len() >= MIN_LONG_LIVED_VALUES {
            // An address cannot be followed through memory. So each use that needs one gets it anew, from its root.
            if takes_addresses(function) {
                let is_no_leaf = |data: &ValueData| data.call().is_none() || callees.is_bare_safepoint(data);
                keep_current(&context.types, function, &cfg, is_no_leaf);
                uses = distant_uses(&context.types, function, &cfg);
            }
            // Nor can a reference under another type.
            if let Some(copies) = Copies::find(context, function) {
                uses.retain(|used| !copies.words.contains(used.source));
            }
            demote(&context.types, function, &sources(&uses), &uses);
        }
    });
}

/// The values to store, each with whether it is derived.
fn sources(uses: &[DistantUse]) -> Vec<(Value, bool)> {
    let mut sources: Vec<(Value, bool)> = uses.iter().map(|used| (used.source, used.is_derived)).collect();
    sources.sort_unstable();
    sources.dedup();
    sources
}

fn distant_uses(types: &Types, function: &Function, cfg: &Cfg) -> Vec<DistantUse> {
    let (depths, provenance) = (depths(function, cfg), Provenance::new(types, function, cfg));
    let is_storable = |value: Value| match function[value].ty {
        _ if matches!(function[value].op, Op::Constant(_) | Op::Alloca { .. }) => false,
        Type::Void | Type::Token => false,
        ty if types.fixed_size(ty).is_none() => false,
        Type::REF => true,
        ty if ty.is_relocatable() => !provenance.is_derived(value),
        ty => !types.holds_references(ty),
    };
    let mut uses = Vec::new();
    for user in cfg.instructions(function) {
        let data = &function[user];
        for (operand, &value) in data.operands.iter().enumerate() {
            let at = if data.is_phi() { function.terminator(data.blocks[operand]) } else { user };
            let (source, offset) = provenance.chains.get(value).map_or((value, 0), |chain| (chain.root, chain.offset));
            if depths[at] >= depths[value] + MIN_USE_DISTANCE && is_storable(source) {
                uses.push(DistantUse { user, operand, at, source, offset, is_derived: provenance.is_derived(source) });
            }
        }
    }
    uses
}

/// For each instruction, how many dominate it.
fn depths(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, u32> {
    let (dominators, mut depths) = (Dominators::new(cfg), SecondaryMap::new());
    for &block in cfg.reverse_postorder() {
        let first = dominators.parent(block).map_or(0, |parent| depths[function.terminator(parent)] + 1);
        (first..).zip(&function[block].instructions).for_each(|(depth, &value)| depths[value] = depth);
    }
    depths
}

fn demote(types: &Types, function: &mut Function, sources: &[(Value, bool)], uses: &[DistantUse]) {
    let mut parts = Vec::new();
    for &(source, is_derived) in sources {
        let kinds: &[Part] = if is_derived { &[Part::Base, Part::Offset] } else { &[Part::Whole] };
        parts.extend(kinds.iter().map(|&part| (source, part)));
    }
    let (references, numbers) = parts.into_iter().partition(|&(value, part)| part.ty(function, value).is_relocatable());
    let mut editor = Editor { function, insertions: Insertions::default(), places: FxHashMap::default() };
    editor.make_storage(types, Op::Alloca { element: Type::I64 }, Type::PTR, numbers);
    editor.make_storage(types, Op::intrinsic(Intrinsic::AllocRefs, 1), Type::REF, references);
    editor.store_each();
    // A phi that lists a predecessor twice needs the same input for both.
    let mut loads = FxHashMap::default();
    for used in uses {
        let loaded = *loads.entry((used.at, used.source, used.offset)).or_insert_with(|| editor.load(used));
        editor.function[used.user].operands[used.operand] = loaded;
    }
    editor.insertions.apply(editor.function);
}

/// Volatile, so that the rewrite does not take the alloca for a local, and make values of it again.
fn storage_access() -> Access {
    Access { volatile: true, align_log2: Some(WORD.ilog2() as u8), ..Access::default() }
}

/// What is stored of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Whole,
    Base,
    Offset,
}

impl Part {
    fn ty(self, function: &Function, value: Value) -> Type {
        if self == Part::Offset { Type::I64 } else { function[value].ty }
    }
}

struct Editor<'a> {
    function: &'a mut Function,
    insertions: Insertions,
    /// The alloca or the array that holds each part, and its offset there.
    places: FxHashMap<(Value, Part), (Value, i64)>,
}

impl Editor<'_> {
    fn add(&mut self, before: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.insertions.add(self.function, before, before, ValueData::new(op, ty, operands))
    }

    fn offset(&mut self, before: Value, (pointer, bytes): (Value, i64)) -> Value {
        let bytes = self.function.int(Type::I64, bytes);
        self.add(before, Op::Gep { element: Type::I8 }, self.function[pointer].ty, &[pointer, bytes])
    }

    fn make_storage(&mut self, types: &Types, op: Op, ty: Type, parts: Vec<(Value, Part)>) {
        if parts.is_empty() {
            return;
        }
        let words = |&(value, part): &(Value, Part)| types.store_size(part.ty(self.function, value)).div_ceil(WORD);
        let words: Vec<u64> = parts.iter().map(words).collect();
        let first = self.function[self.function.entry()].instructions[0];
        let count = self.function.int(Type::I64, words.iter().sum::<u64>() as i64);
        let (storage, mut offset) = (self.add(first, op, ty, &[count]), 0);
        for (part, words) in parts.into_iter().zip(words) {
            self.places.insert(part, (storage, offset as i64));
            offset += words * WORD;
        }
    }

    fn store_each(&mut self) {
        // What is not stored yet: the parameters, one instruction, or a block's phis.
        let mut waiting = self.function.parameters.clone();
        for next in self.function.instructions().collect::<Vec<_>>() {
            if !self.function[next].is_phi() {
                waiting.drain(..).for_each(|value| self.store(value, next));
            }
            match self.function[next].blocks.first().filter(|_| self.function[next].call().is_some()) {
                Some(&normal) => self.store(next, self.function[normal].instructions[0]),
                None => waiting.extend((!self.function[next].is_terminator()).then_some(next)),
            }
        }
    }

    fn store(&mut self, value: Value, before: Value) {
        for part in [Part::Whole, Part::Base, Part::Offset] {
            let Some(&place) = self.places.get(&(value, part)) else { continue };
            let stored = match part {
                Part::Whole => value,
                Part::Base => self.add(before, Op::intrinsic(Intrinsic::PointerBase, 1), Type::REF, &[value]),
                Part::Offset => self.add(before, Op::intrinsic(Intrinsic::PointerOffset, 1), Type::I64, &[value]),
            };
            let address = self.offset(before, place);
            self.add(before, Op::Store(storage_access()), Type::Void, &[stored, address]);
        }
    }

    fn load(&mut self, used: &DistantUse) -> Value {
        let mut load = |part: Part| {
            let address = self.offset(used.at, self.places[&(used.source, part)]);
            self.add(used.at, Op::Load(storage_access()), part.ty(self.function, used.source), &[address])
        };
        let loaded = if used.is_derived {
            let parts = [Part::Base, Part::Offset].map(load);
            self.add(used.at, Op::Gep { element: Type::I8 }, Type::REF, &parts)
        } else {
            load(Part::Whole)
        };
        if used.offset == 0 { loaded } else { self.offset(used.at, (loaded, used.offset)) }
    }
}
