//! The `snugfit` binary.

fn main() -> std::process::ExitCode {
    snugfit_cli::run(std::env::args_os()).into()
}
