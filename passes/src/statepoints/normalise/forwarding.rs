//! Calls that hand back the pointer that they are given, perhaps with some bits cleared.
//!
//! The result of any other call is a base. These are replaced by instructions that the analyses can follow.

use sidle_ir::edit::Substitution;
use sidle_ir::{BinaryOp, CastOp, Context, Function, Op, Type, Value, ValueData};

use crate::statepoints::insertions::Insertions;
use crate::word::clears_only_tag;

/// Each returns its first argument.
const COPIES: [&str; 5] = [
    "llvm.launder.invariant.group",
    "llvm.strip.invariant.group",
    "llvm.ssa.copy",
    "llvm.ptr.annotation",
    "llvm.preserve.union.access.index",
];

enum Forwarding {
    Copy,
    Mask,
}

fn forwarding(context: &Context, function: &Function, call: Value) -> Option<Forwarding> {
    let data = &function[call];
    let name = (data.ty.is_relocatable() && !data.is_terminator()).then(|| context.callee_name(data))?;
    match *data.arguments() {
        [pointer, ..] if function[pointer].ty != data.ty => None,
        [_, mask] if name.starts_with("llvm.ptrmask") => {
            function[mask].ty.lane().filter(|&lane| data.ty.with_lane(lane) == function[mask].ty)?;
            function[mask].ty.int_bits().map(|_| Forwarding::Mask)
        }
        [_, ..] => COPIES.iter().any(|stem| name.starts_with(stem)).then_some(Forwarding::Copy),
        [] => None,
    }
}

pub fn forwards(context: &Context, function: &Function, value: Value) -> bool {
    forwarding(context, function, value).is_some() || tied_input(function, value).is_some()
}

pub fn expand_intrinsics(context: &Context, function: &mut Function) {
    let calls = function.instructions().filter_map(|call| Some((call, forwarding(context, function, call)?)));
    let (mut insertions, mut results) = (Insertions::default(), Substitution::default());
    for (call, forwarding) in calls.collect::<Vec<_>>() {
        match forwarding {
            // In code that cannot run, a call may be its own argument.
            Forwarding::Copy if results.resolve(function[call].operands[0]) == call => {}
            Forwarding::Copy => results.replace(call, function[call].operands[0]),
            Forwarding::Mask => expand_mask(function, call, &mut insertions),
        }
    }
    insertions.apply(function);
    results.apply(function);
}

/// Clearing only a tag leaves a base a base. That is what a round trip through an integer says.
fn expand_mask(function: &mut Function, call: Value, insertions: &mut Insertions) {
    let (pointer, mask) = (function[call].operands[0], function[call].operands[1]);
    let ty = function[mask].ty;
    let clears_tag = ty == Type::I64 && function.as_int(mask).is_some_and(clears_only_tag);
    let mut add = |op, operands: &[Value]| insertions.add(function, call, call, ValueData::new(op, ty, operands));
    let bits = add(Op::Cast(CastOp::PtrToInt), &[pointer]);
    let masked = add(Op::Binary(BinaryOp::And), &[bits, mask]);
    let (op, operands) = match clears_tag {
        true => (Op::Cast(CastOp::IntToPtr), vec![masked]),
        false => (Op::Gep { element: Type::I8 }, vec![pointer, add(Op::Binary(BinaryOp::Sub), &[masked, bits])]),
    };
    (function[call].op, function[call].operands) = (op, operands.into());
}

/// Gives the users of an output of empty assembly the input that it is tied to. The assembly stays, as a barrier.
pub fn bypass_assembly(function: &mut Function) {
    let mut tied = Substitution::default();
    for output in function.instructions() {
        tied_input(function, output).into_iter().for_each(|input| tied.replace(output, input));
    }
    if tied.is_empty() {
        return;
    }
    for user in function.instructions().collect::<Vec<_>>() {
        for operand in &mut function[user].operands {
            *operand = tied.resolve(*operand);
        }
    }
}

/// For each output of inline assembly that is a result, the position of the argument that is tied to it. An output in
/// memory (`=*`) is no result, and takes an argument as an input does.
pub fn tied_inputs(constraints: &str) -> impl Iterator<Item = Option<usize>> {
    let operands = || constraints.split(',').filter(|constraint| !constraint.starts_with('~'));
    let is_result = |constraint: &str| constraint.starts_with('=') && !constraint.contains('*');
    let results = operands().enumerate().filter(move |(_, constraint)| is_result(constraint));
    results.map(move |(number, _)| operands().filter(|it| !is_result(it)).position(|input| input.parse() == Ok(number)))
}

/// The input that a reference comes from, if it is an output of empty assembly.
fn tied_input(function: &Function, value: Value) -> Option<Value> {
    let (call, output) = match &function[value].op {
        _ if !function[value].ty.is_relocatable() => return None,
        Op::ExtractValue { path } => (function[value].operands[0], *path.first()? as usize),
        _ => (value, 0),
    };
    let (_, constraints) = function.assembly(call).filter(|(template, _)| template.trim().is_empty())?;
    let position = tied_inputs(constraints).nth(output)??;
    function[call].arguments().get(position).copied().filter(|&input| function[input].ty == function[value].ty)
}
