//! Where a pointer points, as far as its own instructions say.

use crate::word::{WORD, common_stride};
use sidle_ir::{CastOp, Constant, Context, Function, Op, Symbol, Value, ValueData};

/// What a pointer is an offset from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    Local(Symbol, Value),
    Global(Symbol),
    /// All the pointers that go through one kind of place, by its number.
    Channel(usize),
}

/// `offset`, plus any multiple of `stride`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub origin: Origin,
    pub offset: i64,
    pub stride: i64,
}

impl Place {
    pub fn start_of(origin: Origin) -> Place {
        Place { origin, offset: 0, stride: 0 }
    }

    pub fn of(context: &Context, function: &Function, mut pointer: Value) -> Place {
        let (mut offset, mut stride) = (0i64, 0);
        // Code that cannot run may offset a pointer from itself.
        for _ in 0..function.values.len() {
            let data = &function[pointer];
            if let Op::Constant(Constant::Address { symbol: Some(symbol), offset: more }) = data.op {
                return Place { origin: Origin::Global(symbol), offset: offset.wrapping_add(more), stride };
            } else if let Some(step) = context.types.offset_of(function, pointer) {
                offset = offset.wrapping_add(step.constant);
                stride = step.scaled.iter().fold(stride, |stride, &(_, scale)| common_stride(stride, scale));
            } else if data.op != Op::Cast(CastOp::Bitcast) && !is_thread_local_address(context, data) {
                break;
            }
            pointer = data.operands[0];
        }
        Place { origin: Origin::Local(function.symbol, pointer), offset, stride }
    }

    /// Where a reference at this place may start, wholly between `start` and `end`.
    pub fn offsets_within(self, start: i64, end: i64) -> impl Iterator<Item = i64> {
        let (first, step) = match self.stride {
            0 => (self.offset, usize::MAX),
            // References that are indexed by the byte are taken to be aligned.
            1..WORD => (start.saturating_add(start.wrapping_neg().rem_euclid(WORD)), WORD as usize),
            stride => (start.saturating_add(self.offset.wrapping_sub(start).rem_euclid(stride)), stride as usize),
        };
        (first..end.saturating_sub(WORD - 1)).step_by(step).filter(move |&offset| offset >= start)
    }

    /// Whether the two may be the same offset from one origin.
    pub fn meets(self, other: Place) -> bool {
        let (distance, stride) = (self.offset.wrapping_sub(other.offset), common_stride(self.stride, other.stride));
        distance.checked_rem(stride).unwrap_or(distance) == 0
    }

    pub fn plus(self, bytes: i64, stride: i64) -> Place {
        let (offset, stride) = (self.offset.wrapping_add(bytes), common_stride(self.stride, stride));
        Place { offset: offset.checked_rem_euclid(stride).unwrap_or(offset), stride, ..self }
    }
}

fn is_thread_local_address(context: &Context, data: &ValueData) -> bool {
    context.callee_name(data).starts_with("llvm.threadlocal.address") && !data.operands.is_empty()
}
