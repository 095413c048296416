//! Follows the value of each landing pad to its `resume`, which becomes a throw of what that pad caught.
//!
//! clang and rustc take the value apart, keep the parts in allocas or phis, and put it together again. Each such part gets a
//! *shadow*: the thrown reference. So a cleanup may allocate, and may throw and catch something else meanwhile.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::analysis::{Cfg, reachable};
use sidle_ir::edit::{Substitution, Variable, Variables};
use sidle_ir::{Block, Constant, Context, Function, Op, Symbol, Type, Value, ValueData};

use super::{TERMINATE, cut_off_with};
use crate::statepoints::Violation;

pub struct PadValues {
    /// For each pad, each value that is made from one, and each alloca that holds such a value: one of those pads.
    sources: SecondaryMap<Value, Option<Value>>,
    /// For each address in an alloca that is only loaded from and stored to: that alloca.
    slots: SecondaryMap<Value, Option<Value>>,
}

impl PadValues {
    /// The function must have no unreachable block.
    pub fn find(context: &Context, function: &Function) -> PadValues {
        let mut values = PadValues { sources: SecondaryMap::new(), slots: private_slots(context, function) };
        let mut flows_to: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        for value in function.instructions() {
            values.flows(function, value).into_iter().for_each(|(from, to)| flows_to[from].push(to));
        }
        let pads = function.layout.iter().filter_map(|&block| function.landing_pad(block));
        let mut pending: Vec<(Value, Value)> = pads.map(|pad| (pad, pad)).collect();
        while let Some((value, pad)) = pending.pop() {
            if values.sources[value].is_none() {
                values.sources[value] = Some(pad);
                pending.extend(flows_to[value].iter().map(|&next| (next, pad)));
            }
        }
        values
    }

    /// What the instruction only passes on, and to where.
    fn flows(&self, function: &Function, value: Value) -> Vec<(Value, Value)> {
        let data = &function[value];
        let passed = match data.op {
            Op::Phi | Op::Freeze | Op::ExtractValue { .. } | Op::InsertValue { .. } => &data.operands[..],
            Op::Select => &data.operands[1..],
            Op::Load(_) => return Vec::from_iter(self.slots[data.operands[0]].map(|slot| (slot, value))),
            Op::Store(_) => {
                return Vec::from_iter(self.slots[data.operands[1]].map(|slot| (data.operands[0], slot)));
            }
            _ => &[],
        };
        passed.iter().map(|&operand| (operand, value)).collect()
    }

    /// The pad that an SSA value is made from.
    fn source(&self, function: &Function, value: Value) -> Option<Value> {
        self.sources[value].filter(|_| !matches!(function[value].op, Op::Alloca { .. }))
    }

    /// An error for each pad whose value does more than go to a `resume`.
    pub fn other_uses(&self, context: &Context, function: &Function) -> Vec<Violation> {
        let (mut refused, mut reported) = (Vec::new(), EntitySet::new());
        for (user, data) in function.instructions().map(|user| (user, &function[user])) {
            if matches!(data.op, Op::Resume | Op::Relocate { .. }) || context.callee_name(data) == TERMINATE {
                continue;
            }
            let used = data.operands.iter().filter_map(|&it| Some((it, self.source(function, it)?)));
            let is_passed_on = |operand: Value| match data.op {
                Op::Phi => true,
                _ => self.flows(function, user).iter().any(|&(from, _)| from == operand),
            };
            for (_, pad) in used.filter(|&(operand, pad)| !is_passed_on(operand) && reported.insert(pad)) {
                let line = data.position.line;
                refused.push(Violation {
                    position: function[pad].position,
                    message: format!("a landing pad's value may only go to `resume`, but line {line} uses it"),
                    help: "every pad catches everything: call `@sidle_caught` for what was thrown, and test that"
                        .into(),
                });
            }
        }
        refused
    }

    /// Leaves the pads with no users but relocates. `throw` is present if the function has a `resume`.
    pub fn replace(self, function: &mut Function, throw: Option<Symbol>) {
        let parts: Vec<Value> = function.instructions().filter(|&it| self.source(function, it).is_some()).collect();
        let mut shadows = Shadows { values: &self, of: FxHashMap::default(), in_slots: Default::default() };
        let mut variables = Variables::default();
        if let Some(throw) = throw {
            shadows.throw_at_resumes(function, &mut variables, &parts, throw);
        }
        let (mut gone, mut zeroes) = (EntitySet::new(), Substitution::default());
        for user in function.instructions().collect::<Vec<_>>() {
            let is_part = |function: &Function, at: usize| self.source(function, function[user].operands[at]).is_some();
            if matches!(function[user].op, Op::Store(_)) && is_part(function, 0) {
                gone.insert(user);
            }
            for at in 0..function[user].operands.len() {
                if is_part(function, at) && !matches!(function[user].op, Op::Relocate { .. }) {
                    function[user].operands[at] = zero_like(function, function[user].operands[at]);
                }
            }
        }
        for part in parts {
            if !function[part].is_landing_pad() {
                zeroes.replace(part, zero_like(function, part));
            }
        }
        function.retain_instructions(|value, _| !gone.contains(value));
        zeroes.apply(function);
        variables.place_phis(function);
    }
}

fn zero_like(function: &mut Function, value: Value) -> Value {
    function.constant(function[value].ty, Constant::zero(function[value].ty))
}

fn private_slots(context: &Context, function: &Function) -> SecondaryMap<Value, Option<Value>> {
    let mut handed_on = Vec::new();
    for data in function.instructions().map(|value| &function[value]) {
        handed_on.extend_from_slice(match data.op {
            Op::Load(_) | Op::Gep { .. } => &[],
            Op::Store(_) => &data.operands[..1],
            _ if context.callee_name(data).starts_with("llvm.lifetime.") => &[],
            _ => &data.operands,
        });
    }
    let offset_from = |it: Value| &function[it].operands[..usize::from(matches!(function[it].op, Op::Gep { .. }))];
    let (handed_on, mut slots) = (reachable(handed_on, offset_from), SecondaryMap::new());
    for value in Cfg::new(function).instructions(function) {
        slots[value] = match function[value].op {
            Op::Alloca { .. } if !handed_on.contains(value) => Some(value),
            _ => offset_from(value).first().and_then(|&base| slots[base]),
        };
    }
    slots
}

struct Shadows<'a> {
    values: &'a PadValues,
    of: FxHashMap<Value, Value>,
    /// The shadow of what each alloca was given last.
    in_slots: FxHashMap<Value, Variable>,
}

impl Shadows<'_> {
    fn throw_at_resumes(&mut self, function: &mut Function, variables: &mut Variables, parts: &[Value], throw: Symbol) {
        let phis: Vec<Value> = parts.iter().copied().filter(|&part| function[part].is_phi()).collect();
        for &phi in &phis {
            let (block, data) = (function[phi].block.unwrap(), function[phi].clone());
            let shadow = function.create(block, ValueData { ty: Type::REF, ..data });
            function[block].instructions.insert(0, shadow);
            self.of.insert(phi, shadow);
        }
        for &block in Cfg::new(function).reverse_postorder() {
            self.shadow_block(function, variables, block);
            let last = function.terminator(block);
            if function[last].op == Op::Resume {
                // One that is given no pad's value throws what was caught last.
                let thrown = self.of.get(&function[last].operands[0]).copied();
                let caught = ValueData::caught().with_origin(&function[last]);
                let thrown = thrown.unwrap_or_else(|| function.insert_before_terminator(block, caught));
                cut_off_with(function, block, function[block].instructions.len() - 1, throw, &[thrown]);
            }
        }
        for phi in phis {
            let inputs = function[phi].operands.clone();
            function[self.of[&phi]].operands = inputs.iter().map(|&input| self.or_null(function, input)).collect();
        }
    }

    fn shadow_block(&mut self, function: &mut Function, variables: &mut Variables, block: Block) {
        for value in std::mem::take(&mut function[block].instructions) {
            function[block].instructions.push(value);
            let is_part = self.values.source(function, value).is_some();
            let (data, operands) = (function[value].clone(), function[value].operands.clone());
            let shadow = match data.op {
                Op::Store(_) => {
                    if let Some(&stored) = self.of.get(&operands[0])
                        && let Some(slot) = self.variable(variables, operands[1])
                    {
                        variables.write(slot, block, stored);
                    }
                    continue;
                }
                _ if !is_part || data.is_phi() => continue,
                Op::LandingPad { .. } => function.append(block, ValueData::caught().with_origin(&data)),
                Op::Load(_) => {
                    let slot = self.variable(variables, operands[0]).expect("a part is loaded from a slot");
                    variables.read(function, slot, block)
                }
                Op::Select => {
                    let sides = [operands[0], self.or_null(function, operands[1]), self.or_null(function, operands[2])];
                    function.append(block, ValueData::new(Op::Select, Type::REF, &sides).with_origin(&data))
                }
                _ => *operands.iter().find_map(|operand| self.of.get(operand)).expect("a part is made from another"),
            };
            self.of.insert(value, shadow);
        }
    }

    fn variable(&mut self, variables: &mut Variables, address: Value) -> Option<Variable> {
        let slot = self.values.slots[address]?;
        Some(*self.in_slots.entry(slot).or_insert_with(|| variables.declare(Type::REF)))
    }

    fn or_null(&self, function: &mut Function, value: Value) -> Value {
        self.of.get(&value).copied().unwrap_or_else(|| function.constant(Type::REF, Constant::NULL))
    }
}
