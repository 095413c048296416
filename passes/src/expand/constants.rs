//! Constant expressions, as plain constants where their bits are known, and otherwise as instructions.
//!
//! What stays is what a linker can work out: an address plus a number, and in an initialiser a difference of addresses.

use std::sync::Arc;

use sidle_ir::edit::Substitution;
use sidle_ir::{
    BinaryOp, CastOp, Constant, ConstantExpression, Function, Module, Op, Scalar, SymbolKind, Type, Types, Value,
};

use super::Sequence;
use super::vectors::lanes_of;

pub fn fold_expressions(module: &mut Module) {
    replace_constants(module, &folded);
    module.functions.iter_mut().for_each(|function| unfold_all(&module.context.types, function));
}

/// Gives a constant to take the place of one, if it should change.
type Replace<'a> = dyn Fn(&Types, Type, &Constant) -> Option<Constant> + 'a;

/// Shows `replace` each constant and each of its parts, the innermost first.
pub fn replace_constants(module: &mut Module, replace: &Replace) {
    let types = &module.context.types;
    for data in module.context.symbols.values_mut() {
        if let SymbolKind::Global(global) = &mut data.kind
            && let Some(new) = global.initializer.as_ref().and_then(|old| replaced(types, global.ty, old, replace))
        {
            global.initializer = Some(new);
        }
    }
    for function in &mut module.functions {
        let mut substitution = Substitution::default();
        for value in function.values.keys() {
            let ty = function[value].ty;
            if let Some(new) = function.as_constant(value).and_then(|old| replaced(types, ty, old, replace)) {
                substitution.replace(value, function.constant(ty, new));
            }
        }
        substitution.apply(function);
    }
}

fn replaced(types: &Types, ty: Type, constant: &Constant, replace: &Replace) -> Option<Constant> {
    let mut whole = None;
    match constant {
        Constant::Members(members) => {
            let mut new = None;
            for (index, (_, ty, member)) in types.typed(ty, members).enumerate() {
                if let Some(member) = replaced(types, ty, member, replace) {
                    new.get_or_insert_with(|| members.to_vec())[index] = member;
                }
            }
            whole = new.map(|members| Constant::Members(members.into()));
        }
        Constant::Expression(expression) => {
            let mut new = ConstantExpression::clone(expression);
            for (ty, operand) in &mut new.operands {
                *operand = replaced(types, *ty, operand, replace).unwrap_or_else(|| operand.clone());
            }
            whole = Some(Constant::expression(types, ty, new));
        }
        _ => {}
    }
    let new = replace(types, ty, whole.as_ref().unwrap_or(constant)).or(whole);
    new.filter(|new| new != constant)
}

fn folded(types: &Types, ty: Type, constant: &Constant) -> Option<Constant> {
    let Constant::Expression(expression) = constant else { return None };
    let (op, operands) = (&expression.op, &expression.operands[..]);
    match (op, operands) {
        (Op::ExtractElement, [(_, vector), (_, Constant::Int(index))]) => {
            Some(vector.member(*index as usize, ty).unwrap_or(Constant::Poison))
        }
        (Op::Cast(CastOp::Bitcast), [(from, operand)]) => from_bits(ty, &bits_of(*from, operand)?),
        _ if let Some((element, count)) = lanes_of(ty) => {
            let lanes = (0..count).map(|index| lane(types, expression, element, index));
            Some(Constant::Members(lanes.collect::<Option<_>>()?))
        }
        (Op::Cast(CastOp::Trunc | CastOp::PtrToInt), [(from, operand)]) => from_bits(ty, &bits_of(*from, operand)?),
        (&Op::Binary(op), [(_, left), (_, right)]) => {
            let (left, right, mut carry) = (bits_of(ty, left)?, bits_of(ty, right)?, false);
            let bit = |(left, right): (bool, bool)| {
                let (sum, borrows) = (left ^ right ^ carry, op == BinaryOp::Sub);
                carry = op != BinaryOp::Xor && if right == carry { carry } else { left ^ borrows };
                sum
            };
            from_bits(ty, &left.into_iter().zip(right).map(bit).collect::<Vec<_>>())
        }
        _ => None,
    }
}

/// One lane of an expression that gives a vector.
fn lane(types: &Types, expression: &ConstantExpression, element: Type, index: usize) -> Option<Constant> {
    let of = |(ty, constant): &(Type, Constant), index: usize| match lanes_of(*ty) {
        Some((element, _)) => Some((element, constant.member(index, element)?)),
        None => Some((*ty, constant.clone())),
    };
    match (&expression.op, &expression.operands[..]) {
        (Op::InsertElement, [vector, new, (_, Constant::Int(at))]) => {
            Some(of(if *at as usize == index { new } else { vector }, index)?.1)
        }
        (Op::Shuffle { mask }, operands) => {
            let (chosen, count) = (mask[index].unwrap_or(0) as usize, lanes_of(operands[0].0)?.1);
            Some(of(&operands[chosen / count], chosen % count)?.1)
        }
        (Op::InsertElement, _) => None,
        (op, operands) => {
            let operands = operands.iter().map(|operand| of(operand, index)).collect::<Option<_>>()?;
            let scalar = Constant::expression(types, element, ConstantExpression { op: op.clone(), operands });
            folded(types, element, &scalar).or(Some(scalar))
        }
    }
}

/// The bits of a number or a vector of them, lowest first.
fn bits_of(ty: Type, constant: &Constant) -> Option<Vec<bool>> {
    if let Some((element, count)) = lanes_of(ty) {
        let lanes = (0..count).map(|index| bits_of(element, &constant.member(index, element)?));
        return Some(lanes.collect::<Option<Vec<_>>>()?.concat());
    }
    let Type::Scalar(scalar) = ty else { return None };
    let words = constant.words(scalar)?;
    Some((0..scalar.bits() as usize).map(|bit| words[bit / 64] >> (bit % 64) & 1 == 1).collect())
}

/// Bits that are not given are zero.
fn from_bits(ty: Type, bits: &[bool]) -> Option<Constant> {
    let (scalar, word) = (ty.lane()?, |bits: &[bool]| bits.iter().rfold(0, |word, &bit| word << 1 | u64::from(bit)));
    let own = &bits[..bits.len().min(scalar.bits() as usize)];
    match ty {
        Type::Vector { .. } => {
            let lanes = bits.chunks(own.len()).map(|lane| from_bits(Type::Scalar(scalar), lane));
            Some(Constant::Members(lanes.collect::<Option<_>>()?))
        }
        Type::F64 => Some(Constant::Float(word(own))),
        // A NaN keeps its payload at the top of the fraction.
        Type::F32 if f32::from_bits(word(own) as u32).is_nan() => {
            Some(Constant::Float(word(own) >> 31 << 63 | 0x7ff << 52 | word(&own[..23]) << 29))
        }
        Type::F32 => Some(Constant::Float(f64::from(f32::from_bits(word(own) as u32)).to_bits())),
        _ if scalar.is_wide() && own.iter().skip(63).any(|&bit| bit) => {
            let digits: String = own.chunks(64).rev().map(|limb| format!("{:016X}", word(limb))).collect();
            Some(Constant::Opaque(format!("u0x{digits}").into()))
        }
        _ => matches!(scalar, Scalar::Int { .. }).then(|| Constant::int(ty, word(own) as i64)),
    }
}

/// No expression can trap, so all are computed on entry.
fn unfold_all(types: &Types, function: &mut Function) {
    let must_unfold = |function: &Function, value: Value| {
        function.as_constant(value).is_some_and(|constant| !constant.is_immediate(types, function[value].ty))
    };
    if !function.values.keys().any(|value| must_unfold(function, value)) {
        return;
    }
    // The clauses of a landing pad must stay constants.
    let is_clause = |user: Value| matches!(function[user].op, Op::LandingPad { .. });
    let users: Vec<Value> = function.instructions().filter(|&user| !is_clause(user)).collect();
    let (block, mut known) = (function.entry(), rustc_hash::FxHashMap::default());
    let body = std::mem::take(&mut function[block].instructions);
    for current in users {
        for (position, operand) in function[current].operands.clone().into_iter().enumerate() {
            if must_unfold(function, operand) {
                let (ty, constant) = (function[operand].ty, function.as_constant(operand).cloned().expect("it is one"));
                let unfold = || Sequence { function, current, block }.unfold(types, ty, &constant);
                let computed = *known.entry(operand).or_insert_with(unfold);
                function[current].operands[position] = computed;
            }
        }
    }
    function[block].instructions.extend(body);
}

impl Sequence<'_> {
    fn unfold(&mut self, types: &Types, ty: Type, constant: &Constant) -> Value {
        match constant {
            Constant::Expression(expression) if !constant.is_immediate(types, ty) => {
                let operands = expression.operands.iter().map(|(ty, operand)| self.unfold(types, *ty, operand));
                let operands: Vec<Value> = operands.collect();
                self.push(expression.op.clone(), ty, &operands)
            }
            Constant::Members(members) if !constant.is_immediate(types, ty) => {
                let empty = self.function.constant(ty, Constant::Poison);
                types.typed(ty, members).enumerate().fold(empty, |whole, (index, (_, inner, member))| {
                    let member = self.unfold(types, inner, member);
                    match ty.is_vector() {
                        true => self.with_lane(whole, index, member),
                        false => self.push(Op::InsertValue { path: Arc::new([index as u32]) }, ty, &[whole, member]),
                    }
                })
            }
            _ => self.function.constant(ty, constant.clone()),
        }
    }
}
