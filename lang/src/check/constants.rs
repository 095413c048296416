//! Evaluates `const` items, each after those that it names.

use super::{Checked, check_initialiser};
use crate::declare::components;
use crate::hir::{Expr, ExprKind};
use crate::limits;
use crate::program::{Global, Item, Program};
use crate::report::{Reported, error};
use crate::source::{Origin, Span};
use crate::syntax::ast::{self, Format, Literal, Operator};
use crate::types::{Head, Ty};

const ONLY_SIMPLE: &str = "for anything else, write `static mut`";

pub fn evaluate_all(program: &mut Program) {
    let mut edges = Vec::new();
    for constant in program.constants.keys() {
        let Global { syntax, origin, ty, .. } = program.constants[constant];
        if !matches!(program.types.head(ty), Head::Int | Head::Float | Head::Bool | Head::String | Head::Error) {
            let message = "a constant is an `int`, a `float`, a `bool` or a `string`";
            program.errors.help(syntax.ty.span, message, ONLY_SIMPLE);
        } else if let ast::Body::Parsed(value) = &syntax.value
            && let Some(span) = first_not_constant(program, value)
        {
            let message = "a constant is made of literals, other constants, operators and casts";
            program.errors.help(span, message, ONLY_SIMPLE);
        } else if let Some(body) = check_initialiser(program, syntax, origin, ty) {
            edges.extend(body.mentions.constants.iter().map(|&used| (constant, used)));
            program.constants[constant].body = Some(body);
        }
    }
    let component = components(edges.iter().copied());
    let mut cyclic: Vec<_> =
        edges.iter().filter(|(user, used)| component[user] == component[used]).map(|edge| edge.0).collect();
    cyclic.sort_by_key(|constant| component[constant]);
    cyclic.dedup_by_key(|constant| component[constant]);
    for constant in cyclic {
        let name = program.constants[constant].syntax.name;
        program.errors.add(error(name.span, format!("the value of `{}` depends on itself", name.text)));
    }
    let mut order: Vec<_> = program.constants.keys().collect();
    order.sort_by_key(|constant| component.get(constant));
    let mut evaluator = Evaluator { program, string_bytes: 0 };
    for constant in order {
        if let Some(body) = evaluator.program.constants[constant].body.take() {
            evaluator.program.constants[constant].value = evaluator.evaluate(&body.code.value).ok();
        }
    }
}

/// Runs before checking, since a pattern in a constant would need the values of the others.
fn first_not_constant(program: &Program, expr: &ast::Expr) -> Option<Span> {
    use ast::ExprKind::*;
    match &expr.kind {
        Literal(_) => None,
        Path(ast::Path { owner: None, name }) => match program.find_value(Origin::User, name.text) {
            None | Some(Item::Constant(_)) => None,
            Some(_) => Some(expr.span),
        },
        Negate(operand) | Not(operand) | Cast(operand, _) => first_not_constant(program, operand),
        Chain(first, links) => first_not_constant(program, first)
            .or_else(|| links.iter().find_map(|link| first_not_constant(program, &link.operand))),
        _ => Some(expr.span),
    }
}

struct Evaluator<'p, 's> {
    program: &'p mut Program<'s>,
    string_bytes: usize,
}

impl Evaluator<'_, '_> {
    fn evaluate(&mut self, expr: &Expr) -> Checked<Literal> {
        use Literal::{Bool, Float, Int};
        Ok(match &expr.kind {
            ExprKind::Literal(literal) => literal.clone(),
            ExprKind::Constant(constant) => self.program.constants[*constant].value.clone().ok_or(Reported)?,
            ExprKind::Negate(operand) | ExprKind::Not(operand) | ExprKind::Cast(operand) => {
                match (&expr.kind, self.evaluate(operand)?, expr.ty) {
                    (ExprKind::Negate(_), Int(value), _) => Int(value.wrapping_neg()),
                    (ExprKind::Negate(_), Float(value), _) => Float(-value),
                    (ExprKind::Not(_), Int(value), _) => Int(!value),
                    (ExprKind::Not(_), Bool(value), _) => Bool(!value),
                    (_, Int(value), Ty::FLOAT) => Float(value as f64),
                    (_, Float(value), Ty::INT) => Int(value as i64),
                    (_, Bool(value), Ty::INT) => Int(value.into()),
                    (_, value, _) => value,
                }
            }
            ExprKind::Logical(operator, operands) => {
                let decisive = *operator == Operator::Or;
                for operand in operands {
                    if matches!(self.evaluate(operand)?, Bool(value) if value == decisive) {
                        return Ok(Bool(decisive));
                    }
                }
                Bool(!decisive)
            }
            ExprKind::Chain(first, links) => links.iter().try_fold(self.evaluate(first)?, |left, link| {
                let result = apply(link.operator, left, self.evaluate(&link.operand)?);
                result.ok_or_else(|| self.program.errors.add(error(link.span, "division by zero in a constant")))
            })?,
            ExprKind::Concatenate(parts) => self.concatenate(parts)?,
            _ => unreachable!("`first_not_constant` lets nothing else through"),
        })
    }

    fn concatenate(&mut self, parts: &[(Expr, Format)]) -> Checked<Literal> {
        let mut text = String::new();
        for (part, _) in parts {
            let Literal::String(piece) = self.evaluate(part)? else { unreachable!("only strings are joined by `+`") };
            self.string_bytes += piece.len();
            if self.string_bytes > limits::CONSTANT_BYTES {
                let message = format!("constants may join at most {} MiB of strings", limits::CONSTANT_BYTES >> 20);
                return Err(self.program.errors.help(part.span, message, ONLY_SIMPLE));
            }
            text.push_str(&piece);
        }
        Ok(Literal::String(text.into()))
    }
}

/// `None` for a division by zero.
fn apply(operator: Operator, left: Literal, right: Literal) -> Option<Literal> {
    use Literal::{Bool, Float, Int};
    use Operator::*;
    fn compare<T: PartialOrd>(operator: Operator, left: T, right: T) -> Literal {
        Bool(match operator {
            Equal => left == right,
            NotEqual | BitXor => left != right,
            Less => left < right,
            LessOrEqual => left <= right,
            Greater => left > right,
            GreaterOrEqual => left >= right,
            _ => unreachable!("`{}` does not apply to these operands", operator.symbol()),
        })
    }
    Some(match (left, right) {
        (Int(left), Int(right)) => match operator {
            Divide | Remainder if right == 0 => return None,
            Add => Int(left.wrapping_add(right)),
            Subtract => Int(left.wrapping_sub(right)),
            Multiply => Int(left.wrapping_mul(right)),
            Divide => Int(left.wrapping_div(right)),
            Remainder => Int(left.wrapping_rem(right)),
            BitAnd => Int(left & right),
            BitOr => Int(left | right),
            BitXor => Int(left ^ right),
            ShiftLeft => Int(left.wrapping_shl(right as u32)),
            ShiftRight => Int(left.wrapping_shr(right as u32)),
            _ => compare(operator, left, right),
        },
        (Float(left), Float(right)) => match operator {
            Add => Float(left + right),
            Subtract => Float(left - right),
            Multiply => Float(left * right),
            Divide => Float(left / right),
            Remainder => Float(left % right),
            _ => compare(operator, left, right),
        },
        (Bool(left), Bool(right)) => match operator {
            BitAnd => Bool(left & right),
            BitOr => Bool(left | right),
            _ => compare(operator, left, right),
        },
        (Literal::String(left), Literal::String(right)) => compare(operator, left, right),
        _ => unreachable!("both operands have one type"),
    })
}
