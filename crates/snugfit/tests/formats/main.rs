//! Each provider's own structures, under budgets that force a cut.

mod anthropic;
mod bedrock;
mod gemini;
mod ollama;
mod openai_chat;
mod openai_responses;
mod reach;
mod recognition;
mod thinking;

use serde_json::{Value, json};
use snugfit::{Count, Options, Report};

/// Room for all the small entries of a test, and for no [`long`] text.
const BUDGET: u64 = 1_500;

/// A few thousand tokens.
fn long() -> String {
    "The ferry leaves at nine and returns at five. ".repeat(400)
}

fn say(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

struct Outcome {
    body: Value,
    report: Report,
}

/// Fits a body whose format is left to be recognised, and checks the result with a fresh count.
fn fit(body: &Value) -> Outcome {
    let text = body.to_string();
    let fitted = snugfit::fit(&text, &Options::with_budget(BUDGET)).unwrap_or_else(|error| panic!("{error}"));
    let count = snugfit::count(&*fitted.body, &Options::default()).expect("a valid body");
    assert!(count.at_most <= BUDGET, "{}", fitted.report);
    assert_eq!((&count.findings, &fitted.report.findings), (&vec![], &vec![]));
    Outcome { body: serde_json::from_str(&fitted.body).expect("JSON"), report: fitted.report }
}

fn count(body: &Value) -> Count {
    snugfit::count(&body.to_string(), &Options::default()).expect("a valid body")
}

/// Asserts that the count includes a [`long`] text.
#[track_caller]
fn assert_counts_long(body: &Value) {
    assert!(count(body).tokens > 2 * BUDGET, "{:?}", count(body));
}

impl Outcome {
    #[track_caller]
    fn assert_changes(&self, expected: &[&str]) {
        let changes = self.report.changes.iter().map(|change| format!("{} {}", change.kind, change.at));
        assert_eq!(changes.collect::<Vec<_>>(), expected);
    }

    /// Asserts that the history is the opening entry, then the `original` ones at these positions.
    #[track_caller]
    fn assert_keeps(&self, original: &Value, field: &str, positions: &[usize]) {
        let expected: Vec<Value> = positions.iter().map(|&at| original[field][at].clone()).collect();
        assert_eq!(self.body[field].as_array().expect("a history")[1..], expected);
    }
}

#[track_caller]
fn assert_starts(text: &Value, start: &str) {
    assert!(text.as_str().is_some_and(|text| text.starts_with(start)), "{text} does not start {start:?}");
}
