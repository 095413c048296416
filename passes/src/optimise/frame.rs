//! What a call does with its callee's frame, for the passes that remove the call: it copies `byval` arguments in, and
//! lets go of the references there at the end.

use sidle_ir::{
    Attributes, Block, Call, Callee, CarriedAlloca, Context, Function, Intrinsic, Op, Type, Value, ValueData,
};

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
        let carried = context.signature(function.symbol).and_then(|it| it.attributes.carried.as_deref());
        let attributes = carried.map_or(&[][..], |carried| &carried.parameters);
        attributes.iter().filter(|(_, attribute)| attribute.name == "byval").filter_map(
            move |&(position, attribute)| {
                let stated = attributes.iter().find(|(at, other)| *at == position && other.name == "align");
                let (ty, stated) = (attribute.ty?, stated.and_then(|(_, align)| align.number).unwrap_or(1));
                Some(ByValue {
                    position,
                    ty,
                    bytes: context.types.size(ty),
                    align: stated.max(context.types.align(ty)),
                })
            },
        )
    }

    /// Makes an alloca for one copy, which the caller will put in the entry block's list.
    pub fn create_alloca(self, function: &mut Function, origin: &ValueData) -> Value {
        let count = function.int(Type::I32, 1);
        let alloca = ValueData::new(Op::Alloca { element: self.ty }, Type::PTR, &[count]).with_origin(origin);
        let alloca = function.create(function.entry(), alloca);
        let align_log2 = Some(self.align.ilog2() as u8);
        function.carried_allocas.insert(alloca, CarriedAlloca { align_log2, ..CarriedAlloca::default() });
        alloca
    }

    pub fn append_copy(self, function: &mut Function, block: Block, [to, from]: [Value; 2], origin: &ValueData) {
        append_memory_call(function, block, Intrinsic::Memcpy, [to, from], self.bytes, origin);
    }
}

/// Whether the value is an alloca that holds references.
pub fn is_root(context: &Context, function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Alloca { element } if context.types.holds_references(element))
}

/// Zeroes those of the allocas that are roots, so that they keep no object alive longer than their own frame would have.
pub fn append_clearing(
    context: &Context,
    function: &mut Function,
    block: Block,
    allocas: &[Value],
    origin: &ValueData,
) {
    for &alloca in allocas {
        if is_root(context, function, alloca)
            && let Some(bytes) = alloca_bytes(context, function, alloca)
        {
            let zero = function.int(Type::I8, 0);
            append_memory_call(function, block, Intrinsic::Memset, [alloca, zero], bytes, origin);
        }
    }
}

fn append_memory_call(
    function: &mut Function,
    block: Block,
    intrinsic: Intrinsic,
    [to, source]: [Value; 2],
    bytes: u64,
    origin: &ValueData,
) {
    let arguments = [to, source, function.int(Type::I64, bytes as i64), function.int(Type::I1, 0)];
    let call = Op::Call(Box::new(Call::new(Callee::Intrinsic(intrinsic), arguments.len())));
    function.append(block, ValueData::new(call, Type::Void, &arguments).with_origin(origin));
}

/// Whether a parameter is passed in a way that neither its value nor a copy in an alloca can stand for.
pub fn has_special_parameter(context: &Context, attributes: &Attributes, types: &[Type]) -> bool {
    attributes.carried.iter().flat_map(|carried| &carried.parameters).any(|&(position, attribute)| {
        match attribute.name {
            "byval" => types[position] != Type::PTR || context.types.layout().alloca_space != 0,
            name => matches!(name, "inalloca" | "preallocated" | "swifterror"),
        }
    })
}
