//! snugfit's network side. Everything here is async, and runs on a Tokio runtime with I/O and time enabled.

mod client;
mod config;
mod keeper;
mod proxy;
mod summarizer;
mod telemetry;
mod tunnel;

pub use crate::config::{Config, ConfigError, Limits, Upstream};
pub use crate::proxy::{Ending, FinishedCall, Observer, Proxy, bind};
pub use crate::summarizer::{Api, Endpoint, EndpointError, HttpSummarizer};
pub use crate::telemetry::{Collector, Exporter, HeaderError, Losses, Metrics, Traces};
