//! Whatever the core reports. It becomes JSON or text only when Python asks.

use std::collections::BTreeSet;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snugfit::output::CapReport;
use snugfit::{Attribute, ContextOverflow, Count, Diagnosis, Error, Invalid, Report, StatsSummary, Status};

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum Content {
    Fit(Report),
    Overflow(Box<ContextOverflow>),
    Rejected(Box<snugfit::Rejection>),
    Invalid(Invalid),
    Count(Count),
    Diagnosis(Diagnosis),
    Cap(CapReport),
    Stats(StatsSummary),
}

#[pyclass(frozen, module = "snugfit._native")]
pub struct Account(pub Content);

impl Account {
    pub fn report(&self) -> Option<&Report> {
        match &self.0 {
            Content::Fit(report) => Some(report),
            Content::Overflow(overflow) => Some(&overflow.report),
            Content::Rejected(rejection) => Some(&rejection.report),
            _ => None,
        }
    }
}

#[pymethods]
impl Account {
    fn json(&self) -> String {
        serde_json::to_string(&self.0).expect("a report always serialises")
    }

    fn text(&self) -> String {
        match &self.0 {
            Content::Fit(report) => report.to_string(),
            Content::Overflow(overflow) => overflow.to_string(),
            Content::Rejected(rejection) => rejection.to_string(),
            Content::Invalid(invalid) => invalid.to_string(),
            Content::Count(count) => count.to_string(),
            Content::Diagnosis(diagnosis) => diagnosis.to_string(),
            Content::Stats(summary) => summary.to_string(),
            Content::Cap(report) => {
                let outcome = match report.before.zip(report.after) {
                    Some((before, after)) => {
                        format!("Capped: a tool's output of {before} tokens down to {after}")
                    }
                    None => format!("Unchanged: a tool's output of {} bytes", report.bytes),
                };
                report.findings.iter().fold(outcome, |text, finding| format!("{text}\n  {finding}"))
            }
        }
    }

    /// Attributes for a span. Only a fit and an overflow have any.
    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let attributes = PyDict::new(py);
        for (name, value) in self.report().map(Report::attributes).unwrap_or_default() {
            match value {
                Attribute::Text(text) => attributes.set_item(name, text),
                Attribute::Integer(count) => attributes.set_item(name, count),
                Attribute::Float(ratio) => attributes.set_item(name, ratio),
                Attribute::Names(names) => attributes.set_item(name, names),
            }?;
        }
        Ok(attributes)
    }

    /// One line for a log, if anything was cut, refused or noticed.
    fn warning(&self) -> Option<String> {
        let kinds: BTreeSet<&str> = match (&self.0, self.report()) {
            (_, Some(report)) if report.status != Status::Unchanged || !report.findings.is_empty() => {
                let changes = report.changes.iter().map(|change| change.kind.name());
                changes.chain(report.findings.iter().map(|finding| finding.kind.name())).collect()
            }
            (Content::Cap(report), _) if report.capped || !report.findings.is_empty() => {
                report.findings.iter().map(|finding| finding.kind.name()).collect()
            }
            (Content::Invalid(_), _) => BTreeSet::new(),
            _ => return None,
        };
        let text = self.text();
        Some(text.lines().take(1).chain(kinds).collect::<Vec<_>>().join("; "))
    }
}

impl From<Error> for Account {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Overflow(overflow) => Content::Overflow(overflow),
            Error::Rejected(rejection) => Content::Rejected(rejection),
            Error::Invalid(invalid) => Content::Invalid(invalid),
        })
    }
}

/// The Python exception for one of the core's errors.
pub fn raise(py: Python<'_>, error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let class = match error {
        Error::Overflow(_) => "ContextOverflow",
        Error::Rejected(_) => "RejectedInput",
        Error::Invalid(_) => "InvalidRequest",
    };
    let exception = py.import("snugfit._report").and_then(|module| {
        module.call_method1(class, (module.call_method1("Report", (Account::from(error),))?,))
    });
    exception.map_or_else(|failure| failure, PyErr::from_value)
}
