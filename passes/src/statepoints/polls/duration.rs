//! Which instructions are over at once, so that a few turns of them need no poll.

use cranelift_entity::EntitySet;
use sidle_ir::{Block, Callee, Function, Intrinsic, Module, Op, Symbol, Value};

use super::has_cycle;

/// Copying this much takes about as long as a miss in the cache.
const MOST_QUICK_BYTES: i64 = 1024;
const MOST_QUICK_INSTRUCTIONS: usize = 256;

/// The functions with few instructions, none of which is slow or repeats, and the intrinsics that do not copy.
pub fn quick_functions(module: &Module) -> EntitySet<Symbol> {
    let mut intrinsics = EntitySet::new();
    let is_quick_intrinsic = |name: &str| name.starts_with("llvm.") && !name.starts_with("llvm.mem");
    intrinsics.extend(
        module.context.symbols.iter().filter(|(_, data)| is_quick_intrinsic(&data.name)).map(|(symbol, _)| symbol),
    );
    let mut quick = intrinsics.clone();
    for function in
        module.functions.iter().filter(|function| function.instructions().nth(MOST_QUICK_INSTRUCTIONS).is_none())
    {
        let is_quick = |&block: &Block| !takes_long(function, block, &intrinsics);
        if function.layout.iter().all(is_quick) && !has_cycle(function) {
            quick.insert(function.symbol);
        }
    }
    quick
}

/// Whether a block that goes on to others, or returns, may take long.
pub fn takes_long(function: &Function, block: Block, quick: &EntitySet<Symbol>) -> bool {
    let is_slow = |&value: &Value| match function[value].call().map(|call| call.callee) {
        Some(Callee::Intrinsic(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)) => {
            !matches!(function.as_int(function[value].operands[2]), Some(0..=MOST_QUICK_BYTES))
        }
        Some(Callee::Direct(symbol)) => !quick.contains(symbol),
        Some(Callee::Indirect) => function.assembly(value).is_none(),
        Some(Callee::Intrinsic(_)) | None => false,
    };
    function[function.terminator(block)].op != Op::Unreachable && function[block].instructions.iter().any(is_slow)
}
