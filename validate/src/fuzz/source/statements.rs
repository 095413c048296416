//! Blocks and statements. Each statement ends its line.

use super::types::Type;
use super::{Variable, Writer};
use crate::fuzz::choices::Chooser;

const MAX_LOOP_DEPTH: usize = 2;

impl Writer<'_> {
    /// About `size` statements, then ones that observe the block's variables, then what `last` makes.
    pub(super) fn block(&mut self, mut size: usize, last: impl FnOnce(&mut Self) -> String) -> String {
        self.scoped(|writer| {
            let (outer, mut text) = (writer.scope.len(), String::new());
            while size > 0 {
                let inner = if writer.one_in(3) { writer.below(size.min(4)) } else { 0 };
                size -= inner + 1;
                text.extend(writer.part(|writer| writer.statement(inner) + "\n"));
            }
            let seed = writer.bits();
            for variable in writer.scope.split_at(outer).1.to_vec() {
                let observed = |writer: &mut Self| writer.observe(&variable.name, &variable.ty) + "\n";
                text.extend(writer.seeded(seed ^ variable.lot, |writer| writer.part(observed)));
            }
            text + &last(writer)
        })
    }

    fn braced(&mut self, size: usize) -> String {
        format!("{{\n{}}}", self.block(size, |_| String::new()))
    }

    fn statement(&mut self, inner: usize) -> String {
        let made = match self.below(12) {
            0..6 if inner > 0 && self.loops.len() < MAX_LOOP_DEPTH => Some(self.any_loop(inner)),
            _ if inner > 0 => Some(self.branch(inner)),
            0..3 => self.assignment(),
            3 => self.change_container(),
            4 => self.call(None, 1).map(|call| format!("keep_alive({call});")),
            5 => self.effect(),
            6 => self.jump(),
            _ => None,
        };
        made.unwrap_or_else(|| {
            let ty = self.local_type();
            let value = self.expression(&ty, 2);
            format!("let {}: {ty} = {value};", self.irrefutable(&ty))
        })
    }

    fn assignment(&mut self) -> Option<String> {
        let variable = self.variable_where(|variable| variable.mutable).map(|variable| (variable.name, variable.ty));
        let (place, ty) = if self.one_in(2) { self.any_place().or(variable)? } else { variable? };
        let operator = match ty {
            Type::Int => self.pick(&["=", "+=", "-=", "*=", "^=", ">>="]),
            Type::Float => self.pick(&["=", "+=", "*="]),
            _ => "=",
        };
        Some(format!("{place} {operator} {};", self.expression(&ty, 2)))
    }

    fn change_container(&mut self) -> Option<String> {
        let Variable { name, ty, .. } =
            self.variable_where(|variable| matches!(variable.ty, Type::Vec(_) | Type::Map(..)))?;
        let element = match &ty {
            Type::Map(key, value) => {
                return Some(format!("{name}.insert({}, {});", self.expression(key, 1), self.expression(value, 1)));
            }
            Type::Vec(element) => element,
            _ => return None,
        };
        let (value, index) = (self.expression(element, 1), self.index_into(&name));
        let if_any = |change: String| format!("if !{name}.is_empty() {{ {change}; }};");
        Some(match self.below(10) {
            0 => if_any(format!("{name}[{index}] = {value}")),
            1 => if_any(format!("{name}.insert({index}, {value})")),
            2 => if_any(format!("keep_alive({name}.remove({index}))")),
            3 => if_any(format!("{name}.swap(0, {index})")),
            4 => format!(
                "{name}.{};",
                self.pick(&["reverse()", "truncate(2)", "clear()", "sort_by(|a, b| text(a) < text(b))"])
            ),
            5 => format!("{name}.extend(Vec::from([{value}; 5]));"),
            _ => format!("{name}.push({value});"),
        })
    }

    fn effect(&mut self) -> Option<String> {
        let Variable { name, ty, .. } = self.variable_where(|variable| variable.ty.has_equality())?;
        Some(match self.below(6) {
            _ if self.risks_trap() => format!("assert_eq({name}, {});", self.expression(&ty, 1)),
            0 => "gc_collect();".to_owned(),
            1 => format!("println(\"{{{name}}}\");"),
            2 => {
                let hash = self.name();
                format!("let {hash} = hash({name}); gc_collect(); mix(({hash} == hash({name})) as int);")
            }
            _ => {
                let view = Type::View(self.any_place()?.1.into());
                format!("exchange({}, {});", self.expression(&view, 1), self.expression(&view, 1))
            }
        })
    }

    fn jump(&mut self) -> Option<String> {
        let jump = match self.loops.clone() {
            loops if !loops.is_empty() => format!("{} '{}", self.pick(&["break", "continue"]), self.pick(&loops)),
            _ => format!("return {}", self.result.clone().map(|result| self.expression(&result, 1))?),
        };
        Some(format!("if {} {{ {jump}; }};", self.expression(&Type::Bool, 1)))
    }

    fn branch(&mut self, size: usize) -> String {
        let taken = match self.below(3) {
            0 => return self.matching(|writer| writer.braced(size.div_ceil(3))) + ";",
            1 => format!("if {} {}", self.expression(&Type::Bool, 2), self.braced(size)),
            _ => {
                let (scrutinee, ty) = self.scrutinee();
                self.scoped(|writer| format!("if let {} = {scrutinee} {}", writer.pattern(&ty, 2), writer.braced(size)))
            }
        };
        if self.one_in(2) { taken + ";" } else { format!("{taken} else {};", self.braced(1)) }
    }

    fn any_loop(&mut self, size: usize) -> String {
        let (label, most) = (self.name(), self.within(1..=3));
        let sequence = self.variable_where(|variable| variable.ty.element().is_some());
        self.scoped(|writer| {
            let (head, is_bounded) = match (writer.below(6), &sequence) {
                // The body may push to the `Vec` that it walks, so that loop counts its iterations too.
                (0..3, Some(Variable { name, ty, .. })) if let Some(element) = ty.element() => {
                    (format!("for {} in {name}", writer.irrefutable(element)), false)
                }
                (0, _) => ("loop".to_owned(), false),
                (1, _) => {
                    let condition = writer.variable_where(|it| it.ty == Type::Bool);
                    (format!("while {}", condition.map_or("true".to_owned(), |it| it.name)), false)
                }
                _ => {
                    let range =
                        writer.pick(&[format!("0..{most}"), format!("1..={most}"), format!("(0..{most}).rev()")]);
                    (format!("for {} in {range}", writer.bind(&Type::Int, false)), true)
                }
            };
            let counter =
                [format!("let mut {label} = 0; "), format!("{label} += 1; if {label} > {most} {{ break; }}\n")];
            let [before, first] = if is_bounded { Default::default() } else { counter };
            writer.loops.push(label.clone());
            let body = writer.block(size, |_| String::new());
            writer.loops.pop();
            format!("{before}'{label}: {head} {{\n{first}{body}}};")
        })
    }
}
