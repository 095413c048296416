//! Along any path, a variable's SSA value is the one that was last written to it.

use cranelift_entity::{EntityRef, SecondaryMap};
use fastrand::Rng;
use sidle_ir::well_formed::check_function;
use sidle_ir::{Block, Builder, Context, Function, Linkage, Op, Signature, SymbolKind, Type, Value, ValueData};

use crate::random_graph;

const VARIABLES: usize = 3;

enum Step {
    Set {
        variable: usize,
        number: i64,
    },
    Copy {
        variable: usize,
        source: usize,
    },
    /// A `freeze` whose operand is the variable.
    Observe {
        variable: usize,
        user: Value,
    },
}

/// Fills the blocks in a random order.
fn build(context: &mut Context, graph: &[Vec<usize>], random: &mut Rng) -> (Function, Vec<Vec<Step>>) {
    let symbol =
        context.declare("f", Linkage::External, SymbolKind::Function(Signature::new(&[Type::I64], Type::Void)));
    let mut builder = Builder::new(symbol, &[Type::I64]);
    let variables = [(); VARIABLES].map(|()| builder.declare_variable(Type::I64));
    (1..graph.len()).for_each(|_| _ = builder.add_block());
    let mut order: Vec<_> = (0..graph.len()).collect();
    random.shuffle(&mut order);
    let mut steps: Vec<Vec<Step>> = graph.iter().map(|_| Vec::new()).collect();
    for block in order {
        builder.switch_to(Block::new(block));
        for _ in 0..random.usize(..4) {
            let (variable, source, number) = (random.usize(..VARIABLES), random.usize(..VARIABLES), random.i64(..));
            let (step, written) = match random.u8(..3) {
                0 => (Step::Set { variable, number }, builder.int(Type::I64, number)),
                1 => (Step::Copy { variable, source }, builder.read(variables[source])),
                _ => {
                    let value = builder.read(variables[variable]);
                    let user = builder.push(ValueData::new(Op::Freeze, Type::I64, &[value]));
                    steps[block].push(Step::Observe { variable, user });
                    continue;
                }
            };
            builder.write(variables[variable], written);
            steps[block].push(step);
        }
        let targets: Vec<_> = (0..).zip(graph[block].iter().copied().map(Block::new)).collect();
        if let [(_, default), cases @ ..] = &targets[..] {
            builder.switch(builder.function.parameters[0], *default, cases);
        }
    }
    (builder.finish(), steps)
}

/// Follows a random path, keeping the variables and the phis side by side. `None` is poison.
fn walk(function: &Function, steps: &[Vec<Step>], random: &mut Rng) {
    let mut variables = [None; VARIABLES];
    let mut phis: SecondaryMap<Value, Option<i64>> = SecondaryMap::new();
    let mut block = function.entry();
    for _ in 0..40 {
        let evaluate = |value| function.as_int(value).or(phis[value]);
        for step in &steps[block.index()] {
            match *step {
                Step::Set { variable, number } => variables[variable] = Some(number),
                Step::Copy { variable, source } => variables[variable] = variables[source],
                Step::Observe { variable, user } => {
                    assert_eq!(evaluate(function[user].operands[0]), variables[variable])
                }
            }
        }
        let Some(&next) = random.choice(function.successors(block)) else { return };
        let entering =
            function.phis(next).iter().map(|&phi| (phi, evaluate(function[phi].incoming_from(block).unwrap())));
        for (phi, number) in entering.collect::<Vec<_>>() {
            phis[phi] = number;
        }
        block = next;
    }
}

#[test]
fn reads_see_the_last_write_and_no_phi_is_trivial() {
    for seed in 0..2000 {
        let (random, mut context) = (&mut Rng::with_seed(seed), Context::default());
        let graph = random_graph(random);
        let (function, steps) = build(&mut context, &graph, random);
        assert_eq!(check_function(&context, &function), [], "seed {seed}");
        for phi in function.instructions().filter(|&value| function[value].is_phi()) {
            let others: Vec<_> = function[phi].operands.iter().filter(|&&input| input != phi).collect();
            assert!(others.iter().any(|input| *input != others[0]), "seed {seed}");
        }
        (0..5).for_each(|_| walk(&function, &steps, random));
    }
}
