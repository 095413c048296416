//! A function's instructions as rows of text, each with its source lines.

use serde::Serialize;
use sidle_driver::input::Language;
use sidle_ir::text::{FunctionText, type_name};
use sidle_ir::{BundleTag, Call, Context, Function, LocationData, Op, Value, ValueData};

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub files: &'a [(&'a str, &'a str)],
    pub language: Language,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct Row {
    text: String,
    /// The instruction that this row shows or comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// Each is a file's index and a line: the instruction's own, then those of the calls that it was inlined into.
    lines: Vec<(usize, u32)>,
}

pub struct Describer<'a> {
    pub text: FunctionText<'a>,
    sources: Sources<'a>,
    context: &'a Context,
    function: &'a Function,
}

impl<'a> Describer<'a> {
    pub fn new(sources: Sources<'a>, context: &'a Context, function: &'a Function) -> Describer<'a> {
        Describer { text: FunctionText::new(context, function), sources, context, function }
    }

    /// The header, and then each block's label and instructions.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let header = self.text.definition().lines().next().unwrap_or_default().trim_end_matches(" {").to_owned();
        let header = Row { text: header, value: None, lines: Vec::from_iter(self.first_line()) };
        let blocks = self.function.layout.iter().flat_map(|&block| {
            let label = self.row(format!("{}:", self.text.block(block)), None);
            let instructions = self.function[block].instructions.iter();
            [label].into_iter().chain(instructions.map(|&value| self.row(self.instruction(value), Some(value))))
        });
        [header].into_iter().chain(blocks)
    }

    pub fn row(&self, text: String, origin: Option<Value>) -> Row {
        let lines = origin.map_or_else(Vec::new, |value| self.lines(&self.function[value]));
        Row { text, value: origin.map(|value| self.text.value(value)), lines }
    }

    fn lines(&self, data: &ValueData) -> Vec<(usize, u32)> {
        // IR may name other files, but its own text is all that the page has.
        if self.sources.language == Language::Ir {
            return Vec::from_iter((data.position.line > 0).then_some((0, data.position.line)));
        }
        let frames = data.location.expand().into_iter().flat_map(|location| self.function.inlined_frames(location));
        frames.filter_map(|frame| self.line_of(frame)).collect()
    }

    /// Where the function starts, even if that line gave no instruction.
    fn first_line(&self) -> Option<(usize, u32)> {
        let line = self.context.symbols[self.function.symbol].position.line;
        match self.sources.language {
            Language::Ir => (line > 0).then_some((0, line)),
            Language::Source => {
                self.function.locations.values().filter(|at| at.inlined_at.is_none()).find_map(|at| self.line_of(at))
            }
        }
    }

    fn line_of(&self, &LocationData { scope, line, column, .. }: &LocationData) -> Option<(usize, u32)> {
        // The front end starts every function at 1:1, where no expression can be.
        let file = self.sources.files.iter().position(|&(name, _)| name == self.context.scopes[scope].file);
        Some((file.filter(|_| (line, column) != (1, 1))?, line))
    }

    /// LLVM's spelling of a statepoint and its projections would fill a column, so these have a short one.
    fn instruction(&self, value: Value) -> String {
        let (data, name) = (&self.function[value], |value| self.text.value(value));
        let short = match &data.op {
            Op::Call(call) if data.is_statepoint() => Some(self.statepoint(data, call)),
            Op::StatepointResult => {
                Some(format!("result {} {}", type_name(self.context, data.ty), name(data.operands[0])))
            }
            Op::Relocate { .. } => self.function.relocated_pair(value).map(|(base, derived)| match derived == base {
                true => format!("relocate {}", name(derived)),
                false => format!("relocate {} from {}", name(derived), name(base)),
            }),
            _ => None,
        };
        short.map_or_else(|| self.text.instruction(value), |short| format!("{} = {short}", name(value)))
    }

    fn statepoint(&self, data: &ValueData, call: &Call) -> String {
        let list = |values: &[Value]| values.iter().map(|&value| self.text.value(value)).collect::<Vec<_>>().join(", ");
        let mut text = format!("statepoint {}({})", self.text.callee(data, call), list(data.arguments()));
        for (word, tag) in [("deopt", BundleTag::Deopt), ("live", BundleTag::GcLive)] {
            if let values @ [_, ..] = data.bundle(&tag) {
                text += &format!(" {word}({})", list(values));
            }
        }
        if let [normal, unwind] = data.blocks[..] {
            text += &format!(" to {} unwind {}", self.text.block(normal), self.text.block(unwind));
        }
        text
    }
}
