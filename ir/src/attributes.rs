//! What is stated about a function or a call.

/// The memory that a call may touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryUse {
    None,
    Read,
    #[default]
    ReadWrite,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// `"gc-leaf-function"`: reaches no safepoint, so a call to it is none.
    pub gc_leaf: bool,
    pub no_return: bool,
    pub cold: bool,
    pub no_inline: bool,
    pub always_inline: bool,
    pub memory: MemoryUse,
}
