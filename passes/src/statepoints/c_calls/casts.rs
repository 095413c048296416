//! Makes references again of the plain pointers into the heap that a function hands to C or gets back from it.
//!
//! LLVM shares and hoists an `addrspacecast` as it does any pure value, so a safepoint may lie between the cast and the
//! call. Instead of moving the cast, this removes it, and gives all that is computed from it the type of a reference.
//! What is merged with another plain pointer cannot have that type, so it becomes an [address](crate::statepoints::addresses).

use std::sync::Arc;

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::edit::{Substitution, drop_dead_edges};
use sidle_ir::{
    BinaryOp, Callee, CastOp, Constant, ConstantExpression, Context, Function, IntPredicate, Op, PointerUse, Symbol,
    Type, Value, ValueData,
};

use super::is_open_call;
use crate::statepoints::Violation;
use crate::statepoints::c_library::{Returned, returned_by};
use crate::statepoints::callees::Callees;
use crate::statepoints::insertions::Insertions;
use crate::statepoints::normalise::promote_all;
use crate::statepoints::verifier::Availability;

const HELP: &str = "keep it as a `ptr addrspace(1)`, which loads, stores, memory intrinsics and calls of C all take; \
                    for an address that lasts, use `@sidle_alloc_pinned`";

pub fn is_cast(function: &Function, value: Value) -> bool {
    let data = &function[value];
    data.op == Op::Cast(CastOp::AddrSpaceCast) && data.ty == Type::PTR && function[data.operands[0]].ty == Type::REF
}

pub fn keep_references(
    context: &Context,
    callees: &Callees,
    of_c: &EntitySet<Symbol>,
    function: &mut Function,
) -> Vec<Violation> {
    // No throw passes a frame of C's, and what follows the call needs a place.
    for block in function.layout.clone() {
        let invoke = function.terminator(block);
        if function.named_callee(invoke).is_some_and(|symbol| of_c.contains(symbol)) {
            let targets = std::mem::take(&mut function[invoke].blocks);
            function.append(block, ValueData::jump(targets[0]).with_origin(&function[invoke]));
        }
    }
    let cfg = drop_dead_edges(function);
    // A simple front end keeps the pointer in a local.
    promote_all(context, function, &cfg);
    let (sources, mixed, users) = Default::default();
    let mut pointers = HeapPointers { context, of_c, function, sources, mixed, users };
    pointers.find();
    let violations = pointers.refuse_escapes(callees);
    pointers.retype();
    violations
}

struct HeapPointers<'a> {
    context: &'a Context,
    of_c: &'a EntitySet<Symbol>,
    function: &'a mut Function,
    /// For each such pointer, a cast or a call that it comes from.
    sources: SecondaryMap<Value, Option<Value>>,
    /// Those of them that may also be a pointer from elsewhere.
    mixed: SecondaryMap<Value, Option<Value>>,
    /// They, and the instructions that use them, in the order of the function.
    users: Vec<Value>,
}

impl HeapPointers<'_> {
    fn has(&self, value: Value) -> bool {
        self.sources[value].is_some()
    }

    fn becomes_reference(&self, value: Value) -> bool {
        self.has(value) && self.mixed[value].is_none()
    }

    /// Nothing else may be given such a pointer, so an indirect call with one is taken to go to C.
    fn calls_c(&self, call: Value) -> bool {
        let function = &*self.function;
        let is_plain = |&argument: &Value| self.has(argument) && function[argument].ty == Type::PTR;
        match function.named_callee(call) {
            Some(symbol) => self.of_c.contains(symbol),
            None => is_open_call(function, call) && function[call].arguments().iter().any(is_plain),
        }
    }

    /// What a call of C is known to make of its first argument.
    fn returned(&self, call: Value) -> Option<Returned> {
        let symbol = self.function.named_callee(call)?;
        (self.of_c.contains(symbol) && self.function[call].ty.is_pointer()).then_some(())?;
        returned_by(&self.context.symbols[symbol].name)
    }

    /// Whether the instruction's result points into whatever this operand does.
    fn passes_on(&self, user: Value, position: usize) -> bool {
        let data = &self.function[user];
        match data.op {
            Op::Gep { .. } | Op::Phi | Op::Select | Op::Freeze | Op::Cast(CastOp::Bitcast) => data.ty == Type::PTR,
            _ => position == 0 && !data.is_tail_call() && self.returned(user).is_some(),
        }
    }

    fn uses(&self) -> SecondaryMap<Value, Vec<(Value, usize)>> {
        let mut uses = SecondaryMap::<_, Vec<_>>::new();
        for user in self.function.instructions() {
            let pointers =
                self.function[user].operands.iter().enumerate().filter(|&(_, &it)| self.function[it].ty.is_pointer());
            pointers.for_each(|(position, &pointer)| uses[pointer].push((user, position)));
        }
        uses
    }

    /// All that the pointers in `pending` are passed on to, each with the one of them that it comes from.
    fn spread(&self, mut pending: Vec<Value>) -> SecondaryMap<Value, Option<Value>> {
        let (uses, mut sources) = (self.uses(), SecondaryMap::<_, Option<_>>::new());
        pending.iter().for_each(|&source| sources[source] = Some(source));
        while let Some(pointer) = pending.pop() {
            for &(user, position) in &uses[pointer] {
                if sources[user].is_none() && self.passes_on(user, position) {
                    sources[user] = sources[pointer];
                    pending.push(user);
                }
            }
        }
        sources
    }

    fn find(&mut self) {
        let function = &*self.function;
        let is_source = |&value: &Value| {
            let takes_reference = function[value].arguments().first().is_some_and(|&it| function[it].ty == Type::REF);
            is_cast(function, value) || (takes_reference && self.returned(value).is_some())
        };
        self.sources = self.spread(function.instructions().filter(is_source).collect());
        let is_involved = |&value: &Value| self.has(value) || function[value].operands.iter().any(|&it| self.has(it));
        self.users = function.instructions().filter(is_involved).collect();
        let is_foreign = |&input: &Value| !self.has(input) && function.as_constant(input).is_none();
        let mixes =
            |&it: &Value| self.has(it) && function[it].ty == Type::PTR && function[it].inputs().iter().any(is_foreign);
        let merges = self.users.iter().copied().filter(|&it| matches!(function[it].op, Op::Phi | Op::Select));
        self.mixed = self.spread(merges.filter(mixes).collect());
        for call in Vec::from_iter(self.users.iter().copied().filter(|&user| self.calls_c(user))) {
            let is_open = is_open_call(self.function, call);
            let attributes = &mut self.function[call].call_mut().expect("it has a callee").attributes;
            if is_open { attributes.set_goes_to_c() } else { attributes.gc_leaf = true }
        }
    }

    /// Reports each use that hides a pointer from the collector, and gives it poison instead.
    fn refuse_escapes(&mut self, callees: &Callees) -> Vec<Violation> {
        let function = &*self.function;
        let availability = Availability::new(function, |data| callees.is_bare_safepoint(data));
        let has_crossed = |user: Value, position: usize| {
            self.has(function[user].operands[position]) && availability.crossed(user, position).is_some()
        };
        let made_late =
            |&user: &Value| self.has(user) && (0..function[user].operands.len()).any(|at| has_crossed(user, at));
        // What C returns is as fresh as the call.
        let stale = self.spread(self.users.iter().copied().filter(made_late).filter(|&it| !self.calls_c(it)).collect());
        // LLVM turns calls of `memcpy` into intrinsics, and some short calls into accesses.
        let is_for_c = |user: Value| self.calls_c(user) || function[user].pointer_use() == PointerUse::Ranges;
        let mut for_c = EntitySet::new();
        for &call in self.users.iter().filter(|&&user| is_for_c(user)) {
            for_c.extend(function[call].operands.iter().chain([&call]).filter_map(|&pointer| self.sources[pointer]));
        }
        let serves_c = |pointer: Value| self.sources[pointer].is_some_and(|source| for_c.contains(source));
        let mut escapes = Vec::new();
        for &user in &self.users {
            let data = &function[user];
            let moved = data.stored_and_pointer().map_or(user, |(stored, _)| stored);
            let handles_reference = self.context.types.holds_references(function[moved].ty);
            for (position, &operand) in data.operands.iter().enumerate() {
                let is_plain = function[operand].ty == Type::PTR;
                let is_address = matches!((&data.op, position), (Op::Load(_), 0) | (Op::Store(_), 1));
                let is_argument = position < data.arguments().len();
                let how = match &data.op {
                    Op::Call(_) if position == 0 && self.has(user) && !self.passes_on(user, 0) => {
                        "comes from a tail call"
                    }
                    _ if !is_plain || !self.has(operand) || self.passes_on(user, position) => continue,
                    Op::IntCompare(_) | Op::Cast(CastOp::PtrToInt) => continue,
                    Op::Call(_)
                        if is_argument && self.calls_c(user) && (position > 0 || self.returned(user).is_none()) =>
                    {
                        continue;
                    }
                    Op::Call(_) if is_argument && data.pointer_use() == PointerUse::Ranges => continue,
                    Op::Cast(CastOp::AddrSpaceCast) | Op::Store(_)
                        if self.mixed[operand].is_some() && handles_reference =>
                    {
                        "is used for a reference, though it is merged with a pointer from elsewhere"
                    }
                    Op::Cast(CastOp::AddrSpaceCast) if data.ty == Type::REF && serves_c(operand) => continue,
                    _ if is_address && serves_c(operand) => continue,
                    _ if is_address && stale[operand].is_none() && !has_crossed(user, position) => continue,
                    _ if is_address => "is used after a safepoint",
                    _ => "goes elsewhere than to a call of C",
                };
                escapes.push((user, position, how));
            }
        }
        let report = |&(user, position, how): &(Value, usize, &str)| {
            let source = self.sources[function[user].operands[position]]
                .or(self.sources[user])
                .expect("one of them is such a pointer");
            let what = match is_cast(function, source) {
                true => "an `addrspacecast` of a reference hides it from the collector",
                false => "this call of C returns a pointer into the heap",
            };
            let message = format!("{what}, and on line {} the plain pointer {how}", function[user].position.line);
            Violation { position: function[source].position, message, help: HELP.into() }
        };
        let violations = escapes.iter().map(report).collect();
        for (user, position, _) in escapes {
            let ty = self.function[self.function[user].operands[position]].ty;
            self.function[user].operands[position] = self.function.constant(ty, Constant::Poison);
            self.sources[user] = self.sources[user].filter(|_| self.passes_on(user, 0));
        }
        violations
    }

    fn retype(mut self) {
        let (mut insertions, mut replaced) = (Insertions::default(), Substitution::default());
        let is_cast_back = |value: Value| {
            self.function[value].op == Op::Cast(CastOp::AddrSpaceCast) && self.has(self.function[value].operands[0])
        };
        let (casts, users): (Vec<Value>, _) =
            self.users.iter().partition(|&&it| is_cast(self.function, it) || is_cast_back(it));
        let results =
            Vec::from_iter(users.iter().filter(|&&it| self.has(it)).filter_map(|&it| Some((it, self.returned(it)?))));
        for &value in casts.iter().chain(&users) {
            if self.becomes_reference(value) {
                self.function[value].ty = Type::REF;
            }
        }
        for &user in &users {
            match self.function[user].op.clone() {
                Op::Phi | Op::Select if self.mixed[user].is_some() => self.take_addresses(&mut insertions, user),
                Op::Phi | Op::Select => self.cast_constants(user),
                // The other may be what C has stored, as `strtol` does.
                Op::IntCompare(_) if !self.cast_null(user) => {
                    for position in 0..2 {
                        let address = ValueData::new(
                            Op::Cast(CastOp::PtrToInt),
                            Type::I64,
                            &[self.function[user].operands[position]],
                        );
                        self.function[user].operands[position] = insertions.add(self.function, user, user, address);
                    }
                }
                Op::Call(_) if self.calls_c(user) => self.call_by_address(user),
                _ => {}
            }
        }
        insertions.apply(self.function);
        casts.iter().for_each(|&cast| replaced.replace(cast, self.function[cast].operands[0]));
        let mut insertions = Insertions::default();
        for (call, returned) in results {
            let result = self.derive_result(&mut insertions, call, returned);
            replaced.replace(call, result);
        }
        insertions.apply(self.function);
        replaced.apply(self.function);
    }

    /// Gives a merge that stays plain the addresses of its references.
    fn take_addresses(&mut self, insertions: &mut Insertions, merge: Value) {
        let function = &mut *self.function;
        for position in function[merge].input_positions() {
            let (data, input) = (&function[merge], function[merge].operands[position]);
            if function[input].ty == Type::REF {
                let before = if data.is_phi() { function.terminator(data.blocks[position]) } else { merge };
                let mut cast = |value, (op, ty)| {
                    insertions.add(function, before, merge, ValueData::new(Op::Cast(op), ty, &[value]))
                };
                let bits = cast(input, (CastOp::PtrToInt, Type::I64));
                function[merge].operands[position] = cast(bits, (CastOp::IntToPtr, Type::PTR));
            }
        }
    }

    /// A global's address is outside the heap, so as a reference it is an immediate.
    fn cast_constants(&mut self, merge: Value) {
        for position in 0..self.function[merge].operands.len() {
            let operand = self.function[merge].operands[position];
            let constant = match self.function.as_constant(operand).filter(|_| self.function[operand].ty == Type::PTR) {
                None => continue,
                Some(plain @ (Constant::Address { symbol: None, .. } | Constant::Undef | Constant::Poison)) => {
                    plain.clone()
                }
                Some(address) => {
                    let (op, operands) = (Op::Cast(CastOp::AddrSpaceCast), vec![(Type::PTR, address.clone())]);
                    Constant::Expression(Arc::new(ConstantExpression { op, operands }))
                }
            };
            self.function[merge].operands[position] = self.function.constant(Type::REF, constant);
        }
    }

    /// Gives whether both operands are references afterwards.
    fn cast_null(&mut self, comparison: Value) -> bool {
        let null = self.function.constant(Type::REF, Constant::NULL);
        for position in 0..2 {
            if self.function.as_constant(self.function[comparison].operands[position]) == Some(&Constant::NULL) {
                self.function[comparison].operands[position] = null;
            }
        }
        self.function[comparison].operands.iter().all(|&operand| self.function[operand].ty == Type::REF)
    }

    /// A direct call must have its callee's type, which this one may have no longer.
    fn call_by_address(&mut self, call: Value) {
        let Some(symbol) = self.function[call].direct_callee() else { return };
        let signature = self.context.signature(symbol).expect("a callee is a function");
        let address = self.function.constant(Type::PTR, Constant::address_of(symbol));
        self.function[call].operands.push(address);
        let details = self.function[call].call_mut().expect("it has a callee");
        details.callee = Callee::Indirect;
        if signature.variadic {
            Arc::make_mut(details.attributes.carried.get_or_insert_default()).fixed_arguments =
                Some(signature.parameters.len());
        }
    }

    /// Repeats the call with an integer result, and gives that as an offset from the first argument.
    fn derive_result(&mut self, insertions: &mut Insertions, call: Value, returned: Returned) -> Value {
        let function = &mut *self.function;
        let (argument, repeated) = (function[call].operands[0], ValueData { ty: Type::I64, ..function[call].clone() });
        let ty = function[argument].ty;
        let (zero, null) = (function.int(Type::I64, 0), function.constant(ty, Constant::NULL));
        let address = insertions.add(function, call, call, repeated);
        if returned == Returned::Same {
            return argument;
        }
        let mut add =
            |op, ty, operands: &[Value]| insertions.add(function, call, call, ValueData::new(op, ty, operands));
        let start = add(Op::Cast(CastOp::PtrToInt), Type::I64, &[argument]);
        let offset = add(Op::Binary(BinaryOp::Sub), Type::I64, &[address, start]);
        let within = add(Op::Gep { element: Type::I8 }, ty, &[argument, offset]);
        let is_null = add(Op::IntCompare(IntPredicate::Eq), Type::I1, &[address, zero]);
        add(Op::Select, ty, &[is_null, null, within])
    }
}
