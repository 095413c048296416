//! From IR in which references never move to IR in which every safepoint says what it moves.
//!
//! `polls` adds safepoints to loops, `rewrite` makes each safepoint a statepoint with relocates, and `verifier` checks
//! the result without using any of the rewrite's analyses. `rules` refuses input that no rewrite could make safe.
//! `marks` and `foreign` mend what other compilers' output says or leaves out. `docs/statepoints.md` gives the reasons.

mod addresses;
mod bases;
mod c_library;
mod callees;
mod components;
mod foreign;
mod insertions;
mod marks;
mod normalise;
mod offsets;
mod polls;
mod provenance;
mod rewrite;
mod rules;
mod shelve;
mod verifier;

pub use marks::correct_marks;
pub(crate) use normalise::cast_words_early;
pub(crate) use polls::{place_polls, place_polls_everywhere};
pub use rewrite::keep_addresses_current;
pub(crate) use rewrite::{rewrite_all, rewrite_unless_in_statepoint_form};
pub use rules::{Violation, check_rewritable, check_rules};
pub(crate) use shelve::shelve_crowds;
pub use verifier::{IllegalUse, verify};
