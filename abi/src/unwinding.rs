//! How a debugger or a profiler finds a frame's caller from any instruction. The collector needs only the stack maps.

use crate::convention::Register;

/// What changes at an offset in the code. Each function and each stub starts with its return address at `rsp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub enum Step {
    /// The return address lies this many bytes above where the register points.
    Above(Register, i32),
    /// It lies `bytes` above where a word points, which is at `offset` from the register.
    AboveStored { register: Register, offset: i32, bytes: i32 },
    /// The caller's value of the register lies this many bytes below the return address.
    Saved(Register, i32),
    /// This is a way into compiled code. No exception of C++ or Rust may pass it, since that would go behind the
    /// runtime's back.
    FromC,
    /// The call that returns here runs on another stack than its caller's frame lies on.
    Switch,
    /// A function has set its frame pointer.
    PrologueEnd,
}
