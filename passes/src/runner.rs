//! What a pass is, and how a list of them runs over a module, on several threads where that pays.

use rustc_hash::FxHashSet;
use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::{Context, Function, Module, well_formed};

use crate::optimise::is_left_alone;
use crate::statepoints::Violation;

pub struct Pass {
    pub name: &'static str,
    /// Other spellings, mostly LLVM's.
    pub aliases: &'static [&'static str],
    pub run: Run,
}

#[derive(Clone, Copy)]
pub enum Run {
    /// Changes one function at a time. It never sees one in statepoint form, where moving code would be unsound,
    /// nor one that is `optnone` or huge.
    Function(fn(&Context, &mut Function)),
    /// Like `Function`, but sees huge functions too. It keeps MemorySSA current, so a run of these builds that once.
    Memory(fn(&Context, &mut Function, &mut MemorySsa)),
    /// Sees every function, those in statepoint form too.
    Module(fn(&mut Module)),
    /// Prepares another front end's module to be run, and returns what it must refuse.
    Expansion(fn(&mut Module) -> Vec<Violation>),
    /// Runs other rows in an order of its own, and shows each to the observer. What any one function goes through is a
    /// subsequence of `steps`.
    Composite { steps: fn() -> Vec<&'static Pass>, run: fn(&mut Module, &mut Observer) -> Result<(), String> },
}

/// Sees a function, and the MemorySSA that was kept for it, after each pass. An error stops the run.
pub type Observer<'a> = dyn FnMut(&Pass, &Context, &mut Function, Option<&MemorySsa>) -> Result<(), String> + 'a;

impl Pass {
    /// The rows that an observer is shown when this one runs.
    pub fn steps(&self) -> Vec<&Pass> {
        if let Run::Composite { steps, .. } = self.run { steps() } else { vec![self] }
    }

    /// The names of the rows that this one is made of, each once; none unless it is a composite.
    pub fn parts(&self) -> Vec<&str> {
        let mut seen = FxHashSet::from_iter([self.name]);
        self.steps().into_iter().map(|step| step.name).filter(|&name| seen.insert(name)).collect()
    }

    fn is_per_function(&self) -> bool {
        matches!(self.run, Run::Function(_) | Run::Memory(_))
    }
}

/// Runs the passes in order, and returns what the expansions among them refuse.
pub fn run_passes(module: &mut Module, passes: &[&Pass]) -> Vec<Violation> {
    run(module, passes, None).expect("only an observer stops a run")
}

/// Like [`run_passes`], but checks the IR after each pass, and the MemorySSA that it has kept.
pub fn run_passes_checked(module: &mut Module, passes: &[&Pass]) -> Result<Vec<Violation>, String> {
    run(module, passes, Some(&mut |pass, context, function, memory| check(pass, context, function, memory)))
}

/// Like [`run_passes`], but shows each function after each pass that ran on it. `observe` may change only names.
pub fn run_passes_observed(
    module: &mut Module,
    passes: &[&Pass],
    mut observe: impl FnMut(&Pass, &Context, &mut Function),
) {
    let observer: &mut Observer = &mut |pass, context, function, _| {
        observe(pass, context, function);
        Ok(())
    };
    run(module, passes, Some(observer)).expect("this observer stops nothing");
}

/// A function goes through a whole run of per-function passes while it is in the cache. With an observer, all that
/// happens on this thread.
pub(crate) fn run(
    module: &mut Module,
    passes: &[&Pass],
    mut observer: Option<&mut Observer>,
) -> Result<Vec<Violation>, String> {
    let mut refused = Vec::new();
    for group in passes.chunk_by(|first, next| first.is_per_function() && next.is_per_function()) {
        let run_group = |context: &Context, function: &mut Function, observer: &mut Observer| {
            if is_left_alone(context, function) { Ok(()) } else { run_on(context, function, group, observer) }
        };
        let unobserved = |_: &Pass, _: &Context, _: &mut Function, _: Option<&MemorySsa>| Ok(());
        match (group[0].run, observer.as_deref_mut()) {
            (Run::Module(run), _) => run(module),
            (Run::Expansion(run), _) => refused.extend(run(module)),
            (Run::Composite { run, .. }, Some(observer)) => run(module, observer)?,
            (Run::Composite { run, .. }, None) => run(module, &mut { unobserved })?,
            (Run::Function(_) | Run::Memory(_), Some(observer)) => {
                module.functions.iter_mut().try_for_each(|function| run_group(&module.context, function, observer))?;
            }
            (Run::Function(_) | Run::Memory(_), None) => {
                module.map_functions(|context, function| _ = run_group(context, function, &mut { unobserved }));
            }
        }
        if let (Run::Module(_) | Run::Expansion(_), Some(observer)) = (group[0].run, &mut observer) {
            module.functions.iter_mut().try_for_each(|function| observer(group[0], &module.context, function, None))?;
        }
    }
    Ok(refused)
}

/// Runs per-function passes on one function.
pub(crate) fn run_on(
    context: &Context,
    function: &mut Function,
    passes: &[&Pass],
    observer: &mut Observer,
) -> Result<(), String> {
    let mut memory = None;
    for pass in passes {
        match pass.run {
            Run::Function(_) if function.is_huge => continue,
            Run::Function(run) => {
                memory = None;
                run(context, function);
            }
            Run::Memory(run) => {
                let memory = memory.get_or_insert_with(|| MemorySsa::new(context, function));
                run(context, function, memory);
            }
            Run::Module(_) | Run::Expansion(_) | Run::Composite { .. } => {
                unreachable!("`{}` needs a module", pass.name)
            }
        }
        observer(pass, context, function, memory.as_ref())?;
    }
    Ok(())
}

fn check(pass: &Pass, context: &Context, function: &Function, memory: Option<&MemorySsa>) -> Result<(), String> {
    let problem = match well_formed::check_function(context, function).into_iter().next() {
        Some(malformed) => Some(malformed.message),
        None => memory.and_then(|memory| memory.check(context, function).err()).map(|fault| fault.to_string()),
    };
    let name = &context.symbols[function.symbol].name;
    problem.map_or(Ok(()), |problem| Err(format!("after the pass `{}`, in @{name}: {problem}", pass.name)))
}
