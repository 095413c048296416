//! Lowers the expressions that compute a value without choosing between paths.

use sidle_ir::Value;
use smallvec::smallvec;

use super::body::{Sink, Walker};
use super::emitter::{Join, Values};
use super::layout::RecordKind;
use crate::hir::{Bounds, Expr, ExprKind, Link};
use crate::limits;
use crate::syntax::ast::{Format, Literal, Operator};
use crate::types::Ty;

/// A longer array literal or concatenation is built as it goes, so that its parts are not all live at once.
const MAX_LIVE_PARTS: usize = 16;

impl<'b> Walker<'b, '_, '_, '_> {
    pub fn value(&mut self, expr: &'b Expr) -> Option<Values> {
        self.out.unit.expressions += 1;
        if self.out.unit.expressions > limits::EXPRESSIONS {
            return None;
        }
        let ty = self.concrete(expr.ty);
        Some(match &expr.kind {
            ExprKind::Local(_)
            | ExprKind::Static(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Dereference(_) => self.read(expr)?,
            ExprKind::TupleElement(tuple, index) => {
                let (values, ty) = (self.value(tuple)?, self.concrete(tuple.ty));
                let layout = self.out.unit.layout(ty);
                self.out.variant_field(&layout, &values, 0, *index)
            }
            ExprKind::Slice(sequence, bounds) => self.slice(sequence, bounds, expr)?,
            ExprKind::Tuple(elements) => self.construct(ty, 0, elements, expr)?,
            ExprKind::Variant(variant, fields) => self.construct(ty, *variant, fields, expr)?,
            ExprKind::Call(function, types, arguments) => {
                let types: Vec<_> = types.iter().map(|&ty| self.concrete(ty)).collect();
                let scalars = self.scalars(arguments)?;
                self.out.locate(expr.span);
                self.out.call(*function, &types, &scalars)?
            }
            ExprKind::CallValue(callee, arguments) => {
                let (closure, scalars, ty) = (self.scalar(callee)?, self.scalars(arguments)?, self.concrete(callee.ty));
                self.out.locate(expr.span);
                self.out.call_closure(ty, closure, &scalars)
            }
            ExprKind::Assign { place, operator, value } => {
                self.assign(place, *operator, value).map(|()| Values::new())?
            }
            ExprKind::Block(..) | ExprKind::If(..) | ExprKind::Match(..) => {
                let mut join = Join::default();
                self.deliver(expr, &mut Sink::Join(&mut join));
                self.out.merge(join)?
            }
            ExprKind::Loop(header, body) => self.loop_expression(header, body)?,
            ExprKind::Break(..) | ExprKind::Continue(_) | ExprKind::Return(_) => return self.jump(expr),
            ExprKind::Try(operand) => self.try_expression(operand)?,
            _ => smallvec![self.single(expr, ty)?],
        })
    }

    /// An expression whose value is always one scalar.
    fn single(&mut self, expr: &'b Expr, ty: Ty) -> Option<Value> {
        Some(match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Constant(constant) => {
                let value = self.out.unit.program.constants[*constant].value.clone();
                self.literal(&value.expect("a program with no errors has every constant"))
            }
            ExprKind::View(place) => self.view(place)?,
            ExprKind::Struct(order, fields) => self.struct_literal(ty, order, fields, expr)?,
            ExprKind::Array(elements) => self.array(ty, elements, expr)?,
            ExprKind::Repeat { value, length } => {
                let (cell, length, element) = (self.cell(value)?, self.scalar(length)?, self.concrete(value.ty));
                self.out.locate(expr.span);
                self.out.filled_array(element, &cell, length)
            }
            ExprKind::Closure(closure) => {
                self.out.locate(expr.span);
                self.closure(*closure)
            }
            ExprKind::Negate(operand) => self.scalar(operand).map(|value| self.out.negate(value))?,
            ExprKind::Not(operand) => self.scalar(operand).map(|value| self.out.not(value))?,
            ExprKind::Cast(operand) => {
                let (value, from) = (self.scalar(operand)?, self.concrete(operand.ty));
                self.out.cast(value, from, ty)
            }
            ExprKind::Chain(first, links) => self.chain(first, links)?,
            ExprKind::Logical(operator, operands) => self.logical(*operator, operands)?,
            ExprKind::Concatenate(parts) => self.concatenate(parts, expr)?,
            _ => unreachable!("`value` handles the rest, and a body with errors is not lowered"),
        })
    }

    pub fn scalar(&mut self, expr: &'b Expr) -> Option<Value> {
        Some(self.value(expr)?[0])
    }

    /// The scalars of each expression, one after another.
    pub fn scalars(&mut self, exprs: &'b [Expr]) -> Option<Vec<Value>> {
        exprs.iter().try_fold(Vec::new(), |mut scalars, expr| {
            scalars.extend(self.value(expr)?);
            Some(scalars)
        })
    }

    fn literal(&mut self, literal: &Literal) -> Value {
        match literal {
            Literal::Int(value) => self.out.int(*value),
            Literal::Float(value) => self.out.ir.float(*value),
            Literal::Bool(value) => self.out.bool(*value),
            Literal::String(text) => self.out.string(text),
        }
    }

    fn construct(&mut self, ty: Ty, variant: usize, fields: &'b [Expr], whole: &Expr) -> Option<Values> {
        let fields = fields.iter().map(|field| self.value(field)).collect::<Option<_>>()?;
        self.out.locate(whole.span);
        Some(self.out.construct(ty, variant, fields))
    }

    fn struct_literal(&mut self, ty: Ty, order: &[usize], fields: &'b [Expr], whole: &Expr) -> Option<Value> {
        let record = self.out.unit.record(RecordKind::Struct, ty);
        let mut stored = vec![Values::new(); fields.len()];
        for (&index, field) in order.iter().zip(fields) {
            stored[index] = if record.fields[index].is_cell { self.cell(field)? } else { self.value(field)? };
        }
        self.out.locate(whole.span);
        Some(self.out.allocate(&record, &stored))
    }

    fn array(&mut self, ty: Ty, elements: &'b [Expr], whole: &Expr) -> Option<Value> {
        let element = self.out.unit.program.types.arguments(ty)[0];
        let (early, late) = elements.split_at(elements.len().min(MAX_LIVE_PARTS));
        let early: Vec<_> = early.iter().map(|element| self.cell(element)).collect::<Option<_>>()?;
        self.out.locate(whole.span);
        let length = self.out.int(elements.len() as i64);
        let array = self.out.allocate_array(element, length);
        for position in 0..elements.len() {
            let cell = match early.get(position) {
                Some(cell) => cell.clone(),
                None => self.cell(&late[position - early.len()])?,
            };
            let index = self.out.int(position as i64);
            let slot = self.out.element_slot(element, array, index);
            self.out.store_cell(slot, &cell);
        }
        Some(array)
    }

    fn slice(&mut self, sequence: &'b Expr, bounds: &'b Bounds, whole: &Expr) -> Option<Values> {
        let (values, ty) = (self.value(sequence)?, self.concrete(sequence.ty));
        let mut bound =
            |bound: &'b Option<Box<Expr>>| bound.as_ref().map_or(Some(None), |at| self.scalar(at).map(Some));
        let (start, end) = (bound(&bounds.start)?, bound(&bounds.end)?);
        let end = end.map(|end| if bounds.inclusive { self.out.add_constant(end, 1) } else { end });
        self.out.locate(whole.span);
        Some(self.out.slice(ty, &values, start, end))
    }

    fn chain(&mut self, first: &'b Expr, links: &'b [Link]) -> Option<Value> {
        let mut left = self.value(first)?;
        for Link { operator, span, operand } in links {
            let ty = self.concrete(operand.ty);
            let result = match &operand.kind {
                // `x == None` needs no look inside `x`.
                ExprKind::Variant(variant, fields) if fields.is_empty() => {
                    let layout = self.out.unit.layout(ty);
                    let is_equal = self.out.is_empty_variant(&layout, &left, *variant);
                    if *operator == Operator::Equal { is_equal } else { self.out.not(is_equal) }
                }
                _ => {
                    let right = self.value(operand)?;
                    self.out.locate(*span);
                    self.out.operate(*operator, ty, &left, &right)
                }
            };
            left = smallvec![result];
        }
        Some(left[0])
    }

    fn concatenate(&mut self, parts: &'b [(Expr, Format)], whole: &Expr) -> Option<Value> {
        if parts.len() > MAX_LIVE_PARTS {
            self.out.locate(whole.span);
            let text = self.out.call_helper("_new_text", &[]);
            for some in parts.chunks(MAX_LIVE_PARTS) {
                let joined = self.concatenate(some, whole)?;
                self.out.append(text, joined);
            }
            return Some(self.out.call_helper("_finish", &[text]));
        }
        let mut pieces = Vec::new();
        for (part, format) in parts {
            let (values, ty) = (self.value(part)?, self.concrete(part.ty));
            self.out.locate(part.span);
            pieces.push(self.out.piece(ty, &values, *format));
        }
        self.out.locate(whole.span);
        Some(self.out.concatenate(&pieces))
    }
}
