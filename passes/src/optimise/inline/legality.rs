//! Which bodies may be copied, and which calls may go.

use sidle_ir::{Context, Function, Linkage, Op, Symbol, Type, Value, ValueData};

use crate::optimise::effects::{is_left_alone, must_stay_single};
use crate::optimise::frame::has_special_parameter;
use crate::optimise::patterns::alloca_bytes;

/// The `llvm.*` functions that have an effect, but neither unwind nor ask about their caller's frame.
#[rustfmt::skip]
const PORTABLE_INTRINSICS: &[&str] = &[
    "assume", "debugtrap", "donothing", "expect", "lifetime", "masked", "memcpy", "memmove", "memset", "prefetch",
    "sideeffect", "trap", "ubsantrap",
];

/// Whether the body means the same in another frame, or in the next iteration of a loop. A weak definition's body does
/// not, since another may take its place.
pub fn has_portable_body(context: &Context, function: &Function) -> bool {
    let is_portable = |value: Value| match &function[value].op {
        Op::Alloca { .. } => {
            function[value].block == function.entry().into()
                && alloca_bytes(context, function, value).is_some()
                && function.carried_allocas.get(&value).is_none_or(|carried| carried.marker.is_none())
        }
        Op::Call(call) => {
            function[value].ty != Type::Token
                && !context.call_has(call, must_stay_single)
                && function[value].direct_callee().is_none_or(|callee| is_portable_callee(context, callee))
        }
        Op::LandingPad { .. } => true,
        _ => function[value].may_duplicate(),
    };
    context.signature(function.symbol).is_some_and(|it| !has_special_parameter(context, &it.attributes, &it.parameters))
        && !matches!(context.symbols[function.symbol].linkage, Linkage::Other(_))
        && function.instructions().all(is_portable)
}

fn is_portable_callee(context: &Context, callee: Symbol) -> bool {
    let Some(name) = context.symbols[callee].name.strip_prefix("llvm.") else { return true };
    name.split('.').next().is_some_and(|stem| PORTABLE_INTRINSICS.contains(&stem))
        || context.function_has(callee, |has| has.speculatable)
}

pub fn can_be_copied(context: &Context, function: &Function) -> bool {
    context.function_has(function.symbol, |has| !has.no_inline && !has.returns_twice)
        && !is_left_alone(context, function)
        && has_portable_body(context, function)
}

/// Whether the call itself asks for nothing that would be lost with it.
pub fn is_plain_call(context: &Context, function: &Function, call: Value, callee: Symbol) -> bool {
    function[call].call().zip(context.signature(callee)).is_some_and(|(details, signature)| {
        let (stated, own) = (&details.attributes, &signature.attributes);
        let copies_alike = |at: usize| stated.by_value(at).is_none_or(|ty| own.by_value(at) == Some(ty));
        details.bundles.is_empty()
            && !stated.returns_twice
            && (own.gc_leaf || !stated.gc_leaf)
            && signature.fits(function, call)
            && (0..signature.parameters.len()).all(copies_alike)
    })
}

/// Whether a plain call may also be replaced by a copy of its callee.
pub fn allows_inlining(context: &Context, function: &Function, call: Value, callee: Symbol) -> bool {
    is_plain_call(context, function, call, callee) && function[call].call().is_some_and(|it| !it.attributes.no_inline)
}

/// What all the landing pads of one function must agree in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handlers {
    personality: Option<Symbol>,
    exception: Type,
    /// They catch everything, so an invoke around them changes nothing for them.
    are_plain: bool,
}

impl Handlers {
    pub fn of(context: &Context, function: &Function) -> Option<Handlers> {
        let exception = function.instructions().find_map(|value| match function[value].op {
            Op::LandingPad { .. } => Some(function[value].ty),
            Op::Resume => Some(function[function[value].operands[0]].ty),
            _ => None,
        })?;
        Some(Handlers { personality: function.personality, exception, are_plain: context.has_plain_pads(function) })
    }

    /// Whether a callee's pads keep their meaning among a caller's, at a call or an invoke.
    pub fn fit_into(self, caller: Option<Handlers>, site: &ValueData) -> bool {
        let agree = |other: Handlers| (other.personality, other.exception) == (self.personality, self.exception);
        caller.is_none_or(agree) && (self.are_plain || !site.is_terminator())
    }
}
