//! Objects with layouts: nodes and arrays that are allocated with one, and records whose slots lie anywhere.

use sidle_ir::{Access, Constant, Global, IntPredicate, Intrinsic, Linkage, SymbolKind, Type, Value};

use super::Body;
use super::kinds::{Element, Kind, node};
use super::plan::Role;
use crate::fuzz::choices::Chooser;

/// A front end's own words stand before each layout.
const LEAD_WORDS: usize = 3;

impl Body<'_> {
    /// The address of a layout of these sizes and offsets. Some are constant, and equal ones may be twins.
    fn layout(&mut self, fixed: i64, element: i64, offsets: &[i64]) -> Value {
        let twin = self.pick(&[0, 0, 0, 1, 2]);
        let words = [&[twin, 0, 0, fixed, element, offsets.len() as i64], offsets].concat();
        let name = words.iter().fold("layout".to_owned(), |name, word| format!("{name}.{word}"));
        let symbol = self.context.lookup(&name).unwrap_or_else(|| {
            let ty = self.context.types.array(Type::I32, words.len() as u64);
            let initializer = Some(Constant::Members(words.into_iter().map(Constant::Int).collect()));
            let global = Global { ty, initializer, space: 0, constant: twin != 2, tag: 0 };
            self.context.declare(&name, Linkage::Internal, SymbolKind::Global(global))
        });
        self.builder.constant(Type::PTR, Constant::Address { symbol: Some(symbol), offset: 4 * LEAD_WORDS as i64 })
    }

    /// Now and then the layout is chosen as the program runs.
    fn allocate_laid_out(&mut self, fixed: i64, element: i64, offsets: &[i64], length: Value) -> Value {
        let mut layout = self.layout(fixed, element, offsets);
        if self.one_in(6) {
            let (condition, other) = (self.value(&Kind::Number(Type::I1), 0), self.layout(fixed, element, offsets));
            layout = self.builder.select(condition, layout, other);
        }
        self.builder.intrinsic(Intrinsic::AllocLayout, Type::REF, &[layout, length])
    }

    pub(super) fn laid_out_node(&mut self) -> Value {
        let (element, length) = if self.one_in(3) { (3, self.size_from(0, 3)) } else { (0, self.word(0)) };
        self.allocate_laid_out(node::END, element, &[0, 8, node::PARENT], length)
    }

    pub(super) fn laid_out_array(&mut self, element: Element, length: Value) -> Value {
        self.allocate_laid_out(0, element.bytes(), if element == Element::Link { &[0] } else { &[] }, length)
    }

    /// Takes any base, be it an immediate.
    pub(super) fn observe_layout(&mut self, reference: Value) {
        let layout = self.builder.intrinsic(Intrinsic::Layout, Type::PTR, &[reference]);
        let null = self.builder.constant(Type::PTR, Constant::NULL);
        let other = if self.one_in(3) { null } else { self.layout(node::END, 0, &[0, 8, node::PARENT]) };
        let predicate = self.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
        let outcome = self.builder.compare(predicate, layout, other);
        self.mix(outcome);
        if self.one_in(3) {
            let (has_one, fallback) = (self.builder.compare(IntPredicate::Ne, layout, null), self.layout(1, 0, &[]));
            let layout = self.builder.select(has_one, layout, fallback);
            let offset = self.pick(&[-4 * LEAD_WORDS as i64, 0, 4, 8]);
            let field = self.builder.offset(layout, offset);
            let word = self.builder.load(Type::I32, field, Access::default());
            self.mix(word);
        }
    }

    /// A record with slots among its other words is filled, waits while other statements run, and may be copied.
    pub(super) fn mixed_record(&mut self, size: usize) {
        if self.role() == Role::Leaf {
            return self.statements(size - 1);
        }
        let (fixed, element, length) =
            (self.pick(&[1, 2, 3, 5, 66]), self.within(0..=3), self.pick(&[0, 1, 2, 30, 200]));
        let pattern = self.bits();
        let is_traced =
            |word: i64| pattern >> (if word < fixed { word } else { fixed + (word - fixed) % element } % 64) & 1 == 1;
        let offsets = Vec::from_iter((0..fixed + element).filter(|&word| is_traced(word)).map(|word| 8 * word));
        let words = fixed + length * element;
        let allocate = |body: &mut Self| {
            let length = body.word(length);
            body.allocate_laid_out(8 * fixed, 8 * element, &offsets, length)
        };
        let kind = |word| if is_traced(word) { Kind::Link } else { Kind::WORD };
        let (mut record, copy) = (allocate(self), self.one_in(2).then(|| allocate(self)));
        let hash = self.one_in(4).then(|| self.call_builtin("sidle_identity_hash", &[record]));
        let used = self.several(1..=4, |body| body.within(0..=words - 1));
        for &word in &used {
            let value = if is_traced(word) && self.one_in(2) { self.new_node() } else { self.value(&kind(word), 0) };
            let field = self.builder.offset(record, 8 * word);
            self.builder.store(value, field, Access::default());
        }
        self.statements(size - 1);
        self.part(Body::safepoint);
        if let Some(hash) = hash {
            let now = self.call_builtin("sidle_identity_hash", &[record]);
            let is_same = self.builder.compare(IntPredicate::Eq, hash, now);
            self.mix(is_same);
        }
        if let Some(copy) = copy {
            self.copy_words(copy, record, words, &used);
            self.part(Body::safepoint);
            record = copy;
        }
        for word in used.into_iter().chain([words - 1]) {
            let field = self.builder.offset(record, 8 * word);
            let value = self.builder.load(kind(word).ty(self.context), field, Access::default());
            self.observe(value, &kind(word));
        }
        let length = self.length(record);
        self.mix(length);
    }

    /// All at once, or those that are `used` as integers, as LLVM writes a copy of eight bytes.
    fn copy_words(&mut self, to: Value, from: Value, words: i64, used: &[i64]) {
        if self.one_in(2) {
            let bytes = self.word(8 * words);
            return self.copy(Intrinsic::Memcpy, to, from, bytes);
        }
        for word in used {
            let [to, from] = [to, from].map(|record| self.builder.offset(record, 8 * word));
            let bits = self.builder.load(Type::I64, from, Access::default());
            self.builder.store(bits, to, Access::default());
        }
    }
}
