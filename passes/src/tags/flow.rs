//! The tags of a whole function: from definitions, through phis, and from the tests that dominate each use.
//!
//! It is optimistic, so a counter that starts as a tagged integer and gains an even number stays one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::{BinaryOp, Block, CastOp, Constant, Function, IntPredicate, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Tag, has_tag, made_from};

/// How many sweeps may assume that a loop keeps a tag. After those, no phi of a loop has one.
const MAX_HOPEFUL_SWEEPS: usize = 8;
/// How many parts of one condition are looked at, and how many of the latest tests of one value.
const MAX_FACTS: usize = 12;
/// How many casts and relocates are looked through.
const MAX_CHAIN: usize = 8;

pub struct KnownTags {
    dominators: Dominators,
    /// What each instruction's result has wherever it is used.
    defined: SecondaryMap<Value, Option<Tag>>,
    /// What a value has wherever a block dominates, in the preorder of those blocks.
    tested: FxHashMap<Value, Vec<(Block, Tag)>>,
}

impl KnownTags {
    /// Whether the function turns references into integers, or back.
    pub fn matter_in(function: &Function) -> bool {
        function.instructions().map(|value| &function[value]).any(|data| match data.op {
            Op::Cast(CastOp::IntToPtr) => data.ty == Type::REF,
            Op::Cast(CastOp::PtrToInt) => function[data.operands[0]].ty == Type::REF,
            Op::Gep { .. } => data.ty == Type::REF && function.as_constant(data.operands[0]) == Some(&Constant::NULL),
            _ => false,
        })
    }

    pub fn new(function: &Function, cfg: &Cfg) -> KnownTags {
        let (defined, mut tested) = (SecondaryMap::new(), FxHashMap::<Value, Vec<_>>::default());
        let dominators = Dominators::new(cfg);
        for &block in dominators.preorder() {
            let mut entries = cfg.predecessors(block).iter().filter(|&&from| !dominators.dominates(block, from));
            if let (Some(&from), None) = (entries.next(), entries.next()) {
                for (value, tag) in tags_on_edge(function, from, block) {
                    tested.entry(original(function, value)).or_default().push((block, tag));
                }
            }
        }
        let mut tags = KnownTags { dominators, defined, tested };
        let mut sweeps = 0;
        while tags.sweep(function, cfg, sweeps < MAX_HOPEFUL_SWEEPS) && cfg.has_cycle() {
            sweeps += 1;
        }
        tags
    }

    /// The tag of a value that is used in `block`.
    pub fn at(&self, function: &Function, value: Value, block: Block) -> Tag {
        let own = self.defined[value].unwrap_or_else(|| Tag::computed(function, value, |_| Tag::default()));
        let tests = self.tested.get(&original(function, value)).map_or(&[][..], Vec::as_slice);
        let start = |block: Block| self.dominators.subtree(block).start;
        let earlier = tests[..tests.partition_point(|&(test, _)| start(test) <= start(block))].iter().rev();
        // The first test is the likeliest to dominate, since it made the later ones needless.
        let holding = earlier.take(MAX_FACTS).chain(tests.first());
        holding.filter(|&&(test, _)| self.dominators.dominates(test, block)).fold(own, |all, &(_, tag)| all.both(tag))
    }

    /// Returns whether a tag has changed. Each can only lose what it knew.
    fn sweep(&mut self, function: &Function, cfg: &Cfg, is_hopeful: bool) -> bool {
        let mut has_changed = false;
        for value in cfg.instructions(function).filter(|&value| has_tag(function[value].ty)) {
            let block = function[value].block.unwrap();
            let tag = match function[value].op {
                Op::Phi if !is_hopeful && cfg.heads_cycle(block) => Tag::default(),
                Op::Phi => {
                    let is_ready = |&(from, input): &(Block, Value)| {
                        cfg.is_reachable(from) && (function[input].block.is_none() || self.defined[input].is_some())
                    };
                    let on_edge = |(from, input)| {
                        let tests = tags_on_edge(function, from, block).into_iter();
                        let own = tests.filter(|&(tested, _)| original(function, tested) == original(function, input));
                        own.fold(self.at(function, input, from), |all, (_, tag)| all.both(tag))
                    };
                    function[value].incoming().filter(is_ready).map(on_edge).reduce(Tag::either).unwrap_or_default()
                }
                _ if let Some(old) = function.relocated(cfg, value) => self.at(function, old, block),
                _ => Tag::computed(function, value, |operand| self.at(function, operand, block)),
            };
            let tag = Some(self.defined[value].map_or(tag, |earlier| earlier.either(tag)));
            has_changed |= std::mem::replace(&mut self.defined[value], tag) != tag;
        }
        has_changed
    }
}

/// The value that this one has its low bits from.
fn original(function: &Function, value: Value) -> Value {
    let source = |&value: &Value| match function[value].op {
        Op::Cast(CastOp::PtrToInt | CastOp::Trunc) => {
            Some(function[value].operands[0]).filter(|&from| has_tag(function[from].ty) && has_tag(function[value].ty))
        }
        _ => made_from(function, value).or_else(|| Some(function.relocated_pair(value)?.1)),
    };
    std::iter::successors(Some(value), source).take(MAX_CHAIN).last().unwrap_or(value)
}

/// What the test at the end of `from` shows, if control goes on to `to`.
fn tags_on_edge(function: &Function, from: Block, to: Block) -> SmallVec<[(Value, Tag); 4]> {
    let (exit, mut found) = (&function[function.terminator(from)], SmallVec::new());
    // Each is a value, a mask, and the bits that the value has there.
    let mut pending: SmallVec<[(Value, i64, i64); 4]> = match exit.op {
        Op::Branch if exit.blocks[0] != exit.blocks[1] => {
            smallvec![(exit.operands[0], 1, (exit.blocks[0] == to).into())]
        }
        Op::Switch if exit.blocks.len() <= MAX_FACTS && exit.blocks[0] != to => {
            let mut cases = exit.incoming().filter(|&(target, _)| target == to).map(|(_, case)| function.as_int(case));
            let only = cases.next().flatten().filter(|_| cases.next().is_none());
            only.map(|case| (exit.operands[0], -1, case)).into_iter().collect()
        }
        _ => return found,
    };
    for _ in 0..MAX_FACTS {
        let Some((value, mask, bits)) = pending.pop() else { break };
        let (data, tag) = (&function[value], Tag::under(mask, bits));
        if has_tag(data.ty) && tag != Tag::default() && function.as_constant(value).is_none() {
            found.push((value, tag));
        }
        let constant = |position: usize| match function.as_constant(data.operands[position]) {
            Some(&(Constant::Int(bits) | Constant::Address { symbol: None, offset: bits })) => Some(bits),
            _ => None,
        };
        match (&data.op, &data.operands[..]) {
            (&Op::IntCompare(predicate @ (IntPredicate::Eq | IntPredicate::Ne)), &[left, _]) if mask & 1 == 1 => {
                let one_bit =
                    function.with_constant(left, BinaryOp::And).map(|(_, bit)| bit).filter(|bit| bit.count_ones() == 1);
                match (constant(1), one_bit) {
                    (Some(other), _) if (predicate == IntPredicate::Eq) == (bits & 1 == 1) => {
                        pending.push((left, -1, other))
                    }
                    (Some(other), Some(bit)) if other & !bit == 0 => pending.push((left, bit, !other)),
                    _ => {}
                }
            }
            (Op::Binary(BinaryOp::And), &[left, right]) => match constant(1) {
                Some(kept) => pending.push((left, mask & kept, bits)),
                None => pending.extend([left, right].map(|side| (side, mask & bits, -1))),
            },
            (Op::Binary(BinaryOp::Or), &[left, right]) => {
                pending.extend([left, right].map(|side| (side, mask & !bits, 0)))
            }
            (Op::Binary(BinaryOp::Xor), &[left, _]) => {
                pending.extend(constant(1).map(|flipped| (left, mask, bits ^ flipped)))
            }
            // `a && b` that holds, and `a || b` that does not.
            (Op::Select, &[test, chosen, other]) if data.ty == Type::I1 && mask & 1 == 1 => {
                let is_ruled_out = |position| constant(position).is_some_and(|known| (known ^ bits) & 1 == 1);
                match (is_ruled_out(1), is_ruled_out(2)) {
                    (_, true) => pending.extend([(test, 1, 1), (chosen, 1, bits)]),
                    (true, _) => pending.extend([(test, 1, 0), (other, 1, bits)]),
                    _ => {}
                }
            }
            (Op::Cast(CastOp::Trunc | CastOp::PtrToInt), &[wide]) if let Some(width @ ..=3) = data.ty.int_bits() => {
                pending.push((wide, mask & !(-1 << width), bits));
            }
            _ => {}
        }
    }
    found
}
