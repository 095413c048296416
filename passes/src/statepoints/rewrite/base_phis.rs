//! Builds the base of a conflict, its *base phi*: the same phi on the bases of its inputs. A select or a vector operation
//! gets one of its own kind, which goes by the same name here.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::Substitution;
use sidle_ir::{Block, Constant, Function, Op, Scalar, Type, Value, ValueData};

use crate::statepoints::bases::{Bases, State};
use crate::statepoints::insertions::Insertions;
use crate::statepoints::provenance::{Provenance, is_interior};

/// The base of each wanted reference. It makes only the base phis that these need.
pub fn find_bases(function: &mut Function, cfg: &Cfg, provenance: &Provenance, wanted: &[Value]) -> Vec<Value> {
    let bases = Bases::infer(function, provenance, wanted);
    let (by_conflict, unfilled, insertions) = Default::default();
    let mut phis = BasePhis { function, bases, by_conflict, unfilled, insertions };
    let found: Vec<Value> = wanted.iter().map(|&value| phis.base_of(value)).collect();
    while let Some(base) = phis.unfilled.pop() {
        for position in phis.function[base].input_positions() {
            phis.function[base].operands[position] = phis.base_of(phis.function[base].operands[position]);
        }
    }
    let BasePhis { by_conflict, insertions, .. } = phis;
    if by_conflict.is_empty() {
        return found;
    }
    insertions.apply(function);
    let mut repeats = find_repeats(function, cfg, by_conflict.into_values());
    let found = found.into_iter().map(|base| repeats.resolve(base)).collect();
    repeats.apply(function);
    found
}

struct BasePhis<'a> {
    function: &'a mut Function,
    bases: Bases,
    by_conflict: FxHashMap<Value, Value>,
    /// The base phis that still have their conflict's operands.
    unfilled: Vec<Value>,
    insertions: Insertions,
}

impl BasePhis<'_> {
    fn base_of(&mut self, value: Value) -> Value {
        let anchor = self.bases.anchor(value);
        match (self.bases.state(anchor), self.function.as_constant(anchor)) {
            (State::Conflict, _) => self.by_conflict.get(&anchor).copied().unwrap_or_else(|| self.add_base_phi(anchor)),
            (_, Some(constant)) => self.function.constant(self.function[anchor].ty, base_of_constant(constant)),
            _ => anchor,
        }
    }

    fn add_base_phi(&mut self, conflict: Value) -> Value {
        let mut data = self.function[conflict].clone();
        if let Op::Gep { .. } = data.op {
            // One pointer with a vector of offsets: every lane has the same base.
            let zeroes = self.function.constant(data.ty.with_lane(Scalar::Int { bits: 64 }), Constant::Zero);
            data = ValueData::new(Op::Gep { element: Type::I8 }, data.ty, &[data.operands[0], zeroes]);
        }
        let base = self.insertions.add_beside(self.function, conflict, data, "base");
        self.by_conflict.insert(conflict, base);
        self.unfilled.push(base);
        base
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

/// Finds each base phi that repeats an earlier instruction of its block, as those of a cursor and its limit do.
fn find_repeats(function: &Function, cfg: &Cfg, added: impl Iterator<Item = Value>) -> Substitution {
    let (mut is_added, mut has_added) = (EntitySet::new(), EntitySet::new());
    for base in added {
        is_added.insert(base);
        has_added.insert(function[base].block.unwrap());
    }
    let mut repeats = Substitution::default();
    for &block in cfg.reverse_postorder().iter().filter(|&&block| has_added.contains(block)) {
        let mut earliest: FxHashMap<Shape, Value> = FxHashMap::default();
        for &value in &function[block].instructions {
            let data = &function[value];
            if !data.ty.is_relocatable() || data.inputs().is_empty() {
                continue;
            }
            let describe = |(position, &operand): (usize, &Value)| {
                (data.blocks.get(position).copied(), (operand != value).then(|| repeats.resolve(operand)))
            };
            let mut operands: Vec<_> = data.operands.iter().enumerate().map(describe).collect();
            operands.sort_by_key(|&(predecessor, _)| predecessor);
            let first = *earliest.entry((data.op.clone(), operands)).or_insert(value);
            if first != value && is_added.contains(value) && function[first].ty == data.ty {
                repeats.replace(value, first);
            }
        }
    }
    repeats
}
