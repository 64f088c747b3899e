//! `snugfit fit`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use snugfit::{Error, Fitted, Invalid, Options, Passage};
use snugfit_proxy::HttpSummarizer;
use snugfit_store::{NamedStore, Outputs};
use tokio::runtime::{self, Runtime};

use crate::Exit;
use crate::flags::{ModelFlags, StreamFlags};
use crate::input::Input;
use crate::output::Output;
use crate::policy::PolicyFlags;
use crate::requests::{Handler, Outcome, serve};
use crate::store_flags::StoreFlags;
use crate::summarizer::SummarizerFlags;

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
    /// Retrieved text to place ahead of the question: a JSON file, as in [{"text": "…", "score": 0.9}]
    #[arg(long, value_name = "FILE")]
    passages: Option<PathBuf>,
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
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    summarizer: SummarizerFlags,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let Args { budget, window, max_bytes, max_images, strict, cut_user_input, pin, report, stream, .. } =
        args;
    let passages = args.passages.map(|path| read_passages(&path, report.as_deref())).transpose()?;
    let options = Options {
        budget,
        window,
        max_bytes,
        max_images,
        strict,
        cut_user_input,
        pin,
        passages,
        policy: args.policy.into(),
        ..args.model.options()?
    };
    let summarizer = match args.summarizer.summarizer(&options, &args.store_flags)? {
        Some(summarizer) => Some((summarizer, runtime::Builder::new_current_thread().enable_all().build()?)),
        None => None,
    };
    let input = Input::open(stream.file.as_deref())?;
    let mut output = Output::new();
    if let Some(path) = &report {
        output.report_to(path, &input)?;
    }
    let store =
        (args.store || args.store_flags.names_file()).then(|| args.store_flags.store()).transpose()?;
    serve(&Fit { options, store, summarizer, jsonl: stream.jsonl }, &stream, input, output)
}

fn read_passages(path: &Path, report: Option<&Path>) -> Result<Vec<Passage>> {
    let mut input = Input::open(Some(path))?;
    ensure!(
        !report.is_some_and(|report| input.is_file(report)),
        "--report would overwrite the passages; name another file"
    );
    Passage::list_from_json(input.read_all()?).with_context(|| format!("--passages {}", path.display()))
}

struct Fit {
    options: Options,
    store: Option<NamedStore>,
    summarizer: Option<(HttpSummarizer, Runtime)>,
    jsonl: bool,
}

impl Handler for Fit {
    fn answer(&self, body: &[u8], output: &mut Output) -> Result<Outcome> {
        let fit = |options: &Options| match &self.summarizer {
            Some((summarizer, runtime)) => runtime.block_on(summarizer.fit(body, options)),
            None => snugfit::fit(body, options),
        };
        let fitted = match &self.store {
            Some(store) => Outputs::new(store).fit_by(&self.options, fit),
            None => fit(&self.options).map(|fitted| (fitted, None)),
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
