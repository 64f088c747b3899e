//! Each rung, their order, and the settings that change them.

mod passages;
mod policy;
mod rungs;
mod search_results;
mod summaries;

use serde_json::{Value, json};
use snugfit::{ChangeKind, Error, Fitted, Options, Passage, Report};

const BUDGET: u64 = 2000;

/// About `tokens` tokens, in lines that each hold `name` and their number.
fn prose(name: &str, tokens: usize) -> String {
    let lines = (0..tokens / 12).map(|line| format!("{name} line {line}: the ferry leaves at nine."));
    lines.collect::<Vec<_>>().join("\n")
}

fn say(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

/// A task, then `turns` replies of about 200 tokens, each with a question after it.
fn chat(turns: usize) -> Vec<Value> {
    let turn =
        |n| [say("assistant", prose(&format!("reply{n}"), 200)), say("user", format!("Question {n}?"))];
    [say("user", "Plan my trip.")].into_iter().chain((0..turns).flat_map(turn)).collect()
}

/// A task, then a step for each tool, with a result of so many tokens.
fn agent(steps: &[(&str, usize)]) -> Vec<Value> {
    let step = |(n, &(tool, tokens)): (usize, &(&str, usize))| {
        let id = format!("call{n}");
        let call = json!({"id": id, "type": "function", "function": {"name": tool, "arguments": "{}"}});
        let output = prose(&format!("result{n}"), tokens);
        [
            json!({"role": "assistant", "tool_calls": [call]}),
            json!({"role": "tool", "tool_call_id": id, "content": output}),
        ]
    };
    [say("user", "Plan my trip.")].into_iter().chain(steps.iter().enumerate().flat_map(step)).collect()
}

/// Passages of about 100 tokens, with the ids `p0`, `p1` and so on, from best to worst.
fn passages(count: usize) -> Value {
    let passage =
        |n| json!({"id": format!("p{n}"), "score": -(n as f64), "text": prose(&format!("found{n}"), 100)});
    (0..count).map(passage).collect()
}

fn body(messages: &[Value], options: Value) -> String {
    json!({"model": "gpt-4o", "messages": messages, "snugfit": options}).to_string()
}

struct Outcome {
    body: Value,
    report: Report,
}

#[track_caller]
fn fit(messages: &[Value], options: Value) -> Outcome {
    Outcome::of(snugfit::fit(&body(messages, options), &Options::with_budget(BUDGET)))
}

fn is_refused(messages: &[Value], options: Value) -> bool {
    matches!(snugfit::fit(&body(messages, options), &Options::with_budget(BUDGET)), Err(Error::Overflow(_)))
}

impl Outcome {
    /// Checks the budget by a fresh count.
    #[track_caller]
    fn of(fitted: Result<Fitted<'_>, Error>) -> Self {
        let Fitted { body, report, .. } = fitted.unwrap_or_else(|error| panic!("{error}"));
        let options =
            Options { model: report.model.clone(), format: Some(report.format), ..Options::default() };
        assert!(snugfit::count(&*body, &options).unwrap().at_most <= report.budget, "{report}");
        Self { body: serde_json::from_str(&body).unwrap(), report }
    }

    fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    fn text(&self, position: usize) -> &str {
        self.messages()[position]["content"].as_str().unwrap()
    }

    fn has(&self, text: &str) -> bool {
        let quoted = json!(text).to_string();
        self.body.to_string().contains(&quoted[1..quoted.len() - 1])
    }

    /// The kinds of change, each once and in the order of the ladder.
    fn kinds(&self) -> Vec<&str> {
        let made = |kind: &&ChangeKind| self.report.changes.iter().any(|change| change.kind == **kind);
        ChangeKind::ALL.iter().filter(made).map(|kind| kind.name()).collect()
    }

    fn dropped_ids(&self) -> Vec<&str> {
        self.report.changes.iter().filter_map(|change| change.id.as_deref()).collect()
    }
}

fn listed(passages: &Value) -> Vec<Passage> {
    Passage::list_from_json(passages.to_string()).unwrap()
}

#[test]
fn a_refusal_names_what_must_stay_and_not_what_could_go() {
    let mut messages = agent(&[("read", 9000), ("read", 8000)]);
    messages.extend([say("assistant", prose("reply", 7000)), say("user", prose("question", 3000))]);
    let largest = |options| match snugfit::fit(&body(&messages, options), &Options::with_budget(BUDGET)) {
        Err(Error::Overflow(overflow)) => {
            let large = overflow.breakdown.largest.iter().filter(|item| item.tokens > 100);
            large.map(|item| item.at.to_string()).collect::<Vec<_>>().join(" ")
        }
        _ => panic!("the question is over the budget"),
    };
    assert_eq!(largest(json!({})), "messages[6]");
    // The question cannot move into a note ahead of a pinned step, so it keeps the reply before it.
    assert_eq!(largest(json!({"pin": [4]})), "messages[4] messages[5] messages[6]");
    assert_eq!(largest(json!({"strict": true})), "messages[2] messages[4] messages[5] messages[6]");
}

#[test]
fn a_refusal_blames_nothing_that_a_rung_could_cut() {
    let refusal = |messages: &[Value], options| {
        snugfit::fit(&body(messages, options), &Options::with_budget(BUDGET)).unwrap_err().to_string()
    };
    let long_reply = [say("user", "Go."), say("assistant", prose("reply", 7000)), say("user", "More.")];
    let stopped = refusal(&long_reply, json!({"stop_after": "cap"}));
    assert!(stopped.contains("Raise `stop_after`") && !stopped.contains("newest step"), "{stopped}");

    let long_task =
        [say("user", prose("task", 9000)), say("assistant", "Done."), say("user", prose("ask", 3000))];
    let uncut = refusal(&long_task, json!({}));
    assert!(uncut.contains("Largest:\n  messages[2]"), "{uncut}");
    assert!(refusal(&long_task, json!({"stop_after": "history"})).contains("Largest:\n  messages[0]"));
}
