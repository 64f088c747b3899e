use serde_json::{Value, json};
use snugfit::{FindingKind, Options, Setting};

use crate::host::{Call, Host, refusal};

const MESSAGES: &str = "/v1/messages";

fn agent(steps: usize) -> Value {
    let step = |number: usize| {
        let thinking = json!({"type": "thinking", "thinking": "Read on.", "signature": format!("s{number}")});
        let call = json!({"type": "tool_use", "id": format!("c{number}"), "name": "read", "input": {}});
        let result =
            json!({"type": "tool_result", "tool_use_id": call["id"], "content": "All is well. ".repeat(60)});
        [
            json!({"role": "assistant", "content": [thinking, call]}),
            json!({"role": "user", "content": [result]}),
        ]
    };
    let messages: Vec<_> =
        [json!({"role": "user", "content": "Read."})].into_iter().chain((0..steps).flat_map(step)).collect();
    json!({"model": "claude-fable-5-2", "max_tokens": 100, "thinking": {"type": "adaptive"}, "messages": messages})
}

fn signatures(request: &Value) -> Vec<&str> {
    let messages = request["messages"].as_array().unwrap();
    messages.iter().filter_map(|message| message["content"][0]["signature"].as_str()).collect()
}

fn accept(_: &Value) -> (u16, String) {
    (200, "{}".into())
}

#[test]
fn stale_thinking_is_dropped_for_the_retry_and_stays_dropped() {
    let provider = |request: &Value| match signatures(request).contains(&"s1") {
        true => refusal("messages.3.content.0: Invalid `signature` in `thinking` block."),
        false => accept(request),
    };
    let host = Host::default();
    let first = host.call(MESSAGES, &agent(3), provider).unwrap();
    assert_eq!((first.status, first.sent.len(), signatures(&first.sent[1].0)), (200, 2, vec![]));
    let next = host.call(MESSAGES, &agent(5), provider).unwrap();
    assert_eq!((next.sent.len(), signatures(&next.sent[0].0)), (1, vec!["s3", "s4"]));
}

/// The first call that has to cut, and the number of its steps.
fn first_cut(provider: impl Fn(&Value) -> (u16, String) + Copy) -> (Host, usize, Call) {
    let host = Host {
        setting: Setting { options: Options::with_budget(4000), ..Setting::default() },
        ..Host::default()
    };
    let mut calls = (1..40).map(|steps| (steps, host.call(MESSAGES, &agent(steps), provider).unwrap()));
    let (steps, call) = calls.find(|(_, call)| !call.report.changes.is_empty()).unwrap();
    (host, steps, call)
}

#[test]
fn an_open_round_keeps_its_thinking_for_the_provider_to_drop() {
    let (host, steps, cut) = first_cut(accept);
    let (request, beta) = &cut.sent[0];
    assert_eq!(signatures(request), [format!("s{}", steps - 1)]);
    assert_eq!(request["thinking"]["block_binding"]["prefix_mismatch_behavior"], "drop_block");
    assert!(beta.is_some() && cut.found(FindingKind::StaleThinking));

    let next = host.call(MESSAGES, &agent(steps + 1), accept).unwrap();
    assert_eq!(signatures(&next.sent[0].0), [format!("s{steps}")]);
    assert_eq!((next.sent[0].1, &next.sent[0].0["thinking"]), (None, &json!({"type": "adaptive"})));
}

#[test]
fn a_server_without_that_setting_gets_the_request_without_the_thinking() {
    let (_, _, cut) = first_cut(|request| match request["thinking"].get("block_binding") {
        Some(_) => refusal("thinking.block_binding: Extra inputs are not permitted"),
        None => accept(request),
    });
    assert_eq!(
        (cut.status, cut.sent.len(), signatures(&cut.sent[1].0), cut.sent[1].1),
        (200, 2, vec![], None)
    );
}
