//! Builds the `libsidle.a` that the command carries, since `cargo install` installs nothing but commands.
//!
//! Cargo cannot yet make one package depend on another's static library, so this starts a second cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return;
    }
    let [package, out] = ["CARGO_MANIFEST_DIR", "OUT_DIR"].map(|name| PathBuf::from(env::var_os(name).unwrap()));
    let (workspace, carried) = (package.parent().unwrap(), out.join("libsidle.a"));
    if !workspace.join("library/Cargo.toml").exists() {
        // A vendored copy has no workspace around it. `sidle build` then says so.
        return [carried, out.join("sidle.h")].into_iter().for_each(|path| fs::write(path, []).unwrap());
    }
    fs::copy(workspace.join("library/sidle.h"), out.join("sidle.h")).unwrap();
    let built = build(workspace, &out);
    // Rust's own debugging information and bitcode are most of the archive. Without `strip`, they only take room.
    let mut strip = Command::new("strip");
    strip.args(["--strip-debug", "--remove-section=.llvmbc", "-o"]).args([&carried, &built]).stderr(Stdio::null());
    if !strip.status().is_ok_and(|status| status.success()) {
        fs::copy(&built, &carried).unwrap();
    }

    // The list is a rule for `make`.
    let rule = fs::read_to_string(built.with_extension("d")).unwrap().replace("\\ ", "\0");
    let sources = rule.split_whitespace().skip(1).map(|path| workspace.join(path.replace('\0', " ")));
    for path in sources.chain(["Cargo.toml", "Cargo.lock", "library/sidle.h"].map(|name| workspace.join(name))) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}

fn build(workspace: &Path, out: &Path) -> PathBuf {
    // `out` is `PROFILE/build/PACKAGE/out`. Checks, tests and builds each have their own, and share this folder.
    let (folder, target) = (out.ancestors().nth(3).unwrap().join("library"), env::var("TARGET").unwrap());
    let profile = if env::var("PROFILE").unwrap() == "release" { "library" } else { "debug" };
    let mut cargo = Command::new(env::var_os("CARGO").unwrap());
    cargo.args(["build", "--locked", "--package", "sidle-library", "--target", &target, "--target-dir"]).arg(&folder);
    match profile {
        "library" => cargo.arg("--profile=library"),
        _ => cargo.args(
            ["debug=false", "opt-level=0", "package.sidle-gc.opt-level=1"]
                .map(|it| format!("--config=profile.dev.{it}")),
        ),
    };
    // The command's own flags, such as `target-cpu=native`, must not tie executables to this machine.
    // With frame pointers, `perf` finds the program's callers from a sample in the collector.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Cforce-frame-pointers=yes").env_remove("RUSTC_WORKSPACE_WRAPPER");
    // The first cargo holds the lock of its own folder for intermediate files.
    cargo.env("CARGO_BUILD_BUILD_DIR", &folder).current_dir(workspace);
    assert!(cargo.status().expect("cannot start cargo").success(), "cannot build libsidle.a");
    folder.join(target).join(profile).join("libsidle.a")
}
