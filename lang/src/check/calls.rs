//! Checks calls of functions, methods, variants and function values.

use sidle_abi::builtins::Effect;

use super::{Checked, Checker};
use crate::hir::{Code, Expr, ExprKind, Pattern};
use crate::ids::FunctionId;
use crate::program::Item;
use crate::report::{Reported, counted};
use crate::source::Span;
use crate::syntax::ast::{self, Name, Path};
use crate::types::{Head, Ty, TypeList};

/// A function or a variant, with unknowns for its type arguments.
pub struct Callee {
    target: Target,
    parameters: TypeList,
    result: Ty,
    diverges: bool,
}

enum Target {
    Function(FunctionId, TypeList),
    Variant(usize),
}

impl Target {
    fn apply(self, arguments: Vec<Expr>) -> ExprKind {
        match self {
            Target::Function(function, types) => ExprKind::Call(function, types, arguments),
            Target::Variant(index) => ExprKind::Variant(index, arguments),
        }
    }
}

impl<'s> Checker<'s, '_> {
    /// `None` if the item is a value.
    pub(super) fn instantiate(&mut self, item: Item, path: Path) -> Option<Callee> {
        match item {
            Item::Function(function) => {
                let owner = self.scope.self_type.filter(|_| path.owner.is_some_and(|owner| owner.text == "Self"));
                Some(self.instantiate_function(function, owner, path.span()))
            }
            Item::Variant(adt, index) => {
                let result = self.instantiate_adt(adt, path.owner.unwrap_or(path.name));
                let parameters = self.program.member_types(result, index);
                Some(Callee { target: Target::Variant(index), parameters, result, diverges: false })
            }
            Item::Constant(_) | Item::Static(_) => None,
        }
    }

    fn instantiate_function(&mut self, id: FunctionId, owner: Option<Ty>, span: Span) -> Callee {
        let function = &self.program.functions[id];
        let (ty, self_type) = (function.ty, function.scope.self_type);
        let diverges =
            matches!(function.syntax.body, ast::Body::Runtime(builtin) if builtin.effect == Effect::NoReturn);
        let arguments = self.fresh_arguments(function.scope.generics.len(), span);
        if let Some(self_type) = self_type.filter(|_| owner.is_some()) {
            let instance = self.program.types.substitute(self_type, &arguments);
            self.hint(instance, owner);
        }
        let ty = self.program.types.substitute(ty, &arguments);
        let (parameters, result) = self.program.types.signature(ty);
        if diverges {
            let never = self.inference.fresh(&mut self.program.types, span, true);
            self.unifies(result, never);
        }
        self.mentions.functions.push((id, arguments.clone(), span));
        Callee { target: Target::Function(id, arguments), parameters, result, diverges }
    }

    /// A named function or a variant as a value is a closure that passes its arguments on.
    pub(super) fn callee_as_value(&mut self, callee: Callee, span: Span) -> (ExprKind, Ty) {
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for &ty in &callee.parameters {
            let local = self.declare(span, false, ty);
            parameters.push(Pattern::Bind(local));
            arguments.push(Expr { kind: ExprKind::Local(local), ty, span });
        }
        let ty = self.program.types.function(&callee.parameters, callee.result);
        let value = Expr { kind: callee.target.apply(arguments), ty: callee.result, span };
        (ExprKind::Closure(self.closures.push(Code { captures: Vec::new(), parameters, ty, value })), ty)
    }

    pub(super) fn call(
        &mut self,
        callee: &ast::Expr<'s>,
        arguments: &[ast::Expr<'s>],
        expected: Option<Ty>,
        span: Span,
    ) -> Checked {
        if let ast::ExprKind::Path(path) = callee.kind
            && self.names.find(path).is_none()
        {
            let item = self.find_item(path).inspect_err(|_| self.skip_arguments(arguments))?;
            if let Some(callee) = self.instantiate(item, path) {
                return self.apply(callee, None, arguments, expected, path.name);
            }
        }
        let callee = self.infer(callee);
        let ty = self.function_type(&callee, arguments.len(), span).inspect_err(|_| self.skip_arguments(arguments))?;
        let (parameters, result) = self.program.types.signature(ty);
        self.hint(result, expected);
        let arguments = self.arguments("this function", &parameters, arguments, span)?;
        Ok((ExprKind::CallValue(Box::new(callee), arguments), result))
    }

    fn function_type(&mut self, callee: &Expr, arity: usize, span: Span) -> Checked<Ty> {
        match self.head(callee.ty) {
            Head::Function => {}
            Head::Error => return Err(Reported),
            Head::Variable(_) => {
                let parameters: TypeList = (0..arity).map(|_| self.fresh(span)).collect();
                let result = self.fresh_part(span, "returned");
                let ty = self.program.types.function(&parameters, result);
                self.require(callee.ty, ty, span)?;
            }
            head => {
                let message = format!("a value of type `{}` cannot be called", self.show(callee.ty));
                let help = if head == Head::View { "write `(*view)(..)`" } else { "only a function or a closure can" };
                return self.refuse(callee.span, message, help);
            }
        }
        Ok(self.shallow(callee.ty))
    }

    pub(super) fn method_call(
        &mut self,
        receiver: &ast::Expr<'s>,
        name: Name<'s>,
        arguments: &[ast::Expr<'s>],
        expected: Option<Ty>,
    ) -> Checked {
        let (receiver, method) = self.find_method(receiver, name).inspect_err(|_| self.skip_arguments(arguments))?;
        let callee = self.instantiate_function(method, None, name.span);
        let receiver = self.coerce(receiver, callee.parameters[0]);
        self.apply(callee, Some(receiver), arguments, expected, name)
    }

    fn find_method(&mut self, receiver: &ast::Expr<'s>, name: Name<'s>) -> Checked<(Expr, FunctionId)> {
        let receiver = self.receiver(receiver, "a method call")?;
        let head = self.head(receiver.ty);
        let found = self.program.find_method(self.scope.origin, head, name.text);
        if let Some(method) = found.filter(|&method| self.program.functions[method].syntax.is_method) {
            return Ok((receiver, method));
        }
        let help = match (found, head) {
            (Some(function), _) => {
                Some(format!("it takes no `self`: write `{}(..)`", self.program.function_name(function)))
            }
            (_, Head::Struct(adt)) if self.find_field(adt, name.text).is_some() => {
                Some(format!("it is a field: write `value.{0}`, or `(value.{0})(..)` to call it", name.text))
            }
            (_, Head::Parameter(_)) => {
                Some("a type parameter has no methods; pass the operation as a `fn` value".into())
            }
            _ => self.member_help(head, name, Vec::new()),
        };
        let message = format!("`{}` has no method `{}`", self.show(receiver.ty), name.text);
        Err(self.unknown_member(name, message, help))
    }

    fn apply(
        &mut self,
        callee: Callee,
        receiver: Option<Expr>,
        arguments: &[ast::Expr<'s>],
        expected: Option<Ty>,
        name: Name,
    ) -> Checked {
        if matches!(callee.target, Target::Variant(_)) && callee.parameters.is_empty() {
            return self.refuse(name.span, format!("`{}` has no fields", name.text), "leave out the parentheses");
        }
        self.hint(callee.result, expected);
        let parameters = &callee.parameters[usize::from(receiver.is_some())..];
        let mut arguments = self.arguments(name.text, parameters, arguments, name.span)?;
        arguments.splice(..0, receiver);
        self.diverges |= callee.diverges;
        Ok((callee.target.apply(arguments), callee.result))
    }

    fn arguments(
        &mut self,
        callee: &str,
        parameters: &[Ty],
        arguments: &[ast::Expr<'s>],
        span: Span,
    ) -> Checked<Vec<Expr>> {
        if parameters.len() == arguments.len() {
            return Ok(arguments.iter().zip(parameters).map(|(argument, &ty)| self.argument(argument, ty)).collect());
        }
        self.skip_arguments(arguments);
        let callee = if callee.contains(' ') { callee.into() } else { format!("`{callee}`") };
        let message =
            format!("{callee} takes {}, but is given {}", counted(parameters.len(), "argument"), arguments.len());
        let types: Vec<_> = parameters.iter().map(|&ty| self.show(ty)).collect();
        self.refuse(span, message, format!("its parameters are `({})`", types.join(", ")))
    }

    fn argument(&mut self, argument: &ast::Expr<'s>, parameter: Ty) -> Expr {
        if self.head(parameter) != Head::Slice {
            return self.check(argument, parameter);
        }
        // An alias that only this argument, and the branches that give its value, are checked against.
        let alias = self.fresh(argument.span);
        self.unifies(alias, parameter);
        self.slice_parameters.push(alias);
        let checked = self.check(argument, alias);
        self.slice_parameters.pop();
        Expr { ty: parameter, ..checked }
    }

    /// Finds the errors in the arguments of a call that has failed.
    fn skip_arguments(&mut self, arguments: &[ast::Expr<'s>]) {
        self.tainted = true;
        for argument in arguments {
            self.check(argument, Ty::ERROR);
        }
    }
}
