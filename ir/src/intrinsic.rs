//! The callees whose meaning the compiler knows. Any other, `llvm.*` included, is an ordinary declaration.

use crate::Type;

/// What an intrinsic does, as far as any analysis asks. None unwinds or enters compiled code. One that fits no kind needs
/// a new kind, and then `effects.rs` does not compile until it says what that does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicKind {
    /// Allocates a zeroed object. The last two arguments count its traced slots and its untraced bytes.
    NewRecord,
    /// Allocates an array. The argument is its length.
    NewArray { element: Type, zeroed: bool },
    /// Allocates a zeroed object. The arguments are the address of its layout, and its length.
    NewLaidOut,
    /// Reads the part of an object's header that never changes. The argument must be a base.
    ReadHeader,
    /// A safepoint, and nothing else.
    Poll,
    /// Keeps its argument's object alive, and nothing else.
    KeepAlive,
    /// Reads or changes the runtime's state for this thread, quickly, and follows no reference.
    ThreadState,
    /// Gives the value that the last landing pad caught.
    Caught,
    /// Gives a derived pointer's base or its offset.
    BaseQuery,
    /// Copies bytes. The arguments start with the destination, the source and the length.
    Copy,
    /// Sets bytes. The arguments start with the destination, the byte and the length.
    Fill,
    /// A quick function from numbers to a number, which cannot trap.
    Arithmetic,
}

/// Declares each intrinsic with its name and its kind, so that none can lack either.
macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $kind:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic { $($(#[$doc])* $variant,)* }

        impl Intrinsic {
            /// Each intrinsic with its name, less the type suffixes that LLVM's carry.
            pub const NAMES: [(Intrinsic, &str); [$($name),*].len()] = [$((Intrinsic::$variant, $name)),*];

            #[inline]
            pub fn kind(self) -> IntrinsicKind {
                use IntrinsicKind::*;
                match self { $(Intrinsic::$variant => $kind,)* }
            }
        }
    };
}

intrinsics! {
    /// `ref (i64 refs, i64 bytes)`: a zeroed object of `refs` traced slots, then `bytes` untraced bytes.
    Alloc = "sidle_alloc", NewRecord;
    /// `ref (i64 tag, i64 refs, i64 bytes)`: the same with a 16-bit tag. The arguments are constants, and the payload
    /// has at most 255 words.
    AllocTagged = "sidle_alloc_tagged", NewRecord;
    /// `ref (i64 length)`: an array of null references. A length that is negative or too large is out of memory.
    AllocRefs = "sidle_alloc_refs", NewArray { element: Type::REF, zeroed: true };
    /// `ref (i64 length)`: an array of zeroed, untraced words.
    AllocWords = "sidle_alloc_words", NewArray { element: Type::I64, zeroed: true };
    /// `ref (i64 length)`: an array of zeroed bytes.
    AllocBytes = "sidle_alloc_bytes", NewArray { element: Type::I8, zeroed: true };
    /// `ref (i64 length)`: an array of unspecified bytes, padded with zeroes to a whole word.
    AllocBytesUnzeroed = "sidle_alloc_bytes_unzeroed", NewArray { element: Type::I8, zeroed: false };
    /// `ref (ptr layout, i64 length)`: a zeroed object with that layout. It traps if the layout is malformed.
    AllocLayout = "sidle_alloc_layout", NewLaidOut;
    /// `ptr (ref)`: the layout of an object; null for one that has none, and for an immediate.
    Layout = "sidle_layout", ReadHeader;
    /// `i64 (ref)`: the length of an array, or of an object with a layout.
    Length = "sidle_length", ReadHeader;
    /// `i64 (ref)`: the tag of an object from `AllocTagged`, or of a static one.
    Tag = "sidle_tag", ReadHeader;
    /// `void ()`: lets the collector stop this thread, and checks the stack.
    Poll = "sidle_poll", Poll;
    /// `void (ref)`: a use that no pass removes.
    KeepAlive = "sidle_keep_alive", KeepAlive;
    /// `ref ()`: what was thrown to the landing pad that it follows.
    Caught = "sidle_caught", Caught;
    /// `i64 (i64 offset)`: a word of the thread context, at a constant offset. For barriers.
    ContextWord = "sidle.context", ThreadState;
    /// `void (ref slot, i1, i1, i1)`: if all three hold, appends the slot to the thread's buffer. For barriers.
    Remember = "sidle.remember", ThreadState;
    /// `ref (ref)`: the base of a derived pointer. The statepoint rewrite replaces it.
    PointerBase = "llvm.experimental.gc.get.pointer.base", BaseQuery;
    /// `i64 (ref)`: a derived pointer's distance from its base. The statepoint rewrite replaces it.
    PointerOffset = "llvm.experimental.gc.get.pointer.offset", BaseQuery;
    /// `void (destination, source, length, i1 volatile)`, on untraced bytes.
    Memcpy = "llvm.memcpy", Copy;
    Memmove = "llvm.memmove", Copy;
    /// `void (destination, i8, length, i1 volatile)`, on untraced bytes.
    Memset = "llvm.memset", Fill;
    Sqrt = "llvm.sqrt", Arithmetic;
    Fabs = "llvm.fabs", Arithmetic;
    Floor = "llvm.floor", Arithmetic;
    Ceil = "llvm.ceil", Arithmetic;
    Sin = "llvm.sin", Arithmetic;
    Cos = "llvm.cos", Arithmetic;
    Exp = "llvm.exp", Arithmetic;
    Log = "llvm.log", Arithmetic;
    Pow = "llvm.pow", Arithmetic;
    Tan = "llvm.tan", Arithmetic;
    Asin = "llvm.asin", Arithmetic;
    Acos = "llvm.acos", Arithmetic;
    Atan = "llvm.atan", Arithmetic;
    Atan2 = "llvm.atan2", Arithmetic;
    Sinh = "llvm.sinh", Arithmetic;
    Cosh = "llvm.cosh", Arithmetic;
    Tanh = "llvm.tanh", Arithmetic;
    Exp2 = "llvm.exp2", Arithmetic;
    Log2 = "llvm.log2", Arithmetic;
    Log10 = "llvm.log10", Arithmetic;
    Fma = "llvm.fma", Arithmetic;
    /// The lesser float, or the one that is a number.
    MinNum = "llvm.minnum", Arithmetic;
    MaxNum = "llvm.maxnum", Arithmetic;
    /// Float to integer: truncates, saturates, and gives 0 for NaN.
    FpToSiSat = "llvm.fptosi.sat", Arithmetic;
    SMin = "llvm.smin", Arithmetic;
    SMax = "llvm.smax", Arithmetic;
    UMin = "llvm.umin", Arithmetic;
    UMax = "llvm.umax", Arithmetic;
    /// `(integer, i1 the minimum is poison)`.
    Abs = "llvm.abs", Arithmetic;
    /// `(integer, i1 zero is poison)`.
    LeadingZeroes = "llvm.ctlz", Arithmetic;
    TrailingZeroes = "llvm.cttz", Arithmetic;
    SwapBytes = "llvm.bswap", Arithmetic;
    /// `(high, low, count)`: shifts the two as one number, by the count modulo their width, and gives the high half.
    FunnelLeft = "llvm.fshl", Arithmetic;
    /// The same to the right, and gives the low half.
    FunnelRight = "llvm.fshr", Arithmetic;
    /// `i1 (i64, i64)`: whether the signed sum does not fit. The sum itself is a plain `add`, which passes see through.
    AddOverflows = "sidle.sadd.overflows", Arithmetic;
    SubOverflows = "sidle.ssub.overflows", Arithmetic;
    MulOverflows = "sidle.smul.overflows", Arithmetic;
    /// `i64 (i64, i64)`: the high word of the product.
    SMulHigh = "sidle.smul.high", Arithmetic;
    UMulHigh = "sidle.umul.high", Arithmetic;
    /// `i64 (i64 high, i64 low, i64 divisor)`: the quotient of two words by one, or all ones if it does not fit.
    UDivPair = "sidle.udiv.pair", Arithmetic;
}

impl Intrinsic {
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}

/// A pattern for the intrinsics of the kind [`IntrinsicKind::Arithmetic`] that take floats and give one of that type.
#[macro_export]
macro_rules! float_intrinsic {
    () => {
        $crate::Intrinsic::Sqrt
            | $crate::Intrinsic::Fabs
            | $crate::Intrinsic::Floor
            | $crate::Intrinsic::Ceil
            | $crate::Intrinsic::Sin
            | $crate::Intrinsic::Cos
            | $crate::Intrinsic::Exp
            | $crate::Intrinsic::Log
            | $crate::Intrinsic::Pow
            | $crate::Intrinsic::Tan
            | $crate::Intrinsic::Asin
            | $crate::Intrinsic::Acos
            | $crate::Intrinsic::Atan
            | $crate::Intrinsic::Atan2
            | $crate::Intrinsic::Sinh
            | $crate::Intrinsic::Cosh
            | $crate::Intrinsic::Tanh
            | $crate::Intrinsic::Exp2
            | $crate::Intrinsic::Log2
            | $crate::Intrinsic::Log10
            | $crate::Intrinsic::Fma
            | $crate::Intrinsic::MinNum
            | $crate::Intrinsic::MaxNum
    };
}

/// A pattern for the rest of that kind, which give integers.
#[macro_export]
macro_rules! integer_intrinsic {
    () => {
        $crate::Intrinsic::FpToSiSat
            | $crate::Intrinsic::SMin
            | $crate::Intrinsic::SMax
            | $crate::Intrinsic::UMin
            | $crate::Intrinsic::UMax
            | $crate::Intrinsic::Abs
            | $crate::Intrinsic::LeadingZeroes
            | $crate::Intrinsic::TrailingZeroes
            | $crate::Intrinsic::SwapBytes
            | $crate::Intrinsic::FunnelLeft
            | $crate::Intrinsic::FunnelRight
            | $crate::Intrinsic::AddOverflows
            | $crate::Intrinsic::SubOverflows
            | $crate::Intrinsic::MulOverflows
            | $crate::Intrinsic::SMulHigh
            | $crate::Intrinsic::UMulHigh
            | $crate::Intrinsic::UDivPair
    };
}
