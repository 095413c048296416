//! Checks an allocated function and its finished stack maps, by following what each register and slot holds.
//! This is translation validation, as in Rideau and Leroy, "Validating Register Allocation and Spilling", 2010.
//!
//! At a safepoint each reference that the map does not list goes stale, each listed place must hold a live reference,
//! and each derived pointer must be paired with its own base. Every read must then find its value.
//!
//! Nothing here uses the allocator's state or liveness, or the rewrite's choice of bases.

mod provenance;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use sidle_abi::WORD;
use sidle_abi::stack_map::{Root, StackMap};
use sidle_ir::{Context, Function, Value};
use smallvec::SmallVec;

use crate::allocate::{Allocation, Place, Step};
use crate::emit::Emitted;
use crate::lir::{Body, Instruction, Op, Virtual};
use crate::options::{Error, Options};
use crate::registers::{REGISTER_COUNT, Register};
use provenance::Provenance;

#[derive(Clone, Default, PartialEq)]
struct Contents {
    /// Several where a phi and its input are both live.
    values: SmallVec<[Virtual; 2]>,
    stale_since: Option<Value>,
}

/// The registers by hardware number, then the spill slots.
type Cells = Vec<Contents>;

struct Checker<'a> {
    function: &'a Function,
    body: &'a Body,
    allocation: &'a Allocation,
    maps: FxHashMap<(usize, usize), &'a StackMap>,
    provenance: Provenance<'a>,
    foreign_statepoints: bool,
}

/// `body` must have been selected with [`Options::check_maps`], which keeps the values that are references.
pub fn check_maps(
    context: &Context,
    function: &Function,
    body: &Body,
    allocation: &Allocation,
    emitted: &Emitted,
    options: &Options,
) -> Result<(), Error> {
    let maps = emitted.safepoints.iter().filter_map(|each| Some((each.instruction?, &each.map))).collect();
    let (provenance, foreign_statepoints) = (Provenance::new(function, body), options.foreign_statepoints);
    let name = || context.symbols[function.symbol].name.clone();
    let mut checker = Checker { function, body, allocation, maps, provenance, foreign_statepoints };
    checker.run().map_err(|finding| Error::WrongMap { function: name(), finding })
}

/// Keeps what holds on both paths. Returns whether that changed anything.
fn meet(known: &mut Option<Cells>, arriving: &Cells) -> bool {
    let Some(known) = known else { return known.replace(arriving.clone()).is_none() };
    let mut changed = false;
    for (known, arriving) in known.iter_mut().zip(arriving) {
        let before = known.values.len();
        known.values.retain(|value| arriving.values.contains(value));
        known.stale_since = known.stale_since.or(arriving.stale_since);
        changed |= known.values.len() < before;
    }
    changed
}

impl Checker<'_> {
    fn run(&mut self) -> Result<(), String> {
        let mut entries: Vec<Option<Cells>> = vec![None; self.body.blocks.len()];
        entries[0] = Some(vec![Contents::default(); REGISTER_COUNT + self.allocation.slot_count as usize]);
        // What is known only shrinks, so a failure on the way to the fixed point is a real one.
        let mut pending = BTreeSet::from([0]);
        while let Some(block) = pending.pop_first() {
            let mut cells = entries[block].clone().expect("a pending block has been reached");
            let thrown = self.run_block(block, &mut cells)?;
            for &successor in &self.body.blocks[block].successors {
                let arriving = thrown.as_ref().filter(|(pad, _)| *pad == successor).map_or(&cells, |(_, cells)| cells);
                if meet(&mut entries[successor], arriving) {
                    pending.insert(successor);
                }
            }
        }
        Ok(())
    }

    /// If the block ends in an invoke, gives its landing pad and what a throw leaves there.
    fn run_block(&mut self, block: usize, cells: &mut Cells) -> Result<Option<(usize, Cells)>, String> {
        let mut thrown = None;
        for step in &self.allocation.blocks[block] {
            match step {
                Step::Moves(moves) => {
                    let moved: Vec<Contents> = moves.iter().map(|each| self.contents(cells, each.from)).collect();
                    for (each, contents) in moves.iter().zip(moved) {
                        cells[self.cell_of(each.to)] = contents;
                    }
                }
                Step::Run { index, result, uses, .. } => {
                    self.run_instruction((block, *index), *result, uses, cells)?;
                    if let Some(pad) = self.body.blocks[block].landing_pad(*index) {
                        let mut left = cells.clone();
                        left[..REGISTER_COUNT].fill(Contents::default());
                        thrown = Some((pad, left));
                    }
                }
            }
        }
        Ok(thrown)
    }

    fn run_instruction(
        &mut self,
        at: (usize, usize),
        result: Option<Register>,
        uses: &[Register],
        cells: &mut Cells,
    ) -> Result<(), String> {
        let instruction = &self.body.blocks[at.0].instructions[at.1];
        let (defs, uses) = match &instruction.op {
            Op::Enter(registers) => (&registers[..], uses),
            Op::Call { arguments, results, .. } => (&results[..], &arguments[..]),
            Op::Return(registers) | Op::TailCall(_, registers) => (result.as_slice(), &registers[..]),
            _ => (result.as_slice(), uses),
        };
        let (function, is_invoke) = (self.function, self.body.blocks[at.0].landing_pad(at.1).is_some());
        let wrong = |what: &str| format!("on line {}, {what}", function.line_of(instruction.origin));
        for (&value, register) in instruction.uses.iter().zip(uses) {
            let found = &cells[register.index()];
            if !found.values.contains(&value) {
                let stale = |line| format!("a reference that a stack map left out, since the safepoint on line {line}");
                let what = found.stale_since.map_or("another value".into(), |since| stale(function.line_of(since)));
                return Err(wrong(&format!("{register} is read but holds {what}")));
            }
        }
        match instruction.op {
            Op::Jump => self.rename_phi_inputs(at.0, instruction, cells),
            Op::Call { callee, .. } => {
                let lost = (0..REGISTER_COUNT as u8).filter(|&number| !callee.preserved().contains(Register(number)));
                lost.for_each(|number| cells[usize::from(number)] = Contents::default());
            }
            _ => instruction.op.clobbers().iter().for_each(|register| cells[register.index()] = Contents::default()),
        }
        if self.maps.get(&at).is_some_and(|map| map.landing_pad.is_some() != is_invoke) {
            return Err(wrong("the stack map must name a landing pad if, and only if, the call is an invoke"));
        }
        if instruction.op.has_stack_map() && !matches!(instruction.op, Op::Call { safepoint: false, .. }) {
            let map = *self.maps.get(&at).ok_or_else(|| wrong("a safepoint has no stack map"))?;
            let listed = self.check_map(map, cells).map_err(|what| wrong(&what))?;
            self.make_stale(instruction, &listed, cells);
        }
        for (&value, register) in instruction.defs.iter().zip(defs) {
            cells[register.index()] = Contents { values: smallvec::smallvec![value], stale_since: None };
        }
        Ok(())
    }

    fn rename_phi_inputs(&self, block: usize, jump: &Instruction, cells: &mut Cells) {
        let phis = &self.body.blocks[self.body.blocks[block].successors[0]].parameters;
        let mut fed: FxHashMap<Virtual, SmallVec<[Virtual; 2]>> = FxHashMap::default();
        jump.uses.iter().zip(phis).for_each(|(&input, &phi)| fed.entry(input).or_default().push(phi));
        for contents in cells {
            let renamed: SmallVec<[Virtual; 2]> =
                contents.values.iter().filter_map(|value| fed.get(value)).flatten().copied().collect();
            contents.values.retain(|value| !phis.contains(value));
            contents.values.extend(renamed);
        }
    }

    /// Returns which cells the map lists.
    fn check_map(&mut self, map: &StackMap, cells: &Cells) -> Result<Vec<bool>, String> {
        let in_allocas = |root: &&Root| matches!(root, Root::Slot(offset) if *offset < self.body.alloca_bytes);
        let (allocas, bases): (BTreeSet<&Root>, BTreeSet<&Root>) = map.bases.iter().partition(in_allocas);
        let expected: BTreeSet<Root> = self.body.alloca_roots.iter().map(|&offset| Root::Slot(offset)).collect();
        let lists_allocas = allocas.iter().copied().eq(&expected) && map.tables == self.body.root_tables;
        if !lists_allocas || allocas.len() + bases.len() != map.bases.len() {
            return Err("the stack map does not list each reference in an alloca, and each base, exactly once".into());
        }
        let mut listed = vec![false; cells.len()];
        for &base in &bases {
            let (cell, held) = self.listed_reference(*base, cells)?;
            listed[cell] = true;
            if !held.iter().any(|&value| self.provenance.is_base(value)) {
                return Err(format!("the stack map lists {base} as a base, but it holds a derived pointer"));
            }
        }
        for &(derived, base) in &map.derived {
            let (cell, held) = self.listed_reference(derived, cells)?;
            if std::mem::replace(&mut listed[cell], true) || !bases.contains(&base) {
                return Err(format!("the stack map lists {derived} twice, or does not list its base {base}"));
            }
            let (_, held_bases) = self.listed_reference(base, cells)?;
            if !held.iter().any(|&value| held_bases.iter().any(|&base| self.provenance.same_object(value, base))) {
                return Err(format!("the stack map pairs {derived} with {base}, which is not its base"));
            }
        }
        Ok(listed)
    }

    fn listed_reference(&self, root: Root, cells: &Cells) -> Result<(usize, SmallVec<[Virtual; 2]>), String> {
        let cell = match root {
            Root::Register(number) => usize::from(number),
            Root::Slot(offset) => REGISTER_COUNT + offset.wrapping_sub(self.body.alloca_bytes) as usize / WORD,
        };
        let mut held = cells.get(cell).map(|contents| contents.values.clone()).unwrap_or_default();
        held.retain(|value| self.body.references.contains(*value));
        if held.is_empty() {
            Err(format!("the stack map lists {root}, which holds no live reference"))
        } else {
            Ok((cell, held))
        }
    }

    /// Foreign IR may read a pointer that it did not relocate; the safepoint verifier has judged those reads.
    fn make_stale(&self, safepoint: &Instruction, listed: &[bool], cells: &mut Cells) {
        let is_relocated = |value| !self.foreign_statepoints || safepoint.roots.iter().any(|root| root.value == value);
        for (contents, _) in cells.iter_mut().zip(listed).filter(|&(_, &listed)| !listed) {
            let before = contents.values.len();
            contents.values.retain(|value| !(self.provenance.may_move(*value) && is_relocated(*value)));
            if contents.values.len() < before {
                contents.stale_since = Some(safepoint.origin);
            }
        }
    }

    fn contents(&self, cells: &Cells, place: Place) -> Contents {
        match place {
            Place::Constant(value) => Contents { values: smallvec::smallvec![value], stale_since: None },
            _ => cells[self.cell_of(place)].clone(),
        }
    }

    fn cell_of(&self, place: Place) -> usize {
        match place {
            Place::Register(register) => register.index(),
            Place::Slot(value) | Place::Constant(value) => REGISTER_COUNT + self.allocation.slots[value] as usize,
        }
    }
}
