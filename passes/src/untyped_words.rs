//! References that are copied under another type.
//!
//! LLVM makes a copy of eight bytes a load and a store of an `i64`, or of whatever a union's first member is, and may then
//! keep the word in a register for long, or fill a vector with it. A front end that gives alias classes knows its types.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::reachable;
use sidle_ir::{CastOp, Function, Op, Type, Value};

/// Whether each lane could hold a reference, though none is one by its type.
pub fn is_word(ty: Type) -> bool {
    [Type::I64, Type::F64, Type::PTR].iter().any(|word| word.lane() == ty.lane())
}

/// The pointer through which this reads such words.
pub fn read_through(function: &Function, value: Value) -> Option<Value> {
    let data = &function[value];
    let is_untyped = match data.op {
        Op::Load(access) | Op::AtomicUpdate { access, .. } => access.class.is_none(),
        _ => false,
    };
    (is_untyped && is_word(data.ty)).then(|| data.operands[0])
}

pub fn is_read_from_object(function: &Function, value: Value) -> bool {
    read_through(function, value).is_some_and(|pointer| function[pointer].ty == Type::REF)
}

/// The words that this writes as they are, and where.
pub fn written(function: &Function, write: Value) -> Option<(Value, Value)> {
    let is_untyped = match function[write].op {
        Op::AtomicUpdate { operation, access } => operation == "xchg" && access.class.is_none(),
        Op::Store(access) => access.class.is_none(),
        _ => true,
    };
    function[write].stored_and_pointer().filter(|&(word, _)| is_untyped && is_word(function[word].ty))
}

/// The operands whose words this gives unchanged.
pub fn carried(function: &Function, value: Value) -> &[Value] {
    let data = &function[value];
    match data.op {
        _ if !is_word(data.ty) => &[],
        Op::Cast(CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr) => {
            let from = function[data.operands[0]].ty;
            if is_word(from) && from.is_vector() == data.ty.is_vector() { &data.operands } else { &[] }
        }
        Op::Gep { .. } => &[],
        _ => data.inputs(),
    }
}

/// The sources, and all that carries their words.
pub fn carriers(function: &Function, is_source: impl Fn(Value) -> bool) -> EntitySet<Value> {
    let sources = Vec::from_iter(function.instructions().filter(|&value| is_source(value)));
    let mut users = SecondaryMap::<Value, Vec<Value>>::new();
    for user in function.instructions().take_while(|_| !sources.is_empty()) {
        carried(function, user).iter().for_each(|&word| users[word].push(user));
    }
    reachable(sources, |value| &users[value])
}
