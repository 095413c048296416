//! Checks what the solver has arrived at. Builds with debug assertions run it on every function.

use super::Solver;
use super::nodes::Job;

impl Solver<'_> {
    /// The classes must be whole, and evaluating any node once more must change nothing.
    pub(super) fn check(&mut self) -> Result<(), String> {
        self.classes.check()?;
        for node in self.nodes.all() {
            self.current = node;
            let data = &self.nodes[node];
            let is_settled = match data.job {
                _ if !self.reached.contains(data.block) => self.visits[node] == 0,
                Job::Exit(terminator) => self.evaluate_exits(terminator) == self.exits[data.block],
                _ => self.evaluate() == self.classes.identity(data.member),
            };
            if !is_settled {
                return Err(format!("{:?} in {} is not at a fixed point", data.member, data.block));
            }
        }
        Ok(())
    }
}
