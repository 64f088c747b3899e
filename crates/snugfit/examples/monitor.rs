//! Watches an application's calls: percentiles in the process, and each report on the call's span.

use std::sync::{LazyLock, Mutex};

use snugfit::{Error, Fitted, Options, Report, Stats};
use tracing::field::Empty;

static STATS: LazyLock<Mutex<Stats>> = LazyLock::new(Mutex::default);

fn fit(body: &str) -> Result<Fitted<'_>, Error> {
    let span = tracing::info_span!("fit", snugfit.status = Empty, snugfit.demand = Empty).entered();
    let outcome = snugfit::fit(body, &Options::with_budget(1_000));
    if let Some(report) = Report::of(&outcome) {
        STATS.lock().unwrap().record(report);
        span.record("snugfit.status", report.status.name()).record("snugfit.demand", report.demand());
    }
    outcome
}

fn main() {
    for words in (100..=1_100).step_by(100) {
        let message = serde_json::json!({"role": "user", "content": "word ".repeat(words)});
        let body = serde_json::json!({"model": "gpt-4o", "messages": [message]}).to_string();
        if fit(&body).is_err() {
            println!("Refused a message of {words} words.");
        }
    }
    println!("{}", STATS.lock().unwrap().summary());
}
