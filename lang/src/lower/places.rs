//! Reads, assigns and views locals, statics, fields and elements.

use sidle_ir::{Access, CastOp, Type, Value};
use smallvec::smallvec;

use super::arrays::Slot;
use super::body::Walker;
use super::emitter::{STRING_BYTES, Values};
use super::layout::RecordKind;
use crate::hir::{Expr, ExprKind};
use crate::ids::StaticId;
use crate::source::Origin;
use crate::syntax::ast::Operator;
use crate::types::{Head, Ty};

/// A cell whose operands are evaluated, but whose bounds are not yet checked.
enum Place {
    Static(StaticId),
    Field { object: Value, offset: i64, access: Access },
    Element { ty: Ty, sequence: Values, index: Value },
}

impl<'b> Walker<'b, '_, '_, '_> {
    /// Whether `expr` names a cell in memory.
    fn is_cell(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Local(local) => self.instance.body.locals[*local].is_shared(),
            ExprKind::Field(object, index) => {
                let ty = self.concrete(object.ty);
                self.out.unit.record(RecordKind::Struct, ty).fields[*index].is_cell
            }
            ExprKind::Index(sequence, _) => sequence.ty != Ty::STRING,
            kind => matches!(kind, ExprKind::Static(_) | ExprKind::Dereference(_)),
        }
    }

    fn place(&mut self, expr: &'b Expr) -> Option<Place> {
        let (object, kind, ty, index) = match &expr.kind {
            ExprKind::Local(local) => (self.held(*local)[0], RecordKind::Shared, expr.ty, 0),
            ExprKind::Field(object, index) => (self.scalar(object)?, RecordKind::Struct, object.ty, *index),
            ExprKind::Static(variable) => return Some(Place::Static(*variable)),
            ExprKind::Index(sequence, index) => {
                let ty = self.concrete(sequence.ty);
                return Some(Place::Element { ty, sequence: self.value(sequence)?, index: self.scalar(index)? });
            }
            // A view may be of a field or of an element, so it has no alias class.
            ExprKind::Dereference(view) => {
                return Some(Place::Field { object: self.scalar(view)?, offset: 0, access: Access::default() });
            }
            _ => unreachable!("the checker allows no other place"),
        };
        let ty = self.concrete(ty);
        let record = self.out.unit.record(kind, ty);
        let field = &record.fields[index];
        Some(Place::Field { object, offset: field.slots.first().map_or(0, |slot| slot.1), access: field.access })
    }

    fn slot(&mut self, place: &Place, expr: &Expr) -> Slot {
        self.out.locate(expr.span);
        match *place {
            Place::Static(variable) => self.out.static_slot(variable),
            Place::Field { object, offset, access } => Slot { address: self.out.ir.offset(object, offset), access },
            Place::Element { ty, ref sequence, index } => {
                self.out.check_index(ty, sequence, index);
                self.out.sequence_slot(ty, sequence, index)
            }
        }
    }

    /// The cell of an element of a `sequence`. Only the prelude's buffers can have slots that are not set.
    pub fn load_element(&mut self, sequence: Ty, slot: Slot) -> Values {
        let element = self.out.unit.program.types.arguments(sequence)[0];
        let cell = self.out.load_cell(element, slot);
        if self.instance.origin == Origin::Prelude || matches!(self.out.unit.head(sequence), Head::Struct(_)) {
            self.out.require_set(element, &cell);
        }
        cell
    }

    fn load(&mut self, place: &Place, slot: Slot, ty: Ty) -> Values {
        match place {
            Place::Element { ty: sequence, .. } => self.load_element(*sequence, slot),
            _ => self.out.load_cell(ty, slot),
        }
    }

    /// The value as a cell holds it. A box that goes from one cell to another is not opened.
    pub fn cell(&mut self, expr: &'b Expr) -> Option<Values> {
        let ty = self.concrete(expr.ty);
        if !self.is_cell(expr) {
            let values = self.value(expr)?;
            self.out.locate(expr.span);
            return Some(self.out.make_cell(ty, values));
        }
        let place = self.place(expr)?;
        let slot = self.slot(&place, expr);
        Some(self.load(&place, slot, ty))
    }

    pub fn read(&mut self, expr: &'b Expr) -> Option<Values> {
        if self.is_cell(expr) {
            let (cell, ty) = (self.cell(expr)?, self.concrete(expr.ty));
            return Some(self.out.open_cell(ty, cell));
        }
        Some(match &expr.kind {
            ExprKind::Local(local) => self.held(*local),
            ExprKind::Field(object, index) => {
                let (ty, object) = (self.concrete(object.ty), self.scalar(object)?);
                let record = self.out.unit.record(RecordKind::Struct, ty);
                self.out.read_field(object, &record.fields[*index])
            }
            ExprKind::Index(string, index) => {
                let (string, index) = (self.scalar(string)?, self.scalar(index)?);
                self.out.locate(expr.span);
                self.out.check_index(Ty::STRING, &[string], index);
                let address = self.out.ir.element_address(Type::I8, string, index);
                let byte = self.out.ir.load(Type::I8, address, STRING_BYTES);
                smallvec![self.out.ir.cast(CastOp::ZExt, byte, Type::I64)]
            }
            _ => unreachable!("every other place is a cell"),
        })
    }

    pub fn view(&mut self, expr: &'b Expr) -> Option<Value> {
        let place = self.place(expr)?;
        Some(self.slot(&place, expr).address)
    }

    /// The place's operands come first, then the value, and only then the bounds check, the read and the store.
    pub fn assign(&mut self, target: &'b Expr, operator: Option<Operator>, value: &'b Expr) -> Option<()> {
        if let ExprKind::Local(local) = target.kind
            && !self.is_cell(target)
        {
            let mut values = self.value(value)?;
            if let Some(operator) = operator {
                let (old, ty) = (self.held(local), self.local_type(local));
                self.out.locate(target.span);
                values = smallvec![self.out.operate(operator, ty, &old, &values)];
            }
            self.assign_local(local, &values);
            return Some(());
        }
        let (place, mut cell) = (self.place(target)?, self.cell(value)?);
        let slot = self.slot(&place, target);
        if let Some(operator) = operator {
            let ty = self.concrete(target.ty);
            let old = self.load(&place, slot, ty);
            cell = smallvec![self.out.operate(operator, ty, &old, &cell)];
        }
        self.out.store_cell(slot, &cell);
        Some(())
    }
}
