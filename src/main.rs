//! The `snaptool` command.

fn main() -> std::process::ExitCode {
    snaptool::cli::main()
}
