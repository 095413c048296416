//! A function's types as the program has them, and how values of those types cross to the host and back.

use std::sync::Arc;

use sidle_ir::Type;
use sidle_lang::{PassedKind, PassedType};
use sidle_vm::builtins::{Machine, Word};
use sidle_vm::{Stop, Thread};

use super::values::Datum;
use super::{Error, ErrorKind, Handle};

pub struct Signature {
    pub parameters: Vec<Arc<PassedType>>,
    pub results: Vec<Arc<PassedType>>,
}

impl Signature {
    pub fn new(parameters: Vec<PassedType>, results: Vec<PassedType>) -> Signature {
        let shared = |types: Vec<PassedType>| types.into_iter().map(Arc::new).collect();
        Signature { parameters: shared(parameters), results: shared(results) }
    }

    /// Whether Rust's types suit the function's. A handle's own type is known only when it is passed.
    pub fn check(&self, name: &str, parameters: &[PassedKind], results: &[PassedKind]) -> Result<(), String> {
        let suit = |kinds: &[PassedKind], types: &[Arc<PassedType>]| {
            kinds.len() == types.len() && kinds.iter().zip(types).all(|(&kind, ty)| holds(kind, ty.kind))
        };
        if suit(parameters, &self.parameters) && suit(results, &self.results) {
            return Ok(());
        }
        let own = [&self.parameters, &self.results].map(|types| types.iter().map(|ty| &ty.name[..]).collect());
        let rusts = [parameters, results].map(|kinds| kinds.iter().map(|&kind| rust_name(kind)).collect());
        Err(format!("`{name}` is `{}`, but the host's types are `{}`", function_type(own), function_type(rusts)))
    }
}

/// A handle can hold a string too.
fn holds(rusts: PassedKind, own: PassedKind) -> bool {
    rusts == own || (rusts, own) == (PassedKind::Opaque, PassedKind::String)
}

fn rust_name(kind: PassedKind) -> &'static str {
    match kind {
        PassedKind::Int => "i64",
        PassedKind::Float => "f64",
        PassedKind::Bool => "bool",
        PassedKind::String => "String",
        PassedKind::Opaque => "Handle",
    }
}

fn function_type([parameters, results]: [Vec<&str>; 2]) -> String {
    let parameters = parameters.join(", ");
    match results[..] {
        [] => format!("fn({parameters})"),
        [result] => format!("fn({parameters}) -> {result}"),
        _ => format!("fn({parameters}) -> ({})", results.join(", ")),
    }
}

/// The scalars of `data`, which hold until the thread's next safepoint.
pub fn to_words(thread: &mut Thread<'_, '_>, types: &[Arc<PassedType>], data: &mut [Datum]) -> Result<Vec<Word>, Stop> {
    // Allocating one string may move the others, so all are rooted before any address is read.
    for (datum, ty) in data.iter_mut().zip(types) {
        if let Datum::Bytes(bytes) = datum {
            let string = thread.new_string(bytes)?;
            *datum = Datum::Handle(Handle::new(thread, ty, &[string]));
        }
    }
    let mut words = Vec::new();
    for (datum, ty) in data.iter().zip(types) {
        match *datum {
            Datum::Word(word) if ty.scalars == [Type::I32] => words.push(narrowed(word as i64)?),
            Datum::Word(word) => words.push(word),
            Datum::Handle(ref handle) => {
                words.extend(handle.words(thread, ty).map_err(|error| error.into_stop_at(thread))?)
            }
            Datum::Bytes(_) => unreachable!("every string has become a handle"),
        }
    }
    Ok(words)
}

/// Never a safepoint.
pub fn from_words(
    thread: &Thread<'_, '_>,
    types: &[Arc<PassedType>],
    kinds: &[PassedKind],
    mut words: &[Word],
) -> Result<Vec<Datum<'static>>, Stop> {
    let no_string = |_| Error::new(ErrorKind::Mismatch, "expected a byte array, for a string").into_stop_at(thread);
    let datum = |(ty, kind): (&Arc<PassedType>, &PassedKind)| {
        let own = words.split_off(..ty.scalars.len()).expect("there is a word for each scalar");
        Ok(match kind {
            PassedKind::Int if ty.scalars == [Type::I32] => Datum::Word(own[0] as i32 as Word),
            PassedKind::Int | PassedKind::Float | PassedKind::Bool => Datum::Word(own[0]),
            PassedKind::String => Datum::Bytes(thread.bytes(own[0]).map_err(no_string)?.to_vec().into()),
            PassedKind::Opaque => Datum::Handle(Handle::new(thread, ty, own)),
        })
    };
    types.iter().zip(kinds).map(datum).collect()
}

fn narrowed(int: i64) -> Result<Word, Stop> {
    let too_large = |_| Error::new(ErrorKind::Mismatch, format!("{int} does not fit in an `i32`")).into_stop();
    i32::try_from(int).map(|narrow| Word::from(narrow as u32)).map_err(too_large)
}
