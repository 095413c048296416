//! Decodes loads, stores and atomic operations. With one thread, an atomic one is a load and a store.

use sidle_ir::{BinaryOp, IntPredicate, Intrinsic, Scalar, Type};

use super::{Decoded, Decoder};
use crate::interpreter::Word;
use crate::interpreter::code::{Lane, Operand, Place, Span, Step, Width};

impl Decoder<'_, '_> {
    /// What is accessed in one step, each with its offset and its scalars among those of `whole`.
    fn parts(&self, whole: Span, ty: Type) -> Vec<(u32, Type, Span)> {
        let with_scalars = |next: &mut Operand, (offset, part): (u64, Type)| {
            let count = self.types.leaf_count(part) as u32;
            Some((offset as u32, part, Span { first: std::mem::replace(next, next.plus(count)), count }))
        };
        self.types.stored_parts(ty).into_iter().scan(whole.first, with_scalars).collect()
    }

    pub(super) fn load(&mut self, result: Span, address: Operand, ty: Type) -> Decoded {
        for (offset, part, span) in self.parts(result, ty) {
            let (lane, scalar) = in_memory(part)?;
            let to = if part.is_vector() { self.temporary() } else { span.first };
            self.emit(Step::Load(to, Place { address, offset, scalar }));
            if part.is_vector() {
                self.emit(Step::Repack { to: span, to_width: lane.bits() as u8, from: to, scalar });
            }
        }
        Ok(())
    }

    pub(super) fn store(&mut self, stored: Span, address: Operand, ty: Type) -> Decoded {
        for (offset, part, span) in self.parts(stored, ty) {
            let (lane, scalar) = in_memory(part)?;
            let value = if part.is_vector() { self.temporary() } else { span.first };
            if part.is_vector() {
                let to = Span::one(value);
                self.emit(Step::Repack { to, to_width: scalar.bits() as u8, from: span.first, scalar: lane });
            }
            self.emit(Step::Store(value, Place { address, offset, scalar }));
        }
        Ok(())
    }

    /// Computes what an `atomicrmw` stores, from the old value in its result.
    pub(super) fn updated(&mut self, operation: &str, width: Width) -> Decoded<Operand> {
        if self.result().count != 1 {
            return Err("an `atomicrmw` on a vector");
        }
        let (to, given) = (self.temporary(), self.operand(1).first);
        let lane = Lane { to, left: self.result().first, right: given };
        let (binary, math) =
            (|op| Step::Binary(op, width, lane), |intrinsic| Step::Math(intrinsic, [width; 2], lane, given));
        self.emit(match operation {
            "xchg" => return Ok(given),
            "add" => binary(BinaryOp::Add),
            "sub" => binary(BinaryOp::Sub),
            "and" | "nand" => binary(BinaryOp::And),
            "or" => binary(BinaryOp::Or),
            "xor" => binary(BinaryOp::Xor),
            "fadd" => binary(BinaryOp::FAdd),
            "fsub" => binary(BinaryOp::FSub),
            "max" => math(Intrinsic::SMax),
            "min" => math(Intrinsic::SMin),
            "umax" => math(Intrinsic::UMax),
            "umin" => math(Intrinsic::UMin),
            "fmax" => math(Intrinsic::MaxNum),
            "fmin" => math(Intrinsic::MinNum),
            _ => return Err("this kind of `atomicrmw`"),
        });
        if operation == "nand" {
            let right = self.constant(Word::plain(u64::MAX));
            self.emit(Step::Binary(BinaryOp::Xor, width, Lane { to, left: to, right }));
        }
        Ok(to)
    }

    pub(super) fn compare_exchange(&mut self, [address, expected, new]: [Span; 3]) -> Decoded {
        let (ty, old) = (self.operand_type(1), Span { first: self.result().first, ..new });
        let (equal, stored) = (old.first.plus(old.count), Span { first: self.temporary(), ..new });
        self.load(old, address.first, ty)?;
        if ty.is_wide() {
            let high = Some(self.temporary()).filter(|_| ty == Type::int(128)).ok_or("a `cmpxchg` of this width")?;
            self.lanewise(stored, [old, expected], |lane| Step::CompareInts(IntPredicate::Eq, 64, lane));
            self.emit(Step::Binary(BinaryOp::And, 1, Lane { to: equal, left: stored.first, right: high }));
        } else {
            self.compare_ints(IntPredicate::Eq, Span::one(equal), [old, expected])?;
        }
        self.each_lane(stored, |limb, to| Step::Select {
            to,
            condition: equal,
            if_true: new.lane(limb),
            if_false: old.lane(limb),
        });
        self.store(stored, address.first, ty)
    }
}

/// The lane of a part, and the scalar that it is in memory. A vector whose lanes are not whole bytes is one integer.
fn in_memory(part: Type) -> Decoded<(Scalar, Scalar)> {
    match part {
        Type::Scalar(scalar) => Ok((scalar, scalar)),
        Type::Vector { element, lanes, .. } if element.bits() * u32::from(lanes) <= 64 => {
            Ok((element, Scalar::Int { bits: element.bits() as u16 * lanes }))
        }
        _ => Err("an access to more than 64 bits of lanes that are not whole bytes"),
    }
}
