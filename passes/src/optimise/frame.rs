//! What a call does with its callee's frame, for the passes that remove the call: it copies `byval` arguments in, and
//! lets go of the references there at the end.

use sidle_ir::{Attributes, Block, Context, Function, Intrinsic, Op, Type, Value, ValueData};

use super::patterns::alloca_bytes;

/// A `byval` parameter.
#[derive(Clone, Copy)]
pub struct ByValue {
    pub position: usize,
    ty: Type,
    pub bytes: u64,
    align: u64,
}

impl ByValue {
    pub fn parameters_of<'a>(context: &'a Context, function: &Function) -> impl Iterator<Item = ByValue> + use<'a> {
        let signature = context.signature(function.symbol).expect("a function with a body has a signature");
        (0..signature.parameters.len()).filter_map(move |position| {
            let ty = signature.attributes.by_value(position)?;
            let align = signature.attributes.parameter_alignment(position).unwrap_or(1).max(context.types.align(ty));
            Some(ByValue { position, ty, bytes: context.types.size(ty), align })
        })
    }

    /// Makes an alloca for one copy, which the caller will put in the entry block's list.
    pub fn create_alloca(self, function: &mut Function, origin: &ValueData) -> Value {
        let count = function.int(Type::I32, 1);
        let alloca = ValueData::new(Op::Alloca { element: self.ty }, Type::PTR, &[count]).with_origin(origin);
        let alloca = function.create(function.entry(), alloca);
        function.set_alignment(alloca, self.align);
        alloca
    }

    pub fn append_copy(self, function: &mut Function, block: Block, [to, from]: [Value; 2], origin: &ValueData) {
        let copy = function.memory_call(Intrinsic::Memcpy, [to, from], self.bytes);
        function.append(block, copy.with_origin(origin));
    }
}

/// Zeroes those of the allocas that are roots, so that they keep no object alive longer than their own frame would have.
pub fn clear_roots(context: &Context, function: &mut Function, block: Block, allocas: &[Value], origin: &ValueData) {
    for &alloca in allocas {
        if let Some(bytes) = alloca_bytes(context, function, alloca).filter(|_| context.is_root(&function[alloca])) {
            let zero = function.int(Type::I8, 0);
            let clearing = function.memory_call(Intrinsic::Memset, [alloca, zero], bytes);
            function.append(block, clearing.with_origin(origin));
        }
    }
}

/// Whether a parameter is passed in a way that neither its value nor a copy in an alloca can stand for.
pub fn has_special_parameter(context: &Context, attributes: &Attributes, types: &[Type]) -> bool {
    attributes.of_parameters().iter().any(|&(position, attribute)| match attribute.name {
        "byval" => types[position] != Type::PTR || context.types.layout().alloca_space != 0,
        name => matches!(name, "inalloca" | "preallocated" | "swifterror"),
    })
}
