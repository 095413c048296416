//! The names of a module's code, in the format that `perf` reads.

use super::{Code, Unit};

impl Code {
    /// A line for each stub and function: its address and its size in hexadecimal, then its name.
    pub fn perf_map(&self) -> String {
        self.units().iter().map(|unit| unit.perf_map()).collect()
    }
}

impl Unit {
    fn perf_map(&self) -> String {
        let (stubs, functions) = (&self.artifact.stubs, &self.artifact.functions);
        // The stubs lie back to back, before the first function.
        let ends = stubs.iter().skip(1).map(|next| next.start).chain(functions.first().map(|first| first.code.start));
        let stubs = stubs.iter().zip(ends).map(|(stub, end)| (stub.start..end, format!("<{}>", stub.name)));
        let lines = stubs.chain(functions.iter().map(|it| (it.code.clone(), it.name.clone()))).map(|(code, name)| {
            format!("{:x} {:x} {}\n", self.address_of(code.start), code.len(), name.replace(char::is_control, "?"))
        });
        lines.collect()
    }
}
