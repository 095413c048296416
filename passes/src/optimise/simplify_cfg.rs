//! Tidies the control-flow graph and threads jumps: an edge that decides the test at the end of a small block gets a
//! copy of the block without the test (Mueller and Whalley, "Avoiding Conditional Branches by Code Replication", 1995).
//!
//! This is what removes the `Option` or the `bool` that an inlined function returns and its caller takes apart.

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::case_target;
use sidle_ir::{Block, Blocks, Context, Function, Op, Operands, Type, Value};
use smallvec::SmallVec;

use super::control::{Duplicator, can_redirect, tidy};
use super::dce::remove_dead_code;
use super::effects::can_duplicate;
use super::fold::fold;
use super::simplify::simplify;

/// Threading one test may show the outcome of the next, as for an `Option` inside a `Result`.
const MAX_THREADING_ROUNDS: usize = 4;
const MAX_COPIED_INSTRUCTIONS: usize = 12;
const MAX_PREDECESSORS: usize = 128;
/// How many blocks back a branch is looked for that tested the same thing.
const MAX_LOOK_BACK: usize = 4;

pub fn simplify_cfg(context: &Context, function: &mut Function) {
    tidy(function);
    if function.layout.len() == 1 {
        return;
    }
    for _ in 0..MAX_THREADING_ROUNDS {
        if !thread_jumps(context, function) {
            return;
        }
        simplify(context, function);
        remove_dead_code(context, function);
        tidy(function);
    }
}

/// Returns whether anything changed.
fn thread_jumps(context: &Context, function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut duplicator = Duplicator::new(&cfg);
    for &block in cfg.reverse_postorder() {
        if !is_candidate(context, function, &cfg, block, duplicator.predecessors(block).len()) {
            continue;
        }
        let mut groups: SmallVec<[(Block, Blocks); 2]> = SmallVec::new();
        for &from in duplicator.predecessors(block) {
            if !can_redirect(function, from, block) {
                continue;
            }
            let outcomes = earlier_outcomes(function, &duplicator, from, block);
            let Some(target) = known_target(context, function, from, block, &outcomes) else { continue };
            match groups.iter_mut().find(|(other, _)| *other == target) {
                Some((_, entries)) => entries.push(from),
                None => groups.push((target, [from][..].into())),
            }
        }
        for (target, entries) in groups {
            duplicator.duplicate(function, &[block], &entries, Some(target));
        }
    }
    duplicator.finish(function)
}

/// Threading through a loop's header would give the loop a second entry.
fn is_candidate(context: &Context, function: &Function, cfg: &Cfg, block: Block, predecessors: usize) -> bool {
    let body = &function[block].instructions[function.phis(block).len()..];
    (2..=MAX_PREDECESSORS).contains(&predecessors)
        && body.len() <= MAX_COPIED_INSTRUCTIONS
        && matches!(function[function.terminator(block)].op, Op::Branch | Op::Switch)
        && !cfg.heads_cycle(block)
        && body.iter().all(|&value| can_duplicate(context, &function[value]))
}

type Outcomes = SmallVec<[(Value, bool); MAX_LOOK_BACK]>;

/// The conditions that were tested on the only way to this edge.
fn earlier_outcomes(function: &Function, duplicator: &Duplicator, mut from: Block, mut to: Block) -> Outcomes {
    let mut outcomes = Outcomes::new();
    for _ in 0..MAX_LOOK_BACK {
        let branch = &function[function.terminator(from)];
        if matches!(branch.op, Op::Branch) && branch.blocks[0] != branch.blocks[1] {
            outcomes.push((branch.operands[0], branch.blocks[0] == to));
        }
        let &[earlier] = duplicator.predecessors(from) else { break };
        (from, to) = (earlier, from);
    }
    outcomes
}

/// Evaluates the block as it would run after `from`.
fn known_target(
    context: &Context,
    function: &mut Function,
    from: Block,
    block: Block,
    outcomes: &Outcomes,
) -> Option<Block> {
    let mut known: SmallVec<[(Value, Value); 8]> = SmallVec::new();
    for position in function.phis(block).len()..function[block].instructions.len() {
        let value = function[block].instructions[position];
        let mut operands: Operands = function[value].operands.clone();
        for operand in &mut operands {
            let data = &function[*operand];
            if data.is_phi() && data.block == block.into() {
                *operand = data.incoming_from(from)?;
            } else if let Some(&(_, result)) = known.iter().find(|(other, _)| other == operand) {
                *operand = result;
            }
            if let Some(&(_, outcome)) = outcomes.iter().find(|(condition, _)| condition == operand) {
                *operand = function.int(Type::I1, outcome.into());
            }
        }
        let (op, ty) = (&function[value].op, function[value].ty);
        if function[value].is_terminator() {
            return case_target(function, value, operands[0]);
        } else if let Some(folded) = fold(context, function, op, ty, &operands) {
            known.push((value, folded.into_value(function, ty)));
        } else if let Some(outcome) = repeated_comparison(function, op, &operands, outcomes) {
            known.push((value, function.int(Type::I1, outcome.into())));
        }
    }
    None
}

fn repeated_comparison(function: &Function, op: &Op, operands: &[Value], outcomes: &Outcomes) -> Option<bool> {
    let &Op::IntCompare(predicate) = op else { return None };
    outcomes.iter().find_map(|&(condition, outcome)| match function[condition].op {
        Op::IntCompare(earlier) if function[condition].operands[..] == *operands => {
            (earlier == predicate || earlier == predicate.negated()).then_some(outcome == (earlier == predicate))
        }
        _ => None,
    })
}
