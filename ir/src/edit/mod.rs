//! Changes to a function that several passes need.

mod blocks;
mod pads;
mod substitution;
mod variables;

pub use blocks::{case_target, drop_dead_edges, follow_constant, hand_over_successors, jump_to, redirect};
pub use blocks::{remove_blocks_outside, remove_unreachable_blocks, rename_predecessor, split_edge};
pub use pads::{caught_at, drop_unwind_edge, has_stray_caught, hoist_caught};
pub use substitution::{Substitution, remove_trivial_phis, remove_unneeded, trivial_phis};
pub use variables::{Variable, Variables};
