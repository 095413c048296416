//! Wrong choices of the stores that need a write barrier.

use sidle_ir::analysis::Cfg;
use sidle_ir::{Function, Intrinsic, Op, Type, Value};

/// Makes the barriers of some slots remember nothing.
fn leave_out(function: &mut Function, is_left_out: impl Fn(&Function, Value) -> bool) {
    for call in Vec::from_iter(function.instructions()) {
        if function[call].intrinsic() == Some(Intrinsic::Remember) && is_left_out(function, function[call].operands[0])
        {
            function[call].operands[1] = function.int(Type::I1, 0);
        }
    }
}

/// Only a store to an object's first slot keeps its barrier.
pub fn none_through_derived_pointers(function: &mut Function) {
    leave_out(function, |function, slot| matches!(function[slot].op, Op::Gep { .. }));
}

/// An object that the function allocated is taken to be young still, however many safepoints have passed.
pub fn elided_across_safepoints(function: &mut Function) {
    let cfg = Cfg::new(function);
    leave_out(function, |function, slot| {
        let source = |&pointer: &Value| match function[pointer].op {
            Op::Gep { .. } | Op::StatepointResult => Some(function[pointer].operands[0]),
            _ => function.relocated(&cfg, pointer),
        };
        std::iter::successors(Some(slot), source)
            .any(|value| function[value].intrinsic().is_some_and(Intrinsic::allocates))
    });
}
