//! Enters every item's name, then resolves the types in its signature. Looks at no body.

mod recursion;
mod written_types;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use recursion::{components, refuse_growing_types};

use crate::ids::{AdtId, FunctionId};
use crate::limits;
use crate::program::{Adt, Function, Global, Item, Member, Program, TypeScope};
use crate::report::{Errors, error};
use crate::source::{Origin, Sources, Span};
use crate::syntax::ast::{self, Name};
use crate::types::{Head, Ty, TypeList, Types};

pub fn declare<'s>(sources: &'s Sources<'s>, items: &'s [(Origin, ast::Item<'s>)], errors: Errors) -> Program<'s> {
    let (adts, functions, constants, statics, namespaces) = Default::default();
    let mut program = Program { sources, errors, types: Types::new(), adts, functions, constants, statics, namespaces };
    for (origin, item) in items {
        if let ast::Item::Type(definition) = item {
            program.declare_adt(*origin, definition);
        }
    }
    for adt in program.adts.keys() {
        program.define_members(adt);
    }
    for (origin, item) in items {
        program.declare_item(*origin, item);
    }
    for owner in ["Option", "Result"] {
        program.import_variants(owner);
    }
    recursion::mark_recursive_enums(&mut program);
    program
}

impl<'s> Program<'s> {
    fn declare_adt(&mut self, origin: Origin, syntax: &'s ast::TypeDefinition<'s>) {
        let (members, member_by_name) = Default::default();
        let adt = self.adts.push(Adt { syntax, origin, members, member_by_name, is_recursive: false });
        let first = *self.namespaces[origin as usize].types.entry(syntax.name.text).or_insert(adt);
        if first != adt {
            self.errors.duplicate(syntax.name.text, syntax.name.span, self.adts[first].syntax.name.span);
        }
        if !syntax.is_struct && syntax.members.len() > limits::VARIANTS {
            self.errors.add(error(syntax.name.span, format!("an enum has at most {} variants", limits::VARIANTS)));
        }
    }

    fn define_members(&mut self, adt: AdtId) {
        let Adt { syntax, origin, .. } = self.adts[adt];
        let parameters: TypeList =
            (0..syntax.generics.len() as u32).map(|index| self.types.make(Head::Parameter(index), &[])).collect();
        let self_type = Some(self.types.make(self.head_of(adt), &parameters));
        let scope = TypeScope { origin, generics: self.distinct_generics(&[], &syntax.generics), self_type };
        let mut first_spans: FxHashMap<&str, Span> = FxHashMap::default();
        for (name, written) in &syntax.members {
            if let Some(first) = first_spans.insert(name.text, name.span) {
                self.errors.duplicate(name.text, name.span, first);
                continue;
            }
            let types = written.iter().map(|ty| self.resolve_stored(ty, &scope, "stored in the heap")).collect();
            let adt = &mut self.adts[adt];
            adt.member_by_name.insert(name.text, adt.members.len());
            // Prelude bodies are checked only when reached, which is too late to learn that they assign.
            adt.members.push(Member { name: name.text, types, is_mutable: origin == Origin::Prelude });
        }
    }

    fn distinct_generics(&mut self, outer: &[Name<'s>], inner: &[Name<'s>]) -> Rc<[Name<'s>]> {
        let all = [outer, inner].concat();
        for (position, name) in all.iter().enumerate().skip(outer.len()) {
            if let Some(first) = all[..position].iter().find(|other| other.text == name.text) {
                self.errors.duplicate(name.text, name.span, first.span);
            }
        }
        all.into()
    }

    fn declare_item(&mut self, origin: Origin, item: &'s ast::Item<'s>) {
        let scope = TypeScope::top_level(origin);
        let mut global = |syntax: &'s ast::Global<'s>| {
            let ty = self.resolve_stored(&syntax.ty, &scope, "stored in a global");
            Global { syntax, origin, ty, body: None, value: None }
        };
        let (name, item) = match item {
            ast::Item::Type(_) => return,
            ast::Item::Impl(syntax) => return self.declare_impl(origin, syntax),
            ast::Item::Function(syntax) => (syntax.name, Item::Function(self.declare_function(syntax, &scope))),
            ast::Item::Constant(syntax) => {
                let constant = global(syntax);
                (syntax.name, Item::Constant(self.constants.push(constant)))
            }
            ast::Item::Static(syntax) => {
                let variable = global(syntax);
                (syntax.name, Item::Static(self.statics.push(variable)))
            }
        };
        let first = match *self.namespaces[origin as usize].values.entry(name.text).or_insert(item) {
            Item::Function(function) => self.functions[function].syntax.name,
            Item::Constant(constant) => self.constants[constant].syntax.name,
            Item::Static(variable) => self.statics[variable].syntax.name,
            Item::Variant(..) => name,
        };
        if first.span != name.span {
            self.errors.duplicate(name.text, name.span, first.span);
        }
    }

    fn declare_function(&mut self, syntax: &'s ast::Function<'s>, outer: &TypeScope<'s>) -> FunctionId {
        let scope = TypeScope { generics: self.distinct_generics(&outer.generics, &syntax.generics), ..*outer };
        let written = syntax.parameters.iter().filter_map(|parameter| parameter.ty.as_ref());
        let resolve = |ty| match syntax.is_host() {
            true => self.resolve_stored(ty, &scope, "passed to a host function"),
            false => self.resolve(ty, &scope, &mut None),
        };
        let parameters: TypeList = written.map(resolve).collect();
        let result = syntax.result.as_ref().map_or(Ty::UNIT, |ty| self.resolve_stored(ty, &scope, "returned"));
        let ty = self.types.function(&parameters, result);
        self.functions.push(Function { syntax, scope, ty, body: None })
    }

    fn declare_impl(&mut self, origin: Origin, syntax: &'s ast::Impl<'s>) {
        let mut scope = TypeScope { origin, generics: self.distinct_generics(&[], &syntax.generics), self_type: None };
        let target = self.resolve(&syntax.target, &scope, &mut None);
        let owner = self.types.head(target);
        let is_view_of_users = origin == Origin::User && owner.is_view();
        if is_view_of_users || matches!(owner, Head::Parameter(_) | Head::Tuple | Head::Function) {
            let message = "an `impl` needs a named type or an array";
            self.errors.help(syntax.target.span, message, "write free functions instead");
        }
        scope.self_type = Some(target);
        for method in &syntax.functions {
            let function = self.declare_function(method, &scope);
            let first = *self.namespaces[origin as usize].methods.entry((owner, method.name.text)).or_insert(function);
            if first != function && owner != Head::Error {
                self.errors.duplicate(method.name.text, method.name.span, self.functions[first].syntax.name.span);
            }
        }
    }

    fn import_variants(&mut self, owner: &str) {
        let prelude = &mut self.namespaces[Origin::Prelude as usize];
        let adt = prelude.types[owner];
        let variants = self.adts[adt].members.iter().enumerate();
        prelude.values.extend(variants.map(|(index, variant)| (variant.name, Item::Variant(adt, index))));
    }

    /// The user's `main`, which is reported if it has the wrong signature.
    pub fn entry(&mut self) -> Option<FunctionId> {
        let Some(Item::Function(main)) = self.find_value(Origin::User, "main") else { return None };
        let Function { syntax, ty, .. } = self.functions[main];
        if !syntax.generics.is_empty() || !matches!(self.types.arguments(ty), [Ty::UNIT | Ty::ERROR]) {
            let help = "write `fn main()`; `args()` gives the arguments, and `exit(status)` sets the status";
            self.errors.help(syntax.name.span, "`main` takes nothing and returns nothing", help);
        }
        Some(main)
    }
}
