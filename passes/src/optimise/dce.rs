//! Removes the instructions that nothing with an effect depends on, cycles of phis among them.

use sidle_ir::edit::remove_unneeded;
use sidle_ir::{Context, Function};

use super::effects::is_removable;

pub fn remove_dead_code(_: &Context, function: &mut Function) {
    remove_unneeded(function, |function, value| !is_removable(function, value));
}
