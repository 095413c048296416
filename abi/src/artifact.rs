//! A compiled module as plain data with no address in it, for a loader to map or a writer to save.
//!
//! ```text
//! image   | data, writable | padding | stubs | watermark stubs | functions, executable |
//!         0                          code_start
//! ```
//!
//! The image may lie at any multiple of its alignment, since its parts reach each other by 32-bit distances that are
//! already filled in. What is left to a loader is whole words: relocations and imports. An offset counts from the start
//! of the code, or of the segment, that it lies in.
//!
//! An *addition* to a running runtime has an image that encloses the one before, so it reaches that by distances too.
//!
//! ```text
//! image   | data | earlier data | earlier code | stubs | watermark stubs | functions |
//!         0                     origin         code_start
//! ```

use std::ops::Range;

use crate::builtins::Kind;
use crate::source_map::{SourceFrame, SourceMap};
use crate::stack_map::StackMap;
use crate::unwinding::Step;

/// The code starts at a multiple of this, so that no page is both writable and executable.
pub const PAGE: usize = 4096;

/// The length of a [watermark stub](Artifact::watermark_stubs).
pub const WATERMARK_STUB_BYTES: usize = 12;

/// Its code, which ends in the distance: `mov byte [r15 + poll_limit + 7], 0xff` and `jmp`.
pub const WATERMARK_CODE: [u8; 10] =
    [0x41, 0xc6, 0x47, std::mem::offset_of!(crate::ThreadContext, poll_limit) as u8 + 7, 0xff, 0xe9, 0, 0, 0, 0];

/// No two safepoints are closer than this, so the runtime needs only one entry for as many bytes of code.
pub const MIN_CALL_DISTANCE: u32 = 4;

/// The largest alignment in an addition, which cannot choose where the image lies.
pub const MAX_ADDED_ALIGNMENT: usize = 2 << 20;

/// After the name of a library's `thread_local`, this names what `__tls_get_addr` takes to find it.
pub const TLS_INDEX_SUFFIX: &str = ".tls_index";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Artifact {
    pub file_name: String,
    /// What an addition was linked to follow. Only one that follows nothing has the stubs that all share.
    pub follows: Extent,
    /// Where the first artifact's code is in the image.
    pub origin: u32,
    /// The globals that threads share. Its alignment is that of the whole image.
    pub data: Segment,
    /// The `thread_local` globals, of which each thread has a copy outside the image. Their offsets and their size count
    /// the earlier ones too.
    pub thread_locals: Segment,
    /// Where the code is in the image.
    pub code_start: u32,
    pub code: Vec<u8>,
    /// As [`Segment::relocations`], for the code's jump tables.
    pub code_relocations: Vec<u32>,
    /// The words of the code that must hold the address of something outside the image.
    pub imports: Vec<(u32, Import)>,
    /// By ascending offset.
    pub functions: Vec<Function>,
    /// The embedder's functions. After the earlier ones, they are in the order of the index that [`Helper::CallHost`] gets.
    pub host_functions: Vec<HostFunction>,
    /// All the code before the first function, by ascending offset.
    pub stubs: Vec<Stub>,
    /// The name and offset of each global in `data`.
    pub globals: Vec<(String, u32)>,
    /// The same for `thread_locals`.
    pub thread_local_globals: Vec<(String, u32)>,
    pub static_objects: Vec<StaticObject>,
    /// The 32-bit words of the code that hold the image offset of a [layout](crate::Layout), and must hold its key.
    /// In ascending order.
    pub layout_keys: Vec<u32>,
    /// The stub `extern "C" fn(context, function, stack_top)`, which passes arguments and results in the context.
    pub enter: u32,
    /// The stub that returns from `enter` from any depth, given the context in `r15`.
    pub unwind: u32,
    /// Each call that the runtime may find on a stack, by ascending offset.
    pub safepoints: Vec<Safepoint>,
    /// No two are equal.
    pub stack_maps: Vec<StackMap>,
    /// The first of a row of stubs, one for each safepoint in order, that ask for a poll and jump to its return address. A spare
    /// byte comes before it, since a debugger looks up the byte before a return address. Zero if there are none.
    pub watermark_stubs: u32,
    /// The write barrier that the code has.
    pub barrier: crate::BarrierSpec,
    /// Every store of a root outside the heap marks its [card](crate::CARDS).
    pub marks_cards: bool,
    pub source_map: SourceMap,
    /// By ascending offset.
    pub unwinding: Vec<(u32, Step)>,
    /// Empty if only an instruction that has its function's whole frame can fault. Otherwise ascending offsets, each with
    /// the size of the frame from there on, if that is known.
    pub frame_sizes: Vec<(u32, Option<u32>)>,
}

/// The bytes that a runtime's artifacts take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Extent {
    /// Below the origin.
    pub data: u32,
    /// From the origin on.
    pub code: u32,
    pub thread_locals: u32,
}

/// Globals and their initial values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Segment {
    pub bytes: usize,
    pub alignment: usize,
    /// Runs of bytes, each at its offset. All else is zero.
    pub contents: Vec<(u32, Vec<u8>)>,
    /// The words that hold an offset into the image, to which the loader adds the image's address.
    pub relocations: Vec<u32>,
    /// The words to which the loader adds the address of something of C's, by its name. Each is among the contents.
    pub imports: Vec<(u32, String)>,
    /// The words that hold a reference and may change, in ascending order.
    pub roots: Vec<u32>,
    /// Words of earlier artifacts' globals that this one makes roots, if no other has.
    pub late_roots: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub enum Import {
    Helper(Helper),
    /// A [built-in](crate::builtins), by its name.
    Builtin(String),
    /// A function or a global of C's, by its name.
    C(String),
}

/// The runtime's functions that compiled code calls without IR having named them.
///
/// Like a built-in, each is `extern "C"`, takes the thread context before the arguments shown here, runs on the native
/// stack, and traps by setting the context's `unwinding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub enum Helper {
    /// `(bytes)`: advances the context's cursor over this many young bytes.
    Reserve,
    /// `(length, shape) -> reference`
    AllocateArray,
    /// `(references, bytes) -> reference`: `sidle_alloc`, where its sizes are neither constant nor an array's.
    AllocateObject,
    /// `(length) -> reference`: `sidle_alloc_layout`, with the layout's address in the context's first extra word.
    AllocateLaidOut,
    /// `(slot)`: remembers the slot if it is traced. Its object is in the context's first extra word.
    RememberIfTraced,
    Poll,
    StackOverflow,
    FlushRemembered,
    /// `() -> (address, stack_pointer)`: where a throw from this call goes on.
    FindLanding,
    /// `(index)`: calls a [`HostFunction`], whose arguments and results are in the context.
    CallHost,
    /// The slow path of a [crossing](crate::crossing).
    Cross,
    /// `(save_area, function, way_in)`, with no context: C calls a compiled function. `way_in` is like
    /// [`Artifact::enter`], with the save area for a fourth argument; it is null if C has no such result.
    CallBack,
    /// An indirect call has reached C, and expects a result that C has no registers for.
    ResultNotOfC,
    /// `(to, from, bytes, object)`: `memmove` of what may be references. `object` is the destination's if it needs a
    /// write barrier, or else zero.
    MoveWords,
    /// `(count, stride, alignment) -> address`: an alloca on the second stack.
    AllocateDynamic,
    /// `memmove`
    MoveBytes,
    /// `memset`
    FillBytes,
    /// A function of `float`s.
    Single(Mathematics),
    /// A function of `double`s.
    Double(Mathematics),
}

/// What baseline x86-64 has no instruction for, by its name in C's maths library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub enum Mathematics {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Log,
    Log2,
    Log10,
    Pow,
    Fmod,
    Fma,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Function {
    pub name: String,
    pub signature: Signature,
    /// Its instructions, without the literals and jump tables that follow them.
    pub code: Range<u32>,
    pub frame_bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct HostFunction {
    pub name: String,
    pub signature: Signature,
}

/// The words that a call passes, with vectors and aggregates taken apart. Each is an `Int`, a `Float` or a `Ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Signature {
    pub parameters: Vec<Kind>,
    pub results: Vec<Kind>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Stub {
    pub name: String,
    pub start: u32,
    /// It stands for the function that the module declares under this name.
    pub is_declared: bool,
}

/// A global that is an object, and so has a header in the word before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct StaticObject {
    pub offset: u32,
    pub bytes: u32,
    pub is_byte_array: bool,
    /// It starts with an aligned, untraced word that may be written.
    pub can_hold_weakly: bool,
    /// If it has a layout: where its last field ends. Its header then holds the layout's address until it is loaded.
    pub laid_out_bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Safepoint {
    pub return_offset: u32,
    /// An index into [`Artifact::stack_maps`].
    pub map: u32,
}

impl Artifact {
    /// What this artifact and the earlier ones take together.
    pub fn extent(&self) -> Extent {
        let code = self.code_start - self.origin + self.code.len() as u32;
        Extent { data: self.origin, code, thread_locals: self.thread_locals.bytes as u32 }
    }

    /// The names of all that it takes from C, some perhaps more than once.
    pub fn c_imports(&self) -> impl Iterator<Item = &str> {
        let in_code =
            self.imports.iter().filter_map(|(_, it)| if let Import::C(name) = it { Some(name) } else { None });
        let in_data = self.data.imports.iter().chain(&self.thread_locals.imports).map(|(_, name)| name);
        in_code.chain(in_data).map(String::as_str)
    }

    /// The code of each stub and then of each function, with the name that tools show for it.
    pub fn named_code(&self) -> impl Iterator<Item = (Range<u32>, String)> {
        // The stubs lie back to back, before the first function.
        let ends = self.stubs.iter().skip(1).map(|next| next.start);
        let ends = ends.chain(self.functions.first().map(|first| first.code.start));
        let stubs = self.stubs.iter().zip(ends).map(|(stub, end)| (stub.start..end, format!("<{}>", stub.name)));
        let all = stubs.chain(self.functions.iter().map(|it| (it.code.clone(), it.name.clone())));
        all.map(|(code, name)| (code, name.replace(char::is_control, "?")))
    }

    /// The index of the function whose instructions hold this offset.
    pub fn function_at(&self, offset: u32) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.code.end <= offset);
        self.functions.get(index)?.code.contains(&offset).then_some(index)
    }

    /// The distance from the stack pointer to the return address, at an instruction of this function's.
    pub fn frame_bytes_at(&self, function: usize, offset: u32) -> Option<u32> {
        let before = &self.frame_sizes[..self.frame_sizes.partition_point(|&(start, _)| start <= offset)];
        before.last().map_or(Some(self.functions[function].frame_bytes), |&(_, bytes)| bytes)
    }

    /// The index of the safepoint that returns to this offset.
    pub fn safepoint_at(&self, return_offset: u32) -> Option<usize> {
        self.safepoints.binary_search_by_key(&return_offset, |safepoint| safepoint.return_offset).ok()
    }

    /// The source of the instruction that holds this offset: innermost first, inlined calls included.
    pub fn source_frames(&self, offset: u32) -> Vec<SourceFrame> {
        self.function_at(offset).map_or_else(Vec::new, |_| self.source_map.frames_at(offset))
    }
}
