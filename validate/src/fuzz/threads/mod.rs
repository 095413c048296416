//! Runs generated IR on several threads at once, beside a graph that is large enough to be collected in parallel.
//!
//! Each thread has a generated module to itself, so it computes the same in any schedule. The interpreter has one thread,
//! and runs each to its end where it is started.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use sidle_ir::{Access, Builder, Module, Type, text};

use super::choices::{Choices, Chooser};
use super::ir;
use crate::linked::is_repeatable;

/// What the threads share, and `main`.
const SHARED: &str = include_str!("shared.ll");
const SPAWN: &str = "sidle_spawn";

pub fn generate(choices: &mut Choices) -> String {
    let (mut program, mut entries) = (SHARED.to_owned(), Vec::new());
    let mut declared: FxHashSet<String> = SHARED.lines().filter_map(declared_name).collect();
    for thread in 0..choices.within(2..=3) {
        let Some(module) = choices.part(ir::generate_for_thread) else { continue };
        let own = text::print(&module).replace('@', &format!("@t{thread}."));
        let of_c = module.context.symbols.values().filter(|data| is_repeatable(&data.name)).map(|data| &data.name[..]);
        let own = ["sidle_", "llvm."]
            .into_iter()
            .chain(of_c)
            .fold(own, |own, name| own.replace(&format!("@t{thread}.{name}"), &format!("@{name}")));
        for line in own.lines().filter(|&line| declared_name(line).is_none_or(|name| declared.insert(name))) {
            _ = writeln!(program, "{}", line.replace("call void @sidle_print_i64(", "call void @record("));
        }
        entries.push(format!("ptr @t{thread}.main"));
    }
    // Copying is shared from about 1 MiB, and marking from 8 MiB.
    let nodes = choices.weighted(&[(3, 5_000), (1, 30_000)]);
    _ = writeln!(program, "@entries = constant [{} x ptr] [{}]", entries.len(), entries.join(", "));
    _ = writeln!(program, "@threads = constant i64 {}\n@large = constant i64 {nodes}", entries.len());
    _ = writeln!(program, "@stride = constant i64 {}", choices.within(1..=4000));
    program
}

fn declared_name(line: &str) -> Option<String> {
    Some(line.strip_prefix("declare")?.split_once('@')?.1.split_once('(')?.0.into())
}

pub fn starts_threads(module: &Module) -> bool {
    module.context.lookup(SPAWN).is_some()
}

/// The same program, in which starting a thread calls its closure. `None` if it starts none.
pub fn serialised(module: &Module) -> Option<Module> {
    let spawn = module.context.lookup(SPAWN)?;
    let mut builder = Builder::new(spawn, &module.context.signature(spawn)?.parameters);
    let closure = *builder.function.parameters.first()?;
    let code = builder.load(Type::PTR, closure, Access::default());
    builder.call_indirect(code, Type::Void, &[closure]);
    builder.ret(None);
    let mut module = module.clone();
    module.functions.push(builder.finish());
    Some(module)
}
