//! Reports, and statistics over them.

use std::collections::BTreeMap;

use napi_derive::napi;
use serde_json::json;

use crate::failure::{Result, invalid};

/// The account of one fit, in each form that the package offers.
#[napi(object)]
pub struct Report {
    pub json: String,
    pub text: String,
    pub attributes: String,
}

impl Report {
    pub(crate) fn new(report: &snugfit::Report) -> Self {
        Self::worded(report, report.to_string())
    }

    pub(crate) fn worded(report: &snugfit::Report, text: String) -> Self {
        let attributes: BTreeMap<_, _> = report.attributes().into_iter().collect();
        let json = serde_json::to_string(report).expect("a report's keys are strings");
        Self { json, text, attributes: json!(attributes).to_string() }
    }
}

/// Statistics over any number of reports.
#[napi]
#[derive(Default)]
pub struct Stats(snugfit::Stats);

#[napi]
impl Stats {
    /// Starts with no reports.
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a report, given as JSON.
    #[napi(catch_unwind)]
    pub fn record(&mut self, report: String) -> Result<()> {
        self.0.record_json(&report).map(drop).map_err(invalid)
    }

    /// The figures so far, and their readable form, as JSON.
    #[napi(catch_unwind)]
    pub fn summary(&self) -> String {
        let summary = self.0.summary();
        json!([summary, summary.to_string()]).to_string()
    }
}
