//! Settles the names that a linker could bind otherwise, for a module that is the whole program.

use crate::metadata::Hole;
use crate::{Callee, Constant, ConstantExpression, Context, Function, Module, SymbolKind, Type, Value};

impl Module {
    /// Replaces each weak alias, and the like, with the address that it has when nothing else is linked, and each
    /// constant offset from a non-integral null with its bits.
    pub fn bind_names(&mut self) {
        let context = &mut self.context;
        for data in context.symbols.values_mut().filter(|data| data.carried.is_alias) {
            // Nothing will name it, and it has no memory of its own.
            if let SymbolKind::Global(global) = &mut data.kind {
                (global.initializer, data.carried.qualifiers) = Default::default();
            }
        }
        let non_integral = std::mem::take(&mut context.types.layout.non_integral);
        if context.unbound_names.is_empty() && non_integral.is_empty() {
            return;
        }
        for symbol in context.symbols.keys() {
            let initializer = context.global(symbol).and_then(|it| bound(context, it.ty, it.initializer.as_ref()?));
            if let (Some(_), SymbolKind::Global(global)) = (&initializer, &mut context.symbols[symbol].kind) {
                global.initializer = initializer;
            }
        }
        for function in &mut self.functions {
            function.instructions().collect::<Vec<_>>().into_iter().for_each(|value| bind(context, function, value));
        }
        let mut metadata = std::mem::take(&mut context.metadata);
        for (_, hole) in metadata.nodes.values_mut().flat_map(|node| &mut node.holes) {
            if let Hole::Constant(typed) = hole
                && let Some(constant) = bound(context, typed.0, &typed.1)
            {
                typed.1 = constant;
            }
        }
        context.metadata = metadata;
        context.unbound_names.clear();
    }
}

/// `None` if that leaves the constant as it is.
pub(crate) fn bound(context: &Context, ty: Type, constant: &Constant) -> Option<Constant> {
    let mut has_changed = false;
    let mut part =
        |ty, part: &Constant| bound(context, ty, part).inspect(|_| has_changed = true).unwrap_or(part.clone());
    let whole = match constant {
        Constant::Opaque(name) => return context.unbound_names.get(name).cloned(),
        Constant::Members(members) => {
            let member = |(index, member)| Some(part(context.types.member(ty, index)?, member));
            Constant::Members((0..).zip(members.iter()).map(member).collect::<Option<_>>()?)
        }
        Constant::Expression(expression) => {
            let operands = expression.operands.iter().map(|(ty, operand)| (*ty, part(*ty, operand))).collect();
            Constant::expression(&context.types, ty, ConstantExpression { op: expression.op.clone(), operands })
        }
        _ => return None,
    };
    (has_changed || matches!(whole, Constant::Address { .. })).then_some(whole)
}

fn bind(context: &Context, function: &mut Function, instruction: Value) {
    for position in 0..function[instruction].operands.len() {
        let operand = function[instruction].operands[position];
        let ty = function[operand].ty;
        if let Some(constant) = function.as_constant(operand).and_then(|constant| bound(context, ty, constant)) {
            function[instruction].operands[position] = function.constant(ty, constant);
            if position + 1 == function[instruction].operands.len() {
                call_directly(context, function, instruction);
            }
        }
    }
}

/// Makes an indirect call of a function's address direct, if it has that function's type.
fn call_directly(context: &Context, function: &mut Function, instruction: Value) -> Option<()> {
    let data = &function[instruction];
    let symbol = function.as_symbol(*data.operands.last().filter(|_| data.callee() == Some(Callee::Indirect))?)?;
    let callee = context.signature(symbol)?;
    function[instruction].call_mut()?.attributes.gc_leaf |= callee.attributes.gc_leaf;
    if callee.fits(function, instruction) {
        function[instruction].call_mut()?.callee = Callee::Direct(symbol);
        function[instruction].operands.pop();
    }
    Some(())
}
