//! Reads the metadata nodes that are printed again. Only those that something leads to are read.

use cranelift_entity::SecondaryMap;

use super::debug::DebugFrames;
use super::lexer::{Lexer, Spelling, Token};
use super::{Parsed, Reader};
use crate::metadata::{Hole, NodeData};
use crate::vocabulary::Kind;
use crate::{Attachment, Node};

/// A numbered node: where it stands, and what it became once something led to it.
pub struct Numbered<'a> {
    pub place: Lexer<'a>,
    pub node: Option<Node>,
}

/// What debug locations need to know of a node.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a> {
    pub is_location: bool,
    pub is_subprogram: bool,
    pub line: u32,
    pub column: u32,
    pub scope: Option<Node>,
    pub inlined_at: Option<Node>,
    pub file: Option<Node>,
    /// Of a function or a file, as it is spelt.
    pub name: Option<&'a str>,
    /// Of a file, as it is spelt.
    pub directory: Option<&'a str>,
}

#[derive(Default)]
pub struct Nodes<'a> {
    pub fields: SecondaryMap<Node, Fields<'a>>,
    pub frames: DebugFrames,
    /// The numbers of the nodes that have been named and not yet read. They may form long chains and cycles.
    unread: Vec<(u32, Node)>,
    /// The text and holes of the nodes being read, innermost last.
    text: String,
    holes: Vec<(u32, Hole)>,
}

impl<'a> Reader<'a> {
    /// Reads `!7`, `!{..}` or `!DIName(..)`, and every node that it leads to.
    pub fn node(&mut self) -> Parsed<Node> {
        let first = self.node_reference()?;
        while let Some((number, node)) = self.nodes.unread.pop() {
            self.elsewhere(self.metadata_nodes[&number].place, |reader| reader.define_node(node))?;
        }
        Ok(first)
    }

    /// `!name = !{..}`
    pub fn named_metadata(&mut self, place: Lexer<'a>) -> Parsed {
        self.lexer = place;
        let kind = self.attachment_kind()?.into();
        self.expect(b'=')?;
        if !self.at(b'!') {
            return self.expected("a list such as `!{!0}`");
        }
        let node = self.node()?;
        self.context.metadata.named.push(Attachment { kind, node });
        Ok(())
    }

    fn node_reference(&mut self) -> Parsed<Node> {
        let Token::Metadata(Spelling::Number(number)) = self.token() else {
            let node = self.context.metadata.nodes.push(NodeData::default());
            return self.nested(|reader| reader.define_node(node)).map(|()| node);
        };
        let Some(numbered) = self.metadata_nodes.get_mut(&number) else {
            return self.fail(format!("there is no metadata node !{number}"));
        };
        let node = *numbered.node.get_or_insert_with(|| {
            let node = self.context.metadata.nodes.push(NodeData::default());
            self.nodes.unread.push((number, node));
            node
        });
        self.advance_then(|_| Ok(node))
    }

    fn define_node(&mut self, node: Node) -> Parsed {
        let (start, first_hole) = (self.nodes.text.len(), self.nodes.holes.len());
        if self.accept_word("distinct") {
            self.nodes.text.push_str("distinct ");
        }
        match self.token() {
            Token::Sign(b'!') => {
                self.copy_token();
                self.tuple_items()?;
            }
            Token::Metadata(Spelling::Plain(kind)) if Kind::Node.row(kind).is_some() => {
                let (is_location, is_subprogram) = (kind == "DILocation", kind == "DISubprogram");
                let mut fields = Fields { is_location, is_subprogram, ..Fields::default() };
                self.copy_token();
                self.copied_list(b'(', b')', |reader| reader.field(&mut fields))?;
                self.nodes.fields[node] = fields;
            }
            _ => return self.expected("a metadata node"),
        }
        let holes = self.nodes.holes.drain(first_hole..).map(|(offset, hole)| (offset - start as u32, hole)).collect();
        self.context.metadata.nodes[node] = NodeData { text: self.nodes.text[start..].into(), holes };
        self.nodes.text.truncate(start);
        Ok(())
    }

    fn copy_token(&mut self) {
        self.nodes.text.push_str(&self.lexer.text[self.lexer.span()]);
        self.advance();
    }

    fn copied_list(&mut self, open: u8, close: u8, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.expect(open)?;
        self.nodes.text.push(open.into());
        let mut separator = "";
        self.list(close, |reader| {
            reader.nodes.text.push_str(std::mem::replace(&mut separator, ", "));
            item(reader)
        })?;
        self.nodes.text.push(close.into());
        Ok(())
    }

    fn tuple_items(&mut self) -> Parsed {
        self.copied_list(b'{', b'}', |reader| reader.item().map(drop))
    }

    /// `null`, a string, a node or a constant. Gives the node.
    fn item(&mut self) -> Parsed<Option<Node>> {
        let hole = match self.token() {
            Token::Word("null") => {
                self.copy_token();
                return Ok(None);
            }
            Token::Sign(b'!') if self.lexer.peek_byte() == Some(b'"') => {
                self.copy_token();
                return self.copy_string().map(|()| None);
            }
            Token::Sign(b'!') | Token::Metadata(_) => Hole::Node(self.node_reference()?),
            _ => Hole::Constant(Box::new(self.typed_constant()?)),
        };
        let node = if let Hole::Node(node) = hole { Some(node) } else { None };
        self.nodes.holes.push((self.nodes.text.len() as u32, hole));
        Ok(node)
    }

    fn copy_string(&mut self) -> Parsed {
        let text = self.string()?;
        self.nodes.text.extend(["\"", text, "\""]);
        Ok(())
    }

    /// `name: value`, or an operation of a `!DIExpression`.
    fn field(&mut self, fields: &mut Fields<'a>) -> Parsed {
        let mut name = "";
        if let Token::Label(Spelling::Plain(label)) = self.token() {
            name = label;
            self.copy_token();
            self.nodes.text.push(' ');
        }
        match self.token() {
            Token::Sign(b'{') if name == "operands" => return self.tuple_items(),
            Token::String(text) => {
                if matches!(name, "name" | "filename") || name == "linkageName" && fields.name.is_none() {
                    fields.name = Some(text);
                } else if name == "directory" {
                    fields.directory = Some(text);
                }
                return self.copy_string();
            }
            Token::Number(number) if name == "line" => fields.line = number.parse().unwrap_or(0),
            Token::Number(number) if name == "column" => fields.column = number.parse().unwrap_or(0),
            Token::Number(_) => {}
            Token::Word(word) if !starts_type(word) => {}
            _ => {
                match (name, self.item()?) {
                    ("scope", node) => fields.scope = node,
                    ("file", node) => fields.file = node,
                    ("inlinedAt", node) => fields.inlined_at = node,
                    _ => {}
                }
                return Ok(());
            }
        }
        self.copy_token();
        while self.accept(b'|') {
            if !matches!(self.token(), Token::Word(_) | Token::Number(_)) {
                return self.expected("a flag");
            }
            self.nodes.text.push_str(" | ");
            self.copy_token();
        }
        Ok(())
    }
}

fn starts_type(word: &str) -> bool {
    matches!(word.as_bytes(), [b'i', b'0'..=b'9', ..]) || Kind::Type.row(word).is_some()
}
