//! Calls, tail calls and exceptions.

use sidle_abi::builtins::THROW;
use sidle_ir::{Attributes, Call, Op, Signature, TailCall, ValueData};

use super::body::unwrapped;
use super::{Attribute, Block, Body, Function, Type, Value};

/// What [`Body::call_with`] or [`Body::tail_call`] calls.
///
#[doc = example!(
    r#"let count = body.module().declare("sidle_arg_count", &[], Some(Type::Int));"#
    "let result = body.call_with(Callee::Direct(count), &[]).unwrap();" => Int 0
)]
#[derive(Clone, Copy, Debug)]
pub enum Callee<'a> {
    /// A function of the module's.
    Direct(Function),
    /// The function at an address, which may be C's. Nothing checks that it is as described.
    Indirect {
        /// Where it is.
        address: Value,
        /// What it returns.
        result: Option<Type>,
        /// How it was declared.
        attributes: &'a [Attribute],
    },
}

/// Calls.
impl Body<'_> {
    /// Calls a function, and gives its result if it has one.
    ///
    /// # Panics
    /// If the arguments do not have the types that it was declared with. A [variadic](Attribute::Variadic) function
    /// takes any more.
    ///
    /// ```
    /// use sidle::ir::{Module, Type};
    ///
    /// let mut module = Module::new("a.mine");
    /// let [roll, play] = ["roll", "play"].map(|name| module.declare(name, &[], Some(Type::Int)));
    /// module.define(play, |body| {
    ///     let rolled = body.call(roll, &[]);
    ///     body.ret(rolled);
    /// });
    /// let builder = sidle::Runtime::builder().function("roll", |_, ()| Ok(4));
    /// assert_eq!(unsafe { builder.compile_module(&module) }?.call::<i64>("play", ())?, 4);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Option<Value> {
        self.call_with(Callee::Direct(function), arguments)
    }

    /// Calls the function at an address. Nothing checks that it has these types.
    ///
    /// ```
    /// use sidle::ir::{Module, Type};
    ///
    /// let mut module = Module::new("a.mine");
    /// let [roll, play] = ["roll", "play"].map(|name| module.declare(name, &[], Some(Type::Int)));
    /// module.define(play, |body| {
    ///     let address = body.address_of(roll);
    ///     let rolled = body.call_indirect(address, &[], Some(Type::Int));
    ///     body.ret(rolled);
    /// });
    /// let builder = sidle::Runtime::builder().function("roll", |_, ()| Ok(4));
    /// assert_eq!(unsafe { builder.compile_module(&module) }?.call::<i64>("play", ())?, 4);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn call_indirect(&mut self, address: Value, arguments: &[Value], result: Option<Type>) -> Option<Value> {
        self.call_with(Callee::Indirect { address, result, attributes: &[] }, arguments)
    }

    /// Calls any callee, of which [`call`](Self::call) and [`call_indirect`](Self::call_indirect) take the plain ones.
    ///
    #[doc = example!(
        r#"let labs = body.module().declare("labs", &[Type::Int], Some(Type::Int));"#
        "let (address, negative) = (body.address_of(labs), body.int(-3));"
        "let callee = Callee::Indirect { address, result: Some(Type::Int), attributes: &[Attribute::Cold] };"
        "let result = body.call_with(callee, &[negative]).unwrap();" => Int 3
    )]
    pub fn call_with(&mut self, callee: Callee<'_>, arguments: &[Value]) -> Option<Value> {
        let call = self.prepare(callee, arguments);
        self.under_handler(call)
    }

    fn under_handler(&mut self, call: ValueData) -> Option<Value> {
        let Some(handler) = self.handler else { return self.result_of(call) };
        let next = self.block();
        let result = self.result_of(call.with_blocks(&[next.0, handler.0]));
        self.switch_to(next);
        result
    }

    /// Ends the block with a call that replaces this function's frame, and so uses no stack and has no
    /// [handler](Self::unwind_to). Both functions have one result type, and either [`Attribute::TailCalls`] or the same
    /// parameters.
    ///
    #[doc = example!(
        "let (limit, one, done, again) = (body.int(100_000_000), body.int(1), body.block(), body.block());"
        "let result = body.binary(Operator::Add, body.parameter(0), one);"
        "let is_done = body.binary(Operator::Equal, result, limit);" "body.branch(is_done, done, again);"
        "body.switch_to(again);" "body.tail_call(Callee::Direct(this), &[result]);" "body.switch_to(done);" => Int 100_000_000
    )]
    pub fn tail_call(&mut self, callee: Callee<'_>, arguments: &[Value]) {
        let mut call = self.prepare(callee, arguments);
        call.call_mut().expect("it is a call").tail = Some(TailCall::Must);
        let result = self.result_of(call);
        self.ret(result);
    }

    /// Calls a function of the runtime's or an intrinsic of LLVM's by its full name, and declares it with the types of
    /// this call. That is how to get arrays, handles, pinning, finalisers, weak references, threads and
    /// `llvm.ctpop.i64`; the manual's page on the IR lists them.
    ///
    /// # Panics
    /// If the name was declared with other types.
    ///
    #[doc = example!(
        "let object = body.allocate(9, 0, 0);"
        r#"let handle = body.intrinsic("sidle_handle_new", &[object], Some(Type::Pointer)).unwrap();"#
        r#"body.intrinsic("sidle_gc", &[], None);"#
        r#"let moved = body.intrinsic("sidle_handle_get", &[handle], Some(Type::Ref)).unwrap();"#
        "let result = body.tag(moved);" => Int 9
    )]
    pub fn intrinsic(&mut self, name: &str, arguments: &[Value], result: Option<Type>) -> Option<Value> {
        let call = self.prepare_intrinsic(name, arguments, result);
        let may_unwind = name == THROW || !(name.starts_with("llvm.") || name.starts_with("sidle_"));
        if may_unwind { self.under_handler(call) } else { self.result_of(call) }
    }

    /// An intrinsic that has a result.
    pub(super) fn query(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        let call = self.prepare_intrinsic(name, arguments, Some(result));
        Value(self.ir.push(call))
    }

    fn prepare_intrinsic(&mut self, name: &str, arguments: &[Value], result: Option<Type>) -> ValueData {
        let types = Vec::from_iter(arguments.iter().map(|&argument| self.type_of(argument)));
        let function = self.module.declare_full(name, Signature::collected(&types, Type::full_result(result)));
        self.prepare(Callee::Direct(function), arguments)
    }

    fn prepare(&mut self, callee: Callee<'_>, arguments: &[Value]) -> ValueData {
        let mut operands = unwrapped(arguments);
        let (callee, result, attributes) = match callee {
            Callee::Direct(Function(symbol)) => {
                let types = Vec::from_iter(arguments.iter().map(|&argument| self.type_of(argument)));
                let context = self.module.context();
                let signature = context.signature(symbol).expect("it is a function");
                let fits =
                    types == signature.parameters || signature.variadic && types.starts_with(&signature.parameters);
                assert!(fits, "`{}` is called with other types than it takes", context.symbols[symbol].name);
                // LLVM wants a call to say again how its values are passed.
                let passing = Attributes { carried: signature.attributes.carried.clone(), ..Attributes::default() };
                (sidle_ir::Callee::Direct(symbol), signature.result, passing)
            }
            Callee::Indirect { address, result, attributes } => {
                operands.push(address.0);
                (sidle_ir::Callee::Indirect, Type::full_result(result), Attribute::full(attributes))
            }
        };
        ValueData::new(Op::Call(Box::new(Call { attributes, ..Call::new(callee, arguments.len()) })), result, &operands)
    }

    fn result_of(&mut self, call: ValueData) -> Option<Value> {
        let has_result = call.ty != sidle_ir::Type::Void;
        Some(Value(self.ir.push(call))).filter(|_| has_result)
    }
}

/// Exceptions. One is any reference, and a handler catches them all.
impl Body<'_> {
    /// Makes the calls and throws that are written from now on unwind to a block that starts with
    /// [`catch`](Self::catch), or with `None` to this function's caller. Gives the handler that they had.
    ///
    #[doc = example!(
        "let handler = body.block();" "let outer = body.unwind_to(Some(handler));"
        "let exception = body.allocate(9, 0, 0);" "body.throw(exception);" "body.unwind_to(outer);"
        "let caught = body.catch(handler);" "let result = body.tag(caught);" => Int 9
    )]
    pub fn unwind_to(&mut self, handler: Option<Block>) -> Option<Block> {
        std::mem::replace(&mut self.handler, handler)
    }

    /// Goes on writing in an empty block that nothing jumps to, as a handler. Gives the exception. Each variable holds
    /// what it did at the call that threw.
    ///
    #[doc = example!(
        "let (progress, handler, null) = (body.variable(Type::Int), body.block(), body.null());"
        "body.unwind_to(Some(handler));" "body.set(progress, body.parameter(0));" "body.throw(null);"
        "body.catch(handler);" "let result = body.get(progress);" => Int 5
    )]
    pub fn catch(&mut self, handler: Block) -> Value {
        let signature = Signature { variadic: true, ..Signature::new(&[], sidle_ir::Type::I32) };
        self.ir.function.personality = Some(self.module.declare_full("sidle_personality", signature).0);
        self.switch_to(handler);
        self.push(Op::LandingPad { cleanup: true }, sidle_ir::Type::Token, &[]);
        self.query("sidle_caught", &[], Type::Ref)
    }

    /// Ends the block by unwinding to the nearest handler. With none, it traps.
    ///
    /// ```
    /// let mut module = sidle::ir::Module::new("a.mine");
    /// let fail = module.declare("fail", &[], None);
    /// module.define(fail, |body| {
    ///     let exception = body.string("no");
    ///     body.throw(exception);
    /// });
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
    /// assert!(runtime.call::<()>("fail", ()).unwrap_err().to_string().contains("uncaught exception"));
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn throw(&mut self, exception: Value) {
        let throw = self.module.declare(THROW, &[Type::Ref], None);
        self.call(throw, &[exception]);
        self.ir.unreachable();
    }
}
