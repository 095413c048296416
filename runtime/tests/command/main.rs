//! Tests that drive the built `sidle` from outside.

mod bad_input;
mod bench;
mod deep_stacks;
mod files;
mod fuzz;
mod input_output;
mod interrupts;
mod limits;
mod links;
mod long_strings;
mod machine_code;
mod manual;
mod options;
mod pages;
mod passes;
mod perf_map;
mod programs;
mod references;
mod replay;
mod sandbox;
mod scale;
mod streams;
mod test;
mod threads;
mod traps;
mod validate;
