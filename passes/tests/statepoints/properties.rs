//! What must hold of every random function.

use std::collections::HashSet;

use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::{Block, BundleTag, Callee, Function, Intrinsic, Module, Op, Value, well_formed};
use sidle_passes::statepoints::verify;
use sidle_passes::{find_pass, lower_to_statepoints, run_passes};

use crate::generate::{Flavour, Random, module};
use crate::model::run;

const SEEDS: u64 = 1500;

fn lowered(seed: u64, flavour: Flavour) -> Module {
    let mut module = module(seed, flavour);
    lower_to_statepoints(&mut module);
    module
}

#[test]
fn a_rewritten_function_sees_the_same_on_a_moving_heap() {
    for (seed, flavour) in (0..SEEDS).flat_map(|seed| [(seed, Flavour::Scalars), (seed, Flavour::Everything)]) {
        let (before, after) = (module(seed, flavour), lowered(seed, flavour));
        assert_eq!(well_formed::check(&after), [], "seed {seed}");
        assert_eq!(verify(&after.context, &after.functions[0]), [], "seed {seed}");
        for coins in 0..3 {
            let [wanted, seen] = [&before, &after].map(|module| run(&module.context, &module.functions[0], coins));
            assert_eq!(seen, wanted, "seed {seed}");
        }
    }
}

#[test]
fn merges_of_bases_are_their_own_bases() {
    for seed in 0..SEEDS {
        let function = &lowered(seed, Flavour::OnlyBases).functions[0];
        for value in function.instructions() {
            assert!(!matches!(function[value].op, Op::Relocate { base, derived } if base != derived), "seed {seed}");
        }
    }
}

#[test]
fn no_phi_is_trivial_and_no_relocate_is_dead() {
    for seed in 0..SEEDS {
        let function = &lowered(seed, Flavour::Everything).functions[0];
        let (cfg, used) = (Cfg::new(function), needed_values(function));
        for value in function.instructions() {
            let data = &function[value];
            if data.is_phi() && data.ty.is_relocatable() {
                let inputs: HashSet<Value> = data.operands.iter().copied().filter(|&input| input != value).collect();
                assert!(inputs.len() > 1 && used.contains(&value), "seed {seed}: {value}");
            }
            if let Some(original) = function.relocated(&cfg, value) {
                let is_deopt_state = function[data.operands[0]].bundle(&BundleTag::Deopt).contains(&original);
                assert!(used.contains(&value) || is_deopt_state, "seed {seed}: {value}");
            }
        }
    }
}

/// The values that something other than a phi depends on.
fn needed_values(function: &Function) -> HashSet<Value> {
    let mut needed = HashSet::new();
    let mut pending: Vec<Value> = function.instructions().filter(|&value| !function[value].is_phi()).collect();
    while let Some(value) = pending.pop() {
        pending.extend(function[value].operands.iter().filter(|&&operand| needed.insert(operand)));
    }
    needed
}

/// A dropped relocate that a run trips over must be one that the verifier reports, with a safepoint that is one.
#[test]
fn the_verifier_finds_every_dropped_relocate_that_is_read() {
    let mut dropped = 0;
    for seed in 0..SEEDS {
        let Module { context, mut functions } = lowered(seed, Flavour::Scalars);
        let function = &mut functions[0];
        let cfg = Cfg::new(function);
        let reads =
            |user: Value, value: Value| function[user].call().is_some() && function[user].operands.contains(&value);
        let is_read = |&value: &Value| function.instructions().any(|user| reads(user, value));
        let from_call = |&value: &Value| {
            function.relocated(&cfg, value).is_some_and(|original| function[original].op == Op::StatepointResult)
        };
        let candidates: Vec<Value> = function.instructions().filter(from_call).filter(is_read).collect();
        if candidates.is_empty() {
            continue;
        }
        let relocate = Random(seed).pick(&candidates);
        let (statepoint, original) = (function[relocate].operands[0], function.relocated(&cfg, relocate).unwrap());
        let mut substitution = sidle_ir::edit::Substitution::default();
        substitution.replace(relocate, original);
        substitution.apply(function);
        let found = verify(&context, function);
        assert!(found.iter().any(|illegal| illegal.definition == original), "seed {seed}: {statepoint}");
        assert!(found.iter().all(|illegal| function[illegal.safepoint].is_statepoint()), "seed {seed}");
        dropped += 1;
    }
    assert!(dropped > SEEDS / 10);
}

#[test]
fn every_cycle_passes_a_limit_check_and_every_recursive_call_is_below_a_poll() {
    for seed in 0..SEEDS {
        let mut module = module(seed, Flavour::Everything);
        run_passes(&mut module, &[find_pass("place-safepoints").unwrap()]);
        let function = &module.functions[0];
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let is_poll = |value: &Value| function[*value].intrinsic() == Some(Intrinsic::Poll);
        let recurses =
            |value: &Value| function[*value].call().is_some_and(|call| call.callee == Callee::Direct(function.symbol));
        for call in function.instructions().filter(recurses) {
            let home = function[call].block.unwrap();
            let above = std::iter::successors(Some(home), |&block| dominators.parent(block));
            let earlier = |block: Block| function[block].instructions.iter().take_while(|&&value| value != call);
            assert!(above.flat_map(earlier).any(is_poll), "seed {seed}: {call}");
        }

        let is_check = |value: &Value| function[*value].intrinsic().is_some_and(Intrinsic::is_safepoint);
        let has_check = |block: Block| function[block].instructions.iter().any(is_check);
        let callee_checks = blocks_reached(function, &[function.entry()], has_check)
            .iter()
            .all(|&block| function[function.terminator(block)].op != Op::Return);
        let stops =
            |block: Block| has_check(block) || callee_checks && function[block].instructions.iter().any(recurses);
        for &block in &function.layout {
            assert!(
                !blocks_reached(function, function.successors(block), stops).contains(&block),
                "seed {seed}: {block}"
            );
        }
    }
}

fn blocks_reached(function: &Function, from: &[Block], stops: impl Fn(Block) -> bool) -> HashSet<Block> {
    let (mut reached, mut pending) = (HashSet::new(), from.to_vec());
    while let Some(block) = pending.pop() {
        if !stops(block) && reached.insert(block) {
            pending.extend(function.successors(block));
        }
    }
    reached
}
