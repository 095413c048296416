//! Writes one function of the module: its blocks, and each instruction that needs no module of its own.

use std::fmt::Write;

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_abi::stack_map::StackMap;
use sidle_ir::analysis::{Cfg, Dominators, cold_blocks};
use sidle_ir::edit::Substitution;
use sidle_ir::vocabulary::Keyword;
use sidle_ir::{Block, Context, Function, Op, Scalar, Type, Value};
use sidle_jit::shared::{self, LayoutTests, Relocates};

use super::Unit;
use super::convention::{CONVENTION, RESULTS, Registers, STRATEGY, in_registers};
use super::debug::Places;
use super::stubs::Stub;
use super::text::{Label, Odds, Operand, Quoted, Spelt, Writer, def, list, put, result_type};
use super::values::{leaf_types, parts_of};

/// The runtime tells a function's code from a C entry by the 16 bytes between them, so no two functions are as close.
const ALIGNMENT: u64 = 32;

pub struct Lowering<'a, 'u> {
    pub w: Writer<'a, 'u>,
    pub context: &'u Context,
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    /// The instruction that is being written, and those after it in its block.
    pub current: Value,
    pub following: &'a [Value],
    pub parts: SecondaryMap<Value, Option<Vec<Operand>>>,
    /// What comes before the first block: allocas, and the constants that take instructions.
    pub entry: String,
    pub labels: SecondaryMap<Block, Label>,
    cold: EntitySet<Block>,
    /// Those of each statepoint.
    pub relocates: SecondaryMap<Value, Vec<Value>>,
    /// Only to see where a pointer comes from: each relocate stands for what it relocates.
    pub origins: Substitution,
    pub layout_tests: LayoutTests,
    /// For each `sidle_layout`, the key that it finds, and whether anything needs more than that.
    pub keys: SecondaryMap<Value, Option<Operand>>,
    pub needed_layouts: EntitySet<Value>,
    pub dynamic_allocas: EntitySet<Value>,
    /// In a function that has any, how much of the second stack was in use when it was called.
    pub stack_on_entry: Option<Operand>,
    /// The one alloca that holds all those with references, and what every stack map says of it.
    pub roots: Option<Operand>,
    pub map: StackMap,
    /// How many of the next allocations have their room already.
    pub reserved: usize,
    /// If it makes tail calls, the registers that it has as parameters.
    pub tail_registers: Option<Registers>,
}

pub(super) fn definition(unit: &mut Unit, function: &mut Function) -> String {
    let (context, layout, symbol) = (unit.context, unit.layout, function.symbol);
    shared::drop_needless_edges(context, function);
    shared::split_critical_edges(function);
    let (function, name) = (&*function, unit.code_of(symbol));
    unit.add_function(&name, &context.symbols[symbol].name, shared::signature(context, symbol));
    let prefix = unit.c_entry(symbol).map(|(bytes, stub)| {
        let distance =
            format!("i32 trunc (i64 sub (i64 ptrtoint (ptr {stub} to i64), i64 ptrtoint (ptr {name} to i64)) to i32)");
        format!(" prefix <{{ [{0} x i8], i32 }}> <{{ [{0} x i8] c{1}, {distance} }}>", bytes.len(), Quoted(&bytes))
    });
    // Nothing calls it.
    let has_pads = function.layout.iter().any(|&block| function[function.terminator(block)].unwind_target().is_some());
    let personality = has_pads.then(|| format!(" personality ptr {}", unit.stub(Stub::Unwind)));
    let mut places = Places::new(&mut unit.debug, context, function);

    let cfg = &Cfg::new(function);
    let (_, mut origins) = Relocates::new(function, cfg, false);
    let (parts, entry, labels, relocates, keys, needed_layouts, stack_on_entry, roots, map) = Default::default();
    let mut lowering = Lowering {
        w: Writer::new(unit),
        context,
        function,
        cfg,
        current: function[function.entry()].instructions[0],
        following: &[],
        parts,
        entry,
        labels,
        cold: cold_blocks(context, function, cfg),
        relocates,
        layout_tests: LayoutTests::new(function, cfg, &Dominators::new(cfg), &mut origins),
        origins,
        keys,
        needed_layouts,
        dynamic_allocas: shared::dynamic_allocas(context, &layout.captures, function, cfg),
        stack_on_entry,
        roots,
        map,
        reserved: 0,
        tail_registers: None,
    };
    let (parameters, body) = lowering.body(&mut places);
    let results = leaf_types(&context.types, context.signature(symbol).expect("it is a function").result);
    let (result, alignment) =
        (result_type(&in_registers(&results, RESULTS)), context.symbols[symbol].carried.stated_alignment());
    format!(
        "define internal {CONVENTION} {result} {name}({parameters}) #0 align {} {STRATEGY}{}{} !dbg !{} {{\n{body}}}\n\n",
        alignment.max(ALIGNMENT),
        prefix.unwrap_or_default(),
        personality.unwrap_or_default(),
        places.subprogram,
    )
}

impl Lowering<'_, '_> {
    /// Gives the parameters and the blocks.
    fn body(&mut self, places: &mut Places) -> (String, String) {
        let (function, cfg) = (self.function, self.cfg);
        self.find_relocates();
        self.find_needed_layouts();
        let parameters = self.receive_arguments();
        self.place_allocas();
        self.entry += &std::mem::take(&mut self.w.out);
        self.w.place = Some(places.start(&mut self.w.unit.debug, self.context, function));
        cfg.reverse_postorder().iter().for_each(|&block| self.labels[block] = self.w.label());

        let (mut texts, mut exits) = (Vec::new(), SecondaryMap::<Block, Label>::new());
        for &block in cfg.reverse_postorder() {
            self.w.block = self.labels[block];
            let instructions = &function[block].instructions;
            for (position, &value) in instructions.iter().enumerate() {
                (self.current, self.following) = (value, &instructions[position + 1..]);
                self.w.place = places.of(&mut self.w.unit.debug, self.context, function, value).or(self.w.place);
                if let Some(parts) = self.instruction() {
                    self.parts[value] = Some(parts);
                }
                if self.is_tail_call() {
                    break;
                }
            }
            exits[block] = self.w.block;
            texts.push(std::mem::take(&mut self.w.out));
        }

        // Only now are the inputs of the phis known.
        self.w.place = None;
        for (&block, text) in cfg.reverse_postorder().iter().zip(texts) {
            self.w.start(self.labels[block]);
            for &phi in function.phis(block).iter().filter(|_| cfg.predecessors(block).len() > 1) {
                let inputs = Vec::from_iter(function[phi].incoming().map(|(from, it)| (exits[from], self.parts(it))));
                for (index, part) in self.parts(phi).iter().enumerate() {
                    let inputs = list(inputs.iter().map(|(from, parts)| format!("[{}, {from}]", parts[index].text)));
                    put!(self.w, "{} = phi {} {inputs}", part.text, Spelt(part.ty));
                }
            }
            self.w.out += &text;
        }
        _ = writeln!(self.entry, "  br label {}", self.labels[function.entry()]);
        (parameters, std::mem::take(&mut self.entry) + &self.w.out)
    }

    /// Those of a value that dominates the current instruction.
    pub fn parts(&mut self, value: Value) -> Vec<Operand> {
        if let (None, Some(constant)) = (&self.parts[value], self.function.as_constant(value)) {
            let (ty, place) = (self.function[value].ty, self.w.place.take());
            let (text, parts) = self.w.capture(|writer| writer.constant(ty, constant));
            self.entry += &text;
            (self.w.place, self.parts[value]) = (place, Some(parts));
        }
        self.parts[value].clone().expect("a definition is written before its uses")
    }

    /// A scalar or a vector.
    pub fn operand(&mut self, value: Value) -> Operand {
        self.parts(value).swap_remove(0)
    }

    pub fn operands<const COUNT: usize>(&mut self) -> [Operand; COUNT] {
        std::array::from_fn(|index| self.operand(self.function[self.current].operands[index]))
    }

    pub fn leaves(&mut self, values: &[Value]) -> Vec<Operand> {
        let parts = Vec::from_iter(values.iter().flat_map(|&value| self.parts(value)));
        self.w.leaves(&parts)
    }

    /// Gives the parts of the result, unless it has none or has them already.
    fn instruction(&mut self) -> Option<Vec<Operand>> {
        let data = &self.function[self.current];
        let operands = &data.operands[..];
        match data.op {
            Op::Phi if operands.len() == 1 => return Some(self.parts(operands[0])),
            Op::Phi => {
                return Some(parts_of(&self.context.types, data.ty).iter().map(|it| self.w.fresh(it.1)).collect());
            }
            Op::Binary(op) => return Some(vec![self.binary(op)]),
            Op::IntCompare(predicate) if let Some(result) = self.compare_layouts(predicate) => {
                return Some(vec![result]);
            }
            Op::IntCompare(predicate) => return Some(self.compare("icmp", predicate.word())),
            Op::FloatCompare(predicate) => return Some(self.compare("fcmp", predicate.word())),
            Op::FloatNegate => return Some(self.plain("fneg")),
            Op::ExtractElement => return Some(self.plain("extractelement")),
            Op::InsertElement => return Some(self.plain("insertelement")),
            Op::Cast(op) => {
                let [value] = self.operands();
                return Some(vec![self.w.cast(op.word(), &value, data.ty)]);
            }
            Op::Select => {
                let ([condition], pairs) =
                    (self.operands(), self.parts(operands[1]).into_iter().zip(self.parts(operands[2])));
                return Some(pairs.map(|(if_true, if_false)| self.w.select(&condition, &if_true, &if_false)).collect());
            }
            Op::Freeze => {
                return Some(self.parts(operands[0]).iter().map(|it| def!(self.w, it.ty, "freeze {it}")).collect());
            }
            Op::Shuffle { ref mask } => {
                let ([left, right], ty) = (self.operands(), Spelt(data.ty.with_lane(Scalar::Int { bits: 32 })));
                let mask = list(mask.iter().map(|lane| format!("i32 {}", lane.unwrap_or(0))));
                return Some(vec![def!(self.w, data.ty, "shufflevector {left}, {right}, {ty} <{mask}>")]);
            }
            Op::ExtractValue { ref path } => {
                let member = self.member(self.function[operands[0]].ty, path);
                return Some(self.parts(operands[0])[member].into());
            }
            Op::InsertValue { ref path } => {
                let mut parts = self.parts(operands[0]);
                parts.splice(self.member(data.ty, path), self.parts(operands[1]));
                return Some(parts);
            }
            Op::Gep { .. } => return Some(vec![self.element_address()]),
            Op::Alloca { element } => return self.dynamic_alloca(element),
            Op::Load(access) => return Some(self.load(access)),
            Op::AtomicUpdate { operation, .. } => return Some(self.atomic_update(operation)),
            Op::CompareExchange { .. } => return Some(self.compare_exchange()),
            Op::Call(ref call) => return Some(self.call(call)),
            Op::StatepointResult => return Some(self.parts(operands[0])),
            // A statepoint writes its relocates and its landing pad.
            Op::Relocate { .. } | Op::LandingPad { .. } => {}
            Op::Store(access) => self.store(access),
            Op::Fence(ordering) => put!(self.w, "fence {}", ordering.word()),
            Op::Jump => _ = self.w.jump(self.labels[data.blocks[0]]),
            Op::Branch => self.branch(data.blocks[0], data.blocks[1]),
            Op::Switch => {
                let case = |(&key, &to): (&Value, &Block)| format!("{}, label {}", self.operand(key), self.labels[to]);
                let cases = Vec::from_iter(operands.iter().zip(&data.blocks).map(case));
                put!(self.w, "switch {} [{}]", cases[0], cases[1..].join(" "));
            }
            Op::Return => {
                self.release_dynamic_allocas();
                let leaves = self.leaves(operands);
                self.w.return_leaves(leaves);
            }
            Op::Unreachable => {
                self.trap();
                put!(self.w, "unreachable");
            }
            Op::Parameter(_) | Op::Constant(_) | Op::IndirectBranch | Op::VariableArgument | Op::Resume => {
                unreachable!("{:?} has no code of its own, or `check` refuses it", data.op)
            }
        }
        None
    }

    fn plain(&mut self, opcode: &str) -> Vec<Operand> {
        let data = &self.function[self.current];
        let operands = list(data.operands.iter().map(|&operand| self.operand(operand)));
        vec![def!(self.w, data.ty, "{opcode} {operands}")]
    }

    fn compare(&mut self, opcode: &str, predicate: &str) -> Vec<Operand> {
        let [left, right] = self.operands();
        vec![self.w.compare(&format!("{opcode} {predicate}"), &left, right.text)]
    }

    fn branch(&mut self, if_true: Block, if_false: Block) {
        let odds = match [if_true, if_false].map(|block| self.cold.contains(block)) {
            [true, false] => Odds::Rare,
            [false, true] => Odds::Usual,
            _ => Odds::Unknown,
        };
        let [condition] = self.operands();
        self.w.branch(&condition, self.labels[if_true], self.labels[if_false], odds);
    }

    pub fn trap(&mut self) {
        self.w.assembly("ud2", "", &[], &[]);
    }

    /// Which of an aggregate's parts are those of a member.
    fn member(&self, ty: Type, path: &[u32]) -> std::ops::Range<usize> {
        let types = &self.context.types;
        let (offset, member) = path.iter().fold((0, ty), |(offset, outer), &index| {
            let member = types.member(outer, index.into()).expect("the path is well formed");
            (offset + types.member_offset(outer, index.into()), member)
        });
        let first = parts_of(types, ty).partition_point(|&(start, _)| start < offset);
        first..first + parts_of(types, member).len()
    }
}
