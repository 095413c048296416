//! Which calls are worth inlining. Sizes are roughly in machine instructions.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::{Cfg, Dominators, Loops, cold_blocks};
use sidle_ir::{Block, Constant, Context, Function, Intrinsic, Linkage, Op, Symbol, Type, Value, ValueData};

use super::attributes::are_compatible;
use super::is_indirect_call;
use super::legality::{Handlers, allows_inlining, can_be_copied};
use crate::optimise::effects::is_real_call;
use crate::optimise::frame::ByValue;
use crate::optimise::patterns::alloca_bytes;

/// No larger than a call and the spills around it.
const TINY: u32 = 12;
const SMALL: u32 = 40;
/// For a call in a loop or in a recursive function.
const REPEATED: u32 = 90;
/// Added for an argument that is a new object, which may then need no allocation.
const NEW_OBJECT_BONUS: u32 = 60;
/// For a function that is given a known closure to call.
const KNOWN_CLOSURE: u32 = 200;
/// For the only call of an internal function, whose body then moves rather than doubles.
const ONLY_CALL: u32 = 400;
/// Cold code costs only compile time. So a callee fits if `hot <= limit` and `hot + cold <= COLD_ALLOWANCE * limit`.
const COLD_ALLOWANCE: u32 = 3;
/// A caller of this size takes only tiny callees.
const LARGE_CALLER: u32 = 2500;
/// A caller of this size takes them only in its loops.
const VERY_LARGE_CALLER: u32 = 20_000;
/// The bytes of allocas that a caller takes in. It then holds them during all its other calls, however deep those go.
const MAX_FRAME_GROWTH: u64 = 256;

#[derive(Clone, Copy)]
pub struct Size {
    pub hot: u32,
    pub total: u32,
}

impl Size {
    pub fn of(function: &Function, cold: &EntitySet<Block>) -> Size {
        let mut size = Size { hot: 0, total: 0 };
        for &block in &function.layout {
            let weight: u32 = function[block].instructions.iter().map(|&value| weight(&function[value])).sum();
            size.total += weight;
            size.hot += if cold.contains(block) { 0 } else { weight };
        }
        size
    }

    pub fn is_within(self, limit: u32) -> bool {
        self.hot <= limit && self.total <= limit * COLD_ALLOWANCE
    }
}

fn weight(data: &ValueData) -> u32 {
    match data.op {
        Op::Phi | Op::Jump | Op::Return | Op::Unreachable | Op::Gep { .. } => 0,
        Op::ExtractValue { .. } | Op::InsertValue { .. } => 0,
        Op::Switch => data.blocks.len() as u32,
        _ if is_real_call(data) => 2 + data.operands.len() as u32,
        _ if data.is_allocation() => 3,
        _ => 1,
    }
}

/// What a caller needs to know of a finished function.
#[derive(Clone)]
pub struct Summary {
    size: Size,
    calls_closures: bool,
    /// It has no call, allocation or loop, so it gets no safepoint whatever function it is in.
    has_no_safepoint: bool,
    /// It makes a call whose registers may depend on the processor's features.
    passes_vectors: bool,
    frame_bytes: u64,
    handlers: Option<Handlers>,
}

impl Summary {
    /// `None` for a function that is never inlined into another.
    pub fn of(context: &Context, function: &Function) -> Option<Summary> {
        let instructions = || function.instructions().map(|value| &function[value]);
        if !can_be_copied(context, function) || calls_itself(function) {
            return None;
        }
        let cfg = Cfg::new(function);
        let may_stop = |data: &ValueData| is_real_call(data) || data.intrinsic().is_some_and(Intrinsic::is_safepoint);
        let is_wide = |ty: Type| matches!(ty, Type::Vector { .. } | Type::Aggregate(_));
        let passes_vector =
            |data: &ValueData| is_wide(data.ty) || data.operands.iter().any(|&operand| is_wide(function[operand].ty));
        Some(Summary {
            passes_vectors: instructions().any(|data| is_real_call(data) && passes_vector(data)),
            frame_bytes: frame_bytes(context, function),
            handlers: Handlers::of(context, function),
            size: Size::of(function, &cold_blocks(context, function, &cfg)),
            calls_closures: instructions().any(is_indirect_call),
            has_no_safepoint: !cfg.has_cycle() && !instructions().any(may_stop),
        })
    }
}

/// The allocas that a copy of the function needs.
pub fn frame_bytes(context: &Context, function: &Function) -> u64 {
    let allocas = function[function.entry()]
        .instructions
        .iter()
        .filter_map(|&it| Some(alloca_bytes(context, function, it)?.max(function.stated_alignment(it))));
    allocas.chain(ByValue::parameters_of(context, function).map(|copy| copy.bytes)).fold(0, u64::saturating_add)
}

fn calls_itself(function: &Function) -> bool {
    function.instructions().any(|value| function[value].direct_callee() == Some(function.symbol))
}

/// Decides on the calls of one caller.
pub struct Chooser<'a> {
    context: &'a Context,
    function: &'a Function,
    cfg: Cfg,
    loops: Loops,
    cold: EntitySet<Block>,
    caller: Caller,
    // These three change with each call that is accepted.
    size: u32,
    frame_growth: u64,
    handlers: Option<Handlers>,
}

struct Caller {
    is_recursive: bool,
    runs_once: bool,
    /// It is small and has several callers, who gain more from inlining it than it does from growing.
    should_stay_small: bool,
}

impl<'a> Chooser<'a> {
    pub fn new(context: &'a Context, function: &'a Function, mentions: u32, runs_once: bool) -> Chooser<'a> {
        let cfg = Cfg::new(function);
        let (loops, cold) = (Loops::new(&cfg, &Dominators::new(&cfg)), cold_blocks(context, function, &cfg));
        let (size, is_recursive) = (Size::of(function, &cold), calls_itself(function));
        let caller =
            Caller { is_recursive, runs_once, should_stay_small: mentions > 0 && !is_recursive && size.hot <= SMALL };
        let (size, frame_growth, handlers) = (size.total, 0, Handlers::of(context, function));
        Chooser { context, function, cfg, loops, cold, caller, size, frame_growth, handlers }
    }

    pub fn accepts(&mut self, call: Value, callee: Symbol, summary: &Summary, is_only_call: bool) -> bool {
        let (context, block) = (self.context, self.function[call].block.unwrap());
        let details = self.function[call].call().expect("only calls are considered");
        let is_only_call = is_only_call && context.symbols[callee].linkage == Linkage::Internal;
        let frame_growth = self.frame_growth.saturating_add(summary.frame_bytes);
        let has_room = summary.frame_bytes == 0 || frame_growth <= MAX_FRAME_GROWTH;
        let pays = || {
            has_room && !self.cold.contains(block) && summary.size.is_within(self.limit(call, summary, is_only_call))
        };
        let is_demanded = self.size < LARGE_CALLER && context.call_has(details, |attributes| attributes.always_inline);
        let accepted = self.cfg.is_reachable(block)
            && allows_inlining(context, self.function, call, callee)
            && (is_demanded || pays())
            && self.suits(call, callee, summary);
        if accepted {
            self.size += summary.size.total;
            self.frame_growth = frame_growth;
            self.handlers = self.handlers.or(summary.handlers);
        }
        accepted
    }

    /// Whether the callee's code gets the same safepoints, instructions and handlers in the caller as at home.
    fn suits(&self, call: Value, callee: Symbol, summary: &Summary) -> bool {
        let [Some(outer), Some(inner)] = [self.function.symbol, callee].map(|it| self.context.signature(it)) else {
            return false;
        };
        let collects_alike = outer.strategy == inner.strategy && outer.attributes.gc_leaf == inner.attributes.gc_leaf;
        (summary.has_no_safepoint || collects_alike)
            && summary.handlers.is_none_or(|own| own.fit_into(self.handlers, &self.function[call]))
            && are_compatible(&outer.attributes, &inner.attributes, summary.passes_vectors)
    }

    fn limit(&self, call: Value, summary: &Summary, is_only_call: bool) -> u32 {
        let (function, block) = (self.function, self.function[call].block.unwrap());
        let arguments = || function[call].arguments().iter().map(|&argument| &function[argument]);
        let gets_new_object = arguments().any(|data| data.is_allocation());
        let gets_symbol =
            arguments().any(|data| matches!(data.op, Op::Constant(Constant::Address { symbol: Some(_), .. })));
        let is_repeated = self.caller.is_recursive || self.loops.depth(block) > 0;
        let usual = if is_repeated { REPEATED } else { SMALL };
        if self.size >= VERY_LARGE_CALLER && !is_repeated {
            0
        } else if self.size >= LARGE_CALLER {
            TINY
        } else if summary.calls_closures && (gets_new_object || gets_symbol) {
            KNOWN_CLOSURE
        } else if !is_repeated
            && (self.caller.runs_once || self.caller.should_stay_small && self.is_side_path(block, summary))
        {
            TINY
        } else if is_only_call {
            ONLY_CALL
        } else {
            usual + if gets_new_object { NEW_OBJECT_BONUS } else { 0 }
        }
    }

    /// A conditional call to something that loops or calls on, like the one that grows a vector.
    fn is_side_path(&self, block: Block, summary: &Summary) -> bool {
        let is_conditional = |&from: &Block| {
            self.function.successors(from).iter().any(|&other| other != block && !self.cold.contains(other))
        };
        !summary.has_no_safepoint
            && self.cfg.predecessors(block).iter().all(is_conditional)
            && block != self.function.entry()
    }
}
