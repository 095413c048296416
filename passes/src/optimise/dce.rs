//! Removes the instructions that nothing with an effect depends on, cycles of phis among them.

use sidle_ir::edit::remove_unneeded;
use sidle_ir::{Context, Function};

use super::effects::{is_removable, small_laid_out_bytes};

pub fn remove_dead_code(context: &Context, function: &mut Function) {
    remove_unneeded(function, |function, value| {
        !is_removable(function, value) && small_laid_out_bytes(context, function, value).is_none()
    });
}
