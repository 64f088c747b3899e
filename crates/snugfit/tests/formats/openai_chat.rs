use serde_json::{Value, json};

use crate::{assert_starts, fit, long, say};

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
