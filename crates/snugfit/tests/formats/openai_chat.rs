use serde_json::{Value, json};

use crate::{assert_counts_long, assert_starts, count, fit, long, say};

fn request(messages: Value) -> Value {
    json!({"model": "gpt-4o", "messages": messages})
}

#[test]
fn a_legacy_function_call_goes_with_its_result_and_the_newest_is_capped() {
    let call = |arguments: &str| json!({"role": "assistant", "function_call": {"name": "f", "arguments": arguments}});
    let result = |text: &str| json!({"role": "function", "name": "f", "content": text});
    let body = request(json!([say("user", "Go."), call(&long()), result("ok"), call("{}"), result(&long())]));
    let fitted = fit(&body);
    fitted.assert_changes(&["drop_history messages[1..3]", "cap_tool_result messages[4]"]);
    assert_eq!(fitted.body["messages"][1], call("{}"));
    assert_eq!(fitted.body["messages"][2]["name"], "f");
}

#[test]
fn a_system_message_outlives_the_step_around_it() {
    let body = request(json!([
        say("user", "Go."),
        say("assistant", long()),
        say("user", "More."),
        say("developer", "Answer in French."),
        say("assistant", "Oui."),
        say("user", "Encore."),
    ]));
    let fitted = fit(&body);
    fitted.assert_keeps(&body, "messages", &[3, 4, 5]);
    assert_starts(&fitted.body["messages"][0]["content"], "Go.\n\n[snugfit: 2 messages");
}

#[test]
fn reasoning_content_stays_with_a_call_whose_result_is_capped() {
    let call = json!({"role": "assistant", "reasoning_content": "Look it up.", "tool_calls": [
        {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}]});
    let result = json!({"role": "tool", "tool_call_id": "a", "content": long()});
    let fitted = fit(&json!({"model": "deepseek-chat", "messages": [say("user", "Go."), call, result]}));
    fitted.assert_changes(&["cap_tool_result messages[2]"]);
    assert_eq!(fitted.body["messages"][1], call);
}

#[test]
fn text_outside_the_content_is_counted() {
    let signature = "gA".repeat(20_000);
    let call = json!({"id": "a", "function": {"name": "f", "arguments": "{}"},
        "extra_content": {"google": {"thought_signature": signature}}});
    for (model, mut reply) in [
        ("gpt-4o", json!({"refusal": long()})),
        ("gemini-3-pro-preview", json!({"tool_calls": [call]})),
        ("openai/gpt-5.2", json!({"reasoning": "Hm.", "reasoning_details": [{"data": signature}]})),
        ("anthropic/claude-opus-4.6", json!({"reasoning_details": [{"text": long()}]})),
        ("deepseek-reasoner", json!({"reasoning_content": long(), "reasoning_details": [{"data": "abcd"}]})),
        ("deepseek-reasoner", json!({"reasoning": long(), "reasoning_details": [{"summary": "Hm."}]})),
        ("anthropic/claude-opus-4.6", json!({"reasoning_details": [{"thought": long()}]})),
        ("minimax-m2", json!({"reasoning_details": long()})),
    ] {
        reply["role"] = "assistant".into();
        assert_counts_long(&json!({"model": model, "messages": [say("user", "Go."), reply]}));
    }
    assert_counts_long(&json!({"messages": [say("user", "Go.")], "documents": [{"text": long()}]}));
}

#[test]
fn reasoning_that_repeats_its_details_counts_once() {
    let tokens =
        |reply| count(&json!({"model": "minimax-m2", "messages": [say("user", "Go."), reply]})).tokens;
    let mut reply = json!({"role": "assistant", "reasoning_details": [{"text": long()}]});
    let once = tokens(reply.clone());
    reply["reasoning"] = long().into();
    assert_eq!(tokens(reply), once);
}

#[test]
fn a_stored_audio_reply_is_unmeasured_and_holds_no_call() {
    let reply = json!({"role": "assistant", "audio": {"id": "audio_1"}});
    let orphan = json!({"role": "tool", "tool_call_id": "a", "content": "Done."});
    let findings = count(&request(json!([say("user", "Go."), reply, orphan]))).findings;
    let kinds: Vec<_> = findings.iter().map(|finding| finding.kind.name()).collect();
    assert_eq!(kinds, ["unmeasured_content", "broken_history"]);
}
