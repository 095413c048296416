//! Finds what a module carries for a code generator or a linker, and Sidle's own cannot honour.

use crate::analysis::Cfg;
use crate::vocabulary::{Kind, Treatment};
use crate::{
    Attributes, BundleTag, Call, Context, Function, Module, Op, PointerLayout, Scalar, SymbolData, TextPosition, Type,
    Types, ValueData,
};

/// Each such thing, with where it stands. Dead blocks and unused declarations may hold anything.
pub fn unrunnable(module: &Module) -> Vec<(TextPosition, String)> {
    let context = &module.context;
    let lines = context.preamble.iter().map(|(position, line)| (*position, preamble_fault(&context.types, line)));
    let sections = context.symbols.values().map(|symbol| (symbol.position, section_fault(symbol)));
    let mut found: Vec<_> = lines.chain(sections).filter_map(|(position, fault)| Some((position, fault?))).collect();
    for function in &module.functions {
        let position = context.symbols[function.symbol].position;
        found.extend(definition_fault(context, function).map(|fault| (position, fault)));
        let mut live = None;
        for data in function.instructions().map(|value| &function[value]) {
            if let Some(fault) = instruction_fault(context, data)
                && live.get_or_insert_with(|| Cfg::new(function)).is_reachable(data.block.unwrap())
            {
                found.push((data.position, fault));
            }
        }
    }
    found
}

fn is_listed(kind: Kind, word: &str) -> bool {
    kind.treatment(word) == Some(Treatment::Unrunnable)
}

fn preamble_fault(types: &Types, line: &str) -> Option<String> {
    let (words, rest) = line.split_once('"')?;
    if words.starts_with("module") {
        let is_inert = |line: &str| {
            let directive = line.split_whitespace().next().unwrap_or("#");
            directive.starts_with('#') || matches!(directive, ".globl" | ".ident" | ".file") && !line.contains(';')
        };
        let assembly = crate::read::unescape_text(rest.trim_end_matches('"'));
        return (!assembly.lines().all(is_inert))
            .then(|| "module assembly cannot run; move it to a shared library for `--link`".into());
    }
    let fault = match words.starts_with("target") && words.contains("datalayout") {
        false => return None,
        _ if types.layout().is_big_endian => "it is big-endian",
        _ if [Type::PTR, Type::REF].iter().any(|&ty| types.pointer_layout(ty) != PointerLayout::X86_64) => {
            "its pointers are not x86-64's"
        }
        _ if [Type::I64, Type::F64].iter().any(|&ty| types.size(ty) != 8) => "it pads words",
        _ => return None,
    };
    Some(format!("a module with this data layout cannot run: {fault}"))
}

fn section_fault(symbol: &SymbolData) -> Option<String> {
    // COFF orders the parts of a section after `$`, and Mach-O lists a section's flags after its second comma.
    let name = symbol.carried.section()?.split('$').next()?.split(',').take(2).map(str::trim).collect::<Vec<_>>();
    let name = name.join(",");
    let without_priority =
        name.rsplit_once('.').filter(|(_, last)| last.parse::<u32>().is_ok()).map(|(first, _)| first);
    is_listed(Kind::Section, without_priority.unwrap_or(&name))
        .then(|| format!("what a loader calls in the section `{name}` cannot run"))
}

fn definition_fault(context: &Context, function: &Function) -> Option<String> {
    let computes_with_floats = || {
        let instructions = function.instructions().map(|value| &function[value]);
        let computes = |data: &&ValueData| {
            matches!(data.op, Op::Binary(_) | Op::FloatCompare(_) | Op::Cast(_)) || data.intrinsic().is_some()
        };
        let mut operands = instructions.filter(computes).flat_map(|data| &data.operands);
        operands.any(|&operand| matches!(function[operand].ty.lane(), Some(Scalar::Float(_))))
    };
    attribute_fault(&context.signature(function.symbol)?.attributes, |key, value| match key {
        "denormal-fp-math" | "denormal-fp-math-f32" => {
            let inputs = value.rsplit(',').next();
            matches!(inputs, Some("preserve-sign" | "positive-zero")) && computes_with_floats()
        }
        "fentry-call" => value == "true",
        "trap-func-name" | "dontcall-error" => false,
        _ => true,
    })
}

/// `applies` says whether an attribute that may be unrunnable, with its value, is so in this place.
fn attribute_fault(attributes: &Attributes, applies: impl Fn(&str, &str) -> bool) -> Option<String> {
    let carried = attributes.carried.as_ref()?;
    let of_function = carried.function.iter().find_map(|text| {
        let mut strings = text.split('"').skip(1).step_by(2);
        let (kind, word) = match text.starts_with('"') {
            true => (Kind::StringAttribute, strings.next()?),
            false => (Kind::FunctionAttribute, &text[..]),
        };
        (is_listed(kind, word) && applies(word, strings.next().unwrap_or(""))).then_some(word)
    });
    let mut of_parameters = carried.parameters.iter().map(|(_, attribute)| attribute.name);
    let word = of_function.or_else(|| of_parameters.find(|name| is_listed(Kind::TypeAttribute, name)))?;
    Some(format!("code with the attribute `{word}` cannot run"))
}

fn instruction_fault(context: &Context, data: &ValueData) -> Option<String> {
    let laid_out = match data.op {
        Op::Call(ref call) => return call_fault(context, data, call),
        Op::Gep { element } | Op::Alloca { element } => element,
        _ => data.ty,
    };
    context.types.is_scalable(laid_out).then(|| "a scalable vector cannot run".into())
}

fn call_fault(context: &Context, data: &ValueData, call: &Call) -> Option<String> {
    let name = || context.callee_name(data);
    let unknown = call.bundles.iter().find_map(|bundle| match &bundle.tag {
        BundleTag::Other(tag) if Kind::Bundle.row(tag).is_none() && name() != "llvm.assume" => Some(tag),
        _ => None,
    });
    if let Some(tag) = unknown {
        return Some(format!("a call with a {tag:?} bundle cannot run"));
    }
    let applies = |key: &str, _: &str| match key {
        "trap-func-name" => matches!(name(), "llvm.trap" | "llvm.debugtrap" | "llvm.ubsantrap"),
        _ => key == "dontcall-error",
    };
    attribute_fault(&call.attributes, applies)
        .or_else(|| attribute_fault(&context.signature(data.direct_callee()?)?.attributes, applies))
}
