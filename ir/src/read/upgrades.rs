//! Brings the older forms of the intrinsics that run up to date, as LLVM does. The others are printed as they are read,
//! and LLVM upgrades them then.

use super::Reader;
use super::call::{CallSite, Target};
use super::intrinsics::Known;
use crate::{Intrinsic, Type};

/// Where `memcpy`, `memmove` and `memset` took their alignment, which is only a promise.
const ALIGNMENT_POSITION: usize = 3;

impl Reader<'_> {
    pub fn upgrade_call(&mut self, site: &mut CallSite) {
        use Intrinsic::{LeadingZeroes, Memcpy, Memmove, Memset, TrailingZeroes};
        match (site.target, &site.arguments[..]) {
            (Target::Known(Known::Intrinsic(Memcpy | Memmove | Memset)), &[_, _, _, alignment, _])
                if self.type_of(alignment) == Type::I32 =>
            {
                site.arguments.remove(ALIGNMENT_POSITION);
                site.attributes.carried.parameters.retain(|&(position, _)| position < ALIGNMENT_POSITION);
                site.stated = None;
            }
            // These had no second argument, and were defined for zero.
            (Target::Known(Known::Intrinsic(LeadingZeroes | TrailingZeroes)), [_]) => {
                site.arguments.push(self.body.function.int(Type::I1, 0));
                site.stated = None;
            }
            _ => {}
        }
    }
}
