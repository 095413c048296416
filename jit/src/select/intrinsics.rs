//! Calls that become inline code.

use sidle_abi::artifact::Mathematics;
use sidle_abi::{Header, WORD};
use sidle_ir::{FloatPredicate, IntPredicate, Intrinsic, Type, Value, float_intrinsic, integer_intrinsic};
use smallvec::smallvec;

use super::control::Condition;
use super::memory::Place;
use super::{Selector, lane_of};
use crate::lir::{AluOp, Base, FloatOp, Op, Virtual, Virtuals};
use crate::registers::Class;

/// An `llvm.*` declaration that advises an optimiser or a debugger, stops the program, or frees dynamic allocas.
#[derive(Clone, Copy)]
pub enum Hint {
    Ignored,
    Trap,
    SaveStack,
    RestoreStack,
}

impl Hint {
    pub fn named(name: &str) -> Option<Hint> {
        match name.strip_prefix("llvm.")?.split('.').next()? {
            "assume" | "dbg" | "donothing" | "lifetime" | "prefetch" | "sideeffect" => Some(Hint::Ignored),
            "debugtrap" | "trap" | "ubsantrap" => Some(Hint::Trap),
            "stacksave" => Some(Hint::SaveStack),
            "stackrestore" => Some(Hint::RestoreStack),
            _ => None,
        }
    }

    pub fn suits(self, arguments: &[Type], result: Type) -> bool {
        match self {
            Hint::Ignored | Hint::Trap => result == Type::Void,
            Hint::SaveStack => result == Type::PTR,
            Hint::RestoreStack => arguments == [Type::PTR] && result == Type::Void,
        }
    }
}

impl Selector<'_> {
    pub(super) fn hint(&mut self, hint: Hint, arguments: &[Value]) -> Virtuals {
        match hint {
            Hint::Ignored => Virtuals::new(),
            Hint::SaveStack => smallvec![self.save_stack()],
            Hint::RestoreStack => {
                let saved = self.scalar(arguments[0]);
                self.restore_stack(saved);
                Virtuals::new()
            }
            Hint::Trap => {
                self.effect(Op::Unreachable, &[]);
                Virtuals::new()
            }
        }
    }

    /// `words` are the virtual registers of all the arguments.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value], words: &[Virtual]) -> Virtuals {
        use Intrinsic::*;
        match intrinsic {
            Alloc | AllocTagged | AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed => {
                return smallvec![self.allocate(intrinsic, words)];
            }
            AllocLayout => return smallvec![self.allocate_laid_out(words[0], words[1])],
            Layout => return smallvec![self.layout_of(arguments[0])],
            Length => return smallvec![self.header_field(arguments[0], Header::LENGTH_OFFSET, 4)],
            Tag => return smallvec![self.tag(arguments[0])],
            Caught => return smallvec![self.caught()],
            ContextWord => {
                let place = Place::new(Base::Context, &[]).plus(self.context_offset(self.current));
                return smallvec![self.load_word(&place, WORD as u8, Class::Int, false)];
            }
            float_intrinsic!() | integer_intrinsic!() => {
                let (ty, result) = (self.function[arguments[0]].ty, self.function[self.current].result_type());
                return self.lanewise(arguments, |this, lanes| this.arithmetic(intrinsic, lanes, ty, result));
            }
            Poll => {
                (self.polled, self.open_reservation) = (true, None);
                self.effect(Op::Poll, &[]);
            }
            KeepAlive => self.effect(Op::KeepAlive, words),
            Remember => match *self.function[self.current].bundle(&sidle_ir::BundleTag::Barrier) {
                [object] => self.remember_if_traced(object, arguments[0], &arguments[1..]),
                _ => self.remember(arguments[0], &arguments[1..], Op::Remember),
            },
            Memset => self.fill(arguments[0], words),
            Memcpy | Memmove => self.copy(arguments[0], arguments[1], words),
            PointerBase | PointerOffset => unreachable!("the statepoint rewrite replaces @{}", intrinsic.name()),
        }
        Virtuals::new()
    }

    pub(super) fn context_offset(&self, call: Value) -> i32 {
        self.function.as_int(self.function[call].operands[0]).expect("a well-formed offset is a constant") as i32
    }

    pub(super) fn header_field(&mut self, object: Value, offset: i32, bytes: u8) -> Virtual {
        let place = self.place(object).plus(offset);
        self.load_word(&place, bytes, Class::Int, false)
    }

    /// An array has other bits where a record has its tag, and gives 0.
    fn tag(&mut self, object: Value) -> Virtual {
        let tag = self.header_field(object, Header::TAG_OFFSET, 2);
        if self.context.tags_only_records {
            return tag;
        }
        let (first_byte, zero) = (self.header_field(object, -(WORD as i32), 1), self.constant(Class::Int, 0));
        let shape = self.alu_constant(AluOp::And, first_byte, Header::SHAPE_MASK.into());
        let is_record = self.compare_ints(IntPredicate::Eq, 64, shape, zero);
        self.choose(&is_record, tag, zero)
    }

    fn arithmetic(&mut self, intrinsic: Intrinsic, lanes: &[Virtual], argument: Type, result: Type) -> Virtual {
        let (scalar, first, last) = (lane_of(argument), lanes[0], lanes[lanes.len() - 1]);
        match intrinsic {
            Intrinsic::Sqrt => self.float(FloatOp::SquareRoot, scalar, lanes),
            Intrinsic::Fabs => self.float_magnitude(scalar, first),
            Intrinsic::Floor => self.round_to_whole(AluOp::Subtract, scalar, first),
            Intrinsic::Ceil => self.round_to_whole(AluOp::Add, scalar, first),
            Intrinsic::Sin => self.mathematics(Mathematics::Sin, scalar, lanes),
            Intrinsic::Cos => self.mathematics(Mathematics::Cos, scalar, lanes),
            Intrinsic::Tan => self.mathematics(Mathematics::Tan, scalar, lanes),
            Intrinsic::Asin => self.mathematics(Mathematics::Asin, scalar, lanes),
            Intrinsic::Acos => self.mathematics(Mathematics::Acos, scalar, lanes),
            Intrinsic::Atan => self.mathematics(Mathematics::Atan, scalar, lanes),
            Intrinsic::Atan2 => self.mathematics(Mathematics::Atan2, scalar, lanes),
            Intrinsic::Sinh => self.mathematics(Mathematics::Sinh, scalar, lanes),
            Intrinsic::Cosh => self.mathematics(Mathematics::Cosh, scalar, lanes),
            Intrinsic::Tanh => self.mathematics(Mathematics::Tanh, scalar, lanes),
            Intrinsic::Exp => self.mathematics(Mathematics::Exp, scalar, lanes),
            Intrinsic::Exp2 => self.mathematics(Mathematics::Exp2, scalar, lanes),
            Intrinsic::Log => self.mathematics(Mathematics::Log, scalar, lanes),
            Intrinsic::Log2 => self.mathematics(Mathematics::Log2, scalar, lanes),
            Intrinsic::Log10 => self.mathematics(Mathematics::Log10, scalar, lanes),
            Intrinsic::Pow => self.mathematics(Mathematics::Pow, scalar, lanes),
            Intrinsic::Fma => self.mathematics(Mathematics::Fma, scalar, lanes),
            Intrinsic::MinNum => self.best_number(FloatPredicate::Olt, scalar, first, last),
            Intrinsic::MaxNum => self.best_number(FloatPredicate::Ogt, scalar, first, last),
            Intrinsic::FpToSiSat => self.saturate_to_int(first, scalar, lane_of(result)),
            Intrinsic::SMin => self.best_int(IntPredicate::Slt, scalar.bits(), first, last),
            Intrinsic::SMax => self.best_int(IntPredicate::Sgt, scalar.bits(), first, last),
            Intrinsic::UMin => self.best_int(IntPredicate::Ult, scalar.bits(), first, last),
            Intrinsic::UMax => self.best_int(IntPredicate::Ugt, scalar.bits(), first, last),
            Intrinsic::Abs => {
                let zero = self.constant(Class::Int, 0);
                let negated = self.alu(AluOp::Subtract, zero, first);
                let negated = self.cut(negated, scalar.bits());
                self.best_int(IntPredicate::Sgt, scalar.bits(), first, negated)
            }
            Intrinsic::LeadingZeroes | Intrinsic::TrailingZeroes => {
                let (leading, may_be_zero) = (intrinsic == Intrinsic::LeadingZeroes, self.known(last) == Some(0));
                self.count_zeroes(first, scalar.bits(), leading, may_be_zero)
            }
            Intrinsic::SwapBytes => self.swap_bytes(first, scalar.bits()),
            Intrinsic::FunnelLeft => self.funnel_shift([first, lanes[1], last], scalar.bits(), true),
            Intrinsic::FunnelRight => self.funnel_shift([first, lanes[1], last], scalar.bits(), false),
            Intrinsic::AddOverflows => self.set_if(self.overflows(AluOp::Add, first, last)),
            Intrinsic::SubOverflows => self.set_if(self.overflows(AluOp::Subtract, first, last)),
            Intrinsic::MulOverflows => self.set_if(self.overflows(AluOp::Multiply, first, last)),
            Intrinsic::SMulHigh => self.compute(Op::MultiplyHigh { signed: true }, Class::Int, lanes),
            Intrinsic::UMulHigh => self.compute(Op::MultiplyHigh { signed: false }, Class::Int, lanes),
            Intrinsic::UDivPair => self.compute(Op::DividePair, Class::Int, lanes),
            _ => unreachable!("@{} is no arithmetic", intrinsic.name()),
        }
    }

    pub(super) fn set_if(&mut self, (test, tested): Condition) -> Virtual {
        self.compute(Op::SetIf(test), Class::Int, &tested)
    }

    /// `left` if it is `better` than `right`.
    pub(super) fn best_int(&mut self, better: IntPredicate, bits: u32, left: Virtual, right: Virtual) -> Virtual {
        let condition = self.compare_ints(better, bits, left, right);
        self.choose(&condition, left, right)
    }
}
