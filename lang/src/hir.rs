//! A checked body: names are resolved, every expression has a type, and sugar is gone.

use std::rc::Rc;

use cranelift_entity::PrimaryMap;

use crate::ids::{AdtId, ClosureId, ConstantId, FunctionId, LocalId, StaticId};
use crate::source::Span;
use crate::syntax::ast::{Format, Literal, Operator};
use crate::types::{Ty, TypeList};

/// The code of a function, or of an initialiser, with its closures.
pub struct Body {
    pub code: Code,
    pub closures: PrimaryMap<ClosureId, Code>,
    pub locals: PrimaryMap<LocalId, Local>,
    /// What each `Head::Variable` in the body's types turned out to be.
    pub solutions: Vec<Ty>,
    pub mentions: Mentions,
}

pub struct Code {
    pub captures: Vec<LocalId>,
    pub parameters: Vec<Pattern>,
    /// A function type.
    pub ty: Ty,
    pub value: Expr,
}

/// The items that a body names.
#[derive(Default)]
pub struct Mentions {
    pub functions: Vec<(FunctionId, TypeList, Span)>,
    pub constants: Vec<ConstantId>,
    pub statics: Vec<StaticId>,
}

pub struct Local {
    /// Of its name, where it is declared.
    pub span: Span,
    pub ty: Ty,
    /// How many closures enclose its declaration.
    pub depth: usize,
    pub mutable: bool,
    pub assigned: bool,
    pub captured: bool,
}

impl Local {
    /// Whether it lives in a heap cell, so that its scope and its closures see each other's assignments.
    pub fn is_shared(&self) -> bool {
        self.assigned && self.captured
    }
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

type Child = Box<Expr>;

pub enum ExprKind {
    Literal(Literal),
    Constant(ConstantId),
    Local(LocalId),
    Static(StaticId),
    Field(Child, usize),
    /// Of an array, a slice, a `Vec` or a string.
    Index(Child, Child),
    Dereference(Child),
    TupleElement(Child, usize),
    /// Of a field, an element or a dereference.
    View(Child),
    Slice(Child, Bounds),
    Tuple(Vec<Expr>),
    Variant(usize, Vec<Expr>),
    /// Fields in the order that they were written.
    Struct(Vec<usize>, Vec<Expr>),
    Array(Vec<Expr>),
    Repeat {
        value: Child,
        length: Child,
    },
    Closure(ClosureId),
    Call(FunctionId, TypeList, Vec<Expr>),
    CallValue(Child, Vec<Expr>),
    Negate(Child),
    Not(Child),
    Cast(Child),
    /// Operators that evaluate both sides, applied from left to right.
    Chain(Child, Vec<Link>),
    /// Operands of `&&` or `||`.
    Logical(Operator, Vec<Expr>),
    /// Interpolation, and `+` on strings.
    Concatenate(Vec<(Expr, Format)>),
    Assign {
        place: Child,
        operator: Option<Operator>,
        value: Child,
    },
    Block(Vec<Statement>, Option<Child>),
    If(Vec<(Condition, Expr)>, Option<Child>),
    Match(Child, Vec<Arm>),
    Loop(Box<LoopHeader>, Child),
    /// The number is the loop's depth in its function or closure.
    Break(usize, Option<Child>),
    Continue(usize),
    Return(Option<Child>),
    Try(Child),
    Error,
}

pub struct Link {
    pub operator: Operator,
    pub span: Span,
    pub operand: Expr,
}

#[derive(Default)]
pub struct Bounds {
    pub start: Option<Child>,
    pub end: Option<Child>,
    pub inclusive: bool,
}

/// A `let`; an expression statement has a wildcard.
pub struct Statement {
    pub pattern: Pattern,
    pub value: Expr,
}

pub struct Condition {
    pub pattern: Option<Pattern>,
    pub value: Expr,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub enum LoopHeader {
    Forever,
    While(Condition),
    Range { pattern: Pattern, start: Expr, end: Expr, inclusive: bool, reversed: bool },
    Each(Pattern, Expr),
}

pub enum Pattern {
    Wildcard,
    Bind(LocalId),
    Test(Constructor, Vec<Pattern>),
    Or(Vec<Pattern>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Constructor {
    Tuple,
    Variant(AdtId, usize),
    Bool(bool),
    /// Both ends are included.
    Range(i64, i64),
    String(Rc<str>),
    /// The bits.
    Float(u64),
}
