//! Reads the attachments of instructions and symbols, and the nodes of those that Sidle understands.

use smallvec::SmallVec;

use super::lexer::{Spelling, Token, unescape_text};
use super::tokens::fail;
use super::{Parsed, Reader};
use crate::vocabulary::keywords::{CLASS_METADATA, DEBUG_METADATA, LOCATION_METADATA, TAG_METADATA};
use crate::vocabulary::{Kind, Treatment};
use crate::{AliasClass, Attachment, Constant, Location, LocationData, Op, Scope, ScopeData, Symbol, ValueData};

#[derive(Clone, Copy)]
enum Item<'a> {
    Number(u32),
    String(&'a str),
    Node(u32),
}

/// The longest tuple that means anything here.
const MAX_ITEMS: usize = 4;
type Tuple<'a> = SmallVec<[Item<'a>; MAX_ITEMS]>;

impl<'a> Reader<'a> {
    /// Skips `!7`, `!"text"`, `!{..}` or `!DIName(..)`.
    pub fn skip_metadata(&mut self) -> Parsed {
        match self.token() {
            Token::Metadata(Spelling::Number(_)) => self.skip_tree(),
            Token::Metadata(_) => self.skip_applied(),
            Token::Sign(b'!') => self.advance_then(Self::skip_tree),
            _ => self.expected("metadata"),
        }
    }

    /// Whether a function's `!kind !node` is here.
    pub fn at_attachment(&self) -> bool {
        matches!(self.token(), Token::Metadata(_)) && self.lexer.peek_byte() == Some(b'!')
    }

    /// One `!kind !node` of a function or a global.
    pub fn symbol_attachment(&mut self, symbol: Symbol) -> Parsed {
        let is_global = self.context.global(symbol).is_some();
        match self.listed_attachment(Kind::SymbolAttachment)? {
            (TAG_METADATA, _) if is_global => self.global_mut(symbol).tag = self.number_node()?,
            (TAG_METADATA, _) => self.skip_metadata()?,
            (kind, _) => {
                let node = self.node()?;
                // LLVM drops debug information that is malformed.
                if is_global || kind != DEBUG_METADATA || self.nodes.fields[node].is_subprogram {
                    self.context.symbols[symbol].carried.metadata.push(Attachment { kind: kind.into(), node });
                }
            }
        }
        Ok(())
    }

    /// Sidle's own kinds have meaning, so one that is not known is not passed over.
    fn listed_attachment(&mut self, place: Kind) -> Parsed<(&'a str, Option<Treatment>)> {
        let (span, kind) = (self.lexer.span(), self.attachment_kind()?);
        match place.treatment(kind) {
            None if kind.starts_with("sidle.")
                && Kind::Attachment.row(kind).or(Kind::SymbolAttachment.row(kind)).is_none() =>
            {
                fail(span, format!("`!{kind}` is not supported"))
            }
            treatment => Ok((kind, treatment)),
        }
    }

    /// The kind that starts an attachment.
    pub fn attachment_kind(&mut self) -> Parsed<&'a str> {
        let Token::Metadata(Spelling::Plain(kind)) = self.token() else {
            return self.expected("metadata such as `!dbg !0`");
        };
        self.advance_then(|_| Ok(kind))
    }

    /// The `, !kind !node` pairs after an instruction.
    pub fn attachments(&mut self, data: &mut ValueData) -> Parsed {
        let mut debug = None;
        while self.accept(b',') {
            let is_load = matches!(data.op, Op::Load(_));
            match (self.listed_attachment(Kind::Attachment)?, data.op.access_mut()) {
                ((LOCATION_METADATA, _), _) => data.location = self.location()?.into(),
                ((DEBUG_METADATA, _), _) => debug = self.debug_location()?,
                ((CLASS_METADATA, _), Some(access)) => access.class = Some(AliasClass(self.number_node()?)),
                ((kind, Some(Treatment::Understood)), Some(access)) => {
                    access.immutable |= is_load || kind != "invariant.load";
                    self.skip_metadata()?;
                }
                ((kind, Some(Treatment::Carried)), _) => {
                    let node = self.node()?;
                    self.body.attachments.push(Attachment { kind: kind.into(), node });
                }
                _ => self.skip_metadata()?,
            }
        }
        debug.into_iter().for_each(|node| self.add_debug_location(data, node));
        Ok(())
    }

    /// A node that holds one number.
    pub fn number_node<N: TryFrom<u32>>(&mut self) -> Parsed<N> {
        let start = self.lexer.start;
        let number = if let [Item::Number(number)] = self.tuple()?[..] { number.try_into().ok() } else { None };
        number.map_or_else(|| fail(self.span_from(start), "expected one number in range, as in `!{i32 7}`"), Ok)
    }

    /// A `metadata` argument: a string, a constant, or `!` and the index of a node.
    pub fn metadata_operand(&mut self) -> Parsed<Constant> {
        let text = match self.token() {
            Token::Sign(b'!') if self.lexer.peek_byte() == Some(b'"') => {
                format!("!\"{}\"", self.advance_then(Self::string)?)
            }
            Token::Sign(b'!') | Token::Metadata(_) => format!("!{}", self.node()?.as_u32()),
            _ => {
                let (ty, constant) = self.nested(Self::typed_constant)?;
                crate::print::constant_text(&self.context, ty, &constant)
            }
        };
        Ok(Constant::Opaque(text.into()))
    }

    /// Passes any metadata. Gives its items if it is a short tuple of numbers, strings and nodes, or else none.
    fn tuple(&mut self) -> Parsed<Tuple<'a>> {
        let start = self.lexer;
        if let Token::Metadata(Spelling::Number(number)) = self.token() {
            let tuple = self.numbered_tuple(number)?;
            return self.advance_then(|_| Ok(tuple));
        }
        self.items().map(Ok).unwrap_or_else(|| {
            self.lexer = start;
            self.skip_metadata().map(|()| Tuple::new())
        })
    }

    fn numbered_tuple(&mut self, number: u32) -> Parsed<Tuple<'a>> {
        let Some(place) = self.metadata_nodes.get(&number).map(|numbered| numbered.place) else {
            return self.fail(format!("there is no metadata node !{number}"));
        };
        self.elsewhere(place, |reader| Ok(reader.items().unwrap_or_default()))
    }

    fn items(&mut self) -> Option<Tuple<'a>> {
        let mut items = Tuple::new();
        self.accept_word("distinct");
        (self.accept(b'!') && self.accept(b'{')).then_some(())?;
        while !self.accept(b'}') {
            (items.len() < MAX_ITEMS && (items.is_empty() || self.accept(b','))).then_some(())?;
            let first = self.token();
            self.advance();
            items.push(match first {
                Token::Metadata(Spelling::Number(number)) => Item::Node(number),
                Token::Sign(b'!') => Item::String(self.string().ok()?),
                Token::Word("i32") => Item::Number(self.number::<i64>().ok()? as u32),
                _ => return None,
            });
        }
        Some(items)
    }

    /// `!{!scope, i32 line, i32 column}`, with a fourth item for the call that it was inlined into.
    fn location(&mut self) -> Parsed<Location> {
        let start = self.lexer.start;
        let mut frames: SmallVec<[_; 2]> = SmallVec::new();
        let (mut node, mut tuple) = (None, self.tuple()?);
        let mut inlined_at = loop {
            let [Item::Node(scope), Item::Number(line), Item::Number(column), ref caller @ ..] = tuple[..] else {
                return fail(self.span_from(start), "a location is `!{!scope, i32 line, i32 column}`");
            };
            frames.push((node, LocationData::new(self.scope(start, scope)?, line, column)));
            let &[Item::Node(caller)] = caller else { break None };
            if let Some(&known) = self.body.call_sites.get(&caller) {
                break Some(known);
            }
            if frames.len() > self.metadata_nodes.len() {
                return fail(self.span_from(start), "this location is inlined into itself");
            }
            (node, tuple) = (Some(caller), self.numbered_tuple(caller)?);
        };
        for (node, frame) in frames.into_iter().rev() {
            let (data, body) = (LocationData { inlined_at, ..frame }, &mut self.body);
            let location = *body.locations.entry(data).or_insert_with(|| body.function.locations.push(data));
            body.call_sites.extend(node.map(|node| (node, location)));
            inlined_at = Some(location);
        }
        Ok(inlined_at.expect("there is at least one frame"))
    }

    fn scope(&mut self, start: usize, node: u32) -> Parsed<Scope> {
        if let Some(&known) = self.scopes.get(&node) {
            return Ok(known);
        }
        let [Item::String(function), Item::String(file)] = self.numbered_tuple(node)?[..] else {
            return fail(self.span_from(start), format!("the scope !{node} must be `!{{!\"function\", !\"file\"}}`"));
        };
        let (function, file) = (unescape_text(function).into(), unescape_text(file).into());
        let scope = self.context.scopes.push(ScopeData::new(function, file));
        self.scopes.insert(node, scope);
        Ok(scope)
    }
}
