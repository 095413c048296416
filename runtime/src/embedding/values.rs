//! The Rust types that cross into a program and out of it.

use sidle_vm::Stop;
use sidle_vm::builtins::Word;

use super::signature::{Incoming, Kind, Kinds, Outgoing};
use super::{Error, ErrorKind, Handle, Reference};

/// What can be passed to a program: the arguments of a call, or the result of a host function.
///
/// | Rust | Source | IR |
/// |---|---|---|
/// | `i64` | `int` | `i64`, `i32` |
/// | `f64` | `float` | `double` |
/// | `bool` | `bool` | `i1` |
/// | `String`, `&str`, `Vec<u8>`, `&[u8]` | `string`, copied | A reference to a byte array |
/// | [`Handle`], `&Handle` | `string`, or any other type | A reference, or any other type |
/// | [`Reference`], `&Reference` | | A reference, which may be null or an immediate |
/// | `()` | No values, or `()` | No values, or `void` |
/// | A tuple of up to 12 of these | That many arguments | That many arguments |
///
/// No other crate can implement this trait.
///
/// ```
/// let source = r#"fn show(name: string, n: int, x: float) -> string { "{name} {n} {x}" }"#;
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", source)?;
/// assert_eq!(runtime.call::<String>("show", ("ada", 1, 2.5))?, "ada 1 2.5");
/// # Ok::<(), sidle::Error>(())
/// ```
pub trait IntoValues: Give {}

impl<T: Give> IntoValues for T {}

/// What can be taken from a program: the result of a call, or the arguments of a host function.
///
/// These are the types of [`IntoValues`] that do not borrow. Taking a string that is not UTF-8 as a `String` is an
/// error. No other crate can implement this trait.
///
/// ```
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", r#"fn half() -> string { "é".slice(0, 1) }"#)?;
/// assert_eq!(runtime.call::<Vec<u8>>("half", ())?, [0xc3]);
/// assert!(runtime.call::<String>("half", ()).is_err());
/// # Ok::<(), sidle::Error>(())
/// ```
pub trait FromValues: Take {}

impl<T: Take> FromValues for T {}

/// The kind of each value in a Rust type.
pub trait HasKinds {
    fn add_kinds(kinds: &mut Kinds);
}

pub trait Give: HasKinds {
    /// The same type with nothing borrowed.
    type Owned;

    /// Allocating one string may move the other objects, so this comes first for all values.
    fn allocate(&self, _: &mut Outgoing<'_, '_, '_>) -> Result<(), Stop> {
        Ok(())
    }

    /// The types of `to` suit this one's kinds.
    fn give(&self, to: &mut Outgoing<'_, '_, '_>) -> Result<(), Error>;
}

pub trait Take: HasKinds + Sized {
    /// The types of `from` suit this one's kinds.
    fn take(from: &mut Incoming<'_, '_, '_>) -> Result<Self, Error>;
}

pub fn kinds_of<T: HasKinds>() -> Kinds {
    let mut kinds = Kinds::new();
    T::add_kinds(&mut kinds);
    kinds
}

macro_rules! given {
    ($($ty:ty as $kind:ident, $owned:ty: |$value:pat_param, $to:ident| $give:expr $(, after $allocate:expr)?;)*) => {$(
        impl HasKinds for $ty {
            #[inline]
            fn add_kinds(kinds: &mut Kinds) {
                kinds.push(Kind::$kind);
            }
        }

        impl Give for $ty {
            type Owned = $owned;

            $(fn allocate(&self, $to: &mut Outgoing<'_, '_, '_>) -> Result<(), Stop> {
                let $value = self;
                $allocate
            })?

            #[inline]
            fn give(&self, $to: &mut Outgoing<'_, '_, '_>) -> Result<(), Error> {
                let $value = self;
                $give
            }
        }
    )*};
}

given! {
    i64 as Int, i64: |&int, to| to.int(int);
    f64 as Float, f64: |float, to| to.word(float.to_bits());
    bool as Bool, bool: |&truth, to| to.word(Word::from(truth));
    String as String, String: |_text, to| to.string(), after to.allocate(_text.as_bytes());
    &String as String, String: |_text, to| to.string(), after to.allocate(_text.as_bytes());
    &str as String, String: |_text, to| to.string(), after to.allocate(_text.as_bytes());
    Vec<u8> as String, Vec<u8>: |_bytes, to| to.string(), after to.allocate(_bytes);
    &[u8] as String, Vec<u8>: |_bytes, to| to.string(), after to.allocate(_bytes);
    Handle as Handle, Handle: |handle, to| to.handle(handle);
    &Handle as Handle, Handle: |handle, to| to.handle(handle);
    Reference as Reference, Reference: |reference, to| to.reference(reference);
    &Reference as Reference, Reference: |reference, to| to.reference(reference);
}

macro_rules! taken {
    ($($ty:ty: |$from:ident| $value:expr;)*) => {$(
        impl Take for $ty {
            #[inline]
            fn take($from: &mut Incoming<'_, '_, '_>) -> Result<Self, Error> {
                $value
            }
        }
    )*};
}

taken! {
    i64: |from| Ok(from.int());
    f64: |from| Ok(f64::from_bits(from.word()));
    bool: |from| Ok(from.word() != 0);
    String: |from| String::from_utf8(from.bytes()?).map_err(not_utf8);
    Vec<u8>: |from| from.bytes();
    Handle: |from| Ok(from.handle());
    Reference: |from| Ok(from.reference());
}

fn not_utf8(error: std::string::FromUtf8Error) -> Error {
    Error::new(ErrorKind::Mismatch, format!("the string is not UTF-8 ({error}); take it as a `Vec<u8>`"))
}

/// Implements the traits for the tuple of these types, and for each shorter one.
macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($part:ident)*) => {
        #[allow(unused_variables, non_snake_case, reason = "`()` has no parts, and a part is named by its type")]
        const _: () = {
            impl<$($part: HasKinds),*> HasKinds for ($($part,)*) {
                #[inline]
                fn add_kinds(kinds: &mut Kinds) {
                    $($part::add_kinds(kinds);)*
                }
            }

            impl<$($part: Give),*> Give for ($($part,)*) {
                type Owned = ($($part::Owned,)*);

                #[inline]
                fn allocate(&self, to: &mut Outgoing<'_, '_, '_>) -> Result<(), Stop> {
                    let ($($part,)*) = self;
                    $($part.allocate(to)?;)*
                    Ok(())
                }

                #[inline]
                fn give(&self, to: &mut Outgoing<'_, '_, '_>) -> Result<(), Error> {
                    let ($($part,)*) = self;
                    $($part.give(to)?;)*
                    Ok(())
                }
            }

            impl<$($part: Take),*> Take for ($($part,)*) {
                #[inline]
                fn take(from: &mut Incoming<'_, '_, '_>) -> Result<Self, Error> {
                    Ok(($($part::take(from)?,)*))
                }
            }
        };
    };
}

tuples!(A B C D E F G H I J K L);
