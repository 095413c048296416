//! Finds where references lie in memory, from how the module uses it.
//!
//! A load or store of a reference is a fact about an offset from its pointer. Facts flow from a phi, select, parameter
//! or loaded pointer to the pointers that it stands for, and both ways across a copy. They also flow from an argument
//! to its parameter, but not from there to other callers.

use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::{
    AggregateData, Callee, CastOp, Constant, Context, Function, Global, Intrinsic, Module, Op, Symbol, Type, Value,
    ValueData,
};

use crate::barriers::stored_and_pointer;

pub const WORD: i64 = 8;
/// A fact that has come further is taken to hold for every word, which ends its flow round a cycle that adds an offset.
const MAX_EXACT_STEPS: usize = 32;
/// A longer copy passes on a repeating fact whole, and not just the part that it covers.
const MAX_CUT_BYTES: i64 = 64 << 10;

/// What a pointer is an offset from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    Local(Symbol, Value),
    Global(Symbol),
}

/// `offset`, plus any multiple of `stride`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub origin: Origin,
    pub offset: i64,
    pub stride: i64,
}

impl Place {
    pub fn of(context: &Context, function: &Function, mut pointer: Value) -> Place {
        let (mut offset, mut stride) = (0i64, 0);
        // Code that cannot run may offset a pointer from itself.
        for _ in 0..function.values.len() {
            let data = &function[pointer];
            if let Op::Constant(Constant::Address { symbol: Some(symbol), offset: more }) = data.op {
                return Place { origin: Origin::Global(symbol), offset: offset.wrapping_add(more), stride };
            } else if let Some(step) = context.types.offset_of(function, pointer) {
                offset = offset.wrapping_add(step.constant);
                stride = step.scaled.iter().fold(stride, |stride, &(_, scale)| common_stride(stride, scale));
            } else if data.op != Op::Cast(CastOp::Bitcast) && !is_thread_local_address(context, data) {
                break;
            }
            pointer = data.operands[0];
        }
        Place { origin: Origin::Local(function.symbol, pointer), offset, stride }
    }

    /// Where a reference at this place may start, wholly between `start` and `end`.
    pub fn offsets_within(self, start: i64, end: i64) -> impl Iterator<Item = i64> {
        let (first, step) = match self.stride {
            0 => (self.offset, usize::MAX),
            // References that are indexed by the byte are taken to be aligned.
            1..WORD => (start.saturating_add(start.wrapping_neg().rem_euclid(WORD)), WORD as usize),
            stride => (start.saturating_add(self.offset.wrapping_sub(start).rem_euclid(stride)), stride as usize),
        };
        (first..end.saturating_sub(WORD - 1)).step_by(step).filter(move |&offset| offset >= start)
    }

    fn plus(self, bytes: i64, stride: i64) -> Place {
        let (offset, stride) = (self.offset.wrapping_add(bytes), common_stride(self.stride, stride));
        Place { offset: offset.checked_rem_euclid(stride).unwrap_or(offset), stride, ..self }
    }
}

fn common_stride(first: i64, second: i64) -> i64 {
    if second == 0 { first.checked_abs().unwrap_or(1) } else { common_stride(second, first.wrapping_rem(second)) }
}

fn callee_name<'a>(context: &'a Context, data: &ValueData) -> &'a str {
    match data.call().map(|call| call.callee) {
        Some(Callee::Direct(symbol)) => &context.symbols[symbol].name,
        Some(Callee::Intrinsic(intrinsic)) => intrinsic.name(),
        _ => "",
    }
}

fn is_thread_local_address(context: &Context, data: &ValueData) -> bool {
    callee_name(context, data).starts_with("llvm.threadlocal.address") && !data.operands.is_empty()
}

/// The destination, source and length of any kind of `memcpy` or `memmove`.
fn copied(context: &Context, data: &ValueData) -> Option<[Value; 3]> {
    let is_copy = ["llvm.memcpy", "llvm.memmove"].iter().any(|stem| callee_name(context, data).starts_with(stem));
    data.arguments().first_chunk().copied().filter(|_| is_copy)
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    /// From a pointer that merges others to one of those.
    Up,
    /// The other way, to a parameter or a loaded pointer.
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

struct Graph<'a> {
    context: &'a Context,
    parameters: FxHashMap<Symbol, &'a [Value]>,
    /// Whether objects matter, because something is copied between one and plain memory.
    follows_objects: bool,
    edges: FxHashMap<Origin, Vec<Edge>>,
    facts: Vec<Place>,
    /// For each place where a plain pointer is kept, a name for all that it may hold.
    contents: FxHashMap<Place, Place>,
}

/// The places where a reference may lie.
pub fn references(module: &Module) -> Vec<Place> {
    let context = &module.context;
    let crosses = |function: &Function, data| {
        copied(context, data).is_some_and(|[to, from, _]| function[to].ty != function[from].ty)
    };
    let follows_objects = module.functions.iter().any(|it| it.instructions().any(|value| crosses(it, &it[value])));
    let parameters = module.functions.iter().map(|function| (function.symbol, &function.parameters[..])).collect();
    let (edges, facts, contents) = Default::default();
    let mut graph = Graph { context, parameters, follows_objects, edges, facts, contents };
    for function in &module.functions {
        function.instructions().for_each(|value| graph.add_instruction(function, value));
    }
    for function in &module.functions {
        function.instructions().for_each(|value| graph.add_shape(function, value));
    }
    for symbol in context.symbols.keys() {
        if let Some(Global { ty, initializer: Some(value), .. }) = context.global(symbol) {
            graph.add_initial(Place { origin: Origin::Global(symbol), offset: 0, stride: 0 }, *ty, value);
        }
    }
    for symbol in context.symbols.keys() {
        context.global(symbol).into_iter().for_each(|global| graph.add_declared(Origin::Global(symbol), global.ty, 0));
    }
    graph.spread()
}

impl Graph<'_> {
    fn is_followed(&self, ty: Type) -> bool {
        ty == Type::PTR || ty == Type::REF && self.follows_objects
    }

    fn add_instruction(&mut self, function: &Function, value: Value) {
        let (context, data) = (self.context, &function[value]);
        let place = |pointer| Place::of(context, function, pointer);
        let accessed = match data.op {
            Op::Load(_) => Some((value, data.operands[0])),
            _ => stored_and_pointer(function, value),
        };
        if let Some((content, pointer)) = accessed {
            if context.types.holds_references(function[content].ty) && self.is_followed(function[pointer].ty) {
                self.add_facts(place(pointer), function[content].ty);
            } else if function[content].ty == Type::PTR {
                let name = Place { origin: Origin::Local(function.symbol, value), offset: 0, stride: 0 };
                let kept = *self.contents.entry(place(pointer)).or_insert(name);
                if content == value { self.stands_for(name, kept) } else { self.stands_for(kept, place(content)) }
            }
        } else if let Some([to, from, length]) = copied(context, data) {
            let flow =
                Flow::Copy(function.as_unsigned(length).and_then(|bytes| bytes.try_into().ok()).unwrap_or(i64::MAX));
            self.add_edge(place(to), place(from), flow);
            self.add_edge(place(from), place(to), flow);
        } else if matches!(data.op, Op::Phi | Op::Select) && self.is_followed(data.ty) {
            for &input in data.operands.iter().filter(|&&input| function[input].ty == data.ty) {
                self.add_edge(place(value), place(input), Flow::Up);
            }
        } else if let Some(call) = data.call() {
            for (position, &argument) in data.arguments().iter().enumerate() {
                if !self.is_followed(function[argument].ty) {
                    continue;
                }
                call.attributes.struct_return(position).into_iter().for_each(|ty| self.add_facts(place(argument), ty));
                if let Callee::Direct(callee) = call.callee
                    && let Some(&parameter) = self.parameters.get(&callee).and_then(|all| all.get(position))
                {
                    let parameter = Place { origin: Origin::Local(callee, parameter), offset: 0, stride: 0 };
                    self.stands_for(parameter, place(argument));
                }
            }
        }
    }

    /// What an alloca's type or an allocation's arguments say.
    fn add_shape(&mut self, function: &Function, value: Value) {
        let (data, origin) = (&function[value], Origin::Local(function.symbol, value));
        let references = match (&data.op, data.intrinsic(), data.arguments()) {
            (&Op::Alloca { element }, ..) => {
                let is_single = function.as_unsigned(data.operands[0]) == Some(1);
                return self.add_declared(
                    origin,
                    element,
                    if is_single { 0 } else { self.context.types.size(element) },
                );
            }
            (_, Some(Intrinsic::Alloc), &[count, _]) | (_, Some(Intrinsic::AllocTagged), &[_, count, _]) => {
                function.as_int(count).map_or(0, |count| count.min(MAX_CUT_BYTES / WORD))
            }
            (_, Some(Intrinsic::AllocRefs), _) => return self.add_declared(origin, Type::REF, WORD as u64),
            _ => return,
        };
        if self.edges.contains_key(&origin) {
            self.facts.extend((0..references).map(|slot| Place { origin, offset: slot * WORD, stride: 0 }));
        }
    }

    /// The pointers that a global starts with.
    fn add_initial(&mut self, place: Place, ty: Type, value: &Constant) {
        match (value, self.contents.get(&place)) {
            (&Constant::Address { symbol: Some(symbol), offset }, Some(&kept)) => {
                self.stands_for(kept, Place { origin: Origin::Global(symbol), offset, stride: 0 });
            }
            (Constant::Members(members), _) => {
                for (index, member) in (0..).zip(members.iter()) {
                    let Some(member_type) = self.context.types.member(ty, index) else { continue };
                    self.add_initial(
                        place.plus(self.context.types.member_offset(ty, index) as i64, 0),
                        member_type,
                        member,
                    );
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
            to = Place {
                offset: from.offset,
                stride: common_stride(to.stride, to.offset.wrapping_sub(from.offset)),
                ..to
            };
        }
        self.edges.entry(from.origin).or_default().push(Edge { from: from.offset, to, flow });
    }

    fn spread(self) -> Vec<Place> {
        let mut known: FxHashSet<(Place, bool)> = FxHashSet::default();
        let mut latest: Vec<(Place, bool)> = self.facts.into_iter().map(|fact| (fact, false)).collect();
        for step in 0.. {
            if step > MAX_EXACT_STEPS {
                latest.iter_mut().for_each(|(fact, _)| *fact = fact.plus(0, WORD));
            }
            latest.retain(|&fact| known.insert(fact));
            if latest.is_empty() {
                break;
            }
            for (fact, is_inherited) in std::mem::take(&mut latest) {
                for edge in self.edges.get(&fact.origin).into_iter().flatten() {
                    let moved = |offset: i64, stride| edge.to.plus(offset.wrapping_sub(edge.from), stride);
                    match edge.flow {
                        Flow::Up if is_inherited => {}
                        Flow::Copy(bytes) if bytes <= MAX_CUT_BYTES || fact.stride == 0 => {
                            let covered = fact.offsets_within(edge.from, edge.from.saturating_add(bytes));
                            latest.extend(covered.map(|offset| (moved(offset, 0), is_inherited)));
                        }
                        flow => latest.push((moved(fact.offset, fact.stride), is_inherited || flow == Flow::Down)),
                    }
                }
            }
        }
        known.into_iter().map(|(fact, _)| fact).collect()
    }
}
