//! A case, as the comments in its file state it.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Case {
    pub path: PathBuf,
    /// Options and arguments for every run.
    pub options: Vec<String>,
    pub output: String,
    /// Words that the report of its trap must have. Empty if it must end well.
    pub trap: Vec<String>,
    /// The line and some words of each error that it must be refused with.
    pub errors: Vec<(usize, String)>,
    /// Stress collects at every so many safepoints. `None` for a case that is too large for stress.
    pub stress_period: Option<u32>,
    pub is_interpreted: bool,
}

impl Case {
    pub fn read(path: &Path) -> Case {
        let mut case = Case { path: path.into(), stress_period: Some(1), is_interpreted: true, ..Case::default() };
        let comment = if case.is_ir() { ";" } else { "//" };
        for (number, line) in (1..).zip(fs::read_to_string(path).unwrap().lines()) {
            case.errors.extend(line.split(&format!("{comment}~")).skip(1).map(|words| (number, words.trim().into())));
            let Some(remark) = line.strip_prefix(comment) else { continue };
            if let Some(printed) = remark.strip_prefix('>') {
                let printed = printed.strip_prefix(' ').unwrap_or(printed);
                case.output.extend([printed.strip_suffix('$').unwrap_or(printed), "\n"]);
                continue;
            }
            match remark.trim().split_once(": ") {
                Some(("trap", words)) => case.trap.push(words.into()),
                Some(("options", words)) => case.options.extend(words.split(' ').map(String::from)),
                Some(("stress", "never")) => case.stress_period = None,
                Some(("stress", period)) => case.stress_period = Some(period.parse().expect("a period or `never`")),
                Some(("interpret", "never")) => case.is_interpreted = false,
                _ => {}
            }
        }
        assert!(!(case.output.is_empty() && case.trap.is_empty() && case.errors.is_empty()), "it expects nothing");
        case
    }

    /// A benchmark at its small size.
    pub fn workload(path: &Path, size: &str) -> Case {
        let output = fs::read_to_string(path.with_file_name("small.out")).unwrap();
        Case { path: path.into(), options: vec![size.into()], output, stress_period: Some(101), ..Case::default() }
    }

    pub fn is_ir(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "ll")
    }
}
