//! Lowers blocks, conditions, loops and jumps.

use sidle_ir::{Block, IntPredicate, Type, Value};
use smallvec::smallvec;

use super::body::{LoopTargets, Sink, Walker};
use super::emitter::{Join, Values};
use crate::hir::{Condition, Expr, ExprKind, LoopHeader, Pattern};
use crate::syntax::ast::Operator;
use crate::types::Ty;

impl<'b> Walker<'b, '_, '_, '_> {
    /// Hands the value of each of the expression's branches to `sink`. Gives nothing, since control does not go on.
    pub fn deliver(&mut self, expr: &'b Expr, sink: &mut Sink) -> Option<()> {
        match &expr.kind {
            ExprKind::Block(statements, tail) => {
                for statement in statements {
                    self.statement(&statement.pattern, &statement.value)?;
                }
                self.deliver_or_unit(tail.as_deref(), sink)
            }
            ExprKind::If(branches, otherwise) => {
                for (condition, body) in branches {
                    let next = self.out.ir.add_block();
                    if self.condition(condition, next).is_some() {
                        self.deliver(body, sink);
                    }
                    self.out.ir.switch_to(next);
                }
                self.deliver_or_unit(otherwise.as_deref(), sink)
            }
            ExprKind::Match(subject, arms) => self.match_expression(subject, arms, sink),
            ExprKind::Call(function, types, arguments)
                if matches!(sink, Sink::Return) && self.is_own_call(*function, types) =>
            {
                let scalars = self.scalars(arguments)?;
                self.out.locate(expr.span);
                self.restart(&scalars);
                None
            }
            _ => self.value(expr).and_then(|values| self.hand_over(values, sink)),
        }
    }

    fn deliver_or_unit(&mut self, expr: Option<&'b Expr>, sink: &mut Sink) -> Option<()> {
        match expr {
            Some(expr) => self.deliver(expr, sink),
            None => self.hand_over(Values::new(), sink),
        }
    }

    fn hand_over(&mut self, values: Values, sink: &mut Sink) -> Option<()> {
        match sink {
            Sink::Return => self.out.return_values(&values),
            Sink::Join(join) => self.out.arrive(join, values),
        }
        None
    }

    /// Goes on if the condition holds, with its names bound, and to `otherwise` if not.
    fn condition(&mut self, condition: &'b Condition, otherwise: Block) -> Option<()> {
        match &condition.pattern {
            Some(pattern) => self.test_pattern(pattern, &condition.value, Some(otherwise)),
            None => {
                self.proceed_if(&condition.value, true, otherwise);
                Some(())
            }
        }
    }

    /// Goes on in a new block if `expr` is `wanted`, and to `otherwise` if not.
    pub fn proceed_if(&mut self, expr: &'b Expr, wanted: bool, otherwise: Block) {
        let next = self.out.ir.add_block();
        self.branch(expr, if wanted { [next, otherwise] } else { [otherwise, next] });
        self.out.ir.switch_to(next);
    }

    fn branch(&mut self, expr: &'b Expr, [if_true, if_false]: [Block; 2]) {
        match &expr.kind {
            ExprKind::Not(operand) => self.branch(operand, [if_false, if_true]),
            ExprKind::Logical(operator, operands) => {
                let last =
                    self.all_but_last(*operator, operands, if *operator == Operator::And { if_false } else { if_true });
                self.branch(last, [if_true, if_false]);
            }
            _ => match self.scalar(expr).map(|value| (value, self.out.ir.function.as_int(value))) {
                None => {}
                Some((_, Some(constant))) => self.out.ir.jump(if constant != 0 { if_true } else { if_false }),
                Some((value, None)) => self.out.ir.branch(value, if_true, if_false),
            },
        }
    }

    /// Goes to `decided` as soon as an operand settles the result. Gives the last, which is still to be evaluated.
    fn all_but_last(&mut self, operator: Operator, operands: &'b [Expr], decided: Block) -> &'b Expr {
        let (last, others) = operands.split_last().expect("an operator has operands");
        others.iter().for_each(|operand| self.proceed_if(operand, operator == Operator::And, decided));
        last
    }

    pub fn logical(&mut self, operator: Operator, operands: &'b [Expr]) -> Option<Value> {
        let (decided, mut join) = (self.out.ir.add_block(), Join::default());
        let last = self.all_but_last(operator, operands, decided);
        self.deliver(last, &mut Sink::Join(&mut join));
        self.out.ir.switch_to(decided);
        let result = self.out.bool(operator == Operator::Or);
        self.out.arrive(&mut join, smallvec![result]);
        Some(self.out.merge(join)?[0])
    }

    pub fn jump(&mut self, expr: &'b Expr) -> Option<Values> {
        match &expr.kind {
            ExprKind::Return(value) => drop(self.deliver_or_unit(value.as_deref(), &mut Sink::Return)),
            ExprKind::Continue(depth) => self.out.ir.jump(self.loops[*depth].next_iteration),
            ExprKind::Break(depth, value) => {
                let values = value.as_ref().map_or(Some(Values::new()), |value| self.value(value))?;
                self.out.arrive(&mut self.loops[*depth].exits, values);
            }
            _ => unreachable!("not a jump"),
        }
        None
    }

    pub fn try_expression(&mut self, operand: &'b Expr) -> Option<Values> {
        let (values, ty) = (self.value(operand)?, self.concrete(operand.ty));
        let layout = self.out.unit.layout(ty);
        // `Some` comes after `None`, but `Ok` before `Err`.
        let success = usize::from(layout.variants[0].fields.is_empty());
        let (failure, failed) = (1 - success, self.out.ir.add_block());
        self.out.proceed_if_variant(&layout, &values, success, failed);
        let succeeded = self.out.ir.current_block();
        self.out.ir.switch_to(failed);
        self.out.locate(operand.span);
        let fields = 0..layout.variants[failure].fields.len();
        let error = fields.map(|field| self.out.variant_field(&layout, &values, failure, field)).collect();
        let returned = self.out.construct(self.result, failure, error);
        self.out.return_values(&returned);
        self.out.ir.switch_to(succeeded);
        Some(self.out.variant_field(&layout, &values, success, 0))
    }

    pub fn loop_expression(&mut self, header: &'b LoopHeader, body: &'b Expr) -> Option<Values> {
        let done = self.out.ir.add_block();
        let mut exits = match header {
            LoopHeader::Forever => self.while_loop(None, body, done),
            LoopHeader::While(condition) => self.while_loop(Some(condition), body, done),
            LoopHeader::Range { pattern, start, end, inclusive, reversed } => {
                let bounds = [self.scalar(start)?, self.scalar(end)?];
                self.range_loop(pattern, bounds, (*inclusive, *reversed), body, done)
            }
            LoopHeader::Each(pattern, sequence) => self.each_loop(pattern, sequence, body, done)?,
        };
        if !matches!(header, LoopHeader::Forever) {
            self.out.ir.switch_to(done);
            self.out.arrive(&mut exits, Values::new());
        }
        self.out.merge(exits)
    }

    /// Lowers a loop's `body`, which goes on at `next_iteration`, and gives the paths that break out.
    fn iteration(&mut self, next_iteration: Block, body: impl FnOnce(&mut Self) -> Option<Values>) -> Join {
        self.loops.push(LoopTargets { next_iteration, exits: Join::default() });
        if body(self).is_some() {
            self.out.ir.jump(next_iteration);
        }
        self.loops.pop().expect("it was pushed above").exits
    }

    fn while_loop(&mut self, condition: Option<&'b Condition>, body: &'b Expr, done: Block) -> Join {
        let header = self.out.enter_loop();
        self.iteration(header, |walker| {
            condition.map_or(Some(()), |condition| walker.condition(condition, done))?;
            walker.value(body)
        })
    }

    /// A loop over a counter from `first`. `enter` may leave, and binds the pattern; `step` may leave, or gives the next.
    fn counted_loop(
        &mut self,
        first: Value,
        body: &'b Expr,
        enter: impl FnOnce(&mut Self, Value),
        step: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Join {
        let counter = self.out.ir.declare_variable(Type::I64);
        self.out.ir.write(counter, first);
        let header = self.out.enter_loop();
        let current = self.out.ir.read(counter);
        enter(self, current);
        let latch = self.out.ir.add_block();
        let exits = self.iteration(latch, |walker| walker.value(body));
        self.out.ir.switch_to(latch);
        let next = step(self, current);
        self.out.ir.write(counter, next);
        self.out.ir.jump(header);
        exits
    }

    fn proceed_while(&mut self, predicate: IntPredicate, left: Value, right: Value, done: Block) {
        let holds = self.out.ir.compare(predicate, left, right);
        self.out.proceed_if(holds, done);
    }

    fn range_loop(
        &mut self,
        pattern: &'b Pattern,
        [start, end]: [Value; 2],
        (inclusive, reversed): (bool, bool),
        body: &'b Expr,
        done: Block,
    ) -> Join {
        let (first, last, stride, before) =
            if reversed { (end, start, -1, IntPredicate::Sgt) } else { (start, end, 1, IntPredicate::Slt) };
        // An inclusive range is tested at the bottom, since its end may be the last `int`.
        if inclusive {
            self.proceed_while(IntPredicate::Sle, start, end, done);
        }
        let enter = |walker: &mut Self, mut counter| {
            if !inclusive {
                walker.proceed_while(before, counter, last, done);
                counter = if reversed { walker.out.add_constant(counter, -1) } else { counter };
            }
            walker.destructure(pattern, Ty::INT, smallvec![counter]);
        };
        self.counted_loop(first, body, enter, |walker, counter| {
            if inclusive {
                walker.proceed_while(before, counter, last, done);
            }
            walker.out.add_constant(counter, stride)
        })
    }

    fn each_loop(&mut self, pattern: &'b Pattern, sequence: &'b Expr, body: &'b Expr, done: Block) -> Option<Join> {
        let (values, ty, first) = (self.value(sequence)?, self.concrete(sequence.ty), self.out.int(0));
        let element = self.out.unit.program.types.arguments(ty)[0];
        let enter = |walker: &mut Self, index| {
            walker.out.locate(sequence.span);
            let length = walker.out.sequence_length(ty, &values);
            walker.proceed_while(IntPredicate::Slt, index, length, done);
            let slot = walker.out.sequence_slot(ty, &values, index);
            let cell = walker.load_element(ty, slot);
            let item = walker.out.open_cell(element, cell);
            walker.destructure(pattern, element, item);
        };
        Some(self.counted_loop(first, body, enter, |walker, index| walker.out.add_constant(index, 1)))
    }
}
