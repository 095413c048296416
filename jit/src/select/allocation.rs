//! Inline allocation: which form serves, which words need zeroing, and which tests for room can be shared.

use rustc_hash::FxHashMap;
use sidle_abi::artifact::Helper;
use sidle_abi::{Header, MAX_INLINE_BYTES, Shape, WORD};
use sidle_ir::{Context, Function, IntPredicate, Intrinsic, Op, Value};

use super::Selector;
use crate::lir::{self, AluOp, FixedObject, ShiftOp, Virtual};
use crate::registers::Class;

pub fn array_shape(allocation: Intrinsic) -> Option<Shape> {
    match allocation {
        Intrinsic::AllocRefs => Some(Shape::References),
        Intrinsic::AllocWords => Some(Shape::Words),
        Intrinsic::AllocBytes | Intrinsic::AllocBytesUnzeroed => Some(Shape::Bytes),
        _ => None,
    }
}

/// The header of an object that has no layout and is always allocated inline. `known` gives each constant argument.
pub fn fixed_header(allocation: Intrinsic, known: impl Fn(usize) -> Option<u64>) -> Option<Header> {
    let header = match array_shape(allocation) {
        Some(shape) => Some(Header::array(shape, known(0)?.try_into().ok()?)),
        None if allocation == Intrinsic::Alloc => Header::object(known(0)?, known(1)?),
        None => Header::tagged(known(0)?, known(1)?, known(2)?),
    };
    header.filter(|header| header.allocation_bytes() <= MAX_INLINE_BYTES)
}

impl Selector<'_> {
    pub(super) fn allocate(&mut self, intrinsic: Intrinsic, arguments: &[Virtual]) -> Virtual {
        let known = |index: usize| self.known(arguments[index]).map(|bits| bits as u64);
        if let Some(header) = fixed_header(intrinsic, known) {
            return self.allocate_fixed(FixedObject::Plain(header));
        }
        match array_shape(intrinsic) {
            Some(shape) => self.allocate_array(shape, arguments[0], intrinsic != Intrinsic::AllocBytesUnzeroed),
            None if known(1) == Some(0) => self.allocate_array(Shape::References, arguments[0], true),
            None if known(0) == Some(0) => {
                // Rounding up must not wrap a size that is too large round to a small one.
                let cap = self.constant(Class::Int, i64::MAX);
                let capped = self.best_int(IntPredicate::Ult, 64, arguments[1], cap);
                let padded = self.alu_constant(AluOp::Add, capped, WORD as i64 - 1);
                let words = self.shift_by(ShiftOp::LogicalRight, padded, WORD.ilog2());
                self.allocate_array(Shape::Words, words, true)
            }
            None => self.call_helper(Helper::AllocateObject, arguments, Class::Int),
        }
    }

    fn allocate_array(&mut self, shape: Shape, length: Virtual, zeroed: bool) -> Virtual {
        self.open_reservation = None;
        self.compute(lir::Op::AllocateArray { shape, zeroed }, Class::Int, &[length])
    }

    pub(super) fn allocate_fixed(&mut self, object: FixedObject) -> Virtual {
        let mut reserve = object.bytes();
        match self.open_reservation.map(|position| &mut self.code[position].op) {
            Some(lir::Op::Allocate { reserve: shared, .. }) if *shared + reserve <= MAX_INLINE_BYTES as u32 => {
                *shared += std::mem::take(&mut reserve);
            }
            _ => self.open_reservation = self.options.merge_allocations.then_some(self.code.len()),
        }
        let written = self.initialised(object.payload_words());
        let zeroed = (0..).zip(written).filter(|&(_, written)| !written).map(|(word, _)| word).collect();
        self.compute(lir::Op::Allocate { object, reserve, zeroed }, Class::Int, &[])
    }

    pub(super) fn initialised(&self, words: usize) -> Vec<bool> {
        words_initialised(self.context, self.function, self.current, self.following, words)
    }
}

/// Which words of a new object are stored before anything (a load, a callee, the collector) could read them.
/// `following` is the rest of the allocation's block.
pub fn words_initialised(
    context: &Context,
    function: &Function,
    allocation: Value,
    following: &[Value],
    words: usize,
) -> Vec<bool> {
    let mut written = vec![false; words];
    let mut offsets: FxHashMap<Value, i64> = FxHashMap::from_iter([(allocation, 0)]);
    for &next in following {
        let data = &function[next];
        let offset_of = |operand: usize| offsets.get(&data.operands[operand]).copied();
        match data.op {
            Op::Relocate { .. } => {}
            Op::Call(_) if !data.intrinsic().is_some_and(Intrinsic::is_pure) => break,
            _ if !data.operands.iter().any(|operand| offsets.contains_key(operand)) => {}
            Op::StatepointResult => drop(offsets.insert(next, 0)),
            Op::Gep { .. } => match (offset_of(0), context.types.offset_of(function, next)) {
                (Some(start), Some(step)) if step.scaled.is_empty() => {
                    offsets.insert(next, start.wrapping_add(step.constant));
                }
                _ => break,
            },
            Op::Store(_) if offset_of(0).is_none() => {
                let is_word = function[data.operands[0]].ty.lane().is_some_and(|lane| lane.bits() == 64);
                let aligned = offset_of(1).filter(|offset| is_word && offset % WORD as i64 == 0);
                if let Some(word) = aligned.and_then(|offset| written.get_mut(offset as usize / WORD)) {
                    *word = true;
                }
            }
            _ => break,
        }
    }
    written
}
