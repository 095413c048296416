//! Writes one IR function: the small steps that all lowering shares.

use sidle_ir::{
    Access, AliasClass, BinaryOp, Block, Builder, CastOp, Constant, IntPredicate, Intrinsic, Op, Scope, ScopeData,
    Symbol, Type, Value, ValueData,
};
use smallvec::SmallVec;

use super::Unit;
use crate::source::Span;

/// The scalars of one value of the language.
pub type Values = SmallVec<[Value; 4]>;

const fn access(class: u32, immutable: bool) -> Access {
    Access { class: Some(AliasClass(class)), immutable, volatile: false, ordering: None, align_log2: None }
}

pub const STRING_BYTES: Access = access(0, false);
pub const CLOSURE_CODE: Access = access(1, true);
pub const FIRST_FREE_CLASS: u32 = 2;

pub struct Emitter<'u, 'p, 's> {
    pub unit: &'u mut Unit<'p, 's>,
    pub ir: Builder,
    scope: Scope,
}

/// Paths that will meet, each a block that is still open and the values that it brings.
#[derive(Default)]
pub struct Join(Vec<(Block, Values)>);

impl<'u, 'p, 's> Emitter<'u, 'p, 's> {
    /// `function` and `file` are what a backtrace shows.
    pub fn new(unit: &'u mut Unit<'p, 's>, symbol: Symbol, function: String, file: &str) -> Self {
        let context = &mut unit.module.context;
        let mut ir = Builder::new(symbol, &context.signature(symbol).expect("it is a function").parameters);
        let scope = context.scopes.push(ScopeData::new(function, file.into()));
        ir.set_location(scope, 1, 1);
        Emitter { unit, ir, scope }
    }

    pub fn finish(self) {
        self.unit.module.functions.push(self.ir.finish());
    }

    /// Says where the instructions that follow come from.
    pub fn locate(&mut self, span: Span) {
        let file = self.unit.program.sources.file(span);
        if file.origin == crate::source::Origin::User {
            self.unit.site = span;
        }
        let (line, column) = file.line_and_column(span.start);
        self.ir.set_location(self.scope, line, column);
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.ir.int(Type::I64, value)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.ir.int(Type::I1, value.into())
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.ir.constant(ty, Constant::zero(ty))
    }

    pub fn address_of(&mut self, symbol: Symbol) -> Value {
        self.ir.constant(self.unit.module.context.address_type(symbol), Constant::address_of(symbol))
    }

    pub fn string(&mut self, text: &str) -> Value {
        let ty = self.unit.module.context.types.array(Type::I8, text.len() as u64);
        let symbol = self.unit.static_object(0, ty, Constant::Bytes(text.as_bytes().into()));
        self.address_of(symbol)
    }

    pub fn add(&mut self, left: Value, right: Value) -> Value {
        match (self.ir.function.as_int(left), self.ir.function.as_int(right)) {
            (Some(left), Some(right)) => self.int(left.wrapping_add(right)),
            (Some(0), _) => right,
            _ => self.ir.binary(BinaryOp::Add, left, right),
        }
    }

    pub fn add_constant(&mut self, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.add(value, constant)
    }

    pub fn not(&mut self, value: Value) -> Value {
        let ones = self.ir.int(self.ir.function[value].ty, -1);
        self.ir.binary(BinaryOp::Xor, value, ones)
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.ir.compare(predicate, value, constant)
    }

    pub fn length(&mut self, array: Value) -> Value {
        if let Some(&Constant::Address { symbol: Some(symbol), .. }) = self.ir.function.as_constant(array)
            && let Some(Constant::Bytes(bytes)) =
                self.unit.module.context.global(symbol).and_then(|g| g.initializer.as_ref())
        {
            return self.int(bytes.len() as i64);
        }
        self.ir.intrinsic(Intrinsic::Length, Type::I64, &[array])
    }

    /// A `bool` is a byte in memory.
    pub fn load(&mut self, scalar: Type, address: Value, access: Access) -> Value {
        if scalar != Type::I1 {
            return self.ir.load(scalar, address, access);
        }
        let (byte, zero) = (self.ir.load(Type::I8, address, access), self.zero(Type::I8));
        self.ir.compare(IntPredicate::Ne, byte, zero)
    }

    pub fn store(&mut self, value: Value, address: Value, access: Access) {
        let value = if self.ir.function[value].ty == Type::I1 { self.convert(value, Type::I8) } else { value };
        self.ir.store(value, address, access);
    }

    /// The same bits as another kind of number: a `bool` widened or narrowed, or a float's bits.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let from = self.ir.function[value].ty;
        match (self.ir.function.as_constant(value), from, to) {
            _ if from == to => value,
            (Some(&Constant::Int(truth)), Type::I1, _) => self.ir.int(to, truth & 1),
            (Some(&Constant::Float(bits)), ..) => self.int(bits as i64),
            (_, Type::I1, _) => self.ir.cast(CastOp::ZExt, value, to),
            (_, _, Type::I1) => self.compare_with(IntPredicate::Ne, value, 0),
            _ => self.ir.cast(CastOp::Bitcast, value, to),
        }
    }

    /// Goes on in a new block, the header that the loop's back edges will jump to.
    pub fn enter_loop(&mut self) -> Block {
        let header = self.ir.add_block();
        self.ir.jump(header);
        self.ir.switch_to(header);
        header
    }

    /// Goes on in a new block if `condition` holds, and in `otherwise` if not.
    pub fn proceed_if(&mut self, condition: Value, otherwise: Block) {
        let next = self.ir.add_block();
        self.ir.branch(condition, next, otherwise);
        self.ir.switch_to(next);
    }

    /// Goes on if `condition` holds; `trap` writes what happens otherwise, which does not return.
    pub fn require(&mut self, condition: Value, trap: impl FnOnce(&mut Self)) {
        let failed = self.ir.add_block();
        self.proceed_if(condition, failed);
        let next = self.ir.current_block();
        self.ir.switch_to(failed);
        trap(self);
        self.ir.switch_to(next);
    }

    pub fn trap(&mut self, message: &str) {
        let message = self.string(message);
        self.call_prelude("panic", &[message]);
    }

    /// Leaves the current block open, to be continued by [`Self::merge`].
    pub fn arrive(&mut self, join: &mut Join, values: Values) {
        join.0.push((self.ir.current_block(), values));
    }

    /// Goes on where the paths meet; `None` if there is none.
    pub fn merge(&mut self, Join(mut paths): Join) -> Option<Values> {
        if paths.len() <= 1 {
            let (block, values) = paths.pop()?;
            self.ir.switch_to(block);
            return Some(values);
        }
        let meeting = self.ir.add_block();
        let blocks: Vec<Block> = paths.iter().map(|path| path.0).collect();
        for &block in &blocks {
            self.ir.switch_to(block);
            self.ir.jump(meeting);
        }
        self.ir.switch_to(meeting);
        let merged = (0..paths[0].1.len()).map(|position| {
            let inputs: Vec<Value> = paths.iter().map(|path| path.1[position]).collect();
            if inputs.iter().all(|&input| input == inputs[0]) {
                return inputs[0];
            }
            self.ir.push(ValueData::new(Op::Phi, self.ir.function[inputs[0]].ty, &inputs).with_blocks(&blocks))
        });
        Some(merged.collect())
    }

    pub fn return_values(&mut self, values: &[Value]) {
        let result = match values {
            [] => None,
            [only] => Some(*only),
            _ => {
                let signature = self.unit.module.context.signature(self.ir.function.symbol).expect("it is a function");
                Some(self.ir.pack(signature.result, values))
            }
        };
        self.ir.ret(result);
    }
}
