//! Calls with variable arguments, of a function that gives them all back.

use std::sync::Arc;

use sidle_ir::{
    Builder, Call, Callee, Context, Function, Intrinsic, Linkage, Op, Signature, Symbol, SymbolKind, Type, ValueData,
};

use super::Body;
use super::kinds::Kind;
use super::plan::Role;
use crate::fuzz::choices::Chooser;

const STEM: &str = "gather";

impl Body<'_> {
    pub(super) fn variable_arguments(&mut self) {
        if self.role() == Role::Leaf {
            return;
        }
        let choices =
            [Kind::WORD, Kind::Number(Type::I32), Kind::Number(Type::F64), Kind::Number(Type::F64), Kind::Link];
        let kinds = self.several(1..=24, |body| body.pick(&choices));
        let types = Vec::from_iter(kinds.iter().map(|kind| kind.ty(self.context)));
        let result = self.context.types.structure(&types);
        let signature = Signature { variadic: true, ..Signature::collected(&types[..1], result) };
        let symbol =
            self.context.declare(&self.context.fresh_name(STEM), Linkage::Internal, SymbolKind::Function(signature));
        let mut operands = Vec::from_iter(kinds.iter().map(|kind| self.value(kind, 0)));
        let mut call = Call::new(Callee::Direct(symbol), operands.len());
        if self.one_in(3) {
            let address = self.address_of(symbol);
            operands.push(self.push(Op::Freeze, Type::PTR, &[address]));
            call.callee = Callee::Indirect;
            Arc::make_mut(call.attributes.carried.get_or_insert_default()).fixed_arguments = Some(1);
        }
        let gathered = self.push(Op::Call(Box::new(call)), result, &operands);
        for ((index, kind), ty) in (0..).zip(&kinds).zip(types) {
            let member = self.builder.extract(gathered, index, ty);
            self.observe(member, kind);
        }
    }
}

/// The bodies of the functions that those calls have declared.
pub fn define(context: &mut Context) -> Vec<Function> {
    let declared = context.symbols.iter().filter(|(_, data)| data.name.starts_with(STEM));
    Vec::from_iter(declared.map(|(symbol, _)| symbol)).into_iter().map(|symbol| gather(context, symbol)).collect()
}

/// It polls before each argument, so references move while they wait in the list.
fn gather(context: &mut Context, symbol: Symbol) -> Function {
    let Signature { parameters, result, .. } = context.signature(symbol).expect("it is a function").clone();
    let (name, kind) = ("llvm.va_start.p0", SymbolKind::Function(Signature::new(&[Type::PTR], Type::Void)));
    let start = context.lookup(name).unwrap_or_else(|| context.declare(name, Linkage::External, kind));
    let mut builder = Builder::new(symbol, &parameters);
    let (element, one) =
        (context.types.structure(&[Type::I32, Type::I32, Type::PTR, Type::PTR]), builder.int(Type::I32, 1));
    let list = builder.push(ValueData::new(Op::Alloca { element }, Type::PTR, &[one]));
    builder.call(start, Type::Void, &[list]);
    let mut members = builder.function.parameters.clone();
    for ty in (1..context.types.member_count(result)).filter_map(|index| context.types.member(result, index)) {
        builder.intrinsic(Intrinsic::Poll, Type::Void, &[]);
        members.push(builder.push(ValueData::new(Op::VariableArgument, ty, &[list])));
    }
    let gathered = builder.pack(result, &members);
    builder.ret(Some(gathered));
    builder.finish()
}
