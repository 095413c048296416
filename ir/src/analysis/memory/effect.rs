//! Which memory an instruction reads and writes.

use super::Place;
use crate::{
    Access, BundleTag, Call, Callee, Constant, Context, Effect, Function, IntrinsicKind, MemoryReach, MemoryUse, Op,
    Ordering, Scalar, Value, ValueData,
};

/// Whether an instruction reads or changes memory. One that must keep its place among the changes, such as a volatile
/// load, counts as a change, and so does an allocation, which gives its object its first contents.
pub fn memory_use(context: &Context, function: &Function, instruction: Value) -> MemoryUse {
    let data = &function[instruction];
    let of_opcode = match data.effect() {
        Effect::Speculatable | Effect::MayTrap | Effect::Removable | Effect::Pinned => MemoryUse::None,
        Effect::Reads => MemoryUse::Read,
        Effect::Writes => MemoryUse::ReadWrite,
    };
    let Some(call) = data.call() else { return of_opcode };
    let stated = match call.callee {
        _ if ignores_promises(context, function, instruction, call) => MemoryUse::ReadWrite,
        Callee::Intrinsic(_) => of_opcode,
        Callee::Direct(to) => {
            call.attributes.memory.min(context.signature(to).map_or(of_opcode, |it| it.attributes.memory))
        }
        Callee::Indirect => call.attributes.memory,
    };
    // Whoever takes a bundle may look at the heap, and the copy of a `byval` argument is read from it.
    let reads = stated == MemoryUse::None
        && (!call.bundles.is_empty() || (0..call.argument_count as usize).any(|at| is_copied(context, call, at)));
    if reads { MemoryUse::Read } else { stated }
}

/// Whether the callee gets a copy of what this argument points to, and not the pointer.
pub(super) fn is_copied(context: &Context, call: &Call, position: usize) -> bool {
    context.call_has(call, |has| has.by_value(position).is_some())
}

/// Whether more happens during the call than its callee's attributes describe.
fn ignores_promises(context: &Context, function: &Function, instruction: Value, call: &Call) -> bool {
    let is_volatile_assembly = || {
        let target = function[instruction].operands.last().and_then(|&target| function.as_constant(target));
        function.assembly(instruction).is_some_and(|(_, constraints)| constraints.contains("~{memory}"))
            || matches!(target, Some(Constant::Opaque(text)) if text.starts_with("asm") && text.contains("sideeffect"))
    };
    returns_twice(context, call)
        || has_unknown_bundle(context, &function[instruction], call) && call.attributes.memory == MemoryUse::ReadWrite
        || call.callee == Callee::Indirect && is_volatile_assembly()
}

/// Between the two returns runs whatever follows the call, so even a private object may change.
fn returns_twice(context: &Context, call: &Call) -> bool {
    context.call_has(call, |has| has.returns_twice)
}

/// Whether a bundle may make the call write memory. Those of `llvm.assume` only state facts.
fn has_unknown_bundle(context: &Context, data: &ValueData, call: &Call) -> bool {
    const WRITE_NOTHING: [&str; 4] = ["funclet", "ptrauth", "kcfi", "convergencectrl"];
    call.bundles.iter().any(|bundle| matches!(&bundle.tag, BundleTag::Other(tag) if !WRITE_NOTHING.contains(&&**tag)))
        && context.callee_name(data) != "llvm.assume"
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
        match (&data.op, data.intrinsic_kind(), data.arguments()) {
            (Op::Load(access), ..) if is_unordered(access) => Footprint::Nothing,
            // A release fence orders what came before it, and brings in no write of another thread.
            (Op::Fence(Ordering::Release), ..) => Footprint::Nothing,
            (Op::Store(access), ..) if is_unordered(access) => {
                Place::of(context, function, instruction).map_or(Footprint::Everything, Footprint::Place)
            }
            (Op::Call(call), None, _) if returns_twice(context, call) => Footprint::Everything,
            (Op::Call(call), intrinsic, _) if ignores_promises(context, function, instruction, call) => {
                if intrinsic.is_some() { Footprint::Everything } else { Footprint::Shared }
            }
            _ if data.is_allocation() => Footprint::NewObject(instruction),
            (_, Some(IntrinsicKind::Copy | IntrinsicKind::Fill), &[destination, _, length, ..]) => {
                let size = function.as_int(length).and_then(|length| length.try_into().ok());
                Footprint::Place(Place::new(context, function, destination, size, Access::default()))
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
        let passed = (0..).zip(arguments).filter(|&(at, _)| !is_copied(context, call, at));
        let mut pointers = passed.map(|(_, argument)| argument).filter(|argument| !is_number(argument));
        match (pointers.next(), pointers.next()) {
            (None, _) => Footprint::Nothing,
            (Some(&only), None) if !function[only].ty.is_vector() && function[only].ty.is_pointer() => {
                Footprint::Place(Place::new(context, function, only, None, Access::default()))
            }
            _ => Footprint::Shared,
        }
    }
}
