//! Inlining, callees first, so that what is measured and copied has already been cleaned up.
//!
//! The order is a depth-first walk of the calls. A closure joins that walk when cleaning up makes a call to it direct.

mod attributes;
mod cost;
mod legality;
mod locations;
mod recursion;
mod splice;
mod unused;
mod unwinding;

use cranelift_entity::SecondaryMap;
use sidle_ir::analysis::{Cfg, Dominators, Loops};
use sidle_ir::{Callee, Context, Function, Module, Symbol, Value, ValueData};

use super::effects::is_left_alone;
use cost::{Chooser, Summary};
pub(super) use legality::{has_portable_body, is_plain_call};
use locations::TextScopes;
pub use unused::remove_unused_functions;

/// A round inlines a function, the next the closure that it was given, and the next what that closure was given.
pub const MAX_ROUNDS: u8 = 4;

/// Each copy of an instruction carries all its inlined frames, so without this a long chain of calls would be quadratic.
const MAX_DEPTH: u8 = 16;

/// What has just been inlined into a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    Calls,
    Recursion,
}

/// Runs on a function after each round. An error stops the walk, and leaves the module without its functions.
type CleanUp<'a> = dyn FnMut(Round, &Context, &mut Function) -> Result<(), String> + 'a;

/// Inlines calls of other functions, and cleans up nothing.
pub fn inline_calls(module: &mut Module) {
    inline_bottom_up(module, false, &mut |_, _, _| Ok(())).expect("only a clean-up stops the walk");
}

/// Inlines small recursive functions into themselves, and cleans up nothing.
pub fn inline_recursion(module: &mut Module) {
    let scopes = TextScopes::declare(module);
    module.map_functions(|context, it| !it.is_huge && recursion::inline_into_itself(context, &scopes, it));
}

pub fn inline_bottom_up(module: &mut Module, with_recursion: bool, clean_up: &mut CleanUp) -> Result<(), String> {
    let scopes = TextScopes::declare(module);
    let (nodes, inlined) = Default::default();
    let mut inliner = Inliner { context: &module.context, scopes, nodes, inlined, with_recursion, clean_up };
    let symbols: Vec<Symbol> = module.functions.iter().map(|function| function.symbol).collect();
    for function in module.functions.drain(..) {
        unused::each_mention(&function, |symbol| inliner.nodes[symbol].mentions += 1);
        let node = &mut inliner.nodes[function.symbol];
        node.is_started = function.is_huge || is_left_alone(&module.context, &function);
        node.body = Some(function);
    }
    if let Some(main) = module.context.lookup("main") {
        inliner.mark_run_once(main);
    }
    for &symbol in &symbols {
        inliner.walk_from(symbol)?;
    }
    module.functions = symbols.iter().filter_map(|&symbol| inliner.nodes[symbol].body.take()).collect();
    module.context.inlined = inliner.inlined;
    Ok(())
}

#[derive(Clone, Default)]
struct Node {
    body: Option<Function>,
    /// How many instructions name it.
    mentions: u32,
    runs_once: bool,
    is_started: bool,
    /// The longest chain of calls that has been inlined into it.
    depth: u8,
    /// Present once it is finished, if it may be inlined.
    summary: Option<Summary>,
}

struct Inliner<'a, 'b> {
    context: &'a Context,
    scopes: TextScopes,
    nodes: SecondaryMap<Symbol, Node>,
    inlined: Vec<(Symbol, Symbol)>,
    with_recursion: bool,
    clean_up: &'a mut CleanUp<'b>,
}

/// A function on the walk's path.
struct Visit {
    symbol: Symbol,
    rounds: u8,
    /// The calls that the next round considers.
    calls: Vec<(Value, Symbol)>,
    /// How many of their callees have been started.
    started: usize,
}

fn is_indirect_call(data: &ValueData) -> bool {
    data.callee() == Some(Callee::Indirect)
}

fn direct_calls(function: &Function, among: impl Iterator<Item = Value>) -> Vec<(Value, Symbol)> {
    among.filter_map(|value| Some((value, function[value].direct_callee()?))).collect()
}

impl Inliner<'_, '_> {
    /// Marks `main`, and each function whose only call is outside the loops of a marked one.
    fn mark_run_once(&mut self, main: Symbol) {
        let mut pending = vec![(main, 0)];
        while let Some((symbol, expected_mentions)) = pending.pop() {
            let node = &mut self.nodes[symbol];
            let Some(function) = node.body.as_ref().filter(|_| node.mentions == expected_mentions) else { continue };
            node.runs_once = true;
            let cfg = Cfg::new(function);
            let loops = Loops::new(&cfg, &Dominators::new(&cfg));
            let outside_loops =
                function.instructions().filter(|&value| loops.depth(function[value].block.unwrap()) == 0);
            pending.extend(direct_calls(function, outside_loops).into_iter().map(|(_, callee)| (callee, 1)));
        }
    }

    fn walk_from(&mut self, root: Symbol) -> Result<(), String> {
        let mut path: Vec<Visit> = self.start(root).into_iter().collect();
        while let Some(visit) = path.last_mut() {
            if let Some(&(_, callee)) = visit.calls.get(visit.started) {
                visit.started += 1;
                path.extend(self.start(callee));
                continue;
            }
            let mut function = self.nodes[visit.symbol].body.take().expect("only functions with a body are started");
            self.run_round(&mut function, visit)?;
            let symbol = visit.symbol;
            if visit.calls.is_empty() || visit.rounds == MAX_ROUNDS {
                if self.with_recursion && recursion::inline_into_itself(self.context, &self.scopes, &mut function) {
                    (self.clean_up)(Round::Recursion, self.context, &mut function)?;
                }
                let node = &mut self.nodes[symbol];
                node.summary = Summary::of(self.context, &function).filter(|_| node.depth < MAX_DEPTH);
                path.pop();
            }
            self.nodes[symbol].body = Some(function);
        }
        Ok(())
    }

    fn start(&mut self, symbol: Symbol) -> Option<Visit> {
        let node = &mut self.nodes[symbol];
        let function = node.body.as_ref().filter(|_| !std::mem::replace(&mut node.is_started, true))?;
        Some(Visit { symbol, rounds: 0, calls: direct_calls(function, function.instructions()), started: 0 })
    }

    /// Inlines the visit's calls that are worth it, cleans up, and leaves in the visit the calls that became direct.
    fn run_round(&mut self, function: &mut Function, visit: &mut Visit) -> Result<(), String> {
        let chosen = self.choose(function, &std::mem::take(&mut visit.calls));
        (visit.rounds, visit.started) = (visit.rounds + 1, 0);
        if chosen.is_empty() && visit.rounds > 1 {
            return Ok(());
        }
        let depths = chosen.iter().map(|&(_, callee)| self.nodes[callee].depth + 1);
        self.nodes[visit.symbol].depth = depths.fold(self.nodes[visit.symbol].depth, u8::max);
        self.inlined.extend(chosen.iter().map(|&(_, callee)| (callee, visit.symbol)));
        let bodies = chosen.iter().filter_map(|&(call, callee)| Some((call, self.nodes[callee].body.as_ref()?)));
        splice::inline_calls(self.context, &self.scopes, function, bodies.collect());
        let indirect: Vec<Value> =
            function.instructions().filter(|&value| is_indirect_call(&function[value])).collect();
        let first_copy = function.values.len();
        (self.clean_up)(Round::Calls, self.context, function)?;
        if !indirect.is_empty() {
            let is_new = |value: &Value| value.as_u32() as usize >= first_copy;
            let survivors = indirect.into_iter().filter(|&call| function[call].block.is_some());
            visit.calls = direct_calls(function, survivors.chain(function.instructions().filter(is_new)));
        }
        Ok(())
    }

    fn choose(&mut self, function: &Function, calls: &[(Value, Symbol)]) -> Vec<(Value, Symbol)> {
        if calls.iter().all(|&(_, callee)| self.nodes[callee].summary.is_none()) {
            return Vec::new();
        }
        let caller = &self.nodes[function.symbol];
        let mut chooser = Chooser::new(self.context, function, caller.mentions, caller.runs_once);
        let mut accepts = |&(call, callee): &(Value, Symbol)| {
            let node = &mut self.nodes[callee];
            // Only the first call considered can be the only one: this caller may be inlined, and the call copied.
            let is_only_call = std::mem::replace(&mut node.mentions, u32::MAX) == 1;
            node.summary.as_ref().is_some_and(|summary| chooser.accepts(call, callee, summary, is_only_call))
        };
        calls.iter().copied().filter(&mut accepts).collect()
    }
}
