//! Expressions of any type. Each can stand as an operand or a receiver as it is.

use super::types::{Type, applied, listed};
use super::{Variable, Writer};
use crate::fuzz::choices::Chooser;

/// An expression that would leave a type parameter open, with its type spelled out.
fn annotated(ty: &Type, value: &str) -> String {
    format!("({{ let typed: {ty} = {value}; typed }})")
}

impl Writer<'_> {
    pub(super) fn expression(&mut self, ty: &Type, depth: usize) -> String {
        let made = self.part(|writer| {
            let variable =
                writer.variable_where(|variable| variable.ty == *ty).filter(|_| depth == 0 || writer.one_in(3));
            let compound = || depth.checked_sub(1).and_then(|lower| writer.compound(ty, lower));
            variable.map(|variable| variable.name).or_else(compound).unwrap_or_else(|| writer.construct(ty, depth))
        });
        made.unwrap_or_else(|| self.seeded(0, |writer| writer.literal(ty)))
    }

    /// The simplest value, which uses no variable and has no parts.
    fn literal(&mut self, ty: &Type) -> String {
        match ty {
            Type::Int => "1".to_owned(),
            Type::Float => "1.0".to_owned(),
            Type::Bool => "true".to_owned(),
            Type::String => "\"s\"".to_owned(),
            Type::Function(parameters, result) => {
                format!("(|{}| {})", listed(parameters.iter().map(|ty| format!("_: {ty}"))), self.literal(result))
            }
            _ => self.assemble(ty, 0, Writer::literal),
        }
    }

    /// The forms that any type has.
    fn compound(&mut self, ty: &Type, depth: usize) -> Option<String> {
        Some(match self.below(16) {
            0 | 1 => {
                let (condition, arms) =
                    (self.expression(&Type::Bool, depth), [(); 2].map(|()| self.expression(ty, depth)));
                format!("(if {condition} {{ {} }} else {{ {} }})", arms[0], arms[1])
            }
            2 => format!("({})", self.matching(|writer| writer.expression(ty, depth))),
            _ if ty.is_view() => return None,
            3..6 => self.place_of(ty)?,
            6..9 => self.call(Some(ty), depth)?,
            9 => self.taken_from_container(ty, depth)?,
            10 => self.through_generic(ty, depth),
            11 if self.one_in(3) => format!("({{\n{}\n}})", self.block(1, |writer| writer.expression(ty, depth))),
            _ => return None,
        })
    }

    fn arguments(&mut self, parameters: &[Type], depth: usize) -> String {
        listed(parameters.iter().map(|ty| self.expression(ty, depth)))
    }

    /// Calls a function, or a variable that holds one.
    pub(super) fn call(&mut self, result: Option<&Type>, depth: usize) -> Option<String> {
        let fits = |ty: &Type| result.is_none_or(|result| result == ty);
        let held = self.variable_where(|variable| matches!(&variable.ty, Type::Function(_, result) if fits(result)));
        let named: Vec<usize> = (0..self.functions.len()).filter(|&index| fits(&self.functions[index].1)).collect();
        let (callee, parameters) = match held.filter(|held| self.may_call(held)) {
            Some(Variable { name, ty: Type::Function(parameters, _), .. }) if named.is_empty() || self.one_in(2) => {
                (name, parameters.to_vec())
            }
            _ if named.is_empty() || self.captured.is_some() => return None,
            _ => {
                let index = self.pick(&named);
                (format!("f{index}"), self.functions[index].0.clone())
            }
        };
        Some(format!("{callee}({})", self.arguments(&parameters, depth)))
    }

    fn taken_from_container(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let holds = |container: &Type| match container {
            Type::Vec(inner)
            | Type::Map(_, inner)
            | Type::Option(inner)
            | Type::Result(inner, _)
            | Type::Cell(inner) => **inner == *ty,
            Type::Tuple(elements) => elements.contains(ty),
            _ => false,
        };
        let Variable { name, ty: container, .. } = self.variable_where(|variable| holds(&variable.ty))?;
        let optional = match &container {
            Type::Tuple(elements) => {
                return Some(format!("({name}.{})", elements.iter().rposition(|other| other == ty)?));
            }
            Type::Cell(_) => return Some(format!("replace({name}, {})", self.expression(ty, depth))),
            Type::Vec(_) => format!("{name}.{}()", self.pick(&["pop", "last"])),
            Type::Map(key, _) => {
                format!("{name}.{}({})", self.pick(&["get", "get", "remove"]), self.expression(key, 0))
            }
            _ => name,
        };
        Some(if self.risks_trap() {
            format!("{optional}.unwrap()")
        } else {
            format!("{optional}.unwrap_or({})", self.expression(ty, depth))
        })
    }

    pub(super) fn risks_trap(&mut self) -> bool {
        self.one_in(40)
    }

    fn through_generic(&mut self, ty: &Type, depth: usize) -> String {
        let other = self.any_type();
        let (given, fallback) = (self.expression(&other, 0), self.expression(ty, 0));
        match self.below(4) {
            0 => format!("choose({}, {}, {fallback})", self.expression(&Type::Bool, depth), self.expression(ty, depth)),
            1 => format!("apply({}, {given})", self.closure(&[other], ty)),
            2 => format!("Some({given}).map({}).unwrap_or({fallback})", self.closure(&[other], ty)),
            _ => {
                let optional = self.expression(&Type::Option(ty.clone().into()), depth);
                format!("both(Some({given}), {optional}).map(|pair| pair.1).unwrap_or({fallback})")
            }
        }
    }

    pub(super) fn closure(&mut self, parameters: &[Type], result: &Type) -> String {
        let size = usize::from(self.captured.is_none() && self.one_in(2));
        // One that is inside another may call no more than the outer one may.
        let outer = (self.captured, self.result.replace(result.clone()), std::mem::take(&mut self.loops));
        let hidden = self.hide_uncallable();
        self.captured = Some(self.scope.len());
        let (list, body) = self.signature_and_body(parameters, result, size, size);
        (self.scope, (self.captured, self.result, self.loops)) = (hidden, outer);
        format!("(|{list}| -> {result} {{\n{body}\n}})")
    }

    /// Returns the scope as it was.
    fn hide_uncallable(&mut self) -> Vec<Variable> {
        let usable = |variable: &&Variable| !matches!(variable.ty, Type::Function(..)) || self.may_call(variable);
        let kept = self.scope.iter().filter(usable).cloned().collect();
        std::mem::replace(&mut self.scope, kept)
    }

    /// The forms that are particular to a type.
    fn construct(&mut self, ty: &Type, depth: usize) -> String {
        if let Some(view) = self.view(ty) {
            return view;
        }
        let lower = depth.saturating_sub(1);
        match ty {
            Type::Int | Type::Float | Type::Bool | Type::String => self.scalar(ty, depth),
            Type::Function(parameters, result) => self.closure(parameters, result),
            Type::Array(element) if depth > 0 && self.one_in(3) => {
                let length = format!("1 + wrap({}, 4)", self.expression(&Type::Int, 0));
                match self.below(3) {
                    0 => format!("[{}; {length}]", self.expression(element, lower)),
                    1 => format!("array_from({length}, {})", self.closure(&[Type::Int], element)),
                    _ => format!("{}.clone()", self.expression(ty, lower)),
                }
            }
            Type::List(_) if depth > 0 && self.one_in(4) => {
                format!("reversed({}, List::Nil)", self.expression(ty, lower))
            }
            _ => {
                // Only the last variant of a list holds another.
                let variety = if depth == 0 && matches!(ty, Type::List(_)) { 0 } else { self.below(60) };
                self.assemble(ty, variety, |writer, part| writer.expression(part, lower))
            }
        }
    }

    /// Builds a value from parts. `variety` chooses the variant or the length. An array is never empty.
    fn assemble(&mut self, ty: &Type, variety: usize, make: impl Fn(&mut Self, &Type) -> String) -> String {
        let mut all = |parts: &[Type]| parts.iter().map(|part| make(self, part)).collect::<Vec<_>>();
        let mut array = |element: &Type| format!("[{}]", listed(all(&vec![element.clone(); 1 + variety % 3])));
        match ty {
            Type::Array(element) => array(element),
            Type::Vec(element) if !variety.is_multiple_of(4) => format!("Vec::from({})", array(element)),
            Type::Vec(_) => annotated(ty, "Vec::new()"),
            Type::Slice(element) => format!("(&{}[..])", array(element)),
            Type::View(target) => format!("(&{}[0])", array(target)),
            Type::Map(key, value) => {
                let insert = |_| format!("map.insert({}); ", listed(all(&[Type::clone(key), Type::clone(value)])));
                format!("({{ let map: {ty} = Map::new(); {}map }})", (0..variety % 3).map(insert).collect::<String>())
            }
            Type::Tuple(elements) => format!("({})", listed(all(elements))),
            Type::Cell(content) => format!("(Cell {{ value: {} }})", make(self, content)),
            Type::Struct(_, fields) => {
                let fields = all(fields).into_iter().enumerate().map(|(index, value)| format!("f{index}: {value}"));
                format!("({ty} {{ {} }})", listed(fields))
            }
            _ => {
                let variants = ty.variants();
                let (name, payload) = &variants[variety % variants.len()];
                let value = applied(name, &all(payload));
                let is_open = !matches!(ty, Type::Enum(..)) && (payload.is_empty() || matches!(ty, Type::Result(..)));
                if is_open { annotated(ty, &value) } else { value }
            }
        }
    }
}
