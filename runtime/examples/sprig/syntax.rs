//! The tree that the parser builds.

use sidle::ir::Type;

/// A line and a column, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

pub const START: Position = Position { line: 1, column: 1 };

/// What is wrong with a source.
#[derive(Debug)]
pub struct Mistake {
    pub at: Position,
    pub message: String,
    /// More text could mend it, so a REPL asks for another line.
    pub is_unfinished: bool,
}

pub type Checked<T> = Result<T, Mistake>;

impl Position {
    pub fn mistake<T>(self, message: impl Into<String>) -> Checked<T> {
        Err(Mistake { at: self, message: message.into(), is_unfinished: false })
    }
}

pub enum Item {
    Record(Position, String, Vec<Field>),
    /// Functions that follow one another, and so may call each other.
    Functions(Vec<Lambda>),
    /// With the types of C's parameters and result.
    Extern(Position, String, Vec<Type>, Option<Type>),
    Let(String, Expr),
    Expr(Expr),
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub is_mutable: bool,
}

pub struct Lambda {
    pub at: Position,
    /// `fn` if it has none.
    pub name: String,
    pub parameters: Vec<String>,
    pub result: Expr,
}

/// An expression or a pattern.
pub struct Expr {
    pub at: Position,
    pub kind: Box<Kind>,
}

pub enum Kind {
    /// The bits of an integer, a boolean or `()`.
    Immediate(i64),
    Text(String),
    Name(String),
    Lambda(Lambda),
    /// A call, or the making of a record or a list.
    Call(Expr, Vec<Expr>),
    Primitive(String, Vec<Expr>),
    Get(Expr, String),
    Set(Expr, String, Expr),
    Binary(&'static str, Expr, Expr),
    /// `and` and `or` become this too.
    If(Expr, Expr, Expr),
    /// `let` becomes this too, with one arm.
    Match(Expr, Vec<Arm>),
    /// `fun .. in ..`
    Local(Lambda, Expr),
    Sequence(Vec<Expr>, Expr),
    Raise(Expr),
    Try(Expr, Vec<Arm>),
}

pub struct Arm {
    pub pattern: Expr,
    pub guard: Option<Expr>,
    pub result: Expr,
}

impl Kind {
    pub fn at(self, at: Position) -> Expr {
        Expr { at, kind: Box::new(self) }
    }
}

/// A record's name starts with a capital, and no other name does.
pub fn is_record(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
