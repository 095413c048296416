//! Inline allocation: which form serves, which words need zeroing, and which tests for room can be shared.

use rustc_hash::FxHashMap;
use sidle_abi::artifact::Helper;
use sidle_abi::{Header, MAX_INLINE_BYTES, Shape, WORD};
use sidle_ir::{IntPredicate, Intrinsic, Op, Value};

use super::Selector;
use crate::lir::{self, AluOp, FixedObject, ShiftOp, Virtual};
use crate::registers::Class;

/// The header that `sidle_alloc_tagged` makes of these arguments, if they are constants within its limits.
fn tagged_header(tag: Option<u64>, refs: Option<u64>, bytes: Option<u64>) -> Option<Header> {
    let words = refs?.checked_add(bytes?.div_ceil(WORD as u64))?;
    Some(Header::record(tag?.try_into().ok()?, refs?.try_into().ok()?, words.try_into().ok()?))
}

impl Selector<'_> {
    pub(super) fn allocate(&mut self, intrinsic: Intrinsic, arguments: &[Virtual]) -> Virtual {
        let known = |index: usize| self.known(arguments[index]).map(|bits| bits as u64);
        let shape = match intrinsic {
            Intrinsic::AllocRefs => Some(Shape::References),
            Intrinsic::AllocWords => Some(Shape::Words),
            Intrinsic::AllocBytes | Intrinsic::AllocBytesUnzeroed => Some(Shape::Bytes),
            _ => None,
        };
        let header = match (intrinsic, shape) {
            (_, Some(shape)) => known(0).and_then(|length| Some(Header::array(shape, length.try_into().ok()?))),
            (Intrinsic::Alloc, _) => known(0).zip(known(1)).and_then(|(refs, bytes)| Header::object(refs, bytes)),
            _ => tagged_header(known(0), known(1), known(2)),
        };
        if let Some(header) = header.filter(|header| header.allocation_bytes() <= MAX_INLINE_BYTES) {
            return self.allocate_fixed(FixedObject::Plain(header));
        }
        match shape {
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
        let written = self.words_initialised(object.payload_words());
        let zeroed = (0..).zip(written).filter(|&(_, written)| !written).map(|(word, _)| word).collect();
        self.compute(lir::Op::Allocate { object, reserve, zeroed }, Class::Int, &[])
    }

    /// Which words of the new object are stored before anything (a load, a callee, the collector) could read them.
    pub(super) fn words_initialised(&self, words: usize) -> Vec<bool> {
        let mut written = vec![false; words];
        let mut offsets: FxHashMap<Value, i64> = FxHashMap::from_iter([(self.current, 0)]);
        for &next in self.following {
            let data = &self.function[next];
            let offset_of = |operand: usize| offsets.get(&data.operands[operand]).copied();
            match data.op {
                Op::Relocate { .. } => {}
                Op::Call(_) if !data.intrinsic().is_some_and(Intrinsic::is_pure) => break,
                _ if !data.operands.iter().any(|operand| offsets.contains_key(operand)) => {}
                Op::StatepointResult => drop(offsets.insert(next, 0)),
                Op::Gep { .. } => match (offset_of(0), self.context.types.offset_of(self.function, next)) {
                    (Some(start), Some(step)) if step.scaled.is_empty() => {
                        offsets.insert(next, start.wrapping_add(step.constant));
                    }
                    _ => break,
                },
                Op::Store(_) if offset_of(0).is_none() => {
                    let is_word = self.function[data.operands[0]].ty.lane().is_some_and(|lane| lane.bits() == 64);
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
}
