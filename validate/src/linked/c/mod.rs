//! The functions of the C library that can be called again and again, because all that they do is to the program's own
//! memory and output. The interpreter runs these and no others.
//!
//! Whatever computes is the real function, called on copies of its arguments. What only moves, allocates or prints memory
//! is done to the interpreter's own, so that every access is checked.

mod format;
mod memory;
mod native;
mod streams;

use sidle_ir::{Symbol, Type};
use sidle_vm::Stop;

use super::host::{Builtins, Linked};
use crate::interpreter::{self, HostCall, Machine, Misuse, Results, Word};
use native::Native;
pub(super) use streams::standard_stream;

type Outcome<T = Word> = Result<T, interpreter::Stop>;

/// Functions by their names, how many arguments they need, and what they do. A result that is not wanted is ignored.
type Row = (&'static str, usize, fn(&mut Call) -> Outcome);

const PROCESS: &[Row] = &[
    ("exit", 1, |call| call.exit()),
    ("_exit _Exit", 1, |call| {
        call.host.c.exit_handlers.clear();
        call.exit()
    }),
    ("atexit", 1, |call| call.at_exit(Word::ZERO)),
    ("__cxa_atexit", 2, |call| call.at_exit(call.arguments[1])),
    ("abort", 0, |call| Err(call.stop(Stop::aborted()))),
    ("__assert_fail", 3, |call| {
        let failure = Stop::failed_assertion(&call.string(0)?, &call.string(1)?, call.int(2)? as u32);
        Err(call.stop(failure))
    }),
    // A static of a C++ function has a byte that says whether it is initialised.
    ("__cxa_guard_acquire", 1, |call| Ok(int(call.string_at(call.arguments[0], 1)?.is_empty()))),
    ("__cxa_guard_release", 1, |call| call.machine.write_bytes(call.arguments[0], &[1]).map(|()| Word::ZERO)),
    ("__errno_location", 0, |call| call.errno()),
];

#[derive(Clone, Copy)]
pub(super) enum Function {
    Native(Native),
    Modelled(&'static Row),
}

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

impl Function {
    pub fn named(name: &str) -> Option<Function> {
        let mut rows = [PROCESS, memory::ROWS, native::ROWS, streams::ROWS].into_iter().flatten();
        rows.find(|row| lists(row.0, name))
            .map(Function::Modelled)
            .or_else(|| Native::named(name).map(Function::Native))
    }
}

/// Whether a run may use this function or global of the C library's, though other runs have done so before.
pub fn is_repeatable(name: &str) -> bool {
    Function::named(name).is_some() || standard_stream(name).is_some()
}

/// What the C library keeps between the calls of one run.
#[derive(Default)]
pub(super) struct State {
    /// Its own variables and tables, each made when it is first asked for.
    statics: rustc_hash::FxHashMap<String, Word>,
    /// Each function with its argument.
    exit_handlers: Vec<(Word, Word)>,
    next_token: Word,
    random: Option<native::Random>,
}

/// One call of C.
pub(super) struct Call<'a, 'h, 'p> {
    machine: &'a mut Machine<'p>,
    host: &'a mut Builtins<'h>,
    name: &'a str,
    arguments: &'a [Word],
    is_leaf: bool,
}

pub(super) fn call(host: &mut Builtins, machine: &mut Machine, callee: Symbol, call: &HostCall) -> Outcome<Results> {
    let context = host.context;
    let is_leaf = context.call_has(call.details, |attributes| attributes.gc_leaf);
    // C never sees the list that the compiler adds for an indirect call of variable arguments.
    let arguments = &call.arguments[..call.arguments.len() - usize::from(call.details.attributes.has_list())];
    let result = Call { machine, host, name: &context.symbols[callee].name, arguments, is_leaf }.run(callee)?;
    let result = match call.result {
        Type::Void => return Ok(Results::new()),
        pointer if pointer.is_pointer() => machine.untracked(result),
        Type::Scalar(scalar) if scalar.bits() <= 64 => {
            Word::plain(machine.raw(result)? & u64::MAX >> (64 - scalar.bits()))
        }
        _ => return Err(machine.misuse(Misuse::WrongCallee)),
    };
    Ok([result].into())
}

/// Calls them from the latest on, each only once, though one may exit or add another.
pub(super) fn run_exit_handlers(host: &mut Builtins, machine: &mut Machine) -> Outcome<()> {
    while let Some((function, argument)) = host.c.exit_handlers.pop() {
        Call { machine, host, name: "exit", arguments: &[], is_leaf: false }.call_back(function, &[argument])?;
    }
    Ok(())
}

impl Call<'_, '_, '_> {
    fn run(&mut self, callee: Symbol) -> Outcome {
        match self.host.link(callee)? {
            Linked::C(Function::Native(native)) if self.arguments.len() >= native.arity() => native.call(self),
            Linked::C(Function::Modelled(&(_, arity, model))) if self.arguments.len() >= arity => model(self),
            Linked::C(_) => Err(self.machine.misuse(Misuse::WrongCallee)),
            Linked::Builtin(_) => Err(self.unsupported("as a callback")),
        }
    }

    /// Calls the function at an address, whether the program's or C's.
    fn call_back(&mut self, function: Word, arguments: &[Word]) -> Outcome {
        let (callee, context) = (self.machine.function_at(function)?, self.host.context);
        Ok(match self.machine.program().function(callee) {
            Some(_) if self.is_leaf => return Err(self.machine.misuse(Misuse::LeafCallsBack)),
            Some(_) => self.machine.call_back(callee, arguments, self.host)?.pop().unwrap_or(Word::POISON),
            None => {
                let (name, is_leaf) = (&context.symbols[callee].name, self.is_leaf);
                Call { machine: self.machine, host: self.host, name, arguments, is_leaf }.run(callee)?
            }
        })
    }

    fn exit(&mut self) -> Outcome {
        let status = self.int(0)?;
        Err(self.stop(Stop::Exit(status.into())))
    }

    fn at_exit(&mut self, argument: Word) -> Outcome {
        argument.target().into_iter().for_each(|(object, _)| self.machine.keep(object));
        self.host.c.exit_handlers.push((self.arguments[0], argument));
        Ok(Word::ZERO)
    }

    fn stop(&mut self, stop: Stop) -> interpreter::Stop {
        self.host.stop = Some(stop);
        interpreter::Stop::Host
    }

    fn unsupported(&self, how: &str) -> interpreter::Stop {
        interpreter::Stop::Unsupported(format!("@{} {how}", self.name).into())
    }

    fn size(&mut self, position: usize) -> Outcome<u64> {
        self.machine.raw(self.arguments[position])
    }

    fn int(&mut self, position: usize) -> Outcome<i32> {
        Ok(self.size(position)? as i32)
    }

    fn is_null(&self, position: usize) -> bool {
        self.arguments[position] == Word::ZERO
    }

    fn string(&mut self, position: usize) -> Outcome<Vec<u8>> {
        self.string_at(self.arguments[position], u64::MAX)
    }

    /// At most `most` bytes of a string, without the zero at its end.
    fn string_at(&mut self, pointer: Word, most: u64) -> Outcome<Vec<u8>> {
        let mut bytes = self.machine.read_bytes(pointer, most, Some(0))?;
        bytes.pop_if(|last| *last == 0);
        Ok(bytes)
    }

    /// Writes a string and a zero, and gives the address of that.
    fn write_string(&mut self, pointer: Word, text: &[u8]) -> Outcome {
        self.machine.write_bytes(pointer, &[text, b"\0"].concat()).map(|()| pointer.offset_by(text.len() as i64))
    }

    fn block_of(&mut self, bytes: &[u8]) -> Outcome {
        let block = self.machine.new_block(bytes.len() as u64)?;
        self.machine.write_bytes(block, bytes).map(|()| block)
    }

    /// One of the library's own variables.
    fn static_named(&mut self, name: &str, make: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if let Some(&known) = self.host.c.statics.get(name) {
            return Ok(known);
        }
        make(self).inspect(|&made| _ = self.host.c.statics.insert(name.into(), made))
    }

    fn errno(&mut self) -> Outcome {
        self.static_named("errno", |call| call.block_of(&[0; 4]))
    }

    fn set_errno(&mut self, number: i32) -> Outcome<()> {
        let errno = self.errno()?;
        self.machine.write_bytes(errno, &number.to_le_bytes())
    }
}

fn int(value: impl TryInto<i32>) -> Word {
    Word::plain(value.try_into().unwrap_or(-1) as u64)
}
