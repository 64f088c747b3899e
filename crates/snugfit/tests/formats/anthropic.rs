use serde_json::{Value, json};

use crate::{assert_counts_long, assert_starts, fit, long, say};

fn request(messages: Value) -> Value {
    json!({"model": "claude-sonnet-4-5", "max_tokens": 100, "messages": messages})
}

pub fn call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "f", "input": {}})
}

pub fn result(id: &str, content: impl Into<Value>) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": content.into()})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn search() -> [Value; 2] {
    [
        json!({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}),
        json!({"type": "web_search_tool_result", "tool_use_id": "s", "content": []}),
    ]
}

fn document(data: &str) -> Value {
    json!({"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": data}})
}

fn cited(kind: &str) -> Value {
    json!({"type": "text", "text": "At nine.", "citations": [{"type": kind, "cited_text": "nine"}]})
}

#[test]
fn a_server_tool_stays_while_its_result_in_a_later_message_does() {
    let [search, found] = search();
    let body = request(json!([
        say("user", "Go."),
        say("assistant", long()),
        say("user", "More."),
        say("assistant", json!([search, call("a")])),
        say("user", json!([result("a", "ok")])),
        say("assistant", json!([found, call("b")])),
        say("user", json!([result("b", long())])),
    ]));
    fit(&body).assert_changes(&["drop_history messages[1..3]", "cap_tool_result messages[6]"]);
}

#[test]
fn a_running_result_keeps_its_call_until_the_last_result() {
    let mut running = result("a", "started");
    running["status"] = json!("running");
    let body = request(json!([
        say("user", "Go."),
        say("assistant", json!([call("a")])),
        say("user", json!([running])),
        say("assistant", json!([text(&long()), call("b")])),
        say("user", json!([result("b", "ok")])),
        say("assistant", "Waiting."),
        say("user", json!([result("a", "done")])),
    ]));
    fit(&body).assert_keeps(&body, "messages", &[1, 2, 5, 6]);
}

#[test]
fn a_compaction_block_stays_first() {
    let compaction =
        say("assistant", json!([{"type": "compaction", "content": "So far.", "signature": "c2ln"}]));
    let fitted = fit(&request(json!([
        compaction,
        say("user", "Go."),
        say("assistant", long()),
        say("user", "More."),
        say("assistant", "Done."),
        say("user", "Thanks."),
    ])));
    fitted.assert_changes(&["drop_history messages[2..4]"]);
    assert_eq!(fitted.body["messages"][0], compaction);
}

#[test]
fn a_system_message_still_stands_between_a_user_and_the_assistant() {
    let body = request(json!([
        say("user", "Go."),
        say("assistant", long()),
        say("user", "More."),
        say("system", "Be brief."),
        say("assistant", json!([{"type": "hologram", "beam": 1}])),
        say("user", "Thanks."),
    ]));
    fit(&body).assert_keeps(&body, "messages", &[3, 4, 5]);
}

#[test]
fn a_dropped_cache_marker_moves_to_the_note() {
    let marker = json!({"type": "ephemeral", "ttl": "1h"});
    let fitted = fit(&request(json!([
        say("user", "Go."),
        say("assistant", long()),
        say("user", json!([{"type": "text", "text": "More.", "cache_control": marker}])),
        say("assistant", "Done."),
        say("user", "Thanks."),
    ])));
    let opening = &fitted.body["messages"][0]["content"];
    assert_eq!((&opening[0], &opening[1]["cache_control"]), (&text("Go."), &marker));
    assert_starts(&opening[1]["text"], "[snugfit: 2 messages");
}

#[test]
fn citations_go_when_their_document_is_cut() {
    let fitted = fit(&request(json!([
        say("user", "Go."),
        say("assistant", json!([call("a")])),
        say("user", json!([result("a", json!([document(&long())]))])),
        say("assistant", json!([cited("char_location")])),
        say("user", "Thanks."),
    ])));
    fitted.assert_changes(&["cap_tool_result messages[2]", "drop_citations messages[3]"]);
    assert_eq!(fitted.body["messages"][3]["content"], json!([text("At nine.")]));
}

#[test]
fn citations_go_when_their_search_is_dropped() {
    let [search, found] = search();
    let fitted = fit(&request(json!([
        say("user", "Go."),
        say("assistant", json!([search, found, text(&long())])),
        say("user", "When?"),
        say("assistant", json!([cited("web_search_result_location")])),
        say("user", "Thanks."),
    ])));
    fitted.assert_changes(&["drop_history messages[1..3]", "drop_citations messages[3]"]);
}

#[test]
fn citations_stay_while_every_source_before_them_does() {
    let body = request(json!([
        say("user", json!([document("It leaves at nine."), text("Go.")])),
        say("assistant", long()),
        say("user", "When?"),
        say("assistant", json!([cited("char_location")])),
        say("user", "Thanks."),
    ]));
    fit(&body).assert_keeps(&body, "messages", &[3, 4]);
}

#[test]
fn a_gap_among_search_results_is_marked_by_another() {
    let found = |words: &str| json!({"type": "search_result", "source": "u", "title": "t", "content": [text(words)], "citations": {"enabled": true}});
    let results = json!([found("First."), found(&long()), found("Last.")]);
    let fitted = fit(&request(json!([
        say("user", "Go."),
        say("assistant", json!([call("a")])),
        say("user", json!([result("a", results)]))
    ])));
    let kept = &fitted.body["messages"][2]["content"][0]["content"];
    assert_eq!((&kept[0], &kept[2]), (&found("First."), &found("Last.")));
    assert_eq!((&kept[1]["type"], &kept[1]["citations"]), (&kept[0]["type"], &kept[0]["citations"]));
    assert_starts(&kept[1]["content"][0]["text"], "[snugfit: 1 part omitted.");
}

#[test]
fn an_orphan_result_is_named_even_if_it_links_to_an_image() {
    let image =
        serde_json::json!({"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}});
    let messages = serde_json::json!([
    {"role": "user", "content": "Look."},
    {"role": "assistant", "content": [image]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [image]}]},
    ]);
    let findings = snugfit::count(&messages.to_string(), &snugfit::Options::default()).unwrap().findings;
    assert!(
        findings.iter().any(|finding| finding.kind == snugfit::FindingKind::BrokenHistory),
        "{findings:?}"
    );
}

#[test]
fn a_result_that_is_only_browser_state_is_never_edited() {
    let state = json!({"type": "browser_state", "tabs": [{"tab_id": "1", "title": long()}]});
    let with = |content: Value| {
        fit(&request(json!([
            say("user", "Go."),
            say("assistant", json!([call("a")])),
            say("user", json!([result("a", content)])),
            say("assistant", "Done."),
            say("user", "Thanks."),
        ])))
    };
    with(json!([state])).assert_changes(&["drop_history messages[1..3]"]);
    with(json!([text("Loaded."), state])).assert_changes(&["cap_tool_result messages[2]"]);
}

#[test]
fn a_tool_that_a_system_message_defines_is_counted() {
    let definition = json!({"name": "f", "description": long(), "input_schema": {"type": "object"}});
    let addition =
        json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}});
    assert_counts_long(&request(json!([say("user", "Go."), say("system", json!([addition]))])));
}

#[test]
fn the_title_and_context_of_a_document_are_counted() {
    for name in ["title", "context"] {
        let mut document = document("At nine.");
        document[name] = long().into();
        assert_counts_long(&request(json!([say("user", json!([document]))])));
    }
}
