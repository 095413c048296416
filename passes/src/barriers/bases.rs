//! Finds the object that a copy or an integer is written to, since only its header says which of the words are references.
//!
//! In verified statepoint form, no safepoint lies between a pointer's use and the relocates, loads or calls that it is
//! computed from. So its base is the same computation without the offsets, and crosses no safepoint either.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::remove_unreachable_blocks;
use sidle_ir::{CastOp, Constant, Function, Op, Scalar, Type, Types, Value, ValueData};

/// Adds the instructions that compute the base of the destination, for each of `barriers` that does not write references
/// by their type.
pub fn of_untyped_writes(
    types: &Types,
    function: &mut Function,
    barriers: &EntitySet<Value>,
) -> FxHashMap<Value, Value> {
    let destination = |write: Value| {
        let (data, is_untyped) = (&function[write], |stored: Value| !types.holds_references(function[stored].ty));
        let pointer = match (&data.op, &data.operands[..]) {
            (Op::Store(_), &[stored, pointer]) => is_untyped(stored).then_some(pointer),
            (Op::Call(_), &[pointer, ..]) => Some(pointer),
            (_, &[pointer, stored, ..]) => is_untyped(stored).then_some(pointer),
            _ => None,
        };
        Some((write, pointer?))
    };
    let writes: Vec<(Value, Value)> = barriers.iter().filter_map(destination).collect();
    if writes.is_empty() {
        return FxHashMap::default();
    }
    // There an offset may be from itself.
    remove_unreachable_blocks(function);
    let mut finder = Finder { cfg: Cfg::new(function), function, added: FxHashMap::default(), unfinished: Vec::new() };
    let targets = writes.into_iter().map(|(write, pointer)| (write, finder.base(pointer))).collect();
    while let Some(merge) = finder.unfinished.pop() {
        for position in 0..finder.function[merge].operands.len() {
            let input = finder.function[merge].operands[position];
            if types.holds_references(finder.function[input].ty) {
                finder.function[merge].operands[position] = finder.base(input);
            }
        }
    }
    finder.place_added();
    targets
}

struct Finder<'a> {
    function: &'a mut Function,
    cfg: Cfg,
    /// The instructions that follow a pointer's; the last is its base.
    added: FxHashMap<Value, Vec<Value>>,
    /// Added instructions whose operands are still the pointers, and not their bases.
    unfinished: Vec<Value>,
}

impl Finder<'_> {
    fn base(&mut self, mut pointer: Value) -> Value {
        while let ValueData { op: Op::Gep { .. } | Op::Cast(CastOp::Bitcast), ty, operands, .. } =
            &self.function[pointer]
            && self.function[operands[0]].ty == *ty
        {
            pointer = operands[0];
        }
        if let Some(&[.., base]) = self.added.get(&pointer).map(Vec::as_slice) {
            return base;
        }
        let data = self.function[pointer].clone();
        let base = match data.op {
            Op::Relocate { base, derived } if base != derived => {
                let moved = self.add(pointer, ValueData { op: Op::Relocate { base, derived: base }, ..data });
                let ty = self.function[self.function.relocated(&self.cfg, moved).expect("the base is live")].ty;
                self.function[moved].ty = ty;
                return if ty == self.function[pointer].ty { moved } else { self.add_splat(pointer, moved) };
            }
            Op::Gep { .. } => self.add_splat(pointer, data.operands[0]),
            _ if !data.inputs().is_empty() => self.add(pointer, data),
            Op::ExtractValue { .. } | Op::InsertValue { .. } => self.add(pointer, data),
            _ => return pointer,
        };
        self.unfinished.push(base);
        base
    }

    fn add(&mut self, after: Value, data: ValueData) -> Value {
        let value = self.function.create(self.function[after].block.unwrap(), data);
        self.added.entry(after).or_default().push(value);
        value
    }

    /// `scalar` in each lane of a vector like `after`.
    fn add_splat(&mut self, after: Value, scalar: Value) -> Value {
        let ty = self.function[after].ty;
        let zeroes = self.function.constant(ty.with_lane(Scalar::Int { bits: 64 }), Constant::Zero);
        let splat = ValueData::new(Op::Gep { element: Type::I8 }, ty, &[scalar, zeroes]);
        self.add(after, splat.with_origin(&self.function[after]))
    }

    fn place_added(self) {
        for block in self.function.layout.clone() {
            let with_added =
                |value: &Value| std::iter::once(*value).chain(self.added.get(value).into_iter().flatten().copied());
            self.function[block].instructions = self.function[block].instructions.iter().flat_map(with_added).collect();
        }
    }
}
