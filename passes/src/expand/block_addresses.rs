//! A block's address is a small number, and an `indirectbr` is a `switch` on it.
//!
//! LLVM gives such an address no meaning but as the operand of an `indirectbr` in its function, and that it is not null.
//! So no pass needs to know which blocks have theirs taken, and the jump goes through a table like any other.

use rustc_hash::FxHashMap;
use sidle_ir::{Block, CastOp, Constant, Function, Module, Op, Type, ValueData};

use super::constants::replace_constants;

pub fn number_blocks(module: &mut Module) {
    let mut numbers = FxHashMap::default();
    for function in &mut module.functions {
        for (block, number) in make_switches(function) {
            let address =
                function[block].name.as_ref().map(|label| module.context.block_address(function.symbol, label));
            numbers.extend(address.map(|address| (address, number)));
        }
    }
    replace_constants(module, &|_, _, constant| match constant {
        Constant::Opaque(text) if text.starts_with("blockaddress") => {
            // Nothing may jump to a block that no `indirectbr` names.
            Some(Constant::Address { symbol: None, offset: numbers.get(constant).copied().unwrap_or(-1) })
        }
        _ => None,
    });
}

/// Gives the number of each block that is a target.
fn make_switches(function: &mut Function) -> FxHashMap<Block, i64> {
    let mut numbers = FxHashMap::default();
    for block in function.layout.clone() {
        let branch = function.terminator(block);
        if function[branch].op != Op::IndirectBranch {
            continue;
        }
        let (original, nowhere) = (function[branch].clone(), function.add_block());
        function.append(nowhere, ValueData::new(Op::Unreachable, Type::Void, &[]).with_origin(&original));
        let number = ValueData::new(Op::Cast(CastOp::PtrToInt), Type::I64, &original.operands).with_origin(&original);
        let number = function.insert_before_terminator(block, number);
        let mut switch = ValueData::new(Op::Switch, Type::Void, &[number]).with_blocks(&[nowhere]);
        let mut seen = rustc_hash::FxHashSet::default();
        for &target in original.blocks.iter().filter(|&&target| seen.insert(target)) {
            let next = numbers.len() as i64 + 1;
            switch.operands.push(function.int(Type::I64, *numbers.entry(target).or_insert(next)));
            switch.blocks.push(target);
        }
        function[branch] = ValueData { block: block.into(), ..switch.with_origin(&original) };
    }
    numbers
}
