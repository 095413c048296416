//! The instructions that give a wrong result if an address was taken before its object moved.

use rustc_hash::FxHashSet;
use sidle_ir::analysis::Cfg;
use sidle_ir::{BinaryOp, CastOp, Constant, Function, Op, Type, Value};

use super::classes::{Classes, picks_extreme};
use super::uses::is_accessed;
use super::{Address, Evidence, Offset, Uses};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    /// Subtracts or compares two addresses.
    Difference,
    /// Mixes two in another way that may cancel them, or passes both to a call.
    Pair,
    /// An `inttoptr` whose result points into the object again.
    Reference,
    /// Reads or writes the object through a plain pointer, or lets a callee do so.
    Access,
}

pub fn find(function: &Function, cfg: &Cfg, classes: &Classes, uses: &Uses) -> Vec<(Value, Sink)> {
    let addresses = |user: Value| function[user].operands.iter().filter_map(|operand| classes.get(operand));
    let is_reference = |value: Value| {
        function[value].op == Op::Cast(CastOp::IntToPtr)
            && function[value].ty == Type::REF
            && addresses(value).any(|address| points_into_object(address, value, uses))
    };
    // An immediate that is made from an address keeps its bits, and so must the address that it is compared with.
    let makes_immediate = |&value: &Value| match function[value].op {
        Op::Cast(CastOp::IntToPtr) => function[value].ty == Type::REF && !is_reference(value),
        Op::Gep { .. } => function.as_constant(function[value].operands[0]) == Some(&Constant::NULL),
        _ => false,
    };
    let frozen: FxHashSet<Value> = cfg
        .instructions(function)
        .filter(makes_immediate)
        .flat_map(addresses)
        .filter_map(|address| address.object)
        .collect();
    let is_pair = |user: Value| {
        let mut addresses = addresses(user);
        addresses.next().zip(addresses.next()).is_some_and(|(left, right)| {
            let is_frozen = |address: &Address| address.object.is_some_and(|object| frozen.contains(&object));
            let have_rates = left.rate.and(right.rate).is_some();
            // Two hashes of the same bits agree however old those are.
            let are_in_step = left.cast.is_some() && left.cast == right.cast && !have_rates;
            !are_in_step
                && (have_rates || left.evidence.max(right.evidence) > Evidence::None)
                && (left.object == right.object || !(is_frozen(left) || is_frozen(right)))
        })
    };
    let sink = |user: Value| {
        let data = &function[user];
        let is_accessed = |(position, operand): (usize, &Value)| {
            classes.contains_key(operand)
                && function[*operand].ty == Type::PTR
                && (is_accessed(data, position) || data.call().is_some())
        };
        match data.op {
            _ if is_reference(user) => Some(Sink::Reference),
            _ if data.operands.iter().enumerate().any(is_accessed) => Some(Sink::Access),
            _ if !is_pair(user) => None,
            Op::IntCompare(_) | Op::FloatCompare(_) => Some(Sink::Difference),
            Op::Binary(BinaryOp::Xor) => Some(Sink::Pair),
            Op::Binary(_) if !classes.contains_key(&user) => Some(Sink::Difference),
            Op::Call(_) if !picks_extreme(data.intrinsic()) => Some(Sink::Pair),
            _ => None,
        }
    };
    cfg.instructions(function).filter_map(|user| Some((user, sink(user)?))).collect()
}

/// If not, the result of the `inttoptr` is taken for an immediate.
fn points_into_object(address: &Address, cast: Value, uses: &Uses) -> bool {
    match address.offset {
        _ if uses.dereferenced.contains(cast) => true,
        Offset::Unknown => uses.compared.contains(cast) && !uses.escaping.contains(cast),
        _ => !address.is_tagged(),
    }
}
