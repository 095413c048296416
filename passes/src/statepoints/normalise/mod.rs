//! Brings every reference out into the open, as a scalar or vector SSA value that the analyses can follow.

mod aggregates;
mod allocas;
mod forwarding;
mod invokes;
mod shapes;
mod words;

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, drop_dead_edges, remove_trivial_phis};
use sidle_ir::{Context, Function};

pub use allocas::promote_all;
pub use forwarding::tied_inputs;
pub use shapes::Shapes;
pub use words::cast_all_words_early;

/// Afterwards every block is reachable, no phi merges only one value, each successor of an invoke has no other
/// predecessor, and an aggregate that holds references lives only next to the instruction that makes or takes it whole.
pub fn normalise(context: &Context, function: &mut Function) -> Cfg {
    let mut cfg = drop_dead_edges(function);
    remove_trivial_phis(function, &cfg, Substitution::default());
    if invokes::isolate_edges(function, &cfg) {
        cfg = Cfg::new(function);
    }
    if function.instructions().any(|value| forwarding::forwards(context, function, value)) {
        forwarding::expand_intrinsics(context, function);
        forwarding::bypass_assembly(function);
    }
    aggregates::split(&context.types, function, &cfg);
    allocas::promote_where_needed(context, function, &cfg);
    super::addresses::cast_offsets_from_null(&context.types, function, &cfg);
    words::cast_words_early(context, function);
    cfg
}

/// Whether references may hide from the analyses until [`normalise`] has run.
pub fn hides_references(context: &Context, function: &Function) -> bool {
    let types = &context.types;
    function.instructions().any(|value| {
        aggregates::must_split(types, function[value].ty)
            || context.is_root(&function[value])
            || forwarding::forwards(context, function, value)
    })
}
