//! The `sidle` executable.

fn main() -> std::process::ExitCode {
    sidle::command::main()
}
