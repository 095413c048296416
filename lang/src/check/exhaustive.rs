//! Looks for a value that no pattern matches, by specialising a matrix of patterns (Maranget, "Warnings for pattern
//! matching", 2007).

use super::Checker;
use crate::hir::{Arm, Constructor, Expr, Pattern};
use crate::limits;
use crate::program::Program;
use crate::source::{Origin, Span};
use crate::syntax::ast::{self, PatternKind};
use crate::types::Head;

/// One pattern for each value left to look at, the next one last.
type Row<'p> = Vec<&'p Pattern>;

/// Values that no row matches, as they would be written, the next one last.
type Witness = Vec<String>;

struct TooComplex;

/// What the constructors in a column amount to.
enum Signature {
    /// Every constructor of the type, each with the tests that accept it.
    Complete(Vec<(Constructor, Vec<usize>)>),
    /// A value that no test accepts, as it would be written.
    Lacks(String),
}

struct Search<'a, 's> {
    program: &'a Program<'s>,
    steps: usize,
}

/// The rows of a matrix without their next column, sorted by what that column held.
#[derive(Default)]
struct Split<'p> {
    tests: Vec<(&'p Constructor, &'p [Pattern], Row<'p>)>,
    defaults: Vec<Row<'p>>,
}

impl Checker<'_, '_> {
    pub(super) fn require_exhaustive(&mut self, subject: &Expr, arms: &[Arm], span: Span) {
        if matches!(self.head(subject.ty), Head::Enum(adt) if self.program.adts[adt].members.is_empty()) {
            return;
        }
        let unguarded = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| vec![&arm.pattern]).collect();
        if let Some(value) = self.uncovered(unguarded, span) {
            let guards =
                if arms.iter().any(|arm| arm.guard.is_some()) { "; an arm with a guard does not count" } else { "" };
            let help = format!("add an arm `{value} => ..`{guards}");
            self.program.errors.help(span, format!("this `match` does not cover `{value}`"), help);
        }
    }

    pub(super) fn require_irrefutable(&mut self, pattern: &Pattern, syntax: &ast::Pattern, owner: &str) {
        if !is_wildcard(pattern)
            && let Some(value) = self.uncovered(vec![vec![pattern]], syntax.span)
        {
            let help = match syntax.kind {
                PatternKind::Path(_) => "this name is a constant or a variant; choose another for a variable",
                _ => "use `if let` or `match`",
            };
            let message = format!("the pattern of {owner} must match every value, and this misses `{value}`");
            self.program.errors.help(syntax.span, message, help);
        }
    }

    fn uncovered(&mut self, rows: Vec<Row>, span: Span) -> Option<String> {
        let found = Search { program: self.program, steps: 0 }.missing(rows, 1);
        let report = |TooComplex| {
            let message = "these patterns are too complex to check that they cover every value";
            self.program.errors.help(span, message, "end with a `_` arm, or nest smaller matches");
        };
        found.map_err(report).ok()??.pop()
    }
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Wildcard | Pattern::Bind(_))
}

impl Search<'_, '_> {
    fn spend(&mut self, steps: usize) -> Result<(), TooComplex> {
        self.steps += steps + 1;
        if self.steps > limits::EXHAUSTIVENESS_STEPS { Err(TooComplex) } else { Ok(()) }
    }

    fn missing(&mut self, rows: Vec<Row>, columns: usize) -> Result<Option<Witness>, TooComplex> {
        self.spend((rows.len() + 1) * columns)?;
        if rows.is_empty() {
            return Ok(Some(vec!["_".into(); columns]));
        }
        if rows.iter().any(|row| row.iter().all(|pattern| is_wildcard(pattern))) {
            return Ok(None);
        }
        let split = self.split(rows)?;
        match self.signature(&split)? {
            Signature::Complete(cases) => {
                for (constructor, tests) in cases {
                    if let Some(witness) = self.specialise(&split, &constructor, &tests, columns)? {
                        return Ok(Some(witness));
                    }
                }
                Ok(None)
            }
            Signature::Lacks(absent) => Ok(self.missing(split.defaults, columns - 1)?.map(|mut witness| {
                witness.push(absent);
                witness
            })),
        }
    }

    fn split<'p>(&mut self, mut rows: Vec<Row<'p>>) -> Result<Split<'p>, TooComplex> {
        let mut split = Split::default();
        while let Some(mut row) = rows.pop() {
            match row.pop() {
                Some(Pattern::Test(constructor, fields)) => split.tests.push((constructor, fields, row)),
                Some(Pattern::Or(alternatives)) => {
                    self.spend(alternatives.len() * row.len())?;
                    rows.extend(alternatives.iter().map(|alternative| [&row[..], &[alternative]].concat()));
                }
                _ => split.defaults.push(row),
            }
        }
        Ok(split)
    }

    fn signature(&mut self, split: &Split) -> Result<Signature, TooComplex> {
        let mut starts = Vec::new();
        let all: Vec<Constructor> = match split.tests.first().map(|test| test.0) {
            None | Some(Constructor::String(_) | Constructor::Float(_)) => return Ok(Signature::Lacks("_".into())),
            Some(Constructor::Tuple) => vec![Constructor::Tuple],
            Some(Constructor::Bool(_)) => vec![Constructor::Bool(false), Constructor::Bool(true)],
            Some(&Constructor::Variant(adt, _)) => {
                // `n` tests cannot name all of the first `n + 1` variants, so the others need no look.
                let count = self.program.adts[adt].members.len().min(split.tests.len() + 1);
                (0..count).map(|index| Constructor::Variant(adt, index)).collect()
            }
            Some(Constructor::Range(..)) => {
                starts = match interval_starts(split) {
                    Ok(starts) => starts,
                    Err(gap) => return Ok(Signature::Lacks(gap.to_string())),
                };
                starts.iter().map(|&start| Constructor::Range(start, start)).collect()
            }
        };
        let mut cases: Vec<_> = all.into_iter().map(|constructor| (constructor, Vec::new())).collect();
        for (test, (constructor, ..)) in split.tests.iter().enumerate() {
            let accepted = match **constructor {
                Constructor::Range(low, high) => {
                    starts.partition_point(|&s| s < low)..starts.partition_point(|&s| s <= high)
                }
                Constructor::Bool(true) => 1..2,
                Constructor::Variant(_, index) => index..index + 1,
                Constructor::Tuple | Constructor::Bool(false) => 0..1,
                Constructor::String(_) | Constructor::Float(_) => unreachable!("these are never complete"),
            };
            self.spend(accepted.len())?;
            cases.get_mut(accepted).into_iter().flatten().for_each(|(_, tests)| tests.push(test));
        }
        Ok(match cases.iter().find(|(_, tests)| tests.is_empty()) {
            Some((absent, _)) => Signature::Lacks(self.write(absent, None)),
            None => Signature::Complete(cases),
        })
    }

    fn specialise(
        &mut self,
        split: &Split,
        constructor: &Constructor,
        tests: &[usize],
        columns: usize,
    ) -> Result<Option<Witness>, TooComplex> {
        let arity = split.tests[tests[0]].1.len();
        let tested = tests.iter().map(|&test| {
            let (_, fields, rest) = &split.tests[test];
            rest.iter().copied().chain(fields.iter().rev()).collect()
        });
        let untested = split.defaults.iter().map(|rest| [rest.clone(), vec![&Pattern::Wildcard; arity]].concat());
        Ok(self.missing(tested.chain(untested).collect(), columns - 1 + arity)?.map(|mut witness| {
            let fields = witness.drain(columns - 1..).rev().collect();
            witness.push(self.write(constructor, Some(fields)));
            witness
        }))
    }

    fn write(&self, constructor: &Constructor, fields: Option<Vec<String>>) -> String {
        match *constructor {
            Constructor::Tuple => format!("({})", fields.unwrap_or_default().join(", ")),
            Constructor::Bool(value) => value.to_string(),
            Constructor::Range(value, _) => value.to_string(),
            Constructor::String(_) | Constructor::Float(_) => "_".into(),
            Constructor::Variant(adt, index) => {
                let (adt, variant) = (&self.program.adts[adt], &self.program.adts[adt].members[index]);
                let owner =
                    if adt.origin == Origin::User { format!("{}::", adt.syntax.name.text) } else { String::new() };
                match fields.unwrap_or_else(|| vec!["_".into(); variant.types.len()]).join(", ") {
                    fields if fields.is_empty() => format!("{owner}{}", variant.name),
                    fields => format!("{owner}{}({fields})", variant.name),
                }
            }
        }
    }
}

/// Where each run of ints that the same ranges accept starts, or else an int that no range accepts.
fn interval_starts(split: &Split) -> Result<Vec<i64>, i64> {
    let bounds = |test: &(&Constructor, _, _)| {
        if let Constructor::Range(low, high) = *test.0 { Some((low, high)) } else { None }
    };
    let mut ranges: Vec<(i64, i64)> = split.tests.iter().filter_map(bounds).collect();
    ranges.sort_unstable();
    let mut next = Some(ranges[0].0);
    for &(low, high) in &ranges {
        next = next.and_then(|next| if low <= next && next <= high { high.checked_add(1) } else { Some(next) });
    }
    if let Some(gap) = next.or(ranges[0].0.checked_sub(1)) {
        return Err(gap);
    }
    let mut starts: Vec<_> = ranges.iter().flat_map(|&(low, high)| [low, high.saturating_add(1)]).collect();
    starts.sort_unstable();
    starts.dedup();
    Ok(starts)
}
