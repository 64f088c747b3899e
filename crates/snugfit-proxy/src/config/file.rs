//! The TOML file.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use snugfit::{Error, InvalidKind, Options, TokenizerFile};
use toml::Spanned;

use super::{Config, Limits, Upstream};
use crate::Collector;
use crate::proxy::OWN_PATH;

/// A fault in the file. It does not quote the line, where a URL may hold a password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {why}")]
pub struct ConfigError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong.
    pub why: String,
}

const SAMPLE_REQUEST: &str = r#"{"messages": [{"role": "user", "content": "Hello"}]}"#;

type OptionTable = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    listen: Option<SocketAddr>,
    store: Option<PathBuf>,
    metrics: Option<SocketAddr>,
    otlp: Option<Spanned<String>>,
    report: Option<PathBuf>,
    #[serde(default)]
    limits: LimitTable,
    #[serde(default)]
    options: OptionTable,
    #[serde(default)]
    upstream: Vec<UpstreamTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UpstreamTable {
    url: Spanned<String>,
    prefix: Option<Spanned<String>>,
    #[serde(default)]
    observe: bool,
    probe: Option<bool>,
    #[serde(default)]
    options: OptionTable,
    #[serde(default)]
    model: BTreeMap<Spanned<String>, OptionTable>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitTable {
    buffer_mib: Option<NonZeroU16>,
    connections: Option<NonZeroU16>,
    client_timeout: Option<Seconds>,
    upstream_timeout: Option<Seconds>,
    idle_timeout: Option<Seconds>,
    shutdown_timeout: Option<Seconds>,
    store_timeout: Option<Seconds>,
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let is_usable = (0.001..=86_400.0).contains(&seconds);
        is_usable
            .then(|| Self(Duration::from_secs_f64(seconds)))
            .ok_or("expected seconds, from 0.001 to 86400")
    }
}

impl LimitTable {
    fn limits(self) -> Limits {
        let usual = Limits::default();
        let time = |given: Option<Seconds>, usual| given.map_or(usual, |seconds| seconds.0);
        Limits {
            buffer_bytes: self.buffer_mib.map_or(usual.buffer_bytes, |mib| usize::from(mib.get()) << 20),
            connections: self.connections.map_or(usual.connections, |count| count.get().into()),
            client_timeout: time(self.client_timeout, usual.client_timeout),
            upstream_timeout: time(self.upstream_timeout, usual.upstream_timeout),
            idle_timeout: time(self.idle_timeout, usual.idle_timeout),
            shutdown_timeout: time(self.shutdown_timeout, usual.shutdown_timeout),
            store_timeout: time(self.store_timeout, usual.store_timeout),
        }
    }
}

impl Config {
    /// Reads a file's `text`, whose options go on top of `base`. `tokenizer` loads a file that it names.
    ///
    /// # Errors
    /// At the first fault, with its line.
    pub fn from_toml(
        text: &str,
        base: Options,
        tokenizer: &dyn Fn(&str) -> Result<TokenizerFile, String>,
    ) -> Result<Self, ConfigError> {
        let reader = Reader { text, tokenizer };
        let file: File = toml::from_str(text)
            .map_err(|error| reader.fault(error.span().unwrap_or_default(), error.message()))?;
        let options = reader.options(base, &file.options)?;
        if let Some(url) = &file.otlp {
            Collector::new(url.get_ref()).map_err(|error| reader.fault(url.span(), error))?;
        }
        let File { store, metrics, report, .. } = file;
        let (limits, otlp) = (file.limits.limits(), file.otlp.map(Spanned::into_inner));
        let mut config = Self { store, metrics, otlp, report, limits, ..Self::new(options) };
        config.listen = file.listen.unwrap_or(config.listen);
        for table in &file.upstream {
            let upstream = reader.upstream(table, config.options.clone())?;
            if config.upstreams.iter().any(|other| other.prefix == upstream.prefix) {
                let span = table.prefix.as_ref().unwrap_or(&table.url).span();
                return Err(reader.fault(span, "an earlier upstream has the same prefix; give each its own"));
            }
            config.upstreams.push(upstream);
        }
        Ok(config)
    }
}

struct Reader<'a> {
    text: &'a str,
    tokenizer: &'a dyn Fn(&str) -> Result<TokenizerFile, String>,
}

impl Reader<'_> {
    fn upstream(&self, table: &UpstreamTable, options: Options) -> Result<Upstream, ConfigError> {
        let mut upstream = Upstream::new(table.url.get_ref(), self.options(options, &table.options)?)
            .map_err(|error| self.fault(table.url.span(), error))?;
        upstream.observe = table.observe;
        upstream.probe = table.probe.unwrap_or(upstream.probe);
        if let Some(prefix) = &table.prefix {
            let path = format!("{}/", prefix.get_ref().trim_end_matches('/'));
            let is_plain = path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte));
            if !is_plain || !path.starts_with('/') || path.starts_with(OWN_PATH) {
                let why = format!("expected a path such as \"/openai\", outside {OWN_PATH}");
                return Err(self.fault(prefix.span(), why));
            }
            upstream.prefix = path.trim_end_matches('/').into();
        }
        for (name, options) in &table.model {
            if name.get_ref().strip_suffix('*').unwrap_or(name.get_ref()).contains('*') {
                return Err(self.fault(name.span(), "a `*` can only end a model's name"));
            }
            upstream.models.push((name.get_ref().clone(), self.options(upstream.options.clone(), options)?));
        }
        Ok(upstream)
    }

    fn options(&self, mut options: Options, table: &OptionTable) -> Result<Options, ConfigError> {
        for (key, value) in table {
            let fault = |why: String| self.fault(key.span(), why);
            match key.get_ref().as_str() {
                "tokenizer" => {
                    let path = value.as_str().ok_or_else(|| fault("tokenizer: expected a path".into()))?;
                    options.tokenizer = Some((self.tokenizer)(path).map_err(fault)?);
                }
                name @ ("format" | "pin" | "passages") => {
                    return Err(fault(format!(
                        "{name}: this belongs to one request, and cannot be set here"
                    )));
                }
                name => {
                    let option = json!({name: value}).to_string();
                    options = options.overridden_by(&option).map_err(|error| fault(error.to_string()))?;
                    // Some values are only checked against a request that has a budget.
                    let sized = Options { budget: Some(1000), ..options.clone() };
                    if let Err(Error::Invalid(invalid)) = snugfit::fit(SAMPLE_REQUEST, &sized)
                        && invalid.kind == InvalidKind::Option
                    {
                        return Err(fault(invalid.to_string()));
                    }
                }
            }
        }
        Ok(options)
    }

    fn fault(&self, span: Range<usize>, why: impl ToString) -> ConfigError {
        let breaks = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        ConfigError { line: breaks + 1, why: why.to_string() }
    }
}
