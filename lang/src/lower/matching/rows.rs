//! The rows of a match, and how one test sorts them into branches.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Matcher, Part};
use crate::hir::{Constructor, Expr, Pattern};
use crate::ids::LocalId;

/// What is left of an arm.
#[derive(Clone)]
pub struct Row<'b> {
    /// Parts, each with a test or a `|`, from left to right.
    pub tests: Vec<(usize, &'b Pattern)>,
    pub bindings: Vec<(LocalId, usize)>,
    pub exit: usize,
    /// A rough size of the guard, which is emitted again for each copy of the row.
    guard_size: usize,
}

impl<'b> Row<'b> {
    pub fn new(exit: usize, guard: Option<&Expr>) -> Self {
        let guard_size = guard.map_or(0, |guard| 1 + guard.span.range().len() / 8);
        Row { tests: Vec::new(), bindings: Vec::new(), exit, guard_size }
    }

    /// Puts patterns for the parts from `first_part` on at position `at` among the tests.
    pub fn add(&mut self, mut at: usize, first_part: usize, patterns: impl IntoIterator<Item = &'b Pattern>) {
        for (part, pattern) in (first_part..).zip(patterns) {
            match pattern {
                Pattern::Wildcard => {}
                Pattern::Bind(local) => self.bindings.push((*local, part)),
                Pattern::Test(..) | Pattern::Or(_) => {
                    self.tests.insert(at, (part, pattern));
                    at += 1;
                }
            }
        }
    }

    fn size(&self) -> usize {
        self.tests.len() + self.bindings.len() + self.guard_size
    }
}

/// Rows to try in order.
#[derive(Clone, Default)]
pub struct Rows<'b>(pub VecDeque<Row<'b>>);

impl<'b> Rows<'b> {
    /// Whether the last row always matches, so that no more are needed.
    fn is_closed(&self) -> bool {
        self.0.back().is_some_and(|last| last.tests.is_empty() && last.guard_size == 0)
    }

    fn push(&mut self, row: Row<'b>) {
        if !self.is_closed() {
            self.0.push_back(row);
        }
    }
}

pub struct Branch<'b> {
    first_field: usize,
    pub rows: Rows<'b>,
}

/// The rows that one test of a part deals with. No value takes two of its branches.
#[derive(Default)]
pub struct Group<'b> {
    pub branches: IndexMap<&'b Constructor, Branch<'b>, FxBuildHasher>,
    /// The rows for a value that takes no branch.
    pub others: Rows<'b>,
    others_size: usize,
    /// The branches on ints, as their low and high ends.
    ranges: BTreeMap<i64, i64>,
}

impl<'b> Group<'b> {
    /// Takes as many rows from the front as fit. `None` if not even the first does, for its `|` is too costly.
    pub fn take(matcher: &mut Matcher<'_, 'b, '_, '_, '_>, part: usize, rows: &mut VecDeque<Row<'b>>) -> Option<Self> {
        let mut group = Group::default();
        while let Some(mut row) = rows.pop_front() {
            let position = row.tests.iter().position(|test| test.0 == part);
            match position.map(|at| (at, row.tests[at].1)) {
                None if matches!(group.branches.first(), Some((Constructor::Tuple, _))) => {
                    group.branches[0].rows.push(row)
                }
                None if matcher.spend(group.branches.len() * (1 + row.size()) + 1) => {
                    group.branches.values_mut().for_each(|branch| branch.rows.push(row.clone()));
                    group.others_size += 1 + row.size();
                    group.others.push(row);
                }
                Some((at, Pattern::Or(alternatives))) if matcher.spend(alternatives.len() * (row.size() - 1)) => {
                    row.tests.remove(at);
                    for alternative in alternatives.iter().rev() {
                        let mut copy = row.clone();
                        copy.add(at, part, [alternative]);
                        rows.push_front(copy);
                    }
                    if group.branches.is_empty() && rows[0].tests.iter().all(|test| test.0 != part) {
                        return Some(group);
                    }
                }
                Some((at, Pattern::Test(constructor, fields))) if group.admit(matcher, part, constructor) => {
                    let branch = &mut group.branches[constructor];
                    row.tests.remove(at);
                    row.add(at, branch.first_field, fields);
                    branch.rows.push(row);
                }
                _ => {
                    rows.push_front(row);
                    break;
                }
            }
        }
        (!group.branches.is_empty()).then_some(group)
    }

    /// Makes sure of a branch for `constructor`, unless it overlaps another or costs too much.
    fn admit(&mut self, matcher: &mut Matcher, part: usize, constructor: &'b Constructor) -> bool {
        if self.branches.contains_key(constructor) {
            return true;
        }
        let range = if let Constructor::Range(low, high) = *constructor { Some((low, high)) } else { None };
        let overlaps = |(low, high)| self.ranges.range(..=high).next_back().is_some_and(|(_, &end)| end >= low);
        if range.is_some_and(overlaps) || !matcher.spend(self.others_size) {
            return false;
        }
        self.ranges.extend(range);
        let first_field = matcher.parts.len();
        if let Some(variant) = variant_of(constructor) {
            let layout = matcher.walker.out.unit.layout(matcher.parts[part].ty);
            let field = |(field, &ty)| Part { ty, source: Some((part, variant, field)), loaded: None };
            matcher.parts.extend(layout.variants[variant].fields.iter().enumerate().map(field));
        }
        self.branches.insert(constructor, Branch { first_field, rows: self.others.clone() });
        true
    }
}

pub fn variant_of(constructor: &Constructor) -> Option<usize> {
    match constructor {
        Constructor::Tuple => Some(0),
        Constructor::Variant(_, variant) => Some(*variant),
        _ => None,
    }
}

impl Matcher<'_, '_, '_, '_, '_> {
    fn spend(&mut self, cost: usize) -> bool {
        self.budget.checked_sub(cost).map(|left| self.budget = left).is_some()
    }
}
