//! Keeps the long-lived values of a huge function in memory.
//!
//! A thousand references that live across a thousand calls need a million relocates, and liveness costs as much for
//! numbers. So where very many values have a distant use, each is stored when it is made and loaded at such a use:
//! a number in the frame, a reference in one array, which keeps its object alive until the function returns.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::{Access, Call, Callee, Context, Function, Intrinsic, Module, Op, Type, Value, ValueData};

use super::callees::{Callees, is_collected};
use super::insertions::Insertions;
use super::provenance::Provenance;
use crate::for_each_function;
use crate::optimise::can_restructure;

/// Instructions between a definition and a use, counting only those that dominate the use.
const DISTANT: u32 = 400;
/// Fewer values with a distant use stay as they are.
const CROWD: usize = 400;

struct DistantUse {
    user: Value,
    operand: usize,
    /// The user, or for a phi the end of the predecessor.
    at: Value,
    /// The operand is this value plus `offset` bytes.
    source: Value,
    offset: i64,
}

pub fn shelve_crowds(module: &mut Module) {
    let may_be_crowded = |function: &Function| function.values.len() > CROWD + DISTANT as usize;
    if !module.functions.iter().any(may_be_crowded) {
        return;
    }
    let callees = Callees::new(module);
    for_each_function(module, |context, function| {
        let may_allocate = is_collected(context, function) && !callees.must_be_leaf(function.symbol);
        if may_be_crowded(function) && may_allocate && !function.has_statepoints() && can_restructure(context, function)
        {
            let uses = distant_uses(context, function);
            let mut sources: Vec<Value> = uses.iter().map(|used| used.source).collect();
            sources.sort_unstable();
            sources.dedup();
            if sources.len() >= CROWD {
                shelve(function, sources, &uses);
            }
        }
    });
}

fn distant_uses(context: &Context, function: &Function) -> Vec<DistantUse> {
    let cfg = Cfg::new(function);
    let (depths, provenance) = (depths(function, &cfg), Provenance::new(&context.types, function, &cfg));
    let is_storable = |value: Value| match function[value].ty {
        _ if function[value].block.is_none() => false,
        Type::REF => !provenance.is_derived(value),
        ty => matches!(ty, Type::F32 | Type::F64) || ty.int_bits().is_some_and(|bits| bits <= 64),
    };
    let mut uses = Vec::new();
    for &user in cfg.reverse_postorder().iter().flat_map(|&block| &function[block].instructions) {
        let data = &function[user];
        for (operand, &value) in data.operands.iter().enumerate() {
            let at = if data.is_phi() { function.terminator(data.blocks[operand]) } else { user };
            let (source, offset) = provenance.chains.get(value).map_or((value, 0), |chain| (chain.root, chain.offset));
            if depths[at] >= depths[value] + DISTANT && is_storable(source) {
                uses.push(DistantUse { user, operand, at, source, offset });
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

fn shelve(function: &mut Function, sources: Vec<Value>, uses: &[DistantUse]) {
    let (references, numbers) = sources.into_iter().partition(|&value| function[value].ty == Type::REF);
    let mut editor = Editor { function, insertions: Insertions::default(), places: FxHashMap::default() };
    let array = Op::Call(Box::new(Call::new(Callee::Intrinsic(Intrinsic::AllocRefs), 1)));
    editor.make_shelf(Op::Alloca { element: Type::I64 }, Type::PTR, numbers);
    editor.make_shelf(array, Type::REF, references);
    editor.store_each();
    // A phi that lists a predecessor twice needs the same input for both.
    let mut loads = FxHashMap::default();
    for used in uses {
        let loaded = *loads.entry((used.at, used.source, used.offset)).or_insert_with(|| editor.load(used));
        editor.function[used.user].operands[used.operand] = loaded;
    }
    editor.insertions.apply(editor.function);
}

struct Editor<'a> {
    function: &'a mut Function,
    insertions: Insertions,
    /// Each value's shelf, and its offset there.
    places: FxHashMap<Value, (Value, i64)>,
}

impl Editor<'_> {
    fn add(&mut self, before: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.insertions.add(self.function, before, before, ValueData::new(op, ty, operands))
    }

    fn offset(&mut self, before: Value, (pointer, bytes): (Value, i64)) -> Value {
        let bytes = self.function.int(Type::I64, bytes);
        self.add(before, Op::Gep { element: Type::I8 }, self.function[pointer].ty, &[pointer, bytes])
    }

    fn make_shelf(&mut self, op: Op, ty: Type, values: Vec<Value>) {
        if !values.is_empty() {
            let first = self.function[self.function.entry()].instructions[0];
            let count = self.function.int(Type::I64, values.len() as i64);
            let shelf = self.add(first, op, ty, &[count]);
            self.places.extend(values.into_iter().zip(0..).map(|(value, index)| (value, (shelf, 8 * index))));
        }
    }

    fn store_each(&mut self) {
        // What is not stored yet: one instruction, or a block's phis.
        let mut waiting: Vec<Value> = Vec::new();
        for next in self.function.instructions().collect::<Vec<_>>() {
            if !self.function[next].is_phi() {
                for value in waiting.drain(..) {
                    let address = self.offset(next, self.places[&value]);
                    self.add(next, Op::Store(Access::default()), Type::Void, &[value, address]);
                }
            }
            waiting.extend(self.places.contains_key(&next).then_some(next));
        }
    }

    fn load(&mut self, used: &DistantUse) -> Value {
        let address = self.offset(used.at, self.places[&used.source]);
        let loaded = self.add(used.at, Op::Load(Access::default()), self.function[used.source].ty, &[address]);
        if used.offset == 0 { loaded } else { self.offset(used.at, (loaded, used.offset)) }
    }
}
