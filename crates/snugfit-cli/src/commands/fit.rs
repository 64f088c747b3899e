//! `snugfit fit`.

use std::path::PathBuf;

use anyhow::Result;
use snugfit::{Error, Fitted, Invalid};

use crate::Exit;
use crate::fitter::{FitFlags, Fitter};
use crate::flags::StreamFlags;
use crate::input::Input;
use crate::output::Output;
use crate::requests::{Handler, Outcome, rejected_for, serve};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write each request's report to this file, as a line of JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    stream: StreamFlags,
    #[command(flatten)]
    fit: FitFlags,
}

pub(crate) fn run(Args { report, stream, fit }: Args) -> Result<Exit> {
    let fitter = Fitter::new(fit, "--report", report.as_deref())?;
    let input = Input::open(stream.file.as_deref())?;
    let mut output = Output::new();
    if let Some(path) = &report {
        output.report_to(path, &input)?;
    }
    serve(&Fit { fitter, jsonl: stream.jsonl }, &stream, input, output)
}

struct Fit {
    fitter: Fitter,
    jsonl: bool,
}

impl Handler for Fit {
    fn answer(&self, body: &[u8], output: &mut Output) -> Result<Outcome> {
        Ok(match self.fitter.fit(body, output) {
            Ok(Fitted { body, report, .. }) => {
                output.report(&report)?;
                if self.jsonl { output.line(&body) } else { output.verbatim(&body) }?;
                Outcome::Done { tally_as: report.status.name(), account: Box::new(report) }
            }
            Err(Error::Overflow(overflow)) => {
                output.report(&overflow)?;
                let (needed, budget) = (overflow.breakdown.needed, overflow.report.budget);
                let summary = format!("does not fit: it needs {needed} tokens, and the budget is {budget}");
                Outcome::Refused { summary, account: overflow }
            }
            Err(Error::Rejected(rejection)) => {
                output.report(&rejection)?;
                Outcome::Refused { summary: rejected_for(&rejection.fatal), account: rejection }
            }
            Err(Error::Invalid(invalid)) => Outcome::Invalid(invalid),
        })
    }

    fn answer_invalid(&self, invalid: &Invalid, output: &mut Output) -> Result<()> {
        output.report(invalid)
    }
}
