//! Calls, and a function's own arguments and results.

use std::mem::offset_of;

use sidle_abi::artifact::Helper;
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::{Attributes, Call, Value};

use super::memory::Place;
use super::{Hint, Selector};
use crate::lir::{Base, Immediate, Op, Registers, Virtual, VirtualData, Virtuals};
use crate::registers::{CALLEE, Class, Convention, Passed};
use crate::target::{Callee, Target};

/// The words of a call that go in registers, and those that go through the thread context.
#[derive(Default)]
struct Assignment {
    values: Virtuals,
    registers: Registers,
    overflow: Vec<(Virtual, Place)>,
}

/// Where the list of a call's variable arguments goes, since the callee cannot tell how many come before it.
fn list_place() -> Place {
    Place::new(Base::Context, &[]).plus(offset_of!(ThreadContext, variable_arguments) as i32)
}

impl Selector<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let mut words = Virtuals::new();
        for &parameter in &self.function.parameters {
            self.leaves[parameter] = self.fresh_leaves(self.function[parameter].ty);
            words.extend_from_slice(&self.leaves[parameter]);
        }
        let list = self.context.function_has(self.function.symbol, Attributes::has_list).then(|| words.pop()).flatten();
        let mut received = self.assign(Convention::arguments(), &words);
        received.overflow.extend(list.map(|list| (list, list_place())));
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
        let words: Virtuals = data.arguments().iter().flat_map(|&argument| self.leaves(argument)).collect();
        if self.function.assembly(self.current).is_some() {
            self.effect(Op::KeepAlive, &words);
            return Virtuals::new();
        }
        let (roots, start) = (self.gather_roots(), self.code.len());
        let is_tail_call = call.tail.is_some()
            && self.following.first().is_some_and(|&next| self.function[next].op == sidle_ir::Op::Return);
        let results = if let Some(intrinsic) = data.intrinsic() {
            self.intrinsic(intrinsic, data.arguments(), &words)
        } else if let Some(symbol) = self.c_callee().filter(|_| !is_tail_call)
            && let Some(results) = self.call_c_inline(call, symbol, &words)
        {
            results
        } else {
            self.call_function(call, words, is_tail_call)
        };
        if let Some(safepoint) = self.code[start..].iter().position(|selected| selected.op.has_stack_map()) {
            self.attach_roots(start + safepoint, roots);
        }
        results
    }

    fn call_function(&mut self, call: &Call, mut words: Virtuals, is_tail_call: bool) -> Virtuals {
        let data = &self.function[self.current];
        if self.context.call_has(call, Attributes::has_list)
            && let Some(list) = words.pop()
        {
            self.store_word(&list_place(), WORD as u8, list);
        }
        let (callee, address) = self.callee(call, is_tail_call);
        let passed = self.pass_arguments(&words, address);
        if is_tail_call {
            self.effect(Op::TailCall(callee, passed.registers), &passed.values);
            return Virtuals::new();
        }
        let leaves_this_stack = data.direct_callee().is_some_and(|symbol| !self.layout.is_defined(symbol));
        self.body.needs_stack_check |= !self.polled && !leaves_this_stack;
        let results = self.fresh_leaves(data.result_type());
        self.call_words(callee, passed, &results);
        results
    }

    /// With its address, unless it is direct.
    fn callee(&mut self, call: &Call, is_tail_call: bool) -> (Callee, Option<Virtual>) {
        let data = &self.function[self.current];
        if let Some(symbol) = self.c_callee() {
            let constant = Some(Immediate { symbol: Some(symbol), bits: 0 });
            let address = self.body.virtuals.push(VirtualData { class: Class::Int, constant });
            return (Callee::Adapted { adapter: self.adapter(call, is_tail_call) }, Some(address));
        }
        let callee = match data.direct_callee() {
            Some(symbol) => return (Callee::Direct(Target::Symbol(symbol)), None),
            None if self.context.calls_only_itself => Callee::Indirect,
            None if call.attributes.goes_to_c() => Callee::Adapted { adapter: self.adapter(call, is_tail_call) },
            None => Callee::Any { adapter: self.adapter(call, is_tail_call) },
        };
        (callee, Some(self.scalar(data.operands[data.operands.len() - 1])))
    }

    pub(super) fn call_helper(&mut self, helper: Helper, arguments: &[Virtual], result: Class) -> Virtual {
        let (result, passed) = (self.fresh(result), self.pass_arguments(arguments, None));
        self.call_words(Callee::Direct(Target::Helper(helper)), passed, &[result]);
        result
    }

    pub(super) fn call_for_effect(&mut self, helper: Helper, arguments: &[Virtual]) {
        let passed = self.pass_arguments(arguments, None);
        self.call_words(Callee::Direct(Target::Helper(helper)), passed, &[]);
    }

    fn pass_arguments(&mut self, arguments: &[Virtual], address: Option<Virtual>) -> Assignment {
        self.open_reservation = None;
        let mut passed = self.send(Convention::arguments(), arguments);
        passed.values.extend(address);
        passed.registers.extend(address.map(|_| CALLEE));
        passed
    }

    fn call_words(&mut self, callee: Callee, passed: Assignment, results: &[Virtual]) {
        let returned = self.assign(Convention::results(), results);
        let safepoint = self.function[self.current].is_statepoint();
        let call = Op::Call { callee, arguments: passed.registers, results: returned.registers, safepoint };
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
