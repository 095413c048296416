//! Inline allocation.
//!
//! The cursor is touched only by assembly that does not say so. LLVM would save and restore a reserved register that a
//! function is known to write.

use sidle_abi::artifact::Helper;
use sidle_abi::{Header, MAX_INLINE_BYTES, Shape, ThreadContext, WORD};
use sidle_ir::{Intrinsic, IntrinsicKind, Type, Value};
use sidle_jit::shared::{array_shape, fixed_header, words_initialised};

use super::function::Lowering;
use super::stubs::SLOW_RESULT;
use super::text::{Odds, Operand, context};

pub const MAX_INLINE_PAYLOAD: u64 = (MAX_INLINE_BYTES - WORD) as u64;

/// An object whose size is known only when the program runs.
pub struct Variable {
    /// Unless this holds, `bytes` means nothing.
    pub is_small: Operand,
    /// With the header.
    pub bytes: Operand,
    pub header: Operand,
    pub is_zeroed: bool,
    /// What allocates it otherwise. The layout's address goes through the context.
    pub helper: Helper,
    pub arguments: Vec<Operand>,
    pub layout: Option<Operand>,
}

impl Lowering<'_, '_> {
    pub fn allocate(&mut self, intrinsic: Intrinsic) -> Operand {
        if let Some(bytes) = self.fixed_bytes(self.current) {
            return self.allocate_fixed(bytes);
        }
        if intrinsic == Intrinsic::AllocLayout {
            let object = self.laid_out();
            return self.allocate_variable(object);
        }
        let arguments = self.function[self.current].arguments();
        let is_zero = |index: usize| self.function.as_int(arguments[index]) == Some(0);
        let (shape, length) = match array_shape(intrinsic) {
            Some(shape) => (shape, self.operand(arguments[0])),
            None if is_zero(1) => (Shape::References, self.operand(arguments[0])),
            None if is_zero(0) => {
                // Rounding up must not wrap a size that is too large round to a small one.
                let arguments = [self.operand(arguments[1]), Operand::word(i64::MAX)];
                let capped = self.w.intrinsic("llvm.umin", &[Type::I64], &[Type::I64], &arguments);
                let padded = self.w.binary("add", &capped[0], WORD - 1);
                (Shape::Words, self.w.binary("lshr", &padded, WORD.ilog2()))
            }
            None => {
                let arguments = self.leaves(arguments);
                return self.call_helper(Helper::AllocateObject, arguments, &[Type::REF]).swap_remove(0);
            }
        };
        let element_bytes = if shape == Shape::Bytes { 1 } else { WORD as u64 };
        let payload = self.w.binary("mul", &length, element_bytes);
        let object = Variable {
            is_small: self.w.compare("icmp ule", &length, MAX_INLINE_PAYLOAD / element_bytes),
            bytes: self.with_header_and_padding(&payload),
            header: self.header_with(&length, &Operand::word(Header::array(shape, 0).0)),
            is_zeroed: intrinsic != Intrinsic::AllocBytesUnzeroed,
            helper: Helper::AllocateArray,
            arguments: vec![length, Operand::word(shape as u8)],
            layout: None,
        };
        self.allocate_variable(object)
    }

    pub fn with_header_and_padding(&mut self, payload: &Operand) -> Operand {
        let padded = self.w.binary("add", payload, 2 * WORD - 1);
        self.w.binary("and", &padded, -(WORD as i64))
    }

    pub fn header_with(&mut self, length: &Operand, lower_half: &Operand) -> Operand {
        let (upper, lower) = (self.w.binary("shl", length, 32), self.w.convert(lower_half, Type::I64));
        self.w.binary("or", &upper, lower.text)
    }

    fn plain_header(&self, allocation: Value) -> Option<Header> {
        let data = &self.function[allocation];
        let is_plain = matches!(data.intrinsic_kind()?, IntrinsicKind::NewRecord | IntrinsicKind::NewArray { .. });
        fixed_header(data.intrinsic().filter(|_| is_plain)?, |index| self.function.as_unsigned(data.operands[index]))
    }

    /// The size with its header, if the instruction allocates an object that is always inline.
    fn fixed_bytes(&self, value: Value) -> Option<usize> {
        match self.context.allocated_layout(self.function, value) {
            Some((layout, length)) => {
                let payload = Some(layout.bytes(length?)).filter(|&bytes| bytes <= MAX_INLINE_PAYLOAD)?;
                Some(WORD + (payload as usize).next_multiple_of(WORD))
            }
            None => self.plain_header(value).map(Header::allocation_bytes),
        }
    }

    fn allocate_fixed(&mut self, bytes: usize) -> Operand {
        match self.reserved.checked_sub(1) {
            Some(left) => self.reserved = left,
            None => self.reserve(bytes),
        }
        let header = match self.plain_header(self.current) {
            Some(header) => Operand::word(header.0 as i64),
            None => {
                let ([_, length], key) = (self.operands(), self.constant_key(self.function[self.current].operands[0]));
                self.header_with(&length, &key.expect("its layout is known"))
            }
        };
        let bump = format!("lea {WORD}(%r14), $0; lea {bytes}(%r14), %r14");
        let object = self.w.assembly(&bump, "=r", &[Type::REF], &[]).swap_remove(0);
        self.w.store(&header, &object, -(WORD as i64));
        let written = words_initialised(self.context, self.function, self.current, self.following, bytes / WORD - 1);
        for (offset, _) in (0..).step_by(WORD).zip(written).filter(|&(_, is_written)| !is_written) {
            self.w.store(&Operand::word(0), &object, offset);
        }
        object
    }

    /// Tests for room, also for the allocations that follow with no call between.
    fn reserve(&mut self, mut bytes: usize) {
        let is_quick = |it: Intrinsic| it.is_pure() || it.kind() == IntrinsicKind::ThreadState;
        let calls = self.following.iter().filter(|&&next| self.function[next].call().is_some());
        for &call in calls.take_while(|_| self.w.unit.options.merge_allocations) {
            match self.fixed_bytes(call) {
                Some(more) if bytes + more <= MAX_INLINE_BYTES => {
                    (bytes, self.reserved) = (bytes + more, self.reserved + 1)
                }
                None if self.function[call].intrinsic().is_some_and(is_quick) => {}
                _ => break,
            }
        }
        let (is_full, back) = (self.lacks_room(&format!("{bytes}(%r14)"), None), format!("lea -{bytes}(%r14), %r14"));
        self.safepoint_if(&is_full, Helper::Reserve, vec![Operand::word(bytes)], Some(&back));
    }

    /// A flag for whether the address `end`, which may name the size as `$2`, is beyond the limit.
    fn lacks_room(&mut self, end: &str, size: Option<&Operand>) -> Operand {
        let test = format!("lea {end}, $1; cmp {}(%r15), $1", context!(alloc_limit));
        let constraints = if size.is_some() { "=r,r,~{flags}" } else { "=r,~{flags}" };
        self.w.condition(&test, "a", constraints, &[Type::I64], size.cloned().as_slice())
    }

    fn allocate_variable(&mut self, object: Variable) -> Operand {
        let (roots, slow, exit) = (self.gather_roots(), self.w.label(), self.w.label());
        self.w.only_if(&object.is_small, Odds::Usual, slow);
        let is_full = self.lacks_room("(%r14, $2)", Some(&object.bytes));
        let has_room = self.w.compare("icmp eq", &is_full, 0);
        self.w.only_if(&has_room, Odds::Usual, slow);
        // Pairs of words are zeroed from the end, and an odd one is the header. Unspecified bytes need only their padding.
        let zero = match object.is_zeroed {
            true => "xorps %xmm15, %xmm15; mov $1, $0; jmp 2f; 1: movups %xmm15, (%r14, $0); 2: sub $$16, $0; jae 1b",
            false => "movq $$0, -8(%r14, $1)",
        };
        let bump = format!("{zero}; lea {WORD}(%r14), $0; add $1, %r14");
        let new = self.w.assembly(&bump, "=&r,r,~{xmm15},~{flags}", &[Type::REF], &[object.bytes]);
        self.w.store(&object.header, &new[0], -(WORD as i64));
        let fast = (self.w.jump(exit), [roots.unmoved(), new].concat());

        self.w.start(slow);
        object.layout.iter().for_each(|layout| self.w.store_context(layout, context!(extra_words)));
        let mut results = self.slow_path(object.helper, object.arguments, &roots);
        results.push(self.w.load_context(Type::REF, SLOW_RESULT));
        let slow = (self.w.jump(exit), results);
        let mut merged = self.w.merge(exit, &[fast, slow]);
        self.define_relocates(&roots, &merged, false);
        merged.pop().expect("the object is last")
    }
}
