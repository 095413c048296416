//! Serves the interpreter's calls with the runtime's built-ins.

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use sidle_abi::builtins::{self, BUILTINS, Effect, Kind};
use sidle_ir::{Context, MemoryUse, Signature, Symbol};
use sidle_vm::Stop;
use sidle_vm::builtins::{Machine, ON_WORDS, System, Word};

use crate::interpreter::{self, Host, HostCall, Results};

pub struct Builtins<'a> {
    context: &'a Context,
    system: &'a System,
    linked: SecondaryMap<Symbol, Option<usize>>,
    pub stop: Option<Stop>,
    /// The program chose the words of its trap.
    pub has_panicked: bool,
    heap_limit: usize,
}

impl<'a> Builtins<'a> {
    pub fn new(context: &'a Context, system: &'a System, heap_limit: usize) -> Builtins<'a> {
        Builtins { context, system, linked: SecondaryMap::new(), stop: None, has_panicked: false, heap_limit }
    }

    /// The index of the symbol's row.
    fn link(&mut self, symbol: Symbol) -> Result<usize, interpreter::Stop> {
        let name = &self.context.symbols[symbol].name;
        let fits = |own: Signature| {
            let declared = self.context.signature(symbol).filter(|signature| !signature.variadic);
            declared.is_some_and(|it| it.parameters == own.parameters && it.result == own.result)
        };
        let find = || builtins::find(name).filter(|&(_, builtin)| fits(builtin.into())).map(|(row, _)| row);
        self.linked[symbol] = self.linked[symbol].or_else(find);
        self.linked[symbol]
            .ok_or_else(|| interpreter::Stop::Unsupported(format!("@{name}, which is only declared").into()))
    }
}

impl Host for Builtins<'_> {
    fn call(&mut self, machine: &mut interpreter::Machine, call: &HostCall) -> Result<Results, interpreter::Stop> {
        let row =
            self.link(call.callee.ok_or_else(|| interpreter::Stop::Unsupported("a call into a global".into()))?)?;
        let builtin = &BUILTINS[row];
        // The optimiser may merge or drop calls that claim to have no effect.
        let is_pure = self.context.call_has(call.details, |attributes| attributes.memory < MemoryUse::ReadWrite);
        if is_pure && builtin.effect == Effect::Varies {
            self.system.vary();
        }
        let mut served = Served { machine, host: self, references: Vec::new(), failure: OnceCell::new() };
        let mut words = Vec::with_capacity(call.arguments.len());
        for (&argument, &(_, kind)) in call.arguments.iter().zip(builtin.parameters) {
            let bits = served.machine.number(argument)?;
            words.push(if kind == Kind::Ref { served.handle(argument) } else { bits });
        }
        let result = ON_WORDS[row](&mut served, &words);
        if let Some(failure) = served.failure.take() {
            return Err(failure);
        }
        if self.system.journal().is_some_and(|journal| journal.bytes_recorded() > self.heap_limit) {
            return Err(interpreter::Stop::OutOfMemory);
        }
        match (result, builtin.result) {
            (Ok(_), Kind::Void) => Ok(Results::new()),
            (Ok(handle @ 1..), Kind::Ref) => Ok([served.reference(handle).0].into()),
            (Ok(bits), _) => Ok([interpreter::Word::plain(bits)].into()),
            (Err(stop), _) => {
                (self.stop, self.has_panicked) = (Some(stop), builtin.name == "sidle_trap");
                Err(interpreter::Stop::Host)
            }
        }
    }
}

/// A reference, and its bytes once a built-in has asked for them.
type Reference = (interpreter::Word, OnceCell<Arc<[u8]>>);

/// One call of a built-in, which sees each reference as its number among `references`, from 1.
struct Served<'a, 'p> {
    machine: &'a mut interpreter::Machine<'p>,
    host: &'a Builtins<'a>,
    references: Vec<Reference>,
    /// The interpreter's own reason to stop, which says more than a built-in's can.
    failure: OnceCell<interpreter::Stop>,
}

impl Served<'_, '_> {
    fn handle(&mut self, reference: interpreter::Word) -> Word {
        self.references.push((reference, OnceCell::new()));
        self.references.len() as Word
    }

    fn reference(&self, handle: Word) -> &Reference {
        &self.references[handle as usize - 1]
    }

    fn fail(&self, failure: interpreter::Stop) -> Stop {
        Stop::Trap(self.failure.get_or_init(|| failure).to_string())
    }
}

impl Machine for Served<'_, '_> {
    fn system(&self) -> &System {
        self.host.system
    }

    fn bytes(&self, string: Word) -> Result<&[u8], Stop> {
        let (reference, known) = self.reference(string);
        let bytes = self.machine.bytes(*reference).map_err(|failure| self.fail(failure))?;
        Ok(known.get_or_init(|| bytes))
    }

    fn new_string(&mut self, bytes: &[u8]) -> Result<Word, Stop> {
        let string = self.machine.new_bytes(bytes).map_err(|failure| self.fail(failure))?;
        Ok(self.handle(string))
    }

    fn identity_hash(&mut self, reference: Word) -> Result<u64, Stop> {
        // The bits of a reference stay the same when its object moves.
        Ok(self.reference(reference).0.bits().rotate_right(u32::BITS).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32)
    }

    fn collect(&mut self) -> Result<(), Stop> {
        self.machine.collect();
        Ok(())
    }

    fn collections(&self) -> u64 {
        self.machine.counters().collections
    }

    fn live_bytes(&self) -> u64 {
        self.machine.counters().live_bytes
    }

    fn heap_limit(&self) -> usize {
        self.host.heap_limit
    }

    fn set_weak(&mut self, holder: Word, target: Word) -> Result<bool, Stop> {
        self.machine.set_weak(self.reference(holder).0, self.reference(target).0).map_err(|failure| self.fail(failure))
    }

    fn get_weak(&mut self, holder: Word) -> Result<Word, Stop> {
        let target = self.machine.get_weak(self.reference(holder).0).map_err(|failure| self.fail(failure))?;
        Ok(target.map_or(0, |target| self.handle(target)))
    }

    fn spawn(&mut self, _: Word) -> Result<(), Stop> {
        Err(self.fail(interpreter::Stop::Unsupported("a second thread".into())))
    }
}
