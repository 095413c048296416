//! The Rust types that cross into a program and out of it.

use std::borrow::Cow;

use sidle_lang::PassedKind;

use super::{Error, ErrorKind, Handle};
use sidle_vm::builtins::Word;

/// What can be passed to a program: the arguments of a call, or the result of a host function.
///
/// | Rust | Source | IR |
/// |---|---|---|
/// | `i64` | `int` | `i64`, `i32` |
/// | `f64` | `float` | `double` |
/// | `bool` | `bool` | `i1` |
/// | `String`, `&str`, `Vec<u8>`, `&[u8]` | `string`, copied | A reference to a byte array |
/// | [`Handle`], `&Handle` | `string`, or any other type | A reference, or any other type |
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

/// A value that no collection can spoil.
pub enum Datum<'a> {
    Word(Word),
    Bytes(Cow<'a, [u8]>),
    Handle(Handle),
}

/// The kind of each value in a Rust type. That of a [`Handle`] is `Opaque`.
pub trait Kinds {
    fn add_kinds(kinds: &mut Vec<PassedKind>);
}

pub trait Give: Kinds {
    fn give<'a>(self, data: &mut Vec<Datum<'a>>)
    where
        Self: 'a;
}

pub trait Take: Kinds + Sized {
    /// `data` has this type's kinds.
    fn take(data: &mut impl Iterator<Item = Datum<'static>>) -> Result<Self, Error>;
}

pub fn kinds_of<T: Kinds>() -> Vec<PassedKind> {
    let mut kinds = Vec::new();
    T::add_kinds(&mut kinds);
    kinds
}

pub fn data_of<'a>(values: impl Give + 'a) -> Vec<Datum<'a>> {
    let mut data = Vec::new();
    values.give(&mut data);
    data
}

macro_rules! given {
    ($($ty:ty as $kind:ident: |$value:ident| $datum:expr;)*) => {$(
        impl Kinds for $ty {
            fn add_kinds(kinds: &mut Vec<PassedKind>) {
                kinds.push(PassedKind::$kind);
            }
        }

        impl Give for $ty {
            fn give<'a>(self, data: &mut Vec<Datum<'a>>) where Self: 'a {
                let $value = self;
                data.push($datum);
            }
        }
    )*};
}

given! {
    i64 as Int: |int| Datum::Word(int as Word);
    f64 as Float: |float| Datum::Word(float.to_bits());
    bool as Bool: |truth| Datum::Word(truth.into());
    String as String: |text| Datum::Bytes(text.into_bytes().into());
    &String as String: |text| Datum::Bytes(text.as_bytes().into());
    &str as String: |text| Datum::Bytes(text.as_bytes().into());
    Vec<u8> as String: |bytes| Datum::Bytes(bytes.into());
    &[u8] as String: |bytes| Datum::Bytes(bytes.into());
    Handle as Opaque: |handle| Datum::Handle(handle);
    &Handle as Opaque: |handle| Datum::Handle(handle.clone());
}

macro_rules! taken {
    ($($ty:ty: $datum:pat => $value:expr;)*) => {$(
        impl Take for $ty {
            fn take(data: &mut impl Iterator<Item = Datum<'static>>) -> Result<Self, Error> {
                let Some($datum) = data.next() else { unreachable!("the kinds were checked") };
                $value
            }
        }
    )*};
}

taken! {
    i64: Datum::Word(word) => Ok(word as i64);
    f64: Datum::Word(word) => Ok(f64::from_bits(word));
    bool: Datum::Word(word) => Ok(word != 0);
    String: Datum::Bytes(bytes) => String::from_utf8(bytes.into_owned()).map_err(not_utf8);
    Vec<u8>: Datum::Bytes(bytes) => Ok(bytes.into_owned());
    Handle: Datum::Handle(handle) => Ok(handle);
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
            impl<$($part: Kinds),*> Kinds for ($($part,)*) {
                fn add_kinds(kinds: &mut Vec<PassedKind>) {
                    $($part::add_kinds(kinds);)*
                }
            }

            impl<$($part: Give),*> Give for ($($part,)*) {
                fn give<'a>(self, data: &mut Vec<Datum<'a>>) where Self: 'a {
                    let ($($part,)*) = self;
                    $($part.give(data);)*
                }
            }

            impl<$($part: Take),*> Take for ($($part,)*) {
                fn take(data: &mut impl Iterator<Item = Datum<'static>>) -> Result<Self, Error> {
                    Ok(($($part::take(data)?,)*))
                }
            }
        };
    };
}

tuples!(A B C D E F G H I J K L);
