//! Prints `!dbg` on instructions. LLVM's rules for it are met here, so no pass has to know them: inlined code names
//! the calls that it came through, every location leads to the function's own subprogram, and every call has one.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pieces::put;
use super::{Numbered, Writer};
use crate::{Location, Node, Op, Symbol, ValueData};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Read(Node),
    /// A `!DILocation` that the input did not have, by its number among those.
    Synthetic(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SyntheticData {
    line: u32,
    column: u32,
    scope: Node,
    inlined_at: Option<Place>,
}

#[derive(Default)]
pub struct SyntheticLocations {
    all: Numbered<SyntheticData>,
    /// A location that was read, as it is once inlined at a place.
    inlined: FxHashMap<(Node, Place), Place>,
    calls: FxHashMap<(Symbol, Location), Option<Place>>,
}

impl SyntheticLocations {
    fn make(&mut self, data: SyntheticData) -> Place {
        Place::Synthetic(self.all.insert_full(data).0)
    }

    /// Line 0, which stands for no line in particular.
    fn anywhere_in(&mut self, subprogram: Node) -> Place {
        self.make(SyntheticData { line: 0, column: 0, scope: subprogram, inlined_at: None })
    }
}

impl Writer<'_> {
    pub fn debug_location(&mut self, data: &ValueData) {
        let location = data.location.expand().filter(|_| !self.context.metadata.locations.is_empty());
        let place = location.and_then(|location| self.place_of(location)).or_else(|| {
            let subprogram = self.subprogram.filter(|_| matches!(data.op, Op::Call(_)))?;
            Some(self.nodes.synthetic.anywhere_in(subprogram))
        });
        if let Some(place) = place {
            put!(self, ", !dbg ", place);
        }
    }

    fn place_of(&mut self, location: Location) -> Option<Place> {
        let function = self.names().function;
        let caller = |&frame: &Location| function.locations[frame].inlined_at;
        let (mut unknown, mut place) = (SmallVec::<[_; 4]>::new(), None);
        for call in std::iter::successors(caller(&location), caller) {
            if let Some(&known) = self.nodes.synthetic.calls.get(&(function.symbol, call)) {
                place = known;
                break;
            }
            unknown.push(call);
        }
        for call in unknown.into_iter().rev() {
            place = self.inlined(function.locations[call].debug.expand(), place);
            self.nodes.synthetic.calls.insert((function.symbol, call), place);
        }
        self.inlined(function.locations[location].debug.expand(), place)
    }

    /// The place of code that was read with the location `own`, and inlined at `call`.
    fn inlined(&mut self, own: Option<Node>, call: Option<Place>) -> Option<Place> {
        let Some(own) = own else { return call };
        let (locations, synthetic) = (&self.context.metadata.locations, &mut self.nodes.synthetic);
        let host = self.subprogram.filter(|&subprogram| locations[&own].subprogram != Some(subprogram));
        let Some(call) = call.or_else(|| Some(synthetic.anywhere_in(host?))) else { return Some(Place::Read(own)) };
        let chain = std::iter::successors(Some(own), |frame| locations[frame].inlined_at);
        let unknown: SmallVec<[_; 4]> =
            chain.take_while(|&frame| !synthetic.inlined.contains_key(&(frame, call))).collect();
        for frame in unknown.into_iter().rev() {
            let read = locations[&frame];
            let inlined_at = Some(read.inlined_at.map_or(call, |outer| synthetic.inlined[&(outer, call)]));
            let place =
                synthetic.make(SyntheticData { line: read.line, column: read.column, scope: read.scope, inlined_at });
            synthetic.inlined.insert((frame, call), place);
        }
        Some(synthetic.inlined[&(own, call)])
    }

    pub fn synthetic_location(&mut self, synthetic: usize) {
        let data = self.nodes.synthetic.all[synthetic];
        put!(self, "!DILocation(line: ", data.line, ", column: ", data.column, ", scope: ", data.scope);
        if let Some(call) = data.inlined_at {
            put!(self, ", inlinedAt: ", call);
        }
        put!(self, ")");
    }
}
