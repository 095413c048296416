//! The sizes past which a program is refused. `docs/language.md` lists them.

pub const FILE_BYTES: usize = 32 << 20;
/// Of expressions, patterns and types. Chains of binary operators and of `else if` are flat and do not count.
pub const NESTING: usize = 10_000;
/// Loops within loops. Each keeps its counter alive in all those inside it, which costs the square of the depth.
pub const LOOP_NESTING: usize = 256;
/// Parameters of a function, elements of a tuple, fields of a variant.
pub const ARITY: usize = 255;
/// An object's header has 16 bits for the variant.
pub const VARIANTS: usize = 1 << 16;
/// Parts of one pattern.
pub const PATTERN_SIZE: usize = 50_000;
/// Names and brackets in a type that is written out in full.
pub const TYPE_SIZE: u32 = 4_096;
/// Instances of generic functions.
pub const INSTANCES: usize = 100_000;
/// Distinct types after monomorphisation.
pub const TYPES: usize = 1_000_000;
/// Expressions after monomorphisation.
pub const EXPRESSIONS: usize = 20_000_000;
/// Bytes in all the strings that constants compute.
pub const CONSTANT_BYTES: usize = 64 << 20;
/// Patterns visited to show that one `match` is exhaustive, which can take exponential time.
pub const EXHAUSTIVENESS_STEPS: usize = 20_000_000;
/// Width and precision in a format, as in Rust.
pub const FORMAT_WIDTH: u32 = u16::MAX as u32;
/// Errors reported in one run.
pub const ERRORS: usize = 100;
