//! Observers that tell an operator how full the windows are.

mod metrics;
mod names;
mod otlp;
mod scrape;
mod span;

use prometheus_client::metrics::counter::Counter;

pub use self::metrics::Metrics;
pub use self::otlp::{Collector, Exporter, HeaderError, Traces};

/// The number of records that an output has had to leave out. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Losses(Counter);

impl Losses {
    /// Counts `records` more.
    pub fn add(&self, records: u64) {
        self.0.inc_by(records);
    }

    /// How many there have been.
    pub fn count(&self) -> u64 {
        self.0.get()
    }
}

/// A model's name is the client's text, and may be as long as a body.
fn bounded(name: &str) -> &str {
    &name[..name.floor_char_boundary(256)]
}
