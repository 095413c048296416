//! Runs one function on made-up arguments in several modes, and compares what can be seen of each run.

use sidle_abi::builtins::PERSONALITY;
use sidle_ir::{Call, Callee, Context, Function, Intrinsic, Module, Op, Symbol, Value};

use super::observation::{Seen, difference};
use super::stand_ins::{Record, StandIns, Surroundings};
use super::world::World;
use super::{Mode, Report};
use crate::interpreter::{Counters, Fault, FaultKind, Machine, Misuse, Options, Stop, Word};
use crate::linked::{backtrace, describe_fault};

/// The instructions that the first run of a trial may take.
const FUEL: u64 = 20_000;
/// The later runs have more, since passes may add instructions; one that needs more still has been made to hang.
const LATER_FUEL: u64 = 100 * FUEL;
const MEMORY_LIMIT: u64 = 16 << 20;
/// The most scalars in an argument that is made up.
const MAX_SCALARS: u64 = 4096;

/// How much of a function some trial has compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Holds the reason.
    Nothing(String),
    /// Its calls, up to one after which the run could not go on.
    Calls,
    Whole,
}

/// What all the trials in one module share.
pub struct Trials<'a> {
    /// The first is the one that the others must agree with.
    modes: &'a [Mode<'a>],
    surroundings: Surroundings<'a>,
}

/// What one run of a trial did.
struct Outcome {
    arguments: Vec<Seen>,
    record: Record,
    /// Why it neither returned nor ended in a call, and where.
    failure: Option<(Stop, String)>,
    /// How its events differ from the reference's.
    difference: Option<String>,
}

impl<'a> Trials<'a> {
    pub fn new(modes: &'a [Mode<'a>]) -> Trials<'a> {
        let module = modes[0].version.program.module;
        // The optimiser may empty a global that nothing uses.
        let is_kept = |symbol| {
            modes.iter().all(|mode| mode.version.program.module.context.global(symbol) == module.context.global(symbol))
        };
        let is_mutable = |symbol| module.context.global(symbol).is_some_and(|global| !global.constant);
        let globals = module.context.symbols.keys().filter(|&symbol| is_mutable(symbol) && is_kept(symbol)).collect();
        let surroundings = Surroundings {
            original: &module.context,
            globals,
            has_immutable_memory: has_immutable_loads(module),
            has_throws: allows_throws(module),
        };
        Trials { modes, surroundings }
    }

    /// Runs the trial numbered `seed`. `reached` is told what each run covered.
    pub fn run(
        &self,
        function: &Function,
        seed: u64,
        report: &mut Report,
        reached: &mut dyn FnMut(Mode, &Counters),
    ) -> Depth {
        let hints = tested_integers(function);
        let mut trial = Trial { all: self, function: function.symbol, seed, world: World::new(seed, &hints), reached };
        let (mut depth, reference) = trial.run(self.modes[0], None).into_reference();
        for &mode in &self.modes[1..] {
            // A run that is compared with nothing may still meet a stale reference.
            if !trial.has_same_signature(mode) || (reference.is_none() && mode.version.is_optimised) {
                continue;
            }
            let outcome = trial.run(mode, reference.as_ref());
            match (&outcome.failure, &reference) {
                (Some((Stop::Fault(fault), _)), _) if holds_for_any_caller(mode, fault) => {
                    trial.blame(mode, &outcome, report)
                }
                (_, None) => {}
                (None, _) if outcome.difference.is_none() => {}
                (Some((stop @ (Stop::Unsupported(_) | Stop::StackOverflow | Stop::OutOfMemory), _)), _) => {
                    depth = Depth::Nothing(format!("{stop}, {mode}"));
                }
                (_, Some(Record { may_vary: true, .. })) => {
                    depth = Depth::Nothing("it depends on addresses or on undefined bits".into());
                }
                _ => trial.blame(mode, &outcome, report),
            }
        }
        depth
    }
}

impl Outcome {
    /// What the first run of a trial asks of the others: the same events, of which the last ends the run.
    fn into_reference(self) -> (Depth, Option<Record>) {
        let mut record = self.record;
        match self.failure {
            None => (if record.was_cut_short { Depth::Calls } else { Depth::Whole }, Some(record)),
            Some((stop, _)) if record.latest_exit == 0 => (Depth::Nothing(stop.to_string()), None),
            // Whatever came later, the function had to make these calls, since the last might have ended the program.
            Some(_) => {
                record.events.truncate(record.latest_exit);
                (Depth::Calls, Some(record))
            }
        }
    }
}

struct Trial<'a, 'w> {
    all: &'a Trials<'a>,
    function: Symbol,
    seed: u64,
    world: World<'w>,
    reached: &'a mut dyn FnMut(Mode, &Counters),
}

impl Trial<'_, '_> {
    /// Passes may remove or change a function that only the module calls.
    fn has_same_signature(&self, mode: Mode) -> bool {
        let [first, other] = [self.all.modes[0], mode].map(|mode| {
            let program = &mode.version.program;
            let signature = program.function(self.function).and(program.module.context.signature(self.function));
            signature.map(|signature| (&signature.parameters, signature.result))
        });
        first == other
    }

    fn run(&mut self, mode: Mode, reference: Option<&Record>) -> Outcome {
        let (program, context) = (&mode.version.program, &mode.version.program.module.context);
        let fuel = if reference.is_some() { LATER_FUEL } else { FUEL };
        let options = Options {
            heap: mode.heap,
            fuel,
            heap_limit: MEMORY_LIMIT,
            stack_limit: MEMORY_LIMIT,
            ..Options::default()
        };
        let mut machine = Machine::new(program, options);
        let last_call = reference.map(|reference| reference.events.len());
        let mut host = StandIns::new(&mut machine, &mut self.world, &self.all.surroundings, last_call);
        let mut arguments = Vec::new();
        let failure = make_up_arguments(&mut host, self.all.surroundings.original, self.function).and_then(|words| {
            arguments.extend(words.iter().map(|&word| host.describe(word)));
            let results = machine.call(self.function, &words, &mut host)?;
            host.returned(&mut machine, &words, &results);
            Ok(())
        });
        (self.reached)(mode, machine.counters());
        host.record.may_vary |= machine.counters().unspecified_results > 0;
        let failure = failure.err().filter(|stop| *stop != Stop::Host).map(|stop| match stop {
            Stop::Fault(_) => (stop, backtrace(&machine)),
            _ => (stop, String::new()),
        });
        let initial = |place| host.initial(place);
        let difference =
            reference.and_then(|reference| difference(context, &reference.events, &host.record.events, initial));
        Outcome { arguments, record: host.record, failure, difference }
    }

    fn blame(&self, mode: Mode, outcome: &Outcome, report: &mut Report) {
        let (program, context) = (&mode.version.program, &mode.version.program.module.context);
        let name = &context.symbols[self.function].name;
        let arguments: Vec<String> = outcome.arguments.iter().map(|seen| seen.show(context)).collect();
        let when = format!("when running @{name}({}) {mode}, in trial {}", arguments.join(", "), self.seed);
        match (&outcome.failure, &outcome.difference) {
            (Some((Stop::Fault(fault), backtrace)), _) => report
                .add_fault(&context.symbols[fault.function].name, || {
                    format!("{}\n  {when}\n{backtrace}", describe_fault(program, fault))
                }),
            (None, Some(difference)) => report.add_fault(name, || format!("@{name} {difference}\n  {when}")),
            _ => report.add_fault(name, || format!("@{name} no longer ends\n  {when}")),
        }
    }
}

/// Other undefined behaviour may come from arguments that no caller passes.
fn holds_for_any_caller(mode: Mode, fault: &Fault) -> bool {
    match fault.kind {
        FaultKind::Relocation(_) => true,
        FaultKind::Misuse(Misuse::UntracedReference) => {
            mode.version.program.function(fault.function).is_some_and(|function| fills_own_slot(function, fault.user))
        }
        FaultKind::Misuse(_) => false,
    }
}

/// Whether this is a store at a constant offset into an `alloca`, or into a new object of a constant shape.
fn fills_own_slot(function: &Function, store: Value) -> bool {
    let (Op::Store(_), &[_, mut address]) = (&function[store].op, &function[store].operands[..]) else { return false };
    let are_constant = |values: &[Value]| values.iter().all(|&value| function.as_constant(value).is_some());
    loop {
        let data = &function[address];
        address = match data.op {
            Op::Gep { .. } if are_constant(&data.operands[1..]) => data.operands[0],
            Op::StatepointResult => data.operands[0],
            Op::Alloca { .. } => return true,
            _ => return data.intrinsic().is_some_and(Intrinsic::allocates) && are_constant(data.arguments()),
        };
    }
}

fn make_up_arguments(host: &mut StandIns, context: &Context, function: Symbol) -> Result<Vec<Word>, Stop> {
    let signature = context.signature(function).expect("a function has a signature");
    let arguments = signature.parameters.iter().enumerate().map(|(position, &ty)| {
        if context.types.leaf_count(ty) > MAX_SCALARS {
            return Err(Stop::Unsupported("a parameter this large".into()));
        }
        host.make_up_value(ty, signature.attributes.is_no_alias_parameter(position), ("argument", position))
    });
    Ok(arguments.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn tested_integers(function: &Function) -> Vec<i64> {
    let tests = function.values.values().filter(|data| matches!(data.op, Op::IntCompare(_) | Op::Switch));
    tests.flat_map(|data| &data.operands).filter_map(|&operand| function.as_int(operand)).collect()
}

/// Whether the pads are Sidle's, and a stand-in's throw could break no promise that some function of the module makes.
fn allows_throws(module: &Module) -> bool {
    let context = &module.context;
    let promises = |function: &Function, value: Value| {
        let hides_callee = |call: &Call| {
            call.attributes.no_unwind && function[value].direct_callee().is_none_or(|it| !never_unwinds(context, it))
        };
        function[value].call().is_some_and(|call| !matches!(call.callee, Callee::Intrinsic(_)) && hides_callee(call))
            || never_unwinds(context, function.symbol) && context.may_unwind(function, value)
    };
    context.lookup(PERSONALITY).is_some()
        && !module.functions.iter().any(|function| function.instructions().any(|value| promises(function, value)))
}

fn never_unwinds(context: &Context, function: Symbol) -> bool {
    context.function_has(function, |has| has.no_unwind)
}

fn has_immutable_loads(module: &Module) -> bool {
    let mut values = module.functions.iter().flat_map(|function| function.values.values());
    values.any(|data| matches!(data.op, Op::Load(access) if access.immutable))
}
