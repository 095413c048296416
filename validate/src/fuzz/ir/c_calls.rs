//! Calls of C: leaves and safepoints, direct and indirect, with pointers into the heap, variable arguments and callbacks.
//!
//! None prints, since a case runs in a process that others share.

use std::sync::Arc;

use sidle_ir::{
    Access, BinaryOp, Builder, Call, Callee, CastOp, Constant, Context, Function, IntPredicate, Intrinsic, Linkage, Op,
    Signature, Symbol, SymbolKind, Type, Value,
};

use super::Body;
use super::kinds::{self, Kind, Target, WINDOW};
use super::plan::Role;
use crate::fuzz::choices::Chooser;

/// The functions that C calls back, or that stand beside C's in an indirect call. Both allocate.
const COMPARE: &str = "compare";
const BOXED: &str = "boxed";

/// The calls of `COMPARE` so far, in an object that each replaces.
const COMPARISONS: &str = "comparisons";

const TEXT_WORDS: i64 = 12;

const CONVERSIONS: [(&str, Type); 6] = [
    ("%d", Type::I32),
    ("%hhx", Type::I32),
    ("%ld", Type::I64),
    ("%5lo", Type::I64),
    ("%g", Type::F64),
    ("%a", Type::F64),
];

/// Defines those of the two that the module has come to use.
pub fn helpers(context: &mut Context) -> Vec<Function> {
    let boxed = |builder: &mut Builder, number: Value| {
        let sizes = [0, 8].map(|size| builder.int(Type::I64, size));
        let object = builder.intrinsic(Intrinsic::Alloc, Type::REF, &sizes);
        builder.store(number, object, Access::default());
        builder.intrinsic(Intrinsic::Poll, Type::Void, &[]);
        builder.intrinsic(Intrinsic::KeepAlive, Type::Void, &[object]);
        object
    };
    let identity = context.lookup(BOXED).map(|symbol| {
        let mut builder = Builder::new(symbol, &[Type::I64]);
        let number = builder.function.parameters[0];
        let object = boxed(&mut builder, number);
        let number = builder.load(Type::I64, object, Access::default());
        builder.ret(Some(number));
        builder.finish()
    });
    let compare = context.lookup(COMPARE).map(|symbol| {
        let mut builder = Builder::new(symbol, &[Type::PTR; 2]);
        let counter = builder.constant(Type::PTR, Constant::address_of(comparisons(context)));
        let (count, one) = (builder.load(Type::REF, counter, Access::default()), builder.int(Type::I64, 1));
        let count = builder.load(Type::I64, count, Access::default());
        let count = builder.binary(BinaryOp::Add, count, one);
        let count = boxed(&mut builder, count);
        builder.store(count, counter, Access::default());
        let [left, right] =
            [0, 1].map(|at| builder.load(Type::I64, builder.function.parameters[at], Access::default()));
        let [above, below] = [IntPredicate::Sgt, IntPredicate::Slt].map(|predicate| {
            let holds = builder.compare(predicate, left, right);
            builder.cast(CastOp::ZExt, holds, Type::I32)
        });
        let order = builder.binary(BinaryOp::Sub, above, below);
        builder.ret(Some(order));
        builder.finish()
    });
    identity.into_iter().chain(compare).collect()
}

fn comparisons(context: &mut Context) -> Symbol {
    let zero = kinds::global(context, "StaticZero", 1, Type::I64, Constant::Int(0));
    kinds::global(context, COMPARISONS, 0, Type::REF, Constant::address_of(zero))
}

impl Body<'_> {
    pub(super) fn call_c(&mut self) {
        match self.below(4) {
            0 => self.c_on_numbers(),
            1 => self.c_on_bytes(),
            2 => self.c_format(),
            _ => self.c_sort(),
        }
    }

    fn c_function(&mut self, name: &str, parameters: &[Type], result: Type) -> Symbol {
        self.external(name, Signature::new(parameters, result))
    }

    fn helper(&mut self, name: &str, parameters: &[Type], result: Type) -> Symbol {
        let kind = SymbolKind::Function(Signature::collected(parameters, result));
        self.context.lookup(name).unwrap_or_else(|| self.context.declare(name, Linkage::Internal, kind))
    }

    /// A direct call of one of these is a leaf unasked, and an indirect one is a safepoint.
    fn c_on_numbers(&mut self) {
        let (ty, arity, names) = self.pick(&[
            (Type::I64, 1, ["labs", "llabs"]),
            (Type::F64, 1, ["cbrt", "atan"]),
            (Type::F64, 2, ["fdim", "hypot"]),
            (Type::F32, 2, ["remainderf", "atan2f"]),
        ]);
        let arguments = Vec::from_iter((0..arity).map(|_| {
            let number = self.value(&Kind::Number(ty), 0);
            // The least integer has no absolute value.
            if ty == Type::I64 { self.with_constant(BinaryOp::Or, number, 1) } else { self.without_nan(number) }
        }));
        let [first, second] = names.map(|name| self.c_function(name, &vec![ty; arity], ty));
        let result = if self.role() == Role::Leaf || self.one_in(2) {
            self.builder.call(first, ty, &arguments)
        } else {
            let second = if ty == Type::I64 && self.one_in(2) { self.helper(BOXED, &[ty], ty) } else { second };
            let (condition, first, second) = (self.condition(), self.address_of(first), self.address_of(second));
            let either = self.builder.select(condition, first, second);
            self.builder.call_indirect(either, ty, &arguments)
        };
        self.keep(result, &Kind::Number(ty));
    }

    /// A plain pointer to a window of bytes. If that is in the heap, a safepoint may come between the cast and the call.
    fn plain_window(&mut self) -> Value {
        let (window, _) = self.place(Target::Bytes);
        if self.type_of(window) == Type::PTR {
            return window;
        }
        let plain = self.builder.cast(CastOp::AddrSpaceCast, window, Type::PTR);
        self.several(0..=1, Body::safepoint);
        plain
    }

    fn c_on_bytes(&mut self) {
        let (length, byte) = (self.within(0..=WINDOW), self.value(&Kind::Number(Type::I32), 0));
        let length = self.word(length);
        match self.below(4) {
            0 => {
                let (bytes, strnlen) =
                    (self.interior(Target::Bytes, 0), self.c_function("strnlen", &[Type::REF, Type::I64], Type::I64));
                let length = self.builder.call(strnlen, Type::I64, &[bytes, length]);
                self.mix(length);
            }
            1 => {
                let arguments = [self.plain_window(), self.plain_window(), length];
                let memcmp = self.c_function("memcmp", &[Type::PTR, Type::PTR, Type::I64], Type::I32);
                let (order, zero) = (self.builder.call(memcmp, Type::I32, &arguments), self.builder.int(Type::I32, 0));
                let is_less = self.builder.compare(IntPredicate::Slt, order, zero);
                self.mix(is_less);
            }
            choice => {
                let arguments = [self.plain_window(), byte, length];
                let name = if choice == 2 { "memchr" } else { "memset" };
                let function = self.c_function(name, &[Type::PTR, Type::I32, Type::I64], Type::PTR);
                let result = self.builder.call(function, Type::PTR, &arguments);
                let is_start = self.builder.compare(IntPredicate::Eq, result, arguments[0]);
                self.mix(is_start);
            }
        }
    }

    /// There may be more arguments than registers, of either class.
    fn c_format(&mut self) {
        let most = if self.one_in(4) { 20 } else { 3 };
        let conversions = self.several(0..=most, |body| body.pick(&CONVERSIONS));
        let numbers = Vec::from_iter(conversions.iter().map(|&(_, ty)| {
            let number = self.value(&Kind::Number(ty), 0);
            self.without_nan(number)
        }));
        let format = String::from_iter(conversions.iter().map(|&(conversion, _)| conversion)) + "|\0";
        let (ty, name) = (self.context.types.array(Type::I8, format.len() as u64), self.context.fresh_name("format"));
        let format = kinds::global(self.context, &name, 0, ty, Constant::Bytes(format.as_bytes().into()));
        let signature = Signature { variadic: true, ..Signature::new(&[Type::PTR, Type::I64, Type::PTR], Type::I32) };
        let snprintf = self.external("snprintf", signature);
        let is_in_window = self.one_in(3);
        let (text, room) =
            if is_in_window { (self.plain_window(), WINDOW) } else { (self.zeroed_text(), 8 * TEXT_WORDS) };
        let mut operands = [&[text, self.word(room), self.address_of(format)], &numbers[..]].concat();
        let mut call = Call::new(Callee::Direct(snprintf), operands.len());
        if !is_in_window && self.role() != Role::Leaf && self.one_in(2) {
            let pointer = kinds::global(self.context, "formatter", 0, Type::PTR, Constant::address_of(snprintf));
            let pointer = self.address_of(pointer);
            operands.push(self.builder.load(Type::PTR, pointer, Access::default()));
            call.callee = Callee::Indirect;
            Arc::make_mut(call.attributes.carried.get_or_insert_default()).fixed_arguments = Some(3);
        }
        let length = self.push(Op::Call(Box::new(call)), Type::I32, &operands);
        self.mix(length);
        self.mix_words(text, if is_in_window { 0 } else { TEXT_WORDS.min(1 + conversions.len() as i64) });
    }

    fn zeroed_text(&mut self) -> Value {
        let ty = self.context.types.array(Type::I64, TEXT_WORDS as u64);
        let (text, zero, bytes) = (self.alloca(ty), self.builder.int(Type::I8, 0), self.word(8 * TEXT_WORDS));
        self.copy(Intrinsic::Memset, text, zero, bytes);
        text
    }

    fn mix_words(&mut self, start: Value, count: i64) {
        for index in 0..count {
            let address = self.builder.offset(start, 8 * index);
            let word = self.builder.load(Type::I64, address, Access::default());
            self.mix(word);
        }
    }

    /// The comparison allocates, so objects move under C's frames. The words are in a pinned array or in C's own memory.
    fn c_sort(&mut self) {
        if self.role() == Role::Leaf {
            return self.c_on_numbers();
        }
        let count = self.within(2..=4);
        let bytes = self.word(8 * count);
        let array = self.one_in(2).then(|| self.call_builtin("sidle_alloc_pinned", &[bytes]));
        let words = match array {
            Some(array) => self.call_builtin("sidle_pinned_address", &[array]),
            None => {
                let malloc = self.c_function("malloc", &[Type::I64], Type::PTR);
                self.builder.call(malloc, Type::PTR, &[bytes])
            }
        };
        for index in 0..count {
            let (word, address) = (self.value(&Kind::WORD, 0), self.builder.offset(array.unwrap_or(words), 8 * index));
            self.builder.store(word, address, Access::default());
        }
        let qsort = self.c_function("qsort", &[Type::PTR, Type::I64, Type::I64, Type::PTR], Type::Void);
        let compare = self.helper(COMPARE, &[Type::PTR; 2], Type::I32);
        let arguments = [words, self.word(count), self.word(8), self.address_of(compare)];
        self.builder.call(qsort, Type::Void, &arguments);
        self.mix_words(array.unwrap_or(words), count);
        let counter = comparisons(self.context);
        let counter = self.address_of(counter);
        let comparisons = self.builder.load(Type::REF, counter, Access::default());
        self.mix_words(comparisons, 1);
        match array {
            Some(array) => self.keep_alive(array),
            None => {
                let free = self.c_function("free", &[Type::PTR], Type::Void);
                self.builder.call(free, Type::Void, &[words]);
            }
        }
    }
}
