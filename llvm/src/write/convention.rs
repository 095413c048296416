//! The calling convention: `graalcc`, which is C's with `r14` and `r15` reserved.
//!
//! A call passes leaves, and those that get no register go through the thread context, as in the JIT. So nothing is ever
//! passed on the stack: a frame has one size, and a tail call has no arguments to move.

use sidle_abi::stack_map::StackMap;
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::{Scalar, Type};

use super::text::{Label, Operand, Spelt, Writer, context, def, list, mangled, put, result_type};

pub const CONVENTION: &str = "graalcc";
/// It changes no register but `r11`, so the code around it spills only references, and only on the way to it.
pub const SLOW_CONVENTION: &str = "preserve_allcc";
pub const STRATEGY: &str = "gc \"statepoint-example\"";

/// How many integer and how many float registers there are.
pub type Registers = [usize; 2];
pub const ARGUMENTS: Registers = [6, 8];
pub const RESULTS: Registers = [3, 2];

/// A call as the machine makes it.
pub struct Machine {
    pub convention: &'static str,
    pub callee: String,
    /// What goes in `r10`.
    pub nest: Option<Operand>,
    pub arguments: Vec<Operand>,
    pub results: Vec<Type>,
}

/// What a statepoint tells the runtime.
#[derive(Default)]
pub struct Site {
    /// What its stack map starts as.
    pub map: StackMap,
    /// The alloca that the map's slots are in.
    pub allocas: Option<Operand>,
    pub live: Vec<Operand>,
    /// It is an invoke.
    pub pad: Option<Label>,
}

pub fn class_of(ty: Type) -> usize {
    matches!(ty, Type::Scalar(Scalar::Float(_))).into()
}

/// For each leaf, its offset in the context unless it gets a register.
fn assign(types: impl IntoIterator<Item = Type>, mut free: Registers) -> Vec<Option<usize>> {
    let mut words = (context!(extra_words)..).step_by(WORD);
    let place = |ty| match &mut free[class_of(ty)] {
        0 => words.next(),
        left => {
            *left -= 1;
            None
        }
    };
    types.into_iter().map(place).collect()
}

/// Those of the leaves that get a register.
pub fn in_registers(types: &[Type], registers: Registers) -> Vec<Type> {
    types
        .iter()
        .zip(assign(types.iter().copied(), registers))
        .filter(|(_, it)| it.is_none())
        .map(|(&ty, _)| ty)
        .collect()
}

impl Machine {
    /// As a call that has no stack map. `opcode` is such as `musttail call`.
    pub fn plain(&self, opcode: &str) -> String {
        let Machine { convention, callee, .. } = self;
        format!("{opcode} {convention} {} {callee}({})", result_type(&self.results), list(self.arguments()))
    }

    fn arguments(&self) -> Vec<String> {
        let nest = self.nest.iter().map(|nest| format!("ptr nest {}", nest.text));
        nest.chain(self.arguments.iter().map(Operand::to_string)).collect()
    }
}

impl Writer<'_, '_> {
    /// Stores the leaves that go through the context, and gives the others.
    pub fn send(&mut self, leaves: Vec<Operand>, registers: Registers) -> Vec<Operand> {
        let (places, mut kept) = (assign(leaves.iter().map(|leaf| leaf.ty), registers), Vec::new());
        for (leaf, place) in leaves.into_iter().zip(places) {
            match place {
                Some(offset) => self.store_context(&leaf, offset),
                None => kept.push(leaf),
            }
        }
        kept
    }

    /// Gives all the leaves, of which those in registers have come as `passed`.
    pub fn receive(&mut self, types: &[Type], registers: Registers, passed: Vec<Operand>) -> Vec<Operand> {
        let mut passed = passed.into_iter();
        let leaf = |(&ty, place)| match place {
            Some(offset) => self.load_context(ty, offset),
            None => passed.next().expect("each register was passed"),
        };
        types.iter().zip(assign(types.iter().copied(), registers)).map(leaf).collect()
    }

    /// Sends the arguments of a call whose result has these leaves.
    pub fn prepare_call(&mut self, callee: String, leaves: Vec<Operand>, results: &[Type]) -> Machine {
        let (arguments, results) = (self.send(leaves, ARGUMENTS), in_registers(results, RESULTS));
        Machine { convention: CONVENTION, callee, nest: None, arguments, results }
    }

    /// Gives the token and the results. Every call that the runtime may find on a stack is one, so that it has a record.
    pub fn statepoint(&mut self, call: &Machine, site: &Site) -> (Operand, Vec<Operand>) {
        const NAME: &str = "@llvm.experimental.gc.statepoint.p0";
        self.unit.declarations.insert(format!("token {NAME}(i64, i32, ptr, i32, i32, ...)"));
        // LLVM merges no two calls whose ids differ, so each keeps its line.
        self.unit.statepoints += 1;
        let id = self.unit.statepoints << 32 | self.unit.maps.insert_full(site.map.clone()).0 as u64;
        let (result, arguments) = (result_type(&call.results), call.arguments());
        let parameters = list(call.nest.iter().chain(&call.arguments).map(|it| Spelt(it.ty)));
        let target = format!("ptr elementtype({result} ({parameters})) {}, i32 {}", call.callee, arguments.len());
        let arguments = list(arguments.iter().map(String::as_str).chain(["i32 0, i32 0"]));
        let allocas = site.allocas.iter().map(|allocas| format!("\"deopt\"({allocas})"));
        let bundles = list(allocas.chain([format!("\"gc-live\"({})", list(&site.live))]));
        let (convention, ty) = (call.convention, "token (i64, i32, ptr, i32, i32, ...)");
        let text = format!("{convention} {ty} {NAME}(i64 {id}, i32 0, {target}, i32 0, {arguments}) [{bundles}]");
        let token = match site.pad {
            None => def!(self, Type::Token, "call {text}"),
            Some(pad) => {
                let normal = self.label();
                let token = def!(self, Type::Token, "invoke {text} to label {normal} unwind label {pad}");
                self.start(normal);
                token
            }
        };
        let suffix = match call.results[..] {
            [] => return (token, Vec::new()),
            [only] => mangled(only),
            _ => format!("sl_{}s", String::from_iter(call.results.iter().copied().map(mangled))),
        };
        let name = format!("@llvm.experimental.gc.result.{suffix}");
        self.unit.declarations.insert(format!("{result} {name}(token)"));
        let results = self.results(&call.results, &format!("call {result} {name}({token})"));
        (token, results)
    }

    pub fn return_leaves(&mut self, leaves: Vec<Operand>) {
        let returned = self.send(leaves, RESULTS);
        let ty = result_type(&Vec::from_iter(returned.iter().map(|leaf| leaf.ty)));
        let value = match &returned[..] {
            [] => "".into(),
            [only] => only.text.clone(),
            _ => (0..).zip(&returned).fold("poison".into(), |all, (index, leaf)| {
                def!(self, Type::Void, "insertvalue {ty} {all}, {leaf}, {index}").text
            }),
        };
        put!(self, "ret {ty} {value}");
    }
}
