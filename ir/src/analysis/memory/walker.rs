//! Finds the last state that may have changed a place.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::place::Object;
use super::{AccessKind, Address, Aliases, Footprint, MemoryAccess, MemorySsa, Place};
use crate::IntrinsicKind::{NewArray, NewRecord};
use crate::{Block, Constant, Context, Function, Op, Type, Value};

/// How many states one walk looks at. It then answers with the one that it has come to.
const MAX_STEPS: u32 = 100;

/// What a place is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Stored(Value),
    Zero,
}

impl Contents {
    pub fn into_value(self, function: &mut Function, ty: Type) -> Value {
        match self {
            Contents::Stored(value) => value,
            Contents::Zero => function.constant(ty, Constant::zero(ty)),
        }
    }
}

/// Stays right while accesses are removed, loads are added, and stores move without passing one another.
pub struct Walker<'a> {
    context: &'a Context,
    aliases: Aliases,
    footprints: SecondaryMap<MemoryAccess, Option<Footprint>>,
    /// Where the latest walk for each place started and ended. A later walk that reaches that start takes the same end.
    /// That keeps it short, and makes the two agree even if the first ran out of steps.
    latest: FxHashMap<Place, (MemoryAccess, MemoryAccess)>,
    /// The number of the last search that came to each access.
    visits: SecondaryMap<MemoryAccess, u32>,
    searches: u32,
    pending: Vec<MemoryAccess>,
    /// How many more states the current walk may look at.
    steps: u32,
}

impl<'a> Walker<'a> {
    pub fn new(context: &'a Context, function: &Function, memory: &MemorySsa) -> Walker<'a> {
        let (footprints, latest, visits, searches, pending) = Default::default();
        let aliases = Aliases::new(context, function, memory.cfg());
        Walker { context, aliases, footprints, latest, visits, searches, pending, steps: 0 }
    }

    pub fn aliases(&self) -> &Aliases {
        &self.aliases
    }

    /// Looks at an access anew, because more is now known about its operands.
    pub fn refresh(&mut self, access: MemoryAccess) {
        self.footprints[access] = None;
    }

    /// A state that dominates `start`, since which nothing has changed `place`.
    pub fn clobber(
        &mut self,
        function: &Function,
        memory: &MemorySsa,
        start: MemoryAccess,
        place: &Place,
    ) -> MemoryAccess {
        if start == MemorySsa::ENTRY || self.aliases.is_settled(self.context, place) {
            return MemorySsa::ENTRY;
        }
        let earlier = self.latest.get(place).copied().filter(|&(_, end)| memory.is_state(end));
        let (mut state, mut sought) = (start, *place);
        self.steps = MAX_STEPS;
        let end = loop {
            if let Some((_, end)) = earlier.filter(|&(from, _)| from == state && sought.size == place.size) {
                break end;
            }
            let older = match memory.kind(state) {
                AccessKind::Phi => {
                    // Beyond the phi may lie another iteration of a loop, where the address's parts had other values.
                    if !is_known_before(function, memory, &place.address, memory.block(state)) {
                        sought.size = None;
                    }
                    self.state_above(function, memory, state, &sought)
                }
                _ => self.passes(function, memory, state, &sought).then(|| memory.inputs(state)[0]),
            };
            match older {
                Some(older) => state = older,
                None => break state,
            }
        };
        self.latest.insert(*place, (start, end));
        end
    }

    /// Whether `state` is made by an instruction that leaves `place` alone.
    fn passes(&mut self, function: &Function, memory: &MemorySsa, state: MemoryAccess, place: &Place) -> bool {
        let (AccessKind::Def(instruction), 1..) = (memory.kind(state), self.steps) else { return false };
        self.steps -= 1;
        let written = self.footprints[state].get_or_insert_with(|| Footprint::of(self.context, function, instruction));
        !self.aliases.may_change(written, place)
    }

    /// The state that the immediate dominator of the phi's block ends in, if no path from there changes `place`.
    fn state_above(
        &mut self,
        function: &Function,
        memory: &MemorySsa,
        phi: MemoryAccess,
        place: &Place,
    ) -> Option<MemoryAccess> {
        let (join, mut above) = (memory.block(phi), None);
        self.searches += 1;
        self.pending.clear();
        self.pending.push(phi);
        while let Some(state) = self.pending.pop() {
            let block = memory.block(state);
            if std::mem::replace(&mut self.visits[state], self.searches) == self.searches {
                continue;
            } else if block != join && memory.dominators().dominates(block, join) {
                above = Some(state);
                continue;
            } else if memory.kind(state) == AccessKind::Phi {
                self.steps = self.steps.checked_sub(memory.inputs(state).len() as u32 / 2)?;
            } else if !self.passes(function, memory, state, place) {
                return None;
            }
            self.pending.extend(memory.inputs(state));
        }
        above
    }

    /// What a load of type `ty` finds at `place` in the state `clobber`, if that state's instruction says.
    pub fn contents(
        &self,
        function: &Function,
        memory: &MemorySsa,
        clobber: MemoryAccess,
        place: &Place,
        ty: Type,
    ) -> Option<Contents> {
        let AccessKind::Def(instruction) = memory.kind(clobber) else { return None };
        let data = &function[instruction];
        match data.op {
            Op::Store(access) if access.is_plain() => {
                let is_same = function[data.operands[0]].ty == ty
                    && Place::of(self.context, function, instruction)?.address == place.address;
                is_same.then(|| Contents::Stored(data.operands[0]))
            }
            // The walk for an immutable place has passed every call, of which one may have filled it in.
            _ if place.immutable || place.object != Object::Fresh(instruction) => None,
            _ => matches!(data.intrinsic_kind()?, NewRecord | NewArray { zeroed: true, .. }).then_some(Contents::Zero),
        }
    }
}

/// Whether everything that the address is computed from is defined above `block`.
pub fn is_known_before(function: &Function, memory: &MemorySsa, address: &Address, block: Block) -> bool {
    address.parts().all(|part| match (&function[part].op, function[part].block.expand()) {
        (Op::Parameter(_) | Op::Constant(_), _) => true,
        (_, home) => home.is_some_and(|home| home != block && memory.dominators().dominates(home, block)),
    })
}
