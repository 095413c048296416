//! Globals for the statics, and the entry function that initialises them before it calls the user's `main`.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use sidle_ir::{Access, Constant, Global, Linkage, Signature, Symbol, SymbolKind, Type};

use super::arrays::Slot;
use super::body::Instance;
use super::emitter::Emitter;
use super::{Task, Unit};
use crate::ids::{FunctionId, StaticId};
use crate::program::Program;
use crate::types::TypeList;

#[derive(Clone, Copy)]
pub struct Static {
    value: (Symbol, Access),
    /// Set once it is initialised. Only a static that might be used before then has one.
    ready: Option<(Symbol, Access)>,
}

pub fn declare_statics(unit: &mut Unit) {
    let early = used_early(unit.program);
    for variable in unit.program.statics.keys() {
        let (name, ty) = (unit.program.statics[variable].syntax.name.text, unit.program.statics[variable].ty);
        let cell = unit.layout(ty).storage();
        let value = declare_global(unit, format!("static.{name}"), cell);
        let ready = early.contains(&variable).then(|| declare_global(unit, format!("static.{name}.ready"), Type::I8));
        unit.statics.push(Static { value, ready });
    }
}

pub fn define_entry(unit: &mut Unit, name: &str, main: Option<FunctionId>) {
    let kind = SymbolKind::Function(Signature::collected(&[], Type::I32));
    let symbol = unit.module.context.declare(name, Linkage::External, kind);
    let file = unit.program.sources.files[0].name;
    let mut out = Emitter::new(unit, symbol, sidle_abi::source_map::ENTRY_FRAME.into(), file);
    for variable in out.unit.program.statics.keys() {
        out.initialise(variable);
    }
    out.ir.clear_location();
    if let Some(main) = main {
        out.call(main, &[], &[]);
    }
    let status = out.ir.int(Type::I32, 0);
    out.ir.ret(Some(status));
    out.finish();
}

fn declare_global(unit: &mut Unit, name: String, ty: Type) -> (Symbol, Access) {
    let global = Global { ty, initializer: Some(Constant::zero(ty)), space: 0, constant: false, tag: 0 };
    (unit.declare(name, SymbolKind::Global(global)), Access { class: Some(unit.fresh_class()), ..Access::default() })
}

/// The statics that their own initialiser, or an earlier one, can reach. A host function can reach all, by calling back.
fn used_early(program: &Program) -> FxHashSet<StaticId> {
    let (mut early, mut seen) = (FxHashSet::default(), FxHashSet::default());
    for (current, global) in &program.statics {
        let mut pending: Vec<_> = global.body.iter().collect();
        while let Some(body) = pending.pop() {
            early.extend(body.mentions.statics.iter().filter(|&&used| used >= current));
            if body.mentions.functions.iter().any(|(callee, ..)| program.functions[*callee].syntax.is_host()) {
                early.extend(program.statics.keys().skip(current.index()));
                return early;
            }
            let callees = body.mentions.functions.iter().filter(|(callee, ..)| seen.insert(*callee));
            pending.extend(callees.filter_map(|(callee, ..)| program.functions[*callee].body.as_ref()));
        }
    }
    early
}

impl Emitter<'_, '_, '_> {
    fn global_slot(&mut self, (symbol, access): (Symbol, Access)) -> Slot {
        Slot { address: self.address_of(symbol), access }
    }

    fn initialise(&mut self, variable: StaticId) {
        let global = &self.unit.program.statics[variable];
        let (name, origin, ty) = (global.syntax.name, global.origin, global.ty);
        let body = global.body.clone().expect("a program with no errors has every body");
        self.locate(name.span);
        let instance = Instance { body, function: None, arguments: TypeList::new(), name: name.text.into(), origin };
        let symbol =
            self.unit.schedule(format!("static.{}.initial", name.text), &[], ty, Task::Initialiser(Rc::new(instance)));
        let values = self.call_symbol(symbol, &[], ty);
        let cell = self.make_cell(ty, values);
        let Static { value, ready } = self.unit.statics[variable.index()];
        let slot = self.global_slot(value);
        self.store_cell(slot, &cell);
        if let Some(ready) = ready {
            let (slot, yes) = (self.global_slot(ready), self.bool(true));
            self.store_cell(slot, &[yes]);
        }
    }

    /// Traps if the static is not initialised yet.
    pub fn static_slot(&mut self, variable: StaticId) -> Slot {
        let Static { value, ready } = self.unit.statics[variable.index()];
        if let Some(ready) = ready {
            let slot = self.global_slot(ready);
            let is_ready = self.load(Type::I1, slot.address, slot.access);
            let name = self.unit.program.statics[variable].syntax.name.text;
            self.require(is_ready, |out| out.trap(&format!("the static `{name}` is used before it is initialised")));
        }
        self.global_slot(value)
    }
}
