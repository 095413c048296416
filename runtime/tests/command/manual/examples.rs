//! Runs each page's fenced blocks in order, in a folder with copies of `examples/` and `docs/`.
//!
//! | Fence | Test |
//! |---|---|
//! | `rust NAME`, `llvm NAME` | An excerpt, if the project has that file. Otherwise saved, and a later block must use it |
//! | `console` | Each `$ command` prints what follows it, on its two outputs together |
//! | `sh` | A `sidle` line on one of the `examples/` succeeds. Any other has only options that exist |
//!
//! In an excerpt or an output, `...` stands for any part of a line, or alone for any lines.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use pulldown_cmark::{CodeBlockKind, Event, Tag};
use regex_lite::{Regex, escape};

use super::{events, expect_none, help, options_in, pages, read, text_within};
use crate::sandbox::{Ran, Sandbox, project_path};

/// Its blocks are Rust, and run as doc tests.
const RUST_PAGE: &str = "docs/embedding.md";

struct Shell {
    sandbox: Sandbox,
    folder: PathBuf,
    status: i32,
    faults: Vec<String>,
}

fn fits(shown: &str, actual: &str) -> bool {
    let line = |line: &str| match line {
        "..." => "(.*\n)*".to_owned(),
        _ => Vec::from_iter(line.split("...").map(escape)).join(".*") + "\n",
    };
    let pattern = String::from_iter(shown.trim_end().lines().map(line));
    let actual = String::from_iter(actual.trim_end().lines().flat_map(|line| [line, "\n"]));
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&actual)
}

/// An excerpt may be indented otherwise, and have `//` comments of its own.
fn is_excerpt(shown: &str, file: &str) -> bool {
    let code = |text: &str| Vec::from_iter(text.lines().map(|line| line.split("//").next().unwrap().trim())).join("\n");
    fits(&format!("...\n{}\n...", code(shown)), &code(file))
}

impl Shell {
    fn new() -> Shell {
        let sandbox = Sandbox::with(&[]);
        let folder = sandbox.path("");
        let copied = Command::new("cp").arg("-r").args(["examples", "docs"].map(project_path)).arg(&folder).status();
        assert!(copied.unwrap().success());
        Shell { sandbox, folder, status: 0, faults: Vec::new() }
    }

    fn run(&mut self, command: &str) -> String {
        if let Some(folder) = command.strip_prefix("cd ") {
            self.folder.push(folder);
            return String::new();
        }
        let built = Path::new(env!("CARGO_BIN_EXE_sidle")).parent().unwrap();
        let mut shell = Command::new("sh");
        // The subshell sets `$?` to what the last command left.
        shell.arg("-c").arg(format!("exec 2>&1; (exit {}); {command}", self.status));
        shell.env("PATH", format!("{}:{}", built.display(), env::var("PATH").unwrap()));
        let ran = Ran::from(shell.current_dir(&self.folder).stdin(Stdio::null()).output().unwrap());
        self.status = ran.status.unwrap();
        ran.out
    }

    fn replay(&mut self, transcript: &str) {
        let transcript = transcript.strip_prefix("$ ").expect("a console block starts with a command");
        for exchange in transcript.split("\n$ ") {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let printed = self.run(command);
            if !fits(shown, &printed) {
                self.faults.push(format!("`{command}` prints\n{printed}and not\n{shown}"));
            }
        }
    }

    fn try_command(&mut self, command: &str) {
        let Some(subcommand) = command.strip_prefix("sidle ").and_then(|rest| rest.split(' ').next()) else { return };
        if command.contains(" examples/") {
            let printed = self.run(command);
            if self.status != 0 {
                self.faults.push(format!("`{command}` fails:\n{printed}"));
            }
        } else {
            let help = help(subcommand);
            let own_words = command.split(['#', '|']).next().unwrap();
            let unknown = options_in(own_words).filter(|&option| !options_in(&help).any(|known| known == option));
            self.faults.extend(unknown.map(|option| format!("`sidle {subcommand}` has no {option}")));
        }
    }

    fn take_program(&mut self, name: &str, text: &str, later: &[(String, String)]) {
        if project_path(name).is_file() {
            if !is_excerpt(text, &read(name)) {
                self.faults.push(format!("{name} does not hold\n{text}"));
            }
        } else if later.iter().any(|(fence, text)| fence == "console" && text.contains(name)) {
            fs::write(self.sandbox.path(name), text).unwrap();
        } else {
            self.faults.push(format!("no console block uses {name}"));
        }
    }
}

/// Each block's fence and text.
fn blocks(page: &str) -> Vec<(String, String)> {
    let events = events(page);
    let block = |(at, event): (usize, &Event)| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(fence))) => {
            Some((fence.to_string(), text_within(&events[at + 1..])))
        }
        _ => None,
    };
    events.iter().enumerate().filter_map(block).collect()
}

fn faults_of(page: &str) -> Vec<String> {
    let (mut shell, blocks) = (Shell::new(), blocks(page));
    for (at, (fence, text)) in blocks.iter().enumerate() {
        match Vec::from_iter(fence.split(' '))[..] {
            ["console"] => shell.replay(text),
            ["sh"] => text.lines().for_each(|command| shell.try_command(command)),
            ["rust" | "llvm", name] => shell.take_program(name, text, &blocks[at..]),
            ["rust"] if page == RUST_PAGE => {}
            ["text" | "toml"] => {}
            _ => shell.faults.push(format!("nothing tests a block fenced as `{fence}`")),
        }
    }
    shell.faults.iter().map(|fault| format!("{page}: {fault}")).collect()
}

#[test]
fn every_example_does_what_its_page_shows() {
    let checks = Vec::from_iter(pages().into_iter().map(|page| thread::spawn(move || faults_of(&page))));
    expect_none(&Vec::from_iter(checks.into_iter().flat_map(|check| check.join().unwrap())));
}

#[test]
fn dots_stand_for_no_more_than_they_say() {
    assert!(fits("a ... c\n...\nz", "a b c\n1\n2\nz\n") && fits("", ""));
    for (shown, actual) in [("a ... c", "a b\nb c"), ("a", "a\nb"), ("b", "a\nb"), ("", "a"), ("a.c", "abc")] {
        assert!(!fits(shown, actual), "{shown:?} fits {actual:?}");
    }
}
