//! Arithmetic. What LLVM would leave to a library goes to the runtime, so that the object names nothing outside itself.

use sidle_abi::artifact::{Helper, Mathematics};
use sidle_ir::vocabulary::Keyword;
use sidle_ir::{BinaryOp, Intrinsic, Type};

use super::function::Lowering;
use super::text::{Odds, Operand};

impl Lowering<'_, '_> {
    pub fn binary(&mut self, op: BinaryOp) -> Operand {
        let ([left, mut right], divisor) = (self.operands(), self.function[self.current].operands[1]);
        if op == BinaryOp::FRem {
            return self.mathematics(Mathematics::Fmod);
        }
        // The JIT's code traps, where LLVM would fold.
        if op.is_division() && (matches!(self.function.as_int(divisor), Some(0)) || self.function.is_undefined(divisor))
        {
            let zero = self.w.hidden(&Operand::word(0), &Operand::word(0));
            right = self.w.convert(&zero, right.ty);
        }
        self.w.binary(op.word(), &left, right.text)
    }

    pub fn arithmetic(&mut self, intrinsic: Intrinsic) -> Operand {
        use Intrinsic::*;
        let ty = self.function[self.current].result_type();
        match intrinsic {
            Sqrt | Fabs | SMin | SMax | UMin | UMax | Abs | LeadingZeroes | TrailingZeroes => {
                self.llvm(intrinsic.name(), &[ty])
            }
            SwapBytes | FunnelLeft | FunnelRight => self.llvm(intrinsic.name(), &[ty]),
            FpToSiSat => self.llvm(intrinsic.name(), &[ty, self.function[self.function[self.current].operands[0]].ty]),
            // Only these say which of two zeroes is the lesser.
            MinNum => self.lanewise(|this, lanes| this.of_one_type("llvm.minimumnum", &lanes)),
            MaxNum => self.lanewise(|this, lanes| this.of_one_type("llvm.maximumnum", &lanes)),
            Floor => self.lanewise(|this, lanes| this.round(&lanes[0], "fcmp ogt", "sub")),
            Ceil => self.lanewise(|this, lanes| this.round(&lanes[0], "fcmp olt", "add")),
            Sin => self.mathematics(Mathematics::Sin),
            Cos => self.mathematics(Mathematics::Cos),
            Tan => self.mathematics(Mathematics::Tan),
            Asin => self.mathematics(Mathematics::Asin),
            Acos => self.mathematics(Mathematics::Acos),
            Atan => self.mathematics(Mathematics::Atan),
            Atan2 => self.mathematics(Mathematics::Atan2),
            Sinh => self.mathematics(Mathematics::Sinh),
            Cosh => self.mathematics(Mathematics::Cosh),
            Tanh => self.mathematics(Mathematics::Tanh),
            Exp => self.mathematics(Mathematics::Exp),
            Exp2 => self.mathematics(Mathematics::Exp2),
            Log => self.mathematics(Mathematics::Log),
            Log2 => self.mathematics(Mathematics::Log2),
            Log10 => self.mathematics(Mathematics::Log10),
            Pow => self.mathematics(Mathematics::Pow),
            Fma => self.mathematics(Mathematics::Fma),
            AddOverflows => self.overflows("llvm.sadd.with.overflow"),
            SubOverflows => self.overflows("llvm.ssub.with.overflow"),
            MulOverflows => self.overflows("llvm.smul.with.overflow"),
            SMulHigh => self.multiply_high("sext"),
            UMulHigh => self.multiply_high("zext"),
            UDivPair => self.divide_pair(),
            Alloc | AllocTagged | AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed | AllocLayout | Layout
            | Length | Tag | Poll | KeepAlive | Caught | ContextWord | Remember | PointerBase | PointerOffset
            | Memcpy | Memmove | Memset => unreachable!("@{} is no arithmetic", intrinsic.name()),
        }
    }

    /// The operands of the current instruction, or its arguments if it is a call.
    fn inputs(&mut self) -> Vec<Operand> {
        let data = &self.function[self.current];
        let inputs = if data.call().is_some() { data.arguments() } else { &data.operands };
        inputs.iter().map(|&input| self.operand(input)).collect()
    }

    fn llvm(&mut self, stem: &str, overloads: &[Type]) -> Operand {
        let arguments = self.inputs();
        self.w.intrinsic(stem, overloads, &overloads[..1], &arguments).swap_remove(0)
    }

    fn of_one_type(&mut self, stem: &str, arguments: &[Operand]) -> Operand {
        self.w.intrinsic(stem, &[arguments[0].ty], &[arguments[0].ty], arguments).swap_remove(0)
    }

    fn lanewise(&mut self, mut operation: impl FnMut(&mut Self, Vec<Operand>) -> Operand) -> Operand {
        let inputs = Vec::from_iter(self.inputs().iter().map(|input| self.w.lanes(input)));
        let one_lane = |lane: usize| operation(self, inputs.iter().map(|input| input[lane].clone()).collect());
        let lanes = (0..inputs[0].len()).map(one_lane).collect();
        self.w.of_lanes(self.function[self.current].result_type(), lanes)
    }

    fn mathematics(&mut self, function: Mathematics) -> Operand {
        self.lanewise(|this, lanes| {
            let ty = lanes[0].ty;
            let helper = if ty == Type::F32 { Helper::Single(function) } else { Helper::Double(function) };
            this.call_helper(helper, lanes, &[ty]).swap_remove(0)
        })
    }

    /// Truncates, and takes one `step` if that went the wrong way. From 2 to the 52 on, every float is whole.
    fn round(&mut self, value: &Operand, wrong_way: &str, step: &str) -> Operand {
        let truncated = self.w.cast("fptosi", value, Type::I64);
        let back = self.w.cast("sitofp", &truncated, value.ty);
        let is_off = self.w.compare(wrong_way, &back, &value.text);
        let off = self.w.convert(&is_off, Type::I64);
        let whole = self.w.binary(step, &truncated, off.text);
        let whole = self.w.cast("sitofp", &whole, value.ty);
        let signed = self.of_one_type("llvm.copysign", &[whole, value.clone()]);
        let magnitude = self.of_one_type("llvm.fabs", std::slice::from_ref(value));
        let is_small = self.w.compare("fcmp olt", &magnitude, format_args!("{}.0", 1u64 << 52));
        self.w.select(&is_small, &signed, value)
    }

    fn overflows(&mut self, stem: &str) -> Operand {
        let arguments = self.inputs();
        self.w.intrinsic(stem, &[Type::I64], &[Type::I64, Type::I1], &arguments).swap_remove(1)
    }

    fn multiply_high(&mut self, extension: &str) -> Operand {
        let [left, right] = self.operands().map(|factor| self.w.cast(extension, &factor, Type::int(128)));
        let product = self.w.binary("mul", &left, right.text);
        self.w.leaves(&[product]).swap_remove(1)
    }

    /// The instruction faults on a quotient that does not fit.
    fn divide_pair(&mut self) -> Operand {
        let ([high, low, divisor], exit) = (self.operands(), self.w.label());
        let (fits, before) = (self.w.compare("icmp ult", &high, &divisor.text), self.w.block);
        self.w.only_if(&fits, Odds::Usual, exit);
        let mut quotient =
            self.w.assembly("divq $4", "={rax},={rdx},0,1,r,~{flags}", &[Type::I64; 2], &[low, high, divisor]);
        quotient.truncate(1);
        let divided = self.w.jump(exit);
        self.w.merge(exit, &[(before, vec![Operand::word(-1)]), (divided, quotient)]).swap_remove(0)
    }
}
