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
    Other(Box<str>),
}

impl Call {
    pub fn new(callee: Callee, argument_count: usize) -> Call {
        let argument_count = argument_count as u32;
        Call { callee, argument_count, bundles: Vec::new(), attributes: Attributes::default(), statepoint: None }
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
