//! Compiles patterns to tests.
//!
//! The result is a decision tree (Maranget, "Compiling pattern matching to good decision trees", 2008), which never
//! tests a value twice. A tree copies a row that ignores a value into every branch on it, and can grow exponentially,
//! so copying has a budget. Past it such a row waits in a block that the branches backtrack to (Augustsson, "Compiling
//! pattern matching", 1985), which repeats tests but copies nothing. Each arm's body is emitted once.

mod branches;
mod literals;
mod rows;

use std::collections::VecDeque;

use sidle_ir::Block;

use super::body::{Sink, Walker};
use super::emitter::{Join, Values};
use crate::hir::{Arm, Constructor, Expr, ExprKind, Pattern};
use crate::ids::LocalId;
use crate::types::Ty;
use rows::{Group, Row};

/// Copying may make a match this many times the size of its patterns.
const MAX_GROWTH: usize = 16;

/// A value that patterns look at, Maranget's occurrence: a subject, or a field of one.
struct Part {
    ty: Ty,
    /// The part, variant and field that it is read from.
    source: Option<(usize, usize, usize)>,
    /// Its values, while the code being emitted is dominated by their loads.
    loaded: Option<Values>,
}

/// Where the rows of one arm end up.
struct Exit<'b> {
    guard: Option<&'b Expr>,
    /// What the pattern binds, in the order that the paths bring it.
    locals: Vec<LocalId>,
    paths: Join,
}

struct Matcher<'w, 'b, 'u, 'p, 's> {
    walker: &'w mut Walker<'b, 'u, 'p, 's>,
    parts: Vec<Part>,
    exits: Vec<Exit<'b>>,
    budget: usize,
}

impl<'b> Walker<'b, '_, '_, '_> {
    pub fn match_expression(&mut self, subject: &'b Expr, arms: &'b [Arm], sink: &mut Sink) -> Option<()> {
        let patterns: Vec<_> = arms.iter().map(|arm| (&arm.pattern, arm.guard.as_ref())).collect();
        for (arm, exit) in arms.iter().zip(self.match_subject(subject, &patterns, None)?) {
            if self.enter(exit).is_some() {
                self.deliver(&arm.body, sink);
            }
        }
        None
    }

    pub fn statement(&mut self, pattern: &'b Pattern, value: &'b Expr) -> Option<()> {
        match pattern {
            Pattern::Wildcard => self.value(value).map(drop),
            Pattern::Bind(local) => self.value(value).map(|values| self.bind(*local, values)),
            _ => self.test_pattern(pattern, value, None),
        }
    }

    /// Goes on with the pattern's names bound if it matches, and to `otherwise` if not.
    pub fn test_pattern(&mut self, pattern: &'b Pattern, subject: &'b Expr, otherwise: Option<Block>) -> Option<()> {
        let exit = self.match_subject(subject, &[(pattern, None)], otherwise)?.pop()?;
        self.enter(exit)
    }

    /// Binds the names of a pattern that always matches.
    pub fn destructure(&mut self, pattern: &'b Pattern, ty: Ty, values: Values) {
        if let Pattern::Bind(local) = pattern {
            return self.bind(*local, values);
        }
        for exit in self.match_values(vec![(ty, values)], false, &[(pattern, None)], None) {
            self.enter(exit);
        }
    }

    fn match_subject(
        &mut self,
        subject: &'b Expr,
        arms: &[(&'b Pattern, Option<&'b Expr>)],
        otherwise: Option<Block>,
    ) -> Option<Vec<Exit<'b>>> {
        // If no arm binds a tuple literal whole, its elements are the subjects and the tuple is not built.
        let takes_apart = arms.iter().all(|(pattern, _)| matches!(pattern, Pattern::Wildcard | Pattern::Test(..)));
        let (subjects, is_spread) = match &subject.kind {
            ExprKind::Tuple(elements) if takes_apart => (&elements[..], true),
            _ => (std::slice::from_ref(subject), false),
        };
        let subjects = subjects.iter().map(|subject| Some((self.concrete(subject.ty), self.value(subject)?)));
        let subjects = subjects.collect::<Option<_>>()?;
        self.out.locate(subject.span);
        Some(self.match_values(subjects, is_spread, arms, otherwise))
    }

    /// Emits the tests that lead to each arm. Without `otherwise`, one of them always matches.
    fn match_values(
        &mut self,
        subjects: Vec<(Ty, Values)>,
        is_spread: bool,
        arms: &[(&'b Pattern, Option<&'b Expr>)],
        otherwise: Option<Block>,
    ) -> Vec<Exit<'b>> {
        let parts = subjects.into_iter().map(|(ty, values)| Part { ty, source: None, loaded: Some(values) }).collect();
        let budget = MAX_GROWTH * arms.iter().map(|(pattern, _)| size(pattern)).sum::<usize>();
        let mut matcher = Matcher { walker: self, parts, exits: Vec::new(), budget };
        let mut rows = VecDeque::new();
        for &(pattern, guard) in arms {
            let mut row = matcher.new_row(pattern, guard);
            match pattern {
                Pattern::Test(Constructor::Tuple, elements) if is_spread => row.add(0, 0, elements),
                _ => row.add(0, 0, [pattern]),
            }
            rows.push_back(row);
        }
        matcher.decide(rows, otherwise);
        matcher.exits
    }

    /// Goes on where the paths to `exit` meet, and gives what each of its locals is.
    fn meet(&mut self, exit: Exit) -> Option<Vec<(LocalId, Values)>> {
        let mut scalars = self.out.merge(exit.paths)?.into_iter();
        let mut take = |local| {
            let ty = self.local_type(local);
            (local, scalars.by_ref().take(self.out.unit.layout(ty).scalars.len()).collect())
        };
        Some(exit.locals.into_iter().map(&mut take).collect())
    }

    fn enter(&mut self, exit: Exit) -> Option<()> {
        self.meet(exit)?.into_iter().for_each(|(local, values)| self.bind(local, values));
        Some(())
    }
}

fn size(pattern: &Pattern) -> usize {
    match pattern {
        Pattern::Wildcard | Pattern::Bind(_) => 1,
        Pattern::Test(_, parts) | Pattern::Or(parts) => 1 + parts.iter().map(size).sum::<usize>(),
    }
}

fn collect_locals(pattern: &Pattern, locals: &mut Vec<LocalId>) {
    match pattern {
        Pattern::Wildcard => {}
        Pattern::Bind(local) => locals.push(*local),
        Pattern::Test(_, fields) => fields.iter().for_each(|field| collect_locals(field, locals)),
        Pattern::Or(alternatives) => collect_locals(&alternatives[0], locals),
    }
}

impl<'b> Matcher<'_, 'b, '_, '_, '_> {
    /// A row with no tests yet, and a new exit for what `pattern` binds.
    fn new_row(&mut self, pattern: &Pattern, guard: Option<&'b Expr>) -> Row<'b> {
        let mut locals = Vec::new();
        collect_locals(pattern, &mut locals);
        locals.sort_unstable();
        self.exits.push(Exit { guard, locals, paths: Join::default() });
        Row::new(self.exits.len() - 1, guard)
    }

    fn load(&mut self, part: usize) -> Values {
        if let Some(values) = &self.parts[part].loaded {
            return values.clone();
        }
        let (parent, variant, field) = self.parts[part].source.expect("a subject is always loaded");
        let (values, layout) = (self.load(parent), self.walker.out.unit.layout(self.parts[parent].ty));
        self.walker.out.variant_field(&layout, &values, variant, field)
    }

    /// Ends the current block with the tests that find the first of `rows` to match.
    fn decide(&mut self, mut rows: VecDeque<Row<'b>>, otherwise: Option<Block>) {
        let mut loaded_here = Vec::new();
        while let Some(first) = rows.front() {
            let Some(&(part, _)) = first.tests.first() else {
                let row = rows.pop_front().expect("there is a first row");
                if self.leave(row) {
                    continue;
                }
                return self.forget(&loaded_here);
            };
            let values = self.load(part);
            if self.parts[part].loaded.replace(values.clone()).is_none() {
                loaded_here.push(part);
            }
            let group = Group::take(self, part, &mut rows);
            let lone_row = if group.is_none() { rows.pop_front() } else { None };
            let rest = (!rows.is_empty()).then(|| self.walker.out.ir.add_block());
            group.into_iter().for_each(|group| self.branch(part, &values, group, rest.or(otherwise)));
            lone_row.into_iter().for_each(|row| self.alternatives_apart(row, rest.or(otherwise)));
            match rest {
                Some(rest) => self.walker.out.ir.switch_to(rest),
                None => return self.forget(&loaded_here),
            }
        }
        match otherwise {
            Some(otherwise) => self.walker.out.ir.jump(otherwise),
            None => self.walker.out.ir.unreachable(),
        }
        self.forget(&loaded_here);
    }

    fn forget(&mut self, parts: &[usize]) {
        parts.iter().for_each(|&part| self.parts[part].loaded = None);
    }

    /// Takes a row that has matched to its exit. Says whether it has a guard; control then goes on where that fails.
    fn leave(&mut self, mut row: Row<'b>) -> bool {
        row.bindings.sort_unstable();
        let bound: Vec<_> = row.bindings.iter().map(|&(local, part)| (local, self.load(part))).collect();
        let failed = self.exits[row.exit].guard.map(|guard| {
            bound.iter().for_each(|(local, values)| self.walker.bind(*local, values.clone()));
            let failed = self.walker.out.ir.add_block();
            self.walker.proceed_if(guard, true, failed);
            failed
        });
        let values = bound.into_iter().flat_map(|(_, values)| values).collect();
        self.walker.out.arrive(&mut self.exits[row.exit].paths, values);
        failed.map(|failed| self.walker.out.ir.switch_to(failed)).is_some()
    }

    /// Matches the `|` that a row starts with on its own, and then the rest of the row, which is not copied.
    fn alternatives_apart(&mut self, mut row: Row<'b>, otherwise: Option<Block>) {
        let (part, pattern) = row.tests.remove(0);
        let mut inner = self.new_row(pattern, None);
        inner.add(0, part, [pattern]);
        self.decide([inner].into(), otherwise);
        let Some(bound) = self.exits.pop().and_then(|exit| self.walker.meet(exit)) else { return };
        for (local, values) in bound {
            row.bindings.push((local, self.parts.len()));
            self.parts.push(Part { ty: self.walker.local_type(local), source: None, loaded: Some(values) });
        }
        self.decide([row].into(), otherwise);
    }
}
