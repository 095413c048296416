//! The files that a page can quote: the user's, and the prelude's.

use crate::pipeline::{Input, Language};

/// The name and the text of each file. The user's is the first.
pub fn files_of(input: &Input) -> Vec<(&str, &str)> {
    let prelude = if input.language == Language::Source { sidle_lang::PRELUDE } else { &[] };
    [(input.name.as_str(), input.text.as_str())].into_iter().chain(prelude.iter().copied()).collect()
}
