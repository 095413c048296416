//! Decodes allocas, loads, stores and atomic operations. With one thread, an atomic one is a load and a store.

use sidle_ir::{BinaryOp, IntPredicate, Intrinsic, Op, Scalar, Type};

use super::{Decoded, Decoder, lane_width};
use crate::interpreter::Word;
use crate::interpreter::code::{Operand, Span, Step};

impl Decoder<'_, '_> {
    pub(super) fn access(&mut self) -> Decoded {
        let (data, result, first) = (&self.function[self.current], self.result(), self.operand(0));
        match data.op {
            Op::Alloca { element } => self.emit(Step::Alloca { to: result.first, count: first.first, element }),
            Op::Load(_) => self.load(result, first.first, data.ty)?,
            Op::Store(_) => self.store(first, self.operand(1).first, self.operand_type(0))?,
            Op::AtomicUpdate { operation, .. } => {
                self.load(result, first.first, data.ty)?;
                let updated = self.updated(operation, lane_width(data.ty)?)?;
                self.store(Span { first: updated, count: 1 }, first.first, data.ty)?;
            }
            _ => self.compare_exchange()?,
        }
        Ok(())
    }

    /// What is accessed in one step, each with its offset and its scalars among those of `whole`.
    fn parts(&self, whole: Span, ty: Type) -> Vec<(u32, Type, Span)> {
        let with_scalars = |next: &mut Operand, (offset, part): (u64, Type)| {
            let count = self.types.leaf_count(part) as u32;
            Some((offset as u32, part, Span { first: std::mem::replace(next, next.plus(count)), count }))
        };
        self.types.stored_parts(ty).into_iter().scan(whole.first, with_scalars).collect()
    }

    fn load(&mut self, result: Span, address: Operand, ty: Type) -> Decoded {
        for (offset, part, span) in self.parts(result, ty) {
            let (lane, scalar) = in_memory(part)?;
            let to = if part.is_vector() { self.temporary() } else { span.first };
            self.emit(Step::Load { to, address, offset, scalar });
            if part.is_vector() {
                self.emit(Step::Repack { to: span, to_width: lane.bits() as u8, from: to, scalar });
            }
        }
        Ok(())
    }

    fn store(&mut self, stored: Span, address: Operand, ty: Type) -> Decoded {
        for (offset, part, span) in self.parts(stored, ty) {
            let (lane, scalar) = in_memory(part)?;
            let value = if part.is_vector() { self.temporary() } else { span.first };
            if part.is_vector() {
                let to = Span { first: value, count: 1 };
                self.emit(Step::Repack { to, to_width: scalar.bits() as u8, from: span.first, scalar: lane });
            }
            self.emit(Step::Store { value, address, offset, scalar });
        }
        Ok(())
    }

    /// Computes what an `atomicrmw` stores, from the old value in its result.
    fn updated(&mut self, operation: &str, width: u8) -> Decoded<Operand> {
        if self.result().count != 1 {
            return Err("an `atomicrmw` on a vector");
        }
        let (to, old, given) = (self.temporary(), self.result().first, self.operand(1).first);
        let binary = |op| Step::Binary { op, width, to, left: old, right: given };
        let math =
            |intrinsic| Step::Math { intrinsic, from_width: width, to_width: width, to, first: old, second: given };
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
            self.emit(Step::Binary { op: BinaryOp::Xor, width, to, left: to, right });
        }
        Ok(to)
    }

    fn compare_exchange(&mut self) -> Decoded {
        let (address, ty, predicate) = (self.operand(0).first, self.operand_type(1), IntPredicate::Eq);
        let (old, equal, expected) = (self.result().first, self.result().first.plus(1), self.operand(1).first);
        self.load(Span { first: old, count: 1 }, address, ty)?;
        self.emit(match ty.int_bits() {
            Some(width) => Step::CompareInts { predicate, width: width as u8, to: equal, left: old, right: expected },
            None => Step::ComparePointers { predicate, to: equal, left: old, right: expected },
        });
        let to = self.temporary();
        self.emit(Step::Select { to, condition: equal, if_true: self.operand(2).first, if_false: old });
        self.store(Span { first: to, count: 1 }, address, ty)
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
