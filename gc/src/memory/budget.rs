//! How much memory and address space a heap may take.

use std::fs;
use std::path::Path;

use super::{MIB, PAGE};

/// Left for stacks, code and the C heap when address space is limited.
const OTHER_ADDRESS_SPACE: usize = 1536 * MIB;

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
        let whole = address_space_limit();
        let address_space = whole.saturating_sub(OTHER_ADDRESS_SPACE).max(whole / 2).min(MAX_ADDRESS_SPACE);
        let limit = heap_limit.unwrap_or_else(|| available_memory() / 4 * 3);
        Budget { limit: limit.min(address_space / 3), address_space }
    }
}

/// The process's limit on address space, as `ulimit -v` sets it.
pub fn address_space_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is a valid place for the result.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

fn available_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let physical = (unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize).saturating_mul(PAGE);
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    control_group_limit(&memberships, Path::new("/sys/fs/cgroup")).map_or(physical, |limit| limit.min(physical))
}

/// The tightest memory limit of the groups in `memberships` and their ancestors, in either version of the interface.
fn control_group_limit(memberships: &str, mount: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (hierarchy, file) = match controllers {
            "" => ("", "memory.max"),
            "memory" => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| fs::read_to_string(mount.join(hierarchy).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    memberships.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_enclosing_control_group_counts() {
        let mount = tempfile::tempdir().unwrap();
        let files = [
            ("outer/memory.max", "3000\n"),
            ("outer/inner/memory.max", "max\n"),
            ("other/memory.max", "10\n"),
            ("memory/memory.limit_in_bytes", "2000\n"),
        ];
        for (name, text) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        assert_eq!(control_group_limit("0::/outer/inner\n", mount.path()), Some(3000));
        assert_eq!(control_group_limit("4:memory:/container\n1:cpu:/other\n0::/\n", mount.path()), Some(2000));
        assert_eq!(control_group_limit("0::/\n", mount.path()), None);
    }
}
