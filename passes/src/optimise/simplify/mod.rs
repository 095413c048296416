//! One sweep, definitions before uses, that folds instructions and branches and puts the rest in a canonical form.

mod addresses;
mod aggregates;
mod arithmetic;
mod conditions;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, drop_dead_edges, remove_trivial_phis};
use sidle_ir::{BinaryOp, Block, Constant, Context, Function, Op, Type, Value, ValueData};

use super::control::fold_terminator;
use super::fold::{Folded, fold};

/// Each rewrite makes an instruction simpler, so this is only a backstop.
const MAX_REWRITES: usize = 8;

pub fn simplify(context: &Context, function: &mut Function) {
    aggregates::split_phis(context, function);
    let cfg = Cfg::new(function);
    let mut simplifier = Simplifier {
        context,
        block: function.entry(),
        edges_died: cfg.reverse_postorder().len() < function.layout.len(),
        function,
        cfg: &cfg,
        dead: EntitySet::new(),
        substitution: Substitution::default(),
        kept: Vec::new(),
        initialised: FxHashMap::default(),
    };
    for &block in cfg.reverse_postorder() {
        simplifier.visit_block(block);
    }
    let Simplifier { substitution, edges_died, .. } = simplifier;
    let cfg = if edges_died { drop_dead_edges(function) } else { cfg };
    remove_trivial_phis(function, &cfg, substitution);
}

struct Simplifier<'a> {
    context: &'a Context,
    function: &'a mut Function,
    cfg: &'a Cfg,
    edges_died: bool,
    /// The blocks that folded branches have cut off.
    dead: EntitySet<Block>,
    substitution: Substitution,
    block: Block,
    /// The current block's instructions so far.
    kept: Vec<Value>,
    /// What the immutable slots of new objects hold, by object and offset.
    initialised: FxHashMap<(Value, i64), Value>,
}

/// A simpler way to compute an instruction's result.
enum Rewrite {
    Same(Value),
    Instruction(Op, [Value; 2]),
    /// It has been changed in place.
    Edited,
}

fn binary(op: BinaryOp, left: Value, right: Value) -> Option<Rewrite> {
    Some(Rewrite::Instruction(Op::Binary(op), [left, right]))
}

impl Simplifier<'_> {
    fn visit_block(&mut self, block: Block) {
        self.block = block;
        let predecessors = self.cfg.predecessors(block);
        if !predecessors.is_empty() && !predecessors.iter().any(|&from| self.may_enter_from(from)) {
            self.dead.insert(block);
            return;
        }
        for position in 0..self.function[block].instructions.len() {
            self.visit(self.function[block].instructions[position]);
        }
        std::mem::swap(&mut self.function[block].instructions, &mut self.kept);
        self.kept.clear();
        self.edges_died |= fold_terminator(self.function, block);
    }

    fn may_enter_from(&self, from: Block) -> bool {
        if !self.cfg.is_reachable(from) || self.dead.contains(from) {
            return false;
        }
        let terminator = &self.function[self.function.terminator(from)];
        matches!(terminator.op, Op::Switch) || terminator.blocks.contains(&self.block)
    }

    fn visit(&mut self, value: Value) {
        for operand in &mut self.function[value].operands {
            *operand = self.substitution.resolve(*operand);
        }
        match self.improve(value) {
            Some(same) => {
                self.substitution.replace(value, same);
                self.function[value].block = None.into();
            }
            None => self.kept.push(value),
        }
    }

    /// Rewrites the instruction for as long as that helps. Returns the value that it equals, if there is one.
    fn improve(&mut self, value: Value) -> Option<Value> {
        for _ in 0..MAX_REWRITES {
            let data = &self.function[value];
            let ty = data.ty;
            if data.blocks.is_empty()
                && let Some(folded) = fold(self.context, self.function, &data.op, ty, &data.operands)
            {
                return Some(folded.into_value(self.function, ty));
            }
            match self.rewrite(value)? {
                Rewrite::Same(same) => return Some(same),
                Rewrite::Instruction(op, operands) => {
                    (self.function[value].op, self.function[value].operands) = (op, operands[..].into());
                }
                Rewrite::Edited => {}
            }
        }
        None
    }

    fn rewrite(&mut self, value: Value) -> Option<Rewrite> {
        let data = &self.function[value];
        match (&data.op, &data.operands[..]) {
            (Op::Phi, _) => self.only_input(value).map(Rewrite::Same),
            (&Op::Binary(op), &[left, right]) => self.rewrite_binary(value, op, left, right),
            (&Op::Cast(op), &[operand]) => self.rewrite_cast(value, op, operand),
            (&Op::IntCompare(predicate), _) => self.rewrite_comparison(value, predicate),
            (Op::Select, _) => self.rewrite_select(value),
            (Op::Branch, &[condition]) => self.rewrite_branch(value, condition),
            (Op::Switch, _) => self.rewrite_switch(value),
            (Op::Gep { .. }, _) => self.rewrite_gep(value),
            (Op::Call(_), _) => self.rewrite_call(value),
            (&Op::Load(access), &[pointer]) => self.forward_initial_value(value, access, pointer),
            (&Op::Store(access), &[stored, pointer]) => {
                self.note_initial_value(access, stored, pointer);
                None
            }
            _ => None,
        }
    }

    /// The one value that a phi merges over the edges that are left. Poison may stand for anything that is available
    /// everywhere.
    fn only_input(&self, phi: Value) -> Option<Value> {
        let function = &*self.function;
        let live = || function[phi].incoming().filter(|&(from, input)| input != phi && self.may_enter_from(from));
        let is_poison = |input| function.as_constant(input) == Some(&Constant::Poison);
        let forward = live().filter(|&(from, _)| !self.cfg.is_retreating(from, self.block));
        let (_, only) = forward.min_by_key(|&(_, input)| is_poison(input))?;
        let everywhere = matches!(function[only].op, Op::Constant(_) | Op::Parameter(_));
        live().all(|(_, input)| input == only || everywhere && is_poison(input)).then_some(only)
    }

    /// Computes something just before `user`.
    fn emit(&mut self, user: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        let data = ValueData::new(op, ty, operands).with_origin(&self.function[user]);
        let value = self.function.create(self.block, data);
        self.visit(value);
        self.substitution.resolve(value)
    }

    fn fold_to_constant(&mut self, op: &Op, ty: Type, operands: &[Value]) -> Option<Value> {
        match fold(self.context, self.function, op, ty, operands)? {
            Folded::Constant(constant) => Some(self.function.constant(ty, constant)),
            Folded::Value(_) => None,
        }
    }

    fn is_constant(&self, value: Value) -> bool {
        self.function.as_constant(value).is_some()
    }
}
