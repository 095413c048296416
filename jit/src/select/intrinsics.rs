//! Calls that become inline code.

use sidle_gc::abi::{Header, WORD};
use sidle_ir::{FloatPredicate, IntPredicate, Intrinsic, Type, Value};
use smallvec::smallvec;

use super::{Selector, lane_of};
use crate::helpers::Helper;
use crate::lir::{AluOp, CallTarget, FloatOp, Op, Virtual, Virtuals};
use crate::registers::Class;

/// An `llvm.*` declaration that advises an optimiser or a debugger, or stops the program.
#[derive(Clone, Copy)]
pub(crate) enum Hint {
    Ignored,
    FirstArgument,
    Trap,
}

impl Hint {
    pub fn named(name: &str) -> Option<Hint> {
        match name.strip_prefix("llvm.")?.split('.').next()? {
            "assume" | "dbg" | "donothing" | "lifetime" | "prefetch" | "sideeffect" => Some(Hint::Ignored),
            "expect" => Some(Hint::FirstArgument),
            "debugtrap" | "trap" | "ubsantrap" => Some(Hint::Trap),
            _ => None,
        }
    }

    pub fn suits(self, arguments: &[Type], result: Type) -> bool {
        match self {
            Hint::FirstArgument => arguments.first() == Some(&result),
            Hint::Ignored | Hint::Trap => result == Type::Void,
        }
    }
}

/// The longest copy of constant length that is done by loads and stores.
const MAX_INLINE_COPY: i64 = 32;

impl Selector<'_> {
    pub(super) fn hint(&mut self, hint: Hint, arguments: &[Value]) -> Virtuals {
        match hint {
            Hint::Ignored => Virtuals::new(),
            Hint::FirstArgument => self.leaves(arguments[0]),
            Hint::Trap => {
                self.effect(Op::Unreachable, &[]);
                Virtuals::new()
            }
        }
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value], result: Type) -> Virtuals {
        let mut header_field = |offset, bytes| {
            let place = self.place(arguments[0]).plus(offset);
            smallvec![self.load_word(&place, bytes, Class::Int, false)]
        };
        match intrinsic {
            Intrinsic::Length => header_field(Header::LENGTH_OFFSET, 4),
            Intrinsic::Tag => header_field(Header::TAG_OFFSET, 2),
            _ if intrinsic.is_pure() => self.lanewise(arguments, |this, lanes| {
                this.arithmetic(intrinsic, lanes, this.function[arguments[0]].ty, result)
            }),
            _ => {
                let words: Virtuals = arguments.iter().map(|&argument| self.scalar(argument)).collect();
                if intrinsic.allocates() {
                    return smallvec![self.allocate(intrinsic, &words)];
                }
                self.intrinsic_effect(intrinsic, arguments, &words);
                Virtuals::new()
            }
        }
    }

    fn intrinsic_effect(&mut self, intrinsic: Intrinsic, arguments: &[Value], words: &[Virtual]) {
        match intrinsic {
            Intrinsic::Poll => {
                (self.polled, self.open_reservation) = (true, None);
                self.effect(Op::Poll, &[]);
            }
            Intrinsic::KeepAlive => self.effect(Op::KeepAlive, words),
            Intrinsic::Memset => self.call_words(CallTarget::Helper(Helper::FillBytes), &words[..3], &[]),
            _ => match self.known(words[2]) {
                Some(length @ 0..=MAX_INLINE_COPY) => self.copy_inline(arguments[0], arguments[1], length as i32),
                _ => self.call_words(CallTarget::Helper(Helper::MoveBytes), &words[..3], &[]),
            },
        }
    }

    /// Loads everything before it stores, so the ranges may overlap. The last piece may overlap the one before.
    fn copy_inline(&mut self, to: Value, from: Value, length: i32) {
        let Some(log) = length.min(WORD as i32).checked_ilog2() else { return };
        let (to, from, piece) = (self.place(to), self.place(from), 1 << log);
        let offsets = (0..length).step_by(piece as usize).map(|offset| offset.min(length - piece));
        let loaded: Vec<_> =
            offsets.map(|at| (at, self.load_word(&from.plus(at), piece as u8, Class::Int, false))).collect();
        for (at, word) in loaded {
            self.store_word(&to.plus(at), piece as u8, word);
        }
    }

    fn arithmetic(&mut self, intrinsic: Intrinsic, lanes: &[Virtual], argument: Type, result: Type) -> Virtual {
        let (scalar, first, last) = (lane_of(argument), lanes[0], lanes[lanes.len() - 1]);
        match intrinsic {
            Intrinsic::Sqrt => self.float(FloatOp::SquareRoot, scalar, lanes),
            Intrinsic::Fabs => self.float_magnitude(scalar, first),
            Intrinsic::Floor => self.math_helper(Helper::Floor, scalar, lanes),
            Intrinsic::Ceil => self.math_helper(Helper::Ceil, scalar, lanes),
            Intrinsic::Sin => self.math_helper(Helper::Sin, scalar, lanes),
            Intrinsic::Cos => self.math_helper(Helper::Cos, scalar, lanes),
            Intrinsic::Exp => self.math_helper(Helper::Exp, scalar, lanes),
            Intrinsic::Log => self.math_helper(Helper::Log, scalar, lanes),
            Intrinsic::Pow => self.math_helper(Helper::Pow, scalar, lanes),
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
            _ => unreachable!("the statepoint rewrite replaces @{}", intrinsic.name()),
        }
    }

    /// `left` if it is `better` than `right`.
    pub(super) fn best_int(&mut self, better: IntPredicate, bits: u32, left: Virtual, right: Virtual) -> Virtual {
        let condition = self.compare_ints(better, bits, left, right);
        self.choose(&condition, left, right)
    }
}
