//! The collectors, tested through their public interface with no compiler involved.

mod concurrent;
mod embedder;
mod faults;
mod finalisers;
mod hashes;
mod large;
mod layouts;
mod limits;
mod model;
mod own_plan;
mod parallel;
mod pinned;
mod policy;
mod process;
mod random_graphs;
mod threads;
mod weak;
