//! One function's text after each pass that changed it.

use rustc_hash::FxHashMap;
use serde::Serialize;
use sidle_ir::{Context, Function};

use super::names::Names;
use super::rows::{Describer, Row, Sources};

#[derive(Default)]
pub struct History {
    /// The last step that was recorded.
    pub step: usize,
    pub names: Names,
    /// The function as it last was with no statepoints.
    pub before_rewrite: Option<Function>,
    /// Each distinct row, with its index. Stages share most of theirs.
    rows: FxHashMap<Row, usize>,
    stages: Vec<Stage>,
}

#[derive(Serialize)]
pub struct Stage {
    step: usize,
    rows: Vec<usize>,
}

impl History {
    pub fn record(&mut self, step: usize, sources: Sources<'_>, context: &Context, function: &mut Function) {
        self.step = step;
        self.names.apply(function);
        if !function.has_statepoints() {
            self.before_rewrite = Some(function.clone());
        }
        let index_of = |row| {
            let next = self.rows.len();
            *self.rows.entry(row).or_insert(next)
        };
        let rows: Vec<usize> = Describer::new(sources, context, function).rows().map(index_of).collect();
        if self.stages.last().is_none_or(|last| last.rows != rows) {
            self.stages.push(Stage { step, rows });
        }
    }

    pub fn finish(self) -> (Vec<Row>, Vec<Stage>) {
        let mut rows = Vec::from_iter(self.rows);
        rows.sort_by_key(|&(_, index)| index);
        (rows.into_iter().map(|(row, _)| row).collect(), self.stages)
    }
}
