//! What is expanded before anything runs, and dynamic allocas: wide integers, LLVM's other intrinsics, masked accesses and
//! `indirectbr`. The tests in `tests/expansions` show that the expansions are right; this mixes them with everything else.

use sidle_ir::{
    Access, BinaryOp, CastOp, Constant, IntPredicate, Intrinsic, Linkage, Op, Scalar, Signature, SymbolKind, Type,
    Value, ValueData,
};

use super::Body;
use super::kinds::Kind;
use super::numbers::{is_float, lane};
use crate::fuzz::choices::Chooser;

/// The type as an intrinsic's name has it.
fn suffix(ty: Type) -> String {
    let lanes = if let Type::Vector { lanes, .. } = ty { format!("v{lanes}") } else { String::new() };
    format!("{lanes}{}{}", if is_float(ty) { 'f' } else { 'i' }, lane(ty).bits())
}

impl Body<'_> {
    fn call_llvm(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let (name, parameters) = (format!("llvm.{name}"), Vec::from_iter(arguments.iter().map(|&it| self.type_of(it))));
        let kind = SymbolKind::Function(Signature::new(&parameters, result));
        let symbol = self.context.lookup(&name).unwrap_or_else(|| self.context.declare(&name, Linkage::External, kind));
        self.builder.call(symbol, result, arguments)
    }

    pub(super) fn rounded(&mut self, value: Value) -> Value {
        let (name, ty) = (self.pick(&["trunc", "round", "rint", "canonicalize"]), self.type_of(value));
        self.call_llvm(&format!("{name}.{}", suffix(ty)), ty, &[value])
    }

    /// The operands have one type, of any width.
    pub(super) fn integer_function(&mut self, [left, right]: [Value; 2]) -> Value {
        use Intrinsic::*;
        let (ty, no) = (self.type_of(left), self.builder.int(Type::I1, 0));
        let (name, arguments) = match self.below(8) {
            0 => {
                let intrinsic = self.pick(&[LeadingZeroes, TrailingZeroes]);
                return self.builder.intrinsic(intrinsic, ty, &[left, no]);
            }
            1 if lane(ty).bits().is_multiple_of(16) => return self.builder.intrinsic(SwapBytes, ty, &[left]),
            1 | 2 => {
                let (intrinsic, low, constant) =
                    (self.pick(&[FunnelLeft, FunnelRight]), self.pick(&[left, right]), self.literal(ty));
                let count = self.pick(&[right, constant]);
                return self.builder.intrinsic(intrinsic, ty, &[left, low, count]);
            }
            3 => (self.pick(&["ctpop", "bitreverse"]), vec![left]),
            4 => (self.pick(&["sadd.sat", "ssub.sat", "uadd.sat", "usub.sat"]), vec![left, right]),
            _ => return self.checked([left, right]),
        };
        self.call_llvm(&format!("{name}.{}", suffix(ty)), ty, &arguments)
    }

    /// The result if it fits, and otherwise the left operand.
    fn checked(&mut self, operands: [Value; 2]) -> Value {
        let (ty, name) = (self.type_of(operands[0]), self.pick(&["sadd", "ssub", "smul", "uadd", "usub", "umul"]));
        let flags = ty.with_lane(Scalar::Int { bits: 1 });
        let pair = self.context.types.structure(&[ty, flags]);
        let pair = self.call_llvm(&format!("{name}.with.overflow.{}", suffix(ty)), pair, &operands);
        let (wrapped, overflows) = (self.builder.extract(pair, 0, ty), self.builder.extract(pair, 1, flags));
        if ty.is_vector() || self.one_in(2) {
            return self.builder.select(overflows, operands[0], wrapped);
        }
        let result = self.builder.declare_variable(ty);
        self.builder.write(result, wrapped);
        self.when(overflows, |body| {
            body.observe(operands[1], &Kind::Number(ty));
            body.builder.write(result, operands[0]);
        });
        self.builder.read(result)
    }

    /// Made of two narrow numbers.
    fn wide(&mut self, ty: Type) -> Value {
        let narrow = Kind::Number(ty.with_lane(Scalar::Int { bits: 64 }));
        let [low, high] = [(); 2].map(|()| {
            let word = self.value(&narrow, 0);
            self.cast_to(word, ty)
        });
        let distance = self.within(0..=i64::from(lane(ty).bits()) - 1);
        let high = self.with_constant(BinaryOp::Shl, high, distance);
        if self.one_in(4) { low } else { self.builder.binary(BinaryOp::Xor, low, high) }
    }

    /// Computes in a wide type, on one side of a branch, and keeps the value over some statements.
    pub(super) fn wide_arithmetic(&mut self, size: usize) {
        use BinaryOp::*;
        let ty = Type::int(self.pick(&[128, 128, 128, 65, 96, 192]));
        let (variable, [left, right]) = (self.builder.declare_variable(ty), [(); 2].map(|()| self.wide(ty)));
        self.builder.write(variable, left);
        let condition = self.value(&Kind::Number(Type::I1), 0);
        self.when(condition, |body| {
            let (op, right) = match body.below(8) {
                0 => (body.pick(&[Shl, LShr, AShr]), body.with_constant(And, right, 63)),
                1 => {
                    let positive = body.with_constant(LShr, right, 1);
                    (body.pick(&[UDiv, URem, SDiv, SRem]), body.with_constant(Or, positive, 1))
                }
                2 => {
                    let predicate = body.pick(&[IntPredicate::Slt, IntPredicate::Uge, IntPredicate::Eq]);
                    let holds = body.builder.compare(predicate, left, right);
                    (Add, body.cast_to(holds, ty))
                }
                3 => {
                    let intrinsic = body.pick(&[Intrinsic::SMax, Intrinsic::UMin]);
                    (Xor, body.builder.intrinsic(intrinsic, ty, &[left, right]))
                }
                _ => (body.pick(&[Add, Sub, Mul, And]), right),
            };
            let result = body.builder.binary(op, left, right);
            body.builder.write(variable, result);
        });
        self.statements(size - 1);
        let mut value = self.builder.read(variable);
        if self.one_in(3) {
            let slot = self.alloca(ty);
            self.builder.store(value, slot, Access::default());
            value = self.builder.load(ty, slot, Access::default());
        }
        for distance in (0..lane(ty).bits()).step_by(64) {
            let shifted = self.with_constant(LShr, value, distance.into());
            let word = self.builder.cast(CastOp::Trunc, shifted, Type::I64);
            self.observe(word, &Kind::WORD);
        }
    }

    /// Stores some lanes over others, loads some back, and reduces them.
    pub(super) fn masked_lanes(&mut self) {
        let ty = Type::Vector { element: Scalar::Int { bits: 32 }, lanes: 4, scalable: false };
        let (slot, mask) = (self.alloca(ty), Kind::Number(ty.with_lane(Scalar::Int { bits: 1 })));
        let [old, new] = [(); 2].map(|()| self.value(&Kind::Number(ty), 1));
        let [stored, loaded] = [(); 2].map(|()| self.value(&mask, 1));
        self.builder.store(old, slot, Access::default());
        self.call_llvm("masked.store.v4i32.p0", Type::Void, &[new, slot, stored]);
        let lanes = self.call_llvm("masked.load.v4i32.p0", ty, &[slot, loaded, new]);
        let operation = self.pick(&["add", "mul", "xor", "smin", "umax"]);
        let sum = self.call_llvm(&format!("vector.reduce.{operation}.v4i32"), Type::I32, &[lanes]);
        self.observe(sum, &Kind::Number(Type::I32));
    }

    /// Its first and last words must last over some statements.
    pub(super) fn dynamic_alloca(&mut self, size: usize) {
        let saved = self.one_in(2).then(|| self.call_llvm("stacksave.p0", Type::PTR, &[]));
        let [any, first, last] = [(); 3].map(|()| self.value(&Kind::WORD, 0));
        let index = self.with_constant(BinaryOp::And, any, 7);
        let count = self.with_constant(BinaryOp::Add, index, 1);
        let start = self.push(Op::Alloca { element: Type::I64 }, Type::PTR, &[count]);
        let end = self.builder.element_address(Type::I64, start, index);
        self.builder.store(first, start, Access::default());
        self.builder.store(last, end, Access::default());
        self.statements(size - 1);
        for address in [start, end] {
            let word = self.builder.load(Type::I64, address, Access::default());
            self.observe(word, &Kind::WORD);
        }
        saved.into_iter().for_each(|saved| _ = self.call_llvm("stackrestore.p0", Type::Void, &[saved]));
    }

    pub(super) fn computed_goto(&mut self, size: usize) {
        let arms = self.several(2..=4, |body| body.builder.add_block());
        let mut address = None;
        for &arm in &arms {
            let label = format!("target.{}", arm.as_u32());
            let own: Constant = self.context.block_address(self.builder.function.symbol, &label);
            self.builder.function[arm].name = Some(label.into());
            let (own, condition) = (self.builder.constant(Type::PTR, own), self.value(&Kind::Number(Type::I1), 0));
            address = Some(address.map_or(own, |other| self.builder.select(condition, own, other)));
        }
        self.builder.push(ValueData::new(Op::IndirectBranch, Type::Void, address.as_slice()).with_blocks(&arms));
        self.fill_arms(&arms, size);
    }
}
