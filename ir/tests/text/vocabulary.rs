//! The vocabulary states how each word is treated, the reader does as it states, and the manual shows it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use sidle_ir::text::{print, read};
use sidle_ir::vocabulary::{Kind, Row, SECTIONS, Section, Treatment};
use sidle_ir::{Intrinsic, unrunnable};

use crate::accepted_files;

/// The strings in the reader that look like words of the language, and are not.
const NOT_WORDS: &[&str] = &[
    "llvm.",
    "sidle.",
    "u0x",
    "s0x",
    "i32",
    "more",
    "parameter",
    "line",
    "column",
    "scope",
    "inlinedAt",
    "operands",
    "name",
    "linkageName",
    "file",
    "filename",
    "directory",
];

fn terms() -> impl Iterator<Item = (Kind, &'static Row, &'static str)> {
    let rows = SECTIONS.iter().flat_map(|section| section.rows.iter().map(|row| (section.kind, row)));
    rows.flat_map(|(kind, row)| row.words.iter().map(move |&word| (kind, row, word)))
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The string literals in Rust source that hold one word, outside its comments and its tests.
fn quoted_words(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]").next().unwrap().lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<String>().replace("\\\\", "\\ ").replace("'\"'", "").replace("\\\"", " ");
    let is_word = |text: &&str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.chars().all(|character| character.is_ascii_alphanumeric() || "_.-".contains(character))
    };
    code.split('"').skip(1).step_by(2).filter(is_word).map(str::to_owned).collect()
}

fn is_stated(word: &str) -> bool {
    let intrinsic = word.strip_prefix("llvm.").and_then(|rest| Kind::Intrinsic.stem(rest));
    intrinsic.is_some() || terms().any(|(_, _, listed)| listed == word)
}

#[test]
fn the_reader_has_no_word_whose_treatment_is_not_stated() {
    let reader = in_crate("src/read").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for path in reader.chain(["src/vocabulary/keywords.rs", "src/intrinsic.rs"].map(in_crate)) {
        for word in quoted_words(&fs::read_to_string(&path).unwrap()) {
            let is_known = is_stated(&word) || NOT_WORDS.contains(&&word[..]);
            assert!(is_known, "{} has `{word}`; state its treatment in the vocabulary", path.display());
            count += 1;
        }
    }
    assert!(count > 300, "only {count} words were found");
    let planted = quoted_words("match word { '\"' => fail(\"a \\\"b\\\"\"), \"novel\" => {} }");
    assert!(planted == ["novel"] && !is_stated(&planted[0]));
}

#[test]
fn the_understood_intrinsics_are_the_compilers() {
    let understood = terms().filter(|(_, row, _)| row.treatment == Treatment::Understood);
    let mut stated: Vec<_> = understood
        .filter_map(|(kind, _, word)| match kind {
            Kind::OwnIntrinsic => Some(word.to_owned()),
            Kind::Intrinsic => Some(format!("llvm.{word}")),
            _ => None,
        })
        .collect();
    let projections = ["statepoint", "relocate", "result"].map(|name| format!("llvm.experimental.gc.{name}"));
    let mut known: Vec<_> = Intrinsic::NAMES.iter().map(|(_, name)| name.to_string()).chain(projections).collect();
    stated.sort();
    known.sort();
    assert_eq!(stated, known);
}

/// What must follow the word.
fn arguments(kind: Kind, word: &str) -> &'static str {
    match (kind, word) {
        (Kind::TypeAttribute, _) => "(i8)",
        (Kind::FunctionAttribute, "memory") => "(none)",
        (Kind::ValueAttribute, "align" | "alignstack") => "(8)",
        (Kind::Clause, "align") | (Kind::Convention, "cc") => " 64",
        (Kind::Clause, "section" | "partition" | "code_model") => " \"small\"",
        (Kind::StringAttribute, "denormal-fp-math" | "denormal-fp-math-f32") => "=\"preserve-sign\"",
        (Kind::StringAttribute, _) => "=\"true\"",
        (Kind::Layout, "p") => ":64:64",
        (Kind::Layout, "i" | "f" | "v") => "64:64",
        (Kind::Layout, "a" | "ni" | "s") => ":8",
        (Kind::Layout, "m") => ":e",
        (Kind::Layout, "F") => "n8",
        (Kind::Layout, "A" | "G" | "n" | "S" | "P") => "8",
        (Kind::Attachment, "sidle.at") => " !{!1, i32 1, i32 1}",
        (Kind::Attachment, "dbg") => " !DILocation(scope: !0)",
        (Kind::Attachment | Kind::SymbolAttachment, _) => " !{i32 1}",
        _ => "",
    }
}

/// A module with the word in its place. The grammar of some words is too varied, and the accepted files have those.
fn sample(kind: Kind, word: &str, treatment: Option<Treatment>) -> Option<String> {
    let (rest, is_read) = (arguments(kind, word), !matches!(treatment, None | Some(Treatment::Refused)));
    let body =
        |code: String| format!("define void @f(ptr %p) {{ {code}\n ret void }} !0 = !{{}} !1 = !{{!\"\", !\"\"}}");
    Some(match kind {
        Kind::Entity if word == "module" => "module asm \"nop\"".into(),
        Kind::Intrinsic if treatment == Some(Treatment::Understood) => return None,
        Kind::Entity | Kind::Type | Kind::Constant | Kind::Instruction | Kind::Other if is_read => return None,
        Kind::OwnIntrinsic if is_read => format!("declare void @{word}()"),
        Kind::OwnIntrinsic => format!("declare void @{word}() {}", body(format!("call void @{word}()"))),
        Kind::Entity => format!("@g = {word} i8 0"),
        Kind::Type => format!("@g = external global {word}"),
        Kind::Constant => format!("@g = global ptr {word} (ptr null)"),
        Kind::Instruction | Kind::Other => body(word.into()),
        Kind::Layout => format!("target datalayout = \"{word}{rest}\""),
        Kind::Comdat => format!("$c = comdat {word}"),
        Kind::Linkage if matches!(word, "external" | "extern_weak") => format!("@g = {word} global i8"),
        Kind::Linkage | Kind::Qualifier => format!("@g = {word} global i8 0"),
        Kind::ThreadModel => format!("@g = thread_local({word}) global i8 0"),
        Kind::Clause => format!("define void @f() {word}{rest} {{ ret void }}"),
        Kind::Section => format!("@g = global ptr null, section \"{word}\""),
        Kind::Strategy => format!("declare void @f() gc \"{word}\""),
        Kind::Convention => format!("declare {word}{rest} void @f()"),
        Kind::FunctionAttribute => format!("define void @f() {word}{rest} {{ ret void }}"),
        Kind::MemoryPlace => format!("declare void @f() memory({word}: read)"),
        Kind::StringAttribute => format!(
            "define void @f(float %x) #0 {{ fadd float %x, %x call void @llvm.trap() #0 ret void }}
             attributes #0 = {{ \"{word}\"{rest} }}"
        ),
        Kind::ValueAttribute if matches!(word, "zeroext" | "signext" | "noext" | "allocalign") => {
            format!("declare void @f(i8 {word})")
        }
        Kind::ValueAttribute | Kind::TypeAttribute => format!("define void @f(ptr {word}{rest} %p) {{ ret void }}"),
        Kind::Flag => body(format!("sub {word} i8 1, 2")),
        Kind::AtomicOperation => body(format!("atomicrmw {word} ptr %p, i8 1 seq_cst")),
        Kind::Assembly => body(format!("call void asm {word} \"\", \"\"()")),
        Kind::Bundle => body(format!("call void %p() [\"{word}\"()]")),
        Kind::Attachment => body(format!("load i8, ptr %p, !{word}{rest}")),
        Kind::SymbolAttachment => format!("@g = global i8 0, !{word}{rest}"),
        Kind::NamedMetadata => format!("!{word} = !{{}}"),
        Kind::Node => format!("!list = !{{!0}} !0 = !{word}()"),
        Kind::DebugRecord => body(format!("#{word}(ptr %p, !0)")),
        Kind::Intrinsic => body(format!("call void @llvm.{word}()")),
    })
}

/// What becomes of the word. One that is understood may be printed, as if carried, or be spelled in another way.
fn observed(text: &str, word: &str) -> Treatment {
    let Ok(module) = read("test.ll", text) else { return Treatment::Refused };
    match (print(&module).contains(word), unrunnable(&module).is_empty()) {
        (true, true) => Treatment::Carried,
        (true, false) => Treatment::Unrunnable,
        (false, _) => Treatment::Dropped,
    }
}

#[test]
fn each_word_is_treated_as_stated() {
    let accepted: String = accepted_files().into_iter().map(|(_, text)| text).collect();
    let is_separator = |character: char| !character.is_alphanumeric() && !"_-".contains(character);
    let mut wrong = Vec::new();
    for (kind, row, word) in terms() {
        let holds = match (sample(kind, word, Some(row.treatment)).map(|text| observed(&text, word)), row.treatment) {
            (None, _) if kind == Kind::Intrinsic => true,
            (None, _) => accepted.split(is_separator).any(|other| other == word),
            (Some(seen), Treatment::Understood) => matches!(seen, Treatment::Carried | Treatment::Dropped),
            (Some(seen), stated) => seen == stated,
        };
        wrong.extend((!holds).then_some((kind, word)));
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_word_on_no_list_is_refused_unless_its_set_is_open() {
    for &Section { kind, otherwise, .. } in SECTIONS {
        let expected = match otherwise {
            "" => Treatment::Refused,
            rule if rule.starts_with("Dropped") => Treatment::Dropped,
            rule if rule.contains("`run` refuses") => Treatment::Unrunnable,
            _ => Treatment::Carried,
        };
        assert_eq!(observed(&sample(kind, "unlisted", None).unwrap(), "unlisted"), expected, "{kind:?}");
    }
    for kind in [Kind::Attachment, Kind::SymbolAttachment] {
        assert_eq!(observed(&sample(kind, "sidle.unlisted", None).unwrap(), "unlisted"), Treatment::Refused);
    }
}

fn manual_table() -> String {
    let mut table = String::from("| Kind | Treatment | Words | Note |\n|---|---|---|---|\n");
    for &Section { mut title, otherwise, rows, .. } in SECTIONS {
        for row in rows {
            let (title, words) = (std::mem::take(&mut title), row.words.join(" "));
            writeln!(table, "| {title} | {:?} | `{words}` | {} |", row.treatment, row.note).unwrap();
        }
        if !otherwise.is_empty() {
            writeln!(table, "| | | Any other | {} |", otherwise).unwrap();
        }
    }
    table.replace("|  |", "| |")
}

/// `SIDLE_BLESS=1` rewrites the manual's table.
#[test]
fn the_manual_has_the_table() {
    let (path, table) = (in_crate("../docs/ir.md"), manual_table());
    let manual = fs::read_to_string(&path).unwrap();
    let start = manual.find(table.lines().next().unwrap()).expect("the manual has the table's heading");
    let end = start + manual[start..].find("\n\n").unwrap() + 1;
    if std::env::var_os("SIDLE_BLESS").is_some() {
        return fs::write(&path, [&manual[..start], &table, &manual[end..]].concat()).unwrap();
    }
    assert_eq!(manual[start..end], table, "run this test with SIDLE_BLESS=1");
}
