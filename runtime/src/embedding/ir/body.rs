//! A function under construction: its values, variables and blocks.

use sidle_ir::{Access, Builder, Op, Scope, ScopeData, Symbol, ValueData};

use super::{Constant, Function, Module, Operator, Storage, Type, operators};

/// Appends instructions to the current block of a function, which is at first its entry.
///
/// Every block that can be reached must be ended, by [`jump`](Self::jump) or [`ret`](Self::ret) for instance; to run
/// off its end is undefined. What follows the end of a block is dropped. Compiling reports the mistakes in types that
/// do not panic here.
///
#[doc = example!(
    "let (six, seven) = (body.int(6), body.int(7));"
    "let result = body.binary(Operator::Multiply, six, seven);" => Int 42
)]
pub struct Body<'a> {
    pub(super) module: &'a mut Module,
    pub(super) ir: Builder,
    /// Where the calls that are written now unwind to.
    pub(super) handler: Option<Block>,
    scope: Scope,
}

/// A constant, a parameter or an instruction's result, in one [`Body`]. It may be used where every path has made it.
///
#[doc = example!("let result: Value = body.int(1);" => Int 1)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub(super) sidle_ir::Value);

/// A place to jump to, in one [`Body`].
///
#[doc = example!("let next: Block = body.block();" "body.jump(next);" "body.switch_to(next);" "let result = body.int(1);" => Int 1)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block(pub(super) sidle_ir::Block);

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
    pub(super) fn new(module: &'a mut Module, function: Symbol) -> Body<'a> {
        let context = module.context();
        let mut ir = Builder::new(function, &context.signature(function).expect("it is a function").parameters);
        let scope = ScopeData::new(context.symbols[function].name.clone(), context.file_name.clone());
        let scope = context.scopes.push(scope);
        ir.set_location(scope, 1, 1);
        Body { module, ir, handler: None, scope }
    }

    pub(super) fn type_of(&self, value: Value) -> sidle_ir::Type {
        self.ir.function[value.0].ty
    }

    pub(super) fn push(&mut self, op: Op, ty: sidle_ir::Type, operands: &[Value]) -> Value {
        Value(self.ir.push(ValueData::new(op, ty, &unwrapped(operands))))
    }

    fn address(&mut self, symbol: Symbol) -> sidle_ir::Value {
        self.ir.constant(self.module.context().address_type(symbol), sidle_ir::Constant::address_of(symbol))
    }

    /// The module, to add to it in the middle of this function: a closure's code, say, where the source has it.
    ///
    #[doc = example!(
        r#"let inner = body.module().declare("inner", &[Type::Int], Some(Type::Int));"#
        "body.module().define(inner, |inner| inner.ret(Some(inner.parameter(0))));"
        "let result = body.call(inner, &[body.parameter(0)]).unwrap();" => Int 5
    )]
    pub fn module(&mut self) -> &mut Module {
        self.module
    }
}

pub(super) fn unwrapped(values: &[Value]) -> Vec<sidle_ir::Value> {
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

    /// Any constant. The next five methods are short for the common ones.
    ///
    #[doc = example!(
        "let byte = body.constant(Constant::Int(Type::Bits(8), 200));"
        "let result = body.convert_unsigned(byte, Type::Int);" => Int 200
    )]
    pub fn constant(&mut self, constant: Constant<'_>) -> Value {
        let (ty, constant) = constant.full(self.module.context());
        Value(self.ir.constant(ty, constant))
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
        self.constant(Constant::Zero(Type::Ref))
    }

    /// A reference to a constant array of bytes, which the runtime and the host take as a string.
    ///
    #[doc = example!(
        r#"let (first, second) = (body.string("ab"), body.string("cd"));"#
        "let result = body.binary(Operator::NotEqual, first, second);" => Bool true
    )]
    pub fn string(&mut self, text: &str) -> Value {
        let string =
            self.module.define_global("", &[Constant::Bytes(text.as_bytes())], &[Storage::Object, Storage::Constant]);
        self.constant(Constant::Address(string))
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

    /// Applies an operator to two values of one type.
    ///
    #[doc = example!(
        "let (seven, two) = (body.int(7), body.int(2));"
        "let result = body.binary(Operator::Remainder, seven, two);" => Int 1
    )]
    pub fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        Value(operator.apply(&mut self.ir, left.0, right.0))
    }

    /// Adds, subtracts or multiplies signed integers. Gives the wrapped result, and whether it overflowed.
    ///
    /// # Panics
    /// For any other operator or type.
    ///
    #[doc = example!(
        "let most = body.int(i64::MAX);"
        "let (_, result) = body.checked(Operator::Add, most, body.parameter(0));" => Bool true
    )]
    pub fn checked(&mut self, operator: Operator, left: Value, right: Value) -> (Value, Value) {
        let bits = self.type_of(left).int_bits().expect("only integers overflow");
        let pair = self.module.structure(&[Type::Bits(bits as u16), Type::Bool]);
        let name = format!("llvm.{}.with.overflow.i{bits}", operator.checked_name());
        let pair = self.query(&name, &[left, right], pair);
        (self.extract(pair, 0), self.extract(pair, 1))
    }

    /// One of two values, by a condition.
    ///
    #[doc = example!(
        "let (no, one, two) = (body.bool(false), body.int(1), body.int(2));"
        "let result = body.select(no, one, two);" => Int 2
    )]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        Value(self.ir.select(condition.0, if_true.0, if_false.0))
    }

    /// Converts between numbers, whose integers are signed and whose truth values are 0 and 1. A float that becomes an
    /// integer truncates and saturates. Whatever is not zero or null becomes true.
    ///
    /// An integer that becomes a [`Type::Ref`] is an *immediate*, such as a tagged integer: the collector leaves it
    /// alone if its low three bits are not all zero. Converting it back gives its bits. Of an object's bits, only the
    /// low three are sure to stay. A reference may become a [`Type::Pointer`] only to be passed to C.
    ///
    /// # Panics
    /// For any other pair of types.
    ///
    #[doc = example!("let float = body.float(2.9);" "let result = body.convert(float, Type::Int);" => Int 2)]
    ///
    #[doc = example!(
        "let immediate = body.convert(body.parameter(0), Type::Ref);" r#"body.intrinsic("sidle_gc", &[], None);"#
        "let result = body.convert(immediate, Type::Int);" => Int 5
    )]
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        operators::convert(self, value, to, true)
    }

    /// Like [`convert`](Self::convert), where integers have no sign.
    ///
    #[doc = example!(
        "let ones = body.constant(Constant::Int(Type::Bits(16), -1));"
        "let result = body.convert_unsigned(ones, Type::Float);" => Float 65535.0
    )]
    pub fn convert_unsigned(&mut self, value: Value, to: Type) -> Value {
        operators::convert(self, value, to, false)
    }

    /// The same bits as a number or a vector of another type.
    ///
    #[doc = example!("let bits = body.int(1 << 62);" "let result = body.reinterpret(bits, Type::Float);" => Float 2.0)]
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        self.push(Op::Cast(sidle_ir::CastOp::Bitcast), to.full(), &[value])
    }

    /// A [struct, an array or a vector](Type::Composite) with these members.
    ///
    #[doc = example!(
        "let (ty, half) = (body.module().structure(&[Type::Int, Type::Float]), body.float(0.5));"
        "let pair = body.pack(ty, &[body.parameter(0), half]);" "let result = body.extract(pair, 1);" => Float 0.5
    )]
    pub fn pack(&mut self, ty: Type, members: &[Value]) -> Value {
        if !ty.full().is_vector() {
            return Value(self.ir.pack(ty.full(), &unwrapped(members)));
        }
        (0..).zip(members).fold(self.constant(Constant::Zero(ty)), |partial, (lane, &member)| {
            let lane = self.int(lane);
            self.push(Op::InsertElement, ty.full(), &[partial, member, lane])
        })
    }

    /// One member of what [`pack`](Self::pack) makes, counted from 0.
    ///
    /// # Panics
    /// If it has no such member.
    ///
    #[doc = example!(
        "let (ty, one) = (body.module().vector(Type::Int, 2), body.int(1));"
        "let lanes = body.pack(ty, &[one, body.parameter(0)]);" "let sums = body.binary(Operator::Add, lanes, lanes);"
        "let result = body.extract(sums, 1);" => Int 10
    )]
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        let (ty, types) = (self.type_of(whole), &self.module.context().types);
        let member = types.member(ty, index.into()).filter(|_| u64::from(index) < types.member_count(ty));
        let member = member.expect("the value has no such member");
        if !ty.is_vector() {
            return Value(self.ir.extract(whole.0, index, member));
        }
        let lane = self.int(index.into());
        self.push(Op::ExtractElement, member, &[whole, lane])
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
        assert!(self.type_of(value) == variable.ty, "a variable is set to a value of another type");
        match variable.home {
            Home::Local(local) => self.ir.write(local, value.0),
            Home::Global(global) => {
                let address = self.address(global);
                self.ir.store(value.0, address, Access::default());
            }
        }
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

    /// Ends the block by going to that of the case which an integer equals, or else to `default`.
    ///
    #[doc = example!(
        "let (five, other) = (body.block(), body.block());" "body.switch(body.parameter(0), &[(5, five)], other);"
        "body.switch_to(other);" r#"body.trap("not reached");"# "body.switch_to(five);" "let result = body.int(1);" => Int 1
    )]
    pub fn switch(&mut self, integer: Value, cases: &[(i64, Block)], default: Block) {
        self.ir.switch(integer.0, default.0, &Vec::from_iter(cases.iter().map(|&(case, block)| (case, block.0))));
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
        self.intrinsic("sidle_trap", &[message], None);
        self.ir.unreachable();
    }

    /// Ends a block whose end is never reached, as after a call that always throws.
    ///
    #[doc = example!(
        "let (yes, fine, never) = (body.bool(true), body.block(), body.block());" "body.branch(yes, fine, never);"
        "body.switch_to(never);" "body.unreachable();" "body.switch_to(fine);" "let result = body.int(1);" => Int 1
    )]
    pub fn unreachable(&mut self) {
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

    /// Says what backtraces call this function and its file. By default those are its own name and the module's.
    ///
    /// ```
    /// let mut module = sidle::ir::Module::new("a.mine");
    /// let fail = module.declare("fail.1", &[], None);
    /// module.define(fail, |body| {
    ///     body.name_source("fail", "b.mine");
    ///     body.trap("no");
    /// });
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
    /// assert_eq!(runtime.call::<()>("fail.1", ()).unwrap_err().backtrace(), "  at fail (b.mine:1:1)\n");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn name_source(&mut self, function: &str, file_name: &str) {
        self.module.context().scopes[self.scope] = ScopeData::new(function.into(), file_name.into());
    }
}
