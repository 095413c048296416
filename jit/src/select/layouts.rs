//! Objects with layouts: their allocation, and `sidle_layout`.
//!
//! A header holds a layout's *key*, and its address is in a table. A comparison with a constant layout compares keys, and
//! the look-up of the address is swept away if nothing else needs it.

use std::mem::offset_of;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_abi::{Header, Layout, LayoutEntry, LayoutTable, MAX_INLINE_BYTES, ThreadContext, WORD};
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::edit::Substitution;
use sidle_ir::{Block, Function, IntPredicate, Intrinsic, LayoutAddress, Op, PointerUse, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use super::control::Condition;
use super::memory::Place;
use crate::lir::{self, AluOp, Base, FixedObject, LayoutKey, ShiftOp, Test, Virtual};
use crate::registers::Class;

const MAX_INLINE_PAYLOAD: u32 = (MAX_INLINE_BYTES - WORD) as u32;
/// How many of the blocks that use a reference as an object are remembered, which keeps the search linear.
const MAX_WITNESSES: usize = 8;

#[derive(Default)]
pub struct LayoutTests {
    /// The calls of `sidle_layout` whose argument is sure to be an object.
    of_objects: EntitySet<Value>,
    /// The key that each result of `sidle_layout` was looked up with.
    keys: FxHashMap<Virtual, Virtual>,
}

impl LayoutTests {
    /// A reference is an object where every path has read or written through it.
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators, aliases: &mut Substitution) -> LayoutTests {
        let mut tests = LayoutTests::default();
        if !function.instructions().any(|value| function[value].intrinsic() == Some(Intrinsic::Layout)) {
            return tests;
        }
        let mut witnesses: FxHashMap<Value, SmallVec<[Block; 2]>> = FxHashMap::default();
        for value in cfg.instructions(function) {
            let (data, block) = (&function[value], function[value].block.unwrap());
            let mut object = match data.pointer_use() {
                PointerUse::Access { address, .. } => aliases.resolve(data.operands[address]),
                PointerUse::Header => aliases.resolve(data.operands[0]),
                _ => continue,
            };
            if let Op::Gep { .. } = function[object].op {
                object = aliases.resolve(function[object].operands[0]);
            }
            if function[object].ty == Type::REF {
                let blocks = witnesses.entry(object).or_default();
                let is_known = blocks.iter().any(|&earlier| dominators.dominates(earlier, block));
                match data.intrinsic() {
                    Some(Intrinsic::Layout) => tests.of_objects.extend(is_known.then_some(value)),
                    _ if is_known || blocks.len() == MAX_WITNESSES => {}
                    _ => blocks.push(block),
                }
            }
        }
        tests
    }

    /// Whether the argument of this call of `sidle_layout` is sure to be an object.
    pub fn is_of_object(&self, call: Value) -> bool {
        self.of_objects.contains(call)
    }
}

impl Selector<'_> {
    pub(super) fn allocate_laid_out(&mut self, address: Virtual, length: Virtual) -> Virtual {
        let constant = self.constant_layout(address).filter(|(_, layout)| layout.fixed_bytes() <= MAX_INLINE_PAYLOAD);
        let Some((key, layout)) = constant else { return self.allocate_with_any_layout(address, length) };
        if let Some(length) = self.known(length).and_then(|length| u32::try_from(length).ok())
            && layout.bytes(length) <= MAX_INLINE_PAYLOAD.into()
        {
            let words = layout.bytes(length).div_ceil(WORD as u64) as u16;
            return self.allocate_fixed(FixedObject::LaidOut { layout: key, length, words });
        }
        let (fixed, element) = (layout.fixed_bytes(), layout.element_bytes());
        let elements = self.alu_constant(AluOp::Multiply, length, element.into());
        let bytes = match element.is_multiple_of(WORD as u32) {
            true => self.alu_constant(AluOp::Add, elements, (fixed as usize + WORD).next_multiple_of(WORD) as i64),
            false => self.with_header_and_padding(elements, fixed),
        };
        let written = self.initialised(fixed as usize / WORD).iter().take_while(|&&word| word).count() as u16;
        let most_length = ((MAX_INLINE_PAYLOAD - fixed) / element.max(1)) as u16;
        self.open_reservation = None;
        self.compute(lir::Op::AllocateLaidOut { layout: Some(key), most_length, written }, Class::Int, &[length, bytes])
    }

    /// A layout that has no key yet gets entry 0, which is too large, and so goes to the runtime.
    fn allocate_with_any_layout(&mut self, address: Virtual, length: Virtual) -> Virtual {
        let key = self.compute(lir::Op::KeyOfLayout, Class::Int, &[address]);
        let entry = self.layout_entry(key);
        let [fixed, element] = [offset_of!(LayoutEntry, fixed_bytes), offset_of!(LayoutEntry, element_bytes)]
            .map(|field| self.load_word(&entry.plus(field as i32), 4, Class::Int, false));
        let elements = self.alu(AluOp::Multiply, element, length);
        let fields = self.alu(AluOp::Add, elements, fixed);
        let bytes = self.with_header_and_padding(fields, 0);
        self.open_reservation = None;
        let allocate = lir::Op::AllocateLaidOut { layout: None, most_length: MAX_INLINE_PAYLOAD as u16, written: 0 };
        self.compute(allocate, Class::Int, &[length, bytes, key, address])
    }

    fn with_header_and_padding(&mut self, bytes: Virtual, more: u32) -> Virtual {
        let padded = self.alu_constant(AluOp::Add, bytes, i64::from(more) + 2 * WORD as i64 - 1);
        self.alu_constant(AluOp::And, padded, -(WORD as i64))
    }

    pub(super) fn layout_of(&mut self, reference: Value) -> Virtual {
        let key = if self.layout_tests.is_of_object(self.current) {
            self.header_field(reference, Header::KEY_OFFSET, 4)
        } else {
            let reference = self.scalar(reference);
            self.compute(lir::Op::KeyOfReference, Class::Int, &[reference])
        };
        let (is_key, none) = (self.is_key(IntPredicate::Eq, key), self.constant(Class::Int, 0));
        let key_or_none = self.choose(&is_key, key, none);
        let entry = self.layout_entry(key_or_none);
        let address =
            self.load_word(&entry.plus(offset_of!(LayoutEntry, address) as i32), WORD as u8, Class::Int, false);
        self.layout_tests.keys.insert(address, key);
        address
    }

    /// Compares keys, if one side is a reference's layout, and the other a constant one or null.
    pub(super) fn compare_layouts(
        &mut self,
        predicate: IntPredicate,
        left: Virtual,
        right: Virtual,
    ) -> Option<Condition> {
        let keys =
            Some(&self.layout_tests.keys).filter(|_| matches!(predicate, IntPredicate::Eq | IntPredicate::Ne))?;
        let (&key, other) = keys.get(&left).zip(Some(right)).or_else(|| keys.get(&right).zip(Some(left)))?;
        Some(match self.known(other) {
            Some(0) => self.is_key(predicate.negated(), key),
            _ => (Test::Key(predicate, self.constant_layout(other)?.0), smallvec![key]),
        })
    }

    /// With `Ne`, whether it is none.
    fn is_key(&mut self, predicate: IntPredicate, key: Virtual) -> Condition {
        let first_byte = self.cut(key, Header::NUMBER_SHIFT);
        (Test::Int(predicate, Some(Header::laid_out(0, 0).key() as i32)), smallvec![first_byte])
    }

    fn constant_layout(&self, address: Virtual) -> Option<(LayoutKey, Layout)> {
        let constant = self.body.virtuals[address].constant?;
        let (symbol, offset) = (constant.symbol?, constant.bits);
        let layout = self.context.known_layout(LayoutAddress { symbol, offset })?;
        Some((LayoutKey { symbol, offset: offset.try_into().ok()? }, layout))
    }

    fn layout_entry(&mut self, key: Virtual) -> Place {
        // The bits just below a key's number are zero, so one shift gives the entry's offset in words.
        const SHIFT: u32 = Header::NUMBER_SHIFT - (size_of::<LayoutEntry>() / WORD).ilog2();
        const { assert!(size_of::<LayoutEntry>().is_power_of_two() && Header::laid_out(0, 0).key() >> SHIFT == 0) };
        let words = self.shift_by(ShiftOp::LogicalRight, key, SHIFT);
        let in_context = Place::new(Base::Context, &[]).plus(offset_of!(ThreadContext, layouts) as i32);
        let table = self.load_word(&in_context, WORD as u8, Class::Int, false);
        let in_table = Place::new(Base::Register, &[table]).plus(offset_of!(LayoutTable, entries) as i32);
        let entries = self.load_word(&in_table, WORD as u8, Class::Int, false);
        Place::word_of(entries, words)
    }

    /// The barrier for a word that only its object's layout shows to be a reference.
    pub(super) fn remember_if_traced(&mut self, object: Value, slot: Value, conditions: &[Value]) {
        let object = self.scalar(object);
        let first_extra_word = Place::new(Base::Context, &[]).plus(offset_of!(ThreadContext, extra_words) as i32);
        self.store_word(&first_extra_word, WORD as u8, object);
        self.remember(slot, conditions, lir::Op::RememberIfTraced);
    }
}
