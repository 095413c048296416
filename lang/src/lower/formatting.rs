//! Turns values into text, and joins strings.

use sidle_ir::{Intrinsic, Type, Value};

use super::Generated;
use super::emitter::Emitter;
use crate::syntax::ast::{Align, Format};
use crate::types::{Head, Ty};

/// A part of a string that is about to be made.
#[derive(Clone, Copy)]
pub enum Piece {
    Text(Value),
    /// Its digits go straight into the result.
    Int(Value),
}

impl Emitter<'_, '_, '_> {
    /// Measures the pieces, allocates once, and copies them in.
    pub fn concatenate(&mut self, pieces: &[Piece]) -> Value {
        if let [Piece::Text(only)] = pieces {
            return *only;
        }
        let zero = self.int(0);
        let mut total = zero;
        let mut extents = Vec::new();
        for &piece in pieces {
            let length = match piece {
                Piece::Text(text) => self.length(text),
                Piece::Int(number) => self.call_helper("_int_width", &[number]),
            };
            let start = total;
            total = self.add(start, length);
            extents.push((piece, start, length, total));
        }
        let result = self.ir.intrinsic(Intrinsic::AllocBytesUnzeroed, Type::REF, &[total]);
        for (piece, start, length, end) in extents {
            match piece {
                Piece::Text(text) => self.copy_bytes([result, start], [text, zero], length),
                Piece::Int(number) => drop(self.call_prelude("_write_int", &[result, end, number])),
            }
        }
        result
    }

    /// `target` and `source` are each a string and a position in it.
    pub fn copy_bytes(&mut self, target: [Value; 2], source: [Value; 2], count: Value) {
        let [target, source] = [target, source].map(|[string, position]| match self.ir.function.as_int(position) {
            Some(position) => self.ir.offset(string, position),
            None => self.ir.element_address(Type::I8, string, position),
        });
        let volatile = self.bool(false);
        self.ir.intrinsic(Intrinsic::Memcpy, Type::Void, &[target, source, count, volatile]);
    }

    pub fn piece(&mut self, ty: Ty, values: &[Value], format: Format) -> Piece {
        if ty == Ty::INT && format.width == 0 && format.hex.is_none() {
            return Piece::Int(values[0]);
        }
        let text = self.unpadded(ty, values, format);
        if format.width == 0 {
            return Piece::Text(text);
        }
        let (is_number, width) = (ty == Ty::INT || ty == Ty::FLOAT, self.int(format.width.into()));
        if format.zeros && is_number {
            return Piece::Text(self.call_helper("_zero_padded", &[text, width]));
        }
        let fill = self.string(format.fill.unwrap_or(' ').encode_utf8(&mut [0; 4]));
        let halves = self.int(format.align.unwrap_or(if is_number { Align::Right } else { Align::Left }) as i64);
        Piece::Text(self.call_helper("_padded", &[text, width, fill, halves]))
    }

    fn unpadded(&mut self, ty: Ty, values: &[Value], format: Format) -> Value {
        if let Some(hex) = format.hex {
            let digits = self.string(if hex.upper_case { "0123456789ABCDEF" } else { "0123456789abcdef" });
            let mut pieces = vec![Piece::Text(self.call_helper("_hex_text", &[values[0], digits]))];
            if hex.prefixed {
                pieces.insert(0, Piece::Text(self.string("0x")));
            }
            return self.concatenate(&pieces);
        }
        let precision = self.int(format.precision.map_or(-1, i64::from));
        match self.simple_text(ty, values, precision) {
            Some(text) if format.precision.is_some() && matches!(ty, Ty::STRING | Ty::BOOL) => {
                self.call_helper("_first_characters", &[text, precision])
            }
            Some(text) => text,
            None => {
                let text = self.call_helper("_new_text", &[]);
                self.write(text, precision, ty, values);
                self.call_helper("_finish", &[text])
            }
        }
    }

    /// The text of a value that has no parts.
    fn simple_text(&mut self, ty: Ty, values: &[Value], precision: Value) -> Option<Value> {
        Some(match self.unit.head(ty) {
            Head::Int => self.call_helper("_int_text", values),
            Head::Float => self.call_helper("_float_text", &[values[0], precision]),
            Head::String => values[0],
            Head::Bool => {
                let (yes, no) = (self.string("true"), self.string("false"));
                self.ir.select(values[0], yes, no)
            }
            Head::Struct(adt) => self.string(&format!("<{}>", self.unit.program.adts[adt].syntax.name.text)),
            Head::Array => self.string("<array>"),
            Head::Function => self.string("<fn>"),
            _ => return None,
        })
    }

    /// Appends a value to one of the prelude's `_Text`s, so that a deep value takes linear time.
    fn write(&mut self, text: Value, precision: Value, ty: Ty, values: &[Value]) {
        match self.simple_text(ty, values, precision) {
            Some(part) => self.append(text, part),
            None => drop(self.call_generated(Generated::Write, ty, Type::Void, &[&[text, precision], values].concat())),
        }
    }

    pub fn append(&mut self, text: Value, part: Value) {
        self.call_prelude("_append", &[text, part]);
    }

    pub fn define_write(&mut self, ty: Ty, parameters: &[Value]) {
        let (text, precision, values) = (parameters[0], parameters[1], &parameters[2..]);
        let (layout, is_tuple) = (self.unit.layout(ty), self.unit.head(ty) == Head::Tuple);
        self.for_each_variant(&layout, values, |out, variant| {
            let fields = &layout.variants[variant].fields;
            let name = if is_tuple { "" } else { out.unit.program.adt_of(ty).members[variant].name };
            for (index, &field) in fields.iter().enumerate() {
                let before = out.string(&if index == 0 { format!("{name}(") } else { ", ".into() });
                out.append(text, before);
                let field_values = out.variant_field(&layout, values, variant, index);
                out.write(text, precision, field, &field_values);
            }
            let last = out.string(match (is_tuple, fields.len()) {
                (true, 0) => "()",
                (true, 1) => ",)",
                (false, 0) => name,
                _ => ")",
            });
            out.append(text, last);
            out.ir.ret(None);
        });
    }
}
