//! What is decided for a whole module before any code is made.
//!
//! This is swarm testing (Groce and others, "Swarm Testing", 2012): each module uses only a few kinds of values and favours
//! a few kinds of statements, so features meet each other far more often than if every module had a little of everything.

use std::rc::Rc;

use sidle_ir::Type;

use super::Body;
use super::kinds::{Element, Kind, Target, vector};
use crate::fuzz::choices::{Choices, Chooser};

pub struct Plan {
    /// The kinds of variables, parameters and results.
    pub kinds: Vec<Kind>,
    pub statements: Vec<(usize, Statement)>,
    /// The first is `main`. A function calls only itself and those after it.
    pub functions: Vec<Outline>,
    /// Whether no other thread runs beside it.
    pub is_alone: bool,
    pub alias_classes: bool,
    /// Whether a node's parent and key are accessed as immutable.
    pub immutable_fields: bool,
    /// Whether every node has a tag.
    pub tags: bool,
    /// Whether a link may be a tagged integer.
    pub immediates: bool,
    /// Whether nodes and arrays may have layouts.
    pub layouts: bool,
    /// Whether functions throw and catch.
    pub exceptions: bool,
}

#[derive(Clone, Copy)]
pub enum Statement {
    Simple(fn(&mut Body)),
    /// Holds about as many statements as it is told.
    Branching(fn(&mut Body, usize)),
    Looping(fn(&mut Body, usize)),
}

#[derive(Clone)]
pub struct Outline {
    pub seed: u64,
    pub parameters: Vec<Kind>,
    pub result: Option<Kind>,
    pub role: Role,
    /// Roughly how many statements.
    pub size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Main,
    Plain,
    /// Reaches no safepoint.
    Leaf,
    /// Takes, before its other parameters, how many more times it may call itself.
    Recursive,
}

impl Plan {
    /// `all` has each statement with its usual weight.
    pub fn new(choices: &mut Choices, all: &[(usize, Statement)]) -> Plan {
        let mut kinds = vec![Kind::WORD, Kind::Node];
        for _ in 0..choices.within(1..=4) {
            let kind = any_kind(choices, &kinds);
            kinds.push(kind);
        }
        let emphasise = |&(weight, statement)| (weight * choices.pick(&[0, 1, 1, 4]), statement);
        let mut statements: Vec<_> = all.iter().map(emphasise).collect();
        statements.push(all[0]);
        let size = choices.weighted(&[(40, 5), (9, 9), (1, 30)]);
        let result = Some(Kind::Number(Type::I32));
        let mut functions =
            vec![Outline { seed: choices.bits(), parameters: Vec::new(), result, role: Role::Main, size }];
        for _ in 0..choices.within(1..=3) {
            // Two functions of one signature can be the targets of one indirect call.
            let twin = functions[1..].last().filter(|_| choices.one_in(3)).cloned();
            let outline = twin.unwrap_or_else(|| outline(choices, &kinds));
            functions.push(Outline { seed: choices.bits(), ..outline });
        }
        let [alias_classes, immutable_fields, tags, immediates, layouts] =
            [2, 3, 3, 3, 3].map(|times| choices.one_in(times));
        let exceptions = choices.one_in(3);
        Plan {
            exceptions,
            kinds,
            statements,
            functions,
            is_alone: true,
            alias_classes,
            immutable_fields,
            tags,
            immediates,
            layouts,
        }
    }
}

fn outline(choices: &mut Choices, kinds: &[Kind]) -> Outline {
    let mut some = |allowed: fn(&Kind) -> bool, count| {
        let kinds: Vec<Kind> = kinds.iter().filter(|kind| allowed(kind)).cloned().collect();
        let count = if choices.one_in(20) { 7..=20 } else { count };
        choices.several(count, |choices| choices.pick(&kinds))
    };
    let (parameters, results) = (some(Kind::can_be_passed, 0..=3), some(Kind::can_outlive_frame, 0..=2));
    let result = if results.len() > 1 { Some(Kind::Struct(results.into())) } else { results.first().cloned() };
    let role = choices.weighted(&[(6, Role::Plain), (1, Role::Leaf), (1, Role::Recursive)]);
    Outline { seed: 0, parameters, result, role, size: choices.below(4) }
}

/// An aggregate's members are among the `earlier` kinds.
fn any_kind(choices: &mut Choices, earlier: &[Kind]) -> Kind {
    match choices.below(21) {
        0..5 => Kind::Number(scalar_type(choices)),
        5 | 20 => {
            // The interpreter cannot store more than 64 bits of lanes that are not whole bytes.
            let lane = Some(scalar_type(choices))
                .filter(|ty| ty.int_bits().is_none_or(|bits| bits < 16 || bits.is_power_of_two()));
            Kind::Number(vector(lane.unwrap_or(Type::I64), choices.pick(&[1, 2, 2, 3, 4])))
        }
        6 => Kind::Link,
        7..10 => Kind::Array(choices.pick(&Element::ALL)),
        10 => choices.pick(&[Kind::Object, Kind::Address(Target::Slot), Kind::Address(Target::Bytes)]),
        11..16 => derived(choices),
        16 | 17 => {
            let lane = if choices.one_in(2) { derived(choices) } else { choices.pick(&[Kind::Node, Kind::Link]) };
            Kind::Vector(Rc::new(lane), choices.pick(&[2, 2, 3]))
        }
        18 => Kind::Struct(choices.several(1..=3, |choices| choices.pick(earlier)).into()),
        _ => Kind::Repeated(Rc::new(choices.pick(earlier)), 2),
    }
}

fn derived(choices: &mut Choices) -> Kind {
    let target = choices.weighted(&[(3, Target::Bytes), (3, Target::Slot), (1, Target::Link)]);
    Kind::Derived { target, bias: choices.pick(&[0, 0, 0, 1, -24, 72, 20_000, -(1 << 20), 1 << 40]) }
}

pub fn scalar_type(choices: &mut impl Chooser) -> Type {
    match choices.below(10) {
        0..2 => Type::F64,
        2 => Type::F32,
        _ => integer_type(choices),
    }
}

pub fn integer_type(choices: &mut impl Chooser) -> Type {
    let any = choices.within(2..=63) as u16;
    Type::int(choices.pick(&[1, 8, 8, 16, 32, 32, 64, 64, any]))
}
