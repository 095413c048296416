//! The names of a module's code, in the format that `perf` reads.

use std::fmt::{self, Write};

use crate::code::Code;
use crate::emit::Target;

impl Code {
    /// A line for each stub, thunk and function: its address and its size in hexadecimal, then its name.
    pub fn write_perf_map(&self, out: &mut impl Write) -> fmt::Result {
        let mut starts: Vec<(usize, String)> = self
            .addresses
            .iter()
            .filter_map(|(&target, &start)| Some((start, self.stub_name(target, start)?)))
            .collect();
        starts.sort_unstable();
        // The stubs lie back to back, before the first function.
        let ends =
            starts.iter().skip(1).map(|(start, _)| *start).chain(self.functions.first().map(|first| first.code.start));
        let stubs = starts.iter().zip(ends).map(|((start, name), end)| (*start..end, name));
        let functions = self.functions.iter().map(|each| (each.code.clone(), &self.context.symbols[each.symbol].name));
        for (code, name) in stubs.chain(functions) {
            writeln!(out, "{:x} {:x} {}", code.start, code.len(), name.replace(char::is_control, "?"))?;
        }
        Ok(())
    }

    /// `None` for the module's own functions and globals.
    fn stub_name(&self, target: Target, start: usize) -> Option<String> {
        match target {
            Target::Stub(stub) => Some(format!("<{stub:?}>")),
            Target::Helper(helper) => Some(format!("<{helper:?}>")),
            Target::Symbol(symbol) => (self.context.global(symbol).is_none() && self.function_at(start).is_none())
                .then(|| format!("<{}>", self.context.symbols[symbol].name)),
        }
    }
}
