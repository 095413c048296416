//! The limits on memory that the process's control groups set, in either version of the interface.

use std::fs;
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

/// The tightest limit of the process's groups and their ancestors. `root` is that of the file system.
pub(super) fn memory_limit(root: &Path) -> Option<usize> {
    let read = |path| String::from_utf8_lossy(&fs::read(root.join(path)).unwrap_or_default()).into_owned();
    let (memberships, mounts) = (read("proc/self/cgroup"), read("proc/self/mountinfo"));
    let usual = [(Version::One, "/sys/fs/cgroup/memory"), (Version::Two, "/sys/fs/cgroup")];
    let usual = usual.map(|(version, place)| Mount { version, top: "/".into(), place: place.into() });
    let mounts: Vec<Mount> = mounts.lines().filter_map(mount).chain(usual).collect();
    let mut folders = Vec::new();
    for (version, group) in memberships.lines().filter_map(membership) {
        for Mount { top, place, .. } in mounts.iter().filter(|mount| mount.version == version) {
            let (Ok(below_top), Ok(place)) = (group.strip_prefix(top), place.strip_prefix("/")) else { continue };
            folders.extend(below_top.ancestors().map(|group| (root.join(place).join(group), version)));
        }
    }
    folders.sort_by(|first, second| first.0.cmp(&second.0));
    folders.dedup();
    folders.iter().filter_map(|(folder, version)| limit_in(folder, *version)).min()
}

fn limit_in(folder: &Path, version: Version) -> Option<usize> {
    let read = |name| fs::read_to_string(folder.join(name)).ok();
    let number = |name| read(name)?.trim().parse().ok();
    let limits = match version {
        // Above `memory.high` a process is not killed, but it crawls.
        Version::Two => [number("memory.max"), number("memory.high")],
        // This also covers the ancestors that a container cannot see.
        Version::One => {
            let inherited = |line: &str| line.strip_prefix("hierarchical_memory_limit ")?.parse().ok();
            [number("memory.limit_in_bytes"), read("memory.stat").and_then(|stat| stat.lines().find_map(inherited))]
        }
    };
    limits.into_iter().flatten().min()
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
    fn version_two_may_be_mounted_beside_version_one() {
        let mounts = "42 32 0:39 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";
        assert_eq!(limit("1:cpu:/\n0::/a\n", mounts, &[("sys/fs/cgroup/unified/a/memory.high", "700\n")]), Some(700));
    }
}
