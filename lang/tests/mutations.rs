//! Damaged programs get errors with sound spans or else well-formed IR, and never a panic.

use std::fs;
use std::path::Path;

const FOLDERS: [&str; 3] = ["tests/errors", "../examples", "../runtime/tests/conformance/language"];
const MUTANTS_PER_FILE: usize = 40;

#[rustfmt::skip]
const INTRUDERS: [&str; 24] = [
    "(return)", "panic(\"\")", "(break)", "loop {}", "None", "()", "_", "&", "*", "mut", "|| ", "?", "Self", "{", "}",
    "(", ")", "\"", "'", "\\", "é", "::", ">>", "..",
];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

fn is_word(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

/// Words, and each other character alone.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text.len() - text.trim_start_matches(is_word).len();
        let piece;
        (piece, text) = text.split_at(word.max(first.len_utf8()));
        pieces.push(piece);
    }
    pieces
}

/// Mostly swaps one word for another, which gets furthest through the compiler.
fn mutate(original: &[&str], random: &mut Random) -> String {
    let mut pieces = original.to_vec();
    let words: Vec<_> = (0..pieces.len()).filter(|&at| pieces[at].starts_with(is_word)).collect();
    let (word, anywhere) = (words[random.below(words.len())], random.below(pieces.len()));
    match random.below(8) {
        0 => pieces.truncate(anywhere),
        1 => pieces[anywhere] = "",
        2 => pieces[anywhere] = INTRUDERS[random.below(INTRUDERS.len())],
        3..=5 => pieces[word] = INTRUDERS[random.below(8)],
        _ => pieces[word] = pieces[words[random.below(words.len())]],
    }
    pieces.concat()
}

#[test]
fn mutants_are_refused_or_well_formed() {
    let (mut compiled, mut refused) = (0, 0);
    for folder in FOLDERS {
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_none_or(|extension| extension != "sid") {
                continue;
            }
            let text = fs::read_to_string(&path).unwrap();
            let (original, mut random) = (pieces(&text), Random(text.len() as u64));
            for _ in 0..MUTANTS_PER_FILE {
                let mutant = mutate(&original, &mut random);
                match std::panic::catch_unwind(|| sidle_lang::compile("a.sid", &mutant)) {
                    Err(_) => panic!("the compiler panicked on:\n{mutant}"),
                    Ok(Ok(module)) => {
                        let faults = sidle_ir::well_formed::check(&module);
                        assert!(faults.is_empty(), "{faults:?} in the IR of:\n{mutant}");
                        compiled += 1;
                    }
                    Ok(Err(errors)) => {
                        let related = errors.iter().flat_map(|error| &error.related).map(|(span, _)| span);
                        let mut spans = errors.iter().map(|error| &error.span).chain(related);
                        assert!(spans.all(|span| mutant.get(span.clone()).is_some()), "{errors:?} for:\n{mutant}");
                        refused += 1;
                    }
                }
            }
        }
    }
    assert!(compiled > 30 && refused > 30, "{compiled} compiled and {refused} were refused");
}
