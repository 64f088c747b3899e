//! Flags that several subcommands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use snugfit::{FindingKind, Format, Options, TokenizerFile};

use crate::input::Input;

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
    /// Count text with this tokenizer.json [default: the model's embedded vocabulary]
    #[arg(long, value_name = "FILE")]
    tokenizer: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideFlags,
}

impl ModelFlags {
    pub fn options(&self) -> Result<Options> {
        let tokenizer = self.tokenizer.as_deref().map(read_tokenizer).transpose()?;
        Ok(Options { model: self.model.clone(), tokenizer, format: self.format, ..self.overrides.options()? })
    }
}

/// How much a request may take, and what may be done about one that takes more.
#[derive(clap::Args)]
pub(crate) struct BudgetFlags {
    /// The most input tokens allowed [default: the window, less room for the reply]
    #[arg(long, value_name = "N")]
    budget: Option<u64>,
    /// The context window, for input and reply together [default: the server's, or the model's]
    #[arg(long, value_name = "N")]
    window: Option<u64>,
    /// The most bytes in the body [default: the provider's limit]
    #[arg(long, value_name = "N")]
    max_bytes: Option<u64>,
    /// The most images in the request [default: the provider's limit]
    #[arg(long, value_name = "N")]
    max_images: Option<u64>,
    /// Cut nothing: refuse a request that is over its budget
    #[arg(long)]
    strict: bool,
    /// As a last resort, cut the middle out of the latest user message
    #[arg(long)]
    cut_user_input: bool,
}

impl BudgetFlags {
    pub fn added_to(self, options: Options) -> Options {
        let Self { budget, window, max_bytes, max_images, strict, cut_user_input } = self;
        Options { budget, window, max_bytes, max_images, strict, cut_user_input, ..options }
    }
}

/// What is expected of tool results, and which findings are failures.
#[derive(clap::Args)]
pub(crate) struct FindingFlags {
    /// Fail on a request that has a finding of these kinds
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = finding_parser())]
    fail_on: Vec<FindingKind>,
    /// Expect N rows from the call with this id, or from the tool with this name
    #[arg(long, value_name = "NAME=N", value_parser = expected_total)]
    expect_total: Vec<(String, u64)>,
}

impl FindingFlags {
    pub fn added_to(self, options: Options) -> Options {
        Options { fail_on: self.fail_on, expected_totals: self.expect_total.into_iter().collect(), ..options }
    }
}

fn finding_parser() -> impl TypedValueParser<Value = FindingKind> {
    PossibleValuesParser::new(FindingKind::stoppable().map(FindingKind::name))
        .try_map(|name| serde_json::from_value::<FindingKind>(name.into()))
}

fn expected_total(flag: &str) -> Result<(String, u64)> {
    let total = flag.rsplit_once('=').and_then(|(name, rows)| Some((name.to_owned(), rows.parse().ok()?)));
    total.context("expected a call id or tool name and a number of rows, as in list_orders=412")
}

/// What the user knows better than the catalogue.
#[derive(clap::Args)]
pub(crate) struct OverrideFlags {
    /// A JSON file of your own models, as in {"mine": {"like": "gpt-4o", "window": 32000}}
    #[arg(long, value_name = "FILE")]
    models: Option<PathBuf>,
}

impl OverrideFlags {
    pub fn options(&self) -> Result<Options> {
        let Some(path) = &self.models else { return Ok(Options::default()) };
        let place = || format!("--models {}", path.display());
        let json = Input::read_settings(path)?;
        Ok(Options { models: serde_json::from_slice(&json).with_context(place)?, ..Options::default() })
    }
}

pub(crate) fn read_tokenizer(path: &Path) -> Result<TokenizerFile> {
    let json = Input::read_settings(path)?;
    TokenizerFile::from_bytes(&json).with_context(|| format!("--tokenizer {}", path.display()))
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}
