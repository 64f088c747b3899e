//! snugfit's network side. Everything here is async, and runs on a Tokio runtime with I/O and time enabled.

mod client;
mod summarizer;

pub use crate::summarizer::{Api, Endpoint, EndpointError, HttpSummarizer};
