//! Calls, invokes and statepoints.

use std::ops::Range;

use crate::{Attributes, Intrinsic, Symbol, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(Symbol),
    /// The address is the last operand.
    Indirect,
    /// Needs no symbol; the printer declares those in use.
    Intrinsic(Intrinsic),
}

/// A call's operands are its arguments, then each bundle's operands, then an indirect callee.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: Callee,
    pub argument_count: u32,
    pub bundles: Vec<Bundle>,
    pub attributes: Attributes,
    /// Present if the call is wrapped in `llvm.experimental.gc.statepoint`. Its value is then a token.
    pub statepoint: Option<Statepoint>,
    /// Present if the call must give up its caller's frame. The `ret` of its result comes directly after it.
    pub tail: Option<TailCall>,
}

/// Why a call must use no stack. A `tail` that is only a hint is not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TailCall {
    /// `musttail`.
    Must,
    /// `tail`, in tail position, between functions whose convention guarantees it.
    Convention,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Statepoint {
    /// What the wrapped call returns.
    pub result: Type,
    pub id: u64,
    pub patch_bytes: u32,
    pub flags: u32,
}

impl Statepoint {
    /// The id that LLVM gives a statepoint that asks for none.
    pub const DEFAULT_ID: u64 = 0xABCD_EF00;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub tag: BundleTag,
    pub operand_count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BundleTag {
    Deopt,
    GcLive,
    /// On a copy that needs a write barrier: the destination's object, or null if it is outside the heap.
    Barrier,
    Other(Box<str>),
}

impl Call {
    pub fn new(callee: Callee, argument_count: usize) -> Call {
        let argument_count = argument_count as u32;
        let (bundles, attributes, statepoint, tail) = Default::default();
        Call { callee, argument_count, bundles, attributes, statepoint, tail }
    }

    /// Each bundle, with its positions among the call's operands.
    pub fn bundle_ranges(&self) -> impl Iterator<Item = (&BundleTag, Range<usize>)> {
        self.bundles.iter().scan(self.argument_count as usize, |next, bundle| {
            let start = std::mem::replace(next, *next + bundle.operand_count as usize);
            Some((&bundle.tag, start..*next))
        })
    }

    pub fn bundle_range(&self, tag: &BundleTag) -> Option<Range<usize>> {
        self.bundle_ranges().find(|(other, _)| *other == tag).map(|(_, range)| range)
    }
}
