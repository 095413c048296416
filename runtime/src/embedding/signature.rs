//! A function's types as the program has them, and how values of those types cross to the host and back.

use std::collections::VecDeque;
use std::slice;
use std::sync::Arc;

use sidle_driver::input::Language;
use sidle_ir::Type;
use sidle_lang::{PassedKind, PassedType};
use sidle_vm::builtins::{Machine, Word};
use sidle_vm::{Root, Stop, Thread, Words};
use smallvec::SmallVec;

use super::values::{Give, Take};
use super::{Error, ErrorKind, Handle, Reference};

#[derive(PartialEq)]
pub struct Signature {
    pub parameters: Vec<Arc<PassedType>>,
    pub results: Vec<Arc<PassedType>>,
    pub language: Language,
}

/// What the host has a value as.
#[derive(Clone, Copy)]
pub enum Kind {
    Int,
    Float,
    Bool,
    String,
    Handle,
    Reference,
}

pub type Kinds = SmallVec<[Kind; 16]>;

impl Signature {
    pub fn new(parameters: Vec<PassedType>, results: Vec<PassedType>, language: Language) -> Signature {
        let shared = |types: Vec<PassedType>| types.into_iter().map(Arc::new).collect();
        Signature { parameters: shared(parameters), results: shared(results), language }
    }

    /// Whether Rust's types suit the function's. A handle's own type is known only when it is passed.
    pub fn check(&self, name: &str, parameters: &[Kind], results: &[Kind]) -> Result<(), String> {
        let suit = |kinds: &[Kind], types: &[Arc<PassedType>]| {
            kinds.len() == types.len() && kinds.iter().zip(types).all(|(&kind, ty)| self.holds(kind, ty.kind))
        };
        if suit(parameters, &self.parameters) && suit(results, &self.results) {
            return Ok(());
        }
        let rusts = [parameters, results].map(|kinds| kinds.iter().map(|&kind| rust_name(kind)).collect());
        Err(format!("`{name}` is `{}`, but the host's types are `{}`", self.name(), function_type(rusts)))
    }

    fn holds(&self, rusts: Kind, own: PassedKind) -> bool {
        match rusts {
            Kind::Int => own == PassedKind::Int,
            Kind::Float => own == PassedKind::Float,
            Kind::Bool => own == PassedKind::Bool,
            Kind::String => own == PassedKind::String,
            Kind::Handle => matches!(own, PassedKind::String | PassedKind::Opaque),
            Kind::Reference => own == PassedKind::String && self.language == Language::Ir,
        }
    }

    pub fn name(&self) -> String {
        function_type([&self.parameters, &self.results].map(|types| types.iter().map(|ty| &ty.name[..]).collect()))
    }
}

fn rust_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Int => "i64",
        Kind::Float => "f64",
        Kind::Bool => "bool",
        Kind::String => "String",
        Kind::Handle => "Handle",
        Kind::Reference => "Reference",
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

/// Adds the scalars of `values` to `words`, where they hold until the thread's next safepoint.
#[inline]
pub fn to_words(
    thread: &mut Thread<'_, '_>,
    types: &[Arc<PassedType>],
    values: &impl Give,
    words: &mut Words,
) -> Result<(), Stop> {
    let mut to = Outgoing { thread, types: types.iter(), strings: None, words };
    values.allocate(&mut to)?;
    values.give(&mut to).map_err(|error| error.into_stop_at(to.thread))
}

/// Never a safepoint.
#[inline]
pub fn from_words<T: Take>(thread: &Thread<'_, '_>, types: &[Arc<PassedType>], words: &[Word]) -> Result<T, Stop> {
    T::take(&mut Incoming { thread, types: types.iter(), words }).map_err(|error| error.into_stop_at(thread))
}

/// Values on their way to the program. Each method but `allocate` adds the next.
pub struct Outgoing<'a, 'scope, 'env> {
    thread: &'a mut Thread<'scope, 'env>,
    types: slice::Iter<'a, Arc<PassedType>>,
    /// Most calls have none, and then nothing to drop.
    strings: Option<VecDeque<Root>>,
    words: &'a mut Words,
}

impl Outgoing<'_, '_, '_> {
    pub(super) fn allocate(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let string = self.thread.new_string(bytes)?;
        self.strings.get_or_insert_default().push_back(Root::new(self.thread, string));
        Ok(())
    }

    #[inline]
    pub(super) fn word(&mut self, word: Word) -> Result<(), Error> {
        self.types.next();
        self.words.push(word);
        Ok(())
    }

    #[inline]
    pub(super) fn int(&mut self, int: i64) -> Result<(), Error> {
        if !is_narrow(&self.types.as_slice()[0]) {
            return self.word(int as Word);
        }
        let too_large = |_| Error::new(ErrorKind::Mismatch, format!("{int} does not fit in an `i32`"));
        self.word((i32::try_from(int).map_err(too_large)? as u32).into())
    }

    pub(super) fn string(&mut self) -> Result<(), Error> {
        let string = self.strings.as_mut().and_then(VecDeque::pop_front).expect("it was allocated");
        self.word(string.get(self.thread))
    }

    pub(super) fn handle(&mut self, handle: &Handle) -> Result<(), Error> {
        self.words.extend(handle.words(self.thread, self.types.next().expect("each value has a type"))?);
        Ok(())
    }

    pub(super) fn reference(&mut self, reference: &Reference) -> Result<(), Error> {
        match *reference {
            Reference::Null => self.word(0),
            Reference::Object(ref handle) => self.handle(handle),
            Reference::Immediate(bits) if self.thread.runtime.may_be_object(bits) => Err(Error::new(
                ErrorKind::Mismatch,
                format!("{bits:#x} is no immediate, since an object may lie there"),
            )),
            Reference::Immediate(bits) => self.word(bits),
        }
    }
}

/// Values on their way from the program. Each method takes the next.
pub struct Incoming<'a, 'scope, 'env> {
    thread: &'a Thread<'scope, 'env>,
    types: slice::Iter<'a, Arc<PassedType>>,
    words: &'a [Word],
}

impl Incoming<'_, '_, '_> {
    #[inline]
    pub(super) fn word(&mut self) -> Word {
        self.types.next();
        *self.words.split_off_first().expect("there is a word for each scalar")
    }

    #[inline]
    pub(super) fn int(&mut self) -> i64 {
        if is_narrow(&self.types.as_slice()[0]) { (self.word() as i32).into() } else { self.word() as i64 }
    }

    pub(super) fn bytes(&mut self) -> Result<Vec<u8>, Error> {
        let no_string = |_| Error::new(ErrorKind::Mismatch, "expected a byte array, for a string");
        self.thread.bytes(self.word()).map(<[u8]>::to_vec).map_err(no_string)
    }

    pub(super) fn handle(&mut self) -> Handle {
        let ty = self.types.next().expect("each value has a type");
        Handle::new(self.thread, ty, self.words.split_off(..ty.scalars.len()).expect("there is a word for each scalar"))
    }

    pub(super) fn reference(&mut self) -> Reference {
        if self.thread.runtime.may_be_object(self.words[0]) {
            return Reference::Object(self.handle());
        }
        match self.word() {
            0 => Reference::Null,
            bits => Reference::Immediate(bits),
        }
    }
}

#[inline]
fn is_narrow(int: &PassedType) -> bool {
    matches!(int.scalars[..], [Type::I32])
}
