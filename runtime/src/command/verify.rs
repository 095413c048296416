//! `sidle verify`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value as Json, json};
use sidle_driver::input::{Input, Language, MAX_IR_ERRORS, describe_illegal_use};
use sidle_driver::pipeline::{self, CompileError, Level};
use sidle_ir::text::FunctionText;
use sidle_ir::{Context, Function, Module};
use sidle_passes::statepoints::{IllegalUse, verify};

use super::failure::{FOUND_FAULT, compiling, render, tell};
use super::output::print_listing;
use super::{Failure, files};

#[derive(Args)]
#[command(after_help = "Example:
  sidle verify --json rewritten.ll")]
pub struct Verify {
    /// List each function's illegal uses as JSON, on standard output
    #[arg(long)]
    json: bool,
    /// IR in statepoint form, or `-` to read it from standard input. Sidle source is compiled to that form first
    file: PathBuf,
}

type Verdict<'a> = (&'a Function, Vec<IllegalUse>);

impl Verify {
    pub fn execute(self) -> Result<u8, Failure> {
        let input = files::read_or_standard_input(&self.file)?;
        let module = in_statepoint_form(&input).map_err(|error| compiling(&input, error))?;
        let verdicts: Vec<Verdict> =
            module.functions.iter().map(|function| (function, verify(&module.context, function))).collect();
        if self.json {
            let entries: Json = verdicts.iter().map(|verdict| json_entry(&module.context, verdict)).collect();
            print_listing(&format!("{entries:#}\n"))?;
        } else {
            tell(&report(&input, &verdicts));
        }
        Ok(if verdicts.iter().all(|(_, uses)| uses.is_empty()) { 0 } else { FOUND_FAULT })
    }
}

fn in_statepoint_form(input: &Input) -> Result<Module, CompileError> {
    let module = input.as_written()?;
    match input.language {
        Language::Ir => Ok(module),
        Language::Source => Ok(pipeline::lower(module, Level::O2)?.module),
    }
}

fn json_entry(context: &Context, (function, uses): &Verdict) -> Json {
    let text = FunctionText::new(context, function);
    let describe = |found: &IllegalUse| {
        json!({
            "def": text.instruction(found.definition),
            "safepoint": text.instruction(found.safepoint),
            "use": text.instruction(found.user),
            "line": function[found.user].position.line,
        })
    };
    json!({ "function": context.symbols[function.symbol].name, "illegal_uses": Json::from_iter(uses.iter().map(describe)) })
}

fn report(input: &Input, verdicts: &[Verdict]) -> String {
    let found = verdicts.iter().flat_map(|(function, uses)| uses.iter().map(move |found| (function, found)));
    let shown = found.clone().take(MAX_IR_ERRORS).map(|(function, found)| describe_illegal_use(input, function, found));
    let count_in =
        |(function, _): &Verdict| function.instructions().filter(|&value| function[value].is_statepoint()).count();
    let summary = match (found.count(), verdicts.iter().map(count_in).sum::<usize>()) {
        (_, 0) => "no statepoints to verify; `sidle opt --passes rs4gc` adds them".to_owned(),
        (uses, statepoints) => format!("statepoints: {statepoints}, illegal uses: {uses}"),
    };
    format!("{}{}: {summary}\n", render(input, &shown.collect::<Vec<_>>()), input.name)
}
