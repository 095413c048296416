//! A tiny Lisp that builds IR, and so gets an optimiser, a JIT, backtraces and a moving collector.
//!
//! ```sh
//! cargo run --example lisp                  # runs lisp.lisp, beside this file
//! cargo run --example lisp -- FILE NUMBER   # calls the file's `(main NUMBER)`
//! ```
//!
//! Every value is a reference: `nil`, which is false, or a number or a pair. Nothing here names a root, a barrier or a
//! safepoint.

use std::collections::HashMap;
use std::error::Error;
use std::iter::Peekable;
use std::{env, fs};

use sidle::ir::{Body, Function, Module, Operator, Type, Value};
use sidle::{Builder, Runtime};

/// Tags.
const NUMBER: u16 = 0;
const PAIR: u16 = 1;

const MAX_NESTING: usize = 200;

enum Form<'s> {
    Atom(&'s str),
    List { line: u32, items: Vec<Form<'s>> },
}

use Form::{Atom, List};

/// Each token, with its line.
fn tokens(source: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..).zip(source.lines()).flat_map(|(line, text)| {
        let words = text.split(';').take(1).flat_map(str::split_whitespace);
        let pieces = words.flat_map(|word| word.split_inclusive(['(', ')']));
        let tokens = pieces.flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.trim_end_matches(['(', ')']).len())));
        tokens.filter(|token| !token.is_empty()).map(move |token| (line, token))
    })
}

/// The forms up to a `)`, or the end.
fn parse<'s>(
    tokens: &mut Peekable<impl Iterator<Item = (u32, &'s str)>>,
    depth: usize,
) -> Result<Vec<Form<'s>>, String> {
    let mut forms = Vec::new();
    while let Some((line, token)) = tokens.next_if(|&(_, token)| token != ")" || depth == 0) {
        forms.push(match token {
            ")" => return Err(format!("line {line}: this `)` closes nothing")),
            "(" if depth == MAX_NESTING => return Err(format!("line {line}: lists nest more than {MAX_NESTING} deep")),
            "(" => {
                let items = parse(tokens, depth + 1)?;
                tokens.next().ok_or(format!("line {line}: this `(` is never closed"))?;
                List { line, items }
            }
            atom => Atom(atom),
        });
    }
    Ok(forms)
}

/// Each function, with its number of parameters.
type Functions<'s> = HashMap<&'s str, (Function, usize)>;

struct Compiler<'a, 'b, 's> {
    body: &'a mut Body<'b>,
    functions: &'a Functions<'s>,
    print: Function,
    variables: Vec<(&'s str, Value)>,
}

impl<'s> Compiler<'_, '_, 's> {
    fn expression(&mut self, form: &Form<'s>) -> Result<Value, String> {
        let (line, items) = match form {
            Atom("nil") => return Ok(self.body.null()),
            Atom(atom) => return self.atom(atom),
            List { line, items } => (*line, &items[..]),
        };
        match items {
            [Atom("if"), condition, yes, no] => {
                let (condition, nil) = (self.expression(condition)?, self.body.null());
                let (result, blocks) = (self.body.variable(Type::Ref), [(); 3].map(|()| self.body.block()));
                let is_true = self.body.binary(Operator::NotEqual, condition, nil);
                self.body.branch(is_true, blocks[0], blocks[1]);
                for (block, arm) in blocks.into_iter().zip([yes, no]) {
                    self.body.switch_to(block);
                    let value = self.expression(arm)?;
                    self.body.set(result, value);
                    self.body.jump(blocks[2]);
                }
                self.body.switch_to(blocks[2]);
                Ok(self.body.get(result))
            }
            [Atom("let"), Atom(name), value, scope] => {
                let value = self.expression(value)?;
                self.variables.push((name, value));
                let result = self.expression(scope);
                self.variables.pop();
                result
            }
            [Atom(name), arguments @ ..] => {
                let arguments: Vec<_> = arguments.iter().map(|form| self.expression(form)).collect::<Result<_, _>>()?;
                self.body.locate(line, 1);
                self.call(name, &arguments).ok_or(format!("line {line}: no `{name}` takes these arguments"))
            }
            _ => Err(format!("line {line}: a list starts with a name")),
        }
    }

    fn atom(&mut self, atom: &str) -> Result<Value, String> {
        if let Ok(number) = atom.parse() {
            let number = self.body.int(number);
            return Ok(object(self.body, NUMBER, &[number]));
        }
        let variable = self.variables.iter().rfind(|(name, _)| *name == atom);
        variable.map(|&(_, value)| value).ok_or(format!("`{atom}` is not defined"))
    }

    fn call(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let body = &mut *self.body;
        let operator = match (name, arguments) {
            ("+", [_, _]) => Operator::Add,
            ("-", [_, _]) => Operator::Subtract,
            ("*", [_, _]) => Operator::Multiply,
            ("<", [_, _]) => Operator::Less,
            ("=", [_, _]) => Operator::Equal,
            ("cons", [_, _]) => return Some(object(body, PAIR, arguments)),
            ("car" | "cdr", &[pair]) => return Some(field(body, PAIR, pair, (name == "cdr").into())),
            ("print", &[number]) => {
                let int = field(body, NUMBER, number, 0);
                body.call(self.print, &[int]);
                return Some(number);
            }
            _ => return body.call(self.functions.get(name).filter(|known| known.1 == arguments.len())?.0, arguments),
        };
        let [left, right] = [0, 1].map(|index| field(body, NUMBER, arguments[index], 0));
        let result = body.binary(operator, left, right);
        if !matches!(operator, Operator::Less | Operator::Equal) {
            return Some(object(body, NUMBER, &[result]));
        }
        // A comparison gives its first operand, or `nil`.
        let (truth, yes, end, nil) = (body.variable(Type::Ref), body.block(), body.block(), body.null());
        body.set(truth, nil);
        body.branch(result, yes, end);
        body.switch_to(yes);
        body.set(truth, arguments[0]);
        body.jump(end);
        body.switch_to(end);
        Some(body.get(truth))
    }
}

/// This allocation may move the fields' own objects. Sidle keeps track of them.
fn object(body: &mut Body<'_>, tag: u16, fields: &[Value]) -> Value {
    let object = if tag == PAIR { body.allocate(PAIR, 2, 0) } else { body.allocate(NUMBER, 0, 1) };
    for (slot, &field) in (0..).zip(fields) {
        let slot = body.int(slot);
        body.store(object, slot, field);
    }
    object
}

/// Traps unless the object has the tag. That is all it takes to make the language memory safe.
fn field(body: &mut Body<'_>, tag: u16, object: Value, slot: i64) -> Value {
    let [present, right, wrong] = [(); 3].map(|()| body.block());
    let (nil, expected, slot) = (body.null(), body.int(tag.into()), body.int(slot));
    let is_present = body.binary(Operator::NotEqual, object, nil);
    body.branch(is_present, present, wrong);
    body.switch_to(present);
    let found = body.tag(object);
    let is_right = body.binary(Operator::Equal, found, expected);
    body.branch(is_right, right, wrong);
    body.switch_to(wrong);
    body.trap(if tag == PAIR { "expected a pair" } else { "expected a number" });
    body.switch_to(right);
    body.load(if tag == PAIR { Type::Ref } else { Type::Int }, object, slot)
}

/// The names and the body in `(define (name parameter ..) body)`.
fn definition<'f, 's>(form: &'f Form<'s>) -> Option<(Vec<&'s str>, &'f Form<'s>)> {
    let List { items, .. } = form else { return None };
    let [Atom("define"), List { items: head, .. }, value] = &items[..] else { return None };
    let names = head.iter().map(|name| if let Atom(name) = name { Some(*name) } else { None });
    Some((names.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())?, value))
}

/// The runtime has a function `start`, which takes an integer and calls `main`. `builder` supplies `print`.
pub fn compile(builder: &Builder, file_name: &str, source: &str) -> Result<Runtime, Box<dyn Error>> {
    let forms = parse(&mut tokens(source).peekable(), 0)?;
    let definitions: Vec<_> = forms.iter().map(definition).collect::<Option<_>>().ok_or("expected only `define`s")?;

    let (mut module, mut functions) = (Module::new(file_name), Functions::new());
    for (names, _) in &definitions {
        let (name, arity) = (names[0], names.len() - 1);
        if functions.contains_key(name) {
            return Err(format!("`{name}` is defined twice").into());
        }
        // The prefix keeps a program's names apart from the host's and the runtime's.
        functions
            .insert(name, (module.declare(&format!("lisp.{name}"), &vec![Type::Ref; arity], Some(Type::Ref)), arity));
    }
    let print = module.declare("print", &[Type::Int], None);
    for (names, value) in &definitions {
        module.define(functions[names[0]].0, |body| {
            let variables = names[1..].iter().enumerate().map(|(index, &name)| (name, body.parameter(index))).collect();
            let result = Compiler { body, functions: &functions, print, variables }.expression(value);
            result.map(|result| body.ret(Some(result)))
        })?;
    }
    let Some(&(main, 1)) = functions.get("main") else { return Err("there is no `(define (main n) ..)`".into()) };
    let start = module.declare("start", &[Type::Int], None);
    module.define(start, |body| {
        let argument = object(body, NUMBER, &[body.parameter(0)]);
        body.call(main, &[argument]);
        body.ret(None);
    });
    // SAFETY: `object` and `field` alone touch memory, within the slots that a tag stands for.
    Ok(unsafe { builder.compile_module(&module) }?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (name, source) = match env::args().nth(1) {
        Some(path) => (path.clone(), fs::read_to_string(path)?),
        None => ("lisp.lisp".into(), include_str!("lisp.lisp").into()),
    };
    let argument: i64 = env::args().nth(2).map_or(Ok(22), |number| number.parse())?;
    let builder = Runtime::builder().function("print", |_, number: i64| {
        println!("{number}");
        Ok(())
    });
    Ok(compile(&builder, &name, &source)?.call("start", argument)?)
}
