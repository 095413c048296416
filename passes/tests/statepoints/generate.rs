//! Random functions: any control flow, with references that are offset, merged and packed in every way.
//!
//! A function reports what it sees through the leaf `@observe`, and takes its branches from the leaf `@coin`.

use std::sync::Arc;

use sidle_ir::edit::Variable;
use sidle_ir::{
    Access, Block, Builder, Bundle, BundleTag, Call, Callee, Constant, Context, IntPredicate, Intrinsic, Linkage,
    Module, Op, Scalar, Signature, Symbol, SymbolKind, Type, Value, ValueData,
};

const PAIR: Type = Type::Vector { element: Scalar::REF, lanes: 2, scalable: false };

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ mixed >> 31) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// Scalar references with no offsets.
    OnlyBases,
    Scalars,
    /// Also vectors, aggregates, allocas and invokes.
    Everything,
}

/// A module with one function, `@f`.
pub fn module(seed: u64, flavour: Flavour) -> Module {
    let mut context = Context::default();
    let mut declare = |name: &str, mut signature: Signature, leaf: bool| {
        signature.attributes.gc_leaf = leaf;
        context.declare(name, Linkage::External, SymbolKind::Function(signature))
    };
    let symbol = declare("f", Signature::collected(&[Type::REF; 2], Type::Void), false);
    let make = declare("make", Signature::new(&[], Type::REF), false);
    let observe = declare("observe", Signature { variadic: true, ..Signature::new(&[], Type::Void) }, true);
    let coin = declare("coin", Signature::new(&[], Type::I1), true);
    let numbers = context.types.array(Type::I64, 2);
    let inner = context.types.structure(&[Type::REF, numbers]);
    let record = context.types.structure(&[Type::REF, inner]);

    let mut builder = Builder::new(symbol, &[Type::REF; 2]);
    builder.function.personality = Some(make);
    let mut random = Random(seed);
    let references = (0..2 + random.below(4)).map(|_| builder.declare_variable(Type::REF)).collect();
    let (pair, packed) = (builder.declare_variable(PAIR), builder.declare_variable(record));
    let one = builder.int(Type::I32, 1);
    let slot = builder.push(ValueData::new(Op::Alloca { element: Type::REF }, Type::PTR, &[one]));
    let callees = Callees { own: symbol, make, observe, coin };
    let generator = Generator { builder, random, flavour, callees, references, pair, packed, record, inner, slot };
    Module { context, functions: vec![generator.body().finish()] }
}

struct Callees {
    own: Symbol,
    make: Symbol,
    observe: Symbol,
    coin: Symbol,
}

struct Generator {
    builder: Builder,
    random: Random,
    flavour: Flavour,
    callees: Callees,
    references: Vec<Variable>,
    pair: Variable,
    packed: Variable,
    record: Type,
    inner: Type,
    slot: Value,
}

impl Generator {
    fn body(mut self) -> Builder {
        for (variable, parameter) in self.references.clone().into_iter().zip(self.builder.function.parameters.clone()) {
            self.builder.write(variable, parameter);
        }
        let blocks: Vec<Block> = (0..1 + self.random.below(12)).map(|_| self.builder.add_block()).collect();
        let pad = self.builder.add_block();
        self.builder.jump(blocks[0]);
        for (position, &block) in blocks.iter().enumerate() {
            self.builder.switch_to(block);
            for _ in 0..self.random.below(7) {
                self.statement();
            }
            let anywhere = self.random.pick(&blocks);
            self.terminator(blocks.get(position + 1).copied(), anywhere, pad);
        }
        self.builder.switch_to(pad);
        let ty = self.random.pick(&[Type::Token, Type::I32]);
        self.emit(Op::LandingPad { cleanup: true }, ty, &[]);
        self.builder.jump(self.random.pick(&blocks));
        self.builder
    }

    fn terminator(&mut self, next: Option<Block>, anywhere: Block, pad: Block) {
        let Some(next) = next else {
            let seen = self.reference();
            self.observe(seen);
            return self.builder.ret(None);
        };
        match self.random.below(6) {
            0 => self.builder.jump(next),
            1 if self.flavour == Flavour::Everything => {
                let (call, result) = (self.call_of_make(), self.builder.add_block());
                let direct = self.random.below(2) == 0;
                let made = self.builder.push(call.with_blocks(&[if direct { next } else { result }, pad]));
                self.builder.switch_to(result);
                self.assign(made);
                self.builder.jump(next);
            }
            _ => {
                let coin = self.coin();
                self.builder.branch(coin, anywhere, next);
            }
        }
    }

    fn statement(&mut self) {
        let kinds = match self.flavour {
            Flavour::OnlyBases => 9,
            Flavour::Scalars => 15,
            Flavour::Everything => 22,
        };
        let (first, second) = (self.reference(), self.reference());
        let value = match self.random.below(kinds) {
            0 | 1 => return self.observe(first),
            2 => {
                let call = self.call_of_make();
                self.builder.push(call)
            }
            3 => {
                let sizes = [self.builder.int(Type::I64, 1), self.builder.int(Type::I64, 0)];
                self.builder.intrinsic(Intrinsic::Alloc, Type::REF, &sizes)
            }
            4 => {
                let null = self.builder.constant(Type::REF, Constant::NULL);
                self.builder.call(self.callees.own, Type::Void, &[null, null]);
                return;
            }
            5 => first,
            6 => self.select(first, second),
            7 => {
                let sentinel = Constant::Address { symbol: None, offset: self.random.pick(&[0, 0, 1]) };
                self.builder.constant(Type::REF, sentinel)
            }
            8 => {
                let equal = self.builder.compare(IntPredicate::Eq, first, second);
                return self.observe(equal);
            }
            9 | 10 => self.builder.offset(first, self.random.pick(&[-8, 8, 16])),
            11 => {
                let index = self.coin();
                self.builder.element_address(Type::I64, first, index)
            }
            12 => self.builder.intrinsic(Intrinsic::PointerBase, Type::REF, &[first]),
            13 => {
                let offset = self.builder.intrinsic(Intrinsic::PointerOffset, Type::I64, &[first]);
                return self.observe(offset);
            }
            14 => self.emit(Op::Freeze, Type::REF, &[first]),
            15..=17 => self.through_vector(first),
            18..=20 => self.through_aggregate(first),
            _ => {
                let old = self.builder.load(Type::REF, self.slot, Access::default());
                self.builder.store(first, self.slot, Access::default());
                old
            }
        };
        self.assign(value);
    }

    fn through_vector(&mut self, reference: Value) -> Value {
        let (old, lane) = (self.builder.read(self.pair), self.lane());
        let new = match self.random.below(5) {
            0 | 1 => self.emit(Op::InsertElement, PAIR, &[old, reference, lane]),
            2 => {
                let other = self.emit(Op::InsertElement, PAIR, &[old, reference, lane]);
                let mask = Arc::new([self.random.below(4), self.random.below(4)].map(|lane| Some(lane as u32)));
                self.emit(Op::Shuffle { mask }, PAIR, &[old, other])
            }
            3 => {
                let steps = Constant::Members(Arc::new([Constant::Int(0), Constant::Int(8)]));
                let steps = self.builder.constant(PAIR.with_lane(Scalar::Int { bits: 64 }), steps);
                let from = self.random.pick(&[old, reference]);
                self.emit(Op::Gep { element: Type::I8 }, PAIR, &[from, steps])
            }
            _ => old,
        };
        self.builder.write(self.pair, new);
        let lane = self.lane();
        self.emit(Op::ExtractElement, Type::REF, &[new, lane])
    }

    fn through_aggregate(&mut self, reference: Value) -> Value {
        let old = self.builder.read(self.packed);
        let path: Arc<[u32]> = self.random.pick(&[&[0][..], &[1, 0]]).into();
        let mut new = self.emit(Op::InsertValue { path }, self.record, &[old, reference]);
        match self.random.below(4) {
            0 => new = self.select(old, new),
            1 => {
                let number = self.builder.int(Type::I64, self.random.below(99) as i64);
                new = self.emit(Op::InsertValue { path: Arc::new([1, 1, 0]) }, self.record, &[new, number]);
            }
            2 => self.observe(new),
            _ => {}
        }
        self.builder.write(self.packed, new);
        let inner = self.builder.extract(old, 1, self.inner);
        self.builder.extract(inner, 0, Type::REF)
    }

    fn call_of_make(&mut self) -> ValueData {
        let kept = [self.reference()];
        let kept = &kept[..self.random.below(2)];
        let mut call = Call::new(Callee::Direct(self.callees.make), 0);
        call.bundles.push(Bundle { tag: BundleTag::Deopt, operand_count: kept.len() as u32 });
        ValueData::new(Op::Call(Box::new(call)), Type::REF, kept)
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.builder.push(ValueData::new(op, ty, operands))
    }

    fn reference(&mut self) -> Value {
        self.builder.read(self.random.pick(&self.references))
    }

    fn assign(&mut self, value: Value) {
        self.builder.write(self.random.pick(&self.references), value);
    }

    fn select(&mut self, if_true: Value, if_false: Value) -> Value {
        let coin = self.coin();
        self.builder.select(coin, if_true, if_false)
    }

    fn lane(&mut self) -> Value {
        match self.random.below(3) {
            2 => self.coin(),
            known => self.builder.int(Type::I32, known as i64),
        }
    }

    fn coin(&mut self) -> Value {
        self.builder.call(self.callees.coin, Type::I1, &[])
    }

    fn observe(&mut self, value: Value) {
        self.builder.call(self.callees.observe, Type::Void, &[value]);
    }
}
