//! Builds the objects that exist before a run: globals, static objects and functions.

use sidle_ir::{AggregateData, Constant, Context, Global, LayoutAddress, Scalar, Type, Types};

use super::{Cell, MADE_UP_OBJECTS, Memory, Object, ObjectKind, WORD};
use crate::interpreter::constants::for_each_word;
use crate::interpreter::word::FIXED;
use crate::interpreter::{Choices, ObjectId, Word};

impl Memory {
    /// A global of more than `size_limit` bytes cannot be accessed.
    pub fn new(context: &Context, choices: Choices, size_limit: u64) -> Memory {
        let mut objects = Vec::with_capacity(context.symbols.len() + 2 * MADE_UP_OBJECTS as usize);
        objects.resize_with(1 + MADE_UP_OBJECTS as usize, Object::default);
        let empty = |kind| Object { kind, ..Object::default() };
        objects.extend(context.symbols.keys().map(|symbol| match context.global(symbol) {
            Some(global) => {
                initialised(&context.types, choices, global, size_limit).unwrap_or(empty(ObjectKind::Unsupported))
            }
            None => empty(ObjectKind::Function),
        }));
        for (symbol, _) in context.globals() {
            if let Some(LayoutAddress { symbol: home, offset }) = context.static_layout(symbol) {
                let object = &mut objects[ObjectId::of(symbol).0 as usize];
                let length = context.static_object_layout(symbol).map_or(0, |(_, length)| length);
                let layout = Word::pointer(ObjectId::of(home), FIXED).offset_by(offset);
                (object.header, object.is_array, object.layout) = (length, true, layout);
            }
        }
        Memory { choices, permanent: objects.len(), objects, ..Memory::default() }
    }
}

/// What a global that is only declared is taken to hold at least, since its type may be a stub.
const DECLARED_BYTES: u64 = 256;

fn initialised(types: &Types, choices: Choices, global: &Global, size_limit: u64) -> Option<Object> {
    let size = Some(types.size(global.ty)).filter(|&size| size <= size_limit)?;
    let size = match global.initializer {
        None => size.max(DECLARED_BYTES),
        Some(_) if global.space == Scalar::HEAP_SPACE => size.next_multiple_of(WORD),
        Some(_) => size,
    };
    let kind = if global.constant { ObjectKind::Constant } else { ObjectKind::Global };
    let mut object = Object { header: global.tag.into(), ..Object::new(kind, size, Cell::default())? };
    object.trace(types.reference_offsets(global.ty));
    if let Type::Aggregate(aggregate) = global.ty
        && let AggregateData::Array { length, .. } = *types.aggregate(aggregate)
    {
        (object.header, object.is_array) = (length as u32, true);
    }
    match &global.initializer {
        None => object.undecide(),
        Some(Constant::Zero) => {}
        Some(Constant::Bytes(bytes)) => object.fill_with(bytes),
        Some(constant) => for_each_word(types, choices, global.ty, constant, 0, &mut |scalar, offset, word| {
            if scalar.bits() % 8 == 0 && offset % 8 == 0 || !word.is_defined() {
                return object.write(offset / 8, scalar.bits().div_ceil(8), word);
            }
            // A lane may share a byte with its neighbours.
            for bit in (0..scalar.bits().into()).filter(|bit: &u64| word.bits >> bit & 1 == 1) {
                let (at, byte) = (offset + bit, object.read((offset + bit) / 8, 1));
                object.write(at / 8, 1, Word { bits: byte.bits | 1 << (at % 8), ..byte });
            }
        })?,
    }
    Some(object)
}
