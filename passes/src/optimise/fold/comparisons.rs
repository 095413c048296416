//! Comparisons of integers and of pointers.

use sidle_ir::{Constant, IntPredicate, Linkage, Op, SymbolData, SymbolKind, Type, Value};

use super::{Folded, Folder};
use crate::optimise::patterns::as_small_constant;
use crate::tags::Tag;

impl Folder<'_> {
    pub(super) fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<Folded> {
        if left == right {
            return self.int(predicate.holds(0, 0).into());
        }
        match (self.function.as_int(left), self.function.as_int(right)) {
            (Some(left), Some(right)) => self.int(predicate.holds(left, right).into()),
            (None, Some(constant)) => self.compare_with_constant(predicate, left, constant),
            (Some(constant), None) => self.compare_with_constant(predicate.swapped(), right, constant),
            (None, None) if matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) => {
                let differ = self.is_apart_from(left, right)
                    || self.is_apart_from(right, left)
                    || self.are_other_places(left, right)
                    || self.have_other_tags(left, right);
                differ.then(|| self.int((predicate == IntPredicate::Ne).into()))?
            }
            (None, None) => None,
        }
    }

    fn compare_with_constant(&self, predicate: IntPredicate, value: Value, constant: i64) -> Option<Folded> {
        use IntPredicate::*;
        let ty = self.function[value].ty;
        let least = i64::MIN >> (64 - ty.int_bits().filter(|&bits| bits <= 64)?);
        match (predicate, constant) {
            (Ne, 0) | (Eq, -1) if ty == Type::I1 => Some(Folded::Value(value)),
            (Ult, 0) | (Ugt, -1) => self.int(0),
            (Uge, 0) | (Ule, -1) => self.int(1),
            (Slt | Sge, _) if constant == least => self.int((predicate == Sge).into()),
            (Sgt | Sle, _) if constant == !least => self.int((predicate == Sle).into()),
            _ => None,
        }
    }

    /// Whether `pointer` differs from `other`, which is another value, because they are two of these: a small constant, a
    /// new object, and a symbol with an address of its own. A new object also differs from every parameter.
    fn is_apart_from(&self, pointer: Value, other: Value) -> bool {
        let is_unique = |value: Value| {
            self.function[value].is_allocation() || self.defined_symbol(value).is_some_and(has_own_address)
        };
        let is_small = |value: Value| as_small_constant(self.function, value).is_some();
        match self.function[other].op {
            _ if is_small(other) => {
                is_small(pointer)
                    || self.function[pointer].is_allocation()
                    || self.defined_symbol(pointer).is_some() && self.is_vacant(other)
            }
            Op::Parameter(_) => self.function[pointer].is_allocation(),
            _ => is_unique(pointer) && is_unique(other),
        }
    }

    /// Whether they are different places within the module's globals, as two layouts are, or one such and null.
    fn are_other_places(&self, left: Value, right: Value) -> bool {
        let place = |value: Value| {
            let &Constant::Address { symbol, offset } = self.function.as_constant(value)? else { return None };
            let (data, global) = (&self.context.symbols[symbol?], self.context.global(symbol?)?);
            let is_own =
                global.initializer.is_some() && !matches!(data.linkage, Linkage::Other(_)) && !data.carried.is_alias;
            (is_own && (offset as u64) < self.context.types.size(global.ty)).then_some((data, offset))
        };
        let is_null = |value: Value| as_small_constant(self.function, value) == Some(0) && self.is_vacant(value);
        match (place(left), place(right)) {
            (Some((one, here)), Some((other, there))) if std::ptr::eq(one, other) => here != there,
            (Some((one, _)), Some((other, _))) => has_own_address(one) && has_own_address(other),
            (Some(_), None) => is_null(right),
            (None, Some(_)) => is_null(left),
            (None, None) => false,
        }
    }

    fn have_other_tags(&self, left: Value, right: Value) -> bool {
        self.function[left].ty == Type::REF && Tag::of(self.function, left).contradicts(Tag::of(self.function, right))
    }

    /// Whether nothing can lie at a small constant. Outside the heap that is promised only of null in address space 0.
    fn is_vacant(&self, small: Value) -> bool {
        match self.function[small].ty {
            Type::REF => true,
            Type::PTR => {
                as_small_constant(self.function, small) == Some(0)
                    && !self.context.function_has(self.function.symbol, |has| has.has_word("null_pointer_is_valid"))
            }
            _ => false,
        }
    }

    /// A declaration may be weak, and so null; an empty global may share its address unless it has a header.
    fn defined_symbol(&self, value: Value) -> Option<&SymbolData> {
        let data = &self.context.symbols[self.function.as_symbol(value)?];
        let is_defined = match &data.kind {
            SymbolKind::Function(_) => data.linkage == Linkage::Internal,
            SymbolKind::Global(global) => {
                global.initializer.is_some()
                    && !matches!(data.linkage, Linkage::Other(_))
                    && (self.function[value].ty == Type::REF || self.context.types.size(global.ty) > 0)
            }
        };
        is_defined.then_some(data)
    }
}

/// A linker may merge a symbol whose address does not matter with any other that has the same contents.
fn has_own_address(symbol: &SymbolData) -> bool {
    !symbol.carried.qualifiers.iter().any(|word| word == "unnamed_addr")
}
