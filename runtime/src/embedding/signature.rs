//! A function's types as the program has them, and how values of those types cross to the host and back.

use std::sync::Arc;

use sidle_ir::Type;
use sidle_lang::PassedType;
use sidle_vm::builtins::{Machine, Word};
use sidle_vm::{Stop, Thread};

use super::values::{Datum, Form};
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
    pub fn check(&self, name: &str, parameters: &[Form], results: &[Form]) -> Result<(), String> {
        let suit = |forms: &[Form], types: &[Arc<PassedType>]| {
            forms.len() == types.len() && forms.iter().zip(types).all(|(form, ty)| form.holds(ty.kind))
        };
        if suit(parameters, &self.parameters) && suit(results, &self.results) {
            return Ok(());
        }
        let own = [&self.parameters, &self.results].map(|types| types.iter().map(|ty| &ty.name[..]).collect());
        let rusts = [parameters, results].map(|forms| forms.iter().map(|form| form.name()).collect());
        Err(format!("`{name}` is `{}`, but the host's types are `{}`", function_type(own), function_type(rusts)))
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
            Datum::Handle(ref handle) => words.extend(handle.words(thread, ty).map_err(|error| failed(thread, error))?),
            Datum::Bytes(_) => unreachable!("every string has become a handle"),
        }
    }
    Ok(words)
}

/// Never a safepoint.
pub fn from_words(
    thread: &Thread<'_, '_>,
    types: &[Arc<PassedType>],
    forms: &[Form],
    mut words: &[Word],
) -> Result<Vec<Datum<'static>>, Stop> {
    let no_string = |_| failed(thread, Error::new(ErrorKind::Mismatch, "expected a byte array, for a string"));
    let datum = |(ty, form): (&Arc<PassedType>, &Form)| {
        let own = words.split_off(..ty.scalars.len()).expect("there is a word for each scalar");
        Ok(match form {
            Form::Int if ty.scalars == [Type::I32] => Datum::Word(own[0] as i32 as Word),
            Form::Int | Form::Float | Form::Bool => Datum::Word(own[0]),
            Form::Bytes => Datum::Bytes(thread.bytes(own[0]).map_err(no_string)?.to_vec().into()),
            Form::Handle => Datum::Handle(Handle::new(thread, ty, own)),
        })
    };
    types.iter().zip(forms).map(datum).collect()
}

fn narrowed(int: i64) -> Result<Word, Stop> {
    let too_large = |_| Error::new(ErrorKind::Mismatch, format!("{int} does not fit in an `i32`")).into_stop();
    i32::try_from(int).map(|narrow| Word::from(narrow as u32)).map_err(too_large)
}

pub fn failed(thread: &Thread<'_, '_>, error: Error) -> Stop {
    error.or_at(|| thread.backtrace().to_string()).into_stop()
}
