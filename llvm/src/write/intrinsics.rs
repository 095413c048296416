//! Calls that become inline code: polls, headers, the barrier and copies.

use sidle_abi::artifact::Helper;
use sidle_abi::{Header, ThreadContext, WORD};
use sidle_ir::{BundleTag, Intrinsic, Type, float_intrinsic, integer_intrinsic};
use sidle_jit::shared::{Hint, copies_no_references};

use super::function::Lowering;
use super::stubs::Stub;
use super::text::{Odds, Operand, Writer, context, def};

/// The longest copy or fill of constant length that is inline.
const MAX_INLINE_BYTES: u64 = 128;
/// The same for a copy that has to load all its words before it stores any.
const MAX_LOADED_BYTES: u64 = 64;

impl Lowering<'_, '_> {
    pub fn hint(&mut self, hint: Hint) -> Vec<Operand> {
        match hint {
            Hint::Ignored => {}
            Hint::Trap => self.trap(),
            Hint::SaveStack => return vec![self.w.load_context(Type::PTR, context!(dynamic_bytes))],
            Hint::RestoreStack => {
                let [saved] = self.operands();
                self.w.store_context(&saved, context!(dynamic_bytes));
            }
        }
        Vec::new()
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic) -> Vec<Operand> {
        use Intrinsic::*;
        let arguments = self.function[self.current].arguments();
        match intrinsic {
            Alloc | AllocTagged | AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed | AllocLayout => {
                return vec![self.allocate(intrinsic)];
            }
            Layout => return vec![self.layout_of()],
            Length => return vec![self.header_field(Header::LENGTH_OFFSET, Type::I32)],
            Tag => return vec![self.tag()],
            Caught => return vec![self.w.load_context(Type::REF, context!(thrown))],
            ContextWord => {
                let offset = self.function.as_int(arguments[0]).expect("a well-formed offset is a constant");
                return vec![self.w.load_context(Type::I64, offset as usize)];
            }
            float_intrinsic!() | integer_intrinsic!() => return vec![self.arithmetic(intrinsic)],
            Poll => {
                let compare = format!("cmp {}(%r15), %rsp", context!(poll_limit));
                let is_below = self.w.condition(&compare, "b", "~{flags}", &[], &[]);
                self.safepoint_if(&is_below, Helper::Poll, Vec::new(), None);
            }
            KeepAlive => {
                let leaves = self.leaves(arguments);
                self.keep_alive(&leaves);
            }
            Remember => self.remember(),
            Memset => self.fill(),
            Memcpy | Memmove => self.copy(intrinsic),
            PointerBase | PointerOffset => unreachable!("the statepoint rewrite replaces @{}", intrinsic.name()),
        }
        Vec::new()
    }

    /// Of the current call's first argument.
    fn header_field(&mut self, offset: i32, ty: Type) -> Operand {
        let [object] = self.operands();
        let field = self.w.load(ty, &object, offset.into());
        self.w.convert(&field, Type::I64)
    }

    /// An array has other bits where a record has its tag, and gives 0.
    fn tag(&mut self) -> Operand {
        let tag = self.header_field(Header::TAG_OFFSET, Type::int(16));
        if self.context.tags_only_records {
            return tag;
        }
        let first_byte = self.header_field(-(WORD as i32), Type::I8);
        let shape = self.w.binary("and", &first_byte, Header::SHAPE_MASK);
        let is_record = self.w.compare("icmp eq", &shape, 0);
        self.w.select(&is_record, &tag, &Operand::word(0))
    }

    fn remember(&mut self) {
        let ([slot, conditions @ ..], exit) = (self.operands::<4>(), self.w.label());
        conditions.iter().for_each(|condition| self.w.only_if(condition, Odds::Unlikely, exit));
        if let [object] = *self.function[self.current].bundle(&BundleTag::Barrier) {
            let object = self.operand(object);
            self.w.store_context(&object, context!(extra_words));
            self.w.call_unseen(Helper::RememberIfTraced, &slot);
        } else {
            let cursor = self.w.load_context(Type::PTR, context!(remembered_cursor));
            self.w.store(&slot, &cursor, 0);
            let next = self.w.offset(&cursor, WORD as i64);
            self.w.store_context(&next, context!(remembered_cursor));
            let end = self.w.load_context(Type::PTR, context!(remembered_end));
            let is_full = self.w.compare("icmp eq", &next, end.text);
            self.w.only_if(&is_full, Odds::Rare, exit);
            self.w.call_unseen(Helper::FlushRemembered, &Operand::word("poison"));
        }
        self.w.jump(exit);
        self.w.start(exit);
    }

    /// The length of the current copy or fill, and its value if it is a constant.
    fn length(&mut self) -> (Operand, Option<u64>) {
        let [_, _, length] = self.operands();
        (self.w.convert(&length, Type::I64), self.function.as_unsigned(self.function[self.current].operands[2]))
    }

    /// LLVM would call C's `memset` on the wrong stack, so the runtime does what is not inline.
    fn fill(&mut self) {
        let ([to, byte], (length, known)) = (self.operands(), self.length());
        // LLVM's stores come in any order, and a concurrent marker must not find the lower half of a reference overwritten.
        let is_in_object = self.function[self.function[self.current].operands[0]].ty == Type::REF;
        match known.filter(|&bytes| bytes <= WORD as u64 || !is_in_object) {
            Some(bytes @ ..=MAX_INLINE_BYTES) => {
                let (types, is_volatile) = ([to.ty, Type::I64], Operand::new(Type::I1, false));
                self.w.intrinsic("llvm.memset.inline", &types, &[], &[to, byte, Operand::word(bytes), is_volatile])
            }
            _ => self.call_helper(Helper::FillBytes, vec![to, byte, length], &[]),
        };
    }

    /// A copy that may hold references moves whole words, and the runtime makes one that has a barrier.
    fn copy(&mut self, intrinsic: Intrinsic) {
        let ([to, from], (length, known)) = (self.operands(), self.length());
        let object = self.function[self.current].bundle(&BundleTag::Barrier).first().map(|&it| self.operand(it));
        let is_text =
            copies_no_references(self.context, self.function, self.w.unit.layout, &mut self.origins, self.current);
        match known {
            Some(bytes @ ..=MAX_INLINE_BYTES) if is_text && intrinsic == Intrinsic::Memcpy => {
                self.w.copy_bytes(&to, &from, bytes)
            }
            Some(bytes @ ..=MAX_LOADED_BYTES) if is_text || object.is_none() => self.w.copy_words(&to, &from, bytes),
            _ if is_text => _ = self.call_helper(Helper::MoveBytes, vec![to, from, length], &[]),
            _ => {
                _ = self.call_helper(Helper::MoveWords, vec![to, from, length, object.unwrap_or(Operand::word(0))], &[])
            }
        }
    }
}

impl Writer<'_, '_> {
    /// Calls a slow path that never collects. LLVM does not know of the call, so it opens no frame for it.
    fn call_unseen(&mut self, helper: Helper, argument: &Operand) {
        let call = format!("call {}", &self.unit.stub(Stub::SlowPath(helper))[1..]);
        self.assembly(&call, "{rdi},~{r11},~{memory},~{flags}", &[], std::slice::from_ref(argument));
    }

    /// The ranges do not overlap.
    pub fn copy_bytes(&mut self, to: &Operand, from: &Operand, bytes: u64) {
        let arguments = [to.clone(), from.clone(), Operand::word(bytes), Operand::new(Type::I1, false)];
        match bytes {
            ..=MAX_INLINE_BYTES => self.intrinsic("llvm.memcpy.inline", &[to.ty, from.ty, Type::I64], &[], &arguments),
            _ => self.assembly(
                "rep movsb",
                "={rdi},={rsi},={rcx},0,1,2,~{memory}",
                &[to.ty, from.ty, Type::I64],
                &arguments[..3],
            ),
        };
    }

    fn copy_words(&mut self, to: &Operand, from: &Operand, bytes: u64) {
        let (mut loaded, mut done) = (Vec::new(), 0);
        while done < bytes {
            let piece = 1 << (bytes - done).min(WORD as u64).ilog2();
            loaded.push((done as i64, self.load(Type::int(8 * piece as u16), from, done as i64)));
            done += piece;
        }
        loaded.into_iter().for_each(|(offset, piece)| self.store(&piece, to, offset));
    }

    /// The value, but LLVM cannot tell that, or when it could be had without `needed`.
    pub fn hidden(&mut self, value: &Operand, needed: &Operand) -> Operand {
        def!(self, value.ty, "call {} asm \"\", \"=r,0,r\"({value}, {needed})", super::text::Spelt(value.ty))
    }
}
