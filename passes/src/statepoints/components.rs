//! Strongly connected components (Gabow, "Path-Based Depth-First Search for Strong and Biconnected Components", 2000).

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type Component<Node> = SmallVec<[Node; 2]>;

/// Marks a node whose component has been listed.
const LISTED: usize = usize::MAX;

/// The components that the roots reach, each after all those that it has edges to.
pub fn components<Node: Copy + Eq + Hash, Edges: Iterator<Item = Node>>(
    roots: impl Iterator<Item = Node>,
    edges: impl Fn(Node) -> Edges,
) -> Vec<Component<Node>> {
    let mut found = Vec::new();
    // The visited nodes that are in no component yet, with where each stands and where each open component starts.
    let (mut open, mut positions, mut starts) = (Vec::new(), FxHashMap::default(), Vec::new());
    let mut path: Vec<(usize, Edges)> = Vec::new();
    let mut roots = roots.fuse();
    loop {
        let next = match path.last_mut() {
            Some((_, remaining)) => remaining.next(),
            None => roots.next(),
        };
        match next.map(|node| (node, positions.get(&node).copied())) {
            Some((node, None)) => {
                positions.insert(node, open.len());
                starts.push(open.len());
                path.push((open.len(), edges(node)));
                open.push(node);
            }
            Some((_, Some(position))) => starts.truncate(starts.partition_point(|&start| start <= position)),
            None => {
                let Some((position, _)) = path.pop() else { return found };
                if starts.pop_if(|start| *start == position).is_some() {
                    positions.extend(open[position..].iter().map(|&member| (member, LISTED)));
                    found.push(open.drain(position..).collect());
                }
            }
        }
    }
}
