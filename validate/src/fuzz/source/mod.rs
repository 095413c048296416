//! Generates well-typed source that ends, and prints a digest of what it computes. It may trap.
//!
//! Loops have few iterations, a function calls only earlier ones, and a closure calls only what is older than itself.
//! Every expression shows its own type, so inference never depends on where one stands.

mod expressions;
mod patterns;
mod places;
mod scalars;
mod statements;
mod types;

use super::choices::{Choices, Chooser};
use types::{Type, listed};

/// Items that programs share, one on each line.
const HELPERS: &str = include_str!("helpers.sid");

struct Writer<'a> {
    choices: &'a mut Choices,
    types: Vec<Type>,
    /// The signatures of `f0`, `f1` and so on.
    functions: Vec<(Vec<Type>, Type)>,
    scope: Vec<Variable>,
    /// In a closure, how many variables of `scope` are outside it.
    captured: Option<usize>,
    /// What `return` takes here.
    result: Option<Type>,
    /// The labels of the enclosing loops.
    loops: Vec<String>,
    names: usize,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    mutable: bool,
    /// Decides when it is picked, so that a pick stays the same when other variables are shrunk away.
    lot: u64,
}

impl Chooser for Writer<'_> {
    fn choices(&mut self) -> &mut Choices {
        self.choices
    }
}

pub fn generate(choices: &mut Choices) -> String {
    let (types, functions, scope, captured, result, loops, names) = Default::default();
    let mut writer = Writer { choices, types, functions, scope, captured, result, loops, names };
    for _ in 0..writer.within(2..=5) {
        let ty = writer.new_type();
        writer.types.push(ty);
    }
    let mut items: Vec<String> = HELPERS.lines().map(str::to_owned).collect();
    items.extend(writer.types.iter().filter_map(Type::declaration));
    items.extend(writer.several(0..=2, Writer::static_item).into_iter().flatten());
    items.extend(writer.several(0..=3, Writer::function));
    writer.result = None;
    let size = writer.pick(&[4, 5, 6, 10]);
    let main = format!("fn main() {{\n{}println(\"{{DIGEST}}\");\n}}", writer.block(size, |_| String::new()));
    indented(&with_needed_items(main, &items))
}

/// An item needs only those before it.
fn with_needed_items(main: String, items: &[String]) -> String {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|character: char| !character.is_alphanumeric() && character != '_')
    }
    items.iter().rev().fold(main, |program, item| {
        let name = words(item).find(|word| !["static", "mut", "fn", "struct", "enum"].contains(word));
        if words(&program).any(|word| Some(word) == name) { format!("{item}\n{program}") } else { program }
    })
}

fn indented(program: &str) -> String {
    let mut depth = 0;
    let indent = |line: &str| {
        depth -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    };
    program.lines().map(indent).collect()
}

impl Writer<'_> {
    fn static_item(&mut self) -> Option<String> {
        self.part(|writer| {
            let ty = writer.any_type();
            let value = writer.expression(&ty, 1);
            format!("static mut {}: {ty} = {value};", writer.bind(&ty, true))
        })
    }

    fn function(&mut self) -> String {
        let (parameters, result) = (self.several(0..=4, Writer::local_type), self.any_type());
        self.result = Some(result.clone());
        let (size, seed) = (self.below(4), self.bits());
        let (list, body) = self.seeded(seed, |writer| writer.signature_and_body(&parameters, &result, size, 1));
        let item = format!("fn f{}({list}) -> {result} {{\n{body}\n}}", self.functions.len());
        self.functions.push((parameters, result));
        item
    }

    /// About `size` statements, and a result that is at most `depth` deep.
    fn signature_and_body(
        &mut self,
        parameters: &[Type],
        result: &Type,
        size: usize,
        depth: usize,
    ) -> (String, String) {
        self.scoped(|writer| {
            let list = listed(parameters.iter().map(|ty| format!("{}: {ty}", writer.binding(ty))));
            (list, writer.block(size, |writer| writer.expression(result, depth)))
        })
    }

    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let made = make(self);
        self.scope.truncate(outer);
        made
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Brings a new variable into scope, and returns its name.
    fn bind(&mut self, ty: &Type, mutable: bool) -> String {
        let (name, lot) = (self.name(), self.bits());
        self.scope.push(Variable { name: name.clone(), ty: ty.clone(), mutable, lot });
        name
    }

    /// The pattern of a new variable, `mut` or not.
    fn binding(&mut self, ty: &Type) -> String {
        if self.one_in(2) { format!("mut {}", self.bind(ty, true)) } else { self.bind(ty, false) }
    }

    fn variable_where(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let (draw, captured) = (self.bits(), self.captured.unwrap_or(0));
        let usable =
            self.scope.iter().enumerate().filter(|&(index, variable)| index >= captured || !variable.ty.is_view());
        usable
            .map(|(_, variable)| variable)
            .filter(|variable| fits(variable))
            .max_by_key(|variable| variable.lot.wrapping_mul(draw | 1))
            .cloned()
    }

    /// Whether calling it here cannot lead to endless recursion.
    fn may_call(&self, function: &Variable) -> bool {
        self.captured.is_none_or(|captured| {
            !function.mutable && self.scope[..captured].iter().any(|outer| outer.name == function.name)
        })
    }
}
