//! The flags that `fit` and `explain` share, and the fit that they ask for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use snugfit::{Error, Fitted, Options, Passage};
use snugfit_proxy::HttpSummarizer;
use snugfit_store::{NamedStore, Outputs};
use tokio::runtime::{self, Runtime};

use crate::flags::{BudgetFlags, FindingFlags, ModelFlags};
use crate::input::Input;
use crate::output::Output;
use crate::policy::PolicyFlags;
use crate::store_flags::StoreFlags;
use crate::summarizer::SummarizerFlags;

#[derive(clap::Args)]
pub(crate) struct FitFlags {
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    findings: FindingFlags,
    /// Keep these messages whole, with their steps: positions from 0, as in 2,5
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pin: Vec<usize>,
    /// Retrieved text to place ahead of the question: a JSON file, as in [{"text": "…", "score": 0.9}]
    #[arg(long, value_name = "FILE")]
    passages: Option<PathBuf>,
    /// Keep the results that are cut, and name their handles if the request offers `read_more`
    #[arg(long)]
    store: bool,
    #[command(flatten)]
    store_flags: StoreFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    summarizer: SummarizerFlags,
}

pub(crate) struct Fitter {
    pub options: Options,
    store: Option<NamedStore>,
    summarizer: Option<(HttpSummarizer, Runtime)>,
}

impl Fitter {
    /// `written` is the file that the flag `flag` names for output, which must not be the passages.
    pub fn new(args: FitFlags, flag: &str, written: Option<&Path>) -> Result<Self> {
        let passages = args.passages.map(|path| read_passages(&path, flag, written)).transpose()?;
        let options = Options {
            pin: args.pin,
            passages,
            policy: args.policy.into(),
            ..args.budget.added_to(args.findings.added_to(args.model.options()?))
        };
        let summarizer = match args.summarizer.summarizer(&options, &args.store_flags)? {
            Some(summarizer) => {
                Some((summarizer, runtime::Builder::new_current_thread().enable_all().build()?))
            }
            None => None,
        };
        let store =
            (args.store || args.store_flags.names_file()).then(|| args.store_flags.store()).transpose()?;
        Ok(Self { options, store, summarizer })
    }

    pub fn fit<'a>(&self, body: &'a [u8], output: &mut Output) -> Result<Fitted<'a>, Error> {
        let fit = |options: &Options| match &self.summarizer {
            Some((summarizer, runtime)) => runtime.block_on(summarizer.fit(body, options)),
            None => snugfit::fit(body, options),
        };
        let Some(store) = &self.store else { return fit(&self.options) };
        let (fitted, store_error) = Outputs::new(store).fit_by(&self.options, fit)?;
        if let Some(error) = store_error {
            output.say(format_args!("snugfit: markers name no handles: {error}"));
        }
        Ok(fitted)
    }
}

fn read_passages(path: &Path, flag: &str, written: Option<&Path>) -> Result<Vec<Passage>> {
    let mut input = Input::open(Some(path))?;
    ensure!(
        !written.is_some_and(|written| input.is_file(written)),
        "{flag} would overwrite the passages; name another file"
    );
    Passage::list_from_json(input.read_all()?).with_context(|| format!("--passages {}", path.display()))
}
