//! The names of a module's code, in the format that `perf` reads.

use std::ops::Range;

use super::{Code, Unit};

impl Code {
    /// A line for each stub and function: its address and its size in hexadecimal, then its name.
    pub fn perf_map(&self) -> String {
        self.units().iter().map(|unit| unit.perf_map()).collect()
    }
}

impl Unit {
    fn perf_map(&self) -> String {
        let line =
            |(code, name): (Range<u32>, _)| format!("{:x} {:x} {name}\n", self.address_of(code.start), code.len());
        self.artifact.named_code().map(line).collect()
    }
}
