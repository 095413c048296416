//! `byval` parameters, as plain pointers to memory that the callee copies before it does anything else.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sidle_ir::edit::Substitution;
use sidle_ir::{
    Attributes, Callee, Constant, Context, Function, Intrinsic, MemoryReach, MemoryUse, Module, Op, Signature, Symbol,
    SymbolKind, Type, Types, Value,
};

use super::{Sequence, add_zeroed_global, expand_each};

/// The `thread_local` that tail calls pass for each position and type of argument.
type Buffers = FxHashMap<(usize, Type), Symbol>;

/// A call of a function that is only declared keeps its attribute, unless it is a tail call.
pub fn copy_in_callees(module: &mut Module) {
    let (defined, context, mut buffers) = (module.defined(), &mut module.context, Buffers::default());
    for function in &mut module.functions {
        let passes_copy = |context: &Context, function: &Function, value: Value| {
            let types = function[value].arguments().iter().map(|&argument| function[argument].ty);
            function[value].call().is_some_and(|call| match call.callee {
                Callee::Direct(symbol) if !defined.contains(symbol) && call.tail.is_none() => false,
                _ => context.call_has(call, has_copies) && are_plain(&call.attributes, types),
            })
        };
        if function.instructions().any(|value| passes_copy(context, function, value)) {
            expand_each(function, |sequence| {
                if passes_copy(context, sequence.function, sequence.current) {
                    sequence.pass_plainly(context, &mut buffers);
                }
                None
            });
        }
    }
    for function in &mut module.functions {
        let has_plain_copies =
            |it: &&Signature| has_copies(&it.attributes) && are_plain(&it.attributes, it.parameters.iter().copied());
        let Some(signature) = context.signature(function.symbol).filter(has_plain_copies) else { continue };
        copy_parameters(context, &signature.attributes, function, &buffers);
        let attributes = without_copies(&context.types, &signature.attributes, true);
        context.signature_mut(function.symbol).expect("it has one").attributes = attributes;
    }
    for symbol in Vec::from_iter(context.additions.earlier.iter()) {
        if let SymbolKind::Function(signature) = &mut context.symbols[symbol].kind {
            signature.attributes = without_copies(&context.types, &signature.attributes, true);
        }
    }
}

/// A reference cannot point at the copy.
fn are_plain(attributes: &Attributes, types: impl Iterator<Item = Type>) -> bool {
    types.enumerate().all(|(position, ty)| ty == Type::PTR || attributes.by_value(position).is_none())
}

fn has_copies(attributes: &Attributes) -> bool {
    attributes.of_parameters().iter().any(|(_, attribute)| attribute.name == "byval")
}

/// Making the copy now counts among what the callee does. If C may be at the other end, it must still know the size.
fn without_copies(types: &Types, stated: &Attributes, may_meet_c: bool) -> Attributes {
    let mut attributes = stated.clone();
    if !has_copies(stated) {
        return attributes;
    }
    for &(position, _) in stated.of_parameters().iter().filter(|(_, it)| it.name == "byval" && may_meet_c) {
        stated.in_memory(types, position).into_iter().for_each(|extent| attributes.set_in_memory(position, extent));
    }
    Arc::make_mut(attributes.carried.get_or_insert_default()).parameters.retain(|(_, it)| it.name != "byval");
    (attributes.memory, attributes.reach) = match (attributes.memory, attributes.reach) {
        (MemoryUse::None, _) => (MemoryUse::Read, MemoryReach::Arguments),
        (memory, MemoryReach::Inaccessible) => (memory, MemoryReach::ArgumentsOrInaccessible),
        stated => stated,
    };
    Attributes { speculatable: false, ..attributes }
}

fn copy_parameters(context: &Context, attributes: &Attributes, function: &mut Function, buffers: &Buffers) {
    let entry = function.entry();
    let body = std::mem::take(&mut function[entry].instructions);
    let mut sequence = Sequence { function, current: body[0], block: entry };
    let (mut copies, mut sources) = (Substitution::default(), Vec::new());
    for (position, parameter) in sequence.function.parameters.clone().into_iter().enumerate() {
        let Some(element) = attributes.by_value(position) else { continue };
        let (one, bytes) = (sequence.function.int(Type::I32, 1), context.types.size(element));
        let copy = sequence.push(Op::Alloca { element }, sequence.type_of(parameter), &[one]);
        attributes
            .parameter_alignment(position)
            .into_iter()
            .for_each(|bytes| sequence.function.set_alignment(copy, bytes));
        sources.push((sequence.memory_call(Intrinsic::Memcpy, [copy, parameter], bytes), parameter));
        copies.replace(parameter, copy);
        // The buffer is a root, and must keep nothing alive.
        if let Some(&buffer) = buffers.get(&(position, element)) {
            let buffer = sequence.function.constant(Type::PTR, Constant::address_of(buffer));
            let zero = sequence.function.int(Type::I8, 0);
            sequence.memory_call(Intrinsic::Memset, [buffer, zero], bytes);
        }
    }
    function[entry].instructions.extend(body);
    copies.apply(function);
    sources.into_iter().for_each(|(copying, parameter)| function[copying].operands[1] = parameter);
}

impl Sequence<'_> {
    /// A tail call gives up the frame that the argument may lie in, so it passes a copy in a `thread_local`.
    fn pass_plainly(&mut self, context: &mut Context, buffers: &mut Buffers) {
        let call = self.function[self.current].call().expect("it is a call").clone();
        for position in (0..call.argument_count as usize).filter(|_| call.tail.is_some()) {
            let callee = self.function[self.current].direct_callee().and_then(|symbol| context.signature(symbol));
            let declared = callee.and_then(|callee| callee.attributes.by_value(position));
            let Some(ty) = call.attributes.by_value(position).or(declared) else { continue };
            let buffer = *buffers.entry((position, ty)).or_insert_with(|| {
                let buffer = add_zeroed_global(context, "sidle.byval", ty);
                context.symbols[buffer].carried.qualifiers.push("thread_local".into());
                buffer
            });
            let buffer = self.function.constant(Type::PTR, Constant::address_of(buffer));
            let source = std::mem::replace(&mut self.function[self.current].operands[position], buffer);
            self.memory_call(Intrinsic::Memcpy, [buffer, source], context.types.size(ty));
        }
        if let Op::Call(call) = &mut self.function[self.current].op {
            let may_meet_c = call.callee == Callee::Indirect || call.tail.is_some();
            call.attributes = without_copies(&context.types, &call.attributes, may_meet_c);
        }
    }

    pub fn memory_call(&mut self, intrinsic: Intrinsic, operands: [Value; 2], bytes: u64) -> Value {
        let call = self.function.memory_call(intrinsic, operands, bytes);
        self.push(call.op, call.ty, &call.operands)
    }
}
