//! Builds tuples and variants, takes them apart, and branches on which variant a value is.

use sidle_ir::{Block, Constant, IntPredicate, Intrinsic, Type, Value};
use smallvec::smallvec;

use super::emitter::{Emitter, Values};
use super::layout::{Dispatch, Layout, Storage};
use crate::types::Ty;

impl Emitter<'_, '_, '_> {
    /// A tuple is variant 0.
    pub fn construct(&mut self, ty: Ty, variant: usize, mut fields: Vec<Values>) -> Values {
        let layout = self.unit.layout(ty);
        let Storage::Inline(positions) = &layout.variants[variant].storage else {
            let record = self.unit.variant_record(&layout, variant).expect("what is not inline is boxed");
            for (field, values) in record.fields.iter().zip(&mut fields).filter(|(field, _)| field.is_cell) {
                *values = self.make_cell(field.ty, std::mem::take(values));
            }
            return smallvec![self.allocate_value(&record, &fields)];
        };
        let mut scalars: Values = layout.scalars.iter().map(|&scalar| self.zero(scalar)).collect();
        for (&position, &value) in positions.iter().flatten().zip(fields.iter().flatten()) {
            scalars[position] = self.convert(value, layout.scalars[position]);
        }
        let code = layout.variants[variant].code;
        match layout.dispatch {
            Dispatch::Integer => scalars[0] = self.int(code),
            Dispatch::Niche { scalar, payload } if variant != payload => scalars[scalar] = self.niche(code),
            _ => {}
        }
        scalars
    }

    fn niche(&mut self, code: i64) -> Value {
        self.ir.constant(Type::REF, Constant::Address { symbol: None, offset: code })
    }

    /// A field of a value that is known to be this variant.
    pub fn variant_field(&mut self, layout: &Layout, values: &[Value], variant: usize, field: usize) -> Values {
        let Storage::Inline(positions) = &layout.variants[variant].storage else {
            let record = self.unit.variant_record(layout, variant).expect("what is not inline is boxed");
            return self.read_field(values[0], &record.fields[field]);
        };
        let own = self.unit.layout(layout.variants[variant].fields[field]);
        let scalars = positions[field].iter().zip(&own.scalars);
        scalars.map(|(&position, &scalar)| self.convert(values[position], scalar)).collect()
    }

    /// The variant, if it is known at compile time.
    pub fn known_variant(&self, layout: &Layout, values: &[Value]) -> Option<usize> {
        match layout.dispatch {
            Dispatch::Trivial => Some(0),
            Dispatch::Integer => self.ir.function.as_int(values[0]).map(|code| code as usize),
            Dispatch::Niche { .. } | Dispatch::Header => None,
        }
    }

    /// The variant's number, for the enums that keep it.
    fn code(&mut self, layout: &Layout, values: &[Value]) -> Value {
        match layout.dispatch {
            Dispatch::Header => self.ir.intrinsic(Intrinsic::Tag, Type::I64, &values[..1]),
            _ => values[0],
        }
    }

    /// Whether the value is a variant that has no fields.
    pub fn is_empty_variant(&mut self, layout: &Layout, values: &[Value], variant: usize) -> Value {
        let code = layout.variants[variant].code;
        match layout.dispatch {
            Dispatch::Trivial => self.bool(true),
            Dispatch::Niche { scalar, .. } => {
                let niche = self.niche(code);
                self.ir.compare(IntPredicate::Eq, values[scalar], niche)
            }
            Dispatch::Integer | Dispatch::Header => {
                let actual = self.code(layout, values);
                self.compare_with(IntPredicate::Eq, actual, code)
            }
        }
    }

    /// Ends the block with a jump to the variant's case, or else to `default`.
    pub fn switch_variant(&mut self, layout: &Layout, values: &[Value], cases: &[(usize, Block)], default: Block) {
        let target = |variant| cases.iter().find(|case| case.0 == variant).map_or(default, |case| case.1);
        match layout.dispatch {
            Dispatch::Trivial => self.ir.jump(target(0)),
            Dispatch::Niche { payload, .. } => {
                let mut empties =
                    (0..layout.variants.len()).filter(|&variant| target(variant) != target(payload)).peekable();
                if empties.peek().is_none() {
                    self.ir.jump(target(payload));
                }
                while let Some(variant) = empties.next() {
                    let is_this = self.is_empty_variant(layout, values, variant);
                    let next = if empties.peek().is_some() { self.ir.add_block() } else { target(payload) };
                    self.ir.branch(is_this, target(variant), next);
                    self.ir.switch_to(next);
                }
            }
            Dispatch::Integer | Dispatch::Header => {
                let code = self.code(layout, values);
                let cases: Vec<_> = cases.iter().map(|&(variant, block)| (variant as i64, block)).collect();
                self.switch_int(code, &cases, default);
            }
        }
    }

    pub fn switch_int(&mut self, value: Value, cases: &[(i64, Block)], default: Block) {
        match *cases {
            [] => self.ir.jump(default),
            [(only, block)] => {
                let is_equal = self.compare_with(IntPredicate::Eq, value, only);
                self.ir.branch(is_equal, block, default);
            }
            _ => self.ir.switch(value, default, cases),
        }
    }

    pub fn proceed_if_variant(&mut self, layout: &Layout, values: &[Value], variant: usize, otherwise: Block) {
        let next = self.ir.add_block();
        self.switch_variant(layout, values, &[(variant, next)], otherwise);
        self.ir.switch_to(next);
    }

    /// Branches on the variant, and lets `case` write and end the code for each.
    pub fn for_each_variant(&mut self, layout: &Layout, values: &[Value], mut case: impl FnMut(&mut Self, usize)) {
        let cases: Vec<_> = (0..layout.variants.len()).map(|variant| (variant, self.ir.add_block())).collect();
        let Some((last, others)) = cases.split_last() else { return };
        self.switch_variant(layout, values, others, last.1);
        for (variant, block) in cases {
            self.ir.switch_to(block);
            case(self, variant);
        }
    }
}
