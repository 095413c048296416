//! The reader, the printer and the well-formedness checker, through text.

mod carried;
mod golden;
mod mutation;
mod printer;
mod refused;
mod vocabulary;

use std::path::{Path, PathBuf};

use sidle_ir::text::{print, read};

/// The files that must be read, with their text.
fn accepted_files() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/text/accepted");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn reprint(text: &str) -> String {
    print(&read("test.ll", text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}")))
}
