//! Gives each wide value its limbs, and puts it together again only for an instruction that stays.

use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, split_edge};
use sidle_ir::{Access, BinaryOp, Block, CastOp, Constant, Function, IntPredicate, Op, Scalar, Type, Value};

use super::MAX_PRODUCT_BITS;
use super::limbs::Limbs;
use crate::expand::Sequence;
use crate::expand::vectors::lanes_of;

/// What takes an instruction's place. A vector has the limbs of each lane in turn.
enum Outcome {
    Limbs(Limbs),
    Narrow(Value),
}

#[derive(Default)]
struct Splitter {
    limbs: FxHashMap<Value, Limbs>,
    narrow: Substitution,
}

/// Every block must be reachable.
pub fn split(function: &mut Function) {
    give_invokes_own_edges(function);
    let (mut splitter, mut phis) = (Splitter::default(), Vec::new());
    for &block in Cfg::new(function).reverse_postorder() {
        for current in std::mem::take(&mut function[block].instructions) {
            let sequence = &mut Sequence { function, current, block };
            if splitter.split(sequence) {
                function[current].block = None.into();
                phis.extend(function[current].is_phi().then_some(current));
            } else {
                function[block].instructions.push(current);
            }
        }
    }
    for phi in phis {
        for (from, input) in function[phi].incoming().collect::<Vec<_>>() {
            let inputs = splitter.limbs_at_end(function, from, input);
            splitter.limbs[&phi].iter().zip(inputs).for_each(|(&limb, input)| function[limb].operands.push(input));
        }
    }
    splitter.narrow.apply(function);
    // The unused limbs of a product would cost the optimiser time, and a phi's would stay at `-O0`.
    sidle_ir::edit::remove_unneeded(function, |function, value| {
        function[value].effect() != sidle_ir::Effect::Speculatable
    });
}

/// A phi takes its input apart before the edge, where the result of an `invoke` does not exist yet.
fn give_invokes_own_edges(function: &mut Function) {
    for block in function.layout.clone() {
        let exit = &function[function.terminator(block)];
        if let Some(&next) = exit.blocks.first().filter(|&&next| exit.ty.is_wide() && !function.phis(next).is_empty()) {
            split_edge(function, block, next);
        }
    }
}

/// The bits in each limb of a value, lane by lane.
fn widths(ty: Type) -> Vec<i64> {
    let limbs: Vec<i64> = ty.lane().into_iter().flat_map(Scalar::limbs).map(|limb| limb.bits().into()).collect();
    limbs.repeat(lanes_of(ty).map_or(1, |(_, lanes)| lanes))
}

/// Each 8 bytes that a value takes in memory, and then the rest.
fn widths_in_memory(ty: Type) -> Vec<i64> {
    let bits: i64 = widths(ty).iter().sum();
    (0..bits).step_by(64).map(|start| (bits - start).min(64)).collect()
}

/// Whether a value of this type has limbs, or lanes that can be taken for them.
fn can_split(ty: Type) -> bool {
    let is_fixed = matches!(ty, Type::Scalar(_)) || lanes_of(ty).is_some();
    let fits =
        |lane: Scalar| lane.bits() <= 64 || lane.is_wide() && lane.bits().next_multiple_of(64) <= u16::MAX.into();
    is_fixed && ty.lane().is_some_and(fits) && widths(ty).len() <= sidle_abi::MAX_EXTRA_WORDS
}

impl Splitter {
    /// Returns whether the current instruction goes.
    fn split(&mut self, sequence: &mut Sequence) -> bool {
        let current = sequence.current;
        let data = &sequence.function[current];
        let types = data.operands.iter().map(|&operand| sequence.type_of(operand)).chain([data.ty]);
        if !types.clone().any(Type::is_wide) {
            return false;
        }
        let is_splittable = types.clone().all(|ty| ty.lane().is_none() || can_split(ty));
        let operands: Vec<Value> = data.operands.iter().map(|&operand| self.narrow.resolve(operand)).collect();
        match is_splittable.then(|| self.replacement(sequence, &operands)).flatten() {
            Some(Outcome::Limbs(limbs)) => _ = self.limbs.insert(current, limbs),
            Some(Outcome::Narrow(value)) => self.narrow.replace(current, value),
            None => {
                for (position, operand) in operands.into_iter().enumerate() {
                    if let Some(limbs) = self.limbs.get(&operand) {
                        let whole = sequence.join_words(limbs, sequence.type_of(operand));
                        sequence.function[current].operands[position] = whole;
                    }
                }
                return false;
            }
        }
        true
    }

    /// The limbs of a wide value, or the lanes of a narrow one as words.
    fn limbs(&self, sequence: &mut Sequence, value: Value) -> Limbs {
        let ty = sequence.type_of(value);
        match self.limbs.get(&value).cloned().or_else(|| constant_limbs(sequence, value)) {
            Some(limbs) => limbs,
            None if ty.is_wide() => sequence.words_of(value),
            None => (sequence.lanes(value).into_iter())
                .map(|lane| {
                    let bits = sequence.bits_of(lane);
                    sequence.fold_resize(bits, Type::I64, false)
                })
                .collect(),
        }
    }

    fn limbs_at_end(&self, function: &mut Function, block: Block, value: Value) -> Limbs {
        let current = function[block].instructions.pop().expect("a block has a terminator");
        let limbs = self.limbs(&mut Sequence { function, current, block }, value);
        function[block].instructions.push(current);
        limbs
    }

    fn replacement(&self, sequence: &mut Sequence, operands: &[Value]) -> Option<Outcome> {
        let data = sequence.function[sequence.current].clone();
        let bits = operands.first().map_or(0, |&first| sequence.width(first));
        let mut limbs = |position: usize| self.limbs(sequence, operands[position]);
        Some(Outcome::Limbs(match data.op {
            Op::Phi => {
                let phi = |_| sequence.push_with_blocks(Op::Phi, Type::I64, &[], &data.blocks);
                widths(data.ty).iter().map(phi).collect()
            }
            Op::Binary(op) if op.is_division() || op == BinaryOp::Mul && bits > 2 * MAX_PRODUCT_BITS => return None,
            Op::Binary(op) => {
                let (left, right) = (limbs(0), limbs(1));
                sequence.binary_on_limbs(op, &left, &right, bits)
            }
            Op::IntCompare(predicate) => {
                let (left, right) = (limbs(0), limbs(1));
                return Some(Outcome::Narrow(sequence.compare_limbs(predicate, &left, &right, bits)));
            }
            Op::Select => {
                let (if_true, if_false) = (limbs(1), limbs(2));
                sequence.select_limbs(operands[0], &if_true, &if_false)
            }
            Op::Freeze => {
                let frozen = limbs(0).into_iter().map(|limb| sequence.push(Op::Freeze, Type::I64, &[limb]));
                let frozen: Limbs = frozen.collect();
                frozen
                    .into_iter()
                    .zip(widths(data.ty))
                    .flat_map(|(limb, bits)| sequence.clear_unused(vec![limb], bits))
                    .collect()
            }
            Op::Cast(op) => return self.cast(sequence, op, operands[0], data.ty),
            Op::ExtractElement | Op::InsertElement | Op::Shuffle { .. } => {
                self.move_lanes(sequence, &data.op, operands)
            }
            Op::Load(access) if access.ordering.is_none() => sequence.load_limbs(data.ty, operands[0], access),
            Op::Store(access) if access.ordering.is_none() => {
                let stored = limbs(0);
                sequence.store_limbs(sequence.type_of(operands[0]), &stored, operands[1], access);
                Limbs::new()
            }
            _ => return None,
        }))
    }

    fn cast(&self, sequence: &mut Sequence, op: CastOp, operand: Value, ty: Type) -> Option<Outcome> {
        let (from, count) = (sequence.type_of(operand), widths(ty).len());
        let (mut limbs, fill) = match op {
            CastOp::Bitcast => {
                let pieces: Vec<_> = self.limbs(sequence, operand).into_iter().zip(widths(from)).collect();
                let limbs = sequence.regroup(&pieces, &widths(ty));
                return Some(sequence.outcome(limbs, ty));
            }
            CastOp::Trunc if !ty.is_wide() => {
                let lowest = self.limbs(sequence, operand)[0];
                return Some(sequence.outcome(vec![lowest], ty));
            }
            CastOp::Trunc | CastOp::ZExt => (self.limbs(sequence, operand), sequence.word(0)),
            CastOp::SExt if !from.is_wide() => {
                let word = sequence.fold_resize(operand, Type::I64, true);
                sequence.extend_sign(&[word], 64)
            }
            CastOp::SExt => {
                let limbs = self.limbs(sequence, operand);
                sequence.extend_sign(&limbs, sequence.width(operand))
            }
            _ => return None,
        };
        limbs.resize(count, fill);
        let bits = sequence.width(sequence.current);
        Some(Outcome::Limbs(if op == CastOp::ZExt { limbs } else { sequence.clear_unused(limbs, bits) }))
    }

    fn move_lanes(&self, sequence: &mut Sequence, op: &Op, operands: &[Value]) -> Limbs {
        let count = sequence.type_of(operands[0]).lane().map_or(1, |lane| lane.limbs().len());
        let (first, index) = (self.limbs(sequence, operands[0]), operands[operands.len() - 1]);
        let second =
            if *op == Op::ExtractElement { first[..count].to_vec() } else { self.limbs(sequence, operands[1]) };
        if let Op::Shuffle { mask } = op {
            let both = [first, second].concat();
            return mask
                .iter()
                .flat_map(|lane| &both[lane.unwrap_or(0) as usize * count..][..count])
                .copied()
                .collect();
        }
        let index = sequence.fold_resize(index, Type::I64, false);
        let mut choose = |at: usize, if_so: &[Value], otherwise: &[Value]| {
            let at = sequence.word(at as i64);
            let is_there = sequence.fold_comparison(IntPredicate::Eq, index, at);
            sequence.select_limbs(is_there, if_so, otherwise)
        };
        let lanes = first.chunks(count).enumerate();
        match op {
            Op::ExtractElement => lanes.fold(second, |found, (at, lane)| choose(at, lane, &found)),
            _ => lanes.flat_map(|(at, lane)| choose(at, &second, lane)).collect(),
        }
    }
}

fn constant_limbs(sequence: &mut Sequence, value: Value) -> Option<Limbs> {
    let (ty, constant) = (sequence.type_of(value), sequence.function.as_constant(value)?.clone());
    let (lane, mut limbs) = (ty.lane()?, Limbs::new());
    for index in 0..lanes_of(ty).map_or(1, |(_, lanes)| lanes) {
        let scalar = if ty.is_vector() { constant.member(index, Type::Scalar(lane))? } else { constant.clone() };
        let words = scalar.words(lane)?.into_iter().map(|word| match scalar {
            Constant::Undef | Constant::Poison => scalar.clone(),
            _ => Constant::Int(word as i64),
        });
        limbs.extend(words.map(|word| sequence.function.constant(Type::I64, word)));
    }
    Some(limbs)
}

impl Sequence<'_> {
    fn outcome(&mut self, limbs: Limbs, ty: Type) -> Outcome {
        let lane = ty.lane().expect("only numbers are split");
        if lane.is_wide() {
            return Outcome::Limbs(limbs);
        }
        let narrow = |word| {
            let bits = self.fold_resize(word, Type::int(lane.bits() as u16), false);
            self.cast(CastOp::Bitcast, bits, Type::Scalar(lane))
        };
        let lanes: Vec<Value> = limbs.into_iter().map(narrow).collect();
        Outcome::Narrow(self.vector(ty, &lanes).unwrap_or(lanes[0]))
    }

    fn select_limbs(&mut self, condition: Value, if_true: &[Value], if_false: &[Value]) -> Limbs {
        if_true
            .iter()
            .zip(if_false)
            .map(|(&if_true, &if_false)| self.fold_select(condition, if_true, if_false))
            .collect()
    }

    /// Where a value's word at `index` lies, and how it is accessed.
    fn word_in_memory(&mut self, pointer: Value, index: usize, whole: Access) -> (Value, Access) {
        let (bytes, align_log2) = (self.word(8 * index as i64), whole.align_log2.map(|stated| stated.min(3)));
        (if index == 0 { pointer } else { self.offset(pointer, bytes) }, Access { align_log2, ..whole })
    }

    fn load_limbs(&mut self, ty: Type, pointer: Value, access: Access) -> Limbs {
        let load = |(index, bits): (usize, i64)| {
            let (pointer, access) = self.word_in_memory(pointer, index, access);
            let loaded = self.push(Op::Load(access), Type::int(bits as u16), &[pointer]);
            (self.resize(loaded, Type::I64, false), bits)
        };
        let pieces: Vec<_> = widths_in_memory(ty).into_iter().enumerate().map(load).collect();
        self.regroup(&pieces, &widths(ty))
    }

    fn store_limbs(&mut self, ty: Type, limbs: &[Value], pointer: Value, access: Access) {
        let (pieces, stored): (Vec<_>, _) = (limbs.iter().copied().zip(widths(ty)).collect(), widths_in_memory(ty));
        for (index, (word, bits)) in self.regroup(&pieces, &stored).into_iter().zip(stored).enumerate() {
            let ((pointer, access), word) =
                (self.word_in_memory(pointer, index, access), self.fold_resize(word, Type::int(bits as u16), false));
            self.push(Op::Store(access), Type::Void, &[word, pointer]);
        }
    }
}
