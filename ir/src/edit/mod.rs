//! Changes to a function that several passes need.

mod blocks;
mod substitution;
mod variables;

pub use blocks::{case_target, drop_dead_edges, follow_constant, hand_over_successors, jump_to, redirect};
pub use blocks::{remove_blocks_outside, remove_unreachable_blocks, rename_predecessor, split_edge};
pub use substitution::{Substitution, remove_trivial_phis, remove_unneeded, trivial_phis};
pub use variables::{Variable, Variables};
