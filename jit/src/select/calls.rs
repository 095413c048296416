//! Calls, and a function's own arguments and results.

use std::mem::offset_of;

use sidle_abi::artifact::Helper;
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::{Call, Callee, Value};

use super::memory::Place;
use super::{Hint, Selector};
use crate::lir::{Base, CallTarget, Op, Registers, Virtual, Virtuals};
use crate::registers::{CALLEE, Class, Convention, Passed};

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
        let returned = self.assign(Convention::results(), &words);
        self.store_overflow(returned.overflow);
        self.effect(Op::Return(returned.registers), &returned.values);
    }

    pub(super) fn call(&mut self, call: &Call) -> Virtuals {
        let data = &self.function[self.current];
        let result_type = super::result_type(data);
        if let Callee::Direct(symbol) = call.callee
            && let Some(hint) = Hint::named(&self.context.symbols[symbol].name)
        {
            return self.hint(hint, data.arguments());
        }
        if self.function.assembly(self.current).is_some() {
            let words: Virtuals = data.arguments().iter().flat_map(|&argument| self.leaves(argument)).collect();
            self.effect(Op::KeepAlive, &words);
            return Virtuals::new();
        }
        let (roots, start) = (self.gather_roots(), self.code.len());
        let results = if let Callee::Intrinsic(intrinsic) = call.callee {
            self.intrinsic(intrinsic, data.arguments(), result_type)
        } else {
            let mut words: Virtuals = data.arguments().iter().flat_map(|&argument| self.leaves(argument)).collect();
            let target = match call.callee {
                Callee::Direct(symbol) => CallTarget::Symbol(symbol),
                _ => {
                    words.push(self.scalar(data.operands[data.operands.len() - 1]));
                    CallTarget::Indirect
                }
            };
            if call.tail.is_some()
                && self.following.first().is_some_and(|&next| self.function[next].op == sidle_ir::Op::Return)
            {
                let passed = self.pass_arguments(target, &words);
                self.effect(Op::TailCall(target, passed.registers), &passed.values);
                return Virtuals::new();
            }
            let leaves_this_stack = matches!(target, CallTarget::Symbol(symbol) if !self.layout.is_defined(symbol));
            self.body.needs_stack_check |= !self.polled && !leaves_this_stack;
            let results = self.fresh_leaves(result_type);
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
        self.call_words(CallTarget::Helper(helper), arguments, &[result]);
        result
    }

    /// The address of an indirect target is the last of `arguments`.
    fn pass_arguments(&mut self, target: CallTarget, arguments: &[Virtual]) -> Assignment {
        self.open_reservation = None;
        let (arguments, address) = arguments.split_at(arguments.len() - usize::from(target == CallTarget::Indirect));
        let mut passed = self.assign(Convention::arguments(), arguments);
        passed.values.extend_from_slice(address);
        passed.registers.extend(address.iter().map(|_| CALLEE));
        self.store_overflow(std::mem::take(&mut passed.overflow));
        passed
    }

    pub(super) fn call_words(&mut self, target: CallTarget, arguments: &[Virtual], results: &[Virtual]) {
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

    fn store_overflow(&mut self, overflow: Vec<(Virtual, Place)>) {
        for (word, place) in overflow {
            self.store_word(&place, WORD as u8, word);
        }
    }

    fn load_overflow(&mut self, overflow: Vec<(Virtual, Place)>) {
        for (word, place) in overflow {
            self.load_word_into(word, &place, WORD as u8, false);
        }
    }
}
