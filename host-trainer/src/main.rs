//! The `tinyvote` command.

fn main() -> std::process::ExitCode {
    tinyvote::main()
}
