//! From IR in which references never move to IR in which every safepoint says what it moves.
//!
//! `polls` adds safepoints to loops, `rewrite` makes each safepoint a statepoint with relocates, and `verifier` checks
//! the result without using any of the rewrite's analyses. `rules` refuses input that no rewrite could make safe.
//! `marks` and `foreign` mend what other compilers' output says or leaves out. `docs/statepoints.md` gives the reasons.

mod addresses;
mod bases;
mod c_calls;
mod c_library;
mod callees;
mod components;
mod demote;
mod follow_words;
mod foreign;
mod insertions;
mod marks;
mod normalise;
mod offsets;
mod polls;
mod provenance;
mod rewrite;
mod rules;
mod verifier;

pub use c_calls::Supplier;
pub(crate) use c_calls::mark_c_calls;
pub(crate) use callees::Callees;
pub(crate) use demote::demote_long_lived_values;
pub use follow_words::follow_words;
pub(crate) use foreign::reopen;
pub use marks::correct_marks;
pub(crate) use normalise::{cast_all_words_early, tied_inputs};
pub(crate) use polls::{place_polls, reopen_where_needed};
pub use rewrite::keep_addresses_current;
pub(crate) use rewrite::rewrite_module;
pub use rules::{Violation, check_rewritable, check_rules};
pub use verifier::{IllegalUse, verify};
