//! The search that marks all that some roots lead to, among blocks, values or symbols.

use std::borrow::Borrow;

use cranelift_entity::{EntityRef, EntitySet};

/// The roots, and all that `next` leads to from them. `next` is asked once about each.
pub fn reachable<Node: EntityRef, Edges: IntoIterator<Item: Borrow<Node>>>(
    roots: impl IntoIterator<Item = Node>,
    mut next: impl FnMut(Node) -> Edges,
) -> EntitySet<Node> {
    let mut seen = EntitySet::new();
    let mut pending: Vec<Node> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
    while let Some(node) = pending.pop() {
        pending.extend(next(node).into_iter().map(|to| *to.borrow()).filter(|&to| seen.insert(to)));
    }
    seen
}
