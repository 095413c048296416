//! Follows each `ptrtoint` of a reference forward, to find how each value made from it depends on where its object is.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::{BinaryOp, CastOp, Effect, Function, Intrinsic, Op, Type, Types, Value};

use super::{Uses, takes_address};
use crate::statepoints::offsets::constant_step;
use crate::statepoints::provenance::Provenance;
use crate::word::{WORD, clears_only_tag};

/// What a smaller mask leaves of an address is a tag or an index.
const MIN_ADDRESS_MASK: i64 = u32::MAX as i64;

pub type Classes = FxHashMap<Value, Address>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    /// What the value gains when its object moves up by a word; `None` if that varies, as it does for a hash.
    pub rate: Option<i64>,
    pub offset: Offset,
    pub evidence: Evidence,
    /// What stands for the object, if that is the same on all paths.
    pub object: Option<Value>,
    /// The `ptrtoint` that it comes from, if that is the same on all paths.
    pub cast: Option<Value>,
    /// The operand that it has its object from; for a `ptrtoint`, the reference. A phi or select names itself.
    pub source: Value,
}

/// Where an address lies in its object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offset {
    Known(i64),
    /// At the start, since any tag has been masked off.
    Untagged,
    /// Wherever a derived pointer pointed.
    Derived,
    /// Wherever an `inttoptr` pointed, which may be the start.
    Cast,
    Unknown,
}

/// How plainly the input shows that the reference is an object, and no immediate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It is shifted as a signed number is to lose its tag, and is not used as a pointer.
    Number,
    None,
    /// It is used as a pointer on some path.
    Likely,
    Accessed,
    Allocated,
}

impl Address {
    /// Whether its low bits are known to make it an immediate.
    pub fn is_tagged(&self) -> bool {
        matches!(self.offset, Offset::Known(offset) if offset % WORD != 0)
    }

    /// Whether it is a pointer's own bits, with at most a whole number of words added or a tag taken off.
    pub fn is_pointer(&self) -> bool {
        self.rate == Some(WORD) && self.offset != Offset::Unknown && !self.is_tagged()
    }

    fn at_rate(self, rate: impl FnOnce(i64) -> Option<i64>) -> Address {
        Address { rate: self.rate.and_then(rate), offset: Offset::Unknown, ..self }
    }

    fn moved(self, to: impl FnOnce(i64) -> Option<i64>) -> Address {
        let Offset::Known(offset) = self.offset else { return Address { offset: Offset::Unknown, ..self } };
        Address { offset: to(offset).map_or(Offset::Unknown, Offset::Known), ..self }
    }

    /// Whether this is taken for a plain number when it meets `other`, as an index is when it meets an array.
    fn yields_to(&self, other: &Address) -> bool {
        self.evidence == Evidence::Number
            && other.evidence > Evidence::Number
            && (self.rate != other.rate || other.rate == Some(WORD))
    }

    fn join(self, other: Address) -> Address {
        let rate = match (self.yields_to(&other), other.yields_to(&self)) {
            (true, _) => other.rate,
            (_, true) => self.rate,
            _ => self.rate.filter(|_| self.rate == other.rate),
        };
        let (least, most) = (self.evidence.min(other.evidence), self.evidence.max(other.evidence));
        Address {
            rate,
            offset: if self.offset == other.offset { self.offset } else { Offset::Unknown },
            evidence: least.max(most.min(Evidence::Likely)),
            object: self.object.filter(|_| self.object == other.object),
            cast: self.cast.filter(|_| self.cast == other.cast),
            source: self.source,
        }
    }
}

/// Optimistic: a phi ignores the inputs that are still to come, and can only lose what it knew, which bounds the work.
pub fn classify(types: &Types, function: &Function, cfg: &Cfg, provenance: &Provenance, uses: &Uses) -> Classes {
    let order: Vec<Value> = cfg.instructions(function).filter(|&value| may_hold_address(function[value].ty)).collect();
    let mut users: SecondaryMap<Value, Vec<usize>> = SecondaryMap::new();
    for (rank, &user) in order.iter().enumerate() {
        function[user].operands.iter().for_each(|&operand| users[operand].push(rank));
    }
    let (classes, visited) = Default::default();
    let mut classifier = Classifier { types, function, provenance, uses, classes, visited };
    let mut pending: BTreeSet<usize> = (0..order.len()).collect();
    while let Some(value) = pending.pop_first().map(|rank| order[rank]) {
        let class = classifier.evaluate(value).filter(|class| class.rate != Some(0));
        let old = match class {
            Some(class) => classifier.classes.insert(value, class),
            None => classifier.classes.remove(&value),
        };
        if classifier.visited.insert(value) || old != class {
            pending.extend(&users[value]);
        }
    }
    classifier.classes
}

fn may_hold_address(ty: Type) -> bool {
    ty.lane().is_some() && !ty.is_relocatable()
}

struct Classifier<'a> {
    types: &'a Types,
    function: &'a Function,
    provenance: &'a Provenance,
    uses: &'a Uses,
    classes: Classes,
    visited: EntitySet<Value>,
}

impl Classifier<'_> {
    fn of(&self, operand: Value) -> Option<Address> {
        self.classes.get(&operand).map(|&class| Address { source: operand, ..class })
    }

    fn evaluate(&self, value: Value) -> Option<Address> {
        let (function, data) = (self.function, &self.function[value]);
        let class = match data.op {
            _ if takes_address(function, value) => self.taken(value)?,
            Op::Phi | Op::Select => return self.merged(value),
            _ => self.computed(value)?,
        };
        Some(match data.ty.int_bits() {
            _ if matches!(data.ty, Type::I64 | Type::PTR) => class,
            Some(bits @ ..64) if !data.ty.is_vector() => class.at_rate(|rate| Some(rate << (64 - bits) >> (64 - bits))),
            _ => class.at_rate(|_| None),
        })
    }

    fn taken(&self, cast: Value) -> Option<Address> {
        let (function, pointer) = (self.function, self.function[cast].operands[0]);
        if !self.provenance.is_movable(function, pointer) {
            return None;
        }
        // A tag hides nothing: the bits are still the address.
        if function[pointer].op == Op::Cast(CastOp::IntToPtr)
            && !self.uses.is_from_cast(pointer)
            && let Some(tagged) = self.of(function[pointer].operands[0]).filter(Address::is_tagged)
        {
            return Some(tagged);
        }
        let (source, offset) =
            self.provenance.chains.get(pointer).map_or((pointer, 0), |chain| (chain.root, chain.offset));
        let offset = match self.provenance.is_derived(source) {
            true => Offset::Derived,
            false if self.uses.is_from_cast(source) => Offset::Cast,
            false => Offset::Known(offset),
        };
        let object = self.uses.object_of(pointer);
        let evidence = self.uses.evidence(function, object, function[cast].block.unwrap());
        Some(Address { rate: Some(WORD), offset, evidence, object: Some(object), cast: Some(cast), source })
    }

    fn merged(&self, value: Value) -> Option<Address> {
        let function = self.function;
        let is_ready = |&&input: &&Value| function[input].block.is_none() || self.visited.contains(input);
        let ready = || function[value].inputs().iter().filter(is_ready);
        let earlier = self.of(value).filter(|_| function[value].is_phi());
        let mut class = earlier.into_iter().chain(ready().filter_map(|&input| self.of(input))).reduce(Address::join)?;
        if ready().any(|&input| self.of(input).is_none()) {
            let evidence = class.evidence.min(Evidence::None);
            class = class.join(Address { offset: Offset::Unknown, evidence, object: None, cast: None, ..class });
        }
        Some(Address { source: value, ..class })
    }

    fn computed(&self, value: Value) -> Option<Address> {
        let (function, data) = (self.function, &self.function[value]);
        let first = data.operands.iter().find_map(|&operand| self.of(operand))?;
        if function[first.source].ty.is_vector() && !data.ty.is_vector() {
            return None;
        }
        let is_whole = matches!(function[first.source].ty, Type::I64 | Type::PTR);
        Some(match data.op {
            Op::Binary(op) => return self.binary(op, data.operands[0], data.operands[1]),
            Op::Freeze | Op::Cast(CastOp::Trunc) => first,
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast) if is_whole => first,
            Op::Gep { .. } if first.source == data.operands[0] => {
                first.moved(|offset| Some(offset.wrapping_add(constant_step(self.types, function, value)?)))
            }
            Op::Call(_) if picks_extreme(data.intrinsic()) => {
                let pair = self.of(data.operands[0]).zip(self.of(data.operands[1])).filter(|_| is_whole);
                pair.map_or(first.at_rate(|_| None), |(left, right)| left.join(right).at_rate(Some))
            }
            // These give what memory, a callee or an aggregate held, a truth value, or a plain number.
            Op::Call(_) => return None,
            _ if data.effect() > Effect::MayTrap => return None,
            Op::ExtractValue { .. } | Op::InsertValue { .. } | Op::ExtractElement | Op::Gep { .. } => return None,
            Op::IntCompare(_) | Op::FloatCompare(_) | Op::FloatNegate => return None,
            // Any other result may depend on the address in any way.
            _ => first.at_rate(|_| None),
        })
    }

    fn binary(&self, op: BinaryOp, left: Value, right: Value) -> Option<Address> {
        use BinaryOp::*;
        let (address, other, is_left) = match (self.of(left), self.of(right)) {
            (Some(number), Some(address)) if number.yields_to(&address) => (address, left, false),
            (Some(address), Some(number)) if number.yields_to(&address) => (address, right, true),
            (Some(left), Some(right)) => return combined(op, left, right),
            (Some(address), None) => (address, right, true),
            (None, address) => (address?, left, false),
        };
        let constant = self.function.as_splat_int(other).filter(|_| is_left || op.is_commutative());
        let keeps_low_bits = address.rate.is_some_and(|rate| rate % WORD == 0);
        let is_whole = self.function[left].ty == Type::I64;
        let divided = |by: i64| address.at_rate(|rate| (is_whole && rate > 0 && rate % by == 0).then_some(rate / by));
        Some(match (op, constant) {
            (Add, _) => address.moved(|offset| Some(offset.wrapping_add(constant?))),
            (Sub, _) if is_left => address.moved(|offset| Some(offset.wrapping_sub(constant?))),
            (Sub, _) | (Xor, Some(-1)) => address.at_rate(|rate| Some(rate.wrapping_neg())),
            (Mul, Some(factor)) => address.at_rate(|rate| Some(rate.wrapping_mul(factor))),
            (Shl, Some(count @ 0..64)) => address.at_rate(|rate| Some(rate << count)),
            (AShr, Some(count @ 0..63)) if address.evidence == Evidence::None => {
                Address { evidence: Evidence::Number, ..divided(1 << count) }
            }
            (LShr | AShr, Some(count @ 0..63)) => divided(1 << count),
            (UDiv | SDiv, Some(divisor @ 1..)) => divided(divisor),
            (And, Some(0..MIN_ADDRESS_MASK)) | (URem | SRem, _) => return None,
            (And, Some(mask)) if keeps_low_bits && clears_only_tag(mask) => match address.offset {
                Offset::Known(offset) if offset & mask == 0 => Address { offset: Offset::Untagged, ..address },
                Offset::Known(offset) => address.moved(|_| Some(offset & mask)),
                _ => address,
            },
            (Or, Some(bits @ 0..WORD)) if keeps_low_bits => address.moved(|offset| Some(offset | bits)),
            (Xor, Some(bits @ 0..WORD)) if keeps_low_bits => address.moved(|offset| Some(offset ^ bits)),
            _ => address.at_rate(|_| None),
        })
    }
}

pub fn picks_extreme(intrinsic: Option<Intrinsic>) -> bool {
    matches!(intrinsic, Some(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin | Intrinsic::UMax))
}

/// Two addresses that cancel are taken to be of one object, since no other difference means anything.
fn combined(op: BinaryOp, left: Address, right: Address) -> Option<Address> {
    let cast = left.cast.filter(|_| left.cast == right.cast);
    let (left, right) = (Address { cast, ..left }, Address { cast, ..right });
    let right = match op {
        BinaryOp::Sub | BinaryOp::FSub | BinaryOp::Xor if left.rate == right.rate => return None,
        BinaryOp::Sub => right.at_rate(|rate| Some(rate.wrapping_neg())),
        BinaryOp::Add => right,
        _ => return Some(likelier(left, right).at_rate(|_| None)),
    };
    let sum = left.rate.zip(right.rate).map(|(left, right)| left.wrapping_add(right));
    Some(if sum == Some(0) || (left.object.is_some() && left.object == right.object) {
        left.at_rate(|_| sum)
    } else if left.evidence.min(right.evidence) >= Evidence::Accessed {
        left.at_rate(|_| None)
    } else {
        // The other is an immediate, as an index is in a language that tags its integers.
        likelier(left, right).at_rate(Some)
    })
}

fn likelier(left: Address, right: Address) -> Address {
    std::cmp::max_by_key(right, left, |class| (class.evidence, class.rate == Some(WORD)))
}
