//! The shape of blocks, and the rules of terminators, phis and landing pads.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::{Checker, Verdict, constants, is_data, operations, require, require_type};
use crate::{Block, Blocks, Constant, Op, Type, Value, ValueData};

/// The distinct predecessors of each block, reachable or not.
pub type Predecessors = SecondaryMap<Block, Blocks>;

impl Checker<'_> {
    /// Checks what the control-flow analyses rely on.
    pub(super) fn check_blocks(&mut self) {
        let function = self.function;
        let mut laid_out = EntitySet::with_capacity(function.blocks.len());
        if function.layout.is_empty() || !function.layout.iter().all(|&block| laid_out.insert(block)) {
            return self.report_on_function("the layout must list each block once, and at least one".into());
        }
        if !function.parameters.iter().map(|&value| &function[value].ty).eq(&self.signature.parameters) {
            self.report_on_function("the parameters differ from the signature's".into());
        }
        let mut placed = EntitySet::with_capacity(function.values.len());
        for &block in &function.layout {
            if function[block].instructions.is_empty() {
                let message = format!("block {} is empty", self.text().block(block));
                self.report_on_function(message);
            }
            for (position, &value) in function[block].instructions.iter().enumerate() {
                let verdict = match placed.insert(value) {
                    true => self.check_placement(block, position, &laid_out),
                    false => Err("the instruction is listed twice".into()),
                };
                verdict.unwrap_or_else(|message| self.report(value, message));
            }
        }
    }

    fn check_placement(&self, block: Block, position: usize, laid_out: &EntitySet<Block>) -> Verdict {
        let function = self.function;
        let instructions = &function[block].instructions;
        let data = &function[instructions[position]];
        require!(data.block.expand() == Some(block), "the instruction does not name the block that lists it");
        require!(!matches!(data.op, Op::Parameter(_) | Op::Constant(_)), "a parameter or constant is in a block");
        match position + 1 == instructions.len() {
            true => require!(data.is_terminator(), "a block must end with a terminator, such as `br` or `ret`"),
            false => require!(!data.is_terminator(), "a terminator must be the last instruction of its block"),
        }
        if matches!(data.op, Op::Phi | Op::LandingPad { .. }) {
            let follows_phis = position == 0 || function[instructions[position - 1]].is_phi();
            require!(follows_phis, "only phis may come before a phi or a landing pad in its block");
        }
        require!(data.blocks.iter().all(|&other| laid_out.contains(other)), "it names a block that was removed");
        require!(data.is_phi() || !data.blocks.contains(&function.entry()), "nothing may jump to the entry block");
        require!(data.operands.iter().all(|&operand| function.values.is_valid(operand)), "an operand does not exist");
        let location = data.location.expand();
        require!(location.is_none_or(|location| function.locations.is_valid(location)), "its location does not exist");
        Ok(())
    }

    pub(super) fn check_instructions(&mut self) {
        let function = self.function;
        let mut predecessors = Predecessors::with_capacity(function.blocks.len());
        for &block in &function.layout {
            for &successor in function.successors(block) {
                if predecessors[successor].last() != Some(&block) {
                    predecessors[successor].push(block);
                }
            }
        }
        let mut checked_constants = EntitySet::with_capacity(function.values.len());
        let mut unmatched = SecondaryMap::new();
        for value in function.instructions() {
            let data = &function[value];
            let verdict = self.check_constants(data, &mut checked_constants).and_then(|()| match data.op {
                Op::Phi => self.check_phi(value, &predecessors, &mut unmatched),
                Op::Call(ref call) => self.check_call(data, call),
                Op::Relocate { base, derived } => self.check_relocate(data, [base, derived], &predecessors),
                Op::StatepointResult => self.check_statepoint_result(data),
                Op::LandingPad { cleanup } => self.check_landing_pad(data, cleanup, &predecessors),
                _ if data.is_terminator() => self.check_terminator(data),
                _ => operations::check_instruction(self.context, function, data),
            });
            verdict.unwrap_or_else(|message| self.report(value, message));
        }
    }

    fn check_constants(&self, data: &ValueData, checked: &mut EntitySet<Value>) -> Verdict {
        for &operand in &data.operands {
            let ValueData { op, ty, .. } = &self.function[operand];
            require!(*ty != Type::Void, "an operand has no value");
            if let Op::Constant(constant) = op
                && checked.insert(operand)
            {
                constants::check(self.context, *ty, constant)?;
            }
        }
        Ok(())
    }

    /// `unmatched` marks the predecessors that this phi has yet to name, which keeps a wide phi linear.
    fn check_phi(
        &mut self,
        phi: Value,
        predecessors: &Predecessors,
        unmatched: &mut SecondaryMap<Block, Option<Value>>,
    ) -> Verdict {
        let data = &self.function[phi];
        require!(is_data(data.ty), "a phi cannot merge tokens or `void`");
        require!(data.operands.len() == data.blocks.len(), "a phi needs one value for each of its blocks");
        let predecessors = &predecessors[data.block.unwrap()];
        predecessors.iter().for_each(|&from| unmatched[from] = Some(phi));
        for (from, input) in data.incoming() {
            let expected = unmatched[from].take() == Some(phi);
            require!(
                expected,
                "{} is not a predecessor of the phi's block, or is named twice",
                self.text().block(from)
            );
            require_type(self.context, "each input of the phi", self.function[input].ty, data.ty)?;
        }
        match predecessors.iter().find(|&&from| unmatched[from] == Some(phi)) {
            Some(&missing) => Err(format!("the phi has no value for its predecessor {}", self.text().block(missing))),
            None => Ok(()),
        }
    }

    fn check_landing_pad(&self, data: &ValueData, cleanup: bool, predecessors: &Predecessors) -> Verdict {
        let (function, block) = (self.function, data.block.unwrap());
        require!(data.ty != Type::Void, "a landing pad cannot be `void`");
        require!(cleanup || !data.operands.is_empty(), "a landing pad needs a clause or `cleanup`");
        require!(data.operands.iter().all(|&it| function.as_constant(it).is_some()), "a clause must be a constant");
        for &from in &predecessors[block] {
            let jump = &function[function.terminator(from)];
            let unwinds = jump.call().is_some() && jump.blocks[0] != block;
            require!(unwinds, "only the unwind edge of an `invoke` may lead to a landing pad");
        }
        Ok(())
    }

    fn check_terminator(&self, data: &ValueData) -> Verdict {
        let (context, function) = (self.context, self.function);
        require_type(context, "a terminator", data.ty, Type::Void)?;
        match (&data.op, &data.operands[..], data.blocks.len()) {
            (Op::Jump, [], 1) | (Op::Unreachable, [], 0) | (Op::Resume, [_], 0) => Ok(()),
            (Op::Branch, &[condition], 2) => require_type(context, "the condition", function[condition].ty, Type::I1),
            (Op::Return, [] | [_], 0) => {
                let returned = data.operands.first().map_or(Type::Void, |&result| function[result].ty);
                require_type(context, "what the function returns", returned, self.signature.result)
            }
            (Op::IndirectBranch, &[address], _) => {
                require!(function[address].ty.is_pointer(), "the address must be a pointer");
                Ok(())
            }
            (Op::Switch, [scrutinee, cases @ ..], blocks) if blocks == cases.len() + 1 => {
                self.check_cases(function[*scrutinee].ty, cases)
            }
            _ => Err("wrong number of operands or blocks".into()),
        }
    }

    fn check_cases(&self, ty: Type, cases: &[Value]) -> Verdict {
        require!(ty.int_bits().is_some(), "a switch needs an integer");
        let mut seen = FxHashSet::default();
        for &case in cases {
            require_type(self.context, "each case", self.function[case].ty, ty)?;
            let constant = self.function.as_constant(case);
            require!(matches!(constant, Some(Constant::Int(_) | Constant::Opaque(_))), "a case must be a number");
            require!(seen.insert(constant), "the switch has two cases for one value");
        }
        Ok(())
    }
}
