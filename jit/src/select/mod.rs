//! Instruction selection: IR in statepoint form to [`lir`].
//!
//! Each IR value becomes a list of virtual registers, one for each scalar in it. Every instruction is selected on its
//! own; a user may look through an address or a comparison, and what that leaves unused is swept up afterwards.

pub(crate) mod allocation;
mod atomics;
mod bit_tests;
mod bits;
pub(crate) mod c_calls;
mod calls;
mod control;
pub(crate) mod copies;
mod flags;
mod floats;
mod integers;
pub(crate) mod intrinsics;
pub(crate) mod layouts;
mod memory;
pub(crate) mod roots;
mod second_stack;
pub(crate) mod shape;
mod sweep;
mod vectors;
mod walks;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::edit::Substitution;
use sidle_ir::{Block, Context, Function, Op, Scalar, Type, Value};

pub(crate) use intrinsics::Hint;

use crate::constants;
use crate::dynamic_allocas::dynamic_allocas;
use crate::layout::Layout;
use crate::lir::{self, Body, Immediate, Instruction, Virtual, VirtualData, Virtuals};
use crate::options::Options;
use crate::registers::Class;
use layouts::LayoutTests;
use roots::Relocates;
use shape::Order;

struct Selector<'a> {
    context: &'a Context,
    function: &'a Function,
    layout: &'a Layout,
    options: &'a Options,
    relocates: Relocates,
    /// Relocates, and the phis that only merge them, stand for the value that they relocate.
    aliases: Substitution,
    block_indices: SecondaryMap<Block, usize>,
    leaves: SecondaryMap<Value, Virtuals>,
    alloca_offsets: FxHashMap<Value, i32>,
    dynamic_allocas: EntitySet<Value>,
    /// In a function that has any, how much of the second stack was in use when it was called.
    stack_on_entry: Option<Virtual>,
    body: Body,
    /// The instructions of the block being selected.
    code: Vec<Instruction>,
    /// The IR instruction being selected, and those after it in its block.
    current: Value,
    following: &'a [Value],
    is_tree_walk: bool,
    layout_tests: LayoutTests,
    /// Whether every path to here has passed a poll.
    polled: bool,
    /// The allocation in `code` whose test for room may cover the next one too.
    open_reservation: Option<usize>,
}

/// Reshapes `function`, which must have passed [`crate::check`], and selects its instructions.
pub fn select(context: &Context, function: &mut Function, layout: &Layout, options: &Options) -> Body {
    shape::drop_needless_edges(context, function);
    shape::split_critical_edges(function);
    let function = &*function;
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let Order { blocks, indices, body } = Order::new(context, function, &cfg, &dominators);
    let (relocates, mut aliases) = Relocates::new(function, &cfg, options.foreign_statepoints);
    let layout_tests = LayoutTests::new(function, &cfg, &dominators, &mut aliases);
    let mut selector = Selector {
        context,
        function,
        layout,
        options,
        relocates,
        aliases,
        block_indices: indices,
        leaves: SecondaryMap::with_capacity(function.values.len()),
        alloca_offsets: FxHashMap::default(),
        dynamic_allocas: dynamic_allocas(context, &layout.captures, function, &cfg),
        stack_on_entry: None,
        body: Body { frame_pointers: options.frame_pointers, ..body },
        code: Vec::new(),
        current: function[function.entry()].instructions[0],
        following: &[],
        is_tree_walk: walks::is_tree_walk(function, &cfg),
        layout_tests,
        polled: false,
        open_reservation: None,
    };
    selector.receive_arguments();
    selector.stack_on_entry = (!selector.dynamic_allocas.is_empty()).then(|| selector.save_stack());
    selector.declare_phis(&blocks);
    let mut polled_at_end: SecondaryMap<Block, bool> = SecondaryMap::new();
    for &block in &blocks {
        selector.polled = dominators.parent(block).is_some_and(|parent| polled_at_end[parent]);
        selector.select_block(block, &cfg);
        polled_at_end[block] = selector.polled;
    }
    selector.pass_phi_inputs(&blocks);
    if options.check_maps {
        selector.mark_references();
    }
    sweep::remove_dead_code(&mut selector.body);
    selector.body
}

fn class_of(scalar: Scalar) -> Class {
    if matches!(scalar, Scalar::Float(_)) { Class::Float } else { Class::Int }
}

impl Selector<'_> {
    fn select_block(&mut self, block: Block, cfg: &Cfg) {
        let instructions = &self.function[block].instructions;
        self.open_reservation = None;
        self.land(block, cfg);
        for (position, &value) in instructions.iter().enumerate().skip(self.function.phis(block).len()) {
            if !self.aliases.is_replaced(value) {
                (self.current, self.following) = (value, &instructions[position + 1..]);
                self.select_instruction(value);
            }
        }
        self.body.blocks[self.block_indices[block]].instructions = std::mem::take(&mut self.code);
    }

    fn select_instruction(&mut self, value: Value) {
        let data = &self.function[value];
        if data.is_tail_call() {
            self.release_dynamic_allocas();
        }
        match data.op {
            Op::Store(access) => {
                self.store(data.operands[0], data.operands[1]);
                access.ordering.into_iter().for_each(|ordering| self.fence(ordering));
            }
            Op::Fence(ordering) => self.fence(ordering),
            Op::Jump => self.effect(lir::Op::Jump, &[]),
            Op::Branch => self.branch(data.operands[0]),
            Op::Switch => self.switch(&data.operands, &data.blocks),
            Op::Return if self.code.last().is_some_and(|last| matches!(last.op, lir::Op::TailCall(..))) => {}
            Op::Return => {
                self.release_dynamic_allocas();
                self.return_results(data.operands.first().copied());
            }
            Op::Unreachable => self.effect(lir::Op::Unreachable, &[]),
            Op::LandingPad { .. } => {}
            Op::Call(ref call) if data.is_terminator() => {
                self.leaves[value] = self.call(call);
                self.effect(lir::Op::Invoked, &[]);
            }
            _ => self.leaves[value] = self.select_value(value),
        }
    }

    fn select_value(&mut self, value: Value) -> Virtuals {
        let data = &self.function[value];
        let operands = &data.operands[..];
        match data.op {
            Op::Binary(_) if let Some(result) = self.with_carry(value) => smallvec::smallvec![result],
            Op::Binary(op) => {
                self.lanewise(operands, |this, lanes| this.binary(op, lane_of(data.ty), lanes[0], lanes[1]))
            }
            Op::FloatNegate => self.lanewise(operands, |this, lanes| this.negate_float(lane_of(data.ty), lanes[0])),
            Op::IntCompare(_) | Op::FloatCompare(_) => {
                self.lanewise(operands, |this, lanes| this.compare(value, lanes))
            }
            Op::Cast(op) => self.cast(op, operands[0], data.ty),
            Op::Select => self.select_between(operands[0], operands[1], operands[2]),
            Op::Freeze | Op::StatepointResult => self.leaves(operands[0]),
            Op::Gep { .. } => self.element_address(value),
            Op::ExtractValue { ref path } => self.extract_member(operands[0], path),
            Op::InsertValue { ref path } => self.insert_member(operands[0], operands[1], path),
            Op::ExtractElement => self.extract_lane(operands[0], operands[1]),
            Op::InsertElement => self.insert_lane(operands[0], operands[1], operands[2]),
            Op::Shuffle { ref mask } => self.shuffle(operands[0], operands[1], mask),
            Op::Alloca { element } if self.dynamic_allocas.contains(value) => {
                smallvec::smallvec![self.dynamic_alloca(element, operands[0])]
            }
            Op::Alloca { element } => self.alloca(element, operands[0]),
            Op::Load(access) => self.load(data.ty, operands[0], access.volatile),
            Op::AtomicUpdate { operation, .. } => self.atomic_update(operation, operands[0], operands[1]),
            Op::CompareExchange { .. } => self.compare_exchange(operands[0], operands[1], operands[2]),
            Op::Call(ref call) => self.call(call),
            Op::Relocate { .. } => self.relocated_copy(value),
            Op::Store(_) | Op::Fence(_) => unreachable!("{:?} has no result", data.op),
            Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable | Op::Resume => {
                unreachable!("a terminator has no result")
            }
            Op::Parameter(_)
            | Op::Constant(_)
            | Op::Phi
            | Op::LandingPad { .. }
            | Op::IndirectBranch
            | Op::VariableArgument => {
                unreachable!("{:?} has no code of its own, or `check` refuses it", data.op)
            }
        }
    }

    fn mark_references(&mut self) {
        for (value, leaves) in self.leaves.iter().filter(|(_, leaves)| !leaves.is_empty()) {
            let scalars = self.context.types.leaves(self.function[value].result_type());
            let references = leaves.iter().zip(scalars).filter(|(_, leaf)| leaf.scalar == Scalar::REF);
            self.body.references.extend(references.map(|(&reference, _)| reference));
        }
    }

    /// The virtual registers of a value that dominates the current instruction.
    fn leaves(&mut self, value: Value) -> Virtuals {
        let value = self.aliases.resolve(value);
        if let Some(constant) = self.function.as_constant(value)
            && self.leaves[value].is_empty()
        {
            let visit = |scalar, _, immediate| {
                let leaf = self.body.virtuals.push(VirtualData { class: class_of(scalar), constant: Some(immediate) });
                self.leaves[value].push(leaf);
            };
            constants::for_each_scalar(
                &self.context.types,
                self.function[value].ty,
                constant,
                false,
                &|_, _| None,
                visit,
            )
            .expect("`check` refuses constants of unknown value");
        }
        Virtuals::from_slice(&self.leaves[value])
    }

    fn scalar(&mut self, value: Value) -> Virtual {
        self.leaves(value)[0]
    }

    /// Applies `operation` to each lane of the operands; a scalar among vectors serves every lane.
    fn lanewise(
        &mut self,
        operands: &[Value],
        mut operation: impl FnMut(&mut Self, &[Virtual]) -> Virtual,
    ) -> Virtuals {
        let inputs: smallvec::SmallVec<[Virtuals; 3]> = operands.iter().map(|&operand| self.leaves(operand)).collect();
        let lanes = inputs.iter().map(|input| input.len()).max().unwrap_or(0);
        let one_lane = |lane: usize| inputs.iter().map(|input| input[lane.min(input.len() - 1)]).collect::<Virtuals>();
        (0..lanes).map(|lane| operation(self, &one_lane(lane))).collect()
    }

    fn fresh(&mut self, class: Class) -> Virtual {
        self.body.virtuals.push(VirtualData { class, constant: None })
    }

    fn fresh_leaves(&mut self, ty: Type) -> Virtuals {
        self.context.types.leaves(ty).iter().map(|leaf| self.fresh(class_of(leaf.scalar))).collect()
    }

    fn constant(&mut self, class: Class, bits: i64) -> Virtual {
        self.body.virtuals.push(VirtualData { class, constant: Some(Immediate { symbol: None, bits }) })
    }

    fn known(&self, value: Virtual) -> Option<i64> {
        self.body.virtuals[value].constant.filter(|known| known.symbol.is_none()).map(|known| known.bits)
    }

    /// The value, if an instruction can hold it as an immediate.
    fn small(&self, value: Virtual) -> Option<i32> {
        self.known(value)?.try_into().ok()
    }

    fn push(&mut self, op: lir::Op, defs: &[Virtual], uses: &[Virtual]) {
        let (defs, uses) = (Virtuals::from_slice(defs), Virtuals::from_slice(uses));
        self.code.push(Instruction { op, defs, uses, roots: Vec::new(), origin: self.current });
    }

    fn compute(&mut self, op: lir::Op, class: Class, uses: &[Virtual]) -> Virtual {
        let result = self.fresh(class);
        self.push(op, &[result], uses);
        result
    }

    fn effect(&mut self, op: lir::Op, uses: &[Virtual]) {
        self.push(op, &[], uses);
    }
}

fn lane_of(ty: Type) -> Scalar {
    ty.lane().expect("well-formed arithmetic is on scalars or vectors")
}
