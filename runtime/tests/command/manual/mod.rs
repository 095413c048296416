//! The README and `docs/` say only what is so.

mod examples;
mod links;
mod lists;

use std::fs;

use pulldown_cmark::{Event, Options, Parser};

use crate::sandbox::{Sandbox, project_path};

fn read(path: &str) -> String {
    fs::read_to_string(project_path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The paths of the files in a folder of the project that have this extension.
fn files(folder: &str, extension: &str) -> Vec<String> {
    let names = fs::read_dir(project_path(folder)).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| format!("{folder}/{}", name.display())).filter(|path| path.ends_with(extension)).collect()
}

fn pages() -> Vec<String> {
    [vec!["README.md".into(), "CONTRIBUTING.md".into()], files("docs", ".md")].concat()
}

fn events(page: &str) -> Vec<Event<'static>> {
    Parser::new_ext(&read(page), Options::ENABLE_TABLES).map(Event::into_static).collect()
}

/// The text of the heading or block whose contents `events` start with.
fn text_within(events: &[Event]) -> String {
    let texts = events.iter().map_while(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(&**text),
        _ => None,
    });
    texts.collect()
}

fn help(subcommand: &str) -> String {
    let ran = Sandbox::with(&[]).sidle(&["help", subcommand]);
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    ran.out
}

/// The words of `text` that are long options.
fn options_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|character: char| character != '-' && !character.is_alphanumeric());
    words.filter(|word| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic)))
}

#[track_caller]
fn expect_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
