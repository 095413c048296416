//! Literals, operators and methods that give an `int`, a `float`, a `bool` or a `string`.

use super::Writer;
use super::types::Type;
use crate::fuzz::choices::Chooser;

/// In a form, `$i`, `$f`, `$b` and `$s` are operands of those types, and `$t` one of some type that has `==`.
/// Strings are clipped, or a loop could double their length many times.
const INTS: &[&str] = &[
    "($i + $i)",
    "($i - $i)",
    "($i * $i)",
    "($i & $i)",
    "($i | $i)",
    "($i ^ $i)",
    "($i << $i)",
    "($i >> $i)",
    "($i / ($i | 1))",
    "($i % ($i | 1))",
    "($i / 7)",
    "($i % -8)",
    "(-$i)",
    "(!$i)",
    "$i.abs()",
    "$i.min($i)",
    "$i.max($i)",
    "$i.ushr($i)",
    "($f as int)",
    "($b as int)",
    "$s.len()",
    "$s.find($s).unwrap_or(-1)",
    "$s.parse_int().unwrap_or($i)",
    "$s.split(\"1\").len()",
];
const FLOATS: &[&str] = &[
    "($f + $f)",
    "($f - $f)",
    "($f * $f)",
    "($f / $f)",
    "(-$f)",
    "($i as float)",
    "$f.abs()",
    "$f.sqrt()",
    "$f.floor()",
    "$f.ceil()",
    "$f.sin()",
    "$f.ln()",
    "($f + 0.0).min($f + 0.0)",
    "$s.parse_float().unwrap_or($f)",
];
const BOOLS: &[&str] = &[
    "($i < $i)",
    "($i >= $i)",
    "($i & 1 == 0)",
    "($f <= $f)",
    "($f > $f)",
    "($s < $s)",
    "($t == $t)",
    "($t != $t)",
    "($b && $b)",
    "($b || $b)",
    "(!$b)",
    "$s.contains($s)",
    "$s.starts_with($s)",
];
const STRINGS: &[&str] = &[
    "clip($s + $s)",
    "clip(text($t))",
    "text($i)",
    "$s.trim()",
    "$s.to_upper()",
    "clip($s.repeat($i & 3))",
    "clip($s.replace(\"a\", $s))",
    "clip(join($s.split(\"1\"), $s))",
    "chr(32 + ($i & 63))",
    "({ let n = $i; \"{n:>5}|{n:x}\" })",
    "({ let x = $f; clip(\"{x:.2}\") })",
];

impl Writer<'_> {
    pub(super) fn scalar(&mut self, ty: &Type, depth: usize) -> String {
        let forms = match ty {
            _ if depth == 0 => return self.scalar_literal(ty),
            Type::Int if self.risks_trap() => &["($i / $i)", "($i % $i)", "[0; ($i & 3) - 1].len()"],
            Type::Int => INTS,
            Type::Float => FLOATS,
            Type::Bool => BOOLS,
            _ => STRINGS,
        };
        let (form, compared) =
            (self.pick(forms), Some(self.any_type()).filter(Type::has_equality).unwrap_or(Type::Int));
        let mut pieces = form.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            let ty = "ifbs".find(&piece[..1]).map_or(compared.clone(), |position| Type::SCALARS[position].clone());
            text + &self.expression(&ty, depth - 1) + &piece[1..]
        })
    }

    fn scalar_literal(&mut self, ty: &Type) -> String {
        match ty {
            Type::Int => format!("({})", self.interesting_integer().max(-i64::MAX)),
            Type::Float => format!("({:?})", self.within(-40..=40) as f64 / self.pick(&[1.0, 4.0, 3.0, 1e-200])),
            Type::Bool => self.one_in(2).to_string(),
            _ => format!("{:?}", self.pick(&["", "a", "banana", " 12 ", "-17", "2.5", "a longer é1é"])),
        }
    }
}
