use serde_json::{Value, json};

use crate::{assert_starts, fit, long, say};

fn request(messages: Value) -> Value {
    json!({"modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "messages": messages})
}

fn text(role: &str, text: &str) -> Value {
    say(role, json!([{"text": text}]))
}

fn exchange(content: Value) -> [Value; 2] {
    [
        say("assistant", json!([{"toolUse": {"toolUseId": "a", "name": "f", "input": {}}}])),
        say("user", json!([{"toolResult": {"toolUseId": "a", "content": content}}])),
    ]
}

#[test]
fn a_dropped_cache_point_follows_the_note() {
    let point = json!({"cachePoint": {"type": "default"}});
    let fitted = fit(&request(json!([
        text("user", "Go."),
        text("assistant", &long()),
        say("user", json!([{"text": "More."}, point])),
        text("assistant", "Done."),
        text("user", "Thanks."),
    ])));
    let opening = &fitted.body["messages"][0]["content"];
    assert_starts(&opening[1]["text"], "[snugfit: 2 messages");
    assert_eq!(opening[2], point);
}

#[test]
fn a_json_result_stays_json() {
    let [call, result] = exchange(json!([{"json": {"rows": vec!["a row of the table"; 900], "next": "p2"}}]));
    let fitted = fit(&request(json!([text("user", "Go."), call, result])));
    let data = &fitted.body["messages"][2]["content"][0]["toolResult"]["content"][0]["json"];
    assert_eq!((&data["rows"][0], &data["next"]), (&json!("a row of the table"), &json!("p2")));
}

#[test]
fn a_change_of_tools_outlives_the_steps_around_it() {
    let body = request(json!([
        text("user", "Go."),
        text("assistant", "Yes."),
        say("user", json!([{"text": "Stop that."}, {"toolRemoval": {"tool": {"name": "f"}}}])),
        text("assistant", &long()),
        text("user", "More."),
        text("assistant", "Done."),
        text("user", "Thanks."),
    ]));
    fit(&body).assert_keeps(&body, "messages", &[1, 2, 5, 6]);
}

#[test]
fn cited_content_becomes_text_when_its_document_is_cut() {
    let [call, result] = exchange(json!([{"document": {"name": "d", "source": {"text": long()}}}]));
    let citation = json!({"location": {"documentChar": {"documentIndex": 0, "start": 0, "end": 9}}});
    let cited = json!({"citationsContent": {"content": [{"text": "At nine."}], "citations": [citation]}});
    let messages =
        json!([text("user", "Go."), call, result, say("assistant", json!([cited])), text("user", "Thanks.")]);
    let fitted = fit(&request(messages));
    fitted.assert_changes(&["cap_tool_result messages[2]", "drop_citations messages[3]"]);
    assert_eq!(fitted.body["messages"][3], text("assistant", "At nine."));
}

#[test]
fn a_gap_among_search_results_is_marked_by_another() {
    let found =
        |words: &str| json!({"searchResult": {"source": "u", "title": "t", "content": [{"text": words}]}});
    let [call, result] = exchange(json!([found("First."), found(&long())]));
    let fitted = fit(&request(json!([text("user", "Go."), call, result])));
    let kept = &fitted.body["messages"][2]["content"][0]["toolResult"]["content"];
    assert_eq!(kept[0], found("First."));
    assert_starts(&kept[1]["searchResult"]["content"][0]["text"], "[snugfit: 1 part omitted.");
}

#[test]
fn the_result_of_a_system_tool_is_never_edited() {
    let call = json!({"toolUse": {"toolUseId": "s", "name": "f", "input": {}, "type": "server_tool_use"}});
    let result = json!({"toolResult": {"toolUseId": "s", "content": [{"json": {"stdOut": long()}}]}});
    let messages = json!([
        text("user", "Go."),
        say("assistant", json!([call, result])),
        text("user", "More."),
        text("assistant", "Done."),
        text("user", "Thanks.")
    ]);
    fit(&request(messages)).assert_changes(&["drop_history messages[1..3]"]);
}
