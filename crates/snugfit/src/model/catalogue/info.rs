//! What users can see of the catalogue.

use std::fmt;

use serde::Serialize;

use super::{Host, Resolved, table};
use crate::Options;
use crate::marker::Thousands;

/// What a model's name resolves to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The name as it was given.
    pub name: String,
    /// The host that the name gives, such as `bedrock`, or `local` for the user's own server.
    pub host: Option<&'static str>,
    /// The catalogue's entry: `model`, or `host/model` where the host has figures of its own.
    pub entry: Option<String>,
    /// Where the entry's figures are from: `models.dev`, `litellm` or `corrected`.
    pub source: Option<&'static str>,
    /// The name in the `models` option that applied.
    pub overridden_by: Option<String>,
    /// The context window.
    pub window: Option<u64>,
    /// The most input tokens, where that is less than the window.
    pub input_cap: Option<u64>,
    /// The most tokens in a reply.
    pub output_limit: Option<u64>,
    /// The family whose rules of counting apply, such as `claude`, or `other`.
    pub family: String,
    /// The tokenizer that snugfit counts its text with.
    pub tokenizer: String,
}

/// Looks a model up by any of its names, with the overrides in `options.models`.
///
/// ```
/// let model = snugfit::resolve_model("openai/GPT-5-2025-08-07", &snugfit::Options::default());
/// assert_eq!((model.window, model.input_cap), (Some(400_000), Some(272_000)));
/// ```
pub fn resolve_model(name: &str, options: &Options) -> ModelInfo {
    let Resolved { model, host, limits, entry, overridden_by } = Resolved::new(name, None, &options.models);
    ModelInfo {
        name: name.into(),
        host: host.name(),
        entry: entry.map(full_name),
        source: entry.map(|entry| entry.source),
        overridden_by,
        window: limits.window,
        input_cap: limits.input_cap,
        output_limit: limits.output_limit,
        family: format!("{:?}", model.family).to_lowercase(),
        tokenizer: model.tokenizer.name().into(),
    }
}

/// The name of each entry in the catalogue, sorted by model.
pub fn known_models() -> impl Iterator<Item = String> {
    table::entries().map(full_name)
}

fn full_name(entry: table::Entry) -> String {
    entry.host.map_or_else(|| entry.key.into(), |host| format!("{host}/{}", entry.key))
}

impl fmt::Display for ModelInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figure = |tokens: Option<u64>| tokens.map(|tokens| Thousands(tokens).to_string());
        let unknown = if self.host == Host::Local.name() { "set by the server" } else { "unknown" };
        let entry = self.entry.as_ref().zip(self.source).map(|(entry, source)| format!("{entry} ({source})"));
        let rows = [
            ("host", self.host.map(String::from)),
            ("entry", entry),
            ("overridden by", self.overridden_by.clone()),
            ("window", figure(self.window).or_else(|| Some(unknown.into()))),
            ("input cap", figure(self.input_cap)),
            ("output limit", figure(self.output_limit)),
            ("family", Some(self.family.clone())),
            ("tokenizer", Some(self.tokenizer.clone())),
        ];
        f.write_str(&self.name)?;
        rows.into_iter()
            .filter_map(|(label, value)| Some((label, value?)))
            .try_for_each(|(label, value)| write!(f, "\n  {label:<15}{value}"))
    }
}
