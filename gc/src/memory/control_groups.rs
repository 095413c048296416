//! The limits on memory that the process's control groups set, in either version of the interface.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    One,
    Two,
}

/// Where a hierarchy is mounted, and which of its groups is at the top there.
struct Mount {
    version: Version,
    top: PathBuf,
    place: PathBuf,
}

/// The tightest limit of the process's group and its ancestors. `root` is that of the file system.
///
/// Every program pays for this as it starts, so it reads no more than it must.
pub(super) fn memory_limit(root: &Path) -> Option<usize> {
    let memberships = read(&root.join("proc/self/cgroup"))?;
    // Only one hierarchy controls memory, and one of version 1 says so.
    let (version, group) = memberships.lines().filter_map(membership).min_by_key(|it| it.0 == Version::Two)?;
    let limits_under = |Mount { top, place, .. }: Mount| {
        let (place, below_top) = (root.join(place.strip_prefix("/").ok()?), group.strip_prefix(top).ok()?);
        let limit = |group: &Path| limit_in(&place.join(group), version, group.as_os_str().is_empty());
        Some(Vec::from_iter(below_top.ancestors().map(limit)))
    };
    let usual = if version == Version::One { "/sys/fs/cgroup/memory" } else { "/sys/fs/cgroup" };
    let mut limits = limits_under(Mount { version, top: "/".into(), place: usual.into() })?;
    if limits[0].is_none() {
        let mounts = read(&root.join("proc/self/mountinfo")).unwrap_or_default();
        let mounts = mounts.lines().filter_map(mount).filter(|mount| mount.version == version);
        limits.extend(mounts.filter_map(limits_under).flatten());
    }
    limits.into_iter().flatten().min().filter(|&limit| limit != usize::MAX)
}

/// `None` if no group's limits are there.
fn limit_in(folder: &Path, version: Version, is_top: bool) -> Option<usize> {
    let number = |name| read(&folder.join(name))?.trim().parse().ok().or(Some(usize::MAX));
    let limits = match version {
        // Above `memory.high` a process is not killed, but it crawls.
        Version::Two => [number("memory.max"), number("memory.high")],
        // Only the root has this file, and it has no limit.
        Version::One if is_top && folder.join("release_agent").exists() => return Some(usize::MAX),
        // The statistics are slow to make, but cover the ancestors that a container cannot see.
        Version::One => {
            let inherited = |line: &str| line.strip_prefix("hierarchical_memory_limit ")?.parse().ok();
            let statistics = is_top.then(|| read(&folder.join("memory.stat"))).flatten();
            [number("memory.limit_in_bytes"), statistics.and_then(|text| text.lines().find_map(inherited))]
        }
    };
    limits.into_iter().flatten().min()
}

/// These files state no length, so `fs::read` would take them in many small pieces.
fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::with_capacity(2048);
    File::open(path).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// From a line such as `4:cpu,memory:/outer/inner`.
fn membership(line: &str) -> Option<(Version, &Path)> {
    let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
    let version =
        if controllers.is_empty() { Some(Version::Two) } else { has_memory(controllers).then_some(Version::One) };
    Some((version?, Path::new(group)))
}

/// From a line such as `36 32 0:33 /top /place rw shared:1 - cgroup cgroup rw,memory`.
fn mount(line: &str) -> Option<Mount> {
    let (mount, file_system) = line.split_once(" - ")?;
    let mut words = file_system.split(' ');
    let version = match (words.next()?, words.nth(1)?) {
        ("cgroup2", _) => Version::Two,
        ("cgroup", options) if has_memory(options) => Version::One,
        _ => return None,
    };
    let mut paths = mount.split(' ').skip(3).map(|path| path.replace("\\040", " ").replace("\\134", "\\").into());
    Some(Mount { version, top: paths.next()?, place: paths.next()? })
}

fn has_memory(controllers: &str) -> bool {
    controllers.split(',').any(|controller| controller == "memory")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn limit(memberships: &str, mounts: &str, files: &[(&str, &str)]) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [("proc/self/cgroup", memberships), ("proc/self/mountinfo", mounts)].iter().chain(files) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        memory_limit(root.path())
    }

    #[test]
    fn the_tightest_of_max_and_high_in_any_ancestor_counts() {
        let files = [
            ("sys/fs/cgroup/a/memory.max", "3000\n"),
            ("sys/fs/cgroup/a/memory.high", "max\n"),
            ("sys/fs/cgroup/a/b/memory.high", "2000\n"),
            ("sys/fs/cgroup/a/b/c/memory.max", "max\n"),
            ("sys/fs/cgroup/other/memory.max", "10\n"),
        ];
        let limits = ["0::/\n", "0::/a\n", "0::/a/b/c\n"].map(|memberships| limit(memberships, "", &files));
        assert_eq!(limits, [None, Some(3000), Some(2000)]);
    }

    #[test]
    fn version_one_is_found_wherever_it_is_mounted_and_with_whatever_else() {
        let mounts = "35 32 0:32 / /groups/pids rw - cgroup cgroup rw,pids\n\
                      36 32 0:33 /pod\\040a /groups/cpu,memory rw shared:1 - cgroup cgroup rw,cpu,memory\n";
        let files = [
            ("groups/pids/memory.limit_in_bytes", "10\n"),
            ("groups/cpu,memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("groups/cpu,memory/job/memory.limit_in_bytes", "2000\n"),
        ];
        assert_eq!(limit("5:pids:/\n4:cpu,memory:/pod a/job/step\n0::/\n", mounts, &files), Some(2000));
    }

    #[test]
    fn a_container_learns_the_limit_of_ancestors_that_it_cannot_see() {
        let files = [
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("sys/fs/cgroup/memory/memory.stat", "cache 1\nhierarchical_memory_limit 5000\n"),
        ];
        assert_eq!(limit("4:memory:/docker/abc\n", "", &files), Some(5000));
    }

    #[test]
    fn a_group_at_the_usual_place_has_its_ancestors_there() {
        let files = [
            ("sys/fs/cgroup/memory/release_agent", ""),
            ("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n"),
        ];
        assert_eq!(limit("0::/\n4:memory:/a/b\n", "", &files), Some(4000));
    }

    #[test]
    fn version_two_may_be_mounted_beside_version_one() {
        let mounts = "42 32 0:39 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";
        assert_eq!(limit("1:cpu:/\n0::/a\n", mounts, &[("sys/fs/cgroup/unified/a/memory.high", "700\n")]), Some(700));
    }
}
