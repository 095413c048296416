//! Each `.ll` file in these folders says one thing that the code generator does, and ends with what it compiles to.
//!
//! A function with a `gc` is first rewritten to statepoints, without polls. A line `; options: NAME..` sets options.
//! `SIDLE_BLESS=1` rewrites what follows `; expect:`; read it before you commit it.

mod describe;

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use sidle_abi::{Artifact, BarrierSpec};
use sidle_jit::{Host, Library, Options};

const MARKER: &str = "\n; expect:\n";

fn compile(text: &str) -> Artifact {
    let mut module = sidle_ir::text::read("test.ll", text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
    let (mut options, mut host) = (Options { check_maps: true, ..Options::default() }, Host::default());
    let mut barriers = BarrierSpec::None;
    for option in text.lines().filter_map(|line| line.strip_prefix("; options:")).flat_map(str::split_whitespace) {
        match option {
            "barriers" => barriers = BarrierSpec::Generational,
            "merge-allocations" => options.merge_allocations = true,
            "frame-pointers" => options.frame_pointers = true,
            "foreign-statepoints" => options.foreign_statepoints = true,
            _ => host = Host::with([option.strip_prefix("host=").expect("a known option").to_owned()].into_iter()),
        }
    }
    let host = host.and_c(Arc::new(|name| name.starts_with("c_").then_some(Library::Linked { is_weak: false })));
    assert_eq!(sidle_jit::check(&module, &host), [], "{text}");
    let rewrite = sidle_passes::lowering_passes().into_iter().filter(|pass| pass.name != "place-safepoints");
    sidle_passes::run_passes(&mut module, &Vec::from_iter(rewrite));
    sidle_passes::barriers::expand_barriers(&mut module, barriers);
    sidle_jit::compile(module, &host, &options).unwrap().artifact
}

fn check_folder(folder: &str, describe: fn(&Artifact) -> String) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests").join(folder);
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let mut failures = Vec::new();
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once(MARKER).unwrap_or((&text, ""));
        let found: String = describe(&compile(input)).lines().map(|line| format!("; {line}\n")).collect();
        if env::var_os("SIDLE_BLESS").is_some() {
            fs::write(&path, [input, MARKER, &found].concat()).unwrap();
        } else if found != expected {
            failures.push(format!("{} expects\n{expected}but gives\n{found}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn select() {
    check_folder("select", describe::assembly);
}

#[test]
fn allocate() {
    check_folder("allocate", describe::assembly);
}

#[test]
fn maps() {
    check_folder("maps", describe::assembly);
}

#[test]
fn link() {
    check_folder("link", describe::tables);
}
