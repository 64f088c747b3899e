//! Flags that several subcommands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use snugfit::{Format, Options};

/// Where requests come from, and how much is said about them.
#[derive(clap::Args)]
pub(crate) struct StreamFlags {
    /// A request body or a bare array of messages [default: standard input]
    pub file: Option<PathBuf>,
    /// Read one request a line, and go on past those that fail
    #[arg(long)]
    pub jsonl: bool,
    /// Print no account, only one line for each failure
    #[arg(long, short)]
    pub quiet: bool,
}

/// How a request is read and counted.
#[derive(clap::Args)]
pub(crate) struct ModelFlags {
    /// Count for this model; the body is not rewritten [default: the body's model]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The wire format [default: recognised from the body]
    #[arg(long, value_name = "F", value_parser = format_parser())]
    format: Option<Format>,
}

impl ModelFlags {
    pub fn options(&self) -> Options {
        Options { model: self.model.clone(), format: self.format, ..Default::default() }
    }
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}
