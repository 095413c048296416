//! What a function does with each reference, which shows whether it is an object or may be an immediate.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::{Block, CastOp, Function, Intrinsic, Op, Value, ValueData};

use super::{Evidence, takes_address};
use crate::statepoints::bases::Bases;
use crate::statepoints::provenance::{Provenance, input_positions, inputs};

/// How far to look for an access that is sure to happen.
const MOST_BLOCKS_SEARCHED: usize = 64;

/// Each set also holds the references that its members are made from.
pub struct Uses {
    pub dereferenced: EntitySet<Value>,
    pub compared: EntitySet<Value>,
    /// Stored, passed or returned.
    pub escaping: EntitySet<Value>,
    offset_from: EntitySet<Value>,
    from_casts: EntitySet<Value>,
    bases: Bases,
    pub dominators: Dominators,
    accessed_in: FxHashMap<Value, FxHashSet<Block>>,
}

impl Uses {
    pub fn new(function: &Function, cfg: &Cfg, provenance: &Provenance) -> Uses {
        let (mut accesses, mut compared, mut escaping, mut offset_from, mut cast) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &user in cfg.reverse_postorder().iter().flat_map(|&block| &function[block].instructions) {
            let data = &function[user];
            for (position, &operand) in data.operands.iter().enumerate() {
                escaping
                    .extend((function[operand].ty.is_relocatable() && hands_over(data, position)).then_some(operand));
                match data.op {
                    _ if !function[operand].ty.is_relocatable() => {}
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
            accessed_in.entry(before_offsets(function, pointer)).or_default().insert(block);
        }
        let [dereferenced, compared, escaping, offset_from] =
            [dereferenced, compared, escaping, offset_from].map(|values| with_inputs(function, values));
        let from_casts = made_from_casts(function, &dereferenced);
        Uses {
            dereferenced,
            compared,
            escaping,
            offset_from,
            from_casts,
            bases,
            dominators: Dominators::new(cfg),
            accessed_in,
        }
    }

    /// Whether only a base will do for this operand.
    pub fn needs_base(&self, function: &Function, user: Value, position: usize) -> bool {
        let data = &function[user];
        hands_over(data, position) || (input_positions(data).contains(&position) && self.escaping.contains(user))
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
        if function[object].intrinsic().is_some_and(Intrinsic::allocates) {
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
        let above = std::iter::successors(Some(at), |&block| self.dominators.parent(block));
        if above.take(MOST_BLOCKS_SEARCHED).any(|block| blocks.contains(&block)) {
            return true;
        }
        let (mut seen, mut pending, mut is_reached) = (FxHashSet::default(), vec![at], false);
        while let Some(block) = pending.pop() {
            if blocks.contains(&block) {
                is_reached = true;
            } else if seen.insert(block) {
                // Past the definition, an access is to what the next turn of a loop defines.
                let is_redefined = |&next: &Block| function[object].block == next.into();
                let onward = function.successors(block);
                if onward.is_empty() || onward.iter().any(is_redefined) || seen.len() > MOST_BLOCKS_SEARCHED {
                    return false;
                }
                pending.extend(onward);
            }
        }
        is_reached
    }
}

/// Whether the instruction reads or writes memory through this operand.
pub fn is_accessed(data: &ValueData, position: usize) -> bool {
    use Intrinsic::{Length, Memcpy, Memmove, Memset};
    match data.op {
        Op::Load(_) | Op::AtomicUpdate { .. } | Op::CompareExchange { .. } => position == 0,
        Op::Store(_) => position == 1,
        _ => matches!(data.intrinsic(), Some(Length | Memcpy | Memmove | Memset)) && position < 2,
    }
}

/// Whether a reference in this operand goes where the collector could not find its base.
fn hands_over(data: &ValueData, position: usize) -> bool {
    match (data.intrinsic(), &data.op) {
        (Some(intrinsic), _) => matches!(intrinsic, Intrinsic::Length | Intrinsic::Tag),
        (_, Op::IntCompare(_) | Op::Cast(CastOp::PtrToInt)) => false,
        _ => inputs(data).is_empty() && !is_accessed(data, position),
    }
}

/// Looks through as many steps as an address of a field or an element takes.
fn before_offsets(function: &Function, pointer: Value) -> Value {
    let before = |&value: &Value| matches!(function[value].op, Op::Gep { .. }).then(|| function[value].operands[0]);
    std::iter::successors(Some(pointer), before).take(8).last().unwrap_or(pointer)
}

fn made_from_casts(function: &Function, dereferenced: &EntitySet<Value>) -> EntitySet<Value> {
    let mut pending: Vec<Value> =
        dereferenced.iter().filter(|&value| function[value].op == Op::Cast(CastOp::IntToPtr)).collect();
    let (mut all, mut users) = (EntitySet::new(), SecondaryMap::<Value, Vec<Value>>::new());
    for user in function.instructions().filter(|&user| !pending.is_empty() && function[user].ty.is_relocatable()) {
        inputs(&function[user]).iter().for_each(|&input| users[input].push(user));
    }
    while let Some(value) = pending.pop() {
        if all.insert(value) {
            pending.extend(&users[value]);
        }
    }
    all
}

fn with_inputs(function: &Function, mut pending: Vec<Value>) -> EntitySet<Value> {
    let mut all = EntitySet::new();
    while let Some(value) = pending.pop() {
        if all.insert(value) {
            pending.extend(inputs(&function[value]));
        }
    }
    all
}
