//! Serves the interpreter's calls with the runtime's built-ins, or else with C's functions.

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use sidle_abi::builtins::{self, BUILTINS, Effect, Kind};
use sidle_ir::{Context, MemoryUse, Scalar, Signature, Symbol};
use sidle_jit::Library;
use sidle_vm::builtins::{Holder, Machine, ON_WORDS, System, Word};
use sidle_vm::{HandleMap, Stop};

use super::c;
use crate::interpreter::{self, Host, HostCall, ObjectId, Results};

#[derive(Clone, Copy)]
pub(super) enum Linked {
    /// The index of its row.
    Builtin(usize),
    C(c::Function),
}

pub struct Builtins<'a> {
    pub(super) context: &'a Context,
    pub(super) system: &'a System,
    names: &'a sidle_jit::Host,
    linked: SecondaryMap<Symbol, Option<Linked>>,
    pub(super) c: c::State,
    pub stop: Option<Stop>,
    /// The program chose the words of its trap.
    pub has_panicked: bool,
    pub(super) heap_limit: usize,
    /// For each [`Holder`].
    handles: [HandleMap<interpreter::Word>; 2],
}

impl<'a> Builtins<'a> {
    pub fn new(
        context: &'a Context,
        names: &'a sidle_jit::Host,
        system: &'a System,
        heap_limit: usize,
    ) -> Builtins<'a> {
        let (linked, c, handles) = Default::default();
        Builtins { context, system, names, linked, c, stop: None, has_panicked: false, heap_limit, handles }
    }

    pub(super) fn link(&mut self, symbol: Symbol) -> Result<Linked, interpreter::Stop> {
        if let Some(linked) = self.linked[symbol] {
            return Ok(linked);
        }
        let name = &self.context.symbols[symbol].name;
        let fits = |own: Signature| {
            let declared = self.context.signature(symbol).filter(|signature| !signature.variadic);
            declared.is_some_and(|it| it.parameters == own.parameters && it.result == own.result)
        };
        let builtin = builtins::find(name).filter(|&(_, builtin)| fits(builtin.into()));
        let linked = match self.names.c_library(name) {
            None => builtin.map(|(row, _)| Linked::Builtin(row)).ok_or("which is only declared"),
            Some(Library::Standard) => c::Function::named(name)
                .map(Linked::C)
                .ok_or("a function of C's that it does not know how to repeat safely"),
            Some(Library::Linked { .. }) => Err("a function of a linked library's, which may not be safe to repeat"),
        };
        self.linked[symbol] = linked.ok();
        linked.map_err(|reason| interpreter::Stop::Unsupported(format!("@{name}, {reason}").into()))
    }

    fn call_builtin(
        &mut self,
        machine: &mut interpreter::Machine,
        row: usize,
        call: &HostCall,
    ) -> Result<Results, interpreter::Stop> {
        let builtin = &BUILTINS[row];
        // The optimiser may merge or drop calls that claim to have no effect.
        let is_pure = self.context.call_has(call.details, |attributes| attributes.memory < MemoryUse::ReadWrite);
        if is_pure && builtin.effect == Effect::Varies {
            self.system.vary();
        }
        let mut served =
            Served { machine, host: self, references: Vec::new(), address: None, failure: OnceCell::new() };
        let mut words = Vec::with_capacity(call.arguments.len());
        for (&argument, &(_, kind)) in call.arguments.iter().zip(builtin.parameters) {
            let bits = served.machine.number(argument)?;
            words.push(if kind == Kind::Ref { served.number(argument) } else { bits });
        }
        let result = ON_WORDS[row](&mut served, &words);
        if let Some(failure) = served.failure.take() {
            return Err(failure);
        }
        let Served { references, address, .. } = served;
        if self.system.journal().is_some_and(|journal| journal.bytes_recorded() > self.heap_limit) {
            return Err(interpreter::Stop::OutOfMemory);
        }
        match (result, builtin.result) {
            (Ok(_), Kind::Void) => Ok(Results::new()),
            (Ok(number @ 1..), Kind::Ref) => Ok([references[number as usize - 1].0].into()),
            (Ok(bits), _) => Ok([address.unwrap_or(interpreter::Word::plain(bits))].into()),
            (Err(stop), _) => {
                (self.stop, self.has_panicked) = (Some(stop), builtin.name == "sidle_trap");
                Err(interpreter::Stop::Host)
            }
        }
    }
}

impl Host for Builtins<'_> {
    fn call(&mut self, machine: &mut interpreter::Machine, call: &HostCall) -> Result<Results, interpreter::Stop> {
        let callee = call.callee.ok_or_else(|| interpreter::Stop::Unsupported("a call into a global".into()))?;
        let results = match self.link(callee)? {
            Linked::Builtin(row) => self.call_builtin(machine, row, call),
            Linked::C(_) => c::call(self, machine, callee, call),
        };
        if let Some(exit) = self.stop.take_if(|stop| matches!(stop, Stop::Exit(_))) {
            c::run_exit_handlers(self, machine)?;
            self.stop = Some(exit);
        }
        results
    }

    fn make_up(&mut self, object: ObjectId, _: usize, _: Scalar) -> Result<interpreter::Word, interpreter::Stop> {
        let name = object.symbol(self.context).map_or("", |global| &self.context.symbols[global].name);
        let stream = c::standard_stream(name).filter(|_| self.names.c_library(name) == Some(Library::Standard));
        stream.ok_or_else(|| {
            interpreter::Stop::Unsupported(format!("an access to @{name}, a global that is only declared").into())
        })
    }
}

/// A reference, and its bytes once a built-in has asked for them.
type Reference = (interpreter::Word, OnceCell<Arc<[u8]>>);

/// One call of a built-in, which sees each reference as its number among `references`, from 1. Null is 0.
struct Served<'a, 'h, 'p> {
    machine: &'a mut interpreter::Machine<'p>,
    host: &'a mut Builtins<'h>,
    references: Vec<Reference>,
    /// The pointer that is the result, which its bits alone would not tell.
    address: Option<interpreter::Word>,
    /// The interpreter's own reason to stop, which says more than a built-in's can.
    failure: OnceCell<interpreter::Stop>,
}

impl Served<'_, '_, '_> {
    fn number(&mut self, reference: interpreter::Word) -> Word {
        if reference == interpreter::Word::ZERO {
            return 0;
        }
        self.references.push((reference, OnceCell::new()));
        self.references.len() as Word
    }

    fn reference(&self, number: Word) -> interpreter::Word {
        number.checked_sub(1).map_or(interpreter::Word::ZERO, |index| self.references[index as usize].0)
    }

    fn fail(&self, failure: interpreter::Stop) -> Stop {
        Stop::Trap(self.failure.get_or_init(|| failure).to_string())
    }
}

impl Machine for Served<'_, '_, '_> {
    fn system(&self) -> &System {
        self.host.system
    }

    fn bytes(&self, string: Word) -> Result<&[u8], Stop> {
        let bytes = self.machine.bytes(self.reference(string)).map_err(|failure| self.fail(failure))?;
        Ok(self.references[string as usize - 1].1.get_or_init(|| bytes))
    }

    fn new_string(&mut self, bytes: &[u8]) -> Result<Word, Stop> {
        let string = self.machine.new_bytes(bytes).map_err(|failure| self.fail(failure))?;
        Ok(self.number(string))
    }

    fn identity_hash(&mut self, reference: Word) -> Result<u64, Stop> {
        // The bits of a reference stay the same when its object moves.
        Ok(self.reference(reference).bits().rotate_right(u32::BITS).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32)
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
        self.machine.set_weak(self.reference(holder), self.reference(target)).map_err(|failure| self.fail(failure))
    }

    fn get_weak(&mut self, holder: Word) -> Result<Word, Stop> {
        let target = self.machine.get_weak(self.reference(holder)).map_err(|failure| self.fail(failure))?;
        Ok(target.map_or(0, |target| self.number(target)))
    }

    fn new_handle(&mut self, holder: Holder, reference: Word) -> Result<Word, Stop> {
        let reference = self.reference(reference);
        if let Some(object) = self.machine.object_of(reference).map_err(|failure| self.fail(failure))? {
            self.machine.keep(object);
        }
        Ok(self.host.handles[holder as usize].insert(reference))
    }

    fn handle(&mut self, holder: Holder, handle: Word) -> Option<Word> {
        let reference = *self.host.handles[holder as usize].get_mut(handle)?;
        Some(self.number(reference))
    }

    fn free_handle(&mut self, holder: Holder, handle: Word) -> Option<Word> {
        let reference = self.host.handles[holder as usize].remove(handle)?;
        reference.target().into_iter().for_each(|(object, _)| self.machine.let_go(object));
        Some(self.number(reference))
    }

    fn new_pinned(&mut self, length: Word) -> Result<Word, Stop> {
        let array = self.machine.new_pinned(length).map_err(|failure| self.fail(failure))?;
        Ok(self.number(array))
    }

    fn pinned_address(&mut self, reference: Word) -> Result<Option<Word>, Stop> {
        self.address = self.machine.pinned_address(self.reference(reference)).map_err(|failure| self.fail(failure))?;
        Ok(self.address.map(interpreter::Word::bits))
    }

    fn finalize(&mut self, target: Word, key: Word) -> Result<(), Stop> {
        self.machine.finalize(self.reference(target), key).map_err(|failure| self.fail(failure))
    }

    fn next_finalized(&mut self) -> Option<Word> {
        self.machine.next_finalized()
    }

    fn is_traced(&mut self, object: Word, offset: Word) -> Result<bool, Stop> {
        Ok(self.machine.is_traced(self.reference(object), offset))
    }

    fn spawn(&mut self, _: Word) -> Result<(), Stop> {
        Err(self.fail(interpreter::Stop::Unsupported("a second thread".into())))
    }
}
