//! Brings an address up to date where it is used after a safepoint.
//!
//! Each address has a root, a reference into its object, and is a multiple of the root's bits plus a remainder that no
//! move changes. The root and the remainder cross the safepoint in its place. An immediate never moves, so its bits stay.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::{BinaryOp, CastOp, Constant, Function, Op, Type, Types, Value, ValueData};

use super::{Address, Addresses, Offset, Sink, Uses, hashes, takes_addresses};
use crate::statepoints::insertions::{Insertions, name_after};
use crate::statepoints::verifier::Availability;
use crate::word::WORD;

/// The function must be normalised, and have all its safepoints.
pub fn keep_current(types: &Types, function: &mut Function, cfg: &Cfg, is_safepoint: impl Fn(&ValueData) -> bool) {
    if !takes_addresses(function) {
        return;
    }
    let mut addresses = Addresses::new(types, function, cfg);
    if hashes::recompute(function, &addresses, &is_safepoint) {
        addresses = Addresses::new(types, function, cfg);
    }
    // With no safepoint between, a leaf may make a reference of an address again.
    let is_given_address = |&call: &Value| {
        let is_untagged =
            |(_, operand)| addresses.get(operand).is_some_and(|it| it.rate == Some(WORD) && !it.is_tagged());
        let is_leaf =
            function[call].call().is_some() && function[call].intrinsic().is_none() && !is_safepoint(&function[call]);
        is_leaf && addresses.operands(function, call).any(is_untagged)
    };
    // What C returns is written as an offset from its argument, which is taken from the same address.
    let is_rebased = |value: &Value| {
        let rates = function[*value].operands.iter().map(|&operand| addresses.get(operand)?.rate);
        matches!(function[*value].op, Op::Gep { .. }) && rates.eq([Some(WORD), Some(-WORD)])
    };
    let sinks = addresses.sinks.iter().map(|&(sink, _)| sink);
    let needy: Vec<Value> =
        sinks.chain(function.instructions().filter(|it| is_given_address(it) || is_rebased(it))).collect();
    if needy.is_empty() {
        return;
    }
    let stale = stale_uses(function, &addresses, needy, &Availability::new(function, is_safepoint));
    let (insertions, roots, unfilled, remainders) = Default::default();
    let successors = next_instructions(function);
    let mut editor = Editor { function, addresses: &addresses, successors, insertions, roots, unfilled, remainders };
    // A remainder goes directly after its address, which may be directly before a use. It must come first there, so
    // all remainders are added before any use is refreshed.
    stale.iter().for_each(|&(_, _, address)| editor.take_remainder(address));
    let references = addresses.sinks.iter().filter(|&&(_, sink)| sink == Sink::Reference);
    let references: Vec<_> = references.map(|&(cast, _)| (cast, editor.function[cast].operands[0])).collect();
    stale.iter().for_each(|&(user, position, address)| editor.refresh(user, position, address));
    let derived = references.into_iter().filter_map(|(cast, address)| Some((cast, editor.derive(cast, address)?)));
    let derived: FxHashMap<Value, Value> = derived.collect();
    editor.fill_merges();
    editor.insertions.apply(function);
    replace_casts(function, &addresses.uses, &derived);
}

/// Where a cast's result is stored, passed or returned, it is a base or an immediate, and must still look like one.
fn replace_casts(function: &mut Function, uses: &Uses, derived: &FxHashMap<Value, Value>) {
    for user in function.instructions().collect::<Vec<_>>() {
        for position in 0..function[user].operands.len() {
            let cast = function[user].operands[position];
            if let Some(&pointer) = derived.get(&cast)
                && !(uses.escaping.contains(cast) && uses.needs_base(function, user, position))
            {
                function[user].operands[position] = pointer;
            }
        }
    }
    function.retain_instructions(|value, _| !derived.contains_key(&value) || uses.escaping.contains(value));
}

/// Each read of an address that the `pending` instructions depend on, after a safepoint: the user, the position and the
/// address.
fn stale_uses(
    function: &Function,
    addresses: &Addresses,
    mut pending: Vec<Value>,
    availability: &Availability,
) -> Vec<(Value, usize, Value)> {
    let (mut stale, mut needed) = (Vec::new(), EntitySet::new());
    while let Some(user) = pending.pop() {
        if !needed.insert(user) || !availability.can_run(user) {
            continue;
        }
        for (position, address) in addresses.operands(function, user) {
            pending.push(address);
            let is_stale = availability.crossed(user, position).is_some() || addresses.reads_tagged(function, address);
            let is_tagging = function[user].ty == Type::REF && addresses.get(address).is_some_and(Address::is_tagged);
            if is_stale && !is_tagging && addresses.get(address).is_some_and(|class| class.rate.is_some()) {
                stale.push((user, position, address));
            }
        }
    }
    stale
}

/// For each instruction, the first after it that is no phi.
fn next_instructions(function: &Function) -> FxHashMap<Value, Value> {
    let mut next = FxHashMap::default();
    for &block in &function.layout {
        let (instructions, phis) = (&function[block].instructions, function.phis(block).len());
        next.extend((1..instructions.len()).map(|index| (instructions[index - 1], instructions[index.max(phis)])));
    }
    next
}

struct Editor<'a> {
    function: &'a mut Function,
    addresses: &'a Addresses,
    successors: FxHashMap<Value, Value>,
    insertions: Insertions,
    roots: FxHashMap<Value, Value>,
    /// The phis and selects of roots that still have addresses for operands.
    unfilled: Vec<Value>,
    remainders: FxHashMap<Value, Value>,
}

impl Editor<'_> {
    fn add(&mut self, before: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.insertions.add(self.function, before, before, ValueData::new(op, ty, operands))
    }

    fn cast(&mut self, before: Value, value: Value, to: Type) -> Value {
        let op = match (self.function[value].ty, to) {
            (from, _) if from == to => return value,
            (Type::PTR | Type::REF, _) => CastOp::PtrToInt,
            (_, Type::PTR) => CastOp::IntToPtr,
            (Type::I64, _) => CastOp::Trunc,
            _ => CastOp::ZExt,
        };
        self.add(before, Op::Cast(op), to, &[value])
    }

    fn root_of(&mut self, address: Value) -> Value {
        let (mut chain, mut link) = (Vec::new(), address);
        let root = loop {
            match (self.roots.get(&link), self.addresses.get(link)) {
                (Some(&known), _) => break known,
                (None, None) if self.function[link].ty == Type::REF => break link,
                (None, None) => break self.function.constant(Type::REF, Constant::NULL),
                (None, Some(class)) => {
                    chain.push(link);
                    if class.source == link {
                        break self.add_merge(link);
                    }
                    link = class.source;
                }
            }
        };
        self.roots.extend(chain.into_iter().map(|link| (link, root)));
        root
    }

    fn add_merge(&mut self, merge: Value) -> Value {
        let data = ValueData { ty: Type::REF, ..self.function[merge].clone() };
        let root = self.insertions.add_beside(self.function, merge, data, "root");
        self.unfilled.push(root);
        root
    }

    fn fill_merges(&mut self) {
        while let Some(merge) = self.unfilled.pop() {
            for position in self.function[merge].input_positions() {
                self.function[merge].operands[position] = self.root_of(self.function[merge].operands[position]);
            }
        }
    }

    /// The part of an address that changes with its root, as of now.
    fn moving_part(&mut self, before: Value, address: Value) -> Value {
        let mut factor = self.addresses.get(address).and_then(|class| class.rate).expect("only such are refreshed");
        let root = self.root_of(address);
        let mut part = self.cast(before, root, Type::I64);
        if factor % WORD == 0 {
            factor /= WORD;
        } else {
            let shift = self.function.int(Type::I64, WORD.ilog2().into());
            part = self.add(before, Op::Binary(BinaryOp::LShr), Type::I64, &[part, shift]);
        }
        if factor != 1 {
            let factor = self.function.int(Type::I64, factor);
            part = self.add(before, Op::Binary(BinaryOp::Mul), Type::I64, &[part, factor]);
        }
        part
    }

    fn take_remainder(&mut self, address: Value) {
        if self.remainders.contains_key(&address) {
            return;
        }
        let remainder = match self.addresses.get(address).map(|class| class.offset) {
            Some(Offset::Known(offset)) => self.function.int(Type::I64, offset),
            _ => {
                let next = self.successors[&address];
                let operands = [self.cast(next, address, Type::I64), self.moving_part(next, address)];
                self.add(next, Op::Binary(BinaryOp::Sub), Type::I64, &operands)
            }
        };
        self.remainders.insert(address, remainder);
    }

    fn refresh(&mut self, user: Value, position: usize, address: Value) {
        let data = &self.function[user];
        let before = if data.is_phi() { self.function.terminator(data.blocks[position]) } else { user };
        let (mut current, remainder) = (self.moving_part(before, address), self.remainders[&address]);
        if self.function.as_int(remainder) != Some(0) {
            current = self.add(before, Op::Binary(BinaryOp::Add), Type::I64, &[current, remainder]);
        }
        let current = self.cast(before, current, self.function[address].ty);
        name_after(self.function, current, address, "current");
        self.function[user].operands[position] = current;
        // A merge of roots that is made later copies this operand.
        let root = self.root_of(address);
        self.roots.insert(current, root);
    }

    /// The result of an `inttoptr` as a pointer derived from the root, unless it is a base in its own right.
    fn derive(&mut self, cast: Value, address: Value) -> Option<Value> {
        let (class, uses) = (*self.addresses.get(address)?, &self.addresses.uses);
        if uses.escaping.contains(cast) && !uses.dereferenced.contains(cast) {
            return None;
        }
        let root = self.root_of(address);
        let offset = match class.offset {
            Offset::Untagged => return None,
            Offset::Known(offset) => self.function.int(Type::I64, offset),
            _ => {
                let operands = [self.function[cast].operands[0], root].map(|value| self.cast(cast, value, Type::I64));
                self.add(cast, Op::Binary(BinaryOp::Sub), Type::I64, &operands)
            }
        };
        let pointer = self.add(cast, Op::Gep { element: Type::I8 }, Type::REF, &[root, offset]);
        self.function.names[pointer] = self.function.names[cast].take();
        Some(pointer)
    }
}
