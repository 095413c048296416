//! What to write in Sidle in place of a name from Rust or another language.

pub fn for_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" | "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => {
            "write `int`, the one integer type"
        }
        "f32" | "f64" | "double" => "write `float`, the one floating-point type",
        "char" => "write `int`: a character literal is its code point",
        "String" | "str" => "write `string`; a literal such as `\"\"` already is one",
        "Box" | "Rc" | "Arc" => "leave the wrapper out: the collector owns every value, and types may be recursive",
        "Cell" | "RefCell" => "leave the wrapper out: every field of a struct is mutable",
        "HashMap" | "BTreeMap" => "write `Map<K, V>`",
        "HashSet" | "BTreeSet" => "write `Map<T, ()>`",
        "VecDeque" | "BinaryHeap" | "LinkedList" => "build it from a `Vec<T>`",
        "thread" => "there are no modules; write `spawn(|| ..)`",
        "mpsc" | "Sender" | "Receiver" => "write `Channel::new(capacity)`: one `Channel<T>` has both ends",
        "RwLock" | "AtomicBool" | "AtomicI64" | "AtomicU64" | "AtomicUsize" => {
            "write `Mutex::new()`, and use what it guards inside `.with(|| ..)`"
        }
        "Fn" | "FnMut" | "FnOnce" => "write `fn(A) -> R`, which covers closures too",
        "Self" => "`Self` exists only inside an `impl`; write the type's name",
        "std" | "core" | "crate" | "super" => "there are no modules; the prelude is always in scope",
        "void" => "write `()`",
        _ => return None,
    })
}

pub fn for_value(name: &str) -> Option<&'static str> {
    Some(match name {
        "null" | "nil" => "there is no null; use an `Option`, and write `None`",
        "self" => "add `self` as the first parameter of a function in an `impl`",
        "drop" => "leave it out: the collector frees what is no longer used",
        "format" => "every string literal interpolates: write `\"{x}\"`",
        "channel" | "sync_channel" => return for_type("mpsc"),
        "eprint" => "write `eprintln`",
        "min" | "max" | "abs" | "sqrt" | "len" => "this is a method: write `x.name(..)`",
        _ => return None,
    })
}

pub fn for_method(name: &str) -> Option<&'static str> {
    Some(match name {
        "iter" | "iter_mut" | "into_iter" => {
            "there are no iterators; write `for item in collection`, or `for i in 0..collection.len()`"
        }
        "enumerate" | "zip" => "there are no iterators; write `for i in 0..collection.len()`",
        "filter" | "collect" | "fold" | "sum" | "for_each" | "any" | "all" | "step_by" => {
            "there are no iterators; write a `for` or `while` loop"
        }
        "rev" => "only a range can be reversed: write `for i in (0..collection.len()).rev()`",
        "chars" | "bytes" | "as_bytes" => "a string is bytes: write `for i in 0..s.len()`, and `s[i]`",
        "to_string" => "write `\"{x}\"`",
        "clone" | "cloned" | "copied" | "to_owned" | "into" | "as_str" | "as_ref" | "as_mut" | "borrow"
        | "borrow_mut" => {
            "leave it out: values are shared, not moved. To copy a `Vec`, write `Vec::from(v.to_array())`"
        }
        "expect" => "write `.unwrap()`",
        "push_str" => "strings are immutable: write `s += other`",
        "parse" => "write `.parse_int()` or `.parse_float()`",
        "sort" | "sort_unstable" | "sort_by_key" => "on a `Vec`, write `.sort_by(|a, b| a < b)`",
        "contains_key" => "write `.contains(key)`",
        "is_empty" => "write `.len() == 0`",
        "length" | "size" => "write `.len()`",
        "to_lowercase" | "to_ascii_lowercase" => "write `.to_lower()`",
        "to_uppercase" | "to_ascii_uppercase" => "write `.to_upper()`",
        "powf" | "powi" => "on a `float`, write `.pow(y)`",
        "wrapping_add" | "wrapping_sub" | "wrapping_mul" => "write the plain operator: `int` always wraps",
        "with_capacity" | "default" => "write `new()`",
        "to_vec" => "write `Vec::from(array)`",
        "values" => "on a `Map`, write `for (_, value) in map.entries()`",
        "lines" => "write `.split(\"\\n\")`",
        "join" => "write `join(parts, separator)`",
        "lock" => "a `Mutex` holds no value and has no guard: write `.with(|| ..)`",
        "upgrade" => "on a `Weak`, write `.get()`",
        "hash" => "write `hash(x)`",
        _ => return None,
    })
}

pub fn for_macro(name: &str) -> String {
    match name {
        "println" | "print" | "eprintln" => format!("write `{name}(\"x is {{x}}\")`, with values inside the braces"),
        "assert" | "assert_eq" | "panic" => format!("write `{name}(..)`, without the `!`"),
        "assert_ne" | "debug_assert" => "write `assert(condition)`".into(),
        "vec" => "write `Vec::new()` or `Vec::from([a, b])`".into(),
        "format" | "write" | "writeln" => "every string literal interpolates: write `\"{x}\"`".into(),
        "unreachable" | "todo" | "unimplemented" => format!("write `panic(\"{name}\")`"),
        "matches" => "write `if let pattern = value { true } else { false }`".into(),
        _ => "write a function, and call it without the `!`".into(),
    }
}

/// For a word that starts an item in Rust.
pub fn for_item(word: &str) -> Option<&'static str> {
    Some(match word {
        "use" | "import" => "remove it: a program is one file, and the prelude is always in scope",
        "mod" => "a program is one file; put the items at its top level",
        "extern" => "a program is one file. Only a host function is declared so: `extern fn name(a: int) -> int;`",
        "trait" => "write methods in an `impl Type`; to choose at run time, use an enum or a field of type `fn(..)`",
        "type" => "write the type out, or wrap it in a struct",
        "macro_rules" => "write a function",
        "class" | "union" => "write `struct` or `enum`",
        "func" | "function" | "def" => "write `fn`",
        _ => return None,
    })
}
