//! Turns a branch that only picks between cheap integers into selects, which cannot be mispredicted: if-conversion
//! (Allen, Kennedy, Porterfield and Warren, "Conversion of Control Dependence to Data Dependence", 1983).

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::jump_to;
use sidle_ir::{BinaryOp, Block, CastOp, Context, Function, Op, Type, Value, ValueData};

use super::tidy;

/// The selects, and the instructions of both arms, that may replace one branch.
const MAX_INSTRUCTIONS: usize = 3;

pub fn form_selects(_: &Context, function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &block in cfg.reverse_postorder() {
        if let Some(diamond) = Diamond::find(function, &cfg, block).filter(|diamond| diamond.is_cheap(function)) {
            diamond.flatten(function);
            changed = true;
        }
    }
    if changed {
        tidy(function);
    }
}

struct Diamond {
    top: Block,
    /// The blocks from which the true and the false side reach the join. One of them may be `top`.
    sides: [Block; 2],
    join: Block,
}

impl Diamond {
    fn find(function: &Function, cfg: &Cfg, top: Block) -> Option<Diamond> {
        let branch = &function[function.terminator(top)];
        let (Op::Branch, &[if_true, if_false]) = (&branch.op, &branch.blocks[..]) else { return None };
        let follow = |arm: Block| match function.successors(arm) {
            &[next] if cfg.predecessors(arm) == [top] && matches!(function[function.terminator(arm)].op, Op::Jump) => {
                (arm, next)
            }
            _ => (top, arm),
        };
        let ((true_side, join), (false_side, other_join)) = (follow(if_true), follow(if_false));
        let is_diamond = join == other_join && true_side != false_side && !cfg.is_retreating(top, join);
        is_diamond.then_some(Diamond { top, sides: [true_side, false_side], join })
    }

    fn arm_instructions(&self, function: &Function) -> Vec<Value> {
        let arms = self.sides.iter().filter(|&&side| side != self.top);
        arms.flat_map(|&arm| &function[arm].instructions)
            .copied()
            .filter(|&value| !function[value].is_terminator())
            .collect()
    }

    fn inputs(&self, phi: &ValueData) -> [Value; 2] {
        self.sides.map(|side| phi.incoming_from(side).expect("a phi has an input for each predecessor"))
    }

    /// The machine has no select for floats, and a select of references would make a load wait for the condition.
    fn is_cheap(&self, function: &Function) -> bool {
        use BinaryOp::*;
        let is_quick = |&value: &Value| {
            matches!(
                function[value].op,
                Op::Binary(Add | Sub | And | Or | Xor | Shl | LShr | AShr) | Op::Cast(CastOp::ZExt)
            )
        };
        let arms = self.arm_instructions(function);
        let phis = function.phis(self.join).iter().map(|&phi| &function[phi]);
        let mut selected = phis.filter(|phi| self.inputs(phi)[0] != self.inputs(phi)[1]);
        arms.iter().all(is_quick)
            && arms.len() + selected.clone().count() <= MAX_INSTRUCTIONS
            && selected.all(|phi| phi.ty.int_bits().is_some() && phi.ty != Type::I1)
    }

    fn flatten(&self, function: &mut Function) {
        let branch = function[self.top].instructions.pop().expect("a finished block has a terminator");
        for value in self.arm_instructions(function) {
            function[value].block = self.top.into();
            function[self.top].instructions.push(value);
        }
        for arm in self.sides.into_iter().filter(|&side| side != self.top) {
            function[arm].instructions = vec![function.terminator(arm)];
        }
        for phi in function.phis(self.join).to_vec() {
            let [if_true, if_false] = self.inputs(&function[phi]);
            let operands = [function[branch].operands[0], if_true, if_false];
            let select = ValueData::new(Op::Select, function[phi].ty, &operands).with_origin(&function[branch]);
            let merged = if if_true == if_false { if_true } else { function.append(self.top, select) };
            let others = function[phi].incoming().filter(|(from, _)| !self.sides.contains(from));
            (function[phi].blocks, function[phi].operands) = others.chain([(self.top, merged)]).unzip();
        }
        function[self.top].instructions.push(branch);
        jump_to(function, self.top, self.join);
    }
}
