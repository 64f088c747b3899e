//! Flags that name a summariser. Only they can: a request body never names a URL.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use snugfit::Options;
use snugfit_proxy::{Api, Endpoint, HttpSummarizer};

use crate::store_flags::{StoreFlags, checked};

/// The model that writes summaries.
#[derive(clap::Args)]
#[command(next_help_heading = "Summaries")]
pub(crate) struct SummarizerFlags {
    /// Send what has to go to this OpenAI-compatible or Anthropic endpoint, and keep its summary
    #[arg(long, value_name = "URL", requires = "summarizer_model")]
    summarizer: Option<String>,
    /// The model that writes summaries
    #[arg(long, value_name = "M", requires = "summarizer")]
    summarizer_model: Option<String>,
    /// The API that the endpoint speaks [default: anthropic if the URL says so, or openai-chat]
    #[arg(long, value_name = "F", requires = "summarizer")]
    summarizer_format: Option<ApiName>,
    /// The window that the endpoint gives the model [default: the catalogue's]
    #[arg(long, value_name = "N", requires = "summarizer")]
    summarizer_window: Option<u64>,
    /// How long each call may take
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60", requires = "summarizer")]
    summarizer_timeout: Duration,
    /// The environment variable that holds the API key [default: no key is sent]
    #[arg(long, value_name = "NAME", requires = "summarizer")]
    summarizer_key_env: Option<String>,
    /// Keep no summary on disk, so that each run asks for its own
    #[arg(long, requires = "summarizer")]
    forget_summaries: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ApiName {
    OpenaiChat,
    Anthropic,
}

impl SummarizerFlags {
    /// The summariser, if one is named. `options` may know its model better than the catalogue.
    pub fn summarizer(&self, options: &Options, store: &StoreFlags) -> Result<Option<HttpSummarizer>> {
        match self.without_store(options)? {
            Some(summarizer) if !self.forget_summaries => {
                let store = checked(store.store()?)?;
                Ok(Some(summarizer.with_store(Arc::new(store), "")))
            }
            summarizer => Ok(summarizer),
        }
    }

    pub fn without_store(&self, options: &Options) -> Result<Option<HttpSummarizer>> {
        let (Some(url), Some(model)) = (&self.summarizer, &self.summarizer_model) else { return Ok(None) };
        // The name is not repeated, since a slip of the shell puts the key itself there.
        let key = self.summarizer_key_env.as_ref().map(|name| {
            std::env::var(name)
                .ok()
                .context("--summarizer-key-env: no such variable is set; give its name, without $")
        });
        let api = self.summarizer_format.map(|name| match name {
            ApiName::OpenaiChat => Api::OpenAiChat,
            ApiName::Anthropic => Api::Anthropic,
        });
        let endpoint = Endpoint::new(url, api, model, key.transpose()?.as_deref()).context("--summarizer")?;
        let known = snugfit::resolve_model(model, options);
        let window = self.summarizer_window.or(known.input_cap).or(known.window);
        let window =
            window.with_context(|| format!("the window of {model} is unknown; give --summarizer-window"))?;
        Ok(Some(HttpSummarizer::new(endpoint, window, self.summarizer_timeout)?))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
