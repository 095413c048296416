//! Webs: the allocations of one shape that phis join, and the fields that they share.

use rustc_hash::FxHashMap;
use sidle_ir::{Access, Constant, Context, Function, Op, Type, Types, Value};

use crate::optimise::effects::{small_laid_out_bytes, small_object_bytes};
use crate::optimise::patterns::{alloca_bytes, as_small_constant};

/// More fields than registers would only move the object to the stack, one spill at a time.
const MAX_OBJECT_BYTES: u64 = 128;

/// The size of what `value` allocates, if that is small enough to replace.
pub fn capacity(context: &Context, function: &Function, value: Value) -> Option<u64> {
    let bytes = match function[value].op {
        Op::Alloca { .. } => alloca_bytes(context, function, value)?,
        Op::Call(_) => {
            small_object_bytes(function, value).or_else(|| small_laid_out_bytes(context, function, value))?
        }
        _ => return None,
    };
    (bytes <= MAX_OBJECT_BYTES).then_some(bytes)
}

/// An input of a phi that stands for no object.
pub fn is_null(function: &Function, value: Value) -> bool {
    as_small_constant(function, value).is_some() || function.as_constant(value) == Some(&Constant::Poison)
}

pub struct Field {
    pub offset: i64,
    pub ty: Type,
    /// How it is stored, if it ever is.
    pub store: Option<Access>,
}

pub struct Web {
    /// The allocations and phis.
    pub members: Vec<Value>,
    /// One of the allocations; they are all alike.
    pub model: Value,
    pub capacity: u64,
    /// Some phi has a null input.
    pub is_nullable: bool,
    /// By offset.
    pub fields: Vec<Field>,
}

impl Web {
    pub fn field_at(&self, offset: i64) -> Result<usize, usize> {
        self.fields.binary_search_by_key(&offset, |field| field.offset)
    }

    /// Notes a load or store. Returns false if it is out of bounds or disagrees with another.
    pub fn note_access(&mut self, types: &Types, offset: i64, ty: Type, store: Option<Access>) -> bool {
        let end = |offset: i64, ty| (offset as u64).saturating_add(types.fixed_store_size(ty).unwrap_or(u64::MAX));
        match self.field_at(offset) {
            Ok(known) => {
                let field = &mut self.fields[known];
                field.store = field.store.or(store);
                field.ty == ty && store.is_none_or(|store| field.store == Some(store))
            }
            Err(place) => {
                let limit = self.fields.get(place).map_or(self.capacity, |next| next.offset as u64);
                let start = self.fields[..place].last().map_or(0, |previous| end(previous.offset, previous.ty));
                let has_room = offset >= start as i64 && end(offset, ty) <= limit;
                if has_room {
                    self.fields.insert(place, Field { offset, ty, store });
                }
                has_room
            }
        }
    }
}

pub fn find_webs(context: &Context, function: &Function) -> Vec<Web> {
    let mut webs = Vec::new();
    for members in joined_values(context, function) {
        let web = |members: Vec<Value>, model| {
            let inputs =
                members.iter().filter(|&&member| function[member].is_phi()).flat_map(|&phi| &function[phi].operands);
            let is_nullable = inputs.clone().any(|&input| is_null(function, input));
            Some(Web { model, capacity: capacity(context, function, model)?, is_nullable, members, fields: Vec::new() })
        };
        let allocations: Vec<Value> = members.iter().copied().filter(|&member| !function[member].is_phi()).collect();
        let shape = |&value: &Value| (function[value].intrinsic(), &function[value].operands);
        match allocations.first() {
            Some(model) if allocations.iter().all(|other| shape(other) == shape(model)) => {
                webs.extend(web(members, *model))
            }
            _ => webs.extend(allocations.into_iter().filter_map(|alone| web(vec![alone], alone))),
        }
    }
    webs
}

/// Groups the allocations, and the phis that merge nothing but allocations, phis and null.
fn joined_values(context: &Context, function: &Function) -> Vec<Vec<Value>> {
    let is_allocation = |value| capacity(context, function, value).is_some();
    let may_merge = |&input: &Value| {
        function[input].is_phi() || is_null(function, input) || function[input].call().is_some() && is_allocation(input)
    };
    let is_member = |&value: &Value| match &function[value] {
        data if data.is_phi() => data.ty == Type::REF && data.operands.iter().all(may_merge),
        _ => is_allocation(value),
    };
    let members: Vec<Value> = function.instructions().filter(is_member).collect();
    let mut neighbours: FxHashMap<Value, Vec<Value>> = members.iter().map(|&member| (member, Vec::new())).collect();
    for &phi in members.iter().filter(|&&member| function[member].is_phi()) {
        for &input in &function[phi].operands {
            if let Some(users) = neighbours.get_mut(&input) {
                users.push(phi);
                neighbours.entry(phi).or_default().push(input);
            }
        }
    }
    let group_from = |start| {
        let (mut group, mut pending) = (Vec::new(), vec![start]);
        while let Some(member) = pending.pop() {
            if let Some(next) = neighbours.remove(&member) {
                group.push(member);
                pending.extend(next);
            }
        }
        group
    };
    members.into_iter().map(group_from).filter(|group| !group.is_empty()).collect()
}
