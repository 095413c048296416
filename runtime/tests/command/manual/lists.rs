//! The reference pages list all that there is.

use regex_lite::Regex;
use sidle_abi::builtins::{BUILTINS, Builtin, Effect, Kind};

use super::{expect_none, files, help, options_in, read};
use crate::sandbox::{Sandbox, project_path};

/// What the first group of `pattern` matches in `text`. There must be some.
fn found(pattern: &str, text: &str) -> Vec<String> {
    let found = Vec::from_iter(Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups[1].to_owned()));
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

/// Each name must stand in the page between the two patterns.
#[track_caller]
fn expect_listed(page: &str, before: &str, mut names: Vec<String>, after: &str) {
    let text = read(page);
    names.retain(|name| !Regex::new(&format!("{before}{name}{after}")).unwrap().is_match(&text));
    expect_none(&Vec::from_iter(names.iter().map(|name| format!("{page} lacks {name}"))));
}

fn subcommands() -> Vec<String> {
    found(r"(?m)^  ([a-z]+)  ", &Sandbox::with(&[]).sidle(&["--help"]).out)
}

#[test]
fn subcommands_and_their_options() {
    expect_listed("docs/command.md", "`", subcommands(), "[ `]");
    let mut all_help = Sandbox::with(&[]).sidle(&["--help"]).out;
    for subcommand in subcommands() {
        let help = help(&subcommand);
        let page = if subcommand == "fuzz" { "docs/fuzzing.md" } else { "docs/command.md" };
        let options = options_in(&help).filter(|&option| option != "--help").map(String::from);
        expect_listed(page, "", options.collect(), "[^-a-z]");
        all_help += &help;
    }
    let table_rows = found(r"(?m)^(\|.*)", &read("docs/command.md")).join("\n");
    let unknown = options_in(&table_rows).filter(|&option| !options_in(&all_help).any(|known| known == option));
    expect_none(&Vec::from_iter(unknown.map(|option| format!("the command has no {option}"))));
}

#[test]
fn statistics() {
    let sandbox = Sandbox::with(&[("main.sid", "fn main() {}")]);
    sandbox.sidle(&["run", "main.sid", "--stats-json", "stats.json"]).expect(0, "", &[]);
    expect_listed("docs/command.md", "`", found(r#""(\w+)":"#, &sandbox.read("stats.json")), "`");
}

/// `SIDLE_BLESS=1` rewrites the manual's table.
#[test]
fn built_ins() {
    let spelt = |kind| match kind {
        Kind::Int => "i64",
        Kind::Float => "double",
        Kind::Ref => "ref",
        Kind::Ptr => "ptr",
        Kind::Void => "void",
    };
    let head = "| Declaration | May be a leaf | Meaning |\n|---|---|---|\n";
    let rows = String::from_iter(BUILTINS.iter().map(|Builtin { name, parameters, result, effect, meaning }| {
        let parameters = Vec::from_iter(parameters.iter().map(|&(name, kind)| format!("{} {name}", spelt(kind))));
        let leaf = match effect {
            Effect::Safepoint => "No",
            Effect::Lengthy => "Yes, but may take long",
            Effect::Leaf | Effect::Varies | Effect::NoReturn => "Yes",
        };
        format!("| `{} @{name}({})` | {leaf} | {meaning} |\n", spelt(*result), parameters.join(", "))
    }));
    expect_table("docs/ir.md", head, &rows, "\n\n");
}

/// The same for the header's.
#[test]
fn built_ins_of_the_header() {
    let spelt = |kind| match kind {
        Kind::Int => "int64_t ",
        Kind::Float => "double ",
        Kind::Ref => "sidle_ref ",
        Kind::Ptr => "void *",
        Kind::Void => "void ",
    };
    let rows = String::from_iter(BUILTINS.iter().map(|Builtin { name, parameters, result, effect, meaning }| {
        let parameters = Vec::from_iter(parameters.iter().map(|&(name, kind)| format!("{}{name}", spelt(kind))));
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let kind = if *effect == Effect::Safepoint { "Safepoint" } else { "Leaf" };
        let meaning = Regex::new(r"\[([^\[\]]*)\]\(.*?\)").unwrap().replace_all(meaning, "$1").replace('@', "");
        format!("/* {kind}. {meaning}. */\n{}{name}({parameters});\n", spelt(*result))
    }));
    expect_table("library/sidle.h", "/* clang-format off */\n", &rows, "\n/* clang-format on */");
    let intrinsics = sidle_ir::Intrinsic::NAMES.iter().filter(|(_, name)| name.starts_with("sidle_"));
    expect_listed("library/sidle.h", "[ *]", intrinsics.map(|&(_, name)| name.into()).collect(), r"\(.*\);");
}

/// `end` starts with the line end of the last row.
#[track_caller]
fn expect_table(path: &str, head: &str, rows: &str, end: &str) {
    let text = read(path);
    let (before, rest) = text.split_once(head).unwrap();
    let (listed, after) = rest.split_at(rest.find(end).unwrap() + 1);
    if std::env::var_os("SIDLE_BLESS").is_some() {
        std::fs::write(project_path(path), [before, head, rows, after].concat()).unwrap();
    }
    assert_eq!(listed, rows, "run this test with SIDLE_BLESS=1");
}

#[test]
fn prelude_functions() {
    let prelude = String::from_iter(files("lang/prelude", ".sid").iter().map(|path| read(path)));
    expect_listed("docs/language.md", "[`:]", found(r"(?m)^ *fn ([a-z]\w*)", &prelude), r"\(");
}
