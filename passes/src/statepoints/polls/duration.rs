//! Which instructions take a short, bounded time, so that a few iterations of them need no poll.

use cranelift_entity::EntitySet;
use sidle_ir::IntrinsicKind::*;
use sidle_ir::analysis::Cfg;
use sidle_ir::{Block, Callee, Function, Module, Op, Symbol, Value};

/// Copying this much takes about as long as a miss in the cache.
const MAX_QUICK_BYTES: i64 = 1024;
const MAX_QUICK_INSTRUCTIONS: usize = 256;

/// The functions with few instructions, none of which is slow or repeats, and the intrinsics that do not copy.
pub fn quick_functions(module: &Module) -> EntitySet<Symbol> {
    let mut intrinsics = EntitySet::new();
    let is_quick_intrinsic = |name: &str| name.starts_with("llvm.") && !name.starts_with("llvm.mem");
    intrinsics.extend(
        module.context.symbols.iter().filter(|(_, data)| is_quick_intrinsic(&data.name)).map(|(symbol, _)| symbol),
    );
    let mut quick = intrinsics.clone();
    for function in
        module.functions.iter().filter(|function| function.instructions().nth(MAX_QUICK_INSTRUCTIONS).is_none())
    {
        let is_quick = |&block: &Block| !takes_long(function, block, &intrinsics);
        if function.layout.iter().all(is_quick) && !Cfg::new(function).has_cycle() {
            quick.insert(function.symbol);
        }
    }
    quick
}

/// Whether a block that goes on to others, or returns, may take long.
pub fn takes_long(function: &Function, block: Block, quick: &EntitySet<Symbol>) -> bool {
    let is_slow = |&value: &Value| match function[value].callee() {
        Some(Callee::Intrinsic(intrinsic)) => match intrinsic.kind() {
            Copy | Fill => !matches!(function.as_int(function[value].operands[2]), Some(0..=MAX_QUICK_BYTES)),
            // An allocation or a poll is a limit check itself.
            NewRecord | NewArray { .. } | NewLaidOut | Poll => false,
            ReadHeader | KeepAlive | Caught | ThreadState | BaseQuery | Arithmetic => false,
        },
        Some(Callee::Direct(symbol)) => !quick.contains(symbol),
        Some(Callee::Indirect) => function.assembly(value).is_none(),
        None => false,
    };
    function[function.terminator(block)].op != Op::Unreachable && function[block].instructions.iter().any(is_slow)
}
