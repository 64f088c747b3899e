//! Capping one output, and reading it back.

mod cap;
mod pages;
mod search;

use serde_json::{Value, json};
use snugfit::output::{Answer, Handle, OutputBudget, ReadMore};

fn budget(tokens: u64) -> OutputBudget {
    OutputBudget::new(tokens, Some("gpt-4o")).unwrap()
}

/// An independent count, by the tokenizer of [`budget`]'s model.
fn tokens(text: &str) -> u64 {
    let count = |text: &str| {
        let body = json!({"model": "gpt-4o", "messages": [{"role": "user", "content": text}]});
        snugfit::count(&body.to_string(), &Default::default()).unwrap().tokens
    };
    count(text) + 1 - count("a")
}

fn log(lines: usize) -> String {
    (1..=lines).map(|line| format!("step {line} went well\n")).collect()
}

fn rows(count: usize) -> Value {
    let row = |id| json!({"id": id, "name": format!("user-{id}"), "city": "Zürich", "tags": ["a/b", "c"]});
    json!({"rows": (0..count).map(row).collect::<Vec<_>>(), "status": "ok"})
}

/// Calls `read_more` on `output` as a model would, and checks the answer against the budget.
fn ask(output: impl AsRef<[u8]>, mut arguments: Value, most: u64) -> Answer {
    arguments["handle"] = json!(Handle::of(output.as_ref()));
    let answer = match ReadMore::parse(&arguments.to_string()) {
        Ok(query) => query.answer(output.as_ref(), &budget(most)).unwrap(),
        Err(invalid) => invalid.into(),
    };
    assert!(tokens(&answer.to_string()) <= most, "over {most}: {answer}");
    answer
}
