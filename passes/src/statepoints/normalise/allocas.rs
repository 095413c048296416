//! Lets a front end that keeps its locals in allocas keep a derived pointer in one, or in a field of one.
//!
//! The collector takes each reference in an alloca for a base. A derived pointer needs its base beside it, which only
//! an SSA value can have. The same goes for an address that is kept as an integer.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, Variable, Variables};
use sidle_ir::{Constant, Context, Function, Intrinsic, Op, Type, Types, Value};

use crate::statepoints::addresses::takes_addresses;
use crate::statepoints::offsets::constant_step;
use crate::statepoints::provenance::Provenance;

/// For each pointer into an alloca, that alloca and the offset.
type Addresses = FxHashMap<Value, (Value, i64)>;

/// The part of an alloca that a load or store touches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Slot {
    alloca: Value,
    offset: i64,
    ty: Type,
}

impl Slot {
    fn end(self, types: &Types) -> i64 {
        self.offset.saturating_add_unsigned(types.fixed_store_size(self.ty).unwrap_or(u64::MAX))
    }
}

/// Turns all the private slots into SSA values, since a derived pointer may be copied from one to the next.
pub fn promote_where_needed(context: &Context, function: &mut Function, cfg: &Cfg) {
    if takes_addresses(function) && !function.has_statepoints() {
        return promote_all(context, function, cfg);
    }
    let is_root = |value: Value| context.is_root(&function[value]);
    if !function.instructions().any(is_root) || function.has_statepoints() {
        return;
    }
    let accesses = private_accesses(context, function, cfg, is_root, Type::is_relocatable);
    let provenance = Provenance::new(&context.types, function, cfg);
    let stores_derived = |&(access, _): &(Value, Slot)| {
        matches!(function[access].op, Op::Store(_)) && provenance.is_derived(function[access].operands[0])
    };
    if accesses.iter().any(stores_derived) {
        promote(function, cfg, &accesses);
    }
}

/// Promotes the private slots that hold references, or are wide enough for an address.
pub fn promote_all(context: &Context, function: &mut Function, cfg: &Cfg) {
    let is_alloca = |value: Value| matches!(function[value].op, Op::Alloca { .. });
    let is_wanted = |ty: Type| ty.is_relocatable() || matches!(ty, Type::I64 | Type::PTR);
    let accesses = private_accesses(context, function, cfg, is_alloca, is_wanted);
    if !accesses.is_empty() {
        promote(function, cfg, &accesses);
    }
}

/// The pointers that lie a constant number of bytes into one of the chosen allocas.
fn addresses(types: &Types, function: &Function, cfg: &Cfg, is_chosen: impl Fn(Value) -> bool) -> Addresses {
    let mut addresses = Addresses::default();
    for value in cfg.instructions(function) {
        if is_chosen(value) {
            addresses.insert(value, (value, 0));
        } else if let Some(&(alloca, offset)) = function[value].operands.first().and_then(|from| addresses.get(from))
            && function[value].ty == function[alloca].ty
            && let Some(step) = constant_step(types, function, value)
        {
            addresses.insert(value, (alloca, offset.wrapping_add(step)));
        }
    }
    addresses
}

/// The loads and stores of the wanted types, in those chosen allocas that are private: their address is used only to load,
/// store and zero, and no access covers just a part of a wanted slot. A `memset` is listed for each slot that it zeroes.
fn private_accesses(
    context: &Context,
    function: &Function,
    cfg: &Cfg,
    is_chosen: impl Fn(Value) -> bool,
    is_wanted: fn(Type) -> bool,
) -> Vec<(Value, Slot)> {
    let types = &context.types;
    let addresses = addresses(types, function, cfg, is_chosen);
    let (mut accesses, mut zeroings, mut exposed) = (Vec::new(), Vec::new(), EntitySet::new());
    for user in function.instructions().filter(|user| !addresses.contains_key(user)) {
        let data = &function[user];
        for (position, operand) in data.operands.iter().enumerate() {
            let Some(&(alloca, offset)) = addresses.get(operand) else { continue };
            match (&data.op, position) {
                (Op::Load(_), 0) => accesses.push((user, Slot { alloca, offset, ty: data.ty })),
                (Op::Store(_), 1) => accesses.push((user, Slot { alloca, offset, ty: function[data.operands[0]].ty })),
                (_, 0) if let Some(bytes) = zeroed_bytes(function, user) => {
                    zeroings.push((user, alloca, offset..offset.saturating_add(bytes)));
                }
                _ if context.callee_name(data).starts_with("llvm.lifetime") => {}
                _ => _ = exposed.insert(alloca),
            }
        }
    }
    for &(access, slot) in &accesses {
        let is_volatile = matches!(function[access].op, Op::Load(how) | Op::Store(how) if how.volatile);
        exposed.extend((is_volatile && is_wanted(slot.ty) && !slot.ty.is_relocatable()).then_some(slot.alloca));
    }
    accesses.sort_by_key(|(_, slot)| (slot.alloca, slot.offset));
    for within in accesses.chunk_by(|left, right| left.1.alloca == right.1.alloca) {
        if tears(types, within, is_wanted) {
            exposed.insert(within[0].1.alloca);
        }
    }
    accesses.retain(|(_, slot)| is_wanted(slot.ty));
    let mut slots = Vec::from_iter(accesses.iter().map(|&(_, slot)| slot));
    slots.dedup();
    for (memset, alloca, zeroed) in zeroings {
        let first = slots.partition_point(|slot| (slot.alloca, slot.end(types)) <= (alloca, zeroed.start));
        for &slot in slots[first..].iter().take_while(|slot| slot.alloca == alloca && slot.offset < zeroed.end) {
            exposed.extend((slot.offset < zeroed.start || slot.end(types) > zeroed.end).then_some(alloca));
            accesses.push((memset, slot));
        }
    }
    accesses.retain(|(_, slot)| !exposed.contains(slot.alloca));
    accesses.sort_by_key(|(_, slot)| (slot.alloca, slot.offset));
    accesses
}

/// The length of a `memset` to zero, as the inliner leaves at the end of a callee's frame.
fn zeroed_bytes(function: &Function, call: Value) -> Option<i64> {
    let &[_, byte, length, is_volatile] = function[call].arguments() else { return None };
    let is_plain = function[call].intrinsic() == Some(Intrinsic::Memset)
        && [byte, is_volatile].iter().all(|&it| function.as_int(it) == Some(0));
    function.as_unsigned(length).filter(|_| is_plain)?.try_into().ok()
}

/// Whether an access of a wanted type overlaps a different one. They are in order of offset.
fn tears(types: &Types, accesses: &[(Value, Slot)], is_wanted: fn(Type) -> bool) -> bool {
    let (mut end_of_any, mut end_of_wanted) = (i64::MIN, i64::MIN);
    accesses.chunk_by(|left, right| left.1 == right.1).map(|same| same[0].1).any(|slot| {
        let end = slot.end(types);
        let overlaps = slot.offset < if is_wanted(slot.ty) { end_of_any } else { end_of_wanted };
        end_of_any = end_of_any.max(end);
        if is_wanted(slot.ty) {
            end_of_wanted = end;
        }
        overlaps
    })
}

fn promote(function: &mut Function, cfg: &Cfg, accesses: &[(Value, Slot)]) {
    let mut variables = Variables::default();
    let mut accessed: FxHashMap<Value, Variable> = FxHashMap::default();
    let mut zeroed: FxHashMap<Value, Vec<(Variable, Value)>> = FxHashMap::default();
    let mut emptied = EntitySet::new();
    for same in accesses.chunk_by(|left, right| left.1 == right.1) {
        let Slot { alloca, ty, .. } = same[0].1;
        let (variable, zero) = (variables.declare(ty), function.constant(ty, Constant::zero(ty)));
        variables.write(variable, function[alloca].block.unwrap(), zero);
        for &(access, _) in same {
            match function[access].op {
                // It stays, for the bytes that are not promoted.
                Op::Call(_) => zeroed.entry(access).or_default().push((variable, zero)),
                _ => _ = accessed.insert(access, variable),
            }
        }
        emptied.insert(alloca);
    }
    let mut loaded = Substitution::default();
    for &block in cfg.reverse_postorder() {
        for value in function[block].instructions.clone() {
            for &(variable, zero) in zeroed.get(&value).into_iter().flatten() {
                variables.write(variable, block, zero);
            }
            match (accessed.get(&value), &function[value].op) {
                (Some(&variable), Op::Load(_)) => loaded.replace(value, variables.read(function, variable, block)),
                (Some(&variable), _) => variables.write(variable, block, loaded.resolve(function[value].operands[0])),
                (None, _) => function[value].operands.iter().for_each(|&operand| _ = emptied.remove(operand)),
            }
        }
    }
    function.retain_instructions(|value, _| !accessed.contains_key(&value) && !emptied.contains(value));
    loaded.apply(function);
    variables.place_phis(function);
}
