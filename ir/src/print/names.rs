//! Gives each value and block of a function a name that nothing else in it has.

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Writer;
use super::constant::Literal;
use super::pieces::{Identifier, Piece, needs_quotes, put};
use crate::{Block, Function, Op, Type, Value};

pub struct Names<'a> {
    pub function: &'a Function,
    /// The number of what has no hint; for the rest, the suffix that makes the hint unique, or 0.
    value_numbers: SecondaryMap<Value, u32>,
    block_numbers: SecondaryMap<Block, u32>,
    /// How many edges join two blocks, where there are several.
    repeated_edges: FxHashMap<(Block, Block), usize>,
    /// The statepoint that unwinds to each block.
    invokes: FxHashMap<Block, Value>,
}

#[derive(Clone, Copy)]
enum Local {
    Value(Value),
    Block(Block),
}

impl Local {
    fn hint(self, function: &Function) -> Option<&str> {
        let hint = match self {
            Local::Value(value) => &function.names[value],
            Local::Block(block) => &function[block].name,
        };
        hint.as_deref().filter(|hint| !hint.is_empty())
    }
}

impl<'a> Names<'a> {
    pub fn new(function: &'a Function) -> Names<'a> {
        let (value_numbers, block_numbers) = Default::default();
        let lasts = function.layout.iter().filter_map(|&block| function[block].instructions.last().copied());
        let calls = lasts.filter(|&last| function[last].is_statepoint());
        let invokes = calls.filter_map(|call| Some((*function[call].blocks.get(1)?, call))).collect();
        let repeated_edges = repeated_edges(function);
        let mut names = Names { function, value_numbers, block_numbers, repeated_edges, invokes };
        let mut last_suffixes = FxHashMap::with_capacity_and_hasher(function.values.len(), Default::default());
        let mut repeats = Vec::new();
        let mut unnamed = 0;
        for local in locals(function) {
            match local.hint(function).map(|hint| last_suffixes.entry(hint)) {
                Some(Entry::Vacant(entry)) => drop(entry.insert(0)),
                Some(Entry::Occupied(entry)) => repeats.push((local, *entry.key())),
                None => {
                    names.set(local, unnamed);
                    unnamed += 1;
                }
            }
        }
        let mut candidate = String::new();
        for (local, hint) in repeats {
            let is_free = |suffix: &u32| {
                use std::fmt::Write;
                candidate.clear();
                write!(candidate, "{hint}.{suffix}").is_ok() && !last_suffixes.contains_key(candidate.as_str())
            };
            let suffix = (last_suffixes[hint] + 1..).find(is_free).expect("there are fewer names than numbers");
            last_suffixes.insert(hint, suffix);
            names.set(local, suffix);
        }
        names
    }

    fn set(&mut self, local: Local, number: u32) {
        match local {
            Local::Value(value) => self.value_numbers[value] = number,
            Local::Block(block) => self.block_numbers[block] = number,
        }
    }

    /// The statepoint behind a token, which may be its landing pad.
    pub fn statepoint_of(&self, token: Value) -> Value {
        match (&self.function[token].op, self.function[token].block.expand()) {
            (Op::LandingPad { .. }, Some(block)) => self.invokes.get(&block).copied().unwrap_or(token),
            _ => token,
        }
    }

    pub fn edge_count(&self, from: Block, to: Block) -> usize {
        self.repeated_edges.get(&(from, to)).copied().unwrap_or(1)
    }
}

/// Everything that needs a name, in the order in which LLVM numbers it.
fn locals(function: &Function) -> impl Iterator<Item = Local> {
    let in_blocks = function.layout.iter().flat_map(|&block| {
        let results = function[block].instructions.iter().filter(|&&value| function[value].ty != Type::Void);
        std::iter::once(Local::Block(block)).chain(results.copied().map(Local::Value))
    });
    function.parameters.iter().copied().map(Local::Value).chain(in_blocks)
}

fn repeated_edges(function: &Function) -> FxHashMap<(Block, Block), usize> {
    let mut counts = FxHashMap::default();
    let mut reached_from: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    for &from in &function.layout {
        let Some(&last) = function[from].instructions.last() else { continue };
        for &to in &function[last].blocks {
            if reached_from[to].replace(from) == Some(from) {
                *counts.entry((from, to)).or_insert(1) += 1;
            }
        }
    }
    counts
}

impl<'a> Writer<'a> {
    pub fn names(&self) -> &'a Names<'a> {
        self.names.expect("values and blocks are printed inside a function")
    }

    fn local(&mut self, local: Local, number: u32) {
        let Some(hint) = local.hint(self.names().function) else { return put!(self, number) };
        put!(self, Identifier(hint));
        if number > 0 {
            let closing = if needs_quotes(hint) { "\"" } else { "" };
            self.out.truncate(self.out.len() - closing.len());
            put!(self, ".", number, closing);
        }
    }

    /// A block's name without its `%`.
    pub fn label(&mut self, block: Block) {
        self.local(Local::Block(block), self.names().block_numbers[block]);
    }
}

impl Piece for Block {
    fn put(self, writer: &mut Writer) {
        put!(writer, "%");
        writer.label(self);
    }
}

impl Piece for Value {
    fn put(self, writer: &mut Writer) {
        let names = writer.names();
        let data = &names.function[self];
        if let Op::Constant(constant) = &data.op {
            return put!(writer, Literal(data.ty, constant));
        }
        put!(writer, "%");
        writer.local(Local::Value(self), names.value_numbers[self]);
    }
}

/// A value after its type.
pub struct Typed(pub Value);

impl Piece for Typed {
    fn put(self, writer: &mut Writer) {
        put!(writer, writer.names().function[self.0].ty, " ", self.0);
    }
}
