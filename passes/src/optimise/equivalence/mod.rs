//! What the passes that look for equal values share: when two instructions compute the same, and what branches tell.

mod conditions;
mod key;

use sidle_ir::analysis::memory::memory_use;
use sidle_ir::{Context, Function, MemoryUse, Op, Type, Value};

pub use conditions::{Conditions, Fact, decide, facts_on_edge, is_exact_constant};
pub use key::Key;

use super::effects::{is_pure, is_real_call};

/// How an instruction can be redundant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Phi,
    Pure,
    Load,
    /// An `immutable` store is never one: it stays, beside its allocation.
    Store,
    /// A call that changes no memory. It may never return, so only an equal call before it can stand for it.
    Call,
    Opaque,
}

impl Role {
    pub fn of(context: &Context, function: &Function, value: Value) -> Role {
        match &function[value].op {
            Op::Phi => Role::Phi,
            Op::Load(access) if access.is_plain() => Role::Load,
            Op::Store(access) if access.is_plain() && !access.immutable => Role::Store,
            _ if is_pure(function, value) => Role::Pure,
            _ if is_repeatable_call(context, function, value) => Role::Call,
            _ => Role::Opaque,
        }
    }
}

/// A call that gives a reference may have allocated it, and one that never returns is a trap with its own place.
fn is_repeatable_call(context: &Context, function: &Function, value: Value) -> bool {
    let data = &function[value];
    is_real_call(data)
        && !data.is_terminator()
        && !data.is_tail_call()
        && memory_use(context, function, value) != MemoryUse::ReadWrite
        && data.ty != Type::Token
        && !context.types.holds_references(data.ty)
        && data.call().is_some_and(|call| {
            call.bundles.is_empty()
                && !context.call_has(call, |has| {
                    has.no_return || has.convergent || has.strict_fp || has.no_alias_result || has.has_word("nomerge")
                })
        })
}
