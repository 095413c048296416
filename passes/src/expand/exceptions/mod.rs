//! Gives every function's exception handling one plain form, and refuses what has no meaning here.
//!
//! Afterwards each pad is a `token` that nothing but relocates use, `@sidle_caught` stands directly after its pad, there is
//! no `resume`, and the personality is Sidle's. So the thrown value is an ordinary reference, which no pass can lose.

mod late_reads;
mod pad_values;

use sidle_abi::builtins::{self, PERSONALITY, THROW};
use sidle_ir::edit::{drop_dead_edges, drop_unwind_edge, has_stray_caught, hoist_caught, remove_unreachable_blocks};
use sidle_ir::{Block, Call, Callee, Context, Function, Module, Op, Signature, Symbol, SymbolKind};
use sidle_ir::{Type, Value, ValueData};

use crate::statepoints::{Callees, Violation, reopen, verify};
use pad_values::PadValues;

/// What clang calls when a throw leaves a `noexcept` function. It hands the pad's value to C++'s runtime, which aborts.
const TERMINATE: &str = "__clang_call_terminate";

pub fn expand_exceptions(module: &mut Module) -> Vec<Violation> {
    let mut refused = declare_throw_as_it_is(module);
    refused.extend(late_reads::check_address(module));
    let takes_part = |function: &Function| {
        let is_part = |data: &ValueData| data.is_landing_pad() || data.is_caught() || data.op == Op::Resume;
        function.instructions().any(|value| is_part(&function[value]))
    };
    let handlers: Vec<usize> = (0..module.functions.len()).filter(|&at| takes_part(&module.functions[at])).collect();
    if handlers.is_empty() {
        return refused;
    }
    let (callees, context) = (Callees::new(module), &mut module.context);
    let signature = Signature { variadic: true, ..Signature::new(&[], Type::I32) };
    let personality = context.declared(PERSONALITY, SymbolKind::Function(signature));
    for at in handlers {
        let function = &mut module.functions[at];
        function.personality = Some(personality);
        remove_unreachable_blocks(function);
        refused.extend(late_reads::check(&callees, function));
        refused.extend(expand(context, function));
    }
    if let Some(function) = module.functions.iter_mut().find(|it| context.symbols[it.symbol].name == TERMINATE) {
        end_in_trap(context, function, function.entry());
        drop_dead_edges(function);
    }
    refused
}

/// For a module that knows nothing of Sidle's exceptions, and whose pads hold what cannot run, such as calls into the
/// runtime of C++ or Rust. None of its own code throws.
pub fn trap_in_pads(module: &mut Module) {
    for function in &mut module.functions {
        let pads: Vec<Block> =
            function.layout.iter().copied().filter(|&it| function.landing_pad(it).is_some()).collect();
        pads.iter().for_each(|&pad| end_in_trap(&mut module.context, function, pad));
        if !pads.is_empty() {
            drop_dead_edges(function);
        }
    }
}

/// A throw never collects and never returns, whatever its declaration says.
fn declare_throw_as_it_is(module: &mut Module) -> Vec<Violation> {
    let Some(symbol) = module.context.lookup(THROW) else { return Vec::new() };
    if module.defined().contains(symbol) {
        let (message, help) = (format!("the runtime defines `@{THROW}`"), "declare it, or choose another name".into());
        return vec![Violation { position: module.context.symbols[symbol].position, message, help }];
    }
    if let Some(signature) = module.context.signature_mut(symbol) {
        signature.attributes = throw_signature().attributes;
    }
    Vec::new()
}

fn throw_signature() -> Signature {
    builtins::find(THROW).expect("it is a built-in").1.into()
}

fn expand(context: &mut Context, function: &mut Function) -> Vec<Violation> {
    let resumes = function.layout.iter().any(|&block| function[function.terminator(block)].op == Op::Resume);
    // The thrown value is about to live across statepoints that do not list it. A function that uses a stale pointer
    // stays as it is, to be refused.
    if function.has_statepoints() && (resumes || has_stray_caught(function)) && verify(context, function).is_empty() {
        reopen(function);
    }
    let values = PadValues::find(context, function);
    let refused = values.other_uses(context, function);
    let throw = resumes.then(|| context.declared(THROW, SymbolKind::Function(throw_signature())));
    values.replace(function, throw);
    for block in function.layout.clone() {
        if let Some(pad) = function.landing_pad(block) {
            let data = &mut function[pad];
            (data.op, data.ty, data.operands) = (Op::LandingPad { cleanup: true }, Type::Token, Default::default());
        }
        let last = function.terminator(block);
        if function[last].unwind_target().is_some() && !context.may_unwind(function, last) {
            drop_unwind_edge(function, block);
        }
    }
    drop_dead_edges(function);
    if !function.has_statepoints() {
        hoist_caught(function);
    }
    refused
}

/// Replaces all but the head of the block.
fn end_in_trap(context: &mut Context, function: &mut Function, block: Block) {
    let trap = context.declared("llvm.trap", SymbolKind::Function(Signature::new(&[], Type::Void)));
    cut_off_with(function, block, function.head_length(block), trap, &[]);
}

/// Replaces the block's instructions from `position` on with a call that does not return.
fn cut_off_with(function: &mut Function, block: Block, position: usize, callee: Symbol, arguments: &[Value]) {
    let gone = function[block].instructions.split_off(position);
    gone.iter().for_each(|&value| function[value].block = None.into());
    let call = Op::Call(Box::new(Call::new(Callee::Direct(callee), arguments.len())));
    for (op, operands) in [(call, arguments), (Op::Unreachable, &[])] {
        function.append(block, ValueData::new(op, Type::Void, operands).with_origin(&function[gone[0]]));
    }
}
