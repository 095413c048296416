//! Changes to a function that several passes need.

mod blocks;
mod substitution;
mod variables;

pub use blocks::{remove_unreachable_blocks, rename_predecessor, split_edge};
pub use substitution::{Substitution, trivial_phis};
pub use variables::{Variable, Variables};
