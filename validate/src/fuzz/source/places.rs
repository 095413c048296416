//! Fields and elements, and views of them.

use super::types::Type;
use super::{Variable, Writer};
use crate::fuzz::choices::Chooser;

/// The types of the places that a value of this type leads to.
fn places_in(ty: &Type) -> &[Type] {
    match ty {
        Type::Struct(_, fields) => fields,
        Type::Array(inner) | Type::Slice(inner) | Type::Cell(inner) | Type::View(inner) => std::slice::from_ref(inner),
        _ => &[],
    }
}

impl Writer<'_> {
    /// Some place in the heap that a variable leads to, with its type.
    pub(super) fn any_place(&mut self) -> Option<(String, Type)> {
        let holder = self.variable_where(|variable| !places_in(&variable.ty).is_empty())?;
        let position = self.below(places_in(&holder.ty).len());
        Some((self.place_in(&holder, position), places_in(&holder.ty)[position].clone()))
    }

    pub(super) fn place_of(&mut self, ty: &Type) -> Option<String> {
        let holder = self.variable_where(|variable| places_in(&variable.ty).contains(ty))?;
        let positions: Vec<usize> =
            (0..places_in(&holder.ty).len()).filter(|&at| places_in(&holder.ty)[at] == *ty).collect();
        let position = self.pick(&positions);
        Some(self.place_in(&holder, position))
    }

    fn place_in(&mut self, Variable { name, ty, .. }: &Variable, position: usize) -> String {
        match ty {
            Type::Struct(..) => format!("{name}.f{position}"),
            Type::Cell(_) => format!("{name}.value"),
            Type::View(_) => format!("(*{name})"),
            _ => format!("{name}[{}]", self.index_into(name)),
        }
    }

    /// Nearly always within the bounds of a sequence that is not empty.
    pub(super) fn index_into(&mut self, sequence: &str) -> String {
        match (self.risks_trap(), self.one_in(3)) {
            (true, _) => self.within(-1..=3).to_string(),
            (false, true) => "0".to_owned(),
            (false, false) => format!("wrap({}, {sequence}.len())", self.expression(&Type::Int, 0)),
        }
    }

    /// A view into what a variable holds, if `ty` is a view and there is such a variable.
    pub(super) fn view(&mut self, ty: &Type) -> Option<String> {
        match ty {
            Type::View(target) => {
                let place = self.place_of(target)?;
                Some(if let Some(view) = place.strip_prefix("(*") { format!("({view}") } else { format!("(&{place})") })
            }
            Type::Slice(element) => {
                let name =
                    self.variable_where(|whole| whole.ty == *ty || whole.ty == Type::Array(element.clone()))?.name;
                let index = self.index_into(&name);
                let range = self.pick(&[format!("{index}.."), format!("..{index} + 1"), "..".to_owned()]);
                Some(format!("(&{name}[{range}])"))
            }
            _ => None,
        }
    }
}
