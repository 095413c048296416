//! Strongly connected components of a graph of values, by Gabow's path-based search.

use rustc_hash::FxHashMap;
use sidle_ir::Value;
use smallvec::SmallVec;

pub type Component = SmallVec<[Value; 2]>;

/// Marks a value whose component has been listed.
const LISTED: usize = usize::MAX;

/// The components that the roots reach, each after all those that it has edges to.
pub fn components<Edges: Iterator<Item = Value>>(
    roots: impl Iterator<Item = Value>,
    edges: impl Fn(Value) -> Edges,
) -> Vec<Component> {
    let mut found = Vec::new();
    // The visited values that are in no component yet, with where each stands and where each open component starts.
    let (mut open, mut positions, mut starts) = (Vec::new(), FxHashMap::default(), Vec::new());
    let mut path: Vec<(usize, Edges)> = Vec::new();
    let mut roots = roots.fuse();
    loop {
        let next = match path.last_mut() {
            Some((_, remaining)) => remaining.next(),
            None => roots.next(),
        };
        match next.map(|value| (value, positions.get(&value).copied())) {
            Some((value, None)) => {
                positions.insert(value, open.len());
                starts.push(open.len());
                path.push((open.len(), edges(value)));
                open.push(value);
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
