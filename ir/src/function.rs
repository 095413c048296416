//! A function body: one arena of values (parameters, constants and instructions) and one of blocks.

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    BinaryOp, BundleTag, Call, Callee, CarriedAlloca, CarriedNote, Constant, Intrinsic, Location, LocationData, Op,
    Symbol, TextPosition, Type,
};

/// A parameter, a constant, or an instruction and its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

pub type Operands = SmallVec<[Value; 4]>;
pub type Blocks = SmallVec<[Block; 4]>;

#[derive(Clone, Debug)]
pub struct ValueData {
    pub op: Op,
    pub ty: Type,
    pub operands: Operands,
    /// A terminator's successors, or a phi's predecessors.
    pub blocks: Blocks,
    /// The block that holds it, if it is an instruction and has not been removed.
    pub block: PackedOption<Block>,
    pub location: PackedOption<Location>,
    pub position: TextPosition,
}

impl ValueData {
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> ValueData {
        let (block, location, position) = Default::default();
        ValueData { op, ty, operands: operands.into(), blocks: Blocks::new(), block, location, position }
    }

    pub fn jump(target: Block) -> ValueData {
        ValueData::new(Op::Jump, Type::Void, &[]).with_blocks(&[target])
    }

    pub fn with_blocks(self, blocks: &[Block]) -> ValueData {
        ValueData { blocks: blocks.into(), ..self }
    }

    /// Takes the source location and text position of `origin`.
    pub fn with_origin(self, origin: &ValueData) -> ValueData {
        ValueData { location: origin.location, position: origin.position, ..self }
    }

    #[inline]
    pub fn is_phi(&self) -> bool {
        matches!(self.op, Op::Phi)
    }

    /// A terminator that is missing here cannot go unnoticed: `well_formed` refuses every block that ends in it.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self.op, Jump | Branch | Switch | IndirectBranch | Return | Resume | Unreachable)
            || matches!(self.op, Call(_)) && !self.blocks.is_empty()
    }

    #[inline]
    pub fn call(&self) -> Option<&Call> {
        if let Op::Call(call) = &self.op { Some(call) } else { None }
    }

    pub fn call_mut(&mut self) -> Option<&mut Call> {
        if let Op::Call(call) = &mut self.op { Some(call) } else { None }
    }

    #[inline]
    pub fn callee(&self) -> Option<Callee> {
        Some(self.call()?.callee)
    }

    pub fn direct_callee(&self) -> Option<Symbol> {
        if let Callee::Direct(symbol) = self.callee()? { Some(symbol) } else { None }
    }

    /// Gives a call another callee and other arguments, and keeps its bundles.
    pub fn retarget(&mut self, callee: Callee, arguments: &[Value]) -> &mut Call {
        self.operands = arguments.iter().chain(&self.operands[self.arguments().len()..]).copied().collect();
        let call = self.call_mut().expect("only a call has a callee");
        (call.callee, call.argument_count) = (callee, arguments.len() as u32);
        call
    }

    /// Its type, or for a statepoint that of the call inside it.
    pub fn result_type(&self) -> Type {
        self.call().and_then(|call| call.statepoint).map_or(self.ty, |statepoint| statepoint.result)
    }

    /// The intrinsic that this calls, in a statepoint or not.
    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        if let Callee::Intrinsic(intrinsic) = self.callee()? { Some(intrinsic) } else { None }
    }

    pub fn is_statepoint(&self) -> bool {
        self.call().is_some_and(|call| call.statepoint.is_some())
    }

    pub fn is_tail_call(&self) -> bool {
        self.call().is_some_and(|call| call.tail.is_some())
    }

    /// A call's arguments; none for another instruction.
    pub fn arguments(&self) -> &[Value] {
        &self.operands[..self.call().map_or(0, |call| call.argument_count as usize)]
    }

    /// The operands of one of a call's bundles; none if it has no such bundle.
    pub fn bundle(&self, tag: &BundleTag) -> &[Value] {
        &self.operands[self.call().and_then(|call| call.bundle_range(tag)).unwrap_or(0..0)]
    }

    /// A phi's predecessors, each with its value.
    pub fn incoming(&self) -> impl Iterator<Item = (Block, Value)> + '_ {
        self.blocks.iter().copied().zip(self.operands.iter().copied())
    }

    pub fn incoming_from(&self, predecessor: Block) -> Option<Value> {
        self.incoming().find(|&(block, _)| block == predecessor).map(|(_, value)| value)
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Phis first, and one terminator last.
    pub instructions: Vec<Value>,
    pub name: Option<Box<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub symbol: Symbol,
    pub parameters: Vec<Value>,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks that are part of the function, entry first. Nothing jumps to the entry.
    pub layout: Vec<Block>,
    pub locations: PrimaryMap<Location, LocationData>,
    /// Hints for the printer, which makes them unique.
    pub names: SecondaryMap<Value, Option<Box<str>>>,
    pub personality: Option<Symbol>,
    pub carried_allocas: FxHashMap<Value, CarriedAlloca>,
    pub carried_notes: FxHashMap<Value, CarriedNote>,
    /// The optimiser gives it only some passes. This is not printed.
    pub is_huge: bool,
    /// It came in statepoint form and runs as it stands, so the rewrite leaves it. This is not printed.
    pub keeps_statepoints: bool,
    constants: FxHashMap<(Type, Constant), Value>,
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(symbol: Symbol, parameter_types: &[Type]) -> Function {
        let mut function = Function { symbol, ..Function::default() };
        let parameter = |(index, &ty)| function.values.push(ValueData::new(Op::Parameter(index), ty, &[]));
        function.parameters = (0..).zip(parameter_types).map(parameter).collect();
        function.add_block();
        function
    }

    /// The signature must get it too.
    pub fn add_parameter(&mut self, ty: Type) -> Value {
        let parameter = self.values.push(ValueData::new(Op::Parameter(self.parameters.len() as u32), ty, &[]));
        self.parameters.push(parameter);
        parameter
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.layout.push(block);
        block
    }

    /// Adds an instruction at the end of a block.
    pub fn append(&mut self, block: Block, data: ValueData) -> Value {
        let value = self.create(block, data);
        self[block].instructions.push(value);
        value
    }

    /// What an alloca's `align` asks for, in bytes.
    pub fn stated_alignment(&self, alloca: Value) -> u64 {
        1 << self.carried_allocas.get(&alloca).and_then(|carried| carried.align_log2).unwrap_or(0)
    }

    pub fn set_alignment(&mut self, alloca: Value, bytes: u64) {
        self.carried_allocas.entry(alloca).or_default().align_log2 = Some(bytes.ilog2() as u8);
    }

    /// Adds an instruction to a finished block, as late as it can go.
    pub fn insert_before_terminator(&mut self, block: Block, data: ValueData) -> Value {
        let value = self.create(block, data);
        let instructions = &mut self[block].instructions;
        instructions.insert(instructions.len() - 1, value);
        value
    }

    /// Makes an instruction that the caller will put in the block's list.
    pub fn create(&mut self, block: Block, data: ValueData) -> Value {
        self.values.push(ValueData { block: block.into(), ..data })
    }

    /// Removes the instructions that `keep` rejects. They must have no users left.
    pub fn retain_instructions(&mut self, mut keep: impl FnMut(Value, &ValueData) -> bool) {
        for &block in &self.layout {
            self.blocks[block].instructions.retain(|&value| {
                let kept = keep(value, &self.values[value]);
                if !kept {
                    self.values[value].block = None.into();
                }
                kept
            });
        }
    }

    /// Every instruction, in layout order.
    pub fn instructions(&self) -> impl Iterator<Item = Value> + '_ {
        self.layout.iter().flat_map(|&block| self[block].instructions.iter().copied())
    }

    /// Whether the function is in statepoint form.
    pub fn has_statepoints(&self) -> bool {
        self.instructions().any(|value| self[value].is_statepoint())
    }

    /// The template and the constraints of a call of inline assembly, as they are written.
    pub fn assembly(&self, call: Value) -> Option<(&str, &str)> {
        self[call].call().filter(|call| call.callee == Callee::Indirect)?;
        let Constant::Opaque(text) = self.as_constant(*self[call].operands.last()?)? else { return None };
        let mut strings = text.strip_prefix("asm")?.split('"').skip(1).step_by(2);
        strings.next().zip(strings.next())
    }

    pub fn phis(&self, block: Block) -> &[Value] {
        let instructions = &self[block].instructions;
        &instructions[..instructions.iter().take_while(|&&value| self[value].is_phi()).count()]
    }

    /// The last instruction of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self[block].instructions.last().expect("a finished block has a terminator")
    }

    /// The terminator's blocks, which may repeat.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self[self.terminator(block)].blocks
    }

    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        let entry = self.constants.entry((ty, constant));
        *entry.or_insert_with_key(|(_, constant)| {
            self.values.push(ValueData::new(Op::Constant(constant.clone()), ty, &[]))
        })
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, Constant::int(ty, value))
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        if let Op::Constant(constant) = &self[value].op { Some(constant) } else { None }
    }

    /// The value of an integer constant, sign-extended.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<i64> {
        if let Constant::Int(int) = *self.as_constant(value)? { Some(int) } else { None }
    }

    /// The value of an integer constant, zero-extended, as a count or a length is.
    pub fn as_unsigned(&self, value: Value) -> Option<u64> {
        Some(self.as_int(value)? as u64 & u64::MAX >> 64u32.saturating_sub(self[value].ty.int_bits()?))
    }

    /// `x` and `c`, if `value` is `op x, c` for an integer constant `c`.
    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
        let Op::Binary(made) = self[value].op else { return None };
        Some((self[value].operands[0], self.as_int(self[value].operands[1]).filter(|_| made == op)?))
    }

    /// Whether the value is `undef` or `poison`.
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.as_constant(value), Some(Constant::Undef | Constant::Poison))
    }

    /// The symbol whose own address the value is.
    pub fn as_symbol(&self, value: Value) -> Option<Symbol> {
        if let &Constant::Address { symbol, offset: 0 } = self.as_constant(value)? { symbol } else { None }
    }

    /// The function that a call names, whether or not it has the call's type.
    pub fn named_callee(&self, call: Value) -> Option<Symbol> {
        match self[call].callee()? {
            Callee::Direct(symbol) => Some(symbol),
            Callee::Indirect => self.as_symbol(*self[call].operands.last()?),
            Callee::Intrinsic(_) => None,
        }
    }

    /// `pointer`, and then each pointer that it is a `getelementptr` from. In dead code that may go on for ever.
    pub fn origins(&self, pointer: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(pointer), |&gep| {
            matches!(self[gep].op, Op::Gep { .. }).then(|| self[gep].operands[0])
        })
    }

    /// A call of `memcpy`, `memmove` or `memset`, of a constant number of bytes, for the caller to place.
    pub fn memory_call(&mut self, intrinsic: Intrinsic, [to, source]: [Value; 2], bytes: u64) -> ValueData {
        let arguments = [to, source, self.int(Type::I64, bytes as i64), self.int(Type::I1, 0)];
        ValueData::new(Op::intrinsic(intrinsic, arguments.len()), Type::Void, &arguments)
    }

    /// Like [`Self::as_int`], and also for a vector with that integer in each lane.
    pub fn as_splat_int(&self, value: Value) -> Option<i64> {
        self.as_constant(value)?.as_splat_int()
    }

    /// The instruction's line in the source or, failing that, in the IR's text.
    pub fn line_of(&self, value: Value) -> u32 {
        self[value].location.expand().map_or(self[value].position.line, |location| self.locations[location].line)
    }

    /// A location and the calls that it was inlined into, innermost first.
    pub fn inlined_frames(&self, location: Location) -> impl Iterator<Item = &LocationData> {
        std::iter::successors(Some(&self.locations[location]), |frame| Some(&self.locations[frame.inlined_at?]))
    }
}

/// Lets a function be indexed by the key of one of its arenas.
macro_rules! index_by {
    ($key:ty, $data:ty, $arena:ident) => {
        impl Index<$key> for Function {
            type Output = $data;
            #[inline]
            fn index(&self, key: $key) -> &$data {
                &self.$arena[key]
            }
        }

        impl IndexMut<$key> for Function {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$arena[key]
            }
        }
    };
}

index_by!(Value, ValueData, values);
index_by!(Block, BlockData, blocks);
