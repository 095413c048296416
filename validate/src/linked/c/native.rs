//! Calls the real C library, on copies of what the interpreter's memory holds.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use sidle_vm::Libraries;

use super::{Call, Outcome, Row, int, lists};
use crate::interpreter::{self, Word};

// A shape is the result, a colon and the parameters:
//   `i` an integer, `f` a float, `s` a string;
//   as many bytes as the last parameter says: `m` all of them, `b` up to a zero, `c` up to the second parameter;
//   where to store `I` an int, `F` a float of the function's own width, `E` a pointer into the first parameter;
//   and as a result, `p` null or a pointer into the first parameter.

/// Each also has a `float` form, whose name ends in `f`.
const MATHEMATICS: &[(&str, &str)] = &[
    (
        "f:f",
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor lgamma log log10",
    ),
    ("f:f", "log1p log2 logb nearbyint rint round roundeven sin sinh sqrt tan tanh tgamma trunc"),
    ("f:ff", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"),
    ("f:fff", "fma"),
    ("f:fi", "ldexp scalbn"),
    ("f:fI", "frexp"),
    ("f:fF", "modf"),
    ("f:ffI", "remquo"),
    ("i:fFF", "sincos"),
    ("i:f", "ilogb llrint llround lrint lround"),
];

const OTHERS: &[(&str, &str)] = &[
    ("i:i", "abs labs llabs ffs ffsl ffsll htonl htons ntohl ntohs"),
    ("i:s", "atoi atol atoll strlen"),
    ("f:s", "atof"),
    ("f:sE", "strtod strtof"),
    ("i:sEi", "strtol strtoll strtoul strtoull __isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull"),
    ("i:ss", "strcasecmp strcmp strcspn strspn"),
    ("i:bi", "strnlen"),
    ("i:bbi", "strncasecmp strncmp"),
    ("i:mmi", "bcmp memcmp"),
    ("p:si", "strchr strrchr"),
    ("p:ss", "strpbrk strstr"),
    ("p:cii", "memchr"),
    ("p:mii", "memrchr"),
];

/// These index a table, so they take only what `CHARACTERS` has.
const OF_CHARACTERS: &str =
    "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit";
const CHARACTERS: std::ops::Range<i32> = -128..256;

pub const ROWS: &[Row] = &[
    (OF_CHARACTERS, 1, |call| call.of_character()),
    ("tolower toupper", 1, |call| call.of_character()),
    ("__ctype_b_loc", 0, |call| call.table_of_characters(2)),
    ("__ctype_tolower_loc __ctype_toupper_loc", 0, |call| call.table_of_characters(4)),
    ("strerror", 1, |call| {
        // SAFETY: it takes any number, and gives a string that lasts until this thread's next call.
        let text = unsafe { CStr::from_ptr(libc::strerror(call.int(0)?)) }.to_owned();
        call.static_named(&text.to_string_lossy(), |call| call.block_of(text.as_bytes_with_nul()))
    }),
    ("srand srandom", 1, |call| {
        call.host.c.random = Some(Random::new(call.int(0)? as c_uint));
        Ok(Word::ZERO)
    }),
    ("rand random", 0, |call| Ok(int(call.host.c.random.get_or_insert_with(|| Random::new(1)).next()))),
];

/// A function of the tables, which reads and writes nothing but what its shape says, and `errno`.
#[derive(Clone, Copy)]
pub struct Native {
    address: usize,
    result: u8,
    parameters: &'static [u8],
    float_bytes: u32,
}

/// System V returns this in the two registers that a result may be in.
#[repr(C)]
struct Returned(u64, f64);

/// Each class of argument has its own registers, and a function ignores those that it does not need.
type AnyFunction = unsafe extern "C" fn(u64, u64, u64, f64, f64, f64) -> Returned;

impl Native {
    pub fn named(name: &str) -> Option<Native> {
        let forms = [(OTHERS, Some(name), 8), (MATHEMATICS, Some(name), 8), (MATHEMATICS, name.strip_suffix('f'), 4)];
        forms.into_iter().find_map(|(table, stem, float_bytes)| {
            let (shape, _) = table.iter().find(|(_, names)| stem.is_some_and(|stem| lists(names, stem)))?;
            Native::of_shape(name, shape, float_bytes)
        })
    }

    fn of_shape(name: &str, shape: &'static str, float_bytes: u32) -> Option<Native> {
        let (address, shape) = (Libraries::default().find(name)?.address, shape.as_bytes());
        Some(Native { address, result: shape[0], parameters: &shape[2..], float_bytes })
    }

    pub fn arity(self) -> usize {
        self.parameters.len()
    }

    pub(super) fn call(self, call: &mut Call) -> Outcome {
        let (mut buffers, mut ints, mut floats) = (Vec::new(), Vec::new(), Vec::new());
        for (position, &letter) in self.parameters.iter().enumerate() {
            let mut buffer = self.buffer_for(call, position)?;
            match letter {
                b'f' => floats.push(f64::from_bits(call.size(position)?)),
                b'i' => ints.push(call.size(position)?),
                _ => ints.push(buffer.as_mut_ptr() as u64),
            }
            buffers.push(buffer);
        }
        // SAFETY: each pointer leads to a buffer with all that the shape says that the function uses.
        let (Returned(integer, float), errno) = unsafe { self.call_with(&ints, &floats) };
        if errno != 0 {
            call.set_errno(errno)?;
        }
        let first = call.arguments[0];
        let within_first = |address: u64| first.offset_by(address.wrapping_sub(buffers[0].as_ptr() as u64) as i64);
        for ((&letter, buffer), &place) in self.parameters.iter().zip(&buffers).zip(call.arguments) {
            let stored = || u64::from_le_bytes(buffer[..].try_into().expect("it is a word"));
            match letter {
                b'I' => call.machine.write_bytes(place, &buffer[..4])?,
                b'F' => call.machine.write_bytes(place, &buffer[..self.float_bytes as usize])?,
                // With a base that it refuses, `strtol` stores nothing.
                b'E' if place != Word::ZERO && stored() != 0 => call.machine.write(place, 8, within_first(stored()))?,
                _ => {}
            }
        }
        Ok(match (self.result, integer) {
            (b'f', _) => Word::plain(float.to_bits()),
            (b'p', 1..) => within_first(integer),
            _ => Word::plain(integer),
        })
    }

    /// A copy of what the function reads through a parameter, or room for what it writes there.
    fn buffer_for(self, call: &mut Call, position: usize) -> Outcome<Vec<u8>> {
        let (most, end) = match self.parameters[position] {
            b's' => (u64::MAX, Some(0)),
            b'm' => (call.size(self.arity() - 1)?, None),
            b'b' => (call.size(self.arity() - 1)?, Some(0)),
            b'c' => (call.size(self.arity() - 1)?, Some(call.int(1)? as u8)),
            b'I' | b'F' | b'E' => return Ok(vec![0; 8]),
            _ => return Ok(Vec::new()),
        };
        call.machine.read_bytes(call.arguments[position], most, end)
    }

    /// Also gives the `errno` that the call has set, or zero.
    ///
    /// # Safety
    /// The function can be called with these arguments.
    unsafe fn call_with(self, ints: &[u64], floats: &[f64]) -> (Returned, c_int) {
        let [a, b, c] = std::array::from_fn(|index| ints.get(index).copied().unwrap_or_default());
        let [x, y, z] = std::array::from_fn(|index| floats.get(index).copied().unwrap_or_default());
        // SAFETY: the address is that of a function with at most three parameters of each class, and `errno` is this thread's.
        unsafe {
            *libc::__errno_location() = 0;
            (std::mem::transmute::<usize, AnyFunction>(self.address)(a, b, c, x, y, z), *libc::__errno_location())
        }
    }
}

impl Call<'_, '_, '_> {
    fn real(&self, shape: &'static str) -> Outcome<Native> {
        Native::of_shape(self.name, shape, 8).ok_or_else(|| self.unsupported("without the C library's own"))
    }

    fn of_character(&mut self) -> Outcome {
        if !CHARACTERS.contains(&self.int(0)?) {
            return Err(self.unsupported("on a number that is no character"));
        }
        self.real("i:i")?.call(self)
    }

    /// The macros of `ctype.h` get a pointer to a pointer to the entry for zero.
    fn table_of_characters(&mut self, entry_bytes: usize) -> Outcome {
        self.static_named(self.name, |call| {
            let below_zero = CHARACTERS.start.unsigned_abs() as usize * entry_bytes;
            // SAFETY: the function takes nothing, and its table has an entry for each of the characters.
            let entries = unsafe {
                let zero = *(call.real("i:")?.call_with(&[], &[]).0.0 as *const *const u8);
                std::slice::from_raw_parts(zero.sub(below_zero), CHARACTERS.len() * entry_bytes)
            };
            let (table, variable) = (call.block_of(entries)?, call.machine.new_block(8)?);
            call.machine.write(variable, 8, table.offset_by(below_zero as i64)).map(|()| variable)
        })
    }
}

/// A generator that is as `rand` starts, and is one run's own: a `struct random_data`, and the state that it points to.
pub struct Random(Box<([u64; 8], [u32; 32])>);

unsafe extern "C" {
    fn initstate_r(seed: c_uint, state: *mut c_char, bytes: usize, data: *mut c_void) -> c_int;
    fn random_r(data: *mut c_void, result: *mut i32) -> c_int;
}

impl Random {
    fn new(seed: c_uint) -> Random {
        let mut random = Random(Box::default());
        let (data, state) = &mut *random.0;
        // SAFETY: `data` is zeroed and large enough, and the box keeps both in place.
        unsafe { initstate_r(seed, state.as_mut_ptr().cast(), size_of_val(state), data.as_mut_ptr().cast()) };
        random
    }

    fn next(&mut self) -> i32 {
        let mut number = 0;
        // SAFETY: `new` has set it up.
        unsafe { random_r(self.0.0.as_mut_ptr().cast(), &mut number) };
        number
    }
}

/// One conversion of `printf`, whose flags and size are only bytes that can be such.
pub struct Conversion<'a> {
    pub flags: &'a [u8],
    pub width: i32,
    pub precision: i32,
    pub size: &'a [u8],
    pub letter: u8,
}

pub enum Converted {
    Integer(u64),
    Float(f64),
    String(Option<Vec<u8>>),
}

impl Conversion<'_> {
    pub fn apply(&self, mut value: Converted) -> Vec<u8> {
        assert!(self.letter != b'n' && (self.letter == b's') == matches!(value, Converted::String(_)));
        let format = [b"%", self.flags, b"*.*", self.size, &[self.letter, 0]].concat();
        let (integer, float) = match &mut value {
            Converted::Integer(integer) => (*integer, 0.0),
            Converted::Float(float) => (0, *float),
            Converted::String(None) => (0, 0.0),
            Converted::String(Some(string)) => {
                string.push(0);
                (string.as_ptr() as u64, 0.0)
            }
        };
        // SAFETY: the format has one conversion, which takes two ints and then the next argument of its class. It follows a
        // pointer only for `s`, to a string.
        let print = |text: &mut [u8]| unsafe {
            let (start, format) = (text.as_mut_ptr().cast(), format.as_ptr().cast());
            libc::snprintf(start, text.len(), format, self.width, self.precision, integer, float).max(0) as usize
        };
        let mut text = vec![0; print(&mut []) + 1];
        let length = print(&mut text);
        text.truncate(length);
        text
    }
}

type Compare<'a> = dyn FnMut(u64, u64) -> Outcome<i32> + 'a;

/// A comparison for C to call. C cannot be left halfway, so after a failure all else compares equal.
struct Comparison<'a, 'c> {
    compare: &'a mut Compare<'c>,
    failure: Option<interpreter::Stop>,
}

impl Comparison<'_, '_> {
    /// # Safety
    /// `comparison` points to one that nothing else is using.
    unsafe fn of(comparison: *mut c_void, left: u64, right: u64) -> c_int {
        // SAFETY: as promised.
        let Comparison { compare, failure } = unsafe { &mut *comparison.cast::<Comparison>() };
        if failure.is_some() { 0 } else { compare(left, right).map_err(|stop| *failure = Some(stop)).unwrap_or(0) }
    }
}

/// The numbers below `count`, as `qsort` orders them.
pub fn sorted_indices(count: u64, compare: &mut Compare) -> Outcome<Vec<u64>> {
    unsafe extern "C" fn by_index(left: *const c_void, right: *const c_void, comparison: *mut c_void) -> c_int {
        // SAFETY: `qsort_r` passes two elements, and the comparison that it was given.
        unsafe { Comparison::of(comparison, *left.cast(), *right.cast()) }
    }
    let (mut indices, mut comparison) = (Vec::from_iter(0..count), Comparison { compare, failure: None });
    // SAFETY: the array and the comparison are as `by_index` takes them.
    unsafe {
        libc::qsort_r(indices.as_mut_ptr().cast(), indices.len(), 8, Some(by_index), (&raw mut comparison).cast())
    };
    comparison.failure.map_or(Ok(indices), Err)
}

/// The number below `count` that `bsearch` finds. `compare` gets each that is tried as its second argument.
pub fn found_index(count: u64, compare: &mut Compare) -> Outcome<Option<u64>> {
    const FIRST: u64 = 1;
    unsafe extern "C" fn by_address(comparison: *const c_void, element: *const c_void) -> c_int {
        // SAFETY: `bsearch` passes its key on.
        unsafe { Comparison::of(comparison.cast_mut(), 0, element as u64 - FIRST) }
    }
    let mut comparison = Comparison { compare, failure: None };
    // SAFETY: `bsearch` only computes the addresses of elements, and `by_address` takes them for numbers.
    let found = unsafe { libc::bsearch((&raw mut comparison).cast(), FIRST as _, count as usize, 1, Some(by_address)) };
    comparison.failure.map_or(Ok((found as u64).checked_sub(FIRST)), Err)
}
