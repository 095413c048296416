//! The metadata that is printed again: debug information, module flags, and what is attached to symbols.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Constant, Type};

/// It indexes the nodes of [`Metadata`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "node");

/// A node's text, less what the printer may spell in another way.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeData {
    pub text: Box<str>,
    /// By ascending offset into the text.
    pub holes: Box<[(u32, Hole)]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Hole {
    Node(Node),
    Constant(Box<(Type, Constant)>),
}

/// `!kind !node`, or at the top level `!kind = !{..}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    pub kind: Box<str>,
    pub node: Node,
}

/// What a `!DILocation` says, from which the printer makes those of inlined code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DebugLocation {
    pub line: u32,
    pub column: u32,
    pub scope: Node,
    pub inlined_at: Option<Node>,
    /// The `!DISubprogram` of the function that holds the code: that of the outermost call.
    pub subprogram: Option<Node>,
}

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub(crate) nodes: PrimaryMap<Node, NodeData>,
    pub(crate) named: Vec<Attachment>,
    pub(crate) locations: FxHashMap<Node, DebugLocation>,
}

impl Metadata {
    /// The constants in all nodes. The symbols that they name must stay.
    pub fn constants(&self) -> impl Iterator<Item = &Constant> {
        self.nodes.values().flat_map(|node| &node.holes).filter_map(|(_, hole)| match hole {
            Hole::Constant(typed) => Some(&typed.1),
            Hole::Node(_) => None,
        })
    }
}
