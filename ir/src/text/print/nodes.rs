//! Numbers metadata nodes in the order of their first use, and prints their definitions.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::debug::{Made, MadeLocations};
use super::writer::{Piece, Writer, put};
use crate::metadata::Hole;
use crate::{Attachment, Location, Node, Scope, Symbol};

enum Definition {
    Text(String),
    Carried(Node),
    Made(Made),
}

#[derive(Default)]
pub struct Nodes {
    definitions: Vec<Definition>,
    by_text: FxHashMap<String, usize>,
    carried: SecondaryMap<Node, Option<u32>>,
    made_numbers: FxHashMap<Made, usize>,
    pub scopes: FxHashMap<Scope, usize>,
    pub call_sites: FxHashMap<(Symbol, Location), usize>,
    pub made: MadeLocations,
}

impl Nodes {
    /// Equal nodes are one node, as in LLVM.
    pub fn number(&mut self, text: String) -> usize {
        *self
            .by_text
            .entry(text)
            .or_insert_with_key(|text| define(&mut self.definitions, Definition::Text(text.clone())))
    }
}

fn define(definitions: &mut Vec<Definition>, definition: Definition) -> usize {
    definitions.push(definition);
    definitions.len() - 1
}

impl Piece for Node {
    fn put(self, writer: &mut Writer) {
        let Nodes { definitions, carried, .. } = &mut writer.nodes;
        let number = *carried[self].get_or_insert_with(|| define(definitions, Definition::Carried(self)) as u32);
        put!(writer, "!", number);
    }
}

impl Piece for Made {
    fn put(self, writer: &mut Writer) {
        let Nodes { definitions, made_numbers, .. } = &mut writer.nodes;
        let number = *made_numbers.entry(self).or_insert_with(|| define(definitions, Definition::Made(self)));
        put!(writer, "!", number);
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
                Definition::Made(made) => self.made_location(made),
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
