//! Runs a generated function on a heap in which every statepoint moves every object.
//!
//! A reference knows its object, its offset and how many moves it has seen, so a stale use or a wrong base panics.

use std::collections::HashMap;

use sidle_ir::{
    BinaryOp, Block, BundleTag, Callee, CastOp, Constant, Context, Function, Intrinsic, Op, Type, Value, ValueData,
};

use crate::generate::Random;

/// How many coins a run may toss. Every cycle of a generated function tosses one.
const COINS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Int(i64),
    /// Objects up to [`LAST_CONSTANT`] are the integer constants, which never move.
    Reference {
        object: i64,
        offset: i64,
        moves: i64,
    },
    Members(Vec<Datum>),
}

const LAST_CONSTANT: i64 = 1;

/// What the function observed.
pub fn run(context: &Context, function: &Function, seed: u64) -> Vec<Datum> {
    let (values, slots, observed, moved, result) = (HashMap::new(), HashMap::new(), Vec::new(), Vec::new(), None);
    let coins = Random(seed);
    let mut model = Model {
        context,
        function,
        values,
        slots,
        observed,
        moved,
        result,
        coins,
        tossed: 0,
        objects: LAST_CONSTANT,
        moves: 0,
    };
    for &parameter in &function.parameters {
        let object = model.allocate();
        model.values.insert(parameter, object);
    }
    let mut block = function.entry();
    while let Some(next) = model.run_block(block).filter(|_| model.tossed < COINS) {
        let incoming = |&phi: &Value| (phi, model.get(function[phi].incoming_from(block).unwrap()));
        let merged: Vec<_> = function.phis(next).iter().map(incoming).collect();
        model.values.extend(merged);
        block = next;
    }
    model.observed
}

struct Model<'a> {
    context: &'a Context,
    function: &'a Function,
    values: HashMap<Value, Datum>,
    slots: HashMap<Value, Datum>,
    observed: Vec<Datum>,
    /// What the latest statepoint listed as live, and what it returned.
    moved: Vec<Datum>,
    result: Option<Datum>,
    coins: Random,
    tossed: usize,
    objects: i64,
    moves: i64,
}

impl Model<'_> {
    fn run_block(&mut self, block: Block) -> Option<Block> {
        let function = self.function;
        for &value in &function[block].instructions[function.phis(block).len()..] {
            if let Some(datum) = self.evaluate(value) {
                self.values.insert(value, datum);
            }
        }
        let last = &function[function.terminator(block)];
        let second = match last.op {
            Op::Branch => self.int(last.operands[0]) == 0,
            Op::Call(_) => self.toss() == 0,
            _ => false,
        };
        last.blocks.get(usize::from(second)).copied()
    }

    fn evaluate(&mut self, value: Value) -> Option<Datum> {
        let data = &self.function[value];
        let operand = |position: usize| self.get(data.operands[position]);
        let lane = |position: usize| self.int(data.operands[position]) as u32 & 1;
        Some(match &data.op {
            Op::Call(_) => return self.call(data),
            Op::StatepointResult => self.result.clone()?,
            &Op::Relocate { base, derived } => relocate(&self.moved[base as usize], &self.moved[derived as usize]),
            Op::Select => operand(if self.int(data.operands[0]) != 0 { 1 } else { 2 }),
            Op::Freeze => operand(0),
            Op::Gep { element } => displace(operand(0), operand(1), self.context.types.size(*element) as i64),
            Op::Cast(CastOp::PtrToInt) => Datum::Int(address(&operand(0))),
            Op::Binary(BinaryOp::Sub) => Datum::Int(self.int(data.operands[0]) - self.int(data.operands[1])),
            Op::IntCompare(_) => Datum::Int((address(&operand(0)) == address(&operand(1))).into()),
            Op::ExtractValue { path } => member(&mut operand(0), path).clone(),
            Op::ExtractElement => member(&mut operand(0), &[lane(1)]).clone(),
            Op::InsertValue { path } => with_member(operand(0), path, operand(1)),
            Op::InsertElement => with_member(operand(0), &[lane(2)], operand(1)),
            Op::Shuffle { mask } => Datum::Members(
                mask.iter()
                    .flatten()
                    .map(|&from| member(&mut operand(from as usize / 2), &[from % 2]).clone())
                    .collect(),
            ),
            Op::Load(_) => {
                self.slots.get(&data.operands[0]).cloned().unwrap_or(self.constant(data.ty, &Constant::NULL))
            }
            Op::Store(_) => {
                self.slots.insert(data.operands[1], operand(0));
                return None;
            }
            _ => return None,
        })
    }

    fn call(&mut self, data: &ValueData) -> Option<Datum> {
        let call = data.call()?;
        let operands: Vec<Datum> = data.operands.iter().map(|&operand| self.current(self.get(operand))).collect();
        if call.statepoint.is_some() {
            self.moved = data.bundle(&BundleTag::GcLive).iter().map(|&live| self.get(live)).collect();
            self.slots.values_mut().for_each(|root| *root = relocate(root, root));
            self.moves += 1;
        }
        self.result = match (call.callee, operands.first()) {
            (Callee::Intrinsic(Intrinsic::Poll), _) => None,
            (Callee::Intrinsic(Intrinsic::PointerOffset), Some(&Datum::Reference { offset, .. })) => {
                Some(Datum::Int(offset))
            }
            (Callee::Intrinsic(Intrinsic::PointerBase), Some(&Datum::Reference { object, .. })) => {
                Some(Datum::Reference { object, offset: 0, moves: 0 })
            }
            (Callee::Direct(symbol), _) if self.context.symbols[symbol].name == "coin" => Some(Datum::Int(self.toss())),
            _ if call.statepoint.map_or(data.ty, |statepoint| statepoint.result) == Type::REF => Some(self.allocate()),
            _ => None,
        };
        self.observed.extend_from_slice(&operands[call.bundle_range(&BundleTag::Deopt).unwrap_or(0..0)]);
        if matches!(call.callee, Callee::Direct(_)) {
            self.observed.extend_from_slice(&operands[..call.argument_count as usize]);
        }
        self.result.clone()
    }

    /// Checks that the references in a datum are not stale, and forgets their moves.
    fn current(&self, datum: Datum) -> Datum {
        match datum {
            Datum::Reference { object, offset, moves } => {
                assert!(object <= LAST_CONSTANT || moves == self.moves, "a stale reference is used");
                Datum::Reference { object, offset, moves: 0 }
            }
            Datum::Members(members) => Datum::Members(members.into_iter().map(|member| self.current(member)).collect()),
            Datum::Int(_) => datum,
        }
    }

    fn allocate(&mut self) -> Datum {
        self.objects += 1;
        Datum::Reference { object: self.objects, offset: 0, moves: self.moves }
    }

    fn toss(&mut self) -> i64 {
        self.tossed += 1;
        -(self.coins.below(2) as i64)
    }

    fn get(&self, value: Value) -> Datum {
        match self.function.as_constant(value) {
            Some(constant) => self.constant(self.function[value].ty, constant),
            None => self.values[&value].clone(),
        }
    }

    fn int(&self, value: Value) -> i64 {
        address(&self.get(value))
    }

    /// Poison is zero.
    fn constant(&self, ty: Type, constant: &Constant) -> Datum {
        let types = &self.context.types;
        match (ty, constant) {
            (_, &Constant::Int(int)) => Datum::Int(int),
            (_, &Constant::Address { offset, .. }) => Datum::Reference { object: offset, offset: 0, moves: 0 },
            (Type::Scalar(_), _) => self.constant(ty, &Constant::zero(ty)),
            _ => Datum::Members(Vec::from_iter((0..types.member_count(ty)).map(|index| {
                let member_type = types.member(ty, index).unwrap();
                self.constant(member_type, &constant.member(index as usize, member_type).unwrap())
            }))),
        }
    }
}

fn relocate(base: &Datum, derived: &Datum) -> Datum {
    match (base, derived) {
        (Datum::Members(bases), Datum::Members(lanes)) => {
            Datum::Members(bases.iter().zip(lanes).map(|(base, lane)| relocate(base, lane)).collect())
        }
        // An offset from a constant is an immediate, and so a base itself.
        (&Datum::Reference { object: of_base, offset: start, .. }, &Datum::Reference { object, offset, moves })
            if of_base == object && (start == 0 || object <= LAST_CONSTANT) =>
        {
            Datum::Reference { object, offset, moves: moves + 1 }
        }
        _ => panic!("{base:?} is not the base of {derived:?}"),
    }
}

fn address(datum: &Datum) -> i64 {
    match *datum {
        Datum::Int(int) => int,
        Datum::Reference { object, offset, .. } if object <= LAST_CONSTANT => object + offset,
        Datum::Reference { object, offset, moves } => (moves << 40) + (object << 20) + offset,
        Datum::Members(_) => panic!("{datum:?} is no scalar"),
    }
}

fn displace(pointer: Datum, index: Datum, scale: i64) -> Datum {
    match (pointer, index) {
        (Datum::Reference { object, offset, moves }, Datum::Int(index)) => {
            Datum::Reference { object, offset: offset + index * scale, moves }
        }
        (Datum::Members(lanes), index) => Datum::Members(Vec::from_iter((0..).zip(lanes).map(|(at, lane)| {
            let index = if let Datum::Members(indices) = &index { &indices[at] } else { &index };
            displace(lane, index.clone(), scale)
        }))),
        (scalar, indices) => displace(Datum::Members(vec![scalar; 2]), indices, scale),
    }
}

fn member<'a>(whole: &'a mut Datum, path: &[u32]) -> &'a mut Datum {
    path.iter().fold(whole, |datum, &index| match datum {
        Datum::Members(members) => &mut members[index as usize],
        _ => panic!("a scalar has no members"),
    })
}

fn with_member(mut whole: Datum, path: &[u32], new: Datum) -> Datum {
    *member(&mut whole, path) = new;
    whole
}
