//! What the reader knows about a function from its name alone.

use super::attributes::understand;
use crate::vocabulary::keywords::{RELOCATE, RESULT, STATEPOINT};
use crate::vocabulary::{Kind, Row, Treatment};
use crate::{Attributes, Intrinsic};

const PREFIX: &str = "llvm.";

/// A callee that does not become a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Intrinsic(Intrinsic),
    Statepoint,
    Relocate,
    Result,
    /// Only states metadata, which is dropped, so its calls are too.
    Annotation,
    /// It may be declared, but not called.
    Refused,
}

pub fn known(name: &str) -> Option<Known> {
    let stem = match name.strip_prefix(PREFIX).map(|rest| Kind::Intrinsic.stem(rest)) {
        None => Kind::OwnIntrinsic.row(name).map(|_| name)?,
        Some(Some((stem, Row { treatment: Treatment::Understood, .. }))) => &name[..PREFIX.len() + stem.len()],
        Some(Some((_, Row { treatment: Treatment::Carried | Treatment::Unrunnable, .. }))) => return None,
        Some(Some((_, Row { treatment: Treatment::Dropped, .. }))) => return Some(Known::Annotation),
        Some(Some((_, Row { treatment: Treatment::Refused, .. })) | None) => return Some(Known::Refused),
    };
    match stem {
        STATEPOINT => Some(Known::Statepoint),
        RELOCATE => Some(Known::Relocate),
        RESULT => Some(Known::Result),
        _ => Intrinsic::NAMES.iter().find(|(_, name)| *name == stem).map(|&(intrinsic, _)| Known::Intrinsic(intrinsic)),
    }
}

/// Adds the attributes that LLVM gives an `llvm.*` declaration.
pub fn add_implied_attributes(name: &str, attributes: &mut Attributes) {
    if let Some((_, row)) = name.strip_prefix(PREFIX).and_then(|rest| Kind::Intrinsic.stem(rest)) {
        row.implied.iter().for_each(|word| understand(attributes, word));
    }
}
