//! The loop that executes steps.

use sidle_ir::{BinaryOp, CastOp, Intrinsic, Scalar};

use super::Machine;
use crate::interpreter::arithmetic::{self, signed};
use crate::interpreter::code::{Lane, Operand, Span, Step};
use crate::interpreter::word::special;
use crate::interpreter::{Host, Misuse, Stop, Word};

impl Machine<'_> {
    /// Runs until the outermost frame returns, and leaves its result in `scratch`.
    pub(super) fn execute(&mut self, host: &mut dyn Host) -> Result<(), Stop> {
        let (mut steps, mut next) = (&self.frame.code.steps[..], 0);
        loop {
            self.frame.step = next;
            next += 1;
            match steps[next as usize - 1] {
                Step::Jump(edge) => next = self.follow(edge)?,
                Step::Branch { condition, if_true, if_false } => {
                    next = self.follow(if self.defined(condition)?.bits != 0 { if_true } else { if_false })?;
                }
                Step::Switch { scrutinee, default, cases } => {
                    let cases = &self.frame.code.cases[cases as usize];
                    let found = cases.binary_search_by_key(&self.defined(scrutinee)?.bits, |&(case, _)| case);
                    next = self.follow(found.map_or(default, |index| cases[index].1))?;
                }
                Step::Call(site) => {
                    if let Some(step) = self.begin_call(&self.frame.code.calls[site as usize], host)? {
                        (steps, next) = (&self.frame.code.steps, step);
                    }
                }
                Step::Return(result) => match self.leave(result)? {
                    true => (steps, next) = (&self.frame.code.steps, self.frame.step + 1),
                    false => return Ok(()),
                },
                ref step => self.perform(step, host)?,
            }
        }
    }

    /// Makes an edge's copies, all at once, and gives the step that it leads to.
    #[inline(always)]
    pub(super) fn follow(&mut self, edge: u32) -> Result<u32, Stop> {
        let edge = &self.frame.code.edges[edge as usize];
        self.spend(edge.cost)?;
        match edge.moves[..] {
            [] => {}
            [(to, from)] => self.set(to, self.get(from)),
            ref moves => {
                self.scratch.clear();
                moves.iter().for_each(|&(_, from)| self.scratch.push(self.get(from)));
                moves.iter().enumerate().for_each(|(index, &(to, _))| self.set(to, self.scratch[index]));
            }
        }
        Ok(edge.target)
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, instructions: u32) -> Result<(), Stop> {
        self.counters.instructions += u64::from(instructions);
        let is_interrupted = self.options.interrupted.load(std::sync::atomic::Ordering::Relaxed);
        if self.counters.instructions > self.options.fuel || is_interrupted { Err(Stop::OutOfFuel) } else { Ok(()) }
    }

    /// Work on a range of memory costs fuel by its size, or a few instructions could take any time.
    pub(super) fn spend_on_bytes(&mut self, bytes: u64) -> Result<(), Stop> {
        const BYTES_PER_INSTRUCTION: u64 = 64;
        self.spend((bytes / BYTES_PER_INSTRUCTION) as u32)
    }

    /// Executes a step that goes on to the next.
    #[inline(always)]
    fn perform(&mut self, step: &Step, host: &mut dyn Host) -> Result<(), Stop> {
        match *step {
            Step::Copy { to, from } => {
                (0..from.count).for_each(|index| self.set(to.plus(index), self.get(from.first.plus(index))));
            }
            Step::Binary(op, width, Lane { to, left, right }) => {
                let result = self.binary(op, width.into(), left, right)?;
                self.set(to, result);
            }
            Step::CompareInts(predicate, width, lane) => self.compute(lane, |left, right| {
                Some(arithmetic::compare_ints(predicate, width.into(), left, right).into())
            }),
            Step::CompareFloats(predicate, width, lane) => self.compute(lane, |left, right| {
                Some(arithmetic::compare_floats(predicate, width.into(), left, right).into())
            }),
            Step::Math(intrinsic, [from, into], Lane { to, left, right }, third) => {
                use Intrinsic::{Ceil, Fabs, Floor, MaxNum, MinNum};
                let words = [left, right, third].map(|operand| self.get(operand));
                let keeps_nans = matches!(intrinsic, Fabs | Floor | Ceil | MinNum | MaxNum);
                let makes_nans = matches!(intrinsic, sidle_ir::float_intrinsic!()) && !keeps_nans;
                let bits = arithmetic::intrinsic(intrinsic, from.into(), into.into(), words.map(Word::bits));
                let bits =
                    bits.map(|bits| if makes_nans { self.program.choices.float(bits, into.into()) } else { bits });
                self.set(to, Word::computed(Word::computed(words[0], words[1], bits), words[2], bits));
            }
            Step::ComparePointers(predicate, lane) => self.compare_pointers(predicate, lane)?,
            Step::Cast(op, [from, into], Lane { to, left, .. }) => {
                let word =
                    if op == CastOp::PtrToInt { self.address_as_number(self.usable(left)?) } else { self.get(left) };
                self.set(to, Word::computed(word, word, arithmetic::cast(op, from.into(), into.into(), word.bits)));
            }
            Step::ToPointer(scalar, Lane { to, left, .. }) => {
                self.set(to, self.number_as_pointer(self.get(left), scalar))
            }
            Step::FromPlainPointer(width, Lane { to, left, .. }) => {
                let word = self.last_address(self.get(left));
                self.set(
                    to,
                    Word::computed(word, word, arithmetic::cast(CastOp::PtrToInt, 64, width.into(), word.bits)),
                );
            }
            Step::Repack { to, to_width, from, scalar } => self.repack(to, to_width.into(), from, scalar),
            Step::Select { to, condition, if_true, if_false } => {
                let condition = self.get(condition);
                let chosen = self.get(if condition.bits != 0 { if_true } else { if_false });
                self.set(to, if condition.is_defined() { chosen } else { condition });
            }
            Step::Freeze(width, Lane { to, left, .. }) => {
                let (word, frozen) = (self.get(left), Word::plain(self.program.choices.frozen(width.into())));
                self.counters.unspecified_results += u64::from(!word.is_defined());
                self.set(to, if word.is_defined() { word } else { frozen });
            }
            Step::Offset(bytes, Lane { to, left, .. }) => self.set(to, self.get(left).offset_by(bytes)),
            Step::Index(scale, width, Lane { to, left, right }) => {
                let index = self.get(right);
                let moved = self.get(left).offset_by(signed(index.bits, width.into()).wrapping_mul(scale));
                self.set(to, if index.is_defined() { moved } else { index });
            }
            Step::ExtractLane { to, vector, index } => {
                self.set(to, self.lane(vector, index).map_or(Word::POISON, |lane| self.get(lane)));
            }
            Step::InsertLane { vector, element, index } => match self.lane(vector, index) {
                Some(lane) => self.set(lane, self.get(element)),
                None => vector.operands().for_each(|lane| self.set(lane, Word::POISON)),
            },
            Step::Alloca { to, count, element } => {
                let pointer = self.alloca(self.defined(count)?.bits, element)?;
                self.set(to, pointer);
            }
            Step::SaveStack(to) => self.set(to, Word::plain(self.allocas.len() as u64)),
            Step::RestoreStack(saved) => {
                self.release_allocas(self.defined(saved)?.bits.max(self.frame.outer_allocas.into()) as usize);
            }
            Step::CopyArgument { parameter, ty } => self.copy_argument(parameter, ty, host)?,
            Step::Load(to, place) => self.load(to, place, host)?,
            Step::Store(value, place) => self.store(value, place, host)?,
            Step::Relocate(marker, lane) => self.relocate(marker, lane)?,
            Step::Assume(condition) if self.defined(condition)?.bits != 0 => {}
            Step::Assume(_) | Step::Unreachable => return Err(self.fault(Misuse::Unreachable, None)),
            Step::Unsupported(what) => return Err(Stop::Unsupported(what.into())),
            Step::Jump(_) | Step::Branch { .. } | Step::Switch { .. } | Step::Call(_) | Step::Return(_) => {
                unreachable!("`execute` transfers control")
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn compute(&mut self, Lane { to, left, right }: Lane, apply: impl FnOnce(u64, u64) -> Option<u64>) {
        let (left, right) = (self.get(left), self.get(right));
        self.set(to, Word::computed(left, right, apply(left.bits, right.bits)));
    }

    #[inline(always)]
    fn binary(&mut self, op: BinaryOp, width: u32, left: Operand, right: Operand) -> Result<Word, Stop> {
        let (first, second) = (self.get(left), if op.is_division() { self.defined(right)? } else { self.get(right) });
        let bits = arithmetic::binary(op, width, first.bits, second.bits);
        let bits = bits.map_err(|misuse| self.fault(misuse, Some(right)))?;
        let result = Word::computed(first, second, bits);
        let masks_unwritten = || result.origin == special::UNWRITTEN && right.is_constant() && second.is_defined();
        Ok(match op {
            _ if op.is_float() => Word { bits: self.program.choices.float(result.bits, width), ..result },
            // A bit field is first set by masking its neighbours, which may never have been written.
            BinaryOp::And | BinaryOp::Or if masks_unwritten() => {
                self.counters.unspecified_results += 1;
                Word::plain(result.bits)
            }
            _ => result,
        })
    }

    /// Cuts the bits of consecutive `scalar`s into the lanes of `to`.
    fn repack(&mut self, to: Span, to_width: u32, from: Operand, scalar: Scalar) {
        let (width, is_float) =
            (scalar.bits(), matches!(scalar, Scalar::Float(_)) && arithmetic::is_computable(scalar));
        for (lane, slot) in (0..).zip(to.operands()) {
            let (mut result, mut filled) = (Word::ZERO, 0);
            while filled < to_width {
                let position = lane * to_width + filled;
                let (source, skipped) = (self.get(from.plus(position / width)), position % width);
                self.counters.unspecified_results +=
                    u64::from(is_float && arithmetic::read_float(source.bits, width).is_nan());
                let bits = arithmetic::truncate(result.bits | source.bits >> skipped << filled, to_width);
                result = Word::computed(result, source, Some(bits));
                filled += width - skipped;
            }
            self.set(slot, result);
        }
    }

    fn lane(&self, vector: Span, index: Operand) -> Option<Operand> {
        let index = self.get(index);
        (index.is_defined() && index.bits < vector.count.into()).then(|| vector.first.plus(index.bits as u32))
    }
}
