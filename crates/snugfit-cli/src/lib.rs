//! The `snugfit` command as a function, so that any host program can offer it.

mod commands;
mod fitter;
mod flags;
mod html;
mod input;
pub mod mcp;
mod output;
mod policy;
mod requests;
mod store_flags;
mod summarizer;
mod trend;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

/// Fits requests to language models into their token budgets, or says what is too big.
#[derive(Parser)]
#[command(name = "snugfit", bin_name = "snugfit", version)]
#[command(after_help = "Exit status: 0 done, 1 does not fit, 2 bad input or usage.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Exit statuses, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    DoesNotFit = 1,
    BadInput = 2,
}

/// Runs the command on this process's standard streams, and returns its exit status.
///
/// The first argument is the program's name. Output is flushed on return, and the process is never ended.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    // Where a message cannot be printed, the exit status is all that is left to say it with.
    let exit = match Cli::try_parse_from(args) {
        Ok(cli) => cli.command.run().unwrap_or_else(|error| {
            let _ = writeln!(io::stderr(), "snugfit: {error:#}");
            Exit::BadInput
        }),
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Exit::BadInput } else { Exit::Done }
        }
    };
    exit as u8
}
