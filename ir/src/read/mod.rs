//! The reader. Anything at the top level of a file may be used before it is defined, so it works in three rounds:
//! [`outline`] finds each definition, [`symbols`] reads the headers, and then come initialisers and bodies. Types,
//! attribute groups and metadata nodes are read from where they stand when something refers to them.
//!
//! Files that are linked go through the rounds side by side, into one module, and [`link`] binds their names before the
//! third. So nothing has to be renumbered afterwards.

mod aliases;
mod attributes;
mod body;
mod call;
mod constants;
mod debug;
mod instruction;
mod intrinsics;
mod lexer;
mod link;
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

pub(crate) use literals::{float_words, literal_words};

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

pub(crate) use self::lexer::unescape_text;
use self::lexer::{Lexer, Name, Token};
use crate::vocabulary::keywords::BLOCK_ADDRESS;
use crate::well_formed::{Malformed, check_function, check_symbols};
use crate::{Aggregate, Context, DataLayout, Diagnostic, Function, Module, Scope, Symbol, TextPosition};

const MAX_NESTING: u32 = 200;
const MAX_LANES: u16 = 4096;
/// The most scalars in a value that instructions handle. Memory may hold larger ones.
const MAX_SCALARS: u64 = 1 << 16;
/// The largest file.
pub const MAX_BYTES: usize = 512 << 20;
/// The most files that are read as one module.
pub const MAX_FILES: usize = 1 << 16;
const MAX_DIAGNOSTICS: usize = 20;

type Parsed<T = ()> = Result<T, Box<Diagnostic>>;

/// Reads a module in LLVM's text form. The module is well formed, and every symbol and instruction has a position.
pub fn read(file_name: &str, text: &str) -> Result<Module, Vec<Diagnostic>> {
    read_linked(&[(file_name, text)])
}

/// Reads up to [`MAX_FILES`] files, each a name and a text, as one module.
pub fn read_linked(files: &[(&str, &str)]) -> Result<Module, Vec<Diagnostic>> {
    let (mut context, mut functions) = (Context::default(), Vec::new());
    context.file_name = files[0].0.to_owned();
    context.linked_files = files[1..].iter().map(|&(name, _)| name.to_owned()).collect();
    let reader =
        |(file, &(_, text)): (usize, &(_, _))| Reader::new(text, file.try_into().expect("there are few enough"));
    let mut files = Files { readers: files.iter().enumerate().map(reader).collect(), context };
    files.each(Reader::first_round)?;
    files.agree_on_data_layout()?;
    files.each(Reader::second_round)?;
    files.bind_names()?;
    files.each(|reader| functions.extend(reader.third_round()))?;
    let faults = Vec::from_iter(check_symbols(&files.context));
    files.each(|reader| reader.check_whole(&faults, &functions))?;
    Ok(Module { context: files.context, functions })
}

struct Files<'a> {
    readers: Vec<Reader<'a>>,
    context: Context,
}

impl<'a> Files<'a> {
    /// Lends the context to each reader in turn, until one finds errors.
    fn each(&mut self, mut step: impl FnMut(&mut Reader<'a>)) -> Result<(), Vec<Diagnostic>> {
        for reader in &mut self.readers {
            std::mem::swap(&mut self.context, &mut reader.context);
            step(reader);
            std::mem::swap(&mut self.context, &mut reader.context);
            if !reader.errors.is_empty() {
                reader.errors.dedup();
                return Err(reader.errors.drain(..).map(|error| error.in_file(reader.lexer.position.file)).collect());
            }
        }
        Ok(())
    }
}

/// The bytes of `text` from a position to the last token on its line. Empty for what did not come from the text.
pub fn span_at(text: &str, position: TextPosition) -> Range<usize> {
    let Some(lines_above) = position.line.checked_sub(1) else { return 0..0 };
    let line_start: usize = text.split_inclusive('\n').take(lines_above as usize).map(str::len).sum();
    let start = line_start + position.column.saturating_sub(1) as usize;
    let Some(line) = text.get(start..).and_then(|rest| rest.lines().next()) else { return 0..0 };
    let mut lexer = Lexer::new(line, 0);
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
    /// What this file states, if anything.
    data_layout: Option<(Range<usize>, DataLayout)>,
    /// Where each symbol starts, and how many lines it takes.
    places: Vec<(Lexer<'a>, u32)>,
    headers: Vec<symbols::Header<'a>>,
    /// The functions of other files that this one declares as leaves.
    declared_leaves: EntitySet<Symbol>,
    globals: FxHashMap<Name<'a>, symbols::GlobalName<'a>>,
    named_types: FxHashMap<Name<'a>, types::NamedType<'a>>,
    /// A group that is defined twice has the attributes of both.
    attribute_groups: FxHashMap<u32, Vec<Lexer<'a>>>,
    metadata_nodes: FxHashMap<u32, nodes::Numbered<'a>>,
    named_metadata: Vec<Lexer<'a>>,
    nodes: nodes::Nodes<'a>,
    scopes: FxHashMap<u32, Scope>,
    type_depths: SecondaryMap<Aggregate, u32>,
    in_type_definition: bool,
    block_addresses: Vec<constants::BlockAddress>,
    /// Whether numbered blocks need names, because a `blockaddress` may refer to them.
    names_numbered_blocks: bool,
    body: body::Body<'a>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, file: u16) -> Reader<'a> {
        Reader {
            lexer: Lexer::new(text, file),
            names_numbered_blocks: text.contains(BLOCK_ADDRESS),
            ..Reader::default()
        }
    }

    fn first_round(&mut self) {
        if self.lexer.text.len() > MAX_BYTES {
            return self.errors.push(Diagnostic::new(0..0, format!("a file may have at most {} MiB", MAX_BYTES >> 20)));
        }
        self.attempt((), |reader, ()| reader.outline());
    }

    fn second_round(&mut self) {
        let places = std::mem::take(&mut self.places).into_iter();
        self.headers = places.filter_map(|place| self.attempt(place, Self::symbol_header)).collect();
    }

    fn third_round(&mut self) -> Vec<Function> {
        std::mem::take(&mut self.named_metadata).into_iter().for_each(|it| _ = self.attempt(it, Self::named_metadata));
        let headers = std::mem::take(&mut self.headers);
        self.allow_for_interposition(headers.iter().filter_map(symbols::Header::definition));
        headers.into_iter().filter_map(|it| self.attempt(it, Self::checked_rest)?).collect()
    }

    fn check_whole(&mut self, faults: &[Malformed], functions: &[Function]) {
        let file = self.lexer.position.file;
        self.report(faults.iter().filter(|fault| fault.position.file == file).cloned().collect());
        self.attempt(functions, |reader, functions| reader.check_block_addresses(functions));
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
}
