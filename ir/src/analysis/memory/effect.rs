//! Which memory an instruction reads and writes.

use super::Place;
use crate::{Access, Call, Callee, Context, Function, Intrinsic, MemoryReach, MemoryUse, Op, Ordering, Scalar, Value};

/// Whether an instruction reads or changes memory. One that must keep its place among the changes, such as a volatile
/// load, counts as a change, and so does an allocation, which gives its object its first contents.
pub fn memory_use(context: &Context, function: &Function, instruction: Value) -> MemoryUse {
    match &function[instruction].op {
        Op::Load(access) if !access.volatile && access.ordering.is_none() => MemoryUse::Read,
        Op::Load(_) | Op::Store(_) | Op::Fence(_) | Op::AtomicUpdate { .. } | Op::CompareExchange { .. } => {
            MemoryUse::ReadWrite
        }
        Op::Call(call) => memory_use_of_call(context, call),
        _ => MemoryUse::None,
    }
}

fn memory_use_of_call(context: &Context, call: &Call) -> MemoryUse {
    let stated = match call.callee {
        Callee::Intrinsic(Intrinsic::Poll | Intrinsic::KeepAlive) => MemoryUse::None,
        Callee::Intrinsic(intrinsic) if intrinsic.is_pure() => MemoryUse::None,
        Callee::Intrinsic(_) => MemoryUse::ReadWrite,
        Callee::Direct(symbol) => call
            .attributes
            .memory
            .min(context.signature(symbol).map_or(MemoryUse::ReadWrite, |to| to.attributes.memory)),
        Callee::Indirect => call.attributes.memory,
    };
    // Whoever takes a bundle may look at the heap.
    if call.bundles.is_empty() { stated } else { stated.max(MemoryUse::Read) }
}

/// The memory that an instruction may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    Nothing,
    Place(Place),
    /// The object that this allocation makes, which no older pointer can reach.
    NewObject(Value),
    /// All that another function or another thread can reach.
    Shared,
    Everything,
}

impl Footprint {
    pub fn of(context: &Context, function: &Function, instruction: Value) -> Footprint {
        if memory_use(context, function, instruction) != MemoryUse::ReadWrite {
            return Footprint::Nothing;
        }
        let data = &function[instruction];
        let is_unordered = |access: &Access| access.ordering <= Some(Ordering::Unordered);
        match (&data.op, data.intrinsic(), data.arguments()) {
            (Op::Load(access), ..) if is_unordered(access) => Footprint::Nothing,
            // It orders what came before it, and brings in no write of another thread.
            (Op::Fence(Ordering::Release), ..) => Footprint::Nothing,
            (Op::Store(access), ..) if is_unordered(access) => {
                Place::of(context, function, instruction).map_or(Footprint::Everything, Footprint::Place)
            }
            (_, Some(intrinsic), _) if intrinsic.allocates() => Footprint::NewObject(instruction),
            (_, Some(_), &[destination, _, length, ..]) => {
                let size = function.as_int(length).and_then(|length| length.try_into().ok());
                Footprint::Place(Place::new(context, function, destination, size, &Access::default()))
            }
            (Op::Call(call), None, arguments) => Footprint::of_call(context, function, call, arguments),
            (Op::Load(_) | Op::Fence(_), ..) => Footprint::Shared,
            _ => Footprint::Everything,
        }
    }

    fn of_call(context: &Context, function: &Function, call: &Call, arguments: &[Value]) -> Footprint {
        let reaches = |reach| context.call_has(call, |has| has.reach == reach);
        if reaches(MemoryReach::Inaccessible) {
            return Footprint::Nothing;
        }
        if !reaches(MemoryReach::Arguments) && !reaches(MemoryReach::ArgumentsOrInaccessible) {
            return Footprint::Shared;
        }
        let is_number =
            |&&argument: &&Value| matches!(function[argument].ty.lane(), Some(Scalar::Int { .. } | Scalar::Float(_)));
        let mut pointers = arguments.iter().filter(|argument| !is_number(argument));
        match (pointers.next(), pointers.next()) {
            (None, _) => Footprint::Nothing,
            (Some(&only), None) if !function[only].ty.is_vector() && function[only].ty.is_pointer() => {
                Footprint::Place(Place::new(context, function, only, None, &Access::default()))
            }
            _ => Footprint::Shared,
        }
    }
}
