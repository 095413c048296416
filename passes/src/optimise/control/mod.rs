//! The shape of the control-flow graph.

mod branches;
mod duplicate;
mod selects;
mod tidy;

pub use branches::{can_redirect, fold_terminator, is_impossible};
pub use duplicate::Duplicator;
pub use selects::form_selects;
pub use tidy::tidy;
