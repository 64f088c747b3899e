use std::fmt;

use crate::report::{Breakdown, Finding, FindingKind, Report};

/// Why a request did not come back.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// What must stay does not fit the budget.
    #[error(transparent)]
    Overflow(#[from] Box<ContextOverflow>),
    /// The request has a finding that the caller made fatal.
    #[error(transparent)]
    Rejected(#[from] Box<Rejection>),
    /// The request or its options cannot be used as they are.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// A refusal: the parts that snugfit may not cut are over the budget.
#[derive(Clone, Debug, thiserror::Error, serde::Serialize)]
pub struct ContextOverflow {
    /// The budget, and the tokens in each block of the request.
    #[serde(flatten)]
    pub report: Report,
    /// What is too big, and what would help.
    #[serde(flatten)]
    pub breakdown: Breakdown,
}

/// A request that was stopped by a finding of a kind in [`Options::fail_on`](crate::Options::fail_on).
#[derive(Clone, Debug, thiserror::Error, serde::Serialize)]
#[non_exhaustive]
pub struct Rejection {
    /// The request as it arrived, with all its findings.
    #[serde(flatten)]
    pub report: Report,
    /// The findings that stopped it. There is at least one.
    pub fatal: Vec<Finding>,
}

impl Rejection {
    pub(crate) fn new(report: Report, fail_on: &[FindingKind]) -> Box<Self> {
        let fatal =
            report.findings.iter().filter(|finding| fail_on.contains(&finding.kind)).cloned().collect();
        Box::new(Self { report, fatal })
    }
}

/// Input that cannot be used, with the cause and the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize)]
#[serde(tag = "status", rename = "invalid")]
pub struct Invalid {
    /// The kind of fault.
    pub kind: InvalidKind,
    /// A path such as `messages[3].content`, or a line and column. Empty when the whole input is meant.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub at: String,
    /// What is wrong, and what to do about it. It never quotes the text of a message.
    pub why: String,
}

/// The kinds of unusable input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InvalidKind {
    /// Not well-formed JSON in UTF-8.
    Syntax,
    /// JSON, but not a request in the format.
    Shape,
    /// An unknown option, or a value that the option cannot take.
    Option,
    /// Past [`MAX_BODY_BYTES`](crate::MAX_BODY_BYTES) or [`MAX_NESTING`](crate::MAX_NESTING).
    Limit,
    /// No budget was given, and none follows from the model.
    UnknownWindow,
    /// The reply that the request asks for takes the whole window.
    NoRoom,
    /// The body mixes the marks of several formats.
    UnknownFormat,
}

impl Invalid {
    /// Describes a fault at the place `at`, which may be empty.
    pub fn new(kind: InvalidKind, at: impl Into<String>, why: impl Into<String>) -> Self {
        Self { kind, at: at.into(), why: why.into() }
    }

    pub(crate) fn shape(at: impl Into<String>, why: impl Into<String>) -> Self {
        Self::new(InvalidKind::Shape, at, why)
    }

    /// Puts the path of the enclosing value before this fault's own.
    pub(crate) fn within(mut self, outer: impl fmt::Display) -> Self {
        let dot = if self.at.is_empty() || self.at.starts_with('[') { "" } else { "." };
        self.at = format!("{outer}{dot}{}", self.at);
        self
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.at.is_empty() { f.write_str(&self.why) } else { write!(f, "{}: {}", self.at, self.why) }
    }
}
