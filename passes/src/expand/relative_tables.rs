//! `llvm.load.relative`, which reads a table of distances from its own start.
//!
//! Clang makes such a table of each `switch` that picks a string, to save relocations. A table of the addresses themselves
//! is quicker, and the interpreter can tell which object each entry points to.

use rustc_hash::FxHashMap;
use sidle_ir::{
    Access, BinaryOp, CastOp, Constant, Context, Global, Linkage, Module, Op, Symbol, SymbolKind, Type, Value,
};

use super::arithmetic::operation_name;
use super::{Sequence, expand_each};

const NAME: &str = "load.relative";

pub fn load_addresses(module: &mut Module) {
    let (context, mut tables) = (&mut module.context, FxHashMap::default());
    if !context.symbols.values().any(|symbol| operation_name(&symbol.name) == Some(NAME)) {
        return;
    }
    for function in &mut module.functions {
        expand_each(function, |sequence| {
            let call = &sequence.function[sequence.current];
            let &[table, offset] = call.arguments() else { return None };
            let is_load = operation_name(context.callee_name(call)) == Some(NAME) && !call.is_terminator();
            if !is_load
                || [call.ty, sequence.type_of(table)] != [Type::PTR; 2]
                || sequence.type_of(offset).int_bits().is_none()
            {
                return None;
            }
            let symbol = sequence.function.as_symbol(table);
            let addresses =
                symbol.and_then(|symbol| *tables.entry(symbol).or_insert_with(|| add_addresses(context, symbol)));
            Some(sequence.load_relative(table, offset, addresses))
        });
    }
}

/// A table of where each entry leads, if all are known.
fn add_addresses(context: &mut Context, table: Symbol) -> Option<Symbol> {
    let global = context.global(table).filter(|global| global.constant)?;
    let Some(Constant::Members(entries)) = &global.initializer else { return None };
    let target = |(offset, ty, entry): (u64, Type, &Constant)| {
        let [target, start] =
            operands(operands(entry, Op::Cast(CastOp::Trunc)).map(|[it]| it)?, Op::Binary(BinaryOp::Sub))?
                .map(|address| operands(address, Op::Cast(CastOp::PtrToInt)).map(|[it]| it));
        let &Constant::Address { symbol: Some(symbol), .. } = target? else { return None };
        let is_plain = ty == Type::I32 && offset % 4 == 0 && context.address_type(symbol) == Type::PTR;
        target.cloned().filter(|_| is_plain && start == Some(&Constant::address_of(table)))
    };
    let targets: Vec<Constant> = context.types.typed(global.ty, entries).map(target).collect::<Option<_>>()?;
    let ty = context.types.array(Type::PTR, targets.len() as u64);
    let global = Global { ty, initializer: Some(Constant::Members(targets.into())), ..context.global(table)?.clone() };
    let name = context.fresh_name(&format!("{}.addresses", context.symbols[table].name));
    Some(context.declare(&name, Linkage::Internal, SymbolKind::Global(global)))
}

fn operands<const COUNT: usize>(constant: &Constant, op: Op) -> Option<[&Constant; COUNT]> {
    let Constant::Expression(expression) = constant else { return None };
    let operands: &[_; COUNT] = expression.operands[..].try_into().ok().filter(|_| expression.op == op)?;
    Some(operands.each_ref().map(|(_, operand)| operand))
}

impl Sequence<'_> {
    fn load_relative(&mut self, table: Value, offset: Value, addresses: Option<Symbol>) -> Value {
        let (offset, load) = (self.resize(offset, Type::I64, true), Op::Load(Access::default()));
        if let Some(addresses) = addresses {
            let addresses = self.function.constant(Type::PTR, Constant::address_of(addresses));
            let twice = self.binary(BinaryOp::Add, offset, offset);
            let entry = self.offset(addresses, twice);
            return self.push(load, Type::PTR, &[entry]);
        }
        let (entry, start) = (self.offset(table, offset), self.cast(CastOp::PtrToInt, table, Type::I64));
        let distance = self.push(load, Type::I32, &[entry]);
        let distance = self.resize(distance, Type::I64, true);
        let address = self.binary(BinaryOp::Add, start, distance);
        self.cast(CastOp::IntToPtr, address, Type::PTR)
    }
}
