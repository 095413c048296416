//! Reads a function's blocks, and binds the names of its values and blocks, which may be used before they are defined.

use std::collections::hash_map::Entry;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Name, Spelling, Token};
use super::tokens::fail;
use super::{MAX_SCALARS, Parsed, Reader};
use crate::vocabulary::Kind;
use crate::{
    Attachment, Block, BlockData, CarriedAttribute, CarriedNote, Function, Location, LocationData, Op, Symbol, Type,
    Value, ValueData,
};

/// The most values to make room for before a body is read.
const MAX_RESERVED: u32 = 1 << 16;

/// The state of the function being read. Between functions, the reader holds an empty one.
#[derive(Default)]
pub struct Body<'a> {
    pub function: Function,
    locals: FxHashMap<Name<'a>, Binding>,
    next_number: u64,
    /// The instructions of the block being read, so that its own list is allocated once.
    open_block: Vec<Value>,
    pub locations: FxHashMap<LocationData, Location>,
    /// The locations of the numbered nodes that code was inlined into.
    pub call_sites: FxHashMap<u32, Location>,
    /// For each statepoint with inline operands, the position of the first live one.
    pub inline_live_starts: FxHashMap<Value, u32>,
    /// Where each block was last put in a phi's list.
    pub phi_slots: SecondaryMap<Block, usize>,
    pub has_tail_calls: bool,
    /// Each `gc.result` that says how its value is passed.
    pub result_attributes: Vec<(Value, Vec<CarriedAttribute>)>,
    /// What the instruction being read carries.
    pub attachments: Vec<Attachment>,
    pub sync_scope: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Local {
    Value(Value),
    Block(Block),
}

struct Binding {
    local: Local,
    /// The first use, until the definition is read.
    awaited_at: Option<Range<u32>>,
}

impl<'a> Reader<'a> {
    /// `parameters` are the places where each one's name would stand.
    pub fn function_body(&mut self, symbol: Symbol, parameters: &[Lexer<'a>], lines: u32) -> Parsed<Function> {
        let signature = self.context.signature(symbol).expect("the header was a function's");
        self.body = Body { function: Function::new(symbol, &signature.parameters), ..Body::default() };
        // Most lines define one value, so the tables seldom grow after this.
        let expected = lines.min(MAX_RESERVED) as usize + parameters.len();
        self.body.locals.reserve(expected);
        self.body.function.values.reserve(expected);
        self.body.function.names = SecondaryMap::with_capacity(expected);
        for (position, place) in parameters.iter().enumerate() {
            let parameter = self.body.function.parameters[position];
            let spelling = if let Token::Local(spelling) = place.token { Some(spelling) } else { None };
            let name = self.next_name(spelling, place.span())?;
            self.require_manageable(self.body.function[parameter].ty, place.span())?;
            self.body.function[parameter].position = place.position;
            self.body.function.names[parameter] = value_name(&name);
            self.bind(name, place.span(), |_| Local::Value(parameter))?;
        }
        self.expect(b'{')?;
        self.block(true)?;
        while !self.accept(b'}') {
            match self.word() {
                "uselistorder" => self.skip_use_list_order()?,
                _ => self.block(false)?,
            }
        }
        self.require_definitions()?;
        self.rebase_relocates();
        self.return_result_attributes();
        if self.body.has_tail_calls {
            super::tail_calls::return_directly(&self.context, &mut self.body.function);
        }
        Ok(std::mem::take(&mut self.body).function)
    }

    fn skip_use_list_order(&mut self) -> Parsed {
        self.advance();
        while !self.accept(b',') {
            self.skip_tree()?;
        }
        self.skip_tree()
    }

    fn require_definitions(&self) -> Parsed {
        let awaited = self.body.locals.iter().filter_map(|(name, binding)| Some((name, binding.awaited_at.clone()?)));
        match awaited.min_by_key(|(_, span)| span.start) {
            Some((name, span)) => fail(span.start as usize..span.end as usize, format!("%{name} is never defined")),
            None => Ok(()),
        }
    }

    fn block(&mut self, is_entry: bool) -> Parsed {
        let span = self.lexer.span();
        let label = if let Token::Label(label) = self.token() { Some(label) } else { None };
        label.inspect(|_| self.advance());
        let name = self.next_name(label, span.clone())?;
        let hint = self.block_name(name.clone());
        let new = |function: &mut Function| match is_entry {
            true => Local::Block(function.entry()),
            false => Local::Block(function.blocks.push(BlockData::default())),
        };
        let Local::Block(block) = self.bind(name, span.clone(), new)? else {
            return fail(span, "this block's name is used as a value");
        };
        self.body.function[block].name = hint;
        if !is_entry {
            self.body.function.layout.push(block);
        }
        while !self.statement(block)? {}
        self.body.function[block].instructions = self.body.open_block.drain(..).collect();
        Ok(())
    }

    pub fn block_name(&self, name: Name) -> Option<Box<str>> {
        match name {
            Name::Number(number) if self.names_numbered_blocks => Some(format!("numbered.{number}").into()),
            _ => value_name(&name),
        }
    }

    /// Reads an instruction or a debug record. Returns whether it ends the block.
    fn statement(&mut self, block: Block) -> Parsed<bool> {
        let (span, position) = (self.lexer.span(), self.lexer.position);
        let spelling = match self.token() {
            Token::Hash(Spelling::Plain(record)) if Kind::DebugRecord.row(record).is_some() => {
                return self.skip_applied().map(|()| false);
            }
            Token::Label(_) | Token::Sign(b'}') => {
                return self.fail("the block before this must end with a terminator, such as `br` or `ret`");
            }
            Token::Local(spelling) => self.advance_then(|reader| reader.expect(b'=')).map(|()| Some(spelling))?,
            _ => None,
        };
        let Some((mut data, extra)) = self.instruction()? else {
            while self.accept(b',') {
                self.attachment_kind().and_then(|_| self.skip_metadata())?;
            }
            return Ok(false);
        };
        (data.block, data.position) = (block.into(), position);
        self.attachments(&mut data)?;
        let is_terminator = data.is_terminator();
        let value = self.define(spelling, span, data)?;
        self.body.open_block.push(value);
        self.record(value, extra);
        if self.body.sync_scope.is_some() || !self.body.attachments.is_empty() {
            self.note(value);
        }
        Ok(is_terminator)
    }

    fn note(&mut self, value: Value) {
        let body = &mut self.body;
        let operation = std::mem::discriminant(&body.function[value].op);
        let (sync_scope, metadata) = (body.sync_scope.take().map(Box::from), std::mem::take(&mut body.attachments));
        body.function.carried_notes.insert(value, CarriedNote { operation, sync_scope, metadata });
    }

    fn define(&mut self, spelling: Option<Spelling<'a>>, span: Range<usize>, data: ValueData) -> Parsed<Value> {
        if data.ty == Type::Void {
            return match spelling {
                Some(_) => fail(span, "an instruction without a result cannot have a name"),
                None => Ok(self.body.function.values.push(data)),
            };
        }
        self.require_manageable(data.ty, span.clone())?;
        let name = self.next_name(spelling, span.clone())?;
        let hint = value_name(&name);
        let new = self.body.function.values.next_key();
        let Local::Value(value) = self.bind(name, span.clone(), |_| Local::Value(new))? else {
            return fail(span, "this value's name is used as a block");
        };
        if value == new {
            self.body.function.values.push(data);
        } else {
            self.require_type(span.start, data.ty, self.body.function[value].ty)?;
            self.body.function[value] = data;
        }
        self.body.function.names[value] = hint;
        Ok(value)
    }

    fn require_manageable(&self, ty: Type, span: Range<usize>) -> Parsed {
        if self.context.types.leaf_count(ty) <= MAX_SCALARS {
            return Ok(());
        }
        fail(span, format!("a value may hold at most {MAX_SCALARS} scalars; use `llvm.memcpy` or `llvm.memset`"))
    }

    /// The name of a definition. One that has none gets the next number, and numbers only go up.
    fn next_name(&mut self, spelling: Option<Spelling<'a>>, span: Range<usize>) -> Parsed<Name<'a>> {
        let least = self.body.next_number;
        let name = spelling.map_or(Name::Number(least as u32), Spelling::name);
        if let Name::Number(number) = name {
            if u64::from(number) < least {
                return fail(span, format!("numbers must go up: the next free one is {least}"));
            }
            self.body.next_number = u64::from(number) + 1;
        }
        Ok(name)
    }

    /// Defines a name: as what its earlier uses got, or else as what `new` gives.
    fn bind(&mut self, name: Name<'a>, span: Range<usize>, new: impl FnOnce(&mut Function) -> Local) -> Parsed<Local> {
        match self.body.locals.entry(name) {
            Entry::Vacant(entry) => {
                Ok(entry.insert(Binding { local: new(&mut self.body.function), awaited_at: None }).local)
            }
            Entry::Occupied(mut entry) => match entry.get_mut().awaited_at.take() {
                Some(_) => Ok(entry.get().local),
                None => fail(span, format!("%{} is defined twice", entry.key())),
            },
        }
    }

    /// Passes a use of a name. If it is not defined yet, it stands for what `new` gives.
    fn local(&mut self, spelling: Spelling<'a>, new: impl FnOnce(&mut Function) -> Local) -> Local {
        let Range { start, end } = self.lexer.span();
        self.advance();
        let awaited = || Binding { local: new(&mut self.body.function), awaited_at: Some(start as u32..end as u32) };
        self.body.locals.entry(spelling.name()).or_insert_with(awaited).local
    }

    pub fn operand(&mut self, ty: Type) -> Parsed<Value> {
        let span = self.lexer.span();
        let constant = match self.token() {
            _ if ty == Type::METADATA => self.metadata_operand()?,
            Token::Local(spelling) => {
                return match self.local(spelling, |function| Local::Value(function.values.push(placeholder(ty)))) {
                    Local::Value(value) => self.require_type(span.start, self.type_of(value), ty).map(|()| value),
                    Local::Block(_) => fail(span, "expected a value, but this is a block"),
                };
            }
            _ => self.require_manageable(ty, span).and_then(|()| self.constant(ty))?,
        };
        Ok(self.body.function.constant(ty, constant))
    }

    pub fn typed_operand(&mut self) -> Parsed<Value> {
        let ty = self.value_type()?;
        self.operand(ty)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.function[value].ty
    }

    pub fn block_operand(&mut self) -> Parsed<Block> {
        let (span, Token::Local(spelling)) = (self.lexer.span(), self.token()) else { return self.expected("a block") };
        match self.local(spelling, |function| Local::Block(function.blocks.push(BlockData::default()))) {
            Local::Block(block) => Ok(block),
            Local::Value(_) => fail(span, "expected a block, but this is a value"),
        }
    }

    pub fn label_operand(&mut self) -> Parsed<Block> {
        self.expect_word("label")?;
        self.block_operand()
    }
}

/// Holds the place of a value that is not defined yet.
fn placeholder(ty: Type) -> ValueData {
    ValueData::new(Op::Unreachable, ty, &[])
}

fn value_name(name: &Name) -> Option<Box<str>> {
    if let Name::Text(text) = name { Some(Box::from(&**text)) } else { None }
}
