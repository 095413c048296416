//! The boundary barrier of [`BarrierSpec::Generational`](sidle_abi::BarrierSpec), which logs slots in a sequential store
//! buffer (Hosking, Moss and Stefanović, "A Comparative Performance Evaluation of Write Barrier Implementations", 1992).

use std::mem::offset_of;

use sidle_abi::{Header, Shape, ThreadContext, WORD};
use sidle_ir::BinaryOp::{And, LShr, Sub};
use sidle_ir::IntPredicate::{Eq, Uge, Ult};
use sidle_ir::{Access, Bundle, BundleTag, CastOp, Intrinsic, Op, Type, Value, ValueData};

use crate::expand::Sequence;

impl Sequence<'_> {
    /// `object` is given if only its header can say whether the slot is traced.
    pub(super) fn remember_if_old_to_young(&mut self, value: Value, slot: Value, object: Option<Value>) {
        // The store folds the offset into its address. A copy of the offset here lives no longer than the barrier.
        let slot = match self.function[slot].clone() {
            step @ ValueData { op: Op::Gep { .. }, .. } => self.push(step.op, step.ty, &step.operands),
            _ => slot,
        };
        let value = self.bits(value);
        let tests = [
            (value, Uge, offset_of!(ThreadContext, watched_start)),
            (slot, Ult, offset_of!(ThreadContext, young_start)),
            (value, Ult, offset_of!(ThreadContext, young_end)),
        ];
        let Some(object) = object else {
            // Conditions of the call, and not branches, since a block costs the back end several times as much.
            let [first, second, third] = tests.map(|test| self.compare_with_context(test));
            self.intrinsic(Intrinsic::Remember, Type::Void, &[slot, first, second, third]);
            return;
        };
        // Only now is `object` sure to have a header.
        self.only_if(&tests, |this| {
            let first_byte = this.header_field(object, -(WORD as i32), Type::I8);
            let is_traced = this.is_traced(slot, object, first_byte);
            this.remember_rarely(slot, is_traced, None);
            let laid_out = this.int_like(first_byte, Header::laid_out(0, 0).0 as i64);
            let is_laid_out = this.compare(Eq, first_byte, laid_out);
            this.remember_rarely(slot, is_laid_out, Some(object));
        });
    }

    /// Given the `object`, the runtime also asks its layout.
    fn remember_rarely(&mut self, slot: Value, condition: Value, object: Option<Value>) {
        let always = self.function.int(Type::I1, 1);
        let log = self.intrinsic(Intrinsic::Remember, Type::Void, &[slot, condition, always, always]);
        self.function[log].operands.extend(object);
        if let Op::Call(call) = &mut self.function[log].op {
            call.attributes.cold = true;
            call.bundles.extend(object.map(|_| Bundle { tag: BundleTag::Barrier, operand_count: 1 }));
        }
    }

    /// Whether the slot's index is below [`Header::references`]. It never is in an object that is laid out.
    fn is_traced(&mut self, slot: Value, object: Value, first_byte: Value) -> Value {
        let shape = self.with_constant(And, first_byte, Header::SHAPE_MASK.into());
        let mut references = self.int_like(shape, 0);
        let counts = [
            (Header::record(0, 0, 0), Header::REFERENCES_OFFSET, Type::I8),
            (Header::array(Shape::References, 0), Header::LENGTH_OFFSET, Type::I32),
        ];
        for (empty, offset, ty) in counts {
            let (count, wanted) = (self.header_field(object, offset, ty), self.int_like(shape, empty.0 as i64));
            let has_shape = self.compare(Eq, shape, wanted);
            references = self.select(has_shape, count, references);
        }
        let (slot, object) = (self.bits(slot), self.bits(object));
        let offset = self.binary(Sub, slot, object);
        let index = self.with_constant(LShr, offset, WORD.ilog2().into());
        self.compare(Ult, index, references)
    }

    fn header_field(&mut self, object: Value, offset: i32, ty: Type) -> Value {
        let offset = self.function.int(Type::I64, offset.into());
        let address = self.offset(object, offset);
        let field = self.push(Op::Load(Access::default()), ty, &[address]);
        self.cast(CastOp::ZExt, field, Type::I64)
    }
}
