//! Differential testing (McKeeman, "Differential Testing for Software", 1998): generates programs, runs each in the
//! interpreter and in the JIT in several modes, and shrinks what differs.
//!
//! `ir`, `threads` and `source` are the generators, and `checks` judges a program. Programs run in `worker` processes,
//! so that one which crashes or hangs is only a finding. `campaign` keeps the workers busy.

mod campaign;
mod checks;
mod choices;
mod finding;
mod ir;
mod mode;
mod shrink;
mod source;
mod threads;
mod worker;

use serde::{Deserialize, Serialize};
use sidle_driver::input::{Input, Language};
use sidle_ir::{Module, text};
use sidle_passes::statepoints::{Supplier, Violation};
use sidle_passes::{PASSES, Pass, find_pass, run_passes};

pub use campaign::{Campaign, Tally};
pub use checks::{Stages, Standard, WithLlvm, judge};
use choices::{Choices, Chooser, Part};
pub use finding::{Check, Finding, Measures, Verdict};
pub use mode::{Build, HeapMode};
pub use worker::{Request, Spawner, Worker, serve};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Generator {
    Ir,
    Source,
}

/// All that it takes to make a program again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    generator: Generator,
    seed: u64,
    omitted: Vec<Part>,
    /// Whether the IR is rid of the dead and constant code that omitting leaves behind.
    tidied: bool,
}

pub struct Generated {
    pub program: Program,
    /// An order of passes to try beside `-O0` and `-O2`. Most cases have none.
    pub passes: Vec<&'static Pass>,
    parts: Vec<Part>,
}

pub enum Program {
    Built(Box<Module>),
    Text(Input),
}

/// One case in this many tries a random order of passes.
const PASS_ORDER_PERIOD: usize = 8;
/// One IR case in this many is printed and read back, which also holds the generator to the rules for input.
const TEXT_PERIOD: usize = 32;

/// One IR case in this many has threads.
const THREADS_PERIOD: usize = 200;

const TIDYING: [&str; 3] = ["simplify", "dce", "simplify-cfg"];

impl Case {
    /// The whole program of a seed.
    pub fn new(generator: Generator, seed: u64) -> Case {
        Case { generator, seed, omitted: Vec::new(), tidied: false }
    }

    pub fn file_name(&self) -> String {
        format!("fuzz-{:016x}.{}", self.seed, if self.generator == Generator::Ir { "ll" } else { "sid" })
    }

    pub fn generate(&self) -> Generated {
        let choices = &mut Choices::new(self.seed, &self.omitted);
        let passes = if choices.one_in(PASS_ORDER_PERIOD) { pass_order(choices) } else { Vec::new() };
        let program = match self.generator {
            Generator::Ir if choices.one_in(THREADS_PERIOD) => self.text(threads::generate(choices), Language::Ir),
            Generator::Ir if choices.one_in(TEXT_PERIOD) => self.text(text::print(&self.module(choices)), Language::Ir),
            Generator::Ir => Program::Built(Box::new(self.module(choices))),
            Generator::Source => self.text(source::generate(choices), Language::Source),
        };
        Generated { program, passes, parts: std::mem::take(&mut choices.parts) }
    }

    fn module(&self, choices: &mut Choices) -> Module {
        let mut module = ir::generate(choices);
        if self.tidied {
            make_explicit(&mut module);
            run_passes(&mut module, &TIDYING.map(|name| find_pass(name).expect("it is in the table")));
        }
        module
    }

    fn text(&self, text: String, language: Language) -> Program {
        Program::Text(Input::new(self.file_name(), text, language))
    }
}

/// A generated module declares nothing that is missing.
fn make_explicit(module: &mut Module) -> Vec<Violation> {
    let supplier =
        |name: &str| Some(if crate::linked::is_repeatable(name) { Supplier::Standard } else { Supplier::Runtime });
    sidle_passes::make_explicit(module, &supplier)
}

fn pass_order(choices: &mut Choices) -> Vec<&'static Pass> {
    // The expansions have run already. No optimisation runs after the rewrite, and barriers may not run before it.
    let before_rewrite = PASSES.iter().take_while(|pass| pass.name != "rs4gc");
    let passes = Vec::from_iter(before_rewrite.filter(|pass| !matches!(pass.run, sidle_passes::Run::Expansion(_))));
    choices.several(1..=10, |choices| choices.part(|choices| choices.pick(&passes))).into_iter().flatten().collect()
}

impl Program {
    pub fn into_text(self) -> String {
        match self {
            Program::Built(module) => text::print(&module),
            Program::Text(input) => input.text,
        }
    }
}
