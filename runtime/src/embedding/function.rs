//! Calls from the host into the program.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use sidle_vm::{HandleTable, Words};

use super::access::Entrance;
use super::names::suggestion;
use super::program::Program;
use super::signature::{Signature, from_words, to_words};
use super::values::{HasKinds, kinds_of};
use super::{Access, Error, ErrorKind, FromValues, IntoValues};

/// A function of the program that takes `A` and gives `R`. Its name is looked up and its types are checked only once.
///
/// It stays the same function if the name is defined again. It may go to any thread, and may outlive its runtime.
///
/// ```
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn add(a: int, b: int) -> int { a + b }")?;
/// let add: sidle::TypedFunction<(i64, i64), i64> = runtime.function("add")?;
/// assert_eq!(add.call(&mut runtime, (2, 3))?, 5);
/// # Ok::<(), sidle::Error>(())
/// ```
pub struct TypedFunction<A, R> {
    /// Stands for the runtime, and keeps its address from being used again.
    owner: Arc<HandleTable>,
    export: Arc<Export>,
    types: PhantomData<fn(A) -> R>,
}

/// A function that the host may call.
pub struct Export {
    pub name: String,
    /// Its number among the runtime's functions.
    pub number: usize,
    pub signature: Signature,
}

impl<A: FromValues, R: FromValues> TypedFunction<A, R> {
    /// Like [`Runtime::call`](super::Runtime::call). The arguments are an `A`, or borrow its parts: a `&str` serves for a
    /// `String`, and a `&Handle` for a `Handle`. A call through another runtime is an [error](ErrorKind::Mismatch).
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn size(text: string) -> int { text.len() }")?;
    /// let size = runtime.function::<String, i64>("size")?;
    /// assert_eq!(size.call(&mut runtime, "four")?, 4);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    #[inline]
    pub fn call(&self, on: &mut impl Access, arguments: impl IntoValues<Owned = A>) -> Result<R, Error> {
        let entrance = on.entrance();
        if !Arc::ptr_eq(&self.owner, entrance.runtime.handles()) {
            let message = format!("`{}` is a function of another runtime", self.export.name);
            return Err(Error::new(ErrorKind::Mismatch, message));
        }
        self.export.call(entrance, arguments)
    }

    pub(super) fn find(program: &Program, runtime: &sidle_vm::Runtime, name: &str) -> Result<Self, Error> {
        let export = Export::find::<A, R>(program, name)?;
        Ok(TypedFunction { owner: runtime.handles().clone(), export, types: PhantomData })
    }
}

pub fn call_by_name<A: IntoValues, R: FromValues>(
    entrance: Entrance<'_>,
    name: &str,
    arguments: A,
) -> Result<R, Error> {
    Export::find::<A, R>(entrance.program, name)?.call(entrance, arguments)
}

impl Export {
    fn find<A: HasKinds, R: HasKinds>(program: &Program, name: &str) -> Result<Arc<Export>, Error> {
        let mismatch = |message| Error::new(ErrorKind::Mismatch, message);
        let missing = || {
            let advice = suggestion(name, &program.names.list(|named| named.export.is_some()));
            mismatch(format!("there is no function `{name}` to call, or it is generic or internal{advice}"))
        };
        let export = program.names.export(name).ok_or_else(missing)?;
        export.signature.check(name, &kinds_of::<A>(), &kinds_of::<R>()).map_err(mismatch)?;
        Ok(export)
    }

    /// The types have been checked.
    #[inline]
    fn call<R: FromValues>(&self, mut entrance: Entrance<'_>, arguments: impl IntoValues) -> Result<R, Error> {
        let mut result = None;
        entrance.enter(&mut |thread| {
            let mut words = Words::new();
            to_words(thread, &self.signature.parameters, &arguments, &mut words)?;
            thread.call_in_place(self.number, &mut words)?;
            result = Some(from_words(thread, &self.signature.results, &words)?);
            Ok(Vec::new())
        })?;
        Ok(result.expect("the work has ended"))
    }
}

impl<A, R> Clone for TypedFunction<A, R> {
    fn clone(&self) -> Self {
        TypedFunction { owner: self.owner.clone(), export: self.export.clone(), types: PhantomData }
    }
}

impl<A, R> fmt::Debug for TypedFunction<A, R> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "TypedFunction<{}: {}>", self.export.name, self.export.signature.name())
    }
}
