//! From tokens to a tree, by recursive descent. A token in the first column continues no expression.

use sidle::ir::Type;

use super::lexer::{Token, tokens};
use super::syntax::Kind::Immediate;
use super::syntax::{Arm, Checked, Expr, Field, Item, Kind, Lambda, Mistake, Position, is_record};
use super::values::{FALSE, INTEGERS, TRUE, UNIT};

/// Everything that walks the tree recurses, so its height is limited.
const MAX_HEIGHT: usize = 250;
const MAX_ARITY: usize = 100;

/// The operators that follow an operand, loosest first.
const LEVELS: [&str; 8] = ["<-", "or", "and", "== != < <= > >=", "::", "+ -", "* / %", "( ."];

struct Parser<'s> {
    tokens: Vec<(Position, Token<'s>)>,
    next: usize,
    /// How far down the tree the parser is, and how far down the expression that it is in reaches.
    depth: usize,
    deepest: usize,
}

pub fn parse(source: &str) -> Checked<Vec<Item>> {
    let mut parser = Parser { tokens: tokens(source)?, next: 0, depth: 0, deepest: 0 };
    let mut items = Vec::new();
    while parser.peek().1 != Token::End {
        if parser.peek().0.column != 1 {
            let or = if items.is_empty() { "" } else { "an operator, or " };
            return parser.expected(&format!("{or}a new line that is not indented"));
        }
        match (parser.item()?, items.last_mut()) {
            (Item::Functions(more), Some(Item::Functions(group))) => group.extend(more),
            (item, _) => items.push(item),
        }
    }
    Ok(items)
}

impl<'s> Parser<'s> {
    fn peek(&self) -> (Position, Token<'s>) {
        self.tokens[self.next]
    }

    fn accept(&mut self, fixed: &'static str) -> bool {
        let found = self.peek().1 == Token::Fixed(fixed);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, fixed: &'static str) -> Checked<&mut Self> {
        if self.accept(fixed) { Ok(self) } else { self.expected(&format!("`{fixed}`")) }
    }

    fn expected<T>(&self, what: &str) -> Checked<T> {
        let (at, token) = self.peek();
        let message = match token {
            Token::Fixed(text) | Token::Name(text) | Token::Digits(text) | Token::Text(text) => {
                format!("expected {what}, but found `{text:.40}`")
            }
            Token::End => format!("expected {what}, but the text ends"),
        };
        Err(Mistake { at, message, is_unfinished: token == Token::End })
    }

    fn name(&mut self, of_record: bool) -> Checked<String> {
        match self.peek().1 {
            Token::Name(name) if is_record(name) == of_record => {
                self.next += 1;
                Ok(name.into())
            }
            _ => self.expected(if of_record { "a name with a capital" } else { "a name in lower case" }),
        }
    }

    /// Elements with commas between, up to and including `close`.
    fn list<T>(&mut self, close: &'static str, element: impl Fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut elements = Vec::new();
        while !self.accept(close) {
            if !elements.is_empty() && !self.accept(",") {
                return self.expected(&format!("`,` or `{close}`"));
            } else if close == ")" && elements.len() == MAX_ARITY {
                return self.peek().0.mistake(format!("parentheses hold at most {MAX_ARITY} things"));
            }
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    fn item(&mut self) -> Checked<Item> {
        let (start, at) = (self.next, self.peek().0);
        let item = if self.accept("record") {
            let field = |it: &mut Self| Ok(Field { is_mutable: it.accept("mutable"), name: it.name(false)? });
            let name = self.name(true)?;
            let has_fields = self.peek().0.column != 1 && self.accept("(");
            Item::Record(at, name, if has_fields { self.list(")", field)? } else { Vec::new() })
        } else if self.accept("extern") {
            let (name, parameters) = (self.name(false)?, self.expect("(")?.list(")", Self::c_type)?);
            Item::Extern(at, name, parameters, self.accept(":").then(|| self.c_type()).transpose()?)
        } else if self.accept("fun") {
            Item::Functions(vec![self.lambda(at, true)?])
        } else if matches!(self.tokens.get(start + 2), Some((_, Token::Fixed("=")))) && self.accept("let") {
            Item::Let(self.name(false)?, self.expect("=")?.sequence()?)
        } else {
            return self.sequence().map(Item::Expr);
        };
        if self.peek().1 != Token::Fixed("in") {
            return Ok(item);
        }
        // It was a local definition after all.
        self.next = start;
        self.sequence().map(Item::Expr)
    }

    fn c_type(&mut self) -> Checked<Type> {
        let ty = match self.peek().1 {
            Token::Name("int") => Type::Bits(32),
            Token::Name("long") => Type::Int,
            Token::Name("string") => Type::Pointer,
            _ => return self.expected("`int`, `long` or `string`"),
        };
        self.next += 1;
        Ok(ty)
    }

    /// What follows `fun`, which has a name, or `fn`.
    fn lambda(&mut self, at: Position, is_named: bool) -> Checked<Lambda> {
        let name = if is_named { self.name(false)? } else { "fn".into() };
        let parameters = self.expect("(")?.list(")", |it| it.name(false))?;
        let result = if is_named { self.expect("=")?.sequence()? } else { self.expect("->")?.expression()? };
        Ok(Lambda { at, name, parameters, result })
    }

    fn sequence(&mut self) -> Checked<Expr> {
        let (at, mut steps, mut last) = (self.peek().0, Vec::new(), self.expression()?);
        while self.accept(";") {
            steps.push(std::mem::replace(&mut last, self.expression()?));
        }
        Ok(if steps.is_empty() { last } else { Kind::Sequence(steps, last).at(at) })
    }

    fn expression(&mut self) -> Checked<Expr> {
        self.operators(0)
    }

    /// An operand, and then the operators of this level and the tighter ones.
    fn operators(&mut self, loosest: usize) -> Checked<Expr> {
        let around = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.sink(1)?;
        let mut left = self.operand()?;
        while let (at @ Position { column: 2.., .. }, Token::Fixed(operator)) = self.peek()
            && let Some(level) =
                (loosest..LEVELS.len()).find(|&level| LEVELS[level].split(' ').any(|it| it == operator))
        {
            self.sink(1)?;
            self.next += 1;
            left = match operator {
                "(" => Kind::Call(left, self.list(")", Self::expression)?),
                "." => Kind::Get(left, self.name(false)?),
                "<-" => match *left.kind {
                    Kind::Get(record, field) => Kind::Set(record, field, self.expression()?),
                    _ => return at.mistake("only a field can be set"),
                },
                "::" => cons(left, self.operators(level)?),
                "or" => Kind::If(left, Immediate(TRUE).at(at), self.operators(level + 1)?),
                "and" => Kind::If(left, self.operators(level + 1)?, Immediate(FALSE).at(at)),
                _ => Kind::Binary(operator, left, self.operators(level + 1)?),
            }
            .at(at);
        }
        (self.depth, self.deepest) = (self.depth - 1, self.deepest.max(around));
        Ok(left)
    }

    /// Notes new nodes above all of the current expression. So `1 + 1 + ..` counts, though no call nests for it.
    fn sink(&mut self, nodes: usize) -> Checked<()> {
        self.deepest += nodes;
        if self.deepest > MAX_HEIGHT {
            return self.peek().0.mistake(format!("expressions nest more than {MAX_HEIGHT} deep"));
        }
        Ok(())
    }

    fn operand(&mut self) -> Checked<Expr> {
        let (at, token) = self.peek();
        self.next += 1;
        let kind = match token {
            Token::Digits(digits) => integer(digits, at)?,
            Token::Fixed("-") if let Token::Digits(digits) = self.peek().1 => {
                self.next += 1;
                integer(&format!("-{digits}"), at)?
            }
            Token::Fixed("-") => Kind::Binary("-", integer("0", at)?.at(at), self.operators(LEVELS.len() - 1)?),
            Token::Fixed(truth @ ("true" | "false")) => Immediate(if truth == "true" { TRUE } else { FALSE }),
            Token::Text(quoted) => Kind::Text(quoted[1..quoted.len() - 1].into()),
            Token::Name(name) => Kind::Name(name.into()),
            Token::Fixed("(") if self.accept(")") => Immediate(UNIT),
            Token::Fixed("(") => return self.sequence().and_then(|inner| self.expect(")").map(|_| inner)),
            Token::Fixed("[") => {
                let elements = self.list("]", Self::expression)?;
                let too_long = format!("this list is too long: each element nests, and the limit is {MAX_HEIGHT}");
                self.sink(elements.len()).or(at.mistake(too_long))?;
                elements.into_iter().rfold(Kind::Name("Nil".into()), |tail, head| cons(head, tail.at(at)))
            }
            Token::Fixed("@") => Kind::Primitive(self.name(false)?, self.expect("(")?.list(")", Self::expression)?),
            Token::Fixed("fn") => Kind::Lambda(self.lambda(at, false)?),
            Token::Fixed("fun") => Kind::Local(self.lambda(at, true)?, self.expect("in")?.sequence()?),
            Token::Fixed("let") => {
                let (pattern, value) = (self.expression()?, self.expect("=")?.sequence()?);
                Kind::Match(value, vec![Arm { pattern, guard: None, result: self.expect("in")?.sequence()? }])
            }
            Token::Fixed("if") => {
                let (condition, yes) = (self.expression()?, self.expect("then")?.expression()?);
                Kind::If(condition, yes, if self.accept("else") { self.expression()? } else { Immediate(UNIT).at(at) })
            }
            Token::Fixed("match") => Kind::Match(self.expression()?, self.expect("with")?.arms()?),
            Token::Fixed("try") => Kind::Try(self.sequence()?, self.expect("catch")?.arms()?),
            Token::Fixed("raise") => Kind::Raise(self.expression()?),
            Token::Fixed(_) | Token::End => {
                self.next -= 1;
                return self.expected("an expression");
            }
        };
        Ok(kind.at(at))
    }

    fn arms(&mut self) -> Checked<Vec<Arm>> {
        let mut arms = Vec::new();
        while self.accept("|") || arms.is_empty() {
            let (pattern, guard) = (self.expression()?, self.accept("if").then(|| self.expression()).transpose()?);
            arms.push(Arm { pattern, guard, result: self.expect("->")?.sequence()? });
        }
        self.expect("end").map(|_| arms)
    }
}

fn cons(head: Expr, tail: Expr) -> Kind {
    Kind::Call(Kind::Name("Cons".into()).at(head.at), vec![head, tail])
}

fn integer(digits: &str, at: Position) -> Checked<Kind> {
    match digits.parse() {
        Ok(integer) if INTEGERS.contains(&integer) => Ok(Immediate(integer << 1 | 1)),
        _ => at.mistake(format!("`{digits:.40}` is not an integer of 63 bits")),
    }
}
