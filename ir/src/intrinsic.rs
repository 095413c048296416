//! The callees whose meaning the compiler knows. Any other, `llvm.*` included, is an ordinary declaration.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `ref (i64 refs, i64 bytes)`: a zeroed object of `refs` traced slots, then `bytes` untraced bytes.
    Alloc,
    /// `ref (i64 tag, i64 refs, i64 bytes)`: the same with a 16-bit tag. The arguments are constants, and the payload
    /// has at most 255 words.
    AllocTagged,
    /// `ref (i64 length)`: an array of null references. A length that is negative or too large is out of memory.
    AllocRefs,
    /// `ref (i64 length)`: an array of zeroed, untraced words.
    AllocWords,
    /// `ref (i64 length)`: an array of zeroed bytes.
    AllocBytes,
    /// `ref (i64 length)`: an array of unspecified bytes, padded with zeroes to a whole word.
    AllocBytesUnzeroed,
    /// `i64 (ref)`: an array's length.
    Length,
    /// `i64 (ref)`: the tag of an object from `AllocTagged`, or of a static one.
    Tag,
    /// `void ()`: lets the collector stop this thread, and checks the stack.
    Poll,
    /// `void (ref)`: a use that no pass removes.
    KeepAlive,
    /// `i64 (i64 offset)`: a word of the thread context, at a constant offset. For barriers.
    ContextWord,
    /// `void (i64 slot)`: appends an address to the thread's buffer of remembered slots. For barriers.
    Remember,

    /// `ref (ref)`: the base of a derived pointer. The statepoint rewrite replaces it.
    PointerBase,
    /// `i64 (ref)`: a derived pointer's distance from its base. The statepoint rewrite replaces it.
    PointerOffset,
    /// `void (destination, source, length, i1 volatile)`, on untraced bytes.
    Memcpy,
    Memmove,
    /// `void (destination, i8, length, i1 volatile)`, on untraced bytes.
    Memset,

    Sqrt,
    Fabs,
    Floor,
    Ceil,
    Sin,
    Cos,
    Exp,
    Log,
    Pow,
    /// The lesser float, or the one that is a number.
    MinNum,
    MaxNum,
    /// Float to integer: truncates, saturates, and gives 0 for NaN.
    FpToSiSat,
    SMin,
    SMax,
    UMin,
    UMax,
    /// `(integer, i1 the minimum is poison)`.
    Abs,
}

impl Intrinsic {
    /// Each intrinsic with its name, less the type suffixes that LLVM's carry.
    pub const NAMES: [(Intrinsic, &str); 34] = [
        (Intrinsic::Alloc, "sidle_alloc"),
        (Intrinsic::AllocTagged, "sidle_alloc_tagged"),
        (Intrinsic::AllocRefs, "sidle_alloc_refs"),
        (Intrinsic::AllocWords, "sidle_alloc_words"),
        (Intrinsic::AllocBytes, "sidle_alloc_bytes"),
        (Intrinsic::AllocBytesUnzeroed, "sidle_alloc_bytes_unzeroed"),
        (Intrinsic::Length, "sidle_length"),
        (Intrinsic::Tag, "sidle_tag"),
        (Intrinsic::Poll, "sidle_poll"),
        (Intrinsic::KeepAlive, "sidle_keep_alive"),
        (Intrinsic::ContextWord, "sidle.context"),
        (Intrinsic::Remember, "sidle.remember"),
        (Intrinsic::PointerBase, "llvm.experimental.gc.get.pointer.base"),
        (Intrinsic::PointerOffset, "llvm.experimental.gc.get.pointer.offset"),
        (Intrinsic::Memcpy, "llvm.memcpy"),
        (Intrinsic::Memmove, "llvm.memmove"),
        (Intrinsic::Memset, "llvm.memset"),
        (Intrinsic::Sqrt, "llvm.sqrt"),
        (Intrinsic::Fabs, "llvm.fabs"),
        (Intrinsic::Floor, "llvm.floor"),
        (Intrinsic::Ceil, "llvm.ceil"),
        (Intrinsic::Sin, "llvm.sin"),
        (Intrinsic::Cos, "llvm.cos"),
        (Intrinsic::Exp, "llvm.exp"),
        (Intrinsic::Log, "llvm.log"),
        (Intrinsic::Pow, "llvm.pow"),
        (Intrinsic::MinNum, "llvm.minnum"),
        (Intrinsic::MaxNum, "llvm.maxnum"),
        (Intrinsic::FpToSiSat, "llvm.fptosi.sat"),
        (Intrinsic::SMin, "llvm.smin"),
        (Intrinsic::SMax, "llvm.smax"),
        (Intrinsic::UMin, "llvm.umin"),
        (Intrinsic::UMax, "llvm.umax"),
        (Intrinsic::Abs, "llvm.abs"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn allocates(self) -> bool {
        use Intrinsic::*;
        matches!(self, Alloc | AllocTagged | AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed)
    }

    pub fn is_safepoint(self) -> bool {
        self.allocates() || self == Intrinsic::Poll
    }

    /// Whether the result depends only on the arguments, and an unused call may go. `Length` and `Tag` read a header,
    /// so they still may not run ahead of the test that guards them.
    pub fn is_pure(self) -> bool {
        use Intrinsic::*;
        !self.is_safepoint() && !matches!(self, KeepAlive | ContextWord | Remember | Memcpy | Memmove | Memset)
    }
}

#[cfg(test)]
mod tests {
    use super::Intrinsic;

    #[test]
    fn names_are_in_declaration_order() {
        for (position, (intrinsic, _)) in Intrinsic::NAMES.into_iter().enumerate() {
            assert_eq!(intrinsic as usize, position);
        }
    }
}
