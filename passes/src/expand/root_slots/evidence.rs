//! Finds where references lie in memory, from how the module uses it.
//!
//! A load or store of a reference is a fact about an offset from its pointer. Facts flow *up* from a pointer that merges
//! others, such as a phi or a parameter, to those that it stands for, and both ways across a copy. They also flow *down*
//! from an argument to its parameter, but from there to other callers only across a copy.
//!
//! An alloca or a global that is copied from one object and on to another is taken to hold references in every such word,
//! unless the allocation of one of them shows which words do. Both ends of that are facts too, which flow the same way.

use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::{
    AggregateData, Call, Callee, Constant, Context, Function, Global, Module, Op, PointerUse, Symbol, Type, Value,
};

use super::copies::{Copy, copies};
use super::place::{Origin, Place};
use crate::word::{WORD, common_stride};

/// If more facts than this flow to one origin, each of its words is taken for a reference. That also ends the flow round
/// a cycle that adds an offset.
const MAX_EXACT_FACTS: usize = 64;
/// A longer copy passes on a repeating fact whole, and not just the part that it covers.
const MAX_CUT_BYTES: i64 = 512;

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Up,
    Down,
    /// Across a copy of this many bytes.
    Copy(i64),
}

struct Edge {
    /// The offset that `to` stands for.
    from: i64,
    to: Place,
    flow: Flow,
}

/// A way that plain pointers go. Whatever comes out of one may be anything that went in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Channel {
    /// An alloca or a global of one pointer, which is only loaded and stored.
    Variable(Origin),
    /// Any other memory, at this offset from the pointer to it.
    Field(i64),
    /// Any aggregate value.
    Member,
    Result(Symbol),
    IndirectResult,
    IndirectArgument(usize),
}

struct Graph<'a> {
    context: &'a Context,
    parameters: FxHashMap<Symbol, &'a [Value]>,
    /// What is used other than as the address of a load or store, or as a callee.
    escaped: FxHashSet<Origin>,
    /// Whether objects matter, because something is copied between one and plain memory.
    follows_objects: bool,
    edges: FxHashMap<Origin, Vec<Edge>>,
    facts: Vec<Place>,
    /// The words of plain memory that are copied from an object of unknown shape, and those that are copied to one.
    filled: Vec<Place>,
    emptied: Vec<Place>,
    channels: FxHashMap<Channel, usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// Only accesses of references, and memory intrinsics.
    Types,
    /// Also copies of words, and what goes from object to object.
    Guesses,
}

/// The places where a reference may lie, by their origins.
pub fn references(module: &Module, trust: Trust) -> FxHashMap<Origin, Vec<Place>> {
    let context = &module.context;
    let parameters = module.functions.iter().map(|function| (function.symbol, &function.parameters[..])).collect();
    let (escaped, edges, facts, filled, emptied, channels) = Default::default();
    let mut graph =
        Graph { context, parameters, escaped, follows_objects: false, edges, facts, filled, emptied, channels };
    let is_mixed = |&(function, copy): &(&Function, Copy)| function[copy.to].ty != function[copy.from].ty;
    let (mixed, others): (Vec<_>, Vec<_>) = copies(module, trust).partition(is_mixed);
    graph.follows_objects = !mixed.is_empty();
    module.functions.iter().for_each(|function| graph.survey(function));
    for (symbol, global) in context.globals() {
        if let Global { ty, initializer: Some(value), .. } = global {
            graph.add_initial(Place::start_of(Origin::Global(symbol)), *ty, value);
        }
    }
    for function in &module.functions {
        graph.add_entry(function);
        function.instructions().for_each(|value| graph.add_instruction(function, value));
    }
    others.into_iter().for_each(|(function, copy)| graph.add_copy(function, copy));
    if trust == Trust::Guesses {
        mixed.iter().for_each(|&(function, copy)| graph.add_ends(function, copy));
        graph.guess(module);
    }
    mixed.into_iter().for_each(|(function, copy)| graph.add_copy(function, copy));
    for function in &module.functions {
        function.instructions().for_each(|value| graph.add_shape(function, value));
    }
    for (symbol, global) in context.symbols.keys().filter_map(|symbol| Some((symbol, context.global(symbol)?))) {
        graph.add_declared(Origin::Global(symbol), global.ty, 0);
    }
    graph.spread(&graph.facts)
}

impl Graph<'_> {
    /// Fills in `escaped`.
    fn survey(&mut self, function: &Function) {
        for data in function.instructions().map(|value| &function[value]) {
            let addresses = usize::from(matches!(data.op, Op::Load(_) | Op::Store(_)));
            let pointers =
                data.operands[..data.operands.len() - addresses].iter().filter(|&&it| function[it].ty == Type::PTR);
            self.escaped.extend(pointers.map(|&pointer| Place::of(self.context, function, pointer).origin));
        }
    }

    fn add_copy(&mut self, function: &Function, copy: Copy) {
        let [to, from] = [copy.to, copy.from].map(|pointer| Place::of(self.context, function, pointer));
        self.add_edge(to, from, Flow::Copy(copy.bytes));
        self.add_edge(from, to, Flow::Copy(copy.bytes));
    }

    /// Of a copy between an object and plain memory.
    fn add_ends(&mut self, function: &Function, copy: Copy) {
        let [to, from] = [copy.to, copy.from].map(|pointer| Place::of(self.context, function, pointer));
        let (ends, plain, object) = match function[copy.from].ty {
            Type::REF => (&mut self.filled, to, from),
            _ => (&mut self.emptied, from, to),
        };
        match copy.bytes {
            _ if has_known_slots(self.context, function, object) => {}
            ..=MAX_CUT_BYTES => ends.extend((0..copy.bytes / WORD).map(|word| plain.plus(word * WORD, 0))),
            _ => ends.push(plain.plus(0, WORD)),
        }
    }

    /// No edge leads from plain memory to an object yet, so neither kind of end flows through one.
    fn guess(&mut self, module: &Module) {
        if self.filled.is_empty() || self.emptied.is_empty() {
            return;
        }
        let (mut filled, emptied) = (self.spread(&self.filled), self.spread(&self.emptied));
        let allocas = module.functions.iter().flat_map(|function| {
            let is_alloca = |&value: &Value| matches!(function[value].op, Op::Alloca { .. });
            function.instructions().filter(is_alloca).map(|alloca| Origin::Local(function.symbol, alloca))
        });
        let storage = allocas.chain(self.context.globals().map(|(symbol, _)| Origin::Global(symbol)));
        self.facts.extend(storage.filter(|it| emptied.contains_key(it)).filter_map(|it| filled.remove(&it)).flatten());
    }

    fn is_followed(&self, ty: Type) -> bool {
        ty == Type::PTR || ty == Type::REF && self.follows_objects
    }

    fn channel(&mut self, channel: Channel) -> Place {
        let next = self.channels.len();
        Place::start_of(Origin::Channel(*self.channels.entry(channel).or_insert(next)))
    }

    /// The channel of the pointers that are kept at a place.
    fn kept_at(&mut self, place: Place, is_storage: bool) -> Place {
        let is_variable = is_storage && !self.escaped.contains(&place.origin) && (place.offset, place.stride) == (0, 0);
        self.channel(if is_variable {
            Channel::Variable(place.origin)
        } else {
            Channel::Field(place.plus(0, 0).offset)
        })
    }

    /// Connects a function whose address is taken to the indirect calls.
    fn add_entry(&mut self, function: &Function) {
        if self.escaped.contains(&Origin::Global(function.symbol)) {
            let [any, own] = [Channel::IndirectResult, Channel::Result(function.symbol)].map(|it| self.channel(it));
            self.stands_for(any, own);
            for (position, &parameter) in
                function.parameters.iter().enumerate().filter(|it| function[*it.1].ty == Type::PTR)
            {
                let passed = self.channel(Channel::IndirectArgument(position));
                self.stands_for(Place::start_of(Origin::Local(function.symbol, parameter)), passed);
            }
        }
    }

    fn add_instruction(&mut self, function: &Function, value: Value) {
        let (context, data) = (self.context, &function[value]);
        let place = |pointer| Place::of(context, function, pointer);
        let accessed = match data.pointer_use() {
            PointerUse::Access { address, stored: None } => Some((value, data.operands[address])),
            _ => data.stored_and_pointer(),
        };
        if let Some((content, pointer)) = accessed {
            if context.types.holds_references(function[content].ty) && self.is_followed(function[pointer].ty) {
                self.add_facts(place(pointer), function[content].ty);
            } else if function[content].ty == Type::PTR {
                let is_storage = match place(pointer).origin {
                    Origin::Local(_, start) => matches!(function[start].op, Op::Alloca { .. }),
                    _ => true,
                };
                let kept = self.kept_at(place(pointer), is_storage);
                let (merged, input) = if content == value { (place(value), kept) } else { (kept, place(content)) };
                self.stands_for(merged, input);
            }
            return;
        }
        match (&data.op, &data.operands[..]) {
            // `Place::of` looks through these.
            (Op::Gep { .. } | Op::Cast(_), ..) => {}
            _ if !data.inputs().is_empty() && self.is_followed(data.ty) => {
                for &input in data.inputs().iter().filter(|&&input| function[input].ty == data.ty) {
                    self.stands_for(place(value), place(input));
                }
            }
            (Op::ExtractValue { .. }, ..) if data.ty == Type::PTR => {
                let member = self.channel(Channel::Member);
                self.stands_for(place(value), member);
            }
            (Op::InsertValue { .. }, &[_, given]) | (Op::Return, &[given]) if function[given].ty == Type::PTR => {
                let channel =
                    self.channel(if data.is_terminator() { Channel::Result(function.symbol) } else { Channel::Member });
                self.stands_for(channel, place(given));
            }
            (Op::Call(call), ..) if context.copied(data).is_none() => {
                self.add_arguments(function, value, call);
                self.add_result(function, value, call);
            }
            (Op::StatepointResult, &[token]) => {
                function[token].call().into_iter().for_each(|call| self.add_result(function, value, call));
            }
            _ => {}
        }
    }

    fn add_arguments(&mut self, function: &Function, value: Value, call: &Call) {
        let context = self.context;
        let place = |pointer| Place::of(context, function, pointer);
        let known = function[value].direct_callee().and_then(|callee| context.additions.parameter_slots.get(&callee));
        for slot in known.into_iter().flatten() {
            let argument = function[value].arguments().get(slot.position);
            self.facts.extend(argument.map(|&argument| place(argument).plus(slot.offset, slot.stride)));
        }
        for (position, &argument) in function[value].arguments().iter().enumerate() {
            if !self.is_followed(function[argument].ty) {
                continue;
            }
            call.attributes.struct_return(position).into_iter().for_each(|ty| self.add_facts(place(argument), ty));
            let parameter = match call.callee {
                Callee::Direct(callee) => {
                    let parameter = self.parameters.get(&callee).and_then(|all| all.get(position));
                    parameter.map(|&parameter| Place::start_of(Origin::Local(callee, parameter)))
                }
                Callee::Indirect if function[argument].ty == Type::PTR => {
                    Some(self.channel(Channel::IndirectArgument(position)))
                }
                Callee::Indirect | Callee::Intrinsic(_) => None,
            };
            parameter.into_iter().for_each(|parameter| self.stands_for(parameter, place(argument)));
        }
    }

    fn add_result(&mut self, function: &Function, value: Value, call: &Call) {
        let result = match call.callee {
            _ if function[value].ty != Type::PTR => return,
            Callee::Direct(callee) if self.parameters.contains_key(&callee) => self.channel(Channel::Result(callee)),
            Callee::Indirect => self.channel(Channel::IndirectResult),
            Callee::Direct(_) | Callee::Intrinsic(_) => return,
        };
        self.stands_for(Place::of(self.context, function, value), result);
    }

    /// What an alloca's type or an allocation's arguments say.
    fn add_shape(&mut self, function: &Function, value: Value) {
        let (data, origin) = (&function[value], Origin::Local(function.symbol, value));
        if let Op::Alloca { element } = data.op {
            let is_single = function.as_unsigned(data.operands[0]) == Some(1);
            return self.add_declared(origin, element, if is_single { 0 } else { self.context.types.size(element) });
        }
        if self.edges.contains_key(&origin)
            && let Some((layout, length)) = self.context.allocated_layout(function, value)
        {
            // A place that repeats does so in the fixed part too, so a few slots are better listed.
            let end = layout.bytes(length.unwrap_or(u32::MAX));
            let listed = layout.slots(0..end).take(MAX_EXACT_FACTS.max(layout.offsets().0.len()));
            self.facts.extend(listed.map(|offset| Place { origin, offset: offset as i64, stride: 0 }));
            if layout.slots(0..end).nth(MAX_EXACT_FACTS).is_some() {
                let repeated =
                    |&offset: &u32| Place::start_of(origin).plus(offset.into(), layout.element_bytes().into());
                self.facts.extend(layout.offsets().1.iter().map(repeated));
            }
        }
        let Some(references) = function.traced_slots(value) else { return };
        if references > MAX_EXACT_FACTS as i64 {
            self.add_declared(origin, Type::REF, WORD as u64);
        } else if self.edges.contains_key(&origin) {
            self.facts.extend((0..references).map(|slot| Place { origin, offset: slot * WORD, stride: 0 }));
        }
    }

    /// The pointers that a global starts with.
    fn add_initial(&mut self, place: Place, ty: Type, value: &Constant) {
        match *value {
            Constant::Address { symbol: Some(symbol), offset } if ty == Type::PTR => {
                let (origin, kept) = (Origin::Global(symbol), self.kept_at(place, true));
                self.escaped.insert(origin);
                self.stands_for(kept, Place { origin, offset, stride: 0 });
            }
            Constant::Members(ref members) => {
                for (offset, member_type, member) in self.context.types.typed(ty, members) {
                    self.add_initial(place.plus(offset as i64, 0), member_type, member);
                }
            }
            _ => {}
        }
    }

    fn add_declared(&mut self, origin: Origin, mut ty: Type, mut stride: u64) {
        while let Type::Aggregate(aggregate) = ty
            && let AggregateData::Array { element, .. } = *self.context.types.aggregate(aggregate)
        {
            (ty, stride) = (element, self.context.types.size(element));
        }
        if self.edges.contains_key(&origin) {
            self.add_facts(Place { origin, offset: 0, stride: stride as i64 }, ty);
        }
    }

    fn add_facts(&mut self, place: Place, ty: Type) {
        self.facts.extend(self.context.types.reference_offsets(ty).map(|offset| place.plus(offset as i64, 0)));
    }

    fn stands_for(&mut self, merged: Place, input: Place) {
        self.add_edge(merged, input, Flow::Up);
        self.add_edge(input, merged, Flow::Down);
    }

    fn add_edge(&mut self, from: Place, mut to: Place, flow: Flow) {
        // A cursor that advances from itself reaches every multiple of its step.
        if from.origin == to.origin && !matches!(flow, Flow::Copy(_)) {
            (to.offset, to.stride) = (from.offset, common_stride(to.stride, to.offset.wrapping_sub(from.offset)));
        }
        self.edges.entry(from.origin).or_default().push(Edge { from: from.offset, to, flow });
    }

    fn spread(&self, facts: &[Place]) -> FxHashMap<Origin, Vec<Place>> {
        let mut arrivals: FxHashMap<Origin, usize> = FxHashMap::default();
        let mut known: FxHashSet<(Place, bool)> = facts.iter().map(|&fact| (fact, false)).collect();
        let mut pending = Vec::from_iter(known.iter().copied());
        while let Some((fact, is_inherited)) = pending.pop() {
            for edge in self.edges.get(&fact.origin).into_iter().flatten() {
                let mut pass_on = |offset: i64, stride, is_inherited| {
                    let count = arrivals.entry(edge.to.origin).or_default();
                    let moved = edge.to.plus(offset.wrapping_sub(edge.from), stride);
                    let moved = if *count < MAX_EXACT_FACTS { moved } else { moved.plus(0, WORD) };
                    if known.insert((moved, is_inherited)) {
                        *count += 1;
                        pending.push((moved, is_inherited));
                    }
                };
                match edge.flow {
                    Flow::Up if is_inherited => {}
                    Flow::Copy(bytes) if bytes <= MAX_CUT_BYTES || fact.stride == 0 => {
                        let covered = fact.offsets_within(edge.from, edge.from.saturating_add(bytes));
                        covered.for_each(|offset| pass_on(offset, 0, false));
                    }
                    flow => pass_on(fact.offset, fact.stride, flow == Flow::Down),
                }
            }
        }
        let mut places: FxHashMap<Origin, Vec<Place>> = FxHashMap::default();
        known.into_iter().for_each(|(fact, _)| places.entry(fact.origin).or_default().push(fact));
        places
    }
}

/// Whether the place is in an object whose type or allocation says where its references are.
fn has_known_slots(context: &Context, function: &Function, place: Place) -> bool {
    let Origin::Local(_, object) = place.origin else { return true };
    function.traced_slots(object).is_some() || context.allocated_layout(function, object).is_some()
}
