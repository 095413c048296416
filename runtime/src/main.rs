//! The `sidle` executable.

#[global_allocator]
static ALLOCATOR: sidle::command::ExitWhenFull = sidle::command::ExitWhenFull;

fn main() -> std::process::ExitCode {
    sidle::command::main()
}
