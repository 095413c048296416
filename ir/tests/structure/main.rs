//! Layout, the control-flow analyses, SSA construction and MemorySSA, each against a simple oracle.

mod graphs;
mod layout;
mod memory;
mod variables;

use fastrand::Rng;

/// Each block's successors. Cycles, irreducible ones too, repeated edges and dead blocks all occur.
fn random_graph(random: &mut Rng) -> Vec<Vec<usize>> {
    let count = random.usize(2..14);
    let successors = |_| (0..random.usize(..8).div_ceil(3)).map(|_| random.usize(1..count)).collect();
    (0..count).map(successors).collect()
}
