//! Calls, and a function's own arguments and results.

use std::mem::offset_of;

use sidle_abi::artifact::Helper;
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::{Call, Callee, Value};

use super::memory::Place;
use super::{Hint, Selector};
use crate::lir::{Base, Op, Registers, Virtual, Virtuals};
use crate::registers::{CALLEE, Class, Convention, Passed};
use crate::target::Target;

/// The words of a call that go in registers, and those that go through the thread context.
#[derive(Default)]
struct Assignment {
    values: Virtuals,
    registers: Registers,
    overflow: Vec<(Virtual, Place)>,
}

impl Selector<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let mut words = Virtuals::new();
        for &parameter in &self.function.parameters {
            self.leaves[parameter] = self.fresh_leaves(self.function[parameter].ty);
            words.extend_from_slice(&self.leaves[parameter]);
        }
        let received = self.assign(Convention::arguments(), &words);
        self.push(Op::Enter(received.registers), &received.values, &[]);
        self.load_overflow(received.overflow);
    }

    pub(super) fn return_results(&mut self, result: Option<Value>) {
        let words = result.map(|result| self.leaves(result)).unwrap_or_default();
        let returned = self.send(Convention::results(), &words);
        self.effect(Op::Return(returned.registers), &returned.values);
    }

    pub(super) fn call(&mut self, call: &Call) -> Virtuals {
        let data = &self.function[self.current];
        if let Some(hint) = Hint::named(self.context.callee_name(data)) {
            return self.hint(hint, data.arguments());
        }
        let mut words: Virtuals = data.arguments().iter().flat_map(|&argument| self.leaves(argument)).collect();
        if self.function.assembly(self.current).is_some() {
            self.effect(Op::KeepAlive, &words);
            return Virtuals::new();
        }
        let (roots, start) = (self.gather_roots(), self.code.len());
        let results = if let Callee::Intrinsic(intrinsic) = call.callee {
            self.intrinsic(intrinsic, data.arguments(), &words)
        } else {
            let target = data.direct_callee().map(Target::Symbol);
            if target.is_none() {
                words.push(self.scalar(data.operands[data.operands.len() - 1]));
            }
            if call.tail.is_some()
                && self.following.first().is_some_and(|&next| self.function[next].op == sidle_ir::Op::Return)
            {
                let passed = self.pass_arguments(target, &words);
                self.effect(Op::TailCall(target, passed.registers), &passed.values);
                return Virtuals::new();
            }
            let leaves_this_stack = data.direct_callee().is_some_and(|symbol| !self.layout.is_defined(symbol));
            self.body.needs_stack_check |= !self.polled && !leaves_this_stack;
            let results = self.fresh_leaves(data.result_type());
            self.call_words(target, &words, &results);
            results
        };
        if let Some(safepoint) = self.code[start..].iter().position(|selected| selected.op.has_stack_map()) {
            self.attach_roots(start + safepoint, roots);
        }
        results
    }

    pub(super) fn call_helper(&mut self, helper: Helper, arguments: &[Virtual], result: Class) -> Virtual {
        let result = self.fresh(result);
        self.call_words(Some(Target::Helper(helper)), arguments, &[result]);
        result
    }

    pub(super) fn call_for_effect(&mut self, helper: Helper, arguments: &[Virtual]) {
        self.call_words(Some(Target::Helper(helper)), arguments, &[]);
    }

    /// The address of an indirect target is the last of `arguments`.
    fn pass_arguments(&mut self, target: Option<Target>, arguments: &[Virtual]) -> Assignment {
        self.open_reservation = None;
        let (arguments, address) = arguments.split_at(arguments.len() - usize::from(target.is_none()));
        let mut passed = self.send(Convention::arguments(), arguments);
        passed.values.extend_from_slice(address);
        passed.registers.extend(address.iter().map(|_| CALLEE));
        passed
    }

    fn call_words(&mut self, target: Option<Target>, arguments: &[Virtual], results: &[Virtual]) {
        let passed = self.pass_arguments(target, arguments);
        let returned = self.assign(Convention::results(), results);
        let safepoint = self.function[self.current].is_statepoint();
        let call = Op::Call { target, arguments: passed.registers, results: returned.registers, safepoint };
        self.push(call, &returned.values, &passed.values);
        self.load_overflow(returned.overflow);
    }

    fn assign(&self, mut convention: Convention, words: &[Virtual]) -> Assignment {
        let mut assignment = Assignment::default();
        for &word in words {
            match convention.pass(self.body.class(word)) {
                Passed::InRegister(register) => {
                    assignment.values.push(word);
                    assignment.registers.push(register);
                }
                Passed::InContext(index) => {
                    let offset = offset_of!(ThreadContext, extra_words) + index * WORD;
                    assignment.overflow.push((word, Place::new(Base::Context, &[]).plus(offset as i32)));
                }
            }
        }
        assignment
    }

    /// Assigns the words, and stores those that go through the thread context.
    fn send(&mut self, convention: Convention, words: &[Virtual]) -> Assignment {
        let assignment = self.assign(convention, words);
        assignment.overflow.iter().for_each(|(word, place)| self.store_word(place, WORD as u8, *word));
        assignment
    }

    fn load_overflow(&mut self, overflow: Vec<(Virtual, Place)>) {
        for (word, place) in overflow {
            self.load_word_into(word, &place, WORD as u8, false);
        }
    }
}
