//! Builds the base of a conflict: its shadow, the same phi, select or vector operation on the bases of its inputs.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::Substitution;
use sidle_ir::{Block, Constant, Function, Op, Scalar, Type, Value, ValueData};

use crate::statepoints::bases::{Bases, State};
use crate::statepoints::insertions::{Insertions, name_after};
use crate::statepoints::provenance::{Provenance, input_positions, inputs, is_interior};

/// The base of each wanted reference. It makes only the shadows that these need.
pub fn find_bases(function: &mut Function, cfg: &Cfg, provenance: &Provenance, wanted: &[Value]) -> Vec<Value> {
    let bases = Bases::infer(function, provenance, wanted);
    let (by_conflict, unfilled, insertions) = Default::default();
    let mut shadows = Shadows { function, bases, by_conflict, unfilled, insertions };
    let found: Vec<Value> = wanted.iter().map(|&value| shadows.base_of(value)).collect();
    while let Some(shadow) = shadows.unfilled.pop() {
        for position in input_positions(&shadows.function[shadow]) {
            shadows.function[shadow].operands[position] = shadows.base_of(shadows.function[shadow].operands[position]);
        }
    }
    let Shadows { by_conflict, insertions, .. } = shadows;
    if by_conflict.is_empty() {
        return found;
    }
    insertions.apply(function);
    let mut repeats = find_repeats(function, cfg, by_conflict.into_values());
    let found = found.into_iter().map(|base| repeats.resolve(base)).collect();
    repeats.apply(function);
    found
}

struct Shadows<'a> {
    function: &'a mut Function,
    bases: Bases,
    by_conflict: FxHashMap<Value, Value>,
    /// The shadows that still have their conflict's operands.
    unfilled: Vec<Value>,
    insertions: Insertions,
}

impl Shadows<'_> {
    fn base_of(&mut self, value: Value) -> Value {
        let anchor = self.bases.anchor(value);
        match (self.bases.state(anchor), self.function.as_constant(anchor)) {
            (State::Conflict, _) => self.by_conflict.get(&anchor).copied().unwrap_or_else(|| self.add_shadow(anchor)),
            (_, Some(constant)) => self.function.constant(self.function[anchor].ty, base_of_constant(constant)),
            _ => anchor,
        }
    }

    fn add_shadow(&mut self, conflict: Value) -> Value {
        let mut data = self.function[conflict].clone();
        if let Op::Gep { .. } = data.op {
            // One pointer with a vector of offsets: every lane has the same base.
            let zeroes = self.function.constant(data.ty.with_lane(Scalar::Int { bits: 64 }), Constant::Zero);
            data = ValueData::new(Op::Gep { element: Type::I8 }, data.ty, &[data.operands[0], zeroes]);
        }
        let shadow = match data.is_phi() {
            true => self.insertions.add_phi(self.function, data.block.unwrap(), conflict, data),
            false => self.insertions.add(self.function, conflict, conflict, data),
        };
        name_after(self.function, shadow, conflict, "base");
        self.by_conflict.insert(conflict, shadow);
        self.unfilled.push(shadow);
        shadow
    }
}

fn base_of_constant(constant: &Constant) -> Constant {
    match constant {
        &Constant::Address { symbol, .. } if is_interior(constant) => Constant::Address { symbol, offset: 0 },
        Constant::Members(lanes) => Constant::Members(lanes.iter().map(base_of_constant).collect()),
        _ => constant.clone(),
    }
}

/// An operation with its operands, a phi's by predecessor. An operand of `None` is the instruction itself.
type Shape = (Op, Vec<(Option<Block>, Option<Value>)>);

/// Finds each shadow that repeats an earlier instruction of its block, as those of a cursor and its limit do.
fn find_repeats(function: &Function, cfg: &Cfg, shadows: impl Iterator<Item = Value>) -> Substitution {
    let (mut is_shadow, mut has_shadows) = (EntitySet::new(), EntitySet::new());
    for shadow in shadows {
        is_shadow.insert(shadow);
        has_shadows.insert(function[shadow].block.unwrap());
    }
    let mut repeats = Substitution::default();
    for &block in cfg.reverse_postorder().iter().filter(|&&block| has_shadows.contains(block)) {
        let mut earliest: FxHashMap<Shape, Value> = FxHashMap::default();
        for &value in &function[block].instructions {
            let data = &function[value];
            if !data.ty.is_relocatable() || inputs(data).is_empty() {
                continue;
            }
            let describe = |(position, &operand): (usize, &Value)| {
                (data.blocks.get(position).copied(), (operand != value).then(|| repeats.resolve(operand)))
            };
            let mut operands: Vec<_> = data.operands.iter().enumerate().map(describe).collect();
            operands.sort_by_key(|&(predecessor, _)| predecessor);
            let first = *earliest.entry((data.op.clone(), operands)).or_insert(value);
            if first != value && is_shadow.contains(value) && function[first].ty == data.ty {
                repeats.replace(value, first);
            }
        }
    }
    repeats
}
