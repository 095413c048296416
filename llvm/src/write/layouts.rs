//! Objects with layouts. A constant layout's key is in the table, and a comparison with one compares keys.

use std::mem::offset_of;

use sidle_abi::artifact::Helper;
use sidle_abi::{Header, LayoutEntry, LayoutTable, MAX_INLINE_BYTES, ThreadContext, WORD};
use sidle_ir::vocabulary::Keyword;
use sidle_ir::{Constant, IntPredicate, Intrinsic, LayoutAddress, Op, Type, Value};

use super::allocation::{MAX_INLINE_PAYLOAD, Variable};
use super::function::Lowering;
use super::text::{Odds, Operand, context, def};

impl Lowering<'_, '_> {
    fn known_layout(&self, address: Value) -> Option<(LayoutAddress, sidle_abi::Layout)> {
        let address = LayoutAddress::of(self.function.as_constant(address)?)?;
        Some((address, self.context.known_layout(address)?))
    }

    pub fn constant_key(&mut self, layout: Value) -> Option<Operand> {
        let (LayoutAddress { symbol, offset }, _) = self.known_layout(layout)?;
        let word = self.w.unit.key((self.w.unit.layout.offsets[symbol] as i64 + offset) as u32);
        Some(self.w.load_table(Type::I32, word))
    }

    /// What the current `sidle_alloc_layout` makes. A layout that has no key yet gets entry 0, which is too large.
    pub fn laid_out(&mut self) -> Variable {
        let ([address, length], layout) = (self.operands(), self.function[self.current].operands[0]);
        let (key, [fixed, element]) = match self.constant_key(layout).zip(self.known_layout(layout)) {
            Some((key, (_, known))) => (key, [known.fixed_bytes(), known.element_bytes()].map(Operand::word)),
            None => {
                let key = self.find_key(&address);
                let entry = self.layout_entry(&key);
                let sizes =
                    [offset_of!(LayoutEntry, fixed_bytes), offset_of!(LayoutEntry, element_bytes)].map(|field| {
                        let size = self.w.load(Type::I32, &entry, field as i64);
                        self.w.convert(&size, Type::I64)
                    });
                (key, sizes)
            }
        };
        let elements = self.w.binary("mul", &length, element.text);
        let payload = self.w.binary("add", &elements, fixed.text);
        let bytes = self.with_header_and_padding(&payload);
        let is_short = self.w.compare("icmp ule", &length, MAX_INLINE_PAYLOAD);
        let is_small = self.w.compare("icmp ule", &bytes, MAX_INLINE_BYTES);
        Variable {
            is_small: self.w.binary("and", &is_short, is_small.text),
            bytes,
            header: self.header_with(&length, &key),
            is_zeroed: true,
            helper: Helper::AllocateLaidOut,
            arguments: vec![length],
            layout: Some(address),
        }
    }

    /// The `sidle_layout` and the constant, if the instruction asks whether they are equal and keys can tell.
    fn compared_layouts(&self, value: Value) -> Option<(Value, Value)> {
        let data = &self.function[value];
        let (Op::IntCompare(IntPredicate::Eq | IntPredicate::Ne), &[left, right]) = (&data.op, &data.operands[..])
        else {
            return None;
        };
        [(left, right), (right, left)].into_iter().find(|&(found, other)| {
            self.function[found].intrinsic() == Some(Intrinsic::Layout)
                && (self.function.as_constant(other) == Some(&Constant::NULL) || self.known_layout(other).is_some())
        })
    }

    pub fn find_needed_layouts(&mut self) {
        for user in self
            .cfg
            .instructions(self.function)
            .filter(|&user| self.compared_layouts(user).is_none())
            .collect::<Vec<_>>()
        {
            let used = self.function[user].operands.iter().copied();
            self.needed_layouts.extend(used.filter(|&it| self.function[it].intrinsic() == Some(Intrinsic::Layout)));
        }
    }

    pub fn compare_layouts(&mut self, predicate: IntPredicate) -> Option<Operand> {
        let (found, other) = self.compared_layouts(self.current)?;
        let key = self.keys[found].clone().expect("a definition is written before its uses");
        Some(match self.constant_key(other) {
            Some(known) => self.w.compare(&format!("icmp {}", predicate.word()), &key, known.text),
            None => self.is_key(predicate.negated(), &key),
        })
    }

    /// With `Ne`, whether the lower half of a header is none.
    fn is_key(&mut self, predicate: IntPredicate, half: &Operand) -> Operand {
        let first_byte = self.w.convert(half, Type::I8);
        self.w.compare(&format!("icmp {}", predicate.word()), &first_byte, Header::laid_out(0, 0).key())
    }

    pub fn layout_of(&mut self) -> Operand {
        let [reference] = self.operands();
        let key = match self.layout_tests.is_of_object(self.current) {
            true => self.w.load(Type::I32, &reference, Header::KEY_OFFSET.into()),
            false => self.key_of_reference(&reference),
        };
        self.keys[self.current] = Some(key.clone());
        if !self.needed_layouts.contains(self.current) {
            return Operand::new(Type::PTR, "poison");
        }
        let is_key = self.is_key(IntPredicate::Eq, &key);
        let key_or_none = self.w.select(&is_key, &key, &Operand::new(Type::I32, 0));
        let entry = self.layout_entry(&key_or_none);
        self.w.load(Type::PTR, &entry, offset_of!(LayoutEntry, address) as i64)
    }

    /// Low bits rotate to the top, so one comparison finds every reference into the heap.
    fn key_of_reference(&mut self, reference: &Operand) -> Operand {
        let (bits, start) =
            (self.w.convert(reference, Type::I64), self.w.load_context(Type::I64, context!(heap_start)));
        let distance = self.w.binary("sub", &bits, start.text);
        let rotation = [distance.clone(), distance, Operand::word(WORD.ilog2())];
        let index = self.w.intrinsic("llvm.fshr", &[Type::I64], &[Type::I64], &rotation);
        let words = self.w.load_context(Type::I64, context!(heap_words));
        let (is_in_heap, outside, exit) =
            (self.w.compare("icmp ult", &index[0], words.text), self.w.label(), self.w.label());
        self.w.only_if(&is_in_heap, Odds::Usual, outside);
        let in_header = self.w.load(Type::I32, reference, Header::KEY_OFFSET.into());
        let in_heap = (self.w.jump(exit), vec![in_header]);

        // Null and a value with a tag need no search among the static objects.
        self.w.start(outside);
        let tag = self.w.binary("and", &bits, WORD - 1);
        let (has_no_tag, is_not_null) = (self.w.compare("icmp eq", &tag, 0), self.w.compare("icmp ne", &bits, 0));
        let may_be_static = self.w.binary("and", &has_no_tag, is_not_null.text);
        self.w.only_if(&may_be_static, Odds::Unknown, exit);
        let name = self.w.binary("xor", &bits, -1);
        let found = self.find_key(&name);
        let searched = (self.w.jump(exit), vec![found]);
        self.w.merge(exit, &[in_heap, searched, (outside, vec![Operand::new(Type::I32, 0)])]).swap_remove(0)
    }

    fn find_key(&mut self, name: &Operand) -> Operand {
        let constraints = "={eax},{r11},~{r10},~{memory},~{flags}";
        self.w.assembly("call sidle.find_key", constraints, &[Type::I32], std::slice::from_ref(name)).swap_remove(0)
    }

    /// The entries may be replaced by a larger copy at any time, so their address is loaded after the key.
    fn layout_entry(&mut self, key: &Operand) -> Operand {
        let table = self.w.load_context(Type::PTR, context!(layouts));
        let table = self.w.hidden(&table, key);
        let entries = self.w.load(Type::PTR, &table, offset_of!(LayoutTable, entries) as i64);
        let number = self.w.binary("lshr", key, Header::NUMBER_SHIFT);
        def!(self.w, Type::PTR, "getelementptr [{} x i8], {entries}, {number}", size_of::<LayoutEntry>())
    }
}
