//! Writes the instructions of one function.

use sidle_ir::{Access, Builder, CastOp, Constant, Context, Global, Intrinsic, Scalar, Scope, ScopeData, Symbol};

use super::symbols::{add_global, declare};
use super::{Function, Operator, Type};

/// Appends instructions to the current block of a function, which is at first its entry.
///
/// Every block that can be reached must end in [`jump`](Self::jump), [`branch`](Self::branch), [`ret`](Self::ret) or
/// [`trap`](Self::trap); to run off its end is undefined. What follows one of those in a block is dropped. Compiling
/// reports the mistakes in types that do not panic here.
///
#[doc = example!(
    "let (six, seven) = (body.int(6), body.int(7));"
    "let result = body.binary(Operator::Multiply, six, seven);" => Int 42
)]
pub struct Body<'a> {
    context: &'a mut Context,
    ir: Builder,
    scope: Scope,
}

/// A constant, a parameter or an instruction's result, in one [`Body`]. It may be used where every path has made it.
///
#[doc = example!("let result: Value = body.int(1);" => Int 1)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(sidle_ir::Value);

/// A place to jump to, in one [`Body`].
///
#[doc = example!("let next: Block = body.block();" "body.jump(next);" "body.switch_to(next);" "let result = body.int(1);" => Int 1)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block(sidle_ir::Block);

/// Holds a value that changes: a [local](Body::variable) or a [global](super::Module::global).
///
#[doc = example!(
    "let done: Variable = body.variable(Type::Bool);" "let yes = body.bool(true);" "body.set(done, yes);"
    "let result = body.get(done);" => Bool true
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub(super) home: Home,
    pub(super) ty: sidle_ir::Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Local(sidle_ir::edit::Variable),
    Global(Symbol),
}

impl<'a> Body<'a> {
    pub(super) fn new(context: &'a mut Context, function: Symbol) -> Body<'a> {
        let mut ir = Builder::new(function, &context.signature(function).expect("it is a function").parameters);
        let scope = ScopeData::new(context.symbols[function].name.clone(), context.file_name.clone());
        let scope = context.scopes.push(scope);
        ir.set_location(scope, 1, 1);
        Body { context, ir, scope }
    }

    pub(super) fn finish(self) -> sidle_ir::Function {
        self.ir.finish()
    }

    fn address(&mut self, symbol: Symbol) -> sidle_ir::Value {
        self.ir.constant(self.context.address_type(symbol), Constant::address_of(symbol))
    }

    fn call_runtime(&mut self, name: &str, types: &[Type], result: Option<Type>, arguments: &[Value]) -> Value {
        let Function(symbol) = declare(self.context, name, types, result);
        Value(self.ir.call(symbol, Type::full_result(result), &unwrapped(arguments)))
    }
}

fn unwrapped(values: &[Value]) -> Vec<sidle_ir::Value> {
    values.iter().map(|value| value.0).collect()
}

/// Values.
impl Body<'_> {
    /// One of the function's parameters, counted from 0.
    ///
    /// # Panics
    /// If there is no such parameter.
    ///
    #[doc = example!("// The function is called with 5." "let result = body.parameter(0);" => Int 5)]
    pub fn parameter(&self, index: usize) -> Value {
        Value(self.ir.function.parameters[index])
    }

    /// A constant integer.
    ///
    #[doc = example!("let result = body.int(3);" => Int 3)]
    pub fn int(&mut self, int: i64) -> Value {
        Value(self.ir.int(Type::Int.full(), int))
    }

    /// A constant float.
    ///
    #[doc = example!("let result = body.float(0.5);" => Float 0.5)]
    pub fn float(&mut self, float: f64) -> Value {
        Value(self.ir.float(float))
    }

    /// A constant truth value.
    ///
    #[doc = example!("let result = body.bool(false);" => Bool false)]
    pub fn bool(&mut self, truth: bool) -> Value {
        Value(self.ir.int(Type::Bool.full(), truth.into()))
    }

    /// The reference to no object.
    ///
    #[doc = example!(
        "let (object, null) = (body.allocate(0, 0, 1), body.null());"
        "let result = body.binary(Operator::Equal, object, null);" => Bool false
    )]
    pub fn null(&mut self) -> Value {
        Value(self.ir.constant(Type::Ref.full(), Constant::zero(Type::Ref.full())))
    }

    /// A reference to a constant array of bytes, which the runtime and the host take as a string.
    ///
    #[doc = example!(
        r#"let (first, second) = (body.string("ab"), body.string("cd"));"#
        "let result = body.binary(Operator::NotEqual, first, second);" => Bool true
    )]
    pub fn string(&mut self, text: &str) -> Value {
        let ty = self.context.types.array(sidle_ir::Type::I8, text.len() as u64);
        let initializer = Some(Constant::Bytes(text.as_bytes().into()));
        let global =
            add_global(self.context, Global { ty, initializer, space: Scalar::HEAP_SPACE, constant: true, tag: 0 });
        Value(self.address(global))
    }

    /// Applies an operator to two values of one type.
    ///
    #[doc = example!(
        "let (seven, two) = (body.int(7), body.int(2));"
        "let result = body.binary(Operator::Remainder, seven, two);" => Int 1
    )]
    pub fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        Value(operator.apply(&mut self.ir, left.0, right.0))
    }

    /// Converts an integer to a float, or a truth value or a float to an integer. A float truncates and saturates.
    ///
    /// # Panics
    /// For any other pair of types.
    ///
    #[doc = example!("let float = body.float(2.9);" "let result = body.convert(float, Type::Int);" => Int 2)]
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        Value(match (self.ir.function[value.0].ty, to) {
            (sidle_ir::Type::I64, Type::Float) => self.ir.cast(CastOp::SiToFp, value.0, to.full()),
            (sidle_ir::Type::I1, Type::Int) => self.ir.cast(CastOp::ZExt, value.0, to.full()),
            (sidle_ir::Type::F64, Type::Int) => self.ir.intrinsic(Intrinsic::FpToSiSat, to.full(), &[value.0]),
            _ => panic!("this value cannot be converted to {to:?}"),
        })
    }
}

/// Variables.
impl Body<'_> {
    /// A local variable, which must be set before it is read. It becomes SSA values, and so costs nothing.
    ///
    #[doc = example!(
        "let (count, one) = (body.variable(Type::Int), body.int(1));" "body.set(count, one);"
        "let result = body.get(count);" => Int 1
    )]
    pub fn variable(&mut self, ty: Type) -> Variable {
        Variable { home: Home::Local(self.ir.declare_variable(ty.full())), ty: ty.full() }
    }

    /// What the variable holds now.
    ///
    #[doc = example!(
        "let (count, one, two) = (body.variable(Type::Int), body.int(1), body.int(2));" "body.set(count, one);"
        "let result = body.get(count);" "body.set(count, two);" => Int 1
    )]
    pub fn get(&mut self, variable: Variable) -> Value {
        Value(match variable.home {
            Home::Local(local) => self.ir.read(local),
            Home::Global(global) => {
                let address = self.address(global);
                self.ir.load(variable.ty, address, Access::default())
            }
        })
    }

    /// Changes what the variable holds.
    ///
    /// # Panics
    /// If the value has another type.
    ///
    #[doc = example!(
        "let (count, one, two) = (body.variable(Type::Int), body.int(1), body.int(2));" "body.set(count, one);"
        "body.set(count, two);" "let result = body.get(count);" => Int 2
    )]
    pub fn set(&mut self, variable: Variable, value: Value) {
        assert!(self.ir.function[value.0].ty == variable.ty, "a variable is set to a value of another type");
        match variable.home {
            Home::Local(local) => self.ir.write(local, value.0),
            Home::Global(global) => {
                let address = self.address(global);
                self.ir.store(value.0, address, Access::default());
            }
        }
    }
}

/// Objects.
impl Body<'_> {
    /// A new object, of at most 255 slots. The first `references` are null and hold references. The other `words` are
    /// zero and hold anything else. For a size that is large or not constant, declare and call `sidle_alloc`.
    ///
    #[doc = example!(
        "let (object, last) = (body.allocate(0, 2, 1), body.int(2));"
        "let result = body.load(Type::Int, object, last);" => Int 0
    )]
    pub fn allocate(&mut self, tag: u16, references: u8, words: u8) -> Value {
        let shape = [tag.into(), references.into(), 8 * i64::from(words)].map(|number| self.int(number));
        self.call_runtime(Intrinsic::AllocTagged.name(), &[Type::Int; 3], Some(Type::Ref), &shape)
    }

    /// The tag that an object was [allocated](Self::allocate) with. It takes no slot.
    ///
    #[doc = example!("let object = body.allocate(9, 0, 1);" "let result = body.tag(object);" => Int 9)]
    pub fn tag(&mut self, object: Value) -> Value {
        self.call_runtime(Intrinsic::Tag.name(), &[Type::Ref], Some(Type::Int), &[object])
    }

    /// Reads the slot with this index. Nothing checks that the object has one, or that it holds a `ty`.
    ///
    #[doc = example!(
        "let (object, first, null) = (body.allocate(0, 1, 0), body.int(0), body.null());"
        "let field = body.load(Type::Ref, object, first);"
        "let result = body.binary(Operator::Equal, field, null);" => Bool true
    )]
    pub fn load(&mut self, ty: Type, object: Value, slot: Value) -> Value {
        let address = self.ir.element_address(Type::Int.full(), object.0, slot.0);
        Value(self.ir.load(ty.full(), address, Access::default()))
    }

    /// Writes the slot with this index. Nothing checks that the object has one, or that it is of the right kind.
    ///
    #[doc = example!(
        "let (object, first, half) = (body.allocate(0, 0, 1), body.int(0), body.float(0.5));"
        "body.store(object, first, half);" "let result = body.load(Type::Float, object, first);" => Float 0.5
    )]
    pub fn store(&mut self, object: Value, slot: Value, value: Value) {
        let address = self.ir.element_address(Type::Int.full(), object.0, slot.0);
        self.ir.store(value.0, address, Access::default());
    }
}

/// Control.
impl Body<'_> {
    /// A new, empty block.
    ///
    #[doc = example!("let next = body.block();" "body.jump(next);" "body.switch_to(next);" "let result = body.int(1);" => Int 1)]
    pub fn block(&mut self) -> Block {
        Block(self.ir.add_block())
    }

    /// Goes on writing at the end of a block that has not ended.
    ///
    #[doc = example!("let next = body.block();" "body.jump(next);" "body.switch_to(next);" "let result = body.int(2);" => Int 2)]
    pub fn switch_to(&mut self, block: Block) {
        self.ir.switch_to(block.0);
    }

    /// Ends the block by going to another.
    ///
    #[doc = example!(
        "let end = body.block();" "body.jump(end);" r#"body.trap("not reached");"# "body.switch_to(end);"
        "let result = body.int(3);" => Int 3
    )]
    pub fn jump(&mut self, target: Block) {
        self.ir.jump(target.0);
    }

    /// Ends the block by going to one of two.
    ///
    #[doc = example!(
        "let (condition, yes, no) = (body.bool(false), body.block(), body.block());"
        "body.branch(condition, yes, no);" "body.switch_to(yes);" r#"body.trap("not reached");"#
        "body.switch_to(no);" "let result = body.int(4);" => Int 4
    )]
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.ir.branch(condition.0, if_true.0, if_false.0);
    }

    /// Ends the block by returning, with a result if the function has one.
    ///
    #[doc = example!("let result = body.int(5);" => Int 5)]
    pub fn ret(&mut self, result: Option<Value>) {
        self.ir.ret(result.map(|result| result.0));
    }

    /// Ends the block with a [trap](crate::ErrorKind::Trap).
    ///
    /// ```
    /// let mut module = sidle::ir::Module::new("a.mine");
    /// let fail = module.declare("fail", &[], None);
    /// module.define(fail, |body| body.trap("not a number"));
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
    /// assert_eq!(runtime.call::<()>("fail", ()).unwrap_err().to_string(), "not a number");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn trap(&mut self, message: &str) {
        let message = self.string(message);
        self.call_runtime("sidle_trap", &[Type::Ref], None, &[message]);
        self.ir.unreachable();
    }

    /// Says where in the source the instructions that follow come from, for backtraces.
    ///
    /// ```
    /// let mut module = sidle::ir::Module::new("a.mine");
    /// let fail = module.declare("fail", &[], None);
    /// module.define(fail, |body| {
    ///     body.locate(12, 5);
    ///     body.trap("no");
    /// });
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
    /// assert_eq!(runtime.call::<()>("fail", ()).unwrap_err().backtrace(), "  at fail (a.mine:12:5)\n");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn locate(&mut self, line: u32, column: u32) {
        self.ir.set_location(self.scope, line, column);
    }
}

/// Calls.
impl Body<'_> {
    /// Calls a function, and gives its result if it has one.
    ///
    /// # Panics
    /// If the arguments do not have the types that it was declared with.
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
        let signature = self.context.signature(function.0).expect("it is a function");
        let types = arguments.iter().map(|argument| &self.ir.function[argument.0].ty);
        let name = &self.context.symbols[function.0].name;
        assert!(types.eq(&signature.parameters), "`{name}` is called with other types than it takes");
        let result = self.ir.call(function.0, signature.result, &unwrapped(arguments));
        (signature.result != sidle_ir::Type::Void).then_some(Value(result))
    }

    /// A function's [address](Type::Code), as for a closure or a table of methods.
    ///
    #[doc = example!(
        "let (one, other) = (body.address_of(this), body.address_of(this));"
        "let result = body.binary(Operator::Equal, one, other);" => Bool true
    )]
    pub fn address_of(&mut self, function: Function) -> Value {
        Value(self.address(function.0))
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
        let call = self.ir.call_indirect(address.0, Type::full_result(result), &unwrapped(arguments));
        result.map(|_| Value(call))
    }
}
