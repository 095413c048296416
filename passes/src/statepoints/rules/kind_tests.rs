//! A dynamic language tests an object's layout or tag before it sets a field. So a store that does not suit the object is no
//! mistake if it is behind such a test, since it may be for another kind of object and never run.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use sidle_ir::{Block, Callee, Intrinsic, Op, Value, ValueData};

use super::Body;
use crate::statepoints::addresses::always_leads_to;
use crate::statepoints::callees::Callees;

/// How many values are followed from one object. Beyond that, every store may be behind a test.
const MAX_STEPS: usize = 256;

pub struct KindTests<'a> {
    body: &'a Body<'a>,
    callees: &'a Callees,
    users: SecondaryMap<Value, Vec<Value>>,
}

impl<'a> KindTests<'a> {
    pub fn new(body: &'a Body, callees: &'a Callees) -> KindTests<'a> {
        let mut users = SecondaryMap::<Value, Vec<Value>>::new();
        for user in body.instructions() {
            body.function[user].operands.iter().for_each(|&operand| users[operand].push(user));
        }
        KindTests { body, callees, users }
    }

    /// Whether the object's kind may decide if the access runs.
    pub fn guard(&self, object: Value, access: Value) -> bool {
        let function = self.body.function;
        let asks_kind = |&it: &Value| matches!(function[it].intrinsic(), Some(Intrinsic::Layout | Intrinsic::Tag));
        let mut pending: Vec<Value> = self.users[object].iter().copied().filter(asks_kind).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            if seen.len() > MAX_STEPS || self.may_prevent(value, object, access) {
                return true;
            }
            pending.extend(&self.users[value]);
            // A simple front end keeps the answer in a local.
            if let Some((_, local)) = function[value].stored_and_pointer() {
                pending.extend(self.users[local].iter().filter(|&&it| matches!(function[it].op, Op::Load(_))));
            }
        }
        false
    }

    /// Whether the instruction comes before the access, and is a branch that may avoid it or a call that may not return.
    fn may_prevent(&self, test: Value, object: Value, access: Value) -> bool {
        let Body { function, cfg, .. } = *self.body;
        let [from, to] = [test, access].map(|value| function[value].block.unwrap());
        let may_not_return = |data: &ValueData| match data.callee() {
            Some(Callee::Direct(symbol)) => !self.callees.is_declared(symbol),
            callee => callee == Some(Callee::Indirect),
        };
        if from == to {
            let first = function[to].instructions.iter().find(|&&it| it == test || it == access);
            return first == Some(&test) && may_not_return(&function[test]);
        }
        let may_stop = |block: &Block| function[*block].instructions.iter().any(|&it| may_not_return(&function[it]));
        let sides = &function[test].blocks;
        let is_fork = function[test].is_terminator()
            && (sides.iter().filter(|&&side| side != to).any(may_stop)
                || !always_leads_to(function, from, object, |block| block == to));
        cfg.rank(from) < cfg.rank(to) && (is_fork || may_not_return(&function[test]))
    }
}
