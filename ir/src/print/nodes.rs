//! Numbers metadata nodes in the order of their first use, and prints their definitions.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Writer;
use super::debug::{Synthetic, SyntheticLocations};
use super::pieces::{Piece, put};
use crate::metadata::Hole;
use crate::{Attachment, Location, Node, Scope, Symbol};

enum Definition {
    Text(String),
    Carried(Node),
    Synthetic(Synthetic),
}

#[derive(Default)]
pub struct Nodes {
    definitions: Vec<Definition>,
    by_text: FxHashMap<String, usize>,
    carried: SecondaryMap<Node, Option<u32>>,
    synthetic_numbers: FxHashMap<Synthetic, usize>,
    pub scopes: FxHashMap<Scope, usize>,
    pub call_sites: FxHashMap<(Symbol, Location), usize>,
    pub synthetic: SyntheticLocations,
}

impl Nodes {
    /// Equal nodes are one node, as in LLVM.
    pub fn number(&mut self, text: String) -> usize {
        let Nodes { definitions, by_text, .. } = self;
        *by_text.entry(text).or_insert_with_key(|text| define(definitions, Definition::Text(text.clone())))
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

impl Piece for Synthetic {
    fn put(self, writer: &mut Writer) {
        let Nodes { definitions, synthetic_numbers, .. } = &mut writer.nodes;
        let number = *synthetic_numbers.entry(self).or_insert_with(|| define(definitions, Definition::Synthetic(self)));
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
