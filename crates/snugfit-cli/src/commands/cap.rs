//! `snugfit cap`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use snugfit::FindingKind;
use snugfit::output::{CapReport, ToolCall};
use snugfit_store::{Outputs, Saved, Store};

use crate::Exit;
use crate::input::Input;
use crate::output::{Output, data_error, unless_failed};
use crate::store_flags::{OutputFlags, StoreFlags};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A tool's output [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    shown: OutputFlags,
    /// The command or query that gave the output, to notice a result that stops at its limit
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    call: Option<String>,
    /// How many rows the output should have
    #[arg(long, value_name = "N")]
    expected_total: Option<u64>,
    /// Exit 1 on a finding of this kind: the output seems to have been cut before it got here
    #[arg(long, value_name = "KIND", value_parser = [FindingKind::IncompleteInput.name()])]
    fail_on: Option<String>,
    /// Write the report to this file, as a line of JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print no account, only findings and failures
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    store: StoreFlags,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let budget = args.shown.budget()?;
    let mut input = Input::open_bytes(args.file.as_deref())?;
    let mut output = Output::new();
    if let Some(path) = &args.report {
        output.report_to(path, &input)?;
    }
    let store = args.store.store();
    let store: &dyn Store = match &store {
        Ok(store) => store,
        Err(error) => error,
    };
    let call = ToolCall { arguments: args.call.as_deref(), expected_total: args.expected_total };
    let Saved { output: capped, report, store_error, lost_bytes, .. } =
        input.stream(|bytes| Outputs::new(store).cap_stream(bytes, &budget, call))?;

    output.report(&report)?;
    if let CapReport { before: Some(before), after: Some(after), handle, .. } = &report
        && !args.quiet
    {
        let rest = handle.map(|handle| format!("; for the rest: snugfit page {handle}")).unwrap_or_default();
        output.say(format_args!("snugfit: capped {before} tokens to {after}{rest}"));
    }
    if let Some(error) = store_error {
        output.say(format_args!("snugfit: the rest was not kept: {error}"));
    }
    if lost_bytes > 0 {
        output.say(format_args!("snugfit: the last {lost_bytes} bytes were not kept; raise --store-mib"));
    }
    for finding in &report.findings {
        output.say(format_args!("snugfit: the output seems incomplete: {}", finding.why));
    }
    let exit =
        if args.fail_on.is_some() && !report.findings.is_empty() { Exit::DoesNotFit } else { Exit::Done };
    unless_failed(output.bytes().write_all(&capped).map_err(data_error).and_then(|()| output.flush()), exit)
}
