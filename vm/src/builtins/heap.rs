//! Built-ins that ask something of the collector.

use super::journal::Question;
use super::{Machine, Word};
use crate::stop::Stop;

/// Whose a handle is. Each has its own numbers, so the program cannot free another's by mistake.
#[derive(Clone, Copy)]
pub enum Holder {
    Program,
    /// It keeps a token until the program takes that.
    Finaliser,
}

pub fn gc(machine: &mut dyn Machine) -> Result<(), Stop> {
    machine.collect()
}

pub fn gc_count(machine: &mut dyn Machine) -> Result<Word, Stop> {
    Ok(machine.system().answer(Question::Collections, machine.collections()))
}

pub fn gc_live_bytes(machine: &mut dyn Machine) -> Result<Word, Stop> {
    Ok(machine.system().answer(Question::LiveBytes, machine.live_bytes()))
}

pub fn identity_hash(machine: &mut dyn Machine, object: Word) -> Result<Word, Stop> {
    machine.identity_hash(object).map(|hash| machine.system().answer(Question::Hash, hash))
}

pub fn weak_set(machine: &mut dyn Machine, holder: Word, target: Word) -> Result<(), Stop> {
    let misused = || Stop::Trap("a weak reference needs an object whose first word is untraced and writable".into());
    machine.set_weak(holder, target)?.then_some(()).ok_or_else(misused)
}

/// A replay can hide a target that is still there, but cannot bring back one that is gone.
pub fn weak_get(machine: &mut dyn Machine, holder: Word) -> Result<Word, Stop> {
    let target = machine.get_weak(holder)?;
    let is_alive = machine.system().answer(Question::IsWeakTargetAlive, (target != 0).into()) != 0;
    if is_alive && target == 0 {
        machine.system().vary();
    }
    Ok(if is_alive { target } else { 0 })
}

pub fn handle_new(machine: &mut dyn Machine, value: Word) -> Result<Word, Stop> {
    machine.new_handle(Holder::Program, value)
}

pub fn handle_get(machine: &mut dyn Machine, handle: Word) -> Result<Word, Stop> {
    machine.handle(Holder::Program, handle).ok_or_else(|| no_handle("get"))
}

pub fn handle_free(machine: &mut dyn Machine, handle: Word) -> Result<(), Stop> {
    machine.free_handle(Holder::Program, handle).map(drop).ok_or_else(|| no_handle("free"))
}

fn no_handle(verb: &str) -> Stop {
    Stop::Trap(format!("`@sidle_handle_{verb}` was given a freed handle, or one that `@sidle_handle_new` never made"))
}

pub fn alloc_pinned(machine: &mut dyn Machine, length: Word) -> Result<Word, Stop> {
    machine.new_pinned(length)
}

pub fn pinned_address(machine: &mut dyn Machine, array: Word) -> Result<Word, Stop> {
    let message = "`@sidle_pinned_address` was given no pinned array: make it with `@sidle_alloc_pinned`";
    machine.pinned_address(array)?.ok_or_else(|| Stop::Trap(message.into()))
}

/// The collector knows a finaliser only by the handle of its token. A null token is dropped, or the queue would seem to
/// end there.
pub fn finalize(machine: &mut dyn Machine, target: Word, token: Word) -> Result<(), Stop> {
    if token == 0 {
        return Ok(());
    }
    let key = machine.new_handle(Holder::Finaliser, token)?;
    machine.finalize(target, key)
}

/// A replay can hold back a token that is queued, but cannot give one that is not.
pub fn next_finalized(machine: &mut dyn Machine) -> Result<Word, Stop> {
    let most = if machine.system().journal().is_some_and(|journal| journal.is_replaying()) { usize::MAX } else { 1 };
    let mut queued = std::iter::from_fn(|| machine.next_finalized()).take(most);
    let (first, rest): (_, Vec<Word>) = (queued.next(), queued.collect());
    let key = machine
        .system()
        .journal()
        .map_or(Ok(first), |mut journal| journal.next_finalized(first.into_iter().chain(rest)));
    let key = key.unwrap_or_else(|other| {
        machine.system().vary();
        other
    });
    Ok(key.map_or(0, |key| machine.free_handle(Holder::Finaliser, key).expect("a key is queued once")))
}

pub fn vacate(machine: &mut dyn Machine, start: Word, bytes: Word) -> Result<(), Stop> {
    machine.vacate(start, bytes)
}

pub fn is_traced(machine: &mut dyn Machine, object: Word, offset: Word) -> Result<Word, Stop> {
    machine.is_traced(object, offset).map(Word::from)
}
