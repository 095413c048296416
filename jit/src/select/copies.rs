//! `memcpy`, `memmove` and `memset`. A copy that may hold references moves whole words, and the runtime makes one that has a barrier.

use sidle_abi::WORD;
use sidle_abi::artifact::Helper;
use sidle_ir::edit::Substitution;
use sidle_ir::{BundleTag, Constant, Context, Function, Intrinsic, Op, Type, Value};

use super::Selector;
use super::memory::Place;
use crate::layout::Layout;
use crate::lir::Virtual;
use crate::registers::Class;

/// The longest copy of constant length that is done by loads and stores.
const MAX_INLINE_BYTES: i64 = 32;
/// The same for a fill, and for a copy of no references that cannot overlap, which moves 16 bytes at a time.
const MAX_FILLED_BYTES: i64 = 96;
const MAX_WIDE_BYTES: i64 = 128;

/// `aliases` has what each relocate stands for.
pub fn copies_no_references(
    context: &Context,
    function: &Function,
    layout: &Layout,
    aliases: &mut Substitution,
    copy: Value,
) -> bool {
    let [to, from, length] = context.copied(&function[copy]).expect("it is a copy");
    let is_outside_heap = function[copy].bundle(&BundleTag::Barrier).is_empty() && function[to].ty == Type::PTR;
    function.as_unsigned(length).is_some_and(|length| length < WORD as u64)
        || (is_outside_heap && !layout.has_roots)
        || [to, from].into_iter().any(|pointer| is_text(context, function, aliases, pointer))
}

/// Whether the pointer is plainly into an array of bytes, or into a constant that holds no reference.
fn is_text(context: &Context, function: &Function, aliases: &mut Substitution, mut pointer: Value) -> bool {
    loop {
        pointer = aliases.resolve(pointer);
        let data = &function[pointer];
        match data.op {
            Op::Gep { .. } | Op::StatepointResult => pointer = data.operands[0],
            Op::Constant(Constant::Address { symbol: Some(symbol), .. }) => {
                let global = context.global(symbol);
                return global.is_some_and(|it| it.constant && !context.types.holds_references(it.ty));
            }
            _ => return matches!(data.intrinsic(), Some(Intrinsic::AllocBytes | Intrinsic::AllocBytesUnzeroed)),
        }
    }
}

impl Selector<'_> {
    /// `words` starts with the destination, the source and the length.
    pub(super) fn copy(&mut self, to: Value, from: Value, words: &[Virtual]) {
        let length = self.known(words[2]);
        let object = self.function[self.current].bundle(&BundleTag::Barrier).first().copied();
        let is_text = copies_no_references(self.context, self.function, self.layout, &mut self.aliases, self.current);
        let may_overlap = self.function[self.current].intrinsic() != Some(Intrinsic::Memcpy);
        match length {
            Some(length @ 16..=MAX_WIDE_BYTES) if is_text && !may_overlap => {
                let (target, source) = (self.place(to), self.place(from));
                pieces(length as i32, 16).for_each(|at| self.move16(&target.plus(at), &source.plus(at)));
            }
            Some(length @ 0..=MAX_INLINE_BYTES) if is_text || object.is_none() => {
                let (target, source) = (self.place(to), self.place(from));
                self.copy_inline(&target, &source, length as i32, is_text);
            }
            _ if is_text => self.call_for_effect(Helper::MoveBytes, &words[..3]),
            _ => {
                let object = match object {
                    Some(object) => self.scalar(object),
                    None => self.constant(Class::Int, 0),
                };
                self.call_for_effect(Helper::MoveWords, &[words[0], words[1], words[2], object]);
            }
        }
    }

    /// `words` starts with the destination, the byte and the length.
    pub(super) fn fill(&mut self, to: Value, words: &[Virtual]) {
        let (Some(byte), Some(length @ 1..=MAX_FILLED_BYTES)) = (self.known(words[1]), self.known(words[2])) else {
            return self.call_for_effect(Helper::FillBytes, &words[..3]);
        };
        let (place, bytes) = (self.place(to), 1 << length.min(WORD as i64).ilog2());
        let word = self.constant(Class::Int, i64::from_le_bytes([byte as u8; WORD]));
        // A concurrent marker takes a reference without its upper bytes for an immediate, but not one without its lower.
        pieces(length as i32, bytes).rev().for_each(|at| self.store_word(&place.plus(at), bytes as u8, word));
    }

    /// Loads everything before it stores, so the ranges may overlap. In text, the last piece may overlap the one before.
    fn copy_inline(&mut self, to: &Place, from: &Place, length: i32, is_text: bool) {
        let (mut loaded, mut done) = (Vec::new(), 0);
        while done < length {
            let bytes = 1 << if is_text { length } else { length - done }.min(WORD as i32).ilog2();
            let at = done.min(length - bytes);
            loaded.push((at, bytes as u8, self.load_word(&from.plus(at), bytes as u8, Class::Int, false)));
            done += bytes;
        }
        for (at, bytes, word) in loaded {
            self.store_word(&to.plus(at), bytes, word);
        }
    }
}

/// Where pieces of one size start that cover a length which is no less. The last may overlap the one before.
fn pieces(length: i32, bytes: i32) -> impl DoubleEndedIterator<Item = i32> {
    (0..length).step_by(bytes as usize).map(move |at| at.min(length - bytes))
}
