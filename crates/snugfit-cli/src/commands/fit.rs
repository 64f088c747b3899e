//! `snugfit fit`.

use std::path::PathBuf;

use anyhow::Result;
use snugfit::{Error, Fitted, Invalid, Options};
use snugfit_store::{Outputs, SqliteStore};

use crate::Exit;
use crate::flags::{ModelFlags, StreamFlags};
use crate::input::Input;
use crate::output::Output;
use crate::requests::{Handler, Outcome, serve};
use crate::store_flags::StoreFlags;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The most input tokens allowed [default: the window, less room for the reply]
    #[arg(long, value_name = "N")]
    budget: Option<u64>,
    /// The context window, for input and reply together [default: the model's]
    #[arg(long, value_name = "N")]
    window: Option<u64>,
    /// The most bytes in the body [default: the provider's limit]
    #[arg(long, value_name = "N")]
    max_bytes: Option<u64>,
    /// The most images in the request [default: the provider's limit]
    #[arg(long, value_name = "N")]
    max_images: Option<u64>,
    #[command(flatten)]
    model: ModelFlags,
    /// Cut nothing: refuse a request that is over its budget
    #[arg(long)]
    strict: bool,
    /// As a last resort, cut the middle out of the latest user message
    #[arg(long)]
    cut_user_input: bool,
    /// Keep these messages whole, with their steps: positions from 0, as in 2,5
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pin: Vec<usize>,
    /// Write each request's report to this file, as a line of JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Keep the results that are cut, and name their handles if the request offers `read_more`
    #[arg(long)]
    store: bool,
    #[command(flatten)]
    store_flags: StoreFlags,
    #[command(flatten)]
    stream: StreamFlags,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let Args {
        budget,
        window,
        max_bytes,
        max_images,
        model,
        strict,
        cut_user_input,
        pin,
        report,
        store,
        store_flags,
        stream,
    } = args;
    let options =
        Options { budget, window, max_bytes, max_images, strict, cut_user_input, pin, ..model.options()? };
    let input = Input::open(stream.file.as_deref())?;
    let mut output = Output::new();
    if let Some(path) = &report {
        output.report_to(path, &input)?;
    }
    let store = (store || store_flags.names_file()).then(|| store_flags.store()).transpose()?;
    serve(&Fit { options, store, jsonl: stream.jsonl }, &stream, input, output)
}

struct Fit {
    options: Options,
    store: Option<SqliteStore>,
    jsonl: bool,
}

impl Handler for Fit {
    fn answer(&self, body: &[u8], output: &mut Output) -> Result<Outcome> {
        let fitted = match &self.store {
            Some(store) => Outputs::new(store).fit(body, &self.options),
            None => snugfit::fit(body, &self.options).map(|fitted| (fitted, None)),
        };
        Ok(match fitted {
            Ok((Fitted { body, report, .. }, store_error)) => {
                if let Some(error) = store_error {
                    output.say(format_args!("snugfit: markers name no handles: {error}"));
                }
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
            Err(Error::Invalid(invalid)) => Outcome::Invalid(invalid),
        })
    }

    fn answer_invalid(&self, invalid: &Invalid, output: &mut Output) -> Result<()> {
        output.report(invalid)
    }
}
