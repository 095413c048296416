//! Stands in for the functions that a module only declares, and records what they could see.
//!
//! A stand-in does as much as its attributes allow. One that may write memory is an event, and overwrites all that
//! it can reach; one that may not is a function of its arguments and of the memory that it may read.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use sidle_ir::{Attributes, Context, Linkage, MemoryReach, MemoryUse, Scalar, Symbol, Type};

use super::observation::{Event, EventKind, Name, Place, Seen, Snapshot};
use super::world::{SHARED_OF_A_KIND, World};
use crate::interpreter::{Host, HostCall, Machine, ObjectId, ObjectKind, Results, Stop, Word};

/// A run that has looked at this many words of memory ends at its next call that need not return.
const MAX_WORDS_INSPECTED: usize = 1 << 17;

const CALLS_PER_THROW: u8 = 3;

/// The intrinsics that become other calls, and those calls. Their stand-ins would never agree.
const REPLACED_BY_THE_REWRITE: [&str; 4] =
    ["llvm.experimental.deoptimize", "llvm.memcpy.element.", "llvm.memmove.element.", "__llvm_"];

/// What the stand-ins of all the trials in one module know.
pub struct Surroundings<'a> {
    /// Has the attributes that every run goes by, since the rewrite drops some.
    pub original: &'a Context,
    /// The globals whose content counts.
    pub globals: Vec<Symbol>,
    /// Such memory may be among the made-up objects, so no call overwrites those.
    pub has_immutable_memory: bool,
    /// A call under an invoke may throw.
    pub has_throws: bool,
}

pub struct StandIns<'a, 'w> {
    surroundings: &'a Surroundings<'a>,
    context: &'a Context,
    world: &'a mut World<'w>,
    names: FxHashMap<ObjectId, Name>,
    /// The objects that unknown code can reach.
    visible: Vec<ObjectId>,
    /// The call that last overwrote each object.
    generations: FxHashMap<ObjectId, u32>,
    unaliased: u32,
    words_inspected: usize,
    /// The call with this number does not return.
    last_call: Option<usize>,
    thrown: Option<Word>,
    pub record: Record,
}

#[derive(Default)]
pub struct Record {
    pub events: Vec<Event>,
    /// The number of the latest call that need not have returned.
    pub latest_exit: usize,
    /// Whether the run ended in a call that could have returned.
    pub was_cut_short: bool,
    /// The run saw something that a pass may rightly change, such as a result made from undefined bits.
    pub may_vary: bool,
}

impl<'a, 'w> StandIns<'a, 'w> {
    pub fn new(
        machine: &mut Machine<'a>,
        world: &'a mut World<'w>,
        surroundings: &'a Surroundings<'a>,
        last_call: Option<usize>,
    ) -> Self {
        let objects = world.populate(machine).iter().filter_map(|pointer| Some(pointer.target()?.0));
        let made_up: Vec<ObjectId> = objects.collect();
        let shared = made_up[..2 * SHARED_OF_A_KIND as usize].iter().copied();
        StandIns {
            context: &machine.program().module.context,
            world,
            visible: shared.chain(surroundings.globals.iter().map(|&global| ObjectId::of(global))).collect(),
            names: made_up.into_iter().zip((0..).map(Name::MadeUp)).collect(),
            generations: FxHashMap::default(),
            surroundings,
            unaliased: SHARED_OF_A_KIND,
            words_inspected: 0,
            last_call,
            thrown: None,
            record: Record::default(),
        }
    }

    /// Makes up the scalars of a value. `key` says which value of the trial it is.
    pub fn make_up_value(&mut self, ty: Type, is_unaliased: bool, key: impl Hash) -> Result<Results, Stop> {
        if let (Type::Scalar(pointer @ Scalar::Pointer { .. }), true) = (ty, is_unaliased) {
            self.unaliased += 1;
            let object = self.world.object(pointer, self.unaliased - 1);
            return Ok([object.ok_or_else(|| Stop::Unsupported("this many `noalias` pointers".into()))?].into());
        }
        let mut random = self.world.random(key);
        Ok(self.context.types.leaves(ty).iter().map(|leaf| self.world.scalar(leaf.scalar, &mut random)).collect())
    }

    /// Records the return. The caller can also see what it passed.
    pub fn returned(&mut self, machine: &mut Machine, arguments: &[Word], results: &[Word]) {
        self.expose(machine, arguments);
        let scalars = self.expose(machine, results);
        let memory = self.snapshot(machine, None);
        self.record.events.push(Event { kind: EventKind::Return, scalars, memory });
    }

    /// An object that is not exposed has no name yet.
    pub fn describe(&self, word: Word) -> Seen {
        match word.target() {
            _ if !word.is_defined() => Seen { undefined: !0, ..Seen::default() },
            Some((object, offset)) => Seen { bits: offset as u64, object: self.name(object), undefined: 0 },
            None => Seen { bits: word.bits(), ..Seen::default() },
        }
    }

    pub fn initial(&self, place: Place) -> Seen {
        self.world.decided.get(&place).map_or(Seen::default(), |&word| self.describe(word))
    }

    fn name(&self, object: ObjectId) -> Option<Name> {
        object.symbol(self.context).map(Name::Symbol).or_else(|| self.names.get(&object).copied())
    }

    /// Hands words to unknown code, which from now on can reach what they point to.
    fn expose(&mut self, machine: &mut Machine, words: &[Word]) -> Vec<Seen> {
        for (object, _) in words.iter().filter_map(|word| word.target()) {
            let is_new = match self.name(object) {
                None => {
                    machine.keep(object);
                    self.names.insert(object, Name::Escaped(self.visible.len() as u32)).is_none()
                }
                Some(Name::MadeUp(index)) => index >= 2 * SHARED_OF_A_KIND && !self.visible.contains(&object),
                Some(_) => false,
            };
            self.visible.extend(is_new.then_some(object));
        }
        words.iter().map(|&word| self.describe(word)).collect()
    }

    fn place(&self, object: ObjectId, cell: usize) -> Place {
        let generation = self.generations.get(&object).copied().unwrap_or(0);
        // An object that is not exposed yet has no made-up words to tell apart.
        Place { object: self.name(object).unwrap_or(Name::Escaped(u32::MAX)), generation, cell: cell as u32 }
    }

    /// Of the objects in `only`, or else of all that are visible, which exposes what those point to.
    fn snapshot(&mut self, machine: &mut Machine, only: Option<&[ObjectId]>) -> Snapshot {
        let (mut snapshot, mut next) = (Snapshot::default(), 0);
        while let Some(&object) = only.unwrap_or(&self.visible).get(next) {
            next += 1;
            let (kind, cells) = machine.inspect(object);
            self.words_inspected += cells.len();
            snapshot.ended.extend(self.name(object).filter(|_| kind == ObjectKind::Dangling));
            let known = cells
                .iter()
                .enumerate()
                .filter_map(|(index, cell)| Some((index, cell.content()?, cell.undefined_bits())));
            for (index, word, undefined) in known.collect::<Vec<_>>() {
                let seen = if only.is_none() { self.expose(machine, &[word])[0] } else { self.describe(word) };
                let (place, seen) = (self.place(object, index), Seen { undefined, ..seen });
                if seen != self.initial(place) {
                    snapshot.changed.insert(place, seen);
                }
            }
        }
        snapshot
    }

    fn overwrite(&mut self, machine: &mut Machine, only: Option<&[ObjectId]>) {
        for &object in only.unwrap_or(&self.visible) {
            let is_open = match (self.name(object), machine.inspect(object).0) {
                (Some(Name::MadeUp(_)), _) => !self.surroundings.has_immutable_memory,
                (Some(Name::Symbol(symbol)), ObjectKind::Global) => {
                    self.context.symbols[symbol].linkage != Linkage::Internal
                }
                (_, kind) => kind == ObjectKind::Alloca,
            };
            if is_open {
                machine.forget(object);
                self.generations.insert(object, self.record.events.len() as u32);
            }
        }
    }

    /// A call that may write. It ends the run if it is the last, or cannot return.
    fn event(&mut self, machine: &mut Machine, call: &HostCall, only: Option<&[ObjectId]>) -> Result<(), Stop> {
        let scalars = self.expose(machine, call.arguments);
        let memory = self.snapshot(machine, only);
        self.record.events.push(Event { kind: EventKind::Call(call.callee), scalars, memory });
        let is_tired = self.words_inspected > MAX_WORDS_INSPECTED;
        if !self.has(call, |attributes| attributes.will_return) {
            self.record.latest_exit = self.record.events.len();
            self.record.was_cut_short = self.last_call.map_or(is_tired, |last| last == self.record.events.len());
            if self.record.was_cut_short || self.has(call, |attributes| attributes.no_return) {
                return Err(Stop::Host);
            }
        } else if is_tired && self.last_call.is_none() {
            return Err(Stop::OutOfFuel);
        }
        self.overwrite(machine, only);
        Ok(())
    }

    /// What the call that was just recorded throws, if anything. No pass changes whether there is a handler for it.
    fn decide_to_throw(&self, machine: &Machine, call: &HostCall, name: &str) -> Option<Word> {
        let never_unwinds = |attributes: &Attributes| attributes.no_unwind;
        let could = self.surroundings.has_throws
            && !["llvm.", "sidle_"].iter().any(|prefix| name.starts_with(prefix))
            && !self.has(call, never_unwinds)
            && call.callee.is_none_or(|callee| !self.context.function_has(callee, never_unwinds));
        let mut random = self.world.random(("throw", self.record.events.len()));
        (could && random.u8(..CALLS_PER_THROW) == 0 && machine.has_handler())
            .then(|| self.world.scalar(Scalar::REF, &mut random))
    }

    /// All that the result of a call that cannot write may depend on.
    fn inputs(&mut self, machine: &mut Machine, call: &HostCall, only: Option<&[ObjectId]>) -> impl Hash + use<> {
        // Such a call may be removed, so it must expose nothing.
        let anonymous =
            |seen: Seen| Seen { object: seen.object.filter(|name| !matches!(name, Name::Escaped(_))), ..seen };
        let arguments: Vec<Seen> = call.arguments.iter().map(|&word| anonymous(self.describe(word))).collect();
        let readable = only.unwrap_or(&self.visible).to_vec();
        let generations: Vec<u32> =
            readable.iter().filter_map(|object| self.generations.get(object).copied()).collect();
        let memory = self.snapshot(machine, Some(&readable)).changed;
        let memory: Vec<_> = memory.into_iter().map(|(place, seen)| (place.cell, anonymous(seen))).collect();
        self.record.may_vary |=
            arguments.iter().chain(memory.iter().map(|(_, seen)| seen)).any(|seen| seen.undefined != 0);
        (call.callee, arguments, generations, memory)
    }

    fn has(&self, call: &HostCall, attribute: impl Fn(&Attributes) -> bool) -> bool {
        let original = self.surroundings.original;
        let context =
            if call.callee.is_some_and(|callee| original.symbols.is_valid(callee)) { original } else { self.context };
        context.call_has(call.details, attribute)
    }

    /// The objects that a call is confined to, if it is.
    fn reach(&self, call: &HostCall) -> Option<Vec<ObjectId>> {
        let reaches = |reach| self.has(call, |attributes| attributes.reach == reach);
        if reaches(MemoryReach::Inaccessible) || self.has(call, |attributes| attributes.memory == MemoryUse::None) {
            return Some(Vec::new());
        }
        let pointed_to = call.arguments.iter().filter_map(|word| Some(word.target()?.0));
        (reaches(MemoryReach::Arguments) || reaches(MemoryReach::ArgumentsOrInaccessible)).then(|| pointed_to.collect())
    }
}

impl Host for StandIns<'_, '_> {
    fn call(&mut self, machine: &mut Machine, call: &HostCall) -> Result<Results, Stop> {
        let name = call.callee.map_or("", |callee| &self.context.symbols[callee].name);
        if REPLACED_BY_THE_REWRITE.iter().any(|prefix| name.starts_with(prefix)) {
            return Err(Stop::Unsupported(format!("@{name}").into()));
        }
        let only = self.reach(call);
        let only_reads = self.has(call, |attributes| attributes.memory < MemoryUse::ReadWrite);
        if only_reads && !self.has(call, |attributes| attributes.no_return) {
            let inputs = self.inputs(machine, call, only.as_deref());
            self.make_up_value(call.result, false, inputs)
        } else {
            self.event(machine, call, only.as_deref())?;
            self.thrown = self.decide_to_throw(machine, call, name);
            let is_unaliased = self.has(call, |attributes| attributes.no_alias_result);
            self.make_up_value(call.result, is_unaliased, self.record.events.len())
        }
    }

    fn take_thrown(&mut self) -> Option<Word> {
        self.thrown.take()
    }

    fn make_up(&mut self, object: ObjectId, cell: usize, scalar: Scalar) -> Result<Word, Stop> {
        Ok(self.world.decide(self.place(object, cell), scalar))
    }
}
