//! The intrinsics that combine or rearrange the lanes of vectors.

use sidle_ir::BinaryOp::{Add, And, FAdd, FMul, Mul, Or, Xor};
use sidle_ir::IntPredicate::{Ne, Ult};
use sidle_ir::{CastOp, Constant, Intrinsic, Op, Scalar, Type, Types, Value};

use super::Sequence;

/// The type of a vector's lanes, and how many it has.
pub fn lanes_of(ty: Type) -> Option<(Type, usize)> {
    let Type::Vector { element, lanes, scalable: false } = ty else { return None };
    Some((Type::Scalar(element), lanes.into()))
}

impl Sequence<'_> {
    /// A vector's lane, or a scalar itself.
    pub fn lane(&mut self, vector: Value, index: usize) -> Value {
        let Some((ty, _)) = lanes_of(self.type_of(vector)) else { return vector };
        if let Some(constant) = self.function.as_constant(vector).and_then(|constant| constant.member(index, ty)) {
            return self.function.constant(ty, constant);
        }
        let index = self.function.int(Type::I32, index as i64);
        self.push(Op::ExtractElement, ty, &[vector, index])
    }

    pub fn with_lane(&mut self, vector: Value, index: usize, lane: Value) -> Value {
        let index = self.function.int(Type::I32, index as i64);
        self.push(Op::InsertElement, self.type_of(vector), &[vector, lane, index])
    }

    pub fn lanes(&mut self, value: Value) -> Vec<Value> {
        let count = lanes_of(self.type_of(value)).map_or(1, |(_, count)| count);
        (0..count).map(|index| self.lane(value, index)).collect()
    }

    /// `None` if those are not the lanes of that type.
    pub fn vector(&mut self, ty: Type, lanes: &[Value]) -> Option<Value> {
        let (element, count) = lanes_of(ty)?;
        (count == lanes.len() && lanes.iter().all(|&lane| self.type_of(lane) == element)).then(|| {
            let empty = self.function.constant(ty, Constant::Poison);
            lanes.iter().enumerate().fold(empty, |vector, (index, &lane)| self.with_lane(vector, index, lane))
        })
    }

    /// The call's result, if it is one of these.
    pub fn of_vectors(&mut self, types: &Types, name: &str) -> Option<Value> {
        let (ty, arguments) = (self.type_of(self.current), self.function[self.current].arguments().to_vec());
        let name = name.strip_prefix("experimental.").unwrap_or(name);
        if let Some(operation) = name.strip_prefix("vector.reduce.") {
            let lanes: Vec<Value> = arguments.iter().flat_map(|&argument| self.lanes(argument)).collect();
            return self.reduce(operation, &lanes).filter(|&result| self.type_of(result) == ty);
        }
        let lanes = match (name, &arguments[..]) {
            ("stepvector", []) => {
                let (element, count) = lanes_of(ty).filter(|(element, _)| element.int_bits().is_some())?;
                (0..count as i64).map(|index| self.function.int(element, index)).collect()
            }
            ("get.active.lane.mask", &[first, end]) => self.active_lanes(first, end, lanes_of(ty)?.1)?,
            ("vector.reverse", &[vector]) => self.lanes(vector).into_iter().rev().collect(),
            ("vector.extract", &[vector, start]) => {
                let start = self.function.as_unsigned(start)? as usize;
                self.lanes(vector).get(start..)?.get(..lanes_of(ty)?.1)?.to_vec()
            }
            ("vector.insert", &[vector, part, start]) => {
                let (mut lanes, part, start) =
                    (self.lanes(vector), self.lanes(part), self.function.as_unsigned(start)?);
                lanes.get_mut(start as usize..)?.get_mut(..part.len())?.copy_from_slice(&part);
                lanes
            }
            ("vector.splice" | "vector.splice.left" | "vector.splice.right", &[first, second, distance]) => {
                let (count, distance) = (lanes_of(ty)?.1, self.function.as_int(distance)?);
                let from_end = distance < 0 || name.ends_with("right");
                let distance = distance.unsigned_abs() as usize;
                let start = if from_end { count.checked_sub(distance)? } else { distance };
                [self.lanes(first), self.lanes(second)].concat().get(start..)?.get(..count)?.to_vec()
            }
            (_, &[first, ..]) if name.starts_with("vector.interleave") => {
                let (parts, count) = (arguments.len(), lanes_of(self.type_of(first))?.1);
                arguments.iter().all(|&part| self.type_of(part) == self.type_of(first)).then_some(())?;
                (0..parts * count).map(|index| self.lane(arguments[index % parts], index / parts)).collect()
            }
            (_, &[vector]) if name.starts_with("vector.deinterleave") && types.is_struct(ty) => {
                let (lanes, count) = (self.lanes(vector), types.member_count(ty) as usize);
                let part = |first: usize| {
                    let part: Vec<Value> = lanes.iter().skip(first).step_by(count).copied().collect();
                    self.vector(types.member(ty, first as u64)?, &part)
                };
                let parts: Vec<Value> = (0..count).map(part).collect::<Option<_>>()?;
                return Some(self.structure(ty, &parts));
            }
            ("cttz.elts", &[vector, _]) if ty.int_bits().is_some() => return self.first_set_lane(vector, ty),
            ("vector.extract.last.active", &[vector, mask, otherwise]) if self.type_of(otherwise) == ty => {
                let lanes = self.selected_lanes(vector, mask).filter(|_| self.type_of(vector).lane() == ty.lane())?;
                return Some(lanes.into_iter().fold(otherwise, |last, (lane, is_on)| self.select(is_on, lane, last)));
            }
            _ => return None,
        };
        self.vector(ty, &lanes)
    }

    /// Each lane with its bit of the mask.
    pub fn selected_lanes(&mut self, vector: Value, mask: Value) -> Option<Vec<(Value, Value)>> {
        let ty = Some(self.type_of(vector)).filter(|&ty| lanes_of(ty).is_some())?;
        (self.type_of(mask) == ty.with_lane(Scalar::Int { bits: 1 }))
            .then(|| self.lanes(vector).into_iter().zip(self.lanes(mask)).collect())
    }

    /// In order, which `fadd` and `fmul` need.
    fn reduce(&mut self, operation: &str, lanes: &[Value]) -> Option<Value> {
        let ty = self.type_of(*lanes.first()?);
        let suits =
            if operation.starts_with('f') { ty == Type::F32 || ty == Type::F64 } else { ty.int_bits().is_some() };
        let mut lanes = lanes.iter().copied();
        let first = lanes.next().filter(|_| suits)?;
        lanes
            .try_fold(first, |sum, lane| self.combine(operation, sum, Some(lane).filter(|&it| self.type_of(it) == ty)?))
    }

    /// An operation that a reduction or an `atomicrmw` names.
    pub fn combine(&mut self, operation: &str, left: Value, right: Value) -> Option<Value> {
        let mut extreme = |intrinsic| self.intrinsic(intrinsic, self.type_of(left), &[left, right]);
        Some(match operation {
            "smax" | "max" => extreme(Intrinsic::SMax),
            "smin" | "min" => extreme(Intrinsic::SMin),
            "umax" => extreme(Intrinsic::UMax),
            "umin" => extreme(Intrinsic::UMin),
            "fmax" => extreme(Intrinsic::MaxNum),
            "fmin" => extreme(Intrinsic::MinNum),
            "fmaximum" => self.extreme_or_nan(Intrinsic::MaxNum, left, right),
            "fminimum" => self.extreme_or_nan(Intrinsic::MinNum, left, right),
            "add" => self.binary(Add, left, right),
            "mul" => self.binary(Mul, left, right),
            "and" => self.binary(And, left, right),
            "or" => self.binary(Or, left, right),
            "xor" => self.binary(Xor, left, right),
            "fadd" => self.binary(FAdd, left, right),
            "fmul" => self.binary(FMul, left, right),
            _ => return None,
        })
    }

    fn active_lanes(&mut self, first: Value, end: Value, count: usize) -> Option<Vec<Value>> {
        let bits =
            self.type_of(first).int_bits().filter(|&bits| bits <= 64 && self.type_of(first) == self.type_of(end))?;
        // The sums must not wrap.
        let [first, end] = [first, end].map(|bound| self.cast(CastOp::ZExt, bound, Type::int(bits as u16 + 16)));
        let is_active = |lane| {
            let index = self.with_constant(Add, first, lane);
            self.compare(Ult, index, end)
        };
        Some((0..count as i64).map(is_active).collect())
    }

    fn first_set_lane(&mut self, vector: Value, ty: Type) -> Option<Value> {
        let (_, count) = lanes_of(self.type_of(vector)).filter(|(element, _)| element.int_bits().is_some())?;
        Some((0..count).rev().fold(self.function.int(ty, count as i64), |later, index| {
            let (lane, index) = (self.lane(vector, index), self.function.int(ty, index as i64));
            let is_set = self.compare_with_zero(Ne, lane);
            self.select(is_set, index, later)
        }))
    }
}
