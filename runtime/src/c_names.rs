//! Tells the compiler which names C's libraries have.

use std::sync::Arc;

use sidle_jit::{CNames, Library};
use sidle_vm::Libraries;

pub fn of(libraries: Arc<Libraries>) -> CNames {
    Arc::new(move |name| {
        libraries
            .find(name)
            .map(|it| if it.is_standard { Library::Standard } else { Library::Linked { is_weak: it.is_weak } })
    })
}
