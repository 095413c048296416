//! Patterns and `match`, and the code that takes a value apart to put it in the digest.

use super::Writer;
use super::types::{Type, applied, listed};
use crate::fuzz::choices::Chooser;

impl Writer<'_> {
    /// A pattern that may fail to match. Its variables come into scope.
    pub(super) fn pattern(&mut self, ty: &Type, depth: usize) -> String {
        let variants = ty.variants();
        match ty {
            _ if depth == 0 || self.one_in(5) => self.irrefutable(ty),
            Type::Int => self.pick(&["0", "1", "-1", "2..=9", "(0 | 3 | 100)", "-300..=0"]).to_owned(),
            Type::Bool => self.one_in(2).to_string(),
            Type::String => self.pick(&["\"\"", "\"a\"", "(\"banana\" | \"-17\")"]).to_owned(),
            Type::Tuple(elements) => format!("({})", listed(elements.iter().map(|ty| self.pattern(ty, depth - 1)))),
            _ if variants.is_empty() => self.irrefutable(ty),
            _ => {
                let (name, payload) = self.pick(&variants);
                applied(&name, &payload.iter().map(|ty| self.pattern(ty, depth - 1)).collect::<Vec<_>>())
            }
        }
    }

    pub(super) fn irrefutable(&mut self, ty: &Type) -> String {
        match ty {
            Type::Tuple(elements) if self.one_in(2) => {
                format!("({})", listed(elements.iter().map(|ty| self.irrefutable(ty))))
            }
            _ if self.one_in(10) => "_".to_owned(),
            _ => self.binding(ty),
        }
    }

    /// A value that is worth matching, with its type.
    pub(super) fn scrutinee(&mut self) -> (String, Type) {
        match self.variable_where(|variable| !variable.ty.variants().is_empty()).filter(|_| !self.one_in(3)) {
            Some(variable) => (variable.name, variable.ty),
            None => {
                let ty = self.any_type();
                (self.expression(&ty, 0), ty)
            }
        }
    }

    pub(super) fn matching(&mut self, body: impl Fn(&mut Self) -> String) -> String {
        let (scrutinee, ty) = self.scrutinee();
        let arm = |writer: &mut Self| {
            let pattern = writer.pattern(&ty, 3);
            let guard =
                if writer.one_in(4) { format!(" if {}", writer.expression(&Type::Bool, 1)) } else { String::new() };
            format!("{pattern}{guard} => {},\n", body(writer))
        };
        let arms = self.several(1..=3, |writer| writer.part(|writer| writer.scoped(arm)).unwrap_or_default());
        format!("match {scrutinee} {{\n{}_ => {},\n}}", arms.concat(), body(self))
    }

    /// Statements that put `value`, which is cheap to evaluate, in the digest. Of a large one they take a sample.
    pub(super) fn observe(&mut self, value: &str, ty: &Type) -> String {
        let item = self.name();
        match ty {
            Type::Int => format!("mix({value});"),
            Type::Bool => format!("mix({value} as int);"),
            Type::Float => format!("mix(({value} * 1024.0) as int);"),
            Type::String => format!("mix_text({value});"),
            Type::Tuple(parts) | Type::Struct(_, parts) => {
                let (position, prefix) = (self.below(parts.len()), if let Type::Tuple(_) = ty { "" } else { "f" });
                self.observe(&format!("({value}.{prefix}{position})"), &parts[position])
            }
            Type::Cell(content) => self.observe(&format!("{value}.value"), content),
            Type::View(target) => self.observe(&format!("(*{value})"), target),
            Type::Array(element) | Type::Slice(element) | Type::Vec(element) => {
                format!("for {item} in {value} {{ {} }}", self.observe(&item, element))
            }
            Type::Map(key, content) => {
                let entry = Type::Tuple([Type::clone(key), Type::clone(content)].into());
                self.observe(&format!("{value}.entries()"), &Type::Vec(entry.into()))
            }
            Type::Function(..) if self.captured.is_some() => format!("keep_alive({value});"),
            Type::Function(parameters, result) => {
                let arguments = listed(parameters.iter().map(|ty| self.expression(ty, 0)));
                format!("let {item} = ({value})({arguments}); {}", self.observe(&item, result))
            }
            _ => {
                let arms = ty.variants().into_iter().enumerate().map(|(number, (name, payload))| {
                    let names: Vec<String> = (0..payload.len()).map(|position| format!("{item}_{position}")).collect();
                    let position = self.below(payload.len().max(1));
                    let part = payload.get(position).filter(|&part| part != ty);
                    let inside = part.map(|part| self.observe(&names[position], part)).unwrap_or_default();
                    format!("{} => {{ mix({number}); {inside} }}", applied(&name, &names))
                });
                format!("match {value} {{ {} }};", listed(arms))
            }
        }
    }
}
