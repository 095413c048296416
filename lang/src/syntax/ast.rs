//! The syntax tree.

use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Name<'s> {
    pub text: &'s str,
    pub span: Span,
}

/// `name` or `Owner::name`.
#[derive(Clone, Copy)]
pub struct Path<'s> {
    pub owner: Option<Name<'s>>,
    pub name: Name<'s>,
}

impl Path<'_> {
    pub fn span(&self) -> Span {
        self.owner.unwrap_or(self.name).span.to(self.name.span)
    }
}

pub enum Item<'s> {
    Function(Function<'s>),
    Type(TypeDefinition<'s>),
    Impl(Impl<'s>),
    Constant(Global<'s>),
    Static(Global<'s>),
}

pub struct Function<'s> {
    pub name: Name<'s>,
    pub generics: Vec<Name<'s>>,
    /// A `self` comes first, with the type `Self`.
    pub parameters: Vec<Parameter<'s>>,
    pub is_method: bool,
    /// `cold` before the body, in the prelude: calls are rare, and stay out of line.
    pub is_cold: bool,
    pub result: Option<Type<'s>>,
    pub body: Body<'s>,
}

impl Function<'_> {
    pub fn is_host(&self) -> bool {
        matches!(self.body, Body::Host)
    }
}

pub struct Parameter<'s> {
    pub pattern: Pattern<'s>,
    /// Only a closure may leave it out.
    pub ty: Option<Type<'s>>,
}

pub enum Body<'s> {
    Parsed(Expr<'s>),
    /// A block of the prelude, parsed if it is reached.
    Deferred(Span),
    /// `= builtin "name";`, in the prelude: the compiler expands it.
    Builtin(&'s str),
    /// `= runtime "symbol";`, in the prelude.
    Runtime(&'static sidle_abi::builtins::Builtin),
    /// `extern fn`: the program's host supplies it.
    Host,
    /// It has a syntax error.
    Broken,
}

pub struct TypeDefinition<'s> {
    pub name: Name<'s>,
    pub generics: Vec<Name<'s>>,
    pub is_struct: bool,
    /// A struct's fields, each with one type, or an enum's variants.
    pub members: Vec<(Name<'s>, Vec<Type<'s>>)>,
}

pub struct Impl<'s> {
    pub generics: Vec<Name<'s>>,
    pub target: Type<'s>,
    pub functions: Vec<Function<'s>>,
}

pub struct Global<'s> {
    pub name: Name<'s>,
    pub ty: Type<'s>,
    pub value: Body<'s>,
}

pub struct Type<'s> {
    pub kind: TypeKind<'s>,
    pub span: Span,
}

pub enum TypeKind<'s> {
    Named(Name<'s>, Vec<Type<'s>>),
    Tuple(Vec<Type<'s>>),
    Array(Box<Type<'s>>),
    Function(Vec<Type<'s>>, Option<Box<Type<'s>>>),
    View(Box<Type<'s>>),
    Slice(Box<Type<'s>>),
    Inferred,
    Error,
}

#[derive(Clone)]
pub enum Literal {
    Int(i64),
    Float(f64),
    Bool(bool),
    String(std::rc::Rc<str>),
}

pub struct Pattern<'s> {
    pub kind: PatternKind<'s>,
    pub span: Span,
}

pub enum PatternKind<'s> {
    Wildcard,
    /// The `..` of a tuple or a variant, which has at most one.
    Rest,
    Mutable(Name<'s>),
    /// A binding, a constant or a variant.
    Path(Path<'s>),
    Variant(Path<'s>, Vec<Pattern<'s>>),
    Literal(Literal),
    Range(Box<[Pattern<'s>; 2]>),
    Tuple(Vec<Pattern<'s>>),
    Or(Vec<Pattern<'s>>),
}

pub struct Expr<'s> {
    pub kind: ExprKind<'s>,
    pub span: Span,
}

type Child<'s> = Box<Expr<'s>>;

pub enum ExprKind<'s> {
    Literal(Literal),
    Interpolation(Vec<(Expr<'s>, Format)>),
    Path(Path<'s>),
    Tuple(Vec<Expr<'s>>),
    Array(Vec<Expr<'s>>),
    Repeat {
        value: Child<'s>,
        length: Child<'s>,
    },
    Struct(Name<'s>, Vec<(Name<'s>, Expr<'s>)>),
    Closure(Box<Closure<'s>>),
    Field(Child<'s>, Name<'s>),
    Index(Child<'s>, Child<'s>),
    Call(Child<'s>, Vec<Expr<'s>>),
    MethodCall(Child<'s>, Name<'s>, Vec<Expr<'s>>),
    Try(Child<'s>),
    Negate(Child<'s>),
    Not(Child<'s>),
    Dereference(Child<'s>),
    View(Child<'s>),
    Cast(Child<'s>, Box<Type<'s>>),
    /// Operators applied from left to right. It is flat so that a long sum is not a deep tree.
    Chain(Child<'s>, Vec<Link<'s>>),
    Range(Range<'s>),
    Assign {
        place: Child<'s>,
        operator: Option<Operator>,
        value: Child<'s>,
    },
    Block(Vec<Statement<'s>>, Option<Child<'s>>),
    /// Each `if` and `else if`, then the `else`.
    If(Vec<(Condition<'s>, Expr<'s>)>, Option<Child<'s>>),
    Match(Child<'s>, Vec<Arm<'s>>),
    Loop(Box<Loop<'s>>),
    Break(Option<Name<'s>>, Option<Child<'s>>),
    Continue(Option<Name<'s>>),
    Return(Option<Child<'s>>),
}

pub struct Link<'s> {
    pub operator: Operator,
    pub span: Span,
    pub operand: Expr<'s>,
}

pub struct Range<'s> {
    pub start: Option<Child<'s>>,
    pub end: Option<Child<'s>>,
    pub inclusive: bool,
}

pub struct Closure<'s> {
    pub parameters: Vec<Parameter<'s>>,
    pub result: Option<Type<'s>>,
    pub body: Expr<'s>,
}

pub enum Statement<'s> {
    Let(Pattern<'s>, Option<Box<Type<'s>>>, Expr<'s>),
    Expr { expr: Expr<'s>, semicolon: bool },
}

/// `value`, or `let pattern = value`.
pub struct Condition<'s> {
    pub pattern: Option<Pattern<'s>>,
    pub value: Expr<'s>,
}

pub struct Arm<'s> {
    pub pattern: Pattern<'s>,
    pub guard: Option<Expr<'s>>,
    pub body: Expr<'s>,
}

pub struct Loop<'s> {
    pub label: Option<Name<'s>>,
    pub header: LoopHeader<'s>,
    pub body: Expr<'s>,
}

pub enum LoopHeader<'s> {
    Forever,
    While(Condition<'s>),
    For(Pattern<'s>, Expr<'s>),
}

/// Makes [`Operator`] from rows of equal precedence. A higher number binds tighter.
macro_rules! operators {
    ($($precedence:literal: $($name:ident $symbol:literal),+;)+) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Operator { $($($name,)+)+ }

        impl Operator {
            pub fn from_symbol(symbol: &str) -> Option<Operator> {
                match symbol { $($($symbol => Some(Operator::$name),)+)+ _ => None }
            }

            pub fn symbol(self) -> &'static str {
                match self { $($(Operator::$name => $symbol,)+)+ }
            }

            pub fn precedence(self) -> u8 {
                match self { $($(Operator::$name)|+ => $precedence,)+ }
            }

            pub fn is_comparison(self) -> bool {
                self.precedence() == Operator::Equal.precedence()
            }
        }
    };
}

operators! {
    9: Multiply "*", Divide "/", Remainder "%";
    8: Add "+", Subtract "-";
    7: ShiftLeft "<<", ShiftRight ">>";
    6: BitAnd "&";
    5: BitXor "^";
    4: BitOr "|";
    3: Equal "==", NotEqual "!=", Less "<", LessOrEqual "<=", Greater ">", GreaterOrEqual ">=";
    2: And "&&";
    1: Or "||";
}

/// What follows the colon in `{value:format}`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Format {
    pub fill: Option<char>,
    pub align: Option<Align>,
    pub zeros: bool,
    pub width: u32,
    pub precision: Option<u32>,
    pub hex: Option<Hex>,
}

/// The number is how many halves of the padding go before the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left = 0,
    Center = 1,
    Right = 2,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hex {
    pub upper_case: bool,
    /// With `0x` in front.
    pub prefixed: bool,
}
