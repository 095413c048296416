//! Functions of variable arguments, as functions with one more parameter: a `va_list`, which the caller fills.
//!
//! The list is laid out as the System V ABI says, so C's `vprintf` can take it, and so can the code that clang writes for
//! `va_arg`. An indirect call may reach C instead, so it passes the arguments themselves as well.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use sidle_ir::system_v::{
    FIRST_FLOAT, LIST_BYTES, LIST_NEXT_FLOAT, LIST_NEXT_INT, LIST_SAVE_AREA, LIST_STACK, Manner, Passing, Piece, Place,
    SAVE_AREA_BYTES, attributes_of,
};
use sidle_ir::{
    Access, BinaryOp, Callee, CastOp, Context, Function, IntPredicate, Intrinsic, Module, Op, Symbol, Type, Value,
    ValueData,
};

use super::{Sequence, expand_each};

/// In a caller's alloca, the list comes first, then this area, and then what would be on the stack.
const SAVE_AREA: u32 = LIST_BYTES.next_multiple_of(16);

/// For each function that has been given a list, how many parameters come before that.
type Fixed = SecondaryMap<Symbol, Option<usize>>;

/// `is_compiled` says whether a function that the module only declares is one of IR's.
pub fn pass_lists(module: &mut Module, is_compiled: &dyn Fn(&str) -> bool) {
    let (defined, context, mut fixed) = (module.defined(), &mut module.context, Fixed::new());
    for symbol in context.symbols.keys() {
        let is_variadic = context.signature(symbol).is_some_and(|signature| signature.variadic);
        if is_variadic && (defined.contains(symbol) || is_compiled(&context.symbols[symbol].name)) {
            let signature = context.signature_mut(symbol).expect("it is a function");
            fixed[symbol] = Some(signature.parameters.len());
            signature.attributes.set_list(signature.parameters.len());
            (signature.attributes.memory, signature.attributes.reach) = Default::default();
            signature.parameters.push(Type::PTR);
            signature.variadic = false;
        }
    }
    for function in &mut module.functions {
        let own = fixed[function.symbol].map(|_| function.add_parameter(Type::PTR));
        let is_concerned = |value: Value| {
            function[value].op == Op::VariableArgument
                || context.callee_name(&function[value]).starts_with("llvm.va_")
                || fixed_arguments(context, &fixed, function, value).is_some()
        };
        if !function.instructions().any(is_concerned) {
            continue;
        }
        let mut area = None;
        expand_each(function, |sequence| match fixed_arguments(context, &fixed, sequence.function, sequence.current) {
            Some(count) => {
                sequence.pass_list(context, &fixed, count, &mut area);
                None
            }
            None => sequence.use_list(context, own),
        });
        if let Some(Area { alloca, bytes, alignment }) = area {
            function[alloca].op = Op::Alloca { element: context.types.array(Type::I8, bytes) };
            function.set_alignment(alloca, alignment.into());
            let entry = function.entry();
            function[entry].instructions.insert(0, alloca);
        }
        let is_replaced = |data: &ValueData| match context.callee_name(data) {
            name if name.starts_with("llvm.va_start") => own.is_some(),
            name => name.starts_with("llvm.va_end") || name.starts_with("llvm.va_copy"),
        };
        function.retain_instructions(|_, data| data.is_terminator() || !is_replaced(data));
    }
}

/// The one alloca that a function's calls build their lists in.
struct Area {
    alloca: Value,
    bytes: u64,
    alignment: u32,
}

/// The function that a call names, if the call suits it but for what comes after the fixed arguments.
fn suited_callee(context: &Context, fixed: &Fixed, function: &Function, call: Value) -> Option<Symbol> {
    let data = &function[call];
    let symbol = function.named_callee(call)?;
    let (count, signature) = (fixed[symbol]?, context.signature(symbol)?);
    let passed = data.arguments().get(..count)?.iter().map(|&argument| &function[argument].ty);
    (data.result_type() == signature.result && passed.eq(&signature.parameters[..count])).then_some(symbol)
}

/// How many of the arguments are fixed, if this is a call that may need a list.
fn fixed_arguments(context: &Context, fixed: &Fixed, function: &Function, call: Value) -> Option<usize> {
    let details = function[call].call().filter(|details| !details.attributes.has_list())?;
    let named = match details.callee {
        Callee::Direct(symbol) => {
            return fixed[symbol].filter(|_| suited_callee(context, fixed, function, call).is_some());
        }
        Callee::Indirect if function.assembly(call).is_none() => function.named_callee(call),
        Callee::Indirect | Callee::Intrinsic(_) => return None,
    };
    match named {
        Some(symbol) => fixed[symbol].filter(|&count| count <= function[call].arguments().len()),
        // What such a call of C takes may be a derived pointer, which no alloca may hold.
        None if details.attributes.goes_to_c() => None,
        None if details.attributes.gc_leaf && fixed.values().all(Option::is_none) => None,
        None => details.attributes.carried.as_ref()?.fixed_arguments,
    }
}

impl Sequence<'_> {
    fn pass_list(&mut self, context: &Context, fixed: &Fixed, count: usize, area: &mut Option<Area>) {
        let area = area.get_or_insert_with(|| {
            let one = self.function.int(Type::I32, 1);
            let data = ValueData::new(Op::Alloca { element: Type::I8 }, Type::PTR, &[one]);
            let alloca = self.function.create(self.function.entry(), data.with_origin(&self.function[self.current]));
            Area { alloca, bytes: 0, alignment: 16 }
        });
        self.fill_list(context, count, area);
        let named = suited_callee(context, fixed, self.function, self.current);
        let data = &mut self.function[self.current];
        let (passed, was_indirect) = (data.arguments().len(), data.callee() == Some(Callee::Indirect));
        let kept = if named.is_some() { count } else { passed };
        data.operands.drain(kept..passed);
        data.operands.insert(kept, area.alloca);
        if named.is_some() && was_indirect {
            data.operands.pop();
        }
        let call = data.call_mut().expect("it is a call");
        (call.callee, call.argument_count) = (named.map_or(Callee::Indirect, Callee::Direct), kept as u32 + 1);
        // The list lies in this frame.
        call.tail = None;
        (call.attributes.memory, call.attributes.reach) = Default::default();
        call.attributes.no_alias_parameters &= 1u64.checked_shl(kept as u32).unwrap_or(0).wrapping_sub(1);
        let carried = Arc::make_mut(call.attributes.carried.get_or_insert_default());
        carried.parameters.retain(|&(position, _)| position < kept);
        carried.strings.retain(|&(position, _)| position < Some(kept));
        carried.fixed_arguments.take_if(|_| named.is_some());
        call.attributes.set_list(kept);
    }

    /// Puts each variable argument where C would, and starts the list after the fixed ones.
    fn fill_list(&mut self, context: &Context, count: usize, area: &mut Area) {
        let (data, list) = (self.function[self.current].clone(), area.alloca);
        let stated = attributes_of(context, data.call().expect("it is a call"));
        let mut passing = Passing::default();
        let add = |passing: &mut Passing, positions: std::ops::Range<usize>| {
            positions
                .for_each(|at| passing.add_argument(&context.types, self.type_of(data.arguments()[at]), at, &stated));
        };
        add(&mut passing, 0..count);
        let before = passing.clone();
        add(&mut passing, count..data.arguments().len());
        area.alignment = area.alignment.max(passing.stack_alignment);
        let stack = u64::from(SAVE_AREA + SAVE_AREA_BYTES).next_multiple_of(passing.stack_alignment.max(1).into());
        area.bytes = area.bytes.max(stack + u64::from(passing.stack_bytes));
        let offset_of = |place| match place {
            Place::Register(offset) => u64::from(SAVE_AREA + offset),
            Place::Stack(offset) => stack + u64::from(offset),
        };
        let scalars = Vec::from_iter(data.arguments()[count..].iter().flat_map(|&it| self.scalars_of(context, it)));
        for (&Piece { place, manner, .. }, scalar) in passing.pieces[before.pieces.len()..].iter().zip(scalars) {
            let address = self.at_offset(list, offset_of(place));
            match manner {
                Manner::Copied(bytes) => _ = self.memory_call(Intrinsic::Memcpy, [address, scalar], bytes.into()),
                Manner::Lane(_) => self.store_plainly(scalar, address),
                Manner::Whole | Manner::Signed => {
                    // The callee may read a narrow integer as a wider one.
                    let is_narrow = self.type_of(scalar).int_bits().is_some_and(|bits| bits < 64);
                    let extension = if manner == Manner::Signed { CastOp::SExt } else { CastOp::ZExt };
                    let word = if is_narrow { self.cast(extension, scalar, Type::I64) } else { scalar };
                    self.store_plainly(word, address);
                }
            }
        }
        let fields = [
            (LIST_NEXT_INT, self.function.int(Type::I32, (8 * before.ints).into())),
            (LIST_NEXT_FLOAT, self.function.int(Type::I32, (FIRST_FLOAT + 16 * before.floats).into())),
            (LIST_STACK, self.at_offset(list, offset_of(Place::Stack(before.stack_bytes)))),
            (LIST_SAVE_AREA, self.at_offset(list, SAVE_AREA.into())),
        ];
        for (offset, value) in fields {
            let address = self.at_offset(list, offset.into());
            self.store_plainly(value, address);
        }
    }

    /// One for each of the value's pieces.
    fn scalars_of(&mut self, context: &Context, whole: Value) -> Vec<Value> {
        let (mut pending, mut scalars) = (vec![whole], Vec::new());
        while let Some(value) = pending.pop() {
            let ty = self.type_of(value);
            if let Type::Scalar(_) = ty {
                scalars.extend(if ty.is_wide() { self.words_of(value) } else { vec![value] });
            }
            for index in (0..context.types.member_count(ty)).rev().filter(|_| context.types.leaf_count(ty) > 0) {
                let (member, lane) = (context.types.member(ty, index), self.function.int(Type::I32, index as i64));
                pending.extend(member.map(|member| match ty.is_vector() {
                    true => self.push(Op::ExtractElement, member, &[value, lane]),
                    false => self.push(Op::ExtractValue { path: [index as u32].into() }, member, &[value]),
                }));
            }
        }
        scalars
    }

    /// `own` is the list that the function was called with.
    fn use_list(&mut self, context: &Context, own: Option<Value>) -> Option<Value> {
        let data = &self.function[self.current];
        let operands = match (context.callee_name(data), data.arguments()) {
            _ if data.op == Op::VariableArgument => return self.next_argument(context, data.ty, data.operands[0]),
            (name, &[list]) if name.starts_with("llvm.va_start") => [list, own?],
            (name, &[to, from]) if name.starts_with("llvm.va_copy") => [to, from],
            _ => return None,
        };
        self.memory_call(Intrinsic::Memcpy, operands, LIST_BYTES.into());
        None
    }

    /// As in LLVM, the type must be one that goes in one place.
    fn next_argument(&mut self, context: &Context, ty: Type, list: Value) -> Option<Value> {
        let mut alone = Passing::default();
        alone.add_argument(&context.types, ty, 0, &[]);
        let (field, step, end) = match (ty, alone.ints, alone.floats) {
            (Type::Scalar(_), ints @ 1..=2, 0) => (LIST_NEXT_INT, 8 * ints, FIRST_FLOAT),
            (Type::Scalar(_) | Type::Vector { .. }, 0, 1) => (LIST_NEXT_FLOAT, 16, SAVE_AREA_BYTES),
            _ => return None,
        };
        let [offset_at, stack_at, save_area_at] =
            [field, LIST_STACK, LIST_SAVE_AREA].map(|it| self.at_offset(list, it.into()));
        let offset = self.load_plainly(Type::I32, offset_at);
        let [stack, save_area] = [stack_at, save_area_at].map(|address| self.load_plainly(Type::PTR, address));
        let last = self.int_like(offset, (end - step).into());
        let fits = self.compare(IntPredicate::Ule, offset, last);
        let in_register = self.offset(save_area, offset);
        let is_pair = ty.is_vector() || alone.ints == 2;
        let mut on_stack = stack;
        if is_pair {
            let address = self.cast(CastOp::PtrToInt, stack, Type::I64);
            let padding = self.with_constant(BinaryOp::And, address, 8);
            on_stack = self.offset(stack, padding);
        }
        let next_offset = self.with_constant(BinaryOp::Add, offset, step.into());
        let next_stack = self.at_offset(on_stack, if is_pair { 16 } else { 8 });
        let (offset, stack) = (self.select(fits, next_offset, offset), self.select(fits, stack, next_stack));
        self.store_plainly(offset, offset_at);
        self.store_plainly(stack, stack_at);
        let address = self.select(fits, in_register, on_stack);
        Some(self.load_plainly(ty, address))
    }

    fn at_offset(&mut self, pointer: Value, offset: u64) -> Value {
        let offset = self.function.int(Type::I64, offset as i64);
        self.offset(pointer, offset)
    }

    fn load_plainly(&mut self, ty: Type, address: Value) -> Value {
        self.push(Op::Load(Access::default()), ty, &[address])
    }

    fn store_plainly(&mut self, value: Value, address: Value) {
        self.push(Op::Store(Access::default()), Type::Void, &[value, address]);
    }
}
