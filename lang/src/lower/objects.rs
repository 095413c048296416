//! Builds and reads heap objects, and moves values into and out of one-word cells.

use sidle_ir::{Constant, Intrinsic, Type, Value};
use smallvec::smallvec;

use super::emitter::{CLOSURE_CODE, Emitter, Join, Values};
use super::layout::{Field, Record, RecordKind};
use crate::types::Ty;

impl Emitter<'_, '_, '_> {
    /// A new object. The fields are as they are stored, so nothing runs between the allocation and the stores.
    pub fn allocate(&mut self, record: &Record, fields: &[Values]) -> Value {
        let sizes = [record.references, 8 * (record.words - record.references)].map(|size| self.int(size as i64));
        let object = match record.tag.map(|tag| self.int(tag.into())) {
            Some(tag) => self.ir.intrinsic(Intrinsic::AllocTagged, Type::REF, &[tag, sizes[0], sizes[1]]),
            None => self.ir.intrinsic(Intrinsic::Alloc, Type::REF, &sizes),
        };
        for (field, values) in record.fields.iter().zip(fields) {
            for (&(_, offset), &value) in field.slots.iter().zip(values) {
                let address = self.ir.offset(object, offset);
                self.store(value, address, field.access);
            }
        }
        object
    }

    /// An immutable object that is compared by content. One that holds only constants is static.
    pub fn allocate_value(&mut self, record: &Record, fields: &[Values]) -> Value {
        if fields.iter().flatten().any(|&value| self.ir.function.as_constant(value).is_none()) {
            return self.allocate(record, fields);
        }
        let mut words = vec![(Type::I64, Constant::Zero); record.words];
        for (&(scalar, offset), &value) in
            record.fields.iter().flat_map(|field| &field.slots).zip(fields.iter().flatten())
        {
            let value = if scalar == Type::I1 { self.convert(value, Type::I64) } else { value };
            let constant = self.ir.function.as_constant(value).expect("every field is a constant").clone();
            words[offset as usize / 8] = (self.ir.function[value].ty, constant);
        }
        self.static_record(record.tag.unwrap_or(0), words)
    }

    fn static_record(&mut self, tag: u16, words: Vec<(Type, Constant)>) -> Value {
        let (types, members): (Vec<_>, Vec<_>) = words.into_iter().unzip();
        let ty = self.unit.module.context.types.structure(&types);
        let symbol = self.unit.static_object(tag, ty, Constant::Members(members.into()));
        self.address_of(symbol)
    }

    /// A closure starts with the address of its code. That is a traced slot, since references come first and a caller
    /// must know the offset; the collector leaves it alone, as it does any address outside the heap.
    pub fn closure(&mut self, code: sidle_ir::Symbol, record: &Record, captures: &[Values]) -> Value {
        if captures.is_empty() {
            return self.static_record(0, vec![(Type::PTR, Constant::address_of(code))]);
        }
        let (object, code) = (self.allocate(record, captures), self.address_of(code));
        self.ir.store(code, object, CLOSURE_CODE);
        object
    }

    /// What is stored in a field, which for a cell is not yet the value.
    pub fn load_slots(&mut self, object: Value, field: &Field) -> Values {
        let mut load = |&(scalar, offset): &(Type, i64)| {
            let address = self.ir.offset(object, offset);
            self.load(scalar, address, field.access)
        };
        field.slots.iter().map(&mut load).collect()
    }

    pub fn read_field(&mut self, object: Value, field: &Field) -> Values {
        let stored = self.load_slots(object, field);
        if field.is_cell { self.open_cell(field.ty, stored) } else { stored }
    }

    /// What a cell holds for these values.
    pub fn make_cell(&mut self, ty: Ty, values: Values) -> Values {
        let layout = self.unit.layout(ty);
        if !layout.is_wide() {
            return values;
        }
        let record = self.unit.record(RecordKind::Box, ty);
        let mut join = Join::default();
        if self.known_variant(&layout, &values).is_none() {
            // A payload-free variant has a static box.
            for variant in (0..layout.variants.len()).filter(|&variant| layout.variants[variant].is_payload_free()) {
                let other = self.ir.add_block();
                self.proceed_if_variant(&layout, &values, variant, other);
                let constants = self.construct(ty, variant, Vec::new());
                let boxed = self.allocate_value(&record, &[constants]);
                self.arrive(&mut join, smallvec![boxed]);
                self.ir.switch_to(other);
            }
        }
        let boxed = self.allocate_value(&record, &[values]);
        self.arrive(&mut join, smallvec![boxed]);
        self.merge(join).expect("one path has just arrived")
    }

    pub fn open_cell(&mut self, ty: Ty, cell: Values) -> Values {
        if !self.unit.layout(ty).is_wide() {
            return cell;
        }
        let record = self.unit.record(RecordKind::Box, ty);
        self.load_slots(cell[0], &record.fields[0])
    }
}
