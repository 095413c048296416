//! One function's text after each pass that changed it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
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
    /// Each distinct row. Stages share most of theirs, and name them by index.
    pub rows: IndexSet<Row, FxBuildHasher>,
    pub stages: Vec<Stage>,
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
        let index_of = |row| self.rows.insert_full(row).0;
        let rows: Vec<usize> = Describer::new(sources, context, function).rows().map(index_of).collect();
        if self.stages.last().is_none_or(|last| last.rows != rows) {
            self.stages.push(Stage { step, rows });
        }
    }
}
