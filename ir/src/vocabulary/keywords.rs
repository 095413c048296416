//! LLVM's spelling of operations, types and attributes, for the printer and the reader alike.

use crate::{Attributes, BinaryOp, CastOp, FloatKind, FloatPredicate, IntPredicate, Op, Ordering};

pub const STATEPOINT: &str = "llvm.experimental.gc.statepoint";
pub const RELOCATE: &str = "llvm.experimental.gc.relocate";
pub const RESULT: &str = "llvm.experimental.gc.result";

pub const BLOCK_ADDRESS: &str = "blockaddress";

pub const CLASS_METADATA: &str = "sidle.class";
pub const DEBUG_METADATA: &str = "dbg";
pub const IMMUTABLE_METADATA: &str = "sidle.immutable";
pub const LOCATION_METADATA: &str = "sidle.at";
pub const TAG_METADATA: &str = "sidle.tag";
pub const LAYOUT_METADATA: &str = "sidle.layout";

/// An enumeration with one word for each variant.
pub trait Keyword: Copy {
    fn word(self) -> &'static str;
    fn from_word(word: &str) -> Option<Self>;
}

macro_rules! keywords {
    ($enumeration:ident: $($variant:ident $word:literal),+) => {
        impl Keyword for $enumeration {
            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }

            fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}

keywords!(BinaryOp: Add "add", Sub "sub", Mul "mul", SDiv "sdiv", UDiv "udiv", SRem "srem", URem "urem", And "and",
    Or "or", Xor "xor", Shl "shl", LShr "lshr", AShr "ashr", FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv",
    FRem "frem");
keywords!(IntPredicate: Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge", Ult "ult", Ule "ule", Ugt "ugt",
    Uge "uge");
keywords!(FloatPredicate: False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
    Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true");
keywords!(CastOp: Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext", FpToUi "fptoui",
    FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp", PtrToInt "ptrtoint", IntToPtr "inttoptr", Bitcast "bitcast",
    AddrSpaceCast "addrspacecast");
keywords!(Ordering: Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
    AcqRel "acq_rel", SeqCst "seq_cst");
keywords!(FloatKind: Half "half", BFloat "bfloat", Float "float", Double "double", X86Fp80 "x86_fp80", Fp128 "fp128",
    PpcFp128 "ppc_fp128");

macro_rules! flags {
    ($($field:ident $word:literal),+) => {
        /// The words of the flags that are set.
        pub fn flag_words(attributes: &Attributes) -> impl Iterator<Item = &str> {
            [$((attributes.$field, $word)),+].into_iter().filter_map(|(set, word)| set.then_some(word))
        }

        /// The flag that a word sets.
        pub fn flag_named<'a>(attributes: &'a mut Attributes, word: &str) -> Option<&'a mut bool> {
            match word {
                $($word => Some(&mut attributes.$field),)+
                _ => None,
            }
        }
    };
}

flags!(always_inline "alwaysinline", cold "cold", convergent "convergent", no_inline "noinline", no_return "noreturn",
    no_unwind "nounwind", returns_twice "returns_twice", speculatable "speculatable", strict_fp "strictfp",
    will_return "willreturn");

/// A name need not be UTF-8. An invalid byte `b` is held as the private-use character `STRAY_BYTES + b`.
pub const STRAY_BYTES: u32 = 0x10_FE00;

/// Whether a name may hold this byte without quotes.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    const NAME_BYTES: [bool; 256] = byte_set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-$._");
    NAME_BYTES[usize::from(byte)]
}

/// A table that says of each byte whether it is one of `members`.
pub const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [first, rest @ ..] = members {
        (table[*first as usize], members) = (true, rest);
    }
    table
}

/// The word that an operation starts with.
pub fn opcode(op: &Op) -> &'static str {
    match op {
        Op::Parameter(_) => "parameter",
        Op::Constant(_) => "constant",
        Op::Phi => "phi",
        Op::Binary(op) => op.word(),
        Op::FloatNegate => "fneg",
        Op::IntCompare(_) => "icmp",
        Op::FloatCompare(_) => "fcmp",
        Op::Cast(op) => op.word(),
        Op::Select => "select",
        Op::VariableArgument => "va_arg",
        Op::Freeze => "freeze",
        Op::Gep { .. } => "getelementptr",
        Op::ExtractValue { .. } => "extractvalue",
        Op::InsertValue { .. } => "insertvalue",
        Op::ExtractElement => "extractelement",
        Op::InsertElement => "insertelement",
        Op::Shuffle { .. } => "shufflevector",
        Op::Alloca { .. } => "alloca",
        Op::Load(_) => "load",
        Op::Store(_) => "store",
        Op::Fence(_) => "fence",
        Op::AtomicUpdate { .. } => "atomicrmw",
        Op::CompareExchange { .. } => "cmpxchg",
        Op::Call(_) | Op::Relocate { .. } | Op::StatepointResult => "call",
        Op::LandingPad { .. } => "landingpad",
        Op::Jump | Op::Branch => "br",
        Op::Switch => "switch",
        Op::IndirectBranch => "indirectbr",
        Op::Return => "ret",
        Op::Resume => "resume",
        Op::Unreachable => "unreachable",
    }
}
