//! Puts copies of callees in place of calls.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use sidle_ir::edit::{remove_unreachable_blocks, rename_predecessor};
use sidle_ir::{Block, Function, Location, LocationData, Op, Type, Value, ValueData};

pub fn inline_calls(function: &mut Function, callees: FxHashMap<Value, &Function>) {
    if callees.is_empty() {
        return;
    }
    let mut splicer = Splicer::default();
    for block in function.layout.clone() {
        if !function[block].instructions.iter().any(|value| callees.contains_key(value)) {
            continue;
        }
        let mut current = block;
        for value in std::mem::take(&mut function[block].instructions) {
            if let Some(callee) = callees.get(&value) {
                current = splicer.splice(function, current, value, callee);
            } else {
                function[value].block = current.into();
                function[current].instructions.push(value);
            }
        }
        for successor in function[function.terminator(current)].blocks.clone() {
            rename_predecessor(function, successor, block, current);
        }
    }
    let entry = function.entry();
    function[entry].instructions.splice(0..0, splicer.allocas);
    if splicer.met_diverging_callee {
        remove_unreachable_blocks(function);
    }
}

/// The maps are from the current callee to the caller. Each entry is written before it is read, so none is cleared.
#[derive(Default)]
struct Splicer {
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    locations: FxHashMap<Location, Location>,
    /// These go to the caller's entry, or a call in a loop would grow the frame.
    allocas: Vec<Value>,
    met_diverging_callee: bool,
}

impl Splicer {
    /// Ends `current` with a jump to a copy of the callee. Returns the block that it returns to, where the call has
    /// become the phi of the results.
    fn splice(&mut self, function: &mut Function, current: Block, call: Value, callee: &Function) -> Block {
        let site = function[call].clone();
        callee.parameters.iter().zip(site.arguments()).for_each(|(&from, &to)| self.values[from] = to.into());
        callee.layout.iter().for_each(|&block| self.blocks[block] = function.add_block().into());
        let after = function.add_block();
        let jump = |target| ValueData::new(Op::Jump, Type::Void, &[]).with_blocks(&[target]).with_origin(&site);
        function.append(current, jump(self.blocks[callee.entry()].unwrap()));

        self.locations.clear();
        callee.instructions().for_each(|value| self.copy(function, callee, value, site.location.expand()));
        let mut result = ValueData::new(Op::Phi, site.ty, &[]).with_origin(&site);
        for value in callee.instructions() {
            let copy = self.values[value].unwrap();
            self.translate_operands(function, callee, copy);
            if let (Op::Return, block) = (&function[copy].op, function[copy].block) {
                result.blocks.extend(block.expand());
                result.operands.extend(function[copy].operands.first().copied());
                function[copy] = ValueData { block, ..jump(after) };
            }
        }
        self.met_diverging_callee |= result.blocks.is_empty();
        if site.ty != Type::Void {
            result.block = after.into();
            function[after].instructions.push(call);
        }
        function[call] = result;
        after
    }

    fn copy(&mut self, function: &mut Function, callee: &Function, value: Value, site: Option<Location>) {
        let mut data = callee[value].clone();
        data.location = data.location.expand().map(|own| self.inlined(function, callee, own, site)).or(site).into();
        data.blocks.iter_mut().for_each(|block| *block = self.blocks[*block].unwrap());
        let copy = if matches!(data.op, Op::Alloca { .. }) {
            let alloca = function.create(function.entry(), data);
            function.carried_allocas.extend(callee.carried_allocas.get(&value).map(|&carried| (alloca, carried)));
            self.allocas.push(alloca);
            alloca
        } else {
            function.append(self.blocks[data.block.unwrap()].unwrap(), data)
        };
        self.values[value] = copy.into();
    }

    fn translate_operands(&self, function: &mut Function, callee: &Function, copy: Value) {
        for position in 0..function[copy].operands.len() {
            let operand = function[copy].operands[position];
            function[copy].operands[position] = match callee.as_constant(operand) {
                Some(constant) => function.constant(callee[operand].ty, constant.clone()),
                None => self.values[operand].unwrap(),
            };
        }
    }

    /// The callee's location, with the call's at the end of its chain.
    fn inlined(
        &mut self,
        function: &mut Function,
        callee: &Function,
        own: Location,
        site: Option<Location>,
    ) -> Location {
        let chain = std::iter::successors(Some(own), |&frame| callee.locations[frame].inlined_at);
        let missing: smallvec::SmallVec<[Location; 4]> =
            chain.take_while(|frame| !self.locations.contains_key(frame)).collect();
        for frame in missing.into_iter().rev() {
            let data = callee.locations[frame];
            let inlined_at = data.inlined_at.map(|outer| self.locations[&outer]).or(site);
            self.locations.insert(frame, function.locations.push(LocationData { inlined_at, ..data }));
        }
        self.locations[&own]
    }
}
