//! Damaged files are read or refused, never with a panic; and what is read prints text that reads again.

use fastrand::Rng;
use sidle_ir::text::{print, read};

use crate::{accepted_files, reprint};

const MUTANTS_PER_FILE: u64 = 1500;
#[rustfmt::skip]
const ODD_PIECES: &[&str] = &[
    "0", "-1", "4294967295", "18446744073709551616", "\"", "\\", "é", "%", "@", "!", "#", "{", "}", "<", "(", ")", "*",
    "/*", "void", "token", "metadata", "label", "...", "undef", "zeroinitializer", "\n",
];

/// Words and the single characters between them.
fn pieces(text: &str) -> Vec<&str> {
    let is_separator = |character: char| !character.is_alphanumeric() && !"%@._".contains(character);
    let split =
        text.split_inclusive(is_separator).map(|piece| piece.split_at(piece.trim_end_matches(is_separator).len()));
    split.flat_map(|(word, separator)| [word, separator]).filter(|piece| !piece.is_empty()).collect()
}

fn mutate(original: &[&str], random: &mut Rng) -> String {
    let mut pieces = original.to_vec();
    for _ in 0..random.usize(1..3) {
        let (here, other) = (random.usize(..pieces.len()), random.usize(..original.len()));
        match random.u8(..8) {
            0 => pieces[here] = "",
            1 => pieces[here] = ODD_PIECES[random.usize(..ODD_PIECES.len())],
            2 => pieces.insert(here, original[other]),
            3 => pieces.truncate(here + 1),
            // A piece that starts alike often keeps the text grammatical, and so reaches the checker.
            _ => {
                let mut later = original[other..].iter().chain(original);
                let alike = later.find(|piece| piece.chars().next() == pieces[here].chars().next());
                pieces[here] = alike.copied().unwrap_or_default();
            }
        }
    }
    pieces.concat()
}

#[test]
fn damaged_files_are_read_or_refused() {
    for (path, text) in accepted_files() {
        let (pieces, mut refused) = (pieces(&text), 0);
        for seed in 0..MUTANTS_PER_FILE {
            let mutant = mutate(&pieces, &mut Rng::with_seed(seed));
            match read("mutant.ll", &mutant) {
                Ok(module) => drop(reprint(&print(&module))),
                Err(errors) => {
                    assert!(errors.iter().all(|error| mutant.get(error.span.clone()).is_some()), "{mutant}");
                    refused += 1;
                }
            }
        }
        assert!(0 < refused && refused < MUTANTS_PER_FILE, "{}", path.display());
    }
}
