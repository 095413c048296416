//! Leaves out as many parts of a case as it can while the finding stays.

use std::io;

use super::Case;
use super::finding::{Check, Finding};
use super::worker::{Request, Worker};

const MAX_TRIALS: usize = 3000;
/// What a trial counts for if it hangs, and so waits for the whole timeout.
const HANG_COST: usize = MAX_TRIALS / 10;

/// Outer parts come first and take those inside them along, so a sweep needs few trials beyond the parts that stay.
pub fn shrink(worker: &mut Worker, mut case: Case, mut finding: Finding) -> io::Result<(Case, Finding)> {
    let (mut trials, mut has_shrunk) = (0, true);
    while std::mem::take(&mut has_shrunk) {
        let (mut parts, mut next) = (case.generate().parts, 0);
        while next < parts.len() && trials < MAX_TRIALS {
            let smaller = Case { omitted: [&case.omitted[..], &[parts[next]]].concat(), ..case };
            let found = worker.judge_one(Request::Generate(smaller.clone()))?.err();
            trials += if found.as_ref().is_some_and(|found| found.check == Check::Hang) { HANG_COST } else { 1 };
            match found.filter(|found| found.bucket() == finding.bucket()) {
                Some(found) => (parts, case, finding, has_shrunk) = (smaller.generate().parts, smaller, found, true),
                None => next += 1,
            }
        }
    }
    // Tidying runs passes in this process too, when the case is saved, so it must be known not to crash or hang.
    if matches!(finding.check, Check::Crash | Check::Hang) {
        return Ok((case, finding));
    }
    let tidied = Case { tidied: true, ..case.clone() };
    Ok(match worker.judge_one(Request::Generate(tidied.clone()))? {
        Err(found) if found.bucket() == finding.bucket() => (tidied, found),
        _ => (case, finding),
    })
}
