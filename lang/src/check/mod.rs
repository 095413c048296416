//! Checks a body once, whatever its type arguments: resolves names, infers types, and applies the rules of views,
//! mutability and exhaustiveness. Knows nothing of how values are represented.
//!
//! Typing is bidirectional (Pierce and Turner, "Local type inference", 2000): an expression is checked against the
//! type that is expected of it, if there is one. What stays unknown is a variable, which later uses may settle.

mod aggregates;
mod calls;
mod closures;
mod constants;
mod control;
mod exhaustive;
mod expect;
mod inference;
mod loops;
mod names;
mod operators;
mod patterns;
mod places;

use std::rc::Rc;

use cranelift_entity::PrimaryMap;

use crate::hir::{Body, Code, Expr, ExprKind, Local, Mentions};
use crate::ids::{ClosureId, FunctionId, LocalId};
use crate::program::{Global, Program, TypeScope};
use crate::report::Reported;
use crate::source::{Origin, Span};
use crate::syntax::ast::{self, Literal};
use crate::syntax::parse_deferred_body;
use crate::types::Ty;
use closures::Frame;
use inference::Inference;
use names::Scopes;

/// By default, an expression's kind and type. After an error the caller carries on with one that fits anywhere.
type Checked<T = (ExprKind, Ty)> = Result<T, Reported>;

struct Checker<'s, 'p> {
    program: &'p mut Program<'s>,
    scope: TypeScope<'s>,
    inference: Inference,
    names: Scopes<'s>,
    locals: PrimaryMap<LocalId, Local>,
    closures: PrimaryMap<ClosureId, Code>,
    mentions: Mentions,
    /// The function, then the closures around the current expression.
    frames: Vec<Frame<'s>>,
    /// Types that must not turn out to be views, each with what a view cannot be.
    not_views: Vec<(Ty, Span, &'static str)>,
    /// The expected types that stand for a `&[T]` parameter, where an array will do.
    slice_parameters: Vec<Ty>,
    /// Whether control cannot get past what was checked last.
    diverges: bool,
    /// Whether an error, here or in a signature, may be why a type is unknown.
    tainted: bool,
    /// Whether a type was too large to unify. It is reported once, since all that is built from it is larger.
    has_oversized_type: bool,
}

/// Checks every body of the user's, and evaluates the constants.
pub fn check_user_code(program: &mut Program) {
    constants::evaluate_all(program);
    for variable in program.statics.keys() {
        let Global { syntax, origin, ty, .. } = program.statics[variable];
        program.statics[variable].body = check_initialiser(program, syntax, origin, ty);
    }
    for function in program.functions.keys() {
        if program.functions[function].scope.origin == Origin::User && !program.errors.is_full() {
            body_of(program, function);
        }
    }
}

/// A function's body, checked the first time that it is asked for. `None` if it has none, or has errors.
pub fn body_of(program: &mut Program, id: FunctionId) -> Option<Rc<Body>> {
    let function = &program.functions[id];
    if function.body.is_none() {
        let (syntax, scope, ty) = (function.syntax, function.scope.clone(), function.ty);
        let parsed;
        let value = match syntax.body {
            ast::Body::Parsed(ref value) => value,
            ast::Body::Deferred(span) => {
                parsed = parse_deferred_body(program.sources.file(span), span, &mut program.errors).ok()?;
                &parsed
            }
            ast::Body::Builtin(_) | ast::Body::Runtime(_) | ast::Body::Host | ast::Body::Broken => return None,
        };
        program.functions[id].body = check_body(program, scope, &syntax.parameters, ty, value);
    }
    program.functions[id].body.clone()
}

fn check_initialiser<'s>(
    program: &mut Program<'s>,
    syntax: &ast::Global<'s>,
    origin: Origin,
    ty: Ty,
) -> Option<Rc<Body>> {
    let ast::Body::Parsed(value) = &syntax.value else { return None };
    let ty = program.types.function(&[], ty);
    check_body(program, TypeScope::top_level(origin), &[], ty, value)
}

fn check_body<'s>(
    program: &mut Program<'s>,
    scope: TypeScope<'s>,
    parameters: &[ast::Parameter<'s>],
    ty: Ty,
    value: &ast::Expr<'s>,
) -> Option<Rc<Body>> {
    let errors = program.errors.count();
    let (inference, names, locals, closures, mentions, frames, not_views, slice_parameters) = Default::default();
    let mut checker = Checker {
        program,
        scope,
        inference,
        names,
        locals,
        closures,
        mentions,
        frames,
        not_views,
        slice_parameters,
        diverges: false,
        tainted: false,
        has_oversized_type: false,
    };
    let code = checker.code(parameters, ty, value);
    checker.tainted |= checker.program.errors.count() > errors;
    let solutions = checker.solve();
    let Checker { program, closures, locals, mentions, tainted, .. } = checker;
    let is_sound = !tainted && program.errors.count() == errors;
    is_sound.then(|| Rc::new(Body { code, closures, locals, solutions, mentions }))
}

fn literal_type(literal: &Literal) -> Ty {
    match literal {
        Literal::Int(_) => Ty::INT,
        Literal::Float(_) => Ty::FLOAT,
        Literal::Bool(_) => Ty::BOOL,
        Literal::String(_) => Ty::STRING,
    }
}

impl<'s> Checker<'s, '_> {
    /// Checks an expression that must have the type `expected`.
    fn check(&mut self, expr: &ast::Expr<'s>, expected: Ty) -> Expr {
        self.expression(expr, Some(expected))
    }

    fn infer(&mut self, expr: &ast::Expr<'s>) -> Expr {
        self.expression(expr, None)
    }

    fn expression(&mut self, expr: &ast::Expr<'s>, expected: Option<Ty>) -> Expr {
        let checked = self.dispatch(expr, expected);
        let (kind, ty) = checked.unwrap_or((ExprKind::Error, Ty::ERROR));
        let ty = self.program.limited(ty, expr.span);
        self.tainted |= ty == Ty::ERROR;
        let checked = Expr { kind, ty, span: expr.span };
        if let Some(expected) = expected { self.coerce(checked, expected) } else { checked }
    }

    fn dispatch(&mut self, expr: &ast::Expr<'s>, expected: Option<Ty>) -> Checked {
        use ast::ExprKind as Syntax;
        let span = expr.span;
        match &expr.kind {
            Syntax::Literal(literal) => Ok((ExprKind::Literal(literal.clone()), literal_type(literal))),
            Syntax::Interpolation(parts) => self.interpolation(parts),
            Syntax::Path(path) => self.path_value(*path),
            Syntax::Tuple(elements) => self.tuple(elements, expected),
            Syntax::Array(elements) => self.array(elements, expected, span),
            Syntax::Repeat { value, length } => self.repeat(value, length, expected, span),
            Syntax::Struct(name, fields) => self.struct_literal(*name, fields, expected),
            Syntax::Closure(closure) => self.closure(closure, expected, span),
            Syntax::Field(base, name) => self.field(base, *name),
            Syntax::Index(base, index) => self.index(base, index),
            Syntax::Dereference(view) => self.dereference(view),
            Syntax::View(place) => self.view(place),
            Syntax::Assign { place, operator, value } => self.assign(place, *operator, value),
            Syntax::Call(callee, arguments) => self.call(callee, arguments, expected, span),
            Syntax::MethodCall(receiver, name, arguments) => self.method_call(receiver, *name, arguments, expected),
            Syntax::Negate(operand) => self.prefix("-", operand, [Ty::INT, Ty::FLOAT], ExprKind::Negate),
            Syntax::Not(operand) => self.prefix("!", operand, [Ty::INT, Ty::BOOL], ExprKind::Not),
            Syntax::Cast(operand, target) => self.cast(operand, target),
            Syntax::Chain(first, links) => self.chain(first, links),
            Syntax::Range(_) => self.misplaced_range(span),
            Syntax::Block(statements, tail) => self.block(statements, tail.as_deref(), expected, span),
            Syntax::If(branches, otherwise) => self.if_chain(branches, otherwise.as_deref(), expected, span),
            Syntax::Match(subject, arms) => self.match_expression(subject, arms, expected, span),
            Syntax::Loop(syntax) => self.loop_expression(syntax, expected, span),
            Syntax::Break(label, value) => self.break_expression(*label, value.as_deref(), span),
            Syntax::Continue(label) => self.continue_expression(*label, span),
            Syntax::Return(value) => self.return_expression(value.as_deref(), span),
            Syntax::Try(operand) => self.try_expression(operand, span),
        }
    }

    /// Reports `message` with what to write instead.
    fn refuse<T>(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
        self.tainted = true;
        Err(self.program.errors.help(span, message, help))
    }
}
