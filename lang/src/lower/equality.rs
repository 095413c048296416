//! `==` and `hash` for every type: inline for scalars, and a function of its own for a tuple or an enum.

use sidle_ir::{BinaryOp, FloatPredicate, IntPredicate, Type, Value};

use super::Generated;
use super::emitter::Emitter;
use super::layout::Dispatch;
use crate::types::{Head, Ty};

impl Emitter<'_, '_, '_> {
    /// `left == right` if `wanted`, and otherwise `left != right`.
    pub fn equal(&mut self, ty: Ty, left: &[Value], right: &[Value], wanted: bool) -> Value {
        if ty == Ty::FLOAT {
            let predicate = if wanted { FloatPredicate::Oeq } else { FloatPredicate::Une };
            return self.ir.compare_floats(predicate, left[0], right[0]);
        }
        if self.unit.layout(ty).compares_by_bits {
            let (predicate, both) =
                if wanted { (IntPredicate::Eq, BinaryOp::And) } else { (IntPredicate::Ne, BinaryOp::Or) };
            let each: Vec<_> =
                left.iter().zip(right).map(|(&left, &right)| self.ir.compare(predicate, left, right)).collect();
            let all = each.into_iter().reduce(|left, right| self.ir.binary(both, left, right));
            return all.unwrap_or_else(|| self.bool(wanted));
        }
        let arguments = [left, right].concat();
        let is_equal = match ty {
            Ty::STRING => self.call_helper("_same_bytes", &arguments),
            _ => self.call_generated(Generated::Equal, ty, Type::I1, &arguments),
        };
        if wanted { is_equal } else { self.not(is_equal) }
    }

    pub fn call_generated(&mut self, generated: Generated, ty: Ty, result: Type, arguments: &[Value]) -> Value {
        let symbol = self.unit.generated_symbol(generated, ty);
        self.ir.call(symbol, result, arguments)
    }

    /// There is no shortcut for one object on both sides, since it may hold a NaN.
    pub fn define_equal(&mut self, ty: Ty, parameters: &[Value]) {
        let (layout, (left, right)) = (self.unit.layout(ty), parameters.split_at(parameters.len() / 2));
        let differs = self.ir.add_block();
        self.for_each_variant(&layout, left, |out, variant| {
            out.proceed_if_variant(&layout, right, variant, differs);
            let mut is_equal = out.bool(true);
            for (index, &field) in layout.variants[variant].fields.iter().enumerate() {
                if index > 0 {
                    out.proceed_if(is_equal, differs);
                }
                let [left, right] = [left, right].map(|values| out.variant_field(&layout, values, variant, index));
                is_equal = out.equal(field, &left, &right, true);
            }
            out.ir.ret(Some(is_equal));
        });
        self.ir.switch_to(differs);
        let no = self.bool(false);
        self.ir.ret(Some(no));
    }

    /// The hash `state` with a value added.
    pub fn mix(&mut self, state: Value, ty: Ty, values: &[Value]) -> Value {
        let layout = self.unit.layout(ty);
        let word = match self.unit.head(ty) {
            _ if values.is_empty() => return state,
            Head::String => return self.call_helper("_mix_string", &[state, values[0]]),
            Head::Struct(_) | Head::Array | Head::Function => self.call_helper("_identity_hash", values),
            Head::Float => {
                // The zeros are equal, so they must hash alike, and `-0.0 + 0.0` is `0.0`.
                let zero = self.ir.float(0.0);
                self.ir.binary(BinaryOp::FAdd, values[0], zero)
            }
            Head::Int | Head::Bool => values[0],
            _ if layout.dispatch == Dispatch::Integer && !layout.is_wide() => values[0],
            _ => return self.call_generated(Generated::Hash, ty, Type::I64, &[&[state], values].concat()),
        };
        let word = self.convert(word, Type::I64);
        self.call_helper("_mix", &[state, word])
    }

    pub fn define_hash(&mut self, ty: Ty, parameters: &[Value]) {
        let (layout, values) = (self.unit.layout(ty), &parameters[1..]);
        self.for_each_variant(&layout, values, |out, variant| {
            let mut state = parameters[0];
            if layout.variants.len() > 1 {
                let number = out.int(variant as i64);
                state = out.mix(state, Ty::INT, &[number]);
            }
            for (index, &field) in layout.variants[variant].fields.iter().enumerate() {
                let field_values = out.variant_field(&layout, values, variant, index);
                state = out.mix(state, field, &field_values);
            }
            out.ir.ret(Some(state));
        });
    }
}
