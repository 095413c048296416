//! Each `.ll` file here goes through the passes that its first line names, and must come out as its `.snap` file.

mod growth;
mod parts;

use std::fs;
use std::path::Path;

use sidle_ir::text;
use sidle_passes::{find_pass, run_passes_checked};

fn optimised(name: &str, input: &str) -> String {
    let names = input.lines().next().and_then(|line| line.strip_prefix("; passes: ")).expect("a line of passes");
    let mut module = text::read(name, input).expect("the input is well formed");
    let passes: Vec<_> = names.split(',').map(|pass| find_pass(pass).expect("the pass exists")).collect();
    assert_eq!(run_passes_checked(&mut module, &passes), Ok(Vec::new()), "{name}");
    text::print(&module)
}

#[test]
fn files_match_their_snapshots() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/optimise");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "ll")) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let output = optimised(name, &fs::read_to_string(&path).unwrap());
        insta::with_settings!({ snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, output);
        });
    }
}
