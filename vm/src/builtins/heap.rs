//! Built-ins that ask something of the collector.

use super::journal::Question;
use super::{Machine, Word};
use crate::stop::Stop;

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

pub fn vacate(machine: &mut dyn Machine, start: Word, bytes: Word) -> Result<(), Stop> {
    machine.vacate(start, bytes)
}
