//! Numbers metadata nodes in the order of their first use, and prints their definitions.

use rustc_hash::FxHashMap;

use super::debug::{Place, SyntheticLocations};
use super::pieces::{Piece, put};
use super::{Numbered, Writer};
use crate::metadata::Hole;
use crate::{Attachment, Location, Node, Scope, Symbol};

#[derive(PartialEq, Eq, Hash)]
enum Definition {
    Text(String),
    Carried(Node),
    Synthetic(usize),
}

#[derive(Default)]
pub struct Nodes {
    definitions: Numbered<Definition>,
    pub scopes: FxHashMap<Scope, usize>,
    pub call_sites: FxHashMap<(Symbol, Location), usize>,
    pub synthetic: SyntheticLocations,
}

impl Nodes {
    /// Equal nodes are one node, as in LLVM.
    pub fn number(&mut self, text: String) -> usize {
        self.definitions.insert_full(Definition::Text(text)).0
    }
}

impl Piece for Node {
    fn put(self, writer: &mut Writer) {
        put!(writer, "!", writer.nodes.definitions.insert_full(Definition::Carried(self)).0);
    }
}

impl Piece for Place {
    fn put(self, writer: &mut Writer) {
        let definition = match self {
            Place::Read(node) => Definition::Carried(node),
            Place::Synthetic(synthetic) => Definition::Synthetic(synthetic),
        };
        put!(writer, "!", writer.nodes.definitions.insert_full(definition).0);
    }
}

impl Piece for &Attachment {
    fn put(self, writer: &mut Writer) {
        put!(writer, "!", &*self.kind, " ", self.node);
    }
}

impl Writer<'_> {
    /// The named metadata, and every node that has been used or that those lead to.
    pub fn node_definitions(&mut self) {
        for list in &self.context.metadata.named {
            put!(self, "!", &*list.kind, " = ");
            self.node_text(list.node);
            put!(self, "\n");
        }
        let mut number = 0;
        while number < self.nodes.definitions.len() {
            put!(self, "!", number, " = ");
            match self.nodes.definitions[number] {
                Definition::Text(ref text) => self.out.push_str(text),
                Definition::Carried(node) => self.node_text(node),
                Definition::Synthetic(synthetic) => self.synthetic_location(synthetic),
            }
            put!(self, "\n");
            number += 1;
        }
    }

    fn node_text(&mut self, node: Node) {
        let (data, mut done) = (&self.context.metadata.nodes[node], 0);
        for (offset, hole) in &data.holes {
            put!(self, &data.text[std::mem::replace(&mut done, *offset as usize)..*offset as usize]);
            match hole {
                Hole::Node(node) => put!(self, *node),
                Hole::Constant(typed) => self.typed_constant(typed.0, &typed.1),
            }
        }
        put!(self, &data.text[done..]);
    }
}
