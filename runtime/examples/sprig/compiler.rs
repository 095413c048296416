//! Compiles the items of one input to a module, and remembers their names for the next.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use sidle::ir::{Access, Attribute, Body, Constant, Function, Global, Module, Storage, Type, Value};

use super::syntax::{Checked, Field, Item, Position, START};
use super::values::LAYOUT_OFFSET;

/// Runs a module's top level, and says whether that raised nothing.
pub const ENTRY: &str = "sprig.main";

/// What compiled code takes from the prelude.
const RESERVED: [&str; 7] = ["Cons", "Nil", "fail", "equal", "unequal", "echo", "report"];

/// A name at the top level. It is a symbol of Sidle's, which a later module has only to declare.
pub struct Definition {
    pub symbol: String,
    pub meaning: Meaning,
}

pub enum Meaning {
    Variable,
    Function { arity: usize },
    Record { name: String, fields: Vec<Field> },
}

pub struct Local {
    pub name: String,
    pub value: Value,
    /// The code and the arity, if it is known to be a closure with those.
    pub code: Option<(Function, usize)>,
}

#[derive(Default)]
pub struct Compiler {
    pub file: String,
    /// More inputs may follow, so functions are exported, and the value of each expression is printed.
    pub is_interactive: bool,
    /// The names of the inputs that ran to their end, and those of this one. A field's starts with a dot.
    earlier: HashMap<String, Rc<Definition>>,
    pending: HashMap<String, Rc<Definition>>,
    /// The C functions that this module declares.
    pub externs: HashSet<String>,
    /// All that are in scope, innermost last, those of the enclosing functions included.
    pub locals: Vec<Local>,
    symbols: usize,
}

/// Writes one function. Its methods are spread over the files, by what they compile.
pub struct Emitter<'a, 'b> {
    pub body: &'a mut Body<'b>,
    pub compiler: &'a mut Compiler,
    pub at: Position,
    /// The locals before this one belong to enclosing functions.
    pub first_local: usize,
    /// Those of them that this function uses, in the order of its closure's slots.
    pub captures: Vec<usize>,
}

impl Compiler {
    /// Each file comes with its name. A mistake is in the one that `self.file` names.
    pub fn compile(&mut self, files: &[(&str, Vec<Item>)]) -> Checked<Module> {
        (self.pending, self.externs, self.locals) = Default::default();
        let file = files.last().map_or("", |(name, _)| name);
        let mut module = Module::new(file);
        let entry = module.declare(ENTRY, &[], Some(Type::Bool));
        module.define(entry, |body| {
            body.name_source("the top level", file);
            let handler = body.block();
            body.unwind_to(Some(handler));
            let mut emitter = Emitter { body, compiler: self, at: START, first_local: 0, captures: Vec::new() };
            for (name, items) in files {
                emitter.compiler.file = name.to_string();
                items.iter().try_for_each(|item| emitter.item(item))?;
            }
            let (ended, raised) = (emitter.body.bool(true), emitter.body.bool(false));
            emitter.body.ret(Some(ended));

            emitter.body.unwind_to(None);
            let exception = emitter.body.catch(handler);
            emitter.call_prelude("report", &[exception]);
            emitter.body.ret(Some(raised));
            Ok(())
        })?;
        Ok(module)
    }

    /// Keeps the last input's names. Only one that ran to its end has given each of its variables a value.
    pub fn commit(&mut self) {
        self.earlier.extend(self.pending.drain());
    }

    pub fn find(&self, name: &str, at: Position) -> Checked<Rc<Definition>> {
        match self.pending.get(name).or(self.earlier.get(name)) {
            Some(definition) => Ok(definition.clone()),
            None => at.mistake(format!("`{name}` is not defined")),
        }
    }

    /// The number keeps it apart from C's names, and from other definitions of this one.
    pub fn new_symbol(&mut self, name: &str) -> String {
        self.symbols += 1;
        format!("{name}${}", self.symbols)
    }

    pub fn define(&mut self, name: &str, meaning: Meaning, at: Position) -> Checked<Rc<Definition>> {
        if RESERVED.contains(&name) && self.find(name, at).is_ok() {
            return at.mistake(format!("`{name}` belongs to the prelude; choose another name"));
        }
        let definition = Rc::new(Definition { symbol: self.new_symbol(name), meaning });
        self.pending.insert(name.into(), definition.clone());
        Ok(definition)
    }
}

impl Emitter<'_, '_> {
    fn item(&mut self, item: &Item) -> Checked<()> {
        match item {
            Item::Record(at, name, fields) => self.define_record(name, fields, *at)?,
            Item::Extern(at, name, parameters, result) => self.define_extern(name, parameters, *result, *at)?,
            Item::Functions(group) => {
                let mut functions = Vec::new();
                for lambda in group {
                    let arity = lambda.parameters.len();
                    let definition = self.compiler.define(&lambda.name, Meaning::Function { arity }, lambda.at)?;
                    functions.push(self.function(&definition, arity));
                }
                for (function, lambda) in functions.into_iter().zip(group) {
                    self.nested(function, &lambda.name, &|inner| inner.lambda_body(lambda, 0))?;
                }
            }
            Item::Let(name, value) => {
                let result = self.value(value)?;
                let definition = self.compiler.define(name, Meaning::Variable, value.at)?;
                self.body.module().define_global(&definition.symbol, &[Constant::Zero(Type::Ref)], &[]);
                let address = self.variable(&definition);
                self.body.write(address, result, Access::Plain);
            }
            Item::Expr(expr) => {
                let result = self.value(expr)?;
                if self.compiler.is_interactive {
                    self.call_prelude("echo", &[result]);
                }
            }
        }
        Ok(())
    }

    fn define_record(&mut self, name: &str, fields: &[Field], at: Position) -> Checked<()> {
        let record = self.compiler.define(name, Meaning::Record { name: name.into(), fields: fields.to_vec() }, at)?;
        let layout = self.define_class(&record.symbol, name, fields.len(), None);
        if fields.is_empty() {
            self.body.module().define_global(&format!("{}.only", record.symbol), &[], &[Storage::WithLayout(layout)]);
        }
        self.compiler.pending.extend(fields.iter().map(|field| (format!(".{}", field.name), record.clone())));
        Ok(())
    }

    // Each of the next four gives what this module defines, or else declares what an earlier one did.

    pub fn function(&mut self, definition: &Definition, arity: usize) -> Function {
        let mut attributes = vec![Attribute::TailCalls];
        attributes.extend((!self.compiler.is_interactive).then_some(Attribute::Internal));
        self.body.module().declare_with(&definition.symbol, &vec![Type::Ref; arity], Some(Type::Ref), &attributes)
    }

    pub fn variable(&mut self, definition: &Definition) -> Value {
        let global = self.body.module().declare_global(&definition.symbol, Type::Ref, &[]);
        self.address(global)
    }

    pub fn layout(&mut self, record: &Definition) -> Global {
        let any_size = self.body.module().array(Type::Bits(8), 0);
        self.body.module().declare_global(&record.symbol, any_size, &[Storage::Constant]).offset(LAYOUT_OFFSET)
    }

    /// The one value of a record with no fields.
    pub fn only_instance(&mut self, record: &Definition) -> Value {
        let empty = self.body.module().structure(&[]);
        let global = self.body.module().declare_global(&format!("{}.only", record.symbol), empty, &[Storage::Object]);
        self.address(global)
    }

    /// Says where the code that follows comes from, for errors and for Sidle's backtraces.
    pub fn locate(&mut self, at: Position) {
        self.at = at;
        self.body.locate(at.line, at.column);
    }
}
