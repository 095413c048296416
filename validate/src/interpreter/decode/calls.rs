//! Decodes calls, statepoints, and what is read from a statepoint's token.

use sidle_abi::builtins::VACATE;
use sidle_ir::{Call, Callee, Intrinsic, IntrinsicKind, Op, Symbol, Type, Value};

use super::{Decoded, Decoder, lane_width};
use crate::interpreter::code::{CallSite, Lane, Span, Step, Target};

impl Decoder<'_, '_> {
    pub(super) fn call(&mut self, call: &Call) -> Decoded {
        let (data, whole) = (&self.function[self.current], self.result());
        // A statepoint's token is a marker followed by its call's result.
        let markers = u32::from(call.statepoint.is_some());
        let result = Span { first: whole.first.plus(markers), count: whole.count - markers };
        self.check_type(data.result_type())?;
        let target = match call.callee {
            Callee::Indirect if self.function.assembly(self.current).is_some() => Target::Nothing,
            Callee::Indirect => Target::Indirect(self.operand(data.operands.len() - 1).first),
            // Here a narrow write over a root ends the reference by itself.
            Callee::Direct(symbol) if self.program.module.context.symbols[symbol].name == VACATE => Target::Nothing,
            Callee::Direct(symbol) => self.direct(symbol, result, data.result_type()),
            Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic, result, data.result_type())?,
        };
        if call.statepoint.is_some() || !matches!(target, Target::Nothing) {
            self.call_site(call, target, result);
        }
        if data.is_terminator() {
            self.jump();
        }
        Ok(())
    }

    fn call_site(&mut self, call: &Call, target: Target, result: Span) {
        let (instruction, data) = (self.current, &self.function[self.current]);
        let point = self.is_safepoint(call).then_some(self.program.point_count);
        self.program.point_count += usize::from(point.is_some());
        let may_move = point.is_some() || !matches!(target, Target::Intrinsic(_));
        let marker = match call.statepoint {
            Some(_) => Some(self.result().first),
            None => (self.code.relocates && may_move).then(|| self.temporary()),
        };
        let scalars = |value: &Value| self.code.spans[*value].operands();
        let bundled = data.operands[data.arguments().len()..].iter();
        let bundled = bundled.filter(|&&value| self.types.holds_references(self.function[value].ty));
        let (arguments, bundled) =
            (data.arguments().iter().flat_map(scalars).collect(), bundled.flat_map(scalars).collect());
        // The callee copies a `byval` argument, which may lie in this frame.
        let is_tail =
            call.tail.is_some() && (0..data.arguments().len()).all(|at| call.attributes.by_value(at).is_none());
        self.emit(Step::Call(self.code.calls.len() as u32));
        let pad = data.is_terminator().then(|| self.edge(1));
        self.code.calls.push(CallSite { instruction, target, arguments, bundled, result, marker, point, is_tail, pad });
    }

    /// Where relocation is explicit, a plain call moves the heap only if its callee gets to a safepoint.
    fn is_safepoint(&self, call: &Call) -> bool {
        let context = &self.program.module.context;
        match call.callee {
            _ if call.statepoint.is_some() => true,
            Callee::Intrinsic(intrinsic) => intrinsic.is_safepoint(),
            Callee::Direct(symbol) if context.symbols[symbol].name.starts_with("llvm.") => false,
            Callee::Direct(_) | Callee::Indirect => {
                !self.code.relocates && !context.call_has(call, |attributes| attributes.gc_leaf)
            }
        }
    }

    fn direct(&mut self, symbol: Symbol, result: Span, result_type: Type) -> Target {
        let context = &self.program.module.context;
        let family = context.symbols[symbol].name.strip_prefix("llvm.").and_then(|name| name.split('.').next());
        let has_arguments = !self.function[self.current].arguments().is_empty();
        match family {
            Some("dbg" | "donothing" | "prefetch" | "sideeffect") => {}
            Some("debugtrap" | "trap" | "ubsantrap") => self.emit(Step::Unreachable),
            Some("lifetime") if has_arguments => return Target::Lifetime,
            Some("assume") if has_arguments => self.emit(Step::Assume(self.operand(0).first)),
            Some("stacksave") if result.count == 1 => self.emit(Step::SaveStack(result.first)),
            Some("stackrestore") if has_arguments => self.emit(Step::RestoreStack(self.operand(0).first)),
            Some("expect") if has_arguments && self.operand_type(0) == result_type => {
                self.copy(result.first, self.operand(0))
            }
            _ => return Target::Symbol(symbol),
        }
        Target::Nothing
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, result: Span, result_type: Type) -> Decoded<Target> {
        if intrinsic.kind() != IntrinsicKind::Arithmetic {
            return if result.count > 1 { Err("this intrinsic on a vector") } else { Ok(Target::Intrinsic(intrinsic)) };
        }
        let widths = [lane_width(self.operand_type(0))?, lane_width(result_type)?];
        let last = self.function[self.current].arguments().len() - 1;
        let operands = [0, 1, 2].map(|position: usize| self.operand(position.min(last)));
        self.each_lane(result, |lane, to| {
            let [left, right, third] = operands.map(|operand| operand.lane(lane));
            Step::Math(intrinsic, widths, Lane { to, left, right }, third)
        });
        Ok(Target::Nothing)
    }

    /// A relocate, or a statepoint's result.
    pub(super) fn projection(&mut self) -> Decoded {
        let (data, result) = (&self.function[self.current], self.result());
        let statepoint = self.function.statepoint_of(self.cfg, data.operands[0]);
        let marker = self.code.spans[statepoint].first;
        if !self.function[statepoint].is_statepoint() {
            return Err("a token of no statepoint");
        }
        if data.op == Op::StatepointResult {
            self.copy(result.first, Span { first: marker.plus(1), ..result });
            return Ok(());
        }
        let (base, derived) =
            self.function.relocated_pair_in(self.cfg, self.current).ok_or("a relocate outside `gc-live`")?;
        let (base, derived) = (self.code.spans[base], self.code.spans[derived]);
        self.lanewise(result, [base, derived], |lane| Step::Relocate(marker, lane));
        Ok(())
    }
}
