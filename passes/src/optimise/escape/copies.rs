//! Makes loads and stores of a copy between two small new objects, so that neither escapes through it.

use rustc_hash::FxHashMap;
use sidle_ir::{Access, Context, Function, IntrinsicKind, Op, Type, Value, ValueData};

use super::objects::{ObjectId, Objects, Use};
use super::webs::Field;
use crate::word::WORD;

/// An object and an offset.
type End = (ObjectId, i64);

/// Returns whether it split any.
pub fn split_copies(context: &Context, function: &mut Function, objects: &mut Objects) -> bool {
    let copies = Vec::from_iter(function.instructions().filter_map(|it| Some((it, as_copy(function, objects, it)?))));
    let mut counts = FxHashMap::<ObjectId, usize>::default();
    copies.iter().flat_map(|(_, (ends, _))| ends).for_each(|&(id, _)| *counts.entry(id).or_default() += 1);
    // If nothing else writes to the source, all its fields are known, and no piece mixes one with another.
    counts.retain(|&id, count| objects.all[id].uses.iter().filter(|it| it.1 != Use::Inside).count() == *count);
    let mut replacements = FxHashMap::default();
    for (copy, (ends, bytes)) in copies.into_iter().filter(|(_, ([_, from], _))| counts.contains_key(&from.0)) {
        let Some(pieces) = pieces(context, function, objects, ends, bytes) else { break };
        for &Field { offset, ty, store } in &pieces {
            for ((id, start), store) in ends.into_iter().zip([store, None]) {
                objects.webs[objects.all[id].web].note_access(&context.types, start + offset, ty, store);
            }
        }
        replacements.insert(copy, move_pieces(function, copy, &pieces));
    }
    for block in function.layout.clone().into_iter().filter(|_| !replacements.is_empty()) {
        let old = std::mem::take(&mut function[block].instructions);
        let new = |value| replacements.get(&value).into_iter().flatten().copied().chain([value]);
        function[block].instructions = old.into_iter().flat_map(new).collect();
    }
    function.retain_instructions(|value, _| !replacements.contains_key(&value));
    !replacements.is_empty()
}

/// The destination, the source and the length of a plain copy that stays within two allocations.
fn as_copy(function: &Function, objects: &Objects, call: Value) -> Option<([End; 2], i64)> {
    let data =
        Some(&function[call]).filter(|it| it.intrinsic_kind() == Some(IntrinsicKind::Copy) && !it.is_terminator())?;
    let &[to, from, bytes, is_volatile] = &data.operands[..] else { return None };
    let (ends, bytes) = ([objects.addresses[to]?, objects.addresses[from]?], function.as_int(bytes)?);
    let holds = |&(id, start): &End| {
        let room = objects.webs[objects.all[id].web].capacity as i64;
        function[objects.all[id].value].is_allocation()
            && (0..=room).contains(&start)
            && (0..=room - start).contains(&bytes)
    };
    (function.as_int(is_volatile) == Some(0) && ends.iter().all(holds)).then_some((ends, bytes))
}

/// Each traced slot is a piece, and so is each field that is accessed. Integers cover what lies between them.
fn pieces(context: &Context, function: &Function, objects: &Objects, ends: [End; 2], bytes: i64) -> Option<Vec<Field>> {
    let (mut pieces, mut offset) = (Vec::new(), 0);
    while offset < bytes {
        let [to, from] = ends.map(|(id, start)| {
            let (object, at) = (&objects.all[id], start + offset);
            let web = &objects.webs[object.web];
            let field = web.field_at(at).map(|index| &web.fields[index]);
            let next = field.err().and_then(|index| web.fields.get(index)).map_or(WORD, |next| next.offset - at);
            (is_traced(context, function, object.value, at - at % WORD), field.ok(), next.min(WORD - at % WORD))
        });
        let room = to.2.min(from.2).min(bytes - offset);
        let is_traced = to.0.filter(|_| to.0 == from.0)?;
        let ty = match from.1.or(to.1) {
            _ if is_traced => Type::REF,
            Some(field) => field.ty,
            None => Type::int(8 << room.ilog2()),
        };
        let Type::Scalar(scalar) = ty else { return None };
        let (size, store) = (i64::from(scalar.bits() / 8), to.1.and_then(|field| field.store).unwrap_or(UNALIGNED));
        (scalar.bits() % 8 == 0 && size <= room && (ty == Type::REF) == is_traced && !store.immutable).then_some(())?;
        pieces.push(Field { offset, ty, store: Some(store) });
        offset += size;
    }
    Some(pieces)
}

const UNALIGNED: Access =
    Access { class: None, immutable: false, volatile: false, ordering: None, align_log2: Some(0) };

fn is_traced(context: &Context, function: &Function, object: Value, offset: i64) -> Option<bool> {
    match context.allocated_layout(function, object) {
        Some((layout, _)) => Some(layout.is_traced(offset as u64)),
        None => Some(offset / WORD < function.traced_slots(object)?),
    }
}

/// All the loads come first, since the two ranges may overlap.
fn move_pieces(function: &mut Function, copy: Value, pieces: &[Field]) -> Vec<Value> {
    let (origin, mut loads, mut stores) = (function[copy].clone(), Vec::new(), Vec::new());
    for &Field { offset, ty, store } in pieces {
        let offset = function.int(Type::I64, offset);
        let mut create = |op, ty, operands: &[Value]| {
            function.create(origin.block.unwrap(), ValueData::new(op, ty, operands).with_origin(&origin))
        };
        let [to, from] =
            [0, 1].map(|end| create(Op::Gep { element: Type::I8 }, Type::REF, &[origin.operands[end], offset]));
        let loaded = create(Op::Load(UNALIGNED), ty, &[from]);
        loads.extend([from, loaded]);
        stores.extend([to, create(Op::Store(store.unwrap_or(UNALIGNED)), Type::Void, &[loaded, to])]);
    }
    [loads, stores].concat()
}
