//! The rules of calls, intrinsics, statepoints and their projections.

use sidle_abi::{MAX_RECORD_WORDS, ThreadContext, WORD};
use smallvec::SmallVec;

use super::control::Predecessors;
use super::operations::{has_float_lanes, has_int_lanes, has_pointer_lanes, same_shape};
use super::{Checker, Verdict, is_data, require, require_type};
use crate::{BundleTag, Call, Callee, Intrinsic, Op, Symbol, Type, Value, ValueData};

impl Checker<'_> {
    pub(super) fn check_call(&self, data: &ValueData, call: &Call) -> Verdict {
        let bundled: usize = call.bundles.iter().map(|bundle| bundle.operand_count as usize).sum();
        let expected = call.argument_count as usize + bundled + usize::from(call.callee == Callee::Indirect);
        require!(data.operands.len() == expected, "the operands are not the call's arguments, bundles and callee");
        for tag in [BundleTag::Deopt, BundleTag::GcLive] {
            let count = call.bundles.iter().filter(|bundle| bundle.tag == tag).count();
            require!(count <= 1, "a call has at most one \"deopt\" and one \"gc-live\" bundle");
        }
        self.check_unwind_edge(data)?;
        if let Some(tail) = call.tail {
            self.check_tail_call(data, call, tail)?;
        }
        if call.statepoint.is_some() {
            require_type(self.context, "a statepoint", data.ty, Type::Token)?;
        }
        let result = data.result_type();
        match call.callee {
            Callee::Direct(symbol) => self.check_direct_call(symbol, data.arguments(), result),
            Callee::Intrinsic(intrinsic) => self.check_intrinsic(intrinsic, data, result),
            Callee::Indirect => {
                let address = self.function[data.operands[expected - 1]].ty;
                require!(address.is_pointer(), "the callee must be a pointer");
                let plain = data.arguments().iter().all(|&argument| is_data(self.function[argument].ty));
                require!(plain && (is_data(result) || result == Type::Void), "only an intrinsic takes or gives tokens");
                Ok(())
            }
        }
    }

    fn check_unwind_edge(&self, data: &ValueData) -> Verdict {
        match data.blocks[..] {
            [] => {}
            [_, unwind] => {
                let first = self.function[unwind].instructions[self.function.phis(unwind).len()];
                let lands = matches!(self.function[first].op, Op::LandingPad { .. });
                require!(lands, "the block that an `invoke` unwinds to must start with a `landingpad`");
            }
            _ => return Err("an `invoke` names two blocks".into()),
        }
        Ok(())
    }

    /// A call whose type differs from its callee's is valid LLVM. Here it is an indirect call of a constant address.
    fn check_direct_call(&self, symbol: Symbol, arguments: &[Value], result: Type) -> Verdict {
        let name = &self.context.symbols[symbol].name;
        let Some(callee) = self.context.signature(symbol) else { return Err(format!("@{name} is not a function")) };
        let (given, wanted) = (arguments.len(), callee.parameters.len());
        require!(given == wanted || callee.variadic && given > wanted, "@{name} takes {wanted} arguments, not {given}");
        for (position, (&argument, &parameter)) in (1..).zip(arguments.iter().zip(&callee.parameters)) {
            let ty = self.function[argument].ty;
            if ty != parameter {
                return require_type(self.context, &format!("argument {position} of @{name}"), ty, parameter);
            }
        }
        require_type(self.context, "the call's result", result, callee.result)
    }

    fn check_intrinsic(&self, intrinsic: Intrinsic, data: &ValueData, result: Type) -> Verdict {
        let (name, arguments) = (intrinsic.name(), data.arguments());
        let types: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| self.function[argument].ty).collect();
        let (matches, signature) = match_intrinsic(intrinsic, &types, result);
        require!(matches, "@{name} must be called as `{signature}`");
        require!(data.blocks.is_empty() || !name.starts_with("llvm."), "@{name} cannot be invoked");
        let constant = |position: usize| self.function.as_int(arguments[position]).map(|int| int as u64);
        match intrinsic {
            Intrinsic::AllocTagged => {
                let [Some(tag), Some(references), Some(bytes)] = [0, 1, 2].map(constant) else {
                    return Err(format!("the arguments of @{name} must be constants"));
                };
                require!(u16::try_from(tag).is_ok(), "a tag must fit in 16 bits");
                let words = references.saturating_add(bytes.div_ceil(8));
                require!(words <= MAX_RECORD_WORDS as u64, "a tagged object has at most {MAX_RECORD_WORDS} words");
            }
            Intrinsic::ContextWord => {
                let is_inside = |offset: u64| offset <= (size_of::<ThreadContext>() - WORD) as u64;
                require!(constant(0).is_some_and(is_inside), "@{name} takes a constant offset into the thread context");
            }
            Intrinsic::Memcpy
            | Intrinsic::Memmove
            | Intrinsic::Memset
            | Intrinsic::Abs
            | Intrinsic::LeadingZeroes
            | Intrinsic::TrailingZeroes => {
                require!(constant(arguments.len() - 1).is_some(), "the last argument of @{name} must be a constant");
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn check_relocate(&self, data: &ValueData, indices: [u32; 2], predecessors: &Predecessors) -> Verdict {
        let function = self.function;
        let mut statepoint = self.token_of(data)?;
        if let (Op::LandingPad { .. }, Some(block)) = (&statepoint.op, statepoint.block.expand()) {
            let [only] = predecessors[block][..] else {
                return Err("a landing pad with relocates must belong to exactly one `invoke`".into());
            };
            statepoint = &function[function.terminator(only)];
        }
        let Some(call) = statepoint.call().filter(|call| call.statepoint.is_some()) else {
            return Err("a relocate needs the token of a statepoint, or of its landing pad".into());
        };
        let range = call.bundle_range(&BundleTag::GcLive).unwrap_or(0..0);
        let live = statepoint.operands.get(range).unwrap_or_default();
        let [Some(&base), Some(&derived)] = indices.map(|index| live.get(index as usize)) else {
            return Err(format!("an index is outside the statepoint's {} \"gc-live\" values", live.len()));
        };
        let pointers = has_pointer_lanes(function[base].ty) && has_pointer_lanes(function[derived].ty);
        require!(pointers, "only pointers and vectors of them are relocated");
        // Another strategy has its own idea of which pointers are collected.
        let is_ours = self.signature.uses_statepoints() || self.signature.strategy.is_none();
        let collected = function[base].ty.is_relocatable() && function[derived].ty.is_relocatable();
        require!(collected || !is_ours, "only a collected pointer, `ptr addrspace(1)`, can be relocated");
        require_type(self.context, "the relocate", data.ty, function[derived].ty)
    }

    pub(super) fn check_statepoint_result(&self, data: &ValueData) -> Verdict {
        let statepoint = self.token_of(data)?.call().and_then(|call| call.statepoint);
        let statepoint = statepoint.ok_or("`gc.result` needs the token of a statepoint")?;
        require_type(self.context, "`gc.result`", data.ty, statepoint.result)
    }

    fn token_of(&self, projection: &ValueData) -> Result<&ValueData, String> {
        match projection.operands[..] {
            [token] if self.function[token].ty == Type::Token => Ok(&self.function[token]),
            _ => Err("its one operand must be a token".into()),
        }
    }
}

/// Whether the types suit the intrinsic, and its signature for a message.
fn match_intrinsic(intrinsic: Intrinsic, arguments: &[Type], result: Type) -> (bool, &'static str) {
    use Intrinsic::*;
    const I64: Type = Type::I64;
    const REF: Type = Type::REF;
    let is = |parameters: &[Type], gives: Type| arguments == parameters && result == gives;
    let first = arguments.first().copied().unwrap_or(Type::Void);
    let fills = |source: fn(Type) -> bool| {
        matches!(*arguments, [to, from, length, Type::I1] if to.is_pointer() && source(from) && length.int_bits().is_some())
            && result == Type::Void
    };
    match intrinsic {
        Alloc => (is(&[I64; 2], REF), "ptr addrspace(1) (i64, i64)"),
        AllocTagged => (is(&[I64; 3], REF), "ptr addrspace(1) (i64, i64, i64)"),
        AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed => (is(&[I64], REF), "ptr addrspace(1) (i64)"),
        AllocLayout => (is(&[Type::PTR, I64], REF), "ptr addrspace(1) (ptr, i64)"),
        Layout => (is(&[REF], Type::PTR), "ptr (ptr addrspace(1))"),
        Length | Tag => (is(&[REF], I64), "i64 (ptr addrspace(1))"),
        Poll => (is(&[], Type::Void), "void ()"),
        KeepAlive => (is(&[REF], Type::Void), "void (ptr addrspace(1))"),
        Caught => (is(&[], REF), "ptr addrspace(1) ()"),
        ContextWord => (is(&[I64], I64), "i64 (i64)"),
        Remember => (is(&[REF, Type::I1, Type::I1, Type::I1], Type::Void), "void (ptr addrspace(1), i1, i1, i1)"),
        PointerBase => (first.is_pointer() && is(&[first], first), "pointer (pointer)"),
        PointerOffset => (first.is_pointer() && is(&[first], I64), "i64 (pointer)"),
        Memcpy | Memmove => (fills(Type::is_pointer), "void (pointer, pointer, integer, i1)"),
        Memset => (fills(|byte| byte == Type::I8), "void (pointer, i8, integer, i1)"),
        Sqrt | Fabs | Floor | Ceil | Sin | Cos | Exp | Log | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Exp2
        | Log2 | Log10 => (has_float_lanes(first) && is(&[first], first), "T (T), for a floating-point T"),
        Fma => (has_float_lanes(first) && is(&[first; 3], first), "T (T, T, T), for a floating-point T"),
        Pow | Atan2 | MinNum | MaxNum => {
            (has_float_lanes(first) && is(&[first; 2], first), "T (T, T), for a floating-point T")
        }
        FpToSiSat => {
            let converts = has_float_lanes(first) && has_int_lanes(result) && same_shape(first, result);
            (converts && arguments.len() == 1, "integer (floating-point)")
        }
        SMin | SMax | UMin | UMax => (has_int_lanes(first) && is(&[first; 2], first), "T (T, T), for an integer T"),
        Abs | LeadingZeroes | TrailingZeroes => {
            (has_int_lanes(first) && is(&[first, Type::I1], first), "T (T, i1), for an integer T")
        }
        SwapBytes => {
            let has_pairs = has_int_lanes(first) && first.lane().is_some_and(|lane| lane.bits() % 16 == 0);
            (has_pairs && is(&[first], first), "T (T), for an integer T of an even number of bytes")
        }
        FunnelLeft | FunnelRight => (has_int_lanes(first) && is(&[first; 3], first), "T (T, T, T), for an integer T"),
        AddOverflows | SubOverflows | MulOverflows => (is(&[I64; 2], Type::I1), "i1 (i64, i64)"),
        SMulHigh | UMulHigh => (is(&[I64; 2], I64), "i64 (i64, i64)"),
        UDivPair => (is(&[I64; 3], I64), "i64 (i64, i64, i64)"),
    }
}
