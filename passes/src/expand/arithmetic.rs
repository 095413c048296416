//! Finds what a call of one of LLVM's pure intrinsics computes, and applies that to each lane.

use std::sync::Arc;

use sidle_ir::{Constant, FloatKind, Op, Scalar, Type, Types, Value};
use smallvec::SmallVec;

use super::Sequence;

/// A result, or the two members of one.
pub type Results = SmallVec<[Value; 2]>;

/// A call on scalars.
pub struct Operation<'a> {
    /// Such as `sadd.sat`.
    pub name: &'a str,
    pub arguments: &'a [Value],
    pub results: &'a [Type],
    /// A letter for the type of each argument, then `>`, then one for each result: `i` for an integer, `f` for a float
    /// that runs, and `p` for a pointer. It is a capital where the type is the first argument's.
    pub shape: &'a str,
}

/// An intrinsic's name without `llvm.` and the types and numbers at its end.
pub fn operation_name(name: &str) -> Option<&str> {
    let is_type =
        |word: &str| matches!(word.as_bytes(), [b'i' | b'f' | b'p' | b'v' | b'a', b'0'..=b'9', ..] | [b'0'..=b'9', ..]);
    let mut name = name.strip_prefix("llvm.")?;
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = stem;
    }
    Some(name)
}

fn shape(arguments: impl Iterator<Item = Type> + Clone, results: &[Type]) -> String {
    let first = arguments.clone().next();
    let letter = |ty: Type| {
        let letter = match ty {
            Type::Scalar(Scalar::Int { .. }) => 'i',
            Type::Scalar(Scalar::Float(FloatKind::Float | FloatKind::Double)) => 'f',
            Type::Scalar(Scalar::Pointer { .. }) => 'p',
            _ => '?',
        };
        if Some(ty) == first { letter.to_ascii_uppercase() } else { letter }
    };
    arguments.map(letter).chain(['>']).chain(results.iter().copied().map(letter)).collect()
}

impl Sequence<'_> {
    /// The call's result, if it is known.
    pub fn arithmetic(&mut self, types: &Types, name: &str) -> Option<Value> {
        let (arguments, ty) = (self.function[self.current].arguments().to_vec(), self.type_of(self.current));
        let members: SmallVec<[Type; 2]> = match types.member_count(ty) {
            2 if types.is_struct(ty) => (0..2).filter_map(|index| types.member(ty, index)).collect(),
            _ => SmallVec::from_elem(ty, 1),
        };
        let results = self.lanewise(&arguments, &members, |this, arguments, results| {
            let shape = shape(arguments.iter().map(|&argument| this.type_of(argument)), results);
            let operation = Operation { name, arguments, results, shape: &shape };
            this.of_integers(&operation).or_else(|| this.of_floats(&operation)).or_else(|| this.of_pointers(&operation))
        })?;
        Some(if let [only] = results[..] { only } else { self.structure(ty, &results) })
    }

    /// Gives `operation` the scalars of each lane, and the types that it must make. A scalar among vectors serves every
    /// lane. `None` if it fails, or if the types differ in their lanes.
    pub fn lanewise(
        &mut self,
        operands: &[Value],
        types: &[Type],
        mut operation: impl FnMut(&mut Self, &[Value], &[Type]) -> Option<Results>,
    ) -> Option<Results> {
        let scalars: SmallVec<[Type; 2]> = types.iter().map(|ty| ty.lane().map(Type::Scalar)).collect::<Option<_>>()?;
        let fits = |ty: Type| ty.lane().is_some_and(|lane| types[0].with_lane(lane) == ty);
        let mut given = operands.iter().map(|&operand| self.type_of(operand)).filter(|ty| ty.is_vector());
        if !given.all(fits) || !types.iter().copied().all(fits) {
            return None;
        }
        let Type::Vector { lanes, scalable, .. } = types[0] else { return operation(self, operands, types) };
        let mut results: Results = types.iter().map(|&ty| self.function.constant(ty, Constant::Poison)).collect();
        for lane in Some(0..lanes.into()).filter(|_| !scalable)? {
            let inputs: Results = operands.iter().map(|&operand| self.lane(operand, lane)).collect();
            for (vector, scalar) in results.iter_mut().zip(operation(self, &inputs, &scalars)?) {
                *vector = self.with_lane(*vector, lane, scalar);
            }
        }
        Some(results)
    }

    pub fn structure(&mut self, ty: Type, members: &[Value]) -> Value {
        (0..).zip(members).fold(self.function.constant(ty, Constant::Poison), |whole, (index, &member)| {
            self.push(Op::InsertValue { path: Arc::new([index]) }, ty, &[whole, member])
        })
    }
}
