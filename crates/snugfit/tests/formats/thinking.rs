//! Claude's thinking, on models that bind it to its prefix and on those that do not.

use serde_json::{Value, json};

use crate::anthropic::{call, result};
use crate::{Outcome, assert_counts_long, count, fit, long, say};

const BOUND: &str = "claude-fable-5-2";
const UNBOUND: &str = "claude-opus-4-5";

/// One step for each of `steps`, which gives what the model said and what the tool returned.
fn fit_steps(model: &str, steps: &[(&str, &str)]) -> Outcome {
    let mut messages = vec![say("user", "Go.")];
    for (number, (said, returned)) in steps.iter().enumerate() {
        let id = number.to_string();
        let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": id});
        messages.push(say("assistant", json!([thinking, {"type": "text", "text": said}, call(&id)])));
        messages.push(say("user", json!([result(&id, *returned)])));
    }
    fit(&json!({"model": model, "max_tokens": 100, "messages": messages}))
}

fn signatures(fitted: &Outcome) -> Vec<&Value> {
    let messages = fitted.body["messages"].as_array().expect("a history");
    messages.iter().filter_map(|message| message["content"][0].get("signature")).collect()
}

#[test]
fn a_cut_removes_the_bound_thinking_made_before_it_and_keeps_what_came_after() {
    let fitted = fit_steps(BOUND, &[(&long(), "ok"), ("Next.", "ok"), ("Next.", "ok")]);
    fitted.assert_changes(&["drop_history messages[1..3]", "drop_reasoning messages[3]"]);
    assert_eq!(signatures(&fitted), ["2"]);
}

#[test]
fn capping_a_result_before_it_is_first_sent_invalidates_nothing() {
    let fitted = fit_steps(BOUND, &[("First.", &long()), ("Next.", "ok")]);
    fitted.assert_changes(&["cap_tool_result messages[2]"]);
    assert_eq!(signatures(&fitted), ["0", "1"]);
}

#[test]
fn the_newest_message_loses_its_thinking_only_where_that_is_bound() {
    let steps = [(&*long(), "ok"), ("Next.", "ok")];
    assert!(signatures(&fit_steps(BOUND, &steps)).is_empty());
    assert_eq!(signatures(&fit_steps(UNBOUND, &steps)), ["1"]);
}

#[test]
fn earlier_thinking_counts_where_the_request_keeps_it() {
    let thinking = json!([{"type": "thinking", "thinking": long(), "signature": "c2ln"}]);
    let messages = [say("user", "Go."), say("assistant", thinking), say("user", "More.")];
    let mut body = json!({"model": "claude-sonnet-4-5", "messages": messages});
    assert!(count(&body).tokens < 100);
    body["context_management"] = json!({"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]});
    assert_counts_long(&body);
}
