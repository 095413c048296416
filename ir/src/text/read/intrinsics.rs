//! What the reader knows about a function from its name alone.

use super::attributes::understand;
use crate::text::keywords::{RELOCATE, RESULT, STATEPOINT};
use crate::{Attributes, Intrinsic};

/// A callee that does not become a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Intrinsic(Intrinsic),
    Statepoint,
    Relocate,
    Result,
    /// Only states metadata, which is dropped, so its calls are too.
    Annotation,
}

const NOT_CALLS: [(Known, &str); 5] = [
    (Known::Statepoint, STATEPOINT),
    (Known::Relocate, RELOCATE),
    (Known::Result, RESULT),
    (Known::Annotation, "llvm.dbg"),
    (Known::Annotation, "llvm.experimental.noalias.scope.decl"),
];

pub fn known(name: &str) -> Option<Known> {
    let intrinsics = Intrinsic::NAMES.into_iter().map(|(intrinsic, stem)| (Known::Intrinsic(intrinsic), stem));
    let names = |stem: &str| match suffix(name, stem) {
        // `llvm.memcpy.inline` and `llvm.memcpy.element.unordered.atomic` are intrinsics of their own.
        Some(suffix) if stem.starts_with("llvm.") => !suffix.starts_with(".inline") && !suffix.starts_with(".element"),
        other => other == Some(""),
    };
    intrinsics.chain(NOT_CALLS).find(|&(_, stem)| names(stem)).map(|(known, _)| known)
}

/// What follows `stem` in `name`, if that is nothing or more dotted parts.
fn suffix<'a>(name: &'a str, stem: &str) -> Option<&'a str> {
    name.strip_prefix(stem).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Attributes, and the intrinsics that have them whatever their declarations say.
const IMPLIED: [(&str, &str); 10] = [
    (
        "readnone nounwind willreturn speculatable",
        "acos asin atan atan2 bitreverse bswap canonicalize copysign cosh ctlz ctpop cttz exp10 exp2 fma fmuladd \
         fptoui.sat frexp fshl fshr is.fpclass ldexp llrint llround log10 log2 lrint lround maximum maximumnum minimum \
         minimumnum nearbyint objectsize powi ptrmask rint round roundeven sadd scmp sinh smul.fix \
         smul.with.overflow sshl.sat ssub strip.invariant.group tan tanh threadlocal.address trunc uadd ucmp umul.fix \
         umul.with.overflow ushl.sat usub vector.reduce vscale",
    ),
    ("readnone nounwind willreturn", "donothing eh.typeid.for expect sdiv.fix ssa.copy stepvector udiv.fix"),
    (
        "inaccessiblememonly nounwind willreturn",
        "allow assume experimental.widenable.condition launder.invariant.group pseudoprobe sideeffect",
    ),
    ("inaccessiblememonly nounwind willreturn strictfp", "experimental.constrained"),
    ("inaccessiblememonly nounwind noreturn cold", "trap ubsantrap"),
    ("inaccessiblemem_or_argmemonly nounwind willreturn", "prefetch"),
    ("argmemonly readonly nounwind willreturn", "masked.expandload masked.load"),
    ("argmemonly nounwind willreturn", "invariant lifetime masked.compressstore masked.store memcpy memmove memset"),
    ("readonly nounwind willreturn", "masked.gather"),
    ("nounwind willreturn", "masked.scatter stackrestore stacksave va_copy va_end va_start"),
];

/// Adds the attributes that LLVM gives an `llvm.*` declaration.
pub fn add_implied_attributes(name: &str, attributes: &mut Attributes) {
    let Some(name) = name.strip_prefix("llvm.") else { return };
    let row = IMPLIED.iter().find(|(_, stems)| stems.split(' ').any(|stem| suffix(name, stem).is_some()));
    for word in row.iter().flat_map(|(words, _)| words.split(' ')) {
        understand(attributes, word);
    }
}
