//! Addresses, and what is known of new objects, static objects and constant globals.

use sidle_ir::{AggregateData, Allocation, Constant, Global, Intrinsic, Linkage, Op, Type, Value};

use super::{Folded, Folder, MAX_CHAIN};
use crate::optimise::immediates::is_offset_from_null;
use crate::optimise::patterns::{as_small_constant, constant_offset, origins};
use crate::tags::Tag;

impl Folder<'_> {
    pub(super) fn gep(&self, element: Type, pointer: Value, indices: &[Value]) -> Option<Folded> {
        let function = self.function;
        if function[pointer].ty != self.ty {
            return None;
        }
        if indices.iter().all(|&index| function.as_splat_int(index) == Some(0)) {
            return Some(Folded::Value(pointer));
        }
        // A pointer that was taken apart to cross a call, which has been inlined.
        let (base, distance) = (&function[pointer], &function[*indices.first()?]);
        let rejoins = (element, indices.len()) == (Type::I8, 1)
            && distance.intrinsic() == Some(Intrinsic::PointerOffset)
            && base.intrinsic() == Some(Intrinsic::PointerBase)
            && base.arguments() == distance.arguments();
        rejoins.then(|| Folded::Value(base.operands[0]))
    }

    /// The pointer that `pointer` is a constant distance from, and that distance.
    fn split_address(&self, pointer: Value) -> (Value, i64) {
        let mut found = (pointer, 0i64);
        for _ in 0..MAX_CHAIN {
            let Some((origin, bytes)) = constant_offset(self.context, self.function, found.0) else { break };
            found = (origin, found.1.wrapping_add(bytes));
        }
        found
    }

    /// Only bases are passed, returned and stored.
    fn is_base(&self, pointer: Value) -> bool {
        let data = &self.function[pointer];
        let made_as_base = match data.op {
            Op::Parameter(_) | Op::Constant(Constant::Address { offset: 0, .. }) => true,
            // `llvm.ptrmask` and its like give a pointer into their argument's object.
            Op::Call(_) => !self.context.callee_name(data).starts_with("llvm."),
            Op::Load(_) => self.function[data.operands[0]].ty == Type::REF,
            _ => false,
        };
        made_as_base && data.ty == Type::REF
    }

    pub(super) fn base(&self, pointer: Value) -> Option<Folded> {
        if is_offset_from_null(self.function, pointer) {
            return Some(Folded::Value(pointer));
        }
        origins(self.function, pointer).last().filter(|&origin| self.is_base(origin)).map(Folded::Value)
    }

    pub(super) fn distance_from_base(&self, pointer: Value) -> Option<Folded> {
        if is_offset_from_null(self.function, pointer) {
            return self.int(0);
        }
        let (origin, distance) = self.split_address(pointer);
        self.is_base(origin).then(|| self.int(distance))?
    }

    /// The global that `pointer` points into, and how far.
    fn global_at(&self, pointer: Value) -> Option<(&Global, i64)> {
        let &Constant::Address { symbol, offset } = self.function.as_constant(pointer)? else { return None };
        let data = &self.context.symbols[symbol?];
        let is_final = !matches!(data.linkage, Linkage::Other(_)) && !data.carried.is_externally_initialized();
        Some((self.context.global(symbol?).filter(|global| is_final && global.initializer.is_some())?, offset))
    }

    /// The static object that `pointer` starts, and its element type and length if it is an array.
    fn static_object(&self, pointer: Value) -> Option<(&Global, Option<(Type, u64)>)> {
        let (global, 0) = self.global_at(pointer)? else { return None };
        let (types, ty) = (&self.context.types, global.ty);
        let is_array = matches!(ty, Type::Aggregate(_)) && !types.is_struct(ty);
        Some((global, types.member(ty, 0).filter(|_| is_array).map(|element| (element, types.member_count(ty)))))
    }

    pub(super) fn length(&self, object: Value) -> Option<Folded> {
        match self.function[object].allocation() {
            Some(Allocation::Array { length, .. } | Allocation::LaidOut { length, .. }) => Some(Folded::Value(length)),
            _ if let Some(symbol) = self.function.as_symbol(object).filter(|&it| self.context.names_layout(it)) => {
                self.static_object(object)?;
                self.int(self.context.static_object_layout(symbol)?.1.into())
            }
            _ => match self.static_object(object)?.1? {
                (Type::I8 | Type::I64 | Type::F64 | Type::REF, length) => self.int(length as i64),
                _ => None,
            },
        }
    }

    pub(super) fn tag(&self, object: Value) -> Option<Folded> {
        match self.function[object].intrinsic() {
            Some(Intrinsic::AllocTagged) => Some(Folded::Value(self.function[object].operands[0])),
            _ if self.function[object].is_allocation() => self.int(0),
            _ => match self.static_object(object)? {
                (global, None) => self.int(global.tag.into()),
                (_, Some(_)) => self.int(0),
            },
        }
    }

    pub(super) fn layout(&self, reference: Value) -> Option<Folded> {
        let (function, none) = (self.function, Folded::Constant(Constant::NULL));
        match function[reference].allocation() {
            Some(Allocation::LaidOut { layout, .. }) => Some(Folded::Value(layout)),
            Some(Allocation::Record { .. } | Allocation::Array { .. }) => Some(none),
            None if as_small_constant(function, reference).is_some() || Tag::of(function, reference).is_immediate() => {
                Some(none)
            }
            None => {
                let symbol = self.static_object(reference).and(function.as_symbol(reference))?;
                match self.context.static_layout(symbol) {
                    Some(layout) => Some(Folded::Constant(layout.into())),
                    None => (!self.context.names_layout(symbol)).then_some(none),
                }
            }
        }
    }

    pub(super) fn load(&self, pointer: Value) -> Option<Folded> {
        self.global_at(origins(self.function, pointer).last()?)?;
        let (origin, distance) = self.split_address(pointer);
        let (global, start) = self.global_at(origin).filter(|(global, _)| global.constant)?;
        let offset = start.checked_add(distance)?.try_into().ok()?;
        let constant = self.read(global.ty, global.initializer.clone()?, offset)?;
        constant.is_immediate(&self.context.types, self.ty).then_some(Folded::Constant(constant))
    }

    /// The part of a constant that starts at `offset` and has the result's type.
    fn read(&self, mut ty: Type, mut constant: Constant, mut offset: u64) -> Option<Constant> {
        let types = &self.context.types;
        while (ty, offset) != (self.ty, 0) {
            let Type::Aggregate(aggregate) = ty else { return None };
            let index = match *types.aggregate(aggregate) {
                AggregateData::Array { element, length } => {
                    offset.checked_div(types.size(element)).filter(|&index| index < length)?
                }
                AggregateData::Struct { ref fields, .. } => {
                    (0..fields.len() as u64).take_while(|&index| types.member_offset(ty, index) <= offset).last()?
                }
            };
            offset -= types.member_offset(ty, index);
            ty = types.member(ty, index)?;
            constant = constant.member(index as usize, ty)?;
        }
        Some(constant)
    }
}
