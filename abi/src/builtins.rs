//! The one table of built-ins: the functions that the runtime defines and IR may declare.
//!
//! A row gives the declaration, the effect and the manual's text. The symbol is the row's name after `sidle_`, and the
//! runtime does not compile without a function of the row's name and type.

/// Expands `$expand!` over the rows.
#[macro_export]
#[rustfmt::skip]
macro_rules! with_builtins {
    ($expand:ident) => {
        $expand! {
            Safepoint print(string: Ref) -> Void, "Prints a string";
            Safepoint println(string: Ref) -> Void, "Prints a string and a line end";
            Safepoint print_i64(number: Int) -> Void, "Prints a number and a line end";
            Safepoint eprint(string: Ref) -> Void, "Prints a string on standard error";
            Safepoint eprintln(string: Ref) -> Void, "Prints a string and a line end on standard error";
            Leaf arg_count() -> Int, "How many arguments the program has, without its name";
            Safepoint arg(index: Int) -> Ref, "One of those arguments";
            Leaf executable_name() -> Ptr,
                "The `argv[0]` of an [executable](executables.md), or null in a program that is none";
            Safepoint read_line() -> Ref, "The next line of standard input without its line end, or null";
            Safepoint read_file(path: Ref) -> Ref, "A file's contents, or null";
            Safepoint write_file(path: Ref, contents: Ref) -> Int, "Whether the file was written";
            Varies clock_ns() -> Int, "A clock, in nanoseconds";
            NoReturn exit(status: Int) -> Void, "Ends the program";
            NoReturn trap(message: Ref) -> Void, "Traps: prints the message and a backtrace, and exits with status 70";
            NoReturn trap_bounds(index: Int, length: Int) -> Void, "Traps for an index out of bounds";
            NoReturn trap_slice(from: Int, to: Int, length: Int) -> Void, "Traps for a slice out of bounds";
            NoReturn throw(value: Ref) -> Void,
                "Unwinds to the nearest `invoke`. With none, it traps with `uncaught exception`";
            Safepoint format_float(number: Float, precision: Int) -> Ref,
                "A float's text; the shortest exact one if the precision is negative";
            Lengthy is_float(string: Ref) -> Int, "Whether a string is a float";
            Lengthy parse_float(string: Ref) -> Float, "That float, or NaN";
            Lengthy compare_bytes(left: Ref, right: Ref) -> Int, "-1, 0 or 1";
            Lengthy find_bytes(haystack: Ref, needle: Ref, from: Int) -> Int,
                "The first index of the needle at or after `from`, or -1";
            Varies identity_hash(object: Ref) -> Int, "A hash that stays the same when the object moves";
            Safepoint gc() -> Void, "Runs a full collection";
            Varies gc_count() -> Int, "How many collections have run";
            Varies gc_live_bytes() -> Int, "The bytes that survived the last full collection";
            Leaf weak_set(holder: Ref, target: Ref) -> Void,
                "Makes the holder's first word a weak reference. The holder may be static and may be set again. It \
                 traps unless that word is untraced and writable; afterwards the program may only zero the word";
            Varies weak_get(holder: Ref) -> Ref, "The target, or null once it has been collected";
            Leaf handle_new(value: Ref) -> Ptr, "A root that C may keep. It is never null, and points at nothing";
            Leaf handle_get(handle: Ptr) -> Ref, "What the handle holds. It traps on one that is freed or made up";
            Leaf handle_free(handle: Ptr) -> Void, "Frees the handle. It traps likewise";
            Safepoint alloc_pinned(length: Int) -> Ref, "An array of zeroed bytes that never moves, aligned to 16";
            Leaf pinned_address(array: Ref) -> Ptr,
                "The address of such an array, good while it is alive, or of a static object. It traps on any other";
            Leaf finalize(target: Ref, token: Ref) -> Void,
                "Keeps the token, but not the target, alive. Queues the token once the target has been collected";
            Varies next_finalized() -> Ref, "Takes a token from that queue, in any order; null if it is empty";
            Leaf vacate(start: Ptr, bytes: Int) -> Void,
                "Zeroes each word that the range covers only partly, if it refers to an object";
            Leaf is_traced(object: Ref, offset: Int) -> Int, "Whether an object has a traced slot at this offset";
            Safepoint spawn(closure: Ref) -> Void,
                "Starts a thread. The closure's first word is the address of a function of one `ref`, which is called \
                 with the closure";
            Leaf new_key() -> Int, "A new number, to name a lock or a queue of waiting threads. It needs no freeing";
            Safepoint lock(key: Int) -> Void, "Takes a lock. Taking one twice traps";
            Leaf unlock(key: Int) -> Void, "Releases a lock. It traps unless this thread holds it";
            Safepoint wait(key: Int, queue: Int) -> Void,
                "Releases the lock and joins the queue in one step; once woken, takes the lock again";
            Leaf wake(queue: Int, most: Int) -> Void,
                "Wakes up to `most` threads, those that have waited longest; -1 wakes all";
        }
    };
}

pub struct Builtin {
    pub name: &'static str,
    pub parameters: &'static [(&'static str, Kind)],
    pub result: Kind,
    pub effect: Effect,
    pub meaning: &'static str,
}

/// The IR types `i64`, `double`, `ptr addrspace(1)`, `ptr` and `void`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub enum Kind {
    Int,
    Float,
    Ref,
    Ptr,
    Void,
}

/// Every built-in may also read and write memory, and trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Allocates or waits, so no mark can make it a leaf.
    Safepoint,
    /// Lets other threads collect now and then, unless the call is marked as a leaf.
    Lengthy,
    /// Never collects.
    Leaf,
    /// A leaf whose result may differ from run to run.
    Varies,
    /// A leaf that ends the program, or unwinds.
    NoReturn,
}

macro_rules! table {
    ($($effect:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident, $meaning:literal;)*) => {
        &[$(Builtin {
            name: concat!("sidle_", stringify!($name)),
            parameters: &[$((stringify!($parameter), Kind::$kind)),*],
            result: Kind::$result,
            effect: Effect::$effect,
            meaning: $meaning,
        }),*]
    };
}

pub const BUILTINS: &[Builtin] = with_builtins!(table);

/// The built-in that the compiler calls before a write that could tear a root.
pub const VACATE: &str = "sidle_vacate";

/// The built-in that the compiler asks whether a word that it has read is a reference.
pub const IS_TRACED: &str = "sidle_is_traced";

/// The one built-in that unwinds. Its function in the runtime is what happens if nothing catches the throw.
pub const THROW: &str = "sidle_throw";

/// The personality of a function whose landing pads catch every throw. Nothing calls it.
pub const PERSONALITY: &str = "sidle_personality";

/// The row for a symbol, and its index.
pub fn find(name: &str) -> Option<(usize, &'static Builtin)> {
    BUILTINS.iter().enumerate().find(|(_, builtin)| builtin.name == name)
}
