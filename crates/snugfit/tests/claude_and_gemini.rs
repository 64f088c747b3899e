//! What Claude and Gemini add around content, by generation.
#![cfg(any(feature = "default", all(feature = "claude", feature = "gemini")))]

use serde_json::{Value, json};
use snugfit::{Count, Options, count};

fn counted(model: &str, mut body: Value, fields: Value) -> Count {
    body["snugfit"] = json!({"model": model});
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    count(&body.to_string(), &Options::default()).unwrap()
}

/// A greeting of one token before 4.7, with `fields` added.
fn claude(model: &str, fields: Value) -> Count {
    counted(model, json!({"max_tokens": 9, "messages": [{"role": "user", "content": "hello"}]}), fields)
}

fn gemini(model: &str, fields: Value) -> Count {
    counted(model, json!({"contents": [{"role": "user", "parts": [{"text": "hello"}]}]}), fields)
}

fn schema() -> Value {
    json!({"type": "object", "properties": {"leaf": {"type": "string", "description": "hello"}}, "required": ["leaf"]})
}

#[test]
fn claude_charges_for_a_turn_and_not_for_a_prefill() {
    let history = |length| {
        let messages = ["user", "assistant", "user"].map(|role| json!({"role": role, "content": "hello"}));
        json!({"messages": messages[..length]})
    };
    assert_eq!([1, 2, 3].map(|length| claude("claude-sonnet-4-5", history(length)).tokens), [8, 9, 16]);
}

#[test]
fn claudes_tool_prompt_follows_generation_and_choice() {
    let tools = |model, choice| {
        let tool = json!({"name": "brew", "input_schema": schema()});
        claude(model, json!({"tools": [tool], "tool_choice": {"type": choice}})).tokens
    };
    assert_eq!(tools("claude-sonnet-4-5", "auto") - tools("claude-sonnet-4-0", "auto"), 183);
    assert_eq!(tools("claude-sonnet-4-5", "any") - tools("claude-sonnet-4-5", "auto"), 92);
    assert_eq!(tools("claude-sonnet-4-5", "none"), tools("claude-sonnet-4-5", "auto"));
}

#[test]
fn a_deferred_tool_costs_only_once_it_is_loaded() {
    let tokens = |description: &str, result: &Value| {
        let tools = json!([
            {"name": "find", "input_schema": schema()},
            {"name": "brew", "description": description, "input_schema": schema(), "defer_loading": true},
        ]);
        let messages = json!([
            {"role": "user", "content": "hello"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "find", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [result]}]},
        ]);
        claude("claude-sonnet-4-6", json!({"tools": tools, "messages": messages})).tokens
    };
    let growth = |result| tokens(&["hello"; 101].join(" "), &result) - tokens("hello", &result);
    assert_eq!(growth(json!({"type": "text", "text": "none"})), 0);
    assert_eq!(growth(json!({"type": "tool_reference", "tool_name": "brew"})), 100);
}

#[test]
fn a_built_in_tool_has_a_narrow_margin_only_in_a_known_version() {
    let built_in = |kind| claude("claude-sonnet-4-5", json!({"tools": [{"name": "memory", "type": kind}]}));
    let (known, later) = (built_in("memory_20250818"), built_in("memory_20990101"));
    assert_eq!(known.tokens, later.tokens);
    assert!(known.at_most < known.tokens * 106 / 100 && later.at_most > known.tokens * 3 / 2);
}

#[test]
fn a_future_version_gets_the_newest_figures_with_a_wider_margin() {
    let fields =
        || json!({"system": "Steep it. ".repeat(200), "tools": [{"name": "brew", "input_schema": schema()}]});
    let instructed = || json!({"systemInstruction": {"parts": [{"text": "Steep it. ".repeat(200)}]}});
    for (known, future) in [
        (claude("claude-sonnet-5", fields()), claude("claude-sonnet-9", fields())),
        (gemini("gemini-3.5-flash", instructed()), gemini("gemini-flash-latest", instructed())),
    ] {
        assert_eq!(known.tokens, future.tokens);
        assert!(known.at_most < known.tokens * 106 / 100 && known.at_most < future.at_most);
    }
}

#[test]
fn gemini_writes_tools_in_its_generations_notation() {
    let tools = json!({"tools": [{"functionDeclarations": [{"name": "brew", "parameters": schema()}]}]});
    let cost = |model| gemini(model, tools.clone()).tokens - gemini(model, json!({})).tokens;
    // Its name, two types, a description, and the property's name where it is declared and where it is required.
    assert_eq!(cost("gemini-2.0-flash"), 6);
    assert_eq!(cost("vertex_ai/gemini-2.5-flash"), 6);
    assert_eq!([cost("gemini-2.5-flash"), cost("gemini-3-flash")], [30, 36]);
}

#[test]
fn geminis_response_schema_is_in_the_bound_even_where_it_is_free() {
    let with = gemini("gemini-2.5-flash", json!({"generationConfig": {"responseSchema": schema()}}));
    let without = gemini("gemini-2.5-flash", json!({}));
    assert_eq!((with.tokens, without.tokens), (2, 2));
    assert!(with.at_most >= without.at_most + 4);
}

#[test]
fn an_earlier_thought_counts_and_its_signature_does_not() {
    let tokens = |part: Value| {
        let user = json!({"role": "user", "parts": [{"text": "hello"}]});
        gemini("gemini-3-flash", json!({"contents": [user, {"role": "model", "parts": [part]}, user]})).tokens
    };
    let signed = json!({"text": "hello", "thought": true, "thoughtSignature": "QUJD".repeat(500)});
    assert_eq!(tokens(signed), tokens(json!({"text": "hello"})));
}
