//! The copies that a call makes of its `byval` arguments, for the passes that remove the call.

use sidle_ir::{
    Attributes, Block, Call, Callee, CarriedAlloca, Context, Function, Intrinsic, Op, Type, Value, ValueData,
};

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
        let arguments = [to, from, function.int(Type::I64, self.bytes as i64), function.int(Type::I1, 0)];
        let copy = Op::Call(Box::new(Call::new(Callee::Intrinsic(Intrinsic::Memcpy), arguments.len())));
        function.append(block, ValueData::new(copy, Type::Void, &arguments).with_origin(origin));
    }
}

/// Whether a parameter is passed in a way that neither its value nor a copy in an alloca can stand for.
pub fn has_special_parameter(attributes: &Attributes, types: &[Type]) -> bool {
    attributes.carried.iter().flat_map(|carried| &carried.parameters).any(|&(position, attribute)| {
        match attribute.name {
            "byval" => types[position] != Type::PTR,
            name => matches!(name, "inalloca" | "preallocated" | "swifterror"),
        }
    })
}
