//! How much memory and address space a heap may take.

use std::path::Path;
use std::sync::LazyLock;

use super::control_groups;
use super::system::{physical_memory, resource_limit};
use crate::address::MIB;

/// Left for stacks, code and the C heap when address space is limited.
const OTHER_ADDRESS_SPACE: usize = 1536 * MIB;

/// Left for native stacks and the C heap to grow when data is limited.
const OTHER_DATA: usize = 32 * MIB;

/// A small share of the 128 TiB that a process has, so that many heaps fit.
const MAX_ADDRESS_SPACE: usize = 1 << 42;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// The most bytes for objects, nursery and copy reserve included. At most a third of `address_space`.
    pub limit: usize,
    pub address_space: usize,
}

impl Budget {
    pub fn new(heap_limit: Option<usize>) -> Budget {
        let (whole, data) = (resource_limit(libc::RLIMIT_AS), resource_limit(libc::RLIMIT_DATA));
        let address_space = whole.saturating_sub(OTHER_ADDRESS_SPACE).max(whole / 2);
        // A heap maps about three quarters of its address space, and only that counts as data.
        let address_space = address_space.min(data / 4 * 3).min(data_left(data)).min(MAX_ADDRESS_SPACE);
        let limit = heap_limit.unwrap_or_else(|| available_memory() / 4 * 3);
        Budget { limit: limit.min(address_space / 3), address_space }
    }
}

/// How much the process may map for writing. `ulimit -v` and `ulimit -d` both count that whether it is touched or not.
pub fn address_space_limit() -> usize {
    resource_limit(libc::RLIMIT_AS).min(resource_limit(libc::RLIMIT_DATA))
}

/// The most that one stack should take of what a heap leaves.
pub fn largest_default_stack() -> usize {
    (resource_limit(libc::RLIMIT_AS) / 4).min(resource_limit(libc::RLIMIT_DATA) / 8)
}

/// What a limit on data leaves beside the stacks and what is mapped. That is read once, so that all answers agree.
fn data_left(limit: usize) -> usize {
    static MAPPED: LazyLock<Option<usize>> = LazyLock::new(|| {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmData:"))?.split_whitespace().next()?;
        Some(kibibytes.parse::<usize>().ok()? << 10)
    });
    let left = if limit == libc::RLIM_INFINITY as usize { limit } else { limit.saturating_sub(MAPPED.unwrap_or(0)) };
    // An eighth is for the first stack, and a sixteenth must be free for another thread to start.
    left.saturating_sub(limit / 8 + limit / 16 + OTHER_DATA).max(left / 4)
}

fn available_memory() -> usize {
    let physical = physical_memory();
    control_groups::memory_limit(Path::new("/")).map_or(physical, |limit| limit.min(physical))
}
