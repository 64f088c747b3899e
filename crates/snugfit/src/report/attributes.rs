//! A report as the flat attributes that a span takes.

use std::collections::BTreeSet;
use std::fmt;

use super::Report;

/// The value of a telemetry attribute. Each kind is one that OpenTelemetry has.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Attribute {
    /// A name.
    Text(String),
    /// A count.
    Integer(i64),
    /// A ratio.
    Float(f64),
    /// Names, each of them once.
    Names(Vec<&'static str>),
}

impl Report {
    /// The report as attributes for a span, with names that start `snugfit.`. What is not known is left out.
    pub fn attributes(&self) -> Vec<(String, Attribute)> {
        let text = |text: &str| Attribute::Text(text.into());
        let count = |count: u64| Attribute::Integer(count.try_into().unwrap_or(i64::MAX));
        let changes = self.changes.iter().map(|change| change.kind.name());
        let findings = self.findings.iter().map(|finding| finding.kind.name());
        let fields = [
            ("status", Some(text(self.status.name()))),
            ("model", self.model.as_deref().map(text)),
            ("format", Some(text(self.format.name()))),
            ("budget", (self.budget > 0).then(|| count(self.budget))),
            ("budget_from", Some(text(self.budget_from.name()))),
            ("requested", Some(count(self.requested))),
            ("demand", self.demand().map(Attribute::Float)),
            ("tokens", Some(count(self.tokens))),
            ("at_most", Some(count(self.at_most))),
            ("rungs", Some(Attribute::Names(self.rungs().iter().map(|rung| rung.name()).collect()))),
            ("changes", Some(distinct(changes))),
            ("findings", Some(distinct(findings))),
            ("used", self.used.map(count)),
            ("retries", (self.retries > 0).then(|| count(self.retries.into()))),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| Some((format!("snugfit.{name}"), value?)));
        let blocks = self.blocks.iter().flat_map(|(block, size)| {
            [("before", size.before), ("after", size.after)]
                .map(|(when, tokens)| (format!("snugfit.blocks.{block}.{when}"), count(tokens)))
        });
        fields.chain(blocks).collect()
    }
}

fn distinct(names: impl Iterator<Item = &'static str>) -> Attribute {
    Attribute::Names(names.collect::<BTreeSet<_>>().into_iter().collect())
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Integer(count) => count.fmt(f),
            Self::Float(ratio) => ratio.fmt(f),
            Self::Names(names) => names.join(",").fmt(f),
        }
    }
}
