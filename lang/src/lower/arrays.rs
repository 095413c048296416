//! Allocates arrays, and finds the elements of arrays, slices and `Vec`s.

use sidle_ir::{Access, BinaryOp, IntPredicate, Intrinsic, Type, Value};
use smallvec::smallvec;

use super::emitter::{Emitter, Values};
use super::layout::RecordKind;
use crate::types::{Head, Ty};

/// The fields of the prelude's `Vec`.
const VEC_BUFFER: usize = 0;
const VEC_LENGTH: usize = 1;

/// A cell in memory.
#[derive(Clone, Copy)]
pub struct Slot {
    pub address: Value,
    pub access: Access,
}

impl Emitter<'_, '_, '_> {
    /// An array of zeroes.
    pub fn allocate_array(&mut self, element: Ty, length: Value) -> Value {
        if self.ir.function.as_int(length).is_none_or(|length| length < 0) {
            let is_valid = self.compare_with(IntPredicate::Sge, length, 0);
            self.require(is_valid, |out| out.trap("negative array length"));
        }
        let intrinsic = match self.unit.layout(element).storage() {
            Type::REF => Intrinsic::AllocRefs,
            Type::I8 => Intrinsic::AllocBytes,
            _ => Intrinsic::AllocWords,
        };
        self.ir.intrinsic(intrinsic, Type::REF, &[length])
    }

    pub fn filled_array(&mut self, element: Ty, cell: &[Value], length: Value) -> Value {
        let array = self.allocate_array(element, length);
        if cell.iter().all(|&value| value == self.zero(self.ir.function[value].ty)) {
            return array;
        }
        let (counter, start) = (self.ir.declare_variable(Type::I64), self.int(0));
        self.ir.write(counter, start);
        let (header, exit) = (self.enter_loop(), self.ir.add_block());
        let index = self.ir.read(counter);
        let is_inside = self.ir.compare(IntPredicate::Slt, index, length);
        self.proceed_if(is_inside, exit);
        let slot = self.element_slot(element, array, index);
        self.store_cell(slot, cell);
        let next = self.add_constant(index, 1);
        self.ir.write(counter, next);
        self.ir.jump(header);
        self.ir.switch_to(exit);
        array
    }

    /// Does not check bounds. `first` is an array, or where a slice starts.
    pub fn element_slot(&mut self, element: Ty, first: Value, index: Value) -> Slot {
        let class = self.unit.element_classes.get(&element).copied().unwrap_or_else(|| self.unit.fresh_class());
        self.unit.element_classes.insert(element, class);
        let storage = self.unit.layout(element).storage();
        let is_first = self.ir.function.as_int(index) == Some(0);
        let address = if is_first { first } else { self.ir.element_address(storage, first, index) };
        Slot { address, access: Access { class: Some(class), ..Access::default() } }
    }

    /// One `memmove`, which needs one barrier and not one for each element. Does not check bounds.
    pub fn move_elements(&mut self, element: Ty, array: Value, indices: [Value; 2], count: Value) {
        let [to, from] = indices.map(|index| self.element_slot(element, array, index).address);
        let storage = self.unit.layout(element).storage();
        let size = self.int(self.unit.module.context.types.size(storage) as i64);
        let (bytes, volatile) = (self.ir.binary(BinaryOp::Mul, count, size), self.bool(false));
        self.ir.intrinsic(Intrinsic::Memmove, Type::Void, &[to, from, bytes, volatile]);
    }

    fn vec_field(&mut self, ty: Ty, vec: Value, field: usize) -> Value {
        let record = self.unit.record(RecordKind::Struct, ty);
        self.load_slots(vec, &record.fields[field])[0]
    }

    /// The length of an array, a string, a slice or a `Vec`.
    pub fn sequence_length(&mut self, ty: Ty, sequence: &[Value]) -> Value {
        match self.unit.head(ty) {
            Head::Slice => sequence[1],
            Head::Struct(_) => self.vec_field(ty, sequence[0], VEC_LENGTH),
            _ => self.length(sequence[0]),
        }
    }

    pub fn check_index(&mut self, ty: Ty, sequence: &[Value], index: Value) {
        let length = self.sequence_length(ty, sequence);
        let is_inside = self.ir.compare(IntPredicate::Ult, index, length);
        self.require(is_inside, |out| drop(out.call_prelude("_trap_bounds", &[index, length])));
    }

    /// An element whose index is below the sequence's length.
    pub fn sequence_slot(&mut self, ty: Ty, sequence: &[Value], index: Value) -> Slot {
        let element = self.unit.program.types.arguments(ty)[0];
        let mut first = sequence[0];
        if let Head::Struct(_) = self.unit.head(ty) {
            // After a race, a `Vec`'s length may belong to another buffer.
            first = self.vec_field(ty, first, VEC_BUFFER);
            let buffer = self.unit.program.types.make(Head::Array, &[element]);
            self.check_index(buffer, &[first], index);
        }
        self.element_slot(element, first, index)
    }

    pub fn slice(&mut self, ty: Ty, sequence: &[Value], start: Option<Value>, end: Option<Value>) -> Values {
        let length = self.sequence_length(ty, sequence);
        let (from, to) = (start.unwrap_or_else(|| self.int(0)), end.unwrap_or(length));
        for (given, lower, upper) in [(end, to, length), (start, from, to)] {
            if given.is_some() {
                let is_ordered = self.ir.compare(IntPredicate::Ule, lower, upper);
                self.require(is_ordered, |out| drop(out.call_prelude("_trap_slice", &[from, to, length])));
            }
        }
        let first = self.sequence_slot(ty, sequence, from).address;
        smallvec![first, if start.is_some() { self.ir.binary(BinaryOp::Sub, to, from) } else { to }]
    }

    pub fn load_cell(&mut self, ty: Ty, slot: Slot) -> Values {
        self.unit.layout(ty).cell().map(|scalar| self.load(scalar, slot.address, slot.access)).into_iter().collect()
    }

    pub fn store_cell(&mut self, slot: Slot, cell: &[Value]) {
        cell.iter().for_each(|&value| self.store(value, slot.address, slot.access));
    }

    /// Traps if a cell from one of the prelude's buffers was never set, which only a race can bring about.
    pub fn require_set(&mut self, ty: Ty, cell: &[Value]) {
        if self.unit.layout(ty).null_is_unset() {
            let null = self.zero(Type::REF);
            let is_set = self.ir.compare(IntPredicate::Ne, cell[0], null);
            self.require(is_set, |out| out.trap("read an element that is not set, after a data race"));
        }
    }
}
