//! Each file in `errors/` must get exactly the errors that it marks.
//!
//! `//~ words` marks an error on its line whose message or help has those words; more `//~`s mark more errors.

use std::fs;
use std::path::Path;

use sidle_ir::Diagnostic;

fn line_of(text: &str, error: &Diagnostic) -> usize {
    text[..error.span.start].matches('\n').count() + 1
}

fn differences(name: &str, text: &str) -> Vec<String> {
    let mut expected: Vec<(usize, &str)> = (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| line.split("//~").skip(1).map(move |words| (number, words.trim())))
        .collect();
    assert!(!expected.is_empty(), "{name} marks no error");
    let mut differences = Vec::new();
    for error in sidle_lang::check(name, text).err().unwrap_or_default() {
        let (line, said) = (line_of(text, &error), format!("{} ({})", error.message, error.help.unwrap_or_default()));
        match expected.iter().position(|&(wanted, words)| wanted == line && said.contains(words)) {
            Some(position) => drop(expected.remove(position)),
            None => differences.push(format!("{name}:{line}: unexpected: {said}")),
        }
    }
    differences.extend(expected.iter().map(|(line, words)| format!("{name}:{line}: missing: {words}")));
    differences
}

#[test]
fn files_get_exactly_their_marked_errors() {
    let mut all = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/errors")).unwrap() {
        let entry = entry.unwrap();
        all.extend(differences(&entry.file_name().to_string_lossy(), &fs::read_to_string(entry.path()).unwrap()));
    }
    assert!(all.is_empty(), "\n{}", all.join("\n"));
}

#[test]
fn only_compile_needs_main() {
    assert!(sidle_lang::check("a.sid", "fn helper() {}").unwrap().is_none());
    assert!(sidle_lang::compile("a.sid", "fn helper() {}").unwrap_err()[0].message.contains("no `main`"));
    assert!(sidle_lang::check("a.sid", "fn main() {}").unwrap().is_some());
}

#[test]
fn spans_are_bytes_of_the_file_as_saved() {
    let text = "\u{feff}#!/usr/bin/env sidle\r\nfn main() {\r\n\tprintln(\"é {größe}\");\r\n}";
    let errors = sidle_lang::check("a.sid", text).unwrap_err();
    assert_eq!(errors.iter().map(|error| &text[error.span.clone()]).collect::<Vec<_>>(), ["größe"]);
}
