//! A program's value in the host's hands.

use std::fmt;
use std::sync::Arc;

use sidle_ir::Type;
use sidle_lang::PassedType;

use super::{Error, ErrorKind};
use sidle_vm::builtins::Word;
use sidle_vm::{HandleTable, Root, Thread};

/// Holds a value of the program, of any type but `int`, `float`, `bool` and `()`.
///
/// The value stays alive, wherever the collector moves it, until the last clone of the handle is dropped. It is opaque:
/// to look inside, pass it to one of the program's functions. Passing it as another type, or to another runtime, is an
/// [error](ErrorKind::Mismatch). A handle may go to any thread, and may outlive its runtime.
///
/// ```
/// let source = "
///     fn squares(n: int) -> [int] { array_from(n, |i| i * i) }
///     fn last(numbers: [int]) -> int { gc_collect(); numbers[numbers.len() - 1] }";
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", source)?;
/// let squares: sidle::Handle = runtime.call("squares", 10)?;
/// assert_eq!(runtime.call::<i64>("last", &squares)?, 81);
/// # Ok::<(), sidle::Error>(())
/// ```
#[derive(Clone)]
pub struct Handle(Arc<Held>);

/// What a `ptr addrspace(1)` of IR holds. A [`Handle`] can hold any of these too, but does not tell which.
///
/// ```
/// use sidle::Reference;
///
/// let text = "
///     define ptr addrspace(1) @tag(i64 %n) {
///       %twice = shl i64 %n, 1
///       %odd = or i64 %twice, 1
///       %tagged = inttoptr i64 %odd to ptr addrspace(1)
///       ret ptr addrspace(1) %tagged
///     }";
/// let mut runtime = unsafe { sidle::Runtime::builder().compile_ir("a.ll", text) }?;
/// assert!(matches!(runtime.call("tag", 20)?, Reference::Immediate(41)));
/// # Ok::<(), sidle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub enum Reference {
    /// All bits are zero.
    Null,
    /// Other bits that are no object's address, such as a tagged integer's. Passing bits that could be one is an
    /// [error](ErrorKind::Mismatch).
    Immediate(u64),
    /// An object of the heap, or a static one.
    Object(Handle),
}

struct Held {
    /// Stands for the runtime, and keeps its address from being used again.
    owner: Arc<HandleTable>,
    ty: Arc<PassedType>,
    scalars: Vec<Scalar>,
}

enum Scalar {
    Plain(Word),
    Reference(Root),
}

impl Handle {
    pub(super) fn new(thread: &Thread<'_, '_>, ty: &Arc<PassedType>, words: &[Word]) -> Handle {
        let scalar = |(&ty, &word)| match ty {
            Type::REF => Scalar::Reference(Root::new(thread, word)),
            _ => Scalar::Plain(word),
        };
        let scalars = ty.scalars.iter().zip(words).map(scalar).collect();
        Handle(Arc::new(Held { owner: thread.runtime.handles().clone(), ty: ty.clone(), scalars }))
    }

    /// The value's scalars, which hold until the thread's next safepoint.
    pub(super) fn words(
        &self,
        thread: &Thread<'_, '_>,
        ty: &Arc<PassedType>,
    ) -> Result<impl Iterator<Item = Word>, Error> {
        let found = match &*self.0 {
            Held { owner, .. } if !Arc::ptr_eq(owner, thread.runtime.handles()) => "a handle of another runtime".into(),
            Held { ty: own, .. } if own != ty && own.name == ty.name => format!("a handle of another `{}`", own.name),
            Held { ty: own, .. } if own != ty => format!("a handle of `{}`", own.name),
            Held { scalars, .. } => {
                return Ok(scalars.iter().map(|scalar| match scalar {
                    Scalar::Plain(word) => *word,
                    Scalar::Reference(root) => root.get(thread),
                }));
            }
        };
        Err(Error::new(ErrorKind::Mismatch, format!("expected `{}`, found {found}", ty.name)))
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Handle<{}>", self.0.ty.name)
    }
}
