//! Puts the interpreter's faults into words.

use sidle_abi::source_map::SourceFrame;
use sidle_ir::analysis::Cfg;
use sidle_ir::text::FunctionText;
use sidle_ir::{Callee, Context, Function, LocationData, Op, TextPosition, Value};

use crate::interpreter::{Fault, Program};

/// Innermost first. An instruction with no source location is placed in the IR's text, if it came from one.
pub fn source_frames(context: &Context, function: &Function, value: Value) -> Vec<SourceFrame> {
    let symbol = &context.symbols[function.symbol];
    let frame = |&LocationData { scope, line, column, .. }| {
        let scope = &context.scopes[scope];
        SourceFrame { function: scope.function.clone(), file: scope.file.clone(), line, column }
    };
    let position = [function[value].position, symbol.position].into_iter().find(|position| position.line > 0);
    match (function[value].location.expand(), position) {
        (Some(location), _) => function.inlined_frames(location).map(frame).collect(),
        (None, Some(position @ TextPosition { line, column, .. })) => {
            vec![SourceFrame {
                function: symbol.name.clone(),
                file: context.file_of(position).to_owned(),
                line,
                column,
            }]
        }
        (None, None) => Vec::new(),
    }
}

/// What went wrong, and then a line each for the value, the safepoint and the use.
pub fn describe_fault(program: &Program, fault: &Fault) -> String {
    let function = program.function(fault.function).expect("a fault is in a function that ran");
    let lines = describe_values(&program.module.context, function, [fault.value, fault.safepoint, Some(fault.user)]);
    format!("{}{lines}", fault.kind)
}

/// A line for each of the value, the safepoint and the use that is known. Each starts with its line break.
pub fn describe_values(context: &Context, function: &Function, values: [Option<Value>; 3]) -> String {
    let text = FunctionText::new(context, function);
    let line = |(role, value): (&str, Option<Value>)| {
        let value = value?;
        let frames = source_frames(context, function, value);
        let place = frames.first().map_or(String::new(), |at| format!("{}:{}:{}  ", at.file, at.line, at.column));
        Some(format!("\n  {role:<9}  {place}{}", summary(context, function, &text, value)))
    };
    ["value", "safepoint", "use"].into_iter().zip(values).filter_map(line).collect()
}

/// An instruction's text, but in few words for statepoints and their projections, whose text hides what matters.
fn summary(context: &Context, function: &Function, text: &FunctionText, value: Value) -> String {
    let (data, name) = (&function[value], text.value(value));
    let callee = |statepoint: Value| match function[statepoint].call().map(|call| call.callee) {
        Some(Callee::Direct(symbol)) => format!("@{}", context.symbols[symbol].name),
        Some(Callee::Intrinsic(intrinsic)) => format!("@{}", intrinsic.name()),
        Some(Callee::Indirect) | None => "an indirect call".to_owned(),
    };
    match data.op {
        Op::Call(_) if data.is_statepoint() => format!("{name} = the statepoint of {}", callee(value)),
        Op::StatepointResult => format!("{name} = the result of {}", callee(data.operands[0])),
        _ if let Some((base, derived)) = function.relocated_pair_in(&Cfg::new(function), value) => {
            let [base, derived] = [base, derived].map(|pointer| text.value(pointer));
            format!("{name} = the relocate of {derived}, with the base {base}")
        }
        _ => text.instruction(value),
    }
}
