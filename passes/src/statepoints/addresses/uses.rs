//! What a function does with each reference, which shows whether it is an object or may be an immediate.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::analysis::{Cfg, Dominators, reachable};
use sidle_ir::{Block, CastOp, Function, Intrinsic, Op, PointerUse, Value, ValueData};

use super::{Evidence, takes_address};
use crate::statepoints::bases::Bases;
use crate::statepoints::provenance::Provenance;

/// How far to look for an access that is sure to happen.
const MAX_BLOCKS_SEARCHED: usize = 64;
/// More `getelementptr`s than the address of a field or an element takes.
pub const MAX_OFFSETS: usize = 8;

/// Each set also holds the references that its members are made from.
pub struct Uses {
    pub dereferenced: EntitySet<Value>,
    pub compared: EntitySet<Value>,
    /// Stored, passed or returned.
    pub escaping: EntitySet<Value>,
    pub offset_from: EntitySet<Value>,
    from_casts: EntitySet<Value>,
    bases: Bases,
    pub dominators: Dominators,
    accessed_in: FxHashMap<Value, FxHashSet<Block>>,
}

impl Uses {
    pub fn new(function: &Function, cfg: &Cfg, provenance: &Provenance) -> Uses {
        let (mut accesses, [mut compared, mut escaping, mut offset_from, mut cast]) =
            (Vec::new(), [const { Vec::new() }; 4]);
        for user in cfg.instructions(function) {
            let data = &function[user];
            for (position, &operand) in
                data.operands.iter().enumerate().filter(|it| function[*it.1].ty.is_relocatable())
            {
                escaping.extend(hands_over(data, position).then_some(operand));
                match data.op {
                    _ if is_accessed(data, position) => accesses.push((operand, data.block.unwrap())),
                    _ if takes_address(function, user) => cast.push(operand),
                    Op::IntCompare(_) => compared.push(operand),
                    Op::Gep { .. } => offset_from.push(operand),
                    _ => {}
                }
            }
        }
        let dereferenced: Vec<Value> = accesses.iter().map(|&(pointer, _)| pointer).collect();
        let bases = Bases::infer(function, provenance, &[&cast[..], &dereferenced].concat());
        let mut accessed_in: FxHashMap<Value, FxHashSet<Block>> = FxHashMap::default();
        for (pointer, block) in accesses {
            accessed_in.entry(bases.anchor(pointer)).or_default().insert(block);
            let object = function.origins(pointer).take(MAX_OFFSETS).last().unwrap_or(pointer);
            accessed_in.entry(object).or_default().insert(block);
        }
        let [dereferenced, compared, escaping, offset_from] = [dereferenced, compared, escaping, offset_from]
            .map(|values| reachable(values, |value| function[value].inputs()));
        let (from_casts, dominators) = (made_from_casts(function, &dereferenced), Dominators::new(cfg));
        Uses { dereferenced, compared, escaping, offset_from, from_casts, bases, dominators, accessed_in }
    }

    /// Whether only a base will do for this operand.
    pub fn needs_base(&self, function: &Function, user: Value, position: usize) -> bool {
        let data = &function[user];
        hands_over(data, position) || (data.input_positions().contains(&position) && self.escaping.contains(user))
    }

    /// What stands for the object of a reference whose address is taken.
    pub fn object_of(&self, pointer: Value) -> Value {
        self.bases.anchor(pointer)
    }

    /// Whether the reference may come from an `inttoptr` that points anywhere in an object.
    pub fn is_from_cast(&self, pointer: Value) -> bool {
        self.from_casts.contains(pointer)
    }

    pub fn evidence(&self, function: &Function, object: Value, at: Block) -> Evidence {
        if function[object].is_allocation() {
            Evidence::Allocated
        } else if self.is_surely_accessed(function, object, at) {
            Evidence::Accessed
        } else if self.dereferenced.contains(object) || self.offset_from.contains(object) {
            Evidence::Likely
        } else {
            Evidence::None
        }
    }

    /// Whether every run through `at` reads or writes the object, before or afterwards, so that no test guards that.
    pub fn is_surely_accessed(&self, function: &Function, object: Value, at: Block) -> bool {
        let Some(blocks) = self.accessed_in.get(&object) else { return false };
        self.dominators.ancestors(at).take(MAX_BLOCKS_SEARCHED).any(|block| blocks.contains(&block))
            || always_leads_to(function, at, object, |block| blocks.contains(&block))
    }
}

/// Whether every run from the block goes on to a goal, while `value` stays the same.
pub fn always_leads_to(function: &Function, from: Block, value: Value, is_goal: impl Fn(Block) -> bool) -> bool {
    let (mut seen, mut pending, mut is_reached) = (FxHashSet::default(), vec![from], false);
    while let Some(block) = pending.pop() {
        if is_goal(block) {
            is_reached = true;
        } else if seen.insert(block) {
            // Past the definition, the value is what the next iteration of a loop defines.
            let is_redefined = |&next: &Block| function[value].block == next.into();
            let onward = function.successors(block);
            if onward.is_empty() || onward.iter().any(is_redefined) || seen.len() > MAX_BLOCKS_SEARCHED {
                return false;
            }
            pending.extend(onward);
        }
    }
    is_reached
}

/// Whether the instruction reads or writes memory through this operand.
pub fn is_accessed(data: &ValueData, position: usize) -> bool {
    match data.pointer_use() {
        PointerUse::Access { address, .. } => position == address,
        PointerUse::Ranges => position < 2,
        PointerUse::Header => data.intrinsic() == Some(Intrinsic::Length) && position == 0,
        PointerUse::Escape | PointerUse::Compare | PointerUse::Inspect | PointerUse::Forward { .. } => false,
    }
}

/// Whether a reference in this operand goes where the collector could not find its base.
fn hands_over(data: &ValueData, position: usize) -> bool {
    match data.pointer_use() {
        PointerUse::Escape | PointerUse::Header => true,
        PointerUse::Access { address, .. } => position != address,
        PointerUse::Compare | PointerUse::Inspect | PointerUse::Forward { .. } | PointerUse::Ranges => false,
    }
}

fn made_from_casts(function: &Function, dereferenced: &EntitySet<Value>) -> EntitySet<Value> {
    let casts: Vec<Value> =
        dereferenced.iter().filter(|&value| function[value].op == Op::Cast(CastOp::IntToPtr)).collect();
    let mut users = SecondaryMap::<Value, Vec<Value>>::new();
    for user in function.instructions().filter(|&user| !casts.is_empty() && function[user].ty.is_relocatable()) {
        function[user].inputs().iter().for_each(|&input| users[input].push(user));
    }
    reachable(casts, |value| &users[value])
}
