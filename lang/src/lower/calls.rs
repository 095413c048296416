//! The calling convention, and calls of functions, closures and the runtime.

use sidle_abi::builtins::{Builtin, Effect};
use sidle_ir::{Intrinsic, Symbol, SymbolKind, Type, Value};
use smallvec::smallvec;

use super::emitter::{CLOSURE_CODE, Emitter, Values};
use crate::ids::FunctionId;
use crate::syntax::ast::Body;
use crate::types::Ty;

impl Emitter<'_, '_, '_> {
    /// The arguments as they cross a call, given the scalars of them all.
    fn pass(&mut self, types: &[Ty], mut scalars: &[Value]) -> Vec<Value> {
        let mut passed = Vec::new();
        for &ty in types {
            let mut own;
            (own, scalars) = scalars.split_at(self.unit.layout(ty).scalars.len());
            if self.unit.head(ty).is_view() {
                passed.push(self.ir.intrinsic(Intrinsic::PointerBase, Type::REF, &own[..1]));
                passed.push(self.ir.intrinsic(Intrinsic::PointerOffset, Type::I64, &own[..1]));
                own = &own[1..];
            }
            passed.extend(own);
        }
        passed
    }

    /// Takes one argument off the front of a function's parameters.
    pub fn receive(&mut self, ty: Ty, parameters: &mut impl Iterator<Item = Value>) -> Values {
        let mut values: Values = parameters.take(self.unit.passed_scalars(ty).len()).collect();
        if self.unit.head(ty).is_view() {
            let offset = values.remove(1);
            values[0] = self.ir.element_address(Type::I8, values[0], offset);
        }
        values
    }

    fn results(&mut self, ty: Ty, call: Value) -> Values {
        match &self.unit.layout(ty).scalars[..] {
            [_] => smallvec![call],
            scalars => (0..).zip(scalars).map(|(index, &scalar)| self.ir.extract(call, index, scalar)).collect(),
        }
    }

    pub fn call(&mut self, function: FunctionId, types: &[Ty], scalars: &[Value]) -> Option<Values> {
        let (parameters, result) = self.unit.signature(function, types);
        let symbol = match self.unit.program.functions[function].syntax.body {
            Body::Builtin(name) => return Some(self.builtin(name, types, scalars, result)),
            Body::Runtime(builtin) if builtin.effect == Effect::NoReturn => {
                let symbol = self.runtime_symbol(builtin);
                self.ir.call(symbol, Type::Void, scalars);
                self.ir.unreachable();
                return None;
            }
            Body::Runtime(builtin) => self.runtime_symbol(builtin),
            Body::Host => self.unit.import(function),
            _ => self.unit.function_symbol(function, types),
        };
        let arguments = self.pass(&parameters, scalars);
        Some(self.call_symbol(symbol, &arguments, result))
    }

    pub fn call_symbol(&mut self, symbol: Symbol, arguments: &[Value], result: Ty) -> Values {
        let call = self.ir.call(symbol, self.unit.result_type(result), arguments);
        self.results(result, call)
    }

    fn runtime_symbol(&mut self, builtin: &Builtin) -> Symbol {
        self.unit.module.context.declared(builtin.name, SymbolKind::Function(builtin.into()))
    }

    /// Calls a function of the prelude. If it has a type parameter, that can be any reference.
    pub fn call_prelude(&mut self, name: &str, arguments: &[Value]) -> Option<Values> {
        let function = self.unit.program.prelude_function(name);
        let generics = self.unit.program.functions[function].scope.generics.len();
        self.call(function, &vec![super::layout::ANY_REFERENCE; generics], arguments)
    }

    /// Calls a function of the prelude that gives one scalar.
    pub fn call_helper(&mut self, name: &str, arguments: &[Value]) -> Value {
        self.call_prelude(name, arguments).expect("a helper returns")[0]
    }

    /// A closure is its own first argument.
    pub fn call_closure(&mut self, ty: Ty, closure: Value, scalars: &[Value]) -> Values {
        let (parameters, result) = self.unit.program.types.signature(ty);
        let mut arguments = self.pass(&parameters, scalars);
        arguments.insert(0, closure);
        let code = self.ir.load(Type::PTR, closure, CLOSURE_CODE);
        let call = self.ir.call_indirect(code, self.unit.result_type(result), &arguments);
        self.results(result, call)
    }
}
