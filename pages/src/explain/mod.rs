//! The page that explains a compilation: each function's source, IR after each pass, machine code and stack maps.

mod history;
mod names;
mod rows;
mod safepoints;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use serde::Serialize;
use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::{self, CompileError, Level};
use sidle_gc::Collector;
use sidle_ir::{Function, Module, Symbol};
use sidle_jit::Listing;
use sidle_passes::Pass;

use history::{History, Stage};
use rows::{Describer, Row, Sources};
use safepoints::Safepoint;

#[derive(Serialize)]
struct Page<'a> {
    options: Vec<String>,
    files: &'a [(&'a str, &'a str)],
    /// The first is the front end.
    passes: Vec<&'a str>,
    functions: Vec<Explained<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Explained<'a> {
    name: &'a str,
    /// The functions that had a call to it inlined.
    inlined_into: BTreeSet<&'a str>,
    rows: Vec<Row>,
    stages: Vec<Stage>,
    /// None if the optimiser removed the function.
    compiled: Option<Compiled>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Compiled {
    /// The value that each relocate, recomputed pointer or call's token stands for.
    originals: FxHashMap<String, String>,
    frame_bytes: u32,
    code: Vec<Instruction>,
    safepoints: Vec<Safepoint>,
}

#[derive(Serialize)]
struct Instruction {
    offset: u32,
    #[serde(flatten)]
    row: Row,
    #[serde(skip_serializing_if = "Option::is_none")]
    map: Option<String>,
}

/// `shown_options` are the caller's words for the level and the collector.
pub fn page(
    input: &Input,
    level: Level,
    collector: Collector,
    shown_options: Vec<String>,
) -> Result<String, CompileError> {
    let (mut module, host) = input.for_listing()?;
    let prelude = if input.language == Language::Source { sidle_lang::PRELUDE } else { &[] };
    let files = [&[(input.name.as_str(), input.text.as_str())], prelude].concat();
    let sources = Sources { files: &files, language: input.language };
    let passes: Vec<&Pass> = pipeline::passes_of(level).into_iter().flat_map(Pass::steps).collect();
    let mut histories: BTreeMap<Symbol, History> = BTreeMap::new();
    for function in &mut module.functions {
        histories.entry(function.symbol).or_default().record(0, sources, &module.context, function);
    }
    let mut lowered = pipeline::lower_observed(module, level, |pass, context, function| {
        let history = histories.entry(function.symbol).or_default();
        history.record(next_step(&passes, history.step, pass), sources, context, function);
    })?;
    sidle_passes::barriers::expand_barriers(&mut lowered.module, collector.barrier_spec());
    for function in &mut lowered.module.functions {
        let history = histories.entry(function.symbol).or_default();
        history.record(passes.len() + 1, sources, &lowered.module.context, function);
    }
    let options = sidle_jit::Options { traced: true, ..lowered.options };
    let code = sidle_jit::compile(lowered.module.clone(), &host, &options)?;

    let Module { context, functions } = &lowered.module;
    let mut compiled: FxHashMap<Symbol, Compiled> = FxHashMap::default();
    for (function, listing) in functions.iter().zip(sidle_jit::listings(&code.artifact, &code.traces)) {
        let describer = Describer::new(sources, context, function);
        compiled.insert(function.symbol, Compiled::new(function, &describer, &histories[&function.symbol], &listing));
    }
    let name = |symbol: Symbol| context.symbols[symbol].name.as_str();
    let mut callers: FxHashMap<Symbol, BTreeSet<&str>> = FxHashMap::default();
    for &(callee, caller) in &context.inlined {
        callers.entry(callee).or_default().insert(name(caller));
    }
    let explain = |(symbol, History { rows, stages, .. })| {
        let rows = Vec::from_iter(rows);
        let inlined_into = callers.remove(&symbol).unwrap_or_default();
        Explained { name: name(symbol), inlined_into, rows, stages, compiled: compiled.remove(&symbol) }
    };
    let page = Page {
        options: shown_options,
        files: &files,
        passes: ["front end"].into_iter().chain(passes.iter().map(|pass| pass.name)).chain(["barriers"]).collect(),
        functions: histories.into_iter().map(explain).collect(),
    };
    let modules = [
        asset!("colour.js"),
        asset!("difference.js"),
        asset!("functions.js"),
        asset!("cursor.js"),
        asset!("columns.js"),
        asset!("passes.js"),
        asset!("chooser.js"),
        asset!("explain.js"),
    ];
    Ok(super::page(asset!("explain.css"), &modules, &page))
}

/// Steps count from the front end's 0. A pass may stand in the schedule twice, and a function may skip some.
fn next_step(passes: &[&Pass], last: usize, pass: &Pass) -> usize {
    last + 1 + passes[last..].iter().position(|other| other.name == pass.name).expect("passes run in order")
}

impl Compiled {
    fn new(function: &Function, describer: &Describer<'_>, history: &History, listing: &Listing<'_>) -> Compiled {
        let name = |value| describer.text.value(value);
        let code = listing.instructions.iter().map(|listed| {
            let origin = Some(listed.origin).filter(|origin| origin.index() < function.values.len());
            let map = listed.map.filter(|map| !map.leaf).map(ToString::to_string);
            Instruction { offset: listed.offset, row: describer.row(listed.text.clone(), origin), map }
        });
        Compiled {
            originals: history.names.originals.iter().map(|(&copy, &original)| (name(copy), name(original))).collect(),
            frame_bytes: listing.frame_bytes,
            code: code.collect(),
            safepoints: safepoints::describe(function, describer, history, listing),
        }
    }
}
