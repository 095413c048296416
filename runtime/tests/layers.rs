//! What each crate must not know, as far as `cargo tree` can show it. `docs/architecture.md` has the reasons.

use std::collections::BTreeSet;
use std::process::Command;

/// Each crate, less its `sidle-`, and all the others that it may depend on, directly or not.
const LAYERS: [(&str, &str); 16] = [
    ("abi", ""),
    ("ir", "abi"),
    ("lang", "abi ir"),
    ("passes", "abi ir"),
    ("jit", "abi ir"),
    ("tables", "abi"),
    ("llvm", "abi ir jit tables"),
    ("elf", "abi"),
    ("gc", "abi"),
    ("vm", "abi gc"),
    ("driver", "abi ir lang passes jit tables llvm"),
    ("measure", "abi gc"),
    ("launch", "abi gc vm measure"),
    ("library", "abi gc vm measure launch tables"),
    ("validate", "abi ir lang passes jit tables llvm gc vm driver"),
    ("pages", "abi ir lang passes jit gc vm driver measure"),
];
/// What only the command may bring into a program.
const COMMAND_ONLY: [&str; 7] =
    ["sidle-elf", "sidle-llvm", "sidle-launch", "sidle-measure", "sidle-validate", "sidle-pages", "clap"];

/// The names of the packages that `cargo tree` lists, leaving out those that only tests need.
fn tree(options: &str) -> BTreeSet<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--offline", "--edges", "no-dev", "--prefix", "none"]).args(options.split(' '));
    let listed = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(listed.status.success(), "{}", String::from_utf8_lossy(&listed.stderr));
    let lines = String::from_utf8(listed.stdout).unwrap();
    lines.lines().filter_map(|line| line.split_once(' ')).map(|(name, _)| name.to_owned()).collect()
}

#[test]
fn each_crate_uses_only_the_layers_below_it() {
    for (name, allowed) in LAYERS {
        for used in tree(&format!("--all-features --package sidle-{name}")) {
            let is_allowed = match used.strip_prefix("sidle-") {
                Some(other) => other == name || allowed.split(' ').any(|layer| layer == other),
                // No crate knows the command or its options.
                None => used != "sidle" && used != "clap",
            };
            assert!(is_allowed, "sidle-{name} must not depend on {used}");
        }
    }
}

#[test]
fn abi_uses_no_library_unless_it_saves_artifacts() {
    assert_eq!(tree("--package sidle-abi"), ["sidle-abi".to_owned()].into());
}

#[test]
fn every_crate_has_its_layer() {
    let listed = LAYERS.iter().map(|(name, _)| format!("sidle-{name}")).chain(["sidle".into(), "sidle-benches".into()]);
    assert_eq!(tree("--workspace --depth 0"), listed.collect());
}

#[test]
fn an_embedder_gets_none_of_the_tools() {
    let (command, embedder) = (tree("--package sidle"), tree("--package sidle --no-default-features"));
    for name in COMMAND_ONLY {
        assert!(command.contains(name) && !embedder.contains(name), "{name} must come with `cli`, and only with it");
    }
}
