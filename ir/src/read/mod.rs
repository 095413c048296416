//! The reader. Anything at the top level of a file may be used before it is defined, so it works in three rounds:
//! [`outline`] finds each definition, [`symbols`] reads the headers, and then come initialisers and bodies. Types,
//! attribute groups and metadata nodes are read from where they stand when something refers to them.

mod aliases;
mod attributes;
mod body;
mod call;
mod constants;
mod debug;
mod instruction;
mod intrinsics;
mod lexer;
mod literals;
mod memory;
mod metadata;
mod nodes;
mod outline;
mod statepoint;
mod symbols;
mod tail_calls;
mod tokens;
mod types;
mod upgrades;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub(crate) use self::lexer::unescape_text;
use self::lexer::{Lexer, Name, Token};
use crate::vocabulary::keywords::BLOCK_ADDRESS;
use crate::well_formed::{Malformed, check_function, check_symbols};
use crate::{Aggregate, Context, Diagnostic, Function, Module, Scope, TextPosition};

const MAX_NESTING: u32 = 200;
const MAX_LANES: u16 = 4096;
/// The most scalars in a value that instructions handle. Memory may hold larger ones.
const MAX_SCALARS: u64 = 1 << 16;
/// The largest file.
pub const MAX_BYTES: usize = 512 << 20;
const MAX_DIAGNOSTICS: usize = 20;

type Parsed<T = ()> = Result<T, Box<Diagnostic>>;

/// Reads a module in LLVM's text form. The module is well formed, and every symbol and instruction has a position.
pub fn read(file_name: &str, text: &str) -> Result<Module, Vec<Diagnostic>> {
    if text.len() > MAX_BYTES {
        return Err(vec![Diagnostic::new(0..0, format!("a file may have at most {} MiB", MAX_BYTES >> 20))]);
    }
    let names_numbered_blocks = text.contains(BLOCK_ADDRESS);
    let mut reader = Reader { lexer: Lexer::new(text), names_numbered_blocks, ..Reader::default() };
    reader.context.file_name = file_name.to_owned();
    let functions = reader.module()?;
    Ok(Module { context: reader.context, functions })
}

/// The bytes of `text` from a position to the last token on its line. Empty for what did not come from the text.
pub fn span_at(text: &str, position: TextPosition) -> Range<usize> {
    let Some(lines_above) = position.line.checked_sub(1) else { return 0..0 };
    let line_start: usize = text.split_inclusive('\n').take(lines_above as usize).map(str::len).sum();
    let start = line_start + position.column.saturating_sub(1) as usize;
    let Some(line) = text.get(start..).and_then(|rest| rest.lines().next()) else { return 0..0 };
    let mut lexer = Lexer::new(line);
    while lexer.token != Token::End {
        lexer.advance();
    }
    start..start + lexer.previous_end
}

#[derive(Default)]
struct Reader<'a> {
    lexer: Lexer<'a>,
    depth: u32,
    errors: Vec<Diagnostic>,
    context: Context,
    globals: FxHashMap<Name<'a>, symbols::GlobalName<'a>>,
    named_types: FxHashMap<Name<'a>, types::NamedType<'a>>,
    /// A group that is defined twice has the attributes of both.
    attribute_groups: FxHashMap<u32, Vec<Lexer<'a>>>,
    metadata_nodes: FxHashMap<u32, nodes::Numbered<'a>>,
    named_metadata: Vec<Lexer<'a>>,
    nodes: nodes::Nodes,
    scopes: FxHashMap<u32, Scope>,
    type_depths: SecondaryMap<Aggregate, u32>,
    in_type_definition: bool,
    block_addresses: Vec<constants::BlockAddress>,
    /// Whether numbered blocks need names, because a `blockaddress` may refer to them.
    names_numbered_blocks: bool,
    body: body::Body<'a>,
}

impl<'a> Reader<'a> {
    fn module(&mut self) -> Result<Vec<Function>, Vec<Diagnostic>> {
        let places = self.outline().map_err(|error| vec![*error])?;
        let headers: Vec<_> = places.into_iter().filter_map(|place| self.attempt(place, Self::symbol_header)).collect();
        self.errors_so_far()?;
        std::mem::take(&mut self.named_metadata).into_iter().for_each(|it| _ = self.attempt(it, Self::named_metadata));
        self.allow_for_interposition(headers.iter().filter_map(symbols::Header::definition));
        let functions: Vec<_> = headers.into_iter().filter_map(|it| self.attempt(it, Self::checked_rest)?).collect();
        self.errors_so_far()?;
        let faults: Vec<_> = check_symbols(&self.context).collect();
        self.report(faults);
        self.attempt(&functions[..], |reader, functions| reader.check_block_addresses(functions));
        self.errors_so_far().map(|()| functions)
    }

    /// Checks each body at once, while it is still in the cache.
    fn checked_rest(&mut self, header: symbols::Header<'a>) -> Parsed<Option<Function>> {
        let function = self.symbol_rest(header)?;
        self.report(function.as_ref().map(|function| check_function(&self.context, function)).unwrap_or_default());
        Ok(function)
    }

    /// A step that fails does not hide the errors of the other symbols.
    fn attempt<T, U>(&mut self, item: T, step: fn(&mut Self, T) -> Parsed<U>) -> Option<U> {
        if self.errors.len() >= MAX_DIAGNOSTICS {
            return None;
        }
        step(self, item).map_err(|error| self.errors.push(*error)).ok()
    }

    fn report(&mut self, faults: Vec<Malformed>) {
        let (text, room) = (self.lexer.text, MAX_DIAGNOSTICS.saturating_sub(self.errors.len()));
        let diagnostic = |fault: Malformed| Diagnostic::new(span_at(text, fault.position), fault.message);
        self.errors.extend(faults.into_iter().take(room).map(diagnostic));
    }

    fn errors_so_far(&mut self) -> Result<(), Vec<Diagnostic>> {
        self.errors.dedup();
        if self.errors.is_empty() { Ok(()) } else { Err(std::mem::take(&mut self.errors)) }
    }
}
